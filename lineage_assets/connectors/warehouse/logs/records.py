"""Queries from rows with named columns: an export, or a warehouse's own history view."""

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from operator import itemgetter

from lineage_assets.connectors.warehouse.history import Query
from lineage_assets.connectors.warehouse.logs.times import Clock
from lineage_assets.model.tabular import Row, Sheet

SQL_KEYS = ("query_text", "sql_text", "statement_text", "querytxt", "sql", "statement", "query", "text")
TIME_KEYS = (
    *("start_time", "starttime", "query_start_time", "started_at", "creation_time", "query_start"),
    *("event_time", "timestamp", "executed_at", "log_time", "time", "ts", "end_time", "date"),
)
_COLUMNS = (
    SQL_KEYS,
    TIME_KEYS,
    ("session_id", "session_info_session_id", "session", "connection_id", "pid"),
    ("parent_job_id",),
    ("database_name", "database", "datname", "dbname", "db", "default_database", "project_id"),
    ("schema_name", "schema", "default_schema", "default_dataset_dataset_id"),
    ("execution_status", "status", "query_status", "state", "success", "succeeded"),
    ("error_message", "error_result", "error_result_reason", "error", "error_code", "aborted", "failed"),
    ("statement_type",),
    ("destination_table_project_id",),
    ("destination_table_dataset_id",),
    ("destination_table_table_id",),
    ("sequence",),
)
_DIALECTS = {
    "snowflake": {"warehouse_name", "query_parameterized_hash", "query_tag", "warehouse_size"},
    "bigquery": {"total_bytes_processed", "total_slot_ms", "parent_job_id", "job_type", "total_bytes_billed"},
    "redshift": {"querytxt", "result_cache_hit", "redshift_version", "query_label"},
    "postgres": {"queryid", "datname", "total_exec_time"},
}
_NOTHING = frozenset(("", "null", "none", "nan", "n/a", "\\n"))
_NO_ERROR = _NOTHING | {"0", "0.0", "false", "f", "no", "-", "{}"}
_SUCCESS = _NOTHING | set(
    "success succeeded successful done finished completed complete ok true t yes y 1".split()
)
_NO_SUCCESS = re.compile(
    r"fail|error|incident|abort|cancel|time.?out|timed|kill|block|run|queue|pend|plan|return|resum|compil"
    r"|(?:false|f|no|n|0)$"
)
_ESCAPES = re.compile(r"\\([nrt\\])")
_REDSHIFT_LIMIT = 4_000
_CUT_AT = {"snowflake": 100_000, "redshift": _REDSHIFT_LIMIT}


def is_header(keys: Sequence[str]) -> bool:
    return any(key in SQL_KEYS for key in keys)


def is_surely_a_log(keys: Sequence[str]) -> bool:
    """A table of web searches has a `query` too, so a vague name needs more."""
    return any(key in keys for key in SQL_KEYS[:4]) or (is_header(keys) and bool(dialect_of(keys)))


def is_statistics(keys: Sequence[str]) -> bool:
    """An export of pg_stat_statements, whose rows have no order."""
    return "calls" in keys and not any(key in keys for key in TIME_KEYS)


def dialect_of(keys: Sequence[str]) -> str:
    return next((dialect for dialect, marks in _DIALECTS.items() if marks.intersection(keys)), "")


def queries(sheet: Sheet, clock: Clock, dialect: str) -> Iterator[Query]:
    """Only those that succeeded. Raises ValueError, which names the line."""
    width = len(sheet.keys)
    places = [sheet.column(*keys) for keys in _COLUMNS]
    pick = itemgetter(*(width if place is None else place for place in places))
    rows = sheet.rows if places[-1] is None else _joined(sheet.rows, places[0] or 0, places[-1])
    limit = _CUT_AT.get(dialect, -1) if places[-1] is None else -1
    for line, cells in rows:
        try:
            if len(cells) > width:
                raise ValueError(f"it has {len(cells)} cells and the header {width}; put the SQL in quotes")
            sql, time, session, parent, database, schema, status, error, kind, *table, _ = pick([*cells, ""])
            if error.lower() not in _NO_ERROR or kind == "SCRIPT" or not _has_succeeded(status):
                continue
            cut = limit - 4 <= len(sql) <= limit
            if dialect == "redshift" and "\n" not in sql:
                sql = _ESCAPES.sub(lambda found: {"n": "\n", "\\": "\\"}.get(found[1], " "), sql)
            if kind == "SELECT" and table[2] and not table[1].startswith("_"):
                sql = f"CREATE TABLE `{'.'.join(table)}` AS\n{sql}"
            at = clock.seconds(time if len(time) > 4 else _given(time))
        except ValueError as fault:
            raise ValueError(f"line {line}: {fault}") from None
        yield Query(sql, at, _given(session) or _given(parent), _given(database), _given(schema), line, cut)


@lru_cache(maxsize=256)
def _given(text: str) -> str:
    return "" if len(text) < 5 and text.lower() in _NOTHING else text


@lru_cache(maxsize=256)
def _has_succeeded(status: str) -> bool:
    status = status.lower()
    if status in _SUCCESS:
        return True
    if _NO_SUCCESS.match(status):
        return False
    raise ValueError(f"the status '{status[:30]}' is not known; use 'success' or 'failed'")


def _joined(rows: Iterable[Row], text: int, sequence: int) -> Iterator[Row]:
    """Redshift keeps a long query in numbered pieces, and drops the blanks at the end of each."""
    first: Row | None = None
    pieces: list[str] = []
    for row in rows:
        if first and row.cells[sequence] == str(len(pieces)) and len(pieces[-1]) > _REDSHIFT_LIMIT // 8:
            was_padded = len(pieces[-1].encode()) < _REDSHIFT_LIMIT and pieces[-1].isascii()
            pieces[-1] += " " * was_padded
            pieces.append(row.cells[text])
            continue
        if first:
            yield Row(first.line, [*first.cells[:text], "".join(pieces), *first.cells[text + 1 :]])
        first, pieces = row, [row.cells[text]]
    if first:
        yield Row(first.line, [*first.cells[:text], "".join(pieces), *first.cells[text + 1 :]])
