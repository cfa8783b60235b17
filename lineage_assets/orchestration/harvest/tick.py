"""One evaluation of the sensor. It only asks; the scan is a run, which has no time limit."""

import time
from collections.abc import Mapping
from datetime import UTC, datetime, timedelta
from pathlib import Path

import dagster as dg

from lineage_assets.orchestration.harvest.names import JOB, SOURCES_TAG
from lineage_assets.store.database import open_store
from lineage_assets.sync.config import load_config
from lineage_assets.sync.current.due import RETRY_SECONDS, due_sources
from lineage_assets.sync.current.notices import send_notices
from lineage_assets.sync.current.refresh import mend_snapshot, undelivered
from lineage_assets.sync.governance.newcomers import tell_of_newcomers

# Together, and with a last request that times out, these stay under Dagster's 60 seconds.
_ASK_SECONDS, _SEND_SECONDS = 25.0, 10.0
# A run whose process died stays "started" for good, unless run monitoring is on.
_LONGEST_RUN = timedelta(hours=1)
_UNFINISHED = [
    dg.DagsterRunStatus.QUEUED,
    dg.DagsterRunStatus.NOT_STARTED,
    dg.DagsterRunStatus.STARTING,
    dg.DagsterRunStatus.STARTED,
]


def run_tick(
    context: dg.SensorEvaluationContext, file: Path, location: str | None, keys: Mapping[str, dg.AssetKey]
) -> dg.RunRequest | dg.SkipReason:
    config = load_config(file)
    if not keys:
        advice = "Reload the code location." if config.sources else ""
        return dg.SkipReason(f"{file.name} listed no sources when the definitions were loaded. {advice}")
    with open_store(location, create=True) as store:
        notes = undelivered(send_notices(store, config, _SEND_SECONDS))
        notes += filter(None, [mend_snapshot(store, config)])
        for note in notes:
            context.log.warning(note)
        if _is_running(context):
            return dg.SkipReason(" ".join(["A harvest is under way.", *notes]))
        tell_of_newcomers(store, config)  # A new asset arrives by a run, with no harvest.
        due = due_sources(store, config, _ASK_SECONDS)
    if due.names:
        return dg.RunRequest(
            # A run that dies before it has saved anything is tried again, but not on every tick.
            run_key=f"{due.key}:{time.time() // RETRY_SECONDS:.0f}",
            asset_selection=[keys[name] for name in due.names if name in keys] or None,
            tags={SOURCES_TAG: " ".join(due.names)},
        )
    if due.failing:
        notes.append(f"The last scan failed, and will be tried again: {', '.join(due.failing)}.")
    if due.silent:
        notes.append(f"No answer in time: {', '.join(due.silent)}.")
    return dg.SkipReason(" ".join(["No change was seen.", *notes]))


def _is_running(context: dg.SensorEvaluationContext) -> bool:
    since = datetime.now(UTC) - _LONGEST_RUN
    runs = context.instance.get_runs(dg.RunsFilter(job_name=JOB, statuses=_UNFINISHED, created_after=since))
    here = context.code_location_origin
    return any(
        here is None
        or run.remote_job_origin is None
        or run.remote_job_origin.location_name == here.location_name
        for run in runs
    )
