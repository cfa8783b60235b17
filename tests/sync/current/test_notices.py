import json
import shutil

import pytest

from lineage_assets import LineageError
from lineage_assets.sync import deliver
from lineage_assets.sync.config import load_config
from lineage_assets.sync.current import notices
from tests.sync.current.shop import NO_TAX, NOTIFY, ORDERS, SOURCES, TOTALS

SALES = "  - {name: sales, kind: sql, path: sales, owners: [sales]}\n"


@pytest.fixture(autouse=True)
def no_pauses(monkeypatch):
    monkeypatch.setattr(deliver, "_PAUSES", ())


@pytest.mark.parametrize("scanned", [(), ("tables",)])
def test_a_dropped_column_tells_the_owner_downstream_once(shop, scanned):
    shop.refresh()
    shop.write({"tables/orders.sql": NO_TAX}).refresh(*scanned)
    shop.refresh()

    assert shop.told == ["finance"]
    assert "`raw.orders.tax` is gone from `sql:tables`" in shop.texts[0]
    assert "`mart.totals`" in shop.texts[0]
    assert "totals.sql:1" in shop.texts[0]
    assert shop.waiting() == {}


def test_a_dropped_table_tells_everyone_after_it_of_their_own(shop):
    best = "CREATE VIEW sales.best AS SELECT max(id) AS id FROM mart.totals"
    shop.write({"lineage.yaml": SOURCES + SALES + NOTIFY, "sales/best.sql": best}).refresh()
    (shop.folder / "tables" / "orders.sql").unlink()
    shop.refresh()

    texts = dict(zip(shop.told, shop.texts, strict=True))
    assert sorted(shop.told) == ["finance", "other"]
    assert "The dataset `raw.orders` is gone" in texts["finance"]
    assert ("sales.best" in texts["other"], "sales.best" in texts["finance"]) == (True, False)


def test_a_column_that_a_star_passed_on_breaks_the_stars_reader(shop):
    star = "CREATE VIEW raw.copy AS SELECT * FROM raw.orders"
    shop.write(
        {"tables/copy.sql": star, "marts/totals.sql": TOTALS.replace("raw.orders", "raw.copy")}
    ).refresh()
    shop.write({"tables/orders.sql": NO_TAX}).refresh("tables")

    assert shop.told == ["finance"]
    assert "raw.copy.tax" in shop.texts[0]


HARMLESS = {
    "a column that nothing reads": {"tables/orders.sql": ORDERS.replace(", note TEXT", "")},
    "a reader that was mended with it": {
        "tables/orders.sql": NO_TAX,
        "marts/totals.sql": TOTALS.replace(" + tax", ""),
    },
    "another letter case": {"tables/orders.sql": ORDERS.replace("tax", "TAX")},
    "a table that moved to another file": {"tables/orders.sql": "", "tables/moved.sql": ORDERS},
    "a table that moved to another source": {"tables/orders.sql": "", "marts/moved.sql": ORDERS},
    "a file that was saved halfway": {"tables/orders.sql": ORDERS[: ORDERS.index(",")]},
    "a file that no longer parses": {"tables/orders.sql": ORDERS.replace("TABLE", "TABEL")},
    "a narrower source": {
        "lineage.yaml": SOURCES.replace("path: tables", "path: tables, exclude: orders.sql") + NOTIFY
    },
    "a new source that disagrees": {"lineage.yaml": SOURCES + SALES + NOTIFY, "sales/orders.sql": NO_TAX},
    "a source that left": {"lineage.yaml": "sources:\n  - {name: marts, kind: sql, path: marts}\n" + NOTIFY},
}


@pytest.mark.parametrize("case", HARMLESS)
def test_nobody_is_told_of(shop, case):
    shop.refresh()
    shop.write(HARMLESS[case]).refresh()
    assert shop.told == []


def test_a_first_scan_and_a_failed_scan_tell_nobody(shop):
    shop.write({"tables/orders.sql": NO_TAX}).refresh()
    shutil.rmtree(shop.folder / "tables")
    results, _ = shop.refresh()
    assert ([bool(one.error) for one in results], shop.told) == ([True, False], [])


def test_a_second_source_that_shows_the_same_loss_later_is_old_news(shop):
    shop.write({"lineage.yaml": SOURCES + SALES + NOTIFY, "sales/orders.sql": ORDERS}).refresh()
    shop.write({"tables/orders.sql": NO_TAX}).refresh()
    shop.write({"sales/orders.sql": NO_TAX}).refresh()
    assert shop.told == ["finance"]


def test_a_column_that_came_back_can_be_lost_again(shop):
    for sql in (ORDERS, NO_TAX, ORDERS, NO_TAX):
        shop.write({"tables/orders.sql": sql}).refresh()
    assert shop.told == ["finance", "finance"]


def test_owners_who_share_a_webhook_get_one_message_for_all_that_broke(shop):
    shared = NOTIFY.replace("PLATFORM_HOOK", "FINANCE_HOOK")
    sums = "CREATE VIEW raw.sums AS SELECT sum(amount) AS amount FROM raw.orders"
    shop.write({"lineage.yaml": SOURCES + shared, "tables/sums.sql": sums}).refresh()
    shop.write({"tables/orders.sql": "CREATE TABLE raw.orders (id INT)"}).refresh()

    assert shop.told == ["finance"]
    assert all(name in shop.texts[0] for name in ("orders.amount", "orders.tax", "raw.sums", "mart.totals"))


def test_a_notice_outlasts_an_outage_and_no_secret_is_kept(shop, lineage):
    shop.refresh()
    shop.receiver.answer = lambda _: (500, {}, "cannot POST %2Ffinance/s3cr3t")
    _, aftermath = shop.write({"tables/orders.sql": NO_TAX}).refresh()
    shown = lineage("outbox", "--store", shop.store, "--format", "json").stdout
    [queue] = json.loads(shown)["queues"]

    assert (queue["name"], queue["waiting"]) == ("notices to finance by webhook", 1)
    assert "HTTP 500" in queue["held"]
    kept = b"".join(file.read_bytes() for file in shop.folder.glob("store.db*"))
    assert "s3cr3t" not in f"{shown}{aftermath.warnings}{kept}"

    shop.receiver.answer = lambda _: 200
    assert lineage("outbox", "send", "--store", shop.store).returncode == 0
    shop.refresh()
    assert len(shop.texts) == 1


def test_a_variable_that_is_not_set_holds_only_its_own_queue(shop, monkeypatch):
    shop.write({"tables/tax.sql": "CREATE VIEW raw.tax AS SELECT tax FROM raw.orders"}).refresh()
    with monkeypatch.context() as patch:
        patch.delenv("FINANCE_HOOK")
        _, aftermath = shop.write({"tables/orders.sql": NO_TAX}).refresh()
    assert shop.told == ["platform"]
    assert "FINANCE_HOOK is not set" in aftermath.warnings[-1]

    shop.refresh()
    assert shop.told == ["platform", "finance"]


def test_a_harvest_that_dies_between_the_scan_and_the_notice_loses_nothing(shop, monkeypatch):
    shop.refresh()
    shop.write({"tables/orders.sql": NO_TAX})
    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
        patch.setattr(notices, "save_position", lambda *_: 1 / 0)
        shop.refresh()
    assert shop.waiting() == {}

    shop.refresh(*shop.due().names)
    assert shop.told == ["finance"]


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("notify: {fallback: {webhook: 'http://127.0.0.1:1/s3cr3t'}}", "holds a secret"),
        ("notify: {owners: {a: {webhook: 'http://127.0.0.1:1/s3cr3t'}}}", "holds a secret"),
        ("notify: {fallback: {email: a@example.com}}", "needs `smtp`"),
        ("notify: {fallback: {email: 'a@example.com, b@example.com'}}", "as a list"),
        ("notify: {fallback: {emial: a@example.com}}", "did you mean `email`"),
        ("notify: {owners: {finance: {}}}", "needs a `webhook` or an `email`"),
        ("schedule: daily", "cron"),
    ],
)
def test_a_mistake_in_the_file_is_named_with_its_line(shop, text, said):
    shop.write({"lineage.yaml": SOURCES + text})
    with pytest.raises(LineageError, match=f"lineage.yaml:4: .*{said}") as raised:
        load_config(shop.file)
    assert "s3cr3t" not in str(raised.value)
