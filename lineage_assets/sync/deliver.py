"""Sends a queue of the outbox: at least once, and in order within each stream."""

import time
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from sqlalchemy import Connection

from lineage_assets.connectors.openlineage.client import NoEndpointError, configured_destinations
from lineage_assets.model.codec import decode, encode
from lineage_assets.model.delivery import Destination, Receipt, Reply
from lineage_assets.store import outbox
from lineage_assets.store.database import Store
from lineage_assets.store.outbox import Queue, Waiting
from lineage_assets.store.positions import load_position, save_position

OPENLINEAGE = "openlineage"

_BATCH = 100
_SETTLE_SECONDS = 1.0
_PAUSES = (0.2, 1.0)
_LONGEST_PAUSE = 5.0
_LONGEST_RETRY_AFTER = 3600.0
_STRIKES = 5
_STRIKE_SECONDS = 120.0
_MOST_SUSPECTS = 20


@dataclass(frozen=True, slots=True)
class Delivery:
    """What one pass over a queue did. An event counts once for each destination."""

    sent: int = 0
    filtered: int = 0
    parked: int = 0
    held: str | None = None
    """Why some messages could not go."""
    destinations: tuple[str, ...] = ()


@dataclass(slots=True)
class _Suspect:
    """A message on which a destination broke: either it is down, or this message breaks it."""

    struck_at: float
    strikes: int = 0
    others_passed: bool = False


@dataclass(slots=True)
class _Lane:
    """What is remembered of one destination between passes."""

    held: str | None = None
    not_before: float = 0.0
    latest: str = ""
    suspects: dict[int, _Suspect] = field(default_factory=dict)


@dataclass(slots=True)
class _QueueState:
    held: str | None = None
    lanes: dict[str, _Lane] = field(default_factory=dict)


def deliver_openlineage(store: Store, queue: Queue, seconds: float) -> Delivery:
    """Sends to wherever this process's OpenLineage configuration says. The caller holds the queue's turn."""
    try:
        with configured_destinations() as destinations:
            return deliver(store, queue, destinations, seconds)
    except NoEndpointError as error:
        _save(store, queue, _QueueState(str(error)))
        return Delivery(held=str(error))


def deliver(store: Store, queue: Queue, destinations: Sequence[Destination], seconds: float) -> Delivery:
    """Each destination goes at its own pace, so one that is down delays no other."""
    deadline = time.monotonic() + seconds
    labels = tuple(destination.label for destination in destinations)
    with store.read() as connection:
        remembered = _load(connection, queue).lanes
    lanes = {label: remembered.get(label) or _Lane() for label in labels}
    replies: Counter[Reply] = Counter()
    for place, destination in enumerate(destinations):
        share = (deadline - time.monotonic()) / (len(destinations) - place)
        sender = _Sender(store, queue, destination, frozenset(labels), lanes[destination.label], share)
        replies += sender.run()
    held = (
        " ".join(f"{label}: {lane.held.rstrip('.')}." for label, lane in lanes.items() if lane.held) or None
    )
    _save(store, queue, _QueueState(held, lanes))
    return Delivery(replies[Reply.ACCEPTED], replies[Reply.FILTERED], replies[Reply.REJECTED], held, labels)


def held_because(connection: Connection, queue: Queue) -> str | None:
    """What stopped the latest pass, if anything did."""
    return _load(connection, queue).held


class _Sender:
    """One pass over a queue for one destination."""

    def __init__(
        self,
        store: Store,
        queue: Queue,
        destination: Destination,
        everyone: frozenset[str],
        lane: _Lane,
        seconds: float,
    ) -> None:
        self._store, self._queue, self._destination = store, queue, destination
        self._everyone, self._lane = everyone, lane
        self._settled_at = time.monotonic()
        self._deadline = self._settled_at + seconds
        self._seconds, self._wasted = max(seconds, 0.0), 0.0
        self._finished: list[Waiting] = []
        self._rejected: dict[int, str] = {}
        self._blocked: set[str] = set()
        self._replies: Counter[Reply] = Counter()

    def run(self) -> Counter[Reply]:
        if time.time() >= self._lane.not_before:
            self._lane.held = None
            for message, body in self._due():
                if not self._handle(message, body) or time.monotonic() >= self._deadline:
                    break
                if len(self._finished) >= _BATCH or time.monotonic() > self._settled_at + _SETTLE_SECONDS:
                    self._settle()
            self._settle()
        return self._replies

    def _due(self) -> Iterator[tuple[Waiting, str]]:
        with self._store.read() as connection:
            messages = outbox.waiting(connection, self._queue)
        # Those that waited only for a destination which is no longer configured.
        self._finished += (message for message in messages if message.sent_to >= self._everyone)
        messages = [message for message in messages if self._destination.label not in message.sent_to]
        suspects = self._lane.suspects
        self._lane.suspects = {each.id: suspects[each.id] for each in messages if each.id in suspects}
        for start in range(0, len(messages), _BATCH):
            batch = [each for each in messages[start : start + _BATCH] if each.stream not in self._blocked]
            with self._store.read() as connection:
                bodies = outbox.bodies(connection, [message.id for message in batch])
            for message in batch:
                if message.stream not in self._blocked and message.id in bodies:
                    yield message, bodies[message.id]

    def _handle(self, message: Waiting, body: str) -> bool:
        """Returns whether to go on to the next message."""
        suspect = self._lane.suspects.get(message.id)
        receipt = self._examine(suspect, body) if suspect else self._send(body, _PAUSES)
        if receipt is None or (suspect and receipt.reply is Reply.FAILED):
            self._lane.held = receipt.reason if receipt else self._lane.held
            self._blocked.add(message.stream)
            return True
        if receipt.reply not in (Reply.ACCEPTED, Reply.FILTERED, Reply.REJECTED):
            self._hold(message, receipt)
            return False
        self._finish(message, body, receipt)
        return True

    def _examine(self, suspect: _Suspect, body: str) -> Receipt | None:
        """Blames the message only for failing while the destination is shown to work. None: not tried."""
        if self._wasted > self._seconds / 3:
            return None
        began = time.monotonic()
        receipt = self._send(body, ())
        due = time.time() - suspect.struck_at >= _STRIKE_SECONDS
        if receipt.reply is Reply.FAILED and due and (suspect.others_passed or self._takes_a_repeat()):
            receipt = self._send(body, _PAUSES)
            suspect.strikes += receipt.reply is Reply.FAILED
            suspect.struck_at, suspect.others_passed = time.time(), False
        if receipt.reply is not Reply.FAILED:
            return receipt
        self._wasted += time.monotonic() - began
        if suspect.strikes < _STRIKES:
            return receipt
        return Receipt(Reply.REJECTED, f"It kept failing while others were accepted. {receipt.reason}")

    def _takes_a_repeat(self) -> bool:
        """Sending the latest accepted message again tests the destination, and puts nothing out of order."""
        return bool(self._lane.latest) and self._destination.send(self._lane.latest).reply is Reply.ACCEPTED

    def _send(self, body: str, pauses: Sequence[float]) -> Receipt:
        receipt = self._destination.send(body)
        for usual in pauses:
            pause = usual if receipt.retry_after is None else receipt.retry_after
            may_pass = receipt.reply in (Reply.FAILED, Reply.UNAVAILABLE)
            if not may_pass or pause > min(_LONGEST_PAUSE, self._deadline - time.monotonic()):
                break
            time.sleep(pause)
            receipt = self._destination.send(body)
        return receipt

    def _hold(self, message: Waiting, receipt: Receipt) -> None:
        lane = self._lane
        lane.held = receipt.reason
        if receipt.retry_after:
            wait = min(receipt.retry_after, _LONGEST_RETRY_AFTER)
            lane.not_before = time.time() + wait
            lane.held = f"{receipt.reason.rstrip('.')}. Waiting {wait:.0f} s, as it asked."
        if receipt.reply is Reply.FAILED and len(lane.suspects) < _MOST_SUSPECTS:
            lane.suspects[message.id] = _Suspect(time.time())

    def _finish(self, message: Waiting, body: str, receipt: Receipt) -> None:
        self._replies[receipt.reply] += 1
        self._finished.append(message)
        self._lane.suspects.pop(message.id, None)
        if receipt.reply is Reply.REJECTED:
            self._rejected[message.id] = f"{self._destination.label}: {receipt.reason}"
        elif receipt.reply is Reply.ACCEPTED:
            self._lane.latest = body
            for suspect in self._lane.suspects.values():
                suspect.others_passed = True

    def _settle(self) -> None:
        """Commits what has been sent. A crash before this sends those messages again."""
        label = self._destination.label
        groups: dict[frozenset[str], list[int]] = defaultdict(list)
        for message in self._finished:
            groups[message.sent_to | {label}].append(message.id)
        if groups:
            with self._store.write() as connection:
                for id_, reason in self._rejected.items():
                    outbox.park_copy(connection, id_, reason, time.time(), self._everyone - {label})
                for sent_to, ids in groups.items():
                    if sent_to >= self._everyone:
                        outbox.remove(connection, ids)
                    else:
                        outbox.note_sent(connection, ids, sent_to)
        self._finished, self._rejected, self._settled_at = [], {}, time.monotonic()


def _load(connection: Connection, queue: Queue) -> _QueueState:
    return decode(_QueueState, load_position(connection, _position_name(queue)) or "{}")


def _save(store: Store, queue: Queue, state: _QueueState) -> None:
    with store.read() as connection:
        if _load(connection, queue) == state:
            return
    with store.write() as connection:
        save_position(connection, _position_name(queue), encode(state))


def _position_name(queue: Queue) -> str:
    return f"queue:{queue.channel}:{queue.name}"
