"""DuckDB reads a dataset's Parquet files itself, and any result by the name of its variable.

Usage: python examples/with_duckdb.py
"""

import tempfile
from pathlib import Path

import duckdb
import wavelake

with tempfile.TemporaryDirectory() as folder:
    ds = wavelake.ingest(Path(__file__).parent / "trace", folder)

    instructions = duckdb.read_parquet(str(ds.path / "instructions/*.parquet"))
    stalls = duckdb.sql("""
        select category, count(*) as executions, quantile_disc(stall, [0.5, 0.9, 0.99]) as stall_percentiles
        from instructions group by category order by executions desc
    """)
    print(stalls)

    hotspots = ds.hotspots()
    worst = duckdb.sql("""
        select split_part(kernel, '(', 1) as kernel,
            arg_max(instruction, total_cycles) as worst, max(total_cycles) as cycles
        from hotspots group by all order by cycles desc
    """)
    print(worst)
