import json
import threading
from base64 import b64encode
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from lineage_assets.connectors.kafka.options import KafkaOptions
from lineage_assets.model.errors import LineageError
from lineage_assets.model.options import Setting
from tests.connectors.reading import Read


def record(name, space="shop", **fields):
    listed = [{"name": field, "type": kind} for field, kind in fields.items()]
    return {"type": "record", "name": name, "namespace": space, "fields": listed}


def test_avro_records_unions_references_and_cycles(tmp_path):
    order = record(
        "Order",
        id="long",
        note=["null", "string"],
        code=["int", "string"],
        total={"type": "bytes", "logicalType": "decimal", "precision": 9, "scale": 2},
        ship_to="geo.Address",
        lines={"type": "array", "items": record("Line", sku="string")},
        best="Line",
        parent=["null", "Order"],
        paid=[record("Card", last4="string"), record("Cash", till="int")],
    )
    files = {"orders-value.avsc": order, "orders-key.avsc": record("Key", id="long")}
    read = Read(
        "kafka", tmp_path, {**files, "address.avsc": record("Address", "geo", zip="string")}, brokers="b:9093"
    )
    assert [dataset.ref for dataset in read.lineage.datasets] == [("orders", "kafka://b:9093")]
    assert read.fields("orders") == {
        "id": "long",
        "note": "string",
        "code": "union<int, string>",
        "total": "decimal(9, 2)",
        "ship_to": "struct<zip: string>",
        "lines": "array<struct<sku: string>>",
        "best": "struct<sku: string>",
        "parent": "struct",
        "paid": "struct<last4: string, till: int>",
        "key.id": "long",
    }


PROTO = """syntax = "proto3";
package shop;
import "money.proto";
import "google/protobuf/timestamp.proto";
message Other { int32 x = 1; }
message Visit {
  // Who came.
  string visitor = 1;
  repeated Page pages = /* in order */ 2;
  map<string, int32> counts = 3;
  oneof how { string walk = 4; Kind kind = 5; }
  google.protobuf.Timestamp at = 6;
  common.Money spent = 7; // Before tax.
  message Page { string url = 1; Page next = 2; }
  enum Kind { NONE = 0; }
}
"""


def test_protobuf(tmp_path):
    money = 'syntax = "proto3"; package common; message Money { int64 cents = 1; }'
    files = {"events.proto": PROTO, "money.proto": money}
    read = Read("kafka", tmp_path, files, topics={"web.visits": "events.proto#Visit"})
    assert len(read.lineage.datasets) == 1
    assert read.fields("web.visits") == {
        "visitor": "string",
        "pages": "array<struct<url: string, next: struct>>",
        "counts": "map<string, int32>",
        "walk": "string",
        "kind": "enum",
        "at": "timestamp",
        "spent": "struct<cents: int64>",
    }
    described = {f.name: f.description for f in read.dataset("web.visits").fields if f.description}
    assert described == {"visitor": "Who came.", "spent": "Before tax."}


def test_json_schema_with_a_reference_to_another_file(tmp_path):
    clicks = {"allOf": [{"$ref": "../base.json"}, {"properties": {"at": {"type": ["string", "null"]}}}]}
    files = {"web/clicks.schema.json": clicks, "base.json": {"properties": {"id": {"type": "integer"}}}}
    read = Read("kafka", tmp_path, {**files, "package.json": {"name": "other"}})
    assert len(read.lineage.datasets) == 1
    assert read.fields("clicks") == {"id": "integer", "at": "string"}


def doubling(levels):
    kind = record("L0", a="int")
    for n in range(1, levels):
        kind = record(f"L{n}", a=kind, **{f"f{k}": f"L{n - 1}" for k in range(9)})
    return kind


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("bad.avsc", '{\n"type": record}', "line 2: this is not valid JSON"),
        ("bad.avsc", record("A", x="Missing"), "the type Missing is not defined"),
        ("bad.avsc", "[" * 100_000, "nested too deeply"),
        ("bad.avsc", doubling(8), "more than 100,000 fields"),
        ("bad.proto", "message A {\n int32 a = 1;\n int32 = ;\n}", "line 3: this is not valid Protobuf"),
        ("bad.proto", "message A {" * 99, "nested more than"),
    ],
    ids=range(6),
)
def test_a_bad_schema_fails_alone(tmp_path, name, content, message):
    read = Read("kafka", tmp_path, {name: content, "good.avsc": record("Good", id="int")})
    assert message in read.errors["topic:bad"]
    assert read.fields("good") == {"id": "int"}


@pytest.fixture
def registry():
    """A mock of the documented REST API."""
    reference = {"name": "geo.Address", "subject": "geo/Address", "version": 3}
    answers = {
        "/subjects": ["geo/Address", "orders-value", "pings-value", "gone-value"],
        "/subjects/geo%2FAddress/versions/3": {"schema": json.dumps(record("Address", "geo", zip="int"))},
        "/subjects/orders-value/versions/latest": {
            "schema": json.dumps(record("Order", to="geo.Address")),
            "references": [reference],
        },
        "/subjects/pings-value/versions/latest": {
            "schemaType": "PROTOBUF",
            "schema": 'syntax = "proto3"; message Ping { int32 n = 1; }',
        },
    }

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            allowed = self.headers["Authorization"] == f"Basic {b64encode(b'reader:right').decode()}"
            self.send_response(401 if not allowed else 200 if self.path in answers else 404)
            self.end_headers()
            self.wfile.write(json.dumps(answers.get(self.path, {"error_code": 40401})).encode())

        def log_message(self, *args):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield {"registry": f"http://127.0.0.1:{server.server_port}", "username": "reader"}, answers
        server.shutdown()


def test_registry_subjects_outrank_files(tmp_path, registry):
    read = Read("kafka", tmp_path, {"pings.avsc": record("Old", m="int")}, password="right", **registry[0])
    assert read.fields("orders") == {"to": "struct<zip: int>"}
    assert read.fields("pings") == {"n": "int32"}
    assert read.errors == {"topic:gone": "the registry has no version latest of subject gone-value"}


def test_a_wrong_password_fails_the_source(tmp_path, registry):
    with pytest.raises(LineageError, match="answered 401; check `username`"):
        Read("kafka", tmp_path, {}, password="wrong", **registry[0])


def test_the_fingerprint_moves_with_a_new_version(tmp_path, registry):
    keys, answers = registry
    options, setting = KafkaOptions(password="right", **keys), Setting("kafka", tmp_path)
    before = options.fingerprint(setting)
    assert options.fingerprint(setting) == before
    answers["/subjects/pings-value/versions/latest"]["version"] = 2
    assert options.fingerprint(setting) != before
