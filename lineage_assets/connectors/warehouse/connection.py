"""Asks a database questions, each within a time limit. Nothing is ever committed."""

import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import Future
from contextlib import contextmanager, suppress
from typing import Any, Protocol, TypeVar

from sqlalchemy import URL, Connection, NullPool, create_engine
from sqlalchemy.exc import NoSuchModuleError

from lineage_assets.model.errors import LineageError, MissingExtraError
from lineage_assets.model.secrets import redact

T = TypeVar("T")

_BATCH = 2000
_GRACE = 2.0
"""The server's own time limit should come first, since it also stops the query."""
_PACKAGES = {
    "snowflake": "snowflake-sqlalchemy",
    "bigquery": "sqlalchemy-bigquery",
    "redshift": "sqlalchemy-redshift",
}


class QueryError(LineageError):
    def __init__(self, error: object, *, refused: bool = True) -> None:
        """Only the first line of a driver's message, since the rest may quote SQL."""
        lines = str(getattr(error, "orig", None) or error).strip().splitlines() or [type(error).__name__]
        message = " ".join(lines[:2]) if lines[0].endswith(":") else lines[0]
        super().__init__(redact(message)[:400])
        self.refused = refused and "timeout" not in message


class Database(Protocol):
    def rows(self, sql: str) -> Iterator[Mapping[str, Any]]:
        """By the names of their columns, in lower case. Raises QueryError."""
        ...


def fetch(database: Database, sql: str) -> list[tuple[Any, ...]]:
    return [tuple(row.values()) for row in database.rows(sql)]


class Server:
    """A connection through SQLAlchemy. `preamble` starts every transaction."""

    def __init__(self, connection: Connection, timeout: float, preamble: Sequence[str]) -> None:
        self._connection: Connection | None = connection.execution_options(no_parameters=True)
        self._timeout, self._preamble = timeout, preamble

    def rows(self, sql: str) -> Iterator[Mapping[str, Any]]:
        result = self.ask(lambda connection: connection.exec_driver_sql(sql))
        keys = [key.lower() for key in result.keys()]  # noqa: SIM118
        while batch := self._waited(lambda: result.fetchmany(_BATCH)):
            yield from (dict(zip(keys, row, strict=True)) for row in batch)

    def ask(self, question: Callable[[Connection], T]) -> T:
        """In a new transaction, so that one refusal does not spoil the next question."""
        if (connection := self._connection) is None:
            raise QueryError("the connection was given up after a timeout")

        def run() -> T:
            connection.rollback()
            for statement in self._preamble:
                connection.exec_driver_sql(statement)
            return question(connection)

        return self._waited(run)

    def close(self) -> None:
        if self._connection is not None:
            with suppress(QueryError):
                self._waited(self._connection.close)

    def _waited(self, work: Callable[[], T]) -> T:
        try:
            return within(self._timeout, work)
        except TimeoutError as error:
            self._connection = None
            raise QueryError(error, refused=False) from None
        except Exception as error:  # Each driver has its own.
            raise QueryError(error) from None


@contextmanager
def connect(
    url: URL, timeout: float, arguments: Mapping[str, object] | None = None, preamble: Sequence[str] = ()
) -> Iterator[Server]:
    system = url.get_backend_name()
    try:
        engine = create_engine(
            url, poolclass=NullPool, connect_args=dict(arguments or {}), hide_parameters=True
        )
    except (NoSuchModuleError, ImportError) as error:
        if url.drivername == "postgresql+psycopg":
            raise MissingExtraError("postgres", "Reading PostgreSQL") from None
        package = _PACKAGES.get(system) if isinstance(error, NoSuchModuleError) else error.name
        advice = f"run: pip install {package}" if package else "install its SQLAlchemy dialect"
        raise LineageError(f"there is no driver for {url.drivername}; {advice}") from None
    try:
        server = Server(within(timeout, engine.connect), timeout, preamble)
    except Exception as error:
        raise LineageError(f"could not connect to {system}: {QueryError(error)}") from None
    try:
        yield server
    finally:
        server.close()


def within(timeout: float, work: Callable[[], T]) -> T:
    """Not every driver has a time limit. A thread that is left waiting does not keep the process alive."""
    outcome: Future[T] = Future()

    def run() -> None:
        try:
            outcome.set_result(work())
        except Exception as error:
            outcome.set_exception(error)

    thread = threading.Thread(target=run, daemon=True)
    thread.start()
    thread.join(timeout + _GRACE)
    if not outcome.done():
        raise TimeoutError(f"no answer within {timeout:g} s; raise `timeout` if the database is only slow")
    return outcome.result()
