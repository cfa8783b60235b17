"""One harvest: scan, tell the owners what broke, and write the snapshot."""

import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass

from lineage_assets.model.errors import LineageError
from lineage_assets.model.notice import Breakage, Casualty
from lineage_assets.model.source import Source
from lineage_assets.store.database import Store
from lineage_assets.sync.config import Config
from lineage_assets.sync.current.due import Seen, fingerprints, last_seen, save_seen
from lineage_assets.sync.current.notices import queue_notices, send_notices
from lineage_assets.sync.current.outside import take_snapshot
from lineage_assets.sync.current.settings import snapshot_file
from lineage_assets.sync.current.snapshot import read_snapshot, write_snapshot
from lineage_assets.sync.deliver import Delivery
from lineage_assets.sync.governance.newcomers import tell_of_newcomers
from lineage_assets.sync.scan import Scanned
from lineage_assets.sync.scan_config import scan_configured

_FINGERPRINT_SECONDS = 60.0
_SEND_SECONDS = 60.0


@dataclass(frozen=True, slots=True)
class Aftermath:
    breakages: Sequence[Breakage]
    deliveries: Mapping[str, Delivery]
    snapshot_changed: bool
    snapshot_problem: str | None
    untraced: Sequence[Casualty] = ()

    @property
    def warnings(self) -> list[str]:
        """All that a person should hear of it."""
        found = [
            f"{one.name} is gone, which breaks {', '.join(hit.name for hit in one.casualties[:3])}"
            + (f" and {len(one.casualties) - 3:,} more" if len(one.casualties) > 3 else "")
            for one in self.breakages
        ]
        found += [f"{one.name} is new, and has no column lineage: {one.reason}" for one in self.untraced]
        return [*found, *undelivered(self.deliveries), *filter(None, [self.snapshot_problem])]


def refresh(
    store: Store, config: Config, names: Sequence[str], through: Callable[[Source], Source] = lambda one: one
) -> tuple[list[Scanned], Aftermath]:
    """The fingerprints are saved last, so a harvest that dies on the way is done again."""
    entries = [config.source(name) for name in names]
    prints, began = fingerprints(config, entries, _FINGERPRINT_SECONDS), time.time()
    results = scan_configured(store, config, names, through=through)
    if any(one.parsed or one.retired for one in results) and (readers := _readers(store, config, names)):
        again = scan_configured(store, config, readers)
        results += [one for one in again if one.parsed or one.retired]
    aftermath = after_scan(store, config, results)
    failed = {one.source for one in results if one.error}
    with store.write() as connection:
        save_seen(connection, {e.id: Seen(prints.get(e.name, ""), began, e.id in failed) for e in entries})
    return results, aftermath


def after_scan(store: Store, config: Config, results: Sequence[Scanned]) -> Aftermath:
    breakages = queue_notices(store, config, {one.source for one in results if not one.error})
    untraced = tell_of_newcomers(store, config)
    changed, problem = _save_snapshot(store, config)
    return Aftermath(breakages, send_notices(store, config, _SEND_SECONDS), changed, problem, untraced)


def mend_snapshot(store: Store, config: Config) -> str | None:
    """Writes one that is missing or damaged, or that a harvest on another machine has left behind.

    Gives the reason if it cannot.
    """
    with store.read() as connection:
        harvested = max((last_seen(connection, entry).at for entry in config.sources), default=0.0)
    with suppress(LineageError, OSError):
        file = snapshot_file(config)
        if not harvested or (file.stat().st_mtime >= harvested and read_snapshot(file)):
            return None
    return _save_snapshot(store, config)[1]


def _save_snapshot(store: Store, config: Config) -> tuple[bool, str | None]:
    with store.read() as connection:
        snapshot = take_snapshot(connection, config)
    try:
        return write_snapshot(snapshot_file(config), snapshot), None
    except LineageError as error:
        return False, str(error)


def undelivered(deliveries: Mapping[str, Delivery]) -> list[str]:
    return [
        f"{name}: {one.held or 'one was rejected.'} See `lineage outbox`."
        for name, one in deliveries.items()
        if one.held or one.parked
    ]


def _readers(store: Store, config: Config, scanned: Sequence[str]) -> list[str]:
    """The other sources with code in files, which may resolve otherwise under the new schemas."""
    with store.read() as connection:
        seen = {entry.name: last_seen(connection, entry) for entry in config.sources}
    return [
        entry.name
        for entry in config.sources
        if entry.name not in scanned
        and (entry.section.value.get("path") or entry.section.value.get("git"))
        and seen[entry.name].at
        and not seen[entry.name].failed
    ]
