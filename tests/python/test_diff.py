"""`diff`."""

import json

import pytest
import wavelake
from conftest import TRACE, command

pytestmark = pytest.mark.filterwarnings("ignore::wavelake.Note")


def test_a_run_passes_against_itself(ds):
    change = wavelake.diff(ds, before={"commit": "abc"}, after=[ds.report.captures[0].capture_id], fail_above="5%")
    assert change.passes is True and repr(change).startswith("Passed the gate at 5%")
    assert wavelake.diff(ds, TRACE, kernel="gemm").passes is None


def test_a_vanished_kernel_fails_as_it_does_for_the_command(ds, trace):
    for file in trace.glob("*_3.att"):
        file.unlink()
    change = wavelake.diff(ds, trace, fail_above="5%")
    done = command("diff", ds.path, trace, "--fail-above=5%", "--format=json")
    assert (change.passes, done.returncode) == (False, 3)
    expected = [(row["kernel"], row["status"]) for row in json.loads(done.stdout) if row["section"] == "kernels"]
    assert change.sections["kernels"].to_polars().select("kernel", "status").rows() == expected


def test_a_side_must_be_chosen_and_have_data(ds):
    with pytest.raises(TypeError, match="both `before` and `after`"):
        wavelake.diff(ds, before={"commit": "abc"})
    with pytest.raises(wavelake.QueryError, match="after: no capture matches"):
        wavelake.diff(ds, ds, after={"commit": "other"})
