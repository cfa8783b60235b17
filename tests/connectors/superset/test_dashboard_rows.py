"""The rows of the lineage dashboard's tables, and publishing them."""

import sqlite3
from contextlib import closing
from dataclasses import replace
from datetime import timedelta

import pytest

from lineage_assets.analysis.reliance import causes_of
from lineage_assets.analysis.status import status
from lineage_assets.connectors.superset.dashboard.rows import MOST_HOPS, table_rows
from lineage_assets.connectors.superset.dashboard.tables import drop_tables, publish_tables
from lineage_assets.connectors.superset.write_options import DashboardOptions
from lineage_assets.connectors.superset.writes import Writes
from lineage_assets.model.dataset import Dataset, DatasetKind, Outcome, Run
from lineage_assets.model.errors import LineageError
from lineage_assets.model.memory_graph import MemoryGraph
from lineage_assets.model.names import DatasetRef
from tests.analysis.graphs import NOW, lineage_of

MODELS = {
    "stg": "SELECT id, amount - fee AS net FROM raw.orders",
    "chart": "SELECT sum(net) AS revenue, 1 AS one FROM stg",
    "board": "SELECT revenue AS chart FROM chart",
}


def rows_of(models=MODELS, url="https://bi.example.com/1", now=NOW):
    datasets = (
        Dataset(DatasetRef("raw.orders"), max_age=timedelta(days=1), owners=("platform",)),
        Dataset(DatasetRef("chart"), DatasetKind.CHART),
        Dataset(DatasetRef("board"), DatasetKind.DASHBOARD, url=url, owners=("<b>sales</b>",)),
    )
    runs = (Run("1", DatasetRef("raw.orders"), None, Outcome.SUCCESS, NOW - timedelta(days=3)),)
    lineage = lineage_of(models)
    parsed = (one for one in lineage.datasets if one.ref.name not in ("chart", "board"))
    graph = MemoryGraph.of(replace(lineage, datasets=(*parsed, *datasets), runs=runs))
    found = status(graph, now)
    return table_rows(graph, found, causes_of(found), None)


def of(rows, table, subject):
    found = [row[1:] for row in rows[f"lineage_{table}"] if row[0] == subject]
    return [tuple(cell.replace("\n", "") for cell in row) for row in found]


def test_a_table_has_its_flow_both_ways_its_logic_its_stale_items_and_its_dashboards():
    rows = rows_of()
    assert of(rows, "flow", "stg") == [
        ("⚠ orders", "▶ ⚠ stg"),
        ("▶ ⚠ stg", "⚠ chart"),
        ("⚠ chart", "⚠ board"),
    ]
    computed = "Computed from raw.orders.amount and raw.orders.fee."
    assert of(rows, "logic", "stg")[1] == ("stg", "net", "", computed, "amount - fee AS net")
    late = "it was last refreshed 2026-05-29 12:00 UTC, and its SLA is 1 day"
    assert of(rows, "stale", "stg")[:2] == [
        ("raw.orders", "⚠\xa0late", late, "platform"),
        ("stg", "⚠\xa0stale", f"raw.orders: {late}", ""),
    ]
    assert of(rows, "dashboards", "raw.orders") == [
        (
            '<a href="https://bi.example.com/1" target="_blank">board</a>',
            "<span>⚠\xa0stale</span>",
            "<span>&lt;b&gt;sales&lt;/b&gt;</span>",
        )
    ]
    assert of(rows, "dashboards", "raw.customers") == []


def test_a_metric_flows_by_column():
    rows = rows_of()
    assert [row[0] for row in rows["lineage_subjects"] if row[1] == "metric"] == ["revenue in chart"]
    assert of(rows, "flow", "revenue in chart") == [
        ("⚠ net in stg", "▶ ⚠ revenue in chart"),
        ("⚠ amount in orders", "⚠ net in stg"),
        ("⚠ fee in orders", "⚠ net in stg"),
        ("▶ ⚠ revenue in chart", "⚠ board"),
    ]
    assert len(of(rows, "dashboards", "revenue in chart")) == 1
    assert ("revenue in chart", "⚠ amount in \n\n\norders", "⚠ net in \n\n\nstg") in rows["lineage_flow"]


def test_the_rows_do_not_change_as_time_passes():
    assert rows_of() == rows_of(now=NOW + timedelta(days=9))


def test_only_a_web_address_becomes_a_link():
    assert of(rows_of(url="javascript:void(0)"), "dashboards", "stg")[0][0] == "<span>board</span>"


def test_a_cycle_loses_a_hop():
    script = "INSERT INTO a SELECT x FROM b; INSERT INTO b SELECT x FROM a; INSERT INTO a SELECT x FROM a"
    assert of(rows_of({"loop.sql": script}), "flow", "a") == [("b", "▶ a")]


def test_a_flow_that_is_cut_or_not_traced_says_so():
    models = {f"m{n}": "SELECT id FROM raw.orders" for n in range(MOST_HOPS + 1)}
    rows = rows_of({**models, "vague": "SELECT a FROM one, two"})
    assert len(of(rows, "flow", "raw.orders")) == MOST_HOPS
    assert "Only the nearest 60 hops downstream are drawn." in of(rows, "subjects", "raw.orders")[0][5]
    assert "Not fully traced: vague." in of(rows, "subjects", "one")[0][5]


def test_tables_are_written_only_when_they_differ_and_others_are_left_alone(tmp_path):
    options = DashboardOptions(url=f"sqlite:///{tmp_path}/t.db", database="x", schema="main")

    def publish(rows, **more):
        publish_tables(options, rows, writes := Writes(**more))
        return [one.name for one in writes.written]

    rows = rows_of()
    assert [len(publish(rows, dry_run=True)), len(publish(rows)), len(publish(rows))] == [5, 5, 0]
    assert publish({**rows, "lineage_stale": []}) == ["main.lineage_stale"]
    drop_tables(options, (), Writes())
    with closing(sqlite3.connect(tmp_path / "t.db")) as database:
        database.execute("CREATE TABLE lineage_logic (theirs TEXT)")
        for attempt in (lambda: publish(rows), lambda: drop_tables(options, (), Writes())):
            with pytest.raises(LineageError, match="lineage_logic exists with other columns"):
                attempt()
        assert database.execute("SELECT name FROM sqlite_master").fetchall() == [("lineage_logic",)]
