"""What is known of a value's type: enough to expand `struct.*` and to name what UNNEST gives."""

import re
from dataclasses import dataclass
from functools import lru_cache

from sqlglot import exp
from sqlglot.errors import SqlglotError

from lineage_assets.sql.flow.trace import RESHAPED, Trace, field_of

_OPEN_TYPES = ("struct", "object", "variant", "json", "jsonb", "super", "array", "unknown")


@dataclass(frozen=True, slots=True)
class Shape:
    """Arrays are looked through. With no fields and no map, it is a scalar."""

    fields: tuple[str, ...] = ()
    is_map: bool = False
    in_array: bool = False


def shape_of(trace: Trace, dialect: str) -> Shape | None:
    """None where nothing is known."""
    stack: list[tuple[Trace, tuple[str, ...]]] = [(trace, ())]
    seen: set[Trace] = set()
    while stack:
        node, path = stack.pop()
        if node in seen:
            continue
        seen.add(node)
        if node.type and (shape := _declared(node.type, path, dialect)):
            return shape
        if node.member is not None:
            path = (node.member, *path)
        if node.fields is None:
            stack += [(item, path) for hop, item in reversed(node.inputs) if not hop & RESHAPED]
        elif not path:
            return Shape(tuple(node.fields)) if len(node.fields) == len(node.inputs) else None
        elif field := field_of(node, path[0]):
            stack.append((field, path[1:]))
    return None


def schema_fields(text: str) -> list[str]:
    """The names in `a INT, b DECIMAL(9, 2)`; none if the text is not such a list."""
    flat = text.strip()
    for _ in range(16):
        flat = re.sub(r"\([^()]*\)|<[^<>]*>", "", flat)
    items = [item.replace(":", " ").split() for item in flat.split(",")]
    return [item[0].strip('`"') for item in items] if all(len(item) > 1 for item in items) else []


@lru_cache(maxsize=1024)
def _declared(text: str, path: tuple[str, ...], dialect: str) -> Shape | None:
    if text.count("<") + text.count("(") > 1000:  # The parser has no limit of its own on nested types.
        return None
    try:
        kind: exp.Expr | None = exp.DataType.build(text, dialect=dialect)
    except (SqlglotError, ValueError, RecursionError):
        return None
    for name in path:
        kind = next(
            (f.args.get("kind") for f in _fields(_element(kind)) if f.name.lower() == name.lower()), None
        )
    element = _element(kind)
    if not isinstance(element, exp.DataType):
        return None
    fields = tuple(field.name for field in _fields(element))
    if not fields and element.is_type(*_OPEN_TYPES, exp.DataType.Type.USERDEFINED):
        return None
    return Shape(fields, element.is_type("map"), element is not kind)


def _element(kind: exp.Expr | None) -> exp.Expr | None:
    while isinstance(kind, exp.DataType) and kind.is_type("array") and kind.expressions:
        kind = kind.expressions[0]
    return kind


def _fields(kind: exp.Expr | None) -> list[exp.ColumnDef]:
    return [item for item in kind.expressions if isinstance(item, exp.ColumnDef)] if kind else []
