"""The short fault run. benchmarks/bench_faults.py is the long one."""

import copy
import os
from datetime import timedelta

import psycopg
import pytest

from tests.faults import judge
from tests.faults.harness import fault_run
from tests.faults.scene import Plan
from tests.faults.workload import JOB

pytestmark = pytest.mark.integration

PLAN = Plan(seed=int(os.environ.get("FAULTS_SEED", "1")), materializations=60, width=40, pace=1)


@pytest.fixture(scope="module")
def aftermath(tmp_path_factory):
    with fault_run(PLAN, tmp_path_factory.mktemp("faults")) as found:
        yield found


def test_nothing_is_lost_or_damaged(aftermath):
    assert len({strike.fault for strike in aftermath.scene.strikes}) == 11
    assert len(aftermath.graph["edges"]) > 3000
    assert {name: found[:5] for name, found in aftermath.findings().items() if found} == {}


def test_each_crash_repeats_one_batch_at_most(aftermath):
    """The killed code server and PostgreSQL each leave events that had arrived in the outbox."""
    assert 0 < aftermath.duplicated <= 100 * len(aftermath.scene.strikes)


@pytest.mark.parametrize("of_the_job", [True, False])
@pytest.mark.parametrize(
    "states",
    [{"START"}, {"COMPLETE"}, {"FAIL"}, {"START", "COMPLETE"}],
    ids=lambda states: "+".join(sorted(states)),
)
def test_a_lost_event_would_be_seen(aftermath, of_the_job, states):
    events = aftermath.events
    ending = "FAIL" if "FAIL" in states else "COMPLETE"
    run = next(
        each["run"]["runId"]
        for each in events
        if each["eventType"] == ending and (each["job"]["name"] == JOB) == of_the_job
    )
    left = [each for each in events if each["run"]["runId"] != run or each["eventType"] not in states]
    assert judge.lost_events(aftermath.log, left)


def test_a_fault_that_came_too_early_or_too_late_would_be_seen(aftermath):
    strike, log = aftermath.scene.strikes[0], aftermath.log
    moved = [strike._replace(at=at) for at in (log[0].at, log[-1].at + timedelta(hours=1))]
    assert judge.misses(log, moved) == moved


def test_a_wrong_edge_in_an_event_would_be_seen(aftermath):
    right = next(each for each in aftermath.events if each["eventType"] == "COMPLETE" and each["outputs"])
    wrong = copy.deepcopy(right)
    wrong["outputs"][0]["facets"]["columnLineage"]["fields"]["id"]["inputFields"][0]["field"] = "other"
    assert len(judge.lost_events(aftermath.log, [*aftermath.events, wrong])) == 1
    assert judge.stray_events(aftermath.log, [*aftermath.events, wrong])


def test_a_damaged_store_would_be_seen(aftermath):
    postgres = aftermath.scene.deployment.postgres
    with psycopg.connect(postgres.url("postgres"), autocommit=True) as admin:
        admin.execute(
            f"CREATE DATABASE damaged TEMPLATE {aftermath.store.rpartition('/')[2]} TABLESPACE pg_default"
        )
    store = postgres.url("damaged")
    with psycopg.connect(store) as admin:
        admin.execute("DELETE FROM lineage_runs; DELETE FROM lineage_now_definitions")
    graph = judge.graph_of(store)
    assert judge.damage(store)
    assert judge.unrecorded(aftermath.log, store)
    assert judge.unstored(graph, aftermath.scene.poster.acknowledged)
    assert judge.differences(graph, aftermath.undisturbed)
