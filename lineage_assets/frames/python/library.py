"""The parts of Python's own library that code computes names, paths and SQL with."""

import json
import operator
import posixpath
import re
import string
import textwrap
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import timedelta
from fnmatch import fnmatchcase
from functools import partial
from itertools import pairwise, product
from pathlib import PurePosixPath

from lineage_assets.frames.python.project import MOUNT, Project
from lineage_assets.frames.python.values import (
    HOLE,
    SCALARS,
    SEQUENCES,
    SPREAD,
    Budget,
    Function,
    Made,
    Modelled,
    Native,
    Place,
    Text,
    Unknown,
    Value,
    as_text,
    has_hole,
    hole,
    items_of,
    truth,
)
from lineage_assets.model.errors import LineageError
from lineage_assets.model.yaml_text import typed_yaml

FAULTS = (TypeError, ValueError, LookupError, AttributeError, ArithmeticError, OSError)
"""What the real operation raises for arguments that it does not take. Its result is then unknown."""

_READABLE = (".sql", ".hql", ".j2", ".jinja", ".jinja2", ".json", ".yaml", ".yml", ".txt")
_ON_ANY_TEXT = {"strip", "lstrip", "rstrip", "removeprefix", "removesuffix", "split"}
_ON_KNOWN_TEXT = {"title", "capitalize", "startswith", "endswith", "rsplit", "partition", "rpartition"}
_ON_KNOWN_TEXT |= {"splitlines", "isdigit", "isupper", "islower", "isalpha", "casefold", "find", "count"}
_ON_LISTS = {"append", "insert", "pop", "copy", "reverse", "clear", "index", "remove"}
_ON_DICTS = {"get", "pop", "setdefault", "copy", "update", "items", "keys", "values", "clear"}
_ON_SETS = {"difference": "-", "intersection": "&", "union": "|"}
_ON_PATHS = {"joinpath", "with_suffix", "with_name", "as_posix"}
_PURE: dict[str, Callable[..., Value]] = {
    **{kind.__name__: kind for kind in (int, float, bool, min, max, abs, any, all, sorted, sum, round)},
    **{f"os.path.{name}": getattr(posixpath, name) for name in ("basename", "splitext", "split")},
    "datetime.timedelta": timedelta,
    "pendulum.duration": timedelta,
    "json.loads": json.loads,
    "dict.fromkeys": dict.fromkeys,
}
_OVER_LISTS: dict[str, Callable[..., Value]] = {
    "list": lambda items=(): items,
    "tuple": lambda items=(): items,
    "set": lambda items=(): dict.fromkeys(items),
    "reversed": reversed,
    "zip": zip,
    "itertools.pairwise": pairwise,
    "itertools.chain": lambda *lists: (item for items in lists for item in items),
}
_WIDE = re.compile(r"\d{4}|\*")


@dataclass(frozen=True)
class Opened:
    text: Value


@dataclass(frozen=True, eq=False)
class Partial:
    function: Value
    args: tuple[Value, ...]
    kwargs: dict[str, Value]


class Library:
    def __init__(self, files: Project, budget: Budget) -> None:
        self._files, self._budget = files, budget
        self._functions: dict[str, Callable[..., Value]] = {
            "str": lambda value="": as_text(value),
            "len": lambda value: len(items_of(value)),  # type: ignore[arg-type]
            "dict": lambda items=(), /, **more: dict(items, **more),
            "range": self._range,
            "enumerate": lambda items, start=0: list(enumerate(items_of(items), start)),  # type: ignore[arg-type]
            "itertools.product": self._product,
            "print": lambda *args, **kwargs: None,
            "open": self._open,
            "pathlib.Path": lambda *parts: PurePosixPath(*map(as_text, parts)),
            "os.path.join": lambda *parts: posixpath.join(*map(as_text, parts)),
            "os.path.dirname": lambda path: posixpath.dirname(as_text(path)),
            "os.listdir": lambda path: [found.name for found in self._glob(PurePosixPath(path), "*")],
            "glob.glob": lambda path: list(map(str, self._glob(*posixpath.split(path)))),
            "textwrap.dedent": lambda text: _from(text, textwrap.dedent(text)),
            "json.load": lambda file: json.loads(file.text),
            "yaml.safe_load": _load_yaml,
            "yaml.load": _load_yaml,
            "functools.partial": lambda function, /, *args, **kwargs: Partial(function, args, kwargs),
            "functools.wraps": lambda wrapped: Native(partial(_wrapper, wrapped)),
            "copy.deepcopy": self._copy,
            "copy.copy": self._copy,
            "typing.cast": lambda kind, value: value,
            **dict.fromkeys(
                ("os.path.abspath", "os.path.realpath", "os.path.normpath", "os.fspath"), as_text
            ),
            **dict.fromkeys(("sqlalchemy.text", "sqlalchemy.sql.text"), as_text),
        }

    def call(self, made: Made) -> Value:
        """NotImplemented if the function is not one of these."""
        name = made.callee.name.removeprefix("builtins.")
        try:
            if name in self._functions:
                return Unknown(name) if made.spread else self._functions[name](*made.args, **made.kwargs)
            if name in _OVER_LISTS:
                made_of = _OVER_LISTS[name](*map(items_of, made.args))
                return tuple(made_of) if name == "tuple" else self._sized(list(made_of))
            if name in _PURE:
                known = not made.spread and self._budget.is_known([made.args, made.kwargs])
                return _PURE[name](*made.args, **made.kwargs) if known else Unknown(name)
        except FAULTS:
            return Unknown(name)
        return NotImplemented

    def attribute(self, value: Value, name: str) -> Value:
        if isinstance(value, PurePosixPath) and name in ("parent", "parents", "name", "stem", "suffix"):
            return list(value.parents) if name == "parents" else getattr(value, name)
        return Native(partial(self._method, value, name))

    def combine(self, sign: str, left: Value, right: Value) -> Value:
        try:
            return self._combine(sign, left, right)
        except FAULTS:
            return Unknown()

    def formatted(self, value: Value, spec: str) -> str:
        try:
            plain = spec and self._budget.is_known(value) and not _WIDE.search(spec)
            return format(value, spec) if plain else as_text(value)
        except FAULTS:
            return as_text(Unknown())

    def joined(self, pieces: Sequence[str], separator: str = "") -> str:
        self._budget.allow(sum(map(len, pieces)) + len(separator) * len(pieces))
        return _from(pieces[0] if pieces else "", separator.join(pieces))

    def _combine(self, sign: str, left: Value, right: Value) -> Value:
        if sign == "+" and (isinstance(left, str) or isinstance(right, str)):
            return self.joined([as_text(left), as_text(right)])
        if sign == "+" and (isinstance(left, SEQUENCES) or isinstance(right, SEQUENCES)):
            return self._sized([*_spread(left), *_spread(right)])
        if sign == "/" and (isinstance(left, PurePosixPath) or isinstance(right, str)):
            return PurePosixPath(self.joined([as_text(left)]), as_text(right))
        if sign == "%" and isinstance(left, str):
            return self._percent(left, right)
        if sign == "|" and isinstance(left, dict) and isinstance(right, dict):
            return left | right
        if sign in ("-", "&", "|") and isinstance(left, list) and isinstance(right, list):  # Sets.
            return self._of_sets(sign, left, right)
        if (
            sign == "**"
            and isinstance(left, int)
            and isinstance(right, int)
            and max(abs(left), abs(right)) < 99
        ):
            return left**right
        if sign == "*" and isinstance(left, (str, *SEQUENCES)) and isinstance(right, int):
            self._budget.allow(len(left) * right)
            return left * right
        if all(
            isinstance(n, timedelta) or (isinstance(n, int | float) and abs(n) < 1e12) for n in (left, right)
        ):
            names = {"+": "add", "-": "sub", "*": "mul", "/": "truediv", "//": "floordiv", "%": "mod"}
            return getattr(operator, names[sign])(left, right)
        return Unknown()

    def _of_sets(self, sign: str, left: list[Value], right: list[Value]) -> Value:
        if not self._budget.is_known([left, right]):
            return Unknown()
        if sign == "|":
            return list(dict.fromkeys([*left, *right]))
        others = set(right)
        return [item for item in left if (item in others) == (sign == "&")]

    def _percent(self, text: str, given: Value) -> str:
        values = iter(given if isinstance(given, tuple) else [given])

        def fill(match: re.Match[str]) -> str:
            if match[0] == "%%":
                return "%"
            named = match[1] and not isinstance(given, Unknown | Made)
            value = given[match[1]] if named else next(values, Unknown())
            filled = f"%{match[2]}" % (value,) if self._budget.is_known(value) else as_text(value)
            self._budget.allow(len(filled))
            return str(filled)

        return _from(text, re.sub(r"%%|%(?:\((\w+)\))?(\d{0,2}(?:\.\d)?[sdrif])", fill, text))

    def _method(self, value: Value, name: str, made: Made) -> Value:
        try:
            if isinstance(value, str):
                return self._on_text(value, name, made)
            if isinstance(value, PurePosixPath):
                return self._on_path(value, name, made)
            if isinstance(value, Opened):
                return value.text if name == "read" else Unknown(name)
            return self._on_collection(value, name, made)
        except FAULTS:
            return Unknown(name)

    def _on_text(self, text: str, name: str, made: Made) -> Value:
        if name == "format":
            return _from(text, _Formatter(self, self._budget).vformat(text, made.args, made.kwargs))
        if name == "join":
            return self.joined([as_text(item) for item in _spread(made.args[0])], text)
        if name == "replace":
            old, new = as_text(made.args[0]), as_text(made.args[1])
            self._budget.allow(len(text) + text.count(old) * len(new))
            changed = _around_holes(text, lambda piece: piece.replace(old, new, *made.args[2:]))
            return Unknown(name) if has_hole(old) else changed
        if name in ("lower", "upper"):
            return _around_holes(text, getattr(str, name))
        if name in _ON_ANY_TEXT or (name in _ON_KNOWN_TEXT and not has_hole(text)):
            self._budget.allow(len(text))
            if self._budget.is_known(made.args):
                result = getattr(text, name)(*made.args, **made.kwargs)
                return _from(text, result) if isinstance(result, str) else result
        return Unknown(name)

    def _on_path(self, path: PurePosixPath, name: str, made: Made) -> Value:
        if name in ("resolve", "absolute", "expanduser"):
            return PurePosixPath(posixpath.normpath(path))
        if name == "read_text":
            return self._open(path).text
        if name in ("glob", "iterdir"):
            return self._glob(path, made.get(0, "pattern") or "*")
        return getattr(path, name)(*map(as_text, made.args)) if name in _ON_PATHS else Unknown(name)

    def _on_collection(self, value: Value, name: str, made: Made) -> Value:
        if isinstance(value, list) and name in ("extend", "add"):
            value += _spread(made.args[0]) if name == "extend" else made.args
            self._sized(value)
            return None
        if isinstance(value, list) and name in _ON_SETS:
            return self._of_sets(_ON_SETS[name], value, _spread(made.args[0]))
        if isinstance(value, list) and name == "sort":
            value[:] = sorted(value) if self._budget.is_known(value) and not made.kwargs else [Unknown()]
            return None
        if isinstance(value, dict) and name == "update" and made.args and items_of(made.args[0]) is None:
            value.update({key: Unknown(as_text(key), (old, Unknown())) for key, old in value.items()})
            value[Unknown()] = Unknown()
            return None
        if isinstance(value, dict) and name in ("get", "pop"):
            key = made.args[0]
            if not self._budget.is_known(key) or (
                key not in value and not self._budget.is_known(list(value))
            ):
                return Unknown(name)
        if name in (_ON_DICTS if isinstance(value, dict) else _ON_LISTS):
            self._budget.allow(len(value))
            result = getattr(value, name)(*made.args, **made.kwargs)
            return list(result) if name in ("items", "keys", "values") else result
        return Unknown(name)

    def _range(self, *bounds: Value) -> list[int]:
        self._budget.allow(len(range(*bounds)))
        return list(range(*bounds))

    def _product(self, *lists: Value) -> list[Value]:
        size = 1
        for items in lists:
            self._budget.allow(size := size * len(items))
        return list(product(*lists))

    def _sized(self, items: list[Value]) -> list[Value]:
        self._budget.allow(len(items))
        return items

    def _copy(self, value: Value) -> Value:
        self._budget.spend()
        if isinstance(value, dict):
            return {key: self._copy(item) for key, item in value.items()}
        return [self._copy(item) for item in value] if isinstance(value, list) else value

    def _open(self, file: Value, mode: Value = "r", **_: Value) -> Opened:
        path = as_text(file)
        name = self._files.find(path) if path.lower().endswith(_READABLE) and mode[0] == "r" else None
        if name is None:
            raise OSError(path)
        try:
            return Opened(Text.at(self._files.text(name), Place(name, 1)))
        except LineageError:
            raise OSError(path) from None

    def _glob(self, folder: Value, pattern: str) -> list[PurePosixPath]:
        found = self._files.find(as_text(folder))
        if found is None or "/" in pattern or has_hole(pattern):
            raise OSError(folder)
        names = self._files.names_in(found)
        return [PurePosixPath(MOUNT, found, name) for name in names if fnmatchcase(name, pattern)]


class _Formatter(string.Formatter):
    """Looks up no attribute of a real object, and pads to no great width."""

    def __init__(self, library: Library, budget: Budget) -> None:
        self._library, self._budget, self._size = library, budget, 0

    def get_field(self, field_name: str, args: Sequence[Value], kwargs: Mapping[str, Value]) -> Value:
        first, *keys = re.split(r"[.\[]", field_name.replace("]", ""))
        value = args[int(first)] if first.isdigit() else kwargs.get(first, kwargs.get(SPREAD, Unknown(first)))
        for key in keys:
            value = value.get(key, Unknown(field_name)) if isinstance(value, dict) else Unknown(field_name)
        return value, first

    def convert_field(self, value: Value, conversion: str | None) -> Value:
        return repr(value) if conversion == "r" and isinstance(value, SCALARS) and truth(value) else value

    def format_field(self, value: Value, format_spec: str) -> str:
        text = self._library.formatted(value, format_spec)
        self._size += len(text)
        self._budget.allow(self._size)
        return text


def _from(origin: Value, text: str) -> str:
    """The new text starts where the old one did, less the empty lines that were stripped from it."""
    if not isinstance(origin, Text):
        return text
    lost = _blank_lines(origin) - _blank_lines(text)
    return Text.at(text, origin.place._replace(line=origin.place.line + max(lost, 0)))


def _around_holes(text: str, change: Callable[[str], str]) -> str:
    """A hole keeps its name, by which its value is found."""
    pieces = HOLE.split(text)
    return _from(text, "".join(hole(piece) if n % 2 else change(piece) for n, piece in enumerate(pieces)))


def _wrapper(wrapped: Value, made: Made) -> Value:
    function = made.get(0)
    both = isinstance(function, Function) and isinstance(wrapped, Function)
    return replace(function, wraps=wrapped.name) if both else function


def _blank_lines(text: str) -> int:
    return text[: len(text) - len(text.lstrip())].count("\n")


def _spread(value: Value) -> list[Value]:
    """An unknown list is one unknown item."""
    items = items_of(value)
    if items is None and isinstance(value, Modelled):
        return [value.element()]
    return [Unknown(getattr(value, "code", "unknown"))] if items is None else items


def _load_yaml(source: Value, *_: Value, **__: Value) -> Value:
    text = source.text if isinstance(source, Opened) else source
    if not isinstance(text, str) or has_hole(text):
        return Unknown("yaml")
    try:
        return typed_yaml(str(text), "its YAML")
    except LineageError:
        return Unknown("yaml.safe_load")
