"""Tables as people save them: any common encoding and separator, a title above the header, empty rows.

Everything streams. A fault is a ValueError whose message, with its line, is meant for the user.
"""

import csv
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, islice
from typing import NamedTuple

from lineage_assets.model.text_stream import LONGEST_LINE, first_lines

HEADER_WITHIN = 50
"""How many lines may stand above the header."""

_SEPARATORS = ",;\t|"
_SEPARATOR_HINT = re.compile(r'"?sep=(.)"?\s*', re.IGNORECASE)
_WORD_BREAK = re.compile(r"(?<=[a-z0-9])(?=[A-Z])")
_NOT_A_NAME = re.compile(r"[-+$€£(]?[\d.,:/ T-]+[%)Z]?")

IsHeader = Callable[[Sequence[str]], bool]
"""Is given the `header_key` of each cell of a row."""


class Row(NamedTuple):
    line: int
    """Where it starts."""
    cells: Sequence[str]
    """Stripped, and at least as many as the header has. More only if a cell beyond the header is filled."""


@dataclass(frozen=True, slots=True)
class Sheet:
    header: tuple[str, ...]
    keys: tuple[str, ...]
    """The `header_key` of each cell of the header."""
    line: int
    rows: Iterator[Row]
    """Without empty rows and repeats of the header. It can be read once."""

    def column(self, *keys: str) -> int | None:
        """The place of the first of `keys` that the header has. Raises ValueError if it has it twice."""
        for key in keys:
            if self.keys.count(key) > 1:
                raise ValueError(f"line {self.line}: two columns are named '{key}'; remove or rename one")
            if key in self.keys:
                return self.keys.index(key)
        return None


class NoHeaderError(ValueError):
    """None of the first rows is the header that was asked for."""


def header_key(text: str) -> str:
    """`Query Text`, `QUERY_TEXT`, `query-text` and `queryText` all give `query_text`."""
    return "_".join(re.findall(r"[^\W_]+", _WORD_BREAK.sub(" ", text).lower()))


def read_sheet(lines: Iterable[str], is_header: IsHeader | None = None) -> Sheet:
    """Reads separated values from `text_lines`. With no `is_header`, the header is told by its width."""
    rest = iter(lines)
    head = first_lines(rest, HEADER_WITHIN)
    separators = _SEPARATORS
    if head and (hint := _SEPARATOR_HINT.fullmatch(head[0])):
        separators, head[0] = hint[1], "\n"
    found = []
    for separator in separators:
        rows = _sample(head, separator)
        if (at := _header_among(rows, is_header)) is not None:
            width = len(rows[at].cells)
            alike = sum(len(row.cells) == width for row in rows[at:]) / len(rows[at:])
            found.append(((width > 1, alike > 0.5, width, alike), separator, rows[at].line))
    if not found:
        raise NoHeaderError(f"no header row was found in its first {HEADER_WITHIN} lines")
    _, separator, line = max(found, key=lambda candidate: candidate[0])
    return _sheet(separated_rows(chain(head[line - 1 :], rest), separator, line))


def sheet_of(cells: Iterable[Sequence[object]], is_header: IsHeader | None = None) -> Sheet:
    """The same for rows that are split already, as a workbook's are."""
    rows = (
        Row(line, ["" if cell is None else str(cell).strip() for cell in row])
        for line, row in enumerate(cells, 1)
    )
    head = [row for row in islice(rows, HEADER_WITHIN) if any(row.cells)]
    at = _header_among(head, is_header)
    if at is None:
        raise NoHeaderError(f"no header row was found in its first {HEADER_WITHIN} rows")
    return _sheet(chain(head[at:], rows))


def separated_rows(lines: Iterable[str], separator: str, first_line: int = 1) -> Iterator[Row]:
    """Every row, for a format that has no header. A quote that is never closed is an error."""
    csv.field_size_limit(max(csv.field_size_limit(), LONGEST_LINE))
    ended: list[bool] = []

    def note_the_end() -> Iterator[str]:
        ended.append(True)
        yield from ()

    reader = csv.reader(chain(lines, note_the_end()), delimiter=separator, skipinitialspace=True)
    line = first_line
    try:
        for cells in reader:
            if ended:
                raise ValueError(f"line {line}: a quote is opened and never closed; is the file cut short?")
            yield Row(line, list(map(str.strip, cells)))
            line = first_line + reader.line_num
    except csv.Error as error:
        raise ValueError(f"line {line}: {error}") from None


def _sample(lines: Sequence[str], separator: str) -> list[Row]:
    rows: list[Row] = []
    try:
        rows.extend(row for row in separated_rows(lines, separator) if any(row.cells))
    except ValueError:  # The sample may end inside a cell.
        return rows
    return rows


def _header_among(rows: Sequence[Row], is_header: IsHeader | None) -> int | None:
    if is_header:
        return next((n for n, row in enumerate(rows) if is_header(list(map(header_key, row.cells)))), None)
    widths = [sum(map(bool, row.cells)) for row in rows]
    usual = max(sorted(set(widths), reverse=True), key=lambda width: widths.count(width) * width, default=0)
    for at, row in enumerate(rows):
        if widths[at] >= min(usual, max(2, usual * 0.75)):
            numbers = sum(bool(_NOT_A_NAME.fullmatch(cell)) for cell in row.cells)
            return None if numbers == widths[at] else at
    return None


def _sheet(rows: Iterator[Row]) -> Sheet:
    line, cells = next(rows)
    header = _trimmed(cells, 0)
    return Sheet(tuple(header), tuple(map(header_key, header)), line, _body(rows, header))


def _body(rows: Iterable[Row], header: list[str]) -> Iterator[Row]:
    width = len(header)
    for row in rows:
        if len(row.cells) != width:
            row = Row(row.line, _trimmed(row.cells, width))
        if any(row.cells) and row.cells != header:
            yield row


def _trimmed(cells: Sequence[str], width: int) -> list[str]:
    kept = [*cells, *[""] * (width - len(cells))]
    while len(kept) > width and not kept[-1]:
        kept.pop()
    return kept
