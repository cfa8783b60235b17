from datetime import timedelta

import pytest

from lineage_assets.analysis.status import status
from lineage_assets.model.dataset import CheckResult, Dataset, Outcome, Run
from lineage_assets.model.names import ColumnRef, DatasetRef
from tests.analysis.graphs import NOW, graph_of

MODELS = {
    "stg": "select id from raw.orders",
    "mart": "select id from stg",
    "report": "select count(*) as n from mart",
    "other": "select id from raw.customers",
}
STG = DatasetRef("stg")
DOWNSTREAM = {"mart": "stale", "report": "stale"}


def run(outcome, hours_ago, partition=None, job="stg"):
    return Run(
        f"run-{hours_ago}", STG, job, Outcome(outcome), NOW - timedelta(hours=hours_ago), partition=partition
    )


def states(subject=None, **more):
    found = status(graph_of(MODELS, **more), NOW, subject and ColumnRef(DatasetRef(subject))).to_dict()
    return {item["dataset"]: item["state"] for item in (*found["stale"], *found["problems"])}


@pytest.mark.parametrize(
    ("runs", "is_broken"),
    [
        ([run("success", 3), run("failure", 2)], True),
        ([run("failure", 2), run("skipped", 1)], True),
        ([run("failure", 2), run("success", 1)], False),
        ([run("failure", 2, "monday"), run("success", 1, "tuesday")], True),
        ([run("failure", 2, "monday"), run("success", 1, "monday")], False),
        ([run("failure", 2), run("success", 1, job="another")], True),
        ([run("failure", 2, job=None), run("success", 1)], False),
    ],
)
def test_a_failed_run_holds_until_it_is_rebuilt(runs, is_broken):
    assert states(runs=tuple(runs)) == ({"stg": "broken", **DOWNSTREAM} if is_broken else {})


def test_a_missed_sla():
    sla = (Dataset(STG, max_age=timedelta(hours=2)),)
    assert states(datasets=sla, runs=(run("success", 3),)) == {"stg": "late", **DOWNSTREAM}
    assert states(datasets=sla, runs=(run("success", 1),)) == {}
    assert states(datasets=sla) == {"stg": "unknown"}


def test_a_failed_check_spreads_and_a_warning_does_not():
    failed, warned = (
        (CheckResult("unique", STG, outcome, NOW),) for outcome in (Outcome.FAILURE, Outcome.WARNING)
    )
    assert states(checks=failed) == {"stg": "failed_check", **DOWNSTREAM}
    assert states(checks=warned) == {"stg": "warning"}


def test_a_name_limits_it_to_what_feeds_that():
    assert states("mart", runs=(run("failure", 1),)) == {"stg": "broken", "mart": "stale"}
    assert states("other", runs=(run("failure", 1),)) == {}
