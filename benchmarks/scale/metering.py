"""The time and the peak memory of a command and all its children. It needs Linux."""

import os
import re
import subprocess
import sys
import threading
import time
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryFile
from typing import NamedTuple

_SAMPLE_SECONDS = 1.0


class Cost(NamedTuple):
    seconds: float
    cpu: float
    megabytes: float
    note: str = ""


def run(arguments: Sequence[object], folder: Path, codes: Sequence[int] = (0,)) -> tuple[Cost, str]:
    """Runs `python -m` with these arguments, and gives its standard output too."""
    command = [sys.executable, "-m", *map(str, arguments)]
    environment = {**os.environ, "PYTHONPATH": str(Path(__file__).parents[2]), "DAGSTER_HOME": str(folder)}
    with TemporaryFile("w+") as out, TemporaryFile("w+") as errors:
        began, ended, samples = time.perf_counter(), threading.Event(), [0.0]
        with subprocess.Popen(command, cwd=folder, env=environment, stdout=out, stderr=errors) as process:
            threading.Thread(target=_sample, args=(process.pid, ended, samples), daemon=True).start()
            _, status, usage = os.wait4(process.pid, 0)
        ended.set()
        seconds = time.perf_counter() - began
        out.seek(0)
        errors.seek(0)
        if os.waitstatus_to_exitcode(status) not in codes:
            raise SystemExit(f"{' '.join(command)} failed:\n{errors.read()[-3000:]}")
        peak = max(usage.ru_maxrss / 1024, *samples)
        return Cost(seconds, usage.ru_utime + usage.ru_stime, peak), out.read()


def used_so_far(pid: int) -> tuple[float, float]:
    """Seconds of CPU, and the peak in megabytes, of a process that is still running."""
    fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK"), _megabytes(pid, "status", "VmHWM")


def _sample(pid: int, ended: threading.Event, samples: list[float]) -> None:
    """The kernel keeps the peak of one process. Several share pages, so their shares are added up."""
    while not ended.wait(_SAMPLE_SECONDS):
        with suppress(OSError):
            if len(family := _family(pid)) > 1:
                samples.append(sum(_megabytes(one, "smaps_rollup", "Pss") for one in family))


def _family(pid: int) -> list[int]:
    lists = Path(f"/proc/{pid}/task").glob("*/children")
    return [
        pid,
        *(one for file in lists for child in file.read_text().split() for one in _family(int(child))),
    ]


def _megabytes(pid: int, file: str, field: str) -> float:
    found = re.search(rf"^{field}:\s+(\d+)", Path(f"/proc/{pid}/{file}").read_text(), re.MULTILINE)
    return int(found[1]) / 1024 if found else 0.0
