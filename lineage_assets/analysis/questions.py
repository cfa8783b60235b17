"""The questions, by typed names and times. The commands, REST, MCP and chat all ask through this."""

from collections.abc import Callable, Collection
from contextlib import AbstractContextManager
from datetime import UTC, date, datetime
from typing import NamedTuple

from lineage_assets.analysis.compare import Compared, compare
from lineage_assets.analysis.details import Details, details
from lineage_assets.analysis.diff import Diff, before_last_change, diff
from lineage_assets.analysis.history import History, history
from lineage_assets.analysis.impact import Change, Impact, impact
from lineage_assets.analysis.naming import UnclearNameError, find_column, find_name, with_ids
from lineage_assets.analysis.neighbourhood import Drawing, drawing, neighbourhood
from lineage_assets.analysis.paths import Direction, Paths, paths
from lineage_assets.analysis.search import Matches, search
from lineage_assets.analysis.status import Status, status
from lineage_assets.analysis.times import parse_time
from lineage_assets.analysis.trace import Trace, trace
from lineage_assets.analysis.unused import Unused, unused
from lineage_assets.analysis.validation import Validation, validate
from lineage_assets.model.errors import LineageError
from lineage_assets.model.graph import Graph
from lineage_assets.model.names import ColumnRef

Moment = str | date | None
Graphs = Callable[[datetime | None], AbstractContextManager[Graph]]
"""Opens one snapshot of a graph: at a past moment, or with None as it is now."""


class Named(NamedTuple):
    """A column given apart from its dataset, so that no character in it needs quoting."""

    dataset: str
    column: str


Name = str | Named


class Questions:
    def __init__(self, graphs: Graphs, at: Moment = None) -> None:
        self._graphs = graphs
        self._at = _moment(at)

    def graph(self) -> AbstractContextManager[Graph]:
        return self._graphs(self._at)

    def trace(self, name: Name, rows: bool) -> Trace:
        with self.graph() as graph:
            return trace(graph, self._find(graph, name), rows)

    def impact(self, name: Name, change: Change | None, to: str | None) -> Impact:
        change = change or (Change.RENAME if to else Change.DROP)
        with self.graph() as graph:
            return impact(graph, self._find(graph, name, first=True), change, to)

    def unused(self, name: Name | None) -> Unused:
        with self.graph() as graph:
            return unused(graph, None if name is None else self._find(graph, name))

    def history(self, name: Name, upstream: bool | None, since: Moment) -> History:
        start = self._start(since)
        with self.graph() as graph:
            return history(graph, self._find(graph, name, past=True), upstream, start)

    def diff(self, name: Name | None, since: Moment) -> Diff:
        start = self._start(since)
        with self.graph() as after:
            subject = None if name is None else self._find(after, name, past=True)
            start = start or before_last_change(after, subject)
            with self._graphs(start) as before:
                return diff(before, after, start, subject)

    def compare(self, a: Name, b: Name) -> Compared:
        with self.graph() as graph:
            return compare(graph, self._find(graph, a), self._find(graph, b), self._now())

    def validate(self) -> Validation:
        with self.graph() as graph:
            return validate(graph)

    def status(self, name: Name | None) -> Status:
        with self.graph() as graph:
            return status(graph, self._now(), None if name is None else self._find(graph, name))

    def search(self, text: str, kinds: Collection[str] = ()) -> Matches:
        with self.graph() as graph:
            return search(graph, text, kinds)

    def node(self, name: Name) -> Details:
        with self.graph() as graph:
            return details(graph, self._find(graph, name), self._now())

    def paths(self, name: Name, direction: Direction, rows: bool) -> Paths:
        with self.graph() as graph:
            return paths(graph, self._find(graph, name), direction, rows)

    def neighbourhood(self, name: Name | None, direction: Direction, depth: int, most: int) -> Drawing:
        with self.graph() as graph:
            subject = None if name is None else self._find(graph, name)
            return neighbourhood(graph, subject, direction, depth, most, self._now())

    def nodes(self, ids: Collection[str], links: bool) -> Drawing:
        with self.graph() as graph:
            return drawing(graph, with_ids(graph, ids), self._now(), links=links)

    def _now(self) -> datetime:
        return self._at or datetime.now(UTC)

    def _start(self, since: Moment) -> datetime | None:
        start = _moment(since, start_of_day=True)
        if start and start > self._now():
            raise LineageError(f"The start, {start:%Y-%m-%d %H:%M} UTC, is after the end.")
        return start

    def _find(self, graph: Graph, name: Name, past: bool = False, first: bool = False) -> ColumnRef:
        if isinstance(name, str):
            name = Named(name, "")
        try:
            exact = with_ids(graph, [name.dataset]) if "::" in name.dataset else []
            found = ColumnRef(exact[0]) if exact else find_name(graph, name.dataset, past=past, first=first)
            return find_column(graph, found.dataset, name.column, past=past) if name.column else found
        except UnclearNameError as error:
            if self._at is None:
                raise
            when = f"{self._at:%Y-%m-%d %H:%M} UTC"
            if not any(True for _ in graph.names()):
                raise UnclearNameError(f"Nothing was recorded yet at {when}.") from None
            raise UnclearNameError(f"At {when}: {error}", error.candidates, error.ambiguous) from None


def _moment(value: Moment, start_of_day: bool = False) -> datetime | None:
    if value is None:
        return None
    text = value if isinstance(value, str) else value.isoformat()
    return parse_time(text, datetime.now(UTC), start_of_day=start_of_day)
