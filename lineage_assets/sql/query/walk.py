"""The walk over one expression, which gathers its inputs and its fingerprint."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from sqlglot import exp

from lineage_assets.sql.flow.relation import Relation
from lineage_assets.sql.flow.trace import (
    COMPUTED,
    CONDITIONAL,
    COPY,
    COUNTED,
    WINDOW,
    Hop,
    Trace,
    derive,
    digest,
    through,
)
from lineage_assets.sql.query import functions
from lineage_assets.sql.query.columns import (
    column_parts,
    resolve_column,
)
from lineage_assets.sql.query.scope import Scope


class Walk:
    """Keeps its own stack, since a long chain of `+` or `OR` is a tree as deep as it is long."""

    __slots__ = ("aggregates", "handlers", "inputs", "over_rows", "scope", "stack", "tokens")

    def __init__(self, scope: Scope, handlers: Mapping[type, "Handler"]) -> None:
        self.scope = scope
        self.handlers = handlers
        self.inputs: list[tuple[Hop, Trace]] = []
        self.tokens: list[str] = []
        self.stack: list[tuple[exp.Expr, Hop]] = []
        self.aggregates = False
        self.over_rows = False

    def run(self, root: exp.Expr) -> Trace:
        stack, scope, handlers = self.stack, self.scope, self.handlers
        stack.append((root, COPY))
        while stack:
            node, hop = stack.pop()
            handlers[type(node)](self, node, hop)
        trace = Trace(self.inputs, digest("\x1f".join(self.tokens)))
        for _, item in self.inputs:
            trace.anchored |= item.anchored
            self.aggregates |= item.aggregated_in is scope
        if self.aggregates:
            trace.aggregated_in, scope.aggregated = scope, True
        if self.over_rows:
            trace.over, trace.over_hop = scope.tables, COUNTED if self.aggregates else WINDOW
        return trace

    def use(self, trace: Trace, hop: Hop) -> None:
        self.inputs.append((hop, trace))
        self.tokens.append(trace.fingerprint)

    def push(self, nodes: Sequence[exp.Expr], hops: Sequence[Hop], outer: Hop) -> None:
        self.tokens.append(str(len(nodes)))
        self.stack += [(node, through(outer, hop)) for node, hop in zip(nodes, hops, strict=True)]

    def tracer(self, node: exp.Expr, scope: Scope) -> Trace:
        return trace_with(self.handlers, node, scope)

    def apart(self, node: exp.Expr) -> Trace:
        """Traces a part as a value of its own."""
        trace = self.tracer(node, self.scope)
        self.aggregates |= trace.aggregated_in is self.scope
        return trace

    def aggregate(self) -> None:
        self.aggregates = True
        self.over_rows = True


Handler = Callable[[Walk, Any, Hop], None]


def trace_with(handlers: Mapping[type, Handler], node: exp.Expr, scope: Scope) -> Trace:
    node = unwrap(node)
    if type(node) is exp.Column and type(node.args["this"]) is not exp.Star:
        return resolve_column(node, scope).trace
    trace = Walk(scope, handlers).run(node)
    return trace.inputs[0][1] if isinstance(node, exp.Placeholder | exp.Parameter) else trace


def unwrap(node: exp.Expr) -> exp.Expr:
    while type(node) is exp.Paren:
        node = node.args["this"]
    return node


def scalar(relation: Relation, hop: Hop = COPY) -> Trace:
    """A query used as a value: its columns are the value, and whatever picks its rows steers it."""
    values = relation.values
    trace = derive(
        "scalar",
        [*[(hop if len(values) == 1 else COMPUTED, v) for v in values], (CONDITIONAL, relation.rows)],
    )
    trace.over, trace.over_hop = relation.tables, CONDITIONAL
    return trace


def generic(walk: Walk, node: exp.Expr, hop: Hop) -> None:
    default, special, aggregates = functions.roles_of(node)
    tokens, stack = walk.tokens, walk.stack
    tokens.append(node.key)
    if aggregates:
        walk.aggregate()
    for key, value in node.args.items():
        if value is None or value is False:
            continue
        inner = through(hop, special.get(key, default) if special else default)
        if isinstance(value, exp.Expr):
            tokens.append(key)
            stack.append((value, inner))
        elif type(value) is list:
            for item in value:
                tokens.append(key if isinstance(item, exp.Expr) else str(item))
                if isinstance(item, exp.Expr):
                    stack.append((item, inner))
        else:
            tokens.append(f"{key}={value}")


def bound_value(name: str, scope: Scope) -> Trace | None:
    return next((level.bound[name.lower()] for level in scope.outward() if name.lower() in level.bound), None)


def with_bound(walk: Walk, names: Sequence[exp.Expr], values: Sequence[Trace], body: exp.Expr) -> Trace:
    scope, before = walk.scope, walk.scope.bound
    scope.bound = {**before, **{name.name.lower(): value for name, value in zip(names, values, strict=True)}}
    trace = walk.apart(body)
    scope.bound = before
    return trace


def dotted_parts(node: exp.Expr) -> list[exp.Expr]:
    """The parts of `a.b.c`, or none if `node` is more than a name."""
    tail: list[exp.Expr] = []
    while isinstance(node, exp.Dot) and isinstance(node.expression, exp.Identifier):
        tail.append(node.expression)
        node = node.this
    if isinstance(node, exp.Identifier):
        return [node, *tail[::-1]]
    return [*column_parts(node), *tail[::-1]] if isinstance(node, exp.Column) else []


def data_type(walk: Walk, node: exp.Expr, hop: Hop) -> None:
    parts = [
        str(part.args.get("this")) for part in node.walk() if not isinstance(part.args.get("this"), exp.Expr)
    ]
    walk.tokens.append(" ".join(parts).lower())
