"""DataFrame, Series and Row. Their methods are in the modules beside this one, which register them here."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, ClassVar

from lineage_assets.frames import relations
from lineage_assets.frames.pandas.deferred import Deferred
from lineage_assets.frames.pandas.sheet import (
    Sheet,
    UnfollowedError,
    common_index,
    is_label,
    name_of,
    setting,
)
from lineage_assets.frames.pandas.views import Views, uncopied
from lineage_assets.frames.python.library import Partial
from lineage_assets.frames.python.values import (
    SEQUENCES,
    Doubtful,
    Function,
    Instance,
    Made,
    Native,
    Unknown,
    Value,
    items_of,
    options_of,
)
from lineage_assets.frames.tracer import MAY_BE_ABSENT, counted
from lineage_assets.frames.values import Frame, Member, Scalar
from lineage_assets.model.definition import GapKind
from lineage_assets.sql.flow.relation import Entry, Output, Relation
from lineage_assets.sql.flow.trace import CHOSEN, CONDITIONAL, COPY, Hop, Trace, derive, either

if TYPE_CHECKING:
    from lineage_assets.frames.run import Run

Method = Callable[["Table", Made], Value]
"""It may give a `Sheet`, for a result of the same class."""


class Table(Frame):
    state: Sheet
    methods: ClassVar[dict[str, Method]]
    properties: ClassVar[dict[str, Callable[["Table"], Value]]]
    protocol: ClassVar[dict[str, Callable[..., Value]]] = {}
    """What Python's own syntax does to a table."""
    views: Views | None = None
    stored_in: "Table | None" = None
    """For the column of `df["a"] += 1`, which every version goes on to store in its frame."""

    def __init__(self, run: "Run", state: Sheet) -> None:
        super().__init__(run, state)
        self._at = run.machine.at

    @property
    def relation(self) -> Relation:
        sheet = self.state
        if not sheet.doubtful:
            return sheet.relation
        with self.run.tracer.back_at(self._at):
            gap = self.run.tracer.gap(GapKind.UNKNOWN_SCHEMA, MAY_BE_ABSENT, sheet.relation.values)
        doubted = [output for output in sheet.relation.outputs if output.name in sheet.doubtful]
        marked = [replace(o, trace=relations.PerhapsAbsent(o.trace, gap)) for o in doubted]
        return relations.with_columns(sheet.relation, marked)

    def with_index(self) -> Relation:
        relation = self.relation
        taken = ["", *relations.names(relation)]
        levels = [level for level in self.state.index if level.name not in taken]
        return relation.with_entries([*levels, *relation.entries]) if levels else relation

    def traces(self) -> Sequence[Trace]:
        return self.state.relation.values

    def relation_in(self, state: Sheet) -> Relation:
        return state.relation

    def state_with(self, relation: Relation) -> Sheet:
        return self.state.on(relation)

    def state_of(self, relation: Relation) -> Sheet:
        return Sheet(relation).renumbered()

    def any_of(self, states: Sequence[Sheet], tests: Sequence[Trace]) -> Sheet:
        relation = relations.any_of(self.run.tracer, [sheet.relation for sheet in states], tests)
        order = tuple(dict.fromkeys(key for sheet in states for key in sheet.order))
        doubtful = frozenset(name for sheet in states for name in sheet.doubtful)
        return Sheet(relation, common_index(states), order, doubtful)

    def touch(self, gap: Trace) -> None:
        self.become(self.state.on(relations.touched(self.state.relation, gap)))

    def view(self, of: "Table | Sheet") -> "Table":
        """A result that shares its memory before pandas 3."""
        other = self.like(of) if isinstance(of, Sheet) else of
        views = self.views or Views()
        for table in (self, other):
            if table.views is None:
                views.add(table)
        return other

    def overwrite(self, state: Sheet) -> None:
        """A change to its cells, as against one that puts a new column in the place of another."""
        before = self.state.relation
        self.become(state)
        if self.views:
            self.views.written(self, before)

    def attribute(self, name: str) -> Value:
        if name in self.properties:
            return self._guarded(f".{name}", self.properties[name])
        return Member(self, name)

    def method(self, name: str, made: Made) -> Value:
        if name not in self.methods or made.spread:
            return super().method(name, made)
        self._pay()
        try:
            in_place = setting(made.kwargs.get("inplace"), False)
            result = self.methods[name](self, made)
        except UnfollowedError:
            return super().method(name, made)
        if in_place and isinstance(result, Sheet | Table):
            self.overwrite(result if isinstance(result, Sheet) else result.state)
            return None
        return uncopied(self.like(result) if isinstance(result, Sheet) else result, made, self)

    def item(self, key: Value) -> Value:
        return self._guarded("this subscript", self.protocol["item"], key)

    def set_item(self, key: Value, value: Value) -> None:
        self._guarded("this assignment", self.protocol["set_item"], key, value, touches=True)

    def set_attribute(self, name: str, value: Value) -> None:
        self._guarded("this assignment", self.protocol["set_attribute"], name, value, touches=True)

    def delete_item(self, key: Value) -> None:
        self.run.apply(self.attribute("pop"), key)

    def operate(self, sign: str, other: Value, reflected: bool) -> Value:
        if sign in ("is", "is not", "@"):
            return super().operate(sign, other, reflected)
        return self._guarded(f"the operator {sign}", self.protocol["operate"], sign, other, reflected)

    def augmented(self, sign: str, other: Value) -> Value:
        result = self.operate(sign, other, False)
        if type(result) is not type(self):
            return result
        sheet = result.state
        self.overwrite(sheet.holding([Output(self.name, sheet.trace)]) if isinstance(self, Series) else sheet)
        return self

    def unary(self, sign: str) -> Value:
        return self.operate(f"unary {sign}", None, False)

    def builtin(self, made: Made) -> Value:
        return self._guarded(made.callee.last, self.protocol["builtin"], made)

    def _guarded(
        self, what: str, operation: Callable[..., Value], *given: Value, touches: bool = False
    ) -> Value:
        self._pay()
        try:
            result = operation(self, *given)
        except UnfollowedError:
            before, result = self.state.relation, self.run.opaque(what, [self, *given], touches)
            if touches and self.views and not self.state.index:  # An array has no columns to replace.
                self.views.written(self, before)
        return self.like(result) if isinstance(result, Sheet) else result

    def keywords(self) -> dict[str, Value] | None:
        relation = self.state.relation
        if isinstance(self, Series) or relation.unlisted or self.state.doubtful:
            return None
        return {name: self.item(name) for name in relations.names(relation)}

    def _pay(self) -> None:
        """An operation takes longer on a wider frame."""
        self.run.machine.budget.spend(1 + len(self.state.relation.entries) // 100)

    def column(self, key: Value) -> Trace:
        return relations.column(self.run.tracer, self.state.relation, name_of(key))

    def key(self, key: Value) -> Output:
        """What to sort, group or join by: a column, a level of the index, or a Series."""
        if not is_label(key):
            if not isinstance(key, Series | Scalar):
                raise UnfollowedError
            return Output(key.name if isinstance(key, Series) else "", self.fit(key))
        levels = [level for level in self.state.index if level.name == key]
        if levels and key not in relations.names(self.state.relation):
            return levels[0]
        return Output(name_of(key), self.column(key))

    def levels(self, given: Value) -> list[Output]:
        index, found = self.state.index, []
        for key in several(given):
            by_place = [index[key]] if isinstance(key, int) and -len(index) <= key < len(index) else []
            if not (matches := by_place or [level for level in index if level.name == key]):
                raise UnfollowedError
            found.append(matches[0])
        return found

    def fit(self, value: Value, name: str | None = None) -> Trace:
        """A value as one column of these rows. A frame, a row or a dict gives its part of that `name`."""
        if isinstance(value, Series) or (isinstance(value, Table) and name is not None):
            own = value.state
            trace = (
                own.trace
                if isinstance(value, Series)
                else relations.find(self.run.tracer, own.relation, name or "")
            )
            if isinstance(value, Row):
                return relations.steered(
                    trace or derive("absent", []), own.relation.rows, self.state.relation.rows
                )
            return self.state.fitted(trace or derive("absent", []), own)
        if isinstance(value, DataFrame):
            return self.state.fitted(either(value.traces(), "cells", CHOSEN), value.state)
        if isinstance(value, SEQUENCES) and any(isinstance(item, Table) for item in value):
            return derive("items", [(CHOSEN, self.fit(item, name)) for item in value])
        return self.run.trace_of(value, self.state.relation.rows)

    def each(self, change: Callable[[str, Trace], Trace]) -> Sheet:
        """Changes every column. An unlisted one is changed when it is named, but as if here."""
        spot, machine = self.run.tracer.spot(), self.run.machine
        at, state = machine.at, self.state

        def changed(name: str, trace: Trace) -> Trace:
            result = change(name, trace)
            return trace if result is trace else spot.step(result)

        def later(name: str, trace: Trace) -> Trace:
            now, machine.at, self.state = (machine.at, self.state), at, state
            try:
                return changed(name, trace)
            except UnfollowedError:
                return self.run.tracer.opaque("this code", [trace])
            finally:
                machine.at, self.state = now

        entries: list[Entry] = []
        for entry in state.relation.entries:
            if isinstance(entry, Output):
                entries.append(Output(entry.name, changed(entry.name, entry.trace), entry.line))
            else:
                supply = partial(_supplied, entry.supply, later)
                entries.append(replace(entry, supply=supply, whole=changed("", entry.whole)))
        return state.holding(entries)

    def series(self, trace: Trace, name: str = "") -> "Series":
        sheet = self.state
        return Series(
            self.run, Sheet(sheet.relation.with_entries([Output(name, trace)]), sheet.index, sheet.order)
        )

    def scalar(self, trace: Trace) -> Scalar:
        return Scalar(self.run, trace, self.state.relation.rows)

    def shaped(self, hop: Hop, label: str, values: Sequence[Trace]) -> Sheet:
        return self.state.on(relations.shape(self.run.tracer, self.state.relation, hop, label, values))

    def size(self) -> Value:
        return self.scalar(counted("size", self.state.relation))

    def called(self, value: Value) -> Value:
        """Where pandas takes a value or a function of the frame."""
        if isinstance(value, Deferred):
            return value.on(self)
        if any(map(is_function, options := options_of(value))) and len(options) > 1:
            return self.run.choose([self.called(option) for option in options], ())
        return self.run.apply(value, self) if is_function(value) else value


def _supplied(
    supply: Callable[[str, str], Trace], change: Callable[[str, Trace], Trace], name: str, stored: str
) -> Trace:
    return change(name, supply(name, stored))


class DataFrame(Table):
    kind = "pandas.DataFrame"
    methods: ClassVar[dict[str, Method]] = {}
    properties: ClassVar[dict[str, Callable[[Table], Value]]] = {}

    def attribute(self, name: str) -> Value:
        if (
            name in self.properties
            or name in self.methods
            or name in _OTHER_MEMBERS
            or name.startswith("to_")
        ):
            return super().attribute(name)
        called = self.run.machine.called is self.run.machine.at[1]
        return super().attribute(name) if called or name.startswith("__") else self.item(name)

    def items(self) -> list[Value] | None:
        return items_of(self.attribute("columns"))

    def element(self) -> Value:
        return Unknown("column")


_OTHER_MEMBERS = {"T", "plot", "style", "sparse", "axes", "flags"}


class Series(Table):
    kind = "pandas.Series"
    methods: ClassVar[dict[str, Method]] = {}
    properties: ClassVar[dict[str, Callable[[Table], Value]]] = {}
    is_column = True
    parent: Table | None = None
    """The frame that it is a column of."""
    parts: tuple[Value, ...] | dict[Value, Value] | None = None
    """Where `apply` gave a tuple or a dict for each row."""

    @property
    def name(self) -> str:
        return getattr(self.state.relation.entries[0], "name", "")

    @property
    def relation(self) -> Relation:
        return self.state.relation.with_entries([Output(self.name or "0", self.state.trace)])

    def become(self, state: Sheet) -> None:
        super().become(state)
        self.parts = None

    def touch(self, gap: Trace) -> None:
        trace = derive("touched", [(COPY, self.state.trace), (COPY, gap)])
        self.run.machine.heap.change(self, self.series(trace, self.name).state)

    def any_of(self, states: Sequence[Sheet], tests: Sequence[Trace]) -> Sheet:
        name = getattr(states[0].relation.entries[0], "name", "")
        return super().any_of([sheet.holding([Output(name, sheet.trace)]) for sheet in states], tests)

    def choose(self, values: Sequence[Value], tests: Sequence[Trace]) -> Value:
        if any(isinstance(value, Frame) and not isinstance(value, Series) for value in values):
            return NotImplemented
        columns = [value if isinstance(value, Series) else self.series(self.fit(value)) for value in values]
        return self.like(self.any_of([column.state for column in columns], tests))

    def element(self) -> Value:
        return self.scalar(self.state.trace) if self.parts is None else self.parts

    def looked_up(self, key: Trace, rows: Trace | None) -> Trace:
        """Its value at the label `key`."""
        trace = relations.steered(self.state.trace, self.state.relation.rows, rows)
        return derive("at", [(CHOSEN, trace), *((CONDITIONAL, each) for each in (key, *self.state.labels))])


class Row(Table):
    """A Series whose labels are column names: one row, or a total for each column."""

    kind = "pandas.Series"
    methods: ClassVar[dict[str, Method]] = {}
    properties: ClassVar[dict[str, Callable[[Table], Value]]] = {}

    def attribute(self, name: str) -> Value:
        called = self.run.machine.called is self.run.machine.at[1]
        listed = name in relations.names(self.state.relation) and (name != "name" or self.is_tuple)
        return (
            self.item(name)
            if not called and (listed or name not in self.properties)
            else super().attribute(name)
        )

    is_tuple = False
    """It comes from `itertuples`, so `.name` is a column and not the row's label."""

    def items(self) -> list[Value] | None:
        return None if self.state.relation.unlisted else [self.scalar(trace) for trace in self.traces()]


def is_function(value: Value) -> bool:
    """An outside name may be a function or a constant, such as `np.nan`. It is taken for a constant."""
    return isinstance(value, Function | Partial | Native) or (
        isinstance(value, Instance) and value.is_callable
    )


def several(given: Value) -> list[Value]:
    """For an argument that takes one label or a list of them."""
    if given is None:
        return []
    listed = None if isinstance(given, str | tuple | Table) else items_of(given)
    return [given] if listed is None else listed


def sure(keys: Sequence[Value]) -> list[Value]:
    if any(isinstance(key, Doubtful) for key in keys):
        raise UnfollowedError
    return list(keys)


def across(made: Made, position: int | None = None) -> bool:
    """Whether `axis` names the columns."""
    return setting(made.get(position, "axis"), 0) in (1, -1, "columns")
