"""The read-only Python interface to a store. Each answer is the JSON of the command of the same name."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, date, datetime
from os import PathLike, fspath
from typing import Any

from lineage_assets.analysis.compare import Compared, compare
from lineage_assets.analysis.diff import Diff, before_last_change, diff
from lineage_assets.analysis.history import History, history
from lineage_assets.analysis.impact import Change, Impact, impact
from lineage_assets.analysis.naming import find_name
from lineage_assets.analysis.status import Status, status
from lineage_assets.analysis.times import parse_time
from lineage_assets.analysis.trace import Trace, trace
from lineage_assets.analysis.unused import Unused, unused
from lineage_assets.model.errors import LineageError
from lineage_assets.model.graph import Graph
from lineage_assets.model.names import ColumnRef
from lineage_assets.store import graph as stored

Moment = str | date | None


def open_graph(store: str | PathLike[str] | None = None, at: Moment = None) -> "LineageGraph":
    """The lineage in a store, as it is or as it was `at` some time. Raises LineageError if there is none.

    Each question opens the store afresh, so there is nothing to close, and threads may share the result.
    """
    questions = Questions(None if store is None else fspath(store), at)
    with questions.graph():
        return LineageGraph(questions)


class Questions:
    """Asks the store by typed names and times. Internal: the commands and `LineageGraph` share it."""

    def __init__(self, store: str | None, at: Moment) -> None:
        self._store = store
        self._at = _moment(at)

    @contextmanager
    def graph(self) -> Iterator[Graph]:
        with stored.open_graph(self._store, self._at) as graph:
            yield graph

    def trace(self, name: str, rows: bool) -> Trace:
        with self.graph() as graph:
            return trace(graph, self._find(graph, name), rows)

    def impact(self, name: str, change: Change, to: str | None) -> Impact:
        with self.graph() as graph:
            return impact(graph, self._find(graph, name, first=True), change, to)

    def unused(self, name: str | None) -> Unused:
        with self.graph() as graph:
            return unused(graph, None if name is None else self._find(graph, name))

    def history(self, name: str, upstream: bool | None, since: Moment) -> History:
        start = self._start(since)
        with self.graph() as graph:
            return history(graph, self._find(graph, name, past=True), upstream, start)

    def diff(self, name: str | None, since: Moment) -> Diff:
        start = self._start(since)
        with self.graph() as after:
            subject = None if name is None else self._find(after, name, past=True)
            start = start or before_last_change(after, subject)
            with stored.open_graph(self._store, start) as before:
                return diff(before, after, start, subject)

    def compare(self, a: str, b: str) -> Compared:
        with self.graph() as graph:
            return compare(graph, self._find(graph, a), self._find(graph, b), self._now())

    def status(self, name: str | None) -> Status:
        with self.graph() as graph:
            return status(graph, self._now(), None if name is None else self._find(graph, name))

    def _now(self) -> datetime:
        return self._at or datetime.now(UTC)

    def _start(self, since: Moment) -> datetime | None:
        start = _moment(since, start_of_day=True)
        if start and start > self._now():
            raise LineageError(f"The start, {start:%Y-%m-%d %H:%M} UTC, is after the end.")
        return start

    def _find(self, graph: Graph, name: str, past: bool = False, first: bool = False) -> ColumnRef:
        try:
            return find_name(graph, name, past=past, first=first)
        except LineageError as error:
            if self._at is None:
                raise
            if not any(True for _ in graph.names()):
                raise LineageError(f"Nothing was recorded yet at {self._at:%Y-%m-%d %H:%M} UTC.") from None
            raise LineageError(f"At {self._at:%Y-%m-%d %H:%M} UTC: {error}") from None


def _moment(value: Moment, start_of_day: bool = False) -> datetime | None:
    if value is None:
        return None
    text = value if isinstance(value, str) else value.isoformat()
    return parse_time(text, datetime.now(UTC), start_of_day=start_of_day)


class LineageGraph:
    """What `open_graph` returns. A name is any unique suffix of a dataset or of `dataset.column`."""

    def __init__(self, questions: Questions) -> None:
        self._questions = questions

    def trace(self, name: str, *, rows: bool = False) -> dict[str, Any]:
        """Where it comes from. `rows` also follows joins, filters, groupings and sorts."""
        return self._questions.trace(name, rows).to_dict()

    def impact(self, name: str, *, change: str | None = None, to: str | None = None) -> dict[str, Any]:
        """What a "drop" (the default), "rename" (`to` a new name), "type" or "logic" change would do."""
        if change is not None and change not in list(Change):
            raise LineageError(f"'{change}' is not a change. Use one of: {', '.join(Change)}.")
        return self._questions.impact(name, Change(change or ("rename" if to else "drop")), to).to_dict()

    def unused(self, name: str | None = None) -> dict[str, Any]:
        """The columns that nothing uses, in one dataset or in all."""
        return self._questions.unused(name).to_dict()

    def history(self, name: str, *, upstream: bool | None = None, since: Moment = None) -> dict[str, Any]:
        """Its versions, newest first. For a column, those upstream too unless `upstream` is False."""
        return self._questions.history(name, upstream, since).to_dict()

    def diff(self, name: str | None = None, *, since: Moment = None) -> dict[str, Any]:
        """What differs `since` a time; with only a name, its last change."""
        return self._questions.diff(name, since).to_dict()

    def compare(self, a: str, b: str) -> dict[str, Any]:
        """Where the lineages of two columns part."""
        return self._questions.compare(a, b).to_dict()

    def status(self, name: str | None = None) -> dict[str, Any]:
        """What is broken, late or stale: everywhere, or at and upstream of `name`."""
        return self._questions.status(name).to_dict()
