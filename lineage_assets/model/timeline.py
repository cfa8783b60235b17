"""A dataset's versions, out of all that was ever reported of it, and its latest runs and checks."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import datetime

from lineage_assets.model.dataset import CheckResult, Outcome, Run
from lineage_assets.model.definition import Definition
from lineage_assets.model.graph import Version
from lineage_assets.model.reconcile import reconcile
from lineage_assets.model.report import Claim
from lineage_assets.model.variants import meaning


@dataclass(frozen=True, slots=True, eq=False)
class Span:
    """A claim, from its `since` until it was replaced or retired."""

    claim: Claim[Definition]
    until: datetime | None = None
    run_id: str | None = None
    commit: str | None = None


def versions_of(spans: Iterable[Span]) -> list[Version]:
    """A new version begins when a job's meaning changes: not for a new variant, source or formatting."""
    by_job = defaultdict(list)
    for span in spans:
        if span.until is None or span.until > span.claim.since:
            by_job[span.claim.statement.job].append(span)
    versions = [version for group in by_job.values() for version in _job_versions(group)]
    return sorted(versions, key=lambda version: (version.since, version.definition.job or ""))


def _job_versions(spans: Sequence[Span]) -> Iterator[Version]:
    current: Version | None = None
    before: dict[str, object] = {}
    for moment, standing, begun in _moments(spans):
        if not standing:
            if current:
                yield replace(current, until=moment)
            current = None
            continue
        (result,) = reconcile(span.claim for span in standing)
        definition, now = result.claim.statement, _meanings_by_variant(standing)
        shared = before.keys() & now.keys()
        same_code = shared and not result.overtaken and all(before[name] == now[name] for name in shared)
        if current and (same_code or meaning(current.definition) == meaning(definition)):
            current = replace(current, definition=definition)
        else:
            if current:
                yield replace(current, until=moment)
            run_id = next((span.run_id for span in begun if span.run_id), None)
            commit = next((span.commit for span in begun if span.commit), None)
            current = Version(definition, moment, None, run_id, commit)
        before = now
    if current:
        yield current


def _moments(spans: Sequence[Span]) -> Iterator[tuple[datetime, list[Span], list[Span]]]:
    """Each time at which a claim began or ended, with the claims that then stood and those that began."""
    beginning = defaultdict(list)
    for span in spans:
        beginning[span.claim.since].append(span)
    standing: list[Span] = []
    for moment in sorted({*beginning, *(span.until for span in spans if span.until)}):
        standing = [span for span in standing if span.until != moment] + beginning[moment]
        yield moment, standing, beginning[moment]


def _meanings_by_variant(spans: Sequence[Span]) -> dict[str, object]:
    by_variant = defaultdict(list)
    for span in spans:
        by_variant[span.claim.statement.variant].append(span.claim)
    return {name: meaning(reconcile(claims)[0].claim.statement) for name, claims in by_variant.items()}


def series_of(event: Run | CheckResult) -> tuple[object, ...] | None:
    """Of the events on one dataset, the newest of each series is what tells its state. A skip tells none."""
    if event.outcome is Outcome.SKIPPED:
        return None
    if isinstance(event, CheckResult):
        return event.name, event.column
    return event.job, event.partition, event.outcome is Outcome.FAILURE


def last_runs(runs: Iterable[Run]) -> list[Run]:
    """For each dataset, job and partition: the newest success, and the newest failure if that is newer."""
    latest = {(run.dataset, series_of(run)): run for run in sorted(runs, key=_run_order)}
    found = []
    for (dataset, series), run in latest.items():
        success = latest.get((dataset, (run.job, run.partition, False)))
        if series and (success is None or success is run or run.at > success.at):
            found.append(run)
    return sorted(found, key=lambda run: (run.dataset.sort_key, _run_order(run)))


def last_checks(checks: Iterable[CheckResult]) -> list[CheckResult]:
    ordered = sorted(checks, key=lambda check: (check.at, check.outcome is Outcome.FAILURE))
    latest = {(check.dataset, series): check for check in ordered if (series := series_of(check))}
    return sorted(latest.values(), key=lambda check: (check.dataset.sort_key, check.name, check.column or ""))


def _run_order(run: Run) -> tuple[object, ...]:
    return run.at, run.job or "", run.partition or "", run.id
