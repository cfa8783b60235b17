import gzip
import json

import pytest
from confluent_kafka import Producer

from tests.connectors.airflow.scanning import Scan
from tests.connectors.openlineage.samples import copy

EVENTS = [copy("d.s.new", day=2), copy("d.s.old")]
LINES = "".join(json.dumps(event) + "\n" for event in EVENTS)
FILES = {"name": "events", "kind": "openlineage", "path": "events"}
NEWEST = {"d.s.new.a > d.s.out.a"}


def scan(folder, name, data):
    (folder / "events").mkdir(exist_ok=True)
    (folder / "events" / name).write_bytes(data)
    return Scan(folder, FILES)


@pytest.mark.parametrize(
    ("name", "data"),
    [
        ("a.jsonl", LINES.replace("\n", "\r\n\r\n").encode("utf-16")),
        ("a.jsonl.gz", gzip.compress(LINES.encode())),
        ("a.json", json.dumps(EVENTS, indent=2).encode("utf-8-sig")),
        ("a.json", json.dumps({"events": EVENTS}).encode()),
        ("a.json", "".join(json.dumps(event, indent=1) for event in EVENTS).encode()),
    ],
    ids=["utf-16", "gzip", "list", "wrapped", "joined"],
)
def test_files_as_they_are_saved(tmp_path, name, data):
    found = scan(tmp_path, name, data)
    assert (found.flows, found.warnings) == (NEWEST, [])


def test_a_bad_line_is_named_and_the_rest_is_read(tmp_path):
    found = scan(tmp_path, "a.jsonl", f'{{"eventTime": "20\n{LINES}'.encode())
    assert found.flows == NEWEST
    assert found.warnings[0].startswith("events/a.jsonl:1 was skipped: it is not valid JSON")


def test_lineage_outlives_its_events(tmp_path):
    scan(tmp_path, "a.jsonl", LINES.encode())
    assert scan(tmp_path, "a.jsonl", LINES.encode() * 2).parsed == []
    assert scan(tmp_path, "a.jsonl", b"").flows == NEWEST


@pytest.mark.integration
def test_a_kafka_topic(tmp_path):
    producer = Producer({"test.mock.num.brokers": 1})
    (broker,) = producer.list_topics(timeout=60).brokers.values()
    for partition, value in enumerate([*map(json.dumps, EVENTS), "not an event"]):
        producer.produce("lineage", value, partition=partition)
    assert producer.flush(60) == 0
    source = {"name": "events", "kind": "openlineage", "brokers": f"{broker.host}:{broker.port}"}
    found = Scan(tmp_path, {**source, "topic": "lineage"})
    assert found.flows == NEWEST
    assert "lineage[2]@0 was skipped" in found.warnings[0]
    found = Scan(tmp_path, {**source, "topic": "misspelt"})
    assert "has no topic misspelt" in found.errors[0]
    assert found.flows == NEWEST
