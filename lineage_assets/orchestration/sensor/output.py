"""Turns what happened to an asset into OpenLineage messages and reports for the store."""

import json
import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from typing import Any, NamedTuple

import dagster
from dagster import AssetCheckEvaluation, AssetCheckSeverity, AssetKey, AssetMaterialization, AssetObservation
from openlineage.client.uuid import generate_static_uuid

from lineage_assets.exports.openlineage.datasets import Measures
from lineage_assets.exports.openlineage.events import (
    Engine,
    Failure,
    JobRun,
    RunState,
    checks_event,
    complete_event,
    dataset_event,
    outline_event,
)
from lineage_assets.exports.openlineage.spec import Json
from lineage_assets.model.dataset import CheckResult, Job, Outcome, Run
from lineage_assets.model.delivery import Message
from lineage_assets.model.lineage import Lineage
from lineage_assets.model.names import ASSET_SOURCE, asset_ref
from lineage_assets.model.report import Report
from lineage_assets.orchestration.sensor.assets import Assets
from lineage_assets.orchestration.sensor.failures import safe_text
from lineage_assets.orchestration.sensor.stored import BYTES_KEY, PARTITION_ROWS_KEY, ROWS_KEY

# An asset key is unique in a deployment, so an asset that moves to another location keeps its history.
_OBSERVED = "observed:"
_DBT_OUTCOMES = {
    "pass": Outcome.SUCCESS,
    "warn": Outcome.WARNING,
    "fail": Outcome.FAILURE,
    "error": Outcome.FAILURE,
}


@dataclass(slots=True)
class Attempt:
    """One OpenLineage run: an asset, or one partition of it, in a Dagster run."""

    id: str
    path: tuple[str, ...]
    partition: str | None = None
    step: str = ""
    started_at: float | None = None
    announced: bool = False
    """Its START has been made."""

    @property
    def key(self) -> AssetKey:
        return AssetKey(self.path)


class Ending(NamedTuple):
    """How an attempt ended without a materialization."""

    state: RunState
    outcome: Outcome
    failure: Failure | None = None


@dataclass(slots=True)
class Output:
    """All that comes of one Dagster run, or one runless event."""

    assets: Assets
    run_id: str | None = None
    parent: JobRun | None = None
    messages: list[Message] = field(default_factory=list)
    reports: list[Report] = field(default_factory=list)

    def parent_event(self, state: RunState, at: float, failure: Failure | None = None) -> None:
        if self.parent:
            self._send(outline_event(self.parent, state, moment(at), failure=failure))

    def announce(self, attempt: Attempt, at: float) -> None:
        """Names no dataset until a materialization has, since a wrong name stays in a catalog for good."""
        if not attempt.announced:
            outline = self.assets.outline(attempt.key)
            inputs, outputs = (outline.inputs, [outline.dataset]) if outline.confirmed else ((), ())
            self._send(
                outline_event(
                    self._run(attempt, outline.job), RunState.START, _start(attempt, at), inputs, outputs
                )
            )
            attempt.announced = True

    def materialized(self, attempt: Attempt, made: AssetMaterialization, at: float) -> None:
        lineage, work, carried, damaged = self.assets.traced(made.asset_key, made.metadata)
        run = self._run(attempt, lineage.jobs[0])
        if not attempt.announced:
            self._send(outline_event(run, RunState.START, _start(attempt, at), work.inputs, work.outputs))
        self._send(complete_event(run, moment(at), work, _measures(made), self.assets.other_names(lineage)))
        # Dagster gives an asset with no code version that of its run.
        version = (made.tags or {}).get("dagster/code_version")
        version = None if version == self.run_id else version
        job = lineage.jobs[0].name
        result = Run(self.run_id or attempt.id, lineage.datasets[0].ref, job, Outcome.SUCCESS, moment(at))
        result = replace(result, partition=attempt.partition, code_version=version)
        # Neither damage nor a bare report from outside may replace what the asset's own code told us.
        if damaged or (not carried and self.run_id is None and made.asset_key in self.assets.made):
            lineage = Lineage()
        self._report(made.asset_key.to_user_string(), at, replace(lineage, runs=(result,)), version)

    def ended(self, attempt: Attempt, ending: Ending, at: float) -> None:
        self.announce(attempt, at)
        outline = self.assets.outline(attempt.key)
        outputs = [outline.dataset] if ending.state is RunState.FAIL else []
        run = self._run(attempt, outline.job)
        self._send(outline_event(run, ending.state, moment(at), outline.inputs, outputs, ending.failure))
        error = ending.failure.message if ending.failure else None
        job, key = outline.job.name, attempt.key
        result = Run(self.run_id or attempt.id, asset_ref(key.path), job, ending.outcome, moment(at), error)
        self._report(key.to_user_string(), at, Lineage(runs=(replace(result, partition=attempt.partition),)))

    def observed(self, seen: AssetObservation, at: float) -> None:
        key = seen.asset_key
        dataset = self.assets.observed(key, seen.metadata)
        # Columns that are only documented must not replace the schema that a consumer has.
        shown = dataset if "dagster/column_schema" in seen.metadata else replace(dataset, fields=())
        self._send(dataset_event(moment(at), shown, _measures(seen)))
        found = Lineage(checks=self._dbt_test(seen, at))
        if key not in self.assets.made:
            found = replace(found, datasets=(dataset,))
            if (updated := _updated_at(seen, at)) is not None:
                run_id = self.run_id or static_id(at, key.to_string())
                update = Run(run_id, dataset.ref, None, Outcome.SUCCESS, updated, partition=seen.partition)
                found = replace(found, runs=(update,))
        self._report(_OBSERVED + key.to_user_string(), at, found)

    def _dbt_test(self, seen: AssetObservation, at: float) -> tuple[CheckResult, ...]:
        """dagster-dbt reports a test that is no asset check, such as a source's, as an observation."""
        id_, status = (str(getattr(seen.metadata.get(name), "value", "")) for name in ("unique_id", "status"))
        if not id_.startswith("test.") or id_.count(".") < 2 or status not in _DBT_OUTCOMES:
            return ()
        column = self.assets.checked_column(seen.asset_key, seen.metadata)
        name, dataset = id_.split(".")[2], asset_ref(seen.asset_key.path)
        return (CheckResult(name, dataset, _DBT_OUTCOMES[status], moment(at), column),)

    def evaluated(self, evaluation: AssetCheckEvaluation, at: float) -> CheckResult:
        bad = Outcome.WARNING if evaluation.severity is AssetCheckSeverity.WARN else Outcome.FAILURE
        key = evaluation.asset_key
        result = CheckResult(
            evaluation.check_name,
            asset_ref(key.path),
            Outcome.SUCCESS if evaluation.passed else bad,
            moment(at),
            safe_text(self.assets.checked_column(key, evaluation.metadata) or "") or None,
            safe_text(evaluation.description or "") or None,
        )
        self._report(key.to_user_string(), at, Lineage(checks=(result,)))
        return result

    def check_broke(self, key: AssetKey, name: str, failure: Failure, at: float) -> None:
        message = f"The check could not run: {failure.message}"
        result = CheckResult(name, asset_ref(key.path), Outcome.FAILURE, moment(at), message=message)
        self._report(key.to_user_string(), at, Lineage(checks=(result,)))

    def checked(
        self, attempt: Attempt, results: Sequence[CheckResult], failure: Failure | None, at: float
    ) -> None:
        """An asset's checks go in one event, since a consumer keeps only the latest list of assertions."""
        dataset = self.assets.outline(attempt.key).dataset
        name = f"{attempt.key.to_user_string()}.checks"
        run = JobRun(attempt.id, Job(name), "TEST", engine(), self.parent)
        self._send(outline_event(run, RunState.START, _start(attempt, at), [dataset]))
        self._send(checks_event(run, moment(at), dataset, results, failure))

    def _run(self, attempt: Attempt, job: Job) -> JobRun:
        key = attempt.key
        period = self.assets.period(key, attempt.partition)
        tags = (("dagster/partition", attempt.partition),) if attempt.partition else ()
        named = replace(job, name=key.to_user_string())
        return JobRun(attempt.id, named, "ASSET", engine(), self.parent, period, tags)

    def _send(self, event: Json) -> None:
        name = event["job" if "run" in event else "dataset"]["name"]
        label = safe_text(f"{event.get('eventType', 'DATASET')} {name}", 300)
        stream = self.run_id or (event["run"]["runId"] if "run" in event else label)
        self.messages.append(Message(stream, label, json.dumps(event, separators=(",", ":"))))

    def _report(self, unit: str, at: float, lineage: Lineage, version: str | None = None) -> None:
        self.reports.append(
            Report(ASSET_SOURCE, unit, moment(at), lineage, self.run_id, code_version=version)
        )


def units_of(key: AssetKey) -> tuple[str, str]:
    """The names under which the store has what we reported of an asset."""
    return key.to_user_string(), _OBSERVED + key.to_user_string()


def engine() -> Engine:
    return Engine("Dagster", dagster.__version__, os.environ.get("OPENLINEAGE_NAMESPACE") or "dagster")


def static_id(at: float, *parts: object) -> str:
    """The same whenever it is worked out again from the same event log."""
    return str(generate_static_uuid(moment(at), json.dumps(parts).encode()))


def moment(at: float) -> datetime:
    return datetime.fromtimestamp(at, UTC)


def _start(attempt: Attempt, at: float) -> datetime:
    return moment(min(attempt.started_at or at, at))


def _updated_at(seen: AssetObservation, at: float) -> datetime | None:
    """Looking at a source does not make it fresh, unless the look tells its time or its version."""
    stated = getattr(seen.metadata.get("dagster/last_updated_timestamp"), "value", None)
    if isinstance(stated, (int, float)) and stated >= 0:
        return moment(min(stated, at))
    return moment(at) if _measures(seen).version else None


def _measures(event: AssetMaterialization | AssetObservation) -> Measures:
    rows = _count(event.metadata, PARTITION_ROWS_KEY) if event.partition else None
    if rows is None:
        rows = _count(event.metadata, ROWS_KEY)
    return Measures(rows, _count(event.metadata, BYTES_KEY), (event.tags or {}).get("dagster/data_version"))


def _count(metadata: Mapping[str, Any], name: str) -> int | None:
    value = getattr(metadata.get(name), "value", None)
    return value if type(value) is int and value >= 0 else None
