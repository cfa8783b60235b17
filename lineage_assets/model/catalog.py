"""Schemas, as the SQL and dataframe engines ask for them."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Protocol

from lineage_assets.model.dataset import Dataset
from lineage_assets.model.names import DatasetRef, split_name


@dataclass(frozen=True, slots=True)
class Table:
    parts: tuple[str, ...]
    """The name by which code reaches it."""
    ref: DatasetRef
    """The name under which edges report it, and on which fingerprints depend."""
    columns: Mapping[str, str | None] | None = None
    """Every column in order, with its type if known. None: the columns are not known."""

    @classmethod
    def of(cls, dataset: Dataset) -> "Table":
        columns = {field.name: field.type for field in dataset.fields} if dataset.complete else None
        return cls(split_name(dataset.ref.name), dataset.ref, columns)


class Catalog(Protocol):
    def tables_named(self, name: str) -> Sequence[Table]:
        """The tables whose last name part, in lower case, is `name`."""
        ...


class MemoryCatalog:
    def __init__(self, tables: Iterable[Table] = ()) -> None:
        self._tables: dict[str, dict[tuple[str, ...], Table]] = {}
        for table in tables:
            self.add(table)

    def add(self, table: Table) -> None:
        """Replaces a table that has the same `parts`."""
        if table.parts:
            self._tables.setdefault(table.parts[-1].lower(), {})[table.parts] = table

    def tables_named(self, name: str) -> Sequence[Table]:
        return list(self._tables.get(name, {}).values())
