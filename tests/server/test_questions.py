import json
from contextlib import contextmanager

import pytest

from lineage_assets import open_graph
from tests.analysis.graphs import graph_of
from tests.analysis.stores import fill_store
from tests.server.serving import client_of, got


@pytest.fixture(scope="module")
def location(tmp_path_factory):
    return fill_store(tmp_path_factory.mktemp("questions") / "lineage.db")


@pytest.fixture(scope="module")
def client(location):
    with client_of(location) as client:
        yield client


@pytest.mark.parametrize("at", ["2025-03-15", None])
@pytest.mark.parametrize(
    ("question", "arguments"),
    [
        ("search", {"query": "rev", "kind": "column"}),
        ("describe", {"name": "mart.revenue"}),
        ("gaps", {"kind": "no_owner"}),
        ("trace", {"name": "mart.revenue", "rows": True}),
        ("impact", {"name": "raw.orders.amount", "to": "total"}),
        ("unused", {}),
        ("history", {"name": "mart.revenue", "since": "2025-02-01"}),
        ("diff", {"since": "2025-01-15"}),
        ("compare", {"a": "mart.revenue", "b": "ledger.revenue"}),
        ("status", {"name": "mart"}),
    ],
)
def test_each_question_has_the_json_of_its_command(client, location, question, arguments, at):
    expected = getattr(open_graph(location, at), question)(**arguments)
    answer = got(client, question, **arguments, **({"at": at} if at else {}))
    for key in ("page", "at"):
        answer.pop(key, None), expected.pop(key, None)
    assert answer == expected


def test_pages_join_up_to_the_whole_answer(client):
    whole, pages, offset = got(client, "impact", name="raw.orders.amount"), [], 0
    while offset is not None:
        pages.append(got(client, "impact", name="raw.orders.amount", limit=2, offset=offset))
        offset = pages[-1]["page"]["next_offset"]
    assert len(pages) > 1
    assert [item for page in pages for item in page["affected"]] == whole["affected"]
    assert {page["counts"]["fails"] for page in pages} == {len(whole["affected"])}
    assert got(client, "impact", name="raw.orders.amount", effect="unknown")["affected"] == []


def test_an_unclear_name_comes_with_candidates(client):
    answer = client.get("trace", params={"name": "revenue"})
    assert answer.status_code == 404
    assert [ref["dataset"] for ref in answer.json()["candidates"]] == ["ledger", "mart"]
    near = client.get("trace", params={"name": "::mart", "column": "revenu"}).json()
    assert [ref["column"] for ref in near["candidates"]] == ["revenue"]


@pytest.mark.parametrize(
    ("path", "status", "words"),
    [
        ("trace", 422, "query.name"),
        ("trace?name=mart&limit=0", 422, "query.limit"),
        ("trace?name=mart&at=01/02/2025", 400, "could be the month"),
        ("trace?name=mart&at=2020-01-01", 404, "Nothing was recorded yet"),
        ("trace?name=mart&workspace=none", 404, "conversation"),
        ("status?column=revenue", 400, "needs the `name`"),
        ("impact?name=mart&new_name=x", 422, "does not take `new_name`. It takes change, to, effect"),
        ("trace?name=raw&name=mart", 422, "takes only one `name`"),
        ("review?at=2025-03-15", 422, "does not take `at`"),
        ("review?workspace=mine", 422, "does not take `workspace`"),
        ("info?at=2025-03-15", 422, "It takes no parameters"),
        ("../internal/versions?workspace=none", 404, "conversation"),
        ("exports/pdf", 400, "Use one of: json"),
    ],
)
def test_a_bad_question_says_what_is_wrong(client, path, status, words):
    answer = client.get(path)
    assert (answer.status_code, words in answer.json()["detail"]) == (status, True)


def test_a_list_parameter_may_be_repeated(client):
    assert got(client, "search?kind=column&kind=table")["results"]


def test_versions_are_moments_that_can_be_asked_about(client):
    versions = got(client, "../internal/versions")["versions"]
    assert [one["at"][:10] for one in versions] == ["2025-04-01", "2025-03-01", "2025-02-01", "2025-01-01"]
    changes = got(client, "diff", since=versions[1]["at"], at=versions[0]["at"])["changes"]
    assert [(one["dataset"], one["change"]) for one in changes] == [("mart", "rows")]


def test_versions_end_at_a_time_and_count_a_workspaces_uploads(client):
    def days(**parameters):
        return [one["at"][:10] for one in got(client, "../internal/versions", **parameters)["versions"]]

    assert days(at="2025-02-15") == ["2025-02-01", "2025-01-01"]
    own = client.post("conversations").json()["id"]
    sent = client.post(f"conversations/{own}/uploads", files={"files": ("a.sql", "create table a (b int)")})
    assert days(workspace=own) == [sent.json()["upload"]["at"][:10], *days()]


def test_a_download_is_a_file_of_the_graph_at_that_time(client):
    assert "json" in [one["name"] for one in got(client, "exports")["formats"]]
    answer = client.get("exports/json", params={"at": "2025-01-15"})
    assert answer.headers["content-disposition"] == 'attachment; filename="lineage.json"'
    assert {"dataset": "stg", "namespace": None, "column": "fee"} in [
        edge["target"] for edge in json.loads(answer.content)["edges"]
    ]


def test_every_read_route_answers_from_a_workspace(client, monkeypatch):
    @contextmanager
    def draft(at):
        yield graph_of({"draft": "select id, id as copy from raw.orders"})

    monkeypatch.setattr(client.service, "workspaces", {"mine": draft}.get)
    paths = [
        "search?query=dra",
        "../internal/graph?",
        "unused?",
        "exports/json?",
        "compare?a=draft.id&b=draft.copy",
    ]
    paths += [
        f"{route}?name=draft.id" for route in ("trace", "impact", "../internal/paths", "describe", "history")
    ]
    for path in paths:
        assert '"draft"' in client.get(f"{path}&workspace=mine").text, path
        assert '"draft"' not in client.get(path).text, path


def test_sql_is_analysed_from_the_request(client):
    body = {"sql": "select * from t", "schema": {"t": {"a": None}}, "dialect": "postgres"}
    (edge,) = client.post("sql", json=body).json()["edges"]
    assert (edge["source"]["dataset"], edge["source"]["column"]) == ("t", "a")
    assert client.post("sql", json={"sql": "select 1", "dialect": "nope"}).status_code == 400


def test_a_check_judges_texts_whose_names_are_only_labels(client, tmp_path):
    real = tmp_path / "real.sql"
    real.write_text("create view on_disk as select 1 as x")
    view = {str(real): "create view v as select b from t"}
    base, head = ({"t.sql": f"create table t ({columns})", **view} for columns in ("a int, b int", "a int"))
    answer = client.post("check", json={"base": base, "head": head})
    assert answer.json()["verdict"] == "breaks"
    assert "on_disk" not in answer.text
    assert client.post("check", json={"base": base, "head": base}).json()["verdict"] == "safe"
    assert client.post("check", json={"base": str(tmp_path), "head": head}).status_code == 422
