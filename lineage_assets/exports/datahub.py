"""DataHub: metadata change proposals, as its `file` source reads them."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import IO
from urllib.parse import quote

from lineage_assets.exports.column_types import family_of
from lineage_assets.exports.contents import Contents, Entry, Exported
from lineage_assets.exports.flows import Flow, flows_by_input, gap_sentences
from lineage_assets.exports.json_lists import write_list
from lineage_assets.model.dataset import Dataset, Field
from lineage_assets.model.definition import Definition
from lineage_assets.model.document import Json
from lineage_assets.model.names import DatasetRef, is_location
from lineage_assets.model.source import digest_of

LINEAGE, PROPERTIES, SCHEMA = "upstreamLineage", "datasetProperties", "schemaMetadata"
OURS = "lineage-assets"
"""The hash of our schemas, and the start of our custom properties. Alone, it marks properties all ours."""
_GUESS = 0.5
_PLATFORMS = {"postgresql": "postgres", "sqlserver": "mssql", "gs": "gcs", "awsathena": "athena"}
_TYPES = {"STRING": "String", "NUMBER": "Number", "BOOLEAN": "Boolean", "DATE": "Date", "TIMESTAMP": "Time"}
_RESERVED = re.compile("[,()\u241f]")
_STAMP = {"time": 0, "actor": "urn:li:corpuser:unknown"}


def write_datahub(graph: Exported, out: IO[str]) -> None:
    write_list(proposals(Contents(graph)), out)
    out.write("\n")


def proposals(contents: Contents) -> Iterator[Json]:
    urns = _urns(contents.names)
    for entry in contents.entries():
        dataset, urn = entry.dataset, urns[entry.dataset.ref]
        yield proposal(urn, PROPERTIES, _properties(entry))
        if dataset.fields:
            yield proposal(urn, SCHEMA, _schema(dataset))
        if entry.definitions:
            yield proposal(urn, LINEAGE, _lineage(urn, entry.definitions, urns))


def proposal(urn: str, name: str, aspect: Json) -> Json:
    head = {"entityType": "dataset", "entityUrn": urn, "changeType": "UPSERT"}
    return {**head, "aspectName": name, "aspect": {"json": aspect}}


def _urns(refs: Sequence[DatasetRef]) -> dict[DatasetRef, str]:
    """As DataHub's own connectors name a dataset, unless two would then share a name."""
    plain = {ref: (_platform(ref), _name(ref)) for ref in refs}
    counts = Counter(plain.values())
    return {
        ref: f"urn:li:dataset:({platform},{_escaped(name)}{mark},PROD)"
        for ref, (platform, name) in plain.items()
        for mark in [f"~{digest_of(*ref)[:8]}" if counts[platform, name] > 1 else ""]
    }


def _platform(ref: DatasetRef) -> str:
    scheme = re.sub(r"[^a-z0-9_-]", "_", (ref.namespace or "").partition(":")[0].lower()) or "external"
    return f"urn:li:dataPlatform:{_PLATFORMS.get(scheme, scheme)}"


def _name(ref: DatasetRef) -> str:
    scheme, _, authority = (ref.namespace or "").partition("://")
    if is_location(ref) and authority:
        return f"{authority}/{ref.name.lstrip('/')}"
    return ref.name.lower() if scheme == "snowflake" else ref.name


def _escaped(text: str) -> str:
    return _RESERVED.sub(lambda found: quote(found[0]), text)


def _properties(entry: Entry) -> Json:
    dataset = entry.dataset
    facts = {
        "namespace": dataset.ref.namespace,
        "kind": dataset.kind.value,
        "owners": ", ".join(dataset.owners),
        "tags": ", ".join(dataset.tags),
        **_numbered("gap", gap_sentences(entry.definitions)),
    }
    given = _given(qualifiedName=dataset.ref.name, description=dataset.description)
    custom = {f"{OURS} {key}": value for key, value in facts.items() if value}
    return {**given, "customProperties": {OURS: "described this dataset", **custom}}


def _schema(dataset: Dataset) -> Json:
    return {
        "schemaName": dataset.ref.name,
        "platform": _platform(dataset.ref),
        "version": 0,
        "hash": OURS,
        "platformSchema": {"com.linkedin.schema.OtherSchema": {"rawSchema": ""}},
        "fields": [_field(field) for field in dataset.fields],
    }


def _field(field: Field) -> Json:
    tags = [{"tag": f"urn:li:tag:{_escaped(tag)}"} for tag in field.tags]
    return {
        "fieldPath": field.name,
        "type": {"type": {f"com.linkedin.schema.{_TYPES.get(family_of(field.type), 'Null')}Type": {}}},
        "nativeDataType": field.type or "unknown",
        **_given(description=field.description, globalTags=tags and {"tags": tags}),
    }


def _lineage(urn: str, definitions: Sequence[Definition], urns: Mapping[DatasetRef, str]) -> Json:
    """An edge into a column is fine-grained lineage. One into the whole dataset is told on its upstream."""
    upstreams, fine = [], []
    for source, found in flows_by_input(definitions).items():
        told = _numbered("edge", (flow.sentence for flow in found if flow.edge.column is None))
        if found and all(flow.is_inferred for flow in found):
            told["origin"] = "inferred"
        upstreams.append(
            {"dataset": urns[source], "type": "TRANSFORMED", "auditStamp": _STAMP, "properties": told}
        )
        fine += [_fine(flow, urns[source], urn) for flow in found if flow.edge.column is not None]
    return {"upstreams": upstreams, "fineGrainedLineages": fine}


def _fine(flow: Flow, source: str, target: str) -> Json:
    column = flow.edge.source.column
    return {
        "upstreamType": "DATASET" if column is None else "FIELD_SET",
        "upstreams": [source if column is None else _field_urn(source, column)],
        "downstreamType": "FIELD",
        "downstreams": [_field_urn(target, flow.edge.column or "")],
        "transformOperation": flow.how,
        "confidenceScore": _GUESS if flow.is_inferred else 1.0,
    }


def _field_urn(dataset: str, column: str) -> str:
    return f"urn:li:schemaField:({dataset},{_escaped(column)})"


def _numbered(word: str, texts: Iterable[str]) -> dict[str, str]:
    return {f"{word} {number}": text for number, text in enumerate(texts, 1)}


def _given(**values: object) -> Json:
    return {key: value for key, value in values.items() if value}
