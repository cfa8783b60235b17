"""The store's graph for a process that stays up: today's is held in memory, and follows the store."""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import datetime
from functools import partial

from sqlalchemy import Connection

from lineage_assets.analysis.search import SearchIndex
from lineage_assets.model.graph import Graph
from lineage_assets.store import index
from lineage_assets.store.database import Store
from lineage_assets.store.graph import graph_of
from lineage_assets.store.held import Held, HeldGraph

_PATIENCE_SECONDS = 0.2


class HeldGraphs:
    """Satisfies `Graphs`. Threads may share it."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._held = Held()
        self._searched: tuple[Held, SearchIndex] | None = None
        self._loading, self._indexing, self._queue = threading.Lock(), threading.Lock(), _Queue()

    @contextmanager
    def __call__(self, at: datetime | None = None) -> Iterator[Graph]:
        if at is not None:
            with self._store.read() as connection:
                yield graph_of(connection, at)
            return
        with self._queue.turn(), self._store.read() as connection:
            held = self._held
            if held.revision != index.revision(connection):
                with self._loading:
                    held = self._held = self._held.as_of(connection)
            yield _SearchableGraph(connection, held, partial(self._search_index, held))

    def _search_index(self, held: Held, graph: Graph) -> SearchIndex:
        with self._indexing:
            if self._searched is None or self._searched[0] is not held:
                self._searched = held, SearchIndex(graph)
            return self._searched[1]


class _Queue:
    """Threads share one core, so questions end sooner in order of arrival than all at once.

    A slow one holds nobody up: the next begins beside it once the queue has stopped moving.
    """

    def __init__(self) -> None:
        self._joining = threading.Lock()
        self._last: threading.Event | None = None
        self._moved = 0.0

    @contextmanager
    def turn(self) -> Iterator[None]:
        done = threading.Event()
        with self._joining:
            ahead, self._last = self._last, done
        try:
            while ahead and not ahead.wait(_PATIENCE_SECONDS):
                if time.monotonic() - self._moved >= _PATIENCE_SECONDS:
                    break
            self._moved = time.monotonic()
            yield
        finally:
            done.set()


class _SearchableGraph(HeldGraph):
    def __init__(self, connection: Connection, held: Held, indexed: Callable[[Graph], SearchIndex]) -> None:
        super().__init__(connection, held)
        self._indexed = indexed

    def search_index(self) -> SearchIndex:
        return self._indexed(self)
