"""Programs that need a virtual environment of their own, under .cache/."""

import os
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

import httpx
from filelock import FileLock

from deploy.processes import Process

CACHE = Path(__file__).resolve().parents[1] / ".cache"


def installed(pins, python=sys.executable):
    """The programs of the environment that is named like the file of pins. It is built once for each set.

    `python` may be a version, which uv finds on the PATH or among pyenv's, or else downloads.
    """
    CACHE.mkdir(exist_ok=True)
    environment = CACHE / pins.stem
    stamp, uv = environment / "installed.txt", Path(sys.executable).with_name("uv")
    with FileLock(environment.with_suffix(".lock")):
        if not stamp.exists() or stamp.read_text() != pins.read_text():
            create = [uv, "venv", "-q", "--no-project", "--allow-existing", "-p", python, environment]
            subprocess.run(create, check=True, env={**os.environ, "PATH": path_with_pyenv()})
            subprocess.run([uv, "pip", "sync", "-q", "-p", environment, pins], check=True)
            stamp.write_text(pins.read_text())
    return environment / "bin"


def path_with_pyenv():
    """pyenv's shims answer only for the selected version."""
    versions = Path(os.environ.get("PYENV_ROOT") or Path.home() / ".pyenv") / "versions"
    return os.pathsep.join((*map(str, sorted(versions.glob("3.*/bin"))), os.environ["PATH"]))


@contextmanager
def started(command, health, log, env, cwd=None):
    """Starts a server, waits until the URL `health` answers, and ends it with its children."""
    server = Process(command, log, cwd or Path.cwd(), env)
    server.start()
    try:
        deadline = time.monotonic() + 300
        while not _answers(health):
            assert not server.has_died() and time.monotonic() < deadline, server.log()
            time.sleep(0.5)
        yield
    finally:
        server.kill()


def _answers(url):
    try:
        return httpx.get(url, trust_env=False).is_success
    except httpx.TransportError:
        return False
