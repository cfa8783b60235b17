"""The compact form in which model values are kept in Dagster's event log and in the store.

It is keyed by field name and omits defaults. So a stored value keeps opening as long as a
field is never renamed, its default never changes, and each new field has a default.
"""

from typing import Any, TypeVar

from pydantic import TypeAdapter

T = TypeVar("T")

_ADAPTERS: dict[type, TypeAdapter[Any]] = {}


def encode(value: object) -> str:
    return _adapter(type(value)).dump_json(value, exclude_defaults=True).decode()


def decode(kind: type[T], text: str | bytes) -> T:
    """Raises ValueError if `text` is not an encoded `kind`."""
    value: T = _adapter(kind).validate_json(text)
    return value


def _adapter(kind: type) -> TypeAdapter[Any]:
    if kind not in _ADAPTERS:
        _ADAPTERS[kind] = TypeAdapter(kind)
    return _ADAPTERS[kind]
