"""Reads the units of a source that changed, and those whose upstream schemas then changed."""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from importlib.metadata import version
from pathlib import Path

from lineage_assets.model.collector import rarer_collections
from lineage_assets.model.dataset import Dataset
from lineage_assets.model.definition import Definition, Gap, GapKind
from lineage_assets.model.lineage import Lineage
from lineage_assets.model.source import Remembered, Unit, digest_of
from lineage_assets.sync.order import Group, levels
from lineage_assets.sync.tasks import Outcome, Task, in_order, schema_digest
from lineage_assets.sync.workers import Workers

Progress = Callable[[int, int], None]
"""Told how many units are done, of how many."""

_KEPT = "This is the last good lineage: the code has changed since, and cannot be read."


@dataclass(frozen=True, slots=True)
class Past:
    """What an earlier scan left. The default is no earlier scan."""

    units: Mapping[str, Remembered] = field(default_factory=dict)
    datasets: Callable[[Collection[str]], Mapping[str, Sequence[Dataset]]] = lambda keys: {}
    lineage: Callable[[Collection[str]], Mapping[str, Lineage]] = lambda keys: {}


@dataclass(frozen=True, slots=True)
class Reading:
    unit: Unit
    lineage: Lineage
    remembered: Remembered
    encoded: Sequence[str] = ()
    """The definitions of `lineage`, if another process sent them."""


Shelf = dict[tuple[str, str], tuple[Lineage, Remembered]]
"""What has been read without a fault, by key and digest. The two sides of a check share one."""


def read_units(
    units: Sequence[Unit], past: Past, progress: Progress | None = None, shelf: Shelf | None = None
) -> list[Reading]:
    with rarer_collections():
        return _Reader(units, past, shelf or {}).read(progress or (lambda done, total: None))


class _Reader:
    def __init__(self, units: Sequence[Unit], past: Past, shelf: Shelf) -> None:
        self._units = {unit.key: unit for unit in units}
        self._after = {unit.key: [key for key in unit.after if key in self._units] for unit in units}
        self._past, self._shelf = past, shelf
        self._schemas = {key: found.schema_digest for key, found in past.units.items()}
        self._datasets: dict[str, Sequence[Dataset]] = {}

    def read(self, progress: Progress) -> list[Reading]:
        readings: list[Reading] = []
        done = 0
        seen = {**self._past.units, **{key: found for (key, _), (_, found) in self._shelf.items()}}
        size = sum(unit.size for unit in self._units.values() if is_edited(unit, seen))
        with Workers(self._units, size) as workers:
            for level in levels(self._after):
                digests = {key: digest for group in level for key, digest in self._digests(group)}
                due = []
                for group in level:
                    if all((key, digests[key]) in self._shelf for key in group):
                        readings += (self._from_shelf(key, digests[key]) for key in group)
                    elif any(self._last(key) != digests[key] for key in group):
                        due.append(group)
                done += len(digests) - sum(map(len, due))
                fresh: dict[str, Reading] = {}
                for results in workers.run(self._tasks(due)):
                    fresh |= {key: self._reading(key, *one, digests[key]) for key, one in results.items()}
                    done += len(results)
                    progress(done, len(self._units))
                readings += (fresh[key] for group in due for key in group)
        return readings

    def _from_shelf(self, key: str, digest: str) -> Reading:
        lineage, remembered = self._shelf[key, digest]
        self._datasets[key], self._schemas[key] = in_order(lineage.datasets), remembered.schema_digest
        return Reading(self._units[key], lineage, remembered)

    def _last(self, key: str) -> str:
        return self._past.units[key].digest if key in self._past.units else ""

    def _needs(self, group: Group) -> list[str]:
        inside = set(group)
        return [other for key in group for other in self._after[key] if other not in inside]

    def _digests(self, group: Group) -> Iterator[tuple[str, str]]:
        shared = digest_of(
            *(self._units[key].digest for key in group), *(self._schemas[key] for key in self._needs(group))
        )
        return ((key, own_digest(self._units[key]) + shared) for key in group)

    def _tasks(self, groups: Sequence[Group]) -> list[Task]:
        missing = {key for group in groups for key in self._needs(group)} - self._datasets.keys()
        if missing:
            self._datasets.update(
                {key: in_order(found) for key, found in self._past.datasets(missing).items()}
            )
        return [
            Task(
                [self._units[key] for key in group], {key: self._datasets[key] for key in self._needs(group)}
            )
            for group in groups
        ]

    def _reading(self, key: str, outcome: Outcome, encoded: Sequence[str], digest: str) -> Reading:
        unit = self._units[key]
        if isinstance(outcome, str):
            problem, digest = f"{unit.file or key} could not be read: {outcome}", ""
            lineage = Lineage(
                (Definition(None, key, gaps=(Gap(GapKind.UNPARSED, problem),), file=unit.file),)
            )
        else:
            lineage, problem = outcome, _unparsed(outcome, unit)
        if problem and key in self._past.units:
            lineage, encoded = _with_last_good(lineage, self._past.lineage([key]).get(key, Lineage())), ()
        self._datasets[key] = in_order(lineage.datasets)
        self._schemas[key] = schema_digest(lineage.datasets)
        return Reading(unit, lineage, Remembered(digest, self._schemas[key], problem), encoded)


def _unparsed(lineage: Lineage, unit: Unit) -> str:
    for definition in lineage.definitions:
        for gap in definition.gaps:
            if gap.kind is GapKind.UNPARSED:
                place = definition.file or unit.file or unit.key
                return f"{place}:{gap.line}: {gap.message}" if gap.line else f"{place}: {gap.message}"
    return next((f"{one.file}: {one.problem}" for one in lineage.documents if one.problem), "")


def _with_last_good(new: Lineage, old: Lineage) -> Lineage:
    """Puts back, with a gap that says so, what was known before part of the unit stopped parsing."""
    traced = {(d.dataset, d.job) for d in new.definitions if not _is_broken(d)}
    kept = {
        (d.dataset, d.job): replace(
            d, gaps=(*(g for g in d.gaps if g.message != _KEPT), Gap(GapKind.UNPARSED, _KEPT))
        )
        for d in old.definitions
        if d.dataset and not _is_broken(d) and (d.dataset, d.job) not in traced
    }
    fresh = [d for d in new.definitions if (d.dataset, d.job) not in kept]
    listed = {dataset.ref for dataset in new.datasets if dataset.complete}
    known = {dataset.ref: dataset for dataset in new.datasets}
    known.update(
        {d.ref: d for d in old.datasets if d.ref not in listed and (d.complete or d.ref not in known)}
    )
    pairs = zip(new.documents, old.documents, strict=False)
    documents = tuple(now if now.references else replace(was, problem=now.problem) for now, was in pairs)
    return replace(
        new,
        definitions=(*fresh, *kept.values()),
        datasets=tuple(known.values()),
        jobs=new.jobs or old.jobs,
        documents=documents or new.documents,
    )


def _is_broken(definition: Definition) -> bool:
    unparsed = any(gap.kind is GapKind.UNPARSED and gap.message != _KEPT for gap in definition.gaps)
    return unparsed and not any(edge.column for edge in definition.edges)


def is_edited(unit: Unit, before: Mapping[str, Remembered]) -> bool:
    return unit.key not in before or not before[unit.key].digest.startswith(own_digest(unit))


def own_digest(unit: Unit) -> str:
    return digest_of(_engine_version(), unit.digest)


@cache
def _engine_version() -> str:
    """From the code itself, since an install from git changes it under the same version number."""
    root = Path(__file__).parents[1]
    files = sorted(
        file for name in ("model", "sql", "frames", "connectors") for file in (root / name).rglob("*.py")
    )
    return digest_of(version("sqlglot"), *(file.read_text(encoding="utf-8") for file in files))
