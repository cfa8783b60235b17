"""Excel workbooks as rows of text. Formulas are never run: their saved results are read."""

import re
import warnings
import zipfile
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import chain, islice
from typing import IO, Any

from lineage_assets.model.errors import LineageError

MAX_UNPACKED = 100 * 2**20
MAX_CELLS = 1_000_000
UNCALCULATED = "#FORMULA!"
"""Stands for a formula that was saved without its result."""

_CELL = re.compile(rb"<(?:\w+:)?c[\s/>]")
_MERGE = re.compile(rb"<(?:\w+:)?mergeCell\s[^>]{0,200}?ref=[\"']([A-Z]{1,3}\d+:[A-Z]{1,3}\d+)")


@dataclass(slots=True)
class Page:
    name: str
    hidden: bool
    rows: list[list[str]] = field(default_factory=list)
    struck: set[tuple[int, int]] = field(default_factory=set)
    """The cells that are struck through, as (row from 1, column from 0)."""


def pages_of(stream: IO[bytes], place: str, most_rows: int | None = None) -> list[Page]:
    """When whole sheets are read, a cell that is merged downwards is repeated in each of its rows."""
    try:
        with zipfile.ZipFile(stream) as archive, warnings.catch_warnings():
            warnings.simplefilter("ignore")
            if sum(entry.file_size for entry in archive.infolist()) > MAX_UNPACKED:
                raise LineageError(f"{place} unpacks to more than {MAX_UNPACKED // 2**20} MB; save it as CSV")
            return list(_Reader(stream, archive, place, most_rows).pages())
    except LineageError:
        raise
    except Exception:  # A damaged workbook fails in many ways, and the messages may quote its cells.
        raise LineageError(
            f"{place} is damaged, has a password or is of the old .xls format; save it again as .xlsx"
        ) from None


class _Reader:
    def __init__(
        self, stream: IO[bytes], archive: zipfile.ZipFile, place: str, most_rows: int | None
    ) -> None:
        self._stream, self._archive, self._place, self._most_rows = stream, archive, place, most_rows
        self._left = MAX_CELLS

    def pages(self) -> Iterator[Page]:
        from openpyxl import load_workbook

        if self._most_rows is None:
            self._count_cells()
        results, written = (
            load_workbook(self._stream, read_only=True, data_only=only, keep_links=False)
            for only in (True, False)
        )
        for sheet, formulas in zip(results.worksheets, written.worksheets, strict=True):
            yield self._page(sheet, formulas)

    def _count_cells(self) -> None:
        """Before openpyxl is given it: merely opening a sheet that states no size parses all of it."""
        sheets = (self._archive.read(name) for name in self._archive.namelist() if "worksheets/" in name)
        if next(islice(chain.from_iterable(map(_CELL.finditer, sheets)), MAX_CELLS, None), None):
            self._spend(MAX_CELLS + 1)

    def _page(self, sheet: Any, formulas: Any) -> Page:
        page = Page(sheet.title, sheet.sheet_state != "visible")
        for one in (sheet, formulas):
            one.reset_dimensions()  # Some programs state a wrong size.
        for cells, typed in islice(
            zip(sheet.iter_rows(), formulas.iter_rows(), strict=True), self._most_rows
        ):
            self._spend(len(cells))
            page.rows.append([_text(cell, as_typed) for cell, as_typed in zip(cells, typed, strict=True)])
            page.struck.update(
                (len(page.rows), at) for at, c in enumerate(cells) if c.value is not None and c.font.strike
            )
        if self._most_rows is None:
            self._fill_merged(page.rows, self._archive.read(sheet._worksheet_path))
        return page

    def _fill_merged(self, rows: list[list[str]], xml: bytes) -> None:
        """openpyxl gives merged ranges only by building every cell in them."""
        from openpyxl.utils.cell import range_boundaries

        for reference in _MERGE.findall(xml):
            column, top, _, bottom = (bound or 1 for bound in range_boundaries(reference.decode()))
            if top <= len(rows) and column <= len(rows[top - 1]):
                for row in rows[top:bottom]:
                    self._spend(1 + max(0, column - len(row)))
                    row.extend([""] * (column - len(row)))
                    row[column - 1] = rows[top - 1][column - 1]

    def _spend(self, cells: int) -> None:
        self._left -= max(1, cells)
        if self._left < 0:
            raise LineageError(f"{self._place} has more than {MAX_CELLS:,} cells; split it")


def _text(cell: Any, as_typed: Any) -> str:
    if cell.value is None:
        return UNCALCULATED if as_typed.data_type == "f" and cell.data_type != "str" else ""
    return str(cell.value).replace("_x000D_", "")
