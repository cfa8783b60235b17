"""The shape of a message or a response, whichever schema language gave it."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from lineage_assets.model.errors import LineageError

DEEPEST = 8
"""A record below this many levels is kept, without its fields."""
MOST_STEPS = 100_000
"""References can make a short schema expand without measure."""


class Member(NamedTuple):
    name: str
    shape: "Shape"
    description: str | None = None


@dataclass(frozen=True, slots=True)
class Shape:
    type: str | None = None
    members: tuple[Member, ...] | None = None
    """None unless it is a record."""
    complete: bool = True
    item: "Shape | None" = None
    """What an array holds."""


NULL = Shape("null")
UNKNOWN = Shape(None, (), complete=False)
UNOPENED = Shape("struct", (), complete=False)


class Budget:
    def __init__(self, place: str) -> None:
        self._place = place
        self._left = MOST_STEPS

    def spend(self) -> None:
        self._left -= 1
        if self._left < 0:
            raise LineageError(f"{self._place}: the schema expands to more than {MOST_STEPS:,} fields")


def record_of(members: Iterable[Member], complete: bool = True) -> Shape:
    found = tuple(members)
    inside = ", ".join(f"{member.name}: {member.shape.type or 'any'}" for member in found)
    return Shape(f"struct<{inside}>" if found else "struct", found, complete)


def array_of(item: Shape) -> Shape:
    return Shape(f"array<{item.type or 'any'}>", item=item)


def union_of(choices: Sequence[Shape]) -> Shape:
    """Null is left out. A choice between records has the fields of them all."""
    real = list({id(choice): choice for choice in choices if choice != NULL}.values())
    if len(real) < 2:
        return real[0] if real else NULL
    if all(choice.members is not None for choice in real):
        return merged(real)
    names = list(dict.fromkeys(choice.type or "any" for choice in real))
    return real[0] if len(names) == 1 else Shape(f"union<{', '.join(names)}>")


def merged(records: Sequence[Shape]) -> Shape:
    alike: dict[str, list[Member]] = {}
    for record in records:
        for member in record.members or ():
            alike.setdefault(member.name, []).append(member)
    members = (
        Member(
            name,
            union_of([m.shape for m in group if m.shape.type] or [group[0].shape]),
            next((m.description for m in group if m.description), None),
        )
        for name, group in alike.items()
    )
    return record_of(members, all(record.complete for record in records))
