"""PostgreSQL, Airflow and dbt really run. Kafka is its schema and its sink's settings."""

import json
import random

import pytest

from tests.connectors.airflow.scanning import SHAPES, Scan, flows
from tests.connectors.openlineage.whole import lineage_of_events
from tests.estate.airflow import PASSWORD, USER

pytestmark = pytest.mark.integration


@pytest.fixture
def ask(estate, lineage):
    """Runs a command on the scanned estate, and gives its JSON."""

    def run(*args):
        done = lineage(*args, "--format", "json", cwd=estate.folder)
        assert done.returncode == 0, done.stdout + done.stderr
        return json.loads(done.stdout)

    run("scan")
    return run


def test_the_pipeline_ran(estate):
    assert estate.execute("SELECT shop, revenue FROM marts.shop_revenue") == [("north", 18)]


def test_a_column_is_traced_from_the_topic_to_the_mart(estate, ask):
    found = ask("trace", "shop_revenue.revenue")

    def name(end):
        return f"{end['dataset'].removeprefix(f'{estate.database}.')}.{end['column']}"

    hops = {(name(hop["source"]), name(hop["target"])): hop["job"] for hop in found["hops"]}
    assert hops.pop(("finance.revenue.gross", "marts.shop_revenue.revenue")) == "model.shop.shop_revenue"
    for part in ("amount", "tax"):
        landed = f"landing.payments.{part}_cents"
        assert hops.pop((f"core.settled.{part}", "finance.revenue.gross")) == "payments.finance.revenue"
        assert hops.pop((landed, f"core.settled.{part}")) == "core.settle_payments"
        assert "payments-sink" in hops.pop((f"shop.payments.{part}_cents", landed))
    assert not hops
    assert [name(origin) for origin in found["origins"]] == [
        "shop.payments.amount_cents",
        "shop.payments.tax_cents",
    ]
    assert not found["gaps"]


def test_only_the_unordered_reader_is_an_implicit_dependency(ask):
    (found,) = (item for item in ask("review")["items"] if item["kind"] == "implicit_dependency")
    assert "payments.count" in json.dumps(found)
    assert "payments.finance.revenue" in json.dumps(found)


def test_the_task_that_runs_dbt_is_linked_to_the_model(estate, tmp_path):
    found = Scan(
        tmp_path,
        {"name": "dags", "kind": "airflow", "path": str(estate.folder / "dags"), "dbt_project": "dbt"},
        {"name": "dbt", "kind": "dbt", "path": str(estate.folder / "dbt")},
    )
    mart = (f"{estate.database}.marts.shop_revenue", estate.namespace)
    assert {each.job for each in found.definitions if each.dataset == mart} == {
        "payments.marts",
        "model.shop.shop_revenue",
    }


def test_the_real_events_give_the_same_lineage_in_any_order(estate):
    events = [json.loads(line) for line in estate.airflow.events.read_text().splitlines()]
    found = lineage_of_events(events)
    assert {flow.replace(f"{estate.database}.", "") for flow in flows(found.definitions)} == {
        "core.settled.payment_id > finance.revenue.payment_id",
        "core.settled.shop > finance.revenue.shop",
        "core.settled.amount > finance.revenue.gross",
        "core.settled.tax > finance.revenue.gross",
        "finance.revenue.shop > finance.settled_counts.shop",
        "finance.revenue > finance.settled_counts.payments",
        "finance.revenue.shop > marts.shop_revenue.shop",
        "finance.revenue.gross > marts.shop_revenue.revenue",
    }
    writers = {"payments.finance.revenue", "payments.count", "model.shop.shop_revenue"}
    assert {each.job for each in found.definitions if each.dataset} == writers
    assert {(run.job, run.outcome) for run in found.runs} == {(job, "success") for job in writers}
    assert [(check.name, check.outcome) for check in found.checks] == [
        ("unique_shop_revenue_shop", "success")
    ]
    assert {job.name: job.after for job in found.jobs}["payments.marts"] == ("payments.finance.revenue",)
    assert lineage_of_events(random.Random(0).sample(events * 2, len(events) * 2)) == found


def test_runs_from_the_real_api(estate, tmp_path, monkeypatch):
    monkeypatch.setenv("AIRFLOW_PASSWORD", PASSWORD)
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    source = {"name": "dags", "kind": "airflow", "path": str(estate.folder / "dags")}
    with estate.airflow.api() as url:
        found = Scan(tmp_path, {**source, "url": url, "username": USER, "password": "${AIRFLOW_PASSWORD}"})
    assert not found.errors
    assert {(run.job, run.dataset.name, run.outcome) for run in found.runs} == {
        ("payments.finance.revenue", "finance.revenue", "success"),
        ("payments.count", "finance.settled_counts", "success"),
    }


def test_airflow_itself_finds_the_same_tasks_in_the_same_order(estate, tmp_path):
    found = Scan(tmp_path, {"name": "dags", "kind": "airflow", "path": str(SHAPES)})
    assert found.order == estate.airflow.order_in(SHAPES)
