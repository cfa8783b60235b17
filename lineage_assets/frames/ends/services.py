"""HTTP clients, object stores, Kafka clients, and the files and formats of Python's own library."""

from dataclasses import replace
from typing import TYPE_CHECKING

from lineage_assets.frames import relations
from lineage_assets.frames.ends import access
from lineage_assets.frames.ends.connections import makers, text_of
from lineage_assets.frames.ends.databases import held_by
from lineage_assets.frames.ends.names import api_ref, file_ref, topic_ref
from lineage_assets.frames.ends.records import Cell, Record, Records, payload
from lineage_assets.frames.pandas.each import Each
from lineage_assets.frames.python.values import (
    Function,
    Made,
    Value,
    as_text,
    listed,
    options_of,
)
from lineage_assets.frames.values import Data, Member
from lineage_assets.model.names import DatasetRef

if TYPE_CHECKING:
    from lineage_assets.frames.run import Run

_DATA_FILES = (".csv", ".tsv", ".gz", ".parquet", ".jsonl", ".ndjson", ".xlsx", ".avro", ".orc", ".feather")
_UPLOADS = ("upload_file", "upload_fileobj", "upload_from_filename", "upload_from_file")
_DOWNLOADS = ("download_file", "download_fileobj", "download_to_filename", "download_to_file")


def http_call(run: "Run", made: Made) -> Value:
    if request := access.request_of(made):
        ref, body = api_ref(*request), made.get(None, "json", "data", "content", "files") or made.get(1)
        if request[1].upper() != "GET" and run.data_in(body):
            access.write(run, ref, payload(run, body), creates=False)
        # Without what was sent, which the methods of the response do not change.
        return Made(
            made.callee, made.args[: 2 if made.callee.last == "request" else 1], _url(made), made.place
        )
    if made.callee.last == "json" and (owner := made.callee.owner) and access.request_of(owner):
        return Records(run, access.read_files(run, owner))
    return NotImplemented


def _url(made: Made) -> dict[str, Value]:
    return {key: value for key, value in made.kwargs.items() if key in ("url", "method")}


def store_call(run: "Run", made: Made) -> Value:
    method = made.callee.last
    is_put = method == "put" and "Body" in made.kwargs
    if not (is_put or method in ("put_object", "upload_from_string", "copy_object", *_UPLOADS, *_DOWNLOADS)):
        return NotImplemented
    ref = access.dataset_at(made)
    if method in _UPLOADS:
        access.write(run, ref, access.read_files(run, made.get(0, "Filename", "Fileobj", "filename")))
    elif method in _DOWNLOADS:
        local = made.get(None, "Filename", "Fileobj", "filename") or [None, *made.args][-1]
        _download(run, ref, local)
    elif method == "copy_object":
        given = made.get(None, "CopySource")
        parts = [given.get("Bucket"), given.get("Key")] if isinstance(given, dict) else [given]
        source, target = (
            f"s3://{'/'.join(map(as_text, one))}"
            for one in (parts, [made.get(None, k) for k in ("Bucket", "Key")])
        )
        access.write_file(run, target, access.read_files(run, source))
    else:
        body = made.get(0, "Body", "data")
        is_file = access.buffer_of(body) or (not isinstance(body, str) and access.dataset_at(body))
        access.write(run, ref, access.read_files(run, body) if is_file else payload(run, body))
    return None


def _download(run: "Run", ref: DatasetRef | None, local: Value) -> None:
    """The local copy is traced through."""
    relation = run.ledger.read(ref, run.tracer.spot().line)
    if copy := access.dataset_at(local):
        run.ledger.downloaded(copy, relation)
    else:
        access.write_file(run, local, relation)


class Consumer(Data):
    """A Kafka consumer, and each message that it gives."""

    kind = "consumer"

    def __init__(self, run: "Run", servers: str | None, topics: list[Value], value_is_call: bool) -> None:
        self.run, self._servers, self._topics, self._value_is_call = run, servers, topics, value_is_call

    def attribute(self, name: str) -> Value:
        return self._value() if name == "value" and not self._value_is_call else Member(self, name)

    def method(self, name: str, made: Made) -> Value:
        if name == "subscribe":
            self._topics = listed(made.get(0, "topics")) or [None]
        if name == "value":
            return self._value()
        if name in ("subscribe", "close", "commit", "error"):
            return None if name != "error" else made
        return (
            self if name in ("poll", "consume", "getone") else self.run.opaque(f".{name}()", [self._value()])
        )

    def element(self) -> Value:
        return self

    def operate(self, sign: str, other: Value, reflected: bool) -> Value:
        return self.run.computed(sign, [])

    def _value(self) -> Record:
        refs = [topic_ref(text_of(topic), self._servers) for topic in self._topics or [None]]
        parts = [self.run.ledger.read(ref, self.run.tracer.spot().line) for ref in refs]
        return Record(Records(self.run, relations.union(self.run.tracer, parts)))


def kafka_call(run: "Run", made: Made) -> Value:
    package, method = made.callee.name.partition(".")[0], made.callee.last
    if package not in ("kafka", "confluent_kafka", "aiokafka"):
        return NotImplemented
    if method.endswith("Consumer"):
        is_confluent = package == "confluent_kafka"
        return Consumer(run, _servers(made), [] if is_confluent else made.args, is_confluent)
    if method not in ("send", "send_and_wait", "produce") or made.callee.owner is None:
        return NotImplemented
    relation = payload(run, made.get(1, "value"))
    for topic in options_of(made.get(0, "topic")):
        access.write(run, topic_ref(text_of(topic), _servers(made.callee.owner)), relation, creates=False)
    return None


def _servers(made: Made) -> str | None:
    config = made.get(0)
    given = (
        config.get("bootstrap.servers") if isinstance(config, dict) else made.get(None, "bootstrap_servers")
    )
    return text_of([*listed(given), None][0])


def standard_call(run: "Run", made: Made) -> Value:
    name, first = made.callee.name, held_by(made.get(0))
    if name in (
        "json.dumps",
        "json.loads",
        "orjson.dumps",
        "orjson.loads",
        "gzip.compress",
        "gzip.decompress",
    ):
        if isinstance(first, Records | Record | Cell):
            return first
        if isinstance(first, dict | list | Each) and run.data_in(first):
            return Records(run, payload(run, first))
    if name in ("json.load", "json.loads", "csv.DictReader") and not isinstance(first, str):
        if access.dataset_at(first) and made.get(1, "fieldnames") is None:
            return Records(run, access.read_files(run, first))
    elif name in ("json.dump", "pickle.dump"):
        return access.write_file(run, made.get(1, "fp", "file"), payload(run, first))
    elif name in ("csv.DictWriter.writerow", "csv.DictWriter.writerows") and made.callee.owner:
        return access.write_file(run, made.callee.owner.get(0, "f"), payload(run, first))
    elif name in ("csv.writer.writerow", "csv.writer.writerows") and made.callee.owner and run.data_in(first):
        return access.write_file(
            run, made.callee.owner.get(0), run.relation_of(run.opaque("csv.writer", first))
        )
    elif name in ("glob.glob", "glob.iglob") and (text_of(first) or "").lower().endswith(_DATA_FILES):
        return (
            [first] if file_ref(text_of(first)) else NotImplemented
        )  # As in SQL, the pattern is the dataset.
    elif name == "contextlib.contextmanager" and isinstance(first, Function):
        return managed(first)
    return _file_method(run, made)


def managed(function: Function) -> Function:
    """`with` gets what a generator under `contextmanager` yields. The generator may be a method."""
    return replace(function, manages=True)


def _file_method(run: "Run", made: Made) -> Value:
    method, file = made.callee.last, made.callee.owner
    if buffer := access.buffer_of(file):
        if method in ("getvalue", "getbuffer", "read", "seek", "flush", "close", "encode"):
            return buffer
    elif not any(one.callee.last == "open" for one in makers(file)):
        return NotImplemented
    if method in ("write", "writelines") and run.data_in(made.args):
        return access.write_file(run, file, payload(run, made.args[0]))
    return NotImplemented
