"""What is known about datasets and jobs, apart from how the data flows."""

from dataclasses import dataclass
from datetime import datetime, timedelta
from enum import StrEnum

from lineage_assets.model.names import DatasetRef

METRIC_TYPE = "metric"
"""The type of a column that is an aggregate already, over whatever its reader groups by."""


class DatasetKind(StrEnum):
    TABLE = "table"
    VIEW = "view"
    ASSET = "asset"
    FILE = "file"
    TOPIC = "topic"
    API = "api"
    METRIC = "metric"
    SEMANTIC_MODEL = "semantic_model"
    EXPOSURE = "exposure"
    CHART = "chart"
    DASHBOARD = "dashboard"
    ML_MODEL = "ml_model"
    FEATURE_SET = "feature_set"
    VECTOR_INDEX = "vector_index"
    AGENT = "agent"


AI_KINDS = frozenset(
    (DatasetKind.ML_MODEL, DatasetKind.FEATURE_SET, DatasetKind.VECTOR_INDEX, DatasetKind.AGENT)
)


@dataclass(frozen=True, slots=True)
class Field:
    """A column as a schema describes it."""

    name: str
    type: str | None = None
    description: str | None = None
    tags: tuple[str, ...] = ()


@dataclass(frozen=True, slots=True)
class Dataset:
    ref: DatasetRef
    kind: DatasetKind = DatasetKind.TABLE
    fields: tuple[Field, ...] = ()
    complete: bool = False
    """`fields` lists every column, in order."""
    aliases: tuple[DatasetRef, ...] = ()
    """Other names that the reporter knows for certain to be this dataset: its asset key, its dbt id."""
    system: str | None = None
    description: str | None = None
    owners: tuple[str, ...] = ()
    tags: tuple[str, ...] = ()
    max_age: timedelta | None = None
    """The freshness SLA."""
    url: str | None = None
    properties: tuple[tuple[str, str], ...] = ()
    """Further facts as (name, value), such as dbt's selector for a model."""


@dataclass(frozen=True, slots=True)
class Job:
    """An asset, model, procedure or task. Definitions refer to it by name."""

    name: str
    system: str | None = None
    description: str | None = None
    owners: tuple[str, ...] = ()
    schedule: str | None = None
    max_duration: timedelta | None = None
    after: tuple[str, ...] = ()
    """The jobs that it is declared to wait for."""
    properties: tuple[tuple[str, str], ...] = ()


class Outcome(StrEnum):
    SUCCESS = "success"
    WARNING = "warning"
    FAILURE = "failure"
    SKIPPED = "skipped"


@dataclass(frozen=True, slots=True)
class Run:
    """One attempt by a job to produce a dataset. Reporting it twice records it once."""

    id: str
    dataset: DatasetRef
    job: str | None
    outcome: Outcome
    at: datetime
    error: str | None = None
    partition: str | None = None
    code_version: str | None = None


@dataclass(frozen=True, slots=True)
class CheckResult:
    """One result of a data test, an asset check or a freshness check."""

    name: str
    dataset: DatasetRef
    outcome: Outcome
    at: datetime
    column: str | None = None
    message: str | None = None
