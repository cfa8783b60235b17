"""Queues a notice for the owners downstream of each breaking change, once, and sends what waits."""

import time
import uuid
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime

from sqlalchemy import Connection

from lineage_assets.analysis.breakage import casualties
from lineage_assets.connectors.notifications.wording import one_line
from lineage_assets.model.codec import decode, encode
from lineage_assets.model.delivery import Message, Receipt, Reply
from lineage_assets.model.errors import LineageError
from lineage_assets.model.names import ASSET_SOURCE
from lineage_assets.model.notice import Breakage, Casualty, Notice
from lineage_assets.model.source import digest_of
from lineage_assets.store import outbox
from lineage_assets.store.database import Store
from lineage_assets.store.graph import graph_of
from lineage_assets.store.outbox import Queue
from lineage_assets.store.positions import load_position, save_position, turn
from lineage_assets.sync.config import Config
from lineage_assets.sync.current.losses import Baseline, Look
from lineage_assets.sync.current.routes import Routes
from lineage_assets.sync.deliver import Delivery, deliver

# A change to any other option may narrow what is read, which takes nothing away from anyone.
_NO_SCOPE = ("owners", "revision", "password", "token", "username", "timeout")


def queue_notices(store: Store, config: Config, scanned: Collection[str]) -> list[Breakage]:
    """`scanned` names the sources that were just read without an error. Gives the breakages that are new.

    The notices and the baseline that makes them old news are saved in one transaction. The judging holds no
    lock, so it starts again if another process has moved the baseline meanwhile.
    """
    routes, position = Routes(config), f"notices:{config.project}"
    while True:
        with store.read() as connection:
            before = load_position(connection, position)
            breakages, after = _judge(connection, config, scanned, before) if routes else ([], None)
        if after == before:
            return breakages
        with store.write() as connection:
            if load_position(connection, position) == before:
                for queue, notice in _notices(routes, breakages):
                    queue_notice(connection, queue, notice)
                save_position(connection, position, after)
                return breakages


def queue_notice(connection: Connection, queue: Queue, notice: Notice) -> None:
    message = Message(queue.name, one_line(notice.title), encode(notice))
    outbox.enqueue(connection, queue, [message], time.time())


def _judge(
    connection: Connection, config: Config, scanned: Collection[str], before: str | None
) -> tuple[list[Breakage], str]:
    options = {ASSET_SOURCE: ""} | {
        entry.id: digest_of(sorted((k, v) for k, v in entry.section.value.items() if k not in _NO_SCOPE))
        for entry in config.sources
    }
    graph = graph_of(connection)
    read = {name: digest for name, digest in options.items() if name in scanned or name == ASSET_SOURCE}
    look = Look(connection, graph, decode(Baseline, before or "{}"), read)
    losses = look.losses()
    owners = {job.name: job.owners for job in graph.jobs()} if losses else {}
    found = {
        subject: Breakage(subject.dataset.name, subject.column, source, tuple(hit))
        for subject, source in losses
        if (hit := casualties(graph, subject, owners))
    }
    return list(found.values()), encode(look.baseline(list(found), set(options)))


def _notices(routes: Routes, breakages: Sequence[Breakage]) -> Iterator[tuple[Queue, Notice]]:
    """One for each queue, with only what its owners own."""
    shares: defaultdict[Queue, defaultdict[int, list[Casualty]]] = defaultdict(lambda: defaultdict(list))
    for number, breakage in enumerate(breakages):
        for casualty in breakage.casualties:
            for queue in routes.queues_for(casualty.owners):
                shares[queue][number].append(casualty)
    for queue, share in shares.items():
        own = tuple(replace(breakages[number], casualties=tuple(hit)) for number, hit in share.items())
        yield queue, Notice(uuid.uuid4().hex, datetime.now(UTC), own)


def send_notices(store: Store, config: Config, seconds: float) -> Mapping[str, Delivery]:
    """By queue. Each has its share of the time, so a receiver that is down delays no other for long."""
    routes, deadline = Routes(config), time.monotonic() + seconds
    with store.read() as connection:
        ours = filter(routes.holds, outbox.queues(connection))
        queues = [queue for queue in ours if outbox.backlog(connection, queue).waiting]
    return {
        queue.name: send_queue(store, routes, queue, (deadline - time.monotonic()) / (len(queues) - place))
        for place, queue in enumerate(queues)
    }


def send_queue(store: Store, routes: Routes, queue: Queue, seconds: float) -> Delivery:
    with turn(store, queue.name) as ours:
        if not ours:
            return Delivery(held="Another process is at work on this queue.")
        try:
            destinations = routes.destinations(queue)
        except LineageError as error:
            destinations = [_Nowhere(str(error))]
        return deliver(store, queue, destinations, seconds)


@dataclass(frozen=True, slots=True)
class _Nowhere:
    reason: str
    label: str = "Not configured"

    def send(self, body: str) -> Receipt:
        return Receipt(Reply.MISCONFIGURED, self.reason)
