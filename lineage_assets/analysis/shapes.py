"""The pieces of JSON that several answers share."""

from datetime import UTC, datetime
from typing import overload

from lineage_assets.model.definition import Step
from lineage_assets.model.document import Json
from lineage_assets.model.graph import PlacedGap

WHOLE = slice(None)
"""The window of an answer that is not paged."""


def place_json(file: str | None, line: int | None) -> Json:
    return {"file": file, "line": line}


def steps_json(steps: tuple[Step, ...]) -> list[Json]:
    return [{"code": step.code, "line": step.line} for step in steps]


def gap_json(placed: PlacedGap) -> Json:
    name, namespace = placed.dataset or (None, None)
    return {
        "kind": placed.gap.kind.value,
        "message": placed.gap.message,
        "dataset": name,
        "namespace": namespace,
        "column": placed.gap.column,
        "job": placed.job,
        "place": place_json(placed.file, placed.gap.line),
    }


@overload
def time_json(moment: datetime) -> str: ...
@overload
def time_json(moment: datetime | None) -> str | None: ...
def time_json(moment: datetime | None) -> str | None:
    """With `Z`, as pydantic writes it for REST. In a URL's `at=`, a `+` would turn into a space."""
    return None if moment is None else moment.astimezone(UTC).isoformat().replace("+00:00", "Z")
