"""The little that a scan asks of git."""

import os
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from lineage_assets.model.errors import LineageError

# Reading a repository must not run its hooks.
_GIT = ("git", "-c", f"core.hooksPath={os.devnull}", "-c", "core.fsmonitor=false", "--no-optional-locks")
# Git sets these for its hooks, from which a check may run. They would point us at the user's own index.
_INHERITED = ("GIT_DIR", "GIT_INDEX_FILE", "GIT_WORK_TREE", "GIT_PREFIX")


def repository_of(path: Path) -> Path | None:
    return next((folder for folder in (path, *path.parents) if (folder / ".git").exists()), None)


def commit_of(path: Path) -> str | None:
    """The commit that is checked out, followed by `-dirty` if files under `path` differ from it."""
    repository = repository_of(path)
    if repository is None:
        return None
    try:
        commit = _git(repository, "rev-parse", "--verify", "HEAD")
        changes = _git(repository, "--literal-pathspecs", "status", "--porcelain", "--", str(path))
    except LineageError:
        return None
    return f"{commit}-dirty" if changes else commit


@contextmanager
def checked_out(revision: str, within: Path) -> Iterator[Path]:
    """The place of `within` in a temporary worktree of the revision. The user's own files are not touched."""
    repository = repository_of(within)
    if repository is None:
        raise LineageError(f"{revision} is not a path, and {within} is not in a git repository")
    try:
        commit = _git(
            repository, "rev-parse", "--verify", "--quiet", "--end-of-options", f"{revision}^{{commit}}"
        )
    except LineageError as error:
        reason = str(error) or "in a shallow clone, fetch it first"
        raise LineageError(
            f"{revision} is neither a path nor a git revision of {repository}: {reason}"
        ) from None
    with tempfile.TemporaryDirectory(prefix="lineage-revision-") as folder:
        tree = Path(folder).resolve() / repository.name
        _git(repository, "worktree", "add", "--quiet", "--detach", str(tree), commit)
        try:
            place = tree / within.relative_to(repository)
            if not place.exists():
                raise LineageError(f"{within.relative_to(repository)} does not exist in {revision}")
            yield place
        finally:
            _git(repository, "worktree", "remove", "--force", str(tree))


def _git(folder: Path, *arguments: str) -> str:
    environment = {name: value for name, value in os.environ.items() if name not in _INHERITED}
    try:
        done = subprocess.run(
            [*_GIT, *arguments],
            cwd=folder,
            env=environment,
            capture_output=True,
            text=True,
            errors="replace",
            check=False,
        )
    except FileNotFoundError:
        raise LineageError("git is not installed") from None
    if done.returncode:
        raise LineageError(done.stderr.strip())
    return done.stdout.strip()
