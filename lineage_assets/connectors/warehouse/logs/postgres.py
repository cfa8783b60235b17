"""PostgreSQL's server log, in its three forms: stderr, csvlog and jsonlog."""

import re
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, NamedTuple

from lineage_assets.connectors.warehouse.history import Query
from lineage_assets.connectors.warehouse.logs.times import Clock
from lineage_assets.model.tabular import Row

STDERR_LINE = re.compile(
    r"(?<![A-Za-z])(LOG|ERROR|FATAL|PANIC|STATEMENT|DETAIL|HINT|CONTEXT|WARNING|NOTICE|INFO|QUERY|LOCATION|DEBUG)"
    r":  (?:[0-9A-Z]{5}: )?"
)
CSV_LINE = re.compile(r'"?\d[^,;\t|]+([,;\t|])(?:[^,;\t|]*\1){4}"?[0-9a-f]+\.[0-9a-f]+"?\1')

_RAN = re.compile(r"(duration: [\d.]+ ms\s+)?(?:statement|execute (?!fetch from)[^:\n]*): ")
_FAULTS = ("ERROR", "FATAL", "PANIC")
_TIME = re.compile(r"\d{4}-\d\d-\d\d[ T]\d\d:\d\d:\d\d(?:\.\d+)?")
_SESSION_ID = re.compile(r"\b[0-9a-f]{8}\.[0-9a-f]{1,6}\b")
_PID = re.compile(r"\[(\d+)(?:-\d+)?\]|\bpid[=:](\d+)")
_DATABASE = re.compile(r"\b(?:db|database|dbname)=([^\s,:\]\[]+)|@([^\s,:\]\[@]+)(?!.*@)")
_CSV_WIDTH = 20


class Entry(NamedTuple):
    line: int
    time: str
    session: str
    database: str
    severity: str
    message: str
    statement: str = ""
    """The statement that an error is about."""


def queries(entries: Iterable[Entry]) -> Iterator[Query]:
    clock = Clock(lambda: ())
    for entry in entries:
        ran = _RAN.match(entry.message) if entry.severity == "LOG" else None
        failed = entry.severity in _FAULTS and bool(entry.statement)
        if ran or failed:
            try:
                at = clock.seconds(entry.time)
            except ValueError as error:
                raise ValueError(f"line {entry.line}: {error}") from None
            sql = entry.message[ran.end() :] if ran else entry.statement
            yield Query(sql, at, entry.session, entry.database, "", entry.line, failed=failed)


def csv_entries(rows: Iterable[Row]) -> Iterator[Entry]:
    for line, cells in rows:
        if len(cells) >= _CSV_WIDTH:
            yield Entry(line, cells[0], cells[5], cells[2], cells[11], cells[13], cells[19])
        elif any(cells):
            raise ValueError(f"line {line}: it has {len(cells)} cells, and PostgreSQL's CSV log at least 23")


def json_entry(line: int, record: Mapping[str, Any]) -> Entry:
    keys = ("timestamp", "session_id", "dbname", "error_severity", "message", "statement")
    return Entry(line, *(str(record.get(key) or "").strip() for key in keys))


def stderr_entries(lines: Iterable[str]) -> Iterator[Entry]:
    """`log_line_prefix` may be anything, so the time, the session and the database are told by their form."""
    failing: dict[str, str] = {}
    for number, prefix, severity, message in _messages(lines):
        if severity not in ("LOG", "STATEMENT", *_FAULTS):
            continue
        time, database = _TIME.search(prefix), _DATABASE.search(prefix)
        found = _SESSION_ID.search(prefix) or _PID.search(prefix)
        session = found[found.lastindex or 0] if found else ""
        name = database[database.lastindex or 0] if database else ""
        entry = Entry(number, time[0] if time else "", session, name, severity, message)
        fault = failing.pop(session, None)
        if severity in _FAULTS:
            failing[session] = severity
        elif severity == "LOG":
            yield entry
        elif fault:
            yield entry._replace(severity=fault, statement=message)


def _messages(lines: Iterable[str]) -> Iterator[tuple[int, str, str, str]]:
    """The further lines of a message start with a tab, unless an editor or a viewer has had the file."""
    start: tuple[int, str, str] | None = None
    parts: list[str] = []
    for number, line in enumerate(lines, 1):
        line = line.replace("\xa0", " ")
        mark = None if line[0] == "\t" else STDERR_LINE.search(line, 0, 500)
        if mark is None and (line[0].isspace() or not _TIME.search(line, 0, 40)):
            parts += [line.removeprefix("\t")] if start else []
            continue
        if start:
            yield (*start, "".join(parts).strip())
        start = (number, line[: mark.start()], mark[1]) if mark else None
        parts = [line[mark.end() :]] if mark else []
    if start:
        yield (*start, "".join(parts).strip())
