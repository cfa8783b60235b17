"""Follows changed data downstream, one level of the graph at a time."""

from collections.abc import Container, Iterable, Iterator, Mapping, Sequence

from lineage_assets.analysis.affected import Affected, Effect
from lineage_assets.analysis.blind import BlindSpots, consumer_name
from lineage_assets.analysis.guessed_inputs import with_guesses_marked
from lineage_assets.model.dataset import DatasetKind
from lineage_assets.model.definition import EdgeKind, Gap, Origin, Subtype
from lineage_assets.model.graph import Graph, Link, PlacedGap
from lineage_assets.model.names import ColumnRef, DatasetRef

_USES = {
    Subtype.IDENTITY: "copies {}",
    Subtype.TRANSFORMATION: "is computed from {}",
    Subtype.AGGREGATION: "aggregates {}",
    Subtype.CONDITIONAL: "has a condition on {}",
    Subtype.WINDOW: "has a window over {}",
    Subtype.JOIN: "its rows depend on a join on {}",
    Subtype.FILTER: "its rows depend on a filter on {}",
    Subtype.GROUP_BY: "its rows are grouped by {}",
    Subtype.SORT: "its rows are sorted by {}",
}


class Spread:
    """One change's walk. Each column and dataset is reached once, with the surest effect first."""

    def __init__(self, graph: Graph, blind: BlindSpots, settled: Container[Gap] = ()) -> None:
        """The `settled` gaps are known to be failures, and so leave nothing in doubt."""
        self._settled = settled
        self._graph = graph
        self._blind = blind
        self._found: dict[ColumnRef, Affected] = {}
        self._followed: set[ColumnRef] = set()
        self._probed: set[DatasetRef] = set()
        self._doubts: list[Affected] = []
        self._guesses: list[Affected] = []

    def of_data(self, starts: Sequence[ColumnRef], effect: Effect = Effect.CHANGES) -> list[Affected]:
        """What changes when these columns' values do. With no column, a dataset's rows."""
        self._followed.update(starts)
        self._walk(starts, effect)
        return self._finish()

    def of_effects(self, start: ColumnRef, seeds: Sequence[Affected]) -> list[Affected]:
        """The seeds, which a change to `start` causes directly, and all that follows from them."""
        self._followed.add(start)
        for effect in (Effect.FAILS, Effect.UNKNOWN, Effect.CHANGES):
            for seed in sorted(seeds, key=lambda seed: seed.inferred):
                if seed.effect is effect and seed.ref != start:
                    self._found.setdefault(seed.ref, seed)
        self._found = {seed.ref: self._found[seed.ref] for seed in seeds if seed.ref != start}
        for effect in (Effect.FAILS, Effect.CHANGES):
            self._walk(self._admit(s for s in seeds if s.effect is effect and s.spreads), effect)
        self._doubts += [seed for seed in seeds if seed.effect is Effect.UNKNOWN and seed.spreads]
        return self._finish()

    def _finish(self) -> list[Affected]:
        while self._doubts:
            doubts, self._doubts = self._doubts, []
            self._walk(self._admit(doubts), Effect.UNKNOWN)
        return list(self._found.values())

    def _walk(self, level: Sequence[ColumnRef], effect: Effect) -> None:
        """Guesses are followed last, so that what is also reached without one is not put down to one."""
        reached: list[ColumnRef] = []
        while level or self._guesses:
            if not level:
                guesses, self._guesses = self._guesses, []
                level = self._admit(guesses, guessing=True)
            reached += level
            columns = [ref for ref in level if ref.column is not None]
            wholes = [ref for ref in level if ref.column is None]
            level = self._admit([*self._users(columns, effect), *self._readers(wholes, effect)])
        self._doubts += self._hidden_users(reached)

    def _admit(self, items: Iterable[Affected], guessing: bool = False) -> list[ColumnRef]:
        level = []
        for item in items:
            if item.ref in self._followed:
                continue
            if item.inferred and not guessing:
                self._guesses.append(item)
                continue
            self._followed.add(item.ref)
            seed = self._found.setdefault(item.ref, item)
            if seed.inferred and not item.inferred and seed.effect is item.effect:
                del self._found[item.ref]  # It must come after the hop before it.
                self._found[item.ref] = item
            level.append(item.ref)
        return level

    def _users(self, columns: Sequence[ColumnRef], effect: Effect) -> Iterator[Affected]:
        if not columns:
            return
        fields = {ref[:2]: ref for ref in columns if ref.path}
        links = self._graph.links_from([ref._replace(path=()) for ref in columns] if fields else columns)
        for link in links:
            source = link.edge.source
            if not (fields or source.path):
                yield through(link, effect, source)
                continue
            via = fields.get(source[:2]) or ColumnRef(source.dataset, source.column)
            if overlaps(via.path, source.path):
                yield through(link, effect, via)

    def _readers(self, wholes: Sequence[ColumnRef], effect: Effect) -> Iterator[Affected]:
        """Other rows in a dataset may give other rows in each of its readers, whichever columns they use."""
        if not wholes:
            return
        readers = self._graph.dependents([ref.dataset for ref in wholes])
        for found in with_guesses_marked(self._graph, readers):
            reason = f"reads the rows of {found.source.name}"
            ref, via = ColumnRef(found.dataset), ColumnRef(found.source)
            yield Affected(ref, effect, reason, via, found.job, found.file, inferred=found.inferred)
        for link in self._graph.links_from(wholes):
            if link.edge.column is not None:
                counts = link.edge.subtype is Subtype.AGGREGATION
                reason = f"{'counts' if counts else 'depends on'} the rows of {link.edge.source}"
                yield through(link, effect, link.edge.source)._replace(reason=reason)

    def _hidden_users(self, reached: Sequence[ColumnRef]) -> Iterator[Affected]:
        first: dict[DatasetRef, ColumnRef] = {}
        for ref in reached:
            if ref.dataset not in self._probed:
                first.setdefault(ref.dataset, ref)
        if not first:
            return
        self._probed.update(first)
        yield from hidden_users(self._graph, self._blind, first, self._settled)


def hidden_users(
    graph: Graph, blind: BlindSpots, first: Mapping[DatasetRef, ColumnRef], settled: Container[Gap] = ()
) -> Iterator[Affected]:
    """What may use any column of these datasets, each of which is given with the column that led to it."""
    gaps = [placed for placed in graph.gaps_after(first) if placed.gap not in settled]
    unsourced = {placed.dataset for placed in gaps if placed.dataset and not placed.gap.sources}
    inputs: dict[DatasetRef | None, list[DatasetRef]] = {}
    for found in graph.dependencies(unsourced) if unsourced else ():
        inputs.setdefault(found.dataset, []).append(found.source)
    for placed in gaps:
        sources = placed.gap.sources or inputs.get(placed.dataset) or first
        via = next((first[source] for source in sources if source in first), None)
        if via is not None:
            yield behind(placed, via)
    for link in graph.links_from([ColumnRef(dataset) for dataset in first]):
        if is_table_level(link):
            yield table_level(link, first[link.edge.source.dataset])
    for dataset, placed in blind.over(first):
        yield behind(placed, first[dataset])


def through(link: Link, effect: Effect, via: ColumnRef) -> Affected:
    edge, dataset, job, origin, file = link
    inferred = edge.inferred or origin is Origin.INFERRED
    reason = _USES[edge.subtype].format(str(edge.source))
    return Affected(ColumnRef(dataset, edge.column), effect, reason, via, job, file, edge.line, inferred)


def behind(placed: PlacedGap, via: ColumnRef) -> Affected:
    gap = placed.gap
    ref = ColumnRef(consumer_name(placed.dataset, placed.job, placed.file), gap.column)
    return Affected(ref, Effect.UNKNOWN, f"{gap.kind}: {gap.message}", via, placed.job, placed.file, gap.line)


def table_level(link: Link, via: ColumnRef) -> Affected:
    reason = f"uses {link.edge.source}, but which of its columns is not known"
    return through(link, Effect.UNKNOWN, via)._replace(reason=reason)


def is_table_level(link: Link) -> bool:
    """It says that a table is used but not how, unlike `count(*)`, which is known to use no column."""
    edge = link.edge
    if edge.source.column is not None or edge.subtype.kind is not EdgeKind.VALUE:
        return False
    if edge.column is None:
        return True
    return edge.subtype is not Subtype.AGGREGATION and link.origin is not Origin.PARSED


def overlaps(one: tuple[str, ...], other: tuple[str, ...]) -> bool:
    """One struct path holds the other."""
    return all(a.lower() == b.lower() for a, b in zip(one, other, strict=False))


def blocked_by(graph: Graph, failing: Iterable[DatasetRef]) -> dict[DatasetRef, DatasetRef]:
    """A semantic model is never built, so those of its readers that use none of what fails go on working."""
    refs = list(dict.fromkeys(failing))
    kinds = {ref: dataset.kind for ref, dataset in graph.summaries(refs).items()}
    after = datasets_after(graph, (ref for ref in refs if kinds.get(ref) is not DatasetKind.SEMANTIC_MODEL))
    listed = set(refs)
    return {ref: via for ref, via in after.items() if ref not in listed}


def datasets_after(graph: Graph, starts: Iterable[DatasetRef]) -> dict[DatasetRef, DatasetRef]:
    """Every other dataset downstream of these, nearest first, with the one before it."""
    level = list(dict.fromkeys(starts))
    seen = set(level)
    before: dict[DatasetRef, DatasetRef] = {}
    while level:
        dependents, level = graph.dependents(level), []
        for found in dependents:
            if found.dataset not in seen:
                seen.add(found.dataset)
                before[found.dataset] = found.source
                level.append(found.dataset)
    return before
