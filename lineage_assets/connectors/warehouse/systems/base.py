"""What differs from one database to another."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import AbstractContextManager
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import Any, ClassVar

from sqlalchemy import URL

from lineage_assets.connectors.warehouse.connection import Database
from lineage_assets.connectors.warehouse.history import Query
from lineage_assets.connectors.warehouse.inventory import Inventory
from lineage_assets.connectors.warehouse.logs import records
from lineage_assets.connectors.warehouse.logs.times import Clock
from lineage_assets.model.source import digest_of
from lineage_assets.model.tabular import Row, Sheet


@dataclass(frozen=True)
class System:
    url: URL
    timeout: float
    base: Path
    """The folder under which a relative path lies."""

    dialect_name: ClassVar[str] = ""
    history_view: ClassVar[str] = ""
    history_is_ordered: ClassVar[bool] = True
    to_see_code: ClassVar[str] = "Grant the user the right to see its definition."
    views_use_own_schema: ClassVar[bool] = True
    """A short name in a view or a routine is looked for beside it first."""

    @property
    def dialect(self) -> str:
        return self.dialect_name

    def connect(self) -> AbstractContextManager[Database]:
        raise NotImplementedError

    def inventory(self, database: Database) -> Inventory:
        """Raises QueryError if not even the tables can be listed."""
        raise NotImplementedError

    def queries(self, database: Database, inventory: Inventory, seconds: int) -> Iterator[Query]:
        """Those of the last so many seconds. What cannot be read is noted in the inventory."""
        return iter(())

    def fingerprint(self) -> str:
        with self.connect() as database:
            return self.state(database)

    def state(self, database: Database) -> str:
        """Changes with any DDL."""
        found = self.inventory(database)
        return digest_of(*sorted(map(repr, (*found.relations, *found.views.items(), *found.routines))))

    def _queries_in(self, rows: Iterable[Mapping[str, Any]]) -> Iterator[Query]:
        """Reads a history view just as its export would be read."""
        rest = iter(rows)
        if (first := next(rest, None)) is not None:
            cells = (
                ["" if v is None else str(v).rstrip() for v in row.values()] for row in chain([first], rest)
            )
            sheet = Sheet(tuple(first), tuple(first), 0, (Row(0, row) for row in cells))
            yield from records.queries(sheet, Clock(lambda: ()), self.dialect)
