"""What a task does, as plain values that another process can trace."""

from dataclasses import dataclass, field

from lineage_assets.connectors.project import Snapshot
from lineage_assets.frames.ends.names import Database, Home
from lineage_assets.frames.python.values import Place, Value
from lineage_assets.model.dataset import Job
from lineage_assets.model.definition import Gap
from lineage_assets.model.names import DatasetRef


@dataclass(frozen=True, slots=True)
class Statement:
    database: Database
    sql: str
    places: tuple[Place, ...]
    """Where each of its lines was written."""


@dataclass(frozen=True, slots=True)
class TableName:
    database: Database
    name: str


@dataclass(frozen=True, slots=True)
class Transfer:
    """None is an end that is not known."""

    source: Statement | DatasetRef | None
    target: TableName | DatasetRef | None
    columns: tuple[str, ...] = ()
    """The target's columns that it fills, if it names them."""
    by_position: bool = True


@dataclass(frozen=True, slots=True)
class Call:
    """A task's function, and those of its arguments that are plain values or another task's result."""

    name: str
    place: Place
    arguments: dict[str, Value]


@dataclass(frozen=True, slots=True)
class Program:
    """All that it takes to follow a call."""

    call: Call
    files: Snapshot
    home: Home
    hooks: dict[str, Database]
    """Where each hook that it makes leads."""


@dataclass(frozen=True, slots=True)
class Body:
    """Code that a task runs, and that is not SQL."""

    name: str
    place: Place
    python: str = ""
    """The function's source, if it is a Python function among the files."""
    program: Program | None = None


@dataclass(slots=True)
class Work:
    job: Job
    place: Place
    statements: list[Statement] = field(default_factory=list)
    transfers: list[Transfer] = field(default_factory=list)
    body: Body | None = None
    inlets: list[TableName | DatasetRef] = field(default_factory=list)
    outlets: list[TableName | DatasetRef] = field(default_factory=list)
    models: list[DatasetRef] = field(default_factory=list)
    """The dbt nodes that it builds, whose columns the dbt source traces."""
    gaps: list[tuple[Gap, str]] = field(default_factory=list)
    """Each with its file."""
