"""Function calls: aggregates, lambdas, methods, set-returning functions and known SQL functions."""

import re
from collections.abc import Sequence

from sqlglot import exp

from lineage_assets.sql.flow.trace import (
    CHOSEN,
    COMPUTED,
    CONDITIONAL,
    COUNTED,
    Hop,
    derive,
    struct,
    through,
    whole_tables,
)
from lineage_assets.sql.query import functions
from lineage_assets.sql.query.columns import (
    field,
    is_listed,
    resolve_parts,
    variable,
)
from lineage_assets.sql.query.scope import Scope, Source
from lineage_assets.sql.query.walk import (
    Walk,
    bound_value,
    generic,
    scalar,
    with_bound,
)
from lineage_assets.sql.text.parsing import spelled

_TSQL_METHODS = ("value", "query", "exist", "nodes", "tostring", "getancestor", "getlevel", "isdescendantof")
_SCHEMAS = ("main", "temp", "system", "pg_catalog", "memory")


def function(walk: Walk, node: exp.Expr, hop: Hop) -> None:
    for value in node.args.values():
        if type(value) is exp.Lambda and _is_lambda(value, node):
            return _higher_order(walk, node, hop)
    return generic(walk, node, hop)


def _is_lambda(arrow: exp.Lambda, call: exp.Expr) -> bool:
    """In an argument, the parser also takes JSON's `payload -> 'key'` for a lambda."""
    if len(arrow.expressions) > 1 or arrow.args.get("colon") or _mentions(arrow):
        return True
    return functions.lambda_roles(functions.function_name(call)) != (COMPUTED, COMPUTED)


def json_arrow(walk: Walk, node: exp.Expr, hop: Hop) -> None:
    walk.use(resolve_parts(node.expressions[:1], walk.scope).trace, through(hop, COMPUTED))
    walk.push([node.this], [COMPUTED], hop)


def conditional(walk: Walk, node: exp.Expr, hop: Hop) -> None:
    """The parser turns DIV0, ZEROIFNULL and the like into IF, but their arguments are all values."""
    start, end = node.meta_get("start"), node.meta_get("end")
    written = walk.scope.reading.text[start : end + 1].lower() if start is not None else "if"
    if written in ("if", "iff", "iif"):
        return generic(walk, node, hop)
    parts = [
        inner
        for part in node.iter_expressions()
        for inner in (
            part.iter_expressions() if type(part) is exp.If and part.meta_get("start") is None else [part]
        )
    ]
    return walk.push(parts, [COMPUTED] * len(parts), hop)


def unit(walk: Walk, node: exp.Expr, hop: Hop) -> None:
    """Where a date unit is a string, a bare name in its place is a column, though the parser drops that."""
    reading = walk.scope.reading
    is_unit = node.arg_key == "unit" or isinstance(node.parent, exp.Extract)
    if (
        is_unit
        and reading.rules.family in ("postgres", "trino", "duckdb")
        and not isinstance(node.parent, exp.Interval)
    ):
        bare = re.search(
            rf"(?:date_?(?:trunc|part|add|diff))\s*\(\s*({re.escape(node.name)})\s*,", reading.text, re.I
        )
        if bare and (is_listed(node.name, walk.scope) or node.name.lower() not in functions.DATE_PARTS):
            return walk.use(resolve_parts([exp.to_identifier(bare[1])], walk.scope).trace, hop)
    return walk.tokens.append(node.name.lower())


def count(walk: Walk, node: exp.Expr, hop: Hop) -> None:
    counted = node.args.get("this") if isinstance(node, exp.Count) else next(iter(node.expressions), None)
    is_bare_star = type(counted) is exp.Star and not any(counted.args.values())
    if counted is None or is_bare_star or isinstance(counted, exp.Literal):
        walk.aggregate()
        walk.tokens.append("count rows")
        walk.use(whole_tables(walk.scope.tables), through(hop, COUNTED))
    elif counted.is_star and (source := _counted_source(counted, walk.scope)):
        walk.aggregate()
        walk.tokens.append("count matched rows")
        walk.use(source.marked(whole_tables(source.relation.tables)), through(hop, COUNTED))
    elif isinstance(node, exp.Count):
        generic(walk, node, hop)
    else:
        walk.aggregate()
        walk.tokens.append("count")
        walk.push(node.expressions, [COUNTED] * len(node.expressions), hop)


def _counted_source(star: exp.Expr, scope: Scope) -> Source | None:
    """`COUNT(t.*)` counts the rows of `t`; only Snowflake looks at their values."""
    qualifier = star.args.get("table")
    return (
        scope.source_named([qualifier]) if qualifier and scope.reading.rules.family != "snowflake" else None
    )


def named_function(walk: Walk, node: exp.Expr, hop: Hop, qualifiers: Sequence[str] = ()) -> None:
    scope, name, arguments = walk.scope, node.name.lower(), node.expressions
    if (returned := scope.reading.script.call_function([*qualifiers, node.name], node, scope)) is not None:
        return walk.use(scalar(returned), through(hop, CHOSEN))
    if scope.reading.rules.family == "oracle" and not qualifiers and (held := variable(name, scope)):
        return walk.use(held, hop)  # An element of a collection.
    if any(type(argument) is exp.Lambda and _is_lambda(argument, node) for argument in arguments):
        return _higher_order(walk, node, hop)
    if name in ("count_big", "count_star", "count"):
        return count(walk, node, hop)
    if functions.returns_rows(name):
        return expansion(walk, node, hop)
    if name == "getvariable" and arguments and (held := variable(arguments[0].name, scope)):
        return walk.use(held, hop)
    if name == "values" and arguments and (inserted := scope.source_named([exp.to_identifier("excluded")])):
        return walk.use(
            resolve_parts([exp.to_identifier(inserted.name[0].text), arguments[0]], scope).trace, hop
        )
    if name in ("struct_insert", "struct_update") and arguments:
        return _struct_with(walk, arguments, hop)
    if name == "identity" and scope.reading.rules.family == "tsql":
        return walk.tokens.append(spelled(node))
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


def decode(walk: Walk, node: exp.Expr, hop: Hop) -> None:
    walk.tokens.append(node.key)
    walk.push(node.expressions, functions.decode_roles(len(node.expressions)), hop)


def argument(walk: Walk, node: exp.Expr, hop: Hop) -> None:
    """`name => value`, where the name is no column; or MySQL's `@variable := value`."""
    walk.tokens.append(f"{node.this.name.lower()}=>")
    walk.stack.append((node.expression, hop))


def _higher_order(walk: Walk, node: exp.Expr, hop: Hop) -> None:
    name = functions.function_name(node)
    arguments = list(node.iter_expressions())
    arrays = [walk.apart(argument) for argument in arguments if not isinstance(argument, exp.Lambda)]
    array_hop, body_hop = functions.lambda_roles(name)
    walk.tokens.append(name)
    for callback in (argument for argument in arguments if isinstance(argument, exp.Lambda)):
        paired = len(callback.expressions) == len(arrays) and array_hop is not COMPUTED
        values = [
            derive(f"parameter {n}", [(CHOSEN, a) for a in (arrays[n : n + 1] if paired else arrays[:1])])
            for n in range(len(callback.expressions))
        ]
        body = with_bound(walk, callback.expressions, values, callback.this)
        walk.use(body, through(hop, body_hop))
        if array_hop is None and not _mentions(callback):
            array_hop = COMPUTED
    for array in arrays if array_hop is not None else ():
        walk.use(array, through(hop, array_hop or CHOSEN))


def _mentions(callback: exp.Lambda) -> bool:
    names = {parameter.name.lower() for parameter in callback.expressions}
    return names <= {node.name.lower() for node in callback.this.find_all(exp.Identifier)}


def comprehension(walk: Walk, node: exp.Expr, hop: Hop) -> None:
    array = walk.apart(node.args["iterator"])
    names = [name for name in (node.expression, node.args.get("position")) if name]
    values = [derive(f"parameter {n}", [(CHOSEN, array)]) for n in range(len(names))]
    walk.use(with_bound(walk, names, values, node.this), through(hop, CHOSEN))
    if condition := node.args.get("condition"):
        walk.use(with_bound(walk, names, values, condition), through(hop, CONDITIONAL))
    if not node.this.find(exp.Identifier):
        walk.use(array, through(hop, COMPUTED))


def expansion(walk: Walk, node: exp.Expr, hop: Hop) -> None:
    """A set-returning function in the select list multiplies the rows."""
    keeps_fields = isinstance(node, exp.Explode | exp.Unnest)
    arguments = [walk.apart(argument) for argument in node.iter_expressions()]
    trace = derive(
        functions.function_name(node), [(CHOSEN if keeps_fields else COMPUTED, a) for a in arguments]
    )
    if not isinstance(node.parent, exp.In):
        walk.scope.expansions.append(trace)
    walk.use(trace, hop)


def method(walk: Walk, left: exp.Expr, parts: Sequence[exp.Expr], call: exp.Expr, hop: Hop) -> None:
    """`x.f()` is a function in the schema `x`, or a method of the column `x`."""
    if parts and not is_receiver(parts, call, walk.scope):
        if isinstance(call, exp.Anonymous):
            return named_function(walk, call, hop, [part.name for part in parts])
        return walk.stack.append((call, hop))
    receiver = (
        resolve_parts(parts, walk.scope).trace if parts else walk.apart(_with_columns(left, walk.scope))
    )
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
            walk.use(with_bound(walk, argument.expressions, values, argument.this), through(hop, COMPUTED))
        else:
            walk.push([argument], [COMPUTED], hop)
    return None


def _with_columns(receiver: exp.Expr, scope: Scope) -> exp.Expr:
    """Before a method call, the parser turns every column into a bare identifier. This turns them back."""
    for name in list(receiver.find_all(exp.Identifier)):
        around = name.parent
        is_label = (
            isinstance(around, exp.Column | exp.Table | exp.TableAlias | exp.Lambda | exp.ColumnDef)
            or name.arg_key == "alias"
        )
        is_field = name.arg_key == ("expression" if isinstance(around, exp.Dot) else "this") and isinstance(
            around, exp.Dot | exp.PropertyEQ
        )
        if not (is_label or is_field):
            name.replace(exp.Column(this=name.copy()))
    return receiver


def is_receiver(parts: Sequence[exp.Expr], call: exp.Expr, scope: Scope) -> bool:
    family, head, name = scope.reading.rules.family, parts[0].name, functions.function_name(call)
    if family == "tsql":
        return name in _TSQL_METHODS or call.name.startswith("ST")
    if bound_value(head, scope) or (
        len(parts) > 1 and any(level.source_named(parts[:1]) for level in scope.outward())
    ):
        return True
    if family != "duckdb" or scope.reading.script.knows_function([part.name for part in parts] + [name]):
        return False
    unlisted = any(source.relation.unlisted for source in scope.sources)
    return (
        is_listed(head, scope) or head.lower() in scope.aliases or (unlisted and head.lower() not in _SCHEMAS)
    )


def identifier_function(walk: Walk, node: exp.Expr, hop: Hop) -> None:
    """Snowflake's `IDENTIFIER('name')`."""
    reading = walk.scope.reading
    text = reading.constant(node.this)
    if text is None or node.expressions:
        return walk.use(reading.dynamic_name(node).values[0], hop)
    return walk.use(resolve_parts(reading.identifiers(text), walk.scope).trace, hop)


def sequence(walk: Walk, node: exp.Expr, hop: Hop) -> None:
    walk.tokens.append(f"next {node.this.name.lower()}")


def _struct_with(walk: Walk, arguments: Sequence[exp.Expr], hop: Hop) -> None:
    base = walk.apart(arguments[0])
    added = struct({item.name: walk.apart(item.expression or item) for item in arguments[1:]})
    trace = derive("with fields", [(COMPUTED, base), *added.inputs])
    trace.fields = added.fields
    trace.other_field = lambda name: field(base, name, walk.scope)
    walk.use(trace, hop)
