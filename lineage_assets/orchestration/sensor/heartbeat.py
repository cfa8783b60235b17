"""Notes in the store that a tick ended, and how far it had read."""

import time

from sqlalchemy import Connection, func, select

from lineage_assets.model.codec import decode
from lineage_assets.orchestration.sensor.ledger import NO_LOCATION
from lineage_assets.orchestration.sensor.scan import Position
from lineage_assets.store.database import Store
from lineage_assets.store.health import Heartbeat, heartbeats, save_heartbeat
from lineage_assets.store.positions import MarkState, load_position, marks


def beat(store: Store, reader: str, caught_up_at: float | None) -> Heartbeat:
    """`caught_up_at` is when the tick began its last read that reached the log's end, if any did."""
    with store.write() as connection:
        known = heartbeats(connection)
        read_to = caught_up_at or _progress(connection, reader)
        if not caught_up_at and reader in known:
            read_to = max(read_to, known[reader].read_to)
        # The daemon takes over from a script, such as the demo, whose sensor would look dead ever after.
        if (script := f"{NO_LOCATION}@{reader.rpartition('@')[2]}") in known:
            save_heartbeat(connection, script, None)
        save_heartbeat(connection, reader, heartbeat := Heartbeat(time.time(), read_to))
    return heartbeat


def _progress(connection: Connection, reader: str) -> float:
    """Errs on the early side: a run that is still open counts from its first event."""
    position = decode(Position, load_position(connection, f"sensor:{reader}") or '{"since": 0}')
    scanned = max(position.since, position.last.at if position.last else 0.0)
    query = select(func.min(marks.c.found_at)).where(
        marks.c.reader == reader, marks.c.state == MarkState.OPEN
    )
    return min(scanned, connection.scalar(query) or scanned)
