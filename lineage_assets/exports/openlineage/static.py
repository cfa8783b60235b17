"""A graph as OpenLineage's static lineage: an event for each dataset and each job, and no runs."""

import json
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import datetime
from typing import IO

from lineage_assets.exports.contents import Contents, Exported, pages
from lineage_assets.exports.flows import flows
from lineage_assets.exports.identity import job_name
from lineage_assets.exports.openlineage.columns import column_lineage
from lineage_assets.exports.openlineage.datasets import Measures
from lineage_assets.exports.openlineage.events import dataset_event, job_description, sql_facet
from lineage_assets.exports.openlineage.spec import Json, envelope, identity, known, own_job_facet
from lineage_assets.model.dataset import Job
from lineage_assets.model.definition import Definition, Edge, EdgeKind
from lineage_assets.model.names import DatasetRef

_NAMESPACE = "lineage-assets"


def write_openlineage(graph: Exported, out: IO[str]) -> None:
    """One event to a line, as OpenLineage's file transport writes them."""
    out.writelines(json.dumps(event) + "\n" for event in _events(Contents(graph), graph.last_report()))


def _events(contents: Contents, at: datetime) -> Iterator[Json]:
    outputs: defaultdict[str, list[DatasetRef]] = defaultdict(list)
    for dataset, definitions in contents.entries():
        yield dataset_event(at, dataset, Measures())
        for definition in definitions:
            outputs[job_name(definition)].append(dataset.ref)
    jobs = {job.name: job for job in contents.graph.jobs()}
    unplaced = _by_job(contents.unplaced)
    # A consumer keeps only a job's last event, so that one event has all its outputs.
    for names in pages(sorted({*outputs, *unplaced})):
        written = _by_job(contents.graph.writers(dict.fromkeys(r for name in names for r in outputs[name])))
        for name in names:
            yield _job_event(jobs.get(name) or Job(name), [*unplaced[name], *written[name]], at)


def _by_job(definitions: Sequence[Definition]) -> defaultdict[str, list[Definition]]:
    found = defaultdict(list)
    for definition in definitions:
        found[job_name(definition)].append(definition)
    return found


def _job_event(job: Job, definitions: Sequence[Definition], at: datetime) -> Json:
    facets = {**job_description(job), **known(sql=sql_facet(definitions))}
    gaps = [
        known(kind=gap.kind.value, message=gap.message, target=_end(one.dataset, gap.column))
        | known(file=one.file, line=gap.line)
        for one in definitions
        for gap in one.gaps
    ]
    others = [
        known(source=_end(*edge.source[:2]), target=_end(definition.dataset, edge.column))
        | known(type=edge.subtype.type, subtype=edge.subtype.value, origin=flow.origin.value)
        for flow in flows(definitions)
        for edge, definition, _ in [flow]
        if not (definition.dataset and _fits_column_lineage(edge))
    ]
    if gaps or others:
        facets["lineageAssets_limits"] = own_job_facet(gaps=gaps, otherEdges=others)
    return {
        **envelope("JobEvent", at),
        "job": {"namespace": _NAMESPACE, "name": job.name, "facets": facets},
        "inputs": [identity(ref) for ref in dict.fromkeys(ref for one in definitions for ref in one.inputs)],
        "outputs": [
            {**identity(one.dataset), "facets": known(columnLineage=column_lineage([_stated(one)]))}
            for one in definitions
            if one.dataset
        ],
    }


def _stated(definition: Definition) -> Definition:
    """With the edges that every other format has."""
    return replace(definition, edges=tuple(edge for edge in definition.edges if not edge.implied))


def _fits_column_lineage(edge: Edge) -> bool:
    return edge.source.column is not None and (edge.column is not None or edge.subtype.kind is EdgeKind.ROWS)


def _end(dataset: DatasetRef | None, column: str | None) -> Json | None:
    return None if dataset is None else {**identity(dataset), **known(field=column)}
