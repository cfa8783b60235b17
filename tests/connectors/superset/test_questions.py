"""trace, impact, check, compare and validate, over an export and the SQL of its tables."""

import json

import pytest
from typer.testing import CliRunner

from lineage_assets.cli.main import app
from tests.connectors.superset.exports import TABLES, chart, dashboard, dataset, project

ORDERS = dataset(metrics={"revenue": "SUM(amount)", "fees": "SUM(fee)"})
VIP = dataset("vip", "name", sql="select name from people where tier = 'gold'")
SUM = {"expressionType": "SIMPLE", "aggregate": "SUM", "column": {"column_name": "amount"}}
NORTH = {"expressionType": "SIMPLE", "subject": "region", "operator": "==", "comparator": "north"}
CHARTS = [
    chart("Revenue", metric="revenue"),
    chart("Summed", metric=SUM),
    chart("Northern", metric="revenue", adhoc_filters=[NORTH]),
    chart("Running", metric="revenue", rolling_type="cumsum"),
    chart("Fees", metric="fees"),
    chart("People", of="vip", groupby=["name"]),
    dashboard("Money", ["Revenue", "Fees"]),
    dashboard("Sales", ["Revenue", "People"]),
]


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def command(*args, code=0):
        result = CliRunner().invoke(app, [*map(str, args), "--format", "json"])
        assert result.exit_code == code, (result.output, result.exception)
        return json.loads(result.stdout)

    return command


@pytest.fixture
def scan(run, tmp_path):
    def scanned(*objects, **keys):
        run("scan", project(tmp_path / "shop", *objects, **keys), "--dialect", "postgres")

    return scanned


def hit(affected, effect):
    return {one["dataset"].removeprefix("superset.") for one in affected if one["effect"] == effect}


def test_trace_impact_and_compare(run, scan):
    scan(ORDERS, VIP, *CHARTS)

    def origins(name):
        return {f"{one['dataset']}.{one['column']}" for one in run("trace", name)["origins"]}

    assert origins("Money") == {"shop.sales.orders.amount", "shop.sales.orders.fee"}
    assert origins("Fees.fees") == origins("dataset:orders.fees") == {"shop.sales.orders.fee"}

    dropped = run("impact", "orders.fee")
    assert hit(dropped["affected"], "fails") == {"dataset:orders", "chart.Fees", "dashboard.Money"}
    assert (dropped["blocked"], hit(dropped["affected"], "unknown")) == ([], set())
    filtered = run("impact", "people.tier")["affected"]
    assert hit(filtered, "fails") == {"sql:vip", "dataset:vip", "chart.People", "dashboard.Sales"}

    unused = {one["dataset"] for one in run("impact", "--unused")["unused"]}
    assert unused == {"shop.sales.orders", "shop.sales.people", "superset.dataset:orders"}

    def differences(other):
        return [(one["kind"], one["detail"]) for one in run("compare", "Revenue", other)["differences"]]

    assert differences("Summed") == []
    assert differences("Northern") == [("filter", "WHERE region = 'north'")]
    assert differences("Running") == [("expression", "ROLLING(revenue, 'cumsum') AS revenue")]


@pytest.mark.parametrize(
    ("objects", "tables", "verdict", "reached"),
    [
        (
            [ORDERS],
            TABLES.replace("fee numeric, ", ""),
            "breaks",
            {"dataset:orders", "chart.Fees", "dashboard.Money"},
        ),
        ([ORDERS], TABLES.replace(", note text", ""), "safe", set()),
        ([dataset(metrics={"revenue": "SUM(amount)"})], TABLES, "breaks", {"chart.Fees", "dashboard.Money"}),
        (
            [dataset(metrics={"revenue": "SUM(amount)", "fees": "AVG(fee)"})],
            TABLES,
            "changes",
            {"chart.Fees", "dashboard.Money"},
        ),
        (
            [dataset(metrics={"revenue": "SUM(amount)", "fees": "SUM(fee)", "n": "MAX(id)"})],
            TABLES,
            "safe",
            set(),
        ),
    ],
)
def test_check_names_the_charts_and_dashboards_that_are_hit(run, tmp_path, objects, tables, verdict, reached):
    base = project(tmp_path / "base", ORDERS, VIP, *CHARTS)
    head = project(tmp_path / "head", *objects, VIP, *CHARTS, tables=tables)
    found = run("check", "--base", base, "--head", head, code=verdict == "breaks")
    affected = {one["dataset"].removeprefix("superset.") for c in found["changes"] for one in c["affected"]}
    assert (found["verdict"], affected) == (verdict, reached)


def findings(answer):
    return {
        (
            one["kind"],
            one["dataset"].removeprefix("superset."),
            one["likely"] and one["likely"]["name"],
            *(board["dataset"].rpartition(".")[2] for board in one["dashboards"]),
        )
        for one in answer["findings"]
    }


def test_validate_finds_what_is_gone_and_what_it_is_likely_called_now(run, scan):
    scan(ORDERS, VIP, *CHARTS)
    assert run("superset", "validate") == {
        "format_version": 1,
        "checked": 10,
        "findings": [],
        "unchecked": [],
    }

    tables = TABLES.replace("fee", "fee_amount").replace("region", "x").replace("people", "peoples")
    scan(ORDERS, VIP, *CHARTS, chart("Orphan", of="deleted", metric="n"), tables=tables)
    assert findings(run("superset", "validate", code=1)) == {
        ("column_gone", "dataset:orders", "fee_amount"),
        ("column_gone", "chart.Fees", "fee_amount", "Money"),
        ("column_gone", "dataset:orders", None),
        ("column_gone", "chart.Northern", None),
        ("no_table", "dataset:vip", "shop.sales.peoples"),
        ("no_table", "chart.People", "shop.sales.peoples", "Sales"),
        ("no_dataset", "chart.Orphan", None),
    }


def test_a_rename_is_told_by_the_logic_where_the_names_have_nothing_in_common(run, scan):
    view = (
        TABLES
        + "CREATE VIEW shop.sales.net AS SELECT amount - fee AS {}, id AS kept_id FROM shop.sales.orders;"
    )
    shown = [chart("Net", of="net", groupby=["kept"]), chart("Total", of="net", metric="total")]
    scan(dataset("net", "kept", metrics={"total": "COUNT(*)"}), *shown, tables=view.format("kept"))
    scan(dataset("net", "profit kept_id", metrics={"n": "COUNT(*)"}), *shown, tables=view.format("profit"))
    assert findings(run("superset", "validate", code=1)) == {
        ("column_gone", "chart.Net", "profit"),
        ("column_gone", "chart.Total", "n"),
    }


def test_with_no_warehouse_scanned_validate_cannot_tell(run, scan):
    scan(ORDERS, CHARTS[0], tables="")
    found = run("superset", "validate", code=3)
    assert (found["findings"], [one["dataset"] for one in found["unchecked"]]) == (
        [],
        ["superset.dataset:orders"],
    )


def test_a_file_that_breaks_keeps_its_last_good_lineage(run, scan, tmp_path):
    scan(ORDERS, *CHARTS[:1], dashboard("Money", ["Revenue"]))
    (tmp_path / "shop/bi/datasets/shop/0.yaml").write_text("table_name: [")
    CliRunner().invoke(app, ["scan", "shop"])
    found = run("trace", "Money.Revenue")
    assert ([one["column"] for one in found["origins"]], bool(found["gaps"])) == (["amount"], True)
