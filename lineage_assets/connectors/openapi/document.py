"""What each operation of an OpenAPI 2 or 3 document returns."""

import re
from collections.abc import Iterator, Mapping
from typing import Any

from lineage_assets.model.dataset import Dataset, DatasetKind, Field
from lineage_assets.model.errors import LineageError
from lineage_assets.model.json_schema import Load, Schemas
from lineage_assets.model.names import DatasetRef, location_ref
from lineage_assets.model.record import UNKNOWN, Shape, union_of

_METHODS = ("get", "post", "put", "patch", "delete")
_DEEPEST = 3
"""Large APIs link every object to every other."""


class Api:
    def __init__(self, place: str, document: Any, load: Load) -> None:
        if not isinstance(document, Mapping) or not isinstance(document.get("paths") or {}, Mapping):
            raise LineageError(f"{place}: `paths` must be a mapping")
        self._place, self._document = place, document
        self._schemas = Schemas(place, document, load, _DEEPEST)
        self.unfollowed = self._schemas.unfollowed

    def datasets(self, url: str | None, namespace: str | None) -> Iterator[Dataset]:
        for path, given in _mapping(self._document.get("paths")).items():
            item, within = self._schemas.resolved(given, self._place)
            for method in _METHODS if path.startswith("/") else ():
                operation = _mapping(_mapping(item).get(method))
                if shape := self._response(operation, within):
                    ref = self._ref(url or self._server(operation, item), path, namespace)
                    name = ref.name if method == "get" else f"{method.upper()} {ref.name}"
                    yield _dataset(ref._replace(name=name), shape, operation)

    def _ref(self, server: str, path: str, namespace: str | None) -> DatasetRef:
        address = server.partition("?")[0].rstrip("/") + path
        if "://" in server:
            ref = location_ref(address)
        else:  # With no host, only its title keeps one API's /orders from another's.
            title = str(_mapping(self._document.get("info")).get("title") or "untitled")
            ref = DatasetRef(address.lstrip("/") or "/", "http:" + re.sub(r"\W+", "-", title.lower()))
        return ref._replace(namespace=namespace or ref.namespace)

    def _server(self, operation: Mapping[str, Any], item: Mapping[str, Any]) -> str:
        document = self._document
        if "swagger" in document:
            schemes = document.get("schemes")
            scheme = (
                schemes[0] if isinstance(schemes, list) and schemes and "https" not in schemes else "https"
            )
            host = f"{scheme}://{document['host']}" if document.get("host") else ""
            return f"{host}{document.get('basePath') or ''}"
        servers = operation.get("servers") or item.get("servers") or document.get("servers")
        server = _mapping(servers[0]) if isinstance(servers, list) and servers else {}
        variables = _mapping(server.get("variables"))
        return re.sub(
            r"\{([^{}]+)\}",
            lambda match: str(_mapping(variables.get(match[1])).get("default", match[0])),
            str(server.get("url") or ""),
        )

    def _response(self, operation: Mapping[str, Any], within: str) -> Shape | None:
        """All successful answers together. `default` counts only where it is the only answer."""
        responses = _mapping(operation.get("responses"))
        shapes = []
        for code in (code for code in responses if code.startswith("2") or [*responses] == ["default"]):
            response, home = self._schemas.resolved(responses[code], within)
            content = _mapping(_mapping(response).get("content"))
            media = next((content[kind] for kind in sorted(content, key=lambda k: "json" not in k)), response)
            if "schema" in _mapping(media):
                shape = self._schemas.shape(media["schema"], home)
                shapes.append(shape.item or shape)
            elif response is None or content:
                shapes.append(UNKNOWN)
        return union_of(shapes) if shapes else None


def _dataset(ref: DatasetRef, shape: Shape, operation: Mapping[str, Any]) -> Dataset:
    said = operation.get("summary") or operation.get("description")
    return Dataset(
        ref,
        DatasetKind.API,
        tuple(Field(member.name, member.shape.type, member.description) for member in shape.members or ()),
        shape.members is not None and shape.complete,
        system="openapi",
        description=str(said).strip() if said else None,
        tags=("deprecated",) if operation.get("deprecated") in (True, "true") else (),
    )


def _mapping(value: Any) -> Mapping[str, Any]:
    return value if isinstance(value, Mapping) else {}
