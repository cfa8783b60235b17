"""The blind spots of a graph, and which datasets depend on each."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from enum import StrEnum
from functools import cached_property

from lineage_assets.analysis.blind import consumer_name
from lineage_assets.analysis.governance.patterns import Patterns
from lineage_assets.analysis.spread import is_table_level
from lineage_assets.model.dataset import AI_KINDS, Dataset, DatasetKind
from lineage_assets.model.definition import Definition
from lineage_assets.model.graph import Graph, Link
from lineage_assets.model.names import ColumnRef, DatasetRef
from lineage_assets.model.rulebook import Requirement, Rulebook
from lineage_assets.model.rulings import guesses


class SpotKind(StrEnum):
    """From the one that hides most."""

    UNREADABLE_CODE = "unreadable_code"
    TABLE_LEVEL = "table_level"
    INFERRED = "inferred"
    MANUAL_LOAD = "manual_load"
    UNKNOWN_ORIGIN = "unknown_origin"
    NO_OWNER = "no_owner"

    @property
    def requirement(self) -> Requirement:
        """The one that it keeps from being met."""
        if self in UNTRACED:
            return Requirement.LINEAGE
        return Requirement.OWNER if self is SpotKind.NO_OWNER else Requirement.KNOWN_ORIGINS


UNTRACED = frozenset((SpotKind.UNREADABLE_CODE, SpotKind.TABLE_LEVEL, SpotKind.INFERRED))
"""The kinds that leave column lineage incomplete."""
IN_LINEAGE = tuple(kind for kind in SpotKind if kind is not SpotKind.NO_OWNER)
_STDIN = re.compile(r"\bfrom\s+p?stdin\b", re.IGNORECASE)


@dataclass(frozen=True, slots=True)
class Spot:
    kind: SpotKind
    dataset: DatasetRef
    message: str
    columns: tuple[str, ...] = ()
    """With none, the whole dataset."""
    job: str | None = None
    file: str | None = None
    line: int | None = None


def upstream_of(graph: Graph, starts: Iterable[DatasetRef]) -> list[DatasetRef]:
    """These, and every dataset that feeds them, nearest first."""
    found = dict.fromkeys(starts)
    level = list(found)
    while level:
        level = list(dict.fromkeys(d.source for d in graph.dependencies(level) if d.source not in found))
        found |= dict.fromkeys(level)
    return list(found)


class Spots:
    def __init__(self, graph: Graph, book: Rulebook, refs: Collection[DatasetRef] | None = None) -> None:
        """In the whole graph, or only in `refs`, which must hold all that feeds them."""
        self.datasets = graph.datasets(list(graph.names()) if refs is None else refs)
        self._definitions = list(graph.definitions() if refs is None else graph.writers(refs))
        self.writers: defaultdict[DatasetRef | None, list[Definition]] = defaultdict(list)
        self._readers: defaultdict[DatasetRef, list[DatasetRef]] = defaultdict(list)
        for definition in self._definitions:
            self.writers[definition.dataset].append(definition)
            for source in definition.inputs if definition.dataset else ():
                self._readers[source].append(definition.dataset or source)
        self._origins = Patterns(book.origins)
        self._order = list(self.datasets)
        self._bit = {ref: 1 << number for number, ref in enumerate(self._order)}

    @cached_property
    def all(self) -> list[Spot]:
        in_code = (spot for one in self._definitions for spot in _in_code(one, self.datasets))
        found = (spot for dataset in self.datasets.values() for spot in self._in_dataset(dataset))
        return list(dict.fromkeys((*in_code, *found)))

    def behind(self, ref: DatasetRef, kinds: Iterable[SpotKind] = SpotKind) -> list[Spot]:
        """Those in a dataset, and those upstream on which its values or rows depend."""
        bit = self._bit.get(ref, 0)
        return [spot for kind in kinds for spot, mask in self._by_kind[kind] if mask & bit]

    @cached_property
    def _by_kind(self) -> dict[SpotKind, list[tuple[Spot, int]]]:
        return {kind: [(s, self.mask(s)) for s in self.all if s.kind is kind] for kind in SpotKind}

    def mask_of(self, refs: Iterable[DatasetRef]) -> int:
        """A set of datasets, with a bit for each: thousands of spots each reach thousands of them."""
        return sum(self._bit[ref] for ref in set(refs) if ref in self._bit)

    def listed(self, mask: int, most: int) -> Iterator[DatasetRef]:
        for _ in range(min(most, mask.bit_count())):
            yield self._order[(mask & -mask).bit_length() - 1]
            mask &= mask - 1

    def mask(self, spot: Spot) -> int:
        """Its dataset and all that depends on it. A spot in some columns reaches only what uses them."""
        if spot.columns:
            return self._users(spot.dataset, spot.columns)
        return self._downstream.get(spot.dataset, 0)

    def is_origin(self, dataset: Dataset) -> bool:
        """Data may begin there: the policy says so, or it is another party's API, or a person's file."""
        by_hand = "manual" in dataset.tags
        return dataset.kind is DatasetKind.API or by_hand or self._origins.cover(dataset)

    def _in_dataset(self, dataset: Dataset) -> Iterator[Spot]:
        ref, writers = dataset.ref, self.writers[dataset.ref]
        if (by := _loaded_by(dataset)) and writers:
            yield Spot(SpotKind.MANUAL_LOAD, ref, f"it is loaded by hand, by {by}", (), writers[0].job)
        elif not writers and not self.is_origin(dataset):
            yield Spot(SpotKind.UNKNOWN_ORIGIN, ref, f"nothing is known to write this {_noun(dataset)}")
        elif not self.is_origin(dataset) and (fed := next(filter(_is_fed_by_its_client, writers), None)):
            message = "it is loaded from standard input, and what is sent there is not known"
            yield Spot(SpotKind.UNKNOWN_ORIGIN, ref, message, (), fed.job, fed.file, fed.line)
        if writers and not self.is_origin(dataset) and (bare := _unwritten(dataset, writers)):
            yield Spot(SpotKind.UNKNOWN_ORIGIN, ref, "no known job writes these columns", bare)
        if not dataset.owners:
            yield Spot(SpotKind.NO_OWNER, ref, f"this {_noun(dataset)} has no owner")

    def _users(self, ref: DatasetRef, columns: Sequence[str]) -> int:
        mask = 0
        queue = [ColumnRef(ref, column) for column in columns]
        seen = set(queue)
        for column in queue:
            if column.column is None:
                mask |= self._downstream.get(column.dataset, 0)
                continue
            mask |= self._bit.get(column.dataset, 0)
            for after in (*self._uses.get(column, ()), *self._uses.get(ColumnRef(column.dataset), ())):
                if after not in seen:
                    seen.add(after)
                    queue.append(after)
        return mask

    @cached_property
    def _uses(self) -> dict[ColumnRef, list[ColumnRef]]:
        """By a whole dataset: what may use any of its columns."""
        found: defaultdict[ColumnRef, list[ColumnRef]] = defaultdict(list)
        for definition in self._definitions:
            for link in _links(definition):
                if link.edge.source.column or is_table_level(link):
                    found[link.edge.source._replace(path=())].append(link.target)
            for gap in definition.gaps if definition.dataset else ():
                for source in gap.sources or definition.inputs:
                    found[ColumnRef(source)].append(ColumnRef(definition.dataset or source, gap.column))
        return found

    @cached_property
    def _downstream(self) -> dict[DatasetRef, int]:
        """Readers come before what they read, so one pass does it, unless there is a cycle."""
        masks, order, moved = dict(self._bit), self._readers_first(), True
        while moved:
            moved = False
            for ref in order:
                mask = masks[ref]
                for reader in self._readers[ref]:
                    mask |= masks[reader]
                moved, masks[ref] = moved or mask != masks[ref], mask
        return masks

    def _readers_first(self) -> list[DatasetRef]:
        order: list[DatasetRef] = []
        seen: set[DatasetRef] = set()
        stack = [(ref, False) for ref in self._order]
        while stack:
            ref, done = stack.pop()
            if done:
                order.append(ref)
            elif ref not in seen:
                seen.add(ref)
                stack += [(ref, True), *((reader, False) for reader in self._readers[ref])]
        return order


def _in_code(definition: Definition, datasets: Mapping[DatasetRef, Dataset]) -> Iterator[Spot]:
    ref = consumer_name(definition.dataset, definition.job, definition.file)
    base = Spot(SpotKind.UNREADABLE_CODE, ref, "", (), definition.job, definition.file, definition.line)
    if gaps := definition.gaps:
        others = len({gap.message for gap in gaps}) - 1
        message = gaps[0].message + (f" (and {others:,} more: see `lineage trace`)" if others else "")
        columns = [gap.column for gap in gaps]
        yield replace(base, message=message, columns=_named(columns), line=gaps[0].line or base.line)
    # Code that cannot be read is known at table level at best, which is the same spot.
    gapped = {gap.column for gap in definition.gaps}
    vague = [link.edge for link in _links(definition) if is_vague(link, datasets)]
    if vague := [edge for edge in vague if gapped.isdisjoint((None, edge.column))]:
        sources = list(dict.fromkeys(edge.source.dataset.name for edge in vague))
        named = ", ".join(sources[:3]) + (f" and {len(sources) - 3} more" if sources[3:] else "")
        message = f"it uses {named}, but which columns is not known"
        columns = [edge.column for edge in vague]
        yield replace(base, kind=SpotKind.TABLE_LEVEL, message=message, columns=_named(columns))
    if guessed := guesses(definition):
        message = f"its lineage is a guess that nobody has accepted ({next(iter(guessed.values()))})"
        columns = [edge.column for edge in guessed]
        yield replace(base, kind=SpotKind.INFERRED, message=message, columns=_named(columns))


def is_vague(link: Link, datasets: Mapping[DatasetRef, Dataset]) -> bool:
    """A document has no columns, so to say that an AI system read the whole of it leaves nothing out."""
    if not is_table_level(link):
        return False
    source = datasets[link.edge.source.dataset]
    is_document = source.kind is DatasetKind.FILE and not source.fields
    return not (is_document and datasets[link.dataset].kind in AI_KINDS)


def missing_columns(datasets: Mapping[DatasetRef, Dataset], writer: Definition) -> list[str]:
    """A pipeline types the columns of an AI system, and no tag follows one that is mistyped or renamed."""
    sources = dict.fromkeys(edge.source for edge in writer.edges if edge.source.column)
    return [
        f"it is said to read {ref}, but there is no such column"
        for ref in sources
        if datasets[ref.dataset].complete and all(f.name != ref.column for f in datasets[ref.dataset].fields)
    ]


def _links(definition: Definition) -> list[Link]:
    ref, origin = definition.dataset, definition.basis.origin
    return [Link(edge, ref, definition.job, origin, None) for edge in definition.edges] if ref else []


def _named(columns: Collection[str | None]) -> tuple[str, ...]:
    return () if None in columns else tuple(dict.fromkeys(filter(None, columns)))


def _unwritten(dataset: Dataset, writers: Sequence[Definition]) -> tuple[str, ...]:
    written: set[str | None] = set()
    for writer in writers:
        written |= {column.name for column in writer.columns} | {gap.column for gap in writer.gaps}
        written |= {link.edge.column for link in _links(writer) if link.edge.column or is_table_level(link)}
    return () if None in written else tuple(f.name for f in dataset.fields if f.name not in written)


def _is_fed_by_its_client(writer: Definition) -> bool:
    """The SQL shows no source, so its columns look like constants."""
    return not writer.edges and not writer.gaps and bool(_STDIN.search(writer.code))


def _loaded_by(dataset: Dataset) -> str:
    return dict(dataset.properties).get("loaded_by", "")


def _noun(dataset: Dataset) -> str:
    return dataset.kind.value.replace("_", " ")
