"""What the rulebook says reaches every way of asking."""

import json

import pytest

from lineage_assets import LineageError, open_graph
from lineage_assets.analysis.governance.stated import with_stated_tags
from lineage_assets.analysis.tools import TOOLS
from lineage_assets.model.rulebook import Rulebook, StatedTag
from lineage_assets.sync.project import find_project
from tests.analysis.graphs import graph_of
from tests.server.serving import client_of, got
from tests.sync.current.shop import ORDERS, SOURCES, TOTALS

POLICY = "rules:\n  - {name: clean-marts, datasets: mart.*, forbid: pii, require: signoff}\n"
TAGS = "tags:\n  pii: [raw.orders.note]\n  core: [orders]\n"
LEAK = TOTALS.replace("id,", "id, note,")


@pytest.fixture
def client(shop, tmp_path):
    shop.write({"lineage.yaml": SOURCES + TAGS, "lineage-policy.yaml": POLICY, "marts/totals.sql": LEAK})
    shop.refresh()
    with client_of(shop.store, find_project(shop.folder), tmp_path) as client:
        yield client


def note_tags(dataset):
    return [column.get("tags") for column in dataset["columns"] if column["name"] == "note"]


def test_python_answers_as_rest_does(shop, client):
    graph = open_graph(shop.store)
    routes = {"tags": "tags", "tag_reach": "tags/reach", "policy": "policy", "signoffs": "signoffs"}
    for method, route in routes.items():
        answer = got(client, route)
        assert getattr(graph, method)() | {"page": answer["page"]} == answer
    assert [one["dataset"] for one in graph.tag_reach()["places"]] == ["raw.orders", "mart.totals"]
    assert (graph.policy()["verdict"], graph.coverage()["points"][-1]["traced"]) == ("fail", 3)
    with pytest.raises(LineageError, match="'manual' is not a kind of blind spot"):
        graph.gaps(kind="manual")


def test_stated_tags_are_described_and_exported(client):
    described = got(client, "describe", name="raw.orders")
    assert (described["tags"], note_tags(described)) == (["core"], [["pii"]])
    told = TOOLS["describe"].call(client.service.graphs, {"name": "orders.note"})
    assert note_tags(told) == [["pii"]]
    for trace in ({}, {"name": "totals.note"}):
        datasets = {one["name"]: one for one in got(client, "exports/json", **trace)["datasets"]}
        assert (note_tags(datasets["raw.orders"]), note_tags(datasets["mart.totals"])) == ([["pii"]], [None])
    assert "urn:li:tag:pii" in json.dumps(got(client, "exports/datahub"))
    own = client.post("conversations").json()["id"]
    assert got(client, f"conversations/{own}/download") == got(client, "exports/json")


@pytest.mark.parametrize(
    ("pattern", "tagged"),
    [("A.ID", {"a.id"}), ("*.x", {"b.x"}), ("b.*", {"b.id", "b.x"}), ("b", {"b"}), ("d", set())],
)
def test_a_pattern_tags_what_it_names(pattern, tagged):
    graph = graph_of({"a": "select 1 as id", "b": "select id, 2 as x from a"})
    stated = with_stated_tags(graph, Rulebook(tags=(StatedTag("t", pattern, ""),) * 2))
    datasets = stated.datasets(list(graph.names())).values()
    found = {f"{one.ref.name}.{field.name}": field.tags for one in datasets for field in one.fields}
    found |= {one.ref.name: one.tags for one in datasets}
    assert {name: tags for name, tags in found.items() if tags} == dict.fromkeys(tagged, ("t",))


def test_a_check_over_rest_is_held_to_the_policy(client):
    base, head = ({"orders.sql": ORDERS, "totals.sql": view} for view in (TOTALS, LEAK))
    found = client.post("check", json={"base": base, "head": head}).json()
    assert (found["verdict"], found["policy"]["verdict"]) == ("safe", "fail")
    assert [(one["dataset"], one["column"]) for one in found["policy"]["results"]] == [
        ("mart.totals", "note")
    ]
    assert client.post("check", json={"base": head, "head": base}).json()["policy"]["verdict"] == "pass"


def test_the_chat_knows_of_governance_with_no_model(client):
    own = client.post("conversations").json()["id"]

    def say(text):
        parts = client.post(f"conversations/{own}/messages", json={"text": text}).json()["parts"]
        return parts[0]["text"], [item["label"] for part in parts for item in part.get("items", ())]

    text, listed = say("Where does PII go?")
    assert ("reaches 2 columns" in text, listed) == (True, ["raw.orders.note", "mart.totals.note"])
    assert say("Is there personal data in mart.totals?")[1] == ["mart.totals.note"]
    assert "reaches 0 columns" in say("Does totals.total contain PII?")[0]
    text, listed = say("Do we meet the policy?")
    assert (text, sorted(listed)) == ("The policy is not met.", ["mart.totals", "mart.totals.note"])
    assert say("Does raw.other comply with the policy?")[0].startswith("No rule of the policy applies")
    assert say("Who signed off mart.totals?") == ("Sign-offs that hold: 0 of 1 report.", ["mart.totals"])
    spots = [one["dataset"] for one in got(client, "gaps")["spots"]]
    assert say("What are the blind spots?")[1] == spots == ["raw.orders", "raw.other"]
