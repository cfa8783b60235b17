"""The way into any query: its CTEs, then whichever form its body has."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

from sqlglot import exp

from lineage_assets.model.definition import GapKind
from lineage_assets.sql.flow.relation import Output, Relation
from lineage_assets.sql.flow.trace import COMPUTED, COPY, constant, derive, digest, stand_in
from lineage_assets.sql.query.clauses import after_select
from lineage_assets.sql.query.expressions import trace_expression, trace_step
from lineage_assets.sql.query.pivots import pivot_statement
from lineage_assets.sql.query.reading import opaque
from lineage_assets.sql.query.scope import Scope, Source
from lineage_assets.sql.query.select import resolve_select
from lineage_assets.sql.query.set_operations import resolve_set_operation
from lineage_assets.sql.query.sources import add_from_item, renamed, values_relation
from lineage_assets.sql.text.parsing import spelled

Bound = Relation | Callable[[], Relation]

_MODIFIERS = ("order", "limit", "offset")


def resolve_query(node: exp.Expr, outer: Scope) -> Relation:
    outer = with_ctes(node, outer)
    if isinstance(node, exp.Select):
        return resolve_select(node, outer)
    if isinstance(node, exp.SetOperation):
        return _modified(resolve_set_operation(node, outer), node, outer)
    if isinstance(node, exp.Subquery | exp.Paren | exp.LockingStatement):
        inner = node.expression if isinstance(node, exp.LockingStatement) else node.this
        return _modified(outer.reading.script.relation(inner, outer), node, outer)
    if isinstance(node, exp.Values):
        return _modified(values_relation(node, outer), node, outer)
    if isinstance(node, exp.Pivot):
        scope = outer.child()
        add_from_item(node.this, scope)
        return _modified(pivot_statement(node, scope), node, outer)
    if isinstance(node, exp.Table):
        scope = outer.child()
        add_from_item(node, scope)
        return Relation(scope.star(), scope.rows, scope.tables)
    message = f"This kind of query ({node.key}) is not supported. Declare its lineage."
    return opaque(outer.reading.gap(GapKind.UNSUPPORTED, message, node), spelled(node))


def _modified(relation: Relation, node: exp.Expr, outer: Scope) -> Relation:
    """ORDER BY and LIMIT on a query that is not a plain SELECT."""
    if not any(node.args.get(key) for key in _MODIFIERS):
        return relation
    scope = outer.child()
    scope.add(Source((), relation))
    scope.rows = relation.rows
    # MySQL, SQLite and Teradata let such an ORDER BY qualify its columns.
    for column in node.args["order"].find_all(exp.Column) if node.args.get("order") else ():
        scope.by_name.setdefault(column.table.lower(), scope.sources)
    after_select(node, relation, scope)
    return Relation(relation.entries, scope.rows, relation.tables)


def with_ctes(node: exp.Expr, outer: Scope) -> Scope:
    """Each CTE is resolved once, whether or not it is used: what it names is read."""
    clause = node.args.get("with_")
    if not clause:
        return outer
    scope = outer.child()
    reading = scope.reading
    waiting = {id(cte): cte for cte in clause.expressions}

    def resolve(cte: exp.Expr) -> Relation:
        name = reading.name(cte.args["alias"].this)
        slot = scope.ctes.setdefault(name.text.lower(), [])
        slot[:] = [(key, bound) for key, bound in slot if isinstance(bound, Relation)]
        del waiting[id(cte)]

        def bind(relation: Bound) -> None:
            slot.append((name, relation))

        bind(relation := _cte(cte, clause, scope, bind))
        return relation

    if clause.args.get("recursive") and reading.rules.family in ("postgres", "sqlite"):
        for cte in clause.expressions:  # These may refer to a CTE that comes later.
            name = reading.name(cte.args["alias"].this)
            scope.ctes.setdefault(name.text.lower(), []).append((name, partial(resolve, cte)))
    for cte in clause.expressions:
        if cte.args.get("scalar"):
            scope.deferred[cte.alias.lower()] = cte
        elif id(cte) in waiting:
            resolve(cte)
    for alias, cte in list(scope.deferred.items()):
        if not cte.this.find(exp.Column) or isinstance(cte.this, exp.Subquery):
            scope.bound[alias] = trace_step(scope.deferred.pop(alias).this, cte.this, scope)
    return scope


def _cte(cte: exp.Expr, clause: exp.Expr, scope: Scope, bind: Callable[[Bound], None]) -> Relation:
    names: Sequence[exp.Expr] = cte.args["alias"].args.get("columns") or ()
    body = cte.this
    may_recur = clause.args.get("recursive") or scope.reading.rules.implicit_recursion
    while (
        may_recur and isinstance(body, exp.Subquery) and not any(map(body.args.get, ("with_", *_MODIFIERS)))
    ):
        body = body.this
    if not (may_recur and isinstance(body, exp.SetOperation)):
        return renamed(scope.reading.script.relation(body, scope), names, scope)
    rounds: list[Relation] = []

    def after_anchor(anchor: Relation) -> None:
        rounds.append(_previous_round(renamed(anchor, names, scope)))
        bind(previous_round)

    def previous_round() -> Relation:
        rounds.append(rounds[0])
        return _with_search_columns(rounds[0], clause, scope)

    inner = with_ctes(body, scope)
    relation = renamed(_modified(resolve_set_operation(body, inner, after_anchor), body, inner), names, scope)
    if len(rounds) == 1:
        return relation
    # Closing the cycle is all that recursion takes: the walk over the graph finds the fixed point.
    for before, after in zip(rounds[0].values, relation.values, strict=False):
        before.inputs.append((COPY, after))
    rounds[0].rows.inputs.append((COPY, relation.rows))
    # Values move between columns from round to round, so each one's fingerprint covers all.
    whole = digest(" ".join(value.fingerprint for value in relation.values))
    entries = [
        replace(e, trace=stand_in(e.trace, e.trace.fingerprint + whole)) if isinstance(e, Output) else e
        for e in relation.entries
    ]
    return _with_search_columns(relation.with_entries(entries), clause, scope)


def _previous_round(anchor: Relation) -> Relation:
    entries = [
        Output(entry.name, stand_in(entry.trace, f"{entry.trace.fingerprint}~{n}"), entry.line, entry.stored)
        if isinstance(entry, Output)
        else entry.mapped(lambda trace: stand_in(trace, trace.fingerprint))
        for n, entry in enumerate(anchor.entries)
    ]
    return Relation(entries, stand_in(anchor.rows, f"{anchor.rows.fingerprint}~"), anchor.tables)


def _with_search_columns(relation: Relation, clause: exp.Expr, scope: Scope) -> Relation:
    """The columns that `SEARCH ... SET` and `CYCLE ... SET ... USING` add."""
    search = clause.args.get("search")
    if not search or not relation.named(search.this.name.lower()):
        return relation
    inner = scope.child()
    inner.add(Source((), relation))
    key = trace_expression(exp.Column(this=search.this.copy()), inner)
    added = [name for name in (search.expression, search.args.get("using")) if name]
    label = constant(str(search.args.get("kind")))
    outputs = [Output(name.name, derive("search", [(COMPUTED, key), (COMPUTED, label)])) for name in added]
    return relation.with_entries([*relation.entries, *outputs])
