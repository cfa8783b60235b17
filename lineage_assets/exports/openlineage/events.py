"""Whole events."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum

from lineage_assets.exports.openlineage.columns import column_lineage
from lineage_assets.exports.openlineage.datasets import (
    Measures,
    assertions,
    dataset_facets,
    owners,
    symlinks,
    version_facets,
)
from lineage_assets.exports.openlineage.spec import VERSION, Json, envelope, facet, identity, known, timestamp
from lineage_assets.model.dataset import CheckResult, Dataset, Job
from lineage_assets.model.definition import Definition, Gap
from lineage_assets.model.lineage import Lineage
from lineage_assets.model.names import DatasetRef


class RunState(StrEnum):
    START = "START"
    COMPLETE = "COMPLETE"
    FAIL = "FAIL"
    ABORT = "ABORT"


@dataclass(frozen=True, slots=True)
class Engine:
    """What runs the jobs, and the namespace in which they are named."""

    name: str
    version: str
    namespace: str


@dataclass(frozen=True, slots=True)
class JobRun:
    """What all the events of one run share."""

    id: str
    job: Job
    kind: str
    engine: Engine
    parent: "JobRun | None" = None
    period: tuple[datetime, datetime] | None = None
    """The stretch of time that the run's data is about."""
    tags: tuple[tuple[str, str], ...] = ()


@dataclass(frozen=True, slots=True)
class Failure:
    message: str
    stack: str | None = None


@dataclass(frozen=True, slots=True)
class Work:
    """What a lineage puts in an event. It is the costly part, and every run of the same code can share it."""

    inputs: tuple[DatasetRef, ...]
    outputs: tuple[DatasetRef, ...]
    described: tuple[Json, ...]
    """The outputs, with their facets."""
    sql: Json | None
    errors: Json | None

    @classmethod
    def of(cls, lineage: Lineage) -> "Work":
        """Writing `lineage.datasets[0]`, and whatever else its definitions write."""
        definitions = lineage.definitions
        written = (definition.dataset for definition in definitions if definition.dataset)
        outputs = tuple(dict.fromkeys((lineage.datasets[0].ref, *written)))
        datasets = {dataset.ref: dataset for dataset in reversed(lineage.datasets)}
        return cls(
            tuple(dict.fromkeys(ref for definition in definitions for ref in definition.inputs)),
            outputs,
            tuple(_output(datasets.get(ref) or Dataset(ref), definitions) for ref in outputs),
            sql_facet(definitions),
            _extraction_errors(definitions) if lineage.gaps else None,
        )


def outline_event(
    run: JobRun,
    state: RunState,
    at: datetime,
    inputs: Sequence[DatasetRef] = (),
    outputs: Sequence[DatasetRef] = (),
    failure: Failure | None = None,
) -> Json:
    """An event that names its datasets and says nothing more about them."""
    event = {
        **envelope("RunEvent", at),
        "eventType": state.value,
        "run": {"runId": run.id, "facets": _run_facets(run)},
        "job": {"namespace": run.engine.namespace, "name": run.job.name, "facets": _job_facets(run)},
        "inputs": [identity(ref) for ref in inputs],
        "outputs": [identity(ref) for ref in outputs],
    }
    if failure:
        event["run"]["facets"]["errorMessage"] = facet(
            "ErrorMessageRunFacet",
            message=failure.message,
            programmingLanguage="python",
            stackTrace=failure.stack,
        )
    return event


def complete_event(
    run: JobRun,
    at: datetime,
    work: Work,
    measures: Measures,
    other_names: Mapping[DatasetRef, DatasetRef] | None = None,
) -> Json:
    """The end of a run. `measures` are of its first output.

    `other_names` holds the inputs that their writers name differently, which a consumer could not join.
    """
    event = outline_event(run, RunState.COMPLETE, at, work.inputs)
    for ref, entry in zip(work.inputs, event["inputs"], strict=True):
        if other_names and ref in other_names:
            entry["facets"] = {"symlinks": symlinks([other_names[ref]])}
    first, *rest = work.described
    event["outputs"] = [_measured(first, measures), *rest]
    event["job"]["facets"].update(known(sql=work.sql))
    event["run"]["facets"].update(known(extractionError=work.errors))
    return event


def checks_event(
    run: JobRun, at: datetime, dataset: DatasetRef, checks: Sequence[CheckResult], failure: Failure | None
) -> Json:
    """The end of a run that tested a dataset. It fails only if a test could not be run."""
    event = outline_event(run, RunState.FAIL if failure else RunState.COMPLETE, at, [dataset], (), failure)
    if checks:
        # The specification has it among the input facets, and dbt's integration among both kinds.
        found = {"dataQualityAssertions": assertions(checks)}
        event["inputs"][0].update(facets=found, inputFacets=found)
    return event


def dataset_event(at: datetime, dataset: Dataset, measures: Measures) -> Json:
    """A dataset as it was seen at one moment, with no job."""
    facets = {**dataset_facets(dataset), **version_facets(measures)}
    if measures.counted:
        facets["dataQualityMetrics"] = facet(
            "DataQualityMetricsDatasetFacet", rowCount=measures.rows, bytes=measures.bytes, columnMetrics={}
        )
    return {**envelope("DatasetEvent", at), "dataset": {**identity(dataset.ref), "facets": facets}}


def _output(dataset: Dataset, definitions: Sequence[Definition]) -> Json:
    columns = column_lineage([each for each in definitions if each.dataset == dataset.ref])
    return {**identity(dataset.ref), "facets": {**dataset_facets(dataset), **known(columnLineage=columns)}}


def _measured(output: Json, measures: Measures) -> Json:
    output = {**output, "facets": {**output["facets"], **version_facets(measures)}}
    if measures.counted:
        statistics = facet("OutputStatisticsOutputDatasetFacet", rowCount=measures.rows, size=measures.bytes)
        output["outputFacets"] = {"outputStatistics": statistics}
    return output


def _run_facets(run: JobRun) -> Json:
    engine = run.engine
    facets = {
        "processing_engine": facet(
            "ProcessingEngineRunFacet",
            name=engine.name,
            version=engine.version,
            openlineageAdapterVersion=VERSION,
        )
    }
    if run.parent:
        job = {"namespace": run.parent.engine.namespace, "name": run.parent.job.name}
        link = {"run": {"runId": run.parent.id}, "job": job}
        facets["parent"] = facet("ParentRunFacet", **link, root=link)
    if run.period:
        start, end = map(timestamp, run.period)
        facets["nominalTime"] = facet("NominalTimeRunFacet", nominalStartTime=start, nominalEndTime=end)
    if run.tags:
        tags = [{"key": key, "value": value, "source": "INTEGRATION"} for key, value in run.tags]
        facets["tags"] = facet("TagsRunFacet", tags=tags)
    return facets


def _job_facets(run: JobRun) -> Json:
    integration = run.engine.name.upper()
    kind = facet("JobTypeJobFacet", processingType="BATCH", integration=integration, jobType=run.kind)
    return {"jobType": kind, **job_description(run.job)}


def job_description(job: Job) -> Json:
    facets = {}
    if job.description:
        facets["documentation"] = facet("DocumentationJobFacet", description=job.description)
    if job.owners:
        facets["ownership"] = facet("OwnershipJobFacet", owners=owners(job.owners))
    return facets


def sql_facet(definitions: Sequence[Definition]) -> Json | None:
    written = [each for each in definitions if each.code and each.dialect not in (None, "python")]
    if not written:
        return None
    *earlier, last = dict.fromkeys(each.code for each in written)
    # The semicolon has its own line, since a statement may end in a comment.
    query = "\n;\n".join((*(code.rstrip().removesuffix(";") for code in earlier), last))
    return facet("SQLJobFacet", query=query, dialect=written[0].dialect or None)


def _extraction_errors(definitions: Sequence[Definition]) -> Json:
    errors = [
        known(errorMessage=f"{gap.kind}: {gap.message}", task=_place(definition, gap), taskNumber=number)
        for number, definition in enumerate(definitions)
        for gap in definition.gaps
    ]
    failed = sum(bool(definition.gaps) for definition in definitions)
    return facet("ExtractionErrorRunFacet", totalTasks=len(definitions), failedTasks=failed, errors=errors)


def _place(definition: Definition, gap: Gap) -> str | None:
    target = ".".join(filter(None, (definition.dataset and definition.dataset.name, gap.column)))
    where = ", ".join(filter(None, (definition.file, f"line {gap.line}" if gap.line else None)))
    return (f"{target} ({where})" if target and where else target or where) or None
