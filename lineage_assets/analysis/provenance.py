"""Where a column comes from, in a sentence or two for someone who does not read lineage graphs."""

import math
from collections import defaultdict
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass

from lineage_assets.analysis.spread import is_table_level
from lineage_assets.model.definition import EdgeKind, Origin, Subtype
from lineage_assets.model.graph import Graph, Link
from lineage_assets.model.names import ColumnRef, DatasetRef
from lineage_assets.model.wording import flattened

_MOST_NAMES = 4
_MOST_STEPS = 3
_LONGEST_CODE = 160
_VERBS = {
    Subtype.IDENTITY: "Copied from",
    Subtype.TRANSFORMATION: "Computed from",
    Subtype.AGGREGATION: "Aggregated from",
}

Quote = Callable[[str], str]


@dataclass(frozen=True, slots=True)
class Provenance:
    how: Subtype
    """The strongest thing done to the value on its way: IDENTITY, TRANSFORMATION or AGGREGATION."""
    origins: tuple[ColumnRef, ...] = ()
    """The furthest known sources of its value. One with no column is a table whose rows are counted."""
    conditions: tuple[ColumnRef, ...] = ()
    """The furthest known columns that only steer it."""
    steps: tuple[str, ...] = ()
    """The expressions on its way, nearest first."""
    complete: bool = True
    """False behind a gap, or a hop that is known only at table level."""
    inferred: bool = False

    def sentence(self, quote: Quote = str, logic: bool = True) -> str:
        """Names and code go through `quote`. Its length is bounded."""
        parts = []
        if self.origins:
            parts.append(f"{_VERBS[self.how]} {_listed(self.origins, quote)}.")
        if self.conditions:
            parts.append(f"{'It depends on' if parts else 'Decided by'} {_listed(self.conditions, quote)}.")
        if not parts:
            parts.append("It reads no column." if self.complete else "Its source could not be traced.")
        elif not self.complete:
            parts.append("Part of its lineage could not be traced.")
        if logic and self.steps:
            shown = "; ".join(quote(_short(code)) for code in self.steps[:_MOST_STEPS])
            more = len(self.steps) - _MOST_STEPS
            parts.append(f"Logic, nearest first: {shown}" + (f"; and {more} more." if more > 0 else "."))
        if self.inferred:
            parts.append("Some of this is inferred, and not confirmed.")
        return " ".join(parts)


def provenance(
    graph: Graph, columns: Collection[ColumnRef], most_edges: float = math.inf
) -> dict[ColumnRef, Provenance]:
    """The graph is asked once a level for all.

    A column is left out if nothing is known to write it, or if more than `most_edges` lie behind it.
    """
    upstream = _Upstream(graph, columns)
    found = ((column, upstream.of(column, most_edges)) for column in columns if upstream.is_written(column))
    return {column: one for column, one in found if one}


class _Upstream:
    def __init__(self, graph: Graph, columns: Collection[ColumnRef]) -> None:
        self._links: defaultdict[ColumnRef, list[Link]] = defaultdict(list)
        level, seen = list(columns), set(columns)
        while level:
            links = graph.links_into(level)
            for link in links:
                self._links[link.target].append(link)
            level = list({_whole(link.edge.source) for link in links if link.edge.source.column} - seen)
            seen.update(level)
        datasets = {column.dataset for column in seen}
        self._gaps = {(placed.dataset, placed.gap.column) for placed in graph.gaps_in(datasets)}
        self._vague: set[DatasetRef] = {
            link.dataset for link in graph.links_into(list(map(ColumnRef, datasets))) if is_table_level(link)
        }
        self._steps: dict[ColumnRef, list[str]] = {}
        for (column, _), logic in graph.logic(seen).items():
            self._steps.setdefault(column, []).extend(step.code for step in reversed(logic.steps))

    def is_written(self, column: ColumnRef) -> bool:
        return column in self._steps or column in self._links or self._is_doubtful(column)

    def _is_doubtful(self, column: ColumnRef) -> bool:
        gaps = (column[:2], (column.dataset, None))
        return column.dataset in self._vague or not self._gaps.isdisjoint(gaps)

    def of(self, subject: ColumnRef, most_edges: float) -> Provenance | None:
        """Each column is visited at most twice: as a source of the value, and as one that steers it."""
        how, complete, inferred = Subtype.IDENTITY, True, False
        ends: dict[bool, dict[ColumnRef, None]] = {True: {}, False: {}}
        steps: dict[str, None] = {}
        queue, seen = [(subject, True)], {(subject, True)}
        for column, is_value in queue:
            if (most_edges := most_edges - len(self._links.get(column, ()))) < 0:
                return None
            complete = complete and not self._is_doubtful(column)
            if is_value:
                steps |= dict.fromkeys(self._steps.get(column, ()))
            for link in self._links.get(column, ()):
                edge, source = link.edge, _whole(link.edge.source)
                carries = is_value and edge.subtype.kind is EdgeKind.VALUE
                if is_value:
                    how = how.behind(edge.subtype if carries else Subtype.TRANSFORMATION)
                inferred = inferred or edge.inferred or link.origin is Origin.INFERRED
                complete = complete and not is_table_level(link)
                if source not in self._links and source != subject:
                    ends[carries][edge.source] = None
                if source.column and (source, carries) not in seen:
                    seen.add((source, carries))
                    queue.append((source, carries))
        if subject in self._links and not (ends[True] or ends[False]):  # A cycle with no way in.
            complete = False
        conditions = tuple(column for column in ends[False] if column not in ends[True])
        return Provenance(how, tuple(ends[True]), conditions, tuple(steps), complete, inferred)


def _whole(column: ColumnRef) -> ColumnRef:
    return column._replace(path=()) if column.path else column


def _listed(columns: Sequence[ColumnRef], quote: Quote) -> str:
    names = [
        ("" if ref.column else "the rows of ") + quote(_short(_named(ref))) for ref in columns[:_MOST_NAMES]
    ]
    if len(columns) > _MOST_NAMES:
        names.append(f"{len(columns) - _MOST_NAMES} more")
    return " and ".join(filter(None, (", ".join(names[:-1]), names[-1])))


def _named(column: ColumnRef) -> str:
    """A file's folders would crowd out the rest."""
    name = column.dataset.name
    if name.count("/") < 2:
        return str(column)
    return str(column._replace(dataset=DatasetRef("…/" + name.rstrip("/").rpartition("/")[2])))


def _short(code: str) -> str:
    return flattened(code, _LONGEST_CODE)
