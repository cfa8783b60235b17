"""Each stated limit, tried through the `lineage` command in a process with a cap on memory and on CPU time.

Just under a limit, the input must be read, with no warning. Far past it, it must be refused under smaller
caps, in words that name the limit, and with no traceback. Arguments choose trials by a part of their name:

    python -m benchmarks.bench_limits yaml past
"""

import gc
import json
import os
import re
import resource
import signal
import sys
import tempfile
import traceback
from importlib import import_module
from pathlib import Path
from typing import NamedTuple

import httpx

import lineage_assets
from benchmarks.limits import code, files, requests
from benchmarks.limits.limit import Limit
from lineage_assets.cli.main import main as lineage

GB = 2**30
CRASH = "Crashed|Traceback|MemoryError|Please report"


class Caps(NamedTuple):
    memory: int
    """Of address space, which is more than what is resident."""
    seconds: int


CAPS = {"under": Caps(4 * GB, 600), "past": Caps(1 * GB, 30)}


class Outcome(NamedTuple):
    said: str
    """Its errors, warnings and gaps."""
    was_read: bool
    seconds: float
    megabytes: float


class Capped:
    """The command, in a fork of this process, so that importing the package is not measured."""

    def __init__(self, arguments, folder, caps):
        self.output, self.errors = folder.parent / "stdout", folder.parent / "stderr"
        sys.stdout.flush()
        with self.output.open("w") as output, self.errors.open("w") as errors:
            self.pid = os.fork()
            if self.pid == 0:
                os.dup2(output.fileno(), 1)
                os.dup2(errors.fileno(), 2)
                os._exit(_run(arguments, folder, caps))

    def outcome(self, said="", was_read=False):
        _, status, usage = os.wait4(self.pid, 0)
        if (ended := os.waitstatus_to_exitcode(status)) not in (0, 2, -signal.SIGTERM):
            said = f"Crashed with {ended}. {said}"
        said += self.errors.read_text()
        return Outcome(said, was_read, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024)


def _run(arguments, folder, caps):
    try:
        resource.setrlimit(resource.RLIMIT_AS, (caps.memory, caps.memory))
        resource.setrlimit(resource.RLIMIT_CPU, (caps.seconds, caps.seconds))
        os.chdir(folder)
        for name in [name for name in os.environ if name.startswith(("LINEAGE", "OPENLINEAGE"))]:
            del os.environ[name]
        os.environ["LINEAGE_STORE"] = str(folder.parent / "store.db")
        os.environ["LINEAGE_WEBHOOK_SECRET"] = requests.SECRET
        os.environ["XDG_CACHE_HOME"] = str(folder.parent / "cache")
        sys.argv = ["lineage", *arguments]
        lineage()
    except SystemExit as stop:
        return int(stop.code or 0)
    except BaseException:
        traceback.print_exc()
        return 1
    finally:
        sys.stdout.flush()
        sys.stderr.flush()
    return 0


def import_the_package():
    for name in ("cli.scan", "cli.export", "cli.serve", "server.running", "store.migrate"):
        import_module(f"lineage_assets.{name}")
    for source in Path(lineage_assets.__file__).parent.glob("connectors/*/source.py"):
        import_module(f"lineage_assets.connectors.{source.parent.name}.source")
    gc.freeze()


def scan(limit, size, folder, caps):
    for name, content in limit.make(size).items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        with (folder / name).open("wb") as file:
            for piece in [content] if isinstance(content, str | bytes) else content:
                file.write(piece.encode() if isinstance(piece, str) else piece)
    if not (folder / "lineage.yaml").exists():
        (folder / "lineage.yaml").write_text(f"sources: [{{name: tried, kind: {limit.kind}, path: in}}]")
    child = Capped(["scan", "--format", "json"], folder, caps)
    outcome = child.outcome()
    report = json.loads(child.output.read_text() or "{}")
    said = [re.sub(r"(?m)^\w+:(tried|s): .*", "", outcome.said)]  # Without its progress.
    for source in report.get("sources", ()):
        said += [*source["warnings"], source["error"] or ""]
    if report.get("gaps"):
        export = Capped(["export", "--format", "json"], folder, CAPS["under"])
        export.outcome()
        said += [gap["message"] for gap in json.loads(export.output.read_text())["gaps"]]
    return outcome._replace(said="\n".join(said), was_read=bool(report.get("datasets")))


def serve(limit, size, folder, caps):
    child = Capped(["serve", "--port", "0"], folder, caps)
    try:
        url = requests.address_in(child.output, child.errors)
        with httpx.Client(base_url=f"{url}/api/v1", timeout=10 * caps.seconds, trust_env=False) as client:
            response = limit.make(client, size)
            client.get("/health").raise_for_status()
        said, was_read = requests.complaints_in(response), response.is_success
    except (httpx.HTTPError, TimeoutError) as error:
        said, was_read = f"Crashed: {error!r}", False
    finally:
        os.kill(child.pid, signal.SIGTERM)
    outcome = child.outcome(said, was_read)
    # Unless it crashed, its log holds only its greeting.
    return outcome if re.search(CRASH, outcome.said) else outcome._replace(said=said)


def fault_in(outcome, limit, side):
    if re.search(CRASH, outcome.said):
        return "it crashed, or met a cap"
    if side == "past":
        return None if re.search(limit.says, outcome.said) else f"it did not say '{limit.says}'"
    return None if outcome.was_read and not outcome.said.strip() else "it was not read in full"


def try_limit(limit: Limit, side):
    size = getattr(limit, side)
    with tempfile.TemporaryDirectory() as scratch:
        (folder := Path(scratch, "project")).mkdir()
        outcome = (scan if limit.kind else serve)(limit, size, folder, CAPS["under" if limit.late else side])
    fault = fault_in(outcome, limit, side)
    cost = f"{outcome.seconds:6.1f} s {outcome.megabytes:6,.0f} MB"
    print(f"{limit.name:44} {side:5} {size:>17,} {cost}  {'FAILED: ' + fault if fault else 'ok'}", flush=True)
    if fault:
        print(f"    {outcome.said.strip()[-500:]}", flush=True)
    return fault is None


def main(words):
    trials = [
        (limit, side)
        for limit in (*code.LIMITS, *files.LIMITS, *requests.LIMITS)
        for side in CAPS
        if getattr(limit, side) and all(re.search(word, f"{limit.name} {side}", re.I) for word in words)
    ]
    import_the_package()
    passed = [try_limit(*trial) for trial in trials]
    print(f"{sum(passed)} of {len(passed)} trials passed")
    return 0 if passed and all(passed) else 1


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
