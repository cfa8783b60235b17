"""Does for the harvest's sensor what Dagster's daemon would."""

import dagster as dg

from lineage_assets.orchestration.harvest.names import JOB, SENSOR


def evaluate(defs, instance):
    with dg.build_sensor_context(instance=instance, definitions=defs) as context:
        return defs.resolve_sensor_def(SENSOR).evaluate_tick(context)


def tick(defs, instance):
    """The run that it launched, or its reason for none."""
    found = evaluate(defs, instance)
    if not found.run_requests:
        return found.skip_message
    [request] = found.run_requests
    return defs.resolve_job_def(JOB).execute_in_process(
        instance=instance, asset_selection=request.asset_selection, tags=request.tags, raise_on_error=False
    )


def made(result):
    return sorted(event.asset_key.path[-1] for event in result.get_asset_materialization_events())
