"""Another process that reads units. It is sent only what it does not have.

Lineage travels as JSON, which is quicker than pickle for these values, and is what the store wants.
"""

import multiprocessing
import os
import signal
import threading
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from multiprocessing.connection import Connection, wait
from typing import Any, NamedTuple

from lineage_assets.model.codec import decode, encode
from lineage_assets.model.collector import rarer_collections
from lineage_assets.model.dataset import Dataset
from lineage_assets.model.definition import Definition
from lineage_assets.model.errors import LineageError
from lineage_assets.model.lineage import Lineage
from lineage_assets.model.source import Unit
from lineage_assets.sync.tasks import Outcome, Task, datasets_of, read_task

_Reply = dict[str, list[str] | str] | str
"""Each unit's encoded lineage or its fault; or why they cannot be sent."""


class Result(NamedTuple):
    outcome: Outcome
    encoded: Sequence[str] = ()
    """Its definitions, if another process sent them."""


class _Order(NamedTuple):
    tasks: list[tuple[list[Unit | str], list[str]]]
    """The units, or their keys, and the keys of those that they need."""
    datasets: dict[str, list[str]]


class Worker:
    """`send` and `receive` take turns, so the two ends never both wait to write."""

    def __init__(self, start: str, units: Mapping[str, Unit]) -> None:
        context: Any = multiprocessing.get_context(start)
        self._inherited = units if start == "fork" else {}
        self._held: dict[str, Sequence[Dataset]] = {}
        self.connection, theirs = context.Pipe()
        with theirs:
            self._process = context.Process(target=_serve, args=(theirs, self._inherited), daemon=True)
            self._process.start()

    def send(self, tasks: Sequence[Task]) -> None:
        needed = {key: found for task in tasks for key, found in task.upstream.items()}
        news = {key: found for key, found in needed.items() if self._held.get(key) != found}
        self._held |= news
        listed: list[tuple[list[Unit | str], list[str]]] = [
            ([unit.key if unit.key in self._inherited else unit for unit in task.units], list(task.upstream))
            for task in tasks
        ]
        self.connection.send(_Order(listed, {key: list(map(encode, found)) for key, found in news.items()}))

    def receive(self) -> _Reply:
        reply: _Reply = self.connection.recv()
        return reply

    def results(self, reply: _Reply) -> dict[str, Result]:
        """Apart from `receive`, so that the worker can be at its next tasks meanwhile."""
        if isinstance(reply, str):
            raise LineageError(f"a process that was parsing could not send its result: {reply}")
        found = {key: Result(one) if isinstance(one, str) else _decoded(*one) for key, one in reply.items()}
        self._held |= {key: datasets_of(result.outcome) for key, result in found.items()}
        return found

    def end(self) -> None:
        self._process.kill()
        self._process.join()
        self.connection.close()


def _serve(connection: Connection, inherited: Mapping[str, Unit]) -> None:
    """The parent handles an interrupt, and ends this process."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=_follow_parent, daemon=True).start()
    held: dict[str, Sequence[Dataset]] = {}
    with rarer_collections(), suppress(EOFError, OSError):
        while order := connection.recv():
            held |= {key: [decode(Dataset, text) for text in texts] for key, texts in order.datasets.items()}
            found: dict[str, Outcome] = {}
            for given, needed in order.tasks:
                units = [inherited[unit] if isinstance(unit, str) else unit for unit in given]
                found |= read_task(Task(units, {key: held[key] for key in needed}))
            held |= {key: datasets_of(outcome) for key, outcome in found.items()}
            connection.send(_reply(found))


def _follow_parent() -> None:
    """If it is killed, its workers must not wait for ever."""
    if parent := multiprocessing.parent_process():
        wait([parent.sentinel])
        os._exit(1)


def _reply(found: Mapping[str, Outcome]) -> _Reply:
    try:
        return {key: one if isinstance(one, str) else _encoded(one) for key, one in found.items()}
    except ValueError as error:
        return str(error)


def _encoded(lineage: Lineage) -> list[str]:
    return list(map(encode, (replace(lineage, definitions=()), *lineage.definitions)))


def _decoded(rest: str, *encoded: str) -> Result:
    definitions = tuple(decode(Definition, text) for text in encoded)
    return Result(replace(decode(Lineage, rest), definitions=definitions), encoded)
