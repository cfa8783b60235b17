"""Shares the reading of units with other processes, where that pays.

A result costs a quarter as much to send as to make, so this process reads too, and starts one fewer than
there are cores. A standard pool would not do: its threads wait for the interpreter's lock while this parses.
"""

import multiprocessing
import os
import sys
import threading
from collections import deque
from collections.abc import Iterator, Mapping, Sequence
from multiprocessing.connection import wait
from typing import Self

from lineage_assets.model.errors import LineageError
from lineage_assets.model.source import Unit
from lineage_assets.sync.tasks import Task, read_task
from lineage_assets.sync.worker import Result, Worker

WORTH_A_PROCESS = {"fork": 250_000, "spawn": 2_000_000}
"""The characters of code that repay starting a process and sending its results back."""
_MOST_PROCESSES = 8
_BATCH = 100_000
"""The characters of code that are sent at once."""
_ANY_UNIT = 300
"""What a unit with no code costs, in characters."""


class Workers:
    def __init__(self, units: Mapping[str, Unit], size: int) -> None:
        """`size` is the characters of code that are expected."""
        cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
        daemon = multiprocessing.current_process().daemon  # Which may have no children.
        # Forking is the cheapest start, but is safe only where no other thread may hold a lock.
        self._start = "fork" if sys.platform == "linux" and threading.active_count() == 1 else "spawn"
        self._count = 1 if daemon else min(cores, _MOST_PROCESSES, size // WORTH_A_PROCESS[self._start])
        self._units = units
        self._others: list[Worker] = []

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        for worker in self._others:
            worker.end()

    def run(self, tasks: Sequence[Task]) -> Iterator[dict[str, Result]]:
        """In no set order. This process takes the smallest, so that the others never wait long for it."""
        idle = self._started() if len(tasks) > 1 else []
        busy: list[Worker] = []
        waiting = deque(sorted(tasks, key=_size, reverse=True) if idle else reversed(tasks))
        left = sum(map(_size, tasks))
        while waiting or busy:
            ready = wait([worker.connection for worker in busy], 0 if waiting else None) if busy else []
            done = [worker for worker in busy if worker.connection in ready]
            idle, busy = [*idle, *done], [worker for worker in busy if worker not in done]
            try:
                replies = [worker.receive() for worker in done]
                while idle and waiting:
                    batch = _take(waiting, min(_BATCH, left // (2 * self._count)))
                    left -= sum(map(_size, batch))
                    busy.append(idle.pop())
                    busy[-1].send(batch)
            except (EOFError, OSError):
                raise LineageError("a process that was parsing stopped, perhaps for lack of memory") from None
            yield from map(Worker.results, done, replies)
            if waiting and not done:
                left -= _size(waiting[-1])
                yield {key: Result(outcome) for key, outcome in read_task(waiting.pop()).items()}

    def _started(self) -> list[Worker]:
        try:
            while len(self._others) + 1 < self._count:
                self._others.append(Worker(self._start, self._units))
        except OSError:  # The machine allows no more processes.
            self._count = len(self._others) + 1
        return list(self._others)


def _size(task: Task) -> int:
    return sum(unit.size + _ANY_UNIT for unit in task.units)


def _take(waiting: deque[Task], size: int) -> list[Task]:
    taken = [waiting.popleft()]
    while waiting and (size := size - _size(taken[-1])) > 0:
        taken.append(waiting.popleft())
    return taken
