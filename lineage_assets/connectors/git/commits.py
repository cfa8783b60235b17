"""Commits one file to a repository, and nothing else."""

import re
import shutil
from pathlib import Path
from tempfile import TemporaryDirectory

from lineage_assets.connectors.git.command import git, without_filters
from lineage_assets.connectors.git.repository import LocalRepository, commit_at, open_repository, public_url
from lineage_assets.model.errors import LineageError

_ATTEMPTS = 3
_IDENTITY = {"user.name": "lineage-assets", "user.email": "lineage-assets@localhost"}


def commit_file(
    file: Path, location: str, base: Path, branch: str | None, path: str, message: str
) -> str | None:
    """The new commit, or None if the branch has this content at `path` already.

    A branch that is checked out gets a commit in place. Any other gets one by a push.
    """
    with TemporaryDirectory(prefix="lineage-publish-") as scratch:
        found = open_repository(location, None, base, Path(scratch))
        if isinstance(found, LocalRepository):
            if (found.folder / ".git").exists() and branch in (None, _current_branch(found.folder)):
                return _commit_in_place(found.folder, file, path, message)
            location = str(found.folder)
        try:
            return _Pusher(Path(scratch), location).commit(file, branch, path, message)
        except LineageError as error:
            said = re.sub(r"(?<=://)[^/@\s]+@", "", str(error))
            raise LineageError(f"cannot commit to {public_url(location)}: {said}") from None


def _current_branch(folder: Path) -> str:
    return git(folder, "branch", "--show-current")


def _identity(folder: Path) -> dict[str, str]:
    keys = git(folder, "config", "--list", "--name-only", "-z").split("\0")
    return {key: value for key, value in _IDENTITY.items() if key not in keys}


def _commit_in_place(folder: Path, file: Path, path: str, message: str) -> str | None:
    target = folder / path
    if target.resolve() != target or target.is_dir():
        raise LineageError(f"{target} is a folder, or lies behind a link")
    if not _current_branch(folder):
        raise LineageError(f"{folder} is on no branch, so a commit there would be lost; give `branch`")
    settings = without_filters(folder) | _identity(folder)
    target.parent.mkdir(parents=True, exist_ok=True)
    shutil.copyfile(file, target)
    git(folder, "add", "--", path, settings=settings)
    if not git(folder, "status", "--porcelain", "--", path, settings=settings):
        return None
    git(folder, "commit", "--quiet", "--only", "--message", message, "--", path, settings=settings)
    return commit_at(folder)


class _Pusher:
    """Works in an empty bare repository, which never holds the URL and its credentials."""

    def __init__(self, folder: Path, url: str) -> None:
        git(folder, "init", "--quiet", "--bare", "--template=")
        self._folder = folder
        self._settings = {"remote.origin.url": url, **_identity(folder)}

    def commit(self, file: Path, branch: str | None, path: str, message: str) -> str | None:
        ref = f"refs/heads/{branch}" if branch else self._default_branch()
        blob = self._git("hash-object", "-w", "--no-filters", "--", str(file))
        for attempts_left in reversed(range(_ATTEMPTS)):
            parent = self._tip(ref)
            self._git("read-tree", parent or "--empty")
            self._git("update-index", "--add", "--cacheinfo", "100644", blob, path)
            tree = self._git("write-tree")
            if parent and tree == self._git("rev-parse", f"{parent}^{{tree}}"):
                break
            commit = self._git("commit-tree", tree, *(("-p", parent) if parent else ()), "-m", message)
            try:
                self._git("push", "--quiet", "origin", f"{commit}:{ref}")
                return commit
            except LineageError:
                if not attempts_left or self._tip(ref) == parent:
                    raise
        return None

    def _default_branch(self) -> str:
        named = re.match(r"ref: (\S+)", self._git("ls-remote", "--symref", "origin", "HEAD"))
        return named[1] if named else "refs/heads/main"

    def _tip(self, ref: str) -> str | None:
        if not self._git("ls-remote", "origin", ref):
            return None
        self._git(
            "fetch", "--quiet", "--force", "--no-tags", "--depth=1", "origin", f"{ref}:refs/lineage/tip"
        )
        return commit_at(self._folder, "refs/lineage/tip")

    def _git(self, *arguments: str) -> str:
        return git(self._folder, *arguments, settings=self._settings)
