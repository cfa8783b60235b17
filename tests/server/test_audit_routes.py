import pytest

from lineage_assets import AiLineage
from lineage_assets.exports.evidence.pack import check
from tests.analysis.entity.warehouse import company_in
from tests.server.serving import READER, TOKENS, WRITER, bearer, client_of, got, served

STEWARD = "steward-0123456789"
RECORDS = [
    {"record": "index", "name": "people", "chunks": [{"id": "1", "columns": ["s.golden.name"]}]},
    {"record": "answer", "agent": "helper", "id": "a/1", "index": "people", "chunks": ["1"]},
]


@pytest.fixture(scope="module")
def client(tmp_path_factory):
    company = company_in(tmp_path_factory.mktemp("company"))
    with client_of(company.store, company.project, rows_tokens=(STEWARD,), **TOKENS) as opened:
        opened.headers.update(bearer(READER))
        yield opened


@pytest.mark.parametrize(
    ("path", "more"), [("/entity", {}), ("/entity", {"direction": "down"}), ("/audit", {})]
)
def test_only_a_rows_token_sees_rows(client, path, more):
    body = {"name": "everyone", "column": "id", "key": "3", **more}
    answers = [client.post(path, json=body, headers=bearer(one)) for one in (READER, WRITER, "none", STEWARD)]

    assert [answer.status_code for answer in answers] == [403, 403, 401, 200]
    assert ["ada@example.com" in answer.text for answer in answers] == [False, False, False, True]
    assert answers[-1].headers["cache-control"] == "no-store"


def test_a_rows_token_reads_and_does_not_write(client):
    infos = [client.get("/info", headers=bearer(one)).json() for one in (WRITER, STEWARD)]
    assert [(info["access"], info["rows"]) for info in infos] == [("write", False), ("read", True)]
    assert client.post("/ai/records", json={"records": RECORDS}, headers=bearer(STEWARD)).status_code == 403


@pytest.mark.parametrize(
    ("body", "status"), [({"name": "crm"}, 400), ({"name": "nope.id"}, 404), ({"key": ""}, 422)]
)
def test_a_bad_question_is_refused(client, body, status):
    answer = client.post("/entity", json={"name": "crm.id", "key": "1", **body}, headers=bearer(STEWARD))
    assert answer.status_code == status


def test_posted_records_are_traced_and_audited(client):
    assert client.post("/ai/records", json={"records": RECORDS}, headers=bearer(WRITER)).json() == {
        "recorded": 2
    }

    assert [one["dataset"] for one in got(client, "/ai")["systems"]] == ["helper", "people"]
    assert got(client, "/ai/system", name="helper")["answers"][0]["id"] == "a/1"
    [source] = got(client, "/ai/answer", id="a/1")["chunks"][0]["sources"]
    assert {one["dataset"] for one in source["origins"]} == {"s.crm", "s.shop"}
    assert client.get("/ai/answer", params={"id": "a/1", "at": "2020-01-01"}).status_code == 404
    assert client.get("/ai/system", params={"name": "crm"}).status_code == 400
    assert got(client, "/audit", name="helper", format="json")["pack"] == "ai"
    pack = client.get("/audit", params={"name": "golden.name"})
    assert (check(pack.content).faults, pack.headers["content-disposition"][:10]) == ([], "attachment")


@pytest.mark.integration
def test_a_pipeline_posts_to_a_server_once_it_has_the_token(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path))
    with served(tmp_path, "--store", "new.db", env={"LINEAGE_WRITE_TOKEN": WRITER}) as (url, _):
        assert not AiLineage(url).index("faq", [{"id": 1, "documents": ["a.md"]}])
        monkeypatch.setenv("LINEAGE_WRITE_TOKEN", WRITER)
        assert AiLineage(url).answer("helper", "a", index="faq", chunks=[1])
    with client_of(tmp_path / "new.db") as client:
        assert got(client, "/ai/answer", id="a")["chunks"][0]["sources"][0]["dataset"] == "a.md"
