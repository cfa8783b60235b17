"""Turns an entry of lineage.yaml into a source that can be scanned, and tells whether it has changed."""

import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path

from filelock import FileLock

from lineage_assets.connectors.git.repository import (
    LocalRepository,
    RemoteRepository,
    commit_at,
    open_repository,
    public_url,
    repository_of,
)
from lineage_assets.connectors.git.tree import write_tree
from lineage_assets.model.catalog import Catalog
from lineage_assets.model.errors import LineageError
from lineage_assets.model.options import Setting, SourceOptions
from lineage_assets.model.source import Plan, Source, digest_of
from lineage_assets.sync.config import Config, Entry
from lineage_assets.sync.config.values import filled
from lineage_assets.sync.detection import files_of
from lineage_assets.sync.git import commit_of
from lineage_assets.sync.ownership import Checkout, Ownership


@dataclass(frozen=True, slots=True)
class OpenSource:
    """A connector's source under its configured name, with its owners, and no secret in what it says."""

    entry: Entry
    inner: Source
    ownership: Ownership
    commit: str | None
    warnings: tuple[str, ...]
    local_path: Path | None
    setting: Setting

    @property
    def name(self) -> str:
        return self.entry.id

    def plan(self, known: Catalog) -> Plan:
        with _guarded(self.entry):
            plan = self.inner.plan(known)
            units = [self.ownership.applied(unit) for unit in plan.units]
        warnings = (*self.warnings, *plan.warnings, *self.ownership.warnings)
        return replace(plan, units=units, warnings=[self.entry.section.scrubbed(text) for text in warnings])


@contextmanager
def open_source(config: Config, entry: Entry, scratch: Path | None = None) -> Iterator[OpenSource]:
    """Raises LineageError, whatever goes wrong. Its files stay as they are until the block ends.

    A repository is checked out in `scratch` if that is given, and otherwise in the user's cache.
    """
    with ExitStack() as stack:
        with _guarded(entry):
            options = entry.section.read()
            commit: str | None
            place: Checkout | None
            if options.git:
                cache = scratch or _cache(entry, options)
                checkout, warnings = stack.enter_context(_checked_out(config, entry, options, cache))
                setting = _setting(config, entry, options, checkout.path, checkout.root)
                commit, place = checkout.commit, checkout
            else:
                setting = local_setting(config, entry, options)
                commit, warnings = commit_of(setting.path) if setting.path else None, []
                place = _working_tree(setting.path, commit)
            if setting.path and options.suffixes and not setting.files:
                warnings.append(f"{entry.place}: {options.path or '.'} holds no files of kind {entry.kind}")
            ownership = Ownership(options.owners, place)
            path = None if options.git else setting.path
            source = OpenSource(
                entry, options.source(setting), ownership, commit, tuple(warnings), path, setting
            )
        yield source


def fingerprint(config: Config, entry: Entry) -> str:
    """Changes when a scan may find something new. It parses and fetches nothing. Raises LineageError."""
    with _guarded(entry):
        options = entry.section.read()
        if options.git:
            setting = Setting(entry.id, config.folder)
            tip = _repository(config, options, _cache(entry, options)).tip()
        else:
            setting, tip = local_setting(config, entry, options), ""
            with suppress(LineageError):
                repository = setting.path and repository_of(setting.path)
                tip = (repository and commit_at(repository)) or ""
        files = [(setting.key_of(file), _state(file)) for file in setting.files]
        return digest_of(entry.section.value, tip, files, options.fingerprint(setting))


def local_path(config: Config, entry: Entry) -> Path | None:
    """None if it has none on this machine, or that takes a variable which is not set."""
    section = entry.section
    if section.value.get("git") or not section.value.get("path"):
        return None
    try:
        given = filled(section.document, section.value["path"], section.keys)
    except LineageError:
        return None
    return (config.folder / Path(given.replace("\\", "/")).expanduser()).resolve()


@contextmanager
def _guarded(entry: Entry) -> Iterator[None]:
    try:
        yield
    except (LineageError, OSError) as error:
        raise LineageError(entry.section.scrubbed(str(error))) from None
    except Exception as error:  # A fault in one connector must not stop the others.
        raise LineageError(entry.section.scrubbed(f"{type(error).__name__}: {error}")) from None


def local_setting(config: Config, entry: Entry, options: SourceOptions) -> Setting:
    path = local_path(config, entry)
    if path is None:
        return Setting(entry.id, config.folder)
    folder = config.folder.resolve()
    root = repository_of(path) or (folder if path.is_relative_to(folder) else path.parent)
    return _setting(config, entry, options, path, root)


def _setting(config: Config, entry: Entry, options: SourceOptions, path: Path, root: Path) -> Setting:
    if not path.exists():
        place = entry.section.document.place((*entry.section.keys, "path"))
        where = f" in {options.revision or 'HEAD'} of {public_url(options.git)}" if options.git else ""
        advice = "; choose files with `include`" if "*" in str(options.path) else ""
        raise LineageError(f"{place}: {options.path} does not exist{where}{advice}")
    listing = files_of(entry.kind, path, options)
    shown = path.relative_to(root).as_posix()
    return Setting(entry.id, config.folder, path, tuple(listing.files), tuple(listing.unlisted), shown)


def _working_tree(path: Path | None, commit: str | None) -> Checkout | None:
    root = path and repository_of(path)
    return Checkout(root, commit.removesuffix("-dirty"), root, path) if path and root and commit else None


@contextmanager
def _checked_out(
    config: Config, entry: Entry, options: SourceOptions, cache: Path
) -> Iterator[tuple[Checkout, list[str]]]:
    cache.mkdir(parents=True, exist_ok=True, mode=0o700)
    with FileLock(cache / "lock"):
        repository, root = _repository(config, options, cache), cache / "tree"
        commit = repository.fetch()
        left_out = write_tree(repository.folder, commit, root)
        path = (root / (options.path or "").replace("\\", "/").lstrip("/")).resolve()
        if not path.is_relative_to(root):
            raise LineageError(f"{entry.place}: with `git`, `path` must lie inside the repository")
        warnings = [
            f"{name} was not read: {why}"
            for name, why in left_out.items()
            if (root / name).is_relative_to(path)
        ]
        yield Checkout(repository.folder, commit, root, path), warnings


def _repository(config: Config, options: SourceOptions, cache: Path) -> LocalRepository | RemoteRepository:
    return open_repository(options.git or "", options.revision, config.folder, cache)


def _cache(entry: Entry, options: SourceOptions) -> Path:
    home = Path(os.environ.get("XDG_CACHE_HOME") or "~/.cache").expanduser().resolve()
    key = digest_of(entry.id, public_url(options.git or ""))[:16]
    return home / "lineage-assets" / "git" / f"{entry.name}-{key}"


def _state(file: Path) -> tuple[int, int] | None:
    try:
        state = file.stat()
    except OSError:
        return None
    return state.st_size, state.st_mtime_ns
