"""The `schema` argument of `analyze_sql` as a catalog."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

from lineage_assets.model.catalog import Table
from lineage_assets.model.errors import LineageError
from lineage_assets.model.names import DatasetRef, split_name

_SHAPE = 'It should look like {"db.schema.table": {"column": "TYPE"}}.'


class SchemaCatalog:
    """Looks closely only at the tables that a query names, so each call can pass a whole warehouse."""

    def __init__(self, schema: Mapping[str, Any]) -> None:
        if not isinstance(schema, Mapping) or not _all_text(schema):
            raise LineageError(f"The schema is not a mapping of table names. {_SHAPE}")
        self._schema = (
            dict(_flattened(schema, "")) if _is_nested(next(iter(schema.values()), None)) else schema
        )
        self._names = list(self._schema)
        self._text = (
            ("\0".join(self._names) + "\0").lower().replace('"', "").replace("`", "").replace("]", "")
        )

    def tables(self) -> list[Table]:
        return [self._table(name) for name in self._names]

    def tables_named(self, name: str) -> Sequence[Table]:
        tables, at = [], -1
        while name and (at := self._text.find(f"{name}\0", at + 1)) >= 0:
            if at == 0 or self._text[at - 1] in "\0.[":
                tables.append(self._table(self._names[self._text.count("\0", 0, at)]))
        return tables

    def _table(self, name: str) -> Table:
        parts, columns = split_name(name), self._schema[name]
        if isinstance(columns, list | tuple) and _all_text(columns):
            columns = dict.fromkeys(columns)
        if columns is not None and not (isinstance(columns, Mapping) and _all_text(columns)):
            raise LineageError(
                f"The columns of {name} in the schema are not a mapping of names to types. {_SHAPE}"
            )
        if columns and _is_nested(columns):
            raise LineageError(f"The schema mixes dotted names with nested ones at {name}. {_SHAPE}")
        types = {column: None if kind is None else str(kind) for column, kind in (columns or {}).items()}
        return Table(parts, DatasetRef(".".join(parts)), types or None)


def catalog_in(document: Any) -> SchemaCatalog:
    """Of a JSON schema or a dbt catalog. Raises LineageError now for any table of the wrong shape."""
    is_dbt = isinstance(document, dict) and "nodes" in document and "metadata" in document
    catalog = SchemaCatalog(_from_dbt_catalog(document) if is_dbt else document)
    catalog.tables()
    return catalog


def _from_dbt_catalog(document: Mapping[str, Any]) -> dict[str, dict[str, str | None]]:
    schema = {}
    try:
        for table in (*document["nodes"].values(), *(document.get("sources") or {}).values()):
            name = ".".join(
                filter(None, (table["metadata"].get(key) for key in ("database", "schema", "name")))
            )
            columns = sorted(table["columns"].values(), key=lambda column: column["index"])
            # BigQuery's catalog also lists each field of a struct, as `column.field`.
            schema[name] = {
                c["name"]: c.get("type")
                for c in columns
                if c["name"].partition(".")[0] == c["name"]
                or c["name"].partition(".")[0] not in table["columns"]
            }
    except (KeyError, TypeError, AttributeError):
        raise LineageError("It is not a dbt catalog. Give the catalog.json of `dbt docs generate`.") from None
    return schema


def _all_text(names: Iterable[object]) -> bool:
    return all(issubclass(kind, str) for kind in set(map(type, names)))


def _is_nested(value: object) -> bool:
    return isinstance(value, Mapping) and isinstance(next(iter(value.values()), None), Mapping | list)


def _flattened(schema: Mapping[str, Any], prefix: str) -> Iterator[tuple[str, Any]]:
    """`{"db": {"sales": {"orders": {...}}}}` also works."""
    for name, value in schema.items():
        if _is_nested(value):
            yield from _flattened(value, f"{prefix}{name}.")
        else:
            yield f"{prefix}{name}", value
