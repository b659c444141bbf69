"""A dataset in a bucket of a real SeaweedFS on loopback."""

import contextlib
import http.client
import os
import shutil
import socket
import subprocess
import time
from pathlib import Path

import pandas
import polars
import pytest
import wavelake
from conftest import TRACE, python, value

URL = "s3://traces/python"


def await_success(port, method, path, body=None):
    deadline = time.monotonic() + 120
    while time.monotonic() < deadline:
        with contextlib.suppress(OSError), contextlib.closing(http.client.HTTPConnection("127.0.0.1", port, 30)) as to:
            to.request(method, path, body)
            if to.getresponse().status < 300:
                return
        time.sleep(0.05)
    pytest.fail(f"SeaweedFS does not answer {method} {path}")


@pytest.fixture(scope="module")
def bucket():
    if not shutil.which("weed"):
        assert "CI" not in os.environ, "CI needs weed (SeaweedFS)"
        pytest.skip("needs weed (SeaweedFS)")
    with contextlib.ExitStack() as stack:
        ports = [stack.enter_context(socket.create_server(("127.0.0.1", 0))).getsockname()[1] for _ in range(8)]
    script = Path(__file__).parents[1] / "suite/support/seaweed.sh"
    server = subprocess.Popen(["sh", script, *map(str, ports)], stdin=subprocess.PIPE, start_new_session=True)
    with server, pytest.MonkeyPatch.context() as patch:
        for name in [name for name in os.environ if name.startswith("AWS_") or name.upper().endswith("_PROXY")]:
            patch.delenv(name)
        patch.delenv("WAVELAKE_INSTANCE_CREDENTIALS", raising=False)
        patch.setenv("AWS_ENDPOINT_URL", f"http://127.0.0.1:{ports[0]}")
        patch.setenv("AWS_REGION", "us-east-1")
        patch.setenv("AWS_ACCESS_KEY_ID", "dummy-key-id")
        patch.setenv("AWS_SECRET_ACCESS_KEY", "dummy-secret-key")
        patch.setenv("AWS_EC2_METADATA_DISABLED", "true")
        await_success(ports[1], "PUT", "/buckets/traces/ready", bytes(1 << 20))
        await_success(ports[0], "GET", "/traces/ready")
        yield wavelake.ingest(TRACE, URL, labels={"commit": "abc", "build": 7})


def test_it_answers_as_a_folder_does(bucket, ds):
    assert bucket.path == URL
    for opened in [bucket, wavelake.open(URL), wavelake.open(Path(URL))]:
        assert opened.hotspots().to_arrow() == ds.hotspots().to_arrow()
    assert wavelake.diff(URL, ds, fail_above="1%").passes


def test_pandas_and_polars_read_it(bucket, ds):
    expected = value(ds.sql("select sum(end_time) from waves"))
    assert pandas.read_parquet(f"{URL}/waves")["end_time"].sum() == expected
    assert polars.scan_parquet(f"{URL}/waves/").select(polars.sum("end_time")).collect().item() == expected


def test_without_credentials_it_says_so(bucket, monkeypatch):
    monkeypatch.setenv("AWS_METADATA_ENDPOINT", os.environ["AWS_ENDPOINT_URL"])
    monkeypatch.delenv("AWS_ACCESS_KEY_ID")
    monkeypatch.delenv("AWS_SECRET_ACCESS_KEY")
    with pytest.raises(wavelake.DatasetError, match="there are no credentials"):
        wavelake.open(URL)


def test_ctrl_c_ends_the_wait_for_a_server_that_hangs(bucket):
    script = f"""
import http.server, os, signal, threading, wavelake

class Hanging(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        if not self.path.endswith("wavelake.json"):
            os.kill(os.getpid(), signal.SIGINT)
            threading.Event().wait()
        self.wfile.write(b'HTTP/1.0 200 OK\\r\\nContent-Length: 20\\r\\n\\r\\n{{"format_version":1}}')

signal.signal(signal.SIGINT, signal.default_int_handler)
server = http.server.ThreadingHTTPServer(("127.0.0.1", 0), Hanging)
threading.Thread(target=server.serve_forever, daemon=True).start()
os.environ.update(AWS_ENDPOINT_URL=f"http://127.0.0.1:{{server.server_port}}", AWS_TIMEOUT="1h")
try:
    wavelake.open({URL!r}).hotspots()
except KeyboardInterrupt:
    print("stopped")
"""
    assert python("-c", script, timeout=60).stdout == "stopped\n"
