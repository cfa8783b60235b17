import gzip
import json
from itertools import permutations

import pytest

from lineage_assets.server.limits import BATCH_EVENTS, UNPACKED_BYTES
from lineage_assets.store import upkeep
from lineage_assets.store.database import open_store
from lineage_assets.store.received import received
from lineage_assets.sync.ingest import ingest
from lineage_assets.sync.project import Project
from tests.connectors.openlineage.samples import DB, copy, dataset, event
from tests.server.serving import client_of, got
from tests.store.samples import ask, edges, location, ref, report, store, table, write

__all__ = ["location", "store"]
GZIP = {"Content-Encoding": "gzip"}


@pytest.fixture(scope="module")
def client(tmp_path_factory):
    with client_of(tmp_path_factory.mktemp("ingest") / "lineage.db") as client:
        yield client


def one_by_one(store, events):
    for each in events:
        assert ingest(store, [each]) == {}


def kept(store):
    with store.read() as connection:
        return upkeep.count(connection, received)


def test_a_runs_events_add_up_in_any_order_and_with_repeats(store):
    for number, order in enumerate(permutations(range(3))):
        out, job = f"d.s.out{number}", {"job": f"load{number}"}
        parts = [
            event("START", [dataset("d.s.in", "a")], sql=f"insert into {out} select a from d.s.in", **job),
            event("RUNNING", outputs=[dataset(out, "b")], **job),
            event("COMPLETE", **job),
        ]
        one_by_one(store, [parts[at] for at in (*order, order[0])])
        runs = ask(store, lambda graph, name=out: graph.last_runs([ref(f"{name}@postgres://db:5432")]))
        assert [run.outcome for run in runs] == ["success"]
    assert edges(store) == [f"d.s.in.a -> d.s.out{number}.b" for number in range(6)]


def test_a_failed_or_late_run_leaves_the_newest_good_lineage_and_old_events_are_dropped(store):
    one_by_one(store, [copy("d.s.old", day=1), copy("d.s.good", day=3)])
    one_by_one(store, [copy("d.s.bad", day=day, state="FAIL") for day in range(4, 12)])
    one_by_one(store, [copy("d.s.late", day=2), event(day=12)])
    assert edges(store) == ["d.s.good.a -> d.s.out.a"]
    assert kept(store) == 4


def test_an_events_sql_is_read_with_the_schemas_of_other_sources(store):
    write(store, report(0, table(f"d.s.IN@{DB}", "a", "b")))
    sql = "create table d.s.out as select * from d.s.in"
    one_by_one(store, [event(inputs=[dataset("d.s.in")], outputs=[dataset("d.s.out")], sql=sql)])
    assert [edge.lower() for edge in edges(store)] == ["d.s.in.a -> d.s.out.a", "d.s.in.b -> d.s.out.b"]


def test_a_stream_that_never_ends_does_not_fill_the_store(store):
    one_by_one(store, [copy("d.s.in", state="RUNNING", system="FLINK", run="r", day=d) for d in range(1, 6)])
    assert (edges(store), kept(store)) == (["d.s.in.a -> d.s.out.a"], 1)


def test_a_query_that_airflow_repeats_under_a_later_task_stays_with_its_own(store):
    sql = "insert into d.s.out select a from d.s.in"
    said = {"inputs": [dataset("d.s.in", "a")], "outputs": [dataset("d.s.out", "a")], "sql": sql}
    echo = event(job="dag.later.query.1", system="AIRFLOW", run="echo", **said)
    echo["job"]["facets"]["jobType"]["jobType"] = "QUERY"
    one_by_one(store, [echo, event(job="dag.load", system="AIRFLOW", **said)])
    assert ask(store, lambda graph: [one.job for one in graph.definitions()]) == ["dag.load"]


def test_secrets_in_an_event_never_reach_the_store(tmp_path):
    failed = copy("d.s.in", state="FAIL", sql="copy t from 'x' credentials 'hunter2secret'")
    failed["run"]["facets"] = {
        "errorMessage": {"message": "postgres://me:hunter2secret@db refused"},
        "environment": {"PASSWORD": "hunter2secret"},
    }
    with open_store(tmp_path / "lineage.db", create=True) as store:
        one_by_one(store, [failed])
    stored = b"".join(file.read_bytes() for file in tmp_path.iterdir())
    assert b"refused" in stored and b"hunter2secret" not in stored


def test_the_next_question_sees_a_posted_event(client):
    before = got(client, "info")["revision"]
    assert got(client, "search", query="zipped")["results"] == []
    answer = client.post(
        "lineage", content=gzip.compress(json.dumps(copy("d.s.zipped")).encode()), headers=GZIP
    )
    assert answer.status_code == 200
    assert [hop["source"]["dataset"] for hop in got(client, "trace", name="out.a")["hops"]] == ["d.s.zipped"]
    assert got(client, "search", query="zipped")["results"][0]["dataset"] == "d.s.zipped"
    assert got(client, "info")["revision"] != before


def test_a_bad_event_in_a_batch_does_not_stop_the_rest(client):
    good = event(job="batch", outputs=[dataset("d.s.batched", "a")])
    answer = client.post("lineage/batch", json=[{**good, "eventTime": "soon"}, good, 7]).json()
    assert (answer["status"], answer["summary"]["successful"]) == ("partial_success", 1)
    assert [(one["index"], one["retriable"]) for one in answer["failed_events"]] == [(0, False), (2, False)]
    assert "eventTime" in answer["failed_events"][0]["reason"]
    assert got(client, "describe", name="batched")["runs"][0]["outcome"] == "success"


@pytest.mark.parametrize(
    ("path", "body", "headers", "status", "words"),
    [
        ("lineage", b"{", {}, 400, "not JSON"),
        ("lineage", b"{}", {}, 400, "not an OpenLineage event"),
        ("lineage", b"{}", GZIP, 400, "not gzip"),
        ("lineage", gzip.compress(b"{}")[:-4], GZIP, 400, "cut off"),
        (
            "lineage",
            gzip.compress(b" " * 2**20) * (UNPACKED_BYTES // 2**20 + 1),
            GZIP,
            413,
            "unpacks to more",
        ),
        ("lineage", b"{}", {"Content-Encoding": "br"}, 415, "gzip"),
        ("lineage/batch", b"{}", {}, 400, "array"),
        ("lineage/batch", str([0] * (BATCH_EVENTS + 1)).encode(), {}, 413, "at most 1,000"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_cannot_be_read_is_refused_with_its_cause(client, path, body, headers, status, words):
    answer = client.post(path, content=body, headers=headers)
    assert (answer.status_code, words in answer.json()["detail"]) == (status, True)


def test_an_event_that_cannot_be_stored_is_not_acknowledged(tmp_path):
    with client_of(f"sqlite:///{tmp_path}/x.db?timeout=0.01", Project(tmp_path), tmp_path) as client:
        with client.service.store.write():
            answer = client.post("lineage", json=copy("d.s.in"))
        assert (answer.status_code, answer.headers["retry-after"]) == (503, "5")
        assert client.post("lineage", json=copy("d.s.in")).status_code == 200
