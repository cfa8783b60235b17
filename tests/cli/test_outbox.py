import json
import os

import pytest
from typer.testing import CliRunner

from lineage_assets.cli.main import app
from lineage_assets.store.database import open_store
from lineage_assets.store.outbox import Queue
from tests.delivery.fixtures import receiver, unconfigured  # noqa: F401
from tests.delivery.samples import enqueue, jobs

# ruff: noqa: F811


@pytest.fixture
def store(receiver, tmp_path):
    os.environ["LINEAGE_STORE"] = str(tmp_path / "store.db")
    with open_store(create=True) as opened:
        yield opened


@pytest.fixture
def parked(store, receiver):
    """The ids of two rejected events, with a third event held behind them."""
    answers = {"a1": (400, {}, "[red]bad\x1b[2J"), "a2": 422, "a3": 401}
    receiver.answer = lambda event: answers[event["job"]["name"]]
    enqueue(store, *answers)
    assert outbox("send").exit_code == 1
    receiver.answer = lambda event: 200
    return [each["id"] for each in overview()["parked"]]


def outbox(*arguments):
    return CliRunner().invoke(app, ["outbox", *map(str, arguments)], catch_exceptions=False)


def overview():
    return json.loads(outbox("--format", "json").stdout)


def test_an_empty_outbox(store):
    assert "empty" in outbox().stdout
    assert overview() == {"format_version": 1, "queues": [], "parked": []}
    assert outbox("send").exit_code == 0


def test_it_shows_what_waits_and_why(parked):
    shown = outbox().stdout
    assert "shop: 1 waiting (since 2024-03-01T00:00:00Z), 2 parked" in shown
    assert "credentials were refused" in shown and "START a1" in shown and "[red]bad" in shown
    assert "\x1b" not in shown
    assert "and 1 more" in outbox("--limit", 1).stdout
    assert json.loads(outbox("show", parked[1]).stdout)["job"]["name"] == "a2"


def test_retry_and_drop(parked, receiver):
    assert json.loads(outbox("--format", "json", "retry", parked[1]).stdout)["retried"] == 1
    assert json.loads(outbox("drop", "--all", "--format", "json").stdout)["dropped"] == 1
    assert outbox("send").exit_code == 0
    assert sorted(jobs(receiver)) == ["a2", "a3"]


def test_send_can_keep_to_one_queue(store, receiver):
    enqueue(store, "a1")
    enqueue(store, "b1", queue=Queue("openlineage", "gone"))
    enqueue(store, "c1", queue=Queue("mail", "gone"))
    outbox("send", "--queue", "gone")
    assert jobs(receiver) == ["b1"]


def test_the_store_may_be_named_before_the_subcommand(parked, tmp_path):
    os.environ["LINEAGE_STORE"] = "elsewhere.db"
    assert "2" in outbox("--store", tmp_path / "store.db", "retry").stdout


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [(["retry", 4, 99], "not parked: 99"), (["drop"], "--all"), (["--store", "none.db"], "no store")],
)
def test_bad_input_changes_nothing(parked, lineage, arguments, cause):
    result = lineage("outbox", *arguments)
    assert result.returncode == 2 and cause in result.stderr and "Traceback" not in result.stderr
    assert len(overview()["parked"]) == 2
