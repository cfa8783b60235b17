from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from threading import Barrier

import pytest

from benchmarks.estate import write_estate
from lineage_assets.store.database import open_store
from lineage_assets.sync.config import load_config
from lineage_assets.sync.current.refresh import refresh
from lineage_assets.sync.sources import OpenSource
from lineage_assets.sync.spread import shares
from lineage_assets.sync.spread.shares import Share, count_shares, parse_share
from lineage_assets.sync.spread.staging import refresh_from_staged
from tests.deployment.graphs import held, rows_staged
from tests.sync.current.shop import NO_TAX, ORDERS, open_shop


@pytest.fixture
def parsed(monkeypatch):
    """The key of each unit whose code is really parsed."""
    keys, plan = [], OpenSource.plan

    def counted(unit):
        return replace(unit, read=lambda upstream: keys.append(unit.key) or unit.read(upstream))

    def counting_plan(source, known):
        found = plan(source, known)
        return replace(found, units=[counted(unit) if unit.size else unit for unit in found.units])

    monkeypatch.setattr(OpenSource, "plan", counting_plan)
    return keys


@pytest.fixture
def shop(tmp_path):
    with open_shop(tmp_path) as opened:
        yield opened


def on(folder, work, *args, store="store.db"):
    config = load_config(folder / "lineage.yaml")
    with open_store(folder / store, create=True) as opened:
        return work(opened, config, [entry.name for entry in config.sources], *args)


def assert_recorded_as_by_one_scan(folder, parsed=None):
    already = len(parsed or ())
    results, _ = on(folder, refresh_from_staged)
    assert (parsed or [])[already:] == []
    expected, _ = on(folder, refresh, store="alone.db")
    assert results == expected
    assert held(folder / "store.db") == held(folder / "alone.db")
    assert rows_staged(folder / "store.db") == 0


def test_one_share_leaves_nothing_of_an_estate_to_parse_and_records_nothing(tmp_path, parsed):
    write_estate(tmp_path, 20)
    assert on(tmp_path, parse_share, Share("first", 1, 3)) == len(parsed) > 20
    assert held(tmp_path / "store.db")["changes"] == []
    assert_recorded_as_by_one_scan(tmp_path, parsed)


def test_shares_that_keep_pace_parse_each_unit_once(shop, parsed, monkeypatch):
    shop.write({f"marts/{n}.sql": f"CREATE VIEW mart.v{n} AS SELECT * FROM raw.orders" for n in range(7)})
    on(shop.folder, count_shares)
    both, read_and_stage = Barrier(2, timeout=120), shares.read_and_stage

    def in_step(*args):
        both.wait()
        return read_and_stage(*args)

    monkeypatch.setattr(shares, "read_and_stage", in_step)
    with ThreadPoolExecutor(2) as pool:
        counts = list(pool.map(lambda n: on(shop.folder, parse_share, Share("first", n, 2)), range(2)))
    assert counts == [5, 5]
    assert_recorded_as_by_one_scan(shop.folder, parsed)


def test_a_share_that_comes_late_lists_no_source_and_a_repeated_one_parses_nothing(shop, monkeypatch):
    assert on(shop.folder, parse_share, Share("first", 0, 2)) == 3
    assert on(shop.folder, parse_share, Share("retry", 0, 2)) == 0
    monkeypatch.delattr(shares, "open_source")
    assert on(shop.folder, parse_share, Share("retry", 1, 2)) == 0


def test_schemas_lent_by_a_later_source_and_files_that_need_each_other_are_staged(shop, parsed):
    shop.write(
        {
            "lineage.yaml": "sources: [{name: m, kind: sql, path: marts},{name: t, kind: sql, path: tables}]",
            "marts/a.sql": "CREATE TABLE a AS SELECT * FROM raw.orders; CREATE VIEW c AS SELECT * FROM b",
            "marts/b.sql": "CREATE TABLE b AS SELECT * FROM a",
        }
    )
    on(shop.folder, parse_share, Share("first", 0, 2))
    assert_recorded_as_by_one_scan(shop.folder, parsed)


def test_a_later_harvest_stages_only_the_edit_and_what_its_schema_changes(shop, parsed):
    shop.write({"tables/all.sql": "CREATE VIEW raw.everything AS SELECT * FROM raw.orders"})
    assert_recorded_as_by_one_scan(shop.folder)
    shop.write({"tables/orders.sql": ORDERS.replace("note", "remark")})
    parsed.clear()
    on(shop.folder, parse_share, Share("second", 0, 2))
    assert parsed == ["orders.sql", "all.sql", "totals.sql"]
    assert_recorded_as_by_one_scan(shop.folder, parsed)


def test_what_was_staged_before_an_edit_is_not_recorded(shop):
    shop.write({"tables/all.sql": "CREATE VIEW raw.everything AS SELECT * FROM raw.orders"})
    on(shop.folder, parse_share, Share("first", 0, 2))
    shop.write({"tables/orders.sql": NO_TAX})
    assert_recorded_as_by_one_scan(shop.folder)


def test_a_file_that_stops_parsing_keeps_its_last_good_lineage(shop):
    assert_recorded_as_by_one_scan(shop.folder)
    shop.write({"marts/totals.sql": "CREATE VIEW mart.totals AS SELECT (("})
    (shop.folder / "tables/other.sql").write_bytes(b"\x00\xff\x00\x01")
    on(shop.folder, parse_share, Share("second", 0, 2))
    assert_recorded_as_by_one_scan(shop.folder)
    assert "last good lineage" in str(held(shop.store))


def test_only_changed_code_counts_toward_the_shares(shop, monkeypatch):
    assert on(shop.folder, count_shares) == 0
    monkeypatch.setattr(shares, "WORTH_A_SHARE", 1)
    assert on(shop.folder, count_shares) == 8
    shop.refresh()
    assert on(shop.folder, count_shares) == 0
    shop.write({"tables/orders.sql": NO_TAX})
    monkeypatch.setattr(shares, "WORTH_A_SHARE", len(NO_TAX) // 3)
    assert on(shop.folder, count_shares) == 3
