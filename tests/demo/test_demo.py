import json
import os
import subprocess
import sys
from importlib import metadata

import duckdb
import pytest

from lineage_assets import LineageError
from lineage_assets.cli import demo

pytestmark = pytest.mark.integration


@pytest.fixture(scope="module")
def ran(built_demo):
    return built_demo.folder, built_demo.printed


def test_it_prints_a_columns_sources_and_where_the_events_went(ran):
    folder, printed = ran
    for source in ("order_lines.unit_price_cents", "order_lines.quantity", "refunds.amount_cents"):
        assert f"nursery.raw.{source}" in printed
    assert "unit_price_cents in " in printed
    assert str(folder / ".lineage" / "openlineage.jsonl") in printed


def test_the_commands_that_it_suggests_work(ran, lineage):
    folder, printed = ran
    suggested = [line.split()[1:] for line in printed.splitlines() if line.startswith("  lineage ")]
    answers = [lineage(*arguments, cwd=folder) for arguments in suggested]

    assert [answer.returncode for answer in answers] == [0, 0, 0]
    assert "unit_price_cents" in answers[0].stdout
    assert "win_back_list" in answers[1].stdout


def test_the_events_form_one_graph_with_no_gaps(ran):
    lines = (ran[0] / ".lineage" / "openlineage.jsonl").read_text().splitlines()
    done = [e for e in map(json.loads, lines) if e.get("eventType") == "COMPLETE" and e.get("outputs")]
    written, read = (
        {(d["namespace"], d["name"]) for e in done for d in e[side]} for side in ("outputs", "inputs")
    )

    assert len(written) >= 28
    assert {name for namespace, name in read - written if namespace != "file"} == {
        f"nursery.{table}"
        for table in ("stock.on_hand", "planning.targets", "greenhouse.climate", "weather.forecasts")
    }
    assert [e["job"]["name"] for e in done if "extractionError" in e["run"]["facets"]] == []


@pytest.mark.parametrize(
    ("column", "origins", "ways"),
    [
        (
            "plants_to_sow",
            {("nursery.stock.movements", "quantity"), ("uploads/targets.csv", "target_plants")},
            ["count_stock", "manual load by team:sales"],
        ),
        (
            "lowest_celsius",
            {("sensors.readings", "celsius"), ("v1/forecasts", "low_fahrenheit")},
            ["greenhouse.summarise_climate", "readings-sink", "weather.csv"],
        ),
    ],
)
def test_a_mart_is_traced_back_to_each_outside_system(ran, lineage, column, origins, ways):
    answer = lineage("trace", f"growing_plan.{column}", "--format", "json", cwd=ran[0]).stdout
    found = json.loads(answer)

    assert origins <= {(origin["dataset"], origin["column"]) for origin in found["origins"]}
    assert [way for way in ways if way not in answer] == []
    assert found["gaps"] == []


def test_the_traces_end_at_dashboards(ran, lineage):
    def ask(*arguments):
        return json.loads(lineage(*arguments, "--format", "json", cwd=ran[0]).stdout)

    affected = ask("impact", "finance_daily_revenue.gross_margin")["affected"]
    assert {(one["dataset"], *one["owners"]) for one in affected if one["effect"] == "fails"} == {
        (f"superset.{name}", "team:analytics")
        for name in ("dataset:finance_daily_revenue", "chart.Margin", "dashboard.Finance overview")
    }
    first = ask("compare", "Booked revenue.revenue", "Sold revenue.revenue")["differences"][0]
    assert (first["side"], first["detail"]) == ("a", "WHERE status <> 'cancelled'")
    assert ask("superset", "validate") == {
        "format_version": 1,
        "checked": 12,
        "findings": [],
        "unchecked": [],
    }


def test_the_python_assets_are_traced_with_no_declaration(ran, lineage):
    found = json.loads(
        lineage("trace", "zone_priorities.margin_share", "--format", "json", cwd=ran[0]).stdout
    )
    hops = {(hop["source"]["column"], hop["target"]["column"], hop["origin"]) for hop in found["hops"]}

    assert {
        ("margin_rate", "margin_share", "parsed"),
        ("expected_revenue", "margin_share", "parsed"),
        ("margin", "margin_rate", "parsed"),
    } <= hops
    assert "unit_cost_cents" in {origin["column"] for origin in found["origins"]}
    assert found["gaps"] == []


def test_the_outside_systems_are_upstream_of_the_mart_in_dagster(ran):
    script = (
        "from lineage_assets.demo.definitions import defs; from dagster import AssetKey;"
        "graph = defs.resolve_asset_graph();"
        "keys = graph.get_ancestor_asset_keys(AssetKey(['marts', 'growing_plan']));"
        "print(*(graph.get(key).metadata.get('lineage_assets/name') for key in keys))"
    )
    home = {**os.environ, "DAGSTER_HOME": str(ran[0] / ".lineage")}
    names = subprocess.check_output([sys.executable, "-c", script], env=home, text=True).split()
    assert {"nursery.stock.movements", "uploads/targets.csv", "sensors.readings", "v1/forecasts"} <= set(
        names
    )


def test_the_report_agrees_with_the_raw_data(ran):
    with duckdb.connect(ran[0] / ".lineage" / "nursery" / "nursery.duckdb", read_only=True) as warehouse:
        [(reported, finance, orders)] = warehouse.execute(
            "SELECT (SELECT sum(revenue) FROM reports.zone_revenue), "
            "(SELECT sum(net_revenue) FROM marts.finance_daily_revenue), (SELECT count(*) FROM raw.orders)"
        ).fetchall()
    assert (orders, reported) == (600, pytest.approx(finance))


@pytest.mark.parametrize("missing", ["dbt-duckdb", "polars"])
def test_a_missing_extra_gives_the_install_command(monkeypatch, missing):
    without = [found for found in metadata.distributions() if found.name != missing]
    monkeypatch.setattr(demo, "distributions", lambda: without)
    with pytest.raises(LineageError, match=r"install .*\[demo\]"):
        demo.command()


def test_a_file_as_home_is_refused(lineage, tmp_path):
    (tmp_path / "file").touch()
    answer = lineage("demo", "--home", "file")
    assert (answer.returncode, "must be a folder" in answer.stderr) == (2, True)
