"""The code location in which a sensor runs."""

from dataclasses import dataclass
from typing import Any

from dagster import DagsterRun, RepositoryDefinition, SensorEvaluationContext

from lineage_assets.model.errors import LineageError
from lineage_assets.orchestration.sensor.ledger import NO_LOCATION

_DEFAULT_REPOSITORY = "__repository__"


@dataclass(frozen=True, slots=True)
class Location:
    name: str | None
    """None when a script or a test evaluates the sensor."""
    repository: RepositoryDefinition
    reader: str
    """Names its position and its queue. Two Dagster instances may share a store and a location's name."""

    @classmethod
    def of(cls, context: SensorEvaluationContext) -> "Location":
        repository, origin = context.repository_def, context.code_location_origin
        if repository is None:
            raise LineageError("The sensor needs its assets: pass `definitions=` to build_sensor_context.")
        name = _name(origin.location_name, repository.name) if origin else None
        storage: Any = context.instance.run_storage
        storage.get_run_storage_id()  # Made on first use; sensors that race agree on the next call.
        return cls(name, repository, f"{name or NO_LOCATION}@{storage.get_run_storage_id()[:8]}")

    def launched(self, run: DagsterRun) -> bool | None:
        """None for a run that no location launched."""
        if run.remote_job_origin is None:
            return None
        origin = run.remote_job_origin.repository_origin
        if self.name is not None:
            return _name(origin.code_location_origin.location_name, origin.repository_name) == self.name
        selected = run.asset_selection or frozenset()
        graph = self.repository.asset_graph
        return self.repository.has_job(run.job_name) and selected <= graph.executable_asset_keys


def _name(location: str, repository: str) -> str:
    return location if repository == _DEFAULT_REPOSITORY else f"{location}/{repository}"
