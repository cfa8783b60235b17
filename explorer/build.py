"""Builds the explorer into lineage_assets/server/static, unless what is there came from these sources."""

import hashlib
import shutil
import subprocess
import sys
from pathlib import Path

HERE = Path(__file__).resolve().parent
STAMP = HERE.parent / "lineage_assets" / "server" / "static" / ".sources"
LOCK = HERE / "package-lock.json"
NEEDS = "It needs Node.js 20.19 or later (22.12 in the 22 line), with npm."
TIME_LIMIT = 600


def build() -> str | None:
    """Returns what went wrong, if anything did."""
    digest = _digest()
    if STAMP.is_file() and STAMP.read_text() == digest:
        return None
    npm = shutil.which("npm")
    if npm is None:
        return f"npm was not found. {NEEDS}"
    installed = HERE / "node_modules" / ".package-lock.json"
    current = installed.is_file() and installed.stat().st_mtime >= LOCK.stat().st_mtime
    install = [] if current else [["ci", "--omit=dev", "--ignore-scripts"]]
    for arguments in [*install, ["run", "build"]]:
        if problem := _run(npm, arguments):
            return problem
    STAMP.write_text(digest)
    return None


def _run(npm: str, arguments: list[str]) -> str | None:
    command = f"`npm {' '.join(arguments)}`"
    try:
        done = subprocess.run(
            [npm, *arguments], cwd=HERE, capture_output=True, timeout=TIME_LIMIT, check=False
        )
    except (OSError, subprocess.TimeoutExpired) as error:
        return f"{command} did not finish: {error}"
    said = (done.stdout + done.stderr).decode(errors="replace")[-2000:]
    return f"{command} failed. {NEEDS}\n{said}" if done.returncode else None


def _digest() -> str:
    digest = hashlib.sha256()
    for file in [LOCK, HERE / "index.html", HERE / "vite.config.ts", *sorted((HERE / "src").rglob("*"))]:
        if file.is_file():
            digest.update(file.relative_to(HERE).as_posix().encode() + b"\0" + file.read_bytes())
    return digest.hexdigest()


if __name__ == "__main__":
    sys.exit(build())
