"""One analysis: the world in which the machine follows dataframe code."""

import ast
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, replace

from lineage_assets.frames import calls, relations
from lineage_assets.frames.ends.ledger import Ledger, Write
from lineage_assets.frames.ends.secrets import secret_texts
from lineage_assets.frames.python.machine import Machine
from lineage_assets.frames.python.trees import Trees
from lineage_assets.frames.python.values import (
    HOLE,
    SCALARS,
    SEQUENCES,
    Budget,
    Function,
    Instance,
    Made,
    Outside,
    Place,
    Unknown,
    Unsettled,
    Value,
    either,
    has_hole,
    hole,
    is_unsettled,
)
from lineage_assets.frames.tracer import UNSETTLED, Columns, Tracer
from lineage_assets.frames.values import Data, Frame, Member, Opaque, Scalar
from lineage_assets.model.definition import GapKind
from lineage_assets.model.names import DatasetRef
from lineage_assets.sql.flow.relation import Relation
from lineage_assets.sql.flow.trace import CHOSEN, COMPUTED, CONDITIONAL, Hop, Trace, constant, derive

MAX_STEPS = 100_000

Handler = Callable[["Run", Made], Value]
"""Answers a call of an outside name, or gives NotImplemented."""


@dataclass(frozen=True, slots=True)
class Library:
    packages: tuple[str, ...]
    """The top-level packages whose calls it is asked about."""
    call: Handler
    frame: Callable[["Run", Relation], Frame] | None = None
    claim: Callable[["Run", Value, str], Value] | None = None
    """Asked about an attribute of a value that is not followed, which may show it to be the library's."""


class Run:
    def __init__(
        self,
        trees: Trees,
        file: str,
        libraries: Mapping[str, Library],
        handlers: Sequence[Handler] = (),
        ledger: Ledger | None = None,
    ) -> None:
        """`handlers` are asked about every outside call before the libraries are."""
        self.machine = Machine(trees, Budget(MAX_STEPS), self)
        self.machine.modules.import_budget = Budget(2 * MAX_STEPS)
        self.tracer = Tracer(self.machine, trees.files, file)
        self.libraries, self.handlers = libraries, list(handlers)
        self.ledger = ledger or Ledger()
        self.writes, self.tracer.reads = self.ledger.writes, self.ledger.reads
        self.views: dict[str, Relation] = {}
        """Frames that SQL can name, by their names in lower case."""
        self.function: ast.FunctionDef | ast.AsyncFunctionDef | None = None
        """The function being analysed, unless it is a whole script."""
        self.secrets: set[str] = set()
        """The texts that calls were given as passwords and the like."""
        self.per_row = 0
        """Above zero inside a function that is applied to each row or cell."""
        self._packages = {name: library for library in libraries.values() for name in library.packages}
        self._holes: dict[str, Data] = {}
        self._claims = [library.claim for library in libraries.values() if library.claim]
        self.machine.claim = self.claim
        self.machine.entered = lambda names: self._note_secrets("", (), names)

    def _note_secrets(self, callee: str, args: Sequence[Value], kwargs: Mapping[str, Value]) -> None:
        self.secrets.update(secret_texts(callee, args, kwargs))

    def claim(self, value: Value, name: str) -> Value:
        if isinstance(value, str):  # With a cell in it, it is a cell.
            return (
                self.computed(f".{name}", [value]) if self.per_row and self.data_in(value) else NotImplemented
            )
        for claim in self._claims:
            if (found := claim(self, value, name)) is not NotImplemented:
                return found
        return NotImplemented

    def frame(self, library: str, relation: Relation) -> Frame:
        make = self.libraries[library].frame
        assert make
        return make(self, relation)

    def read(self, library: str, dataset: DatasetRef, columns: Columns) -> Frame:
        return self.frame(library, self.tracer.source(dataset, columns))

    def write(self, dataset: DatasetRef | None, value: Value, creates: bool = True) -> None:
        relation = value if isinstance(value, Relation) else self.relation_of(value)
        self.writes.append(Write(dataset, relation, self.tracer.spot().line, creates))

    def relation_of(self, value: Value) -> Relation:
        """Anything but a frame has unknown columns, behind a gap."""
        if isinstance(value, Frame):
            return value.relation
        gap = self.tracer.gaps_alone(self.trace_of(value)) if isinstance(value, Opaque | Member) else None
        return relations.unknown_columns(gap or self.tracer.opaque("this code", self.traces_in(value)))

    def apply(self, function: Value, *args: Value, **kwargs: Value) -> Value:
        """Calls what the user gave as a function."""
        at = self.machine.at
        try:
            return self.machine.call(function, Made(Outside(""), list(args), kwargs, Place(at[0], 0)))
        finally:
            self.machine.at = at

    def apply_per_row(self, function: Value, *args: Value, **kwargs: Value) -> Value:
        self.per_row += 1
        attempted = self.machine.attempted
        try:
            return self.apply(function, *args, **kwargs)
        finally:
            self.per_row -= 1
            self.machine.attempted = attempted

    def leaves(self, value: Value) -> Iterator[Value]:
        """The parts of a value, through lists, objects, the holes of a text and the arguments of a call."""
        waiting, seen = [value], set()
        while waiting:
            item = waiting.pop()
            if isinstance(item, Data) or (isinstance(item, SCALARS) and not isinstance(item, str)):
                yield item
            elif isinstance(item, str):
                yield item
                if has_hole(item):
                    waiting += [self._holes[code] for code in HOLE.findall(item) if code in self._holes]
            elif id(item) not in seen:
                seen.add(id(item))
                parts = _parts(item)
                self.machine.budget.spend(len(parts) // 10)
                waiting += parts[::-1]
                if not isinstance(item, (*SEQUENCES, dict, slice)):
                    yield item

    def data_in(self, value: Value) -> list[Data]:
        return [leaf for leaf in self.leaves(value) if isinstance(leaf, Data)]

    def traces_in(self, value: Value) -> list[Trace]:
        return [trace for data in self.data_in(value) for trace in data.traces()]

    def deciders(self, tests: Sequence[Value]) -> list[Trace]:
        """The data that tests look at, and a gap if one is of a type that is not known."""
        unsettled = [self.tracer.gap(GapKind.UNKNOWN_SCHEMA, UNSETTLED)] if is_unsettled(tests) else []
        return [*self.traces_in(tests), *unsettled]

    def trace_of(self, value: Value, rows: Trace | None = None) -> Trace:
        """Any value as one trace, for use among `rows`. A constant has no inputs."""
        if isinstance(value, Scalar):
            return value.among(rows)
        if isinstance(value, int | float | None) or (isinstance(value, str) and not has_hole(value)):
            return constant(repr(value))
        labels, inputs = [], list[tuple[Hop, Trace]]()
        for leaf in self.leaves(value):
            if isinstance(leaf, Data):
                traces = [leaf.among(rows)] if isinstance(leaf, Scalar) else leaf.traces()
                inputs += [(COMPUTED, trace) for trace in traces]
            elif name := calls.foreign(leaf):
                inputs.append((COMPUTED, self.tracer.opaque(name)))
            else:
                labels.append(_label(leaf))
        return derive(" ".join(labels), inputs)

    def computed(self, label: str, given: Sequence[Value], hop: Hop = COMPUTED) -> Scalar:
        found = self.data_in(given)
        rows = next((data.rows for data in found if isinstance(data, Scalar) and data.rows), None)
        trace = derive(label, [(hop, self.trace_of(value, rows)) for value in given])
        result = (Opaque if any(isinstance(data, Opaque) for data in found) else Scalar)(self, trace, rows)
        if self.per_row:
            used = set(found)
            self.machine.attempted = [*(v for v in self.machine.attempted[-50:] if v not in used), result]
        return result

    def opaque(self, what: str, given: Value, touches: bool = False) -> Opaque:
        """The result of code that is not followed. With `touches`, the code may change what it was given."""
        found = self.data_in(given)
        gap = self.tracer.opaque(what, [trace for data in found for trace in data.traces()])
        for data in dict.fromkeys(found) if touches else ():
            data.touch(gap)
        return Opaque(self, gap)

    def hole_for(self, data: Data) -> str:
        code = f"data_{len(self._holes)}"
        self._holes[code] = data
        return hole(code)

    def unknown_method(self, made: Made) -> Value:
        for handler in self.handlers:
            if (value := handler(self, made)) is not NotImplemented:
                return value
        return calls.unknown_method(self, made)

    # What follows is what the machine asks of its world.

    def intercept(self, made: Made) -> Value:
        self._note_secrets(made.callee.name, made.args, made.kwargs)
        for handler in self.handlers:
            if (value := handler(self, made)) is not NotImplemented:
                return value
        library = self._packages.get(made.callee.name.partition(".")[0])
        if library and (value := library.call(self, made)) is not NotImplemented:
            return value
        return calls.standard(self, made)

    def call(self, made: Made) -> Value:
        callee = getattr(self.machine.at[1], "func", None)
        if not made.callee.name and isinstance(callee, ast.Attribute):  # Such as `.execute` of anything.
            named = replace(made, callee=Outside(f"unknown.{callee.attr}"))
            for handler in self.handlers:
                if (value := handler(self, named)) is not NotImplemented:
                    return value
            made = named if self.data_in([made.args, made.kwargs]) else made
        return calls.unknown_call(self, made)

    def attribute(self, value: Value, name: str) -> Value:
        return self.vague([value], Unknown())

    def assign(self, value: Value, name: str, given: Value) -> None:
        if isinstance(value, Made) and self.data_in(given):
            calls.hold(value, self.opaque("this assignment", [value, given]))

    def combine(self, sign: str, left: Value, right: Value, place: Place) -> Value:
        return NotImplemented

    def choose(self, values: list[Value], tests: Sequence[Value]) -> Value:
        values = list({id(value): value for value in values}.values())
        if len(values) == 1 and not (tests and isinstance(values[0], Scalar)):
            return values[0]
        steering = self.traces_in(tests)
        if chooser := next((v for v in values if isinstance(v, Data) and not isinstance(v, Scalar)), None):
            chosen = chooser.choose(values, self.deciders(tests))
            return self.opaque("this branch", [values, tests]) if chosen is NotImplemented else chosen
        if (alike := self._chosen_by_part(values, tests)) is not None:
            return alike
        if not (steering or self.data_in(values)):
            return either(values)
        picked = self.computed("if", values, CHOSEN)
        deciders = [(CONDITIONAL, self.trace_of(test, picked.rows)) for test in tests if self.data_in(test)]
        picked.trace = derive("if", [(CHOSEN, picked.trace), *deciders])
        if len(values) == 2 and len(present := [value for value in values if value is not None]) == 1:
            picked.perhaps = present[0], tests
        return picked

    def _chosen_by_part(self, values: list[Value], tests: Sequence[Value]) -> Value:
        """Tuples of one length, or dicts of the same keys, that hold data."""
        first = values[0]
        if not all(type(value) is type(first) for value in values) or not self.data_in([values, tests]):
            return None
        if isinstance(first, SEQUENCES) and all(len(value) == len(first) for value in values):
            return type(first)(self.choose(list(parts), tests) for parts in zip(*values, strict=True))
        if isinstance(first, dict) and all(value.keys() == first.keys() for value in values):
            return {key: self.choose([value[key] for value in values], tests) for key in first}
        return None

    def vague(self, given: Sequence[Value], result: Value) -> Value:
        leaves = list(self.leaves(given))
        found = [leaf for leaf in leaves if isinstance(leaf, Data)]
        if not found:
            result = Unsettled() if is_unsettled(leaves) else result
            return next((leaf for leaf in leaves if calls.foreign(leaf)), result)
        plain = all(isinstance(data, Scalar) for data in found)
        return calls.handed_on(
            self.computed("of", given) if plain else self.opaque("this code", given), found
        )

    def inside(self, value: Value) -> AbstractContextManager[None]:
        return nullcontext()

    def adopt(self, instance: Instance, made: Made) -> None:
        pass


def _parts(value: Value) -> list[Value]:
    if isinstance(value, SEQUENCES):
        return list(value)
    if isinstance(value, dict):
        return [part for pair in value.items() for part in pair]
    if isinstance(value, slice):
        return [value.start, value.stop, value.step]
    if isinstance(value, Made):
        return [*value.args, *value.kwargs.values(), *_parts(value.callee)]
    if isinstance(value, Outside):
        return [value.owner] if value.owner else []
    if isinstance(value, Instance):
        return list(value.names.values())
    return list(value.options) if isinstance(value, Unknown) else []


def _label(leaf: Value) -> str:
    """Stands for a constant in fingerprints."""
    if isinstance(leaf, SCALARS):
        return re.sub(r"data_\d+", "", repr(leaf))
    named = leaf.callee if isinstance(leaf, Made) else leaf
    return named.name if isinstance(named, Outside | Function) else "?"
