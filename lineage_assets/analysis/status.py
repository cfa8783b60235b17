"""What is broken, late or failing its checks, and what relies on it."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from enum import StrEnum
from typing import NamedTuple

from lineage_assets.analysis.shapes import time_json
from lineage_assets.model.dataset import CheckResult, Dataset, Outcome, Run
from lineage_assets.model.document import FORMAT_VERSION, Json, column_json
from lineage_assets.model.graph import Graph
from lineage_assets.model.names import ColumnRef, DatasetRef

_MAX_CAUSES = 10
_BUILT = (Outcome.SUCCESS, Outcome.WARNING)


class State(StrEnum):
    BROKEN = "broken"
    FAILED_CHECK = "failed_check"
    LATE = "late"
    WARNING = "warning"
    UNKNOWN = "unknown"

    @property
    def spreads(self) -> bool:
        return self not in (State.WARNING, State.UNKNOWN)


class Problem(NamedTuple):
    dataset: DatasetRef
    state: State
    reason: str
    since: datetime | None = None
    run_id: str | None = None


class Stale(NamedTuple):
    dataset: DatasetRef
    via: DatasetRef
    causes: tuple[DatasetRef, ...]
    """The nearest of the datasets upstream that have a problem."""


@dataclass(frozen=True)
class Status:
    at: datetime
    problems: tuple[Problem, ...]
    stale: tuple[Stale, ...]
    datasets: Mapping[DatasetRef, Dataset]
    """All that were looked at."""
    last_built: Mapping[DatasetRef, datetime]

    def to_dict(self) -> Json:
        return {
            "format_version": FORMAT_VERSION,
            "at": time_json(self.at),
            "problems": [
                {
                    **self._dataset_json(problem.dataset),
                    "state": problem.state.value,
                    "reason": problem.reason,
                    "since": time_json(problem.since),
                    "run_id": problem.run_id,
                }
                for problem in self.problems
            ],
            "stale": [
                {
                    **self._dataset_json(item.dataset),
                    "state": "stale",
                    "via": column_json(ColumnRef(item.via)),
                    "causes": [column_json(ColumnRef(cause)) for cause in item.causes],
                }
                for item in self.stale
            ],
        }

    def _dataset_json(self, ref: DatasetRef) -> Json:
        return {
            "dataset": ref.name,
            "namespace": ref.namespace,
            "owners": list(self.datasets[ref].owners),
            "last_built": time_json(self.last_built.get(ref)),
        }


def status(graph: Graph, now: datetime, subject: ColumnRef | None = None) -> Status:
    """With a subject, only its dataset and those upstream of it."""
    return _status(graph, now, _upstream(graph, [subject.dataset]) if subject else list(graph.names()))


def status_at(graph: Graph, now: datetime, refs: Collection[DatasetRef]) -> Status:
    """Of these datasets, and those upstream of them."""
    return _status(graph, now, _upstream(graph, refs))


def _status(graph: Graph, now: datetime, refs: Collection[DatasetRef]) -> Status:
    datasets = graph.summaries(refs)
    runs, checks = graph.last_runs(datasets), graph.last_checks(datasets)
    last_built = {run.dataset: run.at for run in sorted(runs, key=lambda r: r.at) if run.outcome in _BUILT}
    problems = [*_failed_runs(runs), *_failed_checks(checks), *_late(datasets, last_built, checks, now)]
    problems.sort(key=lambda problem: (list(State).index(problem.state), problem.dataset.sort_key))
    roots = dict.fromkeys(problem.dataset for problem in problems if problem.state.spreads)
    return Status(now, tuple(problems), tuple(_stale(graph, roots, datasets)), datasets, last_built)


def _upstream(graph: Graph, starts: Collection[DatasetRef]) -> set[DatasetRef]:
    seen, level = set(starts), set(starts)
    while level:
        level = {found.source for found in graph.dependencies(level)} - seen
        seen |= level
    return seen


def _failed_runs(runs: Sequence[Run]) -> Iterator[Problem]:
    built: dict[tuple[DatasetRef, str | None], list[Run]] = {}
    for run in runs:
        if run.outcome in _BUILT:
            for partition in {run.partition, None}:
                built.setdefault((run.dataset, partition), []).append(run)
    for run in runs:
        if run.outcome is not Outcome.FAILURE:
            continue
        later = (other for other in built.get((run.dataset, run.partition), ()) if other.at > run.at)
        if not any(None in (run.job, other.job) or other.job == run.job for other in later):
            what = f"the run of partition {run.partition}" if run.partition else "its last run"
            reason = f"{what} failed" + (f": {run.error}" if run.error else "")
            yield Problem(run.dataset, State.BROKEN, reason, run.at, run.id)


def _failed_checks(checks: Sequence[CheckResult]) -> Iterator[Problem]:
    kinds = {Outcome.FAILURE: (State.FAILED_CHECK, "failed"), Outcome.WARNING: (State.WARNING, "warned")}
    for check in checks:
        if check.outcome in kinds:
            state, verb = kinds[check.outcome]
            reason = f"{check.name} {verb}" + (f" on {check.column}" if check.column else "")
            yield Problem(
                check.dataset, state, reason + (f": {check.message}" if check.message else ""), check.at
            )


def _late(
    datasets: Mapping[DatasetRef, Dataset],
    last_built: Mapping[DatasetRef, datetime],
    checks: Sequence[CheckResult],
    now: datetime,
) -> Iterator[Problem]:
    """A source that no job of ours builds is as fresh as its last freshness check says."""
    measured = {c.dataset: c for c in sorted(checks, key=lambda c: c.at) if "freshness" in c.name.lower()}
    for ref, dataset in datasets.items():
        if dataset.max_age is None:
            continue
        limit = span_text(dataset.max_age)
        check = measured.get(ref)
        if ref in last_built:
            due = last_built[ref] + dataset.max_age
            if due < now:
                reason = f"last refreshed {span_text(now - last_built[ref])} ago, and its SLA is {limit}"
                yield Problem(ref, State.LATE, reason, due)
        elif check is None or (check.outcome is not Outcome.FAILURE and check.at + dataset.max_age < now):
            yield Problem(
                ref,
                State.UNKNOWN,
                f"its SLA is {limit}, and no refresh or recent freshness check is recorded",
            )


def span_text(span: timedelta) -> str:
    seconds = int(span.total_seconds())
    for unit, size in (("day", 86400), ("hour", 3600), ("minute", 60)):
        if seconds >= 2 * size or seconds == size:
            return f"{seconds // size} {unit}" + ("s" if seconds > size else "")
    return f"{seconds} seconds"


def _stale(graph: Graph, roots: Collection[DatasetRef], scope: Collection[DatasetRef]) -> Iterator[Stale]:
    """A dataset is walked again only when it gains a cause, and it keeps only a few."""
    causes = {root: [root] for root in roots}
    via: dict[DatasetRef, DatasetRef] = {}
    level = list(roots)
    while level:
        grown = {}
        for source, dataset, *_ in graph.dependents(level):
            if dataset == source or dataset not in scope:
                continue
            known = causes.setdefault(dataset, [])
            fresh = [cause for cause in causes[source] if cause not in known][: _MAX_CAUSES - len(known)]
            if fresh:
                known += fresh
                via.setdefault(dataset, source)
                grown[dataset] = True
        level = list(grown)
    for dataset, source in via.items():
        yield Stale(dataset, source, tuple(cause for cause in causes[dataset] if cause != dataset))
