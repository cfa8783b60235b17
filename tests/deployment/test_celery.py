"""The harvest and the assets on real Celery workers. location.py says what goes wrong on the way."""

import os
import subprocess
from pathlib import Path
from types import SimpleNamespace

import dagster as dg
import httpx
import pytest

from benchmarks.estate import write_estate
from deploy.local import Deployment
from lineage_assets.orchestration.harvest.names import JOB
from tests.delivery.receiver import Receiver
from tests.deployment.graphs import held, rows_staged
from tests.orchestration.dbt_runs import write_project
from tests.sync.current.shop import NO_TAX, Shop

pytestmark = pytest.mark.integration

SOURCES = """\
  - {name: tables, kind: sql, path: tables}
  - {name: marts, kind: sql, path: marts, owners: [finance]}
"""
SETTINGS = """\
schedule: 0 0 29 2 *
notify: {owners: {finance: {webhook: "${HOOK}"}}}
"""
MODELS = {
    "models/stock.sql": "select 3 as pots, 4 as trays",
    "models/room.sql": "select pots + trays as used from {{ ref('stock') }}",
}


def write_sources(folder):
    write_estate(folder, 60)
    estate = (folder / "lineage.yaml").read_text().replace("sources:\n", f"sources:\n{SOURCES}")
    return Shop(folder, None).write({"lineage.yaml": estate + SETTINGS})


def scan(shop, store, hook, *args):
    env = {**os.environ, "LINEAGE_STORE": store, "HOOK": hook.url, "no_proxy": "127.0.0.1"}
    subprocess.run(["lineage", "scan", *args], cwd=shop.folder, env=env, check=True)


def finished(deployment, instance, job):
    def runs():
        found = instance.get_runs(dg.RunsFilter(job_name=job))
        return all(run.is_finished for run in found) and found

    [run] = deployment.wait_for(runs, 900)
    events = instance.all_logs(run.run_id)
    assert run.is_success, [
        event.dagster_event for event in events if "FAIL" in str(event.dagster_event_type)
    ]
    return [event.dagster_event for event in events if event.dagster_event]


@pytest.fixture(scope="module")
def site(tmp_path_factory, postgres):
    """Two stores know the shop. It loses a column, and the sensor harvests that and a new estate into one."""
    folder = tmp_path_factory.mktemp("celery")
    write_project(folder / "dbt", {"type": "duckdb", "path": str(folder / "pots.duckdb")}, MODELS)
    shop, store, alone = write_sources(folder / "estate"), postgres.new_database(), postgres.new_database()
    with Receiver() as receiver, Receiver() as hook, Receiver() as alone_hook:
        for each in (store, alone):
            scan(shop, each, hook, "--source", "tables", "--source", "marts")
        shop.write({"tables/orders.sql": NO_TAX})
        scan(shop, alone, alone_hook)
        env = {
            "TEST_FOLDER": str(folder),
            "TEST_WAREHOUSE": postgres.new_database(),
            "LINEAGE_STORE": store,
            "OPENLINEAGE_URL": receiver.url,
            "HOOK": hook.url,
            "no_proxy": "127.0.0.1",
        }
        code = Path(__file__).with_name("location.py")
        with (
            Deployment(folder / "deployment", code, env=env, postgres=postgres) as deployment,
            deployment.instance() as instance,
        ):
            yield SimpleNamespace(
                folder=folder,
                deployment=deployment,
                instance=instance,
                receiver=receiver,
                events=finished(deployment, instance, JOB),
                harvested=(held(store), hook.events),
                scanned=(held(alone), alone_hook.events),
            )


def test_both_workers_parse_and_the_steps_of_killed_processes_are_run_again(site):
    workers = {f"parsed-by-{site.deployment.pid(name)}" for name in ("worker-1", "worker-2")}
    assert {mark.name for mark in site.folder.glob("parsed-by-*")} == workers
    assert {mark.name for mark in site.folder.glob("died-*")} == {"died-parsing", "died-recording"}
    started = [event.step_key for event in site.events if event.is_step_start]
    assert len(started) == len(set(started)) + 2


def test_the_graph_its_history_and_the_notices_are_those_of_one_scan(site):
    graph, notices = site.harvested
    assert graph == site.scanned[0]
    assert len(graph["definitions"]) > 60
    [notice] = notices
    assert "raw.orders.tax" in notice["text"]
    assert notices == site.scanned[1]
    assert rows_staged(site.deployment.store_url) == 0


def test_each_source_is_materialized_once(site):
    made = [event.asset_key.path[-1] for event in site.events if event.is_step_materialization]
    assert sorted(made) == ["analytics", "bi", "marts", "pipelines", "procedures", "tables"]


def test_python_sql_and_dbt_assets_on_workers_reach_the_receiver_and_the_server(site):
    site.deployment.launch("build")
    events = finished(site.deployment, site.instance, "build")
    assert sum("in celery worker" in (event.message or "") for event in events) == 5
    site.deployment.wait_for(lambda: site.receiver.of("build", "COMPLETE"))

    sent = {
        column: {source["field"] for source in lineage["inputFields"]}
        for event in site.receiver.events
        for output in event.get("outputs") or ()
        for column, lineage in output.get("facets", {}).get("columnLineage", {}).get("fields", {}).items()
    }
    expected = {"gross": {"net", "tax"}, "due": {"fee"}, "used": {"pots", "trays"}}
    assert {column: sent[column] for column in expected} == expected
    assert "lineage_harvest" not in str(site.receiver.events)
    answer = httpx.get(
        f"{site.deployment.server_url}/api/v1/trace?name=room.used", trust_env=False, timeout=300
    )
    assert answer.status_code == 200
    assert "trays" in answer.text
