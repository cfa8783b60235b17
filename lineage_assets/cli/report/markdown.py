"""Markdown that fits in a pull request's comment, and in which users' text stays text."""

import re
from collections.abc import Iterable, Iterator

from lineage_assets.cli.console import printable
from lineage_assets.cli.report.blocks import Block, Heading, Listing, Name, Paragraph, Table, joined
from lineage_assets.model.wording import backticks, clipped, flattened

# GitHub refuses a comment of more than 65,536 characters.
MAX_BYTES = 60_000
_MAX_BLOCK = 20_000
_MAX_CELL = 500
_MAX_LINE = 4_000
_MORE = "`--format json` has everything."

_SPECIAL = re.compile(r"[\\`*\[\]<>|~$&]|(?<![^\W_])_|_(?![^\W_])|^[-+=#]|(?<=^\d)[.)]")
# What GitHub would turn into a mention, a reference, a link or an emoji, escaped or not.
_LINKED = re.compile(r"@|#(?=\d)|:(?=/|[\w+-]+:)|(?<=www)\.", re.IGNORECASE)


def markdown(blocks: Iterable[Block]) -> str:
    parts: list[str] = []
    size = 0
    for block in blocks:
        text = printable("\n".join(_lines(block)))
        size += len(text.encode(errors="replace")) + 2
        if size > MAX_BYTES:
            parts.append(f"The rest is left out. {_MORE}")
            break
        parts.append(text)
    return "\n\n".join(parts) + "\n"


def _lines(block: Block) -> Iterator[str]:
    if isinstance(block, Heading):
        yield f"{'#' * block.level} {_inline(block.text)}"
    elif isinstance(block, Paragraph):
        yield _inline(block.text)
    elif isinstance(block, Table):
        rows, rest = _fitting(f"| {' | '.join(map(_inline, row))} |" for row in block.rows)
        yield from (f"| {' | '.join(block.header)} |", "|" + " --- |" * len(block.header), *rows, *rest)
    else:
        yield from _fenced(block)


def _fenced(block: Listing) -> Iterator[str]:
    lines, rest = _fitting(
        clipped(line.indent + joined(line.text, line.note), _MAX_LINE) for line in block.lines
    )
    fence = backticks("\n".join(lines)).ljust(3, "`")
    yield from (fence + block.language, *lines, fence, *rest)


def _fitting(lines: Iterable[str]) -> tuple[list[str], list[str]]:
    """As many lines as one block may hold, and a note on the others."""
    remaining = iter(lines)
    kept: list[str] = []
    size = 0
    for line in remaining:
        size += len(line.encode(errors="replace")) + 1
        if size > _MAX_BLOCK:
            return kept, ["", f"And {1 + sum(1 for _ in remaining)} more lines. {_MORE}"]
        kept.append(line)
    return kept, []


def _inline(text: str) -> str:
    flat = flattened(text, _MAX_CELL)
    if isinstance(text, Name) and flat and "\\|" not in flat:
        ticks = backticks(flat)
        pad = " " if "`" in flat else ""
        return ticks + pad + flat.replace("|", "\\|") + pad + ticks
    return _LINKED.sub("\\g<0>\u200b", _SPECIAL.sub(r"\\\g<0>", flat))
