"""What an expression may stand for: one of Python's plain values, or one of these."""

import ast
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import timedelta
from functools import partial
from itertools import count
from pathlib import PurePosixPath
from typing import Any, NamedTuple, Self

from lineage_assets.model.errors import LineageError

Value = Any

MAX_STEPS = 2_000_000
MAX_SIZE = 5_000_000
HOLE = re.compile("\ue000([^\ue001]*)\ue001")
"""Stands in a text for a piece that is not known, and holds the code that would give it."""
SCALARS = (str, int, float, type(None), PurePosixPath, timedelta)
SEQUENCES = (list, tuple)
BIRTHS = count()
"""Tells which of two objects was made first."""
SPREAD = "**"
"""The keyword under which a call gets data that was spread over keywords that are not known."""


class Place(NamedTuple):
    file: str
    line: int


class Text(str):
    """A text that remembers where it starts."""

    place: Place

    @classmethod
    def at(cls, text: str, place: Place) -> Self:
        made = cls(text)
        made.place = place
        return made


class Doubtful(str):
    """An item of a list that may not be in it, since it was put there under a test that is not known."""


class Modelled:
    """A value that a world follows itself, such as a dataframe. The machine hands it each operation."""

    def attribute(self, name: str) -> Value:
        raise NotImplementedError

    def item(self, key: Value) -> Value:
        raise NotImplementedError

    def call(self, made: "Made") -> Value:
        raise NotImplementedError

    def operate(self, sign: str, other: Value, reflected: bool) -> Value:
        """An operator or a comparison. It is `reflected` if this value stands on the right."""
        raise NotImplementedError

    def unary(self, sign: str) -> Value:
        raise NotImplementedError

    def set_item(self, key: Value, value: Value) -> None:
        raise NotImplementedError

    def set_attribute(self, name: str, value: Value) -> None:
        raise NotImplementedError

    def delete_item(self, key: Value) -> None:
        raise NotImplementedError

    def augmented(self, sign: str, other: Value) -> Value:
        """`+=` and its like."""
        return self.operate(sign, other, False)

    def items(self) -> list[Value] | None:
        """What a loop over it goes through, if that is known."""
        return None

    def keywords(self) -> dict[str, Value] | None:
        """What `**` makes of it, if that is known."""
        return None

    def element(self) -> Value:
        """Stands for each item of a loop over it, where they cannot be listed."""
        raise NotImplementedError

    def size(self) -> Value:
        """What decides how many rounds such a loop has."""
        return self

    def text(self) -> str:
        raise NotImplementedError


@dataclass(frozen=True, eq=False)
class Unknown:
    code: str = "unknown"
    options: tuple[Value, ...] = ()
    """It is one of these, if there are any."""


class Undefined(Unknown):
    """A variable that no code was seen to set."""


class Unsettled(Unknown):
    """A column's type, or a test of it. It is the same in every run, so only one branch is ever right."""


@dataclass(frozen=True, eq=False)
class Outside:
    """A name from a package that is not among the files, or an attribute of what such a name made."""

    name: str
    owner: "Made | None" = None

    @property
    def last(self) -> str:
        return self.name.rpartition(".")[2]


@dataclass(eq=False)
class Made:
    """A call of an outside name, and its result."""

    callee: Outside
    args: list[Value]
    kwargs: dict[str, Value]
    place: Place
    spread: bool = False
    """It was also given `*` or `**` of something unknown."""

    def get(self, position: int | None, *names: str) -> Value:
        if position is not None and position < len(self.args):
            return self.args[position]
        return next((self.kwargs[name] for name in names if self.kwargs.get(name) is not None), None)


@dataclass(eq=False)
class Scope:
    """The variables of a module, or of one call."""

    file: str
    parent: "Scope | None" = None
    names: dict[str, Value] = field(default_factory=dict)
    shared: set[str] = field(default_factory=set)
    """The names declared `global` or `nonlocal`."""
    stars: list[str] = field(default_factory=list)
    """The outside packages from which it imported `*`."""
    results: list[Value] = field(default_factory=list)
    tests: list[Value] = field(default_factory=list)
    """What decides which of the results is returned."""
    yielded: dict[Value, Value] = field(default_factory=dict)
    """The state of each object that can change, when it was first yielded."""

    def chain(self) -> Iterator["Scope"]:
        scope: Scope | None = self
        while scope:
            yield scope
            scope = scope.parent


@dataclass(frozen=True, eq=False)
class Package:
    """A folder of modules."""

    folder: str


@dataclass(frozen=True, eq=False)
class Function:
    node: ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda
    scope: Scope
    defaults: dict[str, Value]
    args: tuple[Value, ...] = ()
    """A method's `self`."""
    owner: "Class | None" = None
    binding: str = ""
    """`staticmethod`, `classmethod`, `property` or `cached_property`."""
    setter: "Function | None" = None
    manages: bool = False
    """It is a generator under `contextmanager`."""
    wraps: str | None = None
    """The name that `functools.wraps` gave it."""

    @property
    def name(self) -> str:
        return self.wraps or str(getattr(self.node, "name", "lambda"))


@dataclass(frozen=True, eq=False)
class Class:
    name: str
    bases: list[Value]
    names: dict[str, Value]

    def ancestry(self) -> list[Value]:
        found: list[Value] = [self]
        for base in self.bases:
            found += base.ancestry() if isinstance(base, Class) else [base]
        return list({id(each): each for each in found}.values())

    def function(self, name: str) -> Function | None:
        """Its own or an inherited one, if the files define it."""
        members = (each.names.get(name) for each in self.ancestry() if isinstance(each, Class))
        return next((member for member in members if isinstance(member, Function)), None)


@dataclass(eq=False)
class Instance:
    of: Class
    names: dict[str, Value] = field(default_factory=dict)
    base: Value = None
    """What its outside base class made of the arguments that reached it: a task, a DAG, a hook."""
    born: int = field(default_factory=lambda: next(BIRTHS))

    @property
    def is_callable(self) -> bool:
        return self.of.function("__call__") is not None


@dataclass(frozen=True, eq=False)
class Native:
    """A function of ours, which stands for one of Python's or a library's."""

    call: Callable[[Made], Value]


class TooMuchError(LineageError):
    """Following the code would pass a limit."""


class Budget:
    def __init__(self, steps: int = MAX_STEPS) -> None:
        self._steps = self._left = steps

    def spend(self, steps: int = 1) -> None:
        self._left -= steps
        if self._left < 0:
            raise TooMuchError(f"following it takes more than {self._steps:,} steps; split it")

    @contextmanager
    def capped(self, steps: int) -> Iterator[None]:
        """Lets the work inside take no more than these of the steps."""
        kept = max(self._left - steps, 0)
        self._left -= kept
        try:
            yield
        finally:
            self._left = max(self._left, 0) + kept

    @contextmanager
    def paid_by(self, other: "Budget") -> Iterator[None]:
        """The work inside takes none of these steps, but up to half of what the other has left."""
        own, self._left = self._left, other._left // 2
        other._left -= self._left
        try:
            yield
        finally:
            other._left += max(self._left, 0)
            self._left = own

    def allow(self, size: int) -> None:
        """Asked before a value of this size is built."""
        if size > MAX_SIZE:
            raise TooMuchError(f"it builds a value of more than {MAX_SIZE:,} items")
        self.spend(max(size, 0) // 100)

    def leaves(self, value: Value) -> Iterator[Value]:
        waiting = [value]
        while waiting:
            self.spend()
            item = waiting.pop()
            if isinstance(item, dict):
                waiting += [*item, *item.values()][::-1]
            elif isinstance(item, SEQUENCES):
                waiting += item[::-1]
            elif isinstance(item, Unknown) and item.options:
                yield item
                waiting += item.options
            else:
                yield item

    def is_known(self, value: Value) -> bool:
        return all(
            isinstance(leaf, SCALARS) and not (isinstance(leaf, str | PurePosixPath) and has_hole(str(leaf)))
            for leaf in self.leaves(value)
        )


def hole(code: str) -> str:
    return "\ue000" + (re.sub(r"[^\w.()\[\]+ -]", "", code)[:80] or "unknown") + "\ue001"


def has_hole(text: str) -> bool:
    return "\ue000" in text


def readable(text: str) -> str:
    """With its holes as `${name}`, which the SQL engine takes for a template."""
    return HOLE.sub(r"${\1}", text)


def as_text(value: Value) -> str:
    if isinstance(value, str):
        return value
    if isinstance(value, SCALARS):
        return str(value)
    if isinstance(value, SEQUENCES) and len(value) < 1000 and all(isinstance(v, SCALARS) for v in value):
        return str(value)
    if isinstance(value, Modelled):
        return value.text()
    if isinstance(value, Made):
        value = value.callee
    return hole(value.code if isinstance(value, Unknown) else getattr(value, "name", None) or "unknown")


def known_text(value: Value) -> str | None:
    text = as_text(value) if value is not None else ""
    return str(text) if text and not has_hole(text) else None


def either(values: list[Value]) -> Value:
    found: list[Value] = []
    for value in (option for each in values for option in options_of(each)):
        if not any(_is_same(value, other) for other in found):
            found.append(value)
        if len(found) > 16:
            return Unknown()
    return found[0] if len(found) == 1 else Unknown("one of several", tuple(found))


def _is_same(value: Value, other: Value, depth: int = 12) -> bool:
    """An outside call that is made again with the same arguments, as in a retry, counts as one."""
    if value is other or isinstance(value, SCALARS):
        return value is other or bool(value == other)
    if not depth or type(value) is not type(other):
        return False
    if isinstance(value, Outside):
        is_new = value.name.startswith(("io.", "tempfile."))  # Each buffer holds data of its own.
        return not is_new and value.name == other.name and _is_same(value.owner, other.owner, depth - 1)
    if not isinstance(value, Made) or value.place != other.place:
        return False
    ours, theirs = ([made.callee, *made.args, *made.kwargs.values()] for made in (value, other))
    return len(ours) == len(theirs) <= 20 and all(map(partial(_is_same, depth=depth - 1), ours, theirs))


def options_of(value: Value) -> tuple[Value, ...]:
    return value.options if isinstance(value, Unknown) and value.options else (value,)


def is_unsettled(tests: Sequence[Value]) -> bool:
    return any(isinstance(option, Unsettled) for test in tests for option in options_of(test))


def truth(value: Value) -> bool | None:
    if isinstance(value, Unknown | Made | Outside | Modelled):
        return None
    if isinstance(value, str) and has_hole(value):
        return bool(HOLE.sub("", value)) or None
    return bool(value)


def items_of(value: Value) -> list[Value] | None:
    """What a loop over it goes through, if that is known."""
    if isinstance(value, (*SEQUENCES, dict)) or (isinstance(value, str) and not has_hole(value)):
        return list(value)
    return value.items() if isinstance(value, Modelled) else None


def doubted(value: Value) -> Value:
    """Only a short name is marked: a longer text, such as SQL, keeps its place instead."""
    return Doubtful(value) if isinstance(value, str) and len(value.split()) < 4 else value


def listed(value: Value) -> list[Value]:
    """For an argument that takes one thing or several."""
    return [] if value is None else list(value) if isinstance(value, SEQUENCES) else [value]
