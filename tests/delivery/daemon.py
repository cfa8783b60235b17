"""Runs the real Dagster daemon."""

import os
import signal
import subprocess
import time
from contextlib import suppress

from dagster import DagsterInstance
from dagster._core.remote_origin import RemoteInstigatorOrigin
from dagster._core.scheduler.instigation import (
    InstigatorState,
    InstigatorStatus,
    InstigatorType,
    ScheduleInstigatorData,
)

from tests.delivery.ticks import origin_of


class Daemon:
    def __init__(self, home, workspace):
        self._command = ["dagster-daemon", "run", "-w", str(workspace)]
        self._log = home / "daemon.log"
        self._process = None

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        self.kill()

    def start(self):
        patient = {**os.environ, "DAGSTER_GRPC_TIMEOUT_SECONDS": "600"}
        with self._log.open("a") as log:
            self._process = subprocess.Popen(
                self._command, stdout=log, stderr=log, env=patient, start_new_session=True
            )

    def kill(self):
        """As a lost machine would: the daemon and its code servers, with no chance to clean up."""
        with suppress(ProcessLookupError):
            os.killpg(self._process.pid, signal.SIGKILL)
        self._process.wait()

    def wait_for(self, condition, seconds=900):
        deadline = time.monotonic() + seconds
        while not (found := condition()):
            assert time.monotonic() < deadline and self._process.poll() is None, self._log.read_text()[-6000:]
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
