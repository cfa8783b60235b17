"""Building structs, and taking fields and elements out of structs, arrays and JSON."""

from collections.abc import Sequence

from sqlglot import exp

from lineage_assets.sql.flow.relation import Relation
from lineage_assets.sql.flow.shape import schema_fields
from lineage_assets.sql.flow.trace import (
    CHOSEN,
    COMPUTED,
    Hop,
    Trace,
    derive,
    struct,
    through,
)
from lineage_assets.sql.query import functions
from lineage_assets.sql.query.columns import (
    field,
)
from lineage_assets.sql.query.stars import is_star, star_entries
from lineage_assets.sql.query.walk import (
    Walk,
    data_type,
    generic,
)


def struct_literal(walk: Walk, node: exp.Expr, hop: Hop, names: Sequence[str] = ()) -> None:
    fields: dict[str, Trace] = {}
    for index, item in enumerate(node.expressions):
        if is_star(item):
            row = Relation(star_entries(item, walk.scope, walk.tracer))
            if row.unlisted:
                return generic(walk, node, hop)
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


def cast(walk: Walk, node: exp.Expr, hop: Hop) -> None:
    value, kind = node.args["this"], node.args.get("to")
    if kind is not None and kind.args.get("nested"):
        names = [item.name for item in kind.expressions if isinstance(item, exp.ColumnDef)]
        if names and (isinstance(value, exp.Struct | exp.Tuple) or functions.function_name(value) == "row"):
            data_type(walk, kind, hop)
            return struct_literal(walk, value, hop, names)
        typed = derive("cast", [(COMPUTED, walk.apart(value))])
        typed.type = kind.sql(walk.scope.reading.rules.name)
        data_type(walk, kind, hop)
        return walk.use(typed, hop)
    return generic(walk, node, hop)


def subscript(walk: Walk, node: exp.Expr, hop: Hop) -> None:
    keys = node.expressions if isinstance(node, exp.Bracket) else [node.expression]
    if len(keys) == 1 and (keys[0].is_string or (isinstance(node, exp.StructExtract) and keys[0].name)):
        return walk.use(field(walk.apart(node.this), keys[0].name, walk.scope), through(hop, CHOSEN))
    walk.tokens.append(f"element {node.args.get('safe')} {node.args.get('offset')}")
    return walk.push([node.this, *keys], [CHOSEN] + [COMPUTED] * len(keys), hop)


def json_path(walk: Walk, node: exp.Expr, hop: Hop) -> None:
    path = node.args.get("expression")
    steps = path.expressions if isinstance(path, exp.JSONPath) else []
    plain = all(
        isinstance(s, exp.JSONPathRoot | exp.JSONPathSubscript) or isinstance(s.this, str) for s in steps
    )
    if not steps or not plain or node.expressions or any(isinstance(s, exp.JSONPathRecursive) for s in steps):
        return generic(walk, node, hop)
    trace = walk.apart(node.this)
    for step in steps:
        if isinstance(step, exp.JSONPathKey):
            trace = field(trace, step.this, walk.scope)
    walk.tokens.append(f"{node.key} {[str(step.args.get('this')) for step in steps]}")
    return walk.use(trace, through(hop, CHOSEN))


def array(walk: Walk, node: exp.Expr, hop: Hop) -> None:
    """In an array of structs, the first names the fields of all."""
    items = node.expressions
    if (
        len(items) < 2
        or not isinstance(items[0], exp.Struct)
        or walk.scope.reading.rules.family != "bigquery"
    ):
        return generic(walk, node, hop)
    names = [field.name for field in items[0].expressions]
    walk.tokens.append(f"array of {len(items)}")
    for item in items:
        if isinstance(item, exp.Struct | exp.Tuple):
            struct_literal(walk, item, through(hop, CHOSEN), names)
        else:
            walk.push([item], [CHOSEN], hop)
    return None


def tuple_literal(walk: Walk, node: exp.Expr, hop: Hop) -> None:
    """ClickHouse takes a tuple's elements by number."""
    if walk.scope.reading.rules.family != "clickhouse":
        return generic(walk, node, hop)
    return struct_literal(walk, node, hop, [str(n + 1) for n in range(len(node.expressions))])


def zipped(walk: Walk, node: exp.Expr, hop: Hop) -> None:
    """Spark's ARRAYS_ZIP gives structs with a field for each array."""
    if walk.scope.reading.rules.family != "spark":
        return generic(walk, node, hop)
    walk.tokens.append(node.key)
    struct_literal(walk, node, through(hop, CHOSEN))
    walk.inputs[-1][1].holds_arrays = True
    return None


def parsed_text(walk: Walk, node: exp.Expr, hop: Hop) -> None:
    """`FROM_JSON(text, 'a INT, b STRING')` has the fields that its schema lists."""
    if not (node.expression and node.expression.is_string):
        return generic(walk, node, hop)
    layout = node.expression.name
    parsed = derive(f"{node.key} {layout}", [(CHOSEN, walk.apart(node.this))])
    parsed.type = f"STRUCT<{layout}>" if schema_fields(layout) else layout
    return walk.use(parsed, through(hop, CHOSEN))
