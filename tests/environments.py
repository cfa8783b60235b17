"""Programs that need a virtual environment of their own, under .cache/."""

import os
import signal
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import httpx
from filelock import FileLock

CACHE = Path(__file__).resolve().parents[1] / ".cache"


def installed(pins):
    """The programs of the environment that is named like the file of pins. It is built once for each set."""
    CACHE.mkdir(exist_ok=True)
    environment = CACHE / pins.stem
    stamp, uv = environment / "installed.txt", Path(sys.executable).with_name("uv")
    with FileLock(environment.with_suffix(".lock")):
        if not stamp.exists() or stamp.read_text() != pins.read_text():
            subprocess.run(
                [uv, "venv", "-q", "--allow-existing", "-p", sys.executable, environment], check=True
            )
            subprocess.run([uv, "pip", "sync", "-q", "-p", environment, pins], check=True)
            stamp.write_text(pins.read_text())
    return environment / "bin"


@contextmanager
def started(command, health, log, **options):
    """Starts a server, waits until the URL `health` answers, and ends it with its children."""
    with log.open("w") as file:
        server = subprocess.Popen(command, stdout=file, stderr=file, start_new_session=True, **options)
    try:
        deadline = time.monotonic() + 300
        while not _answers(health):
            assert server.poll() is None and time.monotonic() < deadline, log.read_text()
            time.sleep(0.5)
        yield
    finally:
        with suppress(ProcessLookupError):
            os.killpg(server.pid, signal.SIGKILL)
        server.wait()


def _answers(url):
    try:
        return httpx.get(url, trust_env=False).is_success
    except httpx.TransportError:
        return False
