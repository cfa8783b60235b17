"""Shows the sensor's figures in Dagster: in its cursor, and as observations of a key with no definition.

Dagster lists such a key in its catalog, and the user's asset graph stays as it was.
"""

import json
from dataclasses import dataclass
from datetime import UTC, datetime

from dagster import AssetKey, AssetObservation, MetadataValue

from lineage_assets.model.wording import second_text
from lineage_assets.orchestration.sensor.report import TickReport

_PREFIX = "lineage_sensor"
# The least time between two observations: when trouble begins or ends, while it lasts, and otherwise.
_ON_CHANGE, _IN_TROUBLE, _AT_REST = 60.0, 300.0, 3600.0
_LATE_SECONDS = 60.0
_WELL = "up to date"


@dataclass(frozen=True, slots=True)
class Status:
    report: TickReport
    location: str | None = None
    """None if there is nothing to show: the tick did nothing, or no daemon ran it."""
    at: float = 0.0
    read_to: float = 0.0

    @property
    def lag(self) -> float:
        return max(0.0, self.at - self.read_to)

    @property
    def is_late(self) -> bool:
        return self.report.unfinished and self.lag >= _LATE_SECONDS

    @property
    def state(self) -> str:
        report = self.report
        held = report.held and report.waiting and report.destinations
        found = {"behind": self.is_late, "delivery is held": held, "events are parked": report.parked}
        return ", ".join(name for name, present in found.items() if present) or _WELL

    def __str__(self) -> str:
        lag = f" Lag: {self.lag:,.0f} s, recorded up to {_moment(self.read_to)}." if self.is_late else ""
        return f"{self.report}{lag}"


def is_status(stored_key: str | None) -> bool:
    """Takes the key as Dagster's event log holds it."""
    return (stored_key or "").startswith(f"[{json.dumps(_PREFIX)},")


def observation_due(status: Status, cursor: str | None) -> tuple[AssetObservation | None, str] | None:
    """Also gives the new cursor, which heads the sensor's page and ends with the last observation."""
    if status.location is None:
        return None
    report, observation = status.report, None
    at, state = _last_observed(cursor or "")
    pause = _ON_CHANGE if status.state != state else _AT_REST if state == _WELL else _IN_TROUBLE
    if abs(status.at - at) >= pause:
        at, state, observation = status.at, status.state, _observation(status, status.location)
    figures = f"lag {status.lag:,.0f} s, {report.waiting:,} waiting, {report.parked:,} parked"
    return observation, f"{figures} at {_moment(status.at)}; observed at {_moment(at)}: {state}"


def _last_observed(cursor: str) -> tuple[float, str]:
    moment, _, state = cursor.partition("; observed at ")[2].partition(" UTC: ")
    try:
        return datetime.fromisoformat(f"{moment}Z").timestamp(), state
    except ValueError:  # There is none yet, or someone has edited it.
        return 0.0, ""


def _observation(status: Status, location: str) -> AssetObservation:
    report = status.report
    return AssetObservation(
        AssetKey([_PREFIX, *location.split("/")]),
        description=f"As of {_moment(status.at)}: {status.state}.",
        metadata={
            "lag_seconds": round(status.lag, 1),
            "waiting_events": report.waiting,
            "parked_events": report.parked,
            "owed_runs": report.owed,
            "recorded_up_to": MetadataValue.timestamp(status.read_to),
            **({"held": report.held} if report.held and report.waiting else {}),
        },
    )


def _moment(at: float) -> str:
    return second_text(datetime.fromtimestamp(at, UTC))
