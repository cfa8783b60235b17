"""A scan as a user asks for it: of the paths that they name, or of all that lineage.yaml lists."""

import json
import shlex
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from pathlib import Path

from lineage_assets.model.errors import LineageError
from lineage_assets.model.secrets import redact
from lineage_assets.model.source import Source
from lineage_assets.sql import known_dialect
from lineage_assets.store import upkeep
from lineage_assets.store.database import MissingStoreError, Store, open_store
from lineage_assets.store.positions import load_position, save_position
from lineage_assets.sync.config import Config, Entry
from lineage_assets.sync.current.refresh import after_scan
from lineage_assets.sync.detection import Found
from lineage_assets.sync.extraction.areas import SCRIPTS
from lineage_assets.sync.extraction.recheck import recheck
from lineage_assets.sync.git import commit_of
from lineage_assets.sync.kinds import KINDS
from lineage_assets.sync.listing import has_suffix
from lineage_assets.sync.paths import WHAT_IS_READ, Located, Options, source_of, sources_at
from lineage_assets.sync.project import Project, find_project
from lineage_assets.sync.roster import overlap
from lineage_assets.sync.scan import Scanned, ScanProgress
from lineage_assets.sync.scan_config import scan_and_settle, scan_configured
from lineage_assets.sync.sources import local_path


@dataclass(frozen=True, slots=True)
class Done:
    store: str
    sources: Sequence[Scanned]
    totals: upkeep.Totals


def scan_listed(
    config: Config,
    names: Sequence[str] | None,
    options: Options,
    location: str | None = None,
    progress: ScanProgress | None = None,
) -> Done:
    _check(options)
    for name in names or ():
        config.source(name)
    with open_store(location, create=True) as store:
        applied = with_defaults(config, options)
        results = scan_configured(store, applied, names, progress)
        if warnings := after_scan(store, applied, results).warnings:
            results.append(Scanned(Project(config.folder, config).source, warnings=tuple(warnings)))
        return _done(store, results)


def scan_paths(
    paths: Sequence[Path],
    options: Options,
    location: str | None = None,
    progress: ScanProgress | None = None,
    project: Project | None = None,
    may_be_empty: bool = False,
) -> Done:
    """A path that cannot be read does not stop the others. If none can, no store is created.

    Files that lineage.yaml lists are read as it says, so that the store never holds them twice.
    With `may_be_empty`, a path that holds nothing for the parsers is no fault, since Claude reads it next.
    """
    _check(options)
    project = project or find_project()
    recorded = _recorded_sources(location)
    found, failed = _locate(paths, options, recorded, may_be_empty)
    listed = [(one, _entries_for(one.found, project.config)) for one in found]
    names = [entry.name for _, entries in listed for entry in entries]
    with open_store(location, create=True) as store:
        unlisted = [
            (_as_before(store, one, options), commit_of(one.found.path))
            for one, entries in listed
            if not entries
        ]
        results, faults = scan_and_settle(store, project, unlisted, progress)
        if project.config and names:
            results += scan_configured(store, with_defaults(project.config, options), names, progress)
            faults = []
        folders = {path.expanduser().resolve() for path in paths if path.is_dir()}
        results += _left_behind(store, recorded - {one.source for one in results}, folders)
        faults += recheck(store, project, results)
        return _done(store, [*results, *failed, *faults])


def with_defaults(config: Config, options: Options) -> Config:
    """The command's options hold for the sources that do not set them."""

    def filled(entry: Entry) -> Entry:
        own = {key: value for key, value in entry.section.value.items() if value is not None}
        return replace(entry, section=replace(entry.section, value=options.keys_for(entry.kind) | own))

    return replace(config, sources=tuple(map(filled, config.sources)))


def _locate(
    paths: Sequence[Path], options: Options, recorded: set[str], may_be_empty: bool
) -> tuple[list[Located], list[Scanned]]:
    found: list[Located] = []
    failed = []
    for path in paths:
        if may_be_empty and path.is_file() and has_suffix(path, SCRIPTS):
            continue
        try:
            # A folder that is empty now, but was not, has had its files deleted.
            here = [
                one
                for one in sources_at(path, options)
                if not one.found.is_empty or one.source.name in recorded
            ]
            if not here and not may_be_empty:
                raise LineageError(f"{path} holds nothing to scan. {WHAT_IS_READ}")
            found += here
        except (LineageError, OSError) as error:
            failed.append(Scanned(str(path), error=str(error)))
    if len(failed) == len(paths):
        raise LineageError("\n".join(str(one.error) for one in failed))
    return found, failed


def _as_before(store: Store, located: Located, options: Options) -> Source:
    """An option that is left out keeps its last value, or a rescan would record changes that nobody made."""
    name = f"scan_options:{located.source.name}"
    given = {"dialect": options.dialect, "namespace": options.namespace}
    with store.write() as connection:
        before = json.loads(load_position(connection, name) or "{}")
        now = before | {key: value for key, value in given.items() if value is not None}
        if now != before:
            save_position(connection, name, json.dumps(now))
    return source_of(located.found, replace(options, **now))


def _entries_for(found: Found, config: Config | None) -> list[Entry]:
    return [
        entry
        for entry in (config.sources if config else ())
        if config and entry.kind == found.kind
        if (path := local_path(config, entry)) and overlap(path, found.path)
    ]


def _done(store: Store, results: Sequence[Scanned]) -> Done:
    with store.read() as connection:
        return Done(store.location, results, upkeep.totals(connection))


def _left_behind(store: Store, others: set[str], folders: set[Path]) -> Iterator[Scanned]:
    """Other sources under the scanned folders are retired if gone, and else may now hold stale copies."""
    for name in sorted(others):
        kind, _, place = name.partition(":")
        if kind not in KINDS or folders.isdisjoint(Path(place).parents):
            continue
        if not Path(place).exists():
            with store.write() as connection:
                retired = upkeep.forget(connection, name, datetime.now(UTC))
            yield Scanned(name, retired=tuple(retired))
        elif kind != "dbt":
            advice = f"Scan that path too, or run `lineage store forget {shlex.quote(name)}`."
            yield Scanned(
                name, warnings=(f"{place} was also scanned by itself, and that lineage stays. {advice}",)
            )


def _check(options: Options) -> None:
    if options.dialect and known_dialect(options.dialect) is None:
        raise LineageError(
            f"unknown dialect '{options.dialect}'; give one such as postgres, snowflake or tsql"
        )
    if options.namespace and redact(options.namespace) != options.namespace:
        raise LineageError(
            "--namespace holds a password. Give only the system and host: postgres://host:5432"
        )


def _recorded_sources(location: str | None) -> set[str]:
    try:
        with open_store(location) as store, store.read() as connection:
            return {source.name for source in upkeep.sources(connection)}
    except MissingStoreError:
        return set()
