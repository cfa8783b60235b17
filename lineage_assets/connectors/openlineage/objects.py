"""Turns a stored event back into the client's objects, which its filters, tags and transports need."""

from collections.abc import Callable
from functools import cache
from inspect import isclass, ismodule
from typing import Any, get_args, get_origin, get_type_hints

import attr
from openlineage.client import event_v2, facet_v2

Json = dict[str, Any]


def to_event(document: Json, typed_datasets: bool) -> event_v2.RunEvent | event_v2.DatasetEvent:
    """Without `typed_datasets`, the facets of datasets stay plain mappings, which is much cheaper."""
    holders = [document[name] for name in ("run", "job") if name in document]
    if typed_datasets:
        holders += [*document.get("inputs", ()), *document.get("outputs", ()), document.get("dataset", {})]
    for holder in holders:
        for group in ("facets", "inputFacets", "outputFacets"):
            for name, facet in holder.get(group, {}).items():
                holder[group][name] = _typed_facet(facet)
    event: event_v2.RunEvent | event_v2.DatasetEvent
    event = _builder(event_v2.RunEvent if "run" in document else event_v2.DatasetEvent)(document)
    return event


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
