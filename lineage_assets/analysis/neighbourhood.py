"""A bounded part of the graph, with what is needed to draw it."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from itertools import chain, zip_longest
from typing import NamedTuple

from lineage_assets.analysis.paths import Direction, paths
from lineage_assets.analysis.search import search
from lineage_assets.analysis.spread import is_table_level
from lineage_assets.analysis.status import Status, status_at
from lineage_assets.analysis.trace import Hop, hop_of
from lineage_assets.model.dataset import Dataset
from lineage_assets.model.definition import Definition, Origin
from lineage_assets.model.document import FORMAT_VERSION, Json, column_json
from lineage_assets.model.graph import Dependency, Graph, Link
from lineage_assets.model.names import ColumnRef, DatasetRef, id_of

_TABLE = "table"
_KINDS = ("value", "steering", "rows", _TABLE)


class Node(NamedTuple):
    dataset: Dataset
    writers: Sequence[Definition]
    state: str | None
    upstream: int
    downstream: int
    """These two count all of its neighbours, drawn or not."""

    def to_dict(self) -> Json:
        dataset = self.dataset
        gaps = [gap.column for writer in self.writers for gap in writer.gaps]
        return {
            "id": id_of(dataset.ref),
            "dataset": dataset.ref.name,
            "namespace": dataset.ref.namespace,
            "kind": dataset.kind.value,
            "system": dataset.system,
            "owners": list(dataset.owners),
            "columns": [{"name": f.name, "type": f.type, "gap": f.name in gaps} for f in dataset.fields],
            "complete": dataset.complete,
            "gaps": len(gaps),
            "inferred": any(
                writer.basis.origin is Origin.INFERRED or any(edge.inferred for edge in writer.edges)
                for writer in self.writers
            ),
            "state": self.state,
            "upstream": self.upstream,
            "downstream": self.downstream,
        }


class Arrow(NamedTuple):
    """All the edges from one dataset to another. It is inferred only if each of them is."""

    source: DatasetRef
    target: DatasetRef
    kinds: tuple[str, ...]
    inferred: bool

    def to_dict(self) -> Json:
        ends = {"source": id_of(self.source), "target": id_of(self.target)}
        return {**ends, "kinds": list(self.kinds), "inferred": self.inferred}


@dataclass(frozen=True)
class Drawing:
    nodes: Sequence[Node]
    arrows: Sequence[Arrow]
    status: Status
    links: Sequence[Hop] | None = None
    subject: ColumnRef | None = None
    truncated: bool = False

    def to_dict(self) -> Json:
        return {
            "format_version": FORMAT_VERSION,
            "subject": self.subject and column_json(self.subject),
            "nodes": [node.to_dict() for node in self.nodes],
            "edges": [arrow.to_dict() for arrow in self.arrows],
            **({} if self.links is None else {"links": [hop.to_dict() for hop in self.links]}),
            "truncated": self.truncated,
        }


def neighbourhood(
    graph: Graph, subject: ColumnRef | None, direction: Direction, depth: int, most: int, now: datetime
) -> Drawing:
    """The `most` nearest datasets within `depth` hops. Around a column, only those on its path.

    With no subject it is the whole graph if that fits, and else the part around the best connected dataset.
    """
    if subject is None:
        best = [ref.dataset for ref, _ in search(graph, "").listed(slice(most + 1))]
        if len(best) <= most:
            return drawing(graph, best, now)
        around = neighbourhood(graph, ColumnRef(best[0]), direction, depth, most, now)
        return replace(around, subject=None, truncated=True)
    within = paths(graph, subject, direction, rows=False).datasets if subject.column else None
    found = {subject.dataset: None}
    for ref in _nearest(graph, subject.dataset, direction, depth, within):
        found[ref] = None
        if len(found) > most:
            break
    return replace(drawing(graph, list(found)[:most], now), subject=subject, truncated=len(found) > most)


def _nearest(
    graph: Graph, start: DatasetRef, direction: Direction, depth: int, within: Collection[DatasetRef] | None
) -> Iterator[DatasetRef]:
    """The two sides take turns, so that a thousand readers do not crowd out the inputs."""
    levels = {side: [start] for side in direction.sides}
    seen = {side: {start} for side in levels}
    for _ in range(depth):
        for side, level in levels.items():
            if side is Direction.UP:
                beside = [found.source for found in graph.dependencies(level)]
            else:
                beside = [found.dataset for found in graph.dependents(level)]
            fresh = (ref for ref in dict.fromkeys(beside) if ref not in seen[side])
            levels[side] = [ref for ref in fresh if within is None or ref in within]
            seen[side].update(levels[side])
        yield from filter(None, chain.from_iterable(zip_longest(*levels.values())))


def drawing(graph: Graph, refs: Sequence[DatasetRef], now: datetime, links: bool = False) -> Drawing:
    """These datasets, and the edges among them. With `links`, those between their columns too."""
    datasets, status = graph.datasets(refs), status_at(graph, now, refs)
    states = {item.dataset: "stale" for item in status.stale}
    for problem in reversed(status.problems):
        if problem.state.spreads or states.get(problem.dataset) != "stale":
            states[problem.dataset] = problem.state.value
    writers: dict[DatasetRef | None, list[Definition]] = {ref: [] for ref in refs}
    for writer in graph.writers(refs):
        writers[writer.dataset].append(writer)
    into, out = _pairs(graph.dependencies(refs)), _pairs(graph.dependents(refs))
    upstream, downstream = Counter(target for _, target in into), Counter(source for source, _ in out)
    nodes = [
        Node(datasets[ref], writers[ref], states.get(ref), upstream[ref], downstream[ref])
        for ref in refs
        if ref in datasets
    ]
    among = [
        Link(edge, ref, writer.job, writer.basis.origin, writer.file)
        for ref in datasets
        for writer in writers[ref]
        for edge in writer.edges
        if edge.source.dataset in datasets
    ]
    arrows = _arrows((pair for pair in into if pair[0] in datasets), among)
    hops = [hop_of(link, link.target, link.edge.subtype) for link in among] if links else None
    return Drawing(nodes, arrows, status, hops)


def _pairs(dependencies: Iterable[Dependency]) -> list[tuple[DatasetRef, DatasetRef]]:
    return list(dict.fromkeys((one.source, one.dataset) for one in dependencies if one.source != one.dataset))


def _arrows(pairs: Iterable[tuple[DatasetRef, DatasetRef]], links: Iterable[Link]) -> list[Arrow]:
    """An input with no edge, as one behind a gap, is known only as a table."""
    kinds, sure = defaultdict(set), set()
    for link in links:
        pair = link.edge.source.dataset, link.dataset
        kinds[pair].add(_TABLE if is_table_level(link) else link.edge.subtype.kind.value)
        if not link.edge.inferred and link.origin is not Origin.INFERRED:
            sure.add(pair)
    return [
        Arrow(*pair, tuple(sorted(kinds[pair], key=_KINDS.index)), pair not in sure)
        if pair in kinds
        else Arrow(*pair, (_TABLE,), inferred=False)
        for pair in pairs
    ]
