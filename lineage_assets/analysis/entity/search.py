"""Finds one person's rows, by following their keys through copies and joins in every direction.

A key is the one that was asked for, or the identifier of a row that is theirs, such as an order's number.
Other columns are never followed: the product on their order is not theirs.
"""

import re
from collections import defaultdict, deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from lineage_assets.analysis.entity.joins import Pair
from lineage_assets.analysis.entity.steps import Fate, Making, Makings, agree, cell, matches, same, turned
from lineage_assets.analysis.entity.upstream import MOST_PER_LOOKUP, Record
from lineage_assets.analysis.notes import Note
from lineage_assets.model.dataset import Outcome
from lineage_assets.model.names import DatasetRef
from lineage_assets.model.rows import Match, Row, Rows, UnreadableError, Unsearchable

MOST_ROWS = 1000

_IDENTIFIER = re.compile(r"(?i:(^|_)(id|key|uuid|number|no))$|[a-z]I[dD]$")


@dataclass
class Finding:
    how: str
    via: DatasetRef | None
    rows: list[Row] = field(default_factory=list)
    certain: bool = True
    problem: str | None = None
    """Why it could not be searched."""

    def add(self, rows: Sequence[Row]) -> None:
        held = {tuple(row.items()) for row in self.rows}
        self.rows += [row for row in rows if tuple(row.items()) not in held]


class _Lead(NamedTuple):
    """A column to search for some values."""

    dataset: DatasetRef
    match: Match
    how: str
    via: DatasetRef | None = None
    known: Sequence[Row] = ()
    """The rows of `via` that gave the values."""
    pairs: Sequence[Pair] = ()
    """What else a row here shares with one of those."""
    mixed: bool = False
    """The values alone may also pick someone else's rows, as after a union of two systems' numbers."""
    certain: bool = True
    any_role: bool = False
    """The column may name someone else: it is joined to the key, or is one of several that flow into it."""


class Search:
    def __init__(self, makings: Makings, rows: Rows) -> None:
        self._makings, self._rows = makings, rows
        self.findings: dict[DatasetRef, Finding] = {}
        self.notes: list[Note] = []
        self._leads: deque[_Lead] = deque()
        self._searched: defaultdict[tuple[DatasetRef, str], set[str]] = defaultdict(set)
        self._identifiers: dict[DatasetRef, str | None] = {}

    def run(self, subject: DatasetRef, key: Match, first: Sequence[Record]) -> None:
        """`first` are the subject's records, with those that they were made from."""
        self._leads.append(_Lead(subject, key, f"its {key.column} is the key"))
        self.findings[subject] = Finding(self._leads[0].how, None)
        own = list(first)
        for record in own:
            for parent in record.parents:
                if parent.certain and not parent.joined and parent.record not in own:
                    own.append(parent.record)
                    finding = Finding(f"merged or copied into {record.dataset.name}", record.dataset)
                    self.findings.setdefault(parent.record.dataset, finding).add([parent.record.values])
        for ref in list(self.findings):
            self._follow_identifier(ref)
        while self._leads:
            self._follow(self._leads.popleft())
        for ref, finding in list(self.findings.items()):
            for making in self._makings.readers(ref) if finding.certain else ():
                self._by_values(ref, finding.rows, making)

    def brings_key(self, making: Making, source: DatasetRef) -> bool:
        """Each of their rows in `source` has a key that was searched for, and is copied or joined there."""
        copied = (c.source for c in making.carries if c.dataset == source and c.fate < Fate.COMPUTED)
        joined = (pair.here for join in making.meetings if join.here == source for pair in join.pairs)
        keys = [(column, key) for column in {*copied, *joined} for key in self._searched[source, column]]
        return bool(keys) and all(
            any(same(cell(row, column), key, loose=True) for column, key in keys)
            for row in self.findings[source].rows
        )

    def _follow(self, lead: _Lead) -> None:
        ref, column = lead.dataset, lead.match.column
        fresh = tuple(value for value in lead.match.values if value not in self._searched[ref, column])
        if not fresh or (lead.any_role and self._is_second_role(lead)):
            return
        self._searched[ref, column].update(fresh)
        finding = self.findings.setdefault(ref, Finding(lead.how, lead.via))
        try:
            found = self._find(ref, [lead.match._replace(values=fresh)])
        except UnreadableError as error:
            finding.problem, found = str(error), []
        rows, certain = found, lead.certain
        if lead.mixed and lead.pairs and lead.known:
            rows = [row for row in found if any(agree(known, row, lead.pairs) for known in lead.known)]
        elif lead.mixed:
            certain = False
        if len(rows) < len(found):
            reason = f"Rows with the same {column} but other values were taken to be someone else's."
            self.notes.append(Note(reason, ref))
        if rows and not certain and len(rows) > sum(row in finding.rows for row in rows):
            finding.certain = False
        finding.add(rows)
        if rows or not found:  # Rows that were deleted here may live on further down.
            mixed = len(rows) < len(found) or (lead.mixed and not certain)
            self._branch(lead._replace(match=lead.match._replace(values=fresh), certain=certain), rows, mixed)
            self._follow_identifier(ref)

    def _is_second_role(self, lead: _Lead) -> bool:
        """A customer's id also stands in the `referred_by` of other customers."""
        finding, column = self.findings.get(lead.dataset), lead.match.column
        others = (values for (ref, _), values in self._searched.items() if ref == lead.dataset)
        if not finding or self._searched[lead.dataset, column] or not any(others):
            return False
        if any(cell(row, column) in lead.match.values for row in finding.rows):
            return False
        reason = f"Its {column} may refer to this person too. Those rows may be others', and were not read."
        self.notes.append(Note(reason, lead.dataset))
        return True

    def _branch(self, lead: _Lead, rows: Sequence[Row], mixed: bool) -> None:
        """Copies come first, so that a table is entered by the person's own key if it can be."""
        here, column = lead.dataset, lead.match.column

        def to(ref: DatasetRef, pair: Pair, how: str, pairs: Sequence[Pair], shared: bool) -> _Lead:
            match = Match(pair.there, lead.match.values, pair.loose or lead.match.loose)
            rest = [other for other in pairs if other[:2] != pair[:2]]
            checked = [pair, *rest] if rest else []
            return _Lead(ref, match, how, here, rows, checked, mixed or shared, lead.certain)

        for making in self._makings.writers(here):
            carries = making.into(column)
            for carry in (one for one in carries if one.fate < Fate.COMPUTED):
                pair, how = (
                    Pair(column, carry.source, carry.loose),
                    f"its {carry.source} is copied to {here.name}",
                )
                shared = len({one.dataset for one in carries}) > 1 or len(self._makings.writers(here)) > 1
                several = sum(one.dataset == carry.dataset for one in carries) > 1
                back = to(carry.dataset, pair, how, making.copies(carry.dataset), shared)
                self._leads.appendleft(back._replace(any_role=several))
        for making in self._makings.readers(here):
            target = making.definition.dataset
            for carry in making.carries:
                if target and (carry.dataset, carry.source) == (here, column) and carry.fate < Fate.COMPUTED:
                    pair, how = (
                        Pair(column, carry.target, carry.loose),
                        f"its {carry.target} comes from {here.name}",
                    )
                    writers = self._makings.writers(target)
                    shared = (
                        len({c.dataset for one in writers for c in one.into(carry.target)} - {target}) > 1
                    )
                    self._leads.appendleft(to(target, pair, how, turned(making.copies(here)), shared))
            for join in making.meetings:
                for pair in (one for one in join.pairs if (join.here, one.here) == (here, column)):
                    how = f"its {pair.there} is joined to {here.name}.{column}"
                    self._leads.append(
                        to(join.there, pair, how, join.pairs, len(join.pairs) > 1)._replace(any_role=True)
                    )

    def _follow_identifier(self, ref: DatasetRef) -> None:
        finding = self.findings[ref]
        column = self._identifier(ref, finding.rows) if finding.rows and finding.certain else None
        if column and (values := _values(finding.rows, column)):
            self._leads.append(_Lead(ref, Match(column, values), finding.how, finding.via))

    def _identifier(self, ref: DatasetRef, rows: Sequence[Row]) -> str | None:
        """A column that is tested to be unique, else the first if it is named like an id.

        It counts only if its values pick no other row.
        """
        if ref not in self._identifiers:
            checks = self._makings.graph.last_checks([ref])
            tested = [c.column for c in checks if "unique" in c.name.lower() and c.outcome is Outcome.SUCCESS]
            first = next(iter(rows[0]))
            self._identifiers[ref] = next(filter(None, tested), first if _IDENTIFIER.search(first) else None)
        column = self._identifiers[ref]
        if not column or not (values := _values(rows, column)):
            return None
        try:
            picked = self._find(ref, [Match(column, values)])
        except UnreadableError:
            return None
        return column if len(picked) <= len(rows) else None

    def _by_values(self, source: DatasetRef, rows: Sequence[Row], making: Making) -> None:
        """Where no key arrives, a row may still be found by the other values that do."""
        target = making.definition.dataset
        if target is None or target in self.findings or not 0 < len(rows) <= MOST_PER_LOOKUP:
            return
        try:
            found = list(self._holding(target, source, rows, making))
        except UnreadableError:
            return
        if found:
            self.findings[target] = Finding(
                f"it holds values of their rows in {source.name}", source, [], False
            )
            for row in found:
                self.findings[target].add([row])
            if making.groups:
                reason = "It merges records. Ask again from its key, to find the others that it merged."
                self.notes.append(Note(reason, target))

    def _holding(
        self, target: DatasetRef, source: DatasetRef, rows: Sequence[Row], making: Making
    ) -> Iterator[Row]:
        """A group's row counts only if it shows a value that was picked from theirs."""
        picks = [
            Pair(carry.source, carry.target, carry.loose)
            for carry in making.carries
            if carry.dataset == source and carry.fate is Fate.PICKED_AMONG_ROWS
        ]
        for row in rows if picks or not making.groups else ():
            where = matches(row, turned(making.copies(source)))
            found = (
                self._rows.find(self._makings.dataset(target), where, 2)
                if any(m.values for m in where)
                else []
            )
            shows = (cell(row, pick.here) and agree(row, found[0], [pick]) for pick in picks)
            if len(found) == 1 and (not making.groups or any(shows)):
                yield found[0]

    def _find(self, ref: DatasetRef, where: Sequence[Match]) -> list[Row]:
        rows = self._rows.find(self._makings.dataset(ref), where, MOST_ROWS + 1)
        if len(rows) > MOST_ROWS:
            self.notes.append(Note(f"More than {MOST_ROWS} rows match; only so many were followed.", ref))
        return rows[:MOST_ROWS]


def _values(rows: Sequence[Row], column: str) -> tuple[str, ...]:
    cells = (cell(row, column) for row in rows)
    return tuple(dict.fromkeys(v for v in cells if v is not None and not isinstance(v, Unsearchable)))
