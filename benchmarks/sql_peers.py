"""Other tools' lineage for the same models, for bench_sql. Each returns (CPU seconds, models failed)."""

import tempfile
import time
from pathlib import Path

from dagster_dbt import DagsterDbtTranslator
from dagster_dbt.core.dbt_cli_event import EventHistoryMetadata, _build_column_lineage_metadata
from sqlglot import exp
from sqlglot.lineage import lineage
from sqlglot.schema import MappingSchema


def _timed(models, work):
    failed, start = 0, time.process_time()
    for model in models:
        try:
            work(model)
        except Exception:  # A peer's failure is a result here.
            failed += 1
    return time.process_time() - start, failed


def sqlglot_lineage(models):
    schemas = {}
    for model in models:
        if id(model.schema) not in schemas:
            schemas[id(model.schema)] = schema = MappingSchema(dialect=model.dialect)
            for name, columns in model.schema.items():
                parts = dict(zip(("table", "db", "catalog"), reversed(name.split(".")), strict=False))
                schema.add_table(exp.table_(**parts, quoted=False), columns)
    return _timed(
        models,
        lambda m: lineage(
            None, m.sql, schemas[id(m.schema)], dialect=m.dialect, trim_selects=False, copy=False
        ),
    )


def dagster_dbt_lineage(models):
    translator = DagsterDbtTranslator()
    with tempfile.TemporaryDirectory() as folder:
        for model in models:
            path = Path(folder, "compiled", model.node["package_name"], model.node["original_file_path"])
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(model.sql, encoding="utf-8")
        return _timed(
            models,
            lambda m: _build_column_lineage_metadata(
                _history(m), m.node, m.manifest, translator, Path(folder), None
            ),
        )


def _history(model):
    """The columns of the model and of its parents, which dagster-dbt would get from the warehouse."""

    def columns(unique_id):
        table = model.catalog["nodes"].get(unique_id) or model.catalog["sources"].get(unique_id) or {}
        return {name: {"data_type": column["type"]} for name, column in table.get("columns", {}).items()}

    parents = {}
    for unique_id in model.node["depends_on"]["nodes"]:
        parent = model.manifest["nodes"].get(unique_id) or model.manifest["sources"][unique_id]
        if parent.get("relation_name"):
            parents[parent["relation_name"]] = columns(unique_id)
    return EventHistoryMetadata(columns(model.node["unique_id"]), parents)
