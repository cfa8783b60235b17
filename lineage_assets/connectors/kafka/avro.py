"""Avro schemas."""

from collections.abc import Iterator, Mapping
from typing import Any

from lineage_assets.model.errors import LineageError
from lineage_assets.model.record import (
    DEEPEST,
    UNOPENED,
    Budget,
    Member,
    Shape,
    array_of,
    record_of,
    union_of,
)

_PRIMITIVES = frozenset(("null", "boolean", "int", "long", "float", "double", "bytes", "string"))
_NAMED = ("record", "error", "enum", "fixed")

Types = Mapping[str, Mapping[str, Any]]


def named_types(node: Any, space: str = "") -> Iterator[tuple[str, Mapping[str, Any]]]:
    """Every record, enum and fixed that a schema defines, under its full name."""
    if isinstance(node, list):
        for choice in node:
            yield from named_types(choice, space)
    elif isinstance(node, Mapping):
        if node.get("type") in _NAMED:
            name = _full_name(node, space)
            yield name, node
            space = name.rpartition(".")[0]
        fields = node.get("fields")
        inner = [f.get("type") for f in fields if isinstance(f, Mapping)] if isinstance(fields, list) else []
        yield from named_types([*inner, node.get("type"), node.get("items"), node.get("values")], space)


class AvroReader:
    def __init__(self, types: Types, place: str) -> None:
        self._types = types
        self._place = place
        self._budget = Budget(place)
        self.used: set[str] = set()
        """The full names that were referred to."""

    def shape(self, node: Any, space: str = "", above: tuple[str, ...] = ()) -> Shape:
        self._budget.spend()
        if isinstance(node, list):
            return union_of([self.shape(choice, space, above) for choice in node])
        if isinstance(node, str):
            return Shape(node) if node in _PRIMITIVES else self._named(node, space, above)
        if not isinstance(node, Mapping) or "type" not in node:
            raise LineageError(f"{self._place}: a field or schema has no `type`")
        kind = node["type"]
        if kind in ("record", "error"):
            return self._record(node, _full_name(node, space), above)
        if kind == "array":
            return array_of(self.shape(node.get("items"), space, above))
        if kind == "map":
            return Shape(f"map<string, {self.shape(node.get('values'), space, above).type}>")
        if node.get("logicalType") == "decimal":
            return Shape(f"decimal({node.get('precision')}, {node.get('scale', 0)})")
        if "logicalType" in node or kind in _NAMED:
            return Shape(str(node.get("logicalType", kind)))
        return self.shape(kind, space, above)

    def _named(self, name: str, space: str, above: tuple[str, ...]) -> Shape:
        for full in (f"{space}.{name}", name):
            if full in self._types:
                self.used.add(full)
                node = {**self._types[full], "name": full, "namespace": ""}
                return self.shape(node, "", above)
        raise LineageError(f"{self._place}: the type {name} is not defined; add the schema that defines it")

    def _record(self, node: Mapping[str, Any], name: str, above: tuple[str, ...]) -> Shape:
        if name in above or len(above) >= DEEPEST:
            return UNOPENED
        fields = node.get("fields")
        if not isinstance(fields, list) or not all(isinstance(f, Mapping) and "name" in f for f in fields):
            raise LineageError(f"{self._place}: the record {name} needs `fields`, each with a `name`")
        space = name.rpartition(".")[0]
        return record_of(
            Member(
                str(field["name"]),
                self.shape(field.get("type"), space, (*above, name)),
                str(field["doc"]) if field.get("doc") else None,
            )
            for field in fields
        )


def _full_name(node: Mapping[str, Any], space: str) -> str:
    name, space = str(node.get("name", "")), node.get("namespace", space)
    return name if "." in name or not space else f"{space}.{name}"
