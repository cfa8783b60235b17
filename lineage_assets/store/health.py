"""How the sensors and the scans are doing, as any process that reads the store can tell.

Times are stored, never ages, so a sensor that has died shows as ever further behind.
"""

import time
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from sqlalchemy import Connection, func, select

from lineage_assets.model.codec import decode, encode
from lineage_assets.store.migrate import all_tables
from lineage_assets.store.positions import positions, save_position

_HEARTBEAT, _SCAN = "heartbeat:", "last_scan:"
_LONGEST_ERROR = 2000


@dataclass(frozen=True, slots=True)
class Heartbeat:
    at: float
    """When the sensor last finished a tick."""
    read_to: float
    """It has recorded all that Dagster logged before this."""

    def age(self, now: float) -> float:
        return max(0.0, now - self.at)

    def lag(self, now: float) -> float:
        return max(0.0, now - self.read_to)


@dataclass(frozen=True, slots=True)
class LastScan:
    at: float
    error: str | None = None


def heartbeats(connection: Connection) -> dict[str, Heartbeat]:
    """By the sensor's name, which is also that of its queue."""
    return {
        name: decode(Heartbeat, value) for name, value in _positions_under(connection, _HEARTBEAT).items()
    }


def save_heartbeat(connection: Connection, sensor: str, heartbeat: Heartbeat | None) -> None:
    save_position(connection, _HEARTBEAT + sensor, encode(heartbeat) if heartbeat else None)


def last_scans(connection: Connection) -> dict[str, LastScan]:
    """Of the sources that a lineage.yaml lists, by their names in the store."""
    return {name: decode(LastScan, value) for name, value in _positions_under(connection, _SCAN).items()}


def save_scans(connection: Connection, errors: Mapping[str, str | None]) -> None:
    """Takes each source that was just scanned, with its error if it failed."""
    for source, error in errors.items():
        kept = error and error[:_LONGEST_ERROR].encode(errors="replace").decode()
        save_position(connection, _SCAN + source, encode(LastScan(time.time(), kept)))


def forget_scan(connection: Connection, source: str) -> None:
    save_position(connection, _SCAN + source, None)


def _positions_under(connection: Connection, prefix: str) -> dict[str, str]:
    """By the rest of their names."""
    rows = connection.execute(select(positions).where(positions.c.name.startswith(prefix, autoescape=True)))
    return dict(sorted((row.name.removeprefix(prefix), row.value) for row in rows))


def size_in_bytes(connection: Connection) -> int:
    """On disk, with the indexes. Other tables in a shared database do not count."""
    if connection.dialect.name != "sqlite":
        sizes = (func.pg_total_relation_size(func.to_regclass(name)) for name in all_tables().tables)
        return sum(size or 0 for size in connection.execute(select(*sizes)).one())
    file, total = Path(str(connection.engine.url.database)).resolve(), 0
    for part in (file, file.with_name(f"{file.name}-wal")):
        with suppress(FileNotFoundError):
            total += part.stat().st_size
    return total
