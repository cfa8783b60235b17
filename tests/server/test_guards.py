import pytest

from lineage_assets import LineageError
from lineage_assets.model.links import explorer_url, page_url
from lineage_assets.model.names import DatasetRef
from lineage_assets.server.limits import BODY_BYTES
from lineage_assets.server.routes import explorer
from lineage_assets.server.settings import Settings
from tests.server.serving import READER, TOKENS, WRITER, bearer, client_of

ROOT = "http://127.0.0.1"
WRITES = ["lineage", "lineage/batch", "review/decisions", "review/undo", "review/sample"]


@pytest.fixture(scope="module")
def local(tmp_path_factory):
    with client_of(tmp_path_factory.mktemp("local") / "lineage.db") as client:
        yield client


@pytest.fixture(scope="module")
def shared(tmp_path_factory):
    folder = tmp_path_factory.mktemp("shared")
    (folder / "built" / "assets").mkdir(parents=True)
    (folder / "built" / "index.html").write_text("<title>Explorer</title>")
    (folder / "built" / "assets" / "main-1.js").write_text("export {}")
    where = {"host": "0.0.0.0", "allowed_hosts": ("Lineage.internal",), "public_url": "https://example.com/x"}
    with client_of(folder / "lineage.db", built=folder / "built", **where, **TOKENS) as client:
        yield client


@pytest.mark.parametrize(
    "given",
    [
        {"host": "0.0.0.0"},
        {"host": ""},
        {"host": "::"},
        {"host": "lineage.example.com"},
        {"allowed_hosts": ("lineage.example.com",)},
        {"public_url": "https://lineage.example.com"},
        {"host": "0.0.0.0", "webhook_secret": READER},
    ],
)
def test_it_is_not_exposed_without_a_token(given):
    with pytest.raises(LineageError, match="needs a token"):
        Settings(**given)
    assert Settings(**given, read_tokens=(READER,)).has_tokens


def test_tokens_come_from_the_environment_and_must_be_strong_and_distinct(monkeypatch):
    monkeypatch.setenv("LINEAGE_READ_TOKEN", f"{READER}, {WRITER}\n")
    settings = Settings.from_environment("::1")
    assert (settings.read_tokens, READER in repr(settings)) == ((READER, WRITER), False)
    for token, words in (("hunter2", "16 or more"), (WRITER, "the same token")):
        monkeypatch.setenv("LINEAGE_WRITE_TOKEN", token)
        with pytest.raises(LineageError, match=words) as raised:
            Settings.from_environment("127.0.0.1")
        assert token not in str(raised.value)


def test_every_route_but_health_and_the_webhook_needs_a_token(shared):
    answered = {
        path.removeprefix("/api/v1/")
        for path, methods in shared.get("openapi.json").json()["paths"].items()
        for method in methods
        if shared.request(method, ROOT + path).status_code != 401
    }
    assert answered == {"health", "webhooks/git"}
    inner = [(method, route.path) for route in explorer.router.routes for method in route.methods]
    assert {shared.request(method, f"../internal{path}").status_code for method, path in inner} == {401}


@pytest.mark.parametrize("header", ["Bearer", f"Bearer {READER}x", f"Basic {READER}", READER, b"Bearer \xe9"])
def test_a_wrong_token_is_refused(shared, header):
    answer = shared.get("info", headers={"Authorization": header})
    assert (answer.status_code, answer.headers["www-authenticate"]) == (401, "Bearer")


def test_a_read_token_cannot_write(shared):
    assert [shared.get("info", headers=bearer(one)).json()["access"] for one in (READER, WRITER)] == [
        "read",
        "write",
    ]
    for path in WRITES:
        assert shared.post(path, json={"x": 1}, headers=bearer(READER)).status_code == 403
        assert shared.post(path, json={"x": 1}, headers=bearer(WRITER)).status_code in (400, 422)


@pytest.mark.parametrize(
    ("host", "alone", "exposed"),
    [
        ("localhost:3100", 200, 200),
        ("[::1]:3100", 200, 200),
        ("192.0.2.7:3100", 421, 200),
        ("lineage.INTERNAL:80", 421, 200),
        ("example.com", 421, 200),
        ("localhost.example.org", 421, 421),
        ("127.0.0.1.example.org", 421, 421),
        ("[", 421, 421),
        ("", 421, 421),
    ],
)
def test_it_answers_only_to_its_own_names(local, shared, host, alone, exposed):
    statuses = [client.get("health", headers={"Host": host}).status_code for client in (local, shared)]
    assert statuses == [alone, exposed]


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"Origin": ROOT}, 200),
        ({"Sec-Fetch-Site": "same-origin"}, 200),
        ({"Origin": "http://127.0.0.1:3000"}, 403),
        ({"Origin": "https://example.org"}, 403),
        ({"Origin": "null"}, 403),
        ({"Sec-Fetch-Site": "cross-site"}, 403),
    ],
)
def test_other_sites_pages_cannot_use_the_api(local, headers, status):
    for answer in (local.get("info", headers=headers), local.post("lineage/batch", json=[], headers=headers)):
        assert answer.status_code == status
        assert "access-control-allow-origin" not in answer.headers


def test_a_link_from_another_site_and_a_proxys_origin_are_let_in(local, shared):
    assert local.get(f"{ROOT}/?dataset=x", headers={"Sec-Fetch-Site": "cross-site"}).status_code == 200
    assert shared.get("info", headers={"Origin": "https://example.com", **bearer(READER)}).status_code == 200


@pytest.mark.parametrize("path", ["sql", "lineage"])
def test_a_body_past_the_limit_is_refused_whether_or_not_it_states_its_length(local, path):
    body, kind = b" " * BODY_BYTES + b"{}", {"Content-Type": "application/json"}
    for content in (body, iter([body])):
        answer = local.post(path, content=content, headers=kind)
        assert (answer.status_code, answer.json()) == (
            413,
            {"detail": "The request's body is larger than 10 MB."},
        )


@pytest.mark.parametrize("path", ["sql", "check", "../internal/graph", "lineage", "review/undo"])
@pytest.mark.parametrize("body", [b"[" * 100_000, b"\xff\xfe\x00", b'{"sql": "\\ud800", "ids": ["\\ud800"]}'])
def test_odd_bodies_are_never_a_server_error(local, path, body):
    assert local.post(path, content=body, headers={"Content-Type": "application/json"}).status_code < 500


def test_the_page_is_served_with_a_strict_policy_and_nothing_beside_it(shared):
    page, script = shared.get(f"{ROOT}/"), shared.get(f"{ROOT}/assets/main-1.js")
    assert page.text == "<title>Explorer</title>"
    assert script.headers["content-type"].startswith("text/javascript")
    assert (page.headers["cache-control"], "immutable" in script.headers["cache-control"]) == (
        "no-cache",
        True,
    )
    for answer in (page, shared.get("info")):
        policy = answer.headers["content-security-policy"]
        assert (
            "default-src 'self'" in policy and "frame-ancestors 'none'" in policy and "unsafe" not in policy
        )
        assert answer.headers["x-content-type-options"] == "nosniff"
    for path in ("/assets/..%2f..%2flineage.db", "/assets/..%5c..%5clineage.db", "/assets", "/%00", "/docs"):
        assert shared.get(ROOT + path, headers=bearer(READER)).status_code == 404


def test_without_a_built_explorer_the_page_says_what_to_do(local):
    assert "Install Node.js" in local.get(f"{ROOT}/").text


def test_a_damaged_store_is_a_503_that_does_not_name_it(tmp_path):
    with client_of(tmp_path / "lineage.db") as client:
        client.service.store.close()
        (tmp_path / "lineage.db").write_bytes(b"not a database" * 100)
        answer = client.get("health")
    assert (answer.status_code, str(tmp_path) in answer.text) == (503, False)


@pytest.mark.parametrize(
    ("given", "base"),
    [
        (" https://me:secret@example.com/lineage/?key=1 ", "https://example.com/lineage"),
        ("http://[::1]:3100", "http://[::1]:3100"),
        ("javascript:alert(1)", None),
        ("example.com", None),
        ("http://[", None),
    ],
)
def test_links_go_only_to_a_web_address(monkeypatch, given, base):
    monkeypatch.setenv("LINEAGE_EXPLORER_URL", given)
    assert explorer_url() == base


def test_a_name_in_a_link_stays_text():
    link = page_url("http://h/", DatasetRef("a&b) <i>", "s3://x"), "c#")
    assert link == "http://h/?dataset=a%26b%29+%3Ci%3E&namespace=s3%3A%2F%2Fx&column=c%23"


def test_conversations_are_capped_and_readers_cannot_take_all_the_room(tmp_path, monkeypatch):
    monkeypatch.setattr("lineage_assets.server.chat.routes.READERS_CONVERSATIONS", 1)
    monkeypatch.setattr("lineage_assets.server.chat.routes.CONVERSATIONS", 2)
    with client_of(tmp_path / "lineage.db", **TOKENS) as client:
        made = [client.post("conversations", headers=bearer(one)) for one in (READER, READER, WRITER, WRITER)]
        assert [answer.status_code for answer in made] == [201, 413, 201, 413]
        client.delete(f"conversations/{made[0].json()['id']}", headers=bearer(WRITER))
        assert client.post("conversations", headers=bearer(WRITER)).status_code == 201


def test_a_reader_cannot_see_the_uploads_of_a_writers_conversation(tmp_path):
    with client_of(tmp_path / "lineage.db", **TOKENS) as client:
        for owner, expected in ((WRITER, 404), (READER, 200)):
            own = client.post("conversations", headers=bearer(owner)).json()["id"]
            for path in (f"search?workspace={own}", f"../internal/versions?workspace={own}"):
                statuses = [client.get(path, headers=bearer(one)).status_code for one in (READER, WRITER)]
                assert statuses == [expected, 200]
