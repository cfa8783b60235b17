"""All that one piece of code, one materialization or one source reports."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from lineage_assets.model.dataset import CheckResult, Dataset, Job, Run
from lineage_assets.model.definition import Definition, Gap
from lineage_assets.model.document import to_document
from lineage_assets.model.references import Document


@dataclass(frozen=True, slots=True)
class Lineage:
    definitions: tuple[Definition, ...] = ()
    datasets: tuple[Dataset, ...] = ()
    jobs: tuple[Job, ...] = ()
    runs: tuple[Run, ...] = ()
    checks: tuple[CheckResult, ...] = ()
    documents: tuple[Document, ...] = ()

    @property
    def gaps(self) -> tuple[Gap, ...]:
        return tuple(gap for definition in self.definitions for gap in definition.gaps)

    def to_dict(self) -> dict[str, Any]:
        """The public JSON form, described in docs/json.md."""
        return to_document(self.definitions, self.datasets, self.jobs)


def combine(parts: Iterable[Lineage]) -> Lineage:
    found = list(parts)
    return Lineage(
        definitions=tuple(item for part in found for item in part.definitions),
        datasets=tuple(item for part in found for item in part.datasets),
        jobs=tuple(item for part in found for item in part.jobs),
        runs=tuple(item for part in found for item in part.runs),
        checks=tuple(item for part in found for item in part.checks),
        documents=tuple(item for part in found for item in part.documents),
    )
