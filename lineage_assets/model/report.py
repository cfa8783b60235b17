"""Lineage together with who reported it, and when."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import Generic, TypeVar

from lineage_assets.model.dataset import Dataset, Job
from lineage_assets.model.definition import Definition
from lineage_assets.model.findings import Finding
from lineage_assets.model.lineage import Lineage
from lineage_assets.model.names import DatasetRef
from lineage_assets.model.references import Document
from lineage_assets.model.rulebook import Rulebook


@dataclass(frozen=True, slots=True)
class Alias:
    """A person's decision that `name` is `dataset`. If the two are equal, it is joined to no other."""

    name: DatasetRef
    dataset: DatasetRef


@dataclass(frozen=True, slots=True)
class Ruling:
    """People's decisions on what was inferred for a dataset: each guess's id, and whether it was accepted."""

    dataset: DatasetRef
    verdicts: tuple[tuple[str, bool], ...]


@dataclass(frozen=True, slots=True)
class Report:
    """All that a source says of one of its units. It replaces what the source said of that unit before.

    A report that holds only runs and checks, or whose runs all failed or were skipped, replaces nothing.
    """

    source: str
    unit: str
    at: datetime
    lineage: Lineage
    run_id: str | None = None
    commit: str | None = None
    code_version: str | None = None
    """The same for all variants of one version. A new one retires the other variants."""
    aliases: tuple[Alias, ...] = ()
    rulings: tuple[Ruling, ...] = ()
    findings: tuple[Finding, ...] = ()
    rulebooks: tuple[Rulebook, ...] = ()
    encoded: Sequence[str] = field(default=(), compare=False, repr=False)
    """Its definitions as the codec writes them, if they came in that form."""

    @property
    def statements(self) -> tuple["Statement", ...]:
        lineage = self.lineage
        said: list[Statement] = [*lineage.definitions, *lineage.datasets, *lineage.jobs, *lineage.documents]
        return (*said, *self.aliases, *self.rulings, *self.findings, *self.rulebooks)


Statement = Definition | Dataset | Job | Document | Finding | Alias | Ruling | Rulebook
S = TypeVar("S", bound=Statement, covariant=True)


@dataclass(frozen=True, slots=True)
class Claim(Generic[S]):
    """One statement of a report, which has stood since a given time."""

    statement: S
    source: str
    unit: str
    since: datetime
