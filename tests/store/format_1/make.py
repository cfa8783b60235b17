"""Lets the real product live through a few months of `project/`, and writes all that it left to `kept/`.

    pip install time-machine && python -m tests.store.format_1.make

Never run it once format 1 is released: the sample stands for what users hold. A new format gets a new folder.
"""

import base64
import json
import os
import re
import shutil
import socket
import sqlite3
import tempfile
from contextlib import closing
from datetime import UTC, datetime
from pathlib import Path
from unittest import mock

import dagster as dg
import sqlalchemy as sa
import time_machine
from typer.testing import CliRunner

from lineage_assets import AiLineage
from lineage_assets.cli.main import app
from lineage_assets.orchestration import payload
from lineage_assets.store import migrate
from lineage_assets.store.database import open_store
from lineage_assets.sync.config import load_config
from lineage_assets.sync.current.refresh import refresh
from lineage_assets.sync.spread.shares import Share, parse_share
from tests.claude.mock_api import MockClaude
from tests.delivery.receiver import Receiver, isolated_environment
from tests.delivery.ticks import run, tick
from tests.server.serving import client_of
from tests.store.format_1.sample import HERE, KEPT, definitions, new_instance
from tests.sync.extraction.reader import answering, column

STORE, CONFIG = "lineage.db", Path("lineage.yaml")
WRITTEN = ("assets.json", "lineage-decisions.yaml", "lineage-signoffs.yaml")
FIRST_SALES = (
    "CREATE VIEW stg.sales AS SELECT id, customer_id, amount, fee FROM raw.orders WHERE status = 'paid';"
)


def lineage(*arguments):
    done = CliRunner().invoke(app, [*map(str, arguments), "--store", STORE], catch_exceptions=False)
    assert done.exit_code == 0, done.output
    return done.stdout


def harvest():
    with open_store(STORE, create=True) as store:
        refresh(store, load_config(CONFIG), ["warehouse", "wiki"])


def january():
    """The first scan."""
    Path("sql/staging.sql").write_text(FIRST_SALES)
    harvest()


def february():
    """A COALESCE arrives, and a column that is in use goes. The webhook refuses the notice of that."""
    shutil.copy(HERE / "project/sql/staging.sql", "sql")
    harvest()


def march():
    """Claude reads the dynamic SQL, and people decide and sign."""
    with MockClaude() as claude:
        os.environ.update(claude.env)
        total = column("raw.orders.amount", "mart.daily.total", "SUM(amount)", "AGGREGATION")
        claude.respond = answering({"sql/daily.sql": [total]})
        lineage("scan", "--claude")
    for item in json.loads(lineage("review", "--format", "json"))["items"]:
        if item["kind"] == "inferred_edge" or (item["kind"] == "likely_pii" and "email" in item["summary"]):
            lineage("review", "accept", item["id"])
    lineage("store", "alias", "raw.customer", "--apart")
    lineage("signoff", "mart.revenue", "--by", "controller@example.com", "--note", "First quarter")


def april():
    """Dagster runs. The receiver rejects the first event for good, and then stops taking the token."""
    with new_instance() as instance, Receiver() as receiver:
        os.environ["OPENLINEAGE_URL"] = receiver.url
        receiver.answer = lambda event: 400 if len(receiver.requests) == 1 else 401
        defs = definitions(STORE)
        with mock.patch.object(payload, "_LARGEST_PLAIN", 2000):  # So that a small one is compressed.
            ran = run(defs, instance)
        tick(defs, instance)
        stored = instance.get_run_by_id(ran.run_id)._replace(
            job_snapshot_id=None, execution_plan_snapshot_id=None
        )
        lines = [json.dumps(instance.run_storage.get_run_storage_id())]
        lines += map(dg.serialize_value, (stored, *instance.all_logs(ran.run_id)))
    (KEPT / "dagster.jsonl").write_text("\n".join(lines) + "\n")


def may():
    """Another system reports a failed run, an agent answers, and someone asks with an upload."""
    event = {
        "eventTime": "2025-05-10T11:00:00Z",
        "run": {"runId": "0196b9d6-3c00-7000-8000-000000000001"},
        "job": {"namespace": "etl", "name": "load_orders"},
        "inputs": [{"namespace": "s3://lake", "name": "orders.csv"}],
        "outputs": [{"namespace": "mssql://db:1433", "name": "raw.orders"}],
    }
    failed = {"eventTime": "2025-05-10T11:30:00Z", "run": {"runId": event["run"]["runId"][:-1] + "2"}}
    ai = AiLineage(STORE)
    assert ai.declare("helper", "agent", uses=["notes"], owners=["team-ai"], version="1")
    assert ai.index("notes", [{"id": "c1", "columns": ["mart.contacts.email"]}])
    assert ai.answer("helper", "a1", index="notes", chunks=["c1"], model="small")
    with client_of(Path(STORE)) as client:
        events = [event | {"eventType": "COMPLETE"}, event | failed | {"eventType": "FAIL"}]
        assert client.post("lineage/batch", json=events).json()["status"] == "success"
        own = f"conversations/{client.post('conversations', json={'title': 'Draft'}).json()['id']}"
        draft = "CREATE VIEW mart.draft AS SELECT total * 2 AS doubled FROM mart.revenue"
        client.post(f"{own}/uploads", files={"files": ("draft.sql", draft)}).raise_for_status()
        client.post(f"{own}/messages", json={"text": "Where does doubled come from?"}).raise_for_status()


def june():
    """Files are handed out, and a harvest stops after a worker has parsed its share."""
    harvest()
    lineage("export", "mart.revenue.total", "--rows", "-o", KEPT / "export.json")
    lineage("audit", "mart.revenue.total", "-o", KEPT / "evidence.html")
    Path("sql/late.sql").write_text("CREATE VIEW mart.late AS SELECT id FROM raw.orders")
    with open_store(STORE) as store:
        parse_share(store, load_config(CONFIG), ["warehouse"], Share("stopped", 0, 1))


def dump():
    tables = migrate.all_tables()
    for dialect in ("sqlite", "postgresql"):
        (KEPT / f"{dialect}.sql").write_text("".join(schema_for(dialect, tables)))
    with closing(sqlite3.connect(STORE)) as store, (KEPT / "rows.jsonl").open("w") as out:
        store.row_factory = sqlite3.Row
        for table in (migrate._version, *tables.sorted_tables):
            for row in store.execute(f"SELECT * FROM {table.name}"):
                out.write(json.dumps([table.name, {c.name: plain(row[c.name], c) for c in table.c}]) + "\n")
    for name in WRITTEN:
        shutil.copy(name, KEPT / "project")


def schema_for(dialect, tables):
    statements = []
    engine = sa.create_mock_engine(f"{dialect}://", lambda one, *_, **__: statements.append(one))
    migrate._version.create(engine, checkfirst=False)
    tables.create_all(engine, checkfirst=False)
    texts = (" ".join(str(one.compile(dialect=engine.dialect)).split()) + ";\n" for one in statements)
    return sorted(texts, key=lambda text: (not text.startswith("CREATE TABLE"), text))


def plain(value, column):
    if isinstance(value, bytes):
        return {"base64": base64.b64encode(value).decode()}
    return bool(value) if isinstance(column.type, sa.Boolean) else value


def main():
    shutil.rmtree(KEPT, ignore_errors=True)
    (KEPT / "project").mkdir(parents=True)
    with tempfile.TemporaryDirectory() as folder, isolated_environment(folder), Receiver() as hook:
        shutil.copytree(HERE / "project", folder, dirs_exist_ok=True)
        hook.answer = lambda notice: 503
        os.environ.update(SHOP_HOOK=hook.url, LOGNAME="steward", USER="steward")
        for month, step in enumerate((january, february, march, april, may, june), 1):
            with time_machine.travel(datetime(2025, month, 10, 12, tzinfo=UTC)):
                step()
        dump()
    for file in KEPT.rglob("*.*"):
        file.write_text(file.read_text().replace(folder, "/srv/shop"))  # No hash covers it.
        for private in (tempfile.gettempdir(), str(HERE.parents[2]), socket.gethostname()):
            found = re.search(rf"(?<![\w+:-]){re.escape(private)}(?![\w+-])", file.read_text())
            assert not found, f"{file} names {private}"


if __name__ == "__main__":
    main()
