"""The schemas that one connection of the code may use."""

import re
from collections.abc import Collection, Sequence
from dataclasses import replace

from lineage_assets.frames.ends.names import Database, kind_of
from lineage_assets.model.catalog import Catalog, MemoryCatalog, Table
from lineage_assets.model.names import DatasetRef


class Learning:
    """The given schemas, and over them those that the code has created."""

    def __init__(self, given: Catalog, expected: Collection[DatasetRef]) -> None:
        self._given, self.expected = given, expected
        self.learnt = MemoryCatalog()
        self.text = ""
        """The SQL, or the table's name, that is being resolved."""

    def tables_named(self, name: str) -> Sequence[Table]:
        learnt = {table.ref: table for table in self.learnt.tables_named(name)}
        given = [
            replace(table, columns=learnt[table.ref].columns) if table.ref in learnt else table
            for table in self._given.tables_named(name)
        ]
        return [*given, *(table for table in learnt.values() if all(table.ref != t.ref for t in given))]


class Within:
    """Leaves out the tables of other databases. A bare `orders` is not taken for some `sales.orders`."""

    def __init__(self, catalog: Learning, database: Database) -> None:
        self._catalog, self._database = catalog, database

    def tables_named(self, name: str) -> Sequence[Table]:
        return [table for table in self._catalog.tables_named(name) if self._may_be_meant(table)]

    def _may_be_meant(self, table: Table) -> bool:
        if kind_of(table.ref):
            return table.ref.name in self._catalog.text and "." in table.ref.name
        namespace = None if self._database.in_memory else self._database.namespace
        if "://" in (table.ref.namespace or "") and namespace not in (None, table.ref.namespace):
            return False
        if len(table.parts) == 1 or self._database.search_path or table.ref in self._catalog.expected:
            return True
        schema, name = map(re.escape, table.parts[-2:])
        return re.search(rf"\b{schema}\W*\.\W*{name}\b", self._catalog.text, re.IGNORECASE) is not None
