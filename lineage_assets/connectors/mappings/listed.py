"""Mappings kept as YAML. The keys are the words that head a sheet's columns."""

from collections.abc import Iterator, Mapping
from typing import Any

from lineage_assets.connectors.mappings.entries import Entry, Side
from lineage_assets.connectors.mappings.headers import is_header, role_of, settled
from lineage_assets.model.errors import LineageError
from lineage_assets.model.yaml_text import Keys, YamlText

_LISTS = ("mappings", "mapping")
_COLUMNS = ("columns", "fields")
_REMARKS = ("name", "owner", "owners", "contract", "version", "type", "note", "notes", "comment", "comments")


def holds_mappings(value: Any) -> bool:
    first = value[0] if isinstance(value, list) and value else value
    if not isinstance(first, Mapping):
        return False
    return (
        bool(_key(first, _LISTS))
        or is_header(first)
        or bool(_key(first, _COLUMNS) and _key(first, ("target",)))
    )


def owners_of(value: Any) -> tuple[str, ...]:
    found = value.get(_key(value, ("owner", "owners"))) if isinstance(value, Mapping) else None
    return tuple(o for o in (found if isinstance(found, list) else [found]) if isinstance(o, str))


def entries_of(document: YamlText) -> Iterator[Entry]:
    value, keys = document.value, Keys()
    if isinstance(value, Mapping) and (key := _key(value, _LISTS)):
        value, keys = value[key], (key,)
    if isinstance(value, list):
        for at, item in enumerate(value):
            yield from _mapping(document, item, (*keys, at))
    else:
        yield from _mapping(document, value, keys)


def _mapping(document: YamlText, value: Any, keys: Keys) -> Iterator[Entry]:
    if not isinstance(value, Mapping):
        raise LineageError(f"{document.place(keys)}: a mapping needs `source`, `target` and `columns`")
    if not (key := _key(value, _COLUMNS)):
        yield _entry(document.line(keys), _cells(document, value, keys, None))
        return
    tables = _cells(document, {k: v for k, v in value.items() if k != key}, keys, "table")
    tables.pop("description", None)
    columns = value[key]
    if not isinstance(columns, Mapping | list):
        yield _entry(document.line(keys), tables)
        return
    for name, said in columns.items() if isinstance(columns, Mapping) else enumerate(columns):
        at = (*keys, key, name)
        own = _cells(document, said if isinstance(said, Mapping) else {"source": said}, at, "column")
        if isinstance(name, str):
            own["target_column"] = name
        elif "target_column" not in own:
            given = said.get("name") if isinstance(said, Mapping) else said
            if not isinstance(given, str):
                raise LineageError(f"{document.place(at)}: this column needs a `target`")
            own["target_column"] = given
        yield _entry(document.line(at), tables | own, carried="source_table" not in own)


def _cells(document: YamlText, value: Mapping[str, Any], keys: Keys, part: str | None) -> dict[str, str]:
    """`part` is what a bare `source` or `target` names here."""
    roles = [
        f"{role}_{part}" if part and role in ("source", "target") else role for role in map(role_of, value)
    ]
    cells = {}
    for role, (key, said) in zip(settled(roles), value.items(), strict=True):
        items = said if isinstance(said, list) else [said or ""]
        if role is None and key.lower() not in _REMARKS and not key.startswith("x-"):
            known = "source, target, columns, rule, description or notes"
            raise LineageError(f"{document.place((*keys, key))}: `{key}` is not known here; use {known}")
        if role and (role in cells or not all(isinstance(item, str) for item in items)):
            raise LineageError(
                f"{document.place((*keys, key))}: give `{key}` once, as text or a list of names"
            )
        if role:
            cells[role] = "\n".join(items).strip()
    return cells


def _entry(line: int, cells: Mapping[str, str], carried: bool = False) -> Entry:
    def side(name: str, carried: bool) -> Side:
        column, table, schema, database = (
            cells.get(f"{name}_{part}", "") for part in ("column", "table", "schema", "database")
        )
        return Side(column, table, schema, database, carried)

    return Entry(
        line,
        side("source", carried),
        side("target", False),
        cells.get("rule", ""),
        cells.get("description", ""),
    )


def _key(value: Mapping[str, Any], wanted: tuple[str, ...]) -> str:
    return next((key for key in value if key.lower() in wanted), "")
