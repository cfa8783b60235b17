"""The snapshot's datasets as external assets.

The user's own assets are never changed. A new dependency would alter what their automation waits for.
"""

import re
from collections.abc import Sequence
from dataclasses import replace

from dagster import AssetKey, AssetSpec

from lineage_assets.model.aliases import is_table
from lineage_assets.orchestration.harvest.cycles import closing_edges
from lineage_assets.orchestration.harvest.keys import PREFIX, OwnAssets, new_keys, own_keys
from lineage_assets.orchestration.harvest.names import NAME, NAMESPACE, word
from lineage_assets.orchestration.markdown import escape
from lineage_assets.orchestration.metadata import explorer_link
from lineage_assets.orchestration.schemas import COLUMN_SCHEMA, TABLE_NAME, table_schema
from lineage_assets.sync.current.snapshot import Node, Snapshot

_EMAIL = re.compile(r"[a-z0-9._%+-]+@[a-z0-9.-]+\.[a-z]{2,7}", re.IGNORECASE | re.ASCII)


def external_specs(snapshot: Snapshot, own: OwnAssets) -> list[AssetSpec]:
    nodes = list({node.dataset.ref: node for node in snapshot.nodes}.values())
    keys = own_keys(nodes, own)
    unnamed = [node.dataset.ref for node in nodes if node.dataset.ref not in keys]
    keys |= new_keys(unnamed, [*own.parents, *keys.values()])
    ours = {
        key: node
        for node in nodes
        if (key := keys[node.dataset.ref]) not in own.parents
        and (key.path[0] == PREFIX or (own.complete and not node.is_asset))
    }
    parents = {key: [keys[ref] for ref in node.parents if ref in keys] for key, node in ours.items()}
    cut = closing_edges(own.parents, parents)
    return [
        _spec(
            key,
            node,
            [parent for parent in dict.fromkeys(parents[key]) if (key, parent) not in cut],
            [parent for parent in parents[key] if (key, parent) in cut and parent != key],
        )
        for key, node in ours.items()
    ]


def _spec(key: AssetKey, node: Node, deps: Sequence[AssetKey], cut: Sequence[AssetKey]) -> AssetSpec:
    dataset = node.dataset
    fields = [replace(one, description=one.description and escape(one.description)) for one in dataset.fields]
    metadata = {
        TABLE_NAME: is_table(dataset.ref) and dataset.ref.name,
        # Dagster, and so our own tracing, takes a schema to list every column.
        COLUMN_SCHEMA if dataset.complete else "columns seen so far": fields and table_schema(fields),
        NAME: dataset.ref.name,
        NAMESPACE: dataset.ref.namespace,
        "written by": ", ".join(node.jobs),
        "owned by": ", ".join(dataset.owners),
        "gaps in its lineage": node.gaps,
        "also reads, in a cycle": ", ".join(parent.to_user_string() for parent in cut),
        **explorer_link(dataset.ref),
    }
    return AssetSpec(
        key,
        deps=deps,
        description=dataset.description and escape(dataset.description),
        metadata={name: value for name, value in metadata.items() if value},
        group_name=f"{PREFIX}_{word(node.source)}" if node.source else PREFIX,
        owners=list(dict.fromkeys(map(_owner, dataset.owners))),
        kinds={
            word(kind)[:40].strip("_") or "table" for kind in (dataset.system, dataset.kind.value) if kind
        },
    )


def _owner(owner: str) -> str:
    """Dagster takes only an e-mail address or a team."""
    return owner if _EMAIL.fullmatch(owner) else f"team:{word(owner.removeprefix('team:').lstrip('@'))}"
