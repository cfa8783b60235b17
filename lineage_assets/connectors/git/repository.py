"""A repository by path or URL. One at a URL is kept as a bare copy, which holds no credentials."""

import re
from dataclasses import dataclass
from pathlib import Path

from lineage_assets.connectors.git.command import git
from lineage_assets.model.errors import LineageError

_URL = re.compile(r"[a-z][a-z0-9+.-]*://|[\w.-]+@[\w.-]+:|[\w-]+(\.[\w-]+)+:(?![\\/])", re.IGNORECASE)
_FETCHED = "refs/lineage/fetched"
_ASKING_SECONDS = 30


def repository_of(path: Path) -> Path | None:
    return next((folder for folder in (path, *path.parents) if (folder / ".git").exists()), None)


def commit_at(repository: Path, revision: str = "HEAD") -> str | None:
    try:
        return git(
            repository, "rev-parse", "--verify", "--quiet", "--end-of-options", f"{revision}^{{commit}}"
        )
    except LineageError as error:
        if str(error):
            raise
        return None


@dataclass(frozen=True, slots=True)
class LocalRepository:
    folder: Path
    revision: str | None

    def tip(self) -> str:
        """What changes when the revision moves."""
        return self.fetch()

    def fetch(self) -> str:
        """The revision's commit, which `folder` then holds."""
        commit = commit_at(self.folder, self.revision or "HEAD")
        if commit is None:
            raise LineageError(f"{self.folder} has no revision {self.revision or 'HEAD'}")
        return commit


@dataclass(frozen=True, slots=True, repr=False)
class RemoteRepository:
    folder: Path
    revision: str | None
    url: str

    def tip(self) -> str:
        name = re.split(r"[~^]", self.revision or "HEAD")[0]
        return self._ask("ls-remote", "origin", name, seconds=_ASKING_SECONDS)

    def fetch(self) -> str:
        fetch = ("fetch", "--quiet", "--force", "--no-tags", "--no-write-fetch-head")
        revision = self.revision or "HEAD"
        if not revision.startswith(("HEAD", "refs/")):
            self._ask(*fetch, "--prune", "origin", "refs/heads/*:refs/heads/*", "refs/tags/*:refs/tags/*")
            if commit := commit_at(self.folder, revision):
                return commit
        name = re.split(r"[~^]", revision)[0]
        self._ask(*fetch, "--end-of-options", "origin", f"{name}:{_FETCHED}")
        return LocalRepository(self.folder, _FETCHED + revision[len(name) :]).fetch()

    def _ask(self, *arguments: str, seconds: int = 600) -> str:
        if not (self.folder / "HEAD").exists():
            self.folder.mkdir(parents=True, exist_ok=True)
            git(self.folder, "init", "--quiet", "--bare", "--template=")
        try:
            return git(self.folder, *arguments, settings={"remote.origin.url": self.url}, seconds=seconds)
        except LineageError as error:
            message = f"cannot fetch {self.revision or 'HEAD'} of {public_url(self.url)}: {error}"
            raise LineageError(re.sub(r"(?<=://)[^/@\s]+@", "", message)) from None


def public_url(url: str) -> str:
    """A token is often given as the user's name."""
    return re.sub(r"(?<=://).*@", "", url)


def open_repository(
    location: str, revision: str | None, base: Path, cache: Path
) -> LocalRepository | RemoteRepository:
    if revision and (revision.startswith("-") or re.search(r"[\s:*]", revision)):
        raise LineageError("`revision` must be the name of a branch or tag, or a commit")
    if _URL.match(location):
        return RemoteRepository(cache / "repository.git", revision, location)
    folder = (base / Path(location).expanduser()).resolve()
    root = folder if (folder / "objects").is_dir() and (folder / "HEAD").is_file() else repository_of(folder)
    if root is None or not folder.is_dir():
        raise LineageError(f"{folder} is not a git repository")
    return LocalRepository(root, revision)
