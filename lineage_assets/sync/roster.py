"""Remembers which lineage.yaml each source came from, so that one which leaves the file is retired."""

import json
from collections.abc import Collection, Iterator, Mapping
from datetime import UTC, datetime
from pathlib import Path
from typing import NamedTuple

from sqlalchemy import Connection

from lineage_assets.store import upkeep
from lineage_assets.store.positions import load_position, save_position
from lineage_assets.sync.config import Config
from lineage_assets.sync.project import STATED, Project
from lineage_assets.sync.scan import Scanned

_POSITION = "configured_sources"


class _Home(NamedTuple):
    file: str
    project: str


def update_roster(connection: Connection, config: Config, read: Mapping[str, Path | None]) -> list[Scanned]:
    """`read` holds the sources that were just scanned, each with its path on this machine."""
    before = {
        name: _Home(*home) for name, home in json.loads(load_position(connection, _POSITION) or "{}").items()
    }
    here, stated = _Home(str(config.file.resolve()), config.project), Project(config.folder, config).source
    listed = {entry.id for entry in config.sources}
    # A checkout in another place is known by its project, or else by a source that it shares.
    files = {here.file, *(before[name].file for name in listed & before.keys())}
    ours = {
        name
        for name, home in before.items()
        if home.file == here.file or (home.project == here.project and (here.project or home.file in files))
    }
    roster = before | dict.fromkeys((*ours, *read, stated), here)
    unread = {_kind(name) for name in listed - roster.keys()}
    results = []
    for name in sorted(ours - listed - {stated}):
        if _kind(name) in unread:
            note = (
                f"{name} has left {config.file.name}, but stays until the new {_kind(name)} source is read."
            )
            results.append(Scanned(name, warnings=(note,)))
        else:
            del roster[name]
            results.append(_retired(connection, name))
    results += (_retired(connection, name) for name in _replaced(connection, config, read))
    if roster != before:
        save_position(connection, _POSITION, json.dumps(roster))
    others = {home.file for name, home in roster.items() if home != here and home.project == here.project}
    return [*(one for one in results if not one.source.startswith(STATED)), *_strangers(stated, others)]


def overlap(one: Path, other: Path) -> bool:
    return one.is_relative_to(other) or other.is_relative_to(one)


def _replaced(connection: Connection, config: Config, read: Mapping[str, Path | None]) -> Iterator[str]:
    """What was recorded of the same files before the file listed them, which nothing would now refresh."""
    for source in upkeep.sources(connection):
        kind, _, place = source.name.partition(":")
        paths = (path for name, path in read.items() if path and _kind(name) == kind)
        if (
            Path(place).is_absolute() and any(overlap(path, Path(place)) for path in paths)
        ) or source.name == Project(config.folder.resolve()).source:
            yield source.name


def _retired(connection: Connection, name: str) -> Scanned:
    return Scanned(name, retired=tuple(upkeep.forget(connection, name, datetime.now(UTC))))


def _strangers(stated: str, files: Collection[str]) -> Iterator[Scanned]:
    if files:
        advice = "Give each file a `project`, or retire the old sources with `lineage store forget`."
        yield Scanned(stated, warnings=(f"The store also holds the sources of {min(files)}. {advice}",))


def _kind(name: str) -> str:
    return name.partition(":")[0]
