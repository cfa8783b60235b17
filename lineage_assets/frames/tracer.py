"""Makes the traces that need to know where the code is: steps of logic, gaps and sources."""

import ast
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace

from lineage_assets.frames.python.machine import Machine
from lineage_assets.frames.python.project import Project
from lineage_assets.model.definition import Gap, GapKind
from lineage_assets.model.names import ColumnRef, DatasetRef
from lineage_assets.sql.flow.relation import Output, Relation, Unlisted
from lineage_assets.sql.flow.trace import (
    COPY,
    Hop,
    Trace,
    constant,
    derive,
    source_column,
    stand_in,
    unknown,
    whole_tables,
)

Columns = Sequence[str] | Mapping[str, str | None] | None
"""A dataset's columns in order, with their types if those are known. None where the schema is not."""

MAY_BE_ABSENT = "This column is kept or dropped by a test that is not known, such as one of its type."
UNSETTLED = "This depends on a test that is not known, such as one of a column's type. Name the columns."

_MOST_LINES = 12


@dataclass(slots=True)
class Spot:
    """A piece of the user's code. For code in another file, `line` is that of the call that led there."""

    tracer: "Tracer"
    file: str
    node: ast.AST
    line: int

    def code(self) -> str:
        first = first_line(self.node)
        last = getattr(self.node, "end_lineno", None) or first
        lines = self.tracer.lines(self.file)[first - 1 : last]
        shown = [line.strip() for line in lines[:_MOST_LINES]] + ["..."] * (len(lines) > _MOST_LINES)
        return " ".join(line for line in shown if not line.startswith("#"))

    def step(self, trace: Trace, hop: Hop = COPY) -> Trace:
        """The same value, with this code as a step of its logic."""
        shown = stand_in(trace, trace.fingerprint, hop)
        shown.describe, shown.line = self.code, self.line
        return shown


class Tracer:
    def __init__(self, machine: Machine, project: Project, file: str) -> None:
        self.machine, self.project, self.file = machine, project, file
        self.reads: set[ColumnRef] = set()
        self._lines: dict[str, list[str]] = {}

    def lines(self, file: str) -> list[str]:
        if file not in self._lines:
            text = self.project.text(file) if file else ""
            self._lines[file] = text.replace("\r\n", "\n").replace("\r", "\n").split("\n")
        return self._lines[file]

    def spot(self, node: ast.AST | None = None) -> Spot:
        """The operation in hand, or a part of it."""
        file, whole = self.machine.at
        node = node or whole
        if file == self.file:
            return Spot(self, file, node, first_line(node))
        own = [call for name, call in self.machine.callers if name == self.file]
        return Spot(self, file, node, first_line(own[-1]) if own else 1)

    @contextmanager
    def back_at(self, at: tuple[str, ast.AST]) -> Iterator[None]:
        """For what is worked out only later, but belongs to an earlier operation."""
        now, self.machine.at = self.machine.at, at
        try:
            yield
        finally:
            self.machine.at = now

    def output(self, name: str, trace: Trace, node: ast.AST | None = None) -> Output:
        """A column that the operation in hand sets. Unless it is a plain copy, that code joins its logic."""
        spot = self.spot(node)
        return Output(name, trace if trace.source or trace.describe else spot.step(trace), spot.line)

    def gap(
        self,
        kind: GapKind,
        message: str,
        near: Iterable[Trace] = (),
        inputs: Sequence[tuple[Hop, Trace]] = (),
    ) -> Trace:
        """A value that is not known. `near` may flow into it, but only `inputs` become edges."""
        spot = self.spot()
        if spot.file != self.file and spot.file:
            message = f"In {self.project.shown(spot.file)}:{first_line(spot.node)}: {message}"
        behind = [*near, *(trace for _, trace in inputs)]
        gap = Gap(kind, message, line=spot.line, sources=self.datasets(behind))
        label = "".join([ast.dump(spot.node)[:2000], *(trace.fingerprint for trace in behind)])
        return spot.step(unknown(gap, label, inputs))

    def opaque(
        self, what: str, near: Iterable[Trace] = (), inputs: Sequence[tuple[Hop, Trace]] = ()
    ) -> Trace:
        """`what` is a short name for the code, never its arguments, which may hold secrets."""
        message = (
            f"What {what} does with the data cannot be followed. Declare the lineage of what it touches."
        )
        for name, reason in self.machine.modules.unread.items():
            if f"{what}.".startswith(f"{name}."):
                message = f"{what.removeprefix('./')} cannot be followed: {reason}."
        return self.gap(GapKind.OPAQUE_CODE, message, near, inputs)

    def gaps_alone(self, trace: Trace) -> Trace:
        """Without the edges beside its gaps, for a whole frame, to none of whose columns they belong."""
        nodes = self._reached([trace])
        sources = self.datasets([trace])
        gaps = [unknown(replace(node.gap, sources=sources), trace.fingerprint) for node in nodes if node.gap]
        return self.spot().step(derive("gaps", [(COPY, gap) for gap in gaps]))

    def source(self, dataset: DatasetRef, columns: Columns) -> Relation:
        prefix, tables = dataset.name.lower(), frozenset([dataset])
        types = columns if isinstance(columns, Mapping) else {}

        def leaf(name: str, _: str = "") -> Trace:
            return source_column(ColumnRef(dataset, name), f"{prefix}.{name}", types.get(name))

        if columns is not None:
            return Relation([Output(name, leaf(name)) for name in columns], constant(prefix), tables)
        message = f"The columns of {dataset.name} are not known. Give its schema."
        gap = Gap(GapKind.UNKNOWN_SCHEMA, message, line=self.spot().line, sources=(dataset,))
        whole = unknown(gap, "*", [(COPY, whole_tables(tables))])
        return Relation([Unlisted(leaf, whole, tables)], constant(prefix), tables)

    def datasets(self, traces: Sequence[Trace]) -> tuple[DatasetRef, ...]:
        found: set[DatasetRef] = set()
        for node in self._reached(traces):
            found.update(node.over, node.gap.sources if node.gap else ())
            if node.source:
                found.add(node.source.dataset)
        return tuple(sorted(found, key=lambda dataset: dataset.sort_key))

    def columns_behind(self, trace: Trace) -> set[ColumnRef]:
        return {node.source for node in self._reached([trace]) if node.source}

    def _reached(self, traces: Sequence[Trace]) -> dict[Trace, None]:
        seen, waiting = dict.fromkeys(traces), list(traces)
        while waiting:
            for _, item in waiting.pop().inputs:
                if item not in seen:
                    seen[item] = None
                    waiting.append(item)
        self.machine.budget.spend(len(seen) // 20)
        return seen


def split_unsettled(tests: Sequence[Trace]) -> tuple[list[Trace], Trace | None]:
    """The tests on data, and the gap that stands for those of a type."""
    gaps = {test: test.inputs[0][1].gap for test in tests if len(test.inputs) == 1}
    doubts = [test for test, gap in gaps.items() if gap and gap.message.endswith(UNSETTLED)]
    return [test for test in tests if test not in doubts], next(iter(doubts), None)


def counted(label: str, relation: Relation) -> Trace:
    """A number that depends on the rows alone, as `count(*)` does."""
    trace = derive(label, [])
    trace.over = relation.tables
    return trace


def first_line(node: ast.AST) -> int:
    """A link of a chain starts at its own dot, not where the chain does."""
    inner = (
        node.func if isinstance(node, ast.Call) else node.value if isinstance(node, ast.Subscript) else node
    )
    own = inner.end_lineno if isinstance(inner, ast.Attribute) else None
    return own or int(getattr(node, "lineno", 1))
