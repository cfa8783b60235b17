"""The database at a connector's other end. Only its address is taken from the config."""

import re
from dataclasses import dataclass, replace

from lineage_assets.connectors.kafka.configs import Settings
from lineage_assets.connectors.kafka.options import Connection
from lineage_assets.connectors.kafka.values import Value, copy_of
from lineage_assets.model.catalog import Catalog
from lineage_assets.model.lookup import columns_of, table_ref
from lineage_assets.model.names import ColumnRef, DatasetRef
from lineage_assets.model.namespaces import url_namespace
from lineage_assets.model.record import Member, Shape, record_of

_DEFAULT_SCHEMAS = {"postgres": "public", "redshift": "public", "mssql": "dbo"}
_IN_PATH = re.compile(r"jdbc:(?:\w+:)+//(?:[^/?;]*@)?[\w.:,\[\]-]+/([\w$-]+)(?=$|[?;])")


@dataclass(frozen=True, slots=True)
class Database:
    namespace: str | None = None
    name: str | None = None
    schema: str | None = None
    dialect: str | None = None

    @property
    def search_path(self) -> tuple[str, ...]:
        return tuple(part for part in (self.name, self.schema) if part)

    def as_stated(self, stated: Connection) -> "Database":
        return Database(
            stated.namespace or self.namespace,
            stated.database or self.name,
            stated.default_schema or self.schema,
            stated.dialect or self.dialect,
        )

    def table(self, parts: tuple[str, ...]) -> DatasetRef:
        if self.name and len(parts) == 2 and self.dialect not in ("mysql", "mariadb"):
            return table_ref((self.name, *parts), (), self.namespace)
        return table_ref(parts, self.search_path, self.namespace)


def jdbc_database(settings: Settings, stated: Connection) -> Database:
    # A password is often a placeholder inside a URL whose address is plain.
    url = re.sub(r"(?<==)\$\{[^}]*\}", "", settings.raw("connection.url"))
    namespace = None if "${" in url or "{{" in url else url_namespace(url)
    system = (stated.namespace or namespace or "").partition(":")[0]
    in_path = _IN_PATH.match(url)
    found = Database(
        namespace,
        _option(url, "databaseName|database|db") or (in_path[1] if in_path else None),
        settings.fixed("schema.pattern")
        or _option(url, "currentSchema|schema")
        or _DEFAULT_SCHEMAS.get(system),
        system or None,
    )
    return (replace(found, schema=None) if system == "mysql" else found).as_stated(stated)


def row_of(table: DatasetRef, known: Catalog) -> Value:
    """A whole row, with the table's columns if another source has listed them."""
    if (columns := columns_of(table, known)) is None:
        return copy_of(ColumnRef(table))
    return copy_of(ColumnRef(table), record_of(Member(name, Shape(kind)) for name, kind in columns.items()))


def _option(url: str, names: str) -> str | None:
    match = re.search(rf"[?&;](?:{names})=([\w$-]+)", url, re.IGNORECASE)
    return match[1] if match else None
