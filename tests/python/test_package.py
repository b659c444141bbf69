"""What is installed: the command, the stubs, and enough to run the examples."""

import signal
import subprocess
import sys

import wavelake
from conftest import COMMAND, EXAMPLES, TRACE, command, python


def test_the_command_has_its_output_and_exit_status(tmp_path):
    assert command("--version").stdout == f"wavelake {wavelake.__version__}\n"
    assert "s_waitcnt" in python("-m", "wavelake", "hotspots", TRACE, "--format=csv").stdout
    assert command("summary", tmp_path / "absent").returncode == 1
    assert command("--absent").returncode == 2


def test_ctrl_c_ends_the_command(ds):
    endless = [COMMAND, "sql", ds.path, "select * from range(1000000000000)", "--format=csv"]
    with subprocess.Popen(endless, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as running:
        assert running.stdout.readline() == b"value\n"
        running.send_signal(signal.SIGINT)
        assert (running.communicate()[1], running.returncode) == (b"", 130)


def test_importing_needs_no_other_library():
    script = "import sys, wavelake; print({'pandas', 'polars', 'pyarrow', 'numpy'} & set(sys.modules))"
    assert python("-c", script).stdout == "set()\n"


def test_the_stubs_match_the_module(tmp_path):
    (tmp_path / "allowed").write_text("wavelake._native.__all__\nwavelake._queries\n")
    python("-m", "mypy.stubtest", "wavelake", "--allowlist=allowed", cwd=tmp_path)


def test_mypy_finds_mistakes_with_the_stubs(tmp_path):
    script = "import wavelake\nds = wavelake.open('ds')\nds.hotspots(by='stall')\nds.hotspots(by='luck')\nds.hotspot()"
    done = subprocess.run([sys.executable, "-m", "mypy", "-c", script], cwd=tmp_path, capture_output=True, text=True)
    assert [line.split(":")[1] for line in done.stdout.splitlines() if ": error:" in line] == ["4", "5"]


def test_the_pandas_example():
    output = python(EXAMPLES / "with_pandas.py").stdout
    assert all(word in output for word in ["gemm", "saxpy", "barrier", "median"])


def test_the_polars_example(tmp_path):
    assert python(EXAMPLES / "with_polars.py", tmp_path / "loops.png").stdout.startswith("Plotted")
    assert (tmp_path / "loops.png").read_bytes().startswith(b"\x89PNG")


def test_the_duckdb_example():
    output = python(EXAMPLES / "with_duckdb.py").stdout
    assert "valu" in output and "s_waitcnt vmcnt(3)" in output
