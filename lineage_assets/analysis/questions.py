"""The questions, by typed names and times. The commands, REST, MCP and chat all ask through this."""

from collections.abc import Callable, Collection
from contextlib import AbstractContextManager
from dataclasses import replace
from datetime import UTC, date, datetime, timedelta
from typing import NamedTuple

from lineage_assets.analysis.compare import Compared, compare
from lineage_assets.analysis.details import Details, details
from lineage_assets.analysis.diff import Diff, before_last_change, diff
from lineage_assets.analysis.governance.gaps import GapMap, Timeline, coverage, gap_map
from lineage_assets.analysis.governance.policy import Judgement, judge
from lineage_assets.analysis.governance.reach import TagReach, tag_reach
from lineage_assets.analysis.governance.scope import to_be_signed
from lineage_assets.analysis.governance.signoffs import SignOffs, sign_offs
from lineage_assets.analysis.governance.spots import SpotKind, Spots
from lineage_assets.analysis.governance.stated import with_stated_tags
from lineage_assets.analysis.governance.suggestions import TagSummary, tag_summary
from lineage_assets.analysis.governance.tags import Tags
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
from lineage_assets.model.names import ColumnRef, DatasetRef
from lineage_assets.model.rulebook import Rulebook, merged

Moment = str | date | None
Graphs = Callable[[datetime | None], AbstractContextManager[Graph]]
"""Opens one snapshot of a graph: at a past moment, or with None as it is now."""


class Named(NamedTuple):
    """A column given apart from its dataset, so that no character in it needs quoting."""

    dataset: str
    column: str


Name = str | Named

_LOOKBACK = (*(timedelta(hours=hours) for hours in (0, 1)), *map(timedelta, (1, 7, 30, 90, 180, 365)))


class Questions:
    def __init__(self, graphs: Graphs, at: Moment = None, own: Rulebook | None = None) -> None:
        """`own` is a project's rulebook as its files are, in place of the one that it has recorded."""
        self._graphs = graphs
        self._own = own
        self._at = _moment(at)

    def graph(self) -> AbstractContextManager[Graph]:
        return self._graphs(self._at)

    def graph_at(self, moment: datetime) -> AbstractContextManager[Graph]:
        return self._graphs(moment)

    @property
    def at(self) -> datetime | None:
        return self._at

    def trace(self, name: Name, rows: bool) -> Trace:
        with self.graph() as graph:
            return trace(graph, self.find(graph, name), rows)

    def impact(self, name: Name, change: Change | None, to: str | None) -> Impact:
        change = change or (Change.RENAME if to else Change.DROP)
        with self.graph() as graph:
            return impact(graph, self.find(graph, name, first=True), change, to)

    def unused(self, name: Name | None) -> Unused:
        with self.graph() as graph:
            return unused(graph, None if name is None else self.find(graph, name))

    def history(self, name: Name, upstream: bool | None, since: Moment) -> History:
        start = self._start(since)
        with self.graph() as graph:
            return history(graph, self.find(graph, name, past=True), upstream, start)

    def diff(self, name: Name | None, since: Moment) -> Diff:
        start = self._start(since)
        with self.graph() as after:
            subject = None if name is None else self.find(after, name, past=True)
            start = start or before_last_change(after, subject)
            with self._graphs(start) as before:
                return diff(before, after, start, subject)

    def compare(self, a: Name, b: Name) -> Compared:
        with self.graph() as graph:
            return compare(graph, self.find(graph, a), self.find(graph, b), self._now())

    def validate(self) -> Validation:
        with self.graph() as graph:
            return validate(graph)

    def status(self, name: Name | None) -> Status:
        with self.graph() as graph:
            return status(graph, self._now(), None if name is None else self.find(graph, name))

    def search(self, text: str, kinds: Collection[str] = ()) -> Matches:
        with self.graph() as graph:
            return search(graph, text, kinds)

    def describe(self, name: Name) -> Details:
        with self.graph() as graph:
            return details(with_stated_tags(graph, self.rulebook(graph)), self.find(graph, name), self._now())

    def paths(self, name: Name, direction: Direction, rows: bool) -> Paths:
        with self.graph() as graph:
            return paths(graph, self.find(graph, name), direction, rows)

    def neighbourhood(self, name: Name | None, direction: Direction, depth: int, most: int) -> Drawing:
        with self.graph() as graph:
            subject = None if name is None else self.find(graph, name)
            return neighbourhood(graph, subject, direction, depth, most, self._now())

    def nodes(self, ids: Collection[str], links: bool) -> Drawing:
        with self.graph() as graph:
            return drawing(graph, with_ids(graph, ids), self._now(), links=links)

    def rulebook(self, graph: Graph) -> Rulebook:
        """Today's rules may be tried on the past, but a sign-off counts only from when it was given."""
        own, at = self._own, self._at
        if own and at:
            own = replace(own, sign_offs=tuple(one for one in own.sign_offs if one.at <= at))
        return merged(graph.rulebooks(), own)

    def tags(self) -> TagSummary:
        with self.graph() as graph:
            return tag_summary(Tags(graph, self.rulebook(graph)))

    def tag_reach(self, tag: str, name: Name | None) -> TagReach:
        with self.graph() as graph:
            start = None if name is None else self.find(graph, name)
            return tag_reach(graph, self.rulebook(graph), tag, start)

    def policy(self, name: Name | None) -> Judgement:
        with self.graph() as graph:
            only = self._dataset(graph, name)
            return judge(graph, self.rulebook(graph), only and [only])

    def sign_offs(self, name: Name | None) -> SignOffs:
        with self.graph() as graph:
            book = self.rulebook(graph)
            return sign_offs(graph, book, to_be_signed(Tags(graph, book)), self._dataset(graph, name))

    def gaps(self, name: Name | None, kinds: Collection[SpotKind] = ()) -> GapMap:
        with self.graph() as graph:
            return gap_map(graph, self.rulebook(graph), self._dataset(graph, name), kinds)

    def coverage(self, since: Moment) -> Timeline:
        """At even steps from `since`, or else at steps that lengthen, up to a year back."""
        end, start, last = self._now(), self._start(since), len(_LOOKBACK) - 1
        steps = [(end - start) * step / last for step in range(last + 1)] if start else _LOOKBACK
        points = []
        for step in dict.fromkeys(steps):
            with self._graphs(end - step if step else self._at) as graph:
                book = merged(graph.rulebooks()) if step else self.rulebook(graph)
                found = coverage(Spots(graph, book))
            if not found.datasets:
                break
            points.append((end - step, found))
        return Timeline(points[::-1])

    def _dataset(self, graph: Graph, name: Name | None) -> DatasetRef | None:
        return None if name is None else self.find(graph, name).dataset

    def _now(self) -> datetime:
        return self._at or datetime.now(UTC)

    def _start(self, since: Moment) -> datetime | None:
        start = _moment(since, start_of_day=True)
        if start and start > self._now():
            raise LineageError(f"The start, {start:%Y-%m-%d %H:%M} UTC, is after the end.")
        return start

    def find(self, graph: Graph, name: Name, past: bool = False, first: bool = False) -> ColumnRef:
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
