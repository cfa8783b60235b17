"""What a statement writes to, and how its values are matched with that table's columns."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace

from sqlglot import exp

from lineage_assets.model.dataset import DatasetKind
from lineage_assets.model.definition import Gap, GapKind
from lineage_assets.model.names import best_spelled
from lineage_assets.sql.flow.relation import Entry, Output, Relation, Unlisted
from lineage_assets.sql.flow.trace import COPY, GUESSED, Trace, constant, digest, stand_in, unknown
from lineage_assets.sql.memory import Notes, Temporary, unite
from lineage_assets.sql.query.duplicates import distinctly_named
from lineage_assets.sql.query.expressions import trace_step
from lineage_assets.sql.query.named_tables import (
    file_location,
    file_ref,
    is_temporary_name,
    names_of,
    note_doubts,
    table_parts,
    temporary_key,
)
from lineage_assets.sql.query.reading import Reading, opaque
from lineage_assets.sql.query.scope import Scope, Source
from lineage_assets.sql.statements.session import Session
from lineage_assets.sql.tables import Permanent


@dataclass(frozen=True, slots=True)
class Target:
    """A permanent table, a temporary one, or with neither, a table whose name is not known."""

    session: Session
    reading: Reading
    node: exp.Expr | None
    table: Permanent | None = None
    key: tuple[str, ...] | None = None

    @property
    def label(self) -> str:
        return self.table.ref.name if self.table else ".".join(self.key or ("the target",))

    @property
    def held(self) -> Temporary | None:
        return self.session.memory.temporaries.get(self.key) if self.key else None

    @property
    def columns(self) -> list[str] | None:
        """Every column in order, if they are known."""
        if self.table:
            return list(self.table.columns) if self.table.complete else None
        held = self.held
        return (
            [output.name for output in held.relation.outputs] if held and not held.relation.unlisted else None
        )

    @property
    def contents(self) -> Relation:
        if self.table:
            return self.table.relation(self.reading.line(self.node), self.reading.rules.case)
        if held := self.held:
            self.reading.notes.absorb(held.notes)
            return held.relation
        message = f"What {self.label} held before is not known. Give the code that fills it too."
        return opaque(Gap(GapKind.UNKNOWN_SCHEMA, message, line=self.reading.line(self.node)), self.label)

    def column(self, name: exp.Expr | str, trace: Trace, line: int | None = None) -> Output:
        """A value for a column that the statement names, in the table's own spelling."""
        text, stored = (name, name) if isinstance(name, str) else self.reading.name(name)
        line = line or self.reading.line(None if isinstance(name, str) else name)
        known = self.columns
        if found := best_spelled(stored, known or (), str):
            return Output(found[0], trace, line)
        if known is not None:
            inputs = [self.table.ref] if self.table else []
            message = f"There is no column {text} in {self.label}. Correct the SQL or the schema."
            trace = stand_in(trace, trace.fingerprint)
            trace.gap = self.reading.refuse(message, self.node, inputs)
        elif self.table:
            self.table.seen.add(text.lower())
        return Output(text, trace, line, stored)

    def by_position(self, source: Relation, names: Sequence[exp.Expr | str] | None) -> list[Entry]:
        """Matches values with a column list, or where there is none, with the table's columns."""
        listed = names or self.columns
        if listed is None:
            return self._by_own_names(source)
        values, width = source.by_position(len(listed)), len(source.outputs)
        may_be_short = not names and self.reading.rules.family in ("postgres", "redshift", "tsql")
        if width > len(listed) or (len(values) < len(listed) and not may_be_short):
            message = f"{width} values are given for the {len(listed)} columns of {self.label}."
            gap = self.reading.refuse(message, self.node, source.tables)
            paired = [[(COPY, value)] for value in values] + [[]] * len(listed)
            return [
                self.column(name, unknown(gap, "width", value))
                for name, value in zip(listed, paired, strict=False)
            ]
        lines = [None if source.unlisted else output.line for output in source.outputs] + [None] * len(listed)
        return [
            self.column(name, value, line) for name, value, line in zip(listed, values, lines, strict=False)
        ]

    def by_name(self, source: Relation, only_shared: bool = False) -> list[Entry]:
        known = self.columns
        wanted = None if known is None or not only_shared else {name.lower() for name in known}
        entries: list[Entry] = [
            self.column(output.name, output.trace, output.line)
            for output in source.outputs
            if wanted is None or output.name.lower() in wanted
        ]
        if known is None or len(source.unlisted) != 1 or not only_shared:
            return [*entries, *source.unlisted]
        missing = [name for name in known if not source.named(name.lower())]
        return [*entries, *(Output(name, source.unlisted[0].supply(name, name)) for name in missing)]

    def _by_own_names(self, source: Relation) -> list[Entry]:
        if source.tables or source.unlisted or any(value.anchored for value in source.values):
            message = (
                f"The columns of {self.label} are not known, so the select list's names are used. "
                "Give its schema, or a column list."
            )
            self.reading.gap(
                GapKind.UNKNOWN_SCHEMA,
                message,
                self.node,
                source.tables.union(read.dataset for read in self.reading.notes.reads),
            )
        entries: list[Entry] = []
        for entry in source.entries:
            if isinstance(entry, Unlisted):
                entries.append(entry.mapped(lambda trace: stand_in(trace, trace.fingerprint, GUESSED)))
            elif entry.named:
                entries.append(replace(entry, trace=stand_in(entry.trace, entry.trace.fingerprint, GUESSED)))
            elif entry.trace.inputs:
                entries.append(_nameless(entry.trace))
        return entries

    def create(
        self, relation: Relation, kind: DatasetKind, types: Sequence[str | None] = (), empty: bool = False
    ) -> None:
        """Defines the table anew. An empty one teaches its columns and writes nothing."""
        relation = relation.with_entries(distinctly_named(relation.entries, self.reading, refuse=True))
        self.session.generated.pop(self.label, None)
        if self.table is None:
            return self.replace(relation)
        outputs = relation.outputs
        kinds = [*types, *(output.trace.type for output in outputs[len(types) :])]
        self.table.learn(
            {o.name: t for o, t in zip(outputs, kinds, strict=True)}, not relation.unlisted and bool(outputs)
        )
        self.table.created_as = kind
        self.session.tables.created[self.table.ref] = self.table
        self.table.units = frozenset([self.session.frame.unit] if empty else [])
        if not empty:
            self.session.write(self.table.ref, relation, self.reading, creates=True)
        return None

    def add(self, relation: Relation) -> None:
        """Adds rows, or changes some: what was there before may remain."""
        if self.key is None:
            return self.session.write(self.table.ref if self.table else None, relation, self.reading)
        before = self.contents if self.held else None
        relation = self.session.conditioned(relation, self.reading)
        return self._hold(unite([before, relation]) if before else self._over_unknown(relation))

    def _over_unknown(self, relation: Relation) -> Relation:
        """A temporary table that this code fills but did not create may have more columns."""
        return relation.with_entries([*relation.entries, *self.contents.unlisted])

    def replace(self, relation: Relation) -> None:
        if self.key is None:
            return self.add(relation)
        return self._hold(self.session.conditioned(relation, self.reading))

    def empty(self) -> None:
        if self.table:
            self.session.emptied.add(self.table.ref)
        if held := self.held:
            columns = [
                replace(output, trace=constant(digest(output.trace.fingerprint)))
                for output in held.relation.outputs
            ]
            runs = [run.mapped(lambda _: constant("null")) for run in held.relation.unlisted]
            self.reading.notes.units |= held.notes.units
            self._hold(Relation([*columns, *runs]))

    def follow(self, resolve: Callable[[], Relation]) -> None:
        """A temporary view shows what the temporary tables under it hold when it is read."""
        notes = self.reading.notes
        if self.key is None or (held := self.held) is None:
            return
        changes, latest = self.session.changes, held

        def refresh() -> Temporary:
            nonlocal changes, latest
            if changes != self.session.changes:
                changes = self.session.changes
                latest = Temporary(resolve(), Notes.of([notes]))
            return latest

        self.session.memory.temporaries[self.key] = replace(held, refresh=refresh)

    def drop(self) -> None:
        if self.key:
            self.session.memory.temporaries.pop(self.key, None)

    def computed(self, rows: Relation, formulas: Mapping[str, exp.Expr | None]) -> list[Output]:
        scope = Scope(self.reading)
        scope.add(Source((), rows, table=self.table))
        return [self.column(name, trace_step(node, node, scope)) for name, node in formulas.items() if node]

    def _hold(self, relation: Relation) -> None:
        assert self.key is not None
        if self.held and (formulas := self.session.generated.get(self.label)):
            relation = unite([relation, Relation(self.computed(relation, formulas), relation.rows)])
        self.session.changes += self.held is not None and self.held.refresh is None
        self.session.budget.spend(len(relation.entries) + len(self.reading.notes.reads) // 20)
        self.session.memory.temporaries[self.key] = Temporary(relation, Notes.of([self.reading.notes]))


def find_target(
    node: exp.Expr, reading: Reading, session: Session, creating: bool = False, temporary: bool = False
) -> Target:
    """`node` is a Table, possibly inside a column list."""
    table_node = node.this if isinstance(node, exp.Schema) else node
    parts = table_parts(table_node) or _named_by_string(table_node, reading)
    name = names_of(parts, reading)
    if not name or session.holes.dynamic_in(name[-1].text) or name[-1].text.startswith(":"):
        reading.dynamic_name(table_node)
        return Target(session, reading, table_node)
    key = temporary_key(name, reading)
    if temporary or is_temporary_name(name, reading) or (key in session.memory.temporaries and not creating):
        return Target(session, reading, table_node, key=key)
    if location := file_location(name, reading):
        return file_target(location, reading, session)
    table = session.tables.find(name, creating)
    reading.notes.units.update(() if creating else table.units)
    note_doubts(name, table.complete or creating, table_node, reading)
    return Target(session, reading, table_node, table)


def file_target(location: str, reading: Reading, session: Session) -> Target:
    return Target(session, reading, None, session.tables.file(file_ref(location, reading)))


def _named_by_string(node: exp.Expr, reading: Reading) -> list[exp.Expr]:
    call = node.this
    if not isinstance(call, exp.Expr) or (
        isinstance(call, exp.Anonymous) and call.name.lower() != "identifier"
    ):
        return []
    text = reading.constant(next(iter(call.iter_expressions()), call))
    return reading.identifiers(text) if text else []


def _nameless(value: Trace) -> Unlisted:
    """A value that fills some column of the target, it is not known which."""
    return Unlisted(lambda *_: value, value, admits=lambda _: False)
