"""A store in which one small pipeline changes over half a year."""

from dataclasses import replace
from datetime import UTC, datetime

from lineage_assets.model.dataset import Dataset, Outcome, Run
from lineage_assets.model.lineage import Lineage
from lineage_assets.model.names import DatasetRef
from lineage_assets.model.report import Report
from lineage_assets.store.database import open_store
from lineage_assets.store.record import record
from tests.analysis.graphs import lineage_of

_MART = "select customer_id, sum({}) as revenue, count(*) as n from stg {} group by customer_id"
_COALESCED = "select customer_id, status,\n  coalesce(amount, 0) as {}\nfrom raw.orders"

MONTHS = {
    1: ("select customer_id, status, amount, fee from raw.orders", _MART.format("amount", "")),
    2: ("SELECT customer_id, status, amount, fee -- tidied\nFROM raw.orders", _MART.format("amount", "")),
    3: (_COALESCED.format("amount"), _MART.format("amount", "")),
    4: (_COALESCED.format("amount"), _MART.format("amount", "where status = 'paid'")),
}


def fill_store(path):
    """Each month's code is recorded on its first day. In May, `stg` fails."""
    reports = []
    for month, (stg, mart) in MONTHS.items():
        lineage = lineage_of({"stg": stg, "mart": mart, "ledger": "select sum(amount) as revenue from stg"})
        lineage = replace(
            lineage, datasets=(*lineage.datasets, Dataset(DatasetRef("mart"), owners=("team:sales",)))
        )
        reports.append(Report("test", "all", first_of(month), lineage, f"run-{month}", f"commit-{month}"))
    failed = Run("run-5", DatasetRef("stg"), "stg", Outcome.FAILURE, first_of(5), "disk full")
    reports.append(Report("test", "all", first_of(5), Lineage(runs=(failed,))))
    with open_store(str(path), create=True) as store, store.write() as connection:
        record(connection, reports)
    return path


def first_of(month):
    return datetime(2025, month, 1, 9, tzinfo=UTC)
