"""Which sources need a scan, told from their fingerprints."""

import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from threading import Thread

from sqlalchemy import Connection

from lineage_assets.model.codec import decode, encode
from lineage_assets.model.errors import LineageError
from lineage_assets.model.source import digest_of
from lineage_assets.store.database import Store
from lineage_assets.store.positions import load_position, save_position
from lineage_assets.sync.config import Config, Entry
from lineage_assets.sync.decisions import FILE_NAME
from lineage_assets.sync.project import POLICY_FILES, SIGN_OFF_FILE
from lineage_assets.sync.sources import fingerprint

RETRY_SECONDS = 600.0

_UNREACHABLE = "unreachable"


@dataclass(frozen=True, slots=True)
class Seen:
    """A source's last scan, with the fingerprint from before it: a change during the scan still shows."""

    fingerprint: str = ""
    at: float = 0.0
    failed: bool = False


@dataclass(frozen=True, slots=True)
class Due:
    names: tuple[str, ...]
    key: str
    """The same for as long as the same work is due."""
    failing: tuple[str, ...] = ()
    """Those whose last scan failed, and that wait for a change or for their next try."""
    silent: tuple[str, ...] = ()
    """Those that did not answer in time."""


def due_sources(store: Store, config: Config, seconds: float, max_age: float = float("inf")) -> Due:
    prints, now = fingerprints(config, config.sources, seconds), time.time()
    with store.read() as connection:
        seen = {entry.name: last_seen(connection, entry) for entry in config.sources}
    due = {
        name: (prints.get(name), last.at)
        for name, last in seen.items()
        if prints.get(name, last.fingerprint) != last.fingerprint
        or not last.at
        or now - last.at >= (RETRY_SECONDS if last.failed else max_age)
    }
    failing = tuple(name for name, last in seen.items() if last.failed and name not in due)
    return Due(tuple(due), digest_of(due), failing, tuple(name for name in seen if name not in prints))


def fingerprints(config: Config, entries: Sequence[Entry], seconds: float) -> dict[str, str]:
    """By name. All are asked at once, and one that has not answered in time is left out."""
    found: dict[str, str] = {}
    stated = _stated(config)

    def ask(entry: Entry) -> None:
        try:
            found[entry.name] = digest_of(stated, fingerprint(config, entry))
        except LineageError:  # The scan that this brings about says why.
            found[entry.name] = digest_of(stated, _UNREACHABLE)

    threads = [Thread(target=ask, args=(entry,), daemon=True) for entry in entries]
    deadline = time.monotonic() + seconds
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join(max(0.0, deadline - time.monotonic()))
    return dict(found)


def last_seen(connection: Connection, entry: Entry) -> Seen:
    return decode(Seen, load_position(connection, f"seen:{entry.id}") or "{}")


def save_seen(connection: Connection, seen: Mapping[str, Seen]) -> None:
    """By the source's id."""
    for source, last in seen.items():
        save_position(connection, f"seen:{source}", encode(last))


def _stated(config: Config) -> str:
    """A new alias, decision or rule, or a source that has left, bears on all the sources."""
    parts = []
    for file in (config.file, *(config.folder / name for name in (FILE_NAME, *POLICY_FILES, SIGN_OFF_FILE))):
        with suppress(OSError):
            parts.append(file.read_bytes())
    return digest_of(parts)
