import json

import pytest

from tests.connectors.kafka.test_schemas import record
from tests.connectors.reading import Read, write

SECRET = "hunter2-zx81"
ORDERS = {"orders-value.avsc": record("Order", id="long", card="string", to=record("To", zip="string"))}
JDBC_SINK = {
    "connector.class": "io.confluent.connect.jdbc.JdbcSinkConnector",
    "connection.url": f"jdbc:postgresql://dw/dw?user=me&password={SECRET}",
    "connection.password": SECRET,
    "topics": "orders",
}
DEBEZIUM = {
    "connector.class": "io.debezium.connector.postgresql.PostgresConnector",
    "database.hostname": "db",
    "database.dbname": "shop",
    "database.password": SECRET,
    "topic.prefix": "cdc",
    "table.include.list": r"public\.users",
    "column.exclude.list": "public.users.pin",
    f"column.mask.hash.SHA-256.with.salt.{SECRET}": r"public\.users\.e.*",
}
USERS = {"shop.public.users": "id email pin"}


def transforms(*steps):
    config = {"transforms": ",".join(f"t{n}" for n in range(len(steps)))}
    for n, (kind, keys) in enumerate(steps):
        config[f"transforms.t{n}.type"] = (
            kind if "." in kind else f"org.apache.kafka.connect.transforms.{kind}"
        )
        config |= {f"transforms.t{n}.{key}": value for key, value in keys.items()}
    return config


UNWRAP = ("io.debezium.transforms.ExtractNewRecordState", {"add.fields": "op,table"})
ROUTE = ("RegexRouter", {"regex": r"cdc\.public\.(.*)", "replacement": "raw_$1"})
CDC_SINK = {**JDBC_SINK, "topics": "", "topics.regex": r"cdc\..*", **transforms(UNWRAP, ROUTE)}


def test_transforms_apply_in_order(tmp_path):
    steps = transforms(
        ("Flatten$Value", {"delimiter": "_"}),
        ("ReplaceField$Value", {"renames": "id:order_id,to_zip:zip"}),
        ("MaskField$Value", {"fields": "card", "replacement": SECRET}),
        ("Cast$Value", {"spec": "order_id:string"}),
        ("InsertField$Value", {"static.field": "tenant", "static.value": SECRET}),
    )
    read = Read("kafka", tmp_path, {**ORDERS, "sink.json": {"name": "load", "config": JDBC_SINK | steps}})
    assert read.edges == {
        "orders.id > dw.public.orders.order_id transformation",
        "orders.card > dw.public.orders.card transformation masked",
        "orders.to.zip > dw.public.orders.zip",
    }
    [definition] = read.lineage.definitions
    assert (definition.dataset.namespace, definition.job, definition.line) == (
        "postgres://dw:5432",
        "load",
        4,
    )
    assert [column.name for column in definition.columns] == ["order_id", "card", "zip", "tenant"]
    assert not read.gaps
    assert SECRET not in repr(read.lineage)


def test_debezium_through_its_envelope_to_a_sink(tmp_path):
    read = Read("kafka", tmp_path, {"a_sink.json": CDC_SINK, "cdc.json": DEBEZIUM}, USERS)
    assert read.edges == {
        *(f"shop.public.users.id > cdc.public.users.{row}.id" for row in ("before", "after")),
        *(
            f"shop.public.users.email > cdc.public.users.{row}.email transformation masked"
            for row in ("before", "after")
        ),
        "cdc.public.users.after.id > dw.public.raw_users.id",
        "cdc.public.users.after.email > dw.public.raw_users.email",
        "cdc.public.users.op > dw.public.raw_users.__op",
    }
    assert not read.gaps


def test_a_topics_schema_names_the_columns_of_a_table_that_is_not_scanned(tmp_path):
    event = record(
        "Envelope", before=["null", record("Value", id="int")], after=["null", "Value"], op="string"
    )
    config = DEBEZIUM | {"table.include.list": "public.us.*"}
    read = Read("kafka", tmp_path, {"cdc.public.users-value.avsc": event, "cdc.json": config})
    assert read.edges == {f"shop.public.users.id > cdc.public.users.{row}.id" for row in ("before", "after")}
    assert read.gaps == [("unknown_schema", None)]  # The pattern may match other tables.


def test_a_mask_holds_where_only_the_flat_topic_names_the_columns(tmp_path):
    config = DEBEZIUM | transforms(UNWRAP) | {"column.mask.with.4.chars": "public.users.tel"}
    files = {"cdc.public.users.avsc": record("User", id="int", tel="string"), "cdc.json": config}
    assert Read("kafka", tmp_path, files).edges == {
        "shop.public.users.id > cdc.public.users.id",
        "shop.public.users.tel > cdc.public.users.tel transformation masked",
    }


def test_unknown_columns_leave_a_table_level_edge_and_a_gap(tmp_path):
    read = Read("kafka", tmp_path, {"cdc.json": DEBEZIUM, "sink.json": CDC_SINK})
    assert "shop.public.users > cdc.public.users transformation" in read.edges
    assert "cdc.public.users > dw.public.raw_users transformation" in read.edges
    assert read.gaps == [("unknown_schema", None)] * 2


@pytest.mark.parametrize(
    ("config", "table", "namespace", "topic"),
    [
        ({"connector.class": "io.debezium.connector.mysql.MySqlConnector", "table.include.list": "crm.(a|b)",
          "database.exclude.list": "old"}, "crm.b", "mysql://db:3306", "cdc.crm.b"),
        ({"connector.class": "io.debezium.connector.sqlserver.SqlServerConnector", "database.names": "erp",
          "table.include.list": "dbo.b"}, "erp.dbo.b", "mssql://db:1433", "cdc.erp.dbo.b"),
        ({"connector.class": "io.confluent.connect.jdbc.JdbcSourceConnector", "table.whitelist": "b",
          "connection.url": "jdbc:sqlserver://db;databaseName=erp;password=${file:x:y}"},
         "erp.dbo.b", "mssql://db:1433", "cdcb"),
    ],
)  # fmt: skip
def test_each_database_names_its_tables_and_topics(tmp_path, config, table, namespace, topic):
    read = Read("kafka", tmp_path, {"c.json": DEBEZIUM | config}, {table: "id"})
    found = {d.dataset.name: d.inputs for d in read.lineage.definitions}
    assert found[topic] == ((table, namespace),)


def test_a_jdbc_query_goes_through_the_sql_engine(tmp_path):
    text = (
        "# Paid orders\nname = paid\nconnector.class=io.confluent.connect.jdbc.JdbcSourceConnector\n"
        "connection.url: jdbc\\:mysql://db/shop\ntopic.prefix paid\n"
        "query=SELECT id, net + tax AS gross \\\n   FROM orders WHERE paid\n"
    )
    assert Read("kafka", tmp_path, {"paid.properties": text}).edges == {
        "shop.orders.id > paid.id",
        "shop.orders.net > paid.gross transformation",
        "shop.orders.tax > paid.gross transformation",
        "shop.orders.paid > paid filter",
    }


SNOWFLAKE = {
    "connector.class": "com.snowflake.kafka.connector.SnowflakeSinkConnector",
    "snowflake.url.name": "https://org-acct.snowflakecomputing.com:443",
    "snowflake.database.name": "raw",
    "snowflake.schema.name": "kafka",
}


@pytest.mark.parametrize(
    ("config", "edge", "namespace"),
    [
        (SNOWFLAKE, "RAW.KAFKA.ORDERS.RECORD_CONTENT.id", "snowflake://org-acct"),
        (SNOWFLAKE | {"snowflake.enable.schematization": True, "snowflake.topic2table.map": "orders:o"},
         "RAW.KAFKA.O.ID", "snowflake://org-acct"),
        (SNOWFLAKE | transforms(("RegexRouter", {"regex": ".*", "replacement": "a.b"})),
         f"RAW.KAFKA.A_B_{97 * 31 * 31 + 46 * 31 + 98}.RECORD_CONTENT.id", "snowflake://org-acct"),
        ({"connector.class": "com.wepay.kafka.connect.bigquery.BigQuerySinkConnector", "project": "p",
          "defaultDataset": "d"}, "p.d.orders.id", "bigquery"),
        ({"connector.class": "io.confluent.connect.s3.S3SinkConnector", "s3.bucket.name": "lake"},
         "topics/orders.id", "s3://lake"),
        (JDBC_SINK | {"connector.class": "io.debezium.connector.jdbc.JdbcSinkConnector",
                      "table.name.format": "k.t_${topic}"}, "dw.k.t_orders.id", "postgres://dw:5432"),
    ],
)  # fmt: skip
def test_sinks(tmp_path, config, edge, namespace):
    read = Read("kafka", tmp_path, {**ORDERS, "sink.json": {"topics": "orders", **config}})
    assert f"orders.id > {edge}" in read.edges
    assert read.lineage.definitions[0].dataset.namespace == namespace


def test_strimzi_with_a_stated_connection(tmp_path):
    text = """kind: Secret
data: {{ broken template
---
kind: KafkaTopic
metadata: {name: audit}
---
kind: KafkaConnector
metadata: {name: load}
spec:
  class: io.confluent.connect.jdbc.JdbcSinkConnector
  config:
    topics: orders
    connection.url: ${secrets:kafka/dw:url}
    fields.whitelist: card
    pk.mode: record_key
    pk.fields: serial
"""
    connections = {"load": {"namespace": "postgres://dw:5432", "database": "dw"}}
    files = {**ORDERS, "orders-key.avsc": '"long"', "all.yaml": text}
    read = Read("kafka", tmp_path, files, connections=connections)
    assert read.edges == {"orders.card > dw.public.orders.card", "orders.key > dw.public.orders.serial"}
    assert read.lineage.definitions[0].line == 10
    assert read.dataset("audit").kind == "topic"


@pytest.mark.parametrize(
    ("config", "kind", "edge"),
    [
        (
            transforms(("com.acme.ReplaceField$Value", {})),
            "unsupported",
            "orders > dw.public.orders transformation",
        ),
        ({"connector.class": "com.acme.Sink"}, "unsupported", "orders >  transformation"),
        ({"table.name.format": "${env:TABLE}"}, "dynamic_sql", "orders >  transformation"),
    ],
)
def test_what_is_not_known_is_a_gap(tmp_path, config, kind, edge):
    read = Read("kafka", tmp_path, {**ORDERS, "sink.json": JDBC_SINK | config})
    assert (read.gaps, read.edges) == ([(kind, None)], {edge})


def test_a_predicate_on_the_topic_is_worked_out(tmp_path):
    config = transforms(("ReplaceField$Value", {"include": "id"}), ("com.acme.X", {"predicate": "p"})) | {
        "predicates.p.type": "org.apache.kafka.connect.transforms.predicates.TopicNameMatches",
        "predicates.p.pattern": "other.*",
    }
    read = Read("kafka", tmp_path, {**ORDERS, "sink.json": JDBC_SINK | config})
    assert (read.gaps, read.edges) == ([], {"orders.id > dw.public.orders.id"})


def test_scan_and_trace_keep_no_secret_and_the_last_good_lineage(tmp_path, lineage):
    config = """sources:
  - {name: db, kind: sql, path: db.sql, namespace: "postgres://db:5432", database: shop, schema: public}
  - {name: streams, kind: kafka, path: kafka}
"""
    files = {"kafka/cdc.json": DEBEZIUM, "kafka/sink.json": CDC_SINK, "lineage.yaml": config}
    write(tmp_path, {**files, "db.sql": "CREATE TABLE users (id INT, email TEXT, pin INT)"})
    env = {"LINEAGE_STORE": str(tmp_path / "store" / "lineage.db")}
    assert lineage("scan", env=env).returncode == 0
    write(tmp_path, {"kafka/sink.json": json.dumps(CDC_SINK)[:-9]})
    assert "sink.json could not be read: line 1" in "".join(
        vars(lineage("scan", env=env))[k] for k in ("stdout", "stderr")
    )
    found = json.loads(lineage("trace", "raw_users.email", "--format", "json", env=env).stdout)
    assert [(o["dataset"], o["column"]) for o in found["origins"]] == [("shop.public.users", "email")]
    assert all(
        SECRET.encode() not in path.read_bytes() for path in (tmp_path / "store").iterdir() if path.is_file()
    )
