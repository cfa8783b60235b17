"""What a change to a dataset's columns does to the code that uses it, through any number of stars."""

import re
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from lineage_assets.analysis.affected import Affected, Effect
from lineage_assets.analysis.blind import BlindSpots, consumer_name
from lineage_assets.analysis.changes import Difference, Kind, new_faults, uses_of
from lineage_assets.analysis.spread import behind, is_table_level, table_level, through
from lineage_assets.model.definition import Basis, Definition, Edge, Gap, GapKind, Subtype
from lineage_assets.model.graph import Link, PlacedGap
from lineage_assets.model.names import ColumnRef, DatasetRef

_THROUGH_STAR = {
    Kind.DROPPED: "is lost too, since a star selects it",
    Kind.RENAMED: "is renamed too, since a star selects it",
}


@dataclass(frozen=True)
class Consumer:
    """One job's use of a dataset, before the change and after it."""

    before: Definition | None
    after: Definition
    differences: Sequence[Difference] = ()
    edited: bool = False
    """Its own code changed as well, so its differences are its own."""
    supposed: frozenset[ColumnRef] = frozenset()
    """Columns of tables with no schema that one side reads, and the other side finds elsewhere."""

    @property
    def name(self) -> DatasetRef:
        return consumer_name(self.after.dataset, self.after.job, self.after.file)

    @cached_property
    def faults(self) -> list[Gap]:
        return new_faults(self.before, self.after)

    def link(self, edge: Edge) -> Link:
        return Link(edge, self.name, self.after.job, self.after.basis.origin, self.after.file)

    def hit(
        self, column: str | None, effect: Effect, reason: str, via: ColumnRef, line: int | None
    ) -> Affected:
        ref, after = ColumnRef(self.name, column), self.after
        return Affected(
            ref, effect, reason, via, after.job, after.file, line, self._guesses(via), spreads=False
        )

    def _guesses(self, via: ColumnRef) -> bool:
        """Whether only guesses say that it uses this column or dataset."""
        edges = [edge for edge in self.after.edges if edge.source.dataset == via.dataset]
        uses = [edge for edge in edges if via.column is None or _is(edge.source, via.dataset, via.column)]
        return self.after.basis is Basis.INFERRED or (bool(uses) and all(edge.inferred for edge in uses))


class Reshape:
    """The direct effects of one added, dropped, renamed or moved column, or of a removed dataset."""

    def __init__(self, consumers: Callable[[DatasetRef], Sequence[Consumer]], blind: BlindSpots) -> None:
        self._consumers = consumers
        self._blind = blind
        self._queue: deque[tuple[DatasetRef, Difference, ColumnRef]] = deque()
        self.explained: set[tuple[DatasetRef, Difference | Gap]] = set()
        """The consumers' differences and faults that follow from the change."""

    def effects(self, dataset: DatasetRef, change: Difference) -> list[Affected]:
        self.explained.add((dataset, change))
        self._queue.append((dataset, change, ColumnRef(dataset, change.old_name)))
        found: list[Affected] = []
        reshaped: dict[DatasetRef, ColumnRef] = {}
        while self._queue:
            dataset, change, via = self._queue.popleft()
            reshaped.setdefault(dataset, via)
            for consumer in self._consumers(dataset):
                if consumer.name == dataset and consumer.after.creates:
                    found += self._own_faults(consumer, change, via)
                    continue
                failures = list(self._failures(consumer, dataset, change, via))
                found += failures or self._carried(consumer, dataset, change, via)
                found += () if failures else _doubts(consumer, dataset, change, via)
        return found + [behind(placed, reshaped[ref]) for ref, placed in self._blind.over(reshaped)]

    def _own_faults(self, maker: Consumer, change: Difference, via: ColumnRef) -> Iterator[Affected]:
        """A dataset's own test, contract or incremental filter may need the column."""
        for gap in maker.faults:
            if _mentions(gap, change.old_name):
                self.explained.add((maker.name, gap))
                yield maker.hit(None, Effect.FAILS, gap.message, via, gap.line)

    def _failures(
        self, consumer: Consumer, dataset: DatasetRef, change: Difference, via: ColumnRef
    ) -> Iterator[Affected]:
        still_named = _still_names(consumer, dataset, change)
        faults = [gap for gap in consumer.faults if _is_to_blame(consumer, gap, change)]
        clash = change.kind is Kind.ADDED and _changes_hands(consumer.after, consumer, dataset, change.column)
        if not still_named and not faults and not clash:
            return
        self.explained.update((consumer.name, gap) for gap in faults)
        if not consumer.edited:
            self.explained.update((consumer.name, difference) for difference in consumer.differences)
        edges = (
            _edges_from(consumer.before or consumer.after, dataset, change) if change.kind.takes_away else []
        )
        if still_named:
            line = next(filter(None, [*(gap.line for gap in faults), *(edge.line for edge in edges)]), None)
            reason = f"names {ColumnRef(dataset, change.old_name)}"
            yield consumer.hit(
                None, Effect.FAILS, reason + ("" if edges else ", though no output uses it"), via, line
            )
        elif not faults:
            yield consumer.hit(None, Effect.FAILS, f"its {change.column} becomes ambiguous", via, None)
        else:
            yield consumer.hit(None, Effect.FAILS, faults[0].message, via, faults[0].line)
        if consumer.after.dataset:
            yield from (through(consumer.link(edge), Effect.FAILS, via) for edge in edges)

    def _carried(
        self, consumer: Consumer, dataset: DatasetRef, change: Difference, via: ColumnRef
    ) -> Iterator[Affected]:
        if consumer.edited or consumer.before is None or consumer.faults:
            return
        for difference in consumer.differences or _passed_on(consumer, dataset, change):
            key = consumer.name, difference
            if key in self.explained or not _follows(consumer, difference, dataset, change):
                continue
            self.explained.add(key)
            reason = (
                _THROUGH_STAR.get(difference.kind) or f"its code now resolves otherwise: {difference.summary}"
            )
            item = consumer.hit(difference.old_name, Effect.CHANGES, reason, via, difference.line)
            if not difference.kind.reshapes:
                yield item._replace(spreads=True)
            elif difference.kind.takes_away:
                self._queue.append((consumer.name, difference, item.ref))
                yield item
            else:
                self._queue.append((consumer.name, difference, via))


def _is(ref: ColumnRef, dataset: DatasetRef, column: str | None) -> bool:
    return ref.dataset == dataset and (ref.column or "").lower() == (column or "").lower()


def _edges_from(definition: Definition, dataset: DatasetRef, change: Difference) -> list[Edge]:
    if change.kind is Kind.REMOVED:
        return [edge for edge in definition.edges if edge.source.dataset == dataset]
    return [edge for edge in definition.edges if _is(edge.source, dataset, change.old_name)]


def _still_names(consumer: Consumer, dataset: DatasetRef, change: Difference) -> bool:
    after, name = consumer.after, change.old_name
    if not change.kind.takes_away:
        return False
    if change.kind is Kind.REMOVED:
        return dataset in after.inputs or after.dataset == dataset
    writes_into = after.dataset == dataset and not after.creates
    if writes_into and any(column.name.lower() == (name or "").lower() for column in after.columns):
        return True
    if consumer.before and _changes_hands(consumer.before, consumer, dataset, name):
        return True
    reads = list(after.reads)
    if after.dialect is None or not after.code:
        # With no code there is no star to pass a column on, so each edge stands for a use by name.
        reads += [edge.source for edge in after.edges]
    if consumer.before and any(_mentions(gap, name) for gap in consumer.faults):
        reads += consumer.before.reads
    return any(_is(read, dataset, name) for read in reads)


def _changes_hands(side: Definition, consumer: Consumer, dataset: DatasetRef, name: str | None) -> bool:
    """A bare name is this dataset's on one side, and on the other is put down to a table with no schema.

    That table has not changed, and the base is taken to work. So the name is now in both, or in neither.
    """
    others = (read for read in consumer.supposed if read.dataset != dataset and read not in side.reads)
    return any(_is(read, read.dataset, name) for read in others) and any(
        _is(r, dataset, name) for r in side.reads
    )


def _mentions(gap: Gap, name: str | None) -> bool:
    return bool(name and re.search(rf"(?<!\w){re.escape(name)}(?!\w)", gap.message, re.IGNORECASE))


def _is_to_blame(consumer: Consumer, gap: Gap, change: Difference) -> bool:
    """A fault about a name is the doing of a change to that name; one about a width, of any new width."""
    reads = [*consumer.after.reads, *(consumer.before.reads if consumer.before else ())]
    if _mentions(gap, change.column) or _mentions(gap, change.previous):
        return True
    if consumer.edited or gap.kind is GapKind.AMBIGUOUS_COLUMN:
        return False
    return change.kind in (Kind.ADDED, Kind.DROPPED) and not any(_mentions(gap, r.column) for r in reads)


def _passed_on(consumer: Consumer, dataset: DatasetRef, change: Difference) -> Iterator[Difference]:
    """What the edges alone say of code that cannot be resolved again, such as a dataframe's."""
    if not change.kind.takes_away:
        return
    for edge in _edges_from(consumer.after, dataset, change):
        if edge.column is None:
            yield Difference(Kind.ROWS, "rows changed", line=edge.line)
        elif edge.subtype is Subtype.IDENTITY and _is(edge.source, dataset, edge.column):
            yield change
        else:
            yield Difference(Kind.LOGIC, "logic changed", edge.column, line=edge.line)


def _follows(consumer: Consumer, difference: Difference, dataset: DatasetRef, change: Difference) -> bool:
    """Whether a difference in code that was not edited comes from this change, and not from another."""
    if difference.kind is Kind.REORDERED:
        return not change.kind.takes_away
    if not consumer.differences:
        return True
    old = uses_of(consumer.before or consumer.after).get(
        difference.old_name and difference.old_name.lower(), set()
    )
    new = uses_of(consumer.after).get(difference.column and difference.column.lower(), set())
    moved = {(name, column) for (_, name, column, _), _, _ in old ^ new}
    if not difference.kind.reshapes:
        # One column more or less shifts all those after it in a UNION of stars.
        return not moved or any(name == dataset.name.lower() for name, _ in moved)
    names = {(change.column or "").lower(), (change.old_name or "").lower()}
    if difference.kind.takes_away != change.kind.takes_away and change.kind is not Kind.RENAMED:
        return False
    return (difference.old_name or "").lower() in names or any(
        (dataset.name.lower(), n) in moved for n in names
    )


def _doubts(
    consumer: Consumer, dataset: DatasetRef, change: Difference, via: ColumnRef
) -> Iterator[Affected]:
    after = consumer.after
    if dataset not in after.inputs:
        return
    for gap in after.gaps:
        if gap not in consumer.faults and (dataset in gap.sources or not gap.sources):
            yield behind(PlacedGap(gap, after.dataset, after.job, after.file), via)
    if change.kind.takes_away:
        for link in map(consumer.link, after.edges):
            if link.edge.source.dataset == dataset and is_table_level(link):
                yield table_level(link, via)
