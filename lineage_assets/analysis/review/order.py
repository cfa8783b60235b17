"""Airflow tasks that depend on each other through a table, with no declared order."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from functools import cache

from lineage_assets.analysis.review.item import Evidence, Item, Kind
from lineage_assets.analysis.review.survey import Survey, at_most, line_of, listed
from lineage_assets.model.dataset import Job
from lineage_assets.model.definition import Definition
from lineage_assets.model.names import DatasetRef
from lineage_assets.model.rulings import review_id

_Uses = dict[DatasetRef, dict[str, Definition]]
"""For each dataset, the tasks that use it, each with a definition that shows so."""


def order_items(survey: Survey) -> Iterator[Item]:
    jobs = {job.name: job for job in survey.graph.jobs()}
    tasks = {name: job for name, job in jobs.items() if job.system == "airflow" and _fact(job, "dag")}
    writes, reads = _uses(survey, tasks)

    @cache
    def before(task: str) -> set[str]:
        seen, waiting = {task}, [task]
        while waiting:
            job = jobs.get(waiting.pop())
            fresh = set(job.after) - seen if job else set()
            seen |= fresh
            waiting += fresh
        return seen

    unknown = {name for name, job in jobs.items() if _fact(job, "order") == "unknown"}
    shared = defaultdict(list)
    for ref, writers in writes.items():
        for writer, reader in ((w, r) for w in writers for r in reads.get(ref, ()) if r not in writers):
            ordered = writer in before(reader) or reader in before(writer)
            if not ordered and unknown.isdisjoint(before(reader)) and unknown.isdisjoint(before(writer)):
                shared[writer, reader].append(ref)
    for (writer, reader), refs in shared.items():
        yield _item(survey, tasks[writer], tasks[reader], refs, writes, reads)


def _uses(survey: Survey, tasks: Mapping[str, Job]) -> tuple[_Uses, _Uses]:
    """A task that runs dbt does what its models do."""
    run_by = defaultdict(list)
    for name, task in tasks.items():
        for job in (name, *filter(None, _fact(task, "runs").split(","))):
            run_by[job].append(name)
    writes: _Uses = defaultdict(dict)
    reads: _Uses = defaultdict(dict)
    for definition in survey.graph.definitions():
        for name in run_by.get(definition.job or "", ()):
            if definition.dataset:
                writes[definition.dataset].setdefault(name, definition)
            for ref in definition.inputs:
                reads[ref].setdefault(name, definition)
    return writes, reads


def _item(
    survey: Survey, writer: Job, reader: Job, refs: list[DatasetRef], writes: _Uses, reads: _Uses
) -> Item:
    evidence = []
    for ref in refs:
        written, read = writes[ref][writer.name], reads[ref][reader.name]
        evidence.append(Evidence(f"{writer.name} writes {survey.label(ref)}", written.file, written.line))
        evidence.append(Evidence(f"{reader.name} reads {survey.label(ref)}", read.file, line_of(read, ref)))
    dags = _fact(writer, "dag"), _fact(reader, "dag")
    first, second = (
        job.name.removeprefix(f"{dag}.") for job, dag in zip((writer, reader), dags, strict=True)
    )
    if dags[0] == dags[1]:
        timing, suggestion = [], f"Declare the order in {dags[0]}: {first} >> {second}."
    else:
        timing = [
            Evidence(f"{job.name} is scheduled {job.schedule}") for job in (writer, reader) if job.schedule
        ]
        suggestion = (
            f"Make {dags[1]} wait: schedule it on an asset that {first} has as an outlet, "
            f"or put an ExternalTaskSensor for {writer.name} before {second}."
        )
    return Item(
        review_id(Kind.IMPLICIT_DEPENDENCY.value, writer.name, reader.name),
        Kind.IMPLICIT_DEPENDENCY,
        f"{reader.name} reads {listed(list(map(survey.label, refs)))}, but does not wait for {writer.name}",
        (*at_most(evidence, 6), *timing),
        suggestion,
        tuple(refs),
    )


def _fact(job: Job, name: str) -> str:
    return dict(job.properties).get(name, "")
