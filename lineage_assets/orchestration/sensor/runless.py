"""Events that were reported outside any run."""

from dagster import AssetKey, DagsterEventType, EventLogEntry

from lineage_assets.orchestration.sensor.assets import Assets
from lineage_assets.orchestration.sensor.output import Attempt, Output, static_id

RUNLESS_EVENT_TYPES = frozenset(
    {
        DagsterEventType.ASSET_MATERIALIZATION.value,
        DagsterEventType.ASSET_OBSERVATION.value,
        DagsterEventType.ASSET_CHECK_EVALUATION.value,
    }
)


def asset_of(entry: EventLogEntry) -> AssetKey:
    subject = entry.asset_materialization or entry.asset_observation or entry.asset_check_evaluation
    assert subject is not None
    return subject.asset_key


def runless_output(entry: EventLogEntry, storage_id: int, assets: Assets) -> Output:
    output, at, path = Output(assets), entry.timestamp, tuple(asset_of(entry).path)
    attempt = Attempt(static_id(at, path, storage_id), path)
    if made := entry.asset_materialization:
        attempt.partition = made.partition
        output.materialized(attempt, made, at)
    elif seen := entry.asset_observation:
        output.observed(seen, at)
    elif evaluation := entry.asset_check_evaluation:
        output.checked(attempt, [output.evaluated(evaluation, at)], None, at)
    return output
