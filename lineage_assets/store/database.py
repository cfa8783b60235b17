"""Opens the store, and gives transactions on it."""

import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from pathlib import Path
from typing import Self

from sqlalchemy import URL, Connection, Engine, create_engine, func, select
from sqlalchemy.exc import DBAPIError

from lineage_assets.model.errors import LineageError, MissingExtraError
from lineage_assets.store import migrate
from lineage_assets.store.location import shown, store_url
from lineage_assets.store.outages import explanation, is_locked

_WAIT_SECONDS = 30.0
_CACHE_KILOBYTES = 128 * 1024
_LOG_BYTES = 32 * 2**20
_WRITERS_LOCK = int.from_bytes(b"lineage")
# A machine that is lost closes no connection. With these, the other end gives it up within a minute.
_KEEPALIVES = {"keepalives_idle": 30, "keepalives_interval": 10, "keepalives_count": 3}
_WATCH_CLIENT = "".join(f"SET LOCAL tcp_{name} = {value};" for name, value in _KEEPALIVES.items())

_holders: ContextVar[tuple[Connection, ...]] = ContextVar("lock_holders", default=())


class StoreError(LineageError):
    """The store is missing, locked, damaged, unreachable or not ours."""


class MissingStoreError(StoreError):
    pass


class Store:
    """Safe to share between threads. Make one with `open_store`."""

    def __init__(self, url: URL) -> None:
        self.location = shown(url)
        self._sqlite = url.get_backend_name() == "sqlite"
        try:
            self._wait = float(str(url.query.get("timeout", _WAIT_SECONDS)))
        except ValueError:
            raise StoreError("the timeout in the store's URL must be a number of seconds") from None
        self.engine = _engine(url.difference_update_query(["timeout"]), self._wait)

    @contextmanager
    def read(self) -> Iterator[Connection]:
        """A consistent snapshot, which neither waits for writers nor holds them up."""
        with self._explained(), self.engine.connect() as connection:
            connection.exec_driver_sql(
                "BEGIN" if self._sqlite else "SET TRANSACTION ISOLATION LEVEL REPEATABLE READ READ ONLY"
            )
            yield connection

    @contextmanager
    def write(self) -> Iterator[Connection]:
        """A transaction that commits when the block ends. Writers take turns, so keep it short."""
        with self._explained(), self.engine.begin() as connection:
            if self._sqlite:
                connection.exec_driver_sql("BEGIN IMMEDIATE")
                connection.exec_driver_sql(f"PRAGMA cache_size = -{_CACHE_KILOBYTES}")
                connection.exec_driver_sql(f"PRAGMA journal_size_limit = {_LOG_BYTES}")
            else:
                connection.exec_driver_sql(
                    "SET TRANSACTION ISOLATION LEVEL READ COMMITTED;"
                    f"{_WATCH_CLIENT}"
                    f"SET LOCAL lock_timeout = {max(1, int(self._wait * 1000))};"
                    f"SELECT pg_advisory_xact_lock({_WRITERS_LOCK})"
                )
                for holder in _holders.get():
                    holder.exec_driver_sql("SELECT 1")
            yield connection

    @contextmanager
    def server_lock(self, key: int) -> Iterator[bool]:
        """Whether a PostgreSQL lock was free. If it is lost with its connection, later writes fail."""
        with self._explained():
            connection = self.engine.connect()
        token = _holders.set((*_holders.get(), connection))
        try:
            # The lock of a transaction, unlike that of a session, also holds behind a connection pooler.
            with self._explained():
                connection.exec_driver_sql(
                    f"{_WATCH_CLIENT}SET LOCAL idle_in_transaction_session_timeout = 0"
                )
                ours = connection.scalar(select(func.pg_try_advisory_xact_lock(key)))
            yield bool(ours)
        finally:
            _holders.reset(token)
            with suppress(DBAPIError):  # A connection that is lost holds no lock.
                connection.rollback()
            connection.close()

    def close(self) -> None:
        self.engine.dispose()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _prepare(self, create: bool) -> None:
        with self.read() as connection:
            revision = migrate.revision_of(connection, self.location)
        if revision == migrate.HEAD:
            return
        if revision is None and not create:
            raise _missing(self.location)
        if self._sqlite:
            self._use_write_ahead_log()
        with self.write() as connection:
            migrate.bring_up_to_date(connection, self.location)

    def _use_write_ahead_log(self) -> None:
        """SQLite does not wait for the lock that this needs, so we do."""
        deadline = time.monotonic() + self._wait
        with self._explained(), self.engine.connect() as connection:
            while True:
                try:
                    connection.exec_driver_sql("PRAGMA journal_mode = WAL")
                    return
                except DBAPIError as error:
                    if not is_locked(error) or time.monotonic() > deadline:
                        raise
                    time.sleep(0.05)

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except (DBAPIError, self.engine.dialect.loaded_dbapi.Error) as error:
            raise StoreError(explanation(error, self.location, self._wait)) from error


def open_store(location: str | Path | None = None, *, create: bool = False) -> Store:
    """Opens a URL, a file or the default store. Only with `create` is a missing one made."""
    url = store_url(location)
    if url.get_backend_name() == "sqlite":
        _check_file(Path(str(url.database)), create)
    store = Store(url)
    try:
        store._prepare(create)
    except BaseException:
        store.close()
        raise
    return store


def _check_file(path: Path, create: bool) -> None:
    if path.exists():
        if path.stat().st_size == 1:  # SQLite would take it for an empty database, and overwrite it.
            raise StoreError(f"{path} is not a lineage store. It was left untouched")
        return
    if not create:
        raise _missing(str(path))
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        if path.parent.name == ".lineage":
            (path.parent / ".gitignore").write_text("*\n")
    except OSError as error:
        raise StoreError(f"the store {path} cannot be created: {error.strerror}") from None


def _missing(location: str) -> MissingStoreError:
    return MissingStoreError(
        f"there is no store at {location}. Run `lineage scan PATH` to fill one, "
        "or name yours with --store or LINEAGE_STORE"
    )


def _engine(url: URL, wait: float) -> Engine:
    if url.get_backend_name() == "sqlite":
        # With no isolation level the driver begins no transaction, so that `read` and `write` can.
        arguments = {"timeout": wait, "isolation_level": None}
        return create_engine(url, connect_args=arguments, hide_parameters=True)
    usual = {"connect_timeout": 10, **_KEEPALIVES}
    timeouts = {name: value for name, value in usual.items() if name not in url.query}
    try:
        # Prepared statements do not survive a connection pooler such as PgBouncer.
        options = {**timeouts, "prepare_threshold": None}
        return create_engine(url, connect_args=options, pool_pre_ping=True, hide_parameters=True)
    except ImportError:
        raise MissingExtraError("postgres", "A store in PostgreSQL") from None
