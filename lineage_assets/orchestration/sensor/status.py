"""Shows the sensor's own figures in Dagster, as observations of a key that no definition has.

Dagster lists such a key in its catalog and plots its numbers, and the user's asset graph stays as it was.
"""

import json
from dataclasses import dataclass
from datetime import UTC, datetime

from dagster import AssetKey, AssetObservation, MetadataValue

from lineage_assets.model.codec import decode, encode
from lineage_assets.orchestration.sensor.report import TickReport

_PREFIX = "lineage_sensor"
# The least time between two observations: when trouble begins or ends, while it lasts, and otherwise.
_ON_CHANGE, _IN_TROUBLE, _AT_REST = 60.0, 300.0, 3600.0
_LATE_SECONDS = 60.0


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
    def troubles(self) -> tuple[str, ...]:
        report = self.report
        held = report.held and report.waiting and report.destinations
        found = {"behind": self.is_late, "delivery is held": held, "events are parked": report.parked}
        return tuple(name for name, present in found.items() if present)

    def __str__(self) -> str:
        lag = f" Lag: {self.lag:,.0f} s, recorded up to {_moment(self.read_to)}." if self.is_late else ""
        return f"{self.report}{lag}"


@dataclass(frozen=True, slots=True)
class _Shown:
    at: float = 0.0
    troubles: tuple[str, ...] = ()


def is_status(stored_key: str | None) -> bool:
    """Takes the key as Dagster's event log holds it."""
    return (stored_key or "").startswith(f"[{json.dumps(_PREFIX)},")


def observation_due(status: Status, cursor: str | None) -> tuple[AssetObservation, str] | None:
    """With the cursor that remembers it. Dagster keeps the two together, or neither."""
    try:
        last = decode(_Shown, cursor or "{}")
    except ValueError:  # Anyone may edit a cursor in Dagster's UI.
        last = _Shown()
    pause = _ON_CHANGE if status.troubles != last.troubles else _IN_TROUBLE if last.troubles else _AT_REST
    if status.location is None or abs(status.at - last.at) < pause:
        return None
    report = status.report
    observation = AssetObservation(
        AssetKey([_PREFIX, *status.location.split("/")]),
        description=f"As of {_moment(status.at)}: {', '.join(status.troubles) or 'up to date'}.",
        metadata={
            "lag_seconds": round(status.lag, 1),
            "waiting_events": report.waiting,
            "parked_events": report.parked,
            "owed_runs": report.owed,
            "recorded_up_to": MetadataValue.timestamp(status.read_to),
            **({"held": report.held} if report.held and report.waiting else {}),
        },
    )
    return observation, encode(_Shown(status.at, status.troubles))


def _moment(at: float) -> str:
    return f"{datetime.fromtimestamp(at, UTC):%Y-%m-%d %H:%M:%S} UTC"
