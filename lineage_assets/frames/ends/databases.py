"""Cursors, SQLAlchemy, DuckDB and the clients of warehouses."""

import re
from typing import TYPE_CHECKING
from weakref import WeakKeyDictionary

from lineage_assets.frames import relations
from lineage_assets.frames.ends import access
from lineage_assets.frames.ends.connections import database_of, known_database, text_of
from lineage_assets.frames.ends.names import Database, database_at
from lineage_assets.frames.ends.records import Record, Records
from lineage_assets.frames.ends.statements import local_frames, run_sql
from lineage_assets.frames.python.values import Made, Value, as_text, options_of, truth
from lineage_assets.frames.values import Member
from lineage_assets.sql.flow.relation import Relation

if TYPE_CHECKING:
    from lineage_assets.frames.run import Run

_RUNS = set(
    "execute executemany executescript exec_driver_sql execute_string sql query query_and_wait from_query "
    "run command fetch get_records get_first get_pandas_df get_df query_df".split()
)
_SQL = re.compile(
    r"(?:\s|--[^\n]*|/\*.*?\*/|\()*+"
    r"(?:select|with|insert|update|delete|merge|create|alter|drop|truncate|copy|call|exec|unload|from|use)\s",
    re.IGNORECASE | re.DOTALL,
)
_CONNECTION = re.compile(r"cur|conn?|engine|session|\bdb\b|database|warehouse|unknown", re.IGNORECASE)
_COPY = re.compile(r"\s*copy\s+([^\s(]+\s*(?:\([^()]*\))?)\s*from\s+stdin", re.IGNORECASE)
_AS_FRAME = {
    **dict.fromkeys(
        ("df", "fetchdf", "fetch_df", "to_df", "to_dataframe", "to_pandas", "DataFrame"), "pandas"
    ),
    **dict.fromkeys(("fetch_pandas_all", "get_pandas_df", "get_df", "query_df"), "pandas"),
    "pl": "polars",
}
_ALL_ROWS = set("fetchall fetchmany all mappings result arrow fetch_arrow_table to_arrow_table".split())
_ONE_ROW = {"fetchone", "first", "one", "one_or_none"}
_CLAUSES = {
    "filter": "SELECT * FROM this WHERE {}",
    "project": "SELECT {} FROM this",
    "select": "SELECT {} FROM this",
    "order": "SELECT * FROM this ORDER BY {}",
    "limit": "SELECT * FROM this LIMIT {}",
    "distinct": "SELECT DISTINCT * FROM this{}",
    "aggregate": "SELECT {} FROM this GROUP BY ALL",
}
_DUCKDB_READS = ("read_csv", "read_parquet", "read_json", "from_csv_auto", "from_parquet")
_IN_MEMORY = database_at("duckdb:///:memory:")

_last: WeakKeyDictionary[Made, "Result"] = WeakKeyDictionary()
"""What each cursor holds."""


class Result(Records):
    """What a query gave: a cursor's rows, or a DuckDB relation."""

    kind = "result"
    database = _IN_MEMORY

    def touch(self, gap: object) -> None:
        """No code can change it."""

    def attribute(self, name: str) -> Value:
        if name == "description" and not self.relation.unlisted:
            return [(column,) for column in relations.names(self.relation)]
        return Member(self, name)

    def method(self, name: str, made: Made) -> Value:
        run, relation = self.run, self.relation
        if name in _AS_FRAME:
            return run.frame(_AS_FRAME[name], relation)
        if name in _ALL_ROWS:
            return self
        if name in _ONE_ROW or name in ("scalar", "scalar_one"):
            row = Record(Records(run, relation))
            return row if name in _ONE_ROW else row.item(0)
        if name == "keys" and not relation.unlisted:
            return relations.names(relation)
        if name in _CLAUSES and not made.kwargs and all(isinstance(arg, str | int) for arg in made.args):
            clause = as_text(made.get(0) or "") if name == "aggregate" else ", ".join(map(as_text, made.args))
            text = _CLAUSES[name].format(clause)
            text = text.replace("BY ALL", f"BY {made.args[1]}") if made.args[1:] else text
            return result_of(run, run_sql(run, text, _IN_MEMORY, {"this": relation}), self.database)
        if name in ("create", "to_table", "insert_into", "create_view", "to_view"):
            verb = "INSERT INTO {}" if name == "insert_into" else "CREATE TABLE {} AS"
            text = f"{verb.format(as_text(made.get(0, 'table_name', 'view_name')))} SELECT * FROM this"
            run_sql(run, text, self.database, {"this": relation})
            return self
        return super().method(name, made)


def result_of(run: "Run", relation: Relation, database: Database) -> Result:
    result = Result(run, relation)
    result.database = database
    return result


def query_result(run: "Run", text: Value, database: Database, parameters: Value = None) -> Result:
    is_duckdb = database.over(run.ledger.default).dialect == "duckdb"
    views = local_frames(run, text, database) if is_duckdb else {}
    return result_of(run, run_sql(run, text, database, views, parameters), database)


def is_sql(value: Value) -> bool:
    return any(isinstance(option, str) and _SQL.match(option) for option in options_of(value))


def database_call(run: "Run", made: Made) -> Value:
    method, cursor = made.callee.last, made.callee.owner
    if cursor in _last and cursor and method in {*_AS_FRAME, *_ALL_ROWS, *_ONE_ROW} - _RUNS:
        return _last[cursor].method(method, made)
    if method in _RUNS:
        return _execute(run, made)
    if method in _LOADERS:
        return _LOADERS[method](run, made)
    database = known_database(made.callee)
    if database and database.over(run.ledger.default).dialect == "duckdb":
        return _duckdb(run, made, database)
    return NotImplemented


def held_by(value: Value) -> Value:
    """The rows of a cursor. Any other value is itself."""
    return _last.get(value, value) if isinstance(value, Made) else value


def _execute(run: "Run", made: Made) -> Value:
    method, text = made.callee.last, made.get(0, "sql", "query", "operation", "statement")
    known = known_database(made.callee)
    surely = method.startswith("exec") and _CONNECTION.search(made.callee.name.rpartition(".")[0])
    if text is None or made.callee.name.startswith(("pyspark.", "polars.", "pandas.", "subprocess.")):
        return NotImplemented
    if not (known or surely or is_sql(text) or (isinstance(text, list) and any(map(is_sql, text)))):
        return NotImplemented
    database = known or Database()
    parameters = made.get(1, "params", "parameters", "vars", "args", "seq_of_parameters")
    for statement in (text if isinstance(text, list) else [text]) or [None]:
        result = query_result(run, statement, database, held_by(parameters))
    if (job := made.get(None, "job_config")) and isinstance(job, Made) and job.get(None, "destination"):
        access.write_table(run, job.get(None, "destination"), database, result.relation)
    if made.callee.owner:
        _last[made.callee.owner] = result
    return result.method(method, made) if method in _AS_FRAME else result


def _duckdb(run: "Run", made: Made, database: Database) -> Value:
    method, first = made.callee.last, made.get(0)
    if method in ("table", "view"):
        text = f"SELECT * FROM {as_text(first)}"
        return result_of(run, run_sql(run, text, database, run.views), database)
    if method in _DUCKDB_READS:
        return result_of(run, access.read_files(run, first), database)
    if method in ("from_df", "from_arrow"):
        return result_of(run, run.relation_of(first), database)
    if method == "register" and (name := text_of(first)):
        run.views[name.lower()] = run.relation_of(made.get(1, "python_object"))
    elif method == "unregister":
        run.views.pop((text_of(first) or "").lower(), None)
    elif method == "append":
        by_name = " BY NAME" if truth(made.get(None, "by_name")) else ""
        _insert(run, as_text(first) + by_name, database, run.relation_of(made.get(1, "df")))
    else:
        return NotImplemented
    return made.callee.owner


def _insert(run: "Run", target: str, database: Database, rows: Relation) -> None:
    run_sql(run, f"INSERT INTO {target} SELECT * FROM this", database, {"this": rows})


def _copy(run: "Run", made: Made) -> Value:
    """psycopg's ways to load a file."""
    database = database_of(made.callee)
    if made.callee.last == "copy_from":
        columns = made.get(None, "columns")
        listed = f" ({', '.join(map(as_text, columns))})" if isinstance(columns, list | tuple) else ""
        target, file = as_text(made.get(1, "table")) + listed, made.get(0, "file")
    elif found := _COPY.match(as_text(made.get(0, "sql"))):
        target, file = found[1], made.get(1, "file", "filename")
    else:
        return run_sql(run, None, database) and None
    return _insert(run, target, database, access.read_files(run, file))


def _execute_values(run: "Run", made: Made) -> Value:
    """psycopg2 writes one `%s` for all the rows."""
    text = made.get(1, "sql")
    if isinstance(text, str) and (found := re.search(r"\(([^()]*)\)\s*values\s+(%s)", text, re.IGNORECASE)):
        row = ", ".join(["%s"] * len(found[1].split(",")))
        text = f"{text[: found.start(2)]}({row}){text[found.end(2) :]}"
    run_sql(run, text, database_of(made.get(0, "cur")), None, held_by(made.get(2, "argslist")))
    return None


def _insert_rows(run: "Run", made: Made) -> Value:
    """Airflow's hooks."""
    fields, rows = made.get(2, "target_fields"), held_by(made.get(1, "rows"))
    table, database = as_text(made.get(0, "table")), database_of(made.callee)
    if isinstance(fields, list | tuple):
        names, slots = ", ".join(map(as_text, fields)), ", ".join(["?"] * len(fields))
        if not isinstance(rows, Records):
            return (
                run_sql(run, f"INSERT INTO {table} ({names}) VALUES ({slots})", database, None, rows) and None
            )
        table = f"{table} ({names})"
    return _insert(run, table, database, run.relation_of(rows))


def _write_pandas(run: "Run", made: Made) -> Value:
    """Snowflake's connector."""
    parts = [made.get(3, "database"), made.get(4, "schema"), made.get(2, "table_name")]
    name = ".".join(as_text(part) for part in parts if part is not None)
    creates = truth(made.get(None, "overwrite")) is True
    access.write_table(
        run, name, database_of(made.get(0, "conn")), run.relation_of(made.get(1, "df")), creates
    )
    return None


def _load_table(run: "Run", made: Made) -> Value:
    """BigQuery's client."""
    given = made.get(0, "dataframe", "source_uris", "json_rows", "file_obj")
    is_file = made.callee.last.endswith(("uri", "file"))
    rows = access.read_files(run, given) if is_file else access.rows_in(run, given) or run.relation_of(given)
    access.write_table(run, made.get(1, "destination"), database_of(made.callee), rows, creates=False)
    return None


_LOADERS = {
    "copy_expert": _copy,
    "copy_from": _copy,
    "execute_values": _execute_values,
    "execute_batch": _execute_values,
    "insert_rows": _insert_rows,
    "write_pandas": _write_pandas,
    **{f"load_table_from_{kind}": _load_table for kind in ("dataframe", "uri", "json", "file")},
}
