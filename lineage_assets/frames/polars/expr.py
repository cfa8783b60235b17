"""`pl.Expr`."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

from lineage_assets.frames import relations
from lineage_assets.frames.columns.expressions import Context, Expression, applied, hops, in_order
from lineage_assets.frames.columns.patterns import by_name, every, matcher
from lineage_assets.frames.columns.tables import is_name
from lineage_assets.frames.columns.terms import Term, combined, compared_whole, merged, minus, unnamed
from lineage_assets.frames.polars import nested
from lineage_assets.frames.polars.dtypes import (
    LIKE_INPUT,
    dtype_name,
    dtype_text,
    possible,
    typed,
)
from lineage_assets.frames.polars.methods import COMPARING, METHODS, ORDERED, Method
from lineage_assets.frames.python.values import SEQUENCES, Doubtful, Made, Native, Value, listed
from lineage_assets.frames.values import Data, Member
from lineage_assets.model.definition import GapKind
from lineage_assets.sql.flow.trace import AGGREGATED, CHOSEN, COMPUTED, COPY, WINDOW, Trace, derive, either

_UFUNCS = set(
    "abs absolute add arccos arcsin arctan arctan2 cbrt ceil cos cosh deg2rad degrees divide exp expm1 floor "
    "hypot isfinite isnan log log10 log1p log2 maximum minimum multiply power rad2deg radians sign sin sinh "
    "sqrt square subtract tan tanh".split()
)
_COMPARISONS = ("==", "!=", "<", "<=", ">", ">=")


class Expr(Expression):
    kind = "polars.Expr"

    @classmethod
    def named(cls, context: Context, name: str) -> list[Term]:
        if name == "*":
            return every(context)
        if name.startswith("^") and name.endswith("$"):
            return by_name(context, matcher(name))
        if not name and context.element:
            return [context.element]
        return [Term(str(name), relations.column(context.run.tracer, context.relation, name), str(name))]

    @classmethod
    def literal_name(cls, value: Value) -> str:
        return "literal"

    @classmethod
    def picked(cls, context: Context, given: Value) -> list[Term]:
        """Names, patterns and dtypes, as `pl.col` takes them."""
        items = [item for each in listed(given) for item in listed(each)]
        dtypes = [dtype_name(item) for item in items]
        if items and all(dtypes):
            exact = not any(isinstance(item, Made) for item in items)
            return by_dtype(context, frozenset(filter(None, dtypes)), exact)
        return cls.columns(context, items)

    @classmethod
    def loosely(cls, context: Context, given: Value) -> list[Term]:
        """Columns to leave out, which need not exist."""
        items = surely_listed(given)
        names = [item for item in items if is_name(item) and not item.startswith(("^", "*"))]
        others = cls.picked(context, [item for item in items if not any(item is name for name in names)])
        return [*(Term(name, context.relation.rows) for name in names), *others]

    @classmethod
    def listing(cls, context: Context, made: Made, *skipped: str) -> list[Term]:
        """The arguments of `select` and its like: expressions, then expressions by name."""
        terms = cls.columns(context, made.args)
        for name, value in made.kwargs.items():
            if name not in skipped:
                terms += _aliased(context, cls.columns(context, value), name)
        if made.spread:
            terms.append(unnamed(context.run.tracer.opaque("these arguments", context.relation.values)))
        return terms

    @classmethod
    def conditions(cls, context: Context, made: Made) -> list[list[Term]]:
        """The arguments of `filter` and `when`: predicates, then `column=value`."""
        equal = [
            combined([cls.columns(context, name), cls.operand(context, value)], hops("==", COMPUTED))
            for name, value in made.kwargs.items()
        ]
        given = [item for each in made.args for item in listed(each)] + [made] * made.spread
        return [*(cls.columns(context, each) for each in given), *equal]

    def like(self, resolve: Callable[[Context], list[Term]]) -> Value:
        return Expr(self.run, resolve)

    def attribute(self, name: str) -> Value:
        return _Member(self, name)

    def item(self, key: Value) -> Value:
        return self.unknown("this subscript", key)

    def operate(self, sign: str, other: Value, reflected: bool) -> Value:
        if sign in ("is", "is not", "in", "not in"):
            return super().operate(sign, other, reflected)
        dtype = "Boolean" if sign in _COMPARISONS else LIKE_INPUT
        # Python turns `1 < x` into `x > 1`, so the column still names the result.
        swapped = reflected and sign not in _COMPARISONS
        build = hops(f"{sign} {reflected and not swapped}", COMPUTED)

        def resolve(context: Context) -> list[Term]:
            sides = [self.terms(context), self.operand(context, other)]
            return combined(sides[::-1] if swapped else sides, lambda parts: typed(build(parts), dtype))

        return self.like(resolve)

    def builtin(self, made: Made) -> Value:
        name = made.callee.last
        if made.callee.name.startswith("numpy.") and name in _UFUNCS:
            return self.like(
                lambda context: combined(
                    [self.operand(context, each) for each in made.args], hops(name, COMPUTED)
                )
            )
        if name in ("abs", "round", "pow"):
            return self.method(name, replace(made, args=made.args[1:]))
        return NotImplemented

    def method(self, name: str, made: Made) -> Value:
        if made.spread and name not in ("filter", "over"):
            return self.unknown(f".{name}()", [made.args, made.kwargs])
        if name == "pipe":
            return self.run.apply(made.get(0), self, *made.args[1:], **made.kwargs)
        if name in ("alias", "exclude") or name.startswith("name."):
            return self.copying(lambda context: _renamed(context, self.terms(context), name, made))
        if special := _SPECIAL.get(name) or nested.METHODS.get(name):
            return self.like(lambda context: special(self, context, made))
        if name in METHODS:
            return self.like(partial(self._by_table, name, METHODS[name], made))
        return self.unknown(f".{name}()", [made.args, made.kwargs])

    def _by_table(self, name: str, method: Method, made: Made, context: Context) -> list[Term]:
        keys, others = self._arguments(context, method, made) if name != "filter" else ([], [])
        keys += [[merged(terms)] for terms in self.conditions(context, made)] if name == "filter" else []
        roles = [method.subject, method.others]
        if method.subject == COPY and not any(
            t.trace.inputs or t.root for each in keys + others for t in each
        ):
            roles = [COPY]
        build = hops(" ".join([name, *made.kwargs]), *roles)
        subject = self.terms(context)
        terms = combined([subject, *keys, *others], lambda parts: typed(build(parts), method.dtype))
        for term, before in zip(terms, subject if len(subject) == len(terms) else terms, strict=True):
            if method.reduces:
                term.single, term.rows = True, ()
            elif method.rows:
                deciders = [key.value for each in keys for key in each if not key.single] or [before.trace]
                term.rows += tuple((method.rows, trace) for trace in deciders)
            elif name in ("is_in", "replace", "replace_strict"):
                term.single, term.rows = before.single, before.rows
        terms = compared_whole(terms) if COMPARING.fullmatch(name) else terms
        fills_in_order = name == "fill_null" and made.get(1, "strategy") in ("forward", "backward")
        return in_order(context.relation, terms) if fills_in_order or ORDERED.fullmatch(name) else terms

    def _arguments(
        self, context: Context, method: Method, made: Made
    ) -> tuple[list[list[Term]], list[list[Term]]]:
        """Those that may name columns, and the rest."""
        names = (
            ["by" if "by" in method.columns else "*"] * len(made.args)
            if "*" in method.columns
            else method.columns
        )
        keys, others = [], []
        placed = [(names[n] if n < len(names) else "", value) for n, value in enumerate(made.args)]
        for parameter, value in (*placed, *made.kwargs.items()):
            if parameter and parameter in method.columns:
                is_key = parameter == "by"
                terms = self.columns(context, value) if is_key else self.argument(context, value)
                keys.append([merged(terms)] if is_key else terms)
            else:
                others.append(self.operand(context, value))
        return keys, others


class _Member(Member):
    """A method, or a namespace such as `expr.str` or a plugin's."""

    def attribute(self, name: str) -> Value:
        return Native(partial(self.owner.method, f"{self.name}.{name}"))

    def item(self, key: Value) -> Value:
        name = "struct.field" if self.name == "struct" else f"{self.name}.get"
        return self.run.apply(Native(partial(self.owner.method, name)), key)


def surely_listed(given: Value) -> list[Value]:
    """Without the names that were put in a list under a test that is not known."""
    return [item for each in listed(given) for item in listed(each) if not isinstance(item, Doubtful)]


def by_dtype(context: Context, wanted: frozenset[str], exact: bool = True) -> list[Term]:
    """Unless it is `exact`, a column of a wanted dtype may still lack the unit or zone that is asked for."""
    terms, gap = [], None
    for term in every(context):
        dtypes = possible(term.trace)
        if dtypes <= wanted and exact:
            terms.append(term)
        elif dtypes & wanted:
            message = "A selector picks columns by type here, and this one's is not known. Name the columns."
            gap = gap or context.run.tracer.gap(GapKind.UNKNOWN_SCHEMA, message, context.relation.values)
            terms.append(replace(term, doubt=gap))
    return terms


def _aliased(context: Context, terms: list[Term], name: Value) -> list[Term]:
    if is_name(name):
        return [term.called(name) for term in terms]
    gap = context.run.tracer.opaque("a name that is only known when the code runs", _values(terms))
    return [unnamed(gap)]


def _values(terms: list[Term]) -> list[Trace]:
    return [term.value for term in terms]


def _renamed(context: Context, terms: list[Term], method: str, made: Made) -> list[Term]:
    given = made.get(0, "name", "prefix", "suffix", "function")
    if method == "alias":
        return _aliased(context, terms, given)
    if method == "exclude":
        return minus(terms, Expr.loosely(context, made.args))
    renamed = []
    for term in terms:
        if term.run:
            renamed.append(_renamed_run(context, term, method, given))
        else:
            old = term.root if method == "name.keep" else term.name
            renamed += _aliased(context, [term], old and _new_name(context, old, method, given))
    return renamed


def _new_name(context: Context, name: str, method: str, given: Value) -> Value:
    if method == "name.map":
        return context.run.apply(given, name)
    if is_name(given):
        changes = {
            "name.prefix": given + name,
            "name.suffix": name + given,
            "name.strip_prefix": name.removeprefix(given),
            "name.strip_suffix": name.removesuffix(given),
        }
        return changes.get(method)
    return {"name.keep": name, "name.to_lowercase": name.lower(), "name.to_uppercase": name.upper()}.get(
        method
    )


def _renamed_run(context: Context, term: Term, method: str, given: Value) -> Term:
    run = term.run
    if method == "name.keep":
        return term
    if not (run and is_name(given) and method in ("name.prefix", "name.suffix")):
        return _aliased(context, [term], None)[0]
    strip = str.removeprefix if method == "name.prefix" else str.removesuffix
    return replace(
        term,
        run=replace(
            run,
            supply=lambda name, _: run.supply(strip(name, given), strip(name, given)),
            admits=lambda name: strip(name, given) != name and run.admits(strip(name, given)),
        ),
    )


def _over(expr: Expr, context: Context, made: Made) -> list[Term]:
    names = ("partition_by", "order_by", "index_column")
    given = [*made.args, *(made.kwargs[name] for name in names if made.kwargs.get(name) is not None)]
    keys = [[Term("", trace)] for trace in expr.values(context, given + [made] * made.spread)]
    options = expr.operand(context, {key: value for key, value in made.kwargs.items() if key not in names})
    build = hops(f"over {len(made.args)} {context.relation.rows.fingerprint}", COPY, WINDOW)
    terms = combined([expr.terms(context), *keys, options], build)
    for term in terms:
        term.single = False
        if made.kwargs.get("mapping_strategy") != "explode":
            term.rows = ()
    return terms


def _cast(expr: Expr, context: Context, made: Made) -> list[Term]:
    build, dtype = hops("cast", COMPUTED), dtype_text(made.get(0, "dtype"))
    options = expr.operand(context, [made.args, made.kwargs])
    return combined([expr.terms(context), options], lambda parts: typed(build(parts), dtype))


def _map_elements(expr: Expr, context: Context, made: Made) -> list[Term]:
    function, dtype = made.get(0, "function"), dtype_text(made.get(1, "return_dtype"))
    return _followed(
        expr, context, lambda trace: typed(applied(expr.run, function, [trace], "this function"), dtype)
    )


def _map_batches(expr: Expr, context: Context, made: Made) -> list[Term]:
    """A Series has the methods of an expression, so the function is given one."""

    def change(trace: Trace) -> Trace:
        series = Expr(expr.run, lambda _: [Term("", trace)])
        result = expr.run.apply(made.get(0, "function"), series)
        if isinstance(result, Expr):
            return either(_values(result.terms(context)))
        return expr.run.tracer.opaque("this function", expr.run.traces_in(result), [(COMPUTED, trace)])

    return _followed(expr, context, change)


def _rolling_map(expr: Expr, context: Context, made: Made) -> list[Term]:
    return [
        term.changed(lambda t: derive("roll", [(AGGREGATED, t)]))
        for term in _map_batches(expr, context, made)
    ]


def _followed(expr: Expr, context: Context, change: Callable[[Trace], Trace]) -> list[Term]:
    """A user's function is followed at once, so not for each of the columns that are not listed."""
    terms = []
    for term in expr.terms(context):
        if term.run:
            gap = expr.run.tracer.opaque("this function", [term.trace])
            terms.append(term.changed(partial(_beside, gap)))
        else:
            terms.append(term.changed(change))
    return terms


def _beside(gap: Trace, trace: Trace) -> Trace:
    return derive("applied", [(CHOSEN, trace), (COPY, gap)])


_SPECIAL: dict[str, Callable[[Expr, Context, Made], list[Term]]] = {
    "over": _over,
    "rolling": _over,
    "cast": _cast,
    "map_elements": _map_elements,
    "map_batches": _map_batches,
    "rolling_map": _rolling_map,
}


class When(Data):
    """`pl.when(...)`, until its `then`."""

    def __init__(self, before: "Then", made: Made) -> None:
        self.run, self._before, self._made = before.run, before, made

    def method(self, name: str, made: Made) -> Value:
        if name != "then":
            return super().method(name, made)
        return Then(self.run, (*self._before.branches, (self._made, made.get(0, "statement"))))


class Then(Expr):
    def __init__(self, run: Value, branches: tuple[tuple[Made, Value], ...]) -> None:
        super().__init__(run, lambda context: self._cases(context, None))
        self.branches = branches

    def method(self, name: str, made: Made) -> Value:
        if name == "when":
            return When(self, made)
        if name == "otherwise":
            return self.like(lambda context: self._cases(context, made.get(0, "statement")))
        return super().method(name, made)

    def _cases(self, context: Context, otherwise: Value) -> list[Term]:
        tests = [terms for made, _ in self.branches for terms in self.conditions(context, made)]
        given = [*(value for _, value in self.branches), otherwise]
        results = [
            self.operand(context, each) if isinstance(each, SEQUENCES) else self.columns(context, each)
            for each in given
        ]
        terms = self.cases(context, tests, results)
        run = next((term for group in (*tests, *results) for term in group if term.origin), None)
        if run and not terms[0].run:  # `when(pl.all() > 0).then(1)` has a result for each of those columns.
            return [unnamed(context.run.tracer.opaque("this choice of columns", [terms[0].trace]))]
        return terms
