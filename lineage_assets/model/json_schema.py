"""JSON Schema, as topics and OpenAPI documents use it. Nothing is ever fetched."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any
from urllib.parse import unquote

from lineage_assets.model.errors import LineageError
from lineage_assets.model.record import (
    DEEPEST,
    UNKNOWN,
    UNOPENED,
    Budget,
    Member,
    Shape,
    array_of,
    merged,
    record_of,
    union_of,
)

Load = Callable[[str, str], tuple[str, Any] | None]
"""Takes the name of a document and a reference in it. Gives the name and content of the one meant."""

_LONGEST_CHAIN = 100
_INSIDE = 0
"""Among the ids of the schemas above one, marks the step into a property."""


class Schemas:
    def __init__(self, name: str, document: Any, load: Load, deepest: int = DEEPEST) -> None:
        self._name = name
        self._documents = {name: document}
        self._load = load
        self._deepest = deepest
        self._budget = Budget(name)
        self.unfollowed: dict[str, None] = {}
        """The references to documents that are not at hand."""

    def shape(self, node: Any, within: str | None = None) -> Shape:
        self._budget = Budget(self._name)
        return self._shape(node, within or self._name, 0, ())

    def resolved(self, node: Any, within: str) -> tuple[Any, str]:
        """What a chain of references leads to, and its document. None if that is not at hand."""
        for _ in range(_LONGEST_CHAIN):
            if not isinstance(node, Mapping) or not isinstance(node.get("$ref"), str):
                return node, within
            node, within = self._target(node["$ref"], within)
        raise LineageError(f"{within}: a $ref leads back to itself")

    def _target(self, reference: str, within: str) -> tuple[Any, str]:
        address, _, pointer = reference.partition("#")
        root = self._documents[within]
        if address and not (isinstance(root, Mapping) and root.get("$id") == address):
            if (found := self._load(within, address)) is None:
                self.unfollowed[address.partition("?")[0].rpartition("@")[2]] = None
                return None, within
            within = found[0]
            root = self._documents.setdefault(*found)
        if pointer and not pointer.startswith("/"):
            self.unfollowed[f"#{pointer}"] = None
            return None, within
        try:
            for step in unquote(pointer).split("/")[1:]:
                key = step.replace("~1", "/").replace("~0", "~")
                root = root[int(key)] if isinstance(root, list) else root[key]
        except (LookupError, TypeError, ValueError):
            raise LineageError(f"{within}: the $ref to #{pointer} leads nowhere") from None
        return root, within

    def _shape(self, node: Any, within: str, depth: int, above: tuple[int, ...]) -> Shape:
        self._budget.spend()
        if not isinstance(node, Mapping):
            return UNKNOWN if node is None else Shape()
        if id(node) in above:
            return UNOPENED
        if len(above) > _LONGEST_CHAIN:
            raise LineageError(f"{within}: a schema is nested more than {_LONGEST_CHAIN} levels deep")
        above = (*above, id(node))
        opened_at = len(above) - above[::-1].index(_INSIDE) if _INSIDE in above else 0
        parts = []
        if isinstance(node.get("$ref"), str):
            parts.append(self._shape(*self._target(node["$ref"], within), depth, above))
        # A parent that lists its children, each of which extends it, adds nothing the second time.
        for part in _listed(node.get("allOf")):
            if id(self.resolved(part, within)[0]) not in above[opened_at:]:
                parts.append(self._shape(part, within, depth, above))
        parts.append(self._own(node, within, depth, above))
        choices = [*_listed(node.get("oneOf")), *_listed(node.get("anyOf"))]
        if choices:
            shapes = [self._shape(choice, within, depth, above) for choice in choices]
            parts.append(union_of([shape for shape in shapes if shape != Shape()] or [Shape()]))
        parts += [self._shape(node[key], within, depth, above) for key in ("then", "else") if key in node]
        return _combined(parts, bare_object=node.get("type") == "object")

    def _own(self, node: Mapping[str, Any], within: str, depth: int, above: tuple[int, ...]) -> Shape:
        types = [name or "null" for name in _listed(node.get("type")) if isinstance(name, str | None)]
        if isinstance(properties := node.get("properties"), Mapping):
            if depth >= self._deepest:
                return UNOPENED
            below = (*above, _INSIDE)
            members = (
                Member(name, self._shape(inner, within, depth + 1, below), self._description(inner, within))
                for name, inner in properties.items()
                if not (isinstance(inner, Mapping) and inner.get("writeOnly") in (True, "true"))
            )
            more = node.get("additionalProperties") not in (None, False, "false")
            return record_of(members, not more and "patternProperties" not in node)
        if "array" in types or "items" in node:
            return array_of(self._shape(node.get("items", True), within, depth, above))
        detail = f"({node['format']})" if isinstance(node.get("format"), str) else ""
        plain = [Shape(name + detail * (name != "null")) for name in types if name != "object"]
        return union_of(plain) if plain and plain != [Shape("null")] * ("object" in types) else Shape()

    def _description(self, node: Any, within: str) -> str | None:
        for place in (node, self.resolved(node, within)[0]):
            if isinstance(place, Mapping) and isinstance(place.get("description"), str):
                return str(place["description"]).strip()
        return None


def _combined(parts: list[Shape], bare_object: bool) -> Shape:
    records = [part for part in parts if part.members is not None]
    if len(records) > 1:
        return merged(records)
    said = records or [part for part in parts if part.type]
    return said[0] if said else replace(UNOPENED, type="object") if bare_object else Shape()


def _listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [] if value is None else [value]
