"""Many rows in one round trip, on both databases."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import chain, islice
from typing import Any

from sqlalchemy import ColumnElement, Connection, Select, Table, bindparam
from sqlalchemy.dialects import postgresql, sqlite
from sqlalchemy.ext.compiler import compiles
from sqlalchemy.sql.compiler import SQLCompiler
from sqlalchemy.sql.functions import FunctionElement
from sqlalchemy.types import NullType

_CHUNK = 5000


class _Among(FunctionElement[Any]):
    type = NullType()
    inherit_cache = True


@compiles(_Among, "sqlite")
def _among_in_sqlite(element: _Among, compiler: SQLCompiler, **options: Any) -> str:
    column, keys = (compiler.process(clause, **options) for clause in element.clauses)
    return f"{column} IN (SELECT value FROM json_each({keys}))"


@compiles(_Among, "postgresql")
def _among_in_postgresql(element: _Among, compiler: SQLCompiler, **options: Any) -> str:
    column, keys = (compiler.process(clause, **options) for clause in element.clauses)
    return f"{column} = ANY(CAST({keys} AS BIGINT[]))"


def among(column: ColumnElement[int]) -> ColumnElement[Any]:
    """The column is one of the keys given to `fetch`. They go as one value, so any number will do."""
    # Untyped, so that PostgreSQL reads it as a constant array. Cast from text, it is parsed for every row.
    return _Among(column, bindparam("keys", type_=NullType()))


def fetch(connection: Connection, query: Select[Any], keys: Collection[int]) -> Sequence[Any]:
    return connection.execute(query, _bound(connection, keys)).all() if keys else ()


def rows(connection: Connection, query: Select[Any]) -> Sequence[Any]:
    return connection.execute(query).all()


def delete(connection: Connection, column: Any, keys: Collection[int]) -> None:
    if keys:
        connection.execute(column.table.delete().where(among(column)), _bound(connection, keys))


def _bound(connection: Connection, keys: Collection[int]) -> dict[str, str]:
    text = ",".join(map(str, keys))
    return {"keys": f"[{text}]" if connection.dialect.name == "sqlite" else f"{{{text}}}"}


def fetch_by_text(
    connection: Connection, query: Select[Any], column: ColumnElement[str], values: Collection[str]
) -> Iterator[Any]:
    listed = list(values)
    for start in range(0, len(listed), _CHUNK):
        yield from connection.execute(query.where(column.in_(listed[start : start + _CHUNK]))).all()


def insert(connection: Connection, table: Table, values: Iterable[tuple[Any, ...]]) -> None:
    """Each row has a value for every column, in the table's order. It goes straight to the driver.

    PostgreSQL stores some while the next are made, so making them must not use the connection.
    """
    rest = iter(values)
    if not (batch := list(islice(rest, _CHUNK))):
        return
    columns = ", ".join(f'"{column.name}"' for column in table.columns)
    if connection.dialect.name == "sqlite":
        marks = ", ".join("?" * len(table.columns))
        while batch:
            connection.exec_driver_sql(f"INSERT INTO {table.name} ({columns}) VALUES ({marks})", batch)
            batch = list(islice(rest, _CHUNK))
        return
    driver: Any = connection.connection.driver_connection
    with driver.cursor() as cursor, cursor.copy(f"COPY {table.name} ({columns}) FROM STDIN") as copy:
        for row in chain(batch, rest):
            # PostgreSQL's text cannot hold NUL, which a misread header puts in a column's name.
            copy.write_row([value.replace("\0", "\ufffd") if type(value) is str else value for value in row])


@contextmanager
def indexed_afterwards(connection: Connection, tables: Iterable[Table]) -> Iterator[None]:
    """An index is built in half the time that it takes to grow. PostgreSQL would lock readers out."""
    indexes = [index for table in tables for index in table.indexes if connection.dialect.name == "sqlite"]
    for index in indexes:
        index.drop(connection)
    yield  # If it raises, the transaction is undone, and the indexes are back.
    for index in sorted(indexes, key=lambda index: str(index.name)):
        index.create(connection)


def upsert(connection: Connection, table: Table) -> sqlite.Insert | postgresql.Insert:
    """An INSERT that can say what to do on a conflict."""
    return sqlite.insert(table) if connection.dialect.name == "sqlite" else postgresql.insert(table)
