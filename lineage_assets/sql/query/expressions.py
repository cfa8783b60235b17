"""Traces one expression: which values it depends on and how, and its fingerprint."""

from sqlglot import exp

from lineage_assets.sql.flow.relation import Output, Relation
from lineage_assets.sql.flow.trace import (
    COLLECTED,
    COMPUTED,
    CONDITIONAL,
    COPY,
    Hop,
    Trace,
    constant,
    derive,
    through,
)
from lineage_assets.sql.query import calls, structs, windows
from lineage_assets.sql.query.aliases import is_position
from lineage_assets.sql.query.columns import (
    by_position,
    field,
    is_listed,
    resolve_column,
    resolve_parts,
    variable,
)
from lineage_assets.sql.query.scope import Scope
from lineage_assets.sql.query.stars import star_entries
from lineage_assets.sql.query.walk import (
    Handler,
    Walk,
    bound_value,
    data_type,
    dotted_parts,
    generic,
    scalar,
    trace_with,
    unwrap,
)


def trace_expression(node: exp.Expr, scope: Scope) -> Trace:
    return trace_with(_HANDLERS, node, scope)


def trace_step(node: exp.Expr, shown: exp.Expr, scope: Scope) -> Trace:
    """Traces an expression that is a step of a column's logic. `shown` is the code to show for it."""
    node = unwrap(node)
    if type(node) is exp.Column and type(node.args["this"]) is not exp.Star:
        trace = resolve_column(node, scope).trace
        if trace.member is None or trace.describe is not None:
            return trace
    else:
        trace = Walk(scope, _HANDLERS).run(node)
    trace.describe, trace.line = scope.reading.describe(shown), scope.reading.line(shown)
    return trace


def _column(walk: Walk, node: exp.Expr, hop: Hop) -> None:
    if type(node.args["this"]) is exp.Star:
        _star(walk, node, hop)
    else:
        walk.use(resolve_column(node, walk.scope).trace, hop)


def _literal(walk: Walk, node: exp.Expr, hop: Hop) -> None:
    walk.tokens.append(f"'{node.args['this']}" if node.args["is_string"] else str(node.args["this"]).lower())


def _word(walk: Walk, node: exp.Expr, hop: Hop) -> None:
    walk.tokens.append(node.name.lower())


def _inner(walk: Walk, node: exp.Expr, hop: Hop) -> None:
    walk.stack.append((node.args["this"], hop))


def _identifier(walk: Walk, node: exp.Expr, hop: Hop) -> None:
    """The parser leaves a lambda's parameter as a bare identifier."""
    bound = bound_value(node.name, walk.scope)
    if bound is None:
        _word(walk, node, hop)
    else:
        walk.use(bound, hop)


def _parameter(walk: Walk, node: exp.Expr, hop: Hop) -> None:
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


def _star(walk: Walk, node: exp.Expr, hop: Hop) -> None:
    scope = walk.scope
    if isinstance(node, exp.Columns) and scope.current_column and not node.args.get("unpack"):
        walk.use(scope.current_column, hop)
        return
    for value in Relation(star_entries(node, scope, trace_expression)).values:
        walk.use(value, hop)


def _subquery(walk: Walk, node: exp.Expr, hop: Hop) -> None:
    scope = walk.scope
    relation = scope.reading.script.relation(node, scope.child(correlated=True))
    query = node.unnest() if isinstance(node, exp.Subquery) else node
    if query.args.get("kind") == "STRUCT":
        relation = relation.with_entries([Output("", relation.as_row())])
    if len(relation.outputs) > 1 and _wants_one_column(node, query, scope):
        message = f"This subquery has {len(relation.outputs)} columns where one value is needed."
        scope.reading.refuse(message, node, relation.tables)
    collects = isinstance(node.parent, exp.Array) or query.args.get("for_")
    walk.use(scalar(relation, COLLECTED if collects else COPY), hop)


def _wants_one_column(node: exp.Expr, query: exp.Expr, scope: Scope) -> bool:
    around = node.parent
    if scope.reading.rules.family == "clickhouse" or query.args.get("for_") or around is None:
        return False
    if isinstance(around, exp.Alias):
        return True
    other = unwrap(around.this) if isinstance(around, exp.In | exp.Binary) else None
    return (
        other is not None
        and other is not node
        and not isinstance(other, exp.Tuple | exp.Anonymous | exp.Struct | exp.Query)
    )


def _exists(walk: Walk, node: exp.Expr, hop: Hop) -> None:
    if not isinstance(unwrap(node.this), exp.Query):
        return calls.function(walk, node, hop)
    relation = walk.scope.reading.script.relation(node.this, walk.scope.child(correlated=True))
    trace = derive("exists", [(CONDITIONAL, relation.rows)])
    trace.over, trace.over_hop = relation.tables, CONDITIONAL
    return walk.use(trace, hop)


def _in(walk: Walk, node: exp.Expr, hop: Hop) -> None:
    """ClickHouse and SQLite have `x IN table`."""
    scope, right = walk.scope, node.args.get("field")
    names_table = scope.reading.rules.family in ("clickhouse", "sqlite") and isinstance(right, exp.Column)
    if right is None or not names_table or is_listed(right.name, scope) or bound_value(right.name, scope):
        return generic(walk, node, hop)
    table = exp.Table(this=right.this.copy(), db=right.args.get("table") and right.args["table"].copy())
    query = exp.Select(expressions=[exp.Star()], from_=exp.From(this=table))
    walk.use(scalar(scope.reading.script.relation(query, scope.child())), through(hop, COMPUTED))
    return walk.push([node.this], [COMPUTED], hop)


def _dot(walk: Walk, node: exp.Expr, hop: Hop) -> None:
    left, right, scope = node.this, node.expression, walk.scope
    if isinstance(right, exp.Star):
        return _star(walk, node, hop)
    parts = dotted_parts(left)
    if isinstance(right, exp.Func):
        return calls.method(walk, left, parts, right, hop)
    if parts:
        return walk.use(resolve_parts([*parts, right], scope).trace, hop)
    return walk.use(field(walk.apart(left), right.name, scope), hop)


_BY_NAME: dict[str, Handler] = {
    "Column": _column,
    "Literal": _literal,
    "Var": calls.unit,
    "Lambda": calls.json_arrow,
    "If": calls.conditional,
    "DataType": data_type,
    "Identifier": _identifier,
    "Paren": _inner,
    "Alias": _inner,
    "Star": _star,
    "Columns": _star,
    "Count": calls.count,
    "DecodeCase": calls.decode,
    "Comprehension": calls.comprehension,
    "Window": windows.window,
    "WindowSpec": windows.frame,
    "WithinGroup": windows.within_group,
    "Exists": _exists,
    "In": _in,
    "Struct": structs.struct_literal,
    "Array": structs.array,
    "FromJson": structs.parsed_text,
    "ArraysZip": structs.zipped,
    "Tuple": structs.tuple_literal,
    "Cast": structs.cast,
    "Dot": _dot,
    "DynamicIdentifier": calls.identifier_function,
    "NextValueFor": calls.sequence,
    **dict.fromkeys(("Parameter", "Placeholder", "PositionalColumn"), _parameter),
    **dict.fromkeys(("Anonymous", "AnonymousAggFunc", "ParameterizedAgg"), calls.named_function),
    **dict.fromkeys(("Kwarg", "PropertyEQ"), calls.argument),
    **dict.fromkeys(("Explode", "Unnest", "ExplodingGenerateSeries"), calls.expansion),
    **dict.fromkeys(("Bracket", "StructExtract", "GetExtract"), structs.subscript),
    **dict.fromkeys(("JSONExtract", "JSONExtractScalar"), structs.json_path),
    **dict.fromkeys(("Query", "Values", "Table"), _subquery),
    "Connector": generic,
    "Func": calls.function,
}


class _Handlers(dict[type, Handler]):
    """A class that has no handler of its own takes that of its nearest base."""

    def __missing__(self, kind: type) -> Handler:
        names = (base.__name__ for base in kind.__mro__)
        self[kind] = next((_BY_NAME[name] for name in names if name in _BY_NAME), generic)
        return self[kind]


_HANDLERS = _Handlers()
