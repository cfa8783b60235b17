"""Runs the demo and its servers as a user would."""

import json
import os
import signal
import subprocess
import sys
import time
from contextlib import contextmanager, suppress

import httpx


def run_demo(folder, *arguments, python=sys.executable, env=None):
    command = [python, "-m", "lineage_assets.cli", "demo", *map(str, arguments)]
    done = subprocess.run(command, cwd=folder, env=env, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stderr
    return done


@contextmanager
def serving(command, port, folder, log, env=None):
    """Gives the process once its UI has loaded the demo's assets."""
    with log.open("w") as file:
        process = subprocess.Popen(
            command, cwd=folder, env=env, stdout=file, stderr=file, start_new_session=True
        )
    try:
        deadline = time.monotonic() + 900
        while "zone_forecast" not in ask(port, "{assetNodes {assetKey {path}}}"):
            assert process.poll() is None and time.monotonic() < deadline, log.read_text()
            time.sleep(1)
        yield process
    finally:
        process.terminate()
        with suppress(subprocess.TimeoutExpired):
            process.wait(60)
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)


def ask(port, query):
    with suppress(httpx.TransportError):
        reply = httpx.post(
            f"http://127.0.0.1:{port}/graphql", json={"query": query}, timeout=60, trust_env=False
        )
        return json.dumps(reply.json())
    return ""
