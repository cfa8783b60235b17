"""The outbox against a real receiver, on both kinds of store."""

import json
import os
import random
import time
from email.utils import formatdate

import pytest

from lineage_assets.store import outbox
from lineage_assets.store.database import open_store
from lineage_assets.store.positions import turn
from lineage_assets.sync import deliver
from tests.delivery.fixtures import receiver, unconfigured  # noqa: F401
from tests.delivery.receiver import Receiver
from tests.delivery.samples import QUEUE, enqueue, jobs

# ruff: noqa: F811


@pytest.fixture(params=["sqlite", pytest.param("postgres", marks=pytest.mark.integration)])
def store(request, tmp_path):
    sqlite = request.param == "sqlite"
    location = tmp_path / "store.db" if sqlite else request.getfixturevalue("postgres").new_database()
    with open_store(location, create=True) as opened:
        yield opened


@pytest.fixture(autouse=True)
def quick_strikes(monkeypatch):
    monkeypatch.setattr(deliver, "_STRIKE_SECONDS", 0)


def send(store):
    return deliver.deliver_openlineage(store, QUEUE, 120)


def left(store):
    with store.read() as connection:
        backlog = outbox.backlog(connection, QUEUE)
    return backlog.waiting, backlog.parked


def only_for(name, answer):
    return lambda event: answer if event["job"]["name"] == name else 200


@pytest.mark.parametrize("status", [400, 413, 422])
def test_a_rejected_event_is_parked_and_blocks_nothing(store, receiver, status):
    receiver.answer = only_for("a2", (status, {}, "name\x00 too long"))
    enqueue(store, "a1", "a2", "a3")
    assert (send(store).parked, left(store), jobs(receiver)) == (1, (0, 1), ["a1", "a3"])
    assert send(store).sent == 0
    receiver.answer = lambda event: 200
    with store.write() as connection:
        assert "too long" in outbox.parked(connection, 9)[0].reason
        outbox.unpark(connection, None)
    assert (send(store).sent, left(store), jobs(receiver)[-1]) == (1, (0, 0), "a2")


@pytest.mark.parametrize(
    ("answer", "reason"),
    [
        (401, "credentials were refused"),
        (403, "HTTP 403"),
        (404, "check the URL"),
        (405, "check the URL"),
        ((302, {"Location": "/login?session=abc"}, ""), "a redirect to /login."),
        ((307, {"Location": "/elsewhere"}, ""), "a redirect to /elsewhere."),
        ((200, {}, "\n<!DOCTYPE html><title>Catalog</title>"), "a web page"),
        (429, "HTTP 429"),
        (500, "HTTP 500"),
        (503, "HTTP 503"),
        (None, "No answer"),
    ],
)
def test_trouble_with_the_receiver_holds_the_queue_and_parks_nothing(store, receiver, answer, reason):
    receiver.answer = lambda event: answer
    enqueue(store, "a1", "a2", "b1")
    for _ in range(deliver._STRIKES + 2):
        delivery = send(store)
        assert reason in delivery.held
        assert (delivery.sent, left(store)) == (0, (3, 0))
    with store.read() as connection:
        assert deliver.held_because(connection, QUEUE) == delivery.held
    assert {path for path, _ in receiver.requests} == {"/api/v1/lineage"}
    receiver.answer = lambda event: 200
    assert (send(store).held, jobs(receiver)) == (None, ["a1", "a2", "b1"])


@pytest.mark.parametrize("as_date", [False, True])
def test_a_long_retry_after_is_kept_between_passes(store, receiver, monkeypatch, as_date):
    now = time.time()
    receiver.answer = lambda event: (
        429,
        {"Retry-After": formatdate(now + 600, usegmt=True) if as_date else 600},
        "",
    )
    enqueue(store, "a1")
    assert "as it asked" in send(store).held
    assert "as it asked" in send(store).held
    assert len(receiver.requests) == 1
    receiver.answer = lambda event: 200
    monkeypatch.setattr(time, "time", lambda: now + 900)
    assert send(store).sent == 1


@pytest.mark.parametrize(
    "headers", [{}, {"Retry-After": "0"}, {"Retry-After": "soon"}, {"Retry-After": "-1"}]
)
def test_a_brief_refusal_is_retried_in_the_same_pass(store, receiver, headers):
    receiver.answer = lambda event: (429, headers, "") if len(receiver.requests) % 2 else 200
    enqueue(store, "a1", "a2")
    assert (send(store).held, jobs(receiver)) == (None, ["a1", "a2"])


@pytest.mark.parametrize("answer", [500, None])
def test_an_event_that_breaks_the_receiver_holds_only_its_run_and_is_parked_in_the_end(
    store, receiver, answer
):
    receiver.answer = only_for("a1", answer)
    enqueue(store, "a1", "a2", "b1")
    send(store)
    assert (send(store).sent, jobs(receiver)) == (1, ["b1"])
    for _ in range(deliver._STRIKES - 1):
        assert send(store).held
    assert set(jobs(receiver)) == {"b1"}
    assert (send(store).parked, jobs(receiver)[-1], left(store)) == (1, "a2", (0, 1))


def test_an_event_is_not_blamed_for_an_outage_nor_in_a_hurry(store, receiver, monkeypatch):
    enqueue(store, "a1")
    send(store)
    enqueue(store, "a2")
    receiver.answer = lambda event: 500
    assert not any(send(store).parked for _ in range(deliver._STRIKES + 2))
    receiver.answer = only_for("a2", 500)
    monkeypatch.setattr(deliver, "_STRIKE_SECONDS", 3600)
    assert not any(send(store).parked for _ in range(deliver._STRIKES + 2))
    receiver.answer = lambda event: 200
    assert (send(store).sent, jobs(receiver)) == (1, ["a1", "a2"])


def test_a_flaky_receiver_gets_everything_in_order(store, receiver):
    chance = random.Random(7)
    receiver.answer = lambda event: chance.choice([200, 200, 200, 200, 429, 500, 503, None])
    names = [f"{stream}{number:02}" for number in range(20) for stream in "abc"]
    enqueue(store, *names)
    for _ in names:
        if not send(store).held:
            break
    assert left(store) == (0, 0)
    assert sorted(dict.fromkeys(jobs(receiver)), key=lambda name: name[0]) == sorted(names)


def test_a_pass_stops_when_its_time_is_up(store, receiver):
    enqueue(store, "a1", "a2")
    delivery = deliver.deliver_openlineage(store, QUEUE, 0)
    assert (delivery.sent, delivery.held, left(store)) == (1, None, (1, 0))


@pytest.fixture
def second(receiver):
    with Receiver() as started:
        children = [{"type": "http", "url": each.url} for each in (receiver, started)]
        os.environ["OPENLINEAGE__TRANSPORT"] = json.dumps({"type": "composite", "transports": children})
        del os.environ["OPENLINEAGE_URL"]
        yield started


def test_each_part_of_a_composite_gets_each_event_once(store, receiver, second):
    receiver.answer = lambda event: 503
    second.answer = only_for("a2", 400)
    enqueue(store, "a1", "a2", "a3")
    assert receiver.url in send(store).held
    assert (jobs(second), left(store)) == (["a1", "a3"], (3, 1))
    receiver.answer = second.answer = lambda event: 200
    with store.write() as connection:
        outbox.unpark(connection, None)
    send(store)
    assert (jobs(receiver), jobs(second), left(store)) == (["a1", "a2", "a3"], ["a1", "a3", "a2"], (0, 0))


def test_removing_a_dead_part_of_a_composite_frees_the_queue(store, receiver, second):
    receiver.answer = lambda event: 503
    enqueue(store, "a1")
    send(store)
    os.environ["OPENLINEAGE__TRANSPORT"] = json.dumps({"type": "http", "url": second.url})
    assert (send(store).held, jobs(second), left(store)) == (None, ["a1"], (0, 0))


def test_only_one_has_a_turn_at_a_time(store):
    with turn(store, "shop") as first, turn(store, "shop") as second, turn(store, "other") as other:
        assert (first, second, other) == (True, False, True)
    with turn(store, "shop") as again:
        assert again
