"""The public JSON form of lineage. Keys may be added to it, but never renamed or removed."""

from collections.abc import Iterable, Sequence
from datetime import timedelta
from typing import Any

from lineage_assets.model.dataset import Dataset, Job
from lineage_assets.model.definition import Definition, Logic, Subtype
from lineage_assets.model.names import ColumnRef, DatasetRef

FORMAT_VERSION = 1

Json = dict[str, Any]

_WORDS = {subtype: (subtype.type, subtype.value) for subtype in Subtype}


def to_document(definitions: Sequence[Definition], datasets: Iterable[Dataset], jobs: Iterable[Job]) -> Json:
    document: Json = {
        "format_version": FORMAT_VERSION,
        "datasets": _datasets(definitions, datasets),
        "jobs": [_job(job) for job in jobs],
        "definitions": [_definition(definition) for definition in definitions],
        "edges": [],
        "reads": [],
        "gaps": [],
    }
    for index, definition in enumerate(definitions):
        document["edges"] += _edges(definition, index)
        document["reads"] += _reads(definition, index)
        document["gaps"] += _gaps(definition, index)
    return document


def column_json(ref: ColumnRef) -> Json:
    return _column(ref.dataset, ref.column, ref.path)


def _column(dataset: DatasetRef | None, column: str | None, path: tuple[str, ...] = ()) -> Json:
    name, namespace = dataset or (None, None)
    found: Json = {"dataset": name, "namespace": namespace, "column": column}
    if path:
        found["path"] = list(path)
    return found


def _datasets(definitions: Iterable[Definition], datasets: Iterable[Dataset]) -> list[Json]:
    """Those that are described or written. A written one that nobody described lists what is written."""
    entries: dict[DatasetRef | None, Json] = {dataset.ref: _dataset(dataset) for dataset in datasets}
    for definition in definitions:
        if definition.dataset is None and not (definition.columns or definition.edges):
            continue
        name, namespace = definition.dataset or (None, None)
        entry = entries.setdefault(definition.dataset, {"name": name, "namespace": namespace, "columns": []})
        listed = {column["name"].lower() for column in entry["columns"]}
        entry["columns"] += [{"name": c.name} for c in definition.columns if c.name.lower() not in listed]
    return list(entries.values())


def _dataset(dataset: Dataset) -> Json:
    columns = [
        {"name": field.name, **_given(type=field.type, description=field.description, tags=list(field.tags))}
        for field in dataset.fields
    ]
    return {
        "name": dataset.ref.name,
        "namespace": dataset.ref.namespace,
        "columns": columns,
        "kind": dataset.kind.value,
        "complete": dataset.complete,
        **_given(
            aliases=[alias._asdict() for alias in dataset.aliases],
            system=dataset.system,
            description=dataset.description,
            owners=list(dataset.owners),
            tags=list(dataset.tags),
            max_age_seconds=_seconds(dataset.max_age),
            url=dataset.url,
            properties=dict(dataset.properties),
        ),
    }


def _job(job: Job) -> Json:
    return _given(
        name=job.name,
        system=job.system,
        description=job.description,
        owners=list(job.owners),
        schedule=job.schedule,
        max_duration_seconds=_seconds(job.max_duration),
        after=list(job.after),
        properties=dict(job.properties),
    )


def _seconds(span: timedelta | None) -> float | None:
    return None if span is None else span.total_seconds()


def _given(**values: Any) -> Json:
    return {key: value for key, value in values.items() if value}


def _definition(definition: Definition) -> Json:
    name, namespace = definition.dataset or (None, None)
    return {
        "dataset": name,
        "namespace": namespace,
        "job": definition.job,
        "origin": definition.basis.origin.value,
        "basis": definition.basis.value,
        "creates": definition.creates,
        "place": {"file": definition.file, "line": definition.line},
        "columns": [{"name": c.name, "line": c.line, **_logic(c.logic)} for c in definition.columns],
        "rows": _logic(definition.rows),
        "unnests": [_column(*edge.source) for edge in definition.edges if edge.implied],
        "dialect": definition.dialect,
        "code": definition.code,
        **_given(source=definition.source, variant=definition.variant, search_path=[*definition.search_path]),
    }


def _logic(logic: Logic) -> Json:
    steps = []
    for step in logic.steps:
        entry = {"code": step.code, "line": step.line, "fingerprint": step.fingerprint}
        if step.clause:
            entry["clause"] = step.clause.value
        steps.append(entry)
    return {"logic": steps, "fingerprint": logic.fingerprint}


def _edges(definition: Definition, index: int) -> list[Json]:
    origin = definition.basis.origin.value
    last_steps = {c.name: c.logic.steps[-1].code for c in definition.columns if c.logic.steps}
    edges = []
    for edge in definition.edges:
        if edge.implied:
            continue
        edge_type, subtype = _WORDS[edge.subtype]
        edges.append(
            {
                "source": _column(*edge.source),
                "target": _column(definition.dataset, edge.column, edge.path),
                "type": edge_type,
                "subtype": subtype,
                "masking": edge.masking,
                "logic": last_steps.get(edge.column) if edge.column else None,
                "origin": "inferred" if edge.inferred else origin,
                "job": definition.job,
                "place": {"file": definition.file, "line": edge.line},
                "definition": index,
            }
        )
    return edges


def _reads(definition: Definition, index: int) -> list[Json]:
    reads = []
    for read in definition.reads:
        entry = _column(*read)
        entry["job"] = definition.job
        entry["target"] = _column(definition.dataset, None)
        entry["definition"] = index
        reads.append(entry)
    return reads


def _gaps(definition: Definition, index: int) -> list[Json]:
    return [
        {
            "kind": gap.kind.value,
            "message": gap.message,
            "job": definition.job,
            "target": _column(definition.dataset, gap.column),
            "sources": [source._asdict() for source in gap.sources],
            "invalid": gap.invalid,
            "place": {"file": definition.file, "line": gap.line},
            "definition": index,
        }
        for gap in definition.gaps
    ]
