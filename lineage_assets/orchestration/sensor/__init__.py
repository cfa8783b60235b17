"""The sensor that records lineage in the store and forwards it to OpenLineage."""

from lineage_assets.orchestration.sensor.definition import SENSOR_NAME, build_sensor, drain
from lineage_assets.orchestration.sensor.report import TickReport

__all__ = ["SENSOR_NAME", "TickReport", "build_sensor", "drain"]
