"""A table-shaped result: its columns in order, and what shapes its rows."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import cast

from lineage_assets.model.definition import Gap, Subtype
from lineage_assets.model.names import DatasetRef
from lineage_assets.sql.flow.trace import (
    COMPUTED,
    COPY,
    GUESSED,
    SUBTYPE_BITS,
    SUBTYPES,
    Hop,
    Trace,
    constant,
    derive,
    stand_in,
    struct,
)


@dataclass(slots=True)
class Output:
    name: str
    trace: Trace
    line: int | None = None
    stored: str | None = None
    """The spelling under which the database keeps it, where that differs from `name`."""
    named: bool = True
    """False where the name is ours, and the database may call the column something else."""
    misplaces: Gap | None = None
    """Set where the order or number of columns from this one on depends on a schema that is not known."""


@dataclass(slots=True)
class Unlisted:
    """A run of columns whose names are not known, such as `*` over a table with no schema."""

    supply: Callable[[str, str], Trace]
    """Gives the column of this spelling and stored spelling, supposing that there is one."""
    whole: Trace
    """All of them at once: a gap, and what is known at table level."""
    tables: frozenset[DatasetRef] = frozenset()
    seen: set[str] = field(default_factory=set)
    """The names, in lower case, that the code proves it has."""
    admits: Callable[[str], bool] = lambda _: True

    def mapped(self, change: Callable[[Trace], Trace]) -> "Unlisted":
        return replace(
            self, supply=lambda name, stored: change(self.supply(name, stored)), whole=change(self.whole)
        )

    def only(self, keep: Callable[[str], bool], label: str) -> "Unlisted":
        return replace(
            self,
            admits=lambda name: keep(name) and self.admits(name),
            whole=derive(label, [(COPY, self.whole)]),
        )

    def without(self, names: frozenset[str]) -> "Unlisted":
        if not names:
            return self
        return self.only(lambda name: name.lower() not in names, f"without {sorted(names)}")


Entry = Output | Unlisted


class Relation:
    def __init__(
        self, entries: Sequence[Entry], rows: Trace | None = None, tables: frozenset[DatasetRef] = frozenset()
    ) -> None:
        self.entries = entries
        self.rows = rows or constant("row")
        self.tables = tables
        """The source tables whose rows it is made of."""
        is_open = Unlisted in map(type, entries)
        self.unlisted = [entry for entry in entries if isinstance(entry, Unlisted)] if is_open else []
        self._index: dict[str, list[Output]] | None = None

    @property
    def outputs(self) -> Sequence[Output]:
        if not self.unlisted:
            return cast("list[Output]", self.entries)
        return [entry for entry in self.entries if isinstance(entry, Output)]

    @property
    def values(self) -> list[Trace]:
        return [entry.trace if isinstance(entry, Output) else entry.whole for entry in self.entries]

    @property
    def placed_values(self) -> list[Trace]:
        """For pairing by position: those whose place is in doubt are guesses, with a gap."""
        values, doubt = self.values, None
        for place, entry in enumerate(self.entries):
            if doubt := doubt or (entry.misplaces if isinstance(entry, Output) else None):
                values[place] = stand_in(values[place], values[place].fingerprint, GUESSED)
                values[place].gap = doubt
        return values

    def named(self, folded: str) -> Sequence[Output]:
        """The listed columns whose name, in lower case, is this."""
        if self._index is None:
            outputs = self.outputs
            self._index = {output.name.lower(): [output] for output in outputs}
            if len(self._index) < len(outputs):
                self._index = {}
                for output in outputs:
                    self._index.setdefault(output.name.lower(), []).append(output)
        return self._index.get(folded, ())

    def with_entries(self, entries: Sequence[Entry]) -> "Relation":
        return Relation(entries, self.rows, self.tables)

    def shaped(self, steps: Sequence[Trace]) -> "Relation":
        return Relation(self.entries, shaped(self.rows, steps), self.tables) if steps else self

    def as_row(self) -> Trace:
        """One row as a struct."""
        row = struct({output.name: output.trace for output in self.outputs})
        if not self.unlisted:
            return row
        whole = derive(row.fingerprint, [*row.inputs, *[(COMPUTED, run.whole) for run in self.unlisted]])
        whole.fields = row.fields
        if len(self.unlisted) == 1:
            whole.other_field = lambda name: self.unlisted[0].supply(name, name)
        return whole

    def by_position(self, width: int, exact: bool = True) -> list[Trace]:
        """The first `width` values. Those that fall in or between unlisted runs are behind their gap.

        Those after the last run can be placed only if `width` is the exact width.
        """
        values = self.placed_values
        if not self.unlisted:
            return values[:width]
        runs = [index for index, entry in enumerate(self.entries) if isinstance(entry, Unlisted)]
        head, tail = values[: runs[0]], values[runs[-1] + 1 :] if exact else []
        middle = derive("somewhere", [(COPY, run.whole) for run in self.unlisted])
        hidden = [derive(f"#{n}", [(COPY, middle)]) for n in range(width - len(head) - len(tail))]
        return (head + hidden + tail)[:width]


def row_step(
    hop: Hop,
    label: str,
    values: Sequence[Trace],
    describe: Callable[[], str] | None = None,
    line: int | None = None,
) -> Trace:
    """A clause that shapes rows, and the values that it looks at."""
    step = derive(label, [(hop, value) for value in values])
    step.describe = describe
    step.line = line
    step.clause = SUBTYPES[hop & SUBTYPE_BITS]
    return step


def shaped(rows: Trace, steps: Sequence[Trace]) -> Trace:
    """Rows after some clauses. With none they are the same rows, so a pass-through CTE changes nothing."""
    if not steps:
        return rows
    if all(step.clause is Subtype.FILTER for step in steps):
        steps = sorted(steps, key=fingerprint_of)
    return derive("rows", [(COPY, rows), *[(COPY, step) for step in steps]])


def fingerprint_of(trace: Trace) -> str:
    return trace.fingerprint
