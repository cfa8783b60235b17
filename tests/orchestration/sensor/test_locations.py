"""Several code locations on one Dagster instance."""

import dagster as dg
import pytest

from lineage_assets.orchestration.sensor import reader, retirement
from tests.delivery.ticks import last_runs, origin_of, run, sources_of, tick, wrapped


@dg.asset(metadata={"dagster/table_name": "shop.raw.orders"})
def orders():
    pass


@dg.asset(deps=[orders], metadata={"dagster/table_name": "shop.mart.bills"})
def bills():
    pass


@pytest.fixture(params=["one store", "a store each"])
def locations(request, tmp_path):
    shared = request.param == "one store"
    assets = {"finance": bills, "ingest": orders}
    return {
        name: wrapped(asset, store=None if shared else tmp_path / f"{name}.db")
        for name, asset in assets.items()
    }


def tick_all(locations, instance):
    return {name: tick(defs, instance, name) for name, defs in locations.items()}


def launched(instance, defs, location):
    """A finished run with the origin that the daemon would give it."""
    stored = instance.get_run_by_id(run(defs, instance).run_id)
    instance.run_storage.delete_run(stored.run_id)
    instance.run_storage.add_run(stored._replace(remote_job_origin=origin_of(location)))


def test_each_forwards_only_its_own_runs(instance, checked, locations):
    launched(instance, locations["ingest"], "ingest")
    launched(instance, locations["ingest"], "a location with no sensor")
    assert tick(locations["finance"], instance, "finance") == "Nothing was sent."
    assert "Sent 4 events" in tick(locations["ingest"], instance, "ingest")
    tick_all(locations, instance)
    assert len(checked.events) == 4


def test_what_belongs_to_no_location_is_sent_once_by_the_best_placed(instance, checked, locations):
    tick_all(locations, instance)
    for name in ("orders", "bills", "stranger"):
        instance.report_runless_asset_event(dg.AssetMaterialization(name))
    run(locations["ingest"], instance)
    messages = tick_all(locations, instance)
    assert "Sent 4 events" in messages["finance"] and "Sent 6 events" in messages["ingest"]
    assert set(tick_all(locations, instance).values()) == {"Nothing was sent."}
    written = [
        each["name"]
        for event in checked.events
        if event["eventType"] == "COMPLETE"
        for each in event["outputs"]
    ]
    assert sorted(written) == ["shop.mart.bills", "shop.raw.orders", "shop.raw.orders", "stranger"]


def test_a_new_location_does_not_repeat_what_another_sent(instance, checked, locations):
    instance.report_runless_asset_event(dg.AssetMaterialization("orders"))
    tick_all(locations, instance)
    assert checked.states("orders") == ["START", "COMPLETE"]


def test_a_location_that_died_is_waited_for_only_a_while(instance, checked, locations, monkeypatch):
    tick_all(locations, instance)
    instance.report_runless_asset_event(dg.AssetMaterialization("orders"))
    tick(locations["finance"], instance, "finance")
    assert checked.events == []
    monkeypatch.setattr(reader, "PATIENCE_SECONDS", 0)
    tick_all(locations, instance)
    assert checked.states("orders") == ["START", "COMPLETE"]


def test_two_that_read_an_event_at_once_queue_it_once(instance, checked, monkeypatch):
    finance, ingest = wrapped(bills), wrapped(orders)
    instance.report_runless_asset_event(dg.AssetMaterialization("orders"))
    real = reader.runless_output

    def overtaken(*arguments):
        monkeypatch.setattr(reader, "runless_output", real)
        tick(ingest, instance, "ingest")
        return real(*arguments)

    monkeypatch.setattr(reader, "runless_output", overtaken)
    assert tick(finance, instance, "finance") == "Nothing was sent."
    assert checked.states("orders") == ["START", "COMPLETE"]


def test_a_location_sends_only_its_own_queue(instance, checked, locations):
    launched(instance, locations["ingest"], "ingest")
    checked.answer = lambda event: 403
    tick(locations["ingest"], instance, "ingest")
    checked.answer = lambda event: 200
    assert tick(locations["finance"], instance, "finance") == "Nothing was sent."


def test_the_daemon_does_not_repeat_what_a_script_sent_nor_the_reverse(instance, checked):
    defs = wrapped(orders)
    run(defs, instance)
    tick(defs, instance)
    launched(instance, defs, "ingest")
    tick(defs, instance, "ingest")
    tick(defs, instance)
    assert checked.states("orders") == ["START", "COMPLETE"] * 2
    assert len(last_runs("orders")) == 1


def test_a_script_does_not_wait_for_a_daemon_that_has_stopped(instance, checked):
    defs = wrapped(orders)
    tick(defs, instance, "ingest")
    run(defs, instance)
    tick(defs, instance)
    assert checked.states("orders") == ["START", "COMPLETE"]


@pytest.mark.parametrize("moved", [False, True])
def test_a_deleted_asset_is_retired_after_a_while_and_a_moved_one_is_not(
    instance, checked, monkeypatch, moved
):
    before, after = wrapped(orders, bills), wrapped(orders)
    run(before, instance)
    tick(before, instance, "ingest")
    tick(after, instance, "ingest")
    assert sources_of("bills")
    if moved:
        tick(wrapped(bills), instance, "finance")
    monkeypatch.setattr(retirement, "_GRACE_SECONDS", 0)
    tick(after, instance, "ingest")
    assert bool(sources_of("bills")) == moved
