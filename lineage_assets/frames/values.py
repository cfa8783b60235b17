"""The values that hold data, whatever the library. What a subclass does not define is a gap."""

from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING, Self

from lineage_assets.frames import relations
from lineage_assets.frames.python.heap import Mutable
from lineage_assets.frames.python.values import Made, Modelled, Native, Outside, Value, truth
from lineage_assets.model.definition import GapKind
from lineage_assets.sql.flow.relation import Relation
from lineage_assets.sql.flow.trace import COMPUTED, CONDITIONAL, COPY, Trace, derive

if TYPE_CHECKING:
    from lineage_assets.frames.run import Run

_MAY_BE_SAME = (
    "After a branch, the frame that is changed here may also be known by another name. Change a copy of it."
)
_YIELDED = "This generator changes a frame after it has yielded it. Yield a copy."


class Data(Modelled):
    kind = "data"
    """The dotted name of its class, which the calls of its unknown methods carry."""
    run: "Run"

    def traces(self) -> Sequence[Trace]:
        """All that it holds."""
        return ()

    def touch(self, gap: Trace) -> None:
        """Code that is not followed had the chance to change it."""

    def method(self, name: str, made: Made) -> Value:
        """The run's handlers are offered it as the function `kind.name`, with this as first argument."""
        callee = Outside(f"{self.kind}.{name}")
        return self.run.unknown_method(Made(callee, [self, *made.args], made.kwargs, made.place, made.spread))

    def attribute(self, name: str) -> Value:
        return Member(self, name)

    def item(self, key: Value) -> Value:
        return self.run.opaque("this subscript", [self, key])

    def call(self, made: Made) -> Value:
        return self.run.opaque("this call", [self, made.args, made.kwargs], touches=True)

    def operate(self, sign: str, other: Value, reflected: bool) -> Value:
        if sign in ("is", "is not"):
            return (other is self) == (sign == "is")
        return self.run.opaque(f"the operator {sign}", [self, other])

    def unary(self, sign: str) -> Value:
        return self.run.opaque(f"the operator {sign}", [self])

    def set_item(self, key: Value, value: Value) -> None:
        self.run.opaque("this assignment", [self, key, value], touches=True)

    def set_attribute(self, name: str, value: Value) -> None:
        self.set_item(name, value)

    def delete_item(self, key: Value) -> None:
        self.set_item(key, None)

    def element(self) -> Value:
        return self.run.opaque("this loop", [self])

    def text(self) -> str:
        return self.run.hole_for(self)

    def builtin(self, made: Made) -> Value:
        """`len`, `abs` and their like, with this as first argument. NotImplemented for the usual answer."""
        return NotImplemented

    def choose(self, values: Sequence[Value], tests: Sequence[Trace]) -> Value:
        """What stands for any of the values, of which this is one. NotImplemented gives a gap."""
        return NotImplemented


class Member(Data):
    """An attribute that may yet be called. Used in any other way, it is a gap."""

    def __init__(self, owner: Data, name: str) -> None:
        self.run, self.owner, self.name, self.kind = owner.run, owner, name, f"{owner.kind}.{name}"
        self._at = self.run.machine.at

    def traces(self) -> Sequence[Trace]:
        with self.run.tracer.back_at(self._at):
            return [self.run.tracer.opaque(f".{self.name}", self.owner.traces())]

    def touch(self, gap: Trace) -> None:
        self.owner.touch(gap)

    def call(self, made: Made) -> Value:
        return self.owner.method(self.name, made)


class Frame(Data, Mutable):
    """A table. Its state is a `Relation`, unless a subclass also overrides `relation` and `merged`."""

    is_column = False

    def __init__(self, run: "Run", state: Value) -> None:
        Mutable.__init__(self, state)
        self.run = run
        self._options: list[Frame] = [self]
        """The objects that it may be, if it stands for several after a branch."""
        self._stand_ins: list[Frame] = []
        """Those that may be it."""

    @property
    def relation(self) -> Relation:
        """What a write of it holds."""
        return self.state  # type: ignore[no-any-return]

    def with_index(self) -> Relation:
        """With the named levels of its index, if it has one, as the first columns."""
        return self.relation

    def like(self, state: Value) -> Self:
        return type(self)(self.run, state)

    def become(self, state: Value) -> None:
        before, heap = self.state, self.run.machine.heap
        heap.change(self, state)
        others = {
            other: None for one in self._options for other in (one, *one._stand_ins) if other is not self
        }
        for other in others:
            self.run.machine.budget.spend()
            old, new = self.relation_in(before), self.relation_in(state)
            gap = self.run.tracer.gap(GapKind.OPAQUE_CODE, _MAY_BE_SAME)
            changed = relations.perhaps_changed(other.relation_in(other.state), old, new, gap)
            heap.change(other, other.state_with(changed))

    def changed_since(self, state: Value) -> None:
        now = self.relation_in(self.state)
        gap = self.run.tracer.gap(GapKind.OPAQUE_CODE, _YIELDED, self.relation_in(state).values)
        self.become(self.state_with(relations.perhaps_changed(now, self.relation_in(state), now, gap)))

    def relation_in(self, state: Value) -> Relation:
        return state  # type: ignore[no-any-return]

    def state_with(self, relation: Relation) -> Value:
        """Its present state, with other columns or rows."""
        return relation

    def traces(self) -> Sequence[Trace]:
        return self.relation.values

    def merged(self, states: Sequence[Value], tests: Sequence[Value]) -> Value:
        return self.any_of(states, self.run.deciders(tests))

    def any_of(self, states: Sequence[Value], tests: Sequence[Trace]) -> Value:
        return relations.any_of(self.run.tracer, states, tests)

    def choose(self, values: Sequence[Value], tests: Sequence[Trace]) -> Value:
        frames = [value for value in values if value is not None]
        if not all(isinstance(frame, Frame) for frame in frames):
            states = [self.state_of(self.run.relation_of(frame)) for frame in frames]
        else:
            states = [f.state if type(f) is type(self) else self.state_of(f.relation) for f in frames]
        if len(frames) == 1:
            return frames[0]
        chosen = self.like(self.any_of(states, tests))
        alike = [frame for frame in frames if type(frame) is type(self)]
        chosen._options = list({one: None for frame in alike for one in frame._options})
        self.run.machine.budget.spend(len(chosen._options) // 20)
        for one in chosen._options:
            one._stand_ins.append(chosen)
        return chosen

    def state_of(self, relation: Relation) -> Value:
        return relation


class Scalar(Data):
    """A plain Python value that comes from data: a total, or one cell of a row."""

    perhaps: tuple[Value, Sequence[Value]] | None = None
    """The item that it stands for, if that is collected only where these tests hold."""

    def __init__(self, run: "Run", trace: Trace, rows: Trace | None = None) -> None:
        self.run, self.trace, self.rows = run, trace, rows
        """`rows` are those it was computed over. Their filters steer it where it is used among others."""

    def among(self, rows: Trace | None) -> Trace:
        return relations.steered(self.trace, self.rows, rows) if self.rows else self.trace

    def traces(self) -> Sequence[Trace]:
        return [self.among(None)]

    def attribute(self, name: str) -> Value:
        return self.run.computed(f".{name}", [self])

    def call(self, made: Made) -> Value:
        return self.run.computed("()", [self, made.args, made.kwargs])

    def item(self, key: Value) -> Value:
        return self.run.computed("[]", [self, key])

    def operate(self, sign: str, other: Value, reflected: bool) -> Value:
        if isinstance(other, Data) and not isinstance(other, Scalar | Member) and not reflected:
            return NotImplemented
        if sign in ("+", "%") and not self.run.per_row and isinstance(other, str):
            return NotImplemented  # A text with a hole, which may yet be read as SQL or a path.
        return self.run.computed(sign, [other, self] if reflected else [self, other])

    def augmented(self, sign: str, other: Value) -> Value:
        return self.run.computed(sign, [self, other])

    def unary(self, sign: str) -> Value:
        return self.run.computed(sign, [self])

    def element(self) -> Value:
        return self.run.computed("each", [self])

    def set_item(self, key: Value, value: Value) -> None:
        tests = [(CONDITIONAL, test) for test in self.run.traces_in([key, self.run.machine.tests])]
        self.trace = derive("set", [(COPY, self.trace), (COMPUTED, self.run.trace_of(value)), *tests])


class Opaque(Scalar):
    """What came out of code that is not followed. It may be a frame, a column or anything else."""

    holds: Sequence[Frame] = ()
    """The frames that it may be or contain, since Python's own functions only hand them on."""

    def touch(self, gap: Trace) -> None:
        for frame in self.holds:
            frame.touch(gap)

    def _part(self, value: Value) -> Value:
        if isinstance(value, Opaque):
            value.holds = self.holds
        return value

    def attribute(self, name: str) -> Value:
        if (claimed := self.run.claim(self, name)) is not NotImplemented:
            return claimed
        if name.startswith(_WRITES):
            return Native(partial(self.method, name))
        return self._part(super().attribute(name))

    def item(self, key: Value) -> Value:
        return self._part(super().item(key))

    def element(self) -> Value:
        return self._part(super().element())

    def set_item(self, key: Value, value: Value) -> None:
        if self.holds:
            self.touch(self.run.opaque("this assignment", [self, key, value]).trace)
        super().set_item(key, value)

    def call(self, made: Made) -> Value:
        if self.holds and (truth(made.kwargs.get("inplace", False)) is not False or _changes(self.run)):
            self.run.opaque("this call", [self], touches=True)
        given = [made.args, made.kwargs]
        if all(isinstance(data, Scalar) for data in self.run.data_in(given)):
            return super().call(made)
        return self.run.computed("()", [self, self.run.opaque("this call", given, touches=True)])


def _changes(run: "Run") -> bool:
    """Whether the call in hand is of a method that changes a frame in place."""
    return getattr(getattr(run.machine.at[1], "func", None), "attr", "") in _IN_PLACE


_IN_PLACE = {"insert", "pop", "update", "insert_column", "replace_column", "drop_in_place", "extend"}
_WRITES = ("to_", "write_", "sink_")
