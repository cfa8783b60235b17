"""One evaluation of the sensor."""

import os
import time
from dataclasses import replace
from datetime import timedelta

from dagster import SensorEvaluationContext

from lineage_assets.model.collector import rarer_collections
from lineage_assets.orchestration.sensor.assets import Assets
from lineage_assets.orchestration.sensor.heartbeat import beat
from lineage_assets.orchestration.sensor.ledger import Ledger
from lineage_assets.orchestration.sensor.location import Location
from lineage_assets.orchestration.sensor.reader import Reader
from lineage_assets.orchestration.sensor.report import TickReport
from lineage_assets.orchestration.sensor.status import Status
from lineage_assets.store import outbox
from lineage_assets.store.database import Store, open_store
from lineage_assets.store.outbox import Queue
from lineage_assets.store.positions import MarkState, count_marks, turn
from lineage_assets.sync.deliver import OPENLINEAGE, deliver_openlineage

_DEFAULT_TIMEOUT = 60
_LONGEST_TICK = 120.0


@rarer_collections()
def run_tick(context: SensorEvaluationContext, store_location: str | None, catch_up: timedelta) -> Status:
    """Its position is not Dagster's cursor, which is discarded after a timeout though the tick goes on."""
    deadline = time.monotonic() + _budget()
    location = Location.of(context)
    with open_store(store_location, create=True) as store, turn(store, location.reader) as ours:
        if not ours:
            return Status(TickReport(busy=True))
        ledger = Ledger(store, Queue(OPENLINEAGE, location.reader))
        reader = Reader(context.instance, location, Assets(location.repository, context.instance), ledger)
        report, caught_up_at = _work(reader, ledger, time.time() - catch_up.total_seconds(), deadline)
        report = replace(report, recorded=ledger.recorded, problems=tuple(ledger.problems))
        heartbeat = beat(store, location.reader, caught_up_at)
        return Status(report, location.name, heartbeat.at, heartbeat.read_to)


def _work(reader: Reader, ledger: Ledger, since: float, deadline: float) -> tuple[TickReport, float | None]:
    """Reads and sends by turns, so that a backlog starves neither. Tells when it last saw the log's end."""
    store, queue = ledger.store, ledger.queue
    report = _with_backlog(TickReport(), store, queue)
    share = (deadline - time.monotonic()) / 3
    caught_up_at = None
    while True:
        ledger.waiting, began = report.waiting, time.time()
        if read_all := reader.read(since, min(share, deadline - time.monotonic())):
            caught_up_at = began
        if not report.held:
            delivery = deliver_openlineage(store, queue, deadline - time.monotonic())
            sent, filtered = report.sent + delivery.sent, report.filtered + delivery.filtered
            report = TickReport(0, sent, filtered, held=delivery.held, destinations=delivery.destinations)
        report = _with_backlog(report, store, queue)
        unfinished = not read_all or (not report.held and bool(report.waiting or report.owed))
        if not unfinished or time.monotonic() >= deadline:
            return replace(report, unfinished=unfinished), caught_up_at


def _with_backlog(report: TickReport, store: Store, queue: Queue) -> TickReport:
    with store.read() as connection:
        backlog = outbox.backlog(connection, queue)
        owed = count_marks(connection, MarkState.OWED, queue.name)
    return replace(report, waiting=backlog.waiting, parked=backlog.parked, owed=owed)


def _budget() -> float:
    """Half of Dagster's limit, which leaves time for the last request to time out."""
    limit = os.environ.get("DAGSTER_SENSOR_GRPC_TIMEOUT_SECONDS") or os.environ.get(
        "DAGSTER_GRPC_TIMEOUT_SECONDS"
    )
    return min(float(limit or _DEFAULT_TIMEOUT) / 2, _LONGEST_TICK)
