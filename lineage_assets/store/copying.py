"""Copies a whole store, between SQLite and PostgreSQL in any direction."""

from pathlib import Path

from sqlalchemy import Connection, Table, func, select

from lineage_assets.model.errors import LineageError
from lineage_assets.store import migrate
from lineage_assets.store.database import Store
from lineage_assets.store.location import store_url

_ROWS_AT_ONCE = 1000


def copy_store(source: Store, location: str) -> tuple[str, int]:
    """Copies one moment, while writers go on. Gives where it went, and the number of rows.

    The tables are made in the transaction that fills them, so a copy that is cut short leaves no store.
    """
    if not location.strip():  # It would mean the default store.
        raise LineageError("name the copy: a file, or a postgresql:// URL")
    with Store(store_url(location)) as target:
        _prepare(target)
        with source.read() as reading, target.write() as writing:
            _refuse_a_store(writing, target)
            migrate.bring_up_to_date(writing, target.location)
            tables = migrate.all_tables().sorted_tables
            return target.location, sum(_copy_table(reading, writing, table) for table in tables)


def _prepare(target: Store) -> None:
    if target.engine.dialect.name == "sqlite":
        file = Path(target.location)
        if file.exists() and file.stat().st_size == 1:  # SQLite would take it for empty, and overwrite it.
            raise LineageError(f"{file} is not a lineage store. It was left untouched")
        file.parent.mkdir(parents=True, exist_ok=True)
        with target.read() as connection:
            _refuse_a_store(connection, target)
        with target.engine.connect() as connection:
            connection.exec_driver_sql("PRAGMA journal_mode = WAL")


def _refuse_a_store(connection: Connection, target: Store) -> None:
    if migrate.revision_of(connection, target.location) is not None:
        raise LineageError(
            f"{target.location} holds a store already. It was left untouched; give a new file or database"
        )


def _copy_table(reading: Connection, writing: Connection, table: Table) -> int:
    count = 0
    with reading.execute(select(table).execution_options(yield_per=_ROWS_AT_ONCE)) as result:
        for rows in result.mappings().partitions():
            writing.execute(table.insert(), [dict(row) for row in rows])
            count += len(rows)
    if count and writing.dialect.name != "sqlite" and (counter := table.autoincrement_column) is not None:
        sequence = func.pg_get_serial_sequence(table.name, counter.name)
        writing.execute(select(func.setval(sequence, func.max(counter))))
    return count
