"""Apache Atlas: four types of our own, and entities for `POST /api/atlas/v2/entity/bulk`."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import IO

from lineage_assets.exports.contents import Contents, Exported
from lineage_assets.exports.flows import Flow, flows_by_column, gap_sentences, gaps_by_column
from lineage_assets.exports.identity import encoded, job_name, node_id, work_id
from lineage_assets.exports.json_lists import write_lists
from lineage_assets.model.definition import Definition
from lineage_assets.model.document import Json
from lineage_assets.model.names import DatasetRef
from lineage_assets.model.source import digest_of

_DATASET, _COLUMN = "lineage_assets_dataset", "lineage_assets_column"
_JOB, _DERIVATION = "lineage_assets_job", "lineage_assets_derivation"
_TEXT, _TEXTS = "string", "array<string>"


def _type(name: str, parent: str, **attributes: str) -> Json:
    definitions = [
        {"name": key, "typeName": kind, "cardinality": "LIST" if kind == _TEXTS else "SINGLE"}
        | {"isOptional": True, "isUnique": False, "isIndexable": False}
        for key, kind in attributes.items()
    ]
    return {"name": name, "superTypes": [parent], "typeVersion": "1.0", "attributeDefs": definitions}


TYPES: Json = {
    "entityDefs": [
        _type(_DATASET, "DataSet", kind=_TEXT, namespace=_TEXT, lineageTags=_TEXTS, gaps=_TEXTS),
        _type(_COLUMN, "DataSet", dataType=_TEXT, lineageTags=_TEXTS, gaps=_TEXTS),
        _type(_JOB, "Process", code=_TEXT, origin=_TEXT, edges=_TEXTS, gaps=_TEXTS),
        _type(_DERIVATION, "Process", expression=_TEXT, inferred="boolean", edges=_TEXTS),
    ],
    "relationshipDefs": [
        {
            "name": f"{_DATASET}_columns",
            "typeVersion": "1.0",
            "relationshipCategory": "COMPOSITION",
            "endDef1": {"type": _DATASET, "name": "columns", "isContainer": True, "cardinality": "SET"},
            "endDef2": {"type": _COLUMN, "name": "dataset", "isContainer": False, "cardinality": "SINGLE"},
            "propagateTags": "NONE",
        }
    ],
}


def write_atlas(graph: Exported, out: IO[str]) -> None:
    entities = Entities(Contents(graph), in_one_request=True)
    write_lists({"typeDefs": TYPES}, {"entities": chain(*entities.stages())}, out)


@dataclass(frozen=True, slots=True)
class Entities:
    contents: Contents
    in_one_request: bool
    """Atlas finds an entity of the same request by a negative guid, and a stored one by its name."""

    def stages(self) -> tuple[Iterator[Json], Iterator[Json], Iterator[Json]]:
        """Datasets, columns and processes. Each refers only to those before it."""
        return self._datasets(), self._columns(), self._processes()

    def _datasets(self) -> Iterator[Json]:
        for dataset, definitions in self.contents.entries():
            yield _entity(
                _DATASET,
                node_id(dataset.ref),
                dataset.ref.name,
                description=dataset.description,
                owner=", ".join(dataset.owners) or None,
                kind=dataset.kind.value,
                namespace=dataset.ref.namespace,
                lineageTags=list(dataset.tags),
                gaps=gap_sentences(definitions),
            )

    def _columns(self) -> Iterator[Json]:
        for dataset, definitions in self.contents.entries():
            gaps, parent = gaps_by_column(definitions), {"dataset": self._reference(dataset.ref, None)}
            for field in dataset.fields:
                yield _entity(
                    _COLUMN,
                    node_id(dataset.ref, field.name),
                    field.name,
                    description=field.description,
                    dataType=field.type,
                    lineageTags=list(field.tags),
                    gaps=gaps.get(field.name, []),
                ) | {"relationshipAttributes": parent}

    def _processes(self) -> Iterator[Json]:
        for definition in self.contents.graph.definitions():
            fed, dataset = flows_by_column([definition]), definition.dataset
            rest = fed.pop(None, []) if dataset else list(chain(*fed.values()))
            yield _entity(
                _JOB,
                work_id(definition),
                job_name(definition),
                inputs=[self._reference(ref, None) for ref in definition.inputs],
                outputs=[self._reference(dataset, None)] if dataset else [],
                code=definition.code,
                origin=definition.basis.origin.value,
                edges=[flow.sentence for flow in rest],
                gaps=gap_sentences([definition]),
            )
            if dataset:
                yield from (self._derivation(definition, dataset, name or "", fed[name]) for name in fed)

    def _derivation(self, work: Definition, dataset: DatasetRef, column: str, fed: Sequence[Flow]) -> Json:
        sources: Iterable[tuple[DatasetRef, str | None]] = dict.fromkeys(f.edge.source[:2] for f in fed)
        return _entity(
            _DERIVATION,
            f"{work_id(work)}/{encoded(column)}",
            f"{job_name(work)}: {column}",
            inputs=[self._reference(*source) for source in sources],
            outputs=[self._reference(dataset, column)],
            expression=fed[0].logic,
            inferred=any(flow.is_inferred for flow in fed),
            edges=[flow.sentence for flow in fed],
        )

    def _reference(self, dataset: DatasetRef, column: str | None) -> Json:
        kind, name = _DATASET if column is None else _COLUMN, node_id(dataset, column)
        if self.in_one_request:
            return {"typeName": kind, "guid": _guid(name)}
        return {"typeName": kind, "uniqueAttributes": {"qualifiedName": name}}


def _entity(kind: str, qualified: str, name: str, /, **attributes: object) -> Json:
    """An attribute that has no value is sent too, so that an earlier value does not stay."""
    attributes = {"qualifiedName": qualified, "name": name, **attributes}
    return {"typeName": kind, "guid": _guid(qualified), "attributes": attributes}


def _guid(name: str) -> str:
    return f"-{int(digest_of(name)[:15], 16) + 1}"
