"""Protocol Buffers definitions."""

import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import accumulate
from typing import Any

from proto_schema_parser import ast
from proto_schema_parser.parser import Parser

from lineage_assets.model.errors import LineageError
from lineage_assets.model.record import DEEPEST, UNOPENED, Budget, Member, Shape, array_of, record_of

MAX_CHARACTERS = 500_000
_MOST_BRACES = 30
_SCALAR = re.compile(r"double|float|bool|string|bytes|[us]?int(32|64)|s?fixed(32|64)")
_WELL_KNOWN = re.compile(r"\.?(?:google\.(?:protobuf|type)|confluent\.type)\.(\w+?)(?:Value)?")
_STRING_OR_COMMENT = re.compile(r""""(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*'|(//.*|(?s:/\*.*?(?:\*/|\Z)))""")
_DOCUMENTED = re.compile(
    r"((?:^[ \t]*//.*\n){0,20})^[ \t]*+[\w.<>, ]{1,200} (\w+) *= *(\d+)[^;\n]*;(?: *//(.*))?", re.M
)

Types = Mapping[str, "ast.Message | ast.Enum | ast.Group"]


class ProtoFile:
    def __init__(self, text: str, place: str) -> None:
        elements = _parsed(text, place).file_elements
        package = next((element.name for element in elements if isinstance(element, ast.Package)), "")
        self.types = dict(_declared(elements, package))
        self.messages = [_joined(package, e.name) for e in elements if isinstance(e, ast.Message)]
        self.comments: dict[tuple[str, int], str | None] = {}
        """By a field's name and number. None where two fields share both and not the comment."""
        for above, name, number, beside in _DOCUMENTED.findall(text):
            comment = " ".join((above.replace("//", " ") + beside).split()) or None
            if self.comments.setdefault((name, int(number)), comment) != comment:
                self.comments[name, int(number)] = None


class ProtoReader:
    def __init__(self, types: Types, file: ProtoFile, place: str) -> None:
        self._types = types
        self._file = file
        self._place = place
        self._budget = Budget(place)
        self.used: set[str] = set()

    def message(self, wanted: str | None) -> Shape:
        """With no name, the file's first message, as the registry's serializers take it."""
        names = [n for n in self._file.messages if wanted in (None, n, n.rpartition(".")[2])]
        if not names:
            raise LineageError(f"{self._place} has no message{f' named {wanted}' if wanted else ''}")
        return self._record(names[0], ())

    def _record(self, name: str, above: tuple[str, ...]) -> Shape:
        node = self._types[name]
        if isinstance(node, ast.Enum):
            return Shape("enum")
        if name in above or len(above) >= DEEPEST:
            return UNOPENED
        return record_of(self._members(node.elements, name, (*above, name)))

    def _members(self, elements: Sequence[object], scope: str, above: tuple[str, ...]) -> Iterator[Member]:
        for element in elements:
            if isinstance(element, ast.OneOf):
                yield from self._members(element.elements, scope, above)
            elif isinstance(element, ast.MapField):
                inner = self._type(element.value_type, scope, above)
                yield Member(element.name, Shape(f"map<{element.key_type}, {inner.type}>"))
            elif isinstance(element, ast.Field | ast.Group):
                plain = isinstance(element, ast.Field)
                shape = self._type(getattr(element, "type", element.name), scope, above)
                own = scope in self._file.types
                yield Member(
                    element.name if plain else element.name.lower(),
                    array_of(shape) if element.cardinality is ast.FieldCardinality.REPEATED else shape,
                    self._file.comments.get((element.name, element.number)) if own else None,
                )

    def _type(self, name: str, scope: str, above: tuple[str, ...]) -> Shape:
        self._budget.spend()
        if _SCALAR.fullmatch(name):
            return Shape(name)
        if known := _WELL_KNOWN.fullmatch(name):
            return Shape(known[1].lower())
        parts = [] if name.startswith(".") else scope.split(".")
        for length in range(len(parts), -1, -1):
            if (full := ".".join((*parts[:length], name.lstrip(".")))) in self._types:
                self.used.add(full)
                return self._record(full, above)
        raise LineageError(f"{self._place}: the type {name} is not defined; add the file that defines it")


class _Refusal:
    """Without it the parser prints its complaint, and goes on with what is left."""

    def __init__(self, place: str) -> None:
        self._place = place

    def syntaxError(self, recognizer: object, symbol: object, line: int, *more: object) -> None:
        raise LineageError(f"{self._place}:{line}: this is not valid Protobuf; look at or above this line")

    def __getattr__(self, name: str) -> Any:
        return lambda *reports: None


def _parsed(text: str, place: str) -> ast.File:
    if len(text) > MAX_CHARACTERS:
        raise LineageError(f"{place} is longer than {MAX_CHARACTERS:,} characters; split it")
    # The parser accepts comments only between declarations.
    text = _STRING_OR_COMMENT.sub(lambda m: " " + "\n" * m[0].count("\n") if m[1] else m[0], text)
    if max(accumulate(1 if c == "{" else -1 for c in re.findall("[{}]", text)), default=0) > _MOST_BRACES:
        raise LineageError(f"{place} is nested more than {_MOST_BRACES} levels deep")

    def strict(recognizer: Any) -> None:
        recognizer.removeErrorListeners()
        recognizer.addErrorListener(_Refusal(place))

    return Parser(setup_lexer=strict, setup_parser=strict).parse(text)


def _declared(elements: Sequence[object], scope: str) -> Iterator[tuple[str, Any]]:
    for element in elements:
        if isinstance(element, ast.OneOf):
            yield from _declared(element.elements, scope)
        elif isinstance(element, ast.Message | ast.Enum | ast.Group):
            yield _joined(scope, element.name), element
            yield from _declared(element.elements, _joined(scope, element.name))


def _joined(scope: str, name: str) -> str:
    return f"{scope}.{name}" if scope else name
