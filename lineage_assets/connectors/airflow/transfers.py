"""Operators that move rows from one system to another."""

import re
from dataclasses import dataclass
from itertools import product

from lineage_assets.connectors.airflow.connections import system_of
from lineage_assets.connectors.airflow.reading import Reading
from lineage_assets.connectors.airflow.work import Statement, TableName, Transfer
from lineage_assets.frames.ends.names import Database
from lineage_assets.frames.python.project import MOUNT
from lineage_assets.frames.python.values import Value, as_text, items_of, known_text, listed
from lineage_assets.model.definition import GapKind
from lineage_assets.model.names import DatasetRef, location_ref

End = Statement | TableName | DatasetRef | None


@dataclass(frozen=True)
class _Tables:
    """Each text lists the arguments that may hold one thing."""

    system: str | None
    table: str = ""
    schema: str = ""
    query: str = ""
    connection: str = ""

    def ends(self, reading: Reading, given: Value = None) -> list[End]:
        get = reading.task.get

        def for_connection(*names: str) -> Value:
            return None if names == ("schema",) else get(*names)

        database = reading.connections.database(self.system, for_connection, *self.connection.split())
        if (query := get(*self.query.split())) is not None:
            return list(reading.statements(query, database)) or [None]
        prefix = [] if get(*self.schema.split()) is None else [reading.name(get(*self.schema.split()))]
        names = [[*prefix, reading.name(table)] for table in listed(given or get(*self.table.split()))]
        return [
            None if None in parts else TableName(database, _spelled(".".join(filter(None, parts)), database))
            for parts in names
        ] or [None]


@dataclass(frozen=True)
class _Objects:
    scheme: str
    bucket: str
    key: str

    def ends(self, reading: Reading) -> list[End]:
        given = reading.task.get(*self.bucket.split())
        bucket, found = reading.name(given), list[End]()
        for value in listed(reading.task.get(*self.key.split())) or [""]:
            key = reading.name(value) if value != "" else "/"
            if key and ("://" in key or self.scheme == "file"):
                found.append(location_ref(key.removeprefix(f"{MOUNT}/")) if key != "/" else None)
            else:
                whole = f"{self.scheme}://{(bucket or '').rpartition('://')[2]}/{(key or '').lstrip('/')}"
                found.append(location_ref(whole) if bucket and key else None)
        return found


_S3 = _Objects(
    "s3", "s3_bucket bucket_name dest_bucket bucket", "s3_key s3_source_key dest_key dest_s3_key prefix"
)
_GCS_OUT = _Objects(
    "gs", "bucket bucket_name", "filename dst object_name destination_cloud_storage_uris dest_gcs"
)
_BIGQUERY_OUT = _Tables("bigquery", "destination_project_dataset_table")
_BIGQUERY_IN = _Tables("bigquery", "source_project_dataset_table source_project_dataset_tables dataset_table")
_KNOWN: dict[str, tuple[_Tables | _Objects, _Tables | _Objects]] = {
    "GenericTransfer": (
        _Tables(None, query="sql", connection="source_conn_id"),
        _Tables(None, "destination_table", connection="destination_conn_id"),
    ),
    "SqlToS3": (_Tables(None, query="query", connection="sql_conn_id"), _S3),
    "S3ToSql": (_S3, _Tables(None, "table", "schema", connection="sql_conn_id")),
    "S3ToMySql": (_S3, _Tables("mysql", "mysql_table")),
    "S3ToRedshift": (_S3, _Tables("redshift", "table", "schema")),
    "RedshiftToS3": (_Tables("redshift", "table", "schema", "select_query"), _S3),
    "S3ToGCS": (_Objects("s3", "bucket", "prefix"), _Objects("gs", "", "dest_gcs")),
    "GCSToS3": (_Objects("gs", "gcs_bucket bucket", "prefix"), _Objects("s3", "", "dest_s3_key")),
    "S3CopyObject": (
        _Objects("s3", "source_bucket_name", "source_bucket_key"),
        _Objects("s3", "dest_bucket_name", "dest_bucket_key"),
    ),
    "S3FileTransform": (_Objects("s3", "", "source_s3_key"), _Objects("s3", "", "dest_s3_key")),
    "GCSToGCS": (
        _Objects("gs", "source_bucket", "source_object source_objects"),
        _Objects("gs", "destination_bucket source_bucket", "destination_object source_object"),
    ),
    "LocalFilesystemToS3": (_Objects("file", "", "filename"), _S3),
    "LocalFilesystemToGCS": (_Objects("file", "", "src"), _GCS_OUT),
    "GCSToBigQuery": (_Objects("gs", "bucket", "source_objects"), _BIGQUERY_OUT),
    "BigQueryToGCS": (_BIGQUERY_IN, _GCS_OUT),
    "BigQueryToBigQuery": (_BIGQUERY_IN, _BIGQUERY_OUT),
    "BigQueryToPostgres": (_BIGQUERY_IN, _Tables("postgres", "target_table_name")),
    "BigQueryToMySql": (_BIGQUERY_IN, _Tables("mysql", "target_table_name mysql_table")),
    "OracleToOracle": (
        _Tables("oracle", query="source_sql", connection="oracle_source_conn_id"),
        _Tables("oracle", "destination_table", connection="oracle_destination_conn_id"),
    ),
}
_BY_NAME = re.compile(r"(?:SQL|Sql|[A-Z]\w+?)To[A-Z]\w+")


def read_transfer(reading: Reading) -> bool:
    """False if the operator is not one that moves rows."""
    task = reading.task
    name = task.operator.removesuffix("Operator")
    if name in ("CopyFromExternalStageToSnowflake", "S3ToSnowflake"):
        _read_stage(reading)
    elif name == "BigQueryInsertJob":
        _read_bigquery_job(reading)
    elif sides := _KNOWN.get(name) or _by_name(name, task.get("sql") is not None):
        add_transfers(
            reading, sides[0].ends(reading), sides[1].ends(reading), not name.startswith("BigQuery")
        )
        if name == "GenericTransfer":
            database = reading.connections.database(None, task.get, "destination_conn_id")
            reading.work.statements += reading.statements(task.get("preoperator"), database)
    else:
        return False
    return True


def _by_name(name: str, has_sql: bool) -> tuple[_Tables, _Tables | _Objects] | None:
    """`PostgresToGCS`, `TrinoToMySql` and their like take a query, and name their target alike."""
    source, _, target = name.partition("To")
    if not (has_sql and _BY_NAME.fullmatch(name)):
        return None
    query = _Tables(system_of(source), query="sql", connection="" if system_of(source) else "sql_conn_id")
    system = system_of(target)
    return query, _GCS_OUT if target == "GCS" else _Tables(system, f"{system}_table destination_table")


def add_transfers(reading: Reading, sources: list[End], targets: list[End], by_position: bool) -> None:
    task = reading.task
    extra = task.get("insert_args")
    given = (
        extra.get("target_fields") if isinstance(extra, dict) else task.get("column_list", "schema_fields")
    )
    names = [known_text(c.get("name") if isinstance(c, dict) else c) for c in items_of(given) or ()]
    columns = () if None in names else tuple(filter(None, names))
    if None in (*sources, *targets):
        message = f"An end of this {task.operator} is not known until it runs. Send OpenLineage events."
        reading.gap(GapKind.DYNAMIC_SQL, message)
    for source, target in product(sources, targets):
        if isinstance(source, TableName):
            chosen = task.get("selected_fields")
            fields = ", ".join(map(as_text, listed(chosen))) if chosen else "*"
            quoted = f"`{source.name}`" if source.database.dialect == "bigquery" else source.name
            source = next(reading.statements(f"SELECT {fields} FROM {quoted}", source.database))
        assert not isinstance(target, Statement)
        reading.work.transfers.append(Transfer(source, target, columns, by_position))


def _spelled(name: str, database: Database) -> str:
    """BigQuery also takes `project:dataset.table$partition`."""
    return name.replace(":", ".").partition("$")[0] if database.dialect == "bigquery" else name


def _read_stage(reading: Reading) -> None:
    task = reading.task
    columns = ", ".join(map(as_text, listed(task.get("columns_array"))))
    target = as_text(task.get("table")) + (f" ({columns})" if columns else "")
    sql = f"COPY INTO {target} FROM @{as_text(task.get('stage'))}/{as_text(task.get('prefix') or '')}"
    reading.work.statements += reading.statements(sql, reading.connections.database("snowflake", task.get))


def _read_bigquery_job(reading: Reading) -> None:
    configuration = reading.task.get("configuration")
    kinds = ("query", "load", "copy", "extract")
    jobs = [configuration.get(kind) for kind in kinds] if isinstance(configuration, dict) else []
    job = next((job for job in jobs if isinstance(job, dict)), None)
    if job is None:
        return reading.gap(GapKind.DYNAMIC_SQL, "Its `configuration` is not known. Write it out in the DAG.")
    database = reading.connections.database("bigquery", reading.task.get)
    project = reading.name(reading.task.get("project_id")) or "".join(database.search_path[:-1])
    default = job["defaultDataset"] if isinstance(job.get("defaultDataset"), dict) else {}
    project = reading.name(default.get("projectId")) or project
    dataset = reading.name(default.get("datasetId")) or "".join(database.search_path[-1:])
    path = (project, dataset) if project else (dataset,) if dataset else ()
    database = Database(database.namespace, "bigquery", path)

    def ends(*keys: str) -> list[End]:
        return [_bigquery_end(reading, value, database) for key in keys for value in listed(job.get(key))]

    queries = list(reading.statements(job.get("query"), database))
    targets = ends("destinationTable", "destinationUri", "destinationUris")
    if targets:
        add_transfers(
            reading, [*queries, *ends("sourceUris", "sourceTable", "sourceTables")] or [None], targets, False
        )
    else:
        reading.work.statements += queries
    return None


def _bigquery_end(reading: Reading, value: Value, database: Database) -> End:
    if not isinstance(value, dict):
        uri = reading.name(value)
        return location_ref(uri) if uri else None
    parts = [reading.name(value[key]) for key in ("projectId", "datasetId", "tableId") if key in value]
    return (
        TableName(database, _spelled(".".join(filter(None, parts)), database))
        if parts and all(parts)
        else None
    )
