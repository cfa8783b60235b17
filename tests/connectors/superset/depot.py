"""A small estate to write to: people's texts and settings in Superset, and a user who sees only those."""

import io
import json
import os
import uuid
import zipfile
from contextlib import ExitStack, contextmanager
from datetime import UTC, datetime, timedelta
from unittest import mock

import psycopg
import yaml

from lineage_assets.model.dataset import CheckResult, Dataset, Outcome, Run
from lineage_assets.model.lineage import Lineage
from lineage_assets.model.names import DatasetRef
from lineage_assets.model.namespaces import url_namespace
from lineage_assets.model.report import Report
from lineage_assets.store.database import open_store
from lineage_assets.store.record import record
from lineage_assets.sync.config import load_config
from lineage_assets.sync.current.refresh import refresh
from lineage_assets.sync.superset import commands
from tests.connectors.superset.server import PASSWORD
from tests.delivery.receiver import Receiver

EXPLORER = "https://lineage.example.com"
MARKUP = "<img src=x> [a](b) `c`"
"""A name that Markdown or HTML would act on."""

_TABLES = f"""
DROP SCHEMA IF EXISTS depot, depot_lineage CASCADE;
CREATE SCHEMA depot;
CREATE SCHEMA depot_lineage;
CREATE TABLE depot.parcels (id int, day date, route_id int, price numeric, rebate numeric);
CREATE TABLE depot.routes (id int, region text);
CREATE TABLE depot."{MARKUP}" (region text, "<b>goal</b>" int);
COMMENT ON COLUMN depot.routes.region IS 'Where the route ends.';
INSERT INTO depot.parcels SELECT n, date '2026-01-01' + n % 9, n % 3, 5 + n % 7, n % 2
    FROM generate_series(1, 200) AS n;
INSERT INTO depot.routes VALUES (0, 'North'), (1, 'South'), (2, 'Islands');
CREATE VIEW depot.deliveries AS SELECT p.day, r.region, p.price - p.rebate AS net
    FROM depot.parcels AS p JOIN depot.routes AS r ON r.id = p.route_id;
COMMENT ON VIEW depot.deliveries IS 'One row for each parcel delivered.';
"""
_CONFIG = """\
sources:
  - {{name: warehouse, kind: warehouse, url: "{warehouse}", schemas: depot, history: "off",
     owners: [finance@example.com]}}
  - name: bi
    kind: superset
    url: {url}
    username: {user}
    password: ${{DEPOT_PASSWORD}}
    connections:
      {database}: {{namespace: "{namespace}", database: {catalog}}}
    enrich:
    dashboard: {{url: "{warehouse}", database: {database}, schema: depot_lineage}}
notify:
  owners:
    sales@example.com:
      webhook: ${{SALES_HOOK}}
"""


class Depot:
    def __init__(self, superset, admin, folder, receiver):
        self.superset, self.admin, self.receiver = superset, admin, receiver
        self.file, self.store = folder / "lineage.yaml", str(folder / "store.db")
        self.user = f"writer_{uuid.uuid4().hex[:6]}"
        self.made, self.ids = [], {}
        self._namespace, self._catalog = url_namespace(superset.warehouse), superset.warehouse.split("/")[-1]

    def build(self):
        self.sql(_TABLES)
        address = {"sqlalchemy_uri": self.superset.warehouse}
        self._add("database", "Depot", database_name=f"Depot_{self.user}", **address)
        self._add_user()
        self._add_datasets()
        self._add_dashboards()
        places = {"namespace": self._namespace, "catalog": self._catalog, "database": f"Depot_{self.user}"}
        self.file.write_text(_CONFIG.format(**vars(self.superset), user=self.user, **places))
        facts = Dataset(self.table("parcels"), max_age=timedelta(days=1))
        self.record("sla", datasets=(facts,))
        self.scan()

    def remove(self):
        """The user and the role stay, since Superset's log of actions refers to them."""
        for path in reversed(self.made):
            if not path.startswith("security"):
                self.admin.delete(path)

    def _add(self, kind, key, **body):
        self.ids[key] = self.admin.post(f"{kind}/", body)["id"]
        self.made.append(f"{kind}/{self.ids[key]}")
        return self.ids[key]

    def _add_user(self):
        """Gamma, with one database and the right to write datasets: the least that the manual asks for."""
        pages = (
            self.admin.get("security/permissions-resources/", {"page": n, "page_size": 100}) for n in range(9)
        )
        rights = {
            (p["permission"]["name"], p["view_menu"]["name"]): p["id"] for a in pages for p in a["result"]
        }
        wanted = (
            ("database_access", f"[Depot_{self.user}].(id:{self.ids['Depot']})"),
            ("can_write", "Dataset"),
        )
        role = self._add("security/roles", "role", name=self.user)
        granted = {"permission_view_menu_ids": [rights[right] for right in wanted]}
        self.admin.post(f"security/roles/{role}/permissions", granted)
        gamma = next(r["id"] for r in self.admin.get("security/roles/")["result"] if r["name"] == "Gamma")
        person = {"first_name": "Lineage", "last_name": "Service", "email": f"{self.user}@example.com"}
        login = {"username": self.user, "password": PASSWORD, "active": True}
        self.ids["writer"] = self.admin.post("security/users/", {**person, **login, "roles": [gamma, role]})[
            "id"
        ]
        for row in self.admin.get("dataset/related/owners", {"page_size": 100})["result"]:
            self.ids[row["extra"]["email"]] = row["value"]

    def _add_datasets(self):
        place = {"database": self.ids["Depot"], "schema": "depot", "owners": [self.ids["writer"]]}
        self._add("dataset", "deliveries", table_name="deliveries", **place)
        self._add("dataset", "goals", table_name=MARKUP, **place)
        self._add("dataset", "regions", table_name="regions", sql="SELECT region FROM depot.routes", **place)
        columns = [{key: c[key] for key in ("id", "column_name")} for c in self.get("deliveries")["columns"]]
        columns[0] |= {"description": "When it arrived.\n", "verbose_name": "Day"}
        columns[2] |= {"description": ""}
        money = {"d3format": ",.0f", "currency": {"symbol": "EUR", "symbolPosition": "prefix"}}
        self.put(
            "deliveries",
            description="Ask the depot team before you change this.",
            always_filter_main_dttm=True,
            normalize_columns=True,
            cache_timeout=77,
            extra='{\n  "certification": {"certified_by": "Depot"},\n  "warning_markdown": "No returns."\n}',
            columns=[*columns, {"column_name": "is_large", "expression": "net > 8", "type": "BOOLEAN"}],
            metrics=[{"metric_name": "revenue", "expression": "SUM(net)", "description": "Ours.", **money}],
        )

    def _add_dashboards(self):
        owners = [self.ids["writer"], self.ids["sales@example.com"]]
        pie = {"viz_type": "pie", "groupby": ["region"], "metric": "revenue"}
        total = {"viz_type": "big_number_total", "metric": "revenue"}
        table = {"viz_type": "table", "query_mode": "raw", "all_columns": ["region"]}
        boards = {
            "Deliveries": [("Revenue by region", "deliveries", pie), ("Total revenue", "deliveries", total)],
            f"Goals {MARKUP}": [("Goals", "goals", table), ("Regions", "regions", table)],
        }
        for title, charts in boards.items():
            board = self._add("dashboard", title, dashboard_title=title, owners=owners, published=True)
            for name, dataset, params in charts:
                self.add_chart(name, self.ids[dataset], params, owners=owners, dashboards=[board])
            # An export makes up random ids for the places of charts that have none.
            layout = _one_row([self.ids[name] for name, _, _ in charts])
            self.admin.put(f"dashboard/{board}", {"json_metadata": json.dumps({"positions": layout})})
        self.put("Revenue by region", description="Net of **rebates**.")

    def add_chart(self, name, dataset, params, **more):
        source = {"datasource_id": dataset, "datasource_type": "table", "viz_type": params["viz_type"]}
        saved = json.dumps({**params, "datasource": f"{dataset}__table"})
        return self._add("chart", name, slice_name=name, params=saved, **source, **more)

    def path(self, key):
        kind = "dataset" if key.islower() else "dashboard" if key == "Deliveries" else "chart"
        return f"{kind}/{self.ids[key]}"

    def get(self, key):
        return self.admin.get(self.path(key))["result"]

    def put(self, key, **body):
        self.admin.put(self.path(key), body)

    def sql(self, text):
        with psycopg.connect(self.superset.warehouse, autocommit=True) as connection:
            cursor = connection.execute(text)
            return cursor.fetchall() if cursor.description else None

    @contextmanager
    def configured(self, old, new):
        settings = self.file.read_text()
        self.file.write_text(settings.replace(old, new))
        try:
            yield
        finally:
            self.file.write_text(settings)

    def table(self, name):
        return DatasetRef(f"{self._catalog}.depot.{name}", self._namespace)

    def record(self, unit, **lineage):
        with open_store(self.store, create=True) as store, store.write() as connection:
            record(connection, [Report("pipeline", unit, datetime.now(UTC), Lineage(**lineage))])

    def ran(self, table, outcome=Outcome.SUCCESS):
        run = Run(uuid.uuid4().hex, self.table(table), "load", outcome, datetime.now(UTC), "a private value")
        self.record("runs", runs=(run,))

    def tested(self, table, name, outcome, column=None):
        self.record(
            "runs", checks=(CheckResult(name, self.table(table), outcome, datetime.now(UTC), column),)
        )

    def scan(self):
        with open_store(self.store, create=True) as store:
            results, _ = refresh(store, load_config(self.file), ["warehouse", "bi"])
        assert [one.error for one in results if one.error] == []

    def enrich(self, dry_run=False):
        config = load_config(self.file)
        with open_store(self.store) as store:
            return commands.enrich(store, config, config.source("bi"), dry_run)

    def publish(self, dry_run=False):
        with open_store(self.store) as store:
            return commands.publish_dashboard(store, load_config(self.file).source("bi"), dry_run)

    def undo(self, dry_run=False):
        return commands.undo(load_config(self.file).source("bi"), dry_run)

    def export(self):
        return export_of(self.superset, self.admin, self.user)


def export_of(superset, admin, user):
    """Superset's own export of all that the user sees, by file, and the owners, which it leaves out."""
    files = {}
    with superset.client(user) as client:
        for kind in ("dataset", "chart", "dashboard"):
            rows = client.listed(kind, ("owners.id",))
            files[f"{kind} owners"] = {row["id"]: sorted(o["id"] for o in row["owners"]) for row in rows}
            data = admin.download(f"{kind}/export/", [row["id"] for row in rows])
            with zipfile.ZipFile(io.BytesIO(data)) as bundle:
                for name in bundle.namelist():
                    document = yaml.load(bundle.read(name), yaml.CSafeLoader)
                    files[name.partition("/")[2]] = _comparable(document)
    return files


def _one_row(charts):
    size, plain = {"width": 6, "height": 50}, {"background": "BACKGROUND_TRANSPARENT"}
    nodes = [
        {"id": "ROOT_ID", "type": "ROOT", "children": ["GRID_ID"]},
        {"id": "GRID_ID", "type": "GRID", "children": ["ROW-1"]},
        {"id": "ROW-1", "type": "ROW", "children": [f"CHART-{n}" for n in charts], "meta": plain},
        *(
            {"id": f"CHART-{n}", "type": "CHART", "children": [], "meta": {"chartId": n, **size}}
            for n in charts
        ),
    ]
    return {"DASHBOARD_VERSION_KEY": "v2", **{node["id"]: node for node in nodes}}


def _comparable(document):
    """Without the export's time. Columns and metrics come in no set order, so they are sorted."""
    document.pop("timestamp", None)
    if any(key.startswith("ROW-N-") for key in document.get("position") or ()):  # Made up, with random ids.
        places = (place for place in document["position"].values() if "meta" in place)
        document["position"] = sorted(place["meta"].get("uuid", "") for place in places)
    for kind in ("column", "metric"):
        document.get(f"{kind}s", []).sort(key=lambda one: one[f"{kind}_name"])
    return document


@contextmanager
def open_depot(superset, folder):
    with Receiver() as receiver, superset.client() as admin:
        variables = {"SALES_HOOK": receiver.url, "DEPOT_PASSWORD": PASSWORD, "LINEAGE_EXPLORER_URL": EXPLORER}
        variables["XDG_CACHE_HOME"] = str(folder / "cache")
        depot = Depot(superset, admin, folder, receiver)
        with mock.patch.dict(os.environ, variables, no_proxy="127.0.0.1"), ExitStack() as leaving:
            leaving.callback(depot.remove)
            depot.build()
            leaving.callback(depot.undo)
            yield depot
