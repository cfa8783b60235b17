"""Events that were reported outside any run."""

from dagster import DagsterEventType

from lineage_assets.orchestration.sensor.assets import Assets
from lineage_assets.orchestration.sensor.output import Attempt, Output, static_id
from lineage_assets.orchestration.sensor.stored import Stored

_MADE = DagsterEventType.ASSET_MATERIALIZATION.value
_OBSERVED = DagsterEventType.ASSET_OBSERVATION.value
RUNLESS_EVENT_TYPES = frozenset({_MADE, _OBSERVED, DagsterEventType.ASSET_CHECK_EVALUATION.value})


def runless_output(row: Stored, assets: Assets) -> Output:
    output, at, path = Output(assets), row.header.at, tuple(row.asset_key.path)
    attempt = Attempt(static_id(at, path, row.header.id), path, row.partition)
    if row.header.type == _MADE:
        output.materialized(attempt, row.materialization(), at)
    elif row.header.type == _OBSERVED:
        output.observed(row.details().asset_observation, at)
    else:
        output.checked(attempt, [output.evaluated(row.details(), at)], None, at)
    return output
