"""The figures that tell whether lineage is flowing, for the metrics and for `lineage doctor`."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from sqlalchemy import Connection

from lineage_assets.store import health, outbox
from lineage_assets.store.health import Heartbeat, LastScan
from lineage_assets.store.outbox import Backlog, Queue
from lineage_assets.store.positions import MarkState, count_marks
from lineage_assets.sync.deliver import OPENLINEAGE, held_because


@dataclass(frozen=True, slots=True)
class QueueHealth:
    backlog: Backlog
    owed: int
    """Runs and runless events that wait in Dagster's log for room in the queue."""
    held: str | None


@dataclass(frozen=True, slots=True)
class Health:
    size: int
    sensors: Mapping[str, Heartbeat]
    scans: Mapping[str, LastScan]
    queues: Sequence[QueueHealth]
    """Each sensor's, and any other that holds something."""


def health_of(connection: Connection) -> Health:
    sensors = health.heartbeats(connection)
    queues = sorted({*outbox.queues(connection), *(Queue(OPENLINEAGE, name) for name in sensors)})
    size, scans = health.size_in_bytes(connection), health.last_scans(connection)
    return Health(size, sensors, scans, [queue_health(connection, queue) for queue in queues])


def queue_health(connection: Connection, queue: Queue) -> QueueHealth:
    backlog = outbox.backlog(connection, queue)
    held = held_because(connection, queue) if backlog.waiting else None
    return QueueHealth(backlog, count_marks(connection, MarkState.OWED, queue.name), held)
