"""How many shares a harvest is worth, and the parsing of one.

Units need the schemas of those before them, and a share may not wait for another, which may have no worker.
So each goes through all the levels: first its own part of a level, then whatever the others have not staged.
"""

import random
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from lineage_assets.model.catalog import Catalog
from lineage_assets.model.collector import rarer_collections
from lineage_assets.model.dataset import Dataset
from lineage_assets.model.errors import LineageError
from lineage_assets.model.source import Remembered, Unit
from lineage_assets.store import scans
from lineage_assets.store.database import Store
from lineage_assets.store.positions import load_position, save_position
from lineage_assets.sync.config import Config, Entry
from lineage_assets.sync.order import Group, levels
from lineage_assets.sync.reading import is_edited
from lineage_assets.sync.sources import open_source
from lineage_assets.sync.spread.lending import Lender, Lent
from lineage_assets.sync.spread.staging import read_and_stage
from lineage_assets.sync.tasks import Task, datasets_of, in_order, schema_digest

WORTH_A_SHARE = 1_000_000
"""The characters of changed code that repay one more step, which has to list the sources again."""
_MOST_SHARES = 8
_BATCH = 16


@dataclass(frozen=True, slots=True)
class Share:
    harvest: str
    """The same for all the shares of one harvest."""
    number: int
    of: int


def count_shares(store: Store, config: Config, names: Sequence[str]) -> int:
    """Zero if one machine would do as well."""
    size = 0
    for entry in _spreadable(config, names):
        with store.read() as connection:
            before = scans.remembered(connection, entry.id)
        units = _units(config, entry, scans.OtherSchemas(store, entry.id))
        size += sum(unit.size for unit in units if is_edited(unit, before))
        if size >= _MOST_SHARES * WORTH_A_SHARE:  # The other sources need not be listed.
            return _MOST_SHARES
    count = size // WORTH_A_SHARE
    return count if count > 1 else 0


def parse_share(store: Store, config: Config, names: Sequence[str], share: Share) -> int:
    """Gives the number of units that it parsed. Once one share has ended, nothing is left for the others."""
    last_ended = f"spread:{config.project}"
    with store.read() as connection:
        if load_position(connection, last_ended) == share.harvest:
            return 0
    lender, parsed = Lender(store), 0
    lent: dict[str, Lent] = {}
    entries = due = _spreadable(config, names)
    with rarer_collections():
        for _ in range(len(entries)):  # In rounds, as the scan will go.
            for entry in due:
                lent[entry.id] = lender.to(entry.id)
                walk = _Walk(store, entry.id, _units(config, entry, lent[entry.id]))
                parsed += walk.parse(share)
                lender.learn(entry.id, (one for found in walk.datasets.values() for one in found))
            due = [entry for entry in entries if lent[entry.id].is_outdated()]
    with store.write() as connection:
        save_position(connection, last_ended, share.harvest)
    return parsed


def _spreadable(config: Config, names: Sequence[str]) -> list[Entry]:
    """Each share lists these again, which would cost too much for `dbt compile` and for most servers."""
    return [
        entry
        for entry in map(config.source, names)
        for value in [entry.section.value]
        if (value.get("path") or value.get("git") or entry.kind == "warehouse") and not value.get("compile")
    ]


def _units(config: Config, entry: Entry, known: Catalog) -> Sequence[Unit]:
    try:
        with open_source(config, entry) as source:
            return source.plan(known).units
    except LineageError:  # The scan will say why.
        return ()


class _Walk:
    def __init__(self, store: Store, source: str, units: Sequence[Unit]) -> None:
        self._store, self._source = store, source
        self._units = {unit.key: unit for unit in units}
        self._after = {unit.key: [key for key in unit.after if key in self._units] for unit in units}
        with store.read() as connection:
            self._before: Mapping[str, Remembered] = scans.remembered(connection, source)
        self._reshaped: set[str] = set()
        self.datasets: dict[str, Sequence[Dataset]] = {}

    def parse(self, share: Share) -> int:
        parsed = 0
        for level in levels(self._after):
            due = [group for group in level if any(map(self._is_due, group))]
            self._load({key for group in due for key in self._needs(group)} - self.datasets.keys())
            for batch in _batches(due, share):
                outcomes, count = read_and_stage(self._store, self._source, list(map(self._task, batch)))
                parsed += count
                for key, outcome in outcomes.items():
                    self._note(key, datasets_of(outcome))
        return parsed

    def _is_due(self, key: str) -> bool:
        return is_edited(self._units[key], self._before) or not self._reshaped.isdisjoint(self._after[key])

    def _needs(self, group: Group) -> set[str]:
        return {other for key in group for other in self._after[key]}.difference(group)

    def _load(self, keys: set[str]) -> None:
        if keys:
            with self._store.read() as connection:
                found = scans.standing_datasets(connection, self._source, keys)
            self.datasets |= {key: in_order(datasets) for key, datasets in found.items()}

    def _task(self, group: Group) -> Task:
        return Task(
            [self._units[key] for key in group], {key: self.datasets[key] for key in self._needs(group)}
        )

    def _note(self, key: str, datasets: Sequence[Dataset]) -> None:
        self.datasets[key] = datasets
        if key not in self._before or self._before[key].schema_digest != schema_digest(datasets):
            self._reshaped.add(key)


def _batches(groups: Sequence[Group], share: Share) -> Iterator[Sequence[Group]]:
    """The others' batches come in an order of this share's own, so that two seldom parse the same."""
    size = max(1, min(_BATCH, len(groups) // (share.of * 4)))
    numbers = list(range(-(-len(groups) // size)))
    random.Random(share.number).shuffle(numbers)
    for number in sorted(numbers, key=lambda number: number % share.of != share.number):
        yield groups[number * size : (number + 1) * size]
