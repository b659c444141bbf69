"""Canned queries as methods, and SQL with bound values."""

import inspect
import os
from datetime import datetime, timezone

import numpy as np
import pyarrow as pa
import pytest
import wavelake
from conftest import EXAMPLES, command, python, value

QUERIES = sorted(path.stem for path in (EXAMPLES.parent / "sql").glob("*.sql"))


@pytest.mark.filterwarnings("ignore::wavelake.Note")
@pytest.mark.parametrize("name", QUERIES)
def test_each_method_gives_the_rows_and_notes_of_its_command(ds, name, tmp_path):
    done = command(name, ds.path, "-o", tmp_path / "rows.arrow")
    result = getattr(ds, name)()
    expected = pa.ipc.open_file(tmp_path / "rows.arrow").read_all()
    assert result.columns == expected.column_names
    for ours, theirs in zip(result.to_arrow().to_pylist(), expected.to_pylist(), strict=True):
        assert ours == pytest.approx(theirs)
    assert done.stderr.splitlines() == [f"note: {note}" for note in result.notes]


def test_keywords_choose_the_rows(ds):
    rows = ds.hotspots(kernel="gemm", by="hits", group="class", limit=2).to_polars()
    assert rows.height == 2 and rows["kernel"].str.starts_with("gemm(").all() and "valu" in rows["instruction"]
    assert ds.lines(rollup=True).to_arrow() != ds.lines(rollup=None).to_arrow()
    capture = ds.report.captures[0].capture_id
    assert ds.query("kernels", labels={"build": 7}, captures=[np.int64(capture)]).to_arrow().num_rows == 3


@pytest.mark.parametrize("keywords", [{"kernel": "absent"}, {"labels": {"commit": "other"}}, {"captures": [1]}])
def test_an_empty_answer_says_why(ds, keywords):
    with pytest.warns(wavelake.Note, match="no (kernel|capture) matches") as caught:
        result = ds.hotspots(**keywords)
    assert caught[0].filename == __file__
    assert f"note: {result.notes[0]}" in repr(result)
    assert result.to_pandas().shape == result.to_polars().shape == (0, len(result.columns))


def test_help_comes_from_the_header(ds):
    assert ds.hotspots.__doc__.startswith("The instructions that cost the most cycles")
    assert "by: The measure to rank by. One of cycles, blamed" in ds.hotspots.__doc__
    assert str(inspect.signature(ds.lines)) == (
        "(*, rollup=False, by='self', kernel=None, labels=None, captures=None, limit=None)"
    )


def test_a_query_of_the_user_is_a_method_too(ds, tmp_path):
    (tmp_path / "later.sql").write_text(
        "-- Later dispatches.\n--\n-- param: from (integer = 2)  The first.\n"
        "select dispatch_id from dispatches where dispatch_id >= $from order by 1"
    )
    script = f"""
import wavelake
ds = wavelake.open({str(ds.path)!r})
print(ds.later.__doc__.splitlines()[0], ds.later().to_polars().rows(), ds.later(from_=3).to_polars().rows())
"""
    done = python("-c", script, env={**os.environ, "WAVELAKE_QUERIES": str(tmp_path)})
    assert done.stdout == "Later dispatches. [(2,), (3,)] [(3,)]\n"


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda ds: ds.hotspots(kernal="gemm"), TypeError, "no keyword `kernal`; it takes by, group, kernel"),
        (lambda ds: ds.hotspots(by="luck"), ValueError, "one of cycles"),
        (lambda ds: ds.hotspots(captures=[]), ValueError, "empty"),
        (lambda ds: ds.query("absent"), wavelake.QueryError, "there is no query `absent`"),
        (lambda ds: ds.sql("select absent from waves"), wavelake.QueryError, "absent"),
        (lambda ds: ds.sql("select $unbound"), wavelake.QueryError, "unbound"),
        (lambda ds: ds.sql("select $x", x=[1]), TypeError, "not list"),
        (lambda ds: ds.sql("select $x", x=2**64), OverflowError, "big|large"),
        (lambda ds: ds.sql("delete from waves"), wavelake.QueryError, "only reads"),
        (lambda ds: wavelake.open(ds.path, memory_limit="much"), ValueError, "a size such as"),
    ],
)
def test_mistakes_have_a_class_and_a_cause(ds, call, error, message):
    with pytest.raises(error, match=message):
        call(ds)


@pytest.mark.parametrize(
    "bound",
    [None, True, -7, 2**64 - 1, 0.5, "'; drop table waves --", datetime(2026, 1, 2, 3, 4, 5, 6, timezone.utc)]
    + [np.int32(7), np.float32(0.5), np.bool_(True)],
)
def test_a_bound_value_comes_back_as_it_was(ds, bound):
    plain = bound.item() if isinstance(bound, np.generic) else bound
    back = ds.sql("select $statement", statement=bound).to_arrow()[0][0].as_py()
    assert (type(back), back) == (type(plain), plain)


def test_a_view_lasts_for_later_statements(ds):
    own = wavelake.open(ds.path)
    own.sql("create view firsts as select * from dispatches where dispatch_id < 3")
    assert value(own.sql("select count(*) from firsts where dispatch_id = $d;", d=2)) == 1
