"""data-rentgen, which reads OpenLineage events from Kafka into PostgreSQL and answers over REST."""

import json
import os
import subprocess
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from pathlib import Path

import httpx

from tests.environments import installed, started
from tests.postgres import free_port

PINS = Path(__file__).with_name("rentgen.txt")
TOPIC = "input.runs"


class Rentgen:
    def __init__(self, client, since, log):
        self._client, self._since, self.log = client, since.isoformat(), log

    def runs(self):
        return [each["data"] for each in self._all("runs", since=self._since)]

    def datasets(self):
        return [each["data"] for each in self._all("datasets")]

    def lineage(self, dataset):
        """What leads into a dataset."""
        return self._get(
            "datasets/lineage",
            start_node_id=dataset["id"],
            since=self._since,
            direction="UPSTREAM",
            depth=2,  # The first step leads to the run, and the second to its inputs.
            granularity="RUN",
            include_column_lineage=True,
        )

    def _all(self, path, **query):
        page = 1
        while page:
            found = self._get(path, page=page, page_size=50, **query)
            yield from found["items"]
            page = found["meta"]["next_page"]

    def _get(self, path, **query):
        reply = self._client.get(path, params=query)
        assert reply.is_success, reply.text
        return reply.json()


@contextmanager
def running(database, broker, folder):
    python = installed(PINS, python="3.12") / "python"
    since, ports = datetime.now(UTC) - timedelta(days=2), (free_port(), free_port())
    (folder / "config.yml").write_text(json.dumps(_settings(database, broker)))
    options = {"cwd": folder, "env": {**os.environ, "NO_PROXY": "127.0.0.1"}}
    for step in (
        ["data_rentgen.db.migrations", "upgrade", "head"],
        ["data_rentgen.db.scripts.create_partitions", "--start", since.date().replace(day=1).isoformat()],
    ):
        done = subprocess.run([python, "-m", *step], capture_output=True, text=True, check=False, **options)
        assert done.returncode == 0, done.stderr

    def part(name, port):
        command = [python, "-m", f"data_rentgen.{name}", "--host", "127.0.0.1", "--port", str(port)]
        health = f"http://127.0.0.1:{port}/monitoring/ping"
        return started(command, health, folder / f"{name}.log", **options)

    with (
        part("server", ports[0]),
        part("consumer", ports[1]),
        httpx.Client(base_url=f"http://127.0.0.1:{ports[0]}/v1", timeout=300, trust_env=False) as client,
    ):
        token = client.post("auth/token", data={"username": "reader", "password": "any"}).json()
        client.headers["Authorization"] = f"Bearer {token['access_token']}"
        yield Rentgen(client, since, folder / "consumer.log")


def _settings(database, broker):
    return {
        "database": {"url": database.replace("postgresql://postgres", "postgresql+asyncpg://postgres:any")},
        "kafka": {"bootstrap_servers": [broker]},
        # The broker drops a consumer that misses its heartbeats, as one on a busy machine may.
        "consumer": {"auto_offset_reset": "earliest", "group_id": None},
        "server": {"static_files": {"enabled": False}},
        "auth": {"access_token": {"secret_key": "x" * 32}, "personal_tokens": {"enabled": False}},
    }
