"""Creates the dashboard with its datasets and charts, and deletes them. What exists is never overwritten."""

import json

from lineage_assets.connectors.superset.client import Client, Json, RefusedError
from lineage_assets.connectors.superset.dashboard.design import DESIGNS, TITLE, layout, metadata
from lineage_assets.connectors.superset.dashboard.identity import CHARTS, DASHBOARD, TABLES, uuid_of
from lineage_assets.connectors.superset.write_options import DashboardOptions
from lineage_assets.connectors.superset.writes import Writes, Written
from lineage_assets.model.errors import LineageError

_TITLES = {"dashboard": "dashboard_title", "chart": "slice_name", "dataset": "table_name"}


def database_id(client: Client, options: DashboardOptions) -> int:
    ids = {row["database_name"]: int(row["id"]) for row in client.listed("database", ("database_name",))}
    if options.database not in ids:
        seen = ", ".join(sorted(ids)[:20]) or "none"
        raise LineageError(f"Superset has no database `{options.database}`; this user sees: {seen}")
    return ids[options.database]


def create_dashboard(client: Client, options: DashboardOptions, database: int, writes: Writes) -> None:
    """Makes whatever is missing, so a run that was cut short is finished by the next."""
    objects = _Objects(client, writes)
    datasets = {}
    for table in TABLES:
        body = {"database": database, "schema": options.in_schema, "table_name": table}
        row = objects.found("dataset", table)
        if row and (row["database"]["id"], row["schema"]) != (database, options.in_schema):
            advice = "put `database` and `schema` back, and run `lineage superset undo` before you move them"
            raise LineageError(f"the dataset {table} still reads its table in `{row['schema']}`; {advice}")
        try:
            datasets[table] = objects.ensured("dataset", table, body)
        except RefusedError as error:
            advice = f"Check that `{options.database}` is the database at `url`, and that it may read there"
            raise LineageError(f"{error}. {advice}") from None
    dashboard = objects.ensured("dashboard", DASHBOARD, {"dashboard_title": TITLE})
    charts, is_new = {}, not all(objects.found("chart", name) for name in CHARTS)
    for name in CHARTS:
        title, table, params = DESIGNS[name]
        body = {
            "slice_name": title,
            "viz_type": params["viz_type"],
            "datasource_id": datasets[table],
            "datasource_type": "table",
            "params": json.dumps({**params, "datasource": f"{datasets[table]}__table"}),
            "dashboards": [dashboard],
            "cache_timeout": -1,  # A cached answer would hide that something has gone stale.
        }
        charts[name] = objects.ensured("chart", name, body)
    if writes.dry_run:
        return
    if is_new or not client.get(f"dashboard/{dashboard}")["result"].get("position_json"):
        settings = {**metadata(datasets["lineage_subjects"], charts), "positions": layout(charts)}
        client.put(f"dashboard/{dashboard}", {"json_metadata": json.dumps(settings), "published": True})
    writes.url = f"{client.url}/superset/dashboard/{dashboard}/"


def delete_dashboard(client: Client, writes: Writes) -> set[str]:
    """Keeps what people have built on, and gives the names of the tables that are still needed."""
    objects = _Objects(client, writes)
    dashboard = objects.found("dashboard", DASHBOARD)
    gone = set()
    for name in CHARTS:
        if chart := objects.found("chart", name):
            if others := [d for d in chart["dashboards"] if not dashboard or d["id"] != dashboard["id"]]:
                shown = others[0]["dashboard_title"]
                writes.problems.append(f"chart {chart['slice_name']} is kept: the dashboard {shown} shows it")
            else:
                objects.delete("chart", chart)
                gone.add(chart["id"])
    if dashboard:
        objects.delete("dashboard", dashboard)
    kept = set()
    for table in TABLES:
        if dataset := objects.found("dataset", table):
            users = client.get(f"dataset/{dataset['id']}/related_objects")["charts"]["result"]
            if used := [chart["slice_name"] for chart in users if chart["id"] not in gone]:
                writes.problems.append(f"dataset {table} and its table are kept: the chart {used[0]} uses it")
                kept.add(table)
            else:
                objects.delete("dataset", dataset)
    return kept


class _Objects:
    def __init__(self, client: Client, writes: Writes) -> None:
        self._client, self._writes = client, writes
        more = {
            "chart": ("dashboards.id", "dashboards.dashboard_title"),
            "dataset": ("database.id", "schema"),
        }
        self._rows = {
            (kind, row["uuid"]): row
            for kind, title in _TITLES.items()
            for row in client.listed(kind, ("uuid", title, *more.get(kind, ())))
        }

    def found(self, kind: str, name: str) -> Json | None:
        return self._rows.get((kind, uuid_of(name)))

    def ensured(self, kind: str, name: str, body: Json) -> int:
        """Its id, which is 0 for one that a dry run would create."""
        if row := self.found(kind, name):
            return int(row["id"])
        made = None
        if not self._writes.dry_run:
            made = int(self._client.post(f"{kind}/", {**body, "uuid": uuid_of(name)})["id"])
        self._writes.written.append(Written(kind, made, body[_TITLES[kind]], "create"))
        return made or 0

    def delete(self, kind: str, row: Json) -> None:
        if not self._writes.dry_run:
            self._client.delete(f"{kind}/{row['id']}")
        self._writes.written.append(Written(kind, row["id"], row[_TITLES[kind]], "delete"))
