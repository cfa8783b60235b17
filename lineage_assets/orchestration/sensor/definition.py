"""The sensor itself."""

from contextvars import ContextVar
from dataclasses import replace
from datetime import timedelta

from dagster import (
    DagsterInstance,
    DefaultSensorStatus,
    Definitions,
    SensorDefinition,
    SensorEvaluationContext,
    SensorResult,
    build_sensor_context,
)

from lineage_assets.model.errors import LineageError
from lineage_assets.orchestration.sensor.report import TickReport

SENSOR_NAME = "openlineage_sensor"

_INTERVAL_SECONDS = 15
# Dagster passes on only a tick's message, and `drain` needs its figures.
_latest: ContextVar[TickReport] = ContextVar("latest_tick")


def build_sensor(store: str | None, catch_up: timedelta) -> SensorDefinition:
    """Touches neither the store nor the OpenLineage configuration until a tick."""
    if catch_up < timedelta(0):
        raise LineageError(f"catch_up is how far back the first tick reads, so it cannot be {catch_up}.")

    def evaluate(context: SensorEvaluationContext) -> SensorResult:
        # Every run's process loads the definitions, and none should pay for these imports.
        from lineage_assets.orchestration.sensor.status import observation_due
        from lineage_assets.orchestration.sensor.tick import run_tick

        status = run_tick(context, store, catch_up)
        _latest.set(report := status.report)
        if report.held and report.destinations:
            context.log.warning(str(report))
        for problem in report.problems:
            context.log.error(problem)
        observation, cursor = observation_due(status, context.cursor) or (None, None)
        observed = [observation] if observation else []
        return SensorResult(skip_reason=str(status), asset_events=observed, cursor=cursor)

    return SensorDefinition(
        name=SENSOR_NAME,
        evaluation_fn=evaluate,
        minimum_interval_seconds=_INTERVAL_SECONDS,
        default_status=DefaultSensorStatus.RUNNING,
        description="Records each asset's lineage, and forwards it to OpenLineage. It launches no runs.",
    )


def drain(definitions: Definitions, instance: DagsterInstance) -> TickReport:
    """Evaluates the sensor with no daemon, until nothing is left or delivery is held."""
    sensor = definitions.resolve_sensor_def(SENSOR_NAME)
    total = TickReport(unfinished=True)
    while total.unfinished:
        with build_sensor_context(instance=instance, definitions=definitions) as context:
            sensor.evaluate_tick(context)
        report = _latest.get()
        total = replace(
            report,
            recorded=total.recorded + report.recorded,
            sent=total.sent + report.sent,
            filtered=total.filtered + report.filtered,
            problems=total.problems + report.problems,
        )
    return total
