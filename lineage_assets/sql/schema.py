"""The `schema` argument of `analyze_sql` as a catalog."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from lineage_assets.model.catalog import Table
from lineage_assets.model.errors import LineageError
from lineage_assets.model.names import DatasetRef, split_name

_SHAPE = 'It should look like {"db.schema.table": {"column": "TYPE"}}.'


class SchemaCatalog:
    """Looks closely only at the tables that a query names, so a whole warehouse can be passed with each call."""

    def __init__(self, schema: Mapping[str, Any]) -> None:
        if not isinstance(schema, Mapping) or not all(isinstance(name, str) for name in schema):
            raise LineageError(f"The schema is not a mapping of table names. {_SHAPE}")
        self._schema = (
            dict(_flattened(schema, "")) if _is_nested(next(iter(schema.values()), None)) else schema
        )
        self._names: dict[str, list[str]] = {}
        for name in self._schema:
            last = name.rpartition(".")[2]
            last = last if last[-1:] not in '"`]' else (split_name(name) or ("",))[-1]
            self._names.setdefault(last.lower(), []).append(name)

    def tables_named(self, name: str) -> Sequence[Table]:
        return [self._table(full_name) for full_name in self._names.get(name, ())]

    def _table(self, name: str) -> Table:
        parts, columns = split_name(name), self._schema[name]
        if isinstance(columns, list | tuple) and all(isinstance(column, str) for column in columns):
            columns = dict.fromkeys(columns)
        if columns is not None and not (
            isinstance(columns, Mapping) and all(isinstance(c, str) for c in columns)
        ):
            raise LineageError(
                f"The columns of {name} in the schema are not a mapping of names to types. {_SHAPE}"
            )
        if columns and _is_nested(columns):
            raise LineageError(f"The schema mixes dotted names with nested ones at {name}. {_SHAPE}")
        types = {column: None if kind is None else str(kind) for column, kind in (columns or {}).items()}
        return Table(parts, DatasetRef(".".join(parts)), types or None)


def _is_nested(value: object) -> bool:
    return isinstance(value, Mapping) and isinstance(next(iter(value.values()), None), Mapping | list)


def _flattened(schema: Mapping[str, Any], prefix: str) -> Iterator[tuple[str, Any]]:
    """`{"db": {"sales": {"orders": {...}}}}` also works."""
    for name, value in schema.items():
        if _is_nested(value):
            yield from _flattened(value, f"{prefix}{name}.")
        else:
            yield f"{prefix}{name}", value
