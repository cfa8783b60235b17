"""One real use of each extra. Each function is given an Installation, and pytest's `getfixturevalue`."""

import json
import re
import shutil
import socket
import time
from contextlib import ExitStack
from pathlib import Path

import anyio
import httpx
import pyarrow
import pyarrow.parquet
from confluent_kafka import Producer
from mcp import Client, StdioServerParameters

from deploy.processes import Process, free_port, is_listening
from tests.delivery.receiver import Receiver
from tests.demo.running import run_demo
from tests.environments import started
from tests.sync.extraction import reader

BILLS = (
    "CREATE TABLE shop.fees (fee int, tax int);\n"
    "CREATE VIEW shop.bills AS SELECT fee + tax AS due FROM shop.fees;"
)


def core(installed, fixture):
    installed.write("bills.sql", BILLS)
    installed.lineage("scan", "bills.sql")
    assert installed.origins("bills.due") == ["fee", "tax"]
    _run_the_pipeline(installed)


def without_extras(installed, fixture):
    """Nothing listens on the port, and while it is held nothing else can."""
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        address = "{}:{}".format(*held.getsockname())
        _write_parquet(installed)
        installed.write("etl/daily.sql", reader.TABLES + reader.DYNAMIC)
        sources = [
            {"name": "topic", "kind": "openlineage", "brokers": address, "topic": "lineage"},
            {"name": "database", "kind": "warehouse", "url": f"postgresql://{address}/shop"},
            {"name": "etl", "kind": "sql", "path": "etl", "dialect": "tsql"},
            {"name": "file", "kind": "files", "path": "fees.parquet"},
        ]
        installed.write("lineage.yaml", json.dumps({"sources": sources}))
        fixture("mock_claude")
        for extra, code, *arguments in [
            ("server", 2, "serve", "--port", "0"),
            ("server", 2, "mcp"),
            ("demo", 2, "demo", "--no-serve"),
            ("postgres", 2, "status", "--store", f"postgresql://{address}/shop"),
            ("postgres", 2, "scan", "--source", "database"),
            ("kafka", 2, "scan", "--source", "topic"),
            ("parquet", 0, "scan", "--source", "file"),
            ("claude", 2, "scan", "--source", "etl", "--claude"),
        ]:
            said = installed.lineage(*arguments, code=code).stderr
            assert f"Run: uv pip install 'lineage-assets[{extra}] @ " in said
            assert "Traceback" not in said


def celery(installed, fixture):
    port, home = free_port(), installed.folder / "home"
    url = fixture("postgres").new_database()
    storage = {"postgres": {"postgres_url": url.replace("postgresql://", "postgresql+psycopg2://")}}
    installed.write("home/dagster.yaml", json.dumps({"storage": storage}))
    broker = f"redis://127.0.0.1:{port}/0"
    variables = {"CELERY_BROKER_URL": broker, "CELERY_RESULT_BACKEND": broker, "LINEAGE_STORE": url}
    commands = {
        "redis": [shutil.which("redis-server"), "--bind", "127.0.0.1", "--port", port, "--save", ""],
        "worker": [installed.python, *"-m celery -A dagster_celery.app worker -c 1 -l INFO".split()],
    }
    env = installed.environment(DAGSTER_HOME=str(home), **variables)
    with ExitStack() as stack:
        for name, command in commands.items():
            process = Process(command, home / f"{name}.log", installed.folder, env)
            stack.callback(process.kill)
            process.start()
            deadline = time.monotonic() + 300
            while not is_listening(port):
                assert not process.has_died() and time.monotonic() < deadline, process.log()
                time.sleep(0.1)
        _run_the_pipeline(installed, **variables)
        assert process.log().count("received") == 2


def claude(installed, fixture):
    fixture("mock_claude").respond = reader.answering({"etl/daily.sql": [reader.TOTAL]})
    installed.write("etl/tables.sql", reader.TABLES)
    installed.write("etl/daily.sql", reader.DYNAMIC)
    report = installed.answer("scan", "etl", "--dialect", "tsql", "--claude")
    assert report["claude"]["inferred_edges"] == 1
    installed.run(installed.python, "-c", "import boto3, anthropic; anthropic.AnthropicBedrockMantle")


def demo(installed, fixture):
    before, home = installed.files(), installed.folder / "home"
    options = ("--no-serve", "--home", home, "--format", "json")
    done = run_demo(installed.folder, *options, python=installed.python, env=installed.environment())
    report = json.loads(done.stdout)
    assert report["assets"] >= 28
    assert len((home / "openlineage.jsonl").read_text().splitlines()) == report["events"]["sent"]
    assert report["events"]["sent"] >= 2 * report["assets"]
    assert report["trace"]["gaps"] == []
    assert "unit_price_cents" in {origin["column"] for origin in report["trace"]["origins"]}
    assert installed.files() == before
    assert [path.name for path in installed.folder.iterdir()] == ["home"]


def kafka(installed, fixture):
    producer = Producer({"test.mock.num.brokers": 1})
    (broker,) = producer.list_topics(timeout=60).brokers.values()
    query = "INSERT INTO shop.bills (due) SELECT fee + tax FROM shop.fees"
    event = {
        "eventType": "COMPLETE",
        "eventTime": "2026-01-01T00:00:00Z",
        "run": {"runId": "0b0c5c1e-8f0a-4c57-9c55-3a1d6a1f7e11"},
        "job": {"namespace": "etl", "name": "bill", "facets": {"sql": {"query": query}}},
        "inputs": [{"namespace": "postgres://db:5432", "name": "shop.fees"}],
        "outputs": [{"namespace": "postgres://db:5432", "name": "shop.bills"}],
    }
    producer.produce("lineage", json.dumps(event))
    assert producer.flush(60) == 0
    source = {"name": "live", "kind": "openlineage", "brokers": f"{broker.host}:{broker.port}"}
    installed.write("lineage.yaml", json.dumps({"sources": [{**source, "topic": "lineage"}]}))
    installed.lineage("scan")
    assert installed.origins("bills.due") == ["fee", "tax"]


def parquet(installed, fixture):
    _write_parquet(installed)
    installed.write("lineage.yaml", "sources: [{name: file, kind: files, path: fees.parquet}]")
    installed.lineage("scan")
    (dataset,) = installed.answer("export")["datasets"]
    assert [column["name"] for column in dataset["columns"]] == ["fee", "tax"]


def postgres(installed, fixture):
    import psycopg

    warehouse, store = (fixture("postgres").new_database() for _ in range(2))
    with psycopg.connect(warehouse) as connection:
        connection.execute(f"CREATE SCHEMA shop; {BILLS}")
    installed.write("lineage.yaml", "sources: [{name: db, kind: warehouse, url: '${WAREHOUSE}'}]")
    installed.lineage("scan", WAREHOUSE=warehouse, LINEAGE_STORE=store)
    assert installed.origins("bills.due", LINEAGE_STORE=store) == ["fee", "tax"]


def server(installed, fixture):
    installed.write("bills.sql", BILLS)
    installed.lineage("scan", "bills.sql")
    port, env = free_port(), installed.environment()
    url, command = f"http://127.0.0.1:{port}", [installed.command, "serve", "--port", port]
    with (
        started(command, f"{url}/api/v1/health", installed.folder / "server.log", env, installed.folder),
        httpx.Client(base_url=url, trust_env=False, timeout=120) as client,
    ):
        loaded = re.findall(r'(?:src|href)="([^"]+)"', client.get("/").text)
        assert {Path(name).suffix for name in loaded} >= {".js", ".css"}
        for path in (*loaded, "/metrics", "/api/v1/openapi.json"):
            client.get(path).raise_for_status()
        origins = client.get("/api/v1/trace?name=bills.due").json()["origins"]
        assert sorted(origin["column"] for origin in origins) == ["fee", "tax"]

    async def trace():
        mcp = StdioServerParameters(
            command=str(installed.command), args=["mcp"], cwd=installed.folder, env=env
        )
        async with Client(mcp) as client:
            return json.loads((await client.call_tool("trace", {"name": "bills.due"})).content[0].text)

    assert sorted(anyio.run(trace)["origins"]) == ["shop.fees.fee", "shop.fees.tax"]


def every_module(installed, fixture):
    walk = "pkgutil.walk_packages(lineage_assets.__path__, 'lineage_assets.')"
    # Importing these would run a command, a migration, or dbt.
    runs = "('__main__', 'migrations', '.demo.')"
    program = (
        "import importlib, pkgutil, lineage_assets\n"
        f"names = [m.name for m in {walk} if not any(r in m.name for r in {runs})]\n"
        "print(len(list(map(importlib.import_module, names))))"
    )
    assert int(installed.run(installed.python, "-c", program).stdout) > 300


def _write_parquet(installed):
    pyarrow.parquet.write_table(pyarrow.table({"fee": [5], "tax": [1]}), installed.folder / "fees.parquet")


def _run_the_pipeline(installed, **variables):
    shutil.copy(Path(__file__).with_name("pipeline.py"), installed.folder)
    (installed.folder / "home").mkdir(exist_ok=True)
    variables["DAGSTER_HOME"] = str(installed.folder / "home")
    with Receiver() as receiver:
        installed.run(installed.python, "pipeline.py", OPENLINEAGE_URL=receiver.url, **variables)
    (done,) = [e for e in receiver.events if (e["job"]["name"], e["eventType"]) == ("bills", "COMPLETE")]
    (source,) = done["outputs"][0]["facets"]["columnLineage"]["fields"]["due"]["inputFields"]
    assert source["field"] == "fee"
    (hop,) = installed.answer("trace", "bills.due", **variables)["hops"]
    assert hop["source"]["column"] == "fee"
