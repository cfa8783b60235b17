"""INSERT, with its partitions and conflicts."""

from sqlglot import exp

from lineage_assets.model.dataset import DatasetKind
from lineage_assets.sql.flow.relation import Entry, Output, Relation, row_step, shaped
from lineage_assets.sql.flow.trace import (
    FILTER,
    JOIN,
    derive,
)
from lineage_assets.sql.memory import unite
from lineage_assets.sql.query.clauses import apply_filter
from lineage_assets.sql.query.expressions import trace_expression, trace_step
from lineage_assets.sql.query.named_tables import table_parts
from lineage_assets.sql.query.scope import Scope, Source
from lineage_assets.sql.query.sources import add_from_item, add_joins
from lineage_assets.sql.statements.assignments import assignments, returning
from lineage_assets.sql.statements.session import Session
from lineage_assets.sql.statements.targets import Target, file_target, find_target
from lineage_assets.sql.tables import Name


def insert_rows(node: exp.Expr, scope: Scope, session: Session) -> Relation | None:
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
    return returning(node, _add_target(node.this, target, scope), scope, new.rows)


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
    updated = [column for _, column in assignments(conflict.expressions, {own: target}, scope)]
    return Relation(unite([new, Relation(updated)]).entries, scope.rows, new.tables)


def _with_defaults(new: Relation, target: Target) -> Relation:
    left_out = [name for name in target.columns or () if not new.named(name.lower())]
    return Relation([*new.entries, *(Output(name, derive("default", [])) for name in left_out)])


def _from_of(query: exp.Select, outer: Scope) -> Scope:
    scope = outer.child()
    if clause := query.args.get("from_"):
        add_joins(add_from_item(clause.this, scope), query.args.get("joins") or (), scope)
    return scope
