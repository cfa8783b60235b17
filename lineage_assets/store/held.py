"""Today's graph held in memory, for a process that answers many questions.

Each question still opens a snapshot of the store and reads its revision, so no answer is stale. When the
revision has moved, only the rows that differ are decoded again.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain
from operator import attrgetter
from typing import Any

from sqlalchemy import Connection, select

from lineage_assets.model.dataset import Dataset
from lineage_assets.model.definition import Definition, Logic, Origin
from lineage_assets.model.graph import Dependency, Link, PlacedGap, Read
from lineage_assets.model.names import ColumnRef, DatasetRef
from lineage_assets.store import bulk, index
from lineage_assets.store.contents import decoded
from lineage_assets.store.graph import StoredGraph, definitions_by_key
from lineage_assets.store.schema import now_datasets, now_definitions

_Order = tuple[str, str, str, int]
_order = attrgetter("order")

_columns = now_definitions.c
_STAMPS = select(_columns.key, _columns.position, _columns.hash, _columns.source)


class _Names(dict[DatasetRef, DatasetRef]):
    """One object for each name, so that a walk's lookups need not compare the text."""

    def __missing__(self, ref: DatasetRef) -> DatasetRef:
        return self.setdefault(ref, ref)


class _Written:
    """One definition, ready to be walked."""

    __slots__ = (
        "definition",
        "head",
        "inputs",
        "into",
        "links",
        "logic",
        "order",
        "out_of",
        "reads",
        "stamp",
    )

    def __init__(self, definition: Definition, stamp: tuple[Any, ...], names: _Names) -> None:
        self.definition, self.stamp = definition, stamp
        ref, job, file = definition.dataset and names[definition.dataset], definition.job, definition.file
        self.order: _Order = (*(ref.sort_key if ref else ("", "")), job or "", stamp[0])
        inputs = [names[source] for source in definition.inputs]
        origin = definition.basis.origin
        is_guess = origin is Origin.INFERRED
        self.inputs = [Dependency(source, ref, job, file, is_guess) for source in inputs] if ref else []
        self.head = ref, job, origin, file
        self.links = [Link(edge, ref, job, origin, file) for edge in definition.edges] if ref else []
        self.into: dict[str | None, tuple[int, ...]] = {}
        self.out_of: dict[DatasetRef, dict[str | None, tuple[int, ...]]] = {one: {} for one in inputs}
        for place, (edge, *_) in enumerate(self.links):
            self.into[edge.column] = (*self.into.get(edge.column, ()), place)
            uses = self.out_of[edge.source.dataset]
            uses[edge.source.column] = (*uses.get(edge.source.column, ()), place)
        self.reads: dict[DatasetRef, set[str | None]] = {one: set() for one in inputs}
        for read in definition.reads:
            self.reads[read.dataset].add(read.column)
        self.logic: dict[str | None, Logic] = {None: definition.rows}
        self.logic.update((column.name, column.logic) for column in definition.columns)


@dataclass(frozen=True)
class Held:
    """The graph at one revision. It never changes, so threads share it."""

    revision: str | None = None
    writers: Mapping[DatasetRef, Sequence[_Written]] = field(default_factory=dict)
    readers: Mapping[DatasetRef, Sequence[_Written]] = field(default_factory=dict)
    with_gaps: frozenset[_Written] = frozenset()
    blind: Sequence[PlacedGap] = ()
    ranks: Mapping[DatasetRef, int] = field(default_factory=dict)
    """Each dataset's place in `in_order`. Numbers sort several times faster than names."""
    in_order: Sequence[tuple[Dataset, Dataset]] = ()
    """Each dataset, with its summary."""
    _by_body: Mapping[str, tuple[Dataset, Dataset]] = field(default_factory=dict)
    _by_key: Mapping[int, _Written] = field(default_factory=dict)

    def as_of(self, connection: Connection) -> "Held":
        """The graph as this snapshot has it."""
        revision = index.revision(connection)
        if revision == self.revision:
            return self
        by_body = {
            body: self._by_body.get(body) or _with_summary(decoded(Dataset, body))
            for (body,) in bulk.rows(connection, select(now_datasets.c.body))
        }
        datasets = sorted(by_body.values(), key=lambda pair: pair[0].ref.sort_key)
        names = _Names((ref, ref) for ref in self.ranks)
        by_key = self._written(connection, names)
        writers, readers, blind = defaultdict(list), defaultdict(list), []
        for one in sorted(by_key.values(), key=_order):
            d = one.definition
            if d.dataset:
                writers[names[d.dataset]].append(one)
            for ref in one.reads:
                readers[ref].append(one)
            blind += [PlacedGap(gap, d.dataset, d.job, d.file, d.code) for gap in d.gaps if not gap.sources]
        ranks = {names[pair[0].ref]: rank for rank, pair in enumerate(datasets)}
        with_gaps = frozenset(one for one in by_key.values() if one.definition.gaps)
        return Held(
            revision, dict(writers), dict(readers), with_gaps, blind, ranks, datasets, by_body, by_key
        )

    def _written(self, connection: Connection, names: _Names) -> dict[int, _Written]:
        stamps = {key: tuple(stamp) for key, *stamp in bulk.rows(connection, _STAMPS)}
        found = {key: one for key, one in self._by_key.items() if stamps.get(key) == one.stamp}
        for key, definition in definitions_by_key(connection, list(stamps.keys() - found.keys())):
            found[key] = _Written(definition, stamps[key], names)
        return found


class HeldGraph(StoredGraph):
    """What a walk asks comes from memory. Names, runs, checks and history come from the same snapshot."""

    def __init__(self, connection: Connection, held: Held) -> None:
        super().__init__(connection)
        self._held = held

    def names(self) -> Iterable[DatasetRef]:
        return list(self._held.ranks)

    def datasets(self, refs: Collection[DatasetRef]) -> Mapping[DatasetRef, Dataset]:
        return {dataset.ref: dataset for dataset, _ in self._described(refs)}

    def summaries(self, refs: Collection[DatasetRef]) -> Mapping[DatasetRef, Dataset]:
        return {summary.ref: summary for _, summary in self._described(refs)}

    def _described(self, refs: Collection[DatasetRef]) -> list[tuple[Dataset, Dataset]]:
        ranks = {rank for rank in map(self._held.ranks.get, refs) if rank is not None}
        return [self._held.in_order[rank] for rank in sorted(ranks)]

    def writers(self, refs: Collection[DatasetRef]) -> Sequence[Definition]:
        return [one.definition for one in _beside(self._held.writers, refs)]

    def readers(self, refs: Collection[DatasetRef]) -> Sequence[Definition]:
        return [one.definition for one in _beside(self._held.readers, refs)]

    def dependencies(self, refs: Collection[DatasetRef]) -> Sequence[Dependency]:
        return [found for one in _beside(self._held.writers, refs) for found in one.inputs]

    def dependents(self, refs: Collection[DatasetRef]) -> Sequence[Dependency]:
        wanted = set(refs)
        return [d for one in _beside(self._held.readers, wanted) for d in one.inputs if d.source in wanted]

    def reads_of(self, columns: Collection[ColumnRef]) -> Sequence[Read]:
        readers = self._held.readers
        asked = {ref._replace(path=()) if ref.path else ref for ref in columns if ref.dataset in readers}
        return [
            Read(source, *one.head)
            for source in sorted(asked, key=lambda ref: ref.sort_key)
            for one in readers[source.dataset]
            if source.column in one.reads[source.dataset]
        ]

    def links_into(self, targets: Collection[ColumnRef]) -> Sequence[Link]:
        found: defaultdict[_Written, list[int]] = defaultdict(list)
        for ref, column, _ in targets:
            for one in self._held.writers.get(ref, ()):
                if places := one.into.get(column):
                    found[one] += places
        return _links(found)

    def links_from(self, sources: Collection[ColumnRef]) -> Sequence[Link]:
        found: defaultdict[_Written, list[int]] = defaultdict(list)
        for ref, column, _ in sources:
            for one in self._held.readers.get(ref, ()):
                if places := one.out_of[ref].get(column):
                    found[one] += places
        return _links(found)

    def logic(self, columns: Collection[ColumnRef]) -> Mapping[tuple[ColumnRef, str | None], Logic]:
        writers = self._held.writers
        return {
            (ref, one.definition.job): one.logic[ref.column]
            for ref in sorted((ref for ref in columns if ref.dataset in writers), key=lambda r: r.sort_key)
            for one in writers[ref.dataset]
            if ref.column in one.logic
        }

    def gaps_in(self, refs: Collection[DatasetRef]) -> Sequence[PlacedGap]:
        return _gaps(self._held.with_gaps.intersection(_among(self._held.writers, refs)))

    def gaps_after(self, refs: Collection[DatasetRef]) -> Sequence[PlacedGap]:
        return _gaps(self._held.with_gaps.intersection(_among(self._held.readers, refs)))

    def blind_spots(self) -> Sequence[PlacedGap]:
        return self._held.blind


def _with_summary(dataset: Dataset) -> tuple[Dataset, Dataset]:
    return dataset, replace(dataset, fields=())


def _beside(by_ref: Mapping[DatasetRef, Sequence[_Written]], refs: Iterable[DatasetRef]) -> list[_Written]:
    return sorted(set(_among(by_ref, refs)), key=_order)


def _among(by_ref: Mapping[DatasetRef, Sequence[_Written]], refs: Iterable[DatasetRef]) -> Iterable[_Written]:
    return chain.from_iterable(filter(None, map(by_ref.get, refs)))


def _links(found: Mapping[_Written, list[int]]) -> list[Link]:
    return [
        one.links[place]
        for one in sorted(found, key=_order)
        for place in (sorted(set(found[one])) if len(found[one]) > 1 else found[one])
    ]


def _gaps(having: Iterable[_Written]) -> list[PlacedGap]:
    found = (one.definition for one in sorted(having, key=_order))
    return [PlacedGap(gap, d.dataset, d.job, d.file) for d in found for gap in d.gaps]
