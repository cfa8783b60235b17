"""Declarations, assignments, cursors and INTO: how values get into variables."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

from sqlglot import exp

from lineage_assets.sql.flow.relation import Output, Relation
from lineage_assets.sql.flow.trace import (
    CHOSEN,
    COMPUTED,
    CONDITIONAL,
    COPY,
    Trace,
    constant,
    derive,
    member,
    struct,
)
from lineage_assets.sql.limits import LimitError
from lineage_assets.sql.memory import Notes, Variable
from lineage_assets.sql.query.columns import field as field_of
from lineage_assets.sql.query.columns import variable
from lineage_assets.sql.query.scope import Scope
from lineage_assets.sql.query.walk import scalar
from lineage_assets.sql.script.nodes import Trigger
from lineage_assets.sql.statements.execute import execute, named_target
from lineage_assets.sql.statements.session import Session
from lineage_assets.sql.statements.strings import possible_texts
from lineage_assets.sql.text.fragment import Edit, Fragment
from lineage_assets.sql.text.lexer import Kind
from lineage_assets.sql.text.parsing import UnparsedError

ASSIGNS = (":=", "=", "+=", "-=", "*=", "/=")
STATUS_NAMES = (
    "found not_found row_count sqlstate sqlerrm sqlcode sqlrowcount sqlfound sqlnotfound sqlid "
    "activity_count inserting updating deleting tg_op tg_name tg_when tg_level tg_table_name "
    "tg_table_schema tg_relname tg_argv"
).split()

_QUERY = ("SELECT", "WITH", "SEL", "VALUES")


@dataclass(frozen=True, slots=True)
class Cursor:
    """A cursor or a prepared statement. Its query is resolved when it is used."""

    query: Fragment
    parameters: Sequence[str]
    unit: int


@dataclass
class Variables:
    session: Session
    cursors: dict[str, Cursor] = field(default_factory=dict)
    records: dict[str, list[str] | None] = field(default_factory=dict)
    """The variables that hold a row, with its columns where the declaration gives them."""
    types: dict[str, list[str]] = field(default_factory=dict)
    """The fields of each declared record type."""
    trigger: Trigger | None = None
    """In a trigger, assigning to a field of NEW writes to the table."""

    def rows(self, query: Fragment, scope: Scope) -> Relation:
        return execute(query, scope, self.session) or Relation([])

    def evaluate(self, expression: Fragment, scope: Scope) -> Relation:
        """An expression, a list of them or a query, as a row."""
        if not len(expression):
            return Relation([Output("", constant("null"))])
        expression = expression.edited(_status_attributes(expression))
        return self.rows(expression if expression.word(0) in _QUERY else expression.prefixed("SELECT"), scope)

    def value(self, expression: Fragment, scope: Scope) -> Variable:
        relation = self.evaluate(expression, scope)
        plain = len(relation.entries) == 1 and not relation.tables and not relation.rows.inputs
        return Variable(
            relation.values[0] if plain else scalar(relation), scope.reading.notes, self.texts(expression)
        )

    def texts(self, expression: Fragment) -> tuple[str, ...]:
        held = self.session.memory.variables
        names = (held.get(expression.value(n).lower()) for n in range(len(expression)))
        has_literal = any(token.kind in (Kind.STRING, Kind.NUMBER) for token in expression.tokens)
        if not (has_literal or any(name and name.texts for name in names)):
            return ()
        try:
            tree = self.session.syntax.parse(f"SELECT {expression.text}")
        except (UnparsedError, LimitError):
            return ()
        return (
            possible_texts(tree, self.session.memory, self.session.holes)
            if isinstance(tree, exp.Select)
            else ()
        )

    def condition(self, test: Fragment, scope: Scope) -> Variable:
        """With no query in it, a condition depends only on the variables it names, whatever its syntax."""
        if any(token.word in _QUERY for token in test.tokens):
            return Variable(scalar(self.evaluate(test, scope)), scope.reading.notes)
        inputs = []
        for index in range(len(test)):
            if (
                test.is_name(index)
                and test.word(index - 1) != "."
                and (held := variable(test.value(index), scope))
            ):
                has_field = test.word(index + 1) == "." and test.is_name(index + 2)
                inputs.append((COMPUTED, field_of(held, test.value(index + 2), scope) if has_field else held))
            elif test.has("UPDATE (", index - 1) and (row := variable("new", scope)):
                inputs.append((COMPUTED, field_of(row, test.value(index + 1), scope)))
        words = " ".join(token.word or test.value(n) for n, token in enumerate(test.tokens))
        return Variable(derive(words, inputs), scope.reading.notes)

    def declare(self, text: Fragment, scope: Scope) -> list[str]:
        """Returns the names that it declares."""
        if text.word(0) in ("TYPE", "SUBTYPE", "PRAGMA") and text.word(1) not in ASSIGNS:
            if text.has("IS RECORD (", 2):
                self.types[text.value(1).lower()] = [item.value(0) for item in text.inside(4).split()]
            elif text.has("IS TABLE OF", 2) and (columns := self._row_type(text[4:], scope)):
                self.types[text.value(1).lower()] = columns
            return []
        if text.word(0) in ("VARIABLE", "VAR") or text.has("OR REPLACE"):
            return self.declare(text[2 if text.word(0) == "OR" else 1 :], scope)
        cursor = text[:5].find(("CURSOR", "RESULTSET"))
        if cursor is not None:
            self._declare_cursor(text, cursor)
            return []
        names: list[str] = []
        waiting: list[str] = []
        for item in text.split():
            waiting.append(item.value(0).lower())
            if len(item) > 1:  # In `a, b INT DEFAULT 0`, the type and the default are shared.
                self._declare(waiting, item, scope)
                names, waiting = names + waiting, []
        return names

    def _declare(self, names: Sequence[str], item: Fragment, scope: Scope) -> None:
        table = item[:3].find(("TABLE",))
        if table and item.word(table + 1) == "(" and item.family == "tsql":
            self.rows(item.edited([Edit(0, table + 1, f"CREATE TABLE {names[0]}")]), scope)
            return
        start = item.find((":=", "=", "DEFAULT", "FOR"), 1)
        empty = Variable(constant("null"), Notes(units={self.session.frame.unit}), ("",))
        held = empty if start is None else self.value(item[start + 1 :], scope)
        for name in names:
            self.session.memory.variables[name] = held
            self.records.pop(name, None)
            if (columns := self._row_type(item, scope)) is not None:
                self.records[name] = columns
                if columns and start is None:
                    empty_row = struct(dict.fromkeys(columns, held.trace))
                    self.session.memory.variables[name] = replace(held, trace=empty_row)

    def _row_type(self, item: Fragment, scope: Scope) -> list[str] | None:
        """The fields of the type after the first word: none if they are not known, None if it is no row."""
        at = item.find(("ROWTYPE", "RECORD"), 1)
        if at is None:
            return self.types.get(item.value(1).lower())
        table = item[1 : at - 1]
        is_table = len(table) and table.value(0).lower() not in self.cursors
        return (named_target(table, scope, self.session).columns or []) if is_table else []

    def _declare_cursor(self, text: Fragment, at: int) -> None:
        name = text.value(1 if at == 0 else 0).lower()
        start = text.until(("FOR", "IS", "DEFAULT", ":="), at)
        bracket = text[:start].find(("(",))
        parameters = [item.value(0).lower() for item in text.inside(bracket).split()] if bracket else []
        self.set_cursor(name, text[start + 1 :], parameters)

    def set_cursor(self, name: str, query: Fragment, parameters: Sequence[str] = ()) -> None:
        while query.word(0) == "(" and query.after_brackets(0) == len(query):
            query = query.inside(0)
        if len(query):
            ends = (query.find_phrase(phrase) for phrase in ("FOR UPDATE", "FOR READ", "FOR FETCH"))
            query = query[: min(end or len(query) for end in ends)]
            self.cursors[name] = Cursor(query, parameters, self.session.frame.unit)

    def cursor(self, name: str, scope: Scope) -> Fragment | None:
        found = self.cursors.get(name.lower())
        scope.reading.notes.units.update([found.unit] if found else [])
        return found.query if found else None

    def bind_cursor(self, call: Fragment, scope: Scope) -> None:
        """`name(arguments)`"""
        found = self.cursors.get(call.value(0).lower())
        if found and call.word(1) == "USING":  # Snowflake fills the query's `?` marks.
            marks = [n for n in range(len(found.query)) if found.query.word(n) == "?"]
            values = call.inside(2).split()
            query = found.query.edited(
                Edit(n, n + 1, f":{v.text.lstrip(':')}") for n, v in zip(marks, values, strict=False)
            )
            self.cursors[call.value(0).lower()] = replace(found, query=query)
        arguments = call.inside(1).split() if call.word(1) == "(" else []
        for name, argument in zip(found.parameters if found else (), arguments, strict=False):
            self.session.memory.variables[name] = self.value(argument, scope)

    def assign(self, target: Fragment, held: Variable, scope: Scope) -> None:
        """`target` is a variable, a field of one or an element of one."""
        parts = [part.lower() for part in target[: target.until(("(", "["))].name_parts()]
        if not parts:
            return
        name, variables = parts[0], self.session.memory.variables
        steering = [(CONDITIONAL, condition.trace) for condition in self.session.frame.conditions]
        trace = derive("assigned", [(COPY, held.trace), *steering]) if steering else held.trace
        before = variables.get(name)
        notes = Notes.of([held.notes, *(condition.notes for condition in self.session.frame.conditions)])
        if len(parts) > 1 and self.trigger and name in self.trigger.row_names:
            table = named_target(self.trigger.table, scope, self.session)
            table.add(
                Relation([table.column(target.name_parts()[1], held.trace, self.session.line(target.line))])
            )
        if before and target.find(("(", "[")) is not None:
            trace = derive("element", [(CHOSEN, before.trace), (CHOSEN, trace)])
        elif before and len(parts) > 1:
            trace = _with_field(before.trace, parts[1], trace)
        if before:
            notes.absorb(
                before.notes
                if len(target) > 1
                else Notes(units={min(before.notes.units)} if before.notes.units else set())
            )
        variables[name] = Variable(trace, notes, held.texts if len(parts) == 1 else ())

    def assign_row(
        self,
        targets: Sequence[Fragment],
        relation: Relation,
        scope: Scope,
        texts: Sequence[tuple[str, ...]] = (),
    ) -> None:
        """Whatever picked the row steers each variable."""
        notes = scope.reading.notes
        name = targets[0].name_parts()[0].lower() if targets and len(targets[0]) else ""
        is_row = name in self.records or len(relation.entries) > 1 or relation.unlisted
        if len(targets) == 1 and is_row and targets[0].find((".",)) is None:
            if columns := self.records.get(name):
                values = relation.by_position(len(columns))
                relation = relation.with_entries(
                    [Output(c, v) for c, v in zip(columns, values, strict=False)]
                )
            picked = [
                Output(e.name, _picked(e.trace, relation))
                if isinstance(e, Output)
                else e.mapped(lambda t: _picked(t, relation))
                for e in relation.entries
            ]
            return self.assign(targets[0], Variable(Relation(picked).as_row(), notes), scope)
        for index, (target, value) in enumerate(
            zip(targets, relation.by_position(len(targets)), strict=False)
        ):
            known = texts[index] if index < len(texts) else ()
            self.assign(target, Variable(_picked(value, relation), notes, known), scope)
        return None

    def note_found(self, rows: Relation, scope: Scope) -> None:
        if self.session.rules.family in ("postgres", "redshift"):
            self.session.memory.variables["found"] = Variable(
                scalar(rows.with_entries([])), scope.reading.notes
            )

    def assignment(self, item: Fragment, scope: Scope) -> None:
        """`target := value`, `target += value`, or `(a, b) = row`."""
        at = item.until(ASSIGNS)
        target, value = item[:at], compound_value(item, at)
        if target.word(0) == "(":
            row = value.inside(0) if value.word(0) == "(" and value.after_brackets(0) == len(value) else value
            row = row.inside(0) if row.has("( SELECT") and row.after_brackets(0) == len(row) else row
            self.assign_row(target.inside(0).split(), self.evaluate(row, scope), scope)
        elif value.word(0) == "CURSOR":
            self.set_cursor(target.value(0).lower(), value[value.until(("FOR",)) + 1 :])
        else:
            if value.has("( SELECT") or value.has("( WITH"):  # Snowflake's RESULTSET.
                self.set_cursor(target.value(0).lower(), value)
            self.assign(target, self.value(value, scope), scope)


def compound_value(item: Fragment, operator: int) -> Fragment:
    """The right side of an assignment, with `x += y` spelled out."""
    value = item[operator + 1 :]
    sign = item.word(operator)[:1]
    return (
        value.prefixed(f"{item[:operator].text} {sign}")
        if sign in ("+", "-", "*", "/") and len(value)
        else value
    )


def _picked(value: Trace, relation: Relation) -> Trace:
    return (
        scalar(relation.with_entries([Output("", value)]))
        if relation.tables or relation.rows.inputs
        else value
    )


def _with_field(row: Trace, name: str, value: Trace) -> Trace:
    kept = {key: item for key, item in (row.fields or {}).items() if key.lower() != name}
    changed = struct(
        {
            **dict.fromkeys(map(str.lower, row.fields or ()), value),
            **{k.lower(): v for k, v in kept.items()},
            name: value,
        }
    )
    if row.fields is None or row.other_field:
        changed.inputs.append((COMPUTED, row))
        changed.other_field = row.other_field or (lambda other: member(row, other))
    return changed


def _status_attributes(expression: Fragment) -> Iterator[Edit]:
    """`cursor%NOTFOUND` and `UPDATE(column)` tell the state of the program, not of any data."""
    for index in range(len(expression)):
        if expression.word(index + 1) == "%" and expression.word(index + 2) in (
            "FOUND",
            "NOTFOUND",
            "ROWCOUNT",
            "ISOPEN",
        ):
            yield Edit(index, index + 3, "NULL")
        elif expression.has("UPDATE (", index):
            yield Edit(index, expression.after_brackets(index + 1), "1 = 1")
