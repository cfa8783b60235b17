"""The whole path through a column: all that feeds it, and all that it feeds."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import StrEnum

from lineage_assets.analysis.guessed_inputs import with_guesses_marked
from lineage_assets.analysis.shapes import WHOLE, gap_json
from lineage_assets.analysis.spread import is_table_level, overlaps
from lineage_assets.analysis.trace import Hop, Trace, hop_of, table_hop, trace
from lineage_assets.model.document import FORMAT_VERSION, Json, column_json
from lineage_assets.model.graph import Graph, PlacedGap
from lineage_assets.model.names import ColumnRef, DatasetRef


class Direction(StrEnum):
    UP = "up"
    DOWN = "down"
    BOTH = "both"

    @property
    def sides(self) -> tuple["Direction", ...]:
        return (Direction.UP, Direction.DOWN) if self is Direction.BOTH else (self,)


@dataclass(frozen=True)
class Paths:
    subject: ColumnRef
    hops: Sequence[tuple[Hop, Direction, Trace]]
    """Those upstream and then those downstream, each nearest first, with the walk that has its logic."""
    gaps: Sequence[PlacedGap]

    @property
    def datasets(self) -> set[DatasetRef]:
        """Those on the path, and those that a gap may put on it."""
        found = {end.dataset for hop, _, _ in self.hops for end in (hop.source, hop.target)}
        return found | {ref for placed in self.gaps for ref in (placed.dataset, *placed.gap.sources) if ref}

    def to_dict(self, window: slice = WHOLE) -> Json:
        return {
            "format_version": FORMAT_VERSION,
            "subject": column_json(self.subject),
            "hops": [
                {**hop.to_dict(walk.steps(hop)), "direction": side.value}
                for hop, side, walk in self.hops[window]
            ],
            "gaps": [gap_json(gap) for gap in self.gaps[window]],
        }


def paths(graph: Graph, subject: ColumnRef, direction: Direction, rows: bool) -> Paths:
    """Downstream, a join or filter on the way is always shown, but only with `rows` is it followed."""
    walks = {
        side: (trace if side is Direction.UP else _downstream)(graph, subject, rows)
        for side in direction.sides
    }
    hops = [(hop, side, walk) for side, walk in walks.items() for hop in walk.hops]
    return Paths(subject, hops, list(dict.fromkeys(gap for walk in walks.values() for gap in walk.gaps)))


def _downstream(graph: Graph, subject: ColumnRef, rows: bool) -> Trace:
    level = [subject._replace(path=())]
    if subject.column is None:
        for dataset in graph.datasets([subject.dataset]).values():
            level += [ColumnRef(dataset.ref, field.name) for field in dataset.fields]
    seen, hops = set(level), dict[Hop, None]()
    while level:
        found = list(_hops_from(graph, level, subject))
        hops.update(dict.fromkeys(found))
        onward = (hop.target for hop in found if rows or hop.kind != "rows")
        level = [ref for ref in dict.fromkeys(onward) if ref not in seen]
        seen.update(level)
    reached = {ref.dataset for ref in seen}
    gaps = (p for p in graph.gaps_after(reached) if not p.gap.sources or reached.intersection(p.gap.sources))
    return Trace(subject, tuple(hops), graph.logic({hop.target for hop in hops}), tuple(gaps), ())


def _hops_from(graph: Graph, level: Sequence[ColumnRef], subject: ColumnRef) -> Iterator[Hop]:
    wholes = {ref.dataset for ref in level if ref.column is None}
    for link in graph.links_from({*level, *(ColumnRef(ref.dataset) for ref in level)}):
        source = link.edge.source
        if is_table_level(link):
            if source.dataset not in wholes or link.edge.column:
                yield hop_of(link, link.target, None)
        elif source.column is None and source.dataset not in wholes:
            continue
        elif source[:2] != subject[:2] or overlaps(source.path, subject.path):
            yield hop_of(link, link.target, link.edge.subtype)
    yield from map(table_hop, with_guesses_marked(graph, graph.dependents(wholes) if wholes else ()))
