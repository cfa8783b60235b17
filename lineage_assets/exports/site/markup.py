"""Markdown and Mermaid in which users' text stays text, for GitHub and for MkDocs alike.

Characters are written as entities where only some renderers would honour a backslash.
"""

import re
from collections.abc import Iterable, Sequence

from lineage_assets.model.wording import clipped, legible

_SPECIAL = re.compile(r"[\\`*\[\]{}#]|(?<![^\W_])_|_(?![^\W_])|^[-+]")
_ENTITY = re.compile(r"[<>&|~$^]|^[=:!]")
_NUMBERED = re.compile(r"^(\d+)([.)])")
# GitHub makes links of these even when they are escaped, so an unseen space breaks them.
_LINKED = re.compile(r"@|:(?=/|[\w+-]{1,40}:)|(?<=www)\.", re.IGNORECASE)
_ANY_SPECIAL = re.compile(f"({_SPECIAL.pattern})|{_ENTITY.pattern}")
_NOT_IN_A_LABEL = re.compile(r"[^\w ./]|(?<![^\W_])[_.]|[_.](?![^\W_])|(?<=www)\.|(?<=direction) ", re.I)
_LONGEST_LABEL = 44


def text(value: str) -> str:
    """One line that is shown as it is, in a paragraph, a heading, a link or a cell."""
    escaped = _ANY_SPECIAL.sub(lambda m: f"\\{m[0]}" if m[1] else f"&#{ord(m[0])};", legible(value))
    return _LINKED.sub("\\g<0>\u200b", _NUMBERED.sub(r"\1\\\2", escaped))


def paragraphs(value: str) -> list[str]:
    return [text(part) for part in re.split(r"\n[ \t\r]*\n", value) if part.strip()]


def code(value: str) -> str:
    """Backticks do not protect a bar in a cell, `]:` in a link, or Jekyll's `{{`, so those are escaped."""
    flat = legible(value)
    if not flat or re.search(r"[|`]|\{[{%]|\]:|\\$", flat):
        return flat and f"<code>{text(flat)}</code>"
    return f"`{flat}`"


def link(label: str, target: str) -> str:
    """`label` is Markdown already, and `target` needs no escaping."""
    return f"[{label}]({target})"


def bullets(items: Iterable[str]) -> str:
    return "\n".join(f"- {item}" for item in items)


def table(header: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    """Cells are Markdown already. Empty columns are left out, and with no rows so is the table."""
    used = [at for at in range(len(header)) if any(row[at] for row in rows)]
    lines = (header, ["---"] * len(header), *rows) if used else ()
    return "\n".join(f"| {' | '.join(line[at] for at in used)} |" for line in lines)


def section(title: str, *blocks: str) -> list[str]:
    """Nothing, if every block is empty."""
    return [f"## {title}", *filter(None, blocks)] if any(blocks) else []


def label(value: str) -> str:
    """A Mermaid node's quoted text. A long name keeps its end, which tells it from its neighbours."""
    flat = clipped(legible(value) or "?", _LONGEST_LABEL, keep_end=True)
    return '"' + _NOT_IN_A_LABEL.sub(lambda found: f"#{ord(found[0])};", flat) + '"'
