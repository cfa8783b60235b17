"""Where a column or dataset comes from."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from lineage_assets.analysis.guessed_inputs import with_guesses_marked
from lineage_assets.analysis.paging import Paged, paged_by
from lineage_assets.analysis.shapes import WHOLE, gap_json, place_json, steps_json
from lineage_assets.analysis.spread import overlaps
from lineage_assets.model.definition import EdgeKind, Logic, Origin, Step, Subtype
from lineage_assets.model.document import FORMAT_VERSION, Json, column_json
from lineage_assets.model.graph import Dependency, Graph, Link, PlacedGap
from lineage_assets.model.names import ColumnRef, DatasetRef


class Hop(NamedTuple):
    source: ColumnRef
    target: ColumnRef
    subtype: Subtype | None
    """None for a hop from one whole dataset to another."""
    job: str | None
    file: str | None
    line: int | None = None
    origin: Origin | None = None
    masking: bool = False

    @property
    def kind(self) -> str:
        return "table" if self.subtype is None else self.subtype.kind.value

    @property
    def upstream(self) -> ColumnRef:
        """The source without its struct path: the target of the hops that come before this one."""
        return self.source._replace(path=()) if self.source.path else self.source

    def to_dict(self, steps: tuple[Step, ...] = ()) -> Json:
        return {
            "source": column_json(self.source),
            "target": column_json(self.target),
            "kind": self.kind,
            "type": self.subtype and self.subtype.type,
            "subtype": self.subtype and self.subtype.value,
            "masking": self.masking,
            "logic": steps_json(steps),
            "origin": self.origin and self.origin.value,
            "job": self.job,
            "place": place_json(self.file, self.line),
        }


@dataclass(frozen=True)
class Trace:
    subject: ColumnRef
    hops: tuple[Hop, ...]
    """Nearest first."""
    logic: Mapping[tuple[ColumnRef, str | None], Logic]
    gaps: tuple[PlacedGap, ...]
    origins: tuple[ColumnRef, ...]
    """Where the walk ended because nothing is known to write the column."""

    def steps(self, hop: Hop) -> tuple[Step, ...]:
        logic = self.logic.get((hop.target, hop.job))
        if logic is None or hop.subtype is None:
            return ()
        if hop.target.column is None:
            return tuple(step for step in logic.steps if step.clause is hop.subtype) or logic.steps
        return logic.steps

    def pages(self) -> Paged:
        return paged_by(self.to_dict, origins=self.origins, hops=self.hops, gaps=self.gaps)

    def to_dict(self, window: slice = WHOLE) -> Json:
        return {
            "format_version": FORMAT_VERSION,
            "subject": column_json(self.subject),
            "origins": [column_json(origin) for origin in self.origins[window]],
            "hops": [hop.to_dict(self.steps(hop)) for hop in self.hops[window]],
            "gaps": [gap_json(gap) for gap in self.gaps[window]],
        }


def trace(graph: Graph, subject: ColumnRef, rows: bool = False) -> Trace:
    """With `rows`, the columns that join, filter, group and sort each dataset on the way are traced too."""
    walk = _Walk(graph, rows, subject)
    hops = walk.run()
    datasets = {ref.dataset for ref in walk.seen}
    targets = {hop.target for hop in hops}
    asked = walk.seen | {ColumnRef(dataset) for dataset in datasets} if rows else walk.seen
    logic = graph.logic(asked)
    gaps = tuple(
        placed
        for placed in graph.gaps_in(datasets)
        if placed.gap.column is None or (placed.dataset, placed.gap.column, ()) in walk.seen
    )
    written = {ref[:2] for ref, _ in logic if ref.column} | {(g.dataset, g.gap.column) for g in gaps}
    ends = {
        hop.source
        for hop in hops
        if hop.upstream not in targets and written.isdisjoint((hop.source[:2], (hop.source.dataset, None)))
    }
    named = {ref.dataset for ref in ends if ref.column}
    origins = [ref for ref in ends if ref.column or ref.dataset not in named]
    return Trace(subject, tuple(hops), logic, gaps, tuple(sorted(origins, key=lambda ref: ref.sort_key)))


class _Walk:
    def __init__(self, graph: Graph, rows: bool, subject: ColumnRef) -> None:
        self._graph = graph
        self._rows = rows
        self._subject = subject
        self._table_hops: dict[DatasetRef, list[Link]] = {}
        self.seen: set[ColumnRef] = set()

    def run(self) -> list[Hop]:
        level = [self._subject._replace(path=())]
        if self._subject.column is None:
            for dataset in self._graph.datasets([self._subject.dataset]).values():
                level += [ColumnRef(dataset.ref, field.name) for field in dataset.fields]
        self.seen.update(level)
        hops: list[Hop] = []
        while level:
            found = list(self._hops_into(level))
            hops += found
            level = [ref for ref in dict.fromkeys(hop.upstream for hop in found) if ref not in self.seen]
            self.seen.update(level)
        return hops

    def _hops_into(self, level: Sequence[ColumnRef]) -> Iterator[Hop]:
        columns = [ref for ref in level if ref.column is not None]
        fresh = dict.fromkeys(ref.dataset for ref in level if ref.dataset not in self._table_hops)
        self._table_hops.update((dataset, []) for dataset in fresh)
        parsed: set[tuple[ColumnRef, str | None]] = set()
        for link in self._graph.links_into([*columns, *map(ColumnRef, fresh)]):
            edge = link.edge
            if edge.column is not None:
                target = link.target
                if link.origin is Origin.PARSED:
                    parsed.add((target, link.job))
                if target[:2] != self._subject[:2] or overlaps(edge.path, self._subject.path):
                    yield hop_of(link, target, edge.subtype)
            elif edge.subtype.kind is not EdgeKind.ROWS:
                self._table_hops[link.dataset].append(link)
            elif self._rows:
                yield hop_of(link, link.target, edge.subtype)
        for column in columns:
            for link in self._table_hops[column.dataset]:
                if (column, link.job) not in parsed:
                    yield hop_of(link, column, None)
        wholes = [ref.dataset for ref in level if ref.column is None]
        yield from map(
            table_hop, with_guesses_marked(self._graph, self._graph.dependencies(wholes) if wholes else ())
        )


def table_hop(found: Dependency) -> Hop:
    origin = Origin.INFERRED if found.inferred else None
    return Hop(ColumnRef(found.source), ColumnRef(found.dataset), None, found.job, found.file, origin=origin)


def hop_of(link: Link, target: ColumnRef, subtype: Subtype | None) -> Hop:
    edge = link.edge
    origin = Origin.INFERRED if edge.inferred else link.origin
    return Hop(edge.source, target, subtype, link.job, link.file, edge.line, origin, edge.masking)
