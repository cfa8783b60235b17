"""`make deployment`, as its user sees it."""

import os
import signal
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import httpx
import pytest

pytestmark = pytest.mark.integration

ROOT = Path(__file__).parents[2]


@pytest.fixture
def folder():
    """Not pytest's own, which the server's user cannot enter when the tests run as root."""
    with tempfile.TemporaryDirectory() as made:
        Path(made).chmod(0o755)
        yield Path(made)


@contextmanager
def started(folder, *args):
    command = [sys.executable, "-m", "deploy", "--folder", folder, "--workers", "1", *args]
    env = {**os.environ, "TEST_MARK": str(folder)}
    streams = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen(command, cwd=ROOT, env=env, text=True, **streams) as process:
        try:
            yield process
        finally:
            process.terminate()


def left_of(folder):
    """The processes that are still there a generous while after they were ended."""
    deadline = time.monotonic() + 60
    while True:
        found = []
        for process in Path("/proc").glob("[0-9]*"):
            with suppress(OSError):
                if f"TEST_MARK={folder}\0".encode() in (process / "environ").read_bytes():
                    found.append((process / "cmdline").read_text())
        if not found or time.monotonic() > deadline:
            return found
        time.sleep(0.2)


def test_it_runs_the_example_keeps_a_second_out_and_leaves_no_process(folder):
    with started(folder) as process, httpx.Client(trust_env=False, timeout=300) as client:
        lines = []
        while not (line := process.stdout.readline()).startswith("Ready"):
            assert line, process.stderr.read()
            lines.append(line.split())
        places = dict(lines)
        assert "dagster_version" in client.get(f"{places['Dagster']}/server_info").json()
        launch = ["dagster", "job", "launch", "-w", folder / "workspace.yaml", "-j", "refresh"]
        subprocess.run(launch, env={**os.environ, "DAGSTER_HOME": str(folder / "dagster")}, check=True)

        with started(folder) as second:
            assert "already running" in second.communicate()[1]
            assert second.returncode == 2

        deadline = time.monotonic() + 900
        trace = f"{places['Explorer']}/api/v1/trace?name=best_customers.spent"
        while '"amount"' not in (answer := client.get(trace).text):
            assert time.monotonic() < deadline, answer
            time.sleep(1)
        process.send_signal(signal.SIGINT)
        process.send_signal(signal.SIGTERM)
        assert (process.communicate()[1], process.returncode) == ("Starting...\n", 0)
    assert left_of(folder) == []


def test_code_that_cannot_be_loaded_is_reported_and_leaves_no_process(folder):
    (folder / "broken.py").write_text("raise ValueError('no such pot')")
    with started(folder, folder / "broken.py") as process:
        error = process.communicate()[1]
    assert (process.returncode, left_of(folder)) == (2, [])
    assert "error: code did not start" in error
    assert "no such pot" in error
