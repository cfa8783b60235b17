"""What a project's YAML and its catalog say about each node."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from datetime import timedelta

from lineage_assets.connectors.dbt.artifacts import Json
from lineage_assets.connectors.dbt.manifest import BUILT, Manifest, config_of, kind_of
from lineage_assets.model.dataset import Dataset, DatasetKind, Field
from lineage_assets.model.names import dbt_ref
from lineage_assets.model.secrets import redact

_KINDS = {
    "exposure": DatasetKind.EXPOSURE,
    "saved_query": DatasetKind.EXPOSURE,
    "metric": DatasetKind.METRIC,
    "semantic_model": DatasetKind.SEMANTIC_MODEL,
}
_PERIODS = {"minute": timedelta(minutes=1), "hour": timedelta(hours=1), "day": timedelta(days=1)}


Row = tuple[str, str | None, str | None, tuple[str, ...]]
"""A column's name, type, description and tags. A rescan hashes every one, and makes fields of few."""


def documented(manifest: Manifest, unique_id: str) -> Dataset:
    """The node's dataset, without its columns."""
    keys = _describing(manifest, unique_id)
    nodes = [manifest.nodes[key] for key in keys]
    ref = manifest.ref(unique_id)
    descriptions = (node.get("description") or node.get("source_description") for node in nodes)
    properties = [("dbt_selector", manifest.selector(unique_id))] if kind_of(unique_id) in BUILT else []
    if inlined := [manifest.nodes[key] for key in manifest.ancestry(unique_id) if manifest.is_ephemeral(key)]:
        properties.append(("dbt_ephemeral", ", ".join(str(node.get("name")) for node in inlined)))
    return Dataset(
        ref,
        _kind(manifest, unique_id),
        aliases=tuple(dbt_ref(key) for key in keys if dbt_ref(key) != ref),
        system="dbt",
        description=_text(next(filter(None, descriptions), None)),
        owners=_unique(owner for node in nodes for owner in _owners(manifest, node)),
        tags=_unique(tag for node in nodes for tag in _tags(node)),
        max_age=next(filter(None, map(_max_age, nodes)), None),
        url=_text(nodes[0].get("url")),
        properties=tuple(properties),
    )


def documented_columns(manifest: Manifest, unique_id: str) -> tuple[Row, ...]:
    nodes = (manifest.nodes[key] for key in reversed(_describing(manifest, unique_id)))
    return tuple({row[0].lower(): row for node in nodes for row in _rows(node)}.values())


def fields_of(rows: Iterable[Row]) -> tuple[Field, ...]:
    return tuple(Field(name, kind, _text(description), tags) for name, kind, description, tags in rows)


def with_columns(dataset: Dataset, columns: Sequence[Field], complete: bool) -> Dataset:
    """Puts the descriptions and tags of the documented columns on the real ones."""
    known = {field.name.lower(): field for field in dataset.fields}
    fields = []
    for column in columns:
        if found := known.pop(column.name.lower(), None):
            description = found.description or column.description
            column = Field(column.name, column.type or found.type, description, found.tags)
        fields.append(column)
    return replace(dataset, fields=(*fields, *(() if complete else known.values())), complete=complete)


def catalog_columns(catalog: Json, unique_id: str) -> tuple[Row, ...] | None:
    entry = (catalog.get("sources" if kind_of(unique_id) == "source" else "nodes") or {}).get(unique_id)
    if not entry or not entry.get("columns"):
        return None
    columns = sorted(entry["columns"].items(), key=lambda item: item[1].get("index") or 0)
    return tuple(
        (column.get("name") or name, column.get("type"), column.get("comment"), ())
        for name, column in columns
        # BigQuery lists the fields of a struct beside the struct.
        if "." not in name or name.partition(".")[0] not in entry["columns"]
    )


def _describing(manifest: Manifest, unique_id: str) -> list[str]:
    """The node, and the sources that are the same table."""
    others = (key for key in manifest.sharing(unique_id) if key != unique_id and kind_of(key) == "source")
    return [unique_id, *others]


def _kind(manifest: Manifest, unique_id: str) -> DatasetKind:
    if manifest.location(unique_id):
        return DatasetKind.FILE
    if kind_of(unique_id) == "model" and config_of(manifest.nodes[unique_id]).get("materialized") == "view":
        return DatasetKind.VIEW
    return _KINDS.get(kind_of(unique_id), DatasetKind.TABLE)


def _rows(node: Json) -> list[Row]:
    columns = list((node.get("columns") or {}).values())
    if node.get("resource_type") == "semantic_model":
        columns = [item for part in ("entities", "dimensions", "measures") for item in node.get(part) or ()]
    return [
        (str(item["name"]).strip('"`'), item.get("data_type"), item.get("description"), _tags(item))
        for item in columns
    ]


def _owners(manifest: Manifest, node: Json) -> list[str]:
    """The first of these that names any: the node's own owner, its `meta`, its group."""
    meta = {
        **(node.get("source_meta") or {}),
        **(node.get("meta") or {}),
        **(config_of(node).get("meta") or {}),
    }
    dagster = meta.get("dagster")
    group = node.get("group") or config_of(node).get("group")
    groups = (manifest.data.get("groups") or {}).values() if group else ()
    candidates = (
        node.get("owner"),
        dagster.get("owners") if isinstance(dagster, dict) else None,
        meta.get("owners"),
        meta.get("owner"),
        [found.get("owner") for found in groups if found.get("name") == group],
    )
    return next(filter(None, map(_names, candidates)), [])


def _names(value: object) -> list[str]:
    if isinstance(value, dict):
        return _names(value.get("email") or value.get("name"))
    if isinstance(value, list):
        return [name for item in value for name in _names(item)]
    return [value] if value and isinstance(value, str) else []


def _tags(item: Json) -> tuple[str, ...]:
    own, configured = item.get("tags"), config_of(item).get("tags")
    metas = (item.get("meta"), config_of(item).get("meta"))
    marked = [
        f"pii={value}" if isinstance(value, str) else "pii"  # Such as `email`, or a quoted "true" or "no".
        for meta in metas
        if isinstance(meta, dict)
        for key, value in meta.items()
        if value and key.lower() in ("pii", "contains_pii")
    ]
    return _unique(_names([own, configured, marked])) if own or configured or marked else ()


def _max_age(node: Json) -> timedelta | None:
    freshness = node.get("freshness") or config_of(node).get("freshness") or {}
    for limit in (freshness.get("error_after"), freshness.get("warn_after")):
        if limit and limit.get("count") and limit.get("period") in _PERIODS:
            return int(limit["count"]) * _PERIODS[limit["period"]]
    return None


def _unique(names: Iterable[str]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(names))


def _text(value: object) -> str | None:
    return redact(value.strip()) or None if isinstance(value, str) else None
