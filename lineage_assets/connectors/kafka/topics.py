"""A topic as a dataset.

The fields of a change event's two rows, and those of a key, are columns of their own (`after.id`,
`key.id`), so that one table column can be followed through the topic without its neighbours.
"""

from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace

from lineage_assets.connectors.kafka.values import Record, Value, copy_of
from lineage_assets.model.dataset import Dataset, DatasetKind, Field
from lineage_assets.model.names import ColumnRef, DatasetRef
from lineage_assets.model.record import Member, Shape

_ROWS = ("before", "after")


@dataclass(frozen=True, slots=True)
class Topic:
    ref: DatasetRef
    value: Shape | None = None
    key: Shape | None = None
    description: str | None = None

    def dataset(self) -> Dataset:
        members = [*self._columns(), *(_split("key", self.key) if self.key else ())]
        fields = tuple(Field(m.name, m.shape.type, m.description) for m in members)
        complete = self.value is not None and all(shape.complete for shape in _opened(self.value))
        return Dataset(self.ref, DatasetKind.TOPIC, fields, complete, (), "kafka", self.description)

    def record(self) -> Record:
        """As a sink receives it."""
        key = self._part("key", self.key) if self.key else Value()
        if self.value and self.value.members is None:
            return Record(self.ref.name, self._part("value", self.value), (self.ref,), key)
        value = copy_of(ColumnRef(self.ref), self.value)
        if self.value and is_envelope(value.members or ()):
            rows = {m.name: self._part(m.name, m.shape) for m in self.value.members or () if m.name in _ROWS}
            value = value.with_members({**(value.members or {}), **rows})
        return Record(self.ref.name, value, (self.ref,), key)

    def _part(self, name: str, shape: Shape) -> Value:
        if shape.members is None:
            return copy_of(ColumnRef(self.ref, name), shape)
        members = {m.name: copy_of(ColumnRef(self.ref, f"{name}.{m.name}"), m.shape) for m in shape.members}
        return Value(None, (), members, None if shape.complete else ColumnRef(self.ref, name))

    def _columns(self) -> Iterator[Member]:
        if self.value and self.value.members is None:
            yield Member("value", self.value)
        members = (self.value and self.value.members) or ()
        envelope = is_envelope([member.name for member in members])
        for member in members:
            yield from _split(member.name, member.shape) if envelope and member.name in _ROWS else [member]


def is_envelope(names: Collection[str]) -> bool:
    return all(name in names for name in (*_ROWS, "op"))


def as_columns(value: Value) -> Value:
    """What a source connector writes, with one member for each column of the topic."""
    if value.members is None:
        return Value(members={"value": value})
    if not is_envelope(value.members):
        return value
    columns: dict[str, Value] = {}
    rest = None
    for name, member in value.members.items():
        if name in _ROWS and member.members is not None:
            columns |= {f"{name}.{inner}": found for inner, found in member.members.items()}
            rest = rest or member.rest
        else:
            columns[name] = member
    return Value(members=columns, rest=rest)


def fitted(value: Value, shape: Shape | None) -> Value:
    """The topic's own schema names the fields that the table's unknown columns fill."""
    if shape is None or shape.members is None or value.members is None or value.edges:
        return value
    members = dict(value.members)
    for member in shape.members:
        if found := value.get(member.name):
            members[member.name] = fitted(found, member.shape)
    return replace(value, members=members, rest=None if shape.complete else value.rest)


def _split(name: str, shape: Shape) -> list[Member]:
    if shape.members is None or not (shape.members or shape.complete):
        return [Member(name, shape)]
    return [member._replace(name=f"{name}.{member.name}") for member in shape.members]


def _opened(value: Shape) -> list[Shape]:
    members = {member.name: member.shape for member in value.members or ()}
    return [value, *(members[name] for name in _ROWS if is_envelope(members))]
