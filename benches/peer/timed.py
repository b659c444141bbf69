"""The benchmark's side in Python: the peers, and wavelake's own package.

`timed.py FUNCTION ROUNDS ARGUMENT...` prints a line of JSON for each job that the function yields: its fastest time in
seconds, and its result. Imports and whatever else comes before the yield are not timed.
"""

import json
import sys
import time
import warnings
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

Jobs = Iterator[Callable[[], Any]]


def ingest(source: str, dataset: str, threads: str) -> Jobs:
    import wavelake

    yield lambda: wavelake.ingest(source, dataset, threads=int(threads)).path.name


def canned(dataset: str, *names: str) -> Jobs:
    import wavelake

    opened = wavelake.open(dataset)
    for name in names:
        yield partial(lambda name: opened.query(name).to_arrow().num_rows, name)


def raw_hotspots(capture: str) -> Jobs:
    import wavelake

    yield lambda: wavelake.open(capture).query("hotspots").to_arrow().num_rows


def sql(dataset: str, *statements: str) -> Jobs:
    import wavelake

    opened = wavelake.open(dataset)
    for statement in statements:
        yield partial(lambda statement: opened.sql(statement).to_arrow().num_rows, statement)


def pandas_waves(*folders: str) -> Jobs:
    import pandas

    files = [file for folder in folders for file in Path(folder).glob("se*_wv*.json")]
    columns = ["time", "category", "stall", "duration", "line"]

    def load(file: Path) -> pandas.DataFrame:
        with file.open() as text:
            return pandas.DataFrame(json.load(text)["wave"]["instructions"], columns=columns)

    yield lambda: len(pandas.concat(map(load, files)))


def connect() -> Any:
    import duckdb

    connection = duckdb.connect(config={"threads": 2})
    connection.execute("set enable_progress_bar = false")
    return connection


def duckdb_start() -> Jobs:
    yield lambda: connect().close()


def duckdb_copy(csv: str, parquet: str) -> Jobs:
    connection = connect()
    # DuckDB would take the masks for floating point.
    yield lambda: connection.read_csv(csv, dtype={"Exec_Mask": "ubigint"}).to_parquet(parquet)


def duckdb_sql(dataset: str, *scripts: str) -> Jobs:
    """Each table is a view of its folder. The result is that of a script's last statement."""
    connection = connect()
    for folder in Path(dataset).glob("[a-z]*/"):
        connection.read_parquet(f"{folder}/*.parquet").create_view(folder.name)

    def rows(script: str) -> list[dict[str, Any]]:
        cursor = connection.execute(script)
        names = [column[0] for column in cursor.description]
        return [dict(zip(names, row, strict=True)) for row in cursor.fetchall()]

    for script in scripts:
        yield partial(rows, script)


def main(function: str, rounds: str, *arguments: str) -> None:
    warnings.simplefilter("ignore")
    for job in globals()[function](*arguments):
        times = []
        for _ in range(int(rounds)):
            start = time.perf_counter()
            result = job()
            times.append(time.perf_counter() - start)
        print(json.dumps([min(times), result]))


if __name__ == "__main__":
    main(*sys.argv[1:])
