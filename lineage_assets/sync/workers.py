"""Shares the reading of units with other processes, where that pays.

A result costs a third as much to send as to make, so this process reads too, and starts one fewer than there
are cores. A standard pool would not do: its threads wait for the interpreter's lock while this one parses.
"""

import multiprocessing
import os
import signal
import sys
import threading
from collections import deque
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache
from multiprocessing.connection import Connection, wait
from multiprocessing.process import BaseProcess
from typing import Any, NamedTuple, Self

from lineage_assets.model.codec import decode, encode
from lineage_assets.model.collector import rarer_collections
from lineage_assets.model.dataset import Dataset
from lineage_assets.model.definition import Definition
from lineage_assets.model.errors import LineageError
from lineage_assets.model.lineage import Lineage
from lineage_assets.model.source import Unit
from lineage_assets.sync.tasks import Outcome, Task, read_task

WORTH_A_PROCESS = {"fork": 250_000, "spawn": 2_000_000}
"""The characters of code that repay starting a process and sending its results back."""
_MOST_PROCESSES = 8
_BATCH = 100_000
"""The characters of code that are sent at once."""
_ANY_UNIT = 300
"""What a unit with no code costs, in characters."""

_Packed = tuple[Sequence[Unit], Mapping[str, Sequence[str]]]
_Sent = dict[str, list[str] | str]


class Result(NamedTuple):
    outcome: Outcome
    encoded: Sequence[str] = ()
    """Its definitions, if another process sent them."""


class Workers:
    def __init__(self, size: int) -> None:
        """`size` is the characters of code that are expected."""
        cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
        daemon = multiprocessing.current_process().daemon  # Which may have no children.
        # Forking is the cheapest start, but is safe only where no other thread may hold a lock.
        self._start = "fork" if sys.platform == "linux" and threading.active_count() == 1 else "spawn"
        self._count = 1 if daemon else min(cores, _MOST_PROCESSES, size // WORTH_A_PROCESS[self._start])
        self._others: dict[Connection, BaseProcess] = {}
        self._encoded: dict[str, list[str]] = {}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        for connection, process in self._others.items():
            process.kill()
            process.join()
            connection.close()

    def run(self, tasks: Sequence[Task]) -> Iterator[dict[str, Result]]:
        """In no set order. This process takes the smallest, so that the others never wait long for it."""
        idle = self._started() if len(tasks) > 1 else []
        busy: list[Any] = []
        waiting = deque(sorted(tasks, key=_size, reverse=True) if idle else reversed(tasks))
        left = sum(map(_size, tasks))
        while waiting or busy:
            done: list[Any] = wait(busy, 0 if waiting else None) if busy else []
            try:
                replies = [connection.recv() for connection in done]
                idle, busy = [*idle, *done], [one for one in busy if one not in done]
                while idle and waiting:
                    batch = _take(waiting, min(_BATCH, left // (2 * self._count)))
                    left -= sum(map(_size, batch))
                    busy.append(idle.pop())
                    busy[-1].send(list(map(self._packed, batch)))
            except (EOFError, OSError):
                raise LineageError("a process that was parsing stopped, perhaps for lack of memory") from None
            yield from map(_received, replies)
            if waiting and not replies:
                left -= _size(waiting[-1])
                yield {key: Result(outcome) for key, outcome in read_task(waiting.pop()).items()}

    def _started(self) -> list[Connection]:
        context: Any = multiprocessing.get_context(self._start)
        try:
            while len(self._others) + 1 < self._count:
                ours, theirs = context.Pipe()
                with theirs:
                    process = context.Process(target=_serve, args=(theirs,), daemon=True)
                    process.start()
                self._others[ours] = process
        except OSError:  # The machine allows no more processes.
            self._count = len(self._others) + 1
        return list(self._others)

    def _packed(self, task: Task) -> _Packed:
        """A unit's datasets are needed by many others, and are encoded once."""
        for key in task.upstream.keys() - self._encoded.keys():
            self._encoded[key] = list(map(encode, task.upstream[key]))
        return task.units, {key: self._encoded[key] for key in task.upstream}


def _size(task: Task) -> int:
    return sum(unit.size + _ANY_UNIT for unit in task.units)


def _take(waiting: deque[Task], size: int) -> list[Task]:
    taken = [waiting.popleft()]
    while waiting and (size := size - _size(taken[-1])) > 0:
        taken.append(waiting.popleft())
    return taken


def _received(reply: _Sent | str) -> dict[str, Result]:
    if isinstance(reply, str):
        raise LineageError(f"a process that was parsing could not send its result: {reply}")
    return {key: Result(sent) if isinstance(sent, str) else _result(*sent) for key, sent in reply.items()}


def _result(rest: str, *encoded: str) -> Result:
    definitions = tuple(decode(Definition, text) for text in encoded)
    return Result(replace(decode(Lineage, rest), definitions=definitions), encoded)


def _serve(connection: Connection) -> None:
    """The parent handles an interrupt, and ends this process."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=_follow_parent, daemon=True).start()
    with rarer_collections(), suppress(EOFError, OSError):
        while True:
            connection.send(_reply(connection.recv()))


def _follow_parent() -> None:
    """If it is killed, its workers must not wait for ever."""
    if parent := multiprocessing.parent_process():
        wait([parent.sentinel])
        os._exit(1)


def _reply(batch: Sequence[_Packed]) -> _Sent | str:
    """JSON is quicker than pickle for these values, and is the form in which the store wants them."""
    found: dict[str, Outcome] = {}
    for units, upstream in batch:
        found |= read_task(Task(units, {key: list(map(_dataset, texts)) for key, texts in upstream.items()}))
    try:
        return {key: one if isinstance(one, str) else _encoded(one) for key, one in found.items()}
    except ValueError as error:
        return str(error)


def _encoded(lineage: Lineage) -> list[str]:
    return list(map(encode, (replace(lineage, definitions=()), *lineage.definitions)))


@lru_cache(maxsize=1024)
def _dataset(text: str) -> Dataset:
    return decode(Dataset, text)
