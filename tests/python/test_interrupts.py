"""Ctrl-C. Another thread of the interpreter sends it, which it can only while the GIL is free."""

import os
import shutil

import pytest
from conftest import python

OPENING = """
import glob, os, signal, threading, time
import pyarrow, wavelake

signal.signal(signal.SIGINT, signal.default_int_handler)

def interrupt_when(is_due):
    def wait():
        while not is_due():
            time.sleep(0.002)
        os.kill(os.getpid(), signal.SIGINT)
    threading.Thread(target=wait, daemon=True).start()
"""


@pytest.mark.parametrize(
    "work", ["ds.sql('select sum(value) from range(1000000000000)')", "sparse.to_arrow()", "pyarrow.table(sparse)"]
)
def test_it_stops_a_statement(ds, work):
    script = f"""
ds = wavelake.open({str(ds.path)!r})
sparse = ds.sql('select value from range(1000000000000) where value < 500000')
pyarrow.table(ds.sql('select 1'))  # Its first call imports pandas, which Ctrl-C would stop instead.
due = time.monotonic() + 0.3
interrupt_when(lambda: time.monotonic() > due)
try:
    try:
        {work}
    except pyarrow.ArrowInvalid:
        time.sleep(1)
except KeyboardInterrupt:
    print(ds.sql('select count(*) from kernels').to_arrow()[0][0])
"""
    assert python("-c", OPENING + script, timeout=60).stdout == "3\n"


@pytest.fixture
def long_trace(trace):
    for engine in range(2, 60):
        shutil.copy(trace / "1000_4242_shader_engine_0_1.att", trace / f"1000_4242_shader_engine_{engine}_1.att")
    return trace


def test_it_stops_an_ingest_and_stores_nothing(long_trace, tmp_path):
    script = """
interrupt_when(lambda: glob.glob('ds/_staging/*/lock'))
try:
    wavelake.ingest('trace', 'ds', threads=1)
except KeyboardInterrupt:
    print(os.listdir('ds/_staging'), os.listdir('ds/_commits'))
    print(wavelake.ingest(glob.glob('trace/*_2.att') + glob.glob('trace/*.out'), 'ds').report.captures[0].stored)
"""
    assert python("-c", OPENING + script, cwd=tmp_path).stdout == "[] []\nTrue\n"


def test_it_stops_opening_and_removes_the_temporary_dataset(long_trace, tmp_path):
    (tmp_path / "temporary").mkdir()
    script = """
interrupt_when(lambda: glob.glob('temporary/*/_staging/*/lock'))
try:
    wavelake.open('trace')
except KeyboardInterrupt:
    print(os.listdir('temporary'))
"""
    environment = {**os.environ, "TMPDIR": str(tmp_path / "temporary")}
    assert python("-c", OPENING + script, cwd=tmp_path, env=environment).stdout == "[]\n"
