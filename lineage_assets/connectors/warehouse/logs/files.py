"""Opens a log file, and tells its format from its contents."""

import json
import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from enum import Enum, auto
from functools import lru_cache
from itertools import chain, groupby, islice
from pathlib import Path
from typing import Any

from lineage_assets.connectors.warehouse.history import Query
from lineage_assets.connectors.warehouse.logs import postgres, records
from lineage_assets.connectors.warehouse.logs.times import Clock
from lineage_assets.model import tabular
from lineage_assets.model.tabular import NoHeaderError, Row, Sheet, header_key
from lineage_assets.model.text_stream import LONGEST_LINE, chunks_of, first_lines, text_lines

_CHUNKS_TO_TELL = 16
_HEAD_LINES = 200
_BETWEEN_RECORDS = re.compile(r"[\s,\[\]\x1e]*")
_key = lru_cache(maxsize=4096)(header_key)


class NotALogError(ValueError):
    pass


class Format(Enum):
    EMPTY = auto()
    TABLE = auto()
    JSON = auto()
    POSTGRES_STDERR = auto()
    POSTGRES_CSV = auto()
    POSTGRES_JSON = auto()


@dataclass(frozen=True, slots=True)
class LogFile:
    """Every fault is a ValueError, with a message for the user."""

    path: Path
    format: Format
    keys: tuple[str, ...] = ()
    separator: str = ","

    @classmethod
    def at(cls, path: Path, chunks: int | None = None) -> "LogFile":
        """Reads only its start."""
        head = first_lines(_lines(path, chunks), _HEAD_LINES)
        first = next((line.strip() for line in head if line.strip()), "")
        if not first:
            return cls(path, Format.EMPTY)
        if re.match(r'[\[\s\x1e]*\{\s*"', "".join(head[:20])):
            keys = tuple(_flat(next(_objects(_lines(path, chunks)))[1]))
            if "error_severity" in keys or {"backend_type", "message"} <= set(keys):
                return cls(path, Format.POSTGRES_JSON)
            if records.is_header(keys):
                return cls(path, Format.JSON, keys)
        elif mark := postgres.CSV_LINE.match(first):
            return cls(path, Format.POSTGRES_CSV, separator=mark[1])
        else:
            try:
                return cls(path, Format.TABLE, tabular.read_sheet(head, records.is_header).keys)
            except NoHeaderError:
                if any(
                    (mark := postgres.STDERR_LINE.search(line[:500].replace("\xa0", " ")))
                    and mark[1] == "LOG"
                    for line in head
                ):
                    return cls(path, Format.POSTGRES_STDERR)
        raise NotALogError(
            "it is not PostgreSQL's log (in English), and has no column or key named "
            + ", ".join(records.SQL_KEYS)
        )

    @property
    def is_postgres(self) -> bool:
        return self.format in (Format.POSTGRES_STDERR, Format.POSTGRES_CSV, Format.POSTGRES_JSON)

    @property
    def dialect(self) -> str:
        return "postgres" if self.is_postgres else records.dialect_of(self.keys)

    def queries(self, dialect: str) -> Iterator[Query]:
        lines = _lines(self.path)
        if self.format is Format.POSTGRES_STDERR:
            return postgres.queries(postgres.stderr_entries(lines))
        if self.format is Format.POSTGRES_CSV:
            return postgres.queries(postgres.csv_entries(tabular.separated_rows(lines, self.separator)))
        if self.format is Format.POSTGRES_JSON:
            return postgres.queries(postgres.json_entry(line, _flat(one)) for line, one in _objects(lines))
        clock = Clock(self._times)
        return chain.from_iterable(records.queries(sheet, clock, dialect) for sheet in self._sheets())

    def _sheets(self) -> Iterator[Sheet]:
        if self.format is Format.TABLE:
            yield tabular.read_sheet(_lines(self.path), records.is_header)
        elif self.format is Format.JSON:
            flat = ((line, _flat(one)) for line, one in _objects(_lines(self.path)))
            for keys, alike in groupby(flat, key=lambda record: tuple(record[1])):
                rows = (Row(line, list(cells.values())) for line, cells in alike)
                first = next(rows)
                if not records.is_header(keys):
                    raise ValueError(f"line {first.line}: no key holds the SQL; name it query_text")
                yield Sheet(keys, keys, first.line, chain([first], rows))

    def _times(self) -> Iterator[str]:
        for sheet in self._sheets():
            if (at := sheet.column(*records.TIME_KEYS)) is not None:
                yield from (row.cells[at] for row in sheet.rows)


def is_surely_a_log(path: Path) -> bool:
    try:
        file = LogFile.at(path, chunks=_CHUNKS_TO_TELL)
    except ValueError:
        return False
    return file.is_postgres or records.is_surely_a_log(file.keys)


def _lines(path: Path, chunks: int | None = None) -> Iterator[str]:
    return text_lines(islice(_chunks(path), chunks))


def _chunks(path: Path) -> Iterator[bytes]:
    chunks = chunks_of(path)
    if (first := next(chunks, b"")).startswith(b"PK"):
        raise ValueError("it is a zip file or a workbook; save it as CSV")
    return chain([first], chunks)


def _objects(lines: Iterable[str]) -> Iterator[tuple[int, Mapping[str, Any]]]:
    """One on each line, or indented over many, or the items of an array."""
    decode = json.JSONDecoder(strict=False).raw_decode
    waiting: list[str] = []
    start = size = tried = 0
    for number, line in enumerate(chain(lines, [""]), 1):
        start = start if waiting else number
        waiting.append(line)
        if (size := size + len(line)) < 2 * tried and line:  # Trying at every line would be quadratic.
            continue
        text, at = "".join(waiting), 0
        while (gap := _BETWEEN_RECORDS.match(text, at)) and gap.end() < len(text):
            start, at = start + gap[0].count("\n"), gap.end()
            try:
                value, end = decode(text, at)
            except RecursionError:
                raise ValueError(f"line {start}: the JSON is nested too deeply") from None
            except json.JSONDecodeError as error:
                if line and error.pos >= len(text.rstrip()) and size <= LONGEST_LINE:
                    break
                raise ValueError(f"line {start}: the JSON is not valid: {error.msg}") from None
            if not isinstance(value, dict):
                raise ValueError(f"line {start}: a record must be a JSON object")
            yield start, value
            start, at = start + text.count("\n", at, end), end
        else:
            at = len(text)
        waiting = [text[at:]] if at < len(text) else []
        size = tried = len(text) - at


def _flat(record: Mapping[str, Any]) -> dict[str, str]:
    """`{"errorResult": {"reason": "x"}}` gives `error_result` and `error_result_reason`."""
    found = {}
    for key, value in record.items():
        if isinstance(value, dict):
            found.update({f"{_key(key)}_{_key(k)}": "" if v is None else str(v) for k, v in value.items()})
            if _key(key) in records.SQL_KEYS:
                continue
            value = any(value.values()) or None
        found[_key(key)] = "" if value is None else str(value).strip()
    return found
