"""Commands for Collibra's Import API, using only types that every Collibra comes with."""

from collections.abc import Iterable, Iterator, Sequence
from html import escape
from typing import IO

from lineage_assets.exports.contents import Contents, Entry, Exported, feeds_whole, inputs_without_edges
from lineage_assets.exports.flows import flows_by_column, gaps_by_column
from lineage_assets.exports.identity import shortened
from lineage_assets.exports.json_lists import write_list
from lineage_assets.model.dataset import Field
from lineage_assets.model.document import Json
from lineage_assets.model.names import DatasetRef

SOURCES = "00000000-0000-0000-0000-000000007069:SOURCE"
"""Data Element targets Data Element, seen from the target."""
_PART_OF = "00000000-0000-0000-0000-000000007042:TARGET"
"""Column is part of Table."""
_COMMUNITY = {"name": "Lineage"}
_DOMAIN = {"name": "Lineage assets", "community": _COMMUNITY}
_WHOLE = "(whole table)"
_LONGEST_NAME = 2000


def write_collibra(graph: Exported, out: IO[str]) -> None:
    write_list(commands(Contents(graph)), out)
    out.write("\n")


def commands(contents: Contents) -> Iterator[Json]:
    yield {"resourceType": "Community", "identifier": _COMMUNITY}
    yield {"resourceType": "Domain", "identifier": _DOMAIN, "type": {"name": "Physical Data Dictionary"}}
    for entry in contents.entries():
        yield from _assets(entry, entry.dataset.ref in contents.used_whole)


def sourcing(name: str, sources: Sequence[Json]) -> Json:
    """The command that changes only an asset's sources."""
    identifier = {"name": name, "domain": _DOMAIN}
    return {"resourceType": "Asset", "identifier": identifier, "relations": {SOURCES: list(sources)}}


def _assets(entry: Entry, is_used_whole: bool) -> Iterator[Json]:
    """Only columns can be linked, so one more column stands for the table where an edge needs that."""
    dataset, definitions = entry
    ref, fed, gaps = dataset.ref, flows_by_column(definitions), gaps_by_column(definitions)
    owners = [f"Owners: {', '.join(dataset.owners)}"] if dataset.owners else []
    table = _identifier(ref)
    notes = [*owners, *_tags(dataset.tags), *gaps.get(None, ())]
    yield _asset(table, "Table", ref.name, dataset.description, notes)
    fields: list[tuple[str | None, Field]] = [(field.name, field) for field in dataset.fields]
    if is_used_whole or any(map(feeds_whole, definitions)):
        fields.append((None, Field(_WHOLE)))
    for column, field in fields:
        found = fed.get(column, ())
        sources = [flow.edge.source[:2] for flow in found]
        if column is None:
            sources += [(source, None) for one in definitions for source in inputs_without_edges(one)]
        notes = [*(flow.sentence for flow in found), *gaps.get(column, ()), *_tags(field.tags)]
        asset = _asset(_column(ref, column), "Column", field.name, field.description, notes)
        asset["attributes"]["Technical Data Type"] = [{"value": field.type}] if field.type else []
        related = [_column(*source) for source in dict.fromkeys(sources)]
        yield asset | {"relations": {_PART_OF: [table], **({SOURCES: related} if related else {})}}


def _asset(identifier: Json, kind: str, shown: str, description: str | None, notes: Iterable[str]) -> Json:
    """Both attributes hold HTML."""
    return {
        "resourceType": "Asset",
        "identifier": identifier,
        "displayName": shortened(shown, _LONGEST_NAME),
        "type": {"name": kind},
        "attributes": {
            "Description": [{"value": escape(description)}] if description else [],
            "Note": [{"value": escape(note)} for note in notes],
        },
    }


def _tags(tags: Sequence[str]) -> list[str]:
    return [f"Tags: {', '.join(tags)}"] if tags else []


def _column(dataset: DatasetRef, column: str | None) -> Json:
    return _identifier(dataset, _WHOLE if column is None else _part(column).replace("(", "%28"))


def _identifier(dataset: DatasetRef, *column: str) -> Json:
    name = ">".join((_part(dataset.namespace or ""), _part(dataset.name), *column))
    return {"name": shortened(name, _LONGEST_NAME), "domain": _DOMAIN}


def _part(text: str) -> str:
    return text.replace("%", "%25").replace(">", "%3E")
