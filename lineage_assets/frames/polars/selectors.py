"""`polars.selectors`."""

from collections.abc import Callable
from typing import TYPE_CHECKING

from lineage_assets.frames.columns.expressions import Context
from lineage_assets.frames.columns.patterns import by_name, every, matcher
from lineage_assets.frames.columns.tables import is_name
from lineage_assets.frames.columns.terms import Term, minus, term_of, unnamed
from lineage_assets.frames.polars import dtypes
from lineage_assets.frames.polars.expr import Expr, by_dtype
from lineage_assets.frames.python.values import Made, Value, listed

if TYPE_CHECKING:
    from lineage_assets.frames.run import Run

_BY_DTYPE = {
    **{name.lower(): frozenset([name]) for name in dtypes.ALL - dtypes.SIGNED - dtypes.UNSIGNED},
    "numeric": dtypes.NUMBERS,
    "float": dtypes.FLOATS,
    "integer": dtypes.SIGNED | dtypes.UNSIGNED,
    "signed_integer": dtypes.SIGNED,
    "unsigned_integer": dtypes.UNSIGNED,
    "temporal": dtypes.TEMPORAL,
    "nested": dtypes.NESTED,
}
_BY_TEXT: dict[str, Callable[[str, str], bool]] = {
    "starts_with": str.startswith,
    "ends_with": str.endswith,
    "contains": str.__contains__,
}
_BY_LETTERS = {"alpha": str.isalpha, "alphanumeric": str.isalnum, "digit": str.isdigit}


class Selector(Expr):
    plain = True

    def operate(self, sign: str, other: Value, reflected: bool) -> Value:
        if sign not in "|&-^" or not isinstance(other, Expr) or not other.plain:
            return super().operate(sign, other, reflected)
        if not isinstance(other, Selector):  # Versions differ on whether this is about sets or values.
            return Selector(self.run, lambda context: _any(context, f"{sign} of a selector and a column"))
        return Selector(self.run, lambda context: _of_sets(context, sign, self, other))

    def unary(self, sign: str) -> Value:
        if sign != "~":
            return super().unary(sign)
        return Selector(self.run, lambda context: minus(every(context), self.terms(context)))

    def method(self, name: str, made: Made) -> Value:
        if name == "as_expr":
            return Expr.of_names(self.run, self)
        result = super().method(name, made)
        return Selector(self.run, result.terms) if name == "exclude" else result


def selector(run: "Run", name: str, made: Made) -> Value:
    if name == "expand_selector":
        frame = made.get(0, "target")
        terms = Expr.columns(Context(run, run.relation_of(frame)), made.get(1, "selector"))
        unsure = run.opaque("this choice of columns", frame)
        return [unsure if term.run or term.doubt else term.name for term in terms]
    return Selector(run, lambda context: selected(context, name, made))


def selected(context: Context, name: str, made: Made) -> list[Term]:
    given = [item for each in made.args for item in listed(each)]
    if name == "all":
        return every(context)
    if name == "empty":
        return []
    if name == "exclude":
        return minus(every(context), Expr.loosely(context, given))
    if name == "by_name" and made.kwargs.get("require_all") is False and all(map(is_name, given)):
        return by_name(context, given.__contains__)
    if name in ("by_name", "by_dtype"):
        return Expr.picked(context, given)
    if name in ("by_index", "nth", "first", "last"):
        return _by_position(context, given or [0 if name == "first" else -1])
    if name in _BY_DTYPE:
        wanted = _BY_DTYPE[name] | ({"Categorical"} if made.kwargs.get("include_categorical") else set())
        return by_dtype(context, wanted, name == "string" or not (made.args or made.kwargs))
    if name in _BY_TEXT and all(map(is_name, given)):
        return by_name(context, lambda column: any(_BY_TEXT[name](column, text) for text in given))
    if name in _BY_LETTERS and not (made.args or made.kwargs):
        return by_name(context, _BY_LETTERS[name])
    return by_name(context, matcher(made.get(0, "pattern")) if name == "matches" else None)


def _by_position(context: Context, places: list[Value]) -> list[Term]:
    entries = context.relation.entries
    known = all(isinstance(place, int) and -len(entries) <= place < len(entries) for place in places)
    if context.relation.unlisted or not known:
        return _any(context, "a column's position")
    return [term_of(entries[place]) for place in places]


def _any(context: Context, what: str) -> list[Term]:
    return [unnamed(context.run.tracer.opaque(what, context.relation.values))]


def _of_sets(context: Context, sign: str, one: Selector, other: Selector) -> list[Term]:
    left, right = one.terms(context), other.terms(context)
    if sign == "-":
        return minus(left, right)
    if sign == "&":
        return minus(left, minus(left, right))
    terms = [*(left if sign == "|" else minus(left, right)), *minus(right, left)]
    places = {output.name: place for place, output in enumerate(context.relation.outputs)}
    return sorted(terms, key=lambda term: places.get(term.name, len(places)))
