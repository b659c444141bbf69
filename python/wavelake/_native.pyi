from collections.abc import Iterable, Mapping
from datetime import datetime
from os import PathLike
from pathlib import Path
from typing import Any, Literal, SupportsFloat, SupportsIndex, TypeAlias, final

import pandas  # type: ignore[import-not-found, import-untyped, unused-ignore]
import polars  # type: ignore[import-not-found, unused-ignore]
import pyarrow  # type: ignore[import-not-found, import-untyped, unused-ignore]

from ._queries import CannedQueries

_Path: TypeAlias = str | PathLike[str]
_Value: TypeAlias = str | SupportsIndex | SupportsFloat | datetime | None

__version__: str

def ingest(
    paths: _Path | Iterable[_Path],
    dataset: _Path,
    *,
    labels: Mapping[str, str | float] | None = None,
    code_objects: _Path | Iterable[_Path] | None = None,
    source_root: _Path | None = None,
    replace: bool = False,
    rollups_only: bool = False,
    strict: bool = False,
    threads: int | None = None,
) -> Dataset: ...
def open(
    source: _Path,
    *,
    code_objects: _Path | Iterable[_Path] | None = None,
    source_root: _Path | None = None,
    memory_limit: str | None = None,
) -> Dataset: ...
def diff(
    old: Dataset | _Path,
    new: Dataset | _Path | None = None,
    *,
    before: Mapping[str, str | float] | Iterable[int] | None = None,
    after: Mapping[str, str | float] | Iterable[int] | None = None,
    kernel: str | None = None,
    labels: Mapping[str, str | float] | None = None,
    fail_above: str | None = None,
) -> Diff: ...
def describe_queries() -> dict[str, tuple[str, list[tuple[str, object]]]]: ...
def run_command(arguments: list[str]) -> int: ...

@final
class Dataset(CannedQueries):
    @property
    def path(self) -> Path | Any: ...  # A str in a bucket.
    @property
    def report(self) -> Report | None: ...
    def sql(self, statement: str, /, **values: _Value) -> Result: ...
    def query(self, name: str, /, **arguments: object) -> Result: ...
    def _query(self, name: str, arguments: dict[str, object] | None, depth: int) -> Result: ...

@final
class Result:
    @property
    def columns(self) -> list[str]: ...
    @property
    def notes(self) -> list[str]: ...
    @property
    def warnings(self) -> list[str]: ...
    def to_arrow(self) -> pyarrow.Table: ...
    def to_pandas(self) -> pandas.DataFrame: ...
    def to_polars(self) -> polars.DataFrame: ...
    def __arrow_c_stream__(self, requested_schema: object | None = None) -> object: ...

@final
class Diff:
    @property
    def summary(self) -> str: ...
    @property
    def passes(self) -> bool | None: ...
    @property
    def warnings(self) -> list[str]: ...
    @property
    def sections(self) -> dict[str, Result]: ...

@final
class Report:
    @property
    def captures(self) -> list[CaptureReport]: ...
    @property
    def problems(self) -> list[Diagnostic]: ...

@final
class CaptureReport:
    @property
    def name(self) -> str: ...
    @property
    def capture_id(self) -> int | None: ...
    @property
    def stored(self) -> bool: ...
    @property
    def error(self) -> str | None: ...
    @property
    def diagnostics(self) -> list[Diagnostic]: ...

@final
class Diagnostic:
    @property
    def severity(self) -> Literal["note", "warning", "error"]: ...
    @property
    def kind(self) -> str: ...
    @property
    def message(self) -> str: ...
    @property
    def file(self) -> str | None: ...
    @property
    def count(self) -> int | None: ...

class Error(Exception): ...
class DatasetError(Error): ...
class QueryError(Error): ...

class IngestError(Error):
    report: Report | None
    dataset: Dataset | None

class StrictError(IngestError): ...
class DataWarning(UserWarning): ...
class Note(UserWarning): ...
