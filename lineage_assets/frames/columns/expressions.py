"""An expression is kept as a function from a frame to terms, with the place where it was written."""

import ast
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import timedelta
from functools import cached_property
from typing import TYPE_CHECKING, Self

from lineage_assets.frames import relations
from lineage_assets.frames.calls import foreign
from lineage_assets.frames.columns.terms import Build, Term, combined, merged, unnamed
from lineage_assets.frames.python.values import SEQUENCES, Doubtful, Function, Made, Unknown, Value, has_hole
from lineage_assets.frames.tracer import MAY_BE_ABSENT, Spot, split_unsettled
from lineage_assets.frames.values import Data, Frame, Opaque, Scalar
from lineage_assets.model.definition import Gap, GapKind, Subtype
from lineage_assets.sql.flow.relation import Relation
from lineage_assets.sql.flow.trace import (
    CHOSEN,
    COMPUTED,
    CONDITIONAL,
    COPY,
    COUNTED,
    WINDOW,
    Hop,
    Trace,
    derive,
    either,
    unknown,
    whole_tables,
)

if TYPE_CHECKING:
    from lineage_assets.frames.run import Run


@dataclass(slots=True)
class Context:
    """The frame against which expressions are resolved."""

    run: "Run"
    relation: Relation
    aliases: Mapping[str, Relation] = field(default_factory=dict)
    """PySpark's `df.alias("o")`, by name in lower case."""
    keys: frozenset[str] = frozenset()
    """The keys of a Polars grouping, which its selectors leave out."""
    element: Term | None = None
    """The list item or struct that a nested Polars expression is about."""
    shown: Spot | None = None
    """The code that the logic already shows."""
    resolved: dict["Expression", list[Term]] = field(default_factory=dict)

    def about(self, element: Term) -> "Context":
        return replace(self, element=element, resolved={})


Resolve = Callable[[Context], list[Term]]


class Expression(Data):
    plain = False
    """It only names columns, so it is no step of their logic."""

    def __init__(self, run: "Run", resolve: Resolve) -> None:
        self.run, self._resolve = run, resolve
        self._at, self._place = run.machine.at, run.tracer.spot()

    @classmethod
    def named(cls, context: Context, name: str) -> list[Term]:
        """What a string means where the library takes it for a column's name."""
        raise NotImplementedError

    @classmethod
    def literal_name(cls, value: Value) -> str:
        raise NotImplementedError

    def like(self, resolve: Resolve) -> Value:
        """The result of an operation on it."""
        return type(self)(self.run, resolve)

    def copying(self, resolve: Resolve) -> Value:
        """The result of an operation that leaves its values as they are."""
        result = self.like(resolve)
        result.plain = self.plain
        return result

    @cached_property
    def spot(self) -> Spot:
        """All its lines, where a frame's method shows only its own link of a chain."""
        node = self._at[1]
        first = getattr(node, "lineno", 1)
        whole = ast.Pass(lineno=first, end_lineno=getattr(node, "end_lineno", first))
        line = first if self._place.file == self.run.tracer.file else self._place.line
        return replace(self._place, node=whole, line=line)

    def terms(self, context: Context) -> list[Term]:
        if self in context.resolved:
            return context.resolved[self]
        machine, outer = self.run.machine, context.shown
        at, is_step = machine.at, not (self.plain or (outer and _within(self._place, outer)))
        if is_step:
            context.shown = self.spot
        if self._at[0] == self.run.tracer.file:
            machine.at = self._at
        try:
            terms = self._resolve(context)
        finally:
            machine.at, context.shown = at, outer
        machine.budget.spend(1 + len(terms) // 4)
        context.resolved[self] = [term.changed(self.spot.step) for term in terms] if is_step else terms
        return context.resolved[self]

    @classmethod
    def columns(cls, context: Context, value: Value) -> list[Term]:
        """A value in a place where a string is a column's name, and a list is several."""
        if isinstance(value, Expression):
            return value.terms(context)
        if isinstance(value, Doubtful) and not has_hole(value):
            absent = context.run.tracer.gap(GapKind.UNKNOWN_SCHEMA, MAY_BE_ABSENT, context.relation.values)
            return [replace(term, doubt=absent) for term in cls.named(context, str(value))]
        if isinstance(value, str) and not has_hole(value):
            return cls.named(context, value)
        if isinstance(value, SEQUENCES):
            return [term for item in value for term in cls.columns(context, item)]
        is_total = isinstance(value, Scalar) and not isinstance(value, Opaque)
        if isinstance(value, int | float | None | timedelta) or is_total or _is_date(value):
            return cls.operand(context, value)
        if isinstance(value, Unknown) and value.options:
            return _any_of([cls.columns(context, option) for option in value.options], ())
        return [_not_known(context, value)]

    @classmethod
    def operand(cls, context: Context, value: Value) -> list[Term]:
        """A value in a place where a string is a constant."""
        if isinstance(value, Expression):
            return value.terms(context)
        run, rows = context.run, context.relation.rows
        if isinstance(value, Frame):
            trace = relations.steered(either(value.traces()), value.relation.rows, rows)
        elif isinstance(value, SEQUENCES) and any(isinstance(item, Expression) for item in value):
            trace = derive("list", [(COMPUTED, merged(cls.operand(context, item)).value) for item in value])
        else:
            trace = run.trace_of(value, rows)
        return [Term(cls.literal_name(value), trace, single=True)]

    @classmethod
    def argument(cls, context: Context, value: Value) -> list[Term]:
        """A value in a place where a string is a column's name, but a number is far more usual."""
        return cls.columns(context, value) if isinstance(value, str) else cls.operand(context, value)

    @classmethod
    def values(cls, context: Context, value: Value) -> list[Trace]:
        return [term.value for term in cls.columns(context, value)]

    def traces(self) -> Sequence[Trace]:
        return [self.run.tracer.opaque("the code that is given this expression")]

    def unknown(self, what: str, given: Value = ()) -> Value:
        """An operation that is not followed. It may look at any column, but keeps the name."""

        def resolve(context: Context) -> list[Term]:
            others = [self.operand(context, data) for data in self.run.data_in(given)]
            gap = self.run.tracer.opaque(what, context.relation.values)
            return combined([self.terms(context), *others], lambda parts: hops(what, COMPUTED)([*parts, gap]))

        return self.like(resolve)

    def unary(self, sign: str) -> Value:
        return self.like(lambda context: combined([self.terms(context)], hops(sign, COMPUTED)))

    def choose(self, values: Sequence[Value], tests: Sequence[Trace]) -> Value:
        options = [value for value in values if value is not None]
        on_data, doubt = split_unsettled(tests)
        tracer = self.run.tracer

        def in_doubt(term: Term, doubt: Trace) -> Term:
            """A column that is only reworked has one source either way."""
            replaces = len(options) > 1 or term.name == term.root
            if replaces and len(tracer.columns_behind(term.trace)) > 1:
                term = term.changed(lambda trace: relations.beside_gap(trace, doubt))
            absent = tracer.gap(GapKind.UNKNOWN_SCHEMA, MAY_BE_ABSENT, [term.trace])
            return replace(term, doubt=absent) if len(options) < len(values) else term

        def resolve(context: Context) -> list[Term]:
            each = [self.columns(context, option) for option in options]
            terms = _any_of(each, on_data) if on_data or len(each) > 1 else each[0]
            return [in_doubt(term, doubt) for term in terms] if doubt else terms

        return self.like(resolve)

    @classmethod
    def cases(
        cls, context: Context, tests: Sequence[list[Term]], results: Sequence[list[Term]]
    ) -> list[Term]:
        """`when ... then ... otherwise`."""
        roles = [CHOSEN] * len(results) + [CONDITIONAL] * len(tests)
        return combined([*results, *tests], hops(f"when {len(tests)}", *roles))

    @classmethod
    def of_names(cls, run: "Run", names: Value) -> Self:
        made = cls(run, lambda context: cls.columns(context, names))
        made.plain = True
        return made


class Aliased(Opaque):
    """An expression that is not followed, but was given a name. It can touch that column only."""

    def __init__(self, expression: Opaque, name: Value) -> None:
        super().__init__(expression.run, expression.trace)
        self.name = name


def is_foreign(value: Value) -> bool:
    """Whether it is the result of code that is not followed."""
    return isinstance(value, Opaque) or (isinstance(value, Made) and foreign(value) is not None)


def hops(label: str, *roles: Hop) -> Build:
    """Each operand has its own hop; the last one goes for all further operands."""
    last = len(roles) - 1
    return lambda traces: derive(label, [(roles[min(n, last)], trace) for n, trace in enumerate(traces)])


def sort_keys(relation: Relation) -> list[Trace]:
    """What the rows were sorted by, since they were last grouped."""
    keys, rows = list[Trace](), relation.rows
    while rows.inputs and rows.clause is None:
        for _, step in rows.inputs[1:]:
            if step.clause is Subtype.GROUP_BY:
                return keys
            if step.clause is Subtype.SORT:
                keys += [key for _, key in step.inputs]
        rows = rows.inputs[0][1]
    return keys


def in_order(relation: Relation, terms: list[Term]) -> list[Term]:
    """For values that depend on the order of the rows, which the keys of an earlier sort steer."""
    keys = sort_keys(relation)
    return (
        combined([terms, *([Term("", key, single=True)] for key in keys)], hops("in order", COPY, WINDOW))
        if keys
        else terms
    )


def row_count(relation: Relation) -> Trace:
    return derive("count rows", [(COUNTED, whole_tables(relation.tables))])


def applied(run: "Run", function: Value, traces: Sequence[Trace], name: str) -> Trace:
    """What a user's function makes of one value from each trace. A struct arrives as a dict."""
    result = run.trace_of(run.apply_per_row(function, *(_cell(run, trace) for trace in traces)))
    if not result.anchored and not isinstance(function, Function):
        return run.tracer.opaque(name, traces, [(COMPUTED, trace) for trace in traces])
    return derive("applied", [(CHOSEN, result)])


def _cell(run: "Run", trace: Trace) -> Value:
    inner = trace
    while inner.describe and inner.fields is None and len(inner.inputs) == 1 and not inner.gap:
        inner = inner.inputs[0][1]
    if inner.fields and len(inner.fields) == len(inner.inputs):
        return {name: Scalar(run, part) for name, part in inner.fields.items()}
    return Scalar(run, trace)


def _any_of(options: Sequence[list[Term]], tests: Sequence[Trace]) -> list[Term]:
    """After branches. Each column that any of them gives is kept."""
    by_name: dict[str | int, list[Term]] = {}
    for term in (term for terms in options for term in terms):
        by_name.setdefault(id(term) if term.run else term.name, []).append(term)
    steering = [[Term("", test, single=True)] for test in tests]
    return [
        term
        for alike in by_name.values()
        for term in combined(
            [*([each] for each in alike), *steering], hops("either", *[CHOSEN] * len(alike), CONDITIONAL)
        )
    ]


def _not_known(context: Context, value: Value) -> Term:
    run = context.run
    near = [*context.relation.values, *run.traces_in(value)]
    gap = run.tracer.opaque("the code that gives this column or its name", near)
    if isinstance(value, Opaque) and (cause := _first_gap(value.trace)):
        gap = unknown(replace(cause, sources=tuple(run.tracer.datasets(near))), gap.fingerprint)
    name = value.name if isinstance(value, Aliased) else None
    if isinstance(value, Made) and value.callee.last == "alias":
        name = value.get(0, "name")
    return Term(name, gap) if isinstance(name, str) and not has_hole(name) else unnamed(gap)


def _first_gap(trace: Trace) -> Gap | None:
    while trace.gap is None and trace.inputs:
        trace = trace.inputs[0][1]
    return trace.gap


def _is_date(value: Value) -> bool:
    return isinstance(value, Made) and value.callee.name.startswith(("datetime.", "decimal."))


def _within(inner: Spot, outer: Spot) -> bool:
    line = getattr(inner.node, "lineno", 0)
    return inner.file == outer.file and outer.node.lineno <= line <= outer.node.end_lineno  # type: ignore[attr-defined]
