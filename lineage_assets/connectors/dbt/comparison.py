"""What a pre-merge check must know about a node besides its SQL."""

import json
import re
from dataclasses import dataclass, replace

from lineage_assets.connectors.dbt.hooks import hook_templates
from lineage_assets.connectors.dbt.manifest import Manifest, checksum_of, config_of, kind_of, raw_code
from lineage_assets.connectors.dbt.quoting import plain_name
from lineage_assets.connectors.dbt.snapshots import as_tuple
from lineage_assets.connectors.dbt.templates import incremental_blocks
from lineage_assets.model.definition import Gap, GapKind
from lineage_assets.model.lineage import Lineage
from lineage_assets.model.source import digest_of

_INCREMENTAL_SETTINGS = (
    "unique_key",
    "incremental_strategy",
    "incremental_predicates",
    "merge_update_columns",
    "merge_exclude_columns",
    "partition_by",
    "event_time",
    "begin",
    "batch_size",
    "lookback",
    "strategy",
    "check_cols",
    "updated_at",
    "hard_deletes",
    "invalidate_hard_deletes",
    "dbt_valid_to_current",
)
_SETTINGS = ("sql_header", "column_types", "delimiter")
_COMMENT = re.compile(r"('[^']*')|\{#.*?#\}|/\*.*?\*/|--[^\n]*", re.DOTALL)


@dataclass(frozen=True, slots=True)
class Demands:
    """The columns without which `dbt build` fails on a node."""

    keys: tuple[str, ...] = ()
    exact: tuple[str, ...] | None = None
    """The columns of an enforced contract, which allows no others."""


def content_of(manifest: Manifest, unique_id: str, seed_digest: str | None) -> str:
    """A digest of what decides a node's data and is not in its compiled SQL, or `unknown`."""
    node, kind = manifest.nodes[unique_id], kind_of(unique_id)
    if kind in ("metric", "semantic_model"):
        parts = (node.get(key) for key in ("type_params", "window", "measures", "dimensions"))
        return digest_of(_canonical([_time_settings(part) for part in parts]))
    if kind == "seed" and node.get("checksum") and not (seed_digest or checksum_of(node)):
        return "unknown"
    config = config_of(node)
    keeps_rows = config.get("materialized") in ("incremental", "snapshot")
    names = (*_SETTINGS, *(_INCREMENTAL_SETTINGS if keeps_rows else ()))
    blocks = [block for block, _ in incremental_blocks(raw_code(node))]
    hidden = [*blocks, *hook_templates(manifest, unique_id)]
    return digest_of(
        keeps_rows,
        _canonical({name: config[name] for name in names if config.get(name)}),
        (seed_digest or checksum_of(node)) if kind == "seed" else None,
        [_squeezed(text) for text in (*hidden, *_macros_behind(manifest, unique_id, hidden, keeps_rows))],
    )


def demands_of(manifest: Manifest, unique_id: str) -> Demands:
    node = manifest.nodes[unique_id]
    config = config_of(node)
    keys = as_tuple(config.get("unique_key")) if config.get("materialized") == "incremental" else ()
    enforced = (config.get("contract") or {}).get("enforced")
    declared = tuple(name.strip('"`') for name in node.get("columns") or () if "." not in name)
    return Demands(tuple(filter(None, map(plain_name, keys))), declared if enforced else None)


def with_unmet(lineage: Lineage, demands: Demands) -> Lineage:
    """Adds a gap, marked invalid, for each demand that the node's columns do not meet."""
    if not lineage.definitions or not lineage.datasets or not lineage.datasets[0].complete:
        return lineage
    present = {field.name.lower(): field.name for field in lineage.datasets[0].fields}
    needed = dict.fromkeys(demands.keys, "its unique_key") | dict.fromkeys(
        demands.exact or (), "its contract"
    )
    faults = [
        f"It has no column {name}, which {by} needs."
        for name, by in needed.items()
        if name.lower() not in present
    ]
    if demands.exact is not None:
        allowed = {name.lower() for name in demands.exact}
        faults += [
            f"Its contract has no column {name}." for key, name in present.items() if key not in allowed
        ]
    own, *others = lineage.definitions
    sources = own.inputs or (lineage.datasets[0].ref,)
    gaps = tuple(Gap(GapKind.UNKNOWN_SCHEMA, fault, sources=sources, invalid=True) for fault in faults)
    return replace(lineage, definitions=(replace(own, gaps=own.gaps + gaps), *others))


def _macros_behind(manifest: Manifest, unique_id: str, hidden: list[str], keeps_rows: bool) -> list[str]:
    """The text of the macros whose effect the compiled SQL may not show."""
    if not hidden and not keeps_rows:
        return []
    called = set(re.findall(r"(\w+)\s*\(", " ".join(hidden)))
    texts: set[str] = set()
    for macro in manifest.macros(unique_id):
        if macro.get("name") in called or "is_incremental(" in macro.get("macro_sql", ""):
            reached = (macro, *manifest.macros(macro["unique_id"]))
            texts.update(found["macro_sql"] for found in reached if found["package_name"] != "dbt")
    return sorted(texts)


def _time_settings(spec: object) -> object:
    """The parts of a metric that its generated SQL leaves out: windows, offsets and grains."""
    if isinstance(spec, list):
        return [found for item in spec if (found := _time_settings(item))]
    if not isinstance(spec, dict):
        return None
    wanted = re.compile(r"window|grain|granularity|count$|period_agg|calculation|entity$|timespine|property")
    found = {key: value if wanted.search(key) else _time_settings(value) for key, value in spec.items()}
    return {key: value for key, value in found.items() if value}


def _canonical(value: object) -> str:
    return json.dumps(value, sort_keys=True)


def _squeezed(text: str) -> str:
    bare = _COMMENT.sub(lambda match: match[1] or " ", text)
    return " ".join(re.findall(r"'[^']*'|\w+|\S", bare.replace("{%-", "{%").replace("-%}", "%}")))
