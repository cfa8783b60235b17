"""Sink connectors: where they put a record, and under which columns."""

import re
from collections.abc import Callable
from dataclasses import replace

from lineage_assets.connectors.kafka.configs import Settings, UntracedError, pattern_of
from lineage_assets.connectors.kafka.databases import Database, jdbc_database
from lineage_assets.connectors.kafka.options import Connection
from lineage_assets.connectors.kafka.topics import is_envelope
from lineage_assets.connectors.kafka.transforms import selected, unwrapped
from lineage_assets.connectors.kafka.values import Record, Value
from lineage_assets.model.names import DatasetRef, location_ref, split_name
from lineage_assets.model.namespaces import url_namespace

Sink = Callable[[Record, Settings, Connection], tuple[DatasetRef, Value]]

_COORDINATES = ["__connect_topic", "__connect_partition", "__connect_offset"]
_NO_KEY = "It comes from the record's key, whose schema is not known. Add the topic's key schema."


def sink_of(class_name: str) -> Sink | None:
    if class_name.startswith("io.debezium.connector.jdbc."):
        return _debezium_jdbc
    return _SINKS.get(class_name.rpartition(".")[2].removesuffix("Connector"))


def _jdbc(record: Record, settings: Settings, stated: Connection) -> tuple[DatasetRef, Value]:
    name = settings.text("table.name.format", default="${topic}").replace("${topic}", record.topic)
    mode, keys = settings.text("pk.mode").lower(), settings.listed("pk.fields")
    include = settings.listed("fields.whitelist")
    row = selected(record.value, include and [*include, *(keys if mode == "record_value" else ())], [])
    for column, member in (row.members or {}).items():
        if member.members is not None:
            gap = "A JDBC sink cannot write a nested record. Unwrap or flatten it with a transform."
            row = row.with_members({**(row.members or {}), column: replace(member, gap=gap)})
    return jdbc_database(settings, stated).table(split_name(name)), _keyed(record, row, mode, keys)


def _debezium_jdbc(record: Record, settings: Settings, stated: Connection) -> tuple[DatasetRef, Value]:
    if settings.raw("collection.naming.strategy", "table.naming.strategy", "column.naming.strategy"):
        raise UntracedError("It names tables or columns in its own way. State them in a mapping contract.")
    form = settings.text("collection.name.format", "table.name.format", default="${topic}")
    row = unwrapped(record.value) if is_envelope(record.value.members or ()) else record.value
    include, exclude = (
        [name for scope, _, name in (item.rpartition(":") for item in items) if scope in ("", record.topic)]
        for items in (settings.listed("field.include.list"), settings.listed("field.exclude.list"))
    )
    mode, keys = settings.text("primary.key.mode").lower(), settings.listed("primary.key.fields")
    name = form.replace("${topic}", record.topic.replace(".", "_"))
    row = _keyed(record, selected(row, include, exclude), mode, keys)
    return jdbc_database(settings, stated).table(split_name(name)), row


def _keyed(record: Record, row: Value, mode: str, names: list[str]) -> Value:
    """Where the key is not known, a field that the value has under the same name stands for it."""
    keys: dict[str, Value] = {}
    if mode == "kafka":
        keys = dict.fromkeys(names or _COORDINATES, Value(steps=("the record's place in its topic",)))
    elif mode == "record_key":
        for name in names or record.key.members or ():
            whole = record.key if record.key.edges and record.key.members is None else None
            same = (row.members or {}).get(name)
            keys[name] = whole or record.key.get(name) or same or Value(gap=_NO_KEY)
    return row.with_members({**(row.members or {}), **keys})


def _snowflake(record: Record, settings: Settings, stated: Connection) -> tuple[DatasetRef, Value]:
    address = settings.fixed("snowflake.url.name").rpartition("://")[2]
    database = Database(
        url_namespace(f"snowflake://{address}") if address else None,
        settings.fixed("snowflake.database.name").upper(),
        settings.fixed("snowflake.schema.name").upper(),
    ).as_stated(stated)
    mapped = settings.pairs("snowflake.topic2table.map")
    matching = (table for pattern, table in mapped.items() if pattern_of(pattern).fullmatch(record.topic))
    name = mapped.get(record.topic) or next(matching, None) or _snowflake_name(record.topic)
    columns = {"RECORD_METADATA": Value(steps=("the record's key and place in its topic",))}
    row = Value(members={**columns, "RECORD_CONTENT": record.value})
    streaming = "SnowflakeStreamingSink" in settings.raw("connector.class")
    if settings.text("snowflake.enable.schematization", default=str(streaming)).lower() == "true":
        columns |= {key.upper(): member for key, member in (record.value.members or {}).items()}
        row = record.value.with_members(columns)
    return database.table(split_name(name if '"' in name else name.upper())), row


def _snowflake_name(topic: str) -> str:
    """A topic that is no valid name is mended, and Java's hash of it keeps it apart from others."""
    if re.fullmatch(r"[A-Za-z_][\w$]+", topic):
        return topic
    code = 0
    for character in topic:
        code = (31 * code + ord(character) + 2**31) % 2**32 - 2**31
    start = "" if re.match("[A-Za-z_]", topic) else "_"
    return start + re.sub(r"[^\w$]", "_", topic) + f"_{abs(code)}"


def _bigquery(record: Record, settings: Settings, stated: Connection) -> tuple[DatasetRef, Value]:
    dataset = settings.fixed("defaultDataset", "datasets").rpartition("=")[2]
    name = settings.pairs("topic2TableMap", "topic2table.map").get(record.topic)
    if name is None:
        own, _, name = record.topic.rpartition(":")
        dataset, name = own or dataset, _sanitized(name) if settings.flag("sanitizeTopics") else name
    rename = _sanitized if settings.flag("sanitizeFieldNames") else str
    columns = {rename(key): member for key, member in (record.value.members or {}).items()}
    if key_column := settings.text("kafkaKeyFieldName"):
        columns[key_column] = Value(gap=_NO_KEY) if record.key == Value() else record.key
    if data_column := settings.text("kafkaDataFieldName"):
        columns[data_column] = Value(steps=("the record's place in its topic",))
    database = Database("bigquery", settings.fixed("project"), dataset).as_stated(stated)
    return database.table((name,)), record.value.with_members(columns)


def _sanitized(name: str) -> str:
    return re.sub(r"^(?=\d)|\W", "_", name)


def _bucket(scheme: str, key: str) -> Sink:
    def write(record: Record, settings: Settings, stated: Connection) -> tuple[DatasetRef, Value]:
        if not (stated.namespace or settings.text(key)):
            raise UntracedError(f"It has no `{key}`.")
        folder = settings.values.get("topics.dir") != "" and settings.text("topics.dir", default="topics")
        bucket = stated.namespace or f"{scheme}://{settings.text(key)}"
        return location_ref("/".join(p.strip("/") for p in (bucket, folder, record.topic) if p)), record.value

    return write


_SINKS: dict[str, Sink] = {
    "JdbcSink": _jdbc,
    "SnowflakeSink": _snowflake,
    "SnowflakeStreamingSink": _snowflake,
    "BigQuerySink": _bigquery,
    "S3Sink": _bucket("s3", "s3.bucket.name"),
    "GcsSink": _bucket("gs", "gcs.bucket.name"),
}
