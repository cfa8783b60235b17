"""The sensor's lag and the outbox, as Prometheus and Dagster are told them."""

import re
import shutil
import subprocess
import time
from types import SimpleNamespace

import dagster as dg
import pytest
import yaml
from dagster._core.remote_origin import RegisteredCodeLocationOrigin
from prometheus_client.parser import text_string_to_metric_families
from starlette.testclient import TestClient

from lineage_assets.model.delivery import Message
from lineage_assets.orchestration.sensor import ledger
from lineage_assets.orchestration.sensor.report import TickReport
from lineage_assets.orchestration.sensor.status import Status, observation_due
from lineage_assets.server.app import create_app
from lineage_assets.server.routes import metrics
from lineage_assets.server.service import Service
from lineage_assets.server.settings import Settings
from lineage_assets.store import health, outbox
from lineage_assets.store.database import open_store
from lineage_assets.store.graph import open_graph
from lineage_assets.sync.project import Project
from tests.delivery.ticks import tick, wrapped
from tests.docs.pages import PAGES, example
from tests.server.serving import READER, TOKENS, WRITER, bearer


@dg.asset
def orders():
    pass


@pytest.fixture(scope="module")
def defs():
    return wrapped(orders)


def scrape(store):
    return metrics.metrics(SimpleNamespace(store=store)).body.decode()


def figures(store):
    """Each metric's one value."""
    families = text_string_to_metric_families(scrape(store))
    found = {family.name.removeprefix("lineage_"): family.samples for family in families if family.samples}
    assert all(len(samples) == 1 for samples in found.values())
    return {name: samples[0].value for name, samples in found.items()}


def as_the_daemon(defs, instance, cursor=None):
    origin = RegisteredCodeLocationOrigin("shop")
    with dg.SensorEvaluationContext(
        None,
        cursor=cursor,
        instance=instance,
        repository_def=defs.get_repository_def(),
        code_location_origin=origin,
    ) as context:
        result = defs.resolve_sensor_def("openlineage_sensor").evaluate_tick(context)
    for event in result.asset_events:
        instance.report_runless_asset_event(event)
    return result


def test_figures_follow_the_outbox_and_grow_once_the_sensor_is_dead(defs, instance, receiver, monkeypatch):
    instance.report_runless_asset_event(dg.AssetMaterialization("orders"))
    receiver.answer = lambda event: 422 if event["eventType"] == "START" else 401
    began = time.time()
    tick(defs, instance)  # A script's sensor, which the daemon's then replaces.
    with open_store() as store:
        found = figures(store)
        assert (found["outbox_waiting_events"], found["outbox_parked_events"], found["outbox_held"]) == (
            1,
            1,
            1,
        )
        assert found["sensor_heartbeat_age_seconds"] <= found["sensor_lag_seconds"] <= time.time() - began
        assert found["store_up"] == 1 and found["store_size_bytes"] > 0

        receiver.answer = lambda event: 201
        tick(defs, instance)
        with store.write() as connection:
            outbox.drop_parked(connection, None)
        tick(defs, instance, "shop")
        found = figures(store)
        assert [found[f"outbox_{name}"] for name in ("waiting_events", "held", "oldest_age_seconds")] == [
            0,
            0,
            0,
        ]

        monkeypatch.setattr(metrics, "time", SimpleNamespace(time=lambda: time.time() + 7200))
        found = figures(store)
        assert min(found["sensor_lag_seconds"], found["sensor_heartbeat_age_seconds"]) >= 7200


def test_a_sensor_that_ticks_but_is_behind_shows_the_age_of_what_it_has_not_read(
    defs, instance, receiver, monkeypatch
):
    with monkeypatch.context() as past:
        past.setattr(time, "time", lambda now=time.time: now() - 5000)
        for _ in range(3):
            instance.report_runless_asset_event(dg.AssetMaterialization("orders"))
    with monkeypatch.context() as hurried:
        hurried.setenv("DAGSTER_SENSOR_GRPC_TIMEOUT_SECONDS", "0")
        result = as_the_daemon(defs, instance)
    with open_store() as store:
        found = figures(store)
        assert 5000 <= found["sensor_lag_seconds"] < 80_000 and found["sensor_heartbeat_age_seconds"] < 5000
        assert re.search(r"Lag: 5,\d+ s, recorded up to 2\d+-.* UTC", result.skip_message)
        assert result.asset_events[0].metadata["lag_seconds"].value >= 5000
        assert "Lag" not in as_the_daemon(defs, instance).skip_message
        assert figures(store)["sensor_lag_seconds"] < 5000


def test_dagster_is_shown_the_figures_and_they_never_become_lineage(defs, instance, receiver, monkeypatch):
    instance.report_runless_asset_event(dg.AssetMaterialization("orders"))
    receiver.answer = lambda event: 422 if event["eventType"] == "START" else 401
    first = as_the_daemon(defs, instance)
    (record,) = instance.fetch_observations(dg.AssetKey(["lineage_sensor", "shop"]), 10).records
    shown = {key: value.value for key, value in record.asset_observation.metadata.items()}
    assert (shown["waiting_events"], shown["parked_events"], shown["owed_runs"]) == (1, 1, 0)
    assert "credentials were refused" in shown["held"]
    assert re.match(r"lag \d+ s, 1 waiting, 1 parked at 2\d+-", first.cursor)

    receiver.answer = lambda event: 201
    monkeypatch.setattr(ledger, "OUTBOX_LIMIT", 1)
    second = as_the_daemon(defs, instance, first.cursor)
    assert "wait in Dagster's log" not in second.skip_message
    assert [event["job"]["name"] for event in receiver.events] == ["orders"]
    with open_graph() as graph:
        assert [ref.name for ref in graph.names()] == ["orders"]


@pytest.mark.parametrize(
    ("parked", "expected"),
    [(lambda tick: 0, 24), (lambda tick: tick + 1, 288), (lambda tick: tick % 2, 1152)],
    ids=["at rest", "in trouble", "flapping"],
)
def test_a_day_of_ticks_adds_few_events_to_dagsters_log(parked, expected):
    cursor, count = "typed by someone", 0
    for number in range(86400 // 15):
        at = 1e9 + 15 * number
        observed, cursor = observation_due(Status(TickReport(parked=parked(number)), "shop", at, at), cursor)
        count += observed is not None
    assert count == expected


def test_metrics_need_a_token_as_the_api_does(tmp_path):
    with open_store(tmp_path / "lineage.db", create=True) as store:
        app = create_app(Service(store, Project(tmp_path)), Settings(**TOKENS))
        with TestClient(app, base_url="http://127.0.0.1") as client:
            tokens = ({}, bearer("wrong-0123456789"), bearer(READER), bearer(WRITER))
            answers = [client.get("/metrics", headers=headers) for headers in tokens]
    assert [answer.status_code for answer in answers] == [401, 401, 200, 200]
    assert answers[2].headers["content-type"].startswith("text/plain; version=0.0.4")


def test_a_store_that_is_down_gives_no_other_figure(tmp_path):
    with open_store(tmp_path / "lineage.db", create=True) as store:
        store.close()
        (tmp_path / "lineage.db").write_text("not a database, " * 100)
        assert figures(store) == {"store_up": 0}


@pytest.mark.integration
def test_an_outage_of_postgresql_shows_and_ends(postgres):
    with open_store(postgres.new_database(), create=True) as store:
        postgres.stop()
        try:
            assert figures(store) == {"store_up": 0}
        finally:
            postgres.start()
        assert figures(store)["store_up"] == 1


AWKWARD = 'a "b"\\\nlineage_store_up 0 é'


@pytest.fixture
def busy(store):
    with store.write() as connection:
        health.save_heartbeat(connection, AWKWARD, health.Heartbeat(time.time(), time.time()))
        health.save_scans(connection, {"sql:etl": "the cause"})
        outbox.enqueue(connection, outbox.Queue("openlineage", AWKWARD), [Message("run", "label", "{}")], 1.0)
    return store


def test_labels_are_only_names_and_the_manual_lists_every_metric(busy):
    families = list(text_string_to_metric_families(scrape(busy)))
    labels = {pair for family in families for sample in family.samples for pair in sample.labels.items()}
    assert labels == {
        ("sensor", AWKWARD),
        ("queue", AWKWARD),
        ("channel", "openlineage"),
        ("source", "sql:etl"),
    }
    assert figures(busy)["source_scan_failed"] == 1
    names = {family.name for family in families}
    assert set(re.findall(r"^\| `(lineage_\w+)` \|", PAGES["operating"].read_text(), re.M)) == names
    rules = yaml.safe_load(example("operating", "alert:"))["groups"][0]["rules"]
    assert {name for rule in rules for name in re.findall(r"lineage_\w+", rule["expr"])} <= names


@pytest.mark.integration
@pytest.mark.skipif(not shutil.which("promtool"), reason="needs promtool, from Debian's package prometheus")
def test_prometheus_accepts_the_metrics_and_each_alert_fires(busy, tmp_path):
    subprocess.run(["promtool", "check", "metrics"], input=scrape(busy), text=True, check=True)
    (tmp_path / "rules.yml").write_text(example("operating", "alert:"))
    (tmp_path / "prometheus.yml").write_text(example("operating", "scrape_configs:"))
    subprocess.run(
        ["promtool", "check", "config", "--syntax-only", "prometheus.yml"], cwd=tmp_path, check=True
    )
    well = {"lineage_store_up": 1, "lineage_sensor_lag_seconds": 12, "lineage_outbox_oldest_age_seconds": 3}
    well |= {"lineage_outbox_parked_events": 0, "lineage_source_scan_failed": 0}
    faults = [
        ({}, []),
        (dict.fromkeys(well), ["LineageStoreDown"]),
        ({**dict.fromkeys(well), "lineage_store_up": 0}, ["LineageStoreDown"]),
        ({"lineage_sensor_lag_seconds": 4000}, ["LineageSensorBehind"]),
        ({"lineage_sensor_lag_seconds": None}, ["LineageSensorBehind"]),
        ({"lineage_outbox_oldest_age_seconds": 4000}, ["LineageDeliveryStuck"]),
        ({"lineage_outbox_parked_events": 1}, ["LineageEventsParked"]),
        ({"lineage_source_scan_failed": 1}, ["LineageScanFailing"]),
    ]
    cases = [_case(well | changed, alerts) for changed, alerts in faults]
    (tmp_path / "cases.yml").write_text(yaml.safe_dump({"rule_files": ["rules.yml"], "tests": cases}))
    subprocess.run(["promtool", "test", "rules", "cases.yml"], cwd=tmp_path, check=True)


def _case(values, alerts):
    series = [
        {"series": name, "values": f"{value}+0x60"} for name, value in values.items() if value is not None
    ]
    firing = [{"labels": f'{{alertname="{alert}"}}', "value": 1} for alert in alerts]
    question = {"expr": 'count by (alertname) (ALERTS{alertstate="firing"})', "eval_time": "1h"}
    return {
        "interval": "1m",
        "input_series": series,
        "promql_expr_test": [{**question, "exp_samples": firing}],
    }
