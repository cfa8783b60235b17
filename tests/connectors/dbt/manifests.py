"""Small manifests, and a plain way to read them."""

import json
from graphlib import TopologicalSorter

from lineage_assets.connectors.dbt import DbtSource
from lineage_assets.model.catalog import MemoryCatalog
from lineage_assets.model.lineage import combine


def node(kind, name, schema="main", parents=(), config=None, **more):
    return {
        "unique_id": f"{kind}.shop.{name}",
        "resource_type": kind,
        "name": name,
        "alias": name,
        "package_name": "shop",
        "fqn": ["shop", name],
        "database": "db",
        "schema": schema,
        "relation_name": f'"db"."{schema}"."{name}"',
        "path": f"{name}.sql",
        "original_file_path": f"models/{name}.sql",
        "depends_on": {"nodes": [parent["unique_id"] for parent in parents]},
        "config": config or {},
        **more,
    }


def model(name, sql, parents=(), raw=None, kind="model", **more):
    return node(kind, name, parents=parents, compiled_code=sql, raw_code=raw or sql, **more)


def source(name, **more):
    return node("source", name, "raw", source_name="raw", **{"unique_id": f"source.shop.raw.{name}", **more})


def write(folder, *nodes, columns=None, adapter="duckdb", **sections):
    """`columns` is the catalog: the names of each node's columns, by the node's name."""
    folder.mkdir(parents=True, exist_ok=True)
    manifest = {"metadata": metadata("manifest", adapter_type=adapter, project_name="shop"), "nodes": {}}
    catalog = {"metadata": metadata("catalog"), "nodes": {}, "sources": {}}
    for item in nodes:
        kind = item["resource_type"]
        section = f"{kind}s" if kind in ("source", "metric", "exposure", "semantic_model") else "nodes"
        manifest.setdefault(section, {})[item["unique_id"]] = item
        if names := (columns or {}).get(item["name"]):
            listed = {name: {"name": name, "index": n, "type": "INT"} for n, name in enumerate(names.split())}
            catalog[section][item["unique_id"]] = {"columns": listed}
    (folder / "manifest.json").write_text(json.dumps(manifest | sections))
    if columns:
        (folder / "catalog.json").write_text(json.dumps(catalog))
    return folder


def metadata(kind, **more):
    return {"dbt_schema_version": f"https://schemas.getdbt.com/dbt/{kind}/v1.json", **more}


def plan(path, known=(), **options):
    return DbtSource(path, **options).plan(MemoryCatalog(known))


def read(path, **options):
    units = {unit.key: unit for unit in plan(path, **options).units}
    done = {}
    for key in TopologicalSorter({key: unit.after for key, unit in units.items()}).static_order():
        done[key] = units[key].read([dataset for key in units[key].after for dataset in done[key].datasets])
    return combine(done.values())


def definition(lineage, name):
    [found] = [item for item in lineage.definitions if item.job.split(".", 2)[2] == name]
    return found


def dataset(lineage, name):
    [found] = [item for item in lineage.datasets if item.ref.name.lower().endswith(f".{name}")]
    return found


def sources(found, column):
    """The sources of a column, or with None of the rows, as `table.column`."""
    return {
        f"{edge.source.dataset.name.rpartition('.')[2]}.{edge.source.column or '*'}"
        for edge in found.edges
        if edge.column == column
    }
