"""`pyspark.sql.functions`."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

from lineage_assets.frames.columns.expressions import Context, applied, row_count
from lineage_assets.frames.columns.sql import sql_terms
from lineage_assets.frames.columns.tables import fields, is_name
from lineage_assets.frames.columns.terms import Term, compared_whole, merged, unnamed
from lineage_assets.frames.python.values import Function, Made, Native, Value, listed
from lineage_assets.frames.spark.column import ORDERS, Column, When, call_name, computed
from lineage_assets.frames.spark.names import field_names
from lineage_assets.frames.spark.schemas import type_text
from lineage_assets.frames.spark.signatures import (
    COLUMN_KEYWORDS,
    COMPARING,
    OF_THE_ROWS,
    SHOWN_AS,
    SIGNATURES,
)
from lineage_assets.frames.spark.sources import catalog_of
from lineage_assets.frames.values import Frame
from lineage_assets.sql.flow.relation import Output, Relation
from lineage_assets.sql.flow.shape import shape_of
from lineage_assets.sql.flow.trace import (
    CHOSEN,
    COMPUTED,
    CONDITIONAL,
    EXPANDS,
    WINDOW,
    Trace,
    derive,
    member,
    struct,
)

if TYPE_CHECKING:
    from lineage_assets.frames.run import Run

Resolver = Callable[[str, Made, Context], list[Term]]


def function(run: "Run", name: str, made: Made) -> Value:
    first = made.get(0, *made.kwargs)
    if name in ("col", "column"):
        return Column.of_names(run, first)
    if name == "broadcast":
        return first
    if name in ORDERS:
        return Column.of_names(run, first).method(name, made)
    if name == "when":
        return When(run, [made])
    if name in ("udf", "pandas_udf", "arrow_udf"):
        return udf(run, name, made)
    resolver = (
        _of_signature if name in SIGNATURES else _of_rows if name in OF_THE_ROWS else _SPECIAL.get(name)
    )
    return Column(run, partial(resolver if resolver and not made.spread else _unknown, name, made))


def udf(run: "Run", kind: str, made: Made) -> Value:
    """Given only a type, it is a decorator."""
    body = made.get(0, "f")
    is_type = isinstance(body, str | None) or (
        isinstance(body, Made) and body.callee.name.startswith("pyspark")
    )
    if is_type:
        dtype = body or made.get(None, "returnType")
        return Native(lambda inner: udf(run, kind, replace(made, args=[inner.get(0), dtype])))
    return Native(lambda call: Column(run, partial(_of_udf, kind, made, call)))


def _of_udf(kind: str, made: Made, call: Made, context: Context) -> list[Term]:
    run, body = context.run, made.get(0, "f")
    parts = [merged(Column.columns(context, each)) for each in call.args]
    traces = [part.value for part in parts]
    if kind == "udf" and not call.kwargs:
        result = applied(run, body, traces, "this UDF")
    elif kind == "pandas_udf" and not call.kwargs:
        result = _of_series(context, body, traces)
    else:
        result = run.tracer.opaque("this UDF", context.relation.values, [(COMPUTED, each) for each in traces])
    name = call_name(body.name if isinstance(body, Function) else "udf", parts)
    term = computed("udf", name, [Term("", result)], CHOSEN)
    term.trace.type = type_text(made.get(1, "returnType"))
    return [term]


def _of_series(context: Context, body: Value, traces: list[Trace]) -> Trace:
    run = context.run
    given = Relation([Output(str(n), trace) for n, trace in enumerate(traces)], context.relation.rows)
    frame = run.frame("pandas", given)
    result = run.apply(body, *(frame.item(output.name) for output in given.outputs))
    if isinstance(result, Frame) and len(result.traces()) > 1:
        return result.relation.as_row()
    return run.trace_of(result, context.relation.rows)


def _of_signature(name: str, made: Made, context: Context) -> list[Term]:
    kinds, roles = SIGNATURES[name]
    first = made.get(0, "col")
    if name == "count" and (_is_star(first) or _is_constant(context, first)):
        return [Term("count(1)", row_count(context.relation))]
    placed = [(kinds[min(n, len(kinds) - 1)], value) for n, value in enumerate(made.args)]
    by_name = [
        ("c" if key in COLUMN_KEYWORDS else "l" if "l" in kinds else kinds[-1], value)
        for key, value in made.kwargs.items()
    ]
    parts = [term for kind, value in (*placed, *by_name) for term in _RESOLVES[kind](context, value)]
    shown = call_name(SHOWN_AS.get(name, name), parts)
    if "istinct" in name and name.startswith(("count", "sum")):
        shown = shown.replace("(", "(DISTINCT ", 1)
    terms = [computed(" ".join([name, *made.kwargs]), shown, parts, *roles)]
    return compared_whole(terms) if name in COMPARING else terms


def _is_star(value: Value) -> bool:
    return isinstance(value, str) and value == "*"


def _is_constant(context: Context, value: Value) -> bool:
    if not isinstance(value, Column):
        return False
    terms = value.terms(context)
    return (len(terms) == 1 and terms[0].single) or (
        value.plain and len(terms) == len(context.relation.entries) > 1
    )


def _of_rows(name: str, made: Made, context: Context) -> list[Term]:
    term = computed(name, f"{name}()", Column.operand(context, made.args), WINDOW)
    term.trace.over, term.trace.over_hop = context.relation.tables, WINDOW
    return [term]


def _unknown(name: str, made: Made, context: Context) -> list[Term]:
    return [Term(f"{name}()", context.run.tracer.opaque(f"the function {name}", context.relation.values))]


def _subject(context: Context, made: Made) -> Term:
    return merged(Column.columns(context, made.get(0, "col", "timeColumn", "left", "col1")))


def _struct(name: str, made: Made, context: Context) -> list[Term]:
    if name == "named_struct":
        keys = [merged(Column.columns(context, key)).name for key in made.args[::2]]
        pairs = zip(keys, made.args[1::2], strict=False)
        terms = [merged(Column.columns(context, value)).called(key) for key, value in pairs]
    else:
        terms = Column.columns(context, made.args)
    if any(term.run for term in terms) or len({term.name for term in terms}) < len(terms):
        return [computed(name, call_name(name, terms), terms)]
    trace = struct({term.name: term.value for term in terms})
    trace.holds_arrays = name == "arrays_zip"
    return [Term(call_name(name, terms), trace)]


def _explode(name: str, made: Made, context: Context) -> list[Term]:
    array = _subject(context, made)
    item = Term("col", derive(name, [(CHOSEN, array.value)]), rows=((EXPANDS, array.value),))
    shape = shape_of(array.trace, "spark")
    if name.startswith("inline"):
        terms = fields(context.run.tracer, item, field_names(array.trace))
    elif shape and shape.is_map and not shape.in_array:
        terms = [
            replace(item, name=part, trace=derive(part, [(COMPUTED, item.trace)]))
            for part in ("key", "value")
        ]
    else:
        terms = [item]
    place = replace(item, name="pos", trace=derive("position", [(COMPUTED, array.value)]))
    return [place, *terms] if name.startswith("pos") else terms


def _stack(name: str, made: Made, context: Context) -> list[Term]:
    count, *cells = [merged(Column.columns(context, each)) for each in made.args]
    if not count.name.isdigit() or not int(count.name):
        return [unnamed(context.run.tracer.opaque("this stack", context.relation.values))]
    width = -(-len(cells) // int(count.name))
    return [computed(name, f"col{n}", cells[n::width], CHOSEN) for n in range(width)]


def _parsed(name: str, made: Made, context: Context) -> list[Term]:
    text, dtype = _subject(context, made), type_text(made.get(1, "schema"))
    term = computed(f"{name} {dtype}", call_name(name, [text]), [text], CHOSEN)
    term.trace.type = dtype
    return [term]


def _json_tuple(name: str, made: Made, context: Context) -> list[Term]:
    text = _subject(context, made).value
    return [
        Term(f"c{n}", member(text, key) if is_name(key) else derive(name, [(COMPUTED, text)]))
        for n, key in enumerate(made.args[1:])
    ]


def _time_window(name: str, made: Made, context: Context) -> list[Term]:
    given = [merged(Column.operand(context, each)) for each in (*made.args[1:], *made.kwargs.values())]
    term = computed(name, name, [_subject(context, made), *given])
    term.trace.type = "struct<start: timestamp, end: timestamp>"
    return [term]


def _higher_order(name: str, made: Made, context: Context) -> list[Term]:
    """The function is called with Columns, as Spark calls it."""
    run, given = context.run, [*made.args, *made.kwargs.values()]
    count = 2 if name in ("zip_with", "map_zip_with", "aggregate", "reduce") else 1
    arrays = [merged(Column.columns(context, each)) for each in given[:count]]
    items = [Column(run, partial(_item, array)) for array in arrays]
    results = []
    for body in given[count:]:
        width = len(body.node.args.args) - len(body.defaults) if isinstance(body, Function) else count
        result = run.apply(body, *(items * 3)[:width])
        results.append(merged(Column.operand(context, result)))
    shown = call_name(name, arrays)
    if name in ("filter", "map_filter", "array_sort"):
        terms = [computed(name, shown, [*arrays, *results], CHOSEN, CONDITIONAL)]
        return terms if results else compared_whole(terms)
    if name == "transform" and results:
        return [computed(name, shown, [*results, *arrays], CHOSEN, COMPUTED)]
    return [computed(name, shown, [*arrays, *results])]


def _item(array: Term, _: Context) -> list[Term]:
    return [Term("item", derive("item", [(CHOSEN, array.value)]))]


def _called(name: str, made: Made, context: Context) -> list[Term]:
    called = made.get(0, "funcName")
    if not is_name(called) or called not in SIGNATURES:
        return _unknown(name, made, context)
    args = [Column.of_names(context.run, each) for each in made.args[1:]]
    return _of_signature(called, replace(made, args=args), context)


def _expr(name: str, made: Made, context: Context) -> list[Term]:
    return [
        term
        for text in listed(made.get(0, "str"))
        for term in sql_terms(context, text, catalog_of(context.run))
    ]


_RESOLVES = {"c": Column.columns, "l": Column.operand, "n": Column.argument}
_SPECIAL: dict[str, Resolver] = {
    "lit": lambda _, made, context: Column.operand(context, made.get(0, "col")),
    "expr": _expr,
    "stack": _stack,
    "json_tuple": _json_tuple,
    "call_function": _called,
    **dict.fromkeys(("struct", "named_struct", "arrays_zip"), _struct),
    **dict.fromkeys(("from_json", "from_csv", "from_xml"), _parsed),
    **dict.fromkeys(("window", "session_window"), _time_window),
    **{
        f"{name}{outer}": _explode for name in ("explode", "posexplode", "inline") for outer in ("", "_outer")
    },
    **dict.fromkeys(
        "aggregate reduce array_sort exists filter forall map_filter map_zip_with transform transform_keys "
        "transform_values zip_with".split(),
        _higher_order,
    ),
}
