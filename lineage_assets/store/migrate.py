"""The store's format: telling it, creating it, and upgrading it with Alembic."""

from importlib import import_module
from pathlib import Path

from sqlalchemy import Column, Connection, MetaData, String, Table, inspect, select

from lineage_assets.model.errors import LineageError
from lineage_assets.store.schema import metadata

REVISIONS = ("1",)
HEAD = REVISIONS[-1]
VERSION_TABLE = "lineage_version"

_MODULES_WITH_TABLES: tuple[str, ...] = (
    "ai",
    "answers",
    "conversations",
    "outbox",
    "positions",
    "received",
    "staged",
)
_version = Table(VERSION_TABLE, MetaData(), Column("version_num", String(32), primary_key=True))


def revision_of(connection: Connection, location: str) -> str | None:
    """None for an empty database. Raises for one that is newer than this release, or is not ours."""
    tables = inspect(connection).get_table_names()
    if VERSION_TABLE in tables:
        revision: str | None = connection.scalar(select(_version.c.version_num))
        if revision in REVISIONS:
            return revision
        if revision is not None:
            raise LineageError(
                f"the store {location} has format {revision}, which is newer than this release of "
                f"lineage-assets reads ({HEAD}). It was left untouched; upgrade lineage-assets"
            )
    # A PostgreSQL database may be shared, as with Dagster's own tables. A file is not.
    foreign = [name for name in tables if connection.dialect.name == "sqlite" or name in metadata.tables]
    if foreign:
        raise LineageError(
            f"{location} is not a lineage store: it has a table {foreign[0]} and no format version. "
            "It was left untouched; give another location with --store"
        )
    return None


def bring_up_to_date(connection: Connection, location: str) -> None:
    """Call with the writers' lock held: another process may have done it meanwhile."""
    revision = revision_of(connection, location)
    if revision is None:
        all_tables().create_all(connection, checkfirst=False)
        _version.create(connection)
        connection.execute(_version.insert().values(version_num=HEAD))
    elif revision != HEAD:
        upgrade(connection)


def all_tables() -> MetaData:
    for module in _MODULES_WITH_TABLES:
        import_module(f"lineage_assets.store.{module}")
    return metadata


def upgrade(connection: Connection) -> None:
    from alembic import command
    from alembic.config import Config

    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", str(Path(__file__).with_name("migrations")).replace("%", "%%"))
    command.upgrade(config, "head")
