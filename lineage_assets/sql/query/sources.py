"""The FROM clause: each kind of item that it can hold, and the joins between them."""

from collections.abc import Sequence
from dataclasses import replace

from sqlglot import exp

from lineage_assets.model.definition import GapKind
from lineage_assets.sql.flow.relation import Entry, Output, Relation, Unlisted, row_step
from lineage_assets.sql.flow.shape import shape_of
from lineage_assets.sql.flow.trace import (
    CHOSEN,
    COPY,
    FILTER,
    GUESSED,
    JOIN,
    Trace,
    derive,
    either,
    stand_in,
    unknown,
)
from lineage_assets.sql.query.clauses import conjuncts
from lineage_assets.sql.query.columns import among, is_listed, resolve_parts
from lineage_assets.sql.query.duplicates import distinctly_named
from lineage_assets.sql.query.expressions import trace_expression, trace_step
from lineage_assets.sql.query.named_tables import named_table, table_parts
from lineage_assets.sql.query.pivots import apply_pivots, match_recognize, pivoted
from lineage_assets.sql.query.scope import Scope, Source
from lineage_assets.sql.query.stars import is_star, star_entries, struct_entries
from lineage_assets.sql.query.table_functions import array_source, expansion_rows, function_source
from lineage_assets.sql.text.parsing import spelled


def add_from_item(node: exp.Expr, scope: Scope) -> list[Source]:
    """Adds an item, or a tree of joined ones, to the scope, and leaves its rows in `scope.rows`."""
    while isinstance(node, exp.Final | exp.Stream):
        node = node.this
    if _is_join_tree(node) and not node.args.get("alias") and not node.args.get("pivots"):
        outer, scope.nearest = scope.nearest, len(scope.sources)
        sources = add_from_item(node.this, scope)
        scope.nearest = outer
    else:
        source = _source(node, scope)
        for pivot in node.args.get("pivots") or ():
            source = pivoted(pivot, source, scope)
        sources = [scope.add(source)]
        scope.rows = source.relation.rows
        if sample := node.args.get("sample") or node.args.get("version") or node.args.get("when"):
            step = row_step(
                FILTER, spelled(sample), [], scope.reading.describe(sample), scope.reading.line(node)
            )
            scope.rows = derive("rows", [(COPY, scope.rows), (COPY, step)])
    if laterals := node.args.get("laterals"):
        sources += add_lateral_views(laterals, scope)
    return add_joins(sources, node.args.get("joins") or (), scope)


def _is_join_tree(node: exp.Expr) -> bool:
    while isinstance(node, exp.Subquery):
        node = node.this
        if node.args.get("joins") and not isinstance(node, exp.Select):
            return True
        if isinstance(node, exp.Subquery) and node.args.get("alias"):
            return True
        if isinstance(node, exp.Table | exp.Unnest | exp.Lateral):
            return True
    return False


def _source(node: exp.Expr, scope: Scope) -> Source:
    if isinstance(node, exp.Table) and isinstance(node.this, exp.Values | exp.Unnest):
        node.this.set("alias", node.this.args.get("alias") or node.args.get("alias"))
        node = node.this
    alias = node.args.get("alias")
    alias = alias if isinstance(alias, exp.TableAlias) else None
    names: Sequence[exp.Expr] = alias.columns if alias else ()
    inner = node.this if isinstance(node, exp.Lateral) else node
    if isinstance(inner, exp.Query | exp.Values | exp.Pivot) and not _unpivots_object(inner):
        source = Source((), renamed(_derived(node, inner, scope), names, scope), node=inner)
    elif isinstance(inner, exp.MatchRecognize):  # Newer parsers wrap the table in it.
        matched = (scope.parent or scope).child()
        add_from_item(inner.this, matched)
        match_recognize(inner, matched)
        return matched.sources[0]
    elif isinstance(inner, exp.Table) and (parts := table_parts(inner)):
        source = _nested_collection(inner, parts, scope) or named_table(inner, scope)
        source.relation, source.node = renamed(source.relation, names, scope), inner
    else:
        source = function_source(node, scope)
    if alias and alias.this:
        source.name, source.aliased = (scope.reading.name(alias.this),), True
    return source


def _unpivots_object(node: exp.Expr) -> bool:
    return isinstance(node, exp.Pivot) and isinstance(node.this, exp.AtIndex | exp.Alias)


def _derived(node: exp.Expr, query: exp.Expr, scope: Scope) -> Relation:
    if isinstance(node, exp.Lateral):
        outer = scope.child(correlated=True)
    else:  # DuckDB makes any subquery lateral if it needs to be.
        outer = scope.child() if scope.reading.rules.family == "duckdb" else scope.parent or scope
    if _is_join_tree(query):
        inner = outer.child()
        add_from_item(query.this, inner)
        return Relation(inner.star(), inner.rows, inner.tables)
    return scope.reading.script.relation(query, outer)


def _nested_collection(node: exp.Table, parts: Sequence[exp.Expr], scope: Scope) -> Source | None:
    """In BigQuery, Redshift and Impala, `FROM orders o, o.items i` unnests a column."""
    if len(parts) < 2 or scope.reading.rules.family not in ("bigquery", "redshift", "hive"):
        return None
    source = next((found for level in scope.outward() if (found := level.source_named(parts[:1]))), None)
    has_column = source is not None and (source.aliased or source.relation.named(parts[1].name.lower()))
    if not has_column and not is_listed(parts[0].name, scope):
        return None
    return array_source(resolve_parts(parts, scope).trace, node.alias or parts[-1].name, node, scope)


def renamed(relation: Relation, names: Sequence[exp.Expr], scope: Scope) -> Relation:
    """Applies a column list, which names the first columns by position."""
    reading = scope.reading
    if reading.rules.family == "duckdb":
        entries_now = distinctly_named(relation.entries, reading, refuse=False)
        relation = relation if entries_now is relation.entries else relation.with_entries(entries_now)
    if not names:
        return relation
    may_be_short = reading.rules.family in ("postgres", "duckdb", "redshift", "")
    values = relation.by_position(len(names), exact=not may_be_short)
    if reading.rules.family == "duckdb" and isinstance(names[0].find_ancestor(exp.CTE, exp.Query), exp.CTE):
        names = names[: len(values)]  # It ignores the spare names.
    if len(values) < len(names):
        message = f"{len(names)} column names are given for {len(values)} columns."
        values += [unknown(reading.refuse(message, names[0], relation.tables), "width")] * (
            len(names) - len(values)
        )
    entries: list[Entry] = []
    for name, value in zip(names, values, strict=True):
        text, stored = reading.name(name.this if isinstance(name, exp.ColumnDef) else name)
        # Code that uses the new name does not name the source's column.
        entries.append(Output(text, _unnamed(value), reading.line(name), stored))
    listed = next((n for n, entry in enumerate(relation.entries) if isinstance(entry, Unlisted)), len(names))
    rest = relation.entries[min(listed, len(names)) :]
    if listed < len(names):  # Which columns the list has renamed is not known.
        rest = [_perhaps(entry) for entry in relation.entries[listed:]] if may_be_short else []
    return relation.with_entries([*entries, *rest])


def _perhaps(entry: Entry) -> Entry:
    if isinstance(entry, Unlisted):
        return entry
    return replace(entry, trace=stand_in(entry.trace, entry.trace.fingerprint, GUESSED))


def _unnamed(value: Trace) -> Trace:
    if not value.reads:
        return value
    copy = stand_in(value, value.fingerprint)
    copy.reads = ()
    return copy


def values_relation(node: exp.Expr, outer: Scope) -> Relation:
    scope = outer.child()
    rows = [_cells(row) for row in node.expressions]
    if len(rows) == 1 and (record := _record(rows[0], scope)) is not None:
        return Relation(record)
    first, prefix = (0, "col") if scope.reading.rules.family == "duckdb" else (1, "column")
    prefix = "col" if scope.reading.rules.family in ("spark", "hive") else prefix
    entries: list[Entry] = []
    for position in range(max(map(len, rows), default=0)):
        cells = [row[position] for row in rows if position < len(row)]
        traces = [
            trace_expression(c, scope) if len(rows) > 1 and c.is_leaf() else trace_step(c, c, scope)
            for c in cells
        ]
        name = cells[0].alias or f"{prefix}{first + position}"
        entries.append(Output(name, either(traces, "values"), scope.reading.line(cells[0]), named=False))
    return Relation(entries, derive(f"{len(rows)} rows", []))


def _cells(row: exp.Expr) -> list[exp.Expr]:
    cells = list(row.expressions) if isinstance(row, exp.Tuple) else [row]
    is_constructor = (
        len(cells) == 1 and isinstance(cells[0], exp.Anonymous) and cells[0].name.upper() == "ROW"
    )
    return list(cells[0].expressions) if is_constructor else cells


def _record(cells: Sequence[exp.Expr], scope: Scope) -> Sequence[Entry] | None:
    """`VALUES (NEW.*)`, and Oracle's `VALUES record`."""
    if any(map(is_star, cells)):
        return [
            entry
            for cell in cells
            for entry in (
                star_entries(cell, scope, trace_expression)
                if is_star(cell)
                else [Output("", trace_step(cell, cell, scope), named=False)]
            )
        ]
    if len(cells) == 1 and scope.reading.rules.family == "oracle":
        value = trace_expression(cells[0], scope)
        shape = shape_of(value, "oracle")
        return struct_entries(value, cells[0], scope) if shape and shape.fields else None
    return None


def add_lateral_views(laterals: Sequence[exp.Expr], scope: Scope) -> list[Source]:
    added = []
    for lateral in laterals:
        before = scope.rows
        added += add_from_item(lateral, scope)
        scope.rows = derive(
            f"lateral {bool(lateral.args.get('outer'))}", [(COPY, before), (COPY, scope.rows)]
        )
    return added


def add_joins(left: list[Source], joins: Sequence[exp.Expr], scope: Scope) -> list[Source]:
    for join in joins:
        left_rows = scope.rows
        if join.text("kind").upper() == "ARRAY":
            _array_join(join, left, scope)
            continue
        is_unconditional = join.text("kind").upper() == "CROSS" or join.text("method").upper() == "NATURAL"
        if scope.reading.rules.family == "duckdb" and is_unconditional:
            join.set(
                "pivots", join.args.get("pivots") or join.this.args.pop("pivots", None)
            )  # It takes the whole join.
        right = add_from_item(join.this, scope)
        step = _join(join, left, right, scope)
        scope.rows = derive("join", [(COPY, left_rows), (COPY, scope.rows), (COPY, step)])
        left = [*left, *right]
        if pivots := join.args.get("pivots"):
            left = [apply_pivots(pivots, scope)]
    return left


def _join(join: exp.Expr, left: list[Source], right: list[Source], scope: Scope) -> Trace:
    reading, args = scope.reading, join.args
    side, kind, method = (join.text(key).upper() for key in ("side", "kind", "method"))
    if isinstance(join.this, exp.Lateral) and join.this.args.get("cross_apply") is False:
        side = "LEFT"
    keys = args.get("using") or (_natural_keys(join, left, right, scope) if method == "NATURAL" else [])
    joined = _called(right[0])
    only_filters = kind in ("SEMI", "ANTI")
    kept = side or ("LEFT" if only_filters or method == "ASOF" else "")
    values = [value for key in keys for value in _merge_key(key, kept, left, right, scope)]
    if method == "NATURAL" and (runs := [run for s in (*left, *right) for run in s.relation.unlisted]):
        message = "The keys of this NATURAL JOIN are not known. Give the schemas of its tables."
        gap = reading.gap(GapKind.UNKNOWN_SCHEMA, message, join.this, scope.tables)
        values.append(unknown(gap, "natural", [(COPY, run.whole) for run in runs]))
    for condition in (args.get("on"), args.get("match_condition")):
        values += [trace_expression(part, scope) for part in conjuncts(condition)] if condition else []
    for source in right if side in ("LEFT", "FULL") else ():
        source.nullable = True
    for source in left if side in ("RIGHT", "FULL") else ():
        source.nullable = True
    for source in (left if side == "RIGHT" else right) if only_filters else ():
        source.relation, source.table = source.relation.with_entries([]), None  # Its columns end with the ON.
    words = [word for word in (method, side, kind) if word and word not in ("INNER", "OUTER", "CROSS")]
    label = " ".join([*words, "JOIN"])

    def describe() -> str:
        condition = f" ON {reading.script.render(args['on'])}" if args.get("on") else ""
        using = f" USING ({', '.join(key.name for key in keys)})" if keys else ""
        return reading.script.holes.restore(f"{label if values else 'CROSS JOIN'} {joined}{condition}{using}")

    values.sort(key=lambda value: value.fingerprint)
    return row_step(JOIN, label, values, describe, reading.line(args.get("on") or join.this))


def _called(source: Source) -> str:
    name = ".".join(part.text for part in source.name)
    if source.table is not None and source.aliased:
        return f"{source.table.ref.name} AS {name}"
    return name or "(...)"


def _natural_keys(join: exp.Expr, left: list[Source], right: list[Source], scope: Scope) -> list[exp.Expr]:
    def names(sources: list[Source]) -> list[str]:
        entries = (entry for s in sources if not s.only_qualified for entry in s.entries(qualified=False))
        return [entry.name for entry in entries if isinstance(entry, Output)]

    shared = {name.lower() for name in names(right)}
    return [exp.Identifier(this=name, quoted=True) for name in names(left) if name.lower() in shared]


def _merge_key(
    key: exp.Expr, side: str, left: list[Source], right: list[Source], scope: Scope
) -> list[Trace]:
    """Makes one column of a USING key. In an inner join either side gives its value, so both are sources."""
    name = key.this if isinstance(key, exp.Column) else key
    first, second = among(left, name, scope), among(right, name, scope)
    both = [first.trace, second.trace]
    trace = {"LEFT": first.trace, "RIGHT": second.trace}.get(side)
    merged = replace(first, trace=trace or either(both, f"using {side}", CHOSEN if side == "FULL" else COPY))
    folded = name.name.lower()
    owner = next((s for s in left if s.merged.get(folded) or s.relation.named(folded)), left[0])
    for source in (*left, *right):
        source.merged[folded] = None
    if scope.reading.rules.using_keys_first:
        owner = _keys_source(key, left, scope)
        owner.relation = Relation([*owner.relation.entries, merged])
    owner.merged[folded] = merged
    return both


def _keys_source(key: exp.Expr, left: list[Source], scope: Scope) -> Source:
    """The keys of one join, which `*` puts before the columns of both sides."""
    if left[0].keys_of is not (join := key.parent or left[-1]):
        left.insert(0, Source((), Relation([]), keys_of=join))
        scope.sources.insert(scope.sources.index(left[1]), left[0])
    return left[0]


def _array_join(join: exp.Expr, left: list[Source], scope: Scope) -> None:
    """In ClickHouse, an array with no alias is replaced by its element."""
    arrays = []
    for item in (join.this, *join.expressions):
        value = item.this if isinstance(item, exp.Alias) else item
        parts = table_parts(value) if isinstance(value, exp.Table) else []
        array = resolve_parts(parts, scope).trace if parts else trace_expression(value, scope)
        arrays.append((item.alias or value.name, array))
    outputs = [Output(name, derive("element", [(CHOSEN, array)])) for name, array in arrays]
    for output in outputs:
        output.trace.describe, output.trace.line = scope.reading.describe(join), scope.reading.line(join)
        owner = next((s for s in left if s.relation.named(output.name.lower())), None)
        for source in left:
            source.merged[output.name.lower()] = output if source is owner else None
    added = [o for o in outputs if not any(s.relation.named(o.name.lower()) for s in left)]
    left.append(scope.add(Source((), Relation(added))))
    rows = expansion_rows([array for _, array in arrays], join.text("side"))
    scope.rows = derive("join", [(COPY, scope.rows), (COPY, rows)])
