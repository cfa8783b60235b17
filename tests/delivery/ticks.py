"""Runs assets and evaluates the sensor, with no daemon."""

from dagster import Definitions, SensorEvaluationContext, build_sensor_context
from dagster._core.remote_origin import (
    RegisteredCodeLocationOrigin,
    RemoteJobOrigin,
    RemoteRepositoryOrigin,
)

from lineage_assets import with_lineage
from lineage_assets.model.names import asset_ref
from lineage_assets.store.graph import open_graph


def wrapped(*assets, checks=(), **settings):
    return with_lineage(Definitions(assets=list(assets), asset_checks=list(checks)), **settings)


def run(defs, instance, **options):
    job = defs.resolve_implicit_global_asset_job_def()
    return job.execute_in_process(instance=instance, raise_on_error=False, **options)


def tick(defs, instance, location=None):
    """The tick's message."""
    if location is None:
        context = build_sensor_context(instance=instance, definitions=defs)
    else:
        context = SensorEvaluationContext(
            instance_ref=None,
            instance=instance,
            repository_def=defs.get_repository_def(),
            code_location_origin=RegisteredCodeLocationOrigin(location),
        )
    with context:
        return defs.resolve_sensor_def("openlineage_sensor").evaluate_tick(context).skip_message


def origin_of(location, job="__ASSET_JOB"):
    return RemoteJobOrigin(
        RemoteRepositoryOrigin(RegisteredCodeLocationOrigin(location), "__repository__"), job
    )


def last_runs(name, store=None):
    with open_graph(store) as graph:
        return sorted(graph.last_runs([graph.resolve(asset_ref(name.split("/")))]), key=lambda run: run.at)


def sources_of(name, store=None):
    """The stored edges of an asset, as (column, source)."""
    with open_graph(store) as graph:
        writers = graph.writers([graph.resolve(asset_ref(name.split("/")))])
    return {(edge.column, str(edge.source)) for writer in writers for edge in writer.edges}
