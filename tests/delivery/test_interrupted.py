"""A test that is killed must leave no server behind."""

import json
import shutil
import subprocess
import sys
import time
from pathlib import Path

import pytest

pytestmark = [pytest.mark.integration, pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")]

TEST = """
import json, sys, time
from pathlib import Path
from tests.delivery.daemon import Daemon
from tests.postgres import Postgres

home = Path(sys.argv[1])
with Postgres() as postgres, Daemon(home, home / "workspace.yaml") as daemon:
    daemon.wait_for((home / "loading").exists)
    server = (postgres.folder / "data" / "postmaster.pid").read_text().split()[0]
    print(json.dumps([str(postgres.folder), server, *(home / "loading").read_text().split()]), flush=True)
    time.sleep(900)
"""
# A code server that is still loading does not yet watch for its daemon's heartbeat.
LOCATION = """
import os, time
from pathlib import Path

draft = Path(__file__).with_name("draft")
draft.write_text(f"{os.getpid()} {os.getppid()}")
draft.rename(draft.with_name("loading"))
time.sleep(900)
"""


def is_alive(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] != "Z"
    except OSError:
        return False


def test_the_daemon_its_code_server_and_postgresql_end_with_the_test(tmp_path, monkeypatch):
    (tmp_path / "location.py").write_text(LOCATION)
    (tmp_path / "workspace.yaml").write_text("load_from: [python_file: location.py]")
    (tmp_path / "dagster.yaml").write_text("code_servers: {local_startup_timeout: 900}")
    monkeypatch.setenv("DAGSTER_HOME", str(tmp_path))
    command = [sys.executable, "-c", TEST, tmp_path]
    with subprocess.Popen(command, cwd=Path(__file__).parents[2], stdout=subprocess.PIPE) as test:
        try:
            folder, *pids = json.loads(test.stdout.readline())
            assert [is_alive(pid) for pid in pids] == [True] * 3
        finally:
            test.kill()
    deadline = time.monotonic() + 300
    while any(map(is_alive, pids)):
        assert time.monotonic() < deadline
        time.sleep(0.2)
    shutil.rmtree(folder, ignore_errors=True)
