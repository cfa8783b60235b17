import shutil
import threading

import pytest

from lineage_assets import LineageError
from lineage_assets.sync.current import due, refresh
from lineage_assets.sync.current.snapshot import read_snapshot
from lineage_assets.sync.current.watch import watch_once
from tests.sync.current.shop import FILES, NO_TAX, SOURCES


def test_only_what_changed_is_due(shop):
    assert shop.due().names == ("tables", "marts")
    shop.refresh()
    assert shop.due().names == ()
    assert shop.write({"tables/orders.sql": NO_TAX}).due().names == ("tables",)
    assert shop.write({"lineage.yaml": SOURCES}).due().names == ("tables", "marts")


def test_a_change_during_the_scan_is_still_due_after_it(shop, monkeypatch):
    scan = refresh.scan_configured

    def scan_then_edit(*arguments, **options):
        results = scan(*arguments, **options)
        shop.write({"marts/new.sql": "SELECT 1"})
        return results

    monkeypatch.setattr(refresh, "scan_configured", scan_then_edit)
    shop.refresh()
    assert shop.due().names == ("marts",)


def test_a_failed_source_waits_for_its_next_try_or_its_return(shop, monkeypatch):
    shutil.rmtree(shop.folder / "tables")
    shop.refresh()
    assert (shop.due().names, shop.due().failing) == ((), ("tables",))
    with monkeypatch.context() as patch:
        patch.setattr(due, "RETRY_SECONDS", 0)
        assert shop.due().names == ("tables",)
    assert shop.write({"tables/orders.sql": NO_TAX}).due().names == ("tables",)


def test_a_source_that_hangs_holds_up_no_other(shop, monkeypatch):
    shop.refresh()
    release = threading.Event()
    monkeypatch.setattr(due, "fingerprint", lambda _, entry: entry.name == "marts" or release.wait(60))
    found = shop.due(seconds=1)
    release.set()
    assert (found.names, found.silent) == (("marts",), ("tables",))


def test_the_snapshot_is_rewritten_only_when_it_differs(shop):
    assert [shop.refresh()[1].snapshot_changed for _ in range(2)] == [True, False]
    nodes = read_snapshot(shop.folder / ".lineage" / "assets.json").nodes
    assert {node.dataset.ref.name: (node.source, [p.name for p in node.parents]) for node in nodes} == {
        "mart.totals": ("marts", ["raw.orders"]),
        "raw.orders": ("tables", []),
        "raw.other": ("tables", []),
    }


def test_a_snapshot_that_cannot_be_written_costs_only_a_warning(shop):
    results, aftermath = shop.write({"lineage.yaml": SOURCES + "snapshot: marts"}).refresh()
    assert [one.error for one in results] == [None, None]
    assert "cannot be written" in aftermath.warnings[0]
    assert list(shop.folder.glob(".marts*")) == []


def test_a_watch_outlasts_a_bad_edit_of_its_file(shop):
    assert len(watch_once(shop.file, shop.store, first=True).scanned) == 2
    shop.write({"lineage.yaml": "sources: [", "tables/orders.sql": NO_TAX})
    assert "lineage.yaml:1" in watch_once(shop.file, shop.store).warnings[0]
    with pytest.raises(LineageError):
        watch_once(shop.file, shop.store, first=True)

    shop.write({"lineage.yaml": FILES["lineage.yaml"]})
    assert watch_once(shop.file, shop.store).scanned[0].parsed == ("orders.sql",)
    assert (watch_once(shop.file, shop.store).scanned, shop.told) == ((), ["finance"])
