"""The routes that work on lineage.yaml's folder: the review queue and the git webhook."""

import hmac
import threading

import pytest

from lineage_assets.server import rescans
from lineage_assets.sync.project import find_project
from tests.server.serving import TOKENS, WRITER, bearer, client_of, got
from tests.sync.folders import put

SECRET = "webhook-0123456789"
FILES = {
    "lineage.yaml": "sources: [{name: db, kind: sql, path: db}, {name: etl, kind: sql, path: etl}]",
    "db/orders.sql": "create table mart.fct_orders (id int, amount int, note text)",
    "etl/report.sql": "create view report as select amount from mart.fact_orders",
}


@pytest.fixture
def client(tmp_path):
    project = find_project(put(tmp_path, FILES))
    with client_of(tmp_path / "lineage.db", project, webhook_secret=SECRET, **TOKENS) as client:
        yield client


def signed(body, secret=SECRET):
    return f"sha256={hmac.new(secret.encode(), body, 'sha256').hexdigest()}"


def push(client, headers, body=b"{}"):
    answer = client.post("webhooks/git", content=body, headers=headers)
    client.service.rescans.wait()
    return answer


def datasets(client):
    return client.get("info", headers=bearer(WRITER)).json()["datasets"]


def test_only_a_signed_push_starts_a_rescan_and_its_payload_chooses_nothing(client, tmp_path):
    wrong = [signed(b"{}", "another"), signed(b"other"), signed(b"{}")[7:], "sha256="]
    for headers in (
        {},
        bearer(WRITER),
        {"X-Gitlab-Token": "x"},
        *({"X-Hub-Signature-256": s} for s in wrong),
    ):
        assert push(client, headers).status_code == 403
    assert push(client, {"X-Hub-Signature-256": signed(b"{}"), "X-GitHub-Event": "ping"}).json() == {
        "sources": []
    }
    assert datasets(client) == 0

    put(tmp_path, {"other/x.sql": "create table unlisted (a int)"})
    body = f'{{"repository": {{"clone_url": "{tmp_path}/other"}}}}'.encode()
    for name, value in (
        ("X-Hub-Signature-256", signed(body)),
        ("X-Hub-Signature", signed(body)),
        ("X-Gitlab-Token", SECRET),
    ):
        answer = push(client, {name: value}, body)
        assert (answer.status_code, answer.json(), datasets(client)) == (202, {"sources": ["db", "etl"]}, 3)


def test_without_a_secret_the_webhook_is_off(tmp_path):
    with client_of(tmp_path / "lineage.db") as client:
        assert push(client, {"X-Hub-Signature-256": signed(b"{}", "")}).status_code == 404


def test_pushes_during_a_scan_share_one_more_even_if_it_fails(client, monkeypatch, caplog):
    began, go_on, scans = threading.Event(), threading.Event(), []

    def failing(store, config, names):
        scans.append(names)
        began.set()
        go_on.wait(60)
        raise OSError("disk full")

    monkeypatch.setattr(rescans, "refresh", failing)
    client.service.rescans.request(["db"])
    began.wait(60)
    for _ in range(5):
        client.service.rescans.request()
    go_on.set()
    client.service.rescans.wait()
    assert scans == [["db"], ["db", "etl"]]
    assert "disk full" in caplog.text


def test_a_decision_changes_the_graph_until_it_is_undone(client, tmp_path):
    push(client, {"X-Gitlab-Token": SECRET})
    client.headers.update(bearer(WRITER))

    def origin():
        return got(client, "trace", name="report.amount")["origins"][0]["dataset"]

    (item,) = got(client, "review")["items"]
    assert (item["kind"], origin(), got(client, "review", kind="owner")["items"]) == (
        "near_match",
        "mart.fact_orders",
        [],
    )
    client.post("review/decisions", json={"ids": [item["id"]], "decision": "accepted", "by": "team:sales"})
    queue = got(client, "review")
    assert (queue["items"], queue["decisions"][0]["by"], origin()) == ([], "team:sales", "mart.fct_orders")
    assert item["id"] in client.service.project.decisions_file.read_text()
    client.post("review/undo", json={"ids": [item["id"]]})
    assert (got(client, "review")["items"], origin()) == ([item], "mart.fact_orders")

    (edge,) = client.post("review/sample", json={"size": 5}).json()["edges"]
    assert got(client, "review/sample")["edges"] == [edge]
