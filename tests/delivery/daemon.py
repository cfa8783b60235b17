"""Runs the real Dagster daemon."""

import os
import time
from pathlib import Path

from dagster import DagsterInstance
from dagster._core.remote_origin import RemoteInstigatorOrigin
from dagster._core.scheduler.instigation import (
    InstigatorState,
    InstigatorStatus,
    InstigatorType,
    ScheduleInstigatorData,
)

from deploy.processes import Process
from tests.delivery.ticks import origin_of


class Daemon(Process):
    """It ends, with its code servers, when the test's process does."""

    def __init__(self, home, workspace):
        patient = {**os.environ, "DAGSTER_GRPC_TIMEOUT_SECONDS": "600"}
        super().__init__(["dagster-daemon", "run", "-w", workspace], home / "daemon.log", Path.cwd(), patient)

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        self.kill()

    def wait_for(self, condition, seconds=900):
        deadline = time.monotonic() + seconds
        while not (found := condition()):
            assert time.monotonic() < deadline and not self.has_died(), self.log()[-6000:]
            time.sleep(0.2)
        return found


def start_schedule(instance, location, name, cron):
    """Turns it on as of two days ago, so that the daemon fires its latest tick at once.

    `dagster schedule start` would load the whole code location only to write this row.
    """
    origin = RemoteInstigatorOrigin(origin_of(location).repository_origin, name)
    data = ScheduleInstigatorData(cron, start_timestamp=time.time() - 2 * 86400)
    instance.add_instigator_state(
        InstigatorState(origin, InstigatorType.SCHEDULE, InstigatorStatus.RUNNING, data)
    )


def postgres_instance(home, url):
    home.mkdir()
    url = url.replace("postgresql://", "postgresql+psycopg2://")
    (home / "dagster.yaml").write_text(
        f"telemetry: {{enabled: false}}\nstorage: {{postgres: {{postgres_url: '{url}'}}}}\n"
    )
    os.environ["DAGSTER_HOME"] = str(home)
    return DagsterInstance.get()
