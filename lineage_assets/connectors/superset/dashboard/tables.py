"""Publishes the dashboard's rows to a database, and drops them again."""

from collections import Counter
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager

from sqlalchemy import Column, Connection, MetaData, NullPool, Table, Text, create_engine, inspect, make_url
from sqlalchemy.exc import ArgumentError, NoSuchModuleError, SQLAlchemyError

from lineage_assets.connectors.superset.dashboard.rows import COLUMNS, Row
from lineage_assets.connectors.superset.write_options import DashboardOptions
from lineage_assets.connectors.superset.writes import Change, Writes, Written
from lineage_assets.model.errors import LineageError, MissingExtraError


def publish_tables(options: DashboardOptions, rows: Mapping[str, list[Row]], writes: Writes) -> None:
    """In one transaction, so a reader sees the old rows or the new. An unchanged table is left alone."""
    written = []
    with _transaction(options) as connection:
        if not inspect(connection).has_schema(options.in_schema):
            raise LineageError(
                f"the database has no schema `{options.in_schema}`; create it and let Superset's user read "
                "it, or name another with `schema` under `dashboard`"
            )
        for table, exists in _tables(connection, options):
            old = Counter(map(tuple, connection.execute(table.select()))) if exists else Counter()
            new = rows[table.name]
            if exists and old == Counter(new):
                continue
            change = Change("rows", str(old.total()) if exists else None, str(len(new)))
            written.append(
                Written("table", None, table.fullname, "update" if exists else "create", (change,))
            )
            if not writes.dry_run:
                table.create(connection, checkfirst=True)
                connection.execute(table.delete())
                if new:
                    values = [dict(zip(COLUMNS[table.name], row, strict=True)) for row in new]
                    connection.execute(table.insert(), values)
    writes.written += written


def drop_tables(options: DashboardOptions, kept: Collection[str], writes: Writes) -> None:
    with _transaction(options) as connection:
        tables = [t for t, exists in _tables(connection, options) if exists and t.name not in kept]
        for table in () if writes.dry_run else tables:
            table.drop(connection)
    writes.written += [Written("table", None, table.fullname, "delete") for table in tables]


def _tables(connection: Connection, options: DashboardOptions) -> list[tuple[Table, bool]]:
    """Each with whether it exists. Raises LineageError if somebody else's has one of the names."""
    found, inspector, schema = [], inspect(connection), options.in_schema
    for name, columns in COLUMNS.items():
        table = Table(name, MetaData(), *(Column(column, Text) for column in columns), schema=schema)
        exists = inspector.has_table(name, schema)
        if exists and tuple(c["name"].lower() for c in inspector.get_columns(name, schema)) != columns:
            advice = "name another `schema` under `dashboard`"
            raise LineageError(f"{table.fullname} exists with other columns, and is left alone; {advice}")
        found.append((table, exists))
    return found


@contextmanager
def _transaction(options: DashboardOptions) -> Iterator[Connection]:
    try:
        url = make_url(options.url.strip())
    except (ArgumentError, ValueError):
        example = "postgresql://user@host/database"
        raise LineageError(f"`url` under `dashboard` is not a SQLAlchemy URL, such as {example}") from None
    if url.drivername in ("postgres", "postgresql"):
        url = url.set(drivername="postgresql+psycopg", query={"connect_timeout": "30", **url.query})
    try:
        engine = create_engine(url, poolclass=NullPool)
    except (NoSuchModuleError, ImportError):
        if url.drivername == "postgresql+psycopg":
            raise MissingExtraError("postgres", "Publishing to PostgreSQL") from None
        raise LineageError(
            f"there is no driver for {url.drivername}; install its SQLAlchemy dialect"
        ) from None
    try:
        with engine.begin() as connection:
            yield connection
    except SQLAlchemyError as error:
        said = str(getattr(error, "orig", None) or error).strip().partition("\n")[0]
        raise LineageError(f"the dashboard's tables could not be written: {said}") from None
