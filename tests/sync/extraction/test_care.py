"""What is sent, what it costs, and what happens when the API does not answer."""

import json
import subprocess
import sys

import pytest

from lineage_assets.claude.options import ClaudeOptions
from lineage_assets.model.lineage import Lineage
from lineage_assets.model.memory_graph import MemoryGraph
from lineage_assets.sync.extraction import packing
from lineage_assets.sync.extraction.known import Known
from lineage_assets.sync.extraction.passages import Passage, Why
from tests.claude.mock_api import fails, says
from tests.model.pdfs import pdf
from tests.sync.extraction.reader import DYNAMIC, SOURCES, answering, files_in

INFERRED = ["shop.orders.amount -> mart.daily.total"]
THREE = [["etl/daily.sql"], ["wiki/a.md"], ["wiki/b.md"]]


@pytest.fixture
def three_requests(site, monkeypatch):
    monkeypatch.setattr(packing, "LEAST", 300)
    monkeypatch.setattr(packing, "MOST", 600)
    site.write({"wiki/a.md": "Page one. " * 20, "wiki/b.md": "Page two. " * 20})


def test_nothing_is_sent_until_it_is_turned_on(site):
    site.write({"lineage.yaml": SOURCES})
    assert site.scan() is None
    assert site.scan("--claude-dry-run")["files"] == 1
    site.write({"lineage.yaml": SOURCES + "claude:\n  api_key: ${NOT_SET_ANYWHERE}\n"})
    assert site.scan() is None
    assert site.scan("--claude", "--claude-dry-run")["files"] == 1
    assert site.mock.calls == []
    site.configure(enabled=False)
    assert site.scan("--claude")["inferred_edges"] == 1


def test_a_dry_run_shows_the_very_text_and_its_price(site):
    site.configure(conventions="mart holds reports.")
    plan = site.scan("--claude-dry-run")
    assert "etl/daily.sql  (gaps" in site.run("scan", "--claude-dry-run")
    assert (site.mock.calls, site.edges()) == ([], [])
    tokens = plan["estimate"]["tokens"]
    sent = (5 * tokens["input"] + 6.25 * tokens["cache_write"]) / 1e6
    assert plan["estimate"]["most_dollars"] == pytest.approx(sent + 25 * tokens["output"] / 1e6)
    site.scan()
    [request] = site.mock.requests
    assert request["messages"][0]["content"] == plan["requests"][0]["text"]
    assert request["system"][0]["text"] == plan["prefix"]
    assert "mart holds reports." in plan["prefix"]
    assert plan["prefix"].endswith("mart.daily(region, total)\nshop.orders(id, amount, region)")
    site.configure(model="claude-next")
    assert "The price of claude-next is unknown" in site.run("scan", "--claude-dry-run")


def test_an_unchanged_estate_costs_nothing_and_a_changed_file_goes_alone(site, three_requests):
    site.configure(batches="never")
    site.scan()
    assert len({request["system"][0]["text"] for request in site.mock.requests}) == 1
    assert site.asked() == THREE
    site.write({"etl/more.sql": "ALTER TABLE shop.orders ADD note varchar(9);"})
    again = site.scan()
    assert (site.asked(), again["unchanged"], again["usage"]["dollars"]) == ([], 3, 0)
    site.write({"wiki/a.md": "Changed."})
    site.scan()
    assert (site.asked(), site.edges()) == ([["wiki/a.md"]], INFERRED)


def test_a_budget_stops_the_run_and_the_next_resumes(site, three_requests):
    site.mock.respond = answering(site.claims, usage={"input_tokens": 0, "output_tokens": 8000})
    site.configure(batches="never", budget=0.5)
    first = site.scan()
    assert (site.asked(), first["usage"]["dollars"]) == (THREE[:2], 0.4)
    assert [(one["file"], one["reason"]) for one in first["unread"]] == [("wiki/b.md", "budget")]
    assert (site.scan()["unread"], site.asked()) == ([], THREE[2:])


@pytest.mark.parametrize(
    ("reply", "reason", "code"),
    [
        (says("No.", stop="refusal"), "refused", 0),
        (says('{"files": [', stop="max_tokens"), "cut_off", 0),
        (says("Here is the lineage!"), "invalid", 0),
        (says({"files": []}), "invalid", 0),
        (fails(429), "rate_limited", 3),
        (fails(500), "outage", 3),
        (fails(401), "access", 3),
    ],
)
def test_a_failure_leaves_the_gap_open_with_its_reason(site, reply, reason, code):
    site.mock.will(reply)
    [unread] = site.scan(code=code)["unread"]
    assert (unread["file"], unread["reason"]) == ("etl/daily.sql", reason)
    assert site.edges() == []
    assert "total" in {gap.column for gap in site.gaps()}
    assert "shop.orders.amount -> mart.big.doubled" in site.edges(inferred=False)
    assert site.scan()["inferred_edges"] == 1


def test_an_outage_ends_the_run_and_loses_no_earlier_answer(site, three_requests):
    site.configure(batches="never")
    site.scan()
    site.asked()
    site.configure(batches="never", model="claude-haiku-4-5")
    site.mock.will(fails(529))
    assert len(site.scan(code=3)["unread"]) == 3
    assert (site.asked(), site.edges()) == (THREE[:1], INFERRED)


def test_one_refused_file_does_not_cost_the_others_their_answers(site):
    site.write({"wiki/a.md": "One.", "wiki/b.md": "Two.", "wiki/c.md": "Three."})
    usual = site.mock.respond
    site.mock.respond = lambda asked: (
        says("", stop="refusal") if "wiki/b.md" in files_in(asked) else usual(asked)
    )
    assert [one["file"] for one in site.scan()["unread"]] == ["wiki/b.md"]
    assert site.edges() == INFERRED


@pytest.mark.parametrize(
    ("reply", "reason"), [(says("", stop="refusal"), "refused"), (says({"files": []}), "invalid")]
)
def test_a_file_that_always_fails_is_paid_for_twice_and_keeps_its_reason(site, reply, reason):
    site.mock.will(reply, reply)
    for _ in range(3):
        assert [one["reason"] for one in site.scan()["unread"]] == [reason]
    assert len(site.asked()) == 2
    plan = site.run("scan", "--claude-dry-run")
    assert "not sent again until it changes: etl/daily.sql" in plan
    assert "What the parsers found was recorded" in plan
    site.write({"etl/daily.sql": DYNAMIC + "-- edited"})
    assert site.scan()["inferred_edges"] == 1


def test_a_full_scan_is_a_message_batch_that_a_later_run_collects(site, three_requests):
    site.configure(batch_wait=0)
    site.mock.batches_end = False
    assert {one["reason"] for one in site.scan()["unread"]} == {"waiting"}
    assert site.asked() == THREE
    site.mock.batches_status = 500
    assert {one["reason"] for one in site.scan(code=3)["unread"]} == {"outage"}
    site.mock.batches_status, site.mock.batches_end = 200, True
    done = site.scan()
    assert (site.asked(), site.edges(), done["usage"]["dollars"]) == ([], INFERRED, 0.015)
    assert [path for method, path, _ in site.mock.calls if method == "POST"] == ["/v1/messages/batches"]


def test_what_fails_in_a_message_batch_is_asked_again(site, three_requests):
    site.mock.will(says("", breaks="silence"), fails(500))
    assert [one["file"] for one in site.scan(code=3)["unread"]] == ["etl/daily.sql", "wiki/a.md"]
    site.asked()
    site.mock.batches_status = 404
    assert (site.scan()["unread"], site.asked()) == ([], THREE[:2])


def test_bedrock_has_no_message_batches(site, three_requests, monkeypatch):
    monkeypatch.setenv("AWS_EC2_METADATA_DISABLED", "true")
    monkeypatch.setenv("BEDROCK_KEY", "dummy-key")
    where = {"region": "eu-west-1", "base_url": f"{site.mock.url}/anthropic", "api_key": "${BEDROCK_KEY}"}
    site.configure(provider="bedrock", **where)
    assert site.scan()["usage"]["dollars"] is None
    assert [path for _, path, _ in site.mock.calls] == ["/anthropic/v1/messages"] * 3
    assert site.edges() == INFERRED


def test_secrets_and_rows_are_neither_sent_nor_kept(site):
    cell = {"cell_type": "code", "source": "import vendor\nvendor.load().to_sql('t', con)", "metadata": {}}
    cell["outputs"] = [{"output_type": "stream", "name": "stdout", "text": "PRINTEDROW"}]
    site.write(
        {
            "etl/daily.sql": "INSERT INTO shop.staff VALUES (7, 91234);\n-- password: SWORDFISH\nGO\n"
            + DYNAMIC,
            "etl/load.ctl": "LOAD DATA INFILE * INTO TABLE t\nBEGINDATA\nINLINEROW",
            "etl/dump.csv": "id,salary\n1,CSVROW\n",
            "etl/run.sh": "PGPASSWORD=OPENSESAME psql\n",
            "wiki/a.md": "| region | total |\n| --- | --- |\n| NORTHROW | some |\n",
            "wiki/b.pdf": pdf("Name Paid\nPDFROW 12.50\nAnother 3.00"),
            "py/n.ipynb": json.dumps({"nbformat": 4, "cells": [cell], "metadata": {}}),
        }
    )
    site.configure(SOURCES + "  - {name: py, kind: python, path: py}\n")
    done = site.scan()
    assert "vendor.load()" in site.mock.sent
    assert site.mock.sent.count("</file-") == 1 + done["files"] == 7
    for hidden in ("91234", "SWORDFISH", "INLINEROW", "CSVROW", "OPENSESAME", "NORTHROW", "PRINTEDROW"):
        assert hidden not in site.mock.sent
    assert "Name Paid" in site.mock.sent and "PDFROW" not in site.mock.sent
    assert b"OPENSESAME" not in (site.folder / ".lineage/lineage.db").read_bytes()
    assert done["claims"][0]["place"]["line"] == 6


def test_requests_hold_50_to_100_kb_and_an_edit_to_a_long_file_changes_one_piece():
    options, known = ClaudeOptions(), Known(MemoryGraph.of(Lineage()))

    def pieces(name, text):
        return packing.pieces_of(Passage("", name, Why.DOCUMENT, text), options)

    small = [piece for n in range(100) for piece in pieces(f"{n}.md", f"{n} " + "é" * 200 * (n % 30))]
    sizes = [sum(piece.size for piece in batch) for batch in packing.packed(small, known)]
    assert len(sizes) > 4
    assert all(50_000 <= size <= 100_000 for size in sizes[:-1])
    text = "".join(f"Step {n} is described here.\n" for n in range(15_000))
    before, after = pieces("a.md", text), pieces("a.md", text.replace("Step 900 ", "The step numbered 900 "))
    assert "".join(piece.text for piece in before) == text
    assert len({piece.key for piece in after} - {piece.key for piece in before}) == 1
    assert "".join(piece.text for piece in pieces("b.md", "語" * 60_000)) == "語" * 60_000


def test_files_about_one_table_go_together(site, monkeypatch):
    monkeypatch.setattr(packing, "LEAST", 500)
    monkeypatch.setattr(packing, "MOST", 1000)
    site.write({"wiki/a.md": "On shop.staff. " * 9, "wiki/z.md": "On mart.daily. " * 9})
    site.configure(batches="never")
    site.scan()
    assert site.asked() == [["etl/daily.sql", "wiki/z.md"], ["wiki/a.md"]]


@pytest.mark.integration
def test_without_the_extra_all_but_sending_works(site):
    code = "import sys; sys.modules['anthropic'] = None; from lineage_assets.cli.main import main; main()"

    def run(*args):
        return subprocess.run([sys.executable, "-c", code, "scan", *args], capture_output=True, text=True)

    assert "request 1" in run("--claude-dry-run").stdout
    failed = run()
    assert (failed.returncode, "[claude]" in failed.stderr) == (2, True)
