from datetime import UTC, datetime

import pytest
from dagster import (
    AssetCheckSeverity,
    AssetKey,
    AssetSelection,
    AssetSpec,
    DagsterInstance,
    Definitions,
    asset,
)

from lineage_assets import attach_sql, with_lineage
from lineage_assets.analysis.selection import Selection
from lineage_assets.model.dataset import Dataset
from lineage_assets.model.names import asset_ref
from lineage_assets.model.report import Report
from lineage_assets.orchestration.payload import read_payload
from lineage_assets.store.database import open_store
from lineage_assets.store.record import record
from tests.analysis.graphs import lineage_of

RAW = {"raw.orders": {"id": "INT", "amount": "INT", "fee": "INT"}}
ALL = "id, amount, fee"


@pytest.fixture
def instance():
    with DagsterInstance.ephemeral() as found:
        yield found


def run(instance, store, columns, check="fail", reads="amount"):
    """Materializes stg and mart. Gives stg's check, and whether mart ran."""

    @asset
    def stg() -> None:
        attach_sql(f"create table shop.stg as select {columns} from raw.orders", schema=RAW)

    @asset(deps=[stg])
    def mart() -> None:
        attach_sql(f"create table shop.mart as select sum({reads}) as total from shop.stg")

    defs = with_lineage(Definitions(assets=[stg, mart]), store=store, check=check)
    result = defs.resolve_implicit_global_asset_job_def().execute_in_process(
        instance=instance, raise_on_error=False
    )
    [found] = [found for found in result.get_asset_check_evaluations() if found.asset_key == AssetKey("stg")]
    return found, AssetKey("mart") in {event.asset_key for event in result.get_asset_materialization_events()}


def test_unchanged_and_added_columns_pass(instance, tmp_path):
    for columns in (ALL, ALL.upper(), f"{ALL}, 1 as one", "id, amount"):
        found, went_on = run(instance, tmp_path / "none.db", columns)
        assert (found.passed, went_on) == (True, True), found.description


@pytest.mark.parametrize(
    ("check", "severity"), [("fail", AssetCheckSeverity.ERROR), ("warn", AssetCheckSeverity.WARN)]
)
def test_a_dropped_column_that_is_read_needs_no_store(instance, tmp_path, check, severity):
    store = tmp_path / "damaged.db"
    store.write_text("not a database")
    run(instance, store, ALL, check)
    found, went_on = run(instance, store, "id, fee", check)
    assert (found.passed, found.severity, went_on) == (False, severity, check == "warn")
    assert "amount was dropped, which breaks shop.mart" in found.description
    assert "outside Dagster were not checked" in found.description


def test_a_reader_that_was_put_right_can_run_again(instance, tmp_path):
    store = tmp_path / "none.db"
    run(instance, store, ALL)
    run(instance, store, "id, fee", reads="fee")
    found, went_on = run(instance, store, "id, fee", reads="fee")
    assert (found.passed, found.severity, went_on) == (False, AssetCheckSeverity.WARN, True)
    assert run(instance, store, "id, fee", reads="fee")[0].passed


def test_changed_logic_only_warns(instance, tmp_path):
    run(instance, tmp_path / "none.db", ALL)
    found, went_on = run(instance, tmp_path / "none.db", "id, coalesce(amount, 0) as amount, fee")
    assert (found.passed, found.severity, went_on) == (False, AssetCheckSeverity.WARN, True)
    assert "coalesce(amount, 0)" in found.description.lower()


@pytest.mark.parametrize("recorded_at_once", [False, True])
def test_the_store_adds_readers_whether_or_not_it_has_seen_the_run(instance, tmp_path, recorded_at_once):
    store = tmp_path / "lineage.db"

    def save(report):
        with open_store(str(store), create=True) as opened, opened.write() as connection:
            record(connection, [report])

    def save_materialization(entry):
        event = entry.asset_materialization
        if event and event.asset_key == AssetKey("stg"):
            at = datetime.fromtimestamp(entry.timestamp, UTC)
            save(Report("dagster", "stg", at, read_payload(event.metadata), entry.run_id))

    outside = lineage_of(
        {"copy": "select * from shop.stg", "report": "select fee from copy"}, {"shop.stg": "id amount fee"}
    )
    save(Report("sql", "outside", datetime(2020, 1, 1, tzinfo=UTC), outside))
    run(instance, store, ALL)
    save_materialization(instance.get_latest_materialization_event(AssetKey("stg")))
    if recorded_at_once:
        stores_event = instance.handle_new_event

        def handle_new_event(entry, **options):
            stores_event(entry, **options)
            save_materialization(entry)

        instance.handle_new_event = handle_new_event
    found, went_on = run(instance, store, "id, amount")
    assert (found.description, went_on) == ("fee was dropped, which breaks report.", False)


def test_dagster_reads_the_selection():
    keys = [["a"], ["a", "b"], ["with space", "c.d-e"], ["other"]]

    selection = Selection.of(Dataset(asset_ref(key)) for key in keys[:3])
    chosen = AssetSelection.from_string(selection.dagster).resolve(
        Definitions([AssetSpec(AssetKey(key)) for key in keys]).resolve_asset_graph()
    )
    assert chosen == set(map(AssetKey, keys[:3]))
