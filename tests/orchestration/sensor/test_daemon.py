"""The real daemon, and Dagster on PostgreSQL."""

import os
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import dagster as dg
import psycopg
import pytest

from lineage_assets.orchestration.sensor import drain
from tests.delivery.daemon import Daemon, postgres_instance, start_schedule
from tests.delivery.rules import assert_valid, assert_whole_runs, dagster_run_of, without_repeats
from tests.delivery.ticks import last_runs, run, sources_of, tick, wrapped

pytestmark = pytest.mark.integration

CHECKOUT = Path(__file__).parents[3]
LOCATION = """
import os
import dagster as dg
from lineage_assets import with_lineage

@dg.asset(name="{name}_rows")
def rows():
    {body}

job = dg.define_asset_job("{name}_job")
schedule = dg.ScheduleDefinition(name="{name}_daily", job=job, cron_schedule="0 0 * * *")
defs = with_lineage(dg.Definitions(assets=[rows], jobs=[job], schedules=[schedule]))
"""


def test_the_schedule_of_the_demo_reaches_a_receiver(instance, checked):
    workspace = CHECKOUT / "workspace.yaml"
    start_schedule(instance, "nursery", "every_morning", "0 6 * * *")
    with Daemon(Path(instance.root_directory), workspace) as daemon:
        daemon.wait_for(lambda: len(checked.of("daily_refresh")) == 2)

    (fired,) = instance.get_runs(dg.RunsFilter(job_name="daily_refresh"))
    start, end = checked.of("daily_refresh")
    assert (dagster_run_of(start), end["eventType"]) == (fired.run_id, "COMPLETE")
    assert "every_morning" in str(start["run"]["facets"]["tags"])
    logged = instance.all_logs(fired.run_id, of_type=dg.DagsterEventType.ASSET_MATERIALIZATION)
    made = [entry.dagster_event.asset_key.to_user_string() for entry in logged]
    assert len(made) > 20
    assert all(checked.states(name) == ["START", "COMPLETE"] for name in made)

    ends = [checked.of(name)[1] for name in made]
    outputs = {(each["namespace"], each["name"]) for event in ends for each in event["outputs"]}
    inputs = {(each["namespace"], each["name"]) for event in ends for each in event["inputs"]}
    # Whatever it reads and does not write is a file, or a table in a schema that it never writes.
    schemas = {name.rpartition(".")[0] for _, name in outputs}
    assert not [name for _, name in inputs - outputs if name.rpartition(".")[0] in schemas]
    assert {namespace for namespace, _ in inputs - outputs} <= {"file", *dict(outputs)}
    assert not any("extractionError" in event["run"]["facets"] for event in ends)
    assert {event["run"]["facets"]["parent"]["run"]["runId"] for event in ends} == {start["run"]["runId"]}
    (raw,) = checked.of("shop/orders")[1]["outputs"]
    assert raw["outputFacets"]["outputStatistics"]["rowCount"] > 0
    assert "int_order_totals" in checked.of("marts/fct_orders")[1]["job"]["facets"]["sql"]["query"]
    (orders,) = checked.of("marts/fct_orders")[1]["outputs"]
    assert orders["namespace"].startswith("duckdb://")
    revenue = orders["facets"]["columnLineage"]["fields"]["net_revenue"]["inputFields"]
    assert {each["field"] for each in revenue} == {"gross_revenue", "discounts", "refunds"}
    (tested,) = checked.of("marts/fct_orders.checks")[1]["inputs"]
    assert tested["name"] == orders["name"]
    assert "order_id" in {
        each.get("column") for each in tested["inputFacets"]["dataQualityAssertions"]["assertions"]
    }
    assert "net_revenue" in {column for column, _ in sources_of("marts/fct_orders")}


def test_two_locations_on_postgres_lose_nothing_when_the_daemon_is_killed(
    postgres, receiver, shared_data, tmp_path
):
    os.environ["LINEAGE_STORE"] = postgres.new_database()
    bodies = {"good": "pass", "crash": "os._exit(3)"}
    for name, body in bodies.items():
        (tmp_path / f"{name}.py").write_text(LOCATION.format(name=name, body=body))
    workspace = tmp_path / "workspace.yaml"
    entries = (f"  - python_file: {{relative_path: {name}.py, location_name: {name}}}\n" for name in bodies)
    workspace.write_text("load_from:\n" + "".join(entries))
    midway = threading.Event()

    def stall_once(event):
        if len(receiver.events) >= 150 and not killed.is_set():
            midway.set()
            killed.wait(120)
        return 200

    killed, receiver.answer = threading.Event(), stall_once
    with postgres_instance(tmp_path / "home", postgres.new_database()) as instance:
        for number in range(200):
            instance.report_runless_asset_event(dg.AssetMaterialization(f"file_{number}"))
        with Daemon(tmp_path / "home", workspace) as daemon:
            daemon.wait_for(midway.is_set)
            daemon.kill()
            killed.set()
            for name in bodies:
                start_schedule(instance, name, f"{name}_daily", "0 0 * * *")
            daemon.start()
            daemon.wait_for(lambda: len(without_repeats(receiver.events)) >= 408)

    events = without_repeats(receiver.events)
    assert len(events) == 408
    assert len(receiver.events) - len(events) <= 2 * 101
    assert_whole_runs(events)
    for event in events[::20] + receiver.of("crash_rows"):
        assert_valid(event)
    assert receiver.states("good_rows") == receiver.states("good_job") == ["START", "COMPLETE"]
    assert receiver.states("crash_rows") == receiver.states("crash_job") == ["START", "FAIL"]
    assert "ChildProcessCrash" in receiver.of("crash_rows")[1]["run"]["facets"]["errorMessage"]["message"]
    assert [each.outcome for each in last_runs("crash_rows")] == ["failure"]


@dg.asset
def orders():
    pass


@pytest.fixture
def on_postgres(postgres, unconfigured, tmp_path):
    os.environ["LINEAGE_STORE"] = postgres.new_database()
    url = postgres.new_database()
    with postgres_instance(tmp_path / "home", url) as instance:
        yield instance, url


def test_an_id_that_commits_after_later_ones(on_postgres, checked):
    instance, url = on_postgres
    defs = wrapped(orders)
    instance.report_runless_asset_event(dg.AssetMaterialization("early"))
    tick(defs, instance)
    with psycopg.connect(url) as slow_writer:
        slow_writer.execute(
            "INSERT INTO event_logs (run_id, event, dagster_event_type, timestamp, asset_key) "
            "SELECT run_id, replace(event, 'early', 'slow'), dagster_event_type, timestamp, "
            "'[\"slow\"]' FROM event_logs"
        )
        instance.report_runless_asset_event(dg.AssetMaterialization("quick"))
        tick(defs, instance)
        assert (len(checked.of("quick")), checked.of("slow")) == (2, [])
    tick(defs, instance)
    assert checked.states("slow") == ["START", "COMPLETE"]


def test_concurrent_writers_and_overlapping_ticks(on_postgres, receiver):
    instance, _ = on_postgres
    defs = wrapped(orders)

    def write(writer):
        for number in range(100):
            instance.report_runless_asset_event(dg.AssetMaterialization(f"w{writer}_{number}"))

    def keep_ticking():
        while not all(each.done() for each in writers):
            tick(defs, instance)

    tick(defs, instance)
    with ThreadPoolExecutor(9) as pool:
        writers = [pool.submit(write, writer) for writer in range(6)]
        writers.append(pool.submit(lambda: [run(defs, instance) for _ in range(3)]))
        tickers = [pool.submit(keep_ticking) for _ in range(2)]
    for each in writers + tickers:
        each.result()
    drain(defs, instance)
    assert len(receiver.events) == 2 * 600 + 3 * 4
    assert_whole_runs(receiver.events)
