"""Each fault is planted, found, and mended as the doctor says."""

import json
import os
import re
import shlex
import shutil
import socket
import sqlite3
import subprocess
import sys
import time
from contextlib import closing
from pathlib import Path
from types import SimpleNamespace

import httpx
import psycopg
import pytest
import yaml

from lineage_assets.model.delivery import Message
from lineage_assets.store import health, outbox
from lineage_assets.store.database import open_store
from lineage_assets.sync.deliver import deliver_openlineage
from lineage_assets.sync.kinds import KINDS
from tests.operating.commands import cli
from tests.server.serving import TOKENS, WRITER

SECRET = "s3cret-0123456789"
QUEUE = outbox.Queue("openlineage", "shop@1")


@pytest.fixture(autouse=True)
def here(unconfigured, tmp_path):
    os.environ.update(LINEAGE_STORE=str(tmp_path / "lineage.db"), XDG_CACHE_HOME=str(tmp_path / "cache"))
    return tmp_path


def doctor(*arguments):
    """The checks that did not pass."""
    code, out = cli("doctor", "--format", "json", "--timeout", 600, *arguments)
    assert SECRET not in out
    found = [one for one in json.loads(out)["checks"] if one["verdict"] in ("fail", "unknown")]
    assert all(one["fix"] for one in found)
    assert code == (1 if any(one["verdict"] == "fail" for one in found) else 3 if found else 0)
    return found


def finds(part, message, fix, verdict="fail"):
    (found,) = doctor("--only", part)
    assert (found["verdict"], message in found["message"], fix in found["fix"]) == (verdict, True, True), (
        found
    )
    return found


def follow(found, words):
    """Runs the command in the fix that holds these words."""
    (command,) = [shlex.split(one) for one in re.findall("`(.*?)`", found["fix"]) if words in one]
    assert (cli(*command[1:])[0] if command[0] == "lineage" else subprocess.run(command).returncode) == 0


def is_well(part):
    assert doctor("--only", part) == []


def write(name, text):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_text(text)


def listing(**source):
    write("lineage.yaml", yaml.safe_dump({"sources": [{"name": "it", **source}]}))


def contents(folder):
    return {file: file.read_bytes() for file in folder.rglob("*") if file.is_file()}


def test_a_newcomer_is_told_to_scan_and_nothing_is_changed(here):
    write("etl/a.sql", "create table a as select x from b")
    listing(kind="sql", path="etl")
    before = contents(here)
    code, out = cli("doctor", "--timeout", 600)
    assert code == 1 and contents(here) == before
    assert "  fail     store: There is no store at" in out
    follow(finds("store", "no store", "lineage scan"), "scan")
    before = contents(here)
    assert doctor() == [] and contents(here) == before


@pytest.mark.parametrize("arguments", [("--config", "nowhere.yaml"), ("--source", "it"), ("--only", "x")])
def test_bad_usage(arguments):
    assert cli("doctor", *arguments) == (2, "")


def test_every_file_is_checked_though_another_is_broken():
    listing(kind="sql", pth="etl", dialect="klingon")
    write("lineage-policy.yaml", "rules: 3")
    write("lineage-decisions.yaml", "<<<<<<< HEAD\ndecisions: [")
    write("lineage-signoffs.yaml", "signoffs:\n  - dataset: a\n    by: b\n    hash: c")
    found = doctor()
    assert [one["subject"] for one in found] == [
        *("lineage.yaml", "lineage.yaml", "lineage-policy.yaml", "lineage-decisions.yaml"),
        *("lineage-signoffs.yaml", "store", "sources"),
    ]
    assert all(re.match(r"lineage.*yaml:\d", one["message"]) for one in found[:5])
    for file in Path().glob("lineage-*.yaml"):
        file.unlink()
    write(
        "lineage.yaml", "sources: []\nclaude: {api_key: '${OFF}'}\nnotify: {fallback: {webhook: '${HOOK}'}}"
    )
    finds("config", "HOOK is not set", "Set HOOK")
    os.environ["HOOK"] = f"http://127.0.0.1:1/{SECRET}"
    is_well("config")


def test_faults_of_a_sqlite_store(here, monkeypatch):
    file = here / "lineage.db"
    file.write_text("not a database, " * 100)
    finds("store", "corrupt", "Restore a backup")
    file.unlink()
    open_store(create=True).close()
    with closing(sqlite3.connect(file, isolation_level=None)) as database:
        database.execute("PRAGMA journal_mode = DELETE")
    assert "PRAGMA journal_mode = WAL" in finds("store", "no write-ahead log", "sqlite3")["fix"]
    with closing(sqlite3.connect(file, isolation_level=None)) as database:
        database.execute("PRAGMA journal_mode = WAL")
        database.execute("UPDATE lineage_version SET version_num = '99'")
        finds("store", "format 99", "Upgrade lineage-assets")
        database.execute("UPDATE lineage_version SET version_num = '1'")
        database.execute("ALTER TABLE lineage_runs RENAME TO lost")
        finds("store", "lacks the tables lineage_runs", "Restore")
        database.execute("ALTER TABLE lost RENAME TO lineage_runs")
        database.execute("BEGIN IMMEDIATE")
        os.environ["LINEAGE_STORE"] = f"sqlite:///{file}?timeout=0"
        finds("store", "is locked", "Try again")
    with monkeypatch.context() as full:
        full.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=10**6))
        finds("store", "1 MB are free", "Free some space")
    is_well("store")


def test_the_advice_names_the_key_and_the_file_that_hold_the_setting():
    listing(kind="warehouse", url="duckdb:///gone.duckdb")
    finds("sources", "gone.duckdb does not exist", "Correct `url`")
    assert "dotenv run" not in cli("doctor", "--only", "openlineage")[1]
    write(".env", "OPENLINEAGE_URL=http://localhost:5000")
    assert "dotenv run -- lineage doctor" in cli("doctor", "--only", "openlineage")[1]


def test_a_dead_sensor_and_one_that_is_behind():
    with open_store(create=True) as store, store.write() as connection:
        health.save_heartbeat(
            connection, "old shop@1", health.Heartbeat(time.time() - 9000, time.time() - 9000)
        )
    follow(finds("store", "ended 2 hours ago", "Start Dagster's daemon"), "forget")
    is_well("store")
    with open_store() as store, store.write() as connection:
        health.save_heartbeat(connection, "shop@1", health.Heartbeat(time.time(), time.time() - 9000))
    finds("store", "2 hours behind", "catch up")


def test_an_outbox_that_is_held_or_has_parked_events(receiver):
    event = {"eventTime": "2026-01-01T00:00:00Z", "producer": "p", "schemaURL": "s#/DatasetEvent"}
    body = json.dumps({**event, "dataset": {"namespace": "n", "name": "d"}})
    url = os.environ.pop("OPENLINEAGE_URL")
    with open_store(create=True) as store:
        with store.write() as connection:
            outbox.enqueue(connection, QUEUE, [Message("a", "a", body)], time.time())
        deliver_openlineage(store, QUEUE, 600)
        is_well("store")  # Nobody has asked for OpenLineage.
        os.environ["OPENLINEAGE_URL"] = url
        finds("store", "No OpenLineage endpoint", "code location's environment")
        receiver.answer = lambda event: 401
        deliver_openlineage(store, QUEUE, 600)
        held = finds("store", "credentials were refused", "outbox send")
        receiver.answer = lambda event: 422
        deliver_openlineage(store, QUEUE, 600)
    receiver.answer = lambda event: 201
    follow(finds("store", "parked: 1", "retry"), "retry")
    follow(held, "send")
    is_well("store")
    assert len(receiver.events) == 1


@pytest.mark.parametrize("kind", sorted(KINDS.keys() - {"warehouse"}))
def test_a_missing_path_in_each_kind(kind):
    listing(kind=kind, path="nowhere")
    finds("sources", "nowhere does not exist", "Correct `path` at lineage.yaml:")


def test_the_demos_sources_give_no_false_alarm(here):
    shutil.copytree(
        Path(__file__).parents[2] / "lineage_assets" / "demo" / "estate", here, dirs_exist_ok=True
    )
    _, out = cli("doctor", "--only", "sources", "--format", "json", "--timeout", 600)
    verdicts = [one["verdict"] for one in json.loads(out)["checks"]]
    assert verdicts == ["pass"] * len(yaml.safe_load(Path("lineage.yaml").read_text())["sources"])


def test_dbt_artifacts_that_are_missing_uncompiled_or_stale():
    def manifest(**compiled):
        node = {
            "resource_type": "model",
            "name": "a",
            "package_name": "p",
            "original_file_path": "models/a.sql",
        }
        node |= {"database": "d", "schema": "s", "raw_code": Path("p/models/a.sql").read_text(), **compiled}
        metadata = {"adapter_type": "duckdb", "project_name": "p"}
        write("p/target/manifest.json", json.dumps({"metadata": metadata, "nodes": {"model.p.a": node}}))

    write("p/dbt_project.yml", "name: p")
    write("p/models/a.sql", "select 1 as x")
    listing(kind="dbt", path="p", namespace="duckdb://d")
    finds(
        "sources",
        "holds no manifest.json",
        "`dbt compile` in the project, or give the source `compile: true`",
    )
    manifest()
    finds("sources", "no compiled SQL", "dbt compile")
    manifest(compiled_code="select 1 as x")
    is_well("sources")
    write("p/models/a.sql", "select 2 as y")
    finds("sources", "model.p.a changed after", "dbt compile")
    write("p/dbt_project.yml", "dbt would refuse this, were it run")
    listing(kind="dbt", path="p", compile=True)
    is_well("sources")


def test_a_missing_extra_and_a_broken_file(monkeypatch):
    write("landing/a.parquet", "not Parquet")
    write("landing/b.csv", "id,name\n1,x")
    listing(kind="files", path="landing")
    with monkeypatch.context() as without:
        without.setitem(sys.modules, "pyarrow", None)
        finds("sources", "needs the 'parquet' extra", "[parquet]")
    finds("sources", "not Parquet", "`exclude`")
    listing(kind="files", path="landing", exclude="*.parquet")
    is_well("sources")


def test_a_failed_scan_is_told_until_one_succeeds():
    write("etl/a.sql", "create table a as select x from b")
    listing(kind="sql", path="${FOLDER}", database="${BASE}.${FOLDER}")
    assert cli("scan")[0] == 2
    assert {one["fix"].split()[1] for one in doctor("--source", "it")} == {"BASE", "FOLDER"}
    os.environ.update(FOLDER="etl", BASE="b")
    follow(finds("sources", "last scan failed", "lineage scan --source it"), "scan")
    is_well("sources")


def test_a_repository_is_read_without_touching_the_cache(here):
    write("repository/a.sql", "select 1")
    identity = ["-c", "user.name=A", "-c", "user.email=a@example.com", "-c", "commit.gpgsign=false"]
    for command in (["init", "-q", "-b", "main"], ["add", "."], [*identity, "commit", "-qm", "a"]):
        subprocess.run(["git", *command], cwd="repository", check=True)
    listing(kind="sql", git=f"file://{here}/repository", revision="mian")
    finds("sources", "cannot fetch mian", "Correct `git` and `revision`")
    listing(kind="sql", git=f"file://{here}/repository", revision="main")
    is_well("sources")
    assert not (here / "cache").exists()


@pytest.mark.parametrize("database", ["sqlite", "duckdb"])
def test_a_missing_database_file_is_not_made(here, database):
    listing(kind="warehouse", url=f"{database}:///shop.db")
    finds("sources", "shop.db", "lineage.yaml:")
    assert not (here / "shop.db").exists()


def test_servers_that_are_down_are_each_told_without_their_secrets():
    write("dags/a.py", "import airflow")
    os.environ["PW"] = SECRET
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        address, login = f"127.0.0.1:{closed.getsockname()[1]}", {"username": "u", "password": "${PW}"}
        sources = [
            {"kind": "warehouse", "url": f"postgresql://u:${{PW}}@{address}/shop"},
            {"kind": "airflow", "path": "dags", "url": f"http://{address}", **login},
            {"kind": "kafka", "registry": f"http://{address}", **login},
            {"kind": "superset", "url": f"http://{address}", **login},
            {"kind": "sql", "git": f"http://u:${{PW}}@{address}/a.git"},
        ]
        write("lineage.yaml", yaml.safe_dump({"sources": [{"name": one["kind"], **one} for one in sources]}))
        os.environ.update(LINEAGE_STORE=f"postgresql://u:{SECRET}@{address}/x", OPENLINEAGE_API_KEY=SECRET)
        os.environ["OPENLINEAGE_URL"] = f"http://u:{SECRET}@{address}"
        found = doctor()
    expected = ["store", *(one["kind"] for one in sources), f"http://{address}/api/v1/lineage"]
    assert [(one["subject"], one["verdict"]) for one in found] == [(name, "fail") for name in expected]
    assert [one["fix"].split()[0] for one in found] == [*["Start"] * 5, "Correct", "Start"]


def test_a_server_that_never_answers_does_not_hold_up_the_rest():
    with socket.create_server(("127.0.0.1", 0)) as silent:
        listing(kind="kafka", registry=f"http://127.0.0.1:{silent.getsockname()[1]}")
        code, out = cli("doctor", "--source", "it", "--only", "openlineage", "--timeout", 1)
    assert code == 3 and "it: The check did not end within 1 s" in out and "\nopenlineage\n" in out


@pytest.fixture
def backend(tmp_path_factory):
    """Our own server, which is a real OpenLineage receiver."""
    from lineage_assets.server.running import in_background, listen, url_of
    from lineage_assets.server.service import Service
    from lineage_assets.server.settings import Settings
    from lineage_assets.sync.project import Project

    folder = tmp_path_factory.mktemp("backend")
    with (
        open_store(folder / "backend.db", create=True) as store,
        listen("127.0.0.1", 0) as listener,
        in_background(Service(store, Project(folder)), Settings(**TOKENS), listener),
    ):
        httpx.get(f"{url_of(listener)}/api/v1/health", timeout=600)  # It is up before the probe's 5 s begin.
        yield url_of(listener)


def test_an_endpoint_with_a_wrong_key_or_path(backend):
    os.environ.update(OPENLINEAGE_URL=f"{backend}/wrong", OPENLINEAGE_API_KEY=SECRET)
    finds("openlineage", "refused the credentials", "OPENLINEAGE_API_KEY")
    os.environ["OPENLINEAGE_API_KEY"] = WRITER
    finds("openlineage", "HTTP 404", "OPENLINEAGE_URL", "unknown")
    os.environ["OPENLINEAGE_URL"] = backend
    code, out = cli("doctor", "--only", "openlineage", "--timeout", 600)
    assert code == 0 and "No event was sent, so it is not verified" in out


def test_each_transport_is_checked_and_none_is_given_an_event(receiver):
    from confluent_kafka import Producer

    del os.environ["OPENLINEAGE_URL"]
    write("openlineage.yml", f"transport:\n  key: {SECRET}: x")
    finds("openlineage", "not valid YAML at line 2", "Correct openlineage.yml")
    cluster = Producer({"test.mock.num.brokers": 1, "log_level": 0})
    (broker,) = cluster.list_topics(timeout=60).brokers.values()
    brokers = f"{broker.host}:{broker.port}"
    transports = [
        {"type": "async_http", "url": receiver.url, "timeout": 600},
        {"type": "file", "log_file_path": "logs/events.jsonl", "append": True},
        {"type": "kafka", "topic": "events", "config": {"bootstrap.servers": brokers}},
    ]
    write("openlineage.yml", yaml.safe_dump({"transport": {"type": "composite", "transports": transports}}))
    found = doctor("--only", "openlineage")
    assert [(one["subject"], one["verdict"], one["fix"].split()[0]) for one in found] == [
        ("logs/events.jsonl", "fail", "Create"),
        ("Kafka topic events", "unknown", "Create"),
    ]
    listing(kind="openlineage", brokers=brokers, topic="events")
    finds("sources", "has no topic events", "topic")
    Path("logs").mkdir()
    cluster.list_topics("events", timeout=60)
    assert doctor("--only", "openlineage", "--only", "sources") == []
    assert receiver.requests == [] and list(Path("logs").iterdir()) == []


@pytest.mark.integration
def test_postgresql_as_a_store_and_as_a_source(postgres):
    url = postgres.new_database()
    user = f"visitor_{url.rpartition('/')[2]}"
    os.environ["LINEAGE_STORE"] = visiting = url.replace("postgres@", f"{user}:{SECRET}@")
    finds("store", "does not exist", "user")
    with psycopg.connect(url, autocommit=True) as admin:
        admin.execute(f"CREATE ROLE {user} LOGIN")
        finds("store", "There is no store", "lineage scan")
        assert admin.execute("SELECT count(*) FROM pg_tables WHERE schemaname = 'public'").fetchone() == (0,)
        open_store(url, create=True).close()
        finds("store", "permission denied", "grant")
        admin.execute(f"GRANT SELECT ON ALL TABLES IN SCHEMA public TO {user}")
        admin.execute(finds("store", "may not write", "GRANT")["fix"].split("`")[1])
        is_well("store")
        admin.execute(f"ALTER ROLE {user} SET default_transaction_read_only = on")
        finds("store", "read-only", "primary")

        os.environ["URL"] = visiting
        listing(kind="warehouse", url="${URL}")
        for fault in ("there is no query history", "queries are hidden"):
            fix = finds("sources", fault, "Run ")["fix"]
            admin.execute(re.match(r"Run (.*?)( in \w+)?, or set", fix)[1])
        is_well("sources")
