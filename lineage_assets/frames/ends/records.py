"""Rows as plain Python holds them: from a cursor, a JSON document, a message or a CSV reader."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from lineage_assets.frames import relations
from lineage_assets.frames.pandas.each import Each
from lineage_assets.frames.pandas.table import Row
from lineage_assets.frames.python.values import SEQUENCES, Made, Value, known_text
from lineage_assets.frames.tracer import counted
from lineage_assets.frames.values import Data, Frame, Member, Opaque, Scalar
from lineage_assets.model.definition import GapKind
from lineage_assets.sql.flow.relation import Output, Relation, Unlisted
from lineage_assets.sql.flow.trace import COPY, EXPANDS, Trace, derive, member

if TYPE_CHECKING:
    from lineage_assets.frames.run import Run

_SAME = {
    "encode",
    "decode",
    "getvalue",
    "read",
    "json",
    "value",
    "copy",
    "_asdict",
    "asDict",
    "_mapping",
    "tolist",
}
_BY_RECORD = "Python code decides, record by record, which rows there are. Declare what filters them."


class Records(Frame):
    """A list of rows, or a document that is one row or a list of them."""

    kind = "records"

    def touch(self, gap: Trace) -> None:
        self.become(relations.touched(self.relation, gap))

    def method(self, name: str, made: Made) -> Value:
        if name == "get" and made.args:
            return Record(self).method(name, made)
        return self if name in _SAME else super().method(name, made)

    def item(self, key: Value) -> Value:
        if isinstance(key, slice):
            return self
        return Record(self) if isinstance(key, int) else Record(self).item(key)

    def set_item(self, key: Value, value: Value) -> None:
        Record(self).set_item(key, value)

    def element(self) -> Value:
        return Record(self)

    def builtin(self, made: Made) -> Value:
        if made.callee.last == "len":
            return Scalar(self.run, counted("count", self.relation), self.relation.rows)
        if made.callee.last == "enumerate":
            return [(self.run.computed("position", [self.item(0).first()]), Record(self))]
        return self if made.callee.last in ("list", "tuple", "iter") else NotImplemented


class Record(Data):
    """Each row of the records in turn, so a change to it is a change to them."""

    kind = "record"

    def __init__(self, owner: Records) -> None:
        self.run, self.owner = owner.run, owner

    def traces(self) -> Sequence[Trace]:
        return self.owner.traces()

    def touch(self, gap: Trace) -> None:
        self.owner.touch(gap)

    def first(self) -> Scalar:
        return Scalar(self.run, counted("row", self.owner.relation), self.owner.relation.rows)

    def attribute(self, name: str) -> Value:
        if name == "_mapping":
            return self
        return self.item(name) if name in relations.names(self.owner.relation) else Member(self, name)

    def method(self, name: str, made: Made) -> Value:
        if name == "get" and made.args:
            found = self.item(made.args[0])
            return (
                self.run.computed("get", [found, made.args[1]]) if self.run.data_in(made.args[1:]) else found
            )
        return self if name in _SAME - {"copy"} else super().method(name, made)

    def item(self, key: Value) -> Value:
        relation = self.owner.relation
        if isinstance(key, int) and not relation.unlisted and abs(key) < len(relation.entries):
            return Cell(self.run, relation.values[key], relation.rows)
        if not isinstance(key, str) or known_text(key) is None:
            return super().item(key)
        return Cell(self.run, relations.column(self.run.tracer, relation, str(key)), relation.rows)

    def set_item(self, key: Value, value: Value) -> None:
        relation = self.owner.relation
        if not isinstance(key, str) or known_text(key) is None:
            return super().set_item(key, value)
        output = self.run.tracer.output(str(key), self.run.trace_of(value, relation.rows))
        return self.owner.become(relations.with_columns(relation, [output]))

    def items(self) -> list[Value] | None:
        relation = self.owner.relation
        return None if relation.unlisted else [self.item(n) for n in range(len(relation.entries))]

    def builtin(self, made: Made) -> Value:
        return self if made.callee.last in ("dict", "tuple", "list") else NotImplemented


class Cell(Scalar):
    """A value of a record, which may hold further records."""

    def item(self, key: Value) -> Value:
        if isinstance(key, str) and known_text(key):
            return Cell(self.run, member(self.trace, str(key)), self.rows)
        return self if isinstance(key, int) else super().item(key)

    def attribute(self, name: str) -> Value:
        return Member(self, name) if name == "get" else super().attribute(name)

    def method(self, name: str, made: Made) -> Value:
        found = self.item(made.get(0))
        return self.run.computed("get", [found, made.args[1]]) if self.run.data_in(made.args[1:]) else found

    def element(self) -> Value:
        return self

    def unnested(self) -> Relation:
        tracer = self.run.tracer
        message = "The fields of this part of the document are not known. Select those that are used."
        whole = tracer.gap(GapKind.UNKNOWN_SCHEMA, message, inputs=[(COPY, self.trace)])
        tables = frozenset(tracer.datasets([self.trace]))
        run = Unlisted(lambda name, _: member(self.trace, name), whole, tables)
        return relations.shape(tracer, Relation([run], self.rows, tables), EXPANDS, "unnest", [self.trace])


def rows_in(run: "Run", value: Value) -> Relation | None:
    """The table that records make, or dicts of their values. None for any other value."""
    if isinstance(value, Each) and isinstance(row := value.element(), Row):
        return row.relation
    if isinstance(value, Frame):
        return by_record(run, value.relation) if isinstance(value, Row) else value.relation
    if isinstance(value, Cell):
        return value.unnested()
    if isinstance(value, Record):
        return by_record(run, value.owner.relation)
    items = list(value) if isinstance(value, SEQUENCES) else [value]
    if not items or not run.data_in(items):
        return None
    parts = [_row(run, item) for item in items]
    found = [part for part in parts if part]
    return by_record(run, relations.union(run.tracer, found)) if len(found) == len(parts) else None


def payload(run: "Run", value: Value) -> Relation:
    """What is sent or saved. Of anything but records, the columns are not known."""
    return rows_in(run, value) or _row(run, value) or run.relation_of(value)


def by_record(run: "Run", relation: Relation) -> Relation:
    """The tests in a loop over records are not followed to what the loop collects."""
    gap = run.tracer.gap(GapKind.OPAQUE_CODE, _BY_RECORD, [relation.rows, *relation.values])
    return Relation(relation.entries, derive("rows", [(COPY, relation.rows), (COPY, gap)]), relation.tables)


def _row(run: "Run", value: Value) -> Relation | None:
    if isinstance(value, Record | Records | Cell):
        return value.owner.relation if isinstance(value, Record) else rows_in(run, value)
    if not isinstance(value, dict) or not all(isinstance(key, str) and known_text(key) for key in value):
        return None
    cells = [data for data in run.data_in(value) if isinstance(data, Scalar) and not isinstance(data, Opaque)]
    rows = next((cell.rows for cell in cells if cell.rows), None)
    outputs: list[Output] = [run.tracer.output(str(key), run.trace_of(v, rows)) for key, v in value.items()]
    return Relation(outputs, rows, frozenset(run.tracer.datasets([output.trace for output in outputs])))
