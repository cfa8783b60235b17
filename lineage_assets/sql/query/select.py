"""Resolves a SELECT, clause by clause in the order in which a database applies them."""

import re
from collections.abc import Sequence
from dataclasses import replace

from sqlglot import exp

from lineage_assets.model.definition import GapKind
from lineage_assets.sql.flow.relation import Entry, Output, Relation, Unlisted, row_step, shaped
from lineage_assets.sql.flow.shape import shape_of
from lineage_assets.sql.flow.trace import (
    CHOSEN,
    COMPUTED,
    EXPANDS,
    FILTER,
    GUESSED,
    JOIN,
    Trace,
    constant,
    derive,
    unknown,
)
from lineage_assets.sql.query.aliases import pending_aliases
from lineage_assets.sql.query.clauses import after_select, apply_filter, group_rows
from lineage_assets.sql.query.columns import resolve_column
from lineage_assets.sql.query.expressions import trace_expression, trace_step
from lineage_assets.sql.query.functions import function_name
from lineage_assets.sql.query.pivots import apply_pivots, match_recognize
from lineage_assets.sql.query.reading import opaque
from lineage_assets.sql.query.scope import Aliases, Scope
from lineage_assets.sql.query.sources import add_from_item, add_joins, add_lateral_views
from lineage_assets.sql.query.stars import is_star, star_entries, struct_entries, without
from lineage_assets.sql.query.table_functions import generator_columns
from lineage_assets.sql.query.walk import unwrap
from lineage_assets.sql.text.parsing import spelled

_READ = frozenset(
    (
        "with_ kind expressions distinct into from_ exclude match laterals joins connect pivots prewhere "
        "where group having qualify windows distribute sort cluster order limit offset sample "
        "operation_modifiers hint locks settings format options for_"
    ).split()
)


def resolve_select(node: exp.Select, outer: Scope) -> Relation:
    scope = _from_clause(node, outer)
    args = node.args
    if connect := args.get("connect"):
        scope.hierarchy = trace_expression(connect, scope)
        step = row_step(
            JOIN, "connect", [scope.hierarchy], scope.reading.describe(connect), scope.reading.line(connect)
        )
        scope.rows = shaped(scope.rows, [step])
    scope.first_own_serial = constant("").serial
    _where(node, scope)
    result = Relation(select_list(node.expressions, scope))
    if scope.expansions:
        scope.rows = shaped(scope.rows, [row_step(EXPANDS, "expands", scope.expansions)])
    group_rows(node, result, scope)
    for window in args.get("windows") or ():  # Even one that is not used reads its columns.
        for part in window.iter_expressions():
            trace_expression(part, scope)
    after_select(node, result, scope)
    for key in (key for key, value in args.items() if value and key not in _READ):
        gap = scope.reading.gap(
            GapKind.UNSUPPORTED, f"The {key} clause is not supported.", node, scope.tables
        )
        scope.rows = shaped(scope.rows, [unknown(gap, key)])
    entries = result.entries
    is_value_table = args.get("kind") == "VALUE" and not scope.correlated and not result.unlisted
    if is_value_table and (shape := shape_of(result.values[0], "bigquery")) and shape.fields:
        entries = struct_entries(result.values[0], node, scope)
    if excluded := args.get("exclude"):
        entries = without(entries, frozenset(name.name.lower() for name in excluded))
    return Relation(entries, scope.rows, scope.tables)


def _from_clause(node: exp.Select, outer: Scope) -> Scope:
    scope = outer.child()
    scope.select = node
    args = node.args
    if source := args.get("from_"):
        add_joins(add_from_item(source.this, scope), args.get("joins") or (), scope)
    if laterals := args.get("laterals"):
        add_lateral_views(laterals, scope)
    if pivots := args.get("pivots"):
        apply_pivots(pivots, scope)
    if pattern := args.get("match"):
        match_recognize(pattern, scope)
    if sample := args.get("sample"):
        scope.rows = shaped(
            scope.rows, [row_step(FILTER, spelled(sample), [], scope.reading.describe(sample))]
        )
    return scope


def _where(node: exp.Select, scope: Scope) -> None:
    rules = scope.reading.rules
    if rules.aliases_in_where:
        scope.alias_rule = Aliases.FIRST if rules.family == "clickhouse" else Aliases.LATERAL
    scope.looks_ahead = True
    for key in ("prewhere", "where"):
        if clause := node.args.get(key):
            apply_filter(clause.this, "WHERE", scope)
    scope.looks_ahead = rules.forward_aliases
    scope.aliases, scope.pending_aliases, scope.aggregated = {}, None, False


def select_list(items: Sequence[exp.Expr], scope: Scope) -> list[Entry]:
    reading, rules = scope.reading, scope.reading.rules
    scope.alias_rule = Aliases.LATERAL if rules.lateral_aliases else Aliases.HIDDEN
    if rules.family == "clickhouse":
        scope.alias_rule = Aliases.FIRST
    entries: list[Entry] = []
    has_patterns = rules.family in ("hive", "spark")
    for item in items:
        kind = type(item)
        if (
            kind is exp.Column
            and type(item.args["this"]) is exp.Identifier
            and not (has_patterns and _is_pattern(item, scope))
        ):
            found = resolve_column(item, scope)
            trace = found.trace
            if trace.member is not None and trace.describe is None:
                trace.describe, trace.line = reading.describe(item), reading.line(item)
            entries.append(Output(found.name, trace, reading.line(item), found.stored, found.named))
        elif reading.has_columns_macro and (macro := _columns_macro(item)):
            entries += _for_each_column(item, macro, scope)
        elif kind is exp.Alias and type(item.args["this"]) not in _SEVERAL:
            entries.append(_aliased(item, item.args["this"], item.args["alias"], scope))
        else:
            entries += _other_item(item, len(entries), scope)
    return entries


_SEVERAL = (exp.Star, exp.Explode)


def _is_pattern(item: exp.Expr, scope: Scope) -> bool:
    """Hive and Spark can read a quoted name as a regular expression over the columns."""
    return scope.reading.rules.family in ("hive", "spark") and item.name.endswith((".+", ".*"))


def _aliased(item: exp.Expr, value: exp.Expr, alias: exp.Expr, scope: Scope) -> Output:
    reading = scope.reading
    text, stored = reading.name(alias)
    if reading.rules.forward_aliases:
        pending_aliases(scope).pop(text.lower(), None)
        scope.aliases.pop(text.lower(), None)
    trace = trace_step(value, item, scope)
    is_own_step = trace.serial > scope.first_own_serial and type(value) is not exp.Column and trace.line
    output = Output(text, trace, trace.line if is_own_step else reading.line(item), stored)
    if reading.case_matters:
        output.name = stored
    scope.aliases[text.lower()] = output
    return output


def _other_item(item: exp.Expr, position: int, scope: Scope) -> Sequence[Entry]:
    reading = scope.reading
    value = item.this if isinstance(item, exp.Alias | exp.Aliases) else item
    if is_star(value):
        return star_entries(value, scope, trace_expression)
    if type(item) is exp.Column and _is_pattern(item, scope):
        message = "A name that is a pattern is not supported. List the columns instead."
        gap = reading.gap(GapKind.UNSUPPORTED, message, item, scope.tables)
        return opaque(gap, item.name, tables=scope.tables).entries
    if (generated := _generated(item, value, scope)) is not None:
        scope.aliases.update((e.name.lower(), e) for e in generated if isinstance(e, Output))
        return generated
    if isinstance(item, exp.Alias):
        return [_aliased(item, value, item.args["alias"], scope)]
    if reading.rules.family == "tsql" and isinstance(item, exp.EQ) and item.this.is_string:
        return [_aliased(item, item.expression, item.this, scope)]
    name = _default_name(item, scope)
    trace = trace_step(item, item, scope)
    return [Output(name or f"_col{position}", trace, reading.line(item), named=bool(name))]


def _generated(item: exp.Expr, call: exp.Expr, scope: Scope) -> Sequence[Entry] | None:
    """An item that gives several columns: a generator in Spark and Hive, UNNEST of a struct in DuckDB."""
    family = scope.reading.rules.family
    names = item.expressions if isinstance(item, exp.Aliases) else []
    if isinstance(call, exp.QueryTransform):
        message = "TRANSFORM runs a script, which is not read. Declare this step's lineage."
        gap = scope.reading.gap(GapKind.OPAQUE_CODE, message, call, scope.tables)
        script = unknown(
            gap, spelled(call), [(COMPUTED, trace_expression(e, scope)) for e in call.expressions]
        )
        schema = call.args.get("schema")
        named = [column.name for column in schema.expressions] if schema else ["key", "value"]
        return [Output(name, derive(name, [(COMPUTED, script)])) for name in named]
    if family == "duckdb" and isinstance(call, exp.Explode):
        value = trace_expression(call.this, scope)
        shape = shape_of(value, "duckdb")
        recursive = any(option.name.lower() in ("recursive", "max_depth") for option in call.expressions)
        if (shape.fields and (recursive or not shape.in_array)) if shape else recursive:
            scope.expansions += [value] if shape is None or shape.in_array else []
            return struct_entries(value, call, scope)
        if item is call and value.source is not None and shape is None:
            message = "If this is a struct, UNNEST gives a column for each field. Give an alias, or its type."
            gap = scope.reading.gap(GapKind.UNKNOWN_SCHEMA, message, call, scope.tables)
            scope.expansions.append(element := unknown(gap, "unnest", [(CHOSEN | GUESSED, value)]))
            return [Output("unnest", element, named=False, misplaces=gap)]
    if isinstance(item, exp.Alias) or not (names or family in ("spark", "hive")):
        return None
    return generator_columns(call, [name.name for name in names], scope, in_select=True)


def _default_name(item: exp.Expr, scope: Scope) -> str | None:
    """The name that the database gives an item with no alias, where its rule is plain."""
    node, family = unwrap(item), scope.reading.rules.family
    like_postgres = family in ("postgres", "redshift")
    while like_postgres and isinstance(
        node, exp.Cast | exp.Window | exp.Filter | exp.WithinGroup | exp.Bracket
    ):
        node = unwrap(node.this)
    if isinstance(node, exp.Column) or (
        isinstance(node, exp.Dot) and isinstance(node.expression, exp.Identifier)
    ):
        return node.name if not node.name.isdigit() else None
    if family == "spark" and node.args.get("variant_extract"):
        keys = [step.name for step in node.expression.expressions if isinstance(step, exp.JSONPathKey)]
        return keys[-1] if keys else None
    if isinstance(node, exp.DynamicIdentifier) and (text := scope.reading.constant(node.this)):
        return scope.reading.identifiers(text)[-1].name
    if not like_postgres or not isinstance(node, exp.Func) or isinstance(node, exp.Binary):
        return None
    start, end = node.meta_get("start"), node.meta_get("end")
    return function_name(node) if start is None else scope.reading.text[start : end + 1].lower()


def _columns_macro(item: exp.Expr) -> exp.Columns | None:
    if isinstance(item, exp.Apply):
        return None
    nodes = item.walk(prune=lambda node: isinstance(node, exp.Query))
    return next((n for n in nodes if isinstance(n, exp.Columns) and not n.args.get("unpack")), None)


def _for_each_column(item: exp.Expr, macro: exp.Columns, scope: Scope) -> list[Entry]:
    """`MAX(COLUMNS('x'))` is one item for each column that matches."""
    value = item.this if isinstance(item, exp.Alias) else item
    if value is not macro and scope.reading.rules.family == "clickhouse":  # There they become arguments.
        return [
            _aliased(item, value, item.args.get("alias") or exp.to_identifier(function_name(value)), scope)
        ]

    def applied(column: Trace) -> Trace:
        scope.current_column = column
        trace = column if value is macro else trace_step(value, item, scope)
        scope.current_column = None
        return trace

    entries: list[Entry] = []
    for entry in star_entries(macro, scope, trace_expression):
        if isinstance(entry, Unlisted):
            entries.append(entry.mapped(applied).only(lambda _: not item.alias, item.alias))
        else:
            name = _substituted(item.alias, macro, entry.name) if item.alias else entry.name
            entries.append(replace(entry, name=name, trace=applied(entry.trace), stored=None))
    return entries


def _substituted(alias: str, macro: exp.Columns, name: str) -> str:
    """In `COLUMNS('(.*)_id') AS "\\1_key"`, the alias takes groups of the match."""
    match = re.search(macro.name, name) if macro.this.is_string else None
    groups = [name, *(group or "" for group in match.groups())] if match else [name]
    return re.sub(r"\\(\d)", lambda ref: groups[int(ref[1])] if int(ref[1]) < len(groups) else "", alias)
