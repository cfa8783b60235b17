"""Enriching and the lineage dashboard on a real Superset. test_real_superset.py runs these."""

import json
import os
import re
from pathlib import Path

import dagster as dg
import pytest
from playwright.sync_api import expect

import lineage_assets
from lineage_assets.connectors.superset.marks import our_part, without_ours
from lineage_assets.model.dataset import Outcome
from lineage_assets.model.errors import LineageError
from tests.connectors.superset.browsing import signed_in
from tests.connectors.superset.depot import EXPLORER, MARKUP, open_depot
from tests.delivery.receiver import Receiver

OBJECTS = 5 + 5 + 6 + 1
"""The lineage dashboard's tables, datasets and charts, and itself."""


def fields(dataset):
    return {f.get("column_name") or f["metric_name"]: f for f in (*dataset["columns"], *dataset["metrics"])}


def warning(dataset):
    return json.loads(dataset["extra"] or "{}").get("warning_markdown")


def names(writes):
    assert writes.problems == []
    return {one.name for one in writes.written}


def chart(page, title):
    return page.locator(".dashboard-component-chart-holder").filter(
        has=page.locator(".header-title", has_text=title)
    )


def pick(page, name, value):
    box = (
        page.locator(".ant-form-item").filter(has=page.get_by_text(name, exact=True)).get_by_role("combobox")
    )
    box.click(force=True)
    box.fill(value)
    page.locator(".ant-select-item-option:visible").filter(
        has_text=re.compile(f"^{re.escape(value)}$")
    ).click()


def shoot(page, name):
    """Set TEST_SCREENSHOTS to a folder to look at the pages."""
    if folder := os.environ.get("TEST_SCREENSHOTS"):
        page.wait_for_timeout(2000)
        page.screenshot(path=Path(folder, f"{name}.png"))


class TestWriting:
    @pytest.fixture(scope="class")
    @classmethod
    def built(cls, superset, tmp_path_factory):
        with open_depot(superset, tmp_path_factory.mktemp("depot")) as depot:
            yield depot

    @pytest.fixture
    def depot(self, built):
        built.ran("parcels")
        built.tested("deliveries", "net_is_positive", Outcome.SUCCESS, "net")
        yield built
        built.undo()

    def test_enriching_and_undoing_leave_the_export_as_it_was(self, depot, lineage):
        depot.ran("parcels", Outcome.FAILURE)
        before, told = depot.export(), len(depot.receiver.events)
        assert len([name for name in before if name.endswith(".yaml")]) == 1 + 1 + 3 + 4 + 2

        shown = lineage("superset", "enrich", "--dry-run", "--config", depot.file, "--store", depot.store)
        assert shown.returncode == 0, shown.stderr
        assert "    + Where the route ends." in shown.stdout
        assert "Would change 3 datasets, 2 charts." in shown.stdout
        assert len(depot.publish(dry_run=True).written) == OBJECTS
        assert (depot.export(), len(depot.receiver.events)) == (before, told)

        stale = {"Revenue by region", "Total revenue"}
        assert names(depot.enrich()) == {"deliveries", "regions", MARKUP, *stale}
        depot.scan()  # The dashboard shows owners, so it is made once the graph has those just added.
        assert len(depot.publish().written) == OBJECTS
        self.check_the_context(depot)
        assert depot.export() != before

        depot.scan()
        assert (names(depot.enrich()), names(depot.publish())) == (set(), set())

        undone = lineage("superset", "undo", "--config", depot.file, "--format", "json")
        assert (undone.returncode, len(json.loads(undone.stdout)["written"])) == (0, 5 + OBJECTS), (
            undone.stderr
        )
        assert depot.export() == before
        assert depot.sql("SELECT 1 FROM pg_tables WHERE schemaname = 'depot_lineage'") == []

    def check_the_context(self, depot):
        dataset, tables = depot.get("deliveries"), depot.table("").name
        assert dataset["description"].startswith(
            "Ask the depot team before you change this.\n\n[from lineage]"
        )
        assert our_part(dataset["description"]).startswith(
            f"From `{tables}deliveries`: One row for each parcel delivered. Owned by `finance@example.com`."
        )
        assert "Tests: 1 passed." in dataset["description"]
        assert re.search(
            r"parcels` was last refreshed \S+ \S+ UTC, and its SLA is 1 day", dataset["description"]
        )
        texts = {name: our_part(field["description"]) for name, field in fields(dataset).items()}
        assert texts["region"].startswith(f"Where the route ends.\n\nCopied from `{tables}routes.region`.")
        sources = f"`{tables}parcels.price` and `{tables}parcels.rebate`."
        assert texts["net"].startswith(f"Computed from {sources}")
        assert "Tests: 1 passed." in texts["net"]
        assert texts["revenue"].startswith(f"Aggregated from {sources} Logic, nearest first: `SUM(net)")
        assert all(f"{EXPLORER}/?dataset=" in text for text in (*texts.values(), dataset["description"]))
        assert {o["id"] for o in dataset["owners"]} == {depot.ids["writer"], depot.ids["finance@example.com"]}
        query = depot.get("regions")
        assert our_part(query["description"]).startswith(f"From `{tables}routes`.")
        assert [owner["id"] for owner in query["owners"]] == [depot.ids["writer"]]

    def test_warnings_come_and_go_and_the_owners_are_told_once(self, depot):
        depot.enrich()
        events = depot.receiver.events
        events.clear()
        depot.ran("parcels", Outcome.FAILURE)
        assert names(depot.enrich()) == {"deliveries", "Revenue by region", "Total revenue"}
        for text in (warning(depot.get("deliveries")), depot.get("Total revenue")["description"]):
            assert f"`{depot.table('parcels').name}`: a run failed at" in text
            assert EXPLORER in text and "private" not in text
        assert names(depot.enrich()) == set()
        assert ["The dashboard `Deliveries`" in event["text"] for event in events] == [True]

        depot.ran("parcels")
        depot.enrich()
        assert warning(depot.get("deliveries")) == "No returns."
        assert depot.get("Revenue by region")["description"] == "Net of **rebates**."
        assert (depot.get("Total revenue")["description"], len(events)) == (None, 1)

    def test_a_column_that_is_gone_warns_only_what_uses_it(self, depot):
        rename = "ALTER VIEW depot.deliveries RENAME COLUMN {} TO {}"
        depot.sql(rename.format("region", "area"))
        try:
            depot.scan()
            depot.enrich()
        finally:
            depot.sql(rename.format("area", "region"))
            depot.scan()
        assert "its column region is gone" in depot.get("Revenue by region")["description"]
        assert depot.get("Total revenue")["description"] is None
        depot.enrich()
        assert depot.get("Revenue by region")["description"] == "Net of **rebates**."

    def test_what_people_edit_between_runs_survives(self, depot):
        depot.enrich()
        dataset = depot.get("regions")
        (column,), metrics = dataset["columns"], dataset["metrics"]
        kept = [{key: metric[key] for key in ("id", "metric_name", "expression")} for metric in metrics]
        depot.put(
            "regions",
            description=f"Above.\n\n{dataset['description']}\n\nBelow.",
            owners=[depot.ids["writer"], depot.ids["sales@example.com"]],
            extra='{"warning_markdown": "Theirs."}',
            columns=[
                {
                    "id": column["id"],
                    "column_name": "region",
                    "description": f"{column['description']} Mine.",
                },
                {"column_name": "initial", "expression": "left(region, 1)"},
            ],
            metrics=[*kept, {"metric_name": "kinds", "expression": "COUNT(DISTINCT region)"}],
        )
        depot.ran("routes", Outcome.FAILURE)
        assert "regions" in names(depot.enrich())
        assert without_ours(warning(depot.get("regions"))) == "Theirs." != warning(depot.get("regions"))
        depot.ran("routes")

        depot.undo()
        dataset = depot.get("regions")
        assert (dataset["description"], warning(dataset)) == ("Above.\n\nBelow.", "Theirs.")
        assert {name: (f["description"], f["expression"] or None) for name, f in fields(dataset).items()} == {
            "region": (" Mine.", None),
            "initial": (None, "left(region, 1)"),
            "count": (None, "COUNT(*)"),
            "kinds": (None, "COUNT(DISTINCT region)"),
        }
        assert len(dataset["owners"]) == 2

    def test_a_dataset_that_may_not_be_written_does_not_stop_the_rest(self, depot):
        depot.put("goals", owners=[depot.ids["sales@example.com"]])
        try:
            writes = depot.enrich()
        finally:
            depot.put("goals", owners=[depot.ids["writer"]])
        assert {one.name for one in writes.written} == {"deliveries", "regions"}
        assert ["does not let this user" in problem for problem in writes.problems] == [True]

    def test_without_owners_none_is_added_and_those_added_are_taken_out(self, depot):
        def owners():
            return {owner["id"] for owner in depot.get("deliveries")["owners"]}

        depot.enrich()
        assert owners() == {depot.ids["writer"], depot.ids["finance@example.com"]}
        with depot.configured("enrich:", "enrich: {owners: false}"):
            assert (names(depot.enrich()), owners()) == ({"deliveries", MARKUP}, {depot.ids["writer"]})
            assert "lineage_assets" not in depot.get("deliveries")["extra"]
            depot.undo()
            assert ("deliveries" in names(depot.enrich()), owners()) == (True, {depot.ids["writer"]})

    def test_owners_are_told_once_while_superset_is_down(self, depot):
        depot.enrich()
        events = depot.receiver.events
        events.clear()
        depot.ran("parcels", Outcome.FAILURE)
        with Receiver() as gone:
            pass
        with depot.configured(depot.superset.url, gone.url), pytest.raises(LineageError, match="be reached"):
            depot.enrich()
        assert ["The dashboard `Deliveries`" in event["text"] for event in events] == [True]
        assert ("Total revenue" in names(depot.enrich()), len(events)) == (True, 1)

    def test_a_dataset_in_another_catalog_is_never_moved(self, depot):
        def allow(several):
            extra = json.dumps({"allow_multi_catalog": several})
            depot.admin.put(f"database/{depot.ids['Depot']}", {"extra": extra})

        usual = depot.get("goals")["catalog"]
        allow(True)
        depot.put("goals", catalog="postgres")
        allow(False)
        try:
            problems, catalog = depot.enrich().problems, depot.get("goals")["catalog"]
        finally:
            depot.put("goals", catalog=usual)
        assert (catalog, ["default catalog" in problem for problem in problems]) == ("postgres", [True])

    def test_the_dagster_asset_writes_and_undoing_keeps_what_people_built_on(self, depot):
        defs = lineage_assets.with_lineage(dg.Definitions(), store=depot.store, config=depot.file)
        job, before = defs.resolve_job_def("lineage_enrich_bi_job"), depot.export()

        def changed(**config):
            result = job.execute_in_process({"ops": {"lineage_harvest__enriched__bi": {"config": config}}})
            (event,) = result.get_asset_materialization_events()
            return event.materialization.metadata["changed"].value

        assert (changed(dry_run=True), depot.export()) == (3 + OBJECTS, before)
        assert depot.sql("SELECT 1 FROM pg_tables WHERE schemaname = 'depot_lineage'") == []
        assert changed() == 3 + OBJECTS

        with depot.configured("schema: depot_lineage", "schema: depot"):
            moved = depot.publish(dry_run=True)
        assert "still reads its table in `depot_lineage`" in moved.problems[0]

        (flow,) = (
            r for r in depot.admin.listed("dataset", ("table_name",)) if r["table_name"] == "lineage_flow"
        )
        depot.add_chart("Hops", flow["id"], {"viz_type": "table"})
        writes = depot.undo()
        depot.admin.delete(depot.made.pop())
        assert writes.problems == ["dataset lineage_flow and its table are kept: the chart Hops uses it"]
        assert depot.sql("SELECT tablename FROM pg_tables WHERE schemaname = 'depot_lineage'") == [
            ("lineage_flow",)
        ]

    def test_a_browser_shows_the_warning_and_the_lineage_dashboard(self, depot):
        depot.ran("parcels", Outcome.FAILURE)
        depot.ran(MARKUP, Outcome.FAILURE)
        depot.enrich()
        url = depot.publish().url
        depot.ran(MARKUP)
        with signed_in(depot.superset, depot.user) as page:
            page.goto(f"{depot.superset.url}/explore/?slice_id={depot.ids['Goals']}")
            page.locator(".data-container [aria-label*=warning]").first.hover()
            tooltip = page.get_by_role("tooltip").filter(has_text="Stale or broken data feeds this")
            expect(tooltip).to_contain_text(MARKUP)
            expect(tooltip.locator("img")).to_have_count(0)
            expect(tooltip.get_by_role("link")).to_have_text(["See its lineage"])
            shoot(page, "warning")

            page.goto(url)
            expect(chart(page, "what you picked")).to_contain_text("Deliveries (dashboard)")
            expect(chart(page, "column logic")).to_contain_text("SUM(net)")
            shoot(page, "default")
            pick(page, "Kind", "metric")
            pick(page, "Name", "revenue in deliveries (dataset)")
            page.get_by_role("button", name="Apply filters").click()
            expect(chart(page, "what you picked")).to_contain_text("revenue in deliveries (dataset)")
            expect(chart(page, "column logic")).to_contain_text("Nothing is known to write it.")
            expect(chart(page, "stale on its path")).to_contain_text("parcels")
            flow = chart(page, "where it comes from")
            expect(flow.locator("canvas, [_echarts_instance_] svg").first).to_be_visible()
            expect(chart(page, "all that is stale")).to_contain_text("[a](b)")
            expect(page.locator(".dashboard-content img[src=x]")).to_have_count(0)
            shoot(page, "dashboard")
            with page.context.expect_page() as opened:
                chart(page, "its dashboards").get_by_role("link", name="Deliveries").click()
            expect(opened.value).to_have_title("Deliveries")
