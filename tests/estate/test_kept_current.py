"""A change in the warehouse and a commit reach the graph, and the owner, within one tick."""

import subprocess
from unittest import mock

import dagster as dg
import pytest

from lineage_assets import with_lineage
from lineage_assets.store.graph import open_graph
from tests.delivery.receiver import Receiver
from tests.estate.estate import Estate
from tests.orchestration.harvest.ticks import made, tick

pytestmark = pytest.mark.integration

NOTIFY = "notify:\n  owners:\n    team-finance:\n      webhook: ${FINANCE_WEBHOOK}\n"


@pytest.fixture
def estate(postgres, tmp_path):
    """A company of its own, to change. A scan only reads the DAG's file, so Airflow is not run here."""
    with mock.patch("tests.estate.estate.Airflow"):
        company = Estate(postgres, tmp_path)
    subprocess.run(["dbt", "run", "--quiet"], cwd=company.folder / "dbt", check=True)
    return company


def columns_and_sources(store, table):
    with open_graph(store) as graph:
        [ref] = {ref for ref in graph.find(table.split(".")[-1]).values() if ref.name.endswith(table)}
        sources = {edge.source.column for writer in graph.writers([ref]) for edge in writer.edges}
        return [field.name for field in graph.datasets([ref])[ref].fields], sources


def test_an_alter_table_and_a_commit_are_seen_in_one_tick_and_told_once(estate, tmp_path, monkeypatch):
    store, instance = str(tmp_path / "store.db"), dg.DagsterInstance.ephemeral()
    estate.config.write_text(estate.config.read_text() + NOTIFY)
    estate.commit("Tell finance of breaking changes")
    defs = with_lineage(dg.Definitions(), store=store, config=estate.config)
    with Receiver() as webhook:
        monkeypatch.setenv("FINANCE_WEBHOOK", webhook.url)
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        first = tick(defs, instance)
        assert [event.step_failure_data.error for event in first.get_step_failure_events()] == []
        assert made(first) == ["marts", "pipelines", "streams", "warehouse"]
        assert (tick(defs, instance), webhook.events) == ("No change was seen.", [])
        assert "tax" in columns_and_sources(store, "core.settled")[0]

        estate.execute("ALTER TABLE core.settled DROP COLUMN tax")
        dag = estate.folder / "dags" / "payments.py"
        dag.write_text(dag.read_text().replace("count(*)", "count(payment_id)"))
        estate.commit("Count only the payments that have an id")
        assert tick(defs, instance).success

        assert columns_and_sources(store, "core.settled")[0] == ["payment_id", "shop", "amount"]
        assert "payment_id" in columns_and_sources(store, "finance.settled_counts")[1]
        assert len(webhook.events) == 1
        assert "core.settled.tax" in webhook.events[0]["text"]
        assert "marts.shop_revenue" in webhook.events[0]["text"]

        assert tick(defs, instance) == "No change was seen."
        assert defs.resolve_job_def("lineage_harvest_job").execute_in_process(instance=instance).success
        assert len(webhook.requests) == 1
