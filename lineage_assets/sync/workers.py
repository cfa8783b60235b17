"""Reads groups of units, in other processes where that pays."""

import multiprocessing
import os
import signal
import sys
import threading
from collections.abc import Iterable, Iterator, Mapping, Sequence
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from dataclasses import dataclass, replace
from functools import lru_cache
from multiprocessing.connection import wait
from typing import NamedTuple, Self

from lineage_assets.model.canonical import step_of
from lineage_assets.model.codec import decode, encode
from lineage_assets.model.dataset import Dataset
from lineage_assets.model.definition import Definition
from lineage_assets.model.errors import LineageError
from lineage_assets.model.lineage import Lineage
from lineage_assets.model.secrets import redact
from lineage_assets.model.source import Unit, digest_of

WORTH_A_PROCESS = {"fork": 250_000, "spawn": 2_000_000}
"""The characters of code that repay starting a process and sending its results back."""
_MOST_PROCESSES = 8
_MOST_ROUNDS = 12

Outcome = Lineage | str
"""A unit's lineage, or why it could not be read."""
_Packed = tuple[Sequence[Unit], Mapping[str, Sequence[str]]]


@dataclass(frozen=True, slots=True)
class Task:
    units: Sequence[Unit]
    """One, or several that need each other."""
    upstream: Mapping[str, Sequence[Dataset]]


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
        self._pool: ProcessPoolExecutor | None = None
        self._encoded: dict[str, list[str]] = {}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._pool:
            self._pool.shutdown(cancel_futures=True)

    def run(self, tasks: Sequence[Task]) -> Iterator[dict[str, Result]]:
        if len(tasks) < 2 or (pool := self._started()) is None:
            yield from ({key: Result(one) for key, one in read_task(task).items()} for task in tasks)
            return
        chunk = max(1, min(32, len(tasks) // (self._count * 8)))
        try:
            for found in pool.map(_read_encoded, map(self._packed, tasks), chunksize=chunk):
                yield {key: _received(one) for key, one in found.items()}
        except BrokenProcessPool:
            raise LineageError("a process that was parsing stopped, perhaps for lack of memory") from None

    def _started(self) -> ProcessPoolExecutor | None:
        if self._pool is None and self._count > 1:
            try:
                context = multiprocessing.get_context(self._start)
                self._pool = ProcessPoolExecutor(self._count, context, _start_worker)
            except (OSError, NotImplementedError):  # Some serverless platforms have no semaphores.
                self._count = 1
        return self._pool

    def _packed(self, task: Task) -> _Packed:
        """A unit's datasets are needed by many others, and are encoded once."""
        for key in task.upstream.keys() - self._encoded.keys():
            self._encoded[key] = list(map(encode, task.upstream[key]))
        return task.units, {key: self._encoded[key] for key in task.upstream}


def read_task(task: Task) -> dict[str, Outcome]:
    """Units that need each other are read again until their schemas settle."""
    datasets = dict(task.upstream)
    outcomes: dict[str, Outcome] = {}
    given: dict[str, list[Dataset]] = {}
    for _ in range(_MOST_ROUNDS):
        settled = True
        for unit in task.units:
            upstream = [found for key in unit.after if key != unit.key for found in datasets.get(key, ())]
            if given.get(unit.key) != upstream:
                given[unit.key], settled = upstream, False
                outcome = outcomes[unit.key] = _read(unit, upstream)
                datasets[unit.key] = () if isinstance(outcome, str) else in_order(outcome.datasets)
        if settled:
            break
    return outcomes


def in_order(datasets: Iterable[Dataset]) -> list[Dataset]:
    return sorted(datasets, key=lambda dataset: dataset.ref.sort_key)


def schema_digest(datasets: Iterable[Dataset]) -> str:
    """Covers what a unit may use of those before it."""
    return digest_of(
        [
            (*dataset.ref, dataset.complete, step_of(dataset), [(f.name, f.type) for f in dataset.fields])
            for dataset in in_order(datasets)
        ]
    )


def _read(unit: Unit, upstream: Sequence[Dataset]) -> Outcome:
    try:
        return unit.read(upstream)
    except LineageError as error:
        return redact(str(error))
    except Exception as error:  # One unit must not stop the rest. It becomes a gap.
        return redact(f"{type(error).__name__}: {error}")


def _read_encoded(packed: _Packed) -> dict[str, list[str] | str]:
    """JSON is quicker than pickle for these values, and is the form in which the store wants them."""
    units, upstream = packed
    found = read_task(Task(units, {key: list(map(_dataset, texts)) for key, texts in upstream.items()}))
    return {
        key: one
        if isinstance(one, str)
        else list(map(encode, (replace(one, definitions=()), *one.definitions)))
        for key, one in found.items()
    }


def _received(sent: list[str] | str) -> Result:
    if isinstance(sent, str):
        return Result(sent)
    rest, *encoded = sent
    definitions = tuple(decode(Definition, text) for text in encoded)
    return Result(replace(decode(Lineage, rest), definitions=definitions), encoded)


@lru_cache(maxsize=1024)
def _dataset(text: str) -> Dataset:
    return decode(Dataset, text)


def _start_worker() -> None:
    """The parent handles an interrupt. If it is killed, its workers must not wait for ever."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    parent = multiprocessing.parent_process()

    def follow_parent() -> None:
        if parent:
            wait([parent.sentinel])
            os._exit(1)

    threading.Thread(target=follow_parent, daemon=True).start()
