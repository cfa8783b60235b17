"""The column names of a data file. Only its start is read, and no value leaves this module."""

import gzip
import re
import zlib
from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import IO

from lineage_assets.model.dataset import Field
from lineage_assets.model.errors import LineageError, MissingExtraError
from lineage_assets.model.saved import opened
from lineage_assets.model.tabular import HEADER_WITHIN, NoHeaderError, Sheet, read_sheet, sheet_of
from lineage_assets.model.text_stream import text_lines
from lineage_assets.model.workbook import pages_of

MAX_COLUMNS = 20_000
_MOST_BYTES = 4 * 2**20
_LARGEST_FOOTER = 100 * 2**20
_VALUE = re.compile(r"[-+$€£(]?\d[\d.,:/ T-]*[%)Z]?|\S+@\S+\.\S+|\w+://\S+|.{129,}", re.DOTALL)
_ADVICE = "if it has a header, give its row as `header_row`"


def tables_in(file: Path, place: str, sheet: str | None, row: int | None) -> dict[str, tuple[Field, ...]]:
    """By sheet. The name is empty for a file that has no sheets, and for a workbook's first."""
    name = file.name.lower()
    try:
        with opened(file, place) as stream:
            if name.endswith(".parquet"):
                return {"": _parquet(stream)}
            if name.endswith((".xlsx", ".xlsm", ".xls")):
                return _workbook(stream, place, sheet, row)
            chunks = _chunks(gzip.GzipFile(fileobj=stream) if name.endswith(".gz") else stream)
            lines = list(islice(text_lines(chunks), HEADER_WITHIN))
            found = read_sheet(lines[row - 1 : row], any) if row else read_sheet(lines)
            return {"": _fields(found, stated=bool(row))}
    except NoHeaderError as error:
        raise LineageError(f"{error}; {_ADVICE}") from None
    except ValueError as error:
        raise LineageError(str(error)) from None
    except (OSError, EOFError, zlib.error):
        raise LineageError("it is damaged, or cut short") from None


def _chunks(stream: IO[bytes] | gzip.GzipFile) -> Iterator[bytes]:
    for _ in range(_MOST_BYTES // 2**14):
        if not (chunk := stream.read(2**14)):
            return
        yield chunk
    raise ValueError(f"its first {HEADER_WITHIN} lines are longer than {_MOST_BYTES // 2**20} MB")


def _workbook(
    stream: IO[bytes], place: str, sheet: str | None, row: int | None
) -> dict[str, tuple[Field, ...]]:
    pages = pages_of(stream, place, HEADER_WITHIN)
    chosen = [
        p
        for p in pages
        if (p.name.lower() == sheet.lower() if sheet else not p.hidden and any(map(any, p.rows)))
    ]
    if not chosen:
        raise ValueError(
            f"it has no sheet {sheet or 'with cells'}; it has {', '.join(p.name for p in pages)}"
        )
    found = {}
    for page in chosen:
        try:
            table = sheet_of(page.rows[row - 1 : row], any) if row else sheet_of(page.rows)
            found["" if page is pages[0] else page.name] = _fields(table, stated=bool(row))
        except ValueError as error:
            raise ValueError(f"sheet {page.name}: {error}; `sheet` chooses one sheet") from None
    return found


def _fields(sheet: Sheet, stated: bool) -> tuple[Field, ...]:
    header = [" ".join(cell.split()) for cell in sheet.header]
    if len(header) > MAX_COLUMNS:
        raise ValueError(f"it has more than {MAX_COLUMNS:,} columns")
    if not stated and _is_data(header, _first_rows(sheet)):
        raise ValueError(f"line {sheet.line} looks like data, not names; {_ADVICE}")
    seen: dict[str, int] = {}
    for at, name in enumerate(header, 1):
        if name and (first := seen.setdefault(name, at)) != at:
            raise ValueError(f"line {sheet.line}: columns {first} and {at} have the same name; rename one")
    return tuple(Field(name or f"column{at}") for at, name in enumerate(header))


def _first_rows(sheet: Sheet) -> list[Sequence[str]]:
    rows: list[Sequence[str]] = []
    try:
        rows.extend(row.cells for row in sheet.rows)
    except ValueError:  # The sample may end inside a cell.
        return rows
    return rows


def _is_data(header: Sequence[str], rows: Sequence[Sequence[str]]) -> bool:
    """A name is no number, date or address, and does not come again in its own column."""
    repeats = (any(name and name == cell for name, cell in zip(header, row, strict=False)) for row in rows)
    return any(map(_VALUE.fullmatch, header)) or any(repeats)


def _parquet(stream: IO[bytes]) -> tuple[Field, ...]:
    try:
        import pyarrow  # type: ignore[import-untyped]
        from pyarrow.parquet import ParquetFile  # type: ignore[import-untyped]
    except ImportError:
        raise MissingExtraError("parquet", "Reading Parquet") from None
    try:
        limits = {"thrift_string_size_limit": _LARGEST_FOOTER, "thrift_container_size_limit": 10**6}
        schema = ParquetFile(stream, **limits).schema_arrow
    except (pyarrow.ArrowException, OSError):
        raise ValueError("it is not Parquet, or is damaged or encrypted") from None
    return tuple(Field(field.name, str(field.type)) for field in schema)
