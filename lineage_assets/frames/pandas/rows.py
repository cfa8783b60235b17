"""What filters or orders rows, and expressions written in a string: `query` and `eval`."""

import ast
import re
from dataclasses import replace
from typing import NamedTuple

from lineage_assets.frames import relations
from lineage_assets.frames.pandas.members import method
from lineage_assets.frames.pandas.selection import with_outputs
from lineage_assets.frames.pandas.sheet import Sheet, UnfollowedError, setting
from lineage_assets.frames.pandas.table import DataFrame, Row, Series, Table, across, several, sure
from lineage_assets.frames.python.expressions import evaluate
from lineage_assets.frames.python.values import HOLE, Made, Scope, Value
from lineage_assets.frames.tracer import first_line
from lineage_assets.sql.flow.trace import COMPUTED, FILTER, GROUP_BY, SORT, Trace, derive

_PIECE = re.compile(rf"""("[^"]*"|'[^']*')|`([^`]*)`|@(\w+)|((?:[=<>]|\bin)\s*)?{HOLE.pattern}|([&|])""")


def numbered(sheet: Sheet, made: Made) -> Sheet:
    return sheet.renumbered() if setting(made.kwargs.get("ignore_index"), False) else sheet


def compared(table: Table, subset: Value) -> list[Trace]:
    if subset is None:
        return list(table.traces())
    keys = several(list(subset) if isinstance(subset, tuple) else subset)
    try:
        return [table.key(key).trace for key in sure(keys)]
    except UnfollowedError:
        return [table.run.opaque("this list of columns", [table, subset]).trace]


def sorted_by(table: Table, keys: list[Trace], label: str) -> Sheet:
    sheet = table.shaped(SORT, label, keys)
    return replace(sheet, order=tuple(dict.fromkeys([*keys, *sheet.order])))


def _options(table: Table, made: Made, *names: str) -> str:
    """For the fingerprint."""
    return made.callee.name + table.run.trace_of([made.kwargs.get(name) for name in names]).fingerprint


@method("sort_values")
def _sort_values(table: Table, made: Made) -> Value:
    if across(made):
        raise UnfollowedError
    keys = compared(table, None if isinstance(table, Series) else made.get(0, "by"))
    if (function := made.get(None, "key")) is not None:
        keys = [table.fit(table.run.apply(function, table.series(key))) for key in keys]
    return numbered(sorted_by(table, keys, _options(table, made, "ascending", "na_position")), made)


@method("sort_index")
def _sort_index(table: Table, made: Made) -> Value:
    sheet = table.state
    if made.get(None, "key") is not None:
        raise UnfollowedError
    if across(made):
        reverse = not setting(made.kwargs.get("ascending"), True)
        return sheet.holding(
            [*sorted(sheet.relation.outputs, key=lambda o: o.name, reverse=reverse), *sheet.relation.unlisted]
        )
    return numbered(sorted_by(table, sheet.labels, _options(table, made, "ascending", "level")), made)


@method("nlargest nsmallest")
def _largest(table: Table, made: Made) -> Value:
    keys = compared(table, None if isinstance(table, Series) else made.get(1, "columns"))
    result = table.like(sorted_by(table, keys, made.callee.name))
    return result.shaped(FILTER, "head", [table.fit(made.get(0, "n"))])


@method("head tail sample take")
def _some(table: Table, made: Made) -> Value:
    if across(made):
        raise UnfollowedError
    given = [table.fit(value) for value in (*made.args, *made.kwargs.values())]
    if isinstance(weights := made.get(None, "weights"), str):
        given.append(table.column(weights))
    sheet = numbered(table.shaped(FILTER, made.callee.name, given), made)
    return table.view(sheet) if made.callee.name in ("head", "tail") else sheet


@method("truncate between_time at_time")
def _by_label(table: Table, made: Made) -> Value:
    if across(made):
        raise UnfollowedError
    return table.shaped(FILTER, made.callee.name, [*table.state.labels, table.fit([made.args, made.kwargs])])


@method("xs")
def _cross_section(table: Table, made: Made) -> Value:
    if across(made) or len(table.state.index) < 2 or isinstance(made.get(0, "key"), tuple):
        raise UnfollowedError
    levels = table.levels(made.get(None, "level") or 0)
    sheet = table.shaped(FILTER, "xs", [table.fit(made.get(0, "key")), *(level.trace for level in levels)])
    return sheet.indexed(
        [o for o in sheet.index if o not in levels or made.kwargs.get("drop_level") is False]
    )


@method("dropna")
def _dropna(table: Table, made: Made) -> Value:
    if across(made):
        return replace(table.state, doubtful=frozenset(relations.names(table.state.relation)))
    label = _options(table, made, "how", "thresh")
    return numbered(table.shaped(FILTER, label, compared(table, made.get(None, "subset"))), made)


@method("dropna", Row)
def _present(table: Table, made: Made) -> Value:
    return table.state


@method("drop_duplicates")
def _distinct(table: Table, made: Made) -> Value:
    keys = compared(table, made.get(0, "subset"))
    return numbered(table.shaped(GROUP_BY, _options(table, made, "keep"), keys), made)


@method("unique", Series)
def _unique(table: Table, made: Made) -> Value:
    return table.shaped(GROUP_BY, "unique", table.traces()).indexed(())


@method("duplicated")
def _duplicated(table: Table, made: Made) -> Value:
    inputs = [(COMPUTED, key) for key in compared(table, made.get(0, "subset"))]
    order = () if made.get(1, "keep") is False else table.state.order
    return table.series(relations.windowed(_options(table, made, "keep"), inputs, order))


@method("query", DataFrame)
def _query(table: Table, made: Made) -> Value:
    try:
        [statement] = _parsed(table, made, " ")
        if not isinstance(statement[0], ast.Expr):
            raise UnfollowedError
        test = _value(table, statement[0].value, statement[1])
    except (UnfollowedError, ValueError):
        test = table.run.opaque("this query", [table, made.args]).trace
    return table.shaped(FILTER, "query", [test])


@method("eval", DataFrame)
def _eval(table: Table, made: Made) -> Value:
    result, tracer = table.like(table.state), table.run.tracer
    for statement, pieces in _parsed(table, made, "\n"):
        if isinstance(statement, ast.Expr):
            return result.series(tracer.spot().step(_value(result, statement.value, pieces)))
        if not isinstance(statement, ast.Assign) or not isinstance(target := statement.targets[0], ast.Name):
            raise UnfollowedError
        name = pieces[target.id].name if target.id in pieces else target.id
        result.state = with_outputs(
            result.state, [tracer.output(name, _value(result, statement.value, pieces))]
        )
    return result


class _Quoted(NamedTuple):
    name: str


def _parsed(table: Table, made: Made, separator: str) -> list[tuple[ast.stmt, dict[str, Value]]]:
    """As Python, in which a name of ours stands for each `@variable`, `quoted name` and hole."""
    text, pieces = made.get(0, "expr"), dict[str, Value]()
    if not isinstance(text, str) or set(made.kwargs) - {"expr", "inplace", "engine", "parser"}:
        raise UnfollowedError

    def replaced(match: re.Match[str]) -> str:
        literal, quoted, variable, before, _, sign = match.groups()
        if sign:
            return " and " if sign == "&" else " or "
        name = f"_piece{len(pieces)}"
        if variable:
            pieces[name] = evaluate(table.run.machine, ast.Name(variable), table.run.machine.scope)
        elif quoted is not None:
            pieces[name] = _Quoted(quoted)
        elif literal or before:  # A hole on the right of a comparison is taken for a value.
            pieces[name] = match[0]
        else:
            raise UnfollowedError
        return f"{before or ''} {name}".lstrip()

    lines = [line.strip() for line in _PIECE.sub(replaced, text).splitlines()]
    try:
        return [(statement, pieces) for statement in ast.parse(separator.join(lines).strip()).body]
    except (SyntaxError, ValueError, MemoryError):
        raise UnfollowedError from None


def _value(table: Table, node: ast.AST, pieces: dict[str, Value]) -> Trace:
    """Operators and functions compute from all that they are given. The rest is followed as Python."""
    if isinstance(node, ast.BoolOp | ast.BinOp | ast.UnaryOp | ast.Compare | ast.List | ast.Tuple) or (
        isinstance(node, ast.Call) and isinstance(node.func, ast.Name) and node.func.id not in pieces
    ):
        parts = [part for part in ast.iter_child_nodes(node) if part is not getattr(node, "func", None)]
        label = " ".join(
            [getattr(getattr(node, "func", None), "id", ""), *(type(part).__name__ for part in parts)]
        )
        return derive(label, [(COMPUTED, _value(table, p, pieces)) for p in parts if isinstance(p, ast.expr)])
    assert isinstance(node, ast.expr)
    machine = table.run.machine
    at = machine.at
    names = {part.id: _named(table, part.id, pieces) for part in ast.walk(node) if isinstance(part, ast.Name)}
    for part in ast.walk(node):
        ast.copy_location(
            part, ast.Pass(lineno=first_line(at[1]), end_lineno=first_line(at[1]), col_offset=0)
        )
    try:
        value = evaluate(machine, node, Scope(at[0], names=names))
    finally:
        machine.at = at
    elsewhere = isinstance(value, Series) and value.state.index is not table.state.index
    return table.fit(value.element() if elsewhere else value)


def _named(table: Table, name: str, pieces: dict[str, Value]) -> Value:
    value = pieces.get(name, _Quoted(name))
    if not isinstance(value, _Quoted):
        return value
    if value.name == "index" and "index" not in relations.names(table.state.relation):
        return table.attribute("index")
    return table.series(table.key(value.name).trace, value.name)
