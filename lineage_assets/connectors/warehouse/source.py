"""A live database as a source."""

from dataclasses import dataclass
from datetime import timedelta
from pathlib import Path

from sqlalchemy import make_url
from sqlalchemy.exc import ArgumentError

from lineage_assets.connectors.warehouse.catalog_units import CatalogUnits
from lineage_assets.connectors.warehouse.history import History
from lineage_assets.connectors.warehouse.inventory import Inventory, Part
from lineage_assets.connectors.warehouse.query_units import QueryUnits
from lineage_assets.connectors.warehouse.standing import Kept
from lineage_assets.connectors.warehouse.statements import Name, Verb
from lineage_assets.connectors.warehouse.systems.base import System
from lineage_assets.connectors.warehouse.systems.bigquery import BigQuery
from lineage_assets.connectors.warehouse.systems.duckdb import DuckDb
from lineage_assets.connectors.warehouse.systems.other import Other, Sqlite
from lineage_assets.connectors.warehouse.systems.postgres import Postgres
from lineage_assets.connectors.warehouse.systems.redshift import Redshift
from lineage_assets.connectors.warehouse.systems.snowflake import Snowflake
from lineage_assets.connectors.warehouse.tables import Defaults
from lineage_assets.model.catalog import Catalog
from lineage_assets.model.errors import LineageError
from lineage_assets.model.names import best_spelled
from lineage_assets.model.namespaces import url_namespace
from lineage_assets.model.source import Plan

_SYSTEMS: dict[str, type[System]] = {
    "postgres": Postgres,
    "postgresql": Postgres,
    "duckdb": DuckDb,
    "snowflake": Snowflake,
    "bigquery": BigQuery,
    "redshift": Redshift,
    "sqlite": Sqlite,
}


def system_at(url: str, timeout: timedelta, base: Path) -> System:
    try:
        parsed = make_url(url.strip())
    except (ArgumentError, ValueError):
        raise LineageError("`url` is not a SQLAlchemy URL, such as postgresql://user@host/database") from None
    is_redshift = (url_namespace(url) or "").startswith("redshift:")
    system = Redshift if is_redshift else _SYSTEMS.get(parsed.get_backend_name(), Other)
    return system(parsed, timeout.total_seconds(), base)


@dataclass(frozen=True, slots=True)
class Warehouse:
    name: str
    system: System
    namespace: str | None
    history: timedelta
    schemas: tuple[str, ...] = ()
    """Those to report. Empty: all."""
    default_schema: str | None = None

    def plan(self, known: Catalog) -> Plan:
        system = self.system
        history = History(system.dialect, ordered=system.history_is_ordered)
        with system.connect() as database:
            found = system.inventory(database)
            if self.history:
                seconds = int(self.history.total_seconds())
                history.add(system.queries(database, found, seconds), system.history_view)
        if self.default_schema:
            found.schemas = (self.default_schema,)
        schemas = self._chosen(found)
        catalog = CatalogUnits(system, found, known, self.namespace)
        queries = QueryUnits(history, catalog.lookup, Defaults(found.database, found.schemas), self.namespace)
        units = [*catalog.units(schemas), *queries.units(_Scope(found, schemas).holds)]
        kept = (*found.unlisted, *([Part.QUERIES.value] if history.left_out else []))
        warnings = [*found.warnings, *queries.warnings]
        return Plan(units, warnings=warnings, partial=Part.TABLES in kept, kept=kept)

    def _chosen(self, found: Inventory) -> set[str]:
        """A database hides what a user may not see, so seeing nothing proves nothing."""
        there = {one.schema for one in found.relations} | {one.schema for one in found.routines}
        remedy = "Check the name, and grant the user access to it."
        if not there:
            found.missing(Part.TABLES, f"no table can be seen in {found.database or 'the database'}", remedy)
        chosen = set() if self.schemas else there
        for schema in self.schemas if there else ():
            chosen.update(matches := best_spelled(schema, there, str))
            if not matches:
                found.missing(Part.TABLES, f"nothing can be seen in the schema {schema}", remedy)
        return chosen


class _Scope:
    """Which queries of the history bear on the tables that are reported, as they are now."""

    def __init__(self, found: Inventory, schemas: set[str]) -> None:
        def whole(schema: str, name: str) -> Name:
            return tuple(part.lower() for part in (found.database, schema, name) if part)

        self._tables = {whole(one.schema, one.name) for one in found.relations if one.schema in schemas}
        self._views = {whole(*view) for view, sql in found.views.items() if sql}
        self._routines = {one.name.lower() for one in found.routines if one.schema in schemas}

    def holds(self, kept: Kept) -> bool:
        script = kept.script
        if kept.table:
            is_in_catalog = kept.table in self._views and script.last.verb is not Verb.WRITE
            return kept.table in self._tables and not is_in_catalog
        names = {name for step in script.steps for name in step.names}
        return any(
            name[-1] in self._routines or not self._tables.isdisjoint(script.defaults.spellings(name))
            for name in names
        )
