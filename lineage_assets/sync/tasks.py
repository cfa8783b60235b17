"""Reads one unit, or a group of units that need each other."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from lineage_assets.model.canonical import step_of
from lineage_assets.model.dataset import Dataset
from lineage_assets.model.errors import LineageError
from lineage_assets.model.lineage import Lineage
from lineage_assets.model.secrets import redact
from lineage_assets.model.source import Unit, digest_of

_MOST_ROUNDS = 12

Outcome = Lineage | str
"""A unit's lineage, or why it could not be read."""


@dataclass(frozen=True, slots=True)
class Task:
    units: Sequence[Unit]
    """One, or several that need each other."""
    upstream: Mapping[str, Sequence[Dataset]]


def read_task(task: Task) -> dict[str, Outcome]:
    """Units that need each other are read again until their schemas settle."""
    datasets = dict(task.upstream)
    outcomes: dict[str, Outcome] = {}
    given: dict[str, list[Dataset]] = {}
    for _ in range(_MOST_ROUNDS):
        settled = True
        for unit in task.units:
            upstream = [found for key in unit.after if key != unit.key for found in datasets.get(key, ())]
            if given.get(unit.key) != upstream:
                given[unit.key], settled = upstream, False
                outcome = outcomes[unit.key] = _read(unit, upstream)
                datasets[unit.key] = datasets_of(outcome)
        if settled:
            break
    return outcomes


def datasets_of(outcome: Outcome) -> list[Dataset]:
    return [] if isinstance(outcome, str) else in_order(outcome.datasets)


def in_order(datasets: Iterable[Dataset]) -> list[Dataset]:
    return sorted(datasets, key=lambda dataset: dataset.ref.sort_key)


def schema_digest(datasets: Iterable[Dataset]) -> str:
    """Covers what a unit may use of those before it."""
    return digest_of(
        [
            (*dataset.ref, dataset.complete, step_of(dataset), [(f.name, f.type) for f in dataset.fields])
            for dataset in in_order(datasets)
        ]
    )


def _read(unit: Unit, upstream: Sequence[Dataset]) -> Outcome:
    try:
        return unit.read(upstream)
    except LineageError as error:
        return redact(str(error))
    except Exception as error:  # One unit must not stop the rest. It becomes a gap.
        return redact(f"{type(error).__name__}: {error}")
