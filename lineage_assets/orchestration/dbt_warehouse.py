"""The real columns of the tables that a dbt command reads and builds."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from lineage_assets.connectors.dbt.manifest import Manifest
from lineage_assets.model.dataset import Field

Parts = tuple[str, ...]
Columns = tuple[Field, ...]

_MOST_FAILURES = 3
_DUCKDB_COLUMNS = (
    "select database_name, schema_name, table_name, column_name, data_type"
    " from duckdb_columns() where not internal order by column_index"
)


class Warehouse:
    """Remembers each answer. With no `fetch`, it knows only what it is told to assume."""

    def __init__(self, fetch: Callable[[Parts], Columns | None] = lambda parts: None) -> None:
        self._fetch = fetch
        self._known: dict[Parts, Columns | None] = {}

    def columns(self, parts: Parts, fresh: bool = False) -> Columns | None:
        if fresh or parts not in self._known:
            self._known[parts] = self._fetch(parts) or None
        return self._known[parts]

    def assume(self, parts: Parts, columns: Sequence[Field]) -> None:
        self._known[parts] = tuple(columns)


def warehouse_of(
    manifest: Manifest, adapter: Any, namespace: str | None, project: Path, warn: Callable[[str], None]
) -> Warehouse:
    """`adapter` is dbt's own, connected to the command's target; None if there is no such."""
    file = Path(namespace.removeprefix("duckdb://")) if namespace and manifest.adapter == "duckdb" else None
    attaches = adapter is not None and getattr(adapter.config.credentials, "attach", None)
    if file and file.is_file() and not attaches:
        try:
            tables = _read_duckdb(file, manifest, project)
        except Exception as error:
            warn(f"Lineage could not read the columns in {file}, and works them out from the SQL: {error}")
            return Warehouse()
        return Warehouse(lambda parts: tables.get(_folded(parts)))
    if adapter is None:
        warn(
            "Lineage has no connection to this command's warehouse, and works the columns out from the SQL."
            " If you pass --target or --profile to dbt, set them on the DbtCliResource instead."
        )
        return Warehouse()
    return Warehouse(_ThroughAdapter(adapter, warn).fetch)


def _read_duckdb(file: Path, manifest: Manifest, project: Path) -> dict[Parts, Columns]:
    """Reads it all at once and lets go, since even a reader's lock keeps the next writer out."""
    import duckdb

    tables: dict[Parts, list[Field]] = {}
    with duckdb.connect(
        str(file), read_only=True, config={"autoinstall_known_extensions": False}
    ) as connection:
        for *parts, column, kind in connection.execute(_DUCKDB_COLUMNS).fetchall():
            tables.setdefault(_folded(parts), []).append(Field(column, kind))
    with duckdb.connect(config={"autoinstall_known_extensions": False}) as connection:
        connection.execute("set file_search_path = ?", [str(project)])
        for key in manifest.nodes:
            if manifest.location(key) and "://" not in manifest.relation(key):
                try:
                    rows = connection.execute(f"describe select * from {manifest.relation(key)}").fetchall()
                except duckdb.Error:  # The file may be for models that this command does not build.
                    continue
                tables[_folded(manifest.parts(key))] = [Field(name, kind) for name, kind, *_ in rows]
    return {parts: tuple(columns) for parts, columns in tables.items()}


def _type_of(column: Any) -> str:
    """dbt makes up a length of 256 for text that has none."""
    unsized = column.is_string() and column.char_size is None
    return str(column.dtype if unsized else column.data_type)


def _folded(parts: Sequence[str]) -> Parts:
    return tuple(part.lower() for part in parts)


class _ThroughAdapter:
    def __init__(self, adapter: Any, warn: Callable[[str], None]) -> None:
        self._adapter = adapter
        self._warn = warn
        self._failures = 0

    def fetch(self, parts: Parts) -> Columns | None:
        """Gives up after a few failures in a row: a warehouse that is away must not slow every model."""
        if self._failures >= _MOST_FAILURES or len(parts) not in (2, 3):
            return None
        try:
            columns = self._ask(parts)
        except Exception as error:
            self._failures += 1
            self._warn(f"Lineage could not read the columns of {'.'.join(parts)}: {error}")
            return None
        self._failures = 0
        return columns

    def _ask(self, parts: Parts) -> Columns:
        adapter = self._adapter
        names = dict(zip(("identifier", "schema", "database"), reversed(parts), strict=False))
        relation = adapter.Relation.create(**names, quote_policy=dict.fromkeys(names, True))
        try:
            with adapter.connection_named("lineage"):
                return tuple(Field(c.name, _type_of(c)) for c in adapter.get_columns_in_relation(relation))
        finally:
            if adapter.type() == "duckdb":  # It would keep the file locked.
                adapter.connections.close_all_connections()
