"""Runs the real Dagster daemon."""

import os
import signal
import subprocess
import time
from contextlib import suppress

from dagster import DagsterInstance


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
        with self._log.open("a") as log:
            self._process = subprocess.Popen(self._command, stdout=log, stderr=log, start_new_session=True)

    def kill(self):
        """As a lost machine would: the daemon and its code servers, with no chance to clean up."""
        with suppress(ProcessLookupError):
            os.killpg(self._process.pid, signal.SIGKILL)
        self._process.wait()

    def wait_for(self, condition, seconds=400):
        deadline = time.monotonic() + seconds
        while not (found := condition()):
            assert time.monotonic() < deadline and self._process.poll() is None, self._log.read_text()[-6000:]
            time.sleep(0.2)
        return found


def make_due(instance, name):
    """Starts a schedule two days ago, so that the daemon fires its latest tick at once."""
    for state in instance.all_instigator_state():
        if state.instigator_name == name:
            data = state.instigator_data._replace(
                start_timestamp=time.time() - 2 * 86400, last_iteration_timestamp=None
            )
            instance.update_instigator_state(state.with_data(data))
            return True
    return False


def postgres_instance(home, url):
    home.mkdir()
    url = url.replace("postgresql://", "postgresql+psycopg2://")
    (home / "dagster.yaml").write_text(
        f"telemetry: {{enabled: false}}\nstorage: {{postgres: {{postgres_url: '{url}'}}}}\n"
    )
    os.environ["DAGSTER_HOME"] = str(home)
    return DagsterInstance.get()
