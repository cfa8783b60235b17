"""Writes an answer to standard output in the format that was asked for."""

import csv
import shutil
import sys
import textwrap
from collections.abc import Callable, Iterable, Iterator, Sequence
from enum import StrEnum
from itertools import zip_longest
from typing import Annotated, Any, Protocol, TypeVar

import typer
from rich.cells import cell_len
from rich.text import Text

from lineage_assets.cli.console import print_json, printable, stdout
from lineage_assets.cli.report.blocks import Block, Heading, Line, Listing, Paragraph, Table
from lineage_assets.cli.report.markdown import markdown
from lineage_assets.exports.sheet import cell

_MIN_LAST_COLUMN = 40


class Format(StrEnum):
    TEXT = "text"
    JSON = "json"
    CSV = "csv"
    MARKDOWN = "markdown"


FormatOption = Annotated[
    Format, typer.Option("--format", case_sensitive=False, help="How to write the answer.")
]
AtOption = Annotated[
    str | None,
    typer.Option(
        "--at",
        metavar="TIME",
        help="Answer as of a past time: 2026-03-01, '3 months ago'.",
        show_default=False,
    ),
]
NAME_HELP = "A dataset or dataset.column, by any unique suffix."


class Answer(Protocol):
    def to_dict(self) -> dict[str, Any]: ...


A = TypeVar("A", bound=Answer)
Rows = Iterable[Sequence[object]]


def show(answer: A, form: Format, blocks: Callable[[A], Iterable[Block]], rows: Callable[[A], Rows]) -> None:
    """`rows` gives the CSV, header first."""
    if form is Format.JSON:
        print_json(answer.to_dict())
    elif form is Format.CSV:
        csv.writer(sys.stdout, lineterminator="\n").writerows(map(_cell, row) for row in rows(answer))
    elif form is Format.MARKDOWN:
        _write(markdown(blocks(answer)))
    else:
        _print_text(blocks(answer))


def _cell(value: object) -> str:
    return "" if value is None else cell(printable(str(value).replace("\r\n", "\n")))


def _write(text: str) -> None:
    encoding = sys.stdout.encoding or "utf-8"
    sys.stdout.write(text.encode(encoding, errors="replace").decode(encoding))


def _print_text(blocks: Iterable[Block]) -> None:
    lines: list[Line] = []
    last: Block | None = None
    for block in blocks:
        if last is not None and not (isinstance(last, Heading) and last.level > 2):
            lines.append(Line(""))
        lines += _lines(block)
        last = block
    plain = [
        (line.indent, _flat(line.text), _flat(line.note and f"  {line.note}"), line.style) for line in lines
    ]
    if not sys.stdout.isatty():
        _write("".join(f"{indent}{text}{note}\n" for indent, text, note, _ in plain))
        return
    console = stdout()
    for indent, text, note, style in plain:
        console.print(Text.assemble((indent, "dim"), (text, style), (note, "dim")), soft_wrap=True)


def _flat(text: str) -> str:
    return printable(text.replace("\r\n", " ").replace("\n", " "))


def _lines(block: Block) -> Iterable[Line]:
    if isinstance(block, Heading):
        return [Line(block.text, f"bold {block.style}")]
    if isinstance(block, Paragraph):
        return [Line(block.text)]
    return block.lines if isinstance(block, Listing) else _table(block)


def _table(table: Table) -> Iterator[Line]:
    """Empty columns are left out. The last one wraps to fit a terminal; names never do."""
    used = [at for at in range(len(table.header)) if any(row[at] for row in table.rows)]
    rows = [[" ".join(row[at].split()) for at in used] for row in (table.header, *table.rows)]
    widths = [max(cell_len(row[at]) for row in rows) + 2 for at in range(len(used) - 1)]
    room = shutil.get_terminal_size().columns - sum(widths) - 1 if sys.stdout.isatty() else 0
    for number, (*cells, last) in enumerate(rows):
        start = "".join(
            cell + " " * (width - cell_len(cell)) for cell, width in zip(cells, widths, strict=True)
        )
        wrapped = textwrap.wrap(last, room, break_long_words=False) if room >= _MIN_LAST_COLUMN else [last]
        for lead, part in zip_longest([start], wrapped or [""], fillvalue=" " * sum(widths)):
            yield Line((lead + part).rstrip(), "" if number else "dim")
