"""AMD GPU thread traces and PC samples as Parquet tables, queried in SQL.

>>> ds = wavelake.ingest("trace/", "ds", labels={"commit": "4f2a9c1"})  # or wavelake.open("ds")
>>> ds.hotspots(kernel="gemm", limit=50).to_polars()
>>> ds.sql("select * from waves where dispatch_id = $d", d=7).to_pandas()
"""

from . import _methods
from ._native import (
    CaptureReport,
    Dataset,
    DatasetError,
    DataWarning,
    Diagnostic,
    Diff,
    Error,
    IngestError,
    Note,
    QueryError,
    Report,
    Result,
    StrictError,
    diff,
    ingest,
)
from ._native import __version__ as __version__
from ._native import open as open

# Without `open`, which would hide Python's own after `from wavelake import *`.
__all__ = [
    "CaptureReport",
    "DataWarning",
    "Dataset",
    "DatasetError",
    "Diagnostic",
    "Diff",
    "Error",
    "IngestError",
    "Note",
    "QueryError",
    "Report",
    "Result",
    "StrictError",
    "diff",
    "ingest",
]

_methods.add_canned_queries()
