"""Gives each dataset of the snapshot an asset key: the user's own where there is one."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from dagster import AssetKey

from lineage_assets.model.aliases import is_table
from lineage_assets.model.dataset import Dataset
from lineage_assets.model.names import ASSET_NAMESPACE, DatasetRef, split_name
from lineage_assets.model.source import digest_of
from lineage_assets.orchestration.index import AssetIndex, ends_alike
from lineage_assets.sync.current.snapshot import Node

PREFIX = "external"


@dataclass(frozen=True)
class OwnAssets:
    """What the code location defines by itself."""

    index: AssetIndex
    parents: Mapping[AssetKey, Sequence[AssetKey]]
    """Each of its assets, with their dependencies."""
    complete: bool = True
    """False if it also has assets whose keys are known only later, which any dependency might be."""

    @property
    def undefined(self) -> set[AssetKey]:
        """The dependencies that it names and does not define, such as dbt's sources."""
        return {key for listed in self.parents.values() for key in listed} - self.parents.keys()


def own_keys(nodes: Iterable[Node], own: OwnAssets) -> dict[DatasetRef, AssetKey]:
    """The datasets that already have a key. A key that fits several of them equally goes to none."""
    undefined: defaultdict[str, list[AssetKey]] = defaultdict(list)
    for key in sorted(own.undefined):
        if key.path[0] != PREFIX and own.index.ref(key).namespace == ASSET_NAMESPACE:
            undefined[key.path[-1].lower()].append(key)
    known = {*own.parents, *own.undefined}
    claims: defaultdict[AssetKey, list[tuple[int, DatasetRef]]] = defaultdict(list)
    for node in nodes:
        stated = [key for key in _stated(node.dataset, own.index) if key in known or node.is_asset]
        found = (stated, _by_table(node.dataset, own.index), _by_spelling(node.dataset, undefined))
        if best := next(((rank, keys[0]) for rank, keys in enumerate(found) if keys), None):
            claims[best[1]].append((best[0], node.dataset.ref))
    keys = {}
    for key, claimed in claims.items():
        surest = [ref for rank, ref in claimed if rank == min(rank for rank, _ in claimed)]
        if len(surest) == 1:
            keys[surest[0]] = key
    return keys


def new_keys(refs: Sequence[DatasetRef], taken: Iterable[AssetKey]) -> dict[DatasetRef, AssetKey]:
    """`external/kafka/shop/payments`. Keys that would be equal each end in a digest of the full name."""
    paths = {ref: _path(ref) for ref in refs}
    uses = Counter([*paths.values(), *(tuple(key.path) for key in taken)])
    return {
        ref: AssetKey([*path[:-1], f"{path[-1]}_{digest_of(ref)[:8]}"] if uses[path] > 1 else path)
        for ref, path in paths.items()
    }


def _path(ref: DatasetRef) -> tuple[str, ...]:
    system = (ref.namespace or "").partition(":")[0]
    parts = (re.sub(r"[^\w-]+", "_", part).strip("_") for part in (system, *re.split(r"[./\\]", ref.name)))
    return (PREFIX, *(list(filter(None, parts)) or ["_"]))


def _stated(dataset: Dataset, index: AssetIndex) -> list[AssetKey]:
    names = (ref for ref in (dataset.ref, *dataset.aliases) if ref.namespace == ASSET_NAMESPACE)
    return [key for ref in names if (key := index.key_of(ref))]


def _by_table(dataset: Dataset, index: AssetIndex) -> list[AssetKey]:
    """A name with no schema is too little to go on."""
    names = (ref for ref in (dataset.ref, *dataset.aliases) if is_table(ref) and "." in ref.name)
    placed = (DatasetRef(ref.name, ref.namespace or dataset.ref.namespace) for ref in names)
    return [key for ref in placed if (key := index.key_of(ref)) and "." in index.ref(key).name]


def _by_spelling(dataset: Dataset, undefined: Mapping[str, list[AssetKey]]) -> list[AssetKey]:
    """A SQL asset's dependency on a table that no asset makes has that table's name as its key."""
    parts = split_name(dataset.ref.name) if is_table(dataset.ref) else ()
    keys = undefined.get(parts[-1].lower(), []) if parts else []
    return [key for key in keys if 1 < len(key.path) <= len(parts) and ends_alike(parts, key.path)]
