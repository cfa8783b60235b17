"""The warehouse as a dbt project, with the artifacts of `dbt build` and `dbt docs generate`."""

import hashlib
import json
from typing import Any

from benchmarks.estate.layers import Node, Warehouse
from benchmarks.estate.queries import KINDS, TYPES

Json = dict[str, Any]
_BUILT_AT = "2026-01-01T03:00:00.000000Z"
_CONFIG = {
    "enabled": True,
    **dict.fromkeys(("alias", "database", "group", "incremental_strategy", "full_refresh", "unique_key")),
    **{key: {} for key in ("meta", "persist_docs", "quoting", "column_types", "grants")},
    **{key: [] for key in ("tags", "pre-hook", "post-hook", "packages")},
    "on_schema_change": "ignore",
    "docs": {"show": True, "node_color": None},
    "contract": {"enforced": False, "alias_types": True},
}


def id_of(node: Node) -> str:
    return f"model.analytics.{node.name}" if node.sql else f"source.analytics.raw.{node.name}"


def files(warehouse: Warehouse) -> dict[str, str]:
    models = {id_of(node): _model(node, number) for number, node in enumerate(warehouse.models)}
    tests = [_test(node, kind) for node in warehouse.models for kind in ("unique", "not_null")]
    nodes = {**models, **{test["unique_id"]: test for test in tests}}
    manifest = {
        "nodes": nodes,
        "sources": {id_of(node): _source(node) for node in warehouse.sources},
        "macros": {},
        "parent_map": {key: node["depends_on"]["nodes"] for key, node in nodes.items()},
    }
    catalog = {
        "nodes": {id_of(node): _listed(node) for node in warehouse.models},
        "sources": {id_of(node): _listed(node) for node in warehouse.sources},
    }
    results = {"results": [_result(key) for key in nodes], "args": {"which": "build"}}
    return {
        "dbt_project.yml": "name: analytics\nprofile: analytics\n",
        "target/manifest.json": _artifact("manifest/v12", manifest),
        "target/catalog.json": _artifact("catalog/v1", catalog),
        "target/run_results.json": _artifact("run-results/v6", results),
        **{model["original_file_path"]: model["raw_code"] + "\n" for model in models.values()},
    }


def _artifact(schema: str, content: Json) -> str:
    metadata = {
        "dbt_schema_version": f"https://schemas.getdbt.com/dbt/{schema}.json",
        "dbt_version": "1.10.0",
        "generated_at": _BUILT_AT,
        "invocation_id": "7b0c5f0e-3c1d-4f55-9d57-0d6a4c1e2b90",
        "project_name": "analytics",
        "adapter_type": "postgres",
    }
    return json.dumps({"metadata": metadata, **content})


def _node(kind: str, name: str, schema: str, path: str) -> Json:
    return {
        "database": "dw",
        "schema": schema,
        "name": name,
        "resource_type": kind,
        "package_name": "analytics",
        "path": path,
        "original_file_path": f"models/{path}",
        "unique_id": f"{kind}.analytics.{name}",
        "fqn": ["analytics", *path.split("/")[:-1], name],
        "meta": {},
        "tags": [],
        "created_at": 1767236400.0,
    }


def _code(raw: str, compiled: str, parents: tuple[Node, ...]) -> Json:
    return {
        "checksum": {"name": "sha256", "checksum": hashlib.sha256(raw.encode()).hexdigest()},
        "language": "sql",
        "raw_code": raw,
        "compiled": True,
        "compiled_code": compiled,
        "refs": [{"name": p.name, "package": None, "version": None} for p in parents if p.sql],
        "sources": [["raw", parent.name] for parent in parents if not parent.sql],
        "depends_on": {"macros": [], "nodes": [id_of(parent) for parent in parents]},
    }


def _model(node: Node, number: int) -> Json:
    """Every other model documents its columns."""
    raw = node.sql
    for parent in node.parents:
        call = f"ref('{parent.name}')" if parent.sql else f"source('raw', '{parent.name}')"
        raw = raw.replace(parent.quoted, f"{{{{ {call} }}}}")
    settings = {
        "schema": node.schema,
        "materialized": "view" if node.schema == "staging" else "table",
        "tags": [f"domain_{node.domain}"],
        "meta": {"owner": f"team-{node.domain}@example.com"},
    }
    columns = {
        column.name: {
            "name": column.name,
            "description": f"The {column.name.replace('_', ' ')}, as {node.name} has it.",
            "meta": {},
            "data_type": None,
            "constraints": [],
            "quote": None,
            "tags": [],
        }
        for column in node.table.columns
        if number % 2 == 0
    }
    return {
        **_node("model", node.name, node.schema, f"domain_{node.domain}/{node.schema}/{node.name}.sql"),
        **_code(raw, node.sql, node.parents),
        "alias": node.name,
        "relation_name": node.quoted,
        "config": {**_CONFIG, **settings},
        "tags": settings["tags"],
        "description": f"One row for each {node.table[0]}.",
        "columns": columns,
    }


def _test(model: Node, kind: str) -> Json:
    key = model.table[0]
    wrong = f"group by {key} having count(*) > 1" if kind == "unique" else f"where {key} is null"
    compiled = f"select {key}\nfrom {model.quoted}\n{wrong}"
    return {
        **_node("test", f"{kind}_{model.name}_{key}", "dbt_test__audit", f"domain_{model.domain}/schema.yml"),
        **_code(f"{{{{ test_{kind}(**_dbt_generic_test_kwargs) }}}}", compiled, (model,)),
        "config": {**_CONFIG, "materialized": "test", "severity": "ERROR"},
        "column_name": key,
        "attached_node": id_of(model),
        "test_metadata": {"name": kind, "kwargs": {"column_name": key, "model": f"ref('{model.name}')"}},
    }


def _source(node: Node) -> Json:
    return {
        **_node("source", node.name, "raw", "sources.yml"),
        "unique_id": id_of(node),
        "fqn": ["analytics", "raw", node.name],
        "source_name": "raw",
        "identifier": node.name,
        "relation_name": node.quoted,
        "config": {"enabled": True},
        "columns": {},
    }


def _listed(node: Node) -> Json:
    columns = {
        column.name: {"type": TYPES[kind], "index": place, "name": column.name, "comment": None}
        for place, (column, kind) in enumerate(zip(node.table.columns, KINDS, strict=True), 1)
    }
    about = {"type": "BASE TABLE", "schema": node.schema, "name": node.name, "database": "dw"}
    return {"metadata": about, "columns": columns, "stats": {}, "unique_id": id_of(node)}


def _result(key: str) -> Json:
    return {
        "unique_id": key,
        "status": "pass" if key.startswith("test.") else "success",
        "timing": [{"name": "execute", "started_at": _BUILT_AT, "completed_at": _BUILT_AT}],
        "execution_time": 0.4,
        "adapter_response": {},
        "message": None,
        "failures": 0 if key.startswith("test.") else None,
    }
