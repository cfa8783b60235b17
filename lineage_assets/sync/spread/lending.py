"""The schemas that sources will lend each other once they are recorded."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

from lineage_assets.model.aliases import is_table
from lineage_assets.model.canonical import step_of
from lineage_assets.model.catalog import MemoryCatalog, Table
from lineage_assets.model.dataset import Dataset
from lineage_assets.store.database import Store
from lineage_assets.store.scans import OtherSchemas


class Lender:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._parsed: defaultdict[str, MemoryCatalog] = defaultdict(MemoryCatalog)

    def learn(self, source: str, datasets: Iterable[Dataset]) -> None:
        for dataset in sorted(datasets, key=step_of):
            if dataset.complete and is_table(dataset.ref):
                self._parsed[source].add(Table.of(dataset))

    def to(self, source: str) -> "Lent":
        return Lent(self, source, OtherSchemas(self._store, source))

    def parsed(self, name: str, but: str) -> list[Table]:
        others = (catalog for source, catalog in self._parsed.items() if source != but)
        return [table for catalog in others for table in catalog.tables_named(name)]


class Lent:
    """The catalog of one source. It foresees no new aliases, so a unit that needs one is parsed again."""

    def __init__(self, lender: Lender, source: str, recorded: OtherSchemas) -> None:
        self._lender, self._source, self._recorded = lender, source, recorded
        self._given: dict[str, Sequence[Table]] = {}

    def tables_named(self, name: str) -> Sequence[Table]:
        if name not in self._given:
            self._given[name] = self._now(name)
        return self._given[name]

    def is_outdated(self) -> bool:
        return any(self._now(name) != tables for name, tables in self._given.items())

    def _now(self, name: str) -> list[Table]:
        tables = (*self._recorded.tables_named(name), *self._lender.parsed(name, but=self._source))
        return sorted({table.parts: table for table in tables}.values(), key=lambda one: one.ref.sort_key)
