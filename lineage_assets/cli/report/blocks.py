"""The parts of a report, with no format yet."""

from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any, NamedTuple

from lineage_assets.model.wording import flattened, place_text, second_text

_MAX_INDENT = 24
_MAX_CODE = 300


class Name(str):
    """A name or a piece of code, which Markdown shows as code."""


class Line(NamedTuple):
    text: str
    style: str = ""
    note: str = ""
    """Follows the text, less prominently."""
    indent: str = ""


@dataclass(frozen=True)
class Heading:
    text: str
    style: str = ""
    level: int = 2


@dataclass(frozen=True)
class Paragraph:
    text: str


@dataclass(frozen=True)
class Table:
    header: Sequence[str]
    rows: Sequence[Sequence[str]]


@dataclass(frozen=True)
class Listing:
    """Lines whose layout matters: a tree, a diff or a command."""

    lines: Sequence[Line]
    language: str = "text"


Block = Heading | Paragraph | Table | Listing


class Branch(NamedTuple):
    line: Line
    key: Hashable = None
    """Its children are listed under this key, once."""
    details: Sequence[Line] = ()


def tree(root: Branch, children: Callable[[Any], Sequence[Branch]]) -> Listing:
    """A branch that was drawn before is not drawn again, so cycles and diamonds stay small."""
    lines: list[Line] = []
    drawn: set[Hashable] = set()
    stack = [(root, "", "")]
    while stack:
        branch, lead, indent = stack.pop()
        below = children(branch.key) if branch.key is not None else ()
        line = branch.line._replace(indent=lead)
        if branch.key is not None and branch.key in drawn:
            lines.append(line._replace(note=f"{line.note}  (see above)".strip()) if below else line)
            continue
        drawn.add(branch.key)
        lines.append(line)
        lines += [d._replace(indent=indent + ("│  " if below else "   ")) for d in branch.details]
        if len(indent) > 3 * _MAX_INDENT:
            indent = "… "
        for at, child in enumerate(reversed(below)):
            stack.append((child, indent + ("├─ " if at else "└─ "), indent + ("│  " if at else "   ")))
    return Listing(lines)


def place(file: str | None, line: int | None) -> str:
    return place_text(file, line) or (f"line {line}" if line else "")


def when(moment: datetime | None) -> str:
    return "" if moment is None else second_text(moment)


def one_line(code: str) -> str:
    return flattened(code, _MAX_CODE)


def joined(*parts: str | None) -> str:
    return "  ".join(part for part in parts if part)


def count(number: int, noun: str) -> str:
    return f"{number} {noun}" + ("" if number == 1 else "s")


def few(names: Iterable[str], limit: int = 8) -> str:
    found = list(names)
    return ", ".join(found[:limit]) + (f" and {len(found) - limit} more" if len(found) > limit else "")


def section(title: str, block: Table | Listing) -> Iterator[Block]:
    """Nothing, if the block is empty."""
    if block.rows if isinstance(block, Table) else block.lines:
        yield Heading(title, level=3)
        yield block
