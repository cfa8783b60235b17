"""The procedures and functions whose definitions are known, from this script or from elsewhere."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

from lineage_assets.sql.dialects import Rules
from lineage_assets.sql.limits import LimitError
from lineage_assets.sql.script.blocks import Reader
from lineage_assets.sql.script.nodes import Block, Choice, Loop, Node, Routine
from lineage_assets.sql.text.fragment import Fragment


@dataclass(frozen=True, slots=True)
class Known:
    routine: Routine
    unit: int | None
    """The top-level statement that defines it; None if that is in another file."""


class Library:
    def __init__(self, elsewhere: Mapping[str, str], rules: Rules) -> None:
        self._elsewhere = elsewhere
        self._rules = rules
        self._known: dict[str, list[Known]] = {}
        self._loaded: set[str] = set()

    def add(self, routine: Routine, unit: int | None) -> None:
        if routine.name and not routine.trigger:
            self._known.setdefault(routine.name[-1].lower(), []).append(Known(routine, unit))

    def find(self, name: Sequence[str], arguments: int | None = None) -> Known | None:
        """Of several with one name, the last that takes so many arguments; never one of two schemas."""
        wanted = [part.lower() for part in name]
        if not wanted:
            return None
        self._load(wanted[-1])
        found = [
            known
            for known in self._known.get(wanted[-1], ())
            if all(a == b.lower() for a, b in zip(wanted[::-1], known.routine.name[::-1], strict=False))
        ]
        found = [known for known in found if len(known.routine.name) == len(wanted)] or found
        if len({".".join(known.routine.name).lower() for known in found}) != 1:
            return None
        found = [known for known in found if len(known.routine.parameters) == arguments] or found
        return ([known for known in found if known.unit is not None] or found)[-1]

    @cached_property
    def _texts(self) -> dict[str, list[str]]:
        texts: dict[str, list[str]] = {}
        for name, text in self._elsewhere.items():
            texts.setdefault(name.rpartition(".")[2].lower(), []).append(text)
        return texts

    def _load(self, last_part: str) -> None:
        if last_part not in self._loaded:
            self._loaded.add(last_part)
            for text in self._texts.get(last_part, ()):
                for routine, _ in defined_in(text, self._rules):
                    if routine.name and routine.name[-1].lower() == last_part:
                        self.add(routine, None)


def defined_in(sql: str, rules: Rules) -> Iterator[tuple[Routine, str]]:
    """Each routine, with the text of the statement that defines it."""
    try:
        for node, text in Reader(Fragment.of(sql, 1, rules)).units():
            yield from ((routine, text.text) for routine in routines_of(node))
    except (LimitError, RecursionError):
        return


def routines_of(node: Node) -> Iterator[Routine]:
    return (inner for inner in walk(node) if isinstance(inner, Routine))


def walk(node: Node) -> Iterator[Node]:
    stack = [node]
    while stack:
        yield (node := stack.pop())
        if isinstance(node, Choice):
            stack += [inner for _, body in node.arms for inner in body][::-1]
        elif isinstance(node, Block):
            stack += [*node.body, *(inner for body in node.handlers for inner in body)][::-1]
        elif isinstance(node, Loop | Routine):
            stack += node.body[::-1]
