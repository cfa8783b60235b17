"""One trace's export is the same file over REST and in the chat."""

import json

import pytest

from lineage_assets.analysis.paths import Direction
from lineage_assets.exports.excerpt import excerpt
from lineage_assets.model.names import ColumnRef
from lineage_assets.store.database import open_store
from tests.exports import sample
from tests.server.serving import client_of


@pytest.fixture(scope="module")
def client(tmp_path_factory):
    location = tmp_path_factory.mktemp("exports") / "lineage.db"
    with open_store(location, create=True) as store:
        sample.put(store)
        sample.put(store, sample.LATER, sample.FEBRUARY)
    with client_of(location) as client:
        yield client


def expected(name, subject, direction, rows=False):
    return sample.written(name, excerpt(sample.GRAPH, ColumnRef(*subject), Direction(direction), rows))


def test_a_trace_at_a_past_time(client):
    asked = {"name": "shop.mart.daily", "column": "total", "at": "2025-01-15"}
    answer = client.get("exports/dublin-core", params=asked)
    assert answer.text == expected("dublin-core", (sample.DAILY, "total"), "up")
    assert answer.headers["content-type"] == "application/rdf+xml"
    assert "orders/fee" not in client.get("exports/dublin-core", params={"name": "bills.due"}).text
    assert client.get("exports/csv", params={"name": "nowhere"}).status_code == 404


@pytest.mark.parametrize(("view", "direction"), [("trace", "both"), ("impact", "down")])
def test_the_chat_exports_what_is_shown(client, view, direction):
    own = client.post("conversations").json()["id"]
    shown = {"view": view, "dataset": "shop.mart.bills", "column": "due", "at": "2025-01-15"}
    lines = client.post(
        f"conversations/{own}/messages",
        json={"text": "export this as CSV", "view": shown},
        headers={"Accept": "application/x-ndjson"},
    )
    download = next(part for part in map(json.loads, lines.text.splitlines()) if part["type"] == "download")
    file = client.get(
        f"conversations/{own}/download", params={**download["view"], "format": download["format"]}
    )
    assert file.text == expected("csv", (sample.BILLS, "due"), direction, rows=view == "impact")
