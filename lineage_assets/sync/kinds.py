"""The kinds of source. A connector is imported only when its kind is asked for."""

from functools import cache
from importlib import import_module

from lineage_assets.model.options import SourceOptions

# Where two kinds claim one path, the first has it.
KINDS = {
    "export": "exported.options:ExportedOptions",
    "dbt": "dbt.options:DbtOptions",
    "airflow": "airflow.options:AirflowOptions",
    "python": "python.options:PythonOptions",
    "openlineage": "openlineage.options:OpenLineageOptions",
    "sql": "sql_files.options:SqlOptions",
    "warehouse": "warehouse.options:WarehouseOptions",
    "query_log": "warehouse.options:QueryLogOptions",
    "kafka": "kafka.options:KafkaOptions",
    "superset": "superset.options:SupersetOptions",
    "openapi": "openapi.options:OpenApiOptions",
    "mappings": "mappings.options:MappingsOptions",
    "files": "files.options:FilesOptions",
    "documents": "documents.options:DocumentsOptions",
}


@cache
def options_of(kind: str) -> type[SourceOptions]:
    module, _, name = KINDS[kind].partition(":")
    found: type[SourceOptions] = getattr(import_module(f"lineage_assets.connectors.{module}"), name)
    return found
