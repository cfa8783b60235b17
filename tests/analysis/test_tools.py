import json
from contextlib import nullcontext

import pytest
from jsonschema import Draft202012Validator

from lineage_assets import LineageError
from lineage_assets.analysis.brief import MOST_CHARACTERS
from lineage_assets.analysis.tools import TOOLS
from lineage_assets.model.lineage import Lineage
from lineage_assets.model.memory_graph import MemoryGraph
from tests.analysis.graphs import graph_of
from tests.store.samples import job

CALLS = {
    "search": {"query": "net", "kind": ["column"]},
    "describe": {"name": "stg.net"},
    "trace": {"name": "stg.net", "rows": True},
    "impact": {"name": "raw.orders.fee", "change": "type"},
    "unused": {},
    "history": {"name": "stg"},
    "diff": {"name": "stg", "since": "yesterday"},
    "compare": {"a": "stg.net", "b": "stg.id"},
    "status": {"at": "2026-01-01"},
}


def call(graph, tool, **arguments):
    return TOOLS[tool].call(lambda at: nullcontext(graph), arguments)


@pytest.fixture(scope="module")
def graph():
    models = {"stg": "select id, amount - fee as net from raw.orders", "x.sql": "selec fee fro raw.orders"}
    return graph_of(models)


@pytest.mark.parametrize("name", CALLS)
def test_a_call_that_fits_the_schema_is_answered(graph, name):
    schema = TOOLS[name].schema
    Draft202012Validator.check_schema(schema)
    Draft202012Validator(schema).validate(CALLS[name])
    assert "$ref" not in json.dumps(schema) and len(TOOLS[name].description) > 30
    assert call(graph, name, **CALLS[name])["page"]["totals"]


def test_names_and_places_are_plain_strings_and_the_unknown_is_counted(graph):
    hop = call(graph, "trace", name="stg.net")["hops"][0]
    assert (hop["source"], hop["target"], hop["place"]) == ("raw.orders.amount", "stg.net", "stg.sql:1")
    assert call(graph, "impact", name="orders.fee", change="logic", limit=1)["counts"] == {
        "fails": 0,
        "changes": 1,
        "unknown": 1,
    }


def test_a_doubt_is_said_though_it_is_false(graph):
    assert call(graph, "tag_reach")["complete"] is False
    assert call(graph, "unused", name="raw.orders")["unused"][0]["certain"] is False


def test_a_wrong_argument_is_named(graph):
    with pytest.raises(LineageError, match=r"name: Field required; table: Extra inputs"):
        call(graph, "trace", table="stg")


def test_a_large_answer_fits_and_its_pages_leave_nothing_out():
    readers = [job(f"{'long_' * 40}{number}", {"x": "hub:x"}, code="x" * 9000) for number in range(150)]
    graph, listed, offset = MemoryGraph.of(Lineage(tuple(readers))), [], 0
    while offset is not None:
        page = call(graph, "impact", name="hub.x", change="logic", limit=200, offset=offset)
        assert len(json.dumps(page, separators=(",", ":"))) <= MOST_CHARACTERS
        listed, offset = listed + page["affected"], page["page"].get("next_offset")
    assert len({item["name"] for item in listed}) == len(listed) == page["page"]["totals"]["affected"] == 150
    code = call(graph, "describe", name=readers[0].dataset.name)["definitions"][0]["code"]
    assert code.endswith("(and 7,500 more characters)")


def test_two_datasets_of_one_name_are_told_apart():
    graph = MemoryGraph.of(Lineage((job("t@prod", {"x": "t@stage:x"}),)))
    (hop,) = call(graph, "trace", name="prod::t.x")["hops"]
    assert (hop["source"], hop["target"]) == ("stage::t.x", "prod::t.x")
