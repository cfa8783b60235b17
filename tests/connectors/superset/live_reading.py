"""Reading and validating a real Superset. test_real_superset.py runs these."""

import json
import re
from dataclasses import replace
from datetime import UTC, datetime

import httpx
import psycopg
import pytest

from lineage_assets.connectors.superset.chart_types import TYPES
from lineage_assets.model.catalog import MemoryCatalog
from lineage_assets.model.dataset import Outcome, Run
from lineage_assets.model.definition import Subtype
from lineage_assets.model.errors import LineageError
from lineage_assets.model.lineage import Lineage
from lineage_assets.model.options import Setting
from lineage_assets.model.report import Report
from lineage_assets.store.database import open_store
from lineage_assets.store.record import record
from lineage_assets.sync.config import load_config
from lineage_assets.sync.current.refresh import refresh
from lineage_assets.sync.superset import commands
from tests.connectors.superset import front_end
from tests.connectors.superset.depot import export_of
from tests.connectors.superset.exports import lineage_of
from tests.connectors.superset.server import PASSWORD
from tests.connectors.superset.shop import FORMS, add_chart, build, remove

LISTS = {
    "POST security/login",
    *(f"GET {kind}/" for kind in ("dataset", "chart", "dashboard", "database", "log")),
}


def read(options, folder, *files):
    return lineage_of(options.source(Setting("bi", folder, folder, files)).plan(MemoryCatalog()))


def configured(superset, folder):
    sources = [
        {"name": "db", "kind": "warehouse", "url": superset.warehouse},
        {"name": "bi", "kind": "superset", "url": superset.url, "username": "admin", "password": "${PW}"},
    ]
    (folder / "lineage.yaml").write_text(json.dumps({"project": "shop", "sources": sources}))
    return folder / "lineage.yaml"


def by_title(lineage):
    titles = {d.ref: dict(d.properties).get("superset_title") for d in lineage.datasets}
    return {titles[d.dataset] or d.dataset.name: d for d in lineage.definitions if d.dataset}


def our_uses(chart, dataset):
    """In the form of `front_end.uses`: the dataset's columns and metrics stand for what they are made of."""

    def columns(wanted):
        direct = [edge.source for edge in chart.edges if wanted(edge)]
        listed = {source.column for source in direct if source.dataset == dataset.dataset}
        behind = [edge.source for edge in dataset.edges if edge.column and edge.column in listed]
        return {s.column for s in (*direct, *behind) if s.dataset != dataset.dataset and s.column}

    # A share of the total is worked out after the query, which has the metric under its own label.
    outputs = {
        column.name.removeprefix("%").removesuffix(" (1)"): columns(lambda e, c=column: e.column == c.name)
        for column in chart.columns
    }
    return {
        "outputs": outputs,
        "filter": columns(lambda edge: edge.subtype is Subtype.FILTER),
        "group": columns(lambda edge: edge.subtype is Subtype.GROUP_BY),
        "sort": columns(lambda edge: edge.subtype is Subtype.SORT),
    }


class TestReading:
    @pytest.fixture(scope="class")
    @classmethod
    def shop(cls, superset, tmp_path_factory):
        with pytest.MonkeyPatch.context() as patch:
            patch.setenv("XDG_CACHE_HOME", str(tmp_path_factory.mktemp("cache")))
            yield build(superset)
        remove(superset)

    @pytest.fixture(scope="class")
    @classmethod
    def found(cls, superset, shop, tmp_path_factory):
        return read(superset.options(), tmp_path_factory.mktemp("read"))

    @pytest.fixture(scope="class")
    @classmethod
    def generated(cls, superset, shop):
        return front_end.generated(superset, shop.dashboards["Everything"], list(shop.charts.values()))

    @pytest.fixture
    def sent(self, monkeypatch):
        requests, send = [], httpx.Client.send

        def counted(client, request, **more):
            requests.append(f"{request.method} {request.url.path.removeprefix('/api/v1/')}")
            return send(client, request, **more)

        monkeypatch.setattr(httpx.Client, "send", counted)
        return requests

    def test_each_charts_columns_are_those_in_the_sql_that_superset_generates(self, shop, found, generated):
        ours = by_title(found)
        assert (len(shop.charts) > 100, len(shop.dashboards)) == (True, 25)
        wrong = {}
        for title, number in shop.charts.items():
            expected = front_end.uses(generated[0][number])
            got = our_uses(ours[title], ours[title.rpartition(" ")[2]])
            if got != expected or ours[title].gaps:
                wrong[title] = got, expected, ours[title].gaps
        assert wrong == {}

    def test_the_database_accepts_that_sql(self, superset, generated):
        with psycopg.connect(superset.warehouse, options="-c search_path=shop") as warehouse:
            plans = [
                warehouse.execute(f"EXPLAIN {sql}").fetchone() for own in generated[0].values() for sql in own
            ]
        assert len(plans) > 100

    def test_a_virtual_dataset_reads_what_superset_renders_and_what_a_filter_would_add(
        self, shop, found, generated
    ):
        title = next(title for title in shop.charts if title.endswith("sales"))
        rendered = front_end.query_columns(generated[0][shop.charts[title]][0])
        query = by_title(found)["superset.sql:sales"]
        reads = {(read.dataset.name.rpartition(".")[2], read.column) for read in query.reads}
        assert (reads, query.gaps) == (rendered | {("customers", "name")}, ())

    def test_every_type_that_superset_registers_is_known_and_tried(self, generated):
        charts = {name for name in generated[1] if not name.startswith(("filter_", "chart_customization_"))}
        assert charts <= {*TYPES, "cartodiagram", "deck_multi"}  # Those two are made of other charts.
        assert charts - {name for name, _ in FORMS} == {"deck_multi"}

    def test_owners_pages_charts_and_filters(self, superset, shop, found):
        datasets = {dataset.ref.name: dataset for dataset in found.datasets}
        board = datasets["superset.dashboard.Board 1"]
        assert "sales@example.com" in board.owners
        assert datasets["superset.dataset:orders"].owners == ("finance@example.com",)
        assert board.url == f"{superset.url}/superset/dashboard/{shop.dashboards['Board 1']}/"
        assert {field.name for field in board.fields} == set(list(shop.charts)[::24])
        assert {str(edge.source) for edge in by_title(found)["Board 1"].edges if edge.column is None} == {
            "superset.dataset:orders.country",
            "superset.dataset:sales.country",
        }

    def test_an_export_gives_the_same_lineage(self, superset, shop, found, tmp_path):
        with superset.client() as client:
            # An export lists a dashboard's charts only in its layout, which Superset completes.
            data = client.download(
                "dashboard/export/", [shop.dashboards["Everything"], shop.dashboards["Board 1"]]
            )
        (tmp_path / "export.zip").write_bytes(data)
        options = superset.options().model_copy(update={"url": None, "path": "export.zip"})
        exported, served = by_title(read(options, tmp_path, tmp_path / "export.zip")), by_title(found)
        assert exported.keys() >= {*shop.charts, "Everything", "Board 1", "orders", "sales"}
        assert [title for title, one in exported.items() if replace(one, file=None) != served[title]] == []

    def test_a_rescan_makes_only_list_requests_until_something_changes(
        self, superset, shop, found, sent, tmp_path
    ):
        options, setting = superset.options(), Setting("bi", tmp_path)
        assert read(options, tmp_path) == found
        assert set(sent) - {"GET dataset/related/owners"} == LISTS

        before, number = options.fingerprint(setting), shop.datasets["orders"]
        with superset.client() as client:
            metrics = client.get(f"dataset/{number}")["result"]["metrics"]
            kept = [{key: one[key] for key in ("id", "metric_name", "expression")} for one in metrics]
            client.put(
                f"dataset/{number}", {"metrics": [*kept, {"metric_name": "top", "expression": "MAX(lat)"}]}
            )
        sent.clear()
        edges = by_title(read(options, tmp_path))["orders"].edges
        assert [edge.source.column for edge in edges if edge.column == "top"] == ["lat"]
        assert [request for request in sent if re.search(r"\d", request)] == [f"GET dataset/{number}"]
        assert options.fingerprint(setting) != before

    def test_a_sync_of_columns_is_noticed_though_the_list_does_not_show_it(
        self, superset, shop, found, tmp_path
    ):
        with superset.client() as client:
            client.put(f"dataset/{shop.datasets['orders']}/refresh", {})
        columns = [
            [c.name for c in by_title(one)["orders"].columns]
            for one in (found, read(superset.options(), tmp_path))
        ]
        assert ["weight" in names for names in columns] == [False, True]

    def test_enriching_every_chart_and_undoing_it_leave_the_export_as_it_was(
        self, superset, shop, found, tmp_path, monkeypatch
    ):
        monkeypatch.setenv("PW", PASSWORD)
        config, now = load_config(configured(superset, tmp_path)), datetime.now(UTC)
        (orders,) = by_title(found)["orders"].inputs
        failed = Lineage(runs=(Run("1", orders, "load", Outcome.FAILURE, now),))
        with open_store(tmp_path / "store.db", create=True) as store, superset.client() as admin:
            refresh(store, config, ["db", "bi"])
            with store.write() as connection:
                record(connection, [Report("pipeline", "runs", now, failed)])
            before = export_of(superset, admin, "admin")
            first, second = (commands.enrich(store, config, config.source("bi")) for _ in range(2))
            warned = [row["description"] for row in admin.listed("chart", ["description"])]
            undone = commands.undo(config.source("bi"))
            assert export_of(superset, admin, "admin") == before
        assert ["shop.orders`: a run failed" in text for text in warned] == [True] * len(shop.charts)
        for writes, expected in ((first, {*shop.charts, *shop.datasets}), (second, set())):
            assert ({one.name for one in writes.written}, writes.problems) == (expected, [])
        assert (len(undone.written), undone.problems) == (len(first.written), [])

    def test_an_expired_token_is_renewed_or_explained(self, superset, shop):
        with superset.client() as client:
            count = len(client.listed("chart", ["uuid"]))
            client._token = token = superset.expired(client._token)
            client.requests.clear()
            assert len(client.listed("chart", ["uuid"])) == count > 100
            assert client.requests[:3] == ["GET chart/", "POST security/refresh", "GET chart/"]
        given = type(superset.options())(url=superset.url, token=token)
        with given.connected() as client, pytest.raises(LineageError, match=r"expired.*15 minutes"):
            client.listed("chart")

    def test_users_with_fewer_rights(self, superset, shop, found, tmp_path):
        with pytest.raises(LineageError, match="no grants"):
            read(superset.options("visitor"), tmp_path)
        wrong = type(superset.options())(url=superset.url, username="admin", password="another")
        with pytest.raises(LineageError, match="refused the sign-in"):
            read(wrong, tmp_path)
        plan = superset.options("finance").source(Setting("bi", tmp_path)).plan(MemoryCatalog())
        assert any("address of the database Shop" in warning for warning in plan.warnings)
        names = [[ref.name for ref in by_title(one)["orders"].inputs] for one in (lineage_of(plan), found)]
        assert names[0] == names[1]

    def test_a_map_of_layers_has_their_columns(self, superset, shop, tmp_path):
        layers = [
            number for title, number in shop.charts.items() if title.startswith(("deck_path", "deck_hex"))
        ]
        with superset.client() as client:
            params = {"viz_type": "deck_multi", "deck_slices": layers}
            add_chart(client, "Layers", shop.datasets["orders"], params)
        ours = by_title(read(superset.options(), tmp_path))
        shown = [ours[title] for title, number in shop.charts.items() if number in layers]
        assert set(ours["Layers"].reads) == {read for layer in shown for read in layer.reads}
        assert ours["Layers"].gaps == ()

    def test_the_commands_find_a_renamed_column_and_a_dropped_table(self, superset, shop, lineage, tmp_path):
        configured(superset, tmp_path)
        with psycopg.connect(superset.warehouse, autocommit=True) as warehouse:
            warehouse.execute("ALTER TABLE shop.orders RENAME parent_id TO parent_order_id")
            warehouse.execute("ALTER TABLE shop.customers RENAME TO customer")
        scanned = lineage("scan", env={"PW": PASSWORD})
        assert scanned.returncode == 0, scanned.stderr
        affected = json.loads(lineage("impact", "shop.orders.lon", "--format", "json").stdout)["affected"]
        owners = {one["dataset"]: one["owners"] for one in affected}
        assert "sales@example.com" in owners["superset.dashboard.Everything"]
        assert "finance@example.com" in next(people for name, people in owners.items() if "mapbox" in name)

        answer = lineage("superset", "validate", "--format", "json")
        findings = [
            one for one in json.loads(answer.stdout)["findings"] if ".shop." in one["missing"]["dataset"]
        ]

        def hit(likely):
            return {
                one["dataset"].rpartition(".")[2]
                for one in findings
                if one["likely"]["name"].endswith(likely)
            }

        virtual = {title for title in shop.charts if title.endswith("sales")}
        with superset.client() as client:
            charts = client.listed("chart", ["slice_name", "params"])
        naming = {
            c["slice_name"] for c in charts if c["slice_name"] in shop.charts and "parent_id" in c["params"]
        }
        assert answer.returncode == 1
        assert hit("shop.customer") >= virtual | {"dataset:sales"}
        assert hit("shop.customer") & shop.charts.keys() == virtual
        # A map in a chart sends the filters of its inner chart, and not its own.
        ignoring = {title for title in naming - virtual if title.startswith("cartodiagram")}
        assert hit("parent_order_id") & shop.charts.keys() == virtual | (naming - ignoring)
