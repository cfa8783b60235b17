"""PIVOT, UNPIVOT and MATCH_RECOGNIZE: operators that rebuild a relation's columns."""

import itertools
from collections.abc import Iterable, Sequence

from sqlglot import exp

from lineage_assets.model.definition import Gap, GapKind
from lineage_assets.sql.flow.relation import Entry, Output, Relation, Unlisted, row_step, shaped
from lineage_assets.sql.flow.trace import (
    CHOSEN,
    CONDITIONAL,
    COPY,
    FILTER,
    GROUP_BY,
    SORT,
    Hop,
    Trace,
    derive,
    unknown,
)
from lineage_assets.sql.query.columns import resolve_column
from lineage_assets.sql.query.expressions import trace_expression, trace_step
from lineage_assets.sql.query.scope import Scope, Source
from lineage_assets.sql.query.stars import is_star, star_entries, without
from lineage_assets.sql.text.parsing import spelled
from lineage_assets.sql.text.query_repairs import ALIASED_VALUE


def pivoted(node: exp.Expr, source: Source, outer: Scope) -> Source:
    scope = (outer.parent or outer).child()
    scope.start_over(source)
    return _result(node, scope, source)


def apply_pivots(nodes: Sequence[exp.Expr], scope: Scope) -> Source:
    """Operators that follow a join apply to all of it."""
    for node in nodes:
        scope.start_over(_result(node, scope, scope.sources[0]))
    return scope.sources[0]


def _result(node: exp.Expr, scope: Scope, source: Source) -> Source:
    fields = node.args.get("fields") or []
    if node.args.get("unpivot"):
        values = [name for item in node.expressions for name in _items(item)]
        keeps_nulls = bool(node.args.get("include_nulls"))
        relation = _unpivot(node, fields[0].expressions, [fields[0].this], values, keeps_nulls, scope)
    else:
        relation = _pivot(node, node.expressions, fields, scope)
    return _aliased(relation, node, source, scope)


def _aliased(relation: Relation, node: exp.Expr, source: Source, scope: Scope) -> Source:
    alias = node.args.get("alias")
    if not isinstance(alias, exp.TableAlias):
        return Source(source.name, relation, source.aliased)
    if names := alias.columns:
        values = relation.by_position(len(names))
        named = [
            Output(name.name, value, scope.reading.line(name))
            for name, value in zip(names, values, strict=False)
        ]
        relation = relation.with_entries(
            [*named, *([] if relation.unlisted else relation.entries[len(names) :])]
        )
    return Source((scope.reading.name(alias.this),), relation, aliased=True)


def pivot_statement(node: exp.Expr, scope: Scope) -> Relation:
    """DuckDB's `PIVOT t ON ... USING ...` and `UNPIVOT t ON ... INTO ...`."""
    if not node.args.get("unpivot"):
        return _pivot(node, node.args.get("using") or [exp.Count(this=exp.Star())], node.expressions, scope)
    into = node.args.get("into")
    label = into.this if into else exp.to_identifier("name")
    values = into.expressions if into else [exp.to_identifier("value")]
    return _unpivot(node, node.expressions, [label], values, False, scope)


def _items(node: exp.Expr) -> list[exp.Expr]:
    return list(node.expressions) if isinstance(node, exp.Tuple) else [node.unnest()]


def _column_names(nodes: Iterable[exp.Expr]) -> frozenset[str]:
    return frozenset(column.name.lower() for node in nodes for column in node.find_all(exp.Column))


def _pivot(
    node: exp.Expr, aggregates: Sequence[exp.Expr], fields: Sequence[exp.Expr], scope: Scope
) -> Relation:
    reading = scope.reading
    key_nodes = [field.this if isinstance(field, exp.In | exp.Alias) else field for field in fields]
    keys = [trace_expression(key, scope) for key in key_nodes]
    measures = [trace_expression(aggregate, scope) for aggregate in aggregates]
    kept: list[Entry]
    if group := node.args.get("group"):
        kept = [
            Output(key.name, trace_expression(key, scope), reading.line(key)) for key in group.expressions
        ]
    else:
        kept = without(scope.star(), _column_names([*key_nodes, *aggregates]))

    cells = _cells(node, aggregates, fields, keys, measures, scope)
    step = row_step(GROUP_BY, "pivot", Relation(kept).values, lambda: "PIVOT", reading.line(node))

    def also_groups(trace: Trace) -> Trace:
        step.inputs.append((GROUP_BY, trace))
        return trace

    kept = [entry.mapped(also_groups) if isinstance(entry, Unlisted) else entry for entry in kept]
    return Relation([*kept, *cells], shaped(scope.rows, [step]), scope.tables)


def _cells(
    node: exp.Expr,
    aggregates: Sequence[exp.Expr],
    fields: Sequence[exp.Expr],
    keys: Sequence[Trace],
    measures: Sequence[Trace],
    scope: Scope,
) -> list[Entry]:
    reading = scope.reading
    default = spelled(node.args["default_on_null"]) if node.args.get("default_on_null") else ""

    def cell(label: str, chosen: Sequence[Trace]) -> Trace:
        inputs: list[tuple[Hop, Trace]] = [(COPY, measure) for measure in chosen]
        trace = derive(f"pivot {label} {default}", inputs + [(CONDITIONAL, k) for k in keys])
        trace.describe = lambda: _pivot_text(aggregates, fields, scope)
        trace.line = reading.line(aggregates[0])
        return trace

    def by_name(name: str, stored: str) -> Trace:
        suffixes = [
            f"_{aggregate.alias or reading.script.render(aggregate)}".lower() for aggregate in aggregates
        ]
        chosen = [m for m, suffix in zip(measures, suffixes, strict=True) if name.lower().endswith(suffix)]
        return cell(name.lower(), chosen or measures)

    if keys and all(_is_listed(field) for field in fields):
        return [
            Output(name, cell(label, [measures[index]]), reading.line(aggregates[0]), named=False)
            for name, label, index in _cell_names(node, aggregates, fields, scope)
        ]
    if keys:
        message = (
            "The columns of this PIVOT depend on the data. List its values, or give the result's columns."
        )
        tables = tuple(sorted(scope.tables, key=lambda ref: ref.sort_key))
        gap = Gap(GapKind.UNKNOWN_SCHEMA, message, line=reading.line(node), sources=tables)
        return [Unlisted(by_name, unknown(gap, "pivot", [(COPY, cell("", measures))]), scope.tables)]
    return [Output(a.alias or reading.script.render(a), m) for a, m in zip(aggregates, measures, strict=True)]


def _pivot_text(aggregates: Sequence[exp.Expr], fields: Sequence[exp.Expr], scope: Scope) -> str:
    render = scope.reading.script.render
    return f"PIVOT ({', '.join(map(render, aggregates))} FOR {' '.join(map(render, fields))})"


def _is_listed(field: exp.Expr) -> bool:
    values = field.expressions if isinstance(field, exp.In) else []
    return bool(values) and not any(value.find(exp.PivotAny, exp.Query) for value in values)


def _cell_names(
    node: exp.Expr, aggregates: Sequence[exp.Expr], fields: Sequence[exp.Expr], scope: Scope
) -> list[tuple[str, str, int]]:
    """Each new column's name, the values that pick it, and which aggregate fills it."""
    reading, family = scope.reading, scope.reading.rules.family
    size = len(aggregates)
    for field in fields:
        size *= len(field.expressions)
    reading.script.budget.spend(size * 10)
    names = []
    for values in itertools.product(*(field.expressions for field in fields)):
        stem = "_".join(_value_name(value, family) for value in values)
        label = " ".join(spelled(_unaliased(value)) for value in values)
        for index, aggregate in enumerate(aggregates):
            suffix = aggregate.alias if len(aggregates) > 1 or family not in ("spark", "hive") else ""
            suffix = suffix or (reading.script.render(aggregate).lower() if len(aggregates) > 1 else "")
            parts = (suffix, stem.lstrip("_")) if family == "bigquery" and suffix else (stem, suffix)
            names.append(("_".join(part for part in parts if part), label, index))
    return names


def _value_name(value: exp.Expr, family: str) -> str:
    if isinstance(value, exp.Alias):
        return value.alias
    if isinstance(value, exp.Anonymous) and value.name == ALIASED_VALUE:
        return str(value.expressions[1].name)
    if isinstance(value, exp.Tuple):
        return "_".join(_value_name(item, family) for item in value.expressions)
    if value.is_string and family in ("snowflake", "oracle"):
        return f"'{value.name}'"
    if isinstance(value, exp.Neg):
        return f"minus_{value.name}" if family == "bigquery" else f"-{value.name}"
    return f"_{value.name}" if value.is_number and family == "bigquery" else value.name or spelled(value)


def _unpivot(
    node: exp.Expr,
    groups: Sequence[exp.Expr],
    labels: Sequence[exp.Expr],
    values: Sequence[exp.Expr],
    keeps_nulls: bool,
    scope: Scope,
) -> Relation:
    """Each value column takes one column of every group. The label says which group, so all steer it."""
    reading = scope.reading
    rows, used, hidden = _unpivoted(groups, scope)
    shown = f"UNPIVOT ({', '.join(reading.script.render(group.copy()) for group in groups)})"

    def column(name: exp.Expr, trace: Trace) -> Output:
        trace.describe, trace.line = lambda: shown, reading.line(node)
        stored = reading.name(name.this if isinstance(name, exp.Column) else name).stored
        return Output(name.name, trace, trace.line, stored)

    cells = [cell for row in rows for cell in row]
    names = " ".join([*sorted(used), *(group.alias for group in groups)])
    label = [
        column(item, derive(names, [(CONDITIONAL, c) for c in cells]))
        for name in labels
        for item in _items(name)
    ]
    taken = [
        column(name, derive("unpivot", [(CHOSEN, row[n]) for row in rows if n < len(row)]))
        for n, name in enumerate(values)
    ]
    kept = [
        entry.only(lambda name: not any(run.admits(name) for run in hidden), "")
        if isinstance(entry, Unlisted)
        else entry
        for entry in without(scope.star(), frozenset(used))
    ]
    values_first = node.args.get("value_columns_first") or reading.rules.family == "bigquery"
    added = [*taken, *label] if values_first else [*label, *taken]
    step = row_step(
        FILTER, f"unpivot {len(rows)}", [] if keeps_nulls else cells, lambda: shown, reading.line(node)
    )
    return Relation([*kept, *added], shaped(scope.rows, [step]), scope.tables)


def _unpivoted(
    groups: Sequence[exp.Expr], scope: Scope
) -> tuple[list[list[Trace]], set[str], list[Unlisted]]:
    """The values of each group, and the listed and unlisted columns that they use up."""
    rows: list[list[Trace]] = []
    used = set(_column_names(group for group in groups if not group.find(exp.Columns, exp.Star)))
    hidden: list[Unlisted] = []
    for group in groups:
        items = _items(group.this if isinstance(group, exp.Alias) else group)
        if len(items) == 1 and is_star(items[0]):
            matched = Relation(star_entries(items[0], scope, trace_expression))
            rows += [[value] for value in matched.values]
            used.update(output.name.lower() for output in matched.outputs)
            hidden += matched.unlisted
        else:
            rows.append([trace_expression(item, scope) for item in items])
    return rows, used, hidden


def match_recognize(node: exp.Expr, scope: Scope) -> None:
    reading, args = scope.reading, node.args
    source = Source((), Relation(scope.star(), scope.rows, scope.tables))
    variables = [item.alias for item in args.get("define") or ()] + [
        c.table for c in node.find_all(exp.Column)
    ]
    for variable in variables:
        scope.by_name.setdefault(variable.lower(), [source])
    partition = [
        resolve_column(key, scope) for key in args.get("partition_by") or () if isinstance(key, exp.Column)
    ]
    keys = [trace_expression(key, scope) for key in args.get("partition_by") or ()]
    order = [trace_expression(args["order"], scope)] if args.get("order") else []
    conditions = [trace_expression(item.this, scope) for item in args.get("define") or ()]
    steering = [(CONDITIONAL, trace) for trace in (*keys, *order, *conditions)]
    measures = []
    for item in (
        measure.this if isinstance(measure, exp.MatchRecognizeMeasure) else measure
        for measure in args.get("measures") or ()
    ):
        value = derive("measure", [(CHOSEN, trace_step(item.unalias(), item, scope)), *steering])
        measures.append(Output(item.alias_or_name, value, reading.line(item)))
    label = " ".join(node.text(key) for key in ("pattern", "rows", "after"))
    steps = [
        row_step(GROUP_BY, "partition", keys),
        row_step(SORT, "order", order),
        row_step(
            FILTER,
            label,
            conditions,
            lambda: f"MATCH_RECOGNIZE PATTERN ({node.text('pattern')})",
            reading.line(node),
        ),
    ]
    kept = scope.star() if node.text("rows").upper().startswith("ALL") else partition
    relation = Relation([*kept, *measures], shaped(scope.rows, steps), scope.tables)
    scope.aggregated = False
    scope.start_over(_aliased(relation, node, scope.sources[0], scope))


def _unaliased(value: exp.Expr) -> exp.Expr:
    is_repaired = isinstance(value, exp.Anonymous) and value.name == ALIASED_VALUE
    inner: exp.Expr = value.expressions[0] if is_repaired else value.unalias()
    return inner
