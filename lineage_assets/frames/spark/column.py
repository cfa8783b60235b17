"""`pyspark.sql.Column`, and the windows that it is computed over."""

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from lineage_assets.frames.columns.expressions import Context, Expression, Resolve, hops
from lineage_assets.frames.columns.tables import is_name
from lineage_assets.frames.columns.terms import Term, combined, merged, unnamed
from lineage_assets.frames.python.values import SCALARS, Made, Value, listed
from lineage_assets.frames.spark import names
from lineage_assets.frames.spark.schemas import type_text
from lineage_assets.frames.values import Data
from lineage_assets.sql.flow.trace import CHOSEN, COMPUTED, COPY, WINDOW, Hop, Trace, derive, member, struct

if TYPE_CHECKING:
    from lineage_assets.frames.run import Run

ORDERS = {f"{way}{nulls}" for way in ("asc", "desc") for nulls in ("", "_nulls_first", "_nulls_last")}

_COMPUTES = set(
    "between bitwiseAND bitwiseOR bitwiseXOR contains endswith eqNullSafe ilike isNaN isNotNull isNull isin "
    "like rlike startswith substr".split()
)
_CASTS = ("cast", "astype", "try_cast")
_OTHERS = {"alias", "name", "over", "getField", "getItem", "withField", "dropFields", "outer", "transform"}
_METHODS = {*_COMPUTES, *_CASTS, *_OTHERS, *ORDERS, "when", "otherwise"}
_SHOWN_AS = {"==": "=", "&": "AND", "|": "OR"}
_LONGEST_NAME = 500


class Column(Expression):
    kind = "pyspark.Column"

    @classmethod
    def named(cls, context: Context, name: str) -> list[Term]:
        return names.resolve(context, name)

    @classmethod
    def literal_name(cls, value: Value) -> str:
        return "NULL" if value is None else str(value) if isinstance(value, SCALARS) else "literal"

    def like(self, resolve: Resolve) -> Value:
        return Column(self.run, resolve)

    def attribute(self, name: str) -> Value:
        return super().attribute(name) if name in _METHODS else self.item(name)

    def item(self, key: Value) -> Value:
        def resolve(context: Context) -> list[Term]:
            whole = merged(self.terms(context))
            if is_name(key):
                return [replace(whole, name=f"{whole.name}.{key}", trace=member(whole.trace, str(key)))]
            place = merged(self.operand(context, key))
            return [computed("[]", f"{whole.name}[{place.name}]", [whole, place], CHOSEN, COMPUTED)]

        return self.like(resolve)

    def operate(self, sign: str, other: Value, reflected: bool) -> Value:
        if sign in ("is", "is not", "in", "not in"):
            return super().operate(sign, other, reflected)

        def resolve(context: Context) -> list[Term]:
            sides = [merged(self.terms(context)), merged(self.operand(context, other))]
            left, right = sides[::-1] if reflected else sides
            return [computed(sign, f"({left.name} {_SHOWN_AS.get(sign, sign)} {right.name})", [left, right])]

        return self.like(resolve)

    def unary(self, sign: str) -> Value:
        shown = "NOT" if sign == "~" else sign
        return self.like(
            lambda context: [computed(sign, f"({shown} {t.name})", [t]) for t in self.terms(context)]
        )

    def method(self, name: str, made: Made) -> Value:
        first = made.get(0, *made.kwargs)
        if name in ("alias", "name"):
            return self.copying(lambda context: aliased(context, self.terms(context), made.args))
        if name in ("getField", "getItem"):
            return self.item(first)
        if name == "transform":
            return self.run.apply(first, self)
        if name in ORDERS:
            return self.copying(lambda context: combined([self.terms(context)], hops(name, COPY)))
        if name == "over":
            return self.like(lambda context: self._over(context, first))
        if name in _CASTS:
            return self.like(lambda context: [_cast(context, term, first) for term in self.terms(context)])
        if name in ("withField", "dropFields"):
            return self.like(lambda context: [self._with_fields(context, name, made)])
        if name in _COMPUTES:
            return self.like(lambda context: [self._computed(context, name, made)])
        return self.unknown(f".{name}()", [made.args, made.kwargs])

    def _computed(self, context: Context, name: str, made: Made) -> Term:
        parts = [merged(self.operand(context, each)) for each in (self, *made.args, *made.kwargs.values())]
        return computed(name, call_name(name, parts), parts)

    def _over(self, context: Context, window: Value) -> list[Term]:
        if isinstance(window, Window):
            keys, label = window.keys(context), window.label
        else:
            keys, label = [self.run.tracer.opaque("this window", context.relation.values)], ""
        build = hops(f"over {label} {context.relation.rows.fingerprint}", COPY, WINDOW)
        return combined([self.terms(context), *([Term("", key)] for key in keys)], build)

    def _with_fields(self, context: Context, name: str, made: Made) -> Term:
        whole = merged(self.terms(context))
        known, given = names.field_names(whole.trace), made.args[:1] if name == "withField" else made.args
        added = [merged(self.operand(context, made.get(1, "col")))] if name == "withField" else []
        if not known or not all(is_name(each) and "." not in each for each in given):
            return computed(name, whole.name, [whole, *added])
        kept = {field: member(whole.trace, field) for field in known if added or field not in given}
        return Term(whole.name, struct(kept | {str(given[0]): term.value for term in added}))


class When(Column):
    def __init__(self, run: "Run", branches: Sequence[Made]) -> None:
        super().__init__(run, lambda context: self._cases(context, None))
        self._branches = branches

    def method(self, name: str, made: Made) -> Value:
        if name == "when":
            return When(self.run, [*self._branches, made])
        if name == "otherwise":
            return self.like(lambda context: self._cases(context, made.get(0, "value")))
        return super().method(name, made)

    def _cases(self, context: Context, otherwise: Value) -> list[Term]:
        tests = [[merged(self.columns(context, made.get(0, "condition")))] for made in self._branches]
        given = [*(made.get(1, "value") for made in self._branches), otherwise]
        [term] = self.cases(context, tests, [[merged(self.operand(context, each))] for each in given])
        return [Term("CASE", term.trace, rows=term.rows)]


class Window(Data):
    kind = "pyspark.Window"

    def __init__(self, run: "Run", clauses: dict[str, Column]) -> None:
        self.run, self._clauses = run, clauses
        self.label = " ".join(sorted(clauses))

    def keys(self, context: Context) -> list[Trace]:
        return [term.value for _, keys in sorted(self._clauses.items()) for term in keys.terms(context)]

    def method(self, name: str, made: Made) -> Value:
        if name in ("partitionBy", "orderBy"):
            keys = Column(self.run, lambda context: Column.columns(context, made.args))
        elif name in ("rowsBetween", "rangeBetween"):
            keys = Column(self.run, lambda context: Column.operand(context, [made.args, made.kwargs]))
        else:
            return super().method(name, made)
        return Window(self.run, {**self._clauses, name: keys})


def computed(label: str, name: str, parts: Sequence[Term], *roles: Hop) -> Term:
    trace = hops(label, *roles or (COMPUTED,))([part.value for part in parts])
    return Term(name[:_LONGEST_NAME], trace, rows=tuple(step for part in parts for step in part.rows))


def call_name(function: str, parts: Sequence[Term]) -> str:
    return f"{function}({', '.join(part.name for part in parts)})"


def aliased(context: Context, terms: list[Term], given: Sequence[Value]) -> list[Term]:
    """Several names are for a generator, such as `posexplode`."""
    wanted = [name for each in given for name in listed(each)]
    whole = merged(terms)
    if not wanted or not all(map(is_name, wanted)):
        gap = context.run.tracer.opaque("a name that is only known when the code runs", [whole.trace])
        return [replace(unnamed(gap), rows=whole.rows)]
    if len(wanted) == len(terms):
        return [term.called(name) for term, name in zip(terms, wanted, strict=True)]
    if len(wanted) == 1:
        return [whole.called(wanted[0])]
    return [
        replace(whole.called(name), trace=derive(f"#{n}", [(COPY, whole.trace)]))
        for n, name in enumerate(wanted)
    ]


def _cast(context: Context, term: Term, dtype: Value) -> Term:
    """A cast of a column keeps its name."""
    name = term.name if term.root else f"CAST({term.name})"
    # Text that is parsed later, as a message's value is, still has its fields.
    hop = CHOSEN if type_text(dtype).lower() == "string" else COMPUTED
    result = computed("cast", name, [term, *Column.operand(context, dtype)], hop, COMPUTED)
    result.root, result.trace.type = term.root, type_text(dtype)
    return result
