"""Graphs made from real SQL."""

from dataclasses import replace
from datetime import UTC, datetime

from lineage_assets.analysis.naming import find_name
from lineage_assets.model.catalog import MemoryCatalog, Table
from lineage_assets.model.dataset import Dataset, Field
from lineage_assets.model.lineage import Lineage, combine
from lineage_assets.model.memory_graph import MemoryGraph
from lineage_assets.model.names import DatasetRef
from lineage_assets.sql import SqlContext, analyze

NOW = datetime(2026, 6, 1, 12, tzinfo=UTC)

RAW = {
    "raw.customers": "id name phone country",
    "raw.orders": "id customer_id amount fee status",
    "raw.old_orders": "id customer_id amount fee status",
}


def lineage_of(models, raw=RAW, dialect="duckdb"):
    """`models` maps each name to its SELECT, in dependency order; a name ending in .sql is a script."""
    tables = [
        Dataset(DatasetRef(name), fields=tuple(map(Field, columns.split())), complete=True)
        for name, columns in raw.items()
    ]
    catalog = MemoryCatalog(map(Table.of, tables))
    parts = [Lineage(datasets=tuple(tables))]
    for name, sql in models.items():
        is_script = name.endswith(".sql")
        target = None if is_script else DatasetRef(name)
        file = name if is_script else f"{name}.sql"
        parts.append(analyze(sql, SqlContext(dialect, catalog, target=target, job=name, file=file)))
        for dataset in parts[-1].datasets:
            catalog.add(Table.of(dataset))
    return combine(parts)


def graph_of(models, raw=RAW, dialect="duckdb", **more):
    """`more` adds definitions, datasets, runs or checks."""
    return MemoryGraph.of(combine([lineage_of(models, raw, dialect), replace(Lineage(), **more)]))


def ask(question, graph, name, *args, **options):
    return question(graph, find_name(graph, name), *args, **options)


def effects(affected):
    return {str(item.ref): item.effect.value for item in affected}
