"""Adds to what a source reports its owners, and what git knows of each unit's file."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from pathlib import Path
from typing import TypeVar

from lineage_assets.analysis.shapes import time_json
from lineage_assets.connectors.git.codeowners import CodeOwners
from lineage_assets.connectors.git.history import FileHistory, file_histories
from lineage_assets.model.dataset import Dataset, DatasetKind, Job
from lineage_assets.model.errors import LineageError
from lineage_assets.model.lineage import Lineage
from lineage_assets.model.source import Unit, digest_of

T = TypeVar("T", Dataset, Job)


@dataclass(frozen=True, slots=True)
class Checkout:
    """Where a source's files lie in git."""

    repository: Path
    commit: str
    """Empty if the history is not wanted."""
    root: Path
    """The folder that holds the files: the working tree, or a copy of the commit."""
    path: Path


@dataclass(frozen=True, slots=True)
class _Facts:
    owners: tuple[str, ...]
    owners_from: str
    properties: tuple[tuple[str, str], ...]


class Ownership:
    """The code's own owners come first, then the source's in lineage.yaml, then CODEOWNERS."""

    def __init__(self, owners: tuple[str, ...], checkout: Checkout | None) -> None:
        self._owners, self._checkout = owners, checkout
        self.warnings: list[str] = []

    def applied(self, unit: Unit) -> Unit:
        facts = self._facts(unit.file)
        if not facts.owners and not facts.properties:
            return unit
        digest = unit.digest and digest_of(unit.digest, facts)
        return replace(unit, digest=digest, read=partial(_read, unit.read, facts))

    def history(self, file: str) -> FileHistory | None:
        path = self._in_repository(file)
        return self._histories.get(path) if path else None

    def _facts(self, file: str | None) -> _Facts:
        path = self._in_repository(file) if file else None
        named = self._code_owners.owners(path) if path else ()
        properties = {"code_owners": " ".join(named)}
        if history := self._histories.get(path) if path else None:
            properties |= {
                "last_commit": history.last.commit,
                "last_changed": time_json(history.last.at),
                "last_changed_by": history.last.author,
                "likely_owner": history.likely_owner or "",
            }
        given = tuple((name, value) for name, value in properties.items() if value)
        return _Facts(self._owners or named, "lineage.yaml" if self._owners else "CODEOWNERS", given)

    def _in_repository(self, file: str) -> str | None:
        """A place is from the repository's root, or as in dbt from the project's, at or above the path."""
        if self._checkout is None:
            return None
        root, path = self._checkout.root, self._checkout.path
        if (root / file).is_relative_to(path) and (root / file).is_file():
            return file
        homes = (folder for folder in (path, *path.parents) if folder.is_relative_to(root))
        found = next((home / file for home in homes if (home / file).is_file()), None)
        return found.relative_to(root).as_posix() if found and found.is_relative_to(root) else None

    @cached_property
    def _histories(self) -> dict[str, FileHistory]:
        assert self._checkout
        checkout = self._checkout
        if not checkout.commit:
            return {}
        try:
            within = checkout.path.relative_to(checkout.root).as_posix()
            return file_histories(checkout.repository, checkout.commit, within)
        except LineageError as error:
            self.warnings.append(f"The git history was not read: {error}")
            return {}

    @cached_property
    def _code_owners(self) -> CodeOwners:
        assert self._checkout
        try:
            return CodeOwners.of(self._checkout.root)
        except (OSError, ValueError) as error:
            self.warnings.append(f"CODEOWNERS was not read: {error}")
            return CodeOwners()


def _read(
    read: Callable[[Sequence[Dataset]], Lineage], facts: _Facts, upstream: Sequence[Dataset]
) -> Lineage:
    """What a unit only reads is not its own. One that reads and writes nothing describes what is."""
    lineage = read([dataset for dataset in upstream if not is_note(dataset)])
    written = dict.fromkeys(d.dataset for d in lineage.definitions if d.dataset)
    inputs = {ref for definition in lineage.definitions for ref in definition.inputs}
    described = {dataset.ref for dataset in lineage.datasets}
    own = written.keys() | (described - inputs)
    notes = [Dataset(ref, DatasetKind.ASSET) for ref in written if ref not in described]
    jobs = {d.job: Job(d.job) for d in lineage.definitions if d.job} | {job.name: job for job in lineage.jobs}
    return replace(
        lineage,
        datasets=tuple(_with(d, facts) if d.ref in own else d for d in (*lineage.datasets, *notes)),
        jobs=tuple(_with(job, facts) for job in jobs.values()),
    )


def is_note(dataset: Dataset) -> bool:
    """A description that only holds the facts, and must not hide a schema. Its kind yields to any other."""
    return dataset.kind is DatasetKind.ASSET and not (dataset.fields or dataset.aliases or dataset.system)


def _with(item: T, facts: _Facts) -> T:
    properties: tuple[tuple[str, str], ...] = (*item.properties, *facts.properties)
    if facts.owners and not item.owners:
        properties = (*properties, ("owners_from", facts.owners_from))
    return replace(item, owners=item.owners or facts.owners, properties=properties)
