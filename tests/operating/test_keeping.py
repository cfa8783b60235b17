"""Backup, restore, copying and retention, by the manual's own commands."""

import itertools
import json
import os
import shutil
import threading
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path

import dagster as dg
import psycopg
import pytest
from sqlalchemy import select

from lineage_assets.model.ai import Chunk, Reply
from lineage_assets.model.dataset import CheckResult, Outcome
from lineage_assets.model.definition import Gap, GapKind
from lineage_assets.model.delivery import Message
from lineage_assets.store import ai, conversations, copying, health, outbox, positions, upkeep
from lineage_assets.store.answers import StoredAnswers, answers
from lineage_assets.store.database import open_store
from lineage_assets.store.keys import to_micros
from lineage_assets.store.migrate import all_tables
from lineage_assets.store.positions import Mark, MarkState
from lineage_assets.store.record import record
from lineage_assets.sync.ingest import ingest
from tests.connectors.openlineage.samples import copy as copying_event
from tests.delivery.rules import without_repeats
from tests.delivery.ticks import last_runs, tick, wrapped
from tests.delivery.ticks import run as run_assets
from tests.operating.commands import cli, run_example
from tests.store.samples import day, edges, job, new_location, ref, report, run, table, write

GAP = Gap(GapKind.DYNAMIC_SQL, "unknown")
QUEUE = outbox.Queue("openlineage", "shop@1")
SQLITE, POSTGRESQL = "sqlite", "postgresql"
BACK_UP = {SQLITE: "VACUUM INTO", POSTGRESQL: "pg_dump"}
RESTORE = {SQLITE: ".restore", POSTGRESQL: "pg_restore"}
pytestmark = pytest.mark.usefixtures("unconfigured")


def fill(store, *days):
    """Some of everything, for each of these days."""
    for when in days:
        at, name = day(when), f"day{when}"
        check = CheckResult("unique", ref("t"), Outcome.SUCCESS, at)
        said = job("t", {"x": f"s:é{when}"}, where="s:y", gaps=(GAP,)), table("t", "x"), run("t", when), check
        write(store, report(when, *said))
        event = copying_event("d.s.in", job=name) | {"eventTime": at.isoformat()}
        assert ingest(store, [event]) == {}
        StoredAnswers(store).put({name: "an answer"})
        with store.write() as connection:
            connection.execute(answers.update().where(answers.c.key == name).values(at=to_micros(at)))
            talk = conversations.start(connection, name, True, at).id
            conversations.add_message(connection, talk, "why?", at)
            conversations.add_upload(connection, talk, "a.sql", "{}", at)
            ai.keep_chunks(connection, [Chunk("index", name)], at)
            ai.keep_reply(connection, Reply("agent", name, at))
            outbox.enqueue(connection, QUEUE, [Message(name, name, "{}")], at.timestamp())
            outbox.park_copy(connection, outbox.waiting(connection, QUEUE)[-1].id, "no", at.timestamp(), ())
            positions.save_marks(
                connection, QUEUE.name, [Mark(QUEUE.name, name, MarkState.OWED, 0, at.timestamp())]
            )
            health.save_heartbeat(connection, QUEUE.name, health.Heartbeat(1.5, 0.25))


def rows(location):
    with open_store(location) as store, store.read() as connection:
        tables = all_tables().tables
        return {
            name: sorted(map(tuple, connection.execute(select(tables[name]))), key=repr) for name in tables
        }


def step(store, number):
    """As the sensor commits: the lineage, the outbox and the position together."""
    with store.write() as connection:
        record(connection, [report(100 + number, job("live", {"x": f"s:c{number}"}), unit="live")])
        outbox.enqueue(connection, outbox.Queue("openlineage", "live"), [Message("s", "l", "{}")], 0)
        positions.save_position(connection, "steps", str(number))


@contextmanager
def writing(store):
    stop, failures = threading.Event(), []

    def work():
        try:
            for number in itertools.count(2):
                step(store, number)
                if stop.wait(0.05):
                    return
        except Exception as error:
            failures.append(error)

    step(store, 1)
    writer = threading.Thread(target=work)
    writer.start()
    try:
        yield
    finally:
        stop.set()
        writer.join()
    assert failures == []


def assert_one_moment(location, before):
    """It holds all that there was before the writer began, and a whole number of the writer's steps."""
    after = rows(location)
    for name, held in before.items():
        if name != "lineage_positions" and not name.startswith("lineage_now_"):
            assert set(held) <= set(after[name]), name
    assert {row for row in before["lineage_positions"] if "revision" not in row[0]} <= {
        *after["lineage_positions"]
    }
    with open_store(location) as store:
        with store.read() as connection:
            steps = int(positions.load_position(connection, "steps"))
            assert outbox.backlog(connection, outbox.Queue("openlineage", "live")).waiting == steps
            assert upkeep.verify(connection) == []
        assert f"s.c{steps} -> live.x" in edges(store)
        step(store, steps + 1)  # The outbox's ids go on from where they were.


@pytest.mark.integration
@pytest.mark.parametrize("database", [SQLITE, POSTGRESQL])
def test_a_backup_taken_beside_a_writer_comes_back_whole(request, database):
    os.environ["LINEAGE_STORE"] = location = new_location(request, database)
    with open_store(location, create=True) as store:
        fill(store, 1, 2)
        before = rows(location)
        assert {name for name, held in before.items() if not held} <= {"lineage_staged"}
        with writing(store):
            assert run_example(BACK_UP[database]) == 0
        fill(store, 3)
    if database == POSTGRESQL:
        with psycopg.connect(location) as other:
            other.execute("CREATE TABLE event_logs AS SELECT 1 AS id")
    assert run_example(RESTORE[database]) == 0
    assert "day3" not in repr(rows(location))
    assert_one_moment(location, before)
    if database == POSTGRESQL:
        with psycopg.connect(location) as other:
            assert other.execute("SELECT id FROM event_logs").fetchall() == [(1,)]

    os.environ["LINEAGE_STORE"] = elsewhere = new_location(request, database)
    assert run_example(RESTORE[database]) == 0
    assert_one_moment(elsewhere, before)
    assert "can be read and written" in cli("doctor", "--only", "store", "--timeout", 600)[1]

    kept = rows(elsewhere)
    Path("lineage.dump" if database == POSTGRESQL else "lineage-backup.db").unlink()
    assert run_example(RESTORE[database]) != 0 and rows(elsewhere) == kept


@pytest.mark.integration
def test_a_store_moves_to_postgresql_and_back(request):
    first, second, third = (new_location(request, database) for database in (SQLITE, POSTGRESQL, SQLITE))
    with open_store(first, create=True) as store:
        fill(store, 1, 2)
        before = rows(first)
        os.environ.update(LINEAGE_STORE=first, NEW_STORE=second)
        with writing(store):
            assert run_example("store copy") == 0
    assert_one_moment(second, before)
    assert cli("store", "copy", third, "--store", second)[0] == 0 and rows(third) == rows(second)
    assert cli("store", "copy", second)[0] == 2 and rows(third) == rows(second)


def test_a_copy_is_whole_or_absent_and_overwrites_nothing(monkeypatch):
    with open_store("a.db", create=True) as store:
        fill(store, 1)
        before = rows("a.db")
        with monkeypatch.context() as cut, pytest.raises(ZeroDivisionError):
            whole = copying._copy_table
            cut.setattr(copying, "_copy_table", lambda *a: whole(*a) / (a[2].name != "lineage_runs"))
            copying.copy_store(store, "new/b.db")
        assert cli("store", "verify", "--store", "new/b.db")[0] == 2
        with writing(store):
            assert cli("store", "copy", "new/b.db", "--store", "a.db")[0] == 0
    assert_one_moment("new/b.db", before)
    assert (
        "can be read and written"
        in cli("doctor", "--only", "store", "--store", "new/b.db", "--timeout", 600)[1]
    )
    Path("notes.txt").write_text("x")
    for target in ("a.db", "new/b.db", "notes.txt", ""):
        assert cli("store", "copy", target, "--store", "a.db")[0] == 2
    assert Path("notes.txt").read_text() == "x"


def pruned(location, *arguments):
    code, out = cli("store", "prune", "--store", location, "--format", "json", *arguments)
    assert code == 0
    return {kind: count for kind, count in json.loads(out).items() if type(count) is int and "_" not in kind}


def test_each_kind_is_pruned_only_when_named_and_no_version_is(store, location):
    fill(store, 1, 2, 9)
    graphs, before = [edges(store, when) for when in (1, 2, 9, None)], rows(location)
    cut = ("--before", day(5).isoformat())
    assert pruned(location, *cut, "--dry-run") == {"runs": 1, "checks": 1} and rows(location) == before
    expected = {
        "runs": (1, {"runs"}),
        "checks": (1, {"checks"}),
        "received": (2, {"received"}),
        "conversations": (2, {"conversations", "messages", "uploads"}),
        "claude": (2, {"answers"}),
        "ai": (2, {"ai_replies"}),
        "unsent": (6, {"outbox", "marks"}),
    }
    for kind, (count, tables) in expected.items():
        assert pruned(location, *cut, "--kind", kind) == {kind: count}
        after = rows(location)
        assert {name.removeprefix("lineage_") for name in after if after[name] != before[name]} == tables
        before = after
    for name in ("received", "conversations", "answers", "ai_replies", "outbox"):
        assert before[f"lineage_{name}"] and all("day9" in repr(row) for row in before[f"lineage_{name}"])
    assert [edges(store, when) for when in (1, 2, 9, None)] == graphs
    assert cli("store", "verify", "--store", location)[0] == 0


def test_what_is_still_in_use_is_kept_whole(store, location):
    fill(store, 1)
    ingest(store, [copying_event("d.s.in", job="day1", run="later") | {"eventTime": day(9).isoformat()}])
    with store.write() as connection:
        outbox.enqueue(connection, QUEUE, [Message("day1", "its end", "{}")], day(9).timestamp())
        (talk,) = conversations.headings(connection, True, 10, 0)
        conversations.add_upload(connection, talk.id, "b.sql", "{}", day(9))
    kinds = ("--kind", "received", "--kind", "conversations", "--kind", "unsent")
    assert pruned(location, "--before", day(5).isoformat(), *kinds) == {
        "received": 0,
        "conversations": 0,
        "unsent": 1,
    }
    assert len(rows(location)["lineage_outbox"]) == 3


@pytest.mark.integration
def test_the_manuals_pruning_runs_beside_a_writer(store, location):
    today = (datetime.now(UTC) - day(0)).days
    fill(store, today - 400, today - 100, today - 95, today)
    os.environ["LINEAGE_STORE"] = location
    with writing(store):
        assert run_example("90 days ago") == run_example("365 days ago") == 0
    left = rows(location)
    assert [len(left[f"lineage_{name}"]) for name in ("checks", "conversations", "answers", "received")] == [
        2,
        3,
        3,
        3,
    ]


@dg.asset
def orders():
    pass


def finished(events):
    return [
        event["run"]["runId"]
        for event in events
        if (event["job"]["name"], event["eventType"]) == ("orders", "COMPLETE")
    ]


def test_after_an_older_store_is_restored_the_sensor_sends_the_same_events_again(instance, receiver):
    defs = wrapped(orders)
    run_assets(defs, instance)
    tick(defs, instance)
    assert cli("store", "copy", "backup.db")[0] == 0
    later = run_assets(defs, instance).run_id
    tick(defs, instance)
    first, second = finished(receiver.events)

    os.environ["LINEAGE_STORE"] = "backup.db"
    assert [one.id for one in last_runs("orders")] != [later]
    tick(defs, instance)
    assert finished(receiver.events) == [first, second, second]
    assert finished(without_repeats(receiver.events)) == [first, second]
    assert [one.id for one in last_runs("orders")] == [later]


def test_after_dagster_is_restored_to_an_earlier_moment_new_runs_are_still_sent(instance, receiver, tmp_path):
    defs, home = wrapped(orders), os.environ["DAGSTER_HOME"]
    os.environ["LINEAGE_STORE"] = str(tmp_path / "lineage.db")
    run_assets(defs, instance)
    tick(defs, instance)
    restored = shutil.copytree(home, tmp_path / "restored")
    run_assets(defs, instance)
    tick(defs, instance)

    os.environ["DAGSTER_HOME"] = str(restored)
    with dg.DagsterInstance.get() as older:
        new = run_assets(defs, older).run_id  # Its events take the ids of those that were lost.
        tick(defs, older)
    assert len(finished(receiver.events)) == len(set(finished(receiver.events))) == 3
    assert [one.id for one in last_runs("orders")] == [new]
