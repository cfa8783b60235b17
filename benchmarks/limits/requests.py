"""The limits on what is sent to `lineage serve`."""

import hmac
import json
import re
import time

from benchmarks.limits.code import COPY, LOAD
from benchmarks.limits.files import EVENT, with_prose
from benchmarks.limits.limit import MB, Limit, filled, gzipped, padded, zipped

SECRET = "only-for-this-benchmark"
JSON = {"content-type": "application/json"}


def address_in(*logs):
    for _ in range(1200):
        if found := re.search(r"http://127\.0\.0\.1:\d+", "".join(log.read_text() for log in logs)):
            return found[0]
        time.sleep(0.1)
    raise TimeoutError("the server did not start")


def complaints_in(response):
    if response.is_server_error:
        return f"Crashed with {response.status_code}"
    answer = response.json()
    if response.is_client_error:
        return answer["detail"]
    if upload := answer.get("upload"):
        return "\n".join(upload["warnings"]) if upload["edges"] else json.dumps(upload["files"])
    return "\n".join(gap["message"] for gap in answer.get("gaps", ()))


def sql(client, size):
    return client.post("/sql", json={"sql": filled(LOAD.replace("\n", " "), size)})


def chunked(client, size):
    return client.post(
        "/lineage", content=(piece.encode() for piece in with_prose(EVENT, size)), headers=JSON
    )


def gzipped_event(client, size):
    return client.post(
        "/lineage", content=gzipped(with_prose(EVENT, size)), headers={"content-encoding": "gzip"}
    )


def batch(client, count):
    events = [{**EVENT, "job": {"namespace": "jobs", "name": f"load_{n}"}} for n in range(count)]
    return client.post("/lineage/batch", json=events)


def nested(path):
    return lambda client, depth: client.post(path, content="[" * depth + "]" * depth, headers=JSON)


def webhook(client, size):
    body = b" " * size
    signature = f"sha256={hmac.new(SECRET.encode(), body, 'sha256').hexdigest()}"
    return client.post(
        "/webhooks/git", content=body, headers={"x-hub-signature-256": signature, "x-github-event": "ping"}
    )


def check(client, count):
    files = {f"{n}.sql": LOAD.replace("#", str(n)) if count <= 2000 else "" for n in range(count)}
    return client.post("/check", json={"base": files, "head": files})


def asking(path, parameter):
    def ask(client, size):
        batch(client, 1000)
        return client.get(client.base_url.join(path), params={parameter: size})

    return ask


def conversation(client):
    return f"/conversations/{client.post('/conversations').json()['id']}"


def upload(name, make):
    return lambda client, n: client.post(f"{conversation(client)}/uploads", files={"files": (name, make(n))})


def repeating(send):
    """Until it is refused."""

    def repeat(client, count):
        path = conversation(client)
        for n in range(count):
            if (response := send(client, path, n)).is_error:
                break
        return response

    return repeat


def log_of(size):
    return padded("query_text\n", size, f'"INSERT INTO b (x) SELECT x FROM a /* {"A note. " * 500} */"\n')


LIMITS = (
    Limit("Server: bytes of a body of SQL", None, sql, 9 * MB, 100 * MB, "larger than 10 MB"),
    Limit("Server: bytes of a chunked body", None, chunked, 10 * MB - 100, 1000 * MB, "larger than 10 MB"),
    Limit(
        "Server: bytes of a gzipped body", None, gzipped_event, 50 * MB - 100, 1000 * MB, "more than 50 MB"
    ),
    Limit("Server: bytes of a webhook", None, webhook, 25 * MB, 200 * MB, "larger than 25 MB"),
    Limit("Server: levels of an event", None, nested("/lineage"), None, 1_000_000, "nested too deeply"),
    Limit("Server: levels of a question", None, nested("/sql"), None, 1_000_000, "error parsing the body"),
    Limit("Server: events of a batch", None, batch, 1000, 15_000, "at most 1,000 events"),
    Limit("Server: files of a check", None, check, 2000, 200_000, "at most 2,?000"),
    Limit("Server: entries of a page", None, asking("/api/v1/search", "limit"), 5000, 10**12, "5,?000"),
    Limit(
        "Server: nodes of a drawing", None, asking("/api/internal/graph", "max_nodes"), 1000, 10**12, "1,?000"
    ),
    Limit(
        "Server: characters of a name",
        None,
        lambda client, n: client.get("/search", params={"query": "x" * n}),
        1000,
        60_000,
        "at most 1,?000",
    ),
    Limit(
        "Chat: characters of a message",
        None,
        lambda client, n: client.post(f"{conversation(client)}/messages", json={"text": "a.b " * (n // 4)}),
        2000,
        9_000_000,
        "at most 2,?000",
    ),
    Limit(
        "Chat: messages",
        None,
        repeating(lambda client, path, n: client.post(f"{path}/messages", json={"text": "help"})),
        499,
        10_000,
        "1,000 messages",
    ),
    Limit(
        "Chat: conversations",
        None,
        repeating(lambda client, path, n: client.post("/conversations")),
        None,
        20_000,
        "10,000 conversations",
        late=True,
    ),
    Limit(
        "Chat: uploads",
        None,
        repeating(
            lambda client, path, n: client.post(f"{path}/uploads", files={"files": (f"{n}.sql", COPY)})
        ),
        20,
        1000,
        "20 uploads",
    ),
    Limit("Upload: bytes", None, upload("a.csv", lambda n: "".join(log_of(n))), 49 * MB, 200 * MB, "50 MB"),
    Limit(
        "Upload: bytes unpacked",
        None,
        upload("a.zip", lambda n: zipped({"a.csv": log_of(n)})),
        199 * MB,
        2000 * MB,
        "200 MB",
    ),
    Limit(
        "Upload: files",
        None,
        upload("a.zip", lambda n: zipped({f"{i}.sql": COPY.replace(" b ", f" b{i} ") for i in range(n)})),
        4990,
        300_000,
        "5,000 files",
    ),
    Limit(
        "Upload: folders deep",
        None,
        upload("a.zip", lambda n: zipped({"a/" * n + "a.sql": COPY})),
        18,
        30_000,
        "too deep",
    ),
)
