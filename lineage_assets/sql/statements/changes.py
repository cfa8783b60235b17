"""UPDATE, DELETE and MERGE, and the way to INSERT. Each gives back the rows of its RETURNING or OUTPUT."""

from collections.abc import Sequence
from dataclasses import replace

from sqlglot import exp

from lineage_assets.sql.flow.relation import Entry, Output, Relation, row_step
from lineage_assets.sql.flow.trace import (
    CONDITIONAL,
    COPY,
    JOIN,
    Trace,
    derive,
)
from lineage_assets.sql.memory import unite
from lineage_assets.sql.query.clauses import after_select, apply_filter, conjuncts
from lineage_assets.sql.query.columns import among
from lineage_assets.sql.query.expressions import trace_expression
from lineage_assets.sql.query.named_tables import table_parts
from lineage_assets.sql.query.queries import with_ctes
from lineage_assets.sql.query.scope import Scope, Source
from lineage_assets.sql.query.select import select_list
from lineage_assets.sql.query.sources import add_from_item
from lineage_assets.sql.statements.assignments import assignments, cte_body, returning, target_of
from lineage_assets.sql.statements.inserts import insert_rows
from lineage_assets.sql.statements.session import Changer, Session
from lineage_assets.sql.statements.targets import Target


def change(node: exp.Expr, outer: Scope, session: Session) -> Relation | None:
    handlers: dict[type, Changer] = {
        exp.Insert: insert_rows,
        exp.Update: _update,
        exp.Delete: _delete,
        exp.Merge: _merge,
    }
    return handlers[type(node)](node, with_ctes(node, outer).child(), session)


def _changed_sources(named: Sequence[exp.Expr], others: Sequence[exp.Expr], scope: Scope) -> list[Source]:
    """Builds the scope of an UPDATE or DELETE, whose target may only name an item of the FROM clause."""
    rows = []
    for item in others:
        add_from_item(item, scope)
        rows.append(scope.rows)
    changed = []
    for node in named:
        source = None if node.args.get("alias") or node.args.get("joins") else _already_there(node, scope)
        if source is None:
            changed += add_from_item(node, scope)
            rows.append(scope.rows)
        else:
            changed.append(source)
    scope.rows = derive("changed", [(COPY, item) for item in rows])
    return changed


def _already_there(node: exp.Expr, scope: Scope) -> Source | None:
    parts = table_parts(node)
    if not parts:
        return None
    if (source := scope.source_named(parts)) is not None:
        return source
    if scope.reading.rules.family != "tsql":
        return None
    same = [s for s in scope.sources if s.node is not None and s.node.name.lower() == node.name.lower()]
    same = [
        s
        for s in same
        if s.node and (not node.text("db") or s.node.text("db").lower() in ("", node.text("db").lower()))
    ]
    return same[0] if len(same) == 1 else None


def _restrict(node: exp.Expr, scope: Scope) -> bool:
    """Applies WHERE, ORDER BY and LIMIT. Returns whether every row is touched."""
    if where := node.args.get("where"):
        apply_filter(where.this, "WHERE", scope)
    after_select(node, Relation([]), scope)
    return len(scope.sources) == 1 and not where and not node.args.get("limit")


def _changed_rows(entries: Sequence[Entry], source: Source, scope: Scope) -> Relation:
    others = (other.relation.tables for other in scope.sources if other is not source)
    return Relation(entries, scope.rows, frozenset(table for tables in others for table in tables))


def _update(node: exp.Expr, scope: Scope, session: Session) -> Relation | None:
    clause = node.args.get("from_")
    sources = _changed_sources([node.this], [clause.this] if clause else [], scope)
    every_row = _restrict(node, scope)
    writable = [
        source for source in sources if source.node is not None and isinstance(source.node, exp.Table)
    ]
    first_set = node.expressions[0].this if node.expressions else None
    targets = {source: target_of(source, scope, session, first_set) for source in writable or sources[:1]}
    assigned = assignments(node.expressions, targets, scope)
    for source, target in targets.items():
        columns = [column for owner, column in assigned if owner is source]
        if every_row and target.held and cte_body(source, scope) is None:
            new = {column.name.lower(): column for column in columns}
            kept = [
                new.pop(e.name.lower(), e) if isinstance(e, Output) else e for e in target.contents.entries
            ]
            target.replace(target.contents.with_entries([*kept, *new.values()]))
        elif columns:
            if target.held:  # Nothing else would say that the conditions decide which value a row has.
                columns = [
                    replace(c, trace=derive("updated", [(COPY, c.trace), (CONDITIONAL, scope.rows)]))
                    for c in columns
                ]
            target.add(
                _changed_rows(unite([Relation([column]) for column in columns]).entries, source, scope)
            )
    first = next(iter(targets))
    return returning(node, first, scope, scope.rows, targets[first])


def _delete(node: exp.Expr, scope: Scope, session: Session) -> Relation | None:
    named, using = node.args.get("tables") or [], node.args.get("using") or []
    own = [node.this] if node.this else []
    sources = _changed_sources(named or own, [*(own if named else []), *using], scope)
    sources = sources if named else sources[:1]
    every_row = _restrict(node, scope)
    returned = returning(node, sources[0], scope, scope.rows)
    for source in sources:
        target = target_of(source, scope, session)
        if every_row and target.held and cte_body(source, scope) is None:
            target.empty()
        else:
            target.add(_changed_rows([], source, scope))
    return returned


def _merge(node: exp.Expr, scope: Scope, session: Session) -> Relation | None:
    own = add_from_item(node.this, scope)[0]
    own_rows = scope.rows
    incoming = add_from_item(node.args["using"], scope)
    target = target_of(own, scope, session)
    step = _merge_join(node, own, incoming, scope)
    scope.rows = derive("merge", [(COPY, own_rows), (COPY, scope.rows), (COPY, step)])
    written = [Relation([])]
    for when in node.args["whens"].expressions:
        # A row that matches nothing has only its own side's columns.
        own.only_qualified = not when.args.get("matched") and not when.args.get("source")
        for source in incoming:
            source.only_qualified = bool(when.args.get("source"))
        action = when.args["then"]
        label = f"WHEN {'MATCHED' if when.args.get('matched') else 'NOT MATCHED'}"
        scope.rows = derive(
            f"{label} {when.args.get('source')} {action.name.upper() or action.key}", [(COPY, scope.rows)]
        )
        for test in (when.args.get("condition"), action.args.get("where")):
            if test:
                apply_filter(test.this if isinstance(test, exp.Where) else test, f"{label} AND", scope)
        written.append(Relation(_merge_action(action, own, incoming, target, scope)))
        places = {name: str(n) for n, name in enumerate(target.columns or ())} if target.key else {}
        filled = sorted(places.get(output.name, output.name.lower()) for output in written[-1].outputs)
        scope.rows = derive(" ".join(filled), [(COPY, scope.rows)])
    target.add(_changed_rows(unite(written).entries, own, scope))
    for source in scope.sources:
        source.only_qualified = False
    return returning(node, own, scope, scope.rows, target)


def _merge_join(node: exp.Expr, own: Source, incoming: Sequence[Source], scope: Scope) -> Trace:
    reading = scope.reading
    condition = node.args.get("on")
    keys = [trace_expression(part, scope) for part in conjuncts(condition)] if condition else []
    keys += [
        among(side, key, scope).trace
        for key in node.args.get("using_cond") or ()
        for side in ([own], incoming)
    ]
    return row_step(
        JOIN,
        "merge",
        keys,
        reading.describe(condition, "MERGE ON") if condition else None,
        reading.line(condition),
    )


def _merge_action(
    action: exp.Expr, own: Source, incoming: Sequence[Source], target: Target, scope: Scope
) -> Sequence[Entry]:
    row = Relation(
        [entry for source in incoming for entry in source.relation.entries],
        tables=incoming[0].relation.tables,
    )
    if isinstance(action, exp.Update):
        if action.expressions and not action.expressions[0].is_star:
            return [column for _, column in assignments(action.expressions, {own: target}, scope)]
        return target.by_name(row, only_shared=True) if action.expressions else target.by_position(row, None)
    if not isinstance(action, exp.Insert):
        return []
    if isinstance(action.this, exp.Star):
        return target.by_name(row, only_shared=True)
    listed = action.this.expressions if isinstance(action.this, exp.Tuple) else []
    names = [name.this if isinstance(name, exp.Column) else name for name in listed]
    if action.expression and action.expression.expressions:
        row = Relation(select_list(action.expression.expressions, scope), tables=row.tables)
    return target.by_position(row, names or None)
