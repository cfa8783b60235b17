"""What a Superset holds, whether it was read from its API or from an export."""

import json
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from lineage_assets.connectors.superset.marks import without_ours
from lineage_assets.model.errors import LineageError
from lineage_assets.model.namespaces import url_namespace
from lineage_assets.model.secrets import redact, redact_code

Params = Mapping[str, Any]
"""Mappings, lists, None and text. Numbers and booleans are text too, as they are when read from YAML."""

CONTROLS = ("native_filter_configuration", "chart_customization_config")
"""The lists in a dashboard's metadata whose items name columns."""

_DEEPEST = 50
_ADDRESS = re.compile(r"(?P<system>\w+)[^:]*://(?:.*@)?(?P<host>[^/?]*)/?(?P<path>[^?]*)", re.DOTALL)
_SCHEMA_IS_DATABASE = ("mysql", "mariadb", "clickhouse", "clickhousedb", "hive", "impala", "awsathena")


@dataclass(frozen=True, slots=True)
class Database:
    name: str = ""
    backend: str = ""
    namespace: str | None = None
    database: str | None = None
    schema: str | None = None

    @classmethod
    def at(cls, name: str, uri: str) -> "Database":
        """Keeps nothing of the URI but the address."""
        match = _ADDRESS.match(uri.strip())
        if match is None:
            return cls(name)
        system, path = match["system"].lower(), match["path"]
        first, _, second = path.partition("/")
        if system in ("duckdb", "sqlite"):
            # A relative path lies under a folder that only the server knows.
            namespace = url_namespace(uri) if path.startswith(("/", "md:")) else None
            stem = path.rpartition("/")[2].removeprefix("md:").partition(".")[0]
            return cls(name, system, namespace, (system == "duckdb" and stem.isidentifier() and stem) or None)
        if system == "bigquery":
            first, second = match["host"], first
        elif system in _SCHEMA_IS_DATABASE:
            first, second = "", first
        elif system == "oracle":
            first = ""
        return cls(name, system, url_namespace(uri), first or None, second or None)


@dataclass(frozen=True, slots=True)
class Heading:
    """What datasets, charts and dashboards all have."""

    type: str
    uuid: str
    title: str
    description: str | None = None
    id: str | None = None
    """An export has no ids, owners or addresses."""
    owners: tuple[str, ...] = ()
    url: str | None = None
    file: str | None = None

    @property
    def key(self) -> str:
        return f"{self.type}:{self.uuid}"


@dataclass(frozen=True, slots=True)
class Member:
    """A dataset's column or saved metric."""

    name: str
    expression: str = ""
    type: str | None = None
    description: str | None = None
    is_time: bool = False


@dataclass(frozen=True, slots=True)
class DataSource:
    """What Superset calls a dataset."""

    heading: Heading
    database: Database
    catalog: str | None
    schema: str | None
    sql: str
    columns: tuple[Member, ...]
    metrics: tuple[Member, ...]
    template_params: str = ""
    main_time: str | None = None
    always_filters_main_time: bool = False

    @classmethod
    def of(cls, heading: Heading, database: Database, given: Params) -> "DataSource":
        """The API and an export use the same keys."""
        return cls(
            heading,
            database,
            given.get("catalog") or None,
            given.get("schema") or None,
            redact_code(given.get("sql") or "").strip(),
            _members(given.get("columns"), "column_name"),
            _members(given.get("metrics"), "metric_name"),
            json.dumps(_lenient(given.get("template_params"))),
            given.get("main_dttm_col") or None,
            is_on(given.get("always_filter_main_dttm")),
        )


@dataclass(frozen=True, slots=True)
class Chart:
    heading: Heading
    dataset: str | None
    """The dataset's uuid."""
    viz_type: str
    params: Params | None
    """None if they are not valid JSON."""


@dataclass(frozen=True, slots=True)
class Board:
    """A dashboard."""

    heading: Heading
    charts: Mapping[str, str]
    """Each chart's uuid, by the id under which the dashboard's filters know it."""
    metadata: Params | None
    position: Params


@dataclass(slots=True)
class Contents:
    """Each kind by uuid."""

    datasets: dict[str, DataSource] = field(default_factory=dict)
    charts: dict[str, Chart] = field(default_factory=dict)
    dashboards: dict[str, Board] = field(default_factory=dict)
    unreadable: dict[str, str] = field(default_factory=dict)
    """Why, for each file or object that could not be read."""
    warnings: list[str] = field(default_factory=list)

    @property
    def headings(self) -> list[Heading]:
        found = [one.heading for one in self.datasets.values()]
        return (
            found + [c.heading for c in self.charts.values()] + [b.heading for b in self.dashboards.values()]
        )


def is_on(value: object) -> bool:
    return bool(value) and str(value).lower() not in ("false", "0", "no", "off")


def description_of(given: Params) -> str | None:
    return redact(without_ours(given.get("description")) or "") or None


def mapping_of(value: object) -> Params | None:
    """Superset keeps some mappings as JSON text. None: it is neither."""
    try:
        found = _as_text(json.loads(value) if isinstance(value, str) and value.strip() else value or {}, 0)
    except (ValueError, RecursionError, LineageError):
        return None
    return found if isinstance(found, dict) else None


def _as_text(value: object, depth: int) -> object:
    if depth > _DEEPEST:
        raise LineageError("nested too deeply")
    if isinstance(value, dict):
        return {key: _as_text(item, depth + 1) for key, item in value.items()}
    if isinstance(value, list):
        return [_as_text(item, depth + 1) for item in value]
    return value if value is None or isinstance(value, str) else json.dumps(value)


def _lenient(value: object) -> object:
    try:
        return json.loads(value) if isinstance(value, str) else value
    except (ValueError, RecursionError):
        return None


def _members(given: Any, key: str) -> tuple[Member, ...]:
    """By name, since Superset lists them in no fixed order."""
    found = {
        str(item[key]): Member(
            str(item[key]),
            redact_code(item.get("expression") or "").strip(),
            item.get("type"),
            description_of(item),
            is_on(item.get("is_dttm")),
        )
        for item in given or ()
    }
    return tuple(found[name] for name in sorted(found))
