import os
from datetime import UTC, datetime, timedelta

import pytest

from lineage_assets import AiLineage, LineageError, open_graph
from lineage_assets.analysis.audit.asking import Audit
from lineage_assets.api import ask
from lineage_assets.model.dataset import CheckResult, Outcome, Run
from lineage_assets.model.lineage import Lineage
from lineage_assets.model.names import DatasetRef
from lineage_assets.model.report import Report
from lineage_assets.sql import analyze_sql
from lineage_assets.store.ai import StoredReplies
from lineage_assets.store.database import open_store
from lineage_assets.store.record import record
from lineage_assets.sync.ai import writing

PRICES = DatasetRef("db.mart.prices")
LONG_AGO = datetime(2025, 1, 1, tzinfo=UTC)


@pytest.fixture(autouse=True)
def _own_state(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "state"))


@pytest.fixture(params=["sqlite", pytest.param("postgres", marks=pytest.mark.integration)])
def store(request, tmp_path):
    if request.param == "sqlite":
        return str(tmp_path / "lineage.db")
    return request.getfixturevalue("postgres").new_database()


def build(store, at, outcome=Outcome.SUCCESS):
    made = analyze_sql("CREATE TABLE db.mart.prices AS SELECT title, cents / 100 AS price FROM db.raw.items")
    run = Run(at.isoformat(), PRICES, None, Outcome.SUCCESS, at)
    check = CheckResult("positive", PRICES, outcome, at, "price")
    lineage = Lineage(made.definitions, made.datasets, runs=(run,), checks=(check,))
    with open_store(store, create=True) as opened, opened.write() as connection:
        record(connection, [Report("sql", "prices", at, lineage)])


def answer_of(store, id, agent=None, at=None):
    with open_store(store) as opened:
        return Audit(ask(store, at)).reply(id, agent, StoredReplies(opened)).to_dict()


def system_of(store, name):
    with open_store(store) as opened:
        return Audit(ask(store, None)).system(name, StoredReplies(opened)).to_dict()


def origins(store, name):
    return {(one["dataset"], one["column"]) for one in open_graph(store).trace(name)["origins"]}


def test_an_answer_leads_to_its_field_and_document_as_they_were_then(store, tmp_path):
    build(store, LONG_AGO)
    (guide := tmp_path / "guide.md").write_text("text")
    os.utime(guide, (0, LONG_AGO.timestamp()))
    ai, chunks = (
        AiLineage(store),
        [{"id": 1, "columns": "prices.price", "text": "secret"}, {"id": 2, "documents": guide}],
    )
    assert ai.index("shop", chunks) and ai.validated(guide)
    assert ai.answer("helper", "a", index="shop", chunks=[1, 2], model="llm")
    build(store, rebuilt := datetime.now(UTC), Outcome.FAILURE)
    ai.answer("helper", "b", index="shop", chunks=[1])
    ai.index("shop", [{"id": 1, "columns": ["prices.title"]}], replace=True)

    first, second = answer_of(store, "a"), answer_of(store, "b")
    [price], [document] = (chunk["sources"] for chunk in first["chunks"])
    assert (price["dataset"], price["column"], price["origins"][0]["column"]) == (
        PRICES.name,
        "price",
        "cents",
    )
    assert price["last_refreshed"] == price["last_validated"]["at"] == "2025-01-01T00:00:00Z"
    assert (price["changed_since_indexed"], price["problems"], first["complete"]) == (False, [], True)
    assert (document["last_refreshed"], document["last_validated"]["name"]) == (
        "2025-01-01T00:00:00Z",
        "review",
    )
    [stale] = second["chunks"][0]["sources"]
    assert datetime.fromisoformat(stale["last_refreshed"]) == rebuilt
    assert stale["changed_since_indexed"] is True
    assert (stale["last_validated"], stale["problems"]) == (None, ["positive failed on price"])
    assert origins(store, "helper.answer") == {("db.raw.items", "title"), ("llm", "output")}
    with pytest.raises(LineageError, match="No answer"):
        answer_of(store, "b", at=rebuilt - timedelta(microseconds=1))


def test_what_was_not_recorded_is_a_gap(store):
    ai = AiLineage(store)
    assert ai.index("shop", [], replace=True)
    ai.index("shop", [{"id": "bare"}, {"id": "typo", "columns": ["db.mart.prizes.price"]}])
    ai.answer("helper", "a", index="shop", chunks=["bare", "typo", "late"])
    ai.answer("helper", "a", index="faq", chunks=["more"])
    ai.index("shop", [{"id": "late", "documents": ["a.md"]}])

    said = " ".join(gap["message"] for gap in answer_of(store, "a")["gaps"])
    for part in (
        "bare was recorded with no source",
        "late was not",
        "more was not",
        "Nothing is known to write",
    ):
        assert part in said
    ai.answer("other", "a", index="shop", chunks=[])
    with pytest.raises(LineageError, match="helper, other"):
        answer_of(store, "a")
    assert answer_of(store, "a", "other")["complete"] is False


def test_training_data_is_traced_through_a_feature_set(tmp_path):
    build(store := str(tmp_path / "lineage.db"), LONG_AGO)
    ai = AiLineage(store)
    ai.declare("churn", "ml_model", uses=["signals"], datasets=["db.raw.labels"], version=3)
    ai.declare("signals", "feature_set", columns=["db.mart.prices.price"], owners="team:ml")
    ai.declare("scorer", "agent", uses=["churn"])

    found = system_of(store, "scorer")
    assert [(one["dataset"], one["version"]) for one in found["systems"]] == [
        ("scorer", None),
        ("churn", "3"),
        ("signals", None),
    ]
    assert [(one["use"], one["dataset"], one["column"]) for one in found["sources"]] == [
        ("training", "db.raw.labels", None),
        ("features", PRICES.name, "price"),
    ]
    assert "Which columns of db.raw.labels" in str(found["gaps"])
    affected = open_graph(store).impact("db.raw.items.cents", change="logic")["affected"]
    assert {"signals", "churn", "scorer"} <= {one["dataset"] for one in affected}


def test_many_documents_are_shown_by_their_folders(tmp_path, monkeypatch):
    monkeypatch.setattr(writing, "MOST_DOCUMENTS", 3)
    ai = AiLineage(store := str(tmp_path / "lineage.db"))
    for number in range(4):
        ai.index(
            "faq", [{"id": number, "documents": [f"https://me:hunter2@wiki.example.com/faq/{number}?key=1"]}]
        )
    ai.validated("https://wiki.example.com/faq/2", passed=False)
    ai.answer("helper", "a", index="faq", chunks=[2])

    assert origins(store, "ai::faq.text") == {("faq", None)}
    [source] = answer_of(store, "a")["chunks"][0]["sources"]
    assert (source["namespace"], source["dataset"]) == ("https://wiki.example.com", "faq/2")
    assert source["problems"] == ["review failed"]
    assert b"hunter2" not in b"".join(file.read_bytes() for file in tmp_path.glob("lineage.db*"))


@pytest.mark.parametrize(
    ("call", "reason"),
    [
        (lambda ai: ai.index("shop", None), "not iterable"),
        (lambda ai: ai.index("shop", [{"text": "no id"}]), "chunks.0.id"),
        (lambda ai: ai.index("shop", [{"id": 1, "columns": ["price"]}]), "a dot, and a column"),
        (lambda ai: ai.declare("x", "robot"), "kind"),
        (lambda ai: ai.answer("", "\ud800", index="a\0", chunks=[]), "agent"),
    ],
)
def test_a_bad_call_is_a_warning(tmp_path, caplog, call, reason):
    assert call(AiLineage(tmp_path / "lineage.db")) is False
    assert reason in caplog.text


def test_records_wait_out_an_outage(tmp_path):
    (file := tmp_path / "lineage.db").write_text("not a database, for now")
    ai = AiLineage(file)
    assert not ai.index("shop", [{"id": 1, "documents": ["a.md"]}])
    assert not ai.answer("helper", "a", index="shop", chunks=[1])
    file.unlink()

    assert AiLineage(file).validated("a.md")
    assert answer_of(str(file), "a")["chunks"][0]["sources"][0]["dataset"] == "a.md"
    assert [one for one in (tmp_path / "state").rglob("*") if one.is_file()] == []


def test_a_chunk_with_no_source_is_a_gap_until_the_index_is_replaced(store):
    def gaps():
        return [gap["message"] for gap in system_of(store, "shop")["gaps"]]

    build(store, LONG_AGO)
    ai, good = AiLineage(store), {"id": 1, "columns": ["prices.price"]}
    ai.index("shop", [good, {"id": 2, "column": "prices.title"}])
    ai.index("shop", [good])
    assert gaps() == ["Not every chunk names a source. Give each its `columns` or `documents`."]
    ai.index("shop", [good], replace=True)
    assert gaps() == []
