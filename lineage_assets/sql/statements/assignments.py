"""What the statements that change rows share: SET, RETURNING, and the table behind a CTE."""

from collections.abc import Sequence
from dataclasses import replace

from sqlglot import exp

from lineage_assets.model.definition import GapKind
from lineage_assets.sql.flow.relation import Output, Relation
from lineage_assets.sql.flow.trace import (
    COMPUTED,
    Trace,
    derive,
    struct,
    unknown,
)
from lineage_assets.sql.memory import Variable
from lineage_assets.sql.query.columns import column_parts
from lineage_assets.sql.query.expressions import trace_expression, trace_step
from lineage_assets.sql.query.named_tables import table_parts
from lineage_assets.sql.query.scope import Scope, Source
from lineage_assets.sql.query.select import select_list
from lineage_assets.sql.query.stars import struct_entries
from lineage_assets.sql.query.walk import scalar, unwrap
from lineage_assets.sql.statements.session import Session
from lineage_assets.sql.statements.targets import Target, find_target


def assignments(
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


def cte_body(source: Source, scope: Scope) -> exp.Select | None:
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
    body = cte_body(owner, scope)
    item = next((e for e in body.expressions if e.alias.lower() == name.name.lower()), None) if body else None
    return item.this.this if item and isinstance(item.this, exp.Column) else name


def target_of(source: Source, scope: Scope, session: Session, column: exp.Expr | None = None) -> Target:
    body = cte_body(source, scope)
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


def returning(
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
