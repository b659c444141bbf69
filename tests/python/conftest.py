import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path

import pytest
import wavelake

EXAMPLES = Path(__file__).parents[2] / "examples"
TRACE = EXAMPLES / "trace"
COMMAND = Path(sysconfig.get_path("scripts")) / "wavelake"


@pytest.fixture(scope="session")
def ds(tmp_path_factory):
    return wavelake.ingest(TRACE, tmp_path_factory.mktemp("ds"), labels={"commit": "abc", "build": 7})


@pytest.fixture
def trace(tmp_path):
    """A copy of the example's traces and code objects, to change."""
    return Path(shutil.copytree(TRACE / "generated", tmp_path / "trace"))


@pytest.fixture
def trace_without_code(trace):
    for code_object in trace.glob("*.out"):
        code_object.unlink()
    return trace


def command(*arguments):
    return subprocess.run([COMMAND, *arguments], capture_output=True, text=True)


def python(*arguments, **options):
    done = subprocess.run([sys.executable, *arguments], capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done


def value(result):
    return result.to_polars().item()
