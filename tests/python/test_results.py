"""Results in other libraries, and those libraries on a dataset's own files."""

import os
import sys
from concurrent.futures import ThreadPoolExecutor

import duckdb
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import wavelake
from conftest import value


@pytest.mark.parametrize("count", [0, 5, 250_000])
def test_every_reader_gets_all_rows_of_one_result(ds, count):
    result = ds.sql(f"select value from range({count})")
    expected = (count, count * (count - 1) // 2)
    for frame in [result.to_polars(), pl.DataFrame(result), result.to_pandas(), pa.table(result).to_pandas()]:
        assert (len(frame), frame["value"].sum()) == expected
    assert duckdb.sql("select count(*), coalesce(sum(value), 0) from result").fetchall() == [expected]


def test_rows_stream(ds):
    result = ds.sql("select value from range(1000000000000)")
    readers = [pa.RecordBatchReader.from_stream(result) for _ in range(2)]
    for _ in range(30):
        first, second = (reader.read_next_batch() for reader in readers)
        assert first == second
    assert first["value"][0].as_py() > 200_000
    assert "(the first 20 of over 100,000 rows)" in repr(result)


def test_rows_are_not_copied(ds):
    result = ds.sql("select begin_time from waves")
    first, second = (pa.table(result)[0].chunk(0) for _ in range(2))
    assert first.buffers()[1].address == second.buffers()[1].address


def test_a_late_failure_is_not_taken_for_the_end(ds):
    result = ds.sql("select 1 / (value - 300000) from range(400000)")
    with pytest.raises(wavelake.QueryError, match="Divide by zero"):
        result.to_polars()
    with pytest.raises(pa.ArrowInvalid, match="Divide by zero"):
        pa.table(result)


def test_a_result_whose_columns_changed_is_refused(ds):
    own = wavelake.open(ds.path)
    own.sql("create view many as select value from range(200000)")
    result = own.sql("select * from many")
    result.to_arrow()
    own.sql("create or replace view many as select 'text' as value")
    with pytest.raises(wavelake.QueryError, match="other columns now"):
        result.to_arrow()


def test_nullable_integers_stay_exact(ds):
    result = ds.sql("select * from (values (9007199254740993, true, 'a'), (null, null, null)) as t(n, flag, text)")
    frame = result.to_pandas()
    assert [str(dtype) for dtype in frame.dtypes[:2]] == ["Int64", "boolean"]
    assert frame["n"][0] == result.to_polars()["n"][0] == 2**53 + 1
    assert frame.iloc[1].isna().all()


def test_columns_keep_their_units(ds):
    assert ds.hotspots().to_arrow().schema.field("total_cycles").metadata[b"unit"] == b"cycles"


def test_repr_is_the_table_of_the_command(ds):
    text = repr(ds.hotspots(kernel="gemm", limit=3))
    assert text.startswith("kernel   gemm(") and "0x1894" in text and "(3 rows" in text
    assert max(map(len, text.splitlines())) <= 120
    assert "\x1b" not in repr(ds.sql("select $text", text="\x1b[2J"))


def test_a_missing_library_is_named(ds, monkeypatch):
    monkeypatch.setitem(sys.modules, "polars", None)
    with pytest.raises(ImportError, match="pip install polars"):
        ds.summary().to_polars()


def test_threads_share_a_dataset(ds):
    with ThreadPoolExecutor(4) as pool:
        counts = pool.map(lambda n: value(ds.sql("select count(*) * $n from kernels", n=n)), range(8))
        assert list(counts) == [3 * n for n in range(8)]


def test_a_forked_process_is_told_to_open_again(ds):
    if (child := os.fork()) == 0:
        try:
            ds.sql("select 1")
        except wavelake.QueryError:
            os._exit(wavelake.open(ds.path).sql("select name from kernels").to_arrow().num_rows)
        finally:
            os._exit(99)
    assert os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]) == 3


def test_other_readers_need_no_help_with_any_table(ds):
    folders = [path for path in ds.path.iterdir() if path.is_dir() and not path.name.startswith("_")]
    counts = {}
    for folder in folders:
        counts[folder.name] = count = value(ds.sql(f"select count(*) from {folder.name}"))
        assert len(pd.read_parquet(folder)) == count, folder
        assert pl.scan_parquet(f"{folder}/").collect().height == count, folder
        assert len(duckdb.sql(f"select * from '{folder}/*.parquet'").to_arrow_table()) == count, folder
    assert counts["instructions"] > 0 and counts["pc_samples"] == 0
