"""The functions of `polars` that give an expression."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial, reduce
from typing import TYPE_CHECKING

from lineage_assets.frames.columns.expressions import Context, applied, hops, in_order, row_count, sort_keys
from lineage_assets.frames.columns.tables import is_name
from lineage_assets.frames.columns.terms import Term, combined, merged
from lineage_assets.frames.polars.dtypes import LIKE_INPUT, TEMPORAL, dtype_text, typed
from lineage_assets.frames.polars.expr import Expr, Then, When
from lineage_assets.frames.polars.nested import field_terms, struct_of
from lineage_assets.frames.polars.selectors import selected
from lineage_assets.frames.python.values import Made, Value, listed
from lineage_assets.sql.flow.relation import Relation
from lineage_assets.sql.flow.trace import AGGREGATED, CHOSEN, COMPUTED, COPY, WINDOW, Hop, Trace, derive

if TYPE_CHECKING:
    from lineage_assets.frames.run import Run

_OF_COLUMNS = set(
    "all any approx_n_unique count cum_count cum_sum first implode last max mean median min n_unique "
    "sum".split()
)
_OF_ONE_COLUMN = {"head", "tail", "std", "var", "quantile"}

# Functions of several columns: the hop, the dtype, and the result's name if it is not the first column's.
_ACROSS: dict[str, tuple[Hop, str | None, str | None]] = {
    **{f"{name}_horizontal": (COMPUTED, LIKE_INPUT, None) for name in ("sum", "mean", "min", "max")},
    **{f"{name}_horizontal": (COMPUTED, "Boolean", None) for name in ("all", "any")},
    **dict.fromkeys(("concat_str", "format"), (COMPUTED, "String", None)),
    **dict.fromkeys(("concat_list", "concat_arr", "list"), (CHOSEN, "List", None)),
    **dict.fromkeys(("corr", "cov", "rolling_corr", "rolling_cov"), (AGGREGATED, "Float64", None)),
    "date": (COMPUTED, "Date", "date"),
    "time": (COMPUTED, "Time", "time"),
    "datetime": (COMPUTED, "Datetime", None),
    "duration": (COMPUTED, "Duration", "literal"),
    "coalesce": (CHOSEN, LIKE_INPUT, None),
    "cum_sum_horizontal": (COMPUTED, "Struct", "cum_sum"),
    "arg_sort_by": (WINDOW, "UInt32", None),
}
# Functions of which only so many leading arguments, and these keywords, may name columns.
_LEADING = {
    **dict.fromkeys("arctan2 business_day_count date_diff linear_space linear_spaces".split(), 2),
    **dict.fromkeys(
        "date_range date_ranges datetime_range datetime_ranges time_range time_ranges".split(), 2
    ),
    **dict.fromkeys("arange int_range int_ranges".split(), 3),
    **dict.fromkeys("from_epoch arg_where ones zeros".split(), 1),
    "repeat": 0,
}
_COLUMN_KEYWORDS = set(
    "a b x y start end step column exprs year month day hour minute second microsecond weeks days hours "
    "minutes seconds milliseconds microseconds nanoseconds".split()
)


def function(run: "Run", name: str, made: Made) -> Value:
    """NotImplemented if it is not one of these."""
    if made.kwargs.get("eager"):
        return NotImplemented
    if name == "col":
        return _plain(run, lambda context: Expr.picked(context, made.args or made.get(0, "name")))
    if name in ("exclude", "nth") or (name in ("all", "first", "last") and not made.args):
        return _plain(run, lambda context: selected(context, name, made))
    if name == "len" or (name == "count" and not made.args):
        return Expr(
            run, lambda context: [Term(name, typed(row_count(context.relation), "UInt32"), single=True)]
        )
    if name in _OF_COLUMNS or name in _OF_ONE_COLUMN:
        count = 1 if name in _OF_ONE_COLUMN else len(made.args)
        return Expr.of_names(run, made.args[:count]).method(name, replace(made, args=made.args[count:]))
    if name == "when":
        return When(Then(run, ()), made)
    if name in _ACROSS:
        return Expr(run, partial(_across, name, made))
    if name in _LEADING:
        return Expr(run, partial(_of_leading, name, made))
    return Expr(run, lambda context: _OTHERS[name](context, made)) if name in _OTHERS else NotImplemented


def row_number(relation: Relation) -> Trace:
    keys = [(WINDOW, key) for key in sort_keys(relation)]
    trace = typed(derive(f"row number {relation.rows.fingerprint}", keys), "UInt32")
    trace.over, trace.over_hop = relation.tables, WINDOW
    return trace


def _plain(run: "Run", resolve: Callable[[Context], list[Term]]) -> Expr:
    expr = Expr(run, resolve)
    expr.plain = True
    return expr


def _across(name: str, made: Made, context: Context) -> list[Term]:
    hop, dtype, result_name = _ACROSS[name]
    template, given = (made.args[:1], made.args[1:]) if name == "format" else ([], made.args)
    resolve = Expr.argument if dtype in TEMPORAL else Expr.columns
    given = [*given, *(value for key, value in made.kwargs.items() if key in _COLUMN_KEYWORDS)]
    if template and not (is_name(template[0]) and "{" not in template[0].replace("{}", "")):
        given += _placeholders(template[0], made)
    terms = [term for each in given + [made] * made.spread for term in resolve(context, each)]
    options = [template, {key: value for key, value in made.kwargs.items() if key not in _COLUMN_KEYWORDS}]
    parts = [Term(term.name, term.value, term.root, term.single, term.rows) for term in terms]
    build = hops(" ".join([name, *made.kwargs]), hop)
    [term] = combined([*([part] for part in parts), Expr.operand(context, options)], build)
    typed(term.trace, dtype)
    term.single |= name in ("corr", "cov")
    return [term.called(result_name) if result_name else term]


def _placeholders(template: Value, made: Made) -> list[Value]:
    """`pl.format("{a}")` names a column."""
    if not is_name(template):
        return [made]
    names = [piece.partition("}")[0] for piece in template.replace("{{", "").split("{")[1:]]
    return [name for name in names if name and not name.isdigit()]


def _of_leading(name: str, made: Made, context: Context) -> list[Term]:
    count = _LEADING[name]
    groups = [
        Expr.argument(context, value)
        if (place < count if isinstance(place, int) else place in _COLUMN_KEYWORDS)
        else Expr.operand(context, value)
        for place, value in (*enumerate(made.args), *made.kwargs.items())
    ]
    is_range = name in ("arange", "int_range")
    if is_range and len(made.args) == 1:
        groups.insert(0, Expr.operand(context, 0))
    terms = combined(groups or [Expr.operand(context, None)], hops(name, COMPUTED))
    terms = in_order(context.relation, terms) if is_range else terms
    return [replace(term, single=False) for term in terms]


def _lit(context: Context, made: Made) -> list[Term]:
    value = made.get(0, "value")
    usual = {str: "String", bool: "Boolean", int: "integer", float: "Float64"}
    dtype = dtype_text(made.get(1, "dtype")) or usual.get(str if isinstance(value, str) else type(value))
    return [
        term.changed(lambda t: typed(derive("lit", [(COPY, t)]), dtype))
        for term in Expr.operand(context, value)
    ]


def _struct(context: Context, made: Made) -> list[Term]:
    terms = Expr.listing(context, made, "schema", "eager")
    lead = merged(terms)
    return [Term(lead.name, struct_of(terms), lead.name, all(term.single for term in terms), lead.rows)]


def _fold(context: Context, made: Made, start: list[Value]) -> list[Term]:
    place, run = len(start), context.run
    terms = [
        *(term for each in start for term in Expr.argument(context, each)),
        *Expr.columns(context, made.get(place + 1, "exprs")),
    ]
    parts = [Expr(run, partial(_given, Term(term.name, term.value))) for term in terms]
    result = reduce(partial(run.apply, made.get(place, "function")), parts) if parts else None
    return [merged(Expr.columns(context, result)).called(terms[0].name if terms else "literal")]


def _given(term: Term, _: Context) -> list[Term]:
    return [term]


def _mapped(context: Context, made: Made) -> list[Term]:
    """The function is given a list with a Series for each column."""
    run = context.run
    terms = Expr.columns(context, made.get(0, "exprs"))
    result = run.apply(made.get(1, "function"), [Expr(run, partial(_given, term)) for term in terms])
    if isinstance(result, Expr):
        return [merged(result.terms(context)).called(terms[0].name)]
    return [Term(merged(terms).name, applied(run, None, [term.value for term in terms], "this function"))]


def _element(context: Context, made: Made) -> list[Term]:
    return [context.element] if context.element else Expr.columns(context, made)


def _field(context: Context, made: Made) -> list[Term]:
    return field_terms(context, merged(_element(context, made)), listed(made.get(0, "name")))


_OTHERS: dict[str, Callable[[Context, Made], list[Term]]] = {
    "lit": _lit,
    "struct": _struct,
    "fold": lambda context, made: _fold(context, made, [made.get(0, "acc")]),
    "reduce": lambda context, made: _fold(context, made, []),
    "map_batches": _mapped,
    "map_groups": _mapped,
    "element": _element,
    "field": _field,
    "row_index": lambda context, made: [Term(made.get(0, "name") or "index", row_number(context.relation))],
}
