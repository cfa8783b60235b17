"""The store's database fails in the middle of a tick, a turn or a scan."""

import os
import resource
import subprocess
import sys
from contextlib import contextmanager

import dagster as dg
import psycopg
import pytest
from sqlalchemy.exc import OperationalError

from lineage_assets import declare_lineage
from lineage_assets.orchestration.sensor import ledger
from lineage_assets.store import upkeep
from lineage_assets.store.database import StoreError, open_store
from lineage_assets.store.positions import load_position, save_position, turn
from tests.delivery.ticks import last_runs, run, sources_of, tick, wrapped
from tests.faults.disks import small_disk
from tests.orchestration.sensor.conftest import (  # noqa: F401
    _empty_home,
    checked,
    instance,
    receiver,
    unconfigured,
)

# ruff: noqa: F811

COLUMNS = {f"total_{number}": f"orders.amount_{number}" for number in range(300)}


@dg.asset
def orders():
    pass


@dg.asset(deps=[orders], metadata=declare_lineage(COLUMNS))
def bills():
    pass


def assert_nothing_was_lost(defs, instance, receiver):
    tick(defs, instance)
    assert receiver.states("orders") == receiver.states("bills") == ["START", "COMPLETE"]
    assert (len(sources_of("bills")), len(last_runs("bills"))) == (len(COLUMNS), 1)
    with open_store() as store, store.read() as connection:
        assert upkeep.verify(connection) == []


def test_sqlite_runs_out_of_room_while_lineage_is_recorded(instance, checked, monkeypatch):
    def cramped(connection, reports):
        connection.exec_driver_sql("PRAGMA max_page_count = 1")
        record(connection, reports)

    defs, record = wrapped(orders, bills), ledger.record
    run(defs, instance)
    with monkeypatch.context() as patch:
        patch.setattr(ledger, "record", cramped)
        with pytest.raises(StoreError, match="disk is full"):
            tick(defs, instance)
    assert_nothing_was_lost(defs, instance, checked)


@pytest.mark.integration
@pytest.mark.parametrize(
    ("fault", "message"),
    [
        ("RAISE disk_full", "disk is full"),
        ("RAISE out_of_memory", "cannot be used"),
        ("PERFORM pg_terminate_backend(pg_backend_pid()), pg_sleep(60)", "cannot be used"),
    ],
)
def test_postgresql_fails_while_edges_are_copied_in(instance, checked, postgres, fault, message):
    url = os.environ["LINEAGE_STORE"] = postgres.new_database()
    defs = wrapped(orders, bills)
    tick(defs, instance)
    run(defs, instance)
    with psycopg.connect(url, autocommit=True) as admin:
        admin.execute(
            f"CREATE FUNCTION fail() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN {fault}; END';"
            "CREATE TRIGGER fail BEFORE INSERT ON lineage_now_edges EXECUTE FUNCTION fail()"
        )
        with pytest.raises(StoreError, match=message):
            tick(defs, instance)
        admin.execute("DROP FUNCTION fail CASCADE")
    assert_nothing_was_lost(defs, instance, checked)


def test_an_outage_of_dagsters_database_does_not_cost_an_event_its_names(instance, checked, monkeypatch):
    def away(*_):
        raise RuntimeError("too many retries") from OperationalError("select", {}, OSError("refused"))

    @dg.asset
    def ledgers(context):
        assert not context.run.tags.get("broken")
        return dg.MaterializeResult(metadata={"dagster/table_name": "shop.books.ledgers"})

    defs = wrapped(ledgers)
    run(defs, instance)
    tick(defs, instance)
    run(defs, instance, tags={"broken": "yes"})
    with monkeypatch.context() as patch:
        patch.setattr(dg.DagsterInstance, "get_latest_materialization_events", away)
        with pytest.raises(RuntimeError):
            tick(defs, instance)
    tick(defs, instance)
    (failed,) = checked.of("ledgers", "FAIL")
    assert [each["name"] for each in failed["outputs"]] == ["shop.books.ledgers"]


@pytest.mark.integration
def test_a_turn_that_was_lost_with_its_connection_writes_no_more(postgres):
    url = postgres.new_database()
    with open_store(url, create=True) as store, psycopg.connect(url, autocommit=True) as admin:
        with pytest.raises(StoreError, match="cannot be used"), turn(store, "shop"):
            admin.execute(
                "SELECT pg_terminate_backend(pid, 300000) FROM pg_stat_activity"
                " WHERE datname = current_database() AND pid <> pg_backend_pid()"
            )
            with store.write() as connection:
                save_position(connection, "shop", "stale")
        with turn(store, "shop") as ours, store.write() as connection:
            assert (ours, load_position(connection, "shop")) == (True, None)


@pytest.mark.integration
def test_both_ends_of_a_connection_look_out_for_a_lost_machine(postgres):
    """Its locks would stay for the two hours that TCP takes by default."""
    with open_store(postgres.new_database(), create=True) as store, store.write() as connection:
        assert connection.exec_driver_sql("SHOW tcp_keepalives_idle").scalar() == "30"
        assert connection.connection.driver_connection.info.get_parameters()["keepalives_idle"] == "30"


@contextmanager
def no_room(disk, store):
    """Gives what a child process has to do before it starts."""
    if disk:
        with disk.full(spare=100_000):
            yield None
    else:
        limit = store.stat().st_size
        yield lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (limit, limit))


@pytest.mark.integration
@pytest.mark.parametrize("mounted", [True, False], ids=["tmpfs", "file-size limit"])
def test_a_scan_on_a_full_disk_leaves_the_sqlite_store_as_it_was(tmp_path, lineage, mounted):
    def write(tables):
        columns = ", ".join(f"a{number} + 1 AS b{number}" for number in range(40))
        for number in range(tables):
            (tmp_path / f"sql/t{number}.sql").write_text(f"CREATE TABLE t{number} AS SELECT {columns} FROM s")

    def edges():
        with open_store(store) as opened, opened.read() as connection:
            assert upkeep.verify(connection) == []
            return upkeep.totals(connection).edges

    (tmp_path / "sql").mkdir()
    with small_disk(tmp_path / "disk", 32) as disk:
        if mounted and not disk:
            pytest.skip("mounting is not allowed here")
        store = tmp_path / "disk" / "lineage.db"
        scan = ("scan", tmp_path / "sql", "--store", store)
        write(1)
        assert lineage(*scan).returncode == 0
        write(100)
        with no_room(mounted and disk, store) as limit:
            command = [sys.executable, "-m", "lineage_assets.cli", *scan]
            done = subprocess.run(command, preexec_fn=limit, capture_output=True, text=True, check=False)
        assert (done.returncode, "Traceback" in done.stderr) == (2, False), done.stderr
        assert "Free some space" in done.stderr
        assert edges() == 40
        assert lineage(*scan).returncode == 0
        assert edges() == 4000
