"""Cursors and prepared statements, and the rows that they give."""

from typing import TYPE_CHECKING

from lineage_assets.model.definition import GapKind
from lineage_assets.sql.flow.relation import Relation
from lineage_assets.sql.memory import unite
from lineage_assets.sql.query.reading import opaque
from lineage_assets.sql.query.scope import Scope
from lineage_assets.sql.script import calls
from lineage_assets.sql.script.into import into_clause
from lineage_assets.sql.text.fragment import Fragment
from lineage_assets.sql.text.repairs import QUERY_STARTS

if TYPE_CHECKING:
    from lineage_assets.sql.script.interpreter import Interpreter


def open_cursor(interpreter: "Interpreter", rest: Fragment, scope: Scope) -> None:
    """OPEN a cursor, or PREPARE a statement."""
    at = rest.find(("FOR", "FROM", "AS"))
    if at is None:
        return interpreter.variables.bind_cursor(rest, scope)
    interpreter.variables.set_cursor(".".join(rest[:at].name_parts()[:1]).lower(), rest[at + 1 :])
    if rest.word(at) == "FOR" and interpreter.running:  # A caller may be the one who fetches.
        interpreter.give_back(rows_of(interpreter, rest[at + 1 :], scope), scope)
    return None


def fetch(interpreter: "Interpreter", rest: Fragment, scope: Scope) -> None:
    at = rest.find(("INTO",))
    if at is None:
        return
    targets, edit = into_clause(rest, at)
    name = rest[edit.start - 1 : edit.start]
    if name.value(0).lower() in interpreter.variables.cursors:
        rows = rows_of(interpreter, name, scope)
    else:
        message = f"The cursor {name.text} is opened elsewhere. Give the code that opens it too."
        rows = opaque(scope.reading.gap(GapKind.OPAQUE_CODE, message, None), "cursor")
    interpreter.variables.assign_row(targets, rows, scope)


def rows_of(interpreter: "Interpreter", source: Fragment, scope: Scope) -> Relation:
    """A query, dynamic or not, or a cursor by name."""
    while source.word(0) == "(" and source.after_brackets(0) == len(source):
        source = source.inside(0)
    for _ in range(2):  # A cursor can be declared over a prepared statement.
        if source.word(1) in ("", "(") and (query := interpreter.variables.cursor(source.value(0), scope)):
            interpreter.variables.bind_cursor(source, scope)
            source = query
    if source.word(0) in (*QUERY_STARTS, "INSERT", "UPDATE", "DELETE"):
        return interpreter.variables.rows(source, scope)
    if source.word(0) == "CALL":
        return unite(calls.call(interpreter, source, scope) or [Relation([])])
    return unite(calls.dynamic(interpreter, source, scope) or [Relation([])])
