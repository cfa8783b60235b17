"""W3C PROV in the shape of PROV-JSONLD. Its context is inside it, so reading it needs no network."""

from collections.abc import Iterable, Iterator
from typing import IO

from lineage_assets.exports.contents import Contents, Entry, Exported, inputs_without_edges
from lineage_assets.exports.flows import Flow, flows, flows_by_column, gap_sentences, gaps_by_column
from lineage_assets.exports.identity import URN, encoded, job_name, node_id, work_id
from lineage_assets.exports.json_lists import write_lists
from lineage_assets.model.definition import Definition
from lineage_assets.model.document import Json


def _to(name: str) -> Json:
    return {"@id": name, "@type": "@id"}


def _qualifying(kind: str, subject: str, **more: Json) -> Json:
    reverse = {"@reverse": f"prov:qualified{kind}", "@type": "@id"}
    return {"@id": f"prov:{kind}", "@context": {subject: reverse, **more}}


_CONTEXT = {
    "@version": 1.1,
    "prov": "http://www.w3.org/ns/prov#",
    "dcterms": "http://purl.org/dc/terms/",
    "lineage": f"{URN}term:",
    **{prefix: f"{URN}{prefix}:" for prefix in ("dataset", "column", "job", "owner")},
    **{kind: {"@id": f"prov:{kind}"} for kind in ("Entity", "Activity", "Agent")},
    **{role: _to(f"prov:{role}") for role in ("entity", "activity", "agent")},
    "label": {"@id": "http://www.w3.org/2000/01/rdf-schema#label"},
    "Usage": _qualifying("Usage", "activity"),
    "Generation": _qualifying("Generation", "entity"),
    "Attribution": _qualifying("Attribution", "entity"),
    "Derivation": _qualifying(
        "Derivation", "generatedEntity", usedEntity=_to("prov:entity"), activity=_to("prov:hadActivity")
    ),
}


def write_prov(graph: Exported, out: IO[str]) -> None:
    write_lists({"@context": _CONTEXT}, {"@graph": _statements(Contents(graph))}, out)


def _statements(contents: Contents) -> Iterator[Json]:
    owners: set[str] = set()
    for definition in contents.unplaced:
        yield from _work(definition)
    for entry in contents.entries():
        owners.update(entry.dataset.owners)
        yield from _entities(entry)
        for definition in entry.definitions:
            yield from _work(definition)
    for owner in sorted(owners):
        yield {"@type": "Agent", "@id": f"owner:{encoded(owner)}", "label": [owner]}


def _entities(entry: Entry) -> Iterator[Json]:
    dataset, own = entry.dataset, node_id(entry.dataset.ref)
    fed, gaps = flows_by_column(entry.definitions), gaps_by_column(entry.definitions)
    bare = [node_id(ref) for definition in entry.definitions for ref in inputs_without_edges(definition)]
    yield {
        **_entity(own, dataset.ref.name, dataset.description, [*_sources(fed.get(None, ())), *bare]),
        **_terms(kind=dataset.kind.value, namespace=dataset.ref.namespace, system=dataset.system),
        **_terms(tag=list(dataset.tags), gap=gaps.get(None)),
    }
    for owner in dataset.owners:
        yield {"@type": "Attribution", "entity": own, "agent": f"owner:{encoded(owner)}"}
    for field in dataset.fields:
        sources = _sources(fed.get(field.name, ()))
        yield {
            **_entity(node_id(dataset.ref, field.name), field.name, field.description, sources),
            "dcterms:isPartOf": [{"@id": own}],
            **_terms(kind="column", dataType=field.type, tag=list(field.tags), gap=gaps.get(field.name)),
        }


def _sources(found: Iterable[Flow]) -> list[str]:
    """The short form has no room for a mark, so a guess has only the qualified one."""
    return [node_id(*flow.edge.source[:2]) for flow in found if not flow.is_inferred]


def _entity(own: str, name: str, description: str | None, sources: Iterable[str]) -> Json:
    entity: Json = {"@type": "Entity", "@id": own, "label": [name]}
    if description:
        entity["dcterms:description"] = [description]
    if derived := [{"@id": source} for source in dict.fromkeys(sources)]:
        entity["prov:wasDerivedFrom"] = derived
    return entity


def _work(definition: Definition) -> Iterator[Json]:
    own, dataset = work_id(definition), definition.dataset
    yield {
        "@type": "Activity",
        "@id": own,
        "label": [job_name(definition)],
        **_terms(origin=definition.basis.origin.value, file=definition.file, code=definition.code),
        **_terms(gap=gap_sentences([definition])),
    }
    used = [node_id(ref) for ref in definition.inputs]
    if dataset is None:
        used += [node_id(*flow.edge.source[:2]) for flow in flows([definition])]
    yield from ({"@type": "Usage", "activity": own, "entity": one} for one in dict.fromkeys(used))
    if dataset is None:
        return
    yield {"@type": "Generation", "entity": node_id(dataset), "activity": own}
    for flow in flows([definition]):
        edge = flow.edge
        yield {
            "@type": "Derivation",
            "generatedEntity": node_id(dataset, edge.column),
            "usedEntity": node_id(*edge.source[:2]),
            "activity": own,
            **_terms(
                type=edge.subtype.type,
                subtype=edge.subtype.value,
                origin=flow.origin.value,
                logic=flow.logic,
                masking="true" * edge.masking,
                sourcePath=".".join(edge.source.path),
                targetPath=".".join(edge.path),
            ),
        }


def _terms(**values: str | list[str] | None) -> Json:
    return {f"lineage:{key}": [v] if isinstance(v, str) else v for key, v in values.items() if v}
