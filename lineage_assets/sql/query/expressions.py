"""Traces one expression: which values it depends on and how, and its fingerprint."""

from collections.abc import Callable, Sequence
from functools import cache
from typing import Any

from sqlglot import exp

from lineage_assets.sql.flow.relation import Output, Relation
from lineage_assets.sql.flow.trace import (
    AGGREGATED,
    CHOSEN,
    COLLECTED,
    COMPUTED,
    CONDITIONAL,
    COPY,
    COUNTED,
    WINDOW,
    Hop,
    Trace,
    constant,
    derive,
    digest,
    stand_in,
    struct,
    through,
    whole_tables,
)
from lineage_assets.sql.query import functions
from lineage_assets.sql.query.columns import (
    by_position,
    column_parts,
    field,
    is_listed,
    is_position,
    resolve_column,
    resolve_parts,
    variable,
)
from lineage_assets.sql.query.scope import Scope
from lineage_assets.sql.query.stars import is_star, star_entries

_TSQL_METHODS = ("value", "query", "exist", "nodes", "tostring", "getancestor", "getlevel", "isdescendantof")
_SCHEMAS = ("main", "temp", "system", "pg_catalog", "memory")


def trace_expression(node: exp.Expr, scope: Scope) -> Trace:
    node = unwrap(node)
    if type(node) is exp.Column and type(node.args["this"]) is not exp.Star:
        return resolve_column(node, scope).trace
    trace = _Walk(scope).run(node)
    return trace.inputs[0][1] if isinstance(node, exp.Placeholder | exp.Parameter) else trace


def trace_step(node: exp.Expr, shown: exp.Expr, scope: Scope) -> Trace:
    """Traces an expression that is a step of a column's logic. `shown` is the code to show for it."""
    node = unwrap(node)
    if type(node) is exp.Column and type(node.args["this"]) is not exp.Star:
        trace = resolve_column(node, scope).trace
        if trace.member is None or trace.describe is not None:
            return trace
    else:
        trace = _Walk(scope).run(node)
    trace.describe, trace.line = scope.reading.describe(shown), scope.reading.line(shown)
    return trace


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
    trace.over = relation.tables
    return trace


class _Walk:
    """Keeps its own stack, since a long chain of `+` or `OR` is a tree as deep as it is long."""

    __slots__ = ("aggregates", "inputs", "over_rows", "scope", "stack", "tokens")

    def __init__(self, scope: Scope) -> None:
        self.scope = scope
        self.inputs: list[tuple[Hop, Trace]] = []
        self.tokens: list[str] = []
        self.stack: list[tuple[exp.Expr, Hop]] = []
        self.aggregates = False
        self.over_rows = False

    def run(self, root: exp.Expr) -> Trace:
        stack, scope = self.stack, self.scope
        stack.append((root, COPY))
        while stack:
            node, hop = stack.pop()
            _handler(type(node))(self, node, hop)
        trace = Trace(self.inputs, digest("\x1f".join(self.tokens)))
        for _, item in self.inputs:
            trace.anchored |= item.anchored
            self.aggregates |= item.aggregated_in is scope
        if self.aggregates:
            trace.aggregated_in, scope.aggregated = scope, True
        if self.over_rows:
            trace.over = scope.tables
        return trace

    def use(self, trace: Trace, hop: Hop) -> None:
        self.inputs.append((hop, trace))
        self.tokens.append(trace.fingerprint)

    def push(self, nodes: Sequence[exp.Expr], hops: Sequence[Hop], outer: Hop) -> None:
        self.tokens.append(str(len(nodes)))
        self.stack += [(node, through(outer, hop)) for node, hop in zip(nodes, hops, strict=True)]

    def apart(self, node: exp.Expr) -> Trace:
        """Traces a part as a value of its own."""
        trace = trace_expression(node, self.scope)
        self.aggregates |= trace.aggregated_in is self.scope
        return trace

    def aggregate(self) -> None:
        self.aggregates = True
        self.over_rows = True


Handler = Callable[[_Walk, Any, Hop], None]


def _generic(walk: _Walk, node: exp.Expr, hop: Hop) -> None:
    default, special, aggregates = functions.roles_of(type(node))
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


def _function(walk: _Walk, node: exp.Expr, hop: Hop) -> None:
    for value in node.args.values():
        if type(value) is exp.Lambda:
            return _higher_order(walk, node, hop)
    return _generic(walk, node, hop)


def _column(walk: _Walk, node: exp.Expr, hop: Hop) -> None:
    if type(node.args["this"]) is exp.Star:
        _star(walk, node, hop)
    else:
        walk.use(resolve_column(node, walk.scope).trace, hop)


def _literal(walk: _Walk, node: exp.Expr, hop: Hop) -> None:
    walk.tokens.append(f"'{node.args['this']}" if node.args["is_string"] else str(node.args["this"]).lower())


def _word(walk: _Walk, node: exp.Expr, hop: Hop) -> None:
    walk.tokens.append(node.name.lower())


def _data_type(walk: _Walk, node: exp.Expr, hop: Hop) -> None:
    parts = [
        str(part.args.get("this")) for part in node.walk() if not isinstance(part.args.get("this"), exp.Expr)
    ]
    walk.tokens.append(" ".join(parts).lower())


def _inner(walk: _Walk, node: exp.Expr, hop: Hop) -> None:
    walk.stack.append((node.args["this"], hop))


def _identifier(walk: _Walk, node: exp.Expr, hop: Hop) -> None:
    """The parser leaves a lambda's parameter as a bare identifier."""
    bound = _bound(node.name, walk.scope)
    if bound is None:
        _word(walk, node, hop)
    else:
        walk.use(bound, hop)


def _bound(name: str, scope: Scope) -> Trace | None:
    return next((level.bound[name.lower()] for level in scope.outward() if name.lower() in level.bound), None)


def _parameter(walk: _Walk, node: exp.Expr, hop: Hop) -> None:
    scope = walk.scope
    family = scope.reading.rules.family
    if (
        is_position(node)
        and scope.sources
        and (isinstance(node, exp.PositionalColumn) or family == "snowflake")
    ):
        found = by_position(node, scope.sources, scope).trace
        scope.reading.notes.reads.update(found.reads)
        walk.use(found, hop)
        return
    name = node.name or node.this.name if isinstance(node.this, exp.Expr) else node.name
    held = variable(f"@{name}", scope) or (None if family == "mysql" else variable(name, scope))
    walk.use(held or constant(f"${name.lower()}"), hop)


def _star(walk: _Walk, node: exp.Expr, hop: Hop) -> None:
    scope = walk.scope
    if isinstance(node, exp.Columns) and scope.current_column and not node.args.get("unpack"):
        walk.use(scope.current_column, hop)
        return
    for value in Relation(star_entries(node, scope, trace_expression)).values:
        walk.use(value, hop)


def _count(walk: _Walk, node: exp.Expr, hop: Hop) -> None:
    counted = node.args.get("this") if isinstance(node, exp.Count) else next(iter(node.expressions), None)
    is_bare_star = type(counted) is exp.Star and not any(counted.args.values())
    if counted is None or is_bare_star or isinstance(counted, exp.Literal):
        walk.aggregate()
        walk.tokens.append("count rows")
        walk.use(whole_tables(walk.scope.tables), through(hop, COUNTED))
    elif isinstance(node, exp.Count):
        _generic(walk, node, hop)
    else:
        walk.aggregate()
        walk.tokens.append("count")
        walk.push(node.expressions, [COUNTED] * len(node.expressions), hop)


def _named_function(walk: _Walk, node: exp.Expr, hop: Hop, qualifiers: Sequence[str] = ()) -> None:
    scope, name, arguments = walk.scope, node.name.lower(), node.expressions
    if (returned := scope.reading.script.call_function([*qualifiers, node.name], node, scope)) is not None:
        return walk.use(scalar(returned), through(hop, CHOSEN))
    if scope.reading.rules.family == "oracle" and not qualifiers and (held := variable(name, scope)):
        return walk.use(held, hop)  # An element of a collection.
    if any(type(argument) is exp.Lambda for argument in arguments):
        return _higher_order(walk, node, hop)
    if name in ("count_big", "count_star", "count"):
        return _count(walk, node, hop)
    if functions.returns_rows(name):
        return _expansion(walk, node, hop)
    if name == "getvariable" and arguments and (held := variable(arguments[0].name, scope)):
        return walk.use(held, hop)
    if name == "values" and arguments and (inserted := scope.source_named([exp.to_identifier("excluded")])):
        return walk.use(
            resolve_parts([exp.to_identifier(inserted.name[0].text), arguments[0]], scope).trace, hop
        )
    if name in ("struct_insert", "struct_update") and arguments:
        return _struct_with(walk, arguments, hop)
    walk.tokens.append(".".join([*qualifiers, name]).lower())
    if (
        functions.DATE_PART_FIRST.fullmatch(name)
        and arguments
        and arguments[0].name.lower() in functions.DATE_PARTS
    ):
        walk.tokens.append(arguments[0].name.lower())
        arguments = arguments[1:]
    hops, aggregates = functions.roles_by_name(node.name, len(arguments), isinstance(node, exp.AggFunc))
    if aggregates:
        walk.aggregate()
    parameters = node.args.get("params") or []
    if parameters:  # ClickHouse's `f(constants)(arguments)`.
        hops, _ = functions.roles_by_name(node.name, len(parameters), True)
        hops = [COMPUTED] * len(arguments) + hops
    return walk.push([*arguments, *parameters], hops, hop)


def _decode(walk: _Walk, node: exp.Expr, hop: Hop) -> None:
    walk.tokens.append(node.key)
    walk.push(node.expressions, functions.decode_roles(len(node.expressions)), hop)


def _argument(walk: _Walk, node: exp.Expr, hop: Hop) -> None:
    """`name => value`, where the name is no column; or MySQL's `@variable := value`."""
    walk.tokens.append(f"{node.this.name.lower()}=>")
    walk.stack.append((node.expression, hop))


def _higher_order(walk: _Walk, node: exp.Expr, hop: Hop) -> None:
    name = functions.function_name(node)
    arguments = list(node.iter_expressions())
    arrays = [walk.apart(argument) for argument in arguments if not isinstance(argument, exp.Lambda)]
    array_hop, body_hop = functions.lambda_roles(name)
    walk.tokens.append(name)
    for function in (argument for argument in arguments if isinstance(argument, exp.Lambda)):
        paired = len(function.expressions) == len(arrays) and array_hop is not COMPUTED
        values = [
            derive(f"parameter {n}", [(CHOSEN, a) for a in (arrays[n : n + 1] if paired else arrays[:1])])
            for n in range(len(function.expressions))
        ]
        body = _with_bound(walk, function.expressions, values, function.this)
        walk.use(body, through(hop, body_hop))
        if array_hop is None and not _mentions(function):
            array_hop = COMPUTED
    for array in arrays if array_hop is not None else ():
        walk.use(array, through(hop, array_hop or CHOSEN))


def _mentions(function: exp.Lambda) -> bool:
    names = {parameter.name.lower() for parameter in function.expressions}
    return names <= {node.name.lower() for node in function.this.find_all(exp.Identifier)}


def _with_bound(walk: _Walk, names: Sequence[exp.Expr], values: Sequence[Trace], body: exp.Expr) -> Trace:
    scope, before = walk.scope, walk.scope.bound
    scope.bound = {**before, **{name.name.lower(): value for name, value in zip(names, values, strict=True)}}
    trace = walk.apart(body)
    scope.bound = before
    return trace


def _comprehension(walk: _Walk, node: exp.Expr, hop: Hop) -> None:
    array = walk.apart(node.args["iterator"])
    names = [name for name in (node.expression, node.args.get("position")) if name]
    values = [derive(f"parameter {n}", [(CHOSEN, array)]) for n in range(len(names))]
    walk.use(_with_bound(walk, names, values, node.this), through(hop, CHOSEN))
    if condition := node.args.get("condition"):
        walk.use(_with_bound(walk, names, values, condition), through(hop, CONDITIONAL))
    if not node.this.find(exp.Identifier):
        walk.use(array, through(hop, COMPUTED))


def _expansion(walk: _Walk, node: exp.Expr, hop: Hop) -> None:
    """A set-returning function in the select list multiplies the rows."""
    keeps_fields = isinstance(node, exp.Explode | exp.Unnest)
    arguments = [walk.apart(argument) for argument in node.iter_expressions()]
    trace = derive(
        functions.function_name(node), [(CHOSEN if keeps_fields else COMPUTED, a) for a in arguments]
    )
    if not isinstance(node.parent, exp.In):
        walk.scope.expansions.append(trace)
    walk.use(trace, hop)


def _window(walk: _Walk, node: exp.Expr, hop: Hop) -> None:
    scope = walk.scope
    parts = _window_parts(node, scope)
    was_aggregated = scope.aggregated
    function = trace_expression(node.this, scope)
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
    window: exp.Expr | None = node
    while window is not None:
        parts = {**{key: value for key, value in window.args.items() if value}, **parts}
        base = window.args.get("alias")
        window = named.pop(base.name.lower(), None) if base else None
    return parts


def _frame(walk: _Walk, node: exp.Expr, hop: Hop) -> None:
    for key, value in node.args.items():
        if isinstance(value, exp.Expr):
            walk.stack.append((value, hop))
        if value:
            walk.tokens.append(key if isinstance(value, exp.Expr) else f"{key}={value}".lower())


def _within_group(walk: _Walk, node: exp.Expr, hop: Hop) -> None:
    """The ordering is the value of `PERCENTILE_CONT(0.5) WITHIN GROUP`, but only the order of LISTAGG."""
    name = functions.function_name(node.this)
    orders_only = "agg" in name or "concat" in name or "collect" in name
    keys = node.expression.expressions
    walk.aggregate()
    walk.push([node.this, *keys], [COPY] + [WINDOW if orders_only else AGGREGATED] * len(keys), hop)


def _subquery(walk: _Walk, node: exp.Expr, hop: Hop) -> None:
    scope = walk.scope
    relation = scope.reading.script.relation(node, scope.child(correlated=True))
    query = node.unnest() if isinstance(node, exp.Subquery) else node
    if query.args.get("kind") == "STRUCT":
        relation = relation.with_entries([Output("", relation.as_row())])
    collects = isinstance(node.parent, exp.Array) or query.args.get("for_")
    walk.use(scalar(relation, COLLECTED if collects else COPY), hop)


def _exists(walk: _Walk, node: exp.Expr, hop: Hop) -> None:
    if not isinstance(unwrap(node.this), exp.Query):
        return _function(walk, node, hop)
    relation = walk.scope.reading.script.relation(node.this, walk.scope.child(correlated=True))
    trace = derive("exists", [(CONDITIONAL, relation.rows)])
    trace.over = relation.tables
    return walk.use(trace, hop)


def _in(walk: _Walk, node: exp.Expr, hop: Hop) -> None:
    """ClickHouse and SQLite have `x IN table`."""
    scope, right = walk.scope, node.args.get("field")
    names_table = scope.reading.rules.family in ("clickhouse", "sqlite") and isinstance(right, exp.Column)
    if right is None or not names_table or is_listed(right.name, scope) or _bound(right.name, scope):
        return _generic(walk, node, hop)
    table = exp.Table(this=right.this.copy(), db=right.args.get("table") and right.args["table"].copy())
    query = exp.Select(expressions=[exp.Star()], from_=exp.From(this=table))
    walk.use(scalar(scope.reading.script.relation(query, scope.child())), through(hop, COMPUTED))
    return walk.push([node.this], [COMPUTED], hop)


def _struct(walk: _Walk, node: exp.Expr, hop: Hop, names: Sequence[str] = ()) -> None:
    fields: dict[str, Trace] = {}
    for index, item in enumerate(node.expressions):
        if is_star(item):
            row = Relation(star_entries(item, walk.scope, trace_expression))
            if row.unlisted:
                return _generic(walk, node, hop)
            fields.update((output.name, output.trace) for output in row.outputs)
            continue
        if isinstance(item, exp.PropertyEQ):
            if not isinstance(item.this, exp.Identifier | exp.Literal):  # The key is computed.
                pairs = [part for pair in node.expressions for part in pair.iter_expressions()]
                return walk.push(pairs, [COMPUTED] * len(pairs), hop)
            name, item = item.this.name, item.expression
        else:
            name = item.alias_or_name if isinstance(item, exp.Alias | exp.Column | exp.Dot) else ""
        name = names[index] if index < len(names) else name
        fields[name if name and name not in fields else f"col{index + 1}"] = walk.apart(item)
    return walk.use(struct(fields), hop)


def _struct_with(walk: _Walk, arguments: Sequence[exp.Expr], hop: Hop) -> None:
    base = walk.apart(arguments[0])
    added = struct({item.name: walk.apart(item.expression or item) for item in arguments[1:]})
    trace = derive("with fields", [(COMPUTED, base), *added.inputs])
    trace.fields = added.fields
    trace.other_field = lambda name: field(base, name, walk.scope)
    walk.use(trace, hop)


def _cast(walk: _Walk, node: exp.Expr, hop: Hop) -> None:
    value, kind = node.args["this"], node.args.get("to")
    if kind is not None and kind.args.get("nested"):
        names = [item.name for item in kind.expressions if isinstance(item, exp.ColumnDef)]
        if names and (isinstance(value, exp.Struct | exp.Tuple) or functions.function_name(value) == "row"):
            _data_type(walk, kind, hop)
            return _struct(walk, value, hop, names)
        typed = derive("cast", [(COMPUTED, walk.apart(value))])
        typed.type = kind.sql(walk.scope.reading.rules.name)
        _data_type(walk, kind, hop)
        return walk.use(typed, hop)
    return _generic(walk, node, hop)


def _dot(walk: _Walk, node: exp.Expr, hop: Hop) -> None:
    left, right, scope = node.this, node.expression, walk.scope
    if isinstance(right, exp.Star):
        return _star(walk, node, hop)
    parts = dotted_parts(left)
    if isinstance(right, exp.Func):
        return _method(walk, left, parts, right, hop)
    if parts:
        return walk.use(resolve_parts([*parts, right], scope).trace, hop)
    return walk.use(field(walk.apart(left), right.name, scope), hop)


def dotted_parts(node: exp.Expr) -> list[exp.Expr]:
    """The parts of `a.b.c`, or none if `node` is more than a name."""
    tail: list[exp.Expr] = []
    while isinstance(node, exp.Dot) and isinstance(node.expression, exp.Identifier):
        tail.append(node.expression)
        node = node.this
    if isinstance(node, exp.Identifier):
        return [node, *tail[::-1]]
    return [*column_parts(node), *tail[::-1]] if isinstance(node, exp.Column) else []


def _method(walk: _Walk, left: exp.Expr, parts: Sequence[exp.Expr], call: exp.Expr, hop: Hop) -> None:
    """`x.f()` is a function in the schema `x`, or a method of the column `x`."""
    if parts and not is_receiver(parts, call, walk.scope):
        if isinstance(call, exp.Anonymous):
            return _named_function(walk, call, hop, [part.name for part in parts])
        return walk.stack.append((call, hop))
    receiver = resolve_parts(parts, walk.scope).trace if parts else walk.apart(left)
    name = functions.function_name(call)
    arguments = list(call.iter_expressions())
    hops, aggregates = functions.roles_by_name(name, 1, name in ("sum", "min", "max", "avg", "list"))
    if aggregates:
        walk.aggregate()
    walk.tokens.append(name)
    walk.use(receiver, through(hop, hops[0]))
    for argument in arguments:
        if isinstance(argument, exp.Lambda):
            values = [receiver] * len(argument.expressions)
            walk.use(_with_bound(walk, argument.expressions, values, argument.this), through(hop, COMPUTED))
        else:
            walk.push([argument], [COMPUTED], hop)
    return None


def is_receiver(parts: Sequence[exp.Expr], call: exp.Expr, scope: Scope) -> bool:
    family, head, name = scope.reading.rules.family, parts[0].name, functions.function_name(call)
    if family == "tsql":
        return name in _TSQL_METHODS or call.name.startswith("ST")
    if _bound(head, scope) or (
        len(parts) > 1 and any(level.source_named(parts[:1]) for level in scope.outward())
    ):
        return True
    if family != "duckdb" or scope.reading.script.knows_function([part.name for part in parts] + [name]):
        return False
    unlisted = any(source.relation.unlisted for source in scope.sources)
    return (
        is_listed(head, scope) or head.lower() in scope.aliases or (unlisted and head.lower() not in _SCHEMAS)
    )


def _subscript(walk: _Walk, node: exp.Expr, hop: Hop) -> None:
    keys = node.expressions if isinstance(node, exp.Bracket) else [node.expression]
    if len(keys) == 1 and (keys[0].is_string or (isinstance(node, exp.StructExtract) and keys[0].name)):
        return walk.use(field(walk.apart(node.this), keys[0].name, walk.scope), through(hop, CHOSEN))
    walk.tokens.append(f"element {node.args.get('safe')} {node.args.get('offset')}")
    return walk.push([node.this, *keys], [CHOSEN] + [COMPUTED] * len(keys), hop)


def _json_path(walk: _Walk, node: exp.Expr, hop: Hop) -> None:
    path = node.args.get("expression")
    steps = path.expressions if isinstance(path, exp.JSONPath) else []
    plain = all(
        isinstance(s, exp.JSONPathRoot | exp.JSONPathSubscript) or isinstance(s.this, str) for s in steps
    )
    if not steps or not plain or node.expressions or any(isinstance(s, exp.JSONPathRecursive) for s in steps):
        return _generic(walk, node, hop)
    trace = walk.apart(node.this)
    for step in steps:
        if isinstance(step, exp.JSONPathKey):
            trace = field(trace, step.this, walk.scope)
    walk.tokens.append(f"{node.key} {[str(step.args.get('this')) for step in steps]}")
    return walk.use(trace, through(hop, CHOSEN))


def _identifier_function(walk: _Walk, node: exp.Expr, hop: Hop) -> None:
    """Snowflake's `IDENTIFIER('name')`."""
    reading = walk.scope.reading
    text = reading.script.constant(node.this)
    if text is None or node.expressions:
        return walk.use(reading.dynamic_name(node).values[0], hop)
    return walk.use(resolve_parts(reading.identifiers(text), walk.scope).trace, hop)


def _sequence(walk: _Walk, node: exp.Expr, hop: Hop) -> None:
    walk.tokens.append(f"next {node.this.name.lower()}")


_HANDLERS: dict[str, Handler] = {
    "Column": _column,
    "Literal": _literal,
    "Var": _word,
    "DataType": _data_type,
    "Identifier": _identifier,
    "Paren": _inner,
    "Alias": _inner,
    "Star": _star,
    "Columns": _star,
    "Count": _count,
    "DecodeCase": _decode,
    "Comprehension": _comprehension,
    "Window": _window,
    "WindowSpec": _frame,
    "WithinGroup": _within_group,
    "Exists": _exists,
    "In": _in,
    "Struct": _struct,
    "Cast": _cast,
    "Dot": _dot,
    "DynamicIdentifier": _identifier_function,
    "NextValueFor": _sequence,
    **dict.fromkeys(("Parameter", "Placeholder", "PositionalColumn"), _parameter),
    **dict.fromkeys(("Anonymous", "AnonymousAggFunc", "ParameterizedAgg"), _named_function),
    **dict.fromkeys(("Kwarg", "PropertyEQ"), _argument),
    **dict.fromkeys(("Explode", "Unnest", "ExplodingGenerateSeries"), _expansion),
    **dict.fromkeys(("Bracket", "StructExtract", "GetExtract"), _subscript),
    **dict.fromkeys(("JSONExtract", "JSONExtractScalar"), _json_path),
    **dict.fromkeys(("Query", "Values", "Table"), _subquery),
    "Func": _function,
}


@cache
def _handler(kind: type[exp.Expr]) -> Handler:
    found = next((_HANDLERS[base.__name__] for base in kind.__mro__ if base.__name__ in _HANDLERS), _generic)
    return _generic if found is _function and issubclass(kind, exp.Connector) else found
