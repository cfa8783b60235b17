"""Against a stand-in that answers as Airflow's reference says. tests/estate reads a real Airflow 3."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, urlsplit

import pytest

from tests.connectors.airflow.scanning import Scan, write

DAG = """
    from airflow import DAG
    from airflow.providers.postgres.operators.postgres import PostgresOperator
    PostgresOperator(task_id="t", dag=DAG("d"), sql="INSERT INTO t (a) SELECT a FROM s")
"""
ROWS = [
    {
        "dag_id": "d",
        "task_id": task,
        "dag_run_id": f"r{day}",
        "state": state,
        "end_date": f"2025-01-0{day}T00:00:00Z",
    }
    for day, (task, state) in enumerate(
        [("t", "success"), ("made", "success"), ("t", "success"), ("t", "failed")], 1
    )
]


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        url, version = urlsplit(self.path), self.server.version
        if not url.path.startswith(f"/airflow/api/v{version}/"):
            return self.reply(404, {})
        if url.path.endswith("/version"):
            return self.reply(200, {})
        if self.headers["Authorization"] != {1: "Basic bWU6cmlnaHQ=", 2: "Bearer issued"}[version]:
            return self.reply(401, {})
        offset = int(parse_qs(url.query)["offset"][0])
        return self.reply(200, {"task_instances": ROWS[offset : offset + 3], "total_entries": len(ROWS)})

    def do_POST(self):
        given = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.reply(201 if given["password"] == "right" else 401, {"access_token": "issued"})

    def reply(self, status, body):
        self.send_response(status)
        self.end_headers()
        self.wfile.write(json.dumps(body).encode())

    def log_message(self, *_):
        pass


@pytest.fixture(params=[1, 2])
def scan(request, tmp_path, monkeypatch):
    server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    server.version = request.param
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    write(tmp_path, {"dags/d.py": DAG})

    def run(password):
        monkeypatch.setenv("AIRFLOW_PASSWORD", password)
        api = {"url": f"http://127.0.0.1:{server.server_port}/airflow", "username": "me"}
        return Scan(
            tmp_path,
            {"name": "af", "kind": "airflow", "path": "dags", "password": "${AIRFLOW_PASSWORD}", **api},
        )

    yield run
    server.shutdown()
    server.server_close()


def test_runs_come_from_every_page(scan):
    found = scan("right")
    assert {(run.dataset.name, run.id, run.outcome) for run in found.runs} == {
        ("t", "r3", "success"),
        ("t", "r4", "failure"),
    }
    assert any("not found in the DAG files: d.made" in warning for warning in found.warnings)


def test_a_refusal_is_named_and_the_lineage_stays(scan):
    scan("right")
    found = scan("mistaken")
    assert "refused the sign-in (401)" in found.errors[0]
    assert found.flows == {"s.a > t.a"}
