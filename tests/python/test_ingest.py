"""`ingest` and `open`."""

import inspect
import re
import shutil

import pytest
import wavelake
from conftest import EXAMPLES, TRACE, command, value


def test_it_stores_what_the_command_stores(ds, tmp_path):
    assert command("ingest", TRACE, "-o", tmp_path).returncode == 0
    totals = "select capture_id, count(*), sum(stall), sum(duration) from instructions group by capture_id"
    assert ds.sql(totals).to_arrow() == wavelake.open(tmp_path).sql(totals).to_arrow()
    assert dict(ds.sql("select key, value from labels").to_polars().rows()) == {"build": "7", "commit": "abc"}


def test_it_has_every_option_of_the_command():
    options = set(re.findall(r"^ +(?:-\w, )?--([\w-]+)", command("ingest", "--help").stdout, re.MULTILINE))
    renamed = {"output": "dataset", "label": "labels", "code-object": "code_objects"}
    keywords = {renamed.get(option, option.replace("-", "_")) for option in options - {"help"}}
    assert keywords | {"paths"} == set(inspect.signature(wavelake.ingest).parameters)


def test_the_report_says_what_became_of_each_capture(trace, tmp_path):
    first = wavelake.ingest(str(trace), tmp_path / "ds", threads=1)
    (capture,) = first.report.captures
    assert (capture.stored, capture.error) == (True, None)
    assert capture.capture_id == value(first.sql("select capture_id from captures"))
    assert "3 kernels" in str(first.report) and "Stored 1 capture" in str(first.report)

    again = wavelake.ingest(trace.iterdir(), tmp_path / "ds")
    assert [capture.stored for capture in again.report.captures] == [False]
    assert wavelake.open(tmp_path / "ds").report is None


def test_what_is_missing_warns_at_ingest_and_with_each_answer(trace_without_code, tmp_path):
    with pytest.warns(wavelake.DataWarning, match="code object"):
        ds = wavelake.ingest(trace_without_code, tmp_path / "ds")
    found = {(diagnostic.severity, diagnostic.kind) for diagnostic in ds.report.captures[0].diagnostics}
    assert ("warning", "missing_code_object") in found
    with pytest.warns(wavelake.DataWarning, match="partial") as caught:
        result = ds.sql("select count(*) from waves")
    assert caught[0].filename == __file__
    assert f"warning: {result.warnings[0]}" in repr(result)


def test_strict_raises_and_still_stores(trace_without_code, tmp_path):
    for cause in ["code object", "partial"]:
        with pytest.raises(wavelake.StrictError, match=cause) as caught:
            wavelake.ingest(trace_without_code, tmp_path / "ds", strict=True)
        assert caught.value.dataset.path == tmp_path / "ds"


def test_given_code_objects_and_sources_are_used(trace_without_code, tmp_path):
    code = [f"{number}={path}" for number, path in enumerate(sorted(TRACE.glob("generated/*.out")), 1)]
    options = {"code_objects": code, "source_root": EXAMPLES}
    stored = wavelake.ingest(trace_without_code, tmp_path / "ds", strict=True, **options)
    for ds in [stored, wavelake.open(trace_without_code, **options)]:
        assert value(ds.sql("select count(distinct file) from source_lines")) == 4


def test_a_failure_raises_and_keeps_the_other_captures(trace, tmp_path):
    with pytest.raises(wavelake.IngestError, match="absent") as caught:
        wavelake.ingest([trace, tmp_path / "absent"], tmp_path / "ds")
    assert [problem.severity for problem in caught.value.report.problems] == ["error"]
    assert value(caught.value.dataset.sql("select count(*) from captures")) == 1


def test_nothing_to_store_makes_no_dataset(tmp_path):
    with pytest.raises(wavelake.IngestError, match="holds nothing that rocprof measured") as caught:
        wavelake.ingest(tmp_path, tmp_path / "ds")
    assert caught.value.dataset is None and not (tmp_path / "ds").exists()


def test_overlapping_captures_need_replace(trace, tmp_path):
    other = shutil.copytree(trace, tmp_path / "other")
    next(trace.glob("*_0_2.att")).unlink()
    next(other.glob("*_0_3.att")).unlink()
    wavelake.ingest(trace, tmp_path / "ds")
    with pytest.raises(wavelake.IngestError, match="--replace") as caught:
        wavelake.ingest(other, tmp_path / "ds")
    assert "--replace" in caught.value.report.captures[0].error
    assert value(wavelake.ingest(other, tmp_path / "ds", replace=True).sql("select count(*) from captures")) == 1


def test_rollups_only_leaves_out_the_detail(trace, tmp_path):
    ds = wavelake.ingest(trace, tmp_path / "ds", rollups_only=True)
    with pytest.warns(wavelake.DataWarning, match="lacks the detail"):
        assert value(ds.sql("select count(*) from instructions")) == 0


def test_a_temporary_dataset_lasts_as_long_as_a_result_needs_it(ds):
    raw = wavelake.open(TRACE)
    path, result = raw.path, raw.sql("select time from instructions union all select time from instructions")
    del raw
    for _ in range(2):
        assert result.to_arrow().num_rows == 2 * value(ds.sql("select count(*) from instructions")) > 100_000
    del result
    assert not path.exists()


@pytest.mark.parametrize(
    ("options", "error"),
    [
        ({"labels": {"a=b": "c"}}, ValueError),
        ({"labels": {"": "c"}}, ValueError),
        ({"labels": {"a": None}}, TypeError),
        ({"labels": ["a=b"]}, TypeError),
        ({"threads": 0}, ValueError),
        ({"code_objects": "gemm.hsaco@nowhere"}, ValueError),
        ({"source_root": "absent"}, wavelake.IngestError),
    ],
)
def test_wrong_options_store_nothing(options, error, tmp_path):
    with pytest.raises(error):
        wavelake.ingest(TRACE, tmp_path / "ds", **options)
    assert not (tmp_path / "ds").exists()


def test_what_cannot_be_opened_is_named(tmp_path):
    with pytest.raises(wavelake.DatasetError, match="absent: No such file"):
        wavelake.open(tmp_path / "absent")
    with pytest.raises(wavelake.DatasetError, match="(?s)neither a dataset nor.*holds nothing"):
        wavelake.open(tmp_path)


def test_a_hostile_name_steers_no_terminal(trace_without_code, tmp_path):
    name = "EVIL\x1b[2J\u202e"
    with pytest.warns(wavelake.DataWarning) as warned:
        ds = wavelake.ingest(trace_without_code.rename(tmp_path / name), tmp_path / f"ds {name}")
        result = ds.sql("select name from captures")
    with pytest.raises(wavelake.DatasetError) as raised:
        wavelake.open(tmp_path / f"no {name}")
    shown = [*map(repr, [ds, ds.report, ds.report.captures[0], result]), str(warned[-1].message), str(raised.value)]
    assert all("EVIL" in text and "\x1b" not in text and "\u202e" not in text for text in shown), shown
