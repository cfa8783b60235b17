from datetime import date

import pytest

from lineage_assets import LineageError, open_graph
from tests.analysis.stores import fill_store, first_of


@pytest.fixture(scope="module")
def store(tmp_path_factory):
    return fill_store(tmp_path_factory.mktemp("store") / "lineage.db")


def story(history):
    return [
        (version["at"][:7], version["dataset"], change["column"], change["change"])
        for version in history["versions"]
        for change in version["changes"]
    ]


def codes(steps):
    return [step["code"].lower() for step in steps]


def test_a_columns_history_finds_the_coalesce_upstream(store):
    history = open_graph(store).history("mart.revenue")
    assert story(history) == [
        ("2025-04", "mart", None, "rows"),
        ("2025-03", "stg", "amount", "logic"),
        ("2025-01", "mart", "revenue", "new"),
    ]
    version = history["versions"][1]
    assert (version["run_id"], version["commit"]) == ("run-3", "commit-3")
    [change] = version["changes"]
    assert (codes(change["before"]), codes(change["after"])) == ([], ["coalesce(amount, 0) as amount"])


def test_history_can_be_narrowed(store):
    graph = open_graph(store)
    assert [item[1] for item in story(graph.history("mart.revenue", upstream=False))] == ["mart", "mart"]
    assert [item[0] for item in story(graph.history("mart.revenue", since="2025-03-01"))] == [
        "2025-04",
        "2025-03",
    ]
    assert story(open_graph(store, at="2025-02-15").history("stg")) == [("2025-01", "stg", None, "new")]


def test_a_dropped_column_keeps_its_history(store):
    assert story(open_graph(store).history("stg.fee"))[0] == ("2025-03", "stg", "fee", "dropped")


def test_diff_of_the_last_change_and_of_a_period(store):
    last = open_graph(store).diff("mart")
    assert [change["summary"] for change in last["changes"]] == ["filter added"]
    assert "+select customer_id" in last["patches"][0]["patch"]
    period = open_graph(store, at=date(2025, 3, 15)).diff(since="2025-01-15")
    assert {(c["dataset"], c["column"], c["change"]) for c in period["changes"]} == {
        ("stg", "fee", "dropped"),
        ("stg", "amount", "logic"),
    }
    assert open_graph(store, at="2025-02-15").diff(since="2025-01-15")["changes"] == []


def test_every_question_can_be_asked_of_the_past(store):
    now, then = open_graph(store), open_graph(store, at=first_of(2))
    assert [graph.trace("stg.amount")["hops"][0]["subtype"] for graph in (now, then)] == [
        "TRANSFORMATION",
        "IDENTITY",
    ]
    assert [bool(graph.impact("raw.orders.fee")["affected"]) for graph in (now, then)] == [False, True]
    assert [len(graph.status()["stale"]) for graph in (now, then)] == [2, 0]
    assert [len(graph.unused("stg")["unused"]) for graph in (now, then)] == [0, 2]
    kinds = [
        {d["kind"] for d in graph.compare("mart.revenue", "ledger.revenue")["differences"]}
        for graph in (now, then)
    ]
    assert kinds == [{"filter", "grouping"}, {"grouping"}]


def test_bad_input(store, tmp_path):
    for ask, words in [
        (lambda: open_graph(tmp_path / "none.db"), "none.db"),
        (lambda: open_graph(store, at="2020-01-01").trace("mart"), "Nothing was recorded yet"),
        (lambda: open_graph(store).impact("mart", change="melt"), "drop, rename, type, logic"),
        (lambda: open_graph(store).diff(), "--since"),
        (lambda: open_graph(store, at="2025-02-01").diff(since="2025-03-01"), "after the end"),
    ]:
        with pytest.raises(LineageError, match=words):
            ask()
    assert list(tmp_path.iterdir()) == []
