"""One trace as a graph of its own: only the columns, edges and gaps on its way."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from datetime import datetime

from lineage_assets.analysis.governance.stated import with_stated_tags
from lineage_assets.analysis.paths import Direction, Paths, paths
from lineage_assets.analysis.questions import Name, Questions
from lineage_assets.analysis.spread import overlaps
from lineage_assets.analysis.trace import Hop
from lineage_assets.exports.contents import Exported
from lineage_assets.model.dataset import Dataset, Job
from lineage_assets.model.definition import Definition, Edge, EdgeKind, Logic
from lineage_assets.model.graph import Graph, PlacedGap
from lineage_assets.model.names import ColumnRef, DatasetRef


@dataclass(frozen=True, slots=True)
class Excerpt:
    """Satisfies `Exported`."""

    described: Mapping[DatasetRef, Dataset]
    written: Mapping[DatasetRef | None, Sequence[Definition]]
    named_jobs: Sequence[Job]
    reported: datetime

    def names(self) -> Iterable[DatasetRef]:
        return self.described

    def datasets(self, refs: Collection[DatasetRef]) -> Mapping[DatasetRef, Dataset]:
        return {ref: self.described[ref] for ref in refs}

    def jobs(self) -> Iterable[Job]:
        return self.named_jobs

    def definitions(self) -> Iterable[Definition]:
        return [*self.written.get(None, ()), *self.writers(self.described)]

    def writers(self, refs: Collection[DatasetRef]) -> Sequence[Definition]:
        return [definition for ref in refs for definition in self.written.get(ref, ())]

    def last_report(self) -> datetime:
        return self.reported


@contextmanager
def exported(
    questions: Questions, name: Name | None, direction: Direction = Direction.UP, rows: bool = False
) -> Iterator[Exported]:
    """The trace of `name`, or with None the whole graph."""
    with questions.graph() as reported:
        graph = with_stated_tags(reported, questions.rulebook(reported))
        yield graph if name is None else excerpt(graph, questions.find(graph, name), direction, rows)


def excerpt(graph: Graph, subject: ColumnRef, direction: Direction, rows: bool) -> Excerpt:
    walk = paths(graph, subject, direction, rows)
    refs = walk.datasets | {subject.dataset}
    cutter = _Cutter(walk)
    candidates = [*graph.writers(refs)]
    if any(placed.dataset is None for placed in walk.gaps):
        candidates += [one for one in graph.readers(refs) if one.dataset is None]
    written: defaultdict[DatasetRef | None, list[Definition]] = defaultdict(list)
    for definition in filter(None, map(cutter.cut, candidates)):
        written[definition.dataset].append(definition)
    kept = [definition for group in written.values() for definition in group]
    for edge in (edge for definition in kept for edge in definition.edges):
        cutter.columns[edge.source.dataset].add(edge.source.column)
    described = {
        ref: dataset if ColumnRef(ref) == subject else _with_columns(dataset, cutter.columns[ref])
        for ref, dataset in graph.datasets(refs).items()
    }
    names = {definition.job for definition in kept}
    return Excerpt(
        described, written, [job for job in graph.jobs() if job.name in names], graph.last_report()
    )


def _with_columns(dataset: Dataset, columns: Collection[str | None]) -> Dataset:
    fields = tuple(field for field in dataset.fields if field.name in columns)
    return replace(dataset, fields=fields, complete=dataset.complete and fields == dataset.fields)


class _Cutter:
    def __init__(self, walk: Paths) -> None:
        self._subject = walk.subject
        self._gaps = set(walk.gaps)
        self._hops: defaultdict[tuple[DatasetRef | None, str | None], list[Hop]] = defaultdict(list)
        self.columns: defaultdict[DatasetRef | None, set[str | None]] = defaultdict(set)
        self.columns[walk.subject.dataset].add(walk.subject.column)
        for hop, _, _ in walk.hops:
            self._hops[hop.target.dataset, hop.job].append(hop)
            for end in (hop.source, hop.target):
                self.columns[end.dataset].add(end.column)

    def cut(self, whole: Definition) -> Definition | None:
        """None if nothing of it is on the way."""
        hops = self._hops[whole.dataset, whole.job]
        edges = self._edges(whole, hops)
        gaps = [g for g in whole.gaps if PlacedGap(g, whole.dataset, whole.job, whole.file) in self._gaps]
        wanted = self.columns[whole.dataset]
        kept = {edge.column for edge in edges} | {gap.column for gap in gaps}
        wanted.update(kept)
        if ColumnRef(whole.dataset or DatasetRef("")) == self._subject:
            wanted.update(column.name for column in whole.columns)
        # A column whose edges lie off the way would pass for a constant.
        fed = {edge.column for edge in whole.edges} | {gap.column for gap in whole.gaps}
        cut_off = fed - kept
        columns = [column for column in whole.columns if column.name in wanted and column.name not in cut_off]
        if not (hops or gaps or columns):
            return None
        sources = {edge.source for edge in edges}
        linked = {source.dataset for source in sources}
        bare = dict.fromkeys(ColumnRef(h.source.dataset) for h in hops if h.source.dataset not in linked)
        return replace(
            whole,
            columns=tuple(columns),
            edges=tuple(edges),
            reads=(*(read for read in whole.reads if read in sources), *bare),
            gaps=tuple(gaps),
            rows=whole.rows if any(edge.subtype.kind is EdgeKind.ROWS for edge in edges) else Logic(),
        )

    def _edges(self, whole: Definition, hops: Sequence[Hop]) -> list[Edge]:
        exact = {(hop.source, hop.target.column, hop.subtype) for hop in hops}
        loose = {(hop.source, hop.target.column) for hop in hops if hop.subtype is None}
        tables = {source for source, _ in loose}
        path = self._subject.path

        def is_on_the_way(edge: Edge) -> bool:
            if path and (whole.dataset, edge.column) == self._subject[:2] and not overlaps(edge.path, path):
                return False
            if (edge.source, edge.column, edge.subtype) in exact or (edge.source, edge.column) in loose:
                return True
            # What depends on a table's rows depends on all that chooses them, and a dataset on all of it.
            if (ColumnRef(edge.source.dataset), None) in loose:
                return edge.column is None or self._subject.column is None
            return edge.column is None and edge.subtype.kind is not EdgeKind.ROWS and edge.source in tables

        return list(filter(is_on_the_way, whole.edges))
