"""A real Airflow, in an environment of its own under .cache/."""

import json
import os
import subprocess
from contextlib import contextmanager
from pathlib import Path

from tests.environments import installed, started
from tests.postgres import free_port

PINS = Path(__file__).with_name("airflow.txt")
USER, PASSWORD = "reader", "only-for-this-test"
_ORDER = """
import json, sys
from airflow.dag_processing.dagbag import DagBag

bag = DagBag(sys.argv[1])
assert not bag.import_errors, bag.import_errors
tasks = [task for dag in bag.dags.values() for task in dag.tasks]
order = {f"{t.dag_id}.{t.task_id}": sorted(f"{t.dag_id}.{u}" for u in t.upstream_task_ids) for t in tasks}
with open(sys.argv[2], "w") as file:
    json.dump(order, file)
"""


class Airflow:
    """Its tasks, and dbt-ol under them, append their OpenLineage events to `events`."""

    def __init__(self, home, dags, variables):
        self.home, self.events = home, home / "events.jsonl"
        self._programs = installed(PINS)
        home.mkdir()
        (home / "passwords.json").write_text(json.dumps({USER: PASSWORD}))
        transport = {"type": "file", "log_file_path": str(self.events), "append": True}
        self._variables = {
            **os.environ,
            "AIRFLOW_HOME": str(home),
            "AIRFLOW__CORE__DAGS_FOLDER": str(dags),
            "AIRFLOW__CORE__LOAD_EXAMPLES": "false",
            "AIRFLOW__CORE__DAGBAG_IMPORT_TIMEOUT": "300",
            "AIRFLOW__CORE__SIMPLE_AUTH_MANAGER_USERS": f"{USER}:viewer",
            "AIRFLOW__CORE__SIMPLE_AUTH_MANAGER_PASSWORDS_FILE": str(home / "passwords.json"),
            "AIRFLOW__OPENLINEAGE__TRANSPORT": json.dumps(transport),
            "AIRFLOW__OPENLINEAGE__EXECUTION_TIMEOUT": "300",
            "OPENLINEAGE__TRANSPORT": json.dumps(transport),
            **variables,
        }
        self.run("db", "migrate")

    def run(self, *args):
        done = subprocess.run(
            [self._programs / "airflow", *args],
            env=self._variables,
            capture_output=True,
            text=True,
            check=False,
        )
        assert done.returncode == 0, done.stdout[-6000:] + done.stderr[-3000:]

    def order_in(self, folder):
        """What each task waits for, as Airflow finds by running the files."""
        result = self.home / "order.json"
        variables = {**self._variables, "PYTHONPATH": str(folder), "PYTHONDONTWRITEBYTECODE": "1"}
        subprocess.run(
            [self._programs / "python", "-P", "-c", _ORDER, folder, result], env=variables, check=True
        )
        return json.loads(result.read_text())

    @contextmanager
    def api(self):
        """The URL of its REST API, which USER may read with PASSWORD."""
        port = free_port()
        command = [self._programs / "airflow", "api-server", "-H", "127.0.0.1", "-p", str(port), "-w", "1"]
        url = f"http://127.0.0.1:{port}"
        with started(command, f"{url}/api/v2/version", self.home / "api.log", env=self._variables):
            yield url
