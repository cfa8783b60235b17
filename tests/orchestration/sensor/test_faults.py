"""Nothing is lost, whatever happens to the receiver, the store, the tick or Dagster's log."""

import os
import threading
import time
from datetime import UTC, datetime, timedelta

import dagster as dg
import pytest
from sqlalchemy import text
from sqlalchemy.exc import OperationalError

from lineage_assets import LineageError, declare_lineage
from lineage_assets.orchestration.sensor import drain, ledger, reader, scan
from lineage_assets.orchestration.sensor import tick as tick_module
from lineage_assets.store import outbox
from lineage_assets.store.database import open_store
from tests.delivery.rules import assert_whole_runs, dagster_run_of, without_repeats
from tests.delivery.ticks import last_runs, run, sources_of, tick, wrapped


@dg.asset
def orders():
    pass


@dg.asset(deps=[orders], metadata=declare_lineage({"total": "orders.amount"}))
def bills():
    pass


@pytest.fixture(scope="module")
def defs():
    return wrapped(orders, bills)


def report(instance, *names):
    for name in names:
        instance.report_runless_asset_event(dg.AssetMaterialization(name))


def completed(receiver):
    return [event["job"]["name"] for event in receiver.events if event["eventType"] == "COMPLETE"]


def on_index(instance, statement, **values):
    with instance.event_log_storage.index_connection() as connection:
        result = connection.execute(text(statement), values)
        return result.mappings().all() if result.returns_rows else None


def test_a_backlog_is_drained_by_ticks_that_each_run_out_of_time(instance, checked, defs, monkeypatch):
    monkeypatch.setattr(tick_module, "_budget", lambda: 0)
    monkeypatch.setattr(scan, "_PAGE", 4)
    monkeypatch.setattr(reader, "_EVENTS_AT_ONCE", 3)
    run(defs, instance)
    report(instance, "x", "y", "z")
    assert "The next tick goes on" in tick(defs, instance)
    drain(defs, instance)
    assert completed(checked) == ["orders", "bills", "__ASSET_JOB", "x", "y", "z"]


def test_the_budget_follows_the_limit_of_dagster(unconfigured):
    assert tick_module._budget() == 30
    os.environ["DAGSTER_SENSOR_GRPC_TIMEOUT_SECONDS"] = "20"
    assert tick_module._budget() == 10


def test_an_outage_delays_events_but_not_the_graph(instance, checked, defs):
    checked.stop()
    run(defs, instance)
    message = tick(defs, instance)
    assert "Delivery is held" in message and "refused" in message and "6 events" in message
    assert ("total", "orders.amount") in sources_of("bills")
    checked.start()
    assert tick(defs, instance) == f"Sent 6 events to {checked.url}/api/v1/lineage."


@pytest.mark.parametrize("disabled", [False, True])
def test_with_no_endpoint_it_says_so_and_keeps_everything(instance, checked, defs, disabled, monkeypatch):
    run(defs, instance)
    with monkeypatch.context() as patch:
        patch.setenv("OPENLINEAGE_DISABLED", "True") if disabled else patch.delenv("OPENLINEAGE_URL")
        message = tick(defs, instance)
    assert message.startswith(
        "OpenLineage is disabled" if disabled else "No OpenLineage endpoint is configured"
    )
    assert "Nothing was sent" in message
    assert checked.events == []
    tick(defs, instance)
    assert len(checked.events) == 6


def test_a_full_outbox_stops_growing_while_the_graph_stays_current(instance, checked, defs, monkeypatch):
    monkeypatch.setattr(ledger, "OUTBOX_LIMIT", 2)
    monkeypatch.setattr(reader, "_EVENTS_AT_ONCE", 5)
    checked.answer = lambda event: 401
    runs = [run(defs, instance).run_id for _ in range(3)]
    report(instance, "x")
    held = drain(defs, instance)
    assert (held.waiting, held.owed) == (3, 4)
    assert "wait in Dagster's log for room" in str(held)
    assert last_runs("bills")[-1].id == runs[-1]
    assert len(last_runs("x")) == 1

    checked.answer = lambda event: 200
    done = drain(defs, instance)
    assert (done.waiting, done.owed) == (0, 0)
    assert completed(checked) == ["orders", "bills", "__ASSET_JOB"] * 3 + ["x"]


def test_a_resend_has_the_same_ids(instance, receiver, defs, tmp_path):
    run(defs, instance)
    report(instance, "x")
    tick(defs, instance)
    tick(wrapped(orders, bills, store=tmp_path / "another.db"), instance)
    assert len(receiver.events) == 16
    assert receiver.events[:8] == receiver.events[8:]


def test_a_failed_transaction_moves_nothing(instance, checked, defs, monkeypatch):
    def disk_full(*_):
        raise OperationalError("insert", {}, OSError("disk full"))

    run(defs, instance)
    with monkeypatch.context() as patch:
        patch.setattr(ledger, "save_marks", disk_full)
        with pytest.raises(LineageError, match="disk full"):
            tick(defs, instance)
    with open_store() as store, store.read() as connection:
        assert outbox.queues(connection) == []
    assert sources_of("bills") == set()
    tick(defs, instance)
    assert len(checked.events) == 6
    assert sources_of("bills")


def test_a_report_that_the_store_refuses_costs_only_itself(instance, checked, defs, monkeypatch):
    real = ledger.record

    def choosy(connection, reports):
        real(connection, reports)
        if any(each.unit == "y" for each in reports):
            raise ValueError("too odd")

    monkeypatch.setattr(ledger, "record", choosy)
    report(instance, "x", "y", "z")
    assert "y could not be recorded: ValueError: too odd" in tick(defs, instance)
    assert [len(last_runs(name)) for name in "xyz"] == [1, 0, 1]
    assert completed(checked) == ["x", "y", "z"]


def test_a_crash_between_sending_and_committing_only_repeats(instance, receiver, defs, monkeypatch):
    def die(*_):
        raise KeyboardInterrupt

    run(defs, instance)
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(outbox, "remove", die)
        tick(defs, instance)
    tick(defs, instance)
    assert len(receiver.events) > len(without_repeats(receiver.events)) == 6
    assert_whole_runs(without_repeats(receiver.events))


def test_a_tick_that_overlaps_another_does_nothing(instance, checked, defs):
    arrived, release = threading.Event(), threading.Event()

    def slowly(event):
        arrived.set()
        release.wait(60)
        return 200

    os.environ.update(OPENLINEAGE__TRANSPORT=f'{{"type": "http", "url": "{checked.url}", "timeout": 90}}')
    checked.answer = slowly
    run(defs, instance)
    first = threading.Thread(target=tick, args=(defs, instance))
    first.start()
    assert arrived.wait(60)
    message = tick(defs, instance)
    release.set()
    first.join()
    assert "still at work" in message
    assert len(checked.events) == 6


def test_ids_that_sqlite_uses_again(instance, checked, defs):
    report(instance, "x")
    kept, deleted = run(defs, instance), run(defs, instance)
    tick(defs, instance)
    highest = instance.event_log_storage.get_maximum_record_id()
    instance.delete_run(deleted.run_id)
    report(instance, "y")
    later = run(defs, instance)
    assert instance.event_log_storage.get_maximum_record_id() == highest + 1
    tick(defs, instance)
    parents = [dagster_run_of(event) for event in checked.of("__ASSET_JOB", "COMPLETE")]
    assert parents == [kept.run_id, deleted.run_id, later.run_id]
    assert [name for name in completed(checked) if name in "xy"] == ["x", "y"]


def test_an_id_that_is_used_again_after_a_wipe(instance, checked, defs):
    report(instance, "x")
    tick(defs, instance)
    instance.wipe_assets([dg.AssetKey("x")])
    report(instance, "x")
    tick(defs, instance)
    assert completed(checked) == ["x", "x"]


def test_ids_that_become_visible_out_of_order(instance, checked, defs):
    report(instance, *"abcde")
    hidden = on_index(instance, "SELECT * FROM event_logs WHERE id IN (1, 3, 4) ORDER BY id DESC")
    on_index(instance, "DELETE FROM event_logs WHERE id IN (1, 3, 4)")
    tick(defs, instance)
    for row in hidden:
        on_index(instance, f"INSERT INTO event_logs ({', '.join(row)}) VALUES (:{', :'.join(row)})", **row)
        tick(defs, instance)
    assert completed(checked) == ["b", "e", "d", "c", "a"]


def test_unreadable_rows_stop_nothing(instance, checked, defs):
    result = run(defs, instance)
    report(instance, "x")
    instance.report_runless_asset_event(dg.AssetObservation("seen"))
    report(instance, "y")
    on_index(instance, """UPDATE event_logs SET event = '{' WHERE asset_key IN ('["x"]', '["seen"]')""")
    with instance.event_log_storage.run_connection(result.run_id) as connection:
        kinds = "('ASSET_MATERIALIZATION', 'PIPELINE_SUCCESS')"
        connection.execute(text(f"UPDATE event_logs SET event = '{{' WHERE dagster_event_type IN {kinds}"))
    message = tick(defs, instance)
    assert completed(checked) == ["orders", "bills", "__ASSET_JOB", "x", "y"]
    assert "Dagster cannot read" in str(checked.of("bills")[1]["run"]["facets"]["extractionError"])
    assert message.count("could not be read") == 1


@pytest.mark.parametrize(
    ("catch_up", "expected"),
    [(timedelta(0), ""), (timedelta(days=2), "c"), (timedelta(days=4), "bc"), (timedelta.max, "abc")],
)
def test_only_the_first_tick_is_limited_by_catch_up(instance, checked, catch_up, expected):
    def backdated(name, days):
        report(instance, name)
        at = (datetime.now(UTC) - timedelta(days=days)).strftime("%Y-%m-%d %H:%M:%S.%f")
        on_index(
            instance, "UPDATE event_logs SET timestamp = :at WHERE asset_key = :key", at=at, key=f'["{name}"]'
        )

    for name, days in (("a", 5), ("b", 3), ("c", 1)):
        backdated(name, days)
    defs = wrapped(orders, catch_up=catch_up)
    tick(defs, instance)
    backdated("d", 0.9)
    tick(defs, instance)
    assert "".join(completed(checked)) == expected + "d"


def test_finished_marks_are_forgotten(instance, checked, defs, monkeypatch):
    monkeypatch.setattr(reader, "_KEEP_MARKS_SECONDS", 0)
    report(instance, "x")
    tick(defs, instance)
    time.sleep(0.01)
    report(instance, "y")
    tick(defs, instance)
    with open_store() as store, store.read() as connection:
        assert connection.scalar(text("SELECT count(*) FROM lineage_marks")) == 1


def test_an_ephemeral_instance(checked, tmp_path):
    defs = wrapped(orders, bills, store=tmp_path / "store.db")
    with dg.DagsterInstance.ephemeral() as instance:
        run(defs, instance)
        tick(defs, instance)
    assert len(checked.events) == 6
