"""Prometheus metrics. Each scrape reads the store, so any server on it gives the same figures."""

import logging
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import TypeVar

from fastapi import APIRouter, Response
from prometheus_client import generate_latest
from prometheus_client.core import GaugeMetricFamily, Metric
from sqlalchemy.exc import TimeoutError as PoolTimeoutError

from lineage_assets.model.secrets import redact
from lineage_assets.server.asking import ServiceDep
from lineage_assets.store.database import StoreError
from lineage_assets.sync.health import Health, health_of

T = TypeVar("T")

router = APIRouter(include_in_schema=False)

_TEXT_FORMAT = "text/plain; version=0.0.4; charset=utf-8"
_log = logging.getLogger("lineage_assets")


@router.get("/metrics")
def metrics(service: ServiceDep) -> Response:
    """Answers while the store is down too, so that an alert can tell that from a server that is down."""
    try:
        with service.store.read() as connection:
            health = health_of(connection)
    except (StoreError, PoolTimeoutError) as error:
        _log.warning("%s", redact(str(error)))
        health = None
    return Response(generate_latest(_Scrape(health, time.time())), media_type=_TEXT_FORMAT)


@dataclass(frozen=True, slots=True)
class _Scrape:
    health: Health | None
    now: float

    def collect(self) -> Iterator[Metric]:
        yield GaugeMetricFamily("lineage_store_up", "1 if the store can be read.", self.health is not None)
        if health := self.health:
            yield GaugeMetricFamily("lineage_store_size_bytes", "The store's size on disk.", health.size)
            yield from _sensors(health, self.now)
            yield from _outbox(health, self.now)
            yield from _sources(health, self.now)


def _sensors(health: Health, now: float) -> Iterator[Metric]:
    gauge = _gauges("sensor", ["sensor"], {(name,): beat for name, beat in health.sensors.items()})
    yield gauge("lag_seconds", "How far its record of Dagster's log is behind.", lambda one: one.lag(now))
    yield gauge("heartbeat_age_seconds", "Time since it last finished a tick.", lambda one: one.age(now))


def _outbox(health: Health, now: float) -> Iterator[Metric]:
    gauge = _gauges("outbox", ["channel", "queue"], {one.backlog.queue: one for one in health.queues})
    yield gauge("waiting_events", "Events that wait to be sent.", lambda one: one.backlog.waiting)
    yield gauge("parked_events", "Events that the receiver rejected.", lambda one: one.backlog.parked)
    yield gauge("owed_runs", "Runs that wait in Dagster's log for room in the queue.", lambda one: one.owed)
    yield gauge("held", "1 if events wait because they could not be sent.", lambda one: bool(one.held))
    yield gauge(
        "oldest_age_seconds",
        "How long the next event to send has waited, or 0.",
        lambda one: now - (one.backlog.oldest or now),
    )


def _sources(health: Health, now: float) -> Iterator[Metric]:
    gauge = _gauges("source", ["source"], {(name,): scan for name, scan in health.scans.items()})
    yield gauge("scan_failed", "1 if its last scan failed.", lambda one: bool(one.error))
    yield gauge("scan_age_seconds", "Time since its last scan.", lambda one: now - one.at)


def _gauges(
    subject: str, labels: Sequence[str], things: Mapping[tuple[str, ...], T]
) -> Callable[[str, str, Callable[[T], float]], Metric]:
    def gauge(name: str, text: str, measure: Callable[[T], float]) -> Metric:
        family = GaugeMetricFamily(f"lineage_{subject}_{name}", text, labels=labels)
        for values, thing in things.items():
            # An age is negative if the writer's clock is ahead of ours.
            family.add_metric(values, round(max(0.0, measure(thing)), 3))
        return family

    return gauge
