"""Turns a stored event back into the client's objects, which its filters, tags and transports need."""

from collections.abc import Callable
from functools import cache
from inspect import isclass, ismodule
from typing import Any, get_args, get_origin, get_type_hints

import attr
from openlineage.client import event_v2, facet_v2
from openlineage.client.serde import Serde

Json = dict[str, Any]
Event = event_v2.RunEvent | event_v2.DatasetEvent


def to_event(document: Json) -> Event:
    """With every facet as the client's class, as transformers and most transports expect."""
    holders = [document.get(name, {}) for name in ("run", "job", "dataset")]
    for holder in (*holders, *document.get("inputs", ()), *document.get("outputs", ())):
        for group in ("facets", "inputFacets", "outputFacets"):
            for name, facet in holder.get(group, {}).items():
                holder[group][name] = _typed_facet(facet)
    event: Event = _builder(event_v2.RunEvent if "run" in document else event_v2.DatasetEvent)(document)
    return event


def to_shallow_event(document: Json) -> Event:
    """Only what the client's filters and tags touch becomes an object. The rest costs nothing."""
    if "run" not in document:
        return to_event(document)
    facets = document["run"]["facets"]
    if "tags" in facets:
        facets["tags"] = _typed_facet(facets["tags"])
    event: event_v2.RunEvent = _builder(event_v2.RunEvent)({**document, "inputs": [], "outputs": []})
    event.inputs, event.outputs = document["inputs"], document["outputs"]
    return event


def to_document(event: Any) -> Json:
    """The same JSON as the client would make of an event, without its slow walk over plain values."""
    document = _fields(event)
    for name in document.keys() & {"run", "job"}:
        holder = document[name] = _fields(document[name])
        holder["facets"] = {key: _plain(facet) for key, facet in holder.get("facets", {}).items()}
    for name in document.keys() & {"inputs", "outputs"}:
        # The HTTP transport searches lists for nulls, which ours never hold, and leaves tuples alone.
        document[name] = tuple(map(_plain, document[name]))
    return {name: _plain(value) for name, value in document.items()}


def _fields(value: Any) -> Json:
    return attr.asdict(value, recurse=False)


def _plain(value: Any) -> Any:
    return Serde.to_dict(value) if hasattr(value, "__attrs_attrs__") else value


def _typed_facet(facet: Json) -> object:
    kind = _facet_classes().get(facet["_schemaURL"].rpartition("/")[2])
    if kind is None:
        return facet
    typed = _builder(kind)(facet)
    typed._schemaURL = facet["_schemaURL"]  # The version that we wrote, whichever the client knows.
    return typed


@cache
def _facet_classes() -> dict[str, type]:
    modules = filter(ismodule, vars(facet_v2).values())
    return {
        name: kind
        for module in modules
        for name, kind in vars(module).items()
        if isclass(kind) and attr.has(kind)
    }


@cache
def _builder(kind: Any) -> Callable[[Any], Any]:
    """A function from JSON to a value of the annotated type."""
    origin, arguments = get_origin(kind), get_args(kind)
    if origin is list:
        return lambda items: [_builder(arguments[0])(item) for item in items]
    if origin is dict:
        if isinstance(arguments[1], type) and issubclass(arguments[1], facet_v2.BaseFacet):
            return dict
        return lambda items: {name: _builder(arguments[1])(item) for name, item in items.items()}
    if type(None) in arguments:
        return _builder(arguments[0])
    if attr.has(kind):
        return _object_builder(kind)
    return lambda value: kind(value) if kind is event_v2.RunState else value


def _object_builder(kind: Any) -> Callable[[Json], Any]:
    hints = get_type_hints(kind)
    fields = {field.name: field for field in attr.fields(kind)}

    def build(document: Json) -> Any:
        given = {
            fields[name].alias: _builder(hints[name])(value)
            for name, value in document.items()
            if name in fields and fields[name].init
        }
        value = kind(**given)
        further = {name: item for name, item in document.items() if name not in fields}
        return value.with_additional_properties(**further) if further else value

    return build
