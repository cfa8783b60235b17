"""The standard configuration, through the real client and its real transports."""

import json
import os
import threading
from pathlib import Path

import pytest
from confluent_kafka import Consumer, Producer
from openlineage.client.transport.transform import EventTransformer

from lineage_assets.connectors.openlineage import transports
from lineage_assets.connectors.openlineage.client import NoEndpointError, configured_destinations
from lineage_assets.model.delivery import Reply
from tests.delivery.fixtures import receiver, unconfigured  # noqa: F401
from tests.delivery.receiver import Receiver
from tests.delivery.samples import body, jobs

# ruff: noqa: F811


class Renamer(EventTransformer):
    def transform(self, event):
        event.job.name = f"{event.run.facets['parent'].job.name}.{event.job.name}"
        return None if "private" in event.job.name else event


def configure(**config):
    os.environ.pop("OPENLINEAGE_URL", None)
    Path("openlineage.yml").write_text(json.dumps(config))


def send(name="orders"):
    with configured_destinations() as (destination,):
        return destination.send(body(name))


@pytest.mark.parametrize(
    ("suffix", "path"),
    [
        ("", "/api/v1/lineage"),
        ("/prefix", "/prefix/api/v1/lineage"),
        ("/prefix/", "/prefix/api/v1/lineage"),
        ("/prefix/api/v1/lineage", "/prefix/api/v1/lineage"),
        ("/prefix?code=abc", "/prefix/api/v1/lineage?code=abc"),
    ],
)
def test_a_base_url_keeps_its_prefix(receiver, suffix, path):
    os.environ["OPENLINEAGE_URL"] += suffix
    assert send().reply is Reply.ACCEPTED
    assert receiver.requests[0][0] == path


@pytest.mark.parametrize(("endpoint", "path"), [("in", "/p/in"), ("/in", "/in"), ("", "/p")])
def test_a_custom_endpoint(receiver, endpoint, path):
    configure(transport={"type": "http", "url": receiver.url + "/p", "endpoint": endpoint})
    send()
    assert receiver.requests[0][0] == path


def test_the_users_filters_tags_and_settings_apply(receiver):
    transport = {
        "type": "http",
        "url": receiver.url,
        "compression": "gzip",
        "custom_headers": {"X-Team": "data"},
    }
    transport["auth"] = {"type": "api_key", "apiKey": "k"}
    tags = {"job": {"tier": "gold"}, "run": {"env": "prod"}}
    configure(transport=transport, filters=[{"type": "regex", "regex": "tmp_.*"}], tags=tags)
    assert (send("tmp_orders").reply, send().reply) == (Reply.FILTERED, Reply.ACCEPTED)
    (event,), ((_, headers),) = receiver.events, receiver.requests
    assert (headers["Authorization"], headers["X-Team"]) == ("Bearer k", "data")
    assert {"key": "tier", "value": "gold", "source": "USER"} in event["job"]["facets"]["tags"]["tags"]
    assert {"key": "env", "value": "prod", "source": "USER"} in event["run"]["facets"]["tags"]["tags"]


@pytest.mark.parametrize("kind", ["async_http", "datadog", "composite", "transform"])
def test_transports_that_would_hide_a_failure(receiver, kind):
    inner = {"type": "async_http", "url": receiver.url}
    settings = {
        "async_http": inner,
        "datadog": {"apiKey": "k", "site": receiver.url, "async_transport_rules": {"*": {"*": True}}},
        "composite": {"transports": [{"type": "noop"}, inner]},
        "transform": {"transport": inner, "transformer_class": f"{__name__}.Renamer"},
    }
    configure(transport={"type": kind, **settings[kind]})
    threads = threading.active_count()
    receiver.answer = lambda event: 400
    assert send().reply is Reply.REJECTED
    receiver.answer = lambda event: 200
    assert send().reply is Reply.ACCEPTED
    assert jobs(receiver) == ["nightly.orders" if kind == "transform" else "orders"]
    if kind == "transform":
        assert send("private").reply is Reply.FILTERED
    assert threading.active_count() <= threads + 4


def test_a_failover_composite_needs_only_one_to_accept(receiver):
    with Receiver() as spare:
        children = [{"type": "http", "url": each.url} for each in (receiver, spare)]
        configure(transport={"type": "composite", "transports": children, "continue_on_success": False})
        send("a")
        receiver.answer = lambda event: 400
        assert send("b").reply is Reply.ACCEPTED
        spare.answer = lambda event: 503
        assert send("c").reply is Reply.UNAVAILABLE
        assert (jobs(receiver), jobs(spare)) == (["a"], ["b"])


def test_a_receiver_that_never_answers_is_asked_once(receiver):
    release = threading.Event()
    receiver.answer = lambda event: release.wait(60) and 200
    configure(transport={"type": "http", "url": receiver.url, "timeout": 0.2})
    receipt = send()
    release.set()
    assert receipt.reply is Reply.FAILED and "timed out" in receipt.reason
    assert len(receiver.requests) <= 1


def test_a_file(unconfigured, tmp_path):
    configure(transport={"type": "file", "log_file_path": "out/events.jsonl", "append": True})
    assert "out/events.jsonl" in send().reason
    (tmp_path / "out").mkdir()
    assert send().reply is Reply.ACCEPTED
    assert json.loads((tmp_path / "out/events.jsonl").read_text())["job"]["name"] == "orders"


def test_a_damaged_event_is_rejected(receiver):
    with configured_destinations() as (destination,):
        assert {destination.send(text).reply for text in ("{", "[]", "{}", '{"run": 1}')} == {Reply.REJECTED}


def test_no_secret_is_in_a_label_or_a_reason(receiver):
    url = receiver.url.replace("//", "//etl:hunter2@") + "/p?code=sesame99"
    os.environ.update(OPENLINEAGE_URL=url, OPENLINEAGE_API_KEY="sk-0123456789")
    receiver.answer = lambda event: (401, {}, "sk-0123456789 is not valid for /p?code=sesame99")
    with configured_destinations() as (destination,):
        said = [destination.label, destination.send(body("a")).reason]
    receiver.stop()
    said.append(send().reason)
    receiver.start()
    assert said[0] == f"{receiver.url}/p/api/v1/lineage"
    assert "is not valid" in said[1] and "refused" in said[2]
    assert not any(secret in str(said) for secret in ("hunter2", "sesame99", "0123456789"))


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "No OpenLineage endpoint"),
        ("transport: {url: 'http://127.0.0.1'}", "with a `type`"),
        ("transport: {type: noop}", "disabled"),
        ("transport: {type: http}", "`url` key"),
        ("transport: {type: http, url: '127.0.0.1'}", "valid url"),
        ("transport: {type: htp}", "no transport type 'htp'. Give one of .*http"),
        ("transport: {type: http, url: 'http://127.0.0.1', auth: {type: key}}", "no auth type 'key'"),
        ("transport: http", "configuration is wrong"),
        ("- a", "must be a mapping"),
        ("transport:\n  apiKey: 'hunter2\n", "not valid YAML at line"),
    ],
)
def test_a_wrong_configuration_is_explained(unconfigured, content, cause):
    Path("openlineage.yml").write_text(content)
    with pytest.raises(NoEndpointError, match=cause) as raised:
        send()
    assert "hunter2" not in str(raised.value)


def test_a_missing_configuration_file_is_not_passed_over(receiver):
    os.environ["OPENLINEAGE_CONFIG"] = "typo.yml"
    with pytest.raises(NoEndpointError, match=r"typo\.yml"):
        send()


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_a_configuration_file_as_windows_saves_it(receiver, encoding):
    del os.environ["OPENLINEAGE_URL"]
    content = f"# café\r\ntransport:\r\n  type: http\r\n  url: {receiver.url}\r\n"
    Path("openlineage.yml").write_bytes(content.encode(encoding))
    assert send().reply is Reply.ACCEPTED


@pytest.mark.integration
def test_kafka_on_the_mock_cluster_of_librdkafka(unconfigured, monkeypatch):
    cluster = Producer({"test.mock.num.brokers": 1})
    (broker,) = cluster.list_topics(timeout=30).brokers.values()
    servers = {"bootstrap.servers": f"{broker.host}:{broker.port}"}
    configure(
        transport={"type": "kafka", "topic": "lineage", "config": {**servers, "message.max.bytes": 5000}}
    )
    assert (send().reply, send("x" * 9000).reply) == (Reply.ACCEPTED, Reply.REJECTED)
    consumer = Consumer({**servers, "group.id": "test", "auto.offset.reset": "earliest"})
    consumer.subscribe(["lineage"])
    assert consumer.poll(60).key() == b"run:prod/nightly"
    consumer.close()

    del cluster
    monkeypatch.setattr(transports, "_KAFKA_SECONDS", 1)
    assert send().reply is Reply.UNAVAILABLE
    configure(
        transport={"type": "kafka", "topic": "lineage", "config": {**servers, "message.timeout.ms": 100}}
    )
    assert send().reply is Reply.UNAVAILABLE


@pytest.mark.parametrize("place", ["alone", "listed", "named", "environment"])
def test_the_types_may_be_written_in_capitals(receiver, place):
    auth = {"type": "API-Key", "apiKey": "sesame99"}
    http = {"type": "HTTP", "url": receiver.url, "compression": "GZIP", "auth": auth}
    if place == "environment":
        configure()
        os.environ.update(OPENLINEAGE__TRANSPORT=json.dumps(http))
    else:
        children = {"listed": [http], "named": {"first": http}}.get(place)
        configure(transport={"type": "Composite", "transports": children} if children else http)
    assert send().reply is Reply.ACCEPTED
    ((_, headers),) = receiver.requests
    assert (headers["Authorization"], headers["Content-Encoding"]) == ("Bearer sesame99", "gzip")


def test_a_proxy_from_the_environment_is_used(receiver):
    with Receiver() as proxy:
        os.environ.update(http_proxy=proxy.url, NO_PROXY="", no_proxy="")
        send()
    assert (receiver.requests, proxy.requests[0][0]) == ([], f"{receiver.url}/api/v1/lineage")


def test_chosen_environment_variables_are_added(receiver):
    os.environ["REGION"] = "north"
    configure(transport={"type": "http", "url": receiver.url}, facets={"environment_variables": ["REGION"]})
    send()
    facet = receiver.events[0]["run"]["facets"]["environmentVariables"]
    assert facet["environmentVariables"] == [{"name": "REGION", "value": "north"}]
