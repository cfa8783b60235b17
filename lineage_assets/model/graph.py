"""What analysis and exports may ask of a graph, whether it is in memory or in the store."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import NamedTuple, Protocol

from lineage_assets.model.dataset import CheckResult, Dataset, Job, Run
from lineage_assets.model.definition import Basis, Definition, Edge, Gap, Logic, Origin
from lineage_assets.model.names import ColumnRef, DatasetRef
from lineage_assets.model.references import Document
from lineage_assets.model.rulebook import Rulebook


class Link(NamedTuple):
    """An edge, with as much of its definition as a walk needs."""

    edge: Edge
    dataset: DatasetRef
    job: str | None
    origin: Origin
    file: str | None

    @property
    def target(self) -> ColumnRef:
        return ColumnRef(self.dataset, self.edge.column)


class PlacedGap(NamedTuple):
    gap: Gap
    dataset: DatasetRef | None
    job: str | None
    file: str | None
    code: str = ""
    """The definition's code. Only `blind_spots` fills it."""


class Read(NamedTuple):
    """A column that a definition's code names."""

    source: ColumnRef
    dataset: DatasetRef | None
    job: str | None
    origin: Origin
    file: str | None


class Dependency(NamedTuple):
    """One input of a definition that writes a dataset."""

    source: DatasetRef
    dataset: DatasetRef
    job: str | None
    file: str | None
    inferred: bool = False
    """A graph sets it where the whole definition is a guess."""


@dataclass(frozen=True, slots=True)
class Disagreement:
    """Two sources give one job's column different inputs. With no column, they differ on the tables."""

    dataset: DatasetRef | None
    job: str | None
    column: str | None
    source: str
    """The one that is believed."""
    basis: Basis
    inputs: tuple[ColumnRef, ...]
    other_source: str
    other_basis: Basis
    other_inputs: tuple[ColumnRef, ...]


@dataclass(frozen=True, slots=True)
class Version:
    """A definition from the moment it was first reported until it was replaced or retired."""

    definition: Definition
    since: datetime
    until: datetime | None = None
    run_id: str | None = None
    commit: str | None = None


class Graph(Protocol):
    """The lineage at one moment.

    Every name that goes in or comes out is canonical: aliases are applied, each column has its
    dataset's spelling, and the reports of several sources on one job are reconciled. Only
    `resolve` takes a name as it was reported. Methods that take a collection answer it in one
    round trip, so a walk asks once per level. Results come in a stable order.
    """

    def names(self) -> Iterable[DatasetRef]:
        """Every dataset that is described, written or read."""
        ...

    def find(self, last_part: str) -> Mapping[DatasetRef, DatasetRef]:
        """Each name or alias whose last part (after `.` or `/`) is this, ignoring case, to its dataset."""
        ...

    def resolve(self, ref: DatasetRef) -> DatasetRef:
        """The canonical name of a reported name or alias; itself if it has no other."""
        ...

    def datasets(self, refs: Collection[DatasetRef]) -> Mapping[DatasetRef, Dataset]:
        """All that sources say of each, merged. Unless complete, it has the fields only written or read."""
        ...

    def summaries(self, refs: Collection[DatasetRef]) -> Mapping[DatasetRef, Dataset]:
        """As `datasets`, but with no fields, and so several times cheaper."""
        ...

    def jobs(self) -> Iterable[Job]: ...

    def documents(self) -> Sequence[Document]: ...

    def rulebooks(self) -> Sequence[Rulebook]:
        """One for each project that has any, in order of project."""
        ...

    def definitions(self) -> Iterable[Definition]:
        """Every definition, in order of dataset. Those without one come first."""
        ...

    def writers(self, refs: Collection[DatasetRef]) -> Sequence[Definition]:
        """One definition for each job that writes one of these."""
        ...

    def readers(self, refs: Collection[DatasetRef]) -> Sequence[Definition]:
        """The definitions that have one of these among their inputs."""
        ...

    def dependencies(self, refs: Collection[DatasetRef]) -> Sequence[Dependency]:
        """The inputs of the definitions that write these."""
        ...

    def dependents(self, refs: Collection[DatasetRef]) -> Sequence[Dependency]:
        """The datasets that are written from these."""
        ...

    def reads_of(self, columns: Collection[ColumnRef]) -> Sequence[Read]:
        """The definitions whose code names one of these, whatever its struct path."""
        ...

    def links_into(self, targets: Collection[ColumnRef]) -> Sequence[Link]:
        """Edges by their target. A target with no column gives the row edges and table-level hops."""
        ...

    def links_from(self, sources: Collection[ColumnRef]) -> Sequence[Link]:
        """Edges by their source, whatever its struct path. A source with no column gives whole-table ones."""
        ...

    def logic(self, columns: Collection[ColumnRef]) -> Mapping[tuple[ColumnRef, str | None], Logic]:
        """The logic of each column, by column and job. With no column, that of the dataset's rows."""
        ...

    def gaps_in(self, refs: Collection[DatasetRef]) -> Sequence[PlacedGap]:
        """The gaps of the definitions that write these."""
        ...

    def gaps_after(self, refs: Collection[DatasetRef]) -> Sequence[PlacedGap]:
        """The gaps of the definitions that read these."""
        ...

    def blind_spots(self) -> Sequence[PlacedGap]:
        """The gaps behind which code may read anything: those with no `sources`."""
        ...

    def last_report(self) -> datetime:
        """When the newest of the reports that it is made of came. The start of 1970 if there are none."""
        ...

    def disagreements(self) -> Sequence[Disagreement]: ...

    def last_runs(self, refs: Collection[DatasetRef]) -> Sequence[Run]:
        """For each dataset, job and partition: its newest run not skipped, and its newest successful one."""
        ...

    def last_checks(self, refs: Collection[DatasetRef]) -> Sequence[CheckResult]:
        """The newest result of each check on these."""
        ...

    def versions(self, ref: DatasetRef) -> Sequence[Version]:
        """Every version of every job's definition of it up to this moment, oldest first."""
        ...
