"""The words of a transport's configuration, which the client knows in lower case only."""

from collections.abc import Collection
from typing import Any

from openlineage.client.transport import get_default_factory

# The client's other names for these are those of classes, which have dots.
_AUTH_TYPES = ("api_key", "jwt", "oauth2")


def respelled(transport: Any) -> Any:
    """`type: HTTP` is `type: http`. Raises ValueError for a type that is neither known nor a class."""
    if not isinstance(transport, dict):
        return transport
    found = dict(transport)
    if found.get("type"):
        found["type"] = _known(found["type"], get_default_factory().transports, "transport")
    if isinstance(auth := found.get("auth"), dict) and auth.get("type"):
        found["auth"] = {**auth, "type": _known(auth["type"], _AUTH_TYPES, "auth")}
    if isinstance(found.get("compression"), str):
        found["compression"] = found["compression"].strip().lower()
    if "transport" in found:
        found["transport"] = respelled(found["transport"])
    if isinstance(children := found.get("transports"), dict):
        found["transports"] = {name: respelled(child) for name, child in children.items()}
    elif isinstance(children, list):
        found["transports"] = [respelled(child) for child in children]
    return found


def _known(given: object, names: Collection[str], what: str) -> str:
    text = str(given).strip()
    if text in names or "." in text:
        return text
    for name in names:
        if _bare(name) == _bare(text):
            return name
    raise ValueError(f"there is no {what} type {text!r}. Give one of {', '.join(sorted(names))}, or a class")


def _bare(name: str) -> str:
    return name.lower().replace("_", "").replace("-", "")
