"""What real Dagster runs look like at the receiver and in the store."""

import os
from datetime import timedelta

import dagster as dg
import duckdb
import pytest

from lineage_assets import LineageError, declare_lineage, sql_asset
from lineage_assets.model.dataset import Outcome
from lineage_assets.model.names import asset_ref
from lineage_assets.orchestration.payload import PAYLOAD_KEY
from lineage_assets.orchestration.sensor import build_sensor, drain
from lineage_assets.store.graph import open_graph
from tests.delivery.rules import dagster_run_of
from tests.delivery.ticks import last_runs, run, sources_of, tick, wrapped

PARENT = "__ASSET_JOB"
DAILY = dg.DailyPartitionsDefinition("2024-03-01", timezone="Europe/Paris")


@dg.asset
def orders():
    pass


@dg.asset(deps=[orders], metadata=declare_lineage({"total": "orders.amount"}))
def bills():
    pass


def error_of(event):
    return event["run"]["facets"]["errorMessage"]


def names(datasets):
    return [(each["namespace"], each["name"]) for each in datasets]


def test_building_touches_nothing(tmp_path):
    sensor = build_sensor(str(tmp_path / "store.db"), timedelta(days=1))
    assert (sensor.name, sensor.default_status) == ("openlineage_sensor", dg.DefaultSensorStatus.RUNNING)
    assert list(tmp_path.iterdir()) == []
    with pytest.raises(LineageError, match="catch_up"):
        build_sensor(None, timedelta(days=-1))


def test_a_sql_asset_arrives_with_its_tables_and_columns(instance, checked, tmp_path):
    warehouse = tmp_path / "shop.duckdb"
    with duckdb.connect(warehouse) as connection:
        connection.execute("CREATE TABLE sales AS SELECT 1 AS shop, 5 AS fee, 'paid' AS status")
    query = "SELECT shop, SUM(fee) AS fees FROM sales WHERE status = 'paid' GROUP BY shop"

    @sql_asset(query, connection=str(warehouse), owners=["team:finance"])
    def takings():
        """Fees by shop."""

    os.environ["OPENLINEAGE_NAMESPACE"] = "prod"
    defs = wrapped(takings)
    result = run(defs, instance)
    report = drain(defs, instance)

    assert (report.sent, report.waiting, report.held, report.recorded) == (4, 0, None, 1)
    assert dagster_run_of(checked.of(PARENT)[0]) == result.run_id
    start, complete = checked.of("takings")
    namespace = f"duckdb://{warehouse}"
    for event in (start, complete):
        assert event["job"]["namespace"] == "prod"
        assert names(event["inputs"]) == [(namespace, "shop.main.sales")]
        assert names(event["outputs"]) == [(namespace, "shop.main.takings")]
    assert "SUM(fee)" in complete["job"]["facets"]["sql"]["query"]
    facets = complete["outputs"][0]["facets"]
    assert [field["name"] for field in facets["schema"]["fields"]] == ["shop", "fees"]
    assert facets["ownership"]["owners"] == [{"name": "team:finance"}]
    assert facets["documentation"]["description"] == "Fees by shop."
    (source,) = facets["columnLineage"]["fields"]["fees"]["inputFields"]
    assert (source["field"], source["transformations"][0]["subtype"]) == ("fee", "AGGREGATION")
    shaping = {
        (each["field"], each["transformations"][0]["subtype"]) for each in facets["columnLineage"]["dataset"]
    }
    assert shaping == {("status", "FILTER"), ("shop", "GROUP_BY")}
    assert ("fees", "shop.main.sales.fee") in sources_of("takings")
    assert tick(defs, instance) == "Nothing was sent."


def test_a_failure_gives_the_real_error_and_keeps_the_last_good_lineage(instance, checked):
    broken = []

    @dg.asset(deps=[orders], metadata=declare_lineage({"total": "orders.amount"}))
    def bills():
        if broken:
            raise ValueError("cannot reach postgresql://etl:hunter2@db/shop \x00")
        return dg.MaterializeResult(
            metadata={"dagster/table_name": "shop.mart.bills", "dagster/row_count": 0}
        )

    @dg.asset(deps=[bills])
    def letters():
        pass

    defs = wrapped(orders, bills, letters)
    run(defs, instance)
    tick(defs, instance)
    broken.append(True)
    run(defs, instance)
    tick(defs, instance)

    assert checked.states(PARENT) == checked.states("letters") == ["START", "COMPLETE", "START", "FAIL"]
    _, complete, _, fail = checked.of("bills")
    assert complete["outputs"][0]["outputFacets"]["outputStatistics"]["rowCount"] == 0
    assert names(fail["outputs"]) == names(complete["outputs"]) == [("unknown", "shop.mart.bills")]
    assert error_of(fail)["message"] == "ValueError: cannot reach postgresql://etl:***@db/shop \ufffd"
    assert "test_runs.py" in error_of(fail)["stackTrace"]
    assert error_of(checked.of("letters")[-1])["message"].startswith(
        "Not run, because bills failed: ValueError"
    )
    assert "hunter2" not in str(checked.events)
    assert [each.outcome for each in last_runs("bills")] == [Outcome.SUCCESS, Outcome.FAILURE]
    assert [each.outcome for each in last_runs("letters")] == [Outcome.SUCCESS]
    assert ("total", "orders.amount") in sources_of("bills")


def test_a_step_that_fails_halfway_keeps_what_it_made(instance, checked):
    specs = [dg.AssetSpec("a"), dg.AssetSpec("b", deps=["a"]), dg.AssetSpec("c", deps=["b"])]

    @dg.multi_asset(specs=specs, can_subset=True)
    def models():
        yield dg.MaterializeResult(asset_key="a")
        raise RuntimeError("b is wrong")

    defs = wrapped(models)
    run(defs, instance)
    tick(defs, instance)
    assert [checked.states(name)[1] for name in "abc"] == ["COMPLETE", "FAIL", "FAIL"]
    assert [[each.outcome for each in last_runs(name)] for name in "abc"] == [["success"], ["failure"], []]


def test_a_skipped_output_is_neither_a_write_nor_a_failure(instance, checked):
    @dg.asset(output_required=False)
    def maybe():
        yield from ()

    @dg.asset
    def after(maybe):
        pass

    defs = wrapped(maybe, after)
    run(defs, instance)
    tick(defs, instance)
    assert checked.states("maybe") == checked.states("after") == ["START", "ABORT"]
    assert not any(event["outputs"] for event in checked.events)
    assert checked.states(PARENT) == ["START", "COMPLETE"]
    assert last_runs("maybe") == []


def test_retries(instance, checked):
    tries = []

    @dg.multi_asset(specs=[dg.AssetSpec("twice"), dg.AssetSpec("once")], retry_policy=dg.RetryPolicy(1))
    def flaky():
        yield dg.MaterializeResult(asset_key="twice")
        tries.append(1)
        if len(tries) == 1:
            raise RuntimeError("try again")
        yield dg.MaterializeResult(asset_key="once")

    @dg.asset(retry_policy=dg.RetryPolicy(1))
    def hopeless():
        raise KeyError("region")

    defs = wrapped(flaky, hopeless)
    run(defs, instance)
    tick(defs, instance)
    assert checked.states("twice") == ["START", "COMPLETE"] * 2
    assert checked.states("once") == ["START", "COMPLETE"]
    assert error_of(checked.of("hopeless", "FAIL")[0])["message"] == "KeyError: 'region'"


def test_a_graph_backed_asset_fails_with_its_inner_error(instance, checked):
    @dg.op
    def fetch():
        raise OSError("no route")

    @dg.op
    def save(rows):
        return rows

    @dg.graph_asset
    def rates():
        return save(fetch())

    defs = wrapped(rates)
    run(defs, instance)
    tick(defs, instance)
    assert error_of(checked.of("rates", "FAIL")[0])["message"] == "OSError: no route"
    assert [each.outcome for each in last_runs("rates")] == [Outcome.FAILURE]


@pytest.mark.parametrize("fails", [False, True])
def test_a_single_run_backfill_gives_a_run_for_each_partition(instance, checked, fails):
    @dg.asset(partitions_def=DAILY, backfill_policy=dg.BackfillPolicy.single_run())
    def visits() -> None:
        assert not fails

    defs = wrapped(visits)
    span = {
        "dagster/asset_partition_range_start": "2024-03-30",
        "dagster/asset_partition_range_end": "2024-03-31",
    }
    run(defs, instance, tags=span)
    tick(defs, instance)
    times = [
        event["run"]["facets"]["nominalTime"]
        for event in checked.of("visits", "FAIL" if fails else "COMPLETE")
    ]
    assert sorted((each["nominalStartTime"], each["nominalEndTime"]) for each in times) == [
        ("2024-03-29T23:00:00+00:00", "2024-03-30T23:00:00+00:00"),
        ("2024-03-30T23:00:00+00:00", "2024-03-31T22:00:00+00:00"),  # The clocks went forward.
    ]
    assert len(checked.of("visits")) == 4
    assert {each.partition for each in last_runs("visits")} == {"2024-03-30", "2024-03-31"}


@pytest.mark.parametrize("timed", [False, True])
def test_only_partitions_of_time_have_a_nominal_time(instance, checked, timed):
    region = dg.StaticPartitionsDefinition(["north"])
    partitions = dg.MultiPartitionsDefinition({"day": DAILY, "region": region}) if timed else region
    key = dg.MultiPartitionKey({"day": "2024-03-02", "region": "north"}) if timed else "north"
    defs = wrapped(dg.asset(name="sales", partitions_def=partitions)(lambda: None))
    run(defs, instance, partition_key=key)
    tick(defs, instance)
    assert checked.states("sales") == ["START", "COMPLETE"]
    for event in checked.of("sales"):
        assert ("nominalTime" in event["run"]["facets"]) == timed
        assert {"key": "dagster/partition", "value": key, "source": "INTEGRATION"} in event["run"]["facets"][
            "tags"
        ]["tags"]


def test_checks(instance, checked):
    @dg.multi_asset_check(
        specs=[dg.AssetCheckSpec(name, asset=orders) for name in ("unique", "fresh", "sane")]
    )
    def tests():
        yield dg.AssetCheckResult(check_name="unique", passed=True, metadata={"column": "id"})
        yield dg.AssetCheckResult(check_name="fresh", passed=False, severity=dg.AssetCheckSeverity.WARN)
        yield dg.AssetCheckResult(check_name="sane", passed=False, description="3 rows are negative")

    @dg.asset_check(asset=bills)
    def crashes():
        raise ZeroDivisionError("no rows")

    defs = wrapped(orders, bills, checks=[tests, crashes])
    run(defs, instance)
    tick(defs, instance)
    (tested,) = checked.of("orders.checks", "COMPLETE")[0]["inputs"]
    assert tested["name"] == "orders"
    found = tested["inputFacets"]["dataQualityAssertions"]["assertions"]
    assert [
        (each["assertion"], each["success"], each.get("column"), each.get("severity")) for each in found
    ] == [
        ("unique", True, "id", None),
        ("fresh", False, None, "warn"),
        ("sane", False, None, "error"),
    ]
    assert error_of(checked.of("bills.checks", "FAIL")[0])["message"] == "ZeroDivisionError: no rows"
    with open_graph(None) as graph:
        stored = {
            each.name: each.outcome
            for each in graph.last_checks([asset_ref(["orders"]), asset_ref(["bills"])])
        }
    assert stored == {"unique": "success", "fresh": "warning", "sane": "failure", "crashes": "failure"}


def test_an_observed_source_is_not_taken_for_a_skipped_asset(instance, checked):
    @dg.observable_source_asset
    def feed():
        return dg.ObserveResult(data_version=dg.DataVersion("v7"), metadata={"dagster/row_count": 12})

    defs = wrapped(feed)
    run(defs, instance)
    tick(defs, instance)
    (seen,) = [event["dataset"] for event in checked.events if "dataset" in event]
    assert (seen["name"], seen["facets"]["version"]["datasetVersion"]) == ("feed", "v7")
    assert seen["facets"]["dataQualityMetrics"]["rowCount"] == 12
    assert checked.of("feed") == []
    assert [each.outcome for each in last_runs("feed")] == [Outcome.SUCCESS]


def test_runless_events(instance, checked):
    defs = wrapped(orders, bills)
    run(defs, instance)
    columns = dg.TableColumnLineage({"n": [dg.TableColumnDep(dg.AssetKey("orders"), "id")]})
    for event in (
        dg.AssetMaterialization(["crm", "leads"], metadata={"dagster/column_lineage": columns}),
        dg.AssetMaterialization("bills"),
        dg.AssetObservation(["crm", "leads"]),
        dg.AssetCheckEvaluation(dg.AssetKey("orders"), "audit", passed=False, metadata={}),
    ):
        instance.report_runless_asset_event(event)
    tick(defs, instance)

    _, complete = checked.of("crm/leads")
    assert "parent" not in complete["run"]["facets"]
    assert complete["outputs"][0]["facets"]["columnLineage"]["fields"]["n"]["inputFields"][0]["field"] == "id"
    assert [event["dataset"]["name"] for event in checked.events if "dataset" in event] == ["crm/leads"]
    assert checked.states("orders.checks") == ["START", "COMPLETE"]
    assert checked.states("bills") == ["START", "COMPLETE"] * 2
    assert ("total", "orders.amount") in sources_of("bills")
    assert ("n", "orders.id") in sources_of("crm/leads")


def test_runs_from_before_the_plugin_and_op_jobs_are_forwarded(instance, checked):
    @dg.op
    def copy(context):
        context.log_event(dg.AssetMaterialization("archive"))

    @dg.job
    def nightly():
        copy()

    dg.materialize([orders, dg.asset(name="plain", deps=[orders])(lambda: None)], instance=instance)
    nightly.execute_in_process(instance=instance)
    tick(wrapped(bills), instance)
    complete = checked.of("plain", "COMPLETE")[0]
    assert "opaque_code" in complete["run"]["facets"]["extractionError"]["errors"][0]["errorMessage"]
    assert checked.of("archive", "COMPLETE")[0]["run"]["facets"]["parent"]["job"]["name"] == "nightly"


@pytest.mark.parametrize(
    ("payload", "cause"),
    [
        ("text", "not written by"),
        ({"format_version": 1, "json": "{"}, "damaged"),
        ({"format_version": 1, "json": "{}"}, "names no dataset"),
        ({"format_version": 99}, "Upgrade"),
    ],
)
def test_an_unreadable_payload_is_forwarded_as_a_gap_and_replaces_nothing(instance, checked, payload, cause):
    defs = wrapped(orders, bills)
    run(defs, instance)
    spoiled = dg.asset(name="bills")(lambda: dg.MaterializeResult(metadata={PAYLOAD_KEY: payload}))
    dg.materialize([spoiled], instance=instance)
    tick(defs, instance)
    errors = checked.of("bills", "COMPLETE")[1]["run"]["facets"]["extractionError"]["errors"]
    assert cause in errors[0]["errorMessage"]
    assert ("total", "orders.amount") in sources_of("bills")


def _interrupted(instance, ending):
    """A run whose log stops while `slow` is running, as a killed worker's does."""

    @dg.asset(deps=[orders])
    def slow(context):
        tick(defs, instance)
        ending(context.run)
        tick(defs, instance)
        os.environ["OPENLINEAGE_DISABLED"] = "true"

    @dg.asset(deps=[slow])
    def never():
        pass

    defs = wrapped(orders, slow, never)
    run(defs, instance)


def test_a_crashed_run(instance, checked):
    _interrupted(instance, lambda crashed: instance.report_run_failed(crashed, "The worker is gone."))
    assert checked.states("orders") == ["START", "COMPLETE"]
    assert checked.states("slow") == checked.states("never") == checked.states(PARENT) == ["START", "FAIL"]
    assert error_of(checked.of("slow")[1])["message"] == "The worker is gone."
    assert [each.outcome for each in last_runs("slow")] == [Outcome.FAILURE]


def test_a_cancelled_run(instance, checked):
    _interrupted(instance, instance.report_run_canceled)
    assert checked.states("slow") == checked.states("never") == checked.states(PARENT) == ["START", "ABORT"]
    assert last_runs("slow") == []


def test_a_step_that_is_interrupted_by_a_cancellation_has_not_failed(instance, checked):
    @dg.asset
    def slow(context):
        instance.report_run_canceling(context.run)
        raise dg.DagsterExecutionInterruptedError

    defs = wrapped(slow)
    run(defs, instance)
    tick(defs, instance)
    assert checked.states("slow") == checked.states(PARENT) == ["START", "ABORT"]


def test_start_is_sent_while_the_asset_runs_and_a_deleted_run_is_closed(instance, checked):
    seen = []

    @dg.asset
    def slow(context):
        tick(defs, instance)
        seen.extend(checked.states("slow"))
        instance.delete_run(context.run.run_id)
        tick(defs, instance)

    defs = wrapped(slow)
    run(defs, instance)
    assert seen == ["START"]
    assert checked.states("slow") == ["START", "ABORT"]
    assert "deleted" in error_of(checked.of(PARENT)[1])["message"]


def test_a_run_that_fails_before_it_starts(instance, checked):
    defs = wrapped(orders)
    queued = instance.create_run_for_job(defs.resolve_implicit_global_asset_job_def())
    tick(defs, instance)
    assert checked.events == []
    instance.report_run_failed(queued, "No capacity.")
    tick(defs, instance)
    assert (
        error_of(checked.of("orders", "FAIL")[0])["message"]
        == "Not run, because the run failed: No capacity."
    )


def test_an_asset_that_is_planned_after_the_end_of_its_run_is_not_left_open(instance, checked):
    defs = wrapped(orders)
    created = instance.create_run_for_job(defs.resolve_implicit_global_asset_job_def())
    (planned,) = (entry.dagster_event for entry in instance.all_logs(created.run_id))
    instance.report_run_failed(created)
    late = planned.event_specific_data._replace(asset_key=dg.AssetKey("late"))
    instance.report_dagster_event(planned._replace(event_specific_data=late), created.run_id)
    instance.report_dagster_event(dg.DagsterEvent("STEP_START", PARENT, step_key="orders"), created.run_id)
    tick(defs, instance)
    assert (checked.states("orders"), checked.states("late")) == (["START", "FAIL"], [])


def test_an_event_after_the_end_of_a_run_is_sent_alone(instance, receiver):
    @dg.asset
    def zombie(context):
        instance.report_run_canceled(context.run)
        tick(defs, instance)

    defs = wrapped(zombie)
    run(defs, instance)
    tick(defs, instance)
    assert receiver.states("zombie") == ["START", "ABORT", "START", "COMPLETE"]
    assert len({event["run"]["runId"] for event in receiver.of("zombie")}) == 2
    assert receiver.states(PARENT) == ["START", "ABORT"]


def test_an_observation_makes_a_source_fresh_only_if_it_says_so(instance, checked):
    updated = {"dagster/last_updated_timestamp": dg.MetadataValue.timestamp(1_700_000_000.0)}
    tested = {"unique_id": "test.shop.source_unique_leads_id.1a2b", "status": "fail"}
    instance.report_runless_asset_event(dg.AssetObservation("feed", metadata=updated))
    instance.report_runless_asset_event(dg.AssetObservation("leads", metadata=tested))
    tick(wrapped(orders), instance)
    assert [each.at.timestamp() for each in last_runs("feed")] == [1_700_000_000]
    assert last_runs("leads") == []
    with open_graph(None) as graph:
        (result,) = graph.last_checks([asset_ref(["leads"])])
    assert (result.name, result.outcome) == ("source_unique_leads_id", Outcome.FAILURE)


def test_assets_that_were_not_selected_get_no_events(instance, checked):
    @dg.multi_asset(specs=[dg.AssetSpec(name, skippable=True) for name in "ab"], can_subset=True)
    def models():
        yield dg.MaterializeResult(asset_key="a")

    defs = wrapped(models)
    run(defs, instance, asset_selection=[dg.AssetKey("a")])
    tick(defs, instance)
    assert {event["job"]["name"] for event in checked.events} == {PARENT, "a"}
