"""Window functions and ordered aggregates."""

from typing import Any

from sqlglot import exp

from lineage_assets.sql.flow.trace import (
    AGGREGATED,
    COPY,
    WINDOW,
    Hop,
    stand_in,
)
from lineage_assets.sql.query import functions
from lineage_assets.sql.query.scope import Scope
from lineage_assets.sql.query.walk import (
    Walk,
)


def window(walk: Walk, node: exp.Expr, hop: Hop) -> None:
    scope = walk.scope
    parts = _window_parts(node, scope)
    was_aggregated = scope.aggregated
    function = walk.tracer(node.this, scope)
    nested = sum(isinstance(part, exp.AggFunc) for part in node.this.walk()) > 1
    is_keep = node.args.get("over") == "KEEP"
    scope.aggregated = was_aggregated or nested or is_keep
    function = stand_in(function, function.fingerprint)
    function.aggregated_in = scope if nested or is_keep else None
    # The same window gives other values after a filter than before it.
    walk.tokens += ["window", scope.rows.fingerprint, str(node.args.get("first"))]
    walk.use(function, hop)
    for key in ("partition_by", "order", "spec"):
        nodes = parts.get(key) or []
        nodes = nodes if isinstance(nodes, list) else [nodes]
        walk.push(nodes, [WINDOW] * len(nodes), hop)
    walk.over_rows = True


def _window_parts(node: exp.Expr, scope: Scope) -> dict[str, Any]:
    """The window's clauses, with those of the named windows that it builds on."""
    named = {w.name.lower(): w for w in (scope.select.args.get("windows") if scope.select else None) or []}
    parts: dict[str, Any] = {}
    spec: exp.Expr | None = node
    while spec is not None:
        parts = {**{key: value for key, value in spec.args.items() if value}, **parts}
        base = spec.args.get("alias")
        spec = named.pop(base.name.lower(), None) if base else None
    return parts


def frame(walk: Walk, node: exp.Expr, hop: Hop) -> None:
    for key, value in node.args.items():
        if isinstance(value, exp.Expr):
            walk.stack.append((value, hop))
        if value:
            walk.tokens.append(key if isinstance(value, exp.Expr) else f"{key}={value}".lower())


def within_group(walk: Walk, node: exp.Expr, hop: Hop) -> None:
    """The ordering is the value of `PERCENTILE_CONT(0.5) WITHIN GROUP`, but only the order of LISTAGG."""
    name = functions.function_name(node.this)
    orders_only = "agg" in name or "concat" in name or "collect" in name
    keys = node.expression.expressions
    walk.aggregate()
    walk.push([node.this, *keys], [COPY] + [WINDOW if orders_only else AGGREGATED] * len(keys), hop)
