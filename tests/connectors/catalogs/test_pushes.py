import json
import logging
from base64 import b64encode
from contextlib import ExitStack
from copy import deepcopy

import pytest

from lineage_assets import LineageError
from lineage_assets.connectors.catalogs import atlas, collibra
from lineage_assets.store.database import open_store
from lineage_assets.sync.config import load_config
from lineage_assets.sync.publish import Published, publish
from tests.connectors.catalogs.mocks import CATALOGS, Atlas, Collibra, serving
from tests.exports import sample

TOKEN = "tok-3f9a77c1e2"
# Seven edges join two columns. Atlas and DataHub also link the count, and Collibra every edge and input.
LINKS = {"atlas": 8, "datahub": 8, "openmetadata": 7, "collibra": 11}


@pytest.fixture
def store(tmp_path):
    with open_store(tmp_path / "store.db", create=True) as opened:
        sample.put(opened)
        yield opened


@pytest.fixture
def pushing(tmp_path, store, monkeypatch):
    monkeypatch.setenv("CATALOG", TOKEN)
    monkeypatch.setattr(collibra, "_POLL_SECONDS", 0)
    monkeypatch.setattr(collibra, "_BATCH", 7)
    monkeypatch.setattr(atlas, "_BATCH", 7)

    def start(name, keys="token: '${CATALOG}'"):
        catalog, file = CATALOGS[name](), tmp_path / "lineage.yaml"
        catalog.authorization = f"Bearer {TOKEN}"
        url = stack.enter_context(serving(catalog))
        file.write_text(f"sources: []\nexports:\n  c: {{format: {name}, url: '{url}/', {keys}}}")
        return catalog, lambda **more: publish(store, load_config(file), "c", **more)

    with ExitStack() as stack:
        yield start


@pytest.mark.parametrize("name", CATALOGS)
def test_a_push_its_repeat_and_a_change(pushing, store, tmp_path, caplog, name):
    caplog.set_level(logging.DEBUG)
    catalog, push = pushing(name)
    assert push() == Published(True)
    assert len(catalog.links()) == LINKS[name]
    assert sum("fee" in source and "due" in target for source, target in catalog.links()) == 1
    state, asked = deepcopy(catalog.state), len(catalog.requests)
    assert (push(), len(catalog.requests)) == (Published(False), asked)
    assert (push(force=True), catalog.state) == (Published(True), state)
    assert len(catalog.requests) > asked

    sample.put(store, sample.LATER, sample.FEBRUARY)
    assert push().withdrawn
    assert len(catalog.links()) == LINKS[name] - 3
    assert not any("fee" in source or "daily" in target for source, target in catalog.links())
    assert TOKEN not in caplog.text
    assert not any(TOKEN.encode() in file.read_bytes() for file in tmp_path.iterdir())


def test_what_a_failed_push_sent_is_still_withdrawn(pushing, store):
    catalog, push = pushing("openmetadata")
    route = catalog.route

    def failing_after_the_last_edge(*request):
        status, body = route(*request)
        return (500 if len(catalog.links()) == LINKS["openmetadata"] else status), body

    catalog.route = failing_after_the_last_edge
    with pytest.raises(LineageError, match="answered 500 to PUT api/v1/lineage"):
        push()
    assert any("daily" in target for _, target in catalog.links())
    catalog.route = route
    sample.put(store, sample.LATER, sample.FEBRUARY)
    assert push().changed
    assert not any("daily" in target for _, target in catalog.links())


@pytest.mark.parametrize(
    ("fault", "said"),
    [
        ((401, {"sent": TOKEN}), "answered 401 .* check `token`"),
        ((500, {"sent": TOKEN}), r"answered 500 .*\*\*\*"),
        ((302, None), "redirects are not followed"),
        ((200, "a sign-in page"), "does not answer as"),
        (
            (200, {"id": "1", "state": "COMPLETED", "result": "ABORTED", "message": TOKEN}),
            "ended as .*ABORTED",
        ),
    ],
)
def test_a_refusal_is_an_error_without_the_token_and_is_tried_again(pushing, fault, said):
    catalog, push = pushing("collibra")
    catalog.faults[1] = fault
    with pytest.raises(LineageError, match=said) as caught:
        push()
    assert TOKEN not in str(caught.value)
    assert push().changed


def test_a_busy_server_is_asked_again_with_a_password(pushing):
    catalog, push = pushing("atlas", "username: admin, password: '${CATALOG}'")
    catalog.authorization = "Basic " + b64encode(f"admin:{TOKEN}".encode()).decode()
    catalog.faults[2] = 429, None
    assert push().changed


def test_an_empty_graph_is_never_pushed(pushing):
    catalog, push = pushing("datahub")
    with pytest.raises(LineageError, match="the graph is empty"):
        push(at="2020-01-01")
    assert not catalog.requests


def test_what_datahub_ingested_itself_is_kept(pushing):
    catalog, push = pushing("datahub")
    urn = "urn:li:dataset:(urn:li:dataPlatform:postgres,shop.mart.bills,PROD)"
    schema = catalog.state[urn, "schemaMetadata"] = {"hash": "", "fields": [{"fieldPath": "theirs"}]}
    custom = {"rows": "9", "lineage-assets gap 2": "closed since"}
    catalog.state[urn, "datasetProperties"] = {"description": "Theirs", "customProperties": custom}
    for _ in range(2):
        push(force=True)
        kept = catalog.state[urn, "datasetProperties"]
        assert (catalog.state[urn, "schemaMetadata"], kept["description"]) == (schema, "Theirs")
        assert [key for key in kept["customProperties"] if "gap" in key] == ["lineage-assets gap 1"]
        assert kept["customProperties"]["rows"] == "9"


def test_one_trace_is_pushed(pushing):
    catalog, push = pushing("datahub", "token: '${CATALOG}', trace: daily.total")
    push()
    assert len(catalog.links()) == 3


def test_the_files_of_atlas_and_collibra_load_in_one_request():
    text, first, second = sample.written("atlas"), Atlas(), Collibra()
    for path, body in (("types/typedefs", json.dumps(json.loads(text)["typeDefs"])), ("entity/bulk", text)):
        assert first.answer("POST", f"/api/atlas/v2/{path}", {}, body)[0] == 200
    assert sum(len(one.get("edges", ())) for one in first.state.values()) == len(sample.EDGES)
    second.run(json.loads(sample.written("collibra")))
    assert len(second.links()) == LINKS["collibra"]
    assert "<i>" not in sample.written("collibra")


@pytest.mark.parametrize(
    ("keys", "said"),
    [
        ("format: csv, url: 'https://c.example.com'", "`format` is one of atlas"),
        ("format: pdf, git: .", "not an export format"),
        ("format: csv", "either `git`"),
        ("format: csv, git: ., path: ../x.csv", "inside the repository"),
        ("format: csv, git: ., path: .GIT/config", "inside the repository"),
        ("format: csv, git: ., branch: --force", "name of a branch"),
        ("format: atlas, url: 'https://c.example.com', token: abcdef", "holds a secret"),
        ("format: atlas, url: 'https://c.example.com', username: u", "`username` needs `password`"),
        ("format: atlas, url: c.example.com", "must start with http"),
    ],
)
def test_a_wrong_entry_is_named_with_its_line(tmp_path, keys, said):
    (tmp_path / "lineage.yaml").write_text(f"sources: []\nexports:\n  c: {{{keys}}}")
    with pytest.raises(LineageError, match=f"lineage.yaml:3: .*{said}"):
        load_config(tmp_path / "lineage.yaml")
