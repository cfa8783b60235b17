"""One incoming event, checked and cut down to what is used."""

import json
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any, NamedTuple

from lineage_assets.exports.openlineage.spec import PRODUCER, UNKNOWN_NAMESPACE
from lineage_assets.model.moments import zoned
from lineage_assets.model.names import DatasetRef, is_location, location_ref
from lineage_assets.model.namespaces import url_namespace
from lineage_assets.model.secrets import redact

Json = dict[str, Any]

STATES = ("START", "RUNNING", "OTHER", "COMPLETE", "ABORT", "FAIL")
"""In the order in which events of one moment apply."""

_JOB_FACETS = {"sql", "jobType", "ownership", "documentation", "dbt_node", "lineage"}
_RUN_FACETS = {"errorMessage", "extractionError"}
_DATASET_FACETS = {"schema", "columnLineage", "lineage", "symlinks", "documentation", "ownership", "tags"}
_DATASET_FACETS |= {"dataQualityAssertions", "lifecycleStateChange", "datasetType"}
_SERVERS = ("postgres", "postgresql", "mysql", "mariadb", "mssql", "oracle", "trino")


class Named(NamedTuple):
    ref: DatasetRef
    facets: str


@dataclass(frozen=True, slots=True)
class Event:
    """Facets are kept as interned JSON, so a thousand runs of one job hold one copy of its schemas."""

    at: datetime
    job: tuple[str, str] | None
    """Its namespace and name. None for a dataset event, whose dataset is its one output."""
    run: str | None
    state: str
    parent: str | None
    facets: str
    """Those of the job and of the run."""
    inputs: tuple[Named, ...]
    outputs: tuple[Named, ...]


def parse_event(raw: object) -> Event:
    """Raises ValueError, with a message for the user."""
    if not isinstance(raw, dict) or not ("job" in raw or "dataset" in raw):
        raise ValueError("it is not an OpenLineage event: it has neither `job` nor `dataset`")
    at = _time(raw.get("eventTime"))
    if raw.get("job") is None:
        return Event(at, None, None, "OTHER", None, "{}", (), (_named(raw.get("dataset"), "dataset"),))
    job = text(raw["job"], "namespace") or "", text(raw["job"], "name") or ""
    run, state = text(raw.get("run"), "runId"), (text(raw, "eventType") or "OTHER").strip().upper()
    if not job[1]:
        raise ValueError("its `job` has no `name`")
    if raw.get("run") is not None and run is None:
        raise ValueError("its `run` has no `runId`")
    if state not in STATES:
        raise ValueError(f"its `eventType` is not one of {', '.join(STATES)}")
    of_run = part(raw.get("run"), "facets")
    facets = _kept(part(raw["job"], "facets"), _JOB_FACETS) | _kept(of_run, _RUN_FACETS)
    if str(raw.get("producer")).startswith(PRODUCER.rpartition(":")[0]):
        facets["ours"] = {"producer": True}
    if task := part(of_run, "airflow", "task"):
        facets["airflow"] = {
            "dag": text(part(of_run, "airflow", "dag"), "dag_id"),
            "after": task.get("upstream_task_ids"),
        }
    sides = []
    for key in ("inputs", "outputs"):
        if not isinstance(raw.get(key) or [], list):
            raise ValueError(f"its `{key}` is not a list")
        sides.append(tuple(_named(each, key) for each in raw.get(key) or ()))
    parent = text(part(of_run, "parent", "run"), "runId")
    return Event(
        at, (_clean(job[0]), _clean(job[1])), run and _clean(run), state, parent, _packed(facets), *sides
    )


def ref_of(raw: object) -> DatasetRef | None:
    """In the spelling that the other connectors give the same place."""
    name, namespace = text(raw, "name"), text(raw, "namespace")
    if name is None:
        return None
    if namespace is None or namespace == UNKNOWN_NAMESPACE:
        return DatasetRef(_clean(name))
    scheme, separator, _ = namespace.lower().partition("://")
    if separator and (scheme in _SERVERS or scheme.startswith("jdbc:")):
        namespace = url_namespace(namespace) or namespace
    elif (
        separator
        and scheme != "file"
        and is_location(place := location_ref(f"{namespace.rstrip('/')}/{name.lstrip('/')}"))
    ):
        name, namespace = place.name, place.namespace or namespace
    return DatasetRef(_clean(name), _clean(namespace))


def part(value: object, *keys: str) -> Json:
    """A nested object. Facets are free-form, so one of another shape counts as absent."""
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value if isinstance(value, dict) else {}


def parts(value: object, key: str) -> Iterator[Json]:
    found = part(value).get(key)
    return (item for item in (found if isinstance(found, list) else ()) if isinstance(item, dict))


def text(value: object, key: str) -> str | None:
    found = part(value).get(key)
    return (
        found.encode(errors="replace").decode().replace("\0", "")
        if isinstance(found, str) and found.strip()
        else None
    )


def _clean(name: str) -> str:
    return sys.intern(redact(name))


def _time(given: object) -> datetime:
    try:
        return zoned(datetime.fromisoformat(str(given).upper())).astimezone(UTC)
    except (ValueError, OverflowError):
        raise ValueError("its `eventTime` is not an ISO 8601 time, such as 2025-03-01T09:30:00Z") from None


def _named(raw: object, key: str) -> Named:
    ref = ref_of(raw)
    if ref is None:
        raise ValueError(f"a dataset under `{key}` has no `name`")
    facets = part(raw, "facets") | part(raw, "inputFacets") | part(raw, "outputFacets")
    return Named(ref, _packed(_kept(facets, _DATASET_FACETS)))


def _kept(facets: Json, names: set[str]) -> Json:
    return {
        name: {key: value for key, value in facet.items() if key not in ("_producer", "_schemaURL")}
        for name, facet in facets.items()
        if name in names and isinstance(facet, dict)
    }


def _packed(facets: Json) -> str:
    return sys.intern(json.dumps(facets, separators=(",", ":")))
