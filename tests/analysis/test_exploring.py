"""Search, neighbourhoods, paths and details."""

from contextlib import nullcontext
from dataclasses import replace
from datetime import timedelta

import pytest

from lineage_assets.analysis.paths import Direction
from lineage_assets.analysis.questions import Named, Questions
from lineage_assets.model.dataset import CheckResult, Dataset, DatasetKind, Field, Outcome, Run
from lineage_assets.model.definition import Basis, Gap, GapKind
from lineage_assets.model.names import DatasetRef
from tests.analysis.graphs import NOW, graph_of
from tests.store.samples import job

MODELS = {
    "stg": "select id, customer_id, status,\n  amount - fee as net_revenue\nfrom raw.orders",
    "paid": "select id from stg where net_revenue > 0",
    "after_paid": "select id from paid",
    "revenue": "select c.country, sum(case when status = 'a' then net_revenue end) as total\n"
    "from stg join raw.customers c on c.id = stg.customer_id group by 1",
}
BOARD = Dataset(
    DatasetRef("bi.Net Revenue EU", "superset"),
    DatasetKind.DASHBOARD,
    description="For the board",
)
ODD = Dataset(DatasetRef('a::b."c"', "http://[::1]"), fields=(Field("x.y"), Field("X.y")), complete=True)
HIDDEN = Gap(GapKind.OPAQUE_CODE, "unread", "total", sources=(DatasetRef("revenue"),))


def asking(graph):
    return Questions(lambda at: nullcontext(graph), NOW)


@pytest.fixture(scope="module")
def ask():
    stg = DatasetRef("stg")
    guess = job("guess", {"n": "revenue:country"}, basis=Basis.INFERRED)
    return asking(
        graph_of(
            MODELS,
            datasets=(BOARD, ODD, Dataset(stg, owners=("team:data",), max_age=timedelta(hours=1))),
            definitions=(guess, replace(job("opaque", {"total": ""}), gaps=(HIDDEN,))),
            runs=(Run("r1", stg, "stg", Outcome.SUCCESS, NOW - timedelta(days=2)),),
            checks=tuple(
                CheckResult(f"{c} set", stg, Outcome.SUCCESS, NOW, c) for c in ("id", "net_revenue")
            ),
        )
    )


@pytest.mark.parametrize(
    ("text", "kinds", "found"),
    [
        ("net revenue", (), ["stg.net_revenue", "bi.Net Revenue EU"]),
        ("REVENUE", (), ["revenue", "bi.Net Revenue EU", "stg.net_revenue"]),
        ("revenue", ("column",), ["stg.net_revenue"]),
        ("revenue", ("dashboard", "metric"), ["bi.Net Revenue EU"]),
        ("old_orders.fee", (), ["raw.old_orders.fee"]),
        ('"raw"."customers"', (), ["raw.customers"]),
        ("the board", (), ["bi.Net Revenue EU"]),
        ("%", (), []),
    ],
)
def test_search_needs_every_word_and_puts_the_closest_first(ask, text, kinds, found):
    assert [str(ref) for ref, _ in ask.search(text, kinds).listed()] == found


def test_any_window_of_a_search_is_that_part_of_the_whole(ask):
    found = ask.search("id")
    whole = list(found.listed())
    assert len(whole) == len(found) == 11
    for start in range(13):
        assert list(found.listed(slice(start, start + 3))) == whole[start : start + 3]


def names(drawing):
    return [node.dataset.ref.name for node in drawing.nodes]


def test_a_neighbourhood_is_bounded_and_counts_what_it_leaves_out(ask):
    assert names(ask.neighbourhood("stg", Direction.BOTH, 1, 9)) == ["stg", "raw.orders", "paid", "revenue"]
    assert names(ask.neighbourhood("paid", Direction.UP, 9, 9)) == ["paid", "stg", "raw.orders"]
    small = ask.neighbourhood("stg", Direction.BOTH, 9, 2)
    assert (names(small), small.truncated) == (["stg", "raw.orders"], True)
    assert [(node.upstream, node.downstream) for node in small.nodes] == [(1, 2), (0, 1)]
    assert len(ask.neighbourhood(None, Direction.BOTH, 1, 11).nodes) == 11
    assert names(ask.neighbourhood(None, Direction.BOTH, 1, 1)) == ["revenue"]


def test_around_a_column_are_only_the_datasets_that_it_reaches_or_may_reach(ask):
    found = ask.neighbourhood("stg.net_revenue", Direction.DOWN, 9, 99)
    assert names(found) == ["stg", "paid", "revenue", "opaque"]


def test_edges_show_their_kinds_and_nodes_their_doubts(ask):
    drawn = ask.nodes(["::stg", "::revenue", "::guess", "::opaque", "::none"], links=True).to_dict()
    assert {(e["source"], e["target"]): (e["kinds"], e["inferred"]) for e in drawn["edges"]} == {
        ("::stg", "::revenue"): (["value", "steering", "rows"], False),
        ("::revenue", "::guess"): (["value"], True),
        ("::revenue", "::opaque"): (["table"], False),
    }
    assert [(n["state"], n["gaps"], n["inferred"]) for n in drawn["nodes"]] == [
        ("late", 0, False),
        ("stale", 0, False),
        ("stale", 0, True),
        ("stale", 1, False),
    ]
    sources = {link["source"]["column"] for link in drawn["links"]}
    assert sources == {"net_revenue", "status", "customer_id", "country"}


def test_a_path_runs_both_ways_and_follows_a_filter_only_if_asked(ask):
    def hops(rows):
        found = ask.paths("stg.net_revenue", Direction.BOTH, rows)
        return [(side, str(hop.source), str(hop.target)) for hop, side, _ in found.hops]

    assert hops(rows=False) == [
        ("up", "raw.orders.amount", "stg.net_revenue"),
        ("up", "raw.orders.fee", "stg.net_revenue"),
        ("down", "stg.net_revenue", "paid"),
        ("down", "stg.net_revenue", "revenue.total"),
    ]
    assert ("down", "paid", "after_paid") in hops(rows=True)
    assert [
        gap["message"] for gap in ask.paths("revenue.total", Direction.DOWN, False).to_dict()["gaps"]
    ] == ["unread"]


def test_details_have_the_logic_its_line_the_owner_freshness_and_tests(ask):
    found = ask.describe("stg.net_revenue").to_dict()
    assert [(hop["source"]["column"], hop["place"]["line"]) for hop in found["hops"]] == [
        ("amount", 2),
        ("fee", 2),
    ]
    assert found["hops"][0]["logic"][0]["code"] == "amount - fee AS net_revenue"
    assert (found["owners"], found["definitions"][0]["code"]) == (["team:data"], MODELS["stg"])
    assert found["freshness"]["reasons"] == ["last refreshed 2 days ago, and its SLA is 1 hour"]
    assert [test["name"] for test in found["checks"]] == ["net_revenue set"]
    assert ask.describe("paid").to_dict()["freshness"]["reasons"] == ["relies on stg"]


@pytest.mark.parametrize(
    "script",
    [
        "\n\ncreate view v as\nselect\n fee + 1 as a from raw.orders",
        "create table other (z int);\n\n\ncreate view v as\nselect\n fee + 1 as a from raw.orders",
        "create temp table t as select fee from raw.orders;\n\ncreate table v as select fee as a from t",
    ],
)
def test_a_line_in_the_code_is_the_right_one_or_is_not_given(script):
    found = asking(graph_of({"x.sql": script})).describe("v.a").to_dict()
    (definition,), (hop,) = found["definitions"], found["hops"]
    if "temp" in script:
        assert definition["code_line"] is None
    else:
        assert "fee + 1" in definition["code"].split("\n")[hop["place"]["line"] - definition["code_line"]]


def test_an_id_and_a_column_need_no_quoting(ask):
    (result,) = ask.search("a::b").to_dict()["results"]
    assert ask.describe(Named(result["id"], "X.y")).direct.subject == (ODD.ref, "X.y", ())
