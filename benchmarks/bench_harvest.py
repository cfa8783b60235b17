"""The first harvest of a generated estate on two Celery workers, beside one `lineage scan` of it.

It needs PostgreSQL and Redis, and fails unless both record the same graph, with the same history.
"""

import argparse
import sys
import tempfile
from collections import Counter
from pathlib import Path

import dagster as dg

from benchmarks.estate import write_estate
from benchmarks.scale.metering import run
from deploy.local import Deployment
from deploy.postgres import Postgres
from lineage_assets.orchestration.harvest.names import HARVEST, JOB
from tests.deployment.graphs import held, rows_staged
from tests.faults.faults import lose_worker

_CODE = Path(__file__).with_name("scale") / "location.py"
_PATIENCE_SECONDS = 3600


def harvest(deployment: Deployment, instance: dg.DagsterInstance, kill: bool) -> float:
    """The sensor starts it. Gives the seconds that the run took."""
    (started,) = deployment.wait_for(lambda: instance.get_runs(dg.RunsFilter(job_name=JOB)))
    run_id = started.run_id
    if kill:
        deployment.wait_for(lambda: rows_staged(deployment.store_url), _PATIENCE_SECONDS)
        lose_worker(deployment, "worker-1")
    deployment.wait_for(lambda: instance.get_run_by_id(run_id).is_finished, _PATIENCE_SECONDS)
    record = instance.get_run_record_by_id(run_id)
    assert record.dagster_run.is_success, deployment.log("code")[-3000:]
    events = [entry.dagster_event for entry in instance.all_logs(run_id) if entry.dagster_event]
    starts = Counter(event.step_key for event in events if event.is_step_start)
    for step in instance.get_run_step_stats(run_id):
        seconds, name = step.end_time - step.start_time, step.step_key.removeprefix(f"{HARVEST}.{HARVEST}_")
        print(f"{name:20}{seconds:7.1f} s, begun {starts[step.step_key]} times")
    return record.end_time - record.start_time


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--models", type=int, default=10000)
    parser.add_argument("--kill", action="store_true", help="kill -9 a whole worker while it parses")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder, Postgres() as postgres:
        estate, alone = Path(folder, "estate"), postgres.new_database()
        write_estate(estate, options.models)
        env = {"ESTATE_CONFIG": str(estate / "lineage.yaml")}
        with (
            Deployment(Path(folder, "deployment"), _CODE, env=env, postgres=postgres, server=False) as site,
            site.instance() as instance,
        ):
            seconds = harvest(site, instance, options.kill)
        scan, _ = run(("lineage_assets.cli", "scan", "--store", alone), estate)
        is_same = held(site.store_url) == held(alone)
    print(f"The harvest took {seconds:.0f} s, {seconds / scan.seconds:.2f} times one scan.")
    print("The graph and its history are", "the same." if is_same else "NOT the same.")
    return 0 if is_same else 1


if __name__ == "__main__":
    sys.exit(main())
