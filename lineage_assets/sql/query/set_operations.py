"""UNION, INTERSECT and EXCEPT, by position and by name."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from sqlglot import exp

from lineage_assets.model.definition import Gap, GapKind
from lineage_assets.sql.flow.relation import (
    Entry,
    Output,
    Relation,
    Unlisted,
    fingerprint_of,
    row_step,
    shaped,
)
from lineage_assets.sql.flow.trace import (
    COPY,
    FILTER,
    GROUP_BY,
    GUESSED,
    Trace,
    constant,
    derive,
    either,
    unknown,
    whole_tables,
)
from lineage_assets.sql.query.scope import Scope

_OWN_CLAUSES = ("with_", "order", "limit", "offset")


def resolve_set_operation(
    node: exp.Expr, outer: Scope, after_first: Callable[[Relation], None] | None = None
) -> Relation:
    """A chain is a tree as deep as it is long, so it is walked in a loop, and like operators go as one."""
    chain = [node]
    while isinstance(left := chain[-1].this, exp.SetOperation) and not any(map(left.args.get, _OWN_CLAUSES)):
        chain.append(left)
    resolve = outer.reading.script.relation
    run = [resolve(chain[-1].this, outer)]
    if after_first:
        after_first(run[0])
    operators = chain[::-1]
    for index, operator in enumerate(operators):
        run.append(resolve(operator.expression, outer))
        if index + 1 == len(operators) or _form(operators[index + 1]) != _form(operator):
            outer.reading.script.budget.spend(sum(len(branch.entries) for branch in run))
            run = [_combine(run, operator, outer)]
    return run[0]


def _form(operator: exp.Expr) -> tuple[object, ...]:
    return operator.key, *(
        operator.args.get(key) or None for key in ("distinct", "by_name", "side", "kind", "on")
    )


def _combine(branches: Sequence[Relation], operator: exp.Expr, scope: Scope) -> Relation:
    by_name = operator.args.get("by_name")
    columns = _by_name(branches, operator, scope) if by_name else _by_position(branches, operator, scope)
    keeps_first = isinstance(operator, exp.Except)
    entries: list[Entry] = []
    for entry, values in columns:
        if keeps_first:
            entries.append(entry)
        elif isinstance(entry, Unlisted):
            entries.append(_unlisted_union(entry, branches, values, operator, scope))
        else:
            trace = either(values, "union") if len(values) > 1 else derive("union", [(COPY, values[0])])
            trace.reads = entry.trace.reads
            entries.append(Output(entry.name, trace, entry.line, entry.stored, entry.named))
    is_union = isinstance(operator, exp.Union)
    distinct = operator.args.get("distinct")
    keyword = operator.key.upper() + ("" if distinct else " ALL")
    rows = derive(keyword, [(COPY, branch.rows) for branch in branches])
    if distinct or not is_union:
        compared = sorted((either(values) for _, values in columns), key=fingerprint_of)
        line = scope.reading.line(operator.expression)
        rows = shaped(
            rows, [row_step(GROUP_BY if is_union else FILTER, keyword, compared, lambda: keyword, line)]
        )
    rows.over = frozenset(table for branch in branches for table in branch.tables)
    return Relation(entries, rows, branches[0].tables if keeps_first else rows.over)


def _by_position(
    branches: Sequence[Relation], operator: exp.Expr, scope: Scope
) -> list[tuple[Entry, list[Trace]]]:
    first = branches[0]
    if first.unlisted and all(_same_columns(branch, first) for branch in branches):
        return [(first.entries[0], first.values)]
    if first.unlisted:
        return _with_unlisted_first(branches, operator, scope)
    width = len(first.entries)
    lists = []
    for branch in branches:
        values = branch.by_position(width)
        listed = len(branch.entries) - len(branch.unlisted)
        if listed > width or (listed < width and not branch.unlisted):
            message = f"The branches of this {operator.key.upper()} have {width} and {listed} columns."
            gap = scope.reading.refuse(message, operator.expression, first.tables | branch.tables)
            values = [unknown(gap, "width", [(COPY, v) for v in values[n : n + 1]]) for n in range(width)]
        lists.append(values)
    return [(entry, [values[n] for values in lists]) for n, entry in enumerate(first.entries)]


def _same_columns(branch: Relation, first: Relation) -> bool:
    """Both are `*` of one table, so they pair up whatever its columns are."""
    alone = len(branch.entries) == len(branch.unlisted) == len(first.entries) == 1
    return alone and branch.values[0].fingerprint == first.values[0].fingerprint


def _with_unlisted_first(
    branches: Sequence[Relation], operator: exp.Expr, scope: Scope
) -> list[tuple[Entry, list[Trace]]]:
    """Only the columns before the first unlisted run, or after the last, have a known position."""
    first = branches[0]
    runs = [n for n, entry in enumerate(first.entries) if isinstance(entry, Unlisted)]
    columns = []
    for n, (entry, value) in enumerate(zip(first.entries, first.values, strict=True)):
        values = [value]
        for branch in branches[1:]:
            at = n if n < runs[0] else n - len(first.entries) if n > runs[-1] else None
            crossed = (
                branch.entries if at is None else branch.entries[: at + 1] if at >= 0 else branch.entries[at:]
            )
            if (
                at is not None
                and len(crossed) == max(at + 1, -at)
                and all(isinstance(e, Output) for e in crossed)
            ):
                values.append(branch.values[at])
            else:
                values.append(_unmatched(branch, first, operator, scope))
        columns.append((entry, values))
    return columns


def _unmatched(branch: Relation, first: Relation, operator: exp.Expr, scope: Scope) -> Trace:
    """Some column of this branch, but it is not known which."""
    message = (
        f"The columns of this {operator.key.upper()} cannot be paired without the schemas of its tables."
    )
    tables = tuple(sorted(branch.tables or first.tables, key=lambda ref: ref.sort_key))
    gap = Gap(GapKind.UNKNOWN_SCHEMA, message, line=scope.reading.line(operator.expression), sources=tables)
    label = " ".join(value.fingerprint for value in branch.values)
    return unknown(gap, label, [(COPY, whole_tables(branch.tables))])


def _by_name(
    branches: Sequence[Relation], operator: exp.Expr, scope: Scope
) -> list[tuple[Entry, list[Trace]]]:
    """DuckDB and Snowflake keep every column; BigQuery's modes keep the left side's or the shared ones."""
    side, kind = operator.text("side").lower(), operator.text("kind").lower()
    outputs: dict[str, Output] = {}
    for branch in branches[:1] if side == "left" else branches:
        for output in branch.outputs:
            outputs.setdefault(output.name.lower(), output)
    if listed := operator.args.get("on"):
        outputs = {
            n.name.lower(): outputs.get(n.name.lower()) or Output(n.name, constant("null")) for n in listed
        }
    elif kind == "inner":
        outputs = {n: o for n, o in outputs.items() if all(b.named(n) or b.unlisted for b in branches)}
    columns: list[tuple[Entry, list[Trace]]] = [
        (output, [_named(branch, output.name, operator, scope) for branch in branches])
        for output in outputs.values()
    ]
    if not listed and (runs := [run for branch in branches for run in branch.unlisted]):
        any_run = replace(runs[0], admits=lambda name: any(run.admits(name) for run in runs), seen=set())
        columns.append((any_run.without(frozenset(outputs)), [run.whole for run in runs]))
    return columns


def _named(branch: Relation, name: str, operator: exp.Expr, scope: Scope) -> Trace:
    if found := branch.named(name.lower()):
        return found[0].trace
    runs = [run for run in branch.unlisted if run.admits(name)]
    if not runs:
        return constant("null")
    if len(runs) == 1 and name.lower() in runs[0].seen:
        return runs[0].supply(name, name)
    message = f"It is not known whether this branch has a column {name}. Give the schemas of its tables."
    tables = tuple(sorted(branch.tables, key=lambda ref: ref.sort_key))
    gap = Gap(GapKind.UNKNOWN_SCHEMA, message, line=scope.reading.line(operator.expression), sources=tables)
    return unknown(gap, name.lower(), [(GUESSED, runs[0].supply(name, name))] if len(runs) == 1 else [])


def _unlisted_union(
    run: Unlisted, branches: Sequence[Relation], values: Sequence[Trace], operator: exp.Expr, scope: Scope
) -> Unlisted:
    def supply(name: str, stored: str) -> Trace:
        if operator.args.get("by_name"):
            return derive("union", [(COPY, _named(branch, name, operator, scope)) for branch in branches])
        own = run.supply(name, stored)
        if all(_same_columns(branch, branches[0]) for branch in branches):
            return own
        trace = either([own, *values[1:]], "union")
        trace.reads = own.reads
        return trace

    tables = frozenset(table for branch in branches for table in branch.tables)
    return replace(run, supply=supply, whole=either(values, "union"), tables=tables)
