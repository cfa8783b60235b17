"""Follows one Dagster run through its log, so that each asset gets a START and exactly one ending."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from dagster import AssetKey, DagsterEventType, DagsterRunStatus, RunRecord

from lineage_assets.exports.openlineage.events import Failure, JobRun, RunState
from lineage_assets.model.dataset import CheckResult, Job, Outcome
from lineage_assets.orchestration.harvest import names as harvest
from lineage_assets.orchestration.sensor.assets import Assets
from lineage_assets.orchestration.sensor.failures import failure_of, is_interruption
from lineage_assets.orchestration.sensor.output import Attempt, Ending, Output, engine, static_id
from lineage_assets.orchestration.sensor.stored import Stored

_FORWARDED_TAGS = ("dagster/schedule_name", "dagster/sensor_name", "dagster/backfill", "dagster/partition")
_SKIPPED = Ending(RunState.ABORT, Outcome.SKIPPED)
_FINAL_STATES = {
    DagsterRunStatus.SUCCESS: RunState.COMPLETE,
    DagsterRunStatus.FAILURE: RunState.FAIL,
    DagsterRunStatus.CANCELED: RunState.ABORT,
}


@dataclass(slots=True)
class _Checks:
    """One asset's checks in one step."""

    path: tuple[str, ...]
    planned: list[str] = field(default_factory=list)
    results: dict[str, CheckResult] = field(default_factory=dict)


@dataclass(slots=True)
class RunProgress:
    """Kept in the store between ticks. A node is an op, or a graph with all the steps inside it."""

    job: str
    created_at: float
    tags: dict[str, str] = field(default_factory=dict)
    read: set[int] = field(default_factory=set)
    """Ids, and not a cursor, since those of one run may also become visible out of order."""
    started: bool = False
    canceling: bool = False
    ended: bool = False
    attempts: dict[str, int] = field(default_factory=dict)
    """How many each slot has had."""
    pending: dict[str, dict[str, Attempt]] = field(default_factory=dict)
    """By node, then by slot."""
    checks: dict[str, dict[str, _Checks]] = field(default_factory=dict)
    """By step, then by asset."""
    running: dict[str, float] = field(default_factory=dict)
    errors: dict[str, Failure] = field(default_factory=dict)
    """By node."""
    failed: dict[str, str] = field(default_factory=dict)
    """The node in which each asset failed."""

    @classmethod
    def of(cls, record: RunRecord) -> "RunProgress":
        run = record.dagster_run
        tags = {name: run.tags[name] for name in _FORWARDED_TAGS if name in run.tags}
        return cls(run.job_name, record.create_timestamp.timestamp(), tags)


class RunFollower:
    def __init__(self, run_id: str, progress: RunProgress, assets: Assets) -> None:
        self._run_id = run_id
        self._progress = progress
        self._assets = assets
        # Dagster's own id is random, and some consumers refuse any but a UUIDv7, which holds a time.
        id_, tags = (
            static_id(progress.created_at, run_id),
            (("dagster/run_id", run_id), *progress.tags.items()),
        )
        parent = JobRun(id_, Job(progress.job), "JOB", engine(), tags=tags)
        # The harvest moves no data, so neither its job nor its step is lineage.
        self.output = Output(assets, run_id, None if progress.job == harvest.JOB else parent)

    def read(self, event: Stored) -> None:
        """`event` is of one of `RUN_EVENT_TYPES`."""
        kind = event.header.type or ""
        if not kind.endswith("_PLANNED"):
            self._start_run(event, event.header.at)
        if _node(event) != harvest.HARVEST:
            _HANDLERS[kind](self, event, event.header.at)

    def caught_up(self, record: RunRecord | None, now: float) -> None:
        """The log holds no more. `record` was fetched before the log was read; None if the run is deleted."""
        progress = self._progress
        if record is None:
            self._end(RunState.ABORT, Failure("The run was deleted before it ended."), now)
        elif state := _FINAL_STATES.get(record.dagster_run.status):
            failure = (
                None if state is RunState.COMPLETE else Failure("The run's log does not say why it ended.")
            )
            self._end(state, failure, record.update_timestamp.timestamp())
        for node, started_at in progress.running.items():
            for attempt in progress.pending.get(node, {}).values():
                self.output.announce(attempt, started_at)

    def _start_run(self, _: Stored | None, at: float) -> None:
        if not self._progress.started:
            self._progress.started = True
            self.output.parent_event(RunState.START, at)

    def _asset_planned(self, event: Stored, _: float) -> None:
        if self._progress.ended:  # It was ended while still being created. Nothing would end this asset.
            return
        key = event.asset_key
        slot = _slot(key, event.partition)
        if slot not in self._progress.attempts and not self._assets.is_only_observed(key):
            attempt = self._attempt(key, event.partition, event)
            self._progress.pending.setdefault(_node(event), {})[slot] = attempt

    def _check_planned(self, event: Stored, _: float) -> None:
        data = event.details()
        self._checks_of(data.asset_key, event).planned.append(data.check_name)

    def _step_started(self, event: Stored, at: float) -> None:
        self._progress.running[_node(event)] = at
        for attempt in self._progress.pending.get(_node(event), {}).values():
            attempt.started_at = attempt.started_at or at

    def _materialized(self, event: Stored, at: float) -> None:
        made = event.materialization()
        pending = self._progress.pending.get(_node(event), {})
        attempt = (
            pending.pop(_slot(made.asset_key, made.partition), None)
            or pending.pop(_slot(made.asset_key, None), None)
            or self._attempt(made.asset_key, made.partition, event)
        )
        attempt.partition = made.partition
        self.output.materialized(attempt, made, at)

    def _observed(self, event: Stored, at: float) -> None:
        self.output.observed(event.details().asset_observation, at)

    def _evaluated(self, event: Stored, at: float) -> None:
        evaluation = event.details()
        result = self.output.evaluated(evaluation, at)
        self._checks_of(evaluation.asset_key, event).results[result.name] = result

    def _step_passed(self, event: Stored, at: float) -> None:
        for attempt in self._take_pending(event):
            self.output.ended(attempt, _SKIPPED, at)
        self._send_checks(event.step, None, at)

    def _step_failed(self, event: Stored, at: float) -> None:
        error, message = _error_in(event)
        failure = failure_of(error, message)
        node = _node(event)
        self._progress.errors.setdefault(node, failure)
        if self._progress.canceling or is_interruption(error):
            return  # The end of the run will tell a cancellation from a crash.
        self._progress.failed.update(
            (each.key.to_string(), node) for each in self._progress.pending.get(node, {}).values()
        )
        checks_only = node not in self._progress.pending
        for attempt in self._take_pending(event):
            # A step that makes many assets gives one error. Those behind a failed one were never tried.
            behind = self._failed_upstream(attempt.key) is not None
            outcome = Outcome.SKIPPED if behind else Outcome.FAILURE
            self.output.ended(attempt, Ending(RunState.FAIL, outcome, failure), at)
        self._send_checks(event.step, failure if checks_only else None, at)

    def _canceling(self, _: Stored, __: float) -> None:
        self._progress.canceling = True

    def _succeeded(self, _: Stored, at: float) -> None:
        self._end(RunState.COMPLETE, None, at)

    def _canceled(self, _: Stored, at: float) -> None:
        self._end(RunState.ABORT, None, at)

    def _failed(self, event: Stored, at: float) -> None:
        error, message = _error_in(event)
        first = next(iter(self._progress.errors.values()), None)
        self._end(
            RunState.FAIL,
            first if first and not error else failure_of(error, message),
            at,
        )

    def _end(self, state: RunState, failure: Failure | None, at: float) -> None:
        progress = self._progress
        if progress.ended:
            return
        self._start_run(None, at)
        for node, attempts in progress.pending.items():
            for attempt in attempts.values():
                if state is RunState.FAIL and failure:
                    self.output.ended(attempt, self._unfinished(node, attempt, failure), at)
                else:
                    self.output.ended(attempt, _SKIPPED._replace(failure=failure), at)
        for step in list(progress.checks):
            self._send_checks(step, None, at)
        self.output.parent_event(state, at, failure)
        progress.ended = True
        progress.pending, progress.running, progress.errors, progress.failed = {}, {}, {}, {}

    def _unfinished(self, node: str, attempt: Attempt, run_failure: Failure) -> Ending:
        errors = self._progress.errors
        if attempt.started_at is not None or node in errors:
            return Ending(RunState.FAIL, Outcome.FAILURE, errors.get(node, run_failure))
        if upstream := self._failed_upstream(attempt.key):
            cause = errors[self._progress.failed[upstream.to_string()]]
            reason = f"Not run, because {upstream.to_user_string()} failed: {cause.message}"
        else:
            reason = f"Not run, because the run failed: {run_failure.message}"
        return Ending(RunState.FAIL, Outcome.SKIPPED, Failure(reason))

    def _failed_upstream(self, key: AssetKey) -> AssetKey | None:
        failed = self._progress.failed
        return next((each for each in self._assets.ancestors(key) if each.to_string() in failed), None)

    def _take_pending(self, event: Stored) -> list[Attempt]:
        pending = self._progress.pending.get(_node(event), {})
        return [pending.pop(slot) for slot, each in list(pending.items()) if each.step == event.step]

    def _checks_of(self, key: AssetKey, event: Stored) -> _Checks:
        in_step = self._progress.checks.setdefault(event.step, {})
        return in_step.setdefault(key.to_string(), _Checks(tuple(key.path)))

    def _send_checks(self, step: str, failure: Failure | None, at: float) -> None:
        for checks in self._progress.checks.pop(step, {}).values():
            key = AssetKey(checks.path)
            broken = [name for name in checks.planned if failure and name not in checks.results]
            for name in broken:
                assert failure
                self.output.check_broke(key, name, failure, at)
            if checks.results or broken:
                id_ = static_id(self._progress.created_at, self._run_id, "checks", step, checks.path)
                attempt = Attempt(id_, checks.path, started_at=self._progress.running.get(step))
                self.output.checked(attempt, list(checks.results.values()), failure if broken else None, at)

    def _attempt(self, key: AssetKey, partition: str | None, event: Stored) -> Attempt:
        """A retried step may materialize a slot again, and each time is a run of its own."""
        progress, slot = self._progress, _slot(key, partition)
        number = progress.attempts[slot] = progress.attempts.get(slot, 0) + 1
        id_ = static_id(progress.created_at, self._run_id, slot, number)
        return Attempt(id_, tuple(key.path), partition, event.step, progress.running.get(_node(event)))


def _error_in(event: Stored) -> tuple[Any, str]:
    """A failure that cannot be read is still a failure."""
    try:
        found = event.event()
    except Exception:
        return None, "It failed, and Dagster cannot read the event that says why."
    return getattr(found.event_specific_data, "error", None), found.message or "It failed."


def _node(event: Stored) -> str:
    return event.step.partition(".")[0].partition("[")[0]


def _slot(key: AssetKey, partition: str | None) -> str:
    return key.to_string() + (partition or "")


_HANDLERS: dict[str, Callable[[RunFollower, Stored, float], None]] = {
    DagsterEventType.RUN_START.value: RunFollower._start_run,
    DagsterEventType.RUN_CANCELING.value: RunFollower._canceling,
    DagsterEventType.RUN_SUCCESS.value: RunFollower._succeeded,
    DagsterEventType.RUN_FAILURE.value: RunFollower._failed,
    DagsterEventType.RUN_CANCELED.value: RunFollower._canceled,
    DagsterEventType.STEP_START.value: RunFollower._step_started,
    DagsterEventType.STEP_RESTARTED.value: RunFollower._step_started,
    DagsterEventType.STEP_SUCCESS.value: RunFollower._step_passed,
    DagsterEventType.STEP_SKIPPED.value: RunFollower._step_passed,
    DagsterEventType.STEP_FAILURE.value: RunFollower._step_failed,
    DagsterEventType.ASSET_MATERIALIZATION_PLANNED.value: RunFollower._asset_planned,
    DagsterEventType.ASSET_MATERIALIZATION.value: RunFollower._materialized,
    DagsterEventType.ASSET_OBSERVATION.value: RunFollower._observed,
    DagsterEventType.ASSET_CHECK_EVALUATION_PLANNED.value: RunFollower._check_planned,
    DagsterEventType.ASSET_CHECK_EVALUATION.value: RunFollower._evaluated,
}
RUN_EVENT_TYPES = frozenset(_HANDLERS)
