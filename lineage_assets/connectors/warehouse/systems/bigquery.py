"""BigQuery: the INFORMATION_SCHEMA of one project in one region."""

import json
import re
from collections.abc import Iterator
from contextlib import AbstractContextManager

from lineage_assets.connectors.warehouse.connection import Database, QueryError, connect, fetch
from lineage_assets.connectors.warehouse.history import Query
from lineage_assets.connectors.warehouse.inventory import Inventory, Part, Routine, relations_of
from lineage_assets.connectors.warehouse.systems.base import System
from lineage_assets.model.errors import LineageError

_TABLES = """SELECT t.table_schema, t.table_name, t.table_type IN ('VIEW', 'MATERIALIZED VIEW') AS is_view,
    o.option_value FROM {0}.TABLES AS t LEFT JOIN {0}.TABLE_OPTIONS AS o
    ON o.table_schema = t.table_schema AND o.table_name = t.table_name AND o.option_name = 'description'"""
_COLUMNS = """SELECT c.table_schema, c.table_name, c.ordinal_position, c.column_name, c.data_type,
    p.description
    FROM {0}.COLUMNS AS c LEFT JOIN {0}.COLUMN_FIELD_PATHS AS p
    ON p.table_schema = c.table_schema AND p.table_name = c.table_name AND p.field_path = c.column_name
    WHERE c.is_hidden = 'NO'"""
_VIEWS = """SELECT table_schema, table_name, ddl FROM {0}.TABLES
    WHERE table_type IN ('VIEW', 'MATERIALIZED VIEW')"""
_ROUTINES = "SELECT routine_schema, routine_name, ddl FROM {0}.ROUTINES"
_HISTORY = """SELECT j.query, j.creation_time, j.session_info.session_id AS session_id, j.parent_job_id,
    j.project_id,
    j.statement_type, j.destination_table.project_id AS destination_table_project_id,
    j.destination_table.dataset_id AS destination_table_dataset_id,
    j.destination_table.table_id AS destination_table_table_id
    FROM {0}.JOBS AS j
    WHERE j.creation_time >= TIMESTAMP_SUB(CURRENT_TIMESTAMP(), INTERVAL {1} SECOND)
    AND j.job_type = 'QUERY' AND j.state = 'DONE' AND j.error_result IS NULL ORDER BY j.creation_time"""
_STATE = "SELECT COUNT(*) AS n, BIT_XOR(FARM_FINGERPRINT(ddl)) AS hashed FROM {0}.{1}"
_VIEWER = "Grant roles/bigquery.metadataViewer on the project."


class BigQuery(System):
    dialect_name = "bigquery"
    history_view = "INFORMATION_SCHEMA.JOBS"
    to_see_code = _VIEWER

    def connect(self) -> AbstractContextManager[Database]:
        return connect(self.url, self.timeout)

    def inventory(self, database: Database) -> Inventory:
        views = self._views()
        try:
            tables = [(*row[:3], _text(row[3])) for row in fetch(database, _TABLES.format(views))]
        except QueryError as error:
            raise LineageError(f"the tables could not be listed ({error}). {_VIEWER}") from None
        found = Inventory(
            str(self.url.host), (), relations_of(tables, fetch(database, _COLUMNS.format(views)))
        )
        with found.optional(Part.VIEWS, "the views' SQL", _VIEWER):
            found.views = {(schema, view): sql for schema, view, sql in fetch(database, _VIEWS.format(views))}
        with found.optional(Part.ROUTINES, "procedures and functions", _VIEWER):
            found.routines = [Routine(*row) for row in fetch(database, _ROUTINES.format(views))]
        return found

    def queries(self, database: Database, inventory: Inventory, seconds: int) -> Iterator[Query]:
        remedy = "Grant roles/bigquery.resourceViewer on the project, or set `history: 0`."
        with inventory.optional(Part.QUERIES, "the query history", remedy):
            yield from self._queries_in(database.rows(_HISTORY.format(self._views(), seconds)))

    def state(self, database: Database) -> str:
        tables = fetch(database, _STATE.format(self._views(), "TABLES"))
        try:
            return repr((tables, fetch(database, _STATE.format(self._views(), "ROUTINES"))))
        except QueryError:  # A scan warns of it.
            return repr(tables)

    def _views(self) -> str:
        project, region = self.url.host or "", str(self.url.query.get("location", "us")).lower()
        if not (re.fullmatch(r"[\w.:-]+", project) and re.fullmatch(r"[\w-]+", region)):
            raise LineageError("write the URL as bigquery://PROJECT?location=REGION")
        return f"`{project}`.`region-{region}`.INFORMATION_SCHEMA"


def _text(option: str | None) -> str | None:
    """An option's value is a SQL literal."""
    try:
        return option and str(json.loads(option))
    except ValueError:
        return option and option.strip('"')
