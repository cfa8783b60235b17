"""The real names and columns of upstream assets, which only their own materializations know."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path

from dagster import AssetKey, DagsterInstance

from lineage_assets.model.dataset import Dataset, DatasetKind
from lineage_assets.model.errors import LineageError
from lineage_assets.model.lineage import Lineage
from lineage_assets.model.names import ASSET_NAMESPACE, DatasetRef, split_name
from lineage_assets.model.namespaces import file_namespace
from lineage_assets.orchestration.completion import renamed, with_alias
from lineage_assets.orchestration.index import AssetIndex, ends_alike
from lineage_assets.orchestration.payload import read_payload
from lineage_assets.orchestration.schemas import TABLE_NAME, fields_in, table_name_in

# DuckDB's I/O managers give the file's path in place of the database's name.
_IN_DUCKDB_FILE = re.compile(r"(.*[/\\].*\.\w+|.+\.(?:duckdb|ddb|db))\.([^./\\]+\.[^./\\]+)")


def dataset_of(key: AssetKey, metadata: Mapping[str, object], index: AssetIndex) -> Dataset:
    """The asset as its definition and the standard metadata of one event describe it."""
    dataset = index.dataset(key)
    table = _table_in(metadata)
    if table and (
        dataset.ref.namespace == ASSET_NAMESPACE or not _covers(dataset.ref, split_name(table.name))
    ):
        dataset = with_alias(replace(dataset, ref=index.named(table), kind=DatasetKind.TABLE), key)
    fields = fields_in(metadata)
    return replace(dataset, fields=fields, complete=True) if fields else dataset


def carried_lineage(key: AssetKey, metadata: Mapping[str, object], index: AssetIndex) -> Lineage | None:
    """The event's payload, under the table's name if only an I/O manager, which ran later, knew it."""
    lineage, table = read_payload(metadata), _table_in(metadata)
    if not (lineage and lineage.datasets and table and lineage.datasets[0].ref.namespace == ASSET_NAMESPACE):
        return lineage
    names = {lineage.datasets[0].ref: index.named(table)}
    lineage = renamed(lineage, lambda ref: names.get(ref, ref))
    own = with_alias(replace(lineage.datasets[0], kind=DatasetKind.TABLE), key)
    return replace(lineage, datasets=(own, *lineage.datasets[1:]))


def _table_in(metadata: Mapping[str, object]) -> DatasetRef | None:
    text = getattr(metadata.get(TABLE_NAME), "value", None)
    if isinstance(text, str) and "://" not in text and (found := _IN_DUCKDB_FILE.fullmatch(text)):
        database = Path(found[1]).name.partition(".")[0]
        return DatasetRef(f"{database}.{found[2]}", file_namespace("duckdb", found[1], str(Path.cwd())))
    parts = table_name_in(metadata)
    return DatasetRef(".".join(parts)) if parts else None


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
        lineage = carried_lineage(key, metadata, index)
    except LineageError:
        lineage = None
    return lineage.datasets[0] if lineage and lineage.datasets else dataset_of(key, metadata, index)
