"""INSERT, UPDATE, DELETE and MERGE. Each gives back what its RETURNING or OUTPUT clause returns."""

from collections.abc import Sequence
from dataclasses import replace

from sqlglot import exp

from lineage_assets.model.dataset import DatasetKind
from lineage_assets.model.definition import GapKind
from lineage_assets.sql.flow.relation import Entry, Output, Relation, row_step, shaped
from lineage_assets.sql.flow.trace import (
    COMPUTED,
    CONDITIONAL,
    COPY,
    FILTER,
    JOIN,
    Trace,
    derive,
    struct,
    unknown,
)
from lineage_assets.sql.memory import Variable, unite
from lineage_assets.sql.query.clauses import after_select, apply_filter, conjuncts
from lineage_assets.sql.query.columns import among, column_parts
from lineage_assets.sql.query.expressions import trace_expression, trace_step
from lineage_assets.sql.query.named_tables import table_parts
from lineage_assets.sql.query.queries import with_ctes
from lineage_assets.sql.query.scope import Scope, Source
from lineage_assets.sql.query.select import select_list
from lineage_assets.sql.query.sources import add_from_item, add_joins
from lineage_assets.sql.query.stars import struct_entries
from lineage_assets.sql.query.walk import scalar, unwrap
from lineage_assets.sql.statements.session import Changer, Session
from lineage_assets.sql.statements.targets import Target, file_target, find_target
from lineage_assets.sql.tables import Name


def change(node: exp.Expr, outer: Scope, session: Session) -> Relation | None:
    handlers: dict[type, Changer] = {
        exp.Insert: _insert,
        exp.Update: _update,
        exp.Delete: _delete,
        exp.Merge: _merge,
    }
    return handlers[type(node)](node, with_ctes(node, outer).child(), session)


def _insert(node: exp.Expr, scope: Scope, session: Session) -> Relation | None:
    query = node.expression or node.args.get("source")
    source = session.relation(query, scope.parent or scope) if query else Relation([])
    if isinstance(node.this, exp.Directory):
        file_target(node.this.name, scope.reading, session).create(source, DatasetKind.FILE)
        return None
    target = find_target(node.this, scope.reading, session)
    new = Relation(inserted(node, source, target, scope), source.rows, source.tables)
    if condition := node.args.get("where"):  # Databricks' REPLACE WHERE.
        _add_target(node.this, target, scope)
        apply_filter(condition, "REPLACE WHERE", scope)
        new = new.shaped([scope.rows])
    if target.key and _may_skip_duplicates(node):
        new = new.shaped([row_step(FILTER, "unique", new.values)])  # Any column may be the table's key.
    if conflict := node.args.get("conflict"):
        new = _on_conflict(conflict, node, new, target, scope)
    target.replace(new) if node.args.get("overwrite") and not _partition(node, scope) else target.add(new)
    if not node.args.get("returning"):
        return None
    scope = (scope.parent or scope).child()
    return _returned(node, _add_target(node.this, target, scope), scope, new.rows)


def _may_skip_duplicates(insert: exp.Expr) -> bool:
    conflict = insert.args.get("conflict")
    return bool(
        insert.args.get("alternative")
        or insert.args.get("ignore")
        or (conflict and not conflict.args.get("conflict_keys"))
    )


def inserted(node: exp.Expr, source: Relation, target: Target, scope: Scope) -> list[Entry]:
    """A partition with a value is a constant; the others take the last values of the select list."""
    fixed = {item.this.name.lower(): item for item in _partition(node, scope) if isinstance(item, exp.EQ)}
    dynamic = [item.this for item in _partition(node, scope) if isinstance(item, exp.Column)]
    constants = [
        target.column(item.this.this, trace_step(item.expression, item, scope)) for item in fixed.values()
    ]
    if node.args.get("by_name"):
        return [*target.by_name(source), *constants]
    names: list[exp.Expr | str] = list(node.this.expressions) if isinstance(node.this, exp.Schema) else []
    if not source.entries:
        return []
    if (fixed or dynamic) and (names or target.columns):
        partitions = {*fixed, *(name.name.lower() for name in dynamic)}
        listed = names or [name for name in target.columns or () if name.lower() not in partitions]
        known = {(name if isinstance(name, str) else name.name).lower() for name in listed}
        names = [*listed, *(name for name in dynamic if name.name.lower() not in known)]
    elif dynamic and not source.unlisted:
        head, tail = source.entries[: -len(dynamic)], source.entries[-len(dynamic) :]
        keys = target.by_position(Relation(tail), dynamic)
        return [*target.by_position(source.with_entries(head), None), *keys, *constants]
    elif not names and target.columns and (generated := target.session.generated.get(target.label)):
        supplied = [name for name in target.columns if name.lower() not in generated]
        names = list(supplied) if len(supplied) == len(source.entries) else []
    return [*target.by_position(source, names or None), *constants]


def _partition(node: exp.Expr, scope: Scope) -> list[exp.Expr]:
    table = node.this.this if isinstance(node.this, exp.Schema) else node.this
    clause = node.args.get("partition") or table.args.get("partition")
    names_columns = scope.reading.rules.family not in ("oracle", "mysql")  # There it names partitions.
    return list(clause.expressions) if clause and names_columns else []


def _add_target(node: exp.Expr, target: Target, scope: Scope) -> Source:
    table = node.this if isinstance(node, exp.Schema) else node
    alias = table.args.get("alias")
    parts = [alias.this] if alias and alias.this else table_parts(table)
    source = Source(tuple(map(scope.reading.name, parts)), target.contents, bool(alias), target.table)
    scope.rows = source.relation.rows
    return scope.add(source)


def _on_conflict(conflict: exp.Expr, node: exp.Expr, new: Relation, target: Target, outer: Scope) -> Relation:
    scope = (outer.parent or outer).child()
    own = _add_target(node.this, target, scope)
    for name in {"excluded", node.expression.alias.lower() if node.expression else ""} - {""}:
        scope.add(Source((Name(name, name),), _with_defaults(new, target), True, only_qualified=True))
    if scope.reading.rules.family == "mysql" and isinstance(node.expression, exp.Select):
        scope.parent = _from_of(
            node.expression, scope.parent or outer
        )  # The assignments may name its tables.
    keys = [
        key.this if isinstance(key, exp.Ordered) else key for key in conflict.args.get("conflict_keys") or ()
    ]
    values = [
        trace_expression(exp.Column(this=k.copy()) if isinstance(k, exp.Identifier) else k, scope)
        for k in keys
    ]
    values += [found[0].trace for key in keys if (found := new.named(key.name.lower()))]
    shown = f"ON CONFLICT ({', '.join(key.name for key in keys)})"
    scope.rows = shaped(
        new.rows, [row_step(JOIN, "conflict", values, lambda: shown, scope.reading.line(conflict))]
    )
    for key in ("index_predicate", "where"):
        if condition := conflict.args.get(key):
            apply_filter(condition.this, "WHERE", scope)
    updated = [column for _, column in _assignments(conflict.expressions, {own: target}, scope)]
    return Relation(unite([new, Relation(updated)]).entries, scope.rows, new.tables)


def _with_defaults(new: Relation, target: Target) -> Relation:
    left_out = [name for name in target.columns or () if not new.named(name.lower())]
    return Relation([*new.entries, *(Output(name, derive("default", [])) for name in left_out)])


def _from_of(query: exp.Select, outer: Scope) -> Scope:
    scope = outer.child()
    if clause := query.args.get("from_"):
        add_joins(add_from_item(clause.this, scope), query.args.get("joins") or (), scope)
    return scope


def _assignments(
    items: Sequence[exp.Expr], targets: dict[Source, Target], scope: Scope
) -> list[tuple[Source, Output]]:
    found = []
    for item in items:
        left, right = unwrap(item.this), item.expression
        if not isinstance(item, exp.EQ):
            scope.reading.gap(GapKind.UNSUPPORTED, "This assignment is not supported.", item, scope.tables)
        elif isinstance(left, exp.Tuple):
            values = _row_values(right, len(left.expressions), item, scope)
            found += [
                _assign(name, value, targets, scope)
                for name, value in zip(left.expressions, values, strict=False)
            ]
        elif left.name.upper() == "ROW" and scope.reading.rules.family == "oracle":
            owner, target = next(iter(targets.items()))
            row = Relation(struct_entries(trace_expression(right, scope), right, scope))
            found += [(owner, entry) for entry in target.by_position(row, None) if isinstance(entry, Output)]
        elif isinstance(left, exp.Parameter):
            value = trace_step(right.expression if isinstance(right, exp.EQ) else right, item, scope)
            scope.reading.script.memory.variables[f"@{left.name.lower()}"] = Variable(
                value, scope.reading.notes
            )
            found += [_assign(right.this, value, targets, scope)] if isinstance(right, exp.EQ) else []
        else:
            found.append(_assign(left, trace_step(right, item, scope), targets, scope))
            if scope.reading.rules.family == "mysql" and len(scope.sources) == 1:  # It assigns left to right.
                scope.bound[found[-1][1].name.lower()] = found[-1][1].trace
    return found


def _row_values(node: exp.Expr, width: int, shown: exp.Expr, scope: Scope) -> list[Trace]:
    if not isinstance(node, exp.Query):
        return [trace_step(item, item, scope) for item in node.expressions]
    relation = scope.reading.script.relation(node, scope.child(correlated=True))
    values = [scalar(relation.with_entries([Output("", value)])) for value in relation.by_position(width)]
    for value in values:
        value.describe, value.line = scope.reading.describe(shown), scope.reading.line(shown)
    return values


def _assign(
    left: exp.Expr, value: Trace, targets: dict[Source, Target], scope: Scope
) -> tuple[Source, Output]:
    while isinstance(left, exp.Bracket):  # The other elements of the array stay.
        value = derive("element", [(COMPUTED, value), (COMPUTED, trace_expression(left, scope))])
        left = left.this
    parts = column_parts(left) if isinstance(left, exp.Column) else [left]
    owner = None
    for size in range(len(parts) - 1, 0, -1):
        if (owner := scope.source_named(parts[:size])) is not None:
            parts = parts[size:]
            break
    if owner not in targets:
        owners = [s for s in targets if s.relation.named(parts[0].name.lower())] or [
            s for s in targets if s.relation.unlisted
        ]
        owner = owners[0] if owners else next(iter(targets))
        if len(owners) > 1:
            message = f"{parts[0].name} could belong to more than one of the updated tables. Qualify it."
            value = unknown(scope.reading.gap(GapKind.AMBIGUOUS_COLUMN, message, left, scope.tables), "whose")
    for part in reversed(parts[1:]):
        value = struct({part.name: value})
    return owner, targets[owner].column(_behind_cte(parts[0], owner, scope), value, scope.reading.line(left))


def _cte_body(source: Source, scope: Scope) -> exp.Select | None:
    """The query of the CTE or derived table that a statement changes rows through."""
    node = source.node
    if node is None or (
        isinstance(node, exp.Table)
        and (len(table_parts(node)) > 1 or not scope.cte(scope.reading.name(node.this)))
    ):
        return None
    if isinstance(node, exp.Table):
        statement = node.find_ancestor(exp.Update, exp.Delete, exp.Merge)
        clause = statement.args.get("with_") if statement else None
        node = (
            next((cte.this for cte in clause.expressions if cte.alias.lower() == node.name.lower()), None)
            if clause
            else None
        )
    body = node.unnest() if node else None
    return body if isinstance(body, exp.Select) else None


def _behind_cte(name: exp.Expr, owner: Source, scope: Scope) -> exp.Expr:
    body = _cte_body(owner, scope)
    item = next((e for e in body.expressions if e.alias.lower() == name.name.lower()), None) if body else None
    return item.this.this if item and isinstance(item.this, exp.Column) else name


def _target_of(source: Source, scope: Scope, session: Session, column: exp.Expr | None = None) -> Target:
    body = _cte_body(source, scope)
    node = source.node
    if body is not None:
        tables = [item.this for item in (body.args.get("from_"), *(body.args.get("joins") or ())) if item]
        item = next(
            (e for e in body.expressions if column and e.alias_or_name.lower() == column.name.lower()), None
        )
        owner = item.unalias().text("table").lower() if item else ""
        tables = tables if len(tables) == 1 else [t for t in tables if t.alias_or_name.lower() == owner]
        node = tables[0] if tables else None
    if isinstance(node, exp.Table) and (
        body is None or not scope.cte(scope.reading.name(node.this)) or node.db
    ):
        return find_target(node, scope.reading, session)
    message = "It is not known which table is changed through this query. Name the table itself."
    scope.reading.gap(GapKind.UNSUPPORTED, message, source.node, source.relation.tables)
    return Target(session, scope.reading, source.node)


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
    targets = {source: _target_of(source, scope, session, first_set) for source in writable or sources[:1]}
    assigned = _assignments(node.expressions, targets, scope)
    for source, target in targets.items():
        columns = [column for owner, column in assigned if owner is source]
        if every_row and target.held and _cte_body(source, scope) is None:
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
    return _returned(node, first, scope, scope.rows, targets[first])


def _delete(node: exp.Expr, scope: Scope, session: Session) -> Relation | None:
    named, using = node.args.get("tables") or [], node.args.get("using") or []
    own = [node.this] if node.this else []
    sources = _changed_sources(named or own, [*(own if named else []), *using], scope)
    sources = sources if named else sources[:1]
    every_row = _restrict(node, scope)
    returned = _returned(node, sources[0], scope, scope.rows)
    for source in sources:
        target = _target_of(source, scope, session)
        if every_row and target.held and _cte_body(source, scope) is None:
            target.empty()
        else:
            target.add(_changed_rows([], source, scope))
    return returned


def _merge(node: exp.Expr, scope: Scope, session: Session) -> Relation | None:
    reading = scope.reading
    own = add_from_item(node.this, scope)[0]
    own_rows = scope.rows
    incoming = add_from_item(node.args["using"], scope)
    target = _target_of(own, scope, session)
    condition = node.args.get("on")
    keys = [trace_expression(part, scope) for part in conjuncts(condition)] if condition else []
    keys += [
        among(side, key, scope).trace
        for key in node.args.get("using_cond") or ()
        for side in ([own], incoming)
    ]
    step = row_step(
        JOIN,
        "merge",
        keys,
        reading.describe(condition, "MERGE ON") if condition else None,
        reading.line(condition),
    )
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
    return _returned(node, own, scope, scope.rows, target)


def _merge_action(
    action: exp.Expr, own: Source, incoming: Sequence[Source], target: Target, scope: Scope
) -> Sequence[Entry]:
    row = Relation(
        [entry for source in incoming for entry in source.relation.entries],
        tables=incoming[0].relation.tables,
    )
    if isinstance(action, exp.Update):
        if action.expressions and not action.expressions[0].is_star:
            return [column for _, column in _assignments(action.expressions, {own: target}, scope)]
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


def _returned(
    node: exp.Expr, own: Source, scope: Scope, rows: Trace, changed: Target | None = None
) -> Relation | None:
    clause = node.args.get("returning")
    if not clause:
        return None
    before = own.relation
    if changed is not None and changed.held:
        own.relation = changed.contents
    for name in ("inserted", "deleted", "old", "new"):
        relation = before if name in ("deleted", "old") else own.relation
        scope.by_name.setdefault(name, [replace(own, relation=relation)])
    return Relation(select_list(clause.expressions, scope), rows, scope.tables)
