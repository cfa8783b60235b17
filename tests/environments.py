"""Programs that need a virtual environment of their own, under .cache/."""

import subprocess
import sys
from pathlib import Path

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
