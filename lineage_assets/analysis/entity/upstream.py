"""Finds the records that a row was made from, one definition at a time.

No stored code is ever run. A row of an input is looked up by the key if that was copied, else through the
join, else by all the columns that were copied from it.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from lineage_assets.analysis.entity.joins import Pair
from lineage_assets.analysis.entity.steps import Fate, Making, Makings, matches
from lineage_assets.analysis.notes import Note, note_of
from lineage_assets.model.aliases import is_table
from lineage_assets.model.definition import Basis
from lineage_assets.model.errors import LineageError
from lineage_assets.model.names import ColumnRef, DatasetRef
from lineage_assets.model.rows import Match, Row, Rows, UnreadableError

MOST_PER_LOOKUP = 50
MOST_RECORDS = 500
LONGEST_KEY = 1000


class Parent(NamedTuple):
    record: "Record"
    making: Making
    how: str
    certain: bool
    joined: bool = False
    """It may be about something else, such as the customer's zone."""


@dataclass(eq=False)
class Record:
    id: int
    dataset: DatasetRef
    values: Row
    key: str | None
    """The column by which it was found, if that was one column."""
    parents: list[Parent] = field(default_factory=list)
    began: str | None = None


class Walk:
    def __init__(self, makings: Makings, rows: Rows) -> None:
        self.makings, self._rows = makings, rows
        self.records: list[Record] = []
        self.notes: list[Note] = []
        self._known: dict[object, Record] = {}
        self._answers: dict[object, list[Row]] = {}

    def run(self, subject: ColumnRef, key: str) -> list[Record]:
        """Gives the subject's own records. Raises LineageError if even those cannot be read."""
        if subject.column is None:
            raise LineageError(f"Name the key's column too, as in {subject}.COLUMN.")
        if not key or len(key) > LONGEST_KEY or key != key.encode(errors="replace").decode():
            raise LineageError(f"A key is text of 1 to {LONGEST_KEY} characters.")
        try:
            rows = self.find(subject.dataset, [Match(subject.column, (key,))])
        except UnreadableError as error:
            raise LineageError(f"The rows of {subject.dataset.name} cannot be read: {error}") from None
        first = self.keep(subject.dataset, rows, subject.column)
        for number, record in enumerate(self.records):
            if number >= MOST_RECORDS:
                self.notes.append(Note(f"Only the nearest {MOST_RECORDS} records were followed."))
                break
            self._follow(record)
        self.notes += map(note_of, self.makings.graph.gaps_in({record.dataset for record in self.records}))
        return first

    def find(self, ref: DatasetRef, where: Sequence[Match]) -> list[Row]:
        asked = ref, tuple(dict.fromkeys(where))
        if asked not in self._answers:
            self._answers[asked] = self._rows.find(self.makings.dataset(ref), asked[1], MOST_PER_LOOKUP + 1)
        return self._answers[asked]

    def keep(self, ref: DatasetRef, rows: Sequence[Row], key: str | None) -> list[Record]:
        """Rows that are alike in every column are still several records."""
        if len(rows) > MOST_PER_LOOKUP:
            self.notes.append(Note(f"More than {MOST_PER_LOOKUP} rows match; only so many are shown.", ref))
        found = []
        for number, row in enumerate(rows[:MOST_PER_LOOKUP]):
            identity = ref, tuple(row.items()), rows[:number].count(row)
            if identity not in self._known:
                self._known[identity] = Record(len(self.records) + 1, ref, row, key)
                self.records.append(self._known[identity])
            found.append(self._known[identity])
        return found

    def _follow(self, record: Record) -> None:
        writers = self.makings.writers(record.dataset)
        searches = [_Search(self, record, making) for making in writers]
        for search in searches:
            record.parents += search.run()
        if record.parents:
            return
        outside = [ref.name for search in searches for ref in search.outside]
        if outside:
            record.began = ", ".join(dict.fromkeys(outside))
        elif not any(making.givers or making.definition.gaps for making in writers):
            record.began = next(
                (m.definition.file for m in writers if m.definition.file), record.dataset.name
            )
        elif not any(search.stopped for search in searches):
            reason = (
                "No row of its inputs matches one of its records. They may have changed since it was built."
            )
            self.notes.append(Note(reason, record.dataset))


class _Search:
    """For one record, in the inputs of one definition."""

    def __init__(self, walk: Walk, record: Record, making: Making) -> None:
        self._walk, self._record, self._making = walk, record, making
        self._found: dict[DatasetRef, list[Parent]] = {}
        self.outside: list[DatasetRef] = []
        """Files, topics and APIs at which its lineage starts."""
        self.stopped = False

    def run(self) -> list[Parent]:
        making = self._making
        for source in making.givers:
            self._attempt(source, self._by_key(source))
        by_copies = sorted(making.givers, key=lambda source: -len(making.copies(source)))
        while True:
            found = self._found
            if join := next((j for j in making.joins if found.get(j.here) and self._is_open(j.there)), None):
                self._attempt(join.there, self._by_join(join.there), settles=True)
            elif left := next(filter(self._is_open, by_copies), None):
                self._attempt(left, self._by_copies(left), settles=True)
            else:
                break
        for join in making.joins:
            if join.here == join.there and self._found.get(join.here):
                self._stop(join.here, "It is joined to itself, and the other side may hold more records")
        return [parent for parents in self._found.values() for parent in parents]

    def _is_open(self, source: DatasetRef) -> bool:
        return source not in self._found and source != self._record.dataset

    def _attempt(self, source: DatasetRef, lookup: Iterator[Parent], settles: bool = False) -> None:
        try:
            parents = list({parent.record: parent for parent in lookup}.values())
        except UnreadableError as error:
            parents, settles = [], True
            if self._is_outside(source):
                self.outside.append(source)
            else:
                self._stop(source, f"Its rows cannot be read: {error}")
        if parents or settles:
            self._found[source] = parents

    def _is_outside(self, source: DatasetRef) -> bool:
        return not is_table(source) and not self._walk.makings.writers(source)

    def _by_key(self, source: DatasetRef) -> Iterator[Parent]:
        """Where several inputs give the key, two of them may use one number for different things."""
        carries = self._making.into(self._record.key or "")
        for carry in carries:
            if carry.dataset == source and carry.fate <= Fate.PICKED:
                where = matches(self._record.values, [Pair(carry.target, carry.source, carry.loose)])
                alone = len({one.dataset for one in carries}) == 1
                if any(match.values for match in where):
                    how = f"the same {carry.source}"
                    sure = alone or bool(self._copied(source, but=carry.source)) or bool(self._making.joins)
                    yield from self._looked_up(source, where, how, sure, may_differ=alone)

    def _by_join(self, source: DatasetRef) -> Iterator[Parent]:
        for join in self._making.joins:
            for known in self._found.get(join.here, ()) if join.there == source else ():
                where = matches(known.record.values, join.pairs)
                if where and all(match.values for match in where):
                    how = "joined on " + " and ".join(pair.there for pair in join.pairs)
                    found = self._looked_up(source, where, how, join.exact and known.certain, may_differ=True)
                    yield from (parent._replace(joined=True) for parent in found)

    def _by_copies(self, source: DatasetRef) -> Iterator[Parent]:
        where, making = self._copied(source), self._making
        if self._is_outside(source):
            self.outside.append(source)
        elif not where:
            self._stop(source, "No key, join or copied column says which of its rows were used")
        elif any(match.values for match in where):
            rows = self._walk.find(source, where)
            if len(rows) > MOST_PER_LOOKUP and not making.groups:
                self._stop(source, "The columns that were copied from it match too many of its rows")
                return
            joined = any(self._found.values()) and bool(making.joins)
            sure = (len(rows) == 1 or making.groups) and not joined and not self._is_doubtful(source, rows)
            how = "the same " + ", ".join(match.column for match in where)
            for record in self._walk.keep(source, rows, where[0].column if len(where) == 1 else None):
                yield Parent(record, making, how, sure, joined)

    def _looked_up(
        self, source: DatasetRef, where: Sequence[Match], how: str, sure: bool, may_differ: bool
    ) -> Iterator[Parent]:
        copied = self._copied(source)
        rows = self._walk.find(source, [*where, *copied])
        if not rows and may_differ and any(match.values for match in copied):
            rows, how, sure = self._walk.find(source, where), f"{how}, but other values differ now", False
        sure = sure and not self._is_doubtful(source, rows)
        for record in self._walk.keep(source, rows, where[0].column if len(where) == 1 else None):
            yield Parent(record, self._making, how, sure)

    def _is_doubtful(self, source: DatasetRef, rows: Sequence[Row]) -> bool:
        """One row with the record's own values is its source, whatever the filters."""
        making = self._making
        is_its_copy = len(rows) == 1 and not making.groups and any(m.values for m in self._copied(source))
        is_guess = making.definition.basis is Basis.INFERRED
        return is_guess or (not is_its_copy and making.may_drop(source, len(rows)))

    def _copied(self, source: DatasetRef, but: str = "") -> list[Match]:
        return [m for m in matches(self._record.values, self._making.copies(source)) if m.column != but]

    def _stop(self, source: DatasetRef, reason: str) -> None:
        self.stopped = True
        self._walk.notes.append(Note(f"On the way to {self._record.dataset.name}. {reason}.", source))
