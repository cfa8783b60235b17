"""What the first release wrote must go on being read. The answers follow from the story in make.py."""

import json
import os
from pathlib import Path

import pytest
from typer.testing import CliRunner

from lineage_assets import open_graph
from lineage_assets.cli.main import app
from lineage_assets.store.migrate import REVISIONS, all_tables
from lineage_assets.sync.current.snapshot import read_snapshot
from lineage_assets.sync.project import find_project
from tests.claude.mock_api import MockClaude
from tests.delivery.receiver import Receiver, isolated_environment
from tests.delivery.ticks import run, tick
from tests.server.serving import client_of, got
from tests.store.format_1.sample import (
    KEPT,
    definitions,
    new_instance,
    restore_dagster,
    restore_project,
    restore_store,
    rows,
)


@pytest.fixture
def project(tmp_path):
    with isolated_environment(restore_project(tmp_path / "shop")):
        os.environ.update(LINEAGE_STORE=str(tmp_path / "new.db"), DAGSTER_SENSOR_GRPC_TIMEOUT_SECONDS="600")
        yield


@pytest.fixture
def old(project, location):
    os.environ["LINEAGE_STORE"] = restore_store(location)
    return location


@pytest.fixture
def instance(project):
    with new_instance() as opened:
        restore_dagster(opened)
        yield opened


def lineage(*arguments, code=0):
    done = CliRunner().invoke(app, [*map(str, arguments), "--format", "json"], catch_exceptions=False)
    assert done.exit_code == code, done.output
    return json.loads(done.stdout)


def named(ref):
    return ".".join(filter(None, (ref["dataset"], ref.get("column"))))


def hops(name, at=None):
    return [(named(hop["source"]), hop["subtype"]) for hop in open_graph(at=at).trace(name)["hops"]]


REVENUE = [("stg.sales.amount", "AGGREGATION"), ("raw.orders.amount", "TRANSFORMATION")]


def test_the_sample_has_rows_in_every_table():
    tables = {line.split()[2] for line in (KEPT / "sqlite.sql").read_text().splitlines() if " TABLE " in line}
    assert rows().keys() == tables
    if REVISIONS == ("1",):
        declared = {name: set(table.c.keys()) for name, table in all_tables().tables.items()}
        kept = {name: set(listed[0]) for name, listed in rows().items() if name != "lineage_version"}
        assert kept == declared, "a change of the tables needs a migration"


def test_today_and_the_past(old):
    assert lineage("store", "verify")["faults"] == []
    assert hops("mart.revenue.total") == [*REVENUE, ("orders.csv", None)]
    assert hops("mart.revenue.total", "2025-01-31") == [REVENUE[0], ("raw.orders.amount", "IDENTITY")]
    assert hops("erp.tbl_orders.amount") == [("orders.csv", None)]
    assert hops("mart.legacy.total")[0] == ("raw.orders.amount", "IDENTITY")
    versions = open_graph().history("stg.sales")["versions"]
    assert {(v["at"][:10], one["column"], one["change"]) for v in versions for one in v["changes"]} == {
        ("2025-01-10", None, "new"),
        ("2025-02-10", "amount", "logic"),
        ("2025-02-10", "fee", "dropped"),
    }
    assert [gap["column"] for gap in open_graph().trace("mart.fees.fee")["gaps"]] == ["fee"]


def test_runs_checks_and_governance(old):
    graph = open_graph()
    assert [(one["outcome"], one["at"]) for one in graph.describe("raw.orders")["runs"]] == [
        ("failure", "2025-05-10T11:30:00Z"),
        ("success", "2025-05-10T11:00:00Z"),
    ]
    assert [(one["dataset"], one["state"]) for one in graph.status()["problems"]] == [
        ("raw.orders", "broken")
    ]
    assert open_graph(at="2025-04-30").status()["problems"] == []
    checks = graph.describe("targets")["checks"]
    assert [(one["name"], one["outcome"]) for one in checks] == [("is_filled", "success")]
    assert [named(one["source"]) for one in graph.tag_reach()["stops"]] == ["raw.customers.email"]
    states = [
        open_graph(at=at).signoffs()["signoffs"][0]["state"] for at in ("2025-02-28", "2025-03-31", None)
    ]
    assert states == ["none", "valid", "lapsed"]  # In May, raw.orders gained a job that writes it.


def test_conversations_answers_and_documents(old, tmp_path):
    with client_of(old, find_project(), tmp_path) as client:
        [listed] = got(client, "conversations")["conversations"]
        opened = got(client, f"conversations/{listed['id']}")
        assert (opened["title"], [one["name"] for one in opened["uploads"]]) == ("Draft", ["draft.sql"])
        assert opened["messages"][-2]["parts"][0]["text"] == "Where does doubled come from?"
        traced = got(client, "trace", name="doubled", workspace=listed["id"])
        assert named(traced["hops"][0]["source"]) == "mart.revenue.total"
        [chunk] = got(client, "ai/answer", id="a1")["chunks"]
        assert [named(one) for one in chunk["sources"]] == ["mart.contacts.email"]
        [document] = got(client, "documents")["documents"]
        assert (document["file"], document["out_of_date"]) == ("wiki/closing.md", True)


def test_what_waited_in_the_outbox_is_sent(old):
    kept = [row for row in rows()["lineage_outbox"] if row["channel"] == "openlineage"]
    [parked] = [row for row in kept if row["parked_at"]]
    with Receiver() as receiver, Receiver() as hook:
        os.environ.update(OPENLINEAGE_URL=receiver.url, SHOP_HOOK=hook.url)
        assert [one["id"] for one in lineage("outbox")["parked"]] == [parked["id"]]
        lineage("outbox", "retry")
        lineage("outbox", "send")
    for event, row in zip(receiver.events, kept, strict=True):  # The client adds a facet to the run.
        assert event | {"run": None} == json.loads(row["body"]) | {"run": None}
    assert receiver.states("targets") == ["START", "COMPLETE"]
    notice = hook.events[0]
    assert "stg.sales" in notice["text"] and "mart.fees" in notice["text"]


def test_the_sensor_goes_on_where_it_was(old, instance):
    def waiting():
        return {one["name"]: one["waiting"] for one in lineage("outbox")["queues"]}

    defs, before = definitions(old), waiting()
    assert "Recorded" not in tick(defs, instance)
    assert waiting() == before
    ran = run(defs, instance)
    assert "Recorded" in tick(defs, instance)
    assert waiting().keys() == before.keys() and waiting() != before
    assert open_graph().describe("targets")["runs"][0]["id"] == ran.run_id


def test_a_new_scan_adds_a_version_and_pays_for_no_old_answer(old):
    Path("sql/staging.sql").write_text(
        "CREATE VIEW stg.sales AS SELECT customer_id, fee AS amount FROM raw.orders"
    )
    with MockClaude() as claude, Receiver() as hook:
        os.environ.update(claude.env, SHOP_HOOK=hook.url)
        lineage("scan", "--claude")
        assert not any("sql/daily.sql" in json.dumps(request["messages"]) for request in claude.requests)
    assert hops("mart.revenue.total")[:2] == [REVENUE[0], ("raw.orders.fee", "IDENTITY")]
    assert hops("mart.revenue.total", "2025-03-01") == REVENUE
    assert hops("mart.daily.total")[0] == ("raw.orders.amount", "AGGREGATION")
    assert lineage("store", "verify")["faults"] == []


def test_decisions_and_sign_offs_hold_in_a_new_store(project):
    """Their ids and hashes are worked out afresh, and must come out as they did."""
    with Receiver() as hook:
        os.environ["SHOP_HOOK"] = hook.url
        lineage("scan")
    [standing] = lineage("signoff")["signoffs"]
    assert (standing["state"], standing["history"][0]["by"]) == ("valid", "controller@example.com")
    assert [named(one) for one in lineage("tags", "pii")["tagged"]] == ["raw.customers.email"]
    queue = lineage("review")
    assert {one["kind"] for one in queue["decisions"]} == {"likely_pii", "inferred_edge"}
    assert [one["summary"] for one in queue["items"] if "email" in one["summary"]] == []


def test_the_lineage_in_dagsters_event_log_fills_a_new_store(instance):
    log = (KEPT / "dagster.jsonl").read_text()
    assert '"json"' in log and '"zlib"' in log
    code = Path("assets.py")
    code.write_text(code.read_text().replace("mart.revenue.total", "since.changed.total"))
    tick(definitions(os.environ["LINEAGE_STORE"]), instance)
    assert [source for source, _ in hops("targets.goal") + hops("wide.share_19")] == [
        "mart.revenue.total"
    ] * 2


def test_the_files_that_were_handed_out(project):
    lineage("scan", KEPT / "export.json")
    assert hops("mart.revenue.total")[:2] == REVENUE
    assert lineage("audit", "--verify", KEPT / "evidence.html")["intact"]
    nodes = {node.dataset.ref.name: node for node in read_snapshot(Path("assets.json")).nodes}
    assert sorted(ref.name for ref in nodes["mart.revenue"].parents) == ["raw.customers", "stg.sales"]
