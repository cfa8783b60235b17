"""Finds the tables and routines that a piece of code may mean, so that a unit carries only those."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from lineage_assets.connectors.warehouse.statements import Name, lowered, names_in
from lineage_assets.model.catalog import Catalog, MemoryCatalog, Table
from lineage_assets.model.names import USUAL_SCHEMAS


class Defaults(NamedTuple):
    """What completes a short name."""

    database: str = ""
    schemas: tuple[str, ...] = ()

    def spellings(self, name: Name) -> list[Name]:
        """The whole names that it may stand for, in lower case and in the order in which they are tried."""
        database = (self.database.lower(),) if self.database and len(name) < 3 else ()
        if len(name) > 1 or not self.schemas:
            return [(*database, *name)]
        return [(*database, schema.lower(), *name) for schema in self.schemas]

    def settled(self, dialect: str) -> "Defaults":
        usual = "main" if dialect == "duckdb" else USUAL_SCHEMAS.get(dialect)
        return self._replace(schemas=(usual,)) if usual and self.database and not self.schemas else self


class Needs(NamedTuple):
    names: frozenset[Name]
    tables: tuple[Table, ...]
    routines: dict[str, str]
    search_path: tuple[str, ...]


class Lookup:
    """The source's own tables first, then those that other sources listed."""

    def __init__(
        self, own: Iterable[Table], known: Catalog, namespace: str | None, routines: Mapping[str, str]
    ) -> None:
        self._own, self._known, self._namespace = MemoryCatalog(own), known, namespace
        self._routines: defaultdict[str, dict[str, str]] = defaultdict(dict)
        self._names_in: dict[str, frozenset[Name]] = {}
        self.add_routines(routines)

    def add_routines(self, routines: Mapping[str, str]) -> None:
        for name, code in routines.items():
            self._routines[name.rpartition(".")[2].lower()][name] = code

    def has_routine(self, name: Name) -> bool:
        return any(lowered(known)[-len(name) :] == name[-2:] for known in self._routines.get(name[-1], ()))

    def find(self, name: Name, defaults: Defaults) -> list[Table]:
        """A bare `orders` is never taken for `sales.orders`, unless the search path says so."""
        own = self._own.tables_named(name[-1])
        others = [
            table
            for table in self._known.tables_named(name[-1])
            if self._namespace is None or table.ref.namespace in (None, self._namespace)
        ]
        for whole in defaults.spellings(name) if own or others else ():
            for tables in (own, others):
                if found := [table for table in tables if _is_named(table, whole)]:
                    return found
        return []

    def needs(self, names: frozenset[Name], defaults: Defaults) -> Needs:
        routines, names = self._reached(names)
        found = {name: meant for name in sorted(names) if (meant := self.find(name, defaults))}
        tables = {table.parts: table for group in found.values() for table in group}
        # The engine takes one default schema. The tables of the others are lent to it under that schema.
        short = [table for name in found if len(name) == 1 for table in found[name] if len(table.parts) > 1]
        holding = [s for s in defaults.schemas if any(t.parts[-2].lower() == s.lower() for t in short)]
        schema = next(iter((*holding, *defaults.schemas)), "")
        for table in short if len(holding) > 1 else ():
            parts = (*table.parts[:-2], schema, table.parts[-1])
            tables.setdefault(parts, Table(parts, table.ref, table.columns))
        path = (defaults.database, schema) if defaults.database else (schema,) if schema else ()
        return Needs(names, tuple(tables.values()), routines, path)

    def _reached(self, names: frozenset[Name]) -> tuple[dict[str, str], frozenset[Name]]:
        routines: dict[str, str] = {}
        found, waiting = set(names), sorted(names) if self._routines else []
        while waiting:
            for dotted, code in self._routines.get(waiting.pop()[-1], {}).items():
                if dotted not in routines:
                    routines[dotted] = code
                    if code not in self._names_in:
                        self._names_in[code] = names_in(code)
                    waiting += sorted(self._names_in[code] - found)
                    found |= self._names_in[code]
        return routines, frozenset(found)


def _is_named(table: Table, whole: Name) -> bool:
    parts = tuple(part.lower() for part in table.parts)
    return parts == whole or (len(whole) > 1 and parts[-len(whole) :] == whole)
