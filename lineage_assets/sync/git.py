"""The little that a scan of a working tree, and a check, ask of git."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from lineage_assets.connectors.git.command import git, without_filters
from lineage_assets.connectors.git.repository import commit_at, repository_of
from lineage_assets.model.errors import LineageError


def commit_of(path: Path) -> str | None:
    """The commit that is checked out, followed by `-dirty` if files under `path` differ from it."""
    repository = repository_of(path)
    if repository is None:
        return None
    try:
        commit = commit_at(repository)
        status = ("status", "--porcelain", "--ignore-submodules=dirty", "--", str(path))
        changes = commit and git(repository, *status, settings=without_filters(repository))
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
        commit, reason = commit_at(repository, revision), "in a shallow clone, fetch it first"
    except LineageError as error:
        commit, reason = None, str(error)
    if commit is None:
        raise LineageError(f"{revision} is neither a path nor a git revision of {repository}: {reason}")
    with tempfile.TemporaryDirectory(prefix="lineage-revision-") as folder:
        tree, settings = Path(folder).resolve() / repository.name, without_filters(repository)
        git(repository, "worktree", "add", "--quiet", "--detach", str(tree), commit, settings=settings)
        try:
            place = tree / within.relative_to(repository)
            if not place.exists():
                raise LineageError(f"{within.relative_to(repository)} does not exist in {revision}")
            yield place
        finally:
            git(repository, "worktree", "remove", "--force", str(tree), settings=settings)
