"""Random tables in DuckDB, with a copy of each for every change to one of its columns."""

from functools import cache
from random import Random
from typing import NamedTuple

import duckdb

from tests.sql.proof.expressions import INT, KEY, LIST, STRUCT
from tests.sql.proof.queries import TABLES
from tests.sql.proof.scripts import DEST

_TYPES = {INT: "BIGINT", KEY: "BIGINT", STRUCT: "STRUCT(f BIGINT, g BIGINT)", LIST: "BIGINT[]"}
SCHEMA = {
    table: {column.name: _TYPES[column.type] for column in columns}
    for table, columns in {**TABLES, "dest": DEST}.items()
}


class Part(NamedTuple):
    """A column, a field of one, or with no column the set of a table's rows."""

    table: str
    column: str | None = None
    field: str | None = None

    def __str__(self):
        return ".".join(filter(None, self))


class Result(NamedTuple):
    names: list
    rows: list

    def bag(self, names):
        places = [self.names.index(name) for name in names]
        return sorted(repr([row[place] for place in places]) for row in self.rows)


class RefusedError(Exception):
    """DuckDB does not run this SQL."""

    def __init__(self, error):
        super().__init__(str(error))
        self.is_about_names = isinstance(error, duckdb.BinderException | duckdb.CatalogException)


PARTS = [
    Part(table, column.name, field)
    for table, columns in TABLES.items()
    for column in columns
    for field in ("fg" if column.type == STRUCT else [None])
]


class Database:
    """`dense` data has no NULL, every key in every table, and changes that only make values larger."""

    def __init__(self, seed, dense):
        self.random, self.dense = Random(seed), dense
        self.data = {table: self._rows(columns) for table, columns in {**TABLES, "dest": DEST}.items()}
        self.seed = seed
        self._connect()

    def _connect(self):
        self.connection = duckdb.connect(config={"threads": 1, "memory_limit": "500MB"})
        self.connection.execute("PRAGMA disable_optimizer")  # It looks at the data, and prunes what it reads.
        self.made = set()
        for table, rows in self.data.items():
            self._create("main", table, rows)

    def _rows(self, columns):
        rows = [{column.name: self._value(column.type) for column in columns} for _ in range(5)]
        return [{**row, "id": n} if self.dense and "id" in row else row for n, row in enumerate(rows)]

    def _value(self, kind):
        if kind == STRUCT:
            return {"f": self._value(INT), "g": self._value(INT)}
        if kind == LIST:
            return [self._value(INT) for _ in range(self.random.randint(int(self.dense), 3))]
        return None if not self.dense and self.random.random() < 0.1 else self.random.randint(1, 4)

    def _changed(self, part):
        rows = self.data[part.table]
        if part.column is None:
            return rows[1:] + rows[1:3]
        self.random.seed(f"{self.seed} {part}")
        return [{**row, part.column: self._other(row[part.column], part.field)} for row in rows]

    def _other(self, value, field=None):
        if field:
            return {**value, field: self._other(value[field])}
        if isinstance(value, list):
            return [item + 1000 for item in value] if self.dense else self._value(LIST)
        if self.dense:
            return value + 1000
        return self.random.choice([other for other in (None, 0, 1, 2, 3, 4, 5) if other != value])

    def _create(self, schema, table, rows):
        columns = ", ".join(f"{name} {SCHEMA[table][name]}" for name in rows[0])
        values = ", ".join(f"({repr(list(row.values()))[1:-1]})" for row in rows).replace("None", "NULL")
        self.connection.execute(
            f"CREATE SCHEMA IF NOT EXISTS {schema}; CREATE TABLE {schema}.{table} ({columns});"
            f"INSERT INTO {schema}.{table} VALUES {values}"
        )

    def _schema(self, changed, dropped):
        part = changed or dropped
        if part is None:
            return "main"
        schema = f"{'changed' if changed else 'dropped'}_{str(part).replace('.', '_')}"
        if schema not in self.made:
            self.made.add(schema)
            kept = [{k: v for k, v in row.items() if k != part.column} for row in self.data[part.table]]
            self._create(schema, part.table, self._changed(part) if changed else kept)
        return f"{schema},main"

    def run(self, sql, changed=None, dropped=None):
        """The result of a query, or what a script leaves in `dest`."""
        path = self._schema(changed, dropped)
        sql += "\n; FROM dest" if "dest" in sql.lower() else ""
        try:
            cursor = self.connection.execute(f"SET search_path = '{path}'; BEGIN; {sql}")
            return Result([column[0] for column in cursor.description], cursor.fetchall())
        except duckdb.Error as error:
            raise RefusedError(error) from None
        finally:
            try:
                self.connection.execute("ROLLBACK")
            except duckdb.TransactionException:  # A syntax error stops even the BEGIN.
                pass
            except duckdb.Error:  # An internal error of DuckDB's closes the database.
                self._connect()


@cache
def database(seed, dense=False):
    return Database(seed, dense)
