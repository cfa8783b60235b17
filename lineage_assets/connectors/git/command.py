"""Runs git so that it runs nothing of the repository's: no hook, filter, monitor or signature checker."""

import os
import subprocess
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from lineage_assets.model.errors import LineageError
from lineage_assets.model.secrets import redact

SECONDS = 600

_SETTINGS = {
    "core.hooksPath": os.devnull,
    "core.fsmonitor": "false",
    "log.showSignature": "false",
    "protocol.ext.allow": "never",
    "submodule.recurse": "false",
    "gc.autoDetach": "false",
}
# Git sets these for its hooks, from which a check may run. They would point us at the user's own index.
_INHERITED = ("GIT_DIR", "GIT_INDEX_FILE", "GIT_WORK_TREE", "GIT_PREFIX", "GIT_COMMON_DIR")


def git(
    folder: Path, *arguments: str, settings: Mapping[str, str] | None = None, seconds: int = SECONDS
) -> str:
    """Raises LineageError with git's own words. Settings go by the environment, so they may be secret."""
    with started(folder, arguments, settings, stdin=subprocess.DEVNULL, stderr=subprocess.PIPE) as process:
        try:
            output, problem = process.communicate(timeout=seconds)
        except subprocess.TimeoutExpired:
            raise LineageError(f"git {arguments[0]} did not finish in {seconds} s") from None
    if process.returncode:
        raise LineageError(redact(" ".join(problem.decode(errors="replace").split())).removeprefix("fatal: "))
    return os.fsdecode(output).rstrip("\n")


@contextmanager
def started(
    folder: Path, arguments: tuple[str, ...], settings: Mapping[str, str] | None = None, **streams: Any
) -> Iterator["subprocess.Popen[bytes]"]:
    environment = {name: value for name, value in os.environ.items() if name not in _INHERITED}
    given = int(environment.get("GIT_CONFIG_COUNT") or 0)
    chosen = {**_SETTINGS, **(settings or {})}
    for number, (key, value) in enumerate(chosen.items(), given):
        environment |= {f"GIT_CONFIG_KEY_{number}": key, f"GIT_CONFIG_VALUE_{number}": value}
    environment |= {"GIT_CONFIG_COUNT": str(given + len(chosen)), "GIT_TERMINAL_PROMPT": "0"}
    # Before 2.31, git does not read settings from the environment.
    guards = [part for key, value in _SETTINGS.items() for part in ("-c", f"{key}={value}")]
    command = ["git", *guards, "--no-optional-locks", "--literal-pathspecs", *arguments]
    try:
        process = subprocess.Popen(command, cwd=folder, env=environment, stdout=subprocess.PIPE, **streams)
    except FileNotFoundError:
        raise LineageError("git is not installed" if folder.is_dir() else f"{folder} is gone") from None
    with process:
        try:
            yield process
        finally:
            process.kill()


def without_filters(repository: Path) -> dict[str, str]:
    """Settings for a command that reads or writes working files. Git LFS is not the repository's code."""
    keys = git(repository, "config", "--list", "--name-only", "-z").split("\0")
    drivers = {key.rpartition(".")[0] for key in keys if key.startswith("filter.")} - {"filter.lfs"}
    return {f"{driver}.{key}": "" for driver in drivers for key in ("clean", "smudge", "process", "required")}
