"""Small events, and queues that hold them."""

import json
from datetime import UTC, datetime
from uuid import NAMESPACE_URL, uuid5

from lineage_assets.exports.openlineage.events import Engine, JobRun, RunState, outline_event
from lineage_assets.model.dataset import Job
from lineage_assets.model.delivery import Message
from lineage_assets.store import outbox
from lineage_assets.store.outbox import Queue

AT = datetime(2024, 3, 1, tzinfo=UTC)
ENGINE = Engine("Dagster", "1.13.0", "prod")
QUEUE = Queue("openlineage", "shop")


def job_run(name):
    parent = JobRun(str(uuid5(NAMESPACE_URL, "parent")), Job("nightly"), "JOB", ENGINE)
    return JobRun(str(uuid5(NAMESPACE_URL, name)), Job(name), "ASSET", ENGINE, parent)


def body(name):
    return json.dumps(outline_event(job_run(name), RunState.START, AT))


def enqueue(store, *names, queue=QUEUE):
    """A name's first letter is its stream."""
    with store.write() as connection:
        messages = [Message(name[0], f"START {name}", body(name)) for name in names]
        outbox.enqueue(connection, queue, messages, AT.timestamp())


def jobs(receiver):
    return [event["job"]["name"] for event in receiver.events]
