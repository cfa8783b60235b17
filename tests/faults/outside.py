"""What reaches the store from outside Dagster: events that are posted to the server, and scans."""

import subprocess
import sys

import httpx

LINEAGE = (sys.executable, "-m", "lineage_assets.cli")
_SCRIPTS = 120


def posted_event(number):
    source = {"namespace": "postgres://db:5432", "name": f"shop.inbox.t{number % 7}"}
    fields = {"total": {"inputFields": [{**source, "field": f"amount_{number}"}]}}
    output = {**source, "name": f"shop.posted.t{number}", "facets": {"columnLineage": {"fields": fields}}}
    return {
        "eventType": "COMPLETE",
        "eventTime": "2025-03-01T00:00:00Z",
        "run": {"runId": f"00000000-0000-7000-8000-{number:012}"},
        "job": {"namespace": "airflow", "name": f"load_{number}"},
        "inputs": [source],
        "outputs": [output],
    }


class Poster:
    """Sends an event until the server acknowledges it, and then never again."""

    def __init__(self, url):
        self._client = httpx.Client(
            base_url=url, timeout=300, trust_env=False, headers={"Connection": "close"}
        )
        self.acknowledged = 0
        self.cut_off = 0
        """Requests that the server had accepted when it died."""
        self.hurried = False

    def post(self):
        """Whether the event was acknowledged."""
        try:
            reply = self._client.post("/api/v1/lineage", json=posted_event(self.acknowledged))
        except httpx.TransportError as error:
            self.cut_off += not isinstance(error, httpx.ConnectError)
            return False
        assert reply.status_code in (200, 503), f"{reply.status_code}: {reply.text}"
        self.acknowledged += reply.is_success
        return reply.is_success


class Scripts:
    """A folder of SQL, all of which changes with each `edit`."""

    def __init__(self, folder):
        self.folder, self._version = folder, 0
        folder.mkdir()
        self.edit()

    def edit(self):
        self._version += 1
        columns = ", ".join(f"c{number + self._version} * 2 AS d{number}" for number in range(20))
        for number in range(_SCRIPTS):
            text = f"CREATE TABLE report.r{number} AS SELECT {columns} FROM lake.l{number % 5}"
            (self.folder / f"r{number}.sql").write_text(text)

    def command(self, store):
        return [*LINEAGE, "scan", self.folder, "--store", store]

    def scan(self, store):
        done = subprocess.run(self.command(store), capture_output=True, text=True, check=False)
        assert done.returncode == 0, done.stderr
