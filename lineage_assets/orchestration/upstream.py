"""The real names and columns of upstream assets, which only their own materializations know."""

from collections.abc import Iterable, Mapping
from dataclasses import replace

from dagster import AssetKey, DagsterInstance

from lineage_assets.model.dataset import Dataset, DatasetKind
from lineage_assets.model.errors import LineageError
from lineage_assets.model.names import ASSET_NAMESPACE, DatasetRef
from lineage_assets.orchestration.completion import with_alias
from lineage_assets.orchestration.index import AssetIndex, ends_alike
from lineage_assets.orchestration.payload import read_payload
from lineage_assets.orchestration.schemas import fields_in, table_name_in


def dataset_of(key: AssetKey, metadata: Mapping[str, object], index: AssetIndex) -> Dataset:
    """The asset as its definition and the standard metadata of one event describe it."""
    dataset = index.dataset(key)
    parts = table_name_in(metadata)
    if parts and (dataset.ref.namespace == ASSET_NAMESPACE or not _covers(dataset.ref, parts)):
        ref = index.named(DatasetRef(".".join(parts)))
        dataset = with_alias(replace(dataset, ref=ref, kind=DatasetKind.TABLE), key)
    fields = fields_in(metadata)
    return replace(dataset, fields=fields, complete=True) if fields else dataset


def _covers(ref: DatasetRef, parts: tuple[str, ...]) -> bool:
    known = ref.name.split(".")
    return len(known) >= len(parts) and ends_alike(known, parts)


def latest_datasets(
    keys: Iterable[AssetKey], index: AssetIndex, instance: DagsterInstance
) -> dict[AssetKey, Dataset]:
    """Each asset as its latest materialization reported it, else as its definition does."""
    found = {key: index.dataset(key) for key in keys}
    for key, entry in instance.get_latest_materialization_events(list(found)).items() if found else ():
        if entry and entry.asset_materialization:
            found[key] = _reported(key, entry.asset_materialization.metadata, index)
    return found


def _reported(key: AssetKey, metadata: Mapping[str, object], index: AssetIndex) -> Dataset:
    try:
        lineage = read_payload(metadata)
    except LineageError:
        lineage = None
    return lineage.datasets[0] if lineage and lineage.datasets else dataset_of(key, metadata, index)
