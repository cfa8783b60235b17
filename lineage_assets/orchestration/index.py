"""What the definitions alone say: each asset's table, job and inputs, and which asset a table is."""

import copy
import logging
from collections.abc import Iterable, Mapping, Sequence
from datetime import timedelta
from functools import cached_property

from dagster import AssetKey, AssetsDefinition, AssetSpec, RepositoryDefinition, SourceAsset

from lineage_assets.model.catalog import Table
from lineage_assets.model.dataset import Dataset, DatasetKind, Job
from lineage_assets.model.names import ASSET_NAMESPACE, DatasetRef, asset_ref, split_name
from lineage_assets.model.secrets import redact
from lineage_assets.orchestration.dbt import dbt_tables, is_dbt
from lineage_assets.orchestration.harvest.names import NAME, NAMESPACE
from lineage_assets.orchestration.internals import function_of
from lineage_assets.orchestration.schemas import fields_in, table_name_in, tag_words
from lineage_assets.orchestration.sql_query import query_of

Asset = AssetsDefinition | AssetSpec | SourceAsset

INDEX_ATTRIBUTE = "_lineage_index"
"""Marks a function that is already wrapped, and holds the index that it was given."""

_DBT_ID = "dagster_dbt/unique_id"
_log = logging.getLogger(__name__)


class AssetIndex:
    """Nothing is worked out until it is asked for, so making one costs a code location nothing."""

    def __init__(self, assets: Iterable[Asset], namespaces: Mapping[str, str] | None = None) -> None:
        self._assets = list(assets)
        self._namespaces = dict(namespaces or {})

    @classmethod
    def of_repository(cls, repository: RepositoryDefinition) -> "AssetIndex":
        assets = list(dict.fromkeys(repository.assets_defs_by_key.values()))
        namespaces: dict[str, str] = {}
        for definition in assets:
            for op in definition.node_def.iterate_op_defs() if definition.is_executable else ():
                if given := getattr(function_of(op), INDEX_ATTRIBUTE, None):
                    namespaces.update(given._namespaces)
        return cls([*assets, *repository.source_assets_by_key.values()], namespaces)

    def seen_from(self, running: AssetsDefinition, around: Iterable[AssetsDefinition]) -> "AssetIndex":
        """The index for a step, whose job may hold assets that were added or changed after wrapping."""
        unseen = [a for a in around if not a.is_auto_created_stub and not self._specs.keys() >= a.keys]
        if unseen:
            return AssetIndex([*self._assets, *unseen, running], self._namespaces)
        self._tables  # noqa: B018 - worked out once, before the copy shares it
        index = copy.copy(self)
        index._specs = {**self._specs, **running.specs_by_key}
        return index

    def __contains__(self, key: AssetKey) -> bool:
        return key in self._specs

    def spec(self, key: AssetKey) -> AssetSpec:
        return self._specs.get(key) or AssetSpec(key)

    def ref(self, key: AssetKey) -> DatasetRef:
        """Its table if the definitions tell it, else the asset itself."""
        table = self._tables.get(key)
        return table.ref if table else asset_ref(key.path)

    def dataset(self, key: AssetKey) -> Dataset:
        spec, ref, alias = self.spec(key), self.ref(key), asset_ref(key.path)
        fields = fields_in(spec.metadata)
        return Dataset(
            ref,
            DatasetKind.ASSET if ref == alias else DatasetKind.TABLE,
            fields,
            # dbt's definitions list only the columns that someone documented.
            complete=bool(fields) and _DBT_ID not in spec.metadata,
            aliases=() if ref == alias else (alias,),
            description=spec.description,
            owners=tuple(spec.owners),
            tags=tag_words(spec.tags),
            max_age=_max_age(spec),
        )

    def job(self, key: AssetKey) -> Job:
        spec = self.spec(key)
        unique_id = spec.metadata.get(_DBT_ID)
        name = getattr(unique_id, "value", unique_id) or asset_ref(key.path).name
        return Job(name, "dbt" if unique_id else "dagster", spec.description, tuple(spec.owners))

    def parents(self, key: AssetKey) -> list[AssetKey]:
        return sorted({dep.asset_key for dep in self.spec(key).deps})

    def inputs(self, key: AssetKey) -> tuple[DatasetRef, ...]:
        return tuple(dict.fromkeys(self.ref(parent) for parent in self.parents(key)))

    def tables(self) -> Iterable[Table]:
        return self._tables.values()

    def named(self, ref: DatasetRef) -> DatasetRef:
        """`ref` under the namespace that the user wants for it."""
        if not self._namespaces or ref.namespace == ASSET_NAMESPACE:
            return ref
        place = ref.namespace or next(iter(split_name(ref.name)), "")
        return DatasetRef(ref.name, self._namespaces.get(place, ref.namespace))

    def key_of(self, ref: DatasetRef) -> AssetKey | None:
        """The asset that is this dataset, if exactly one is."""
        if ref.namespace == ASSET_NAMESPACE:
            return self._keys_by_name.get(ref.name) or AssetKey(ref.name.split("/"))
        found = self.keys_of_table(split_name(ref.name), self.named(ref).namespace)
        return found[0] if len(found) == 1 else None

    def keys_of_table(self, parts: Sequence[str], namespace: str | None = None) -> list[AssetKey]:
        """The assets whose table this name can mean. Several: the name is ambiguous."""
        scores = {
            key: (key in self._executable, min(len(parts), len(table.parts)), table.parts[-1] == parts[-1])
            for key, table in (self._tables_by_name.get(parts[-1].lower(), ()) if parts else ())
            if ends_alike(parts, table.parts) and (not namespace or table.ref.namespace in (None, namespace))
        }
        matched = [self._tables[key].parts for key in scores]
        longest = max(matched, key=len, default=())
        if not all(ends_alike(longest, other) for other in matched):
            return sorted(scores)
        return sorted(key for key, score in scores.items() if score == max(scores.values()))

    def keys_named(self, name: str) -> list[AssetKey]:
        """The assets whose table's last name part, in lower case, is `name`."""
        return [key for key, _ in self._tables_by_name.get(name, ())]

    def keys_like(self, parts: Sequence[str]) -> list[AssetKey]:
        """The assets with no known table whose key reads like this table name."""
        candidates = self._tableless_by_name.get(parts[-1].lower(), ())
        scores = {key: min(len(parts), len(key.path)) for key in candidates if ends_alike(parts, key.path)}
        return sorted(key for key, score in scores.items() if score == max(scores.values()))

    @cached_property
    def _specs(self) -> dict[AssetKey, AssetSpec]:
        specs: dict[AssetKey, AssetSpec] = {}
        for asset in sorted(self._assets, key=lambda a: isinstance(a, AssetsDefinition) and a.is_executable):
            if isinstance(asset, AssetsDefinition):
                specs.update(asset.specs_by_key)
            elif isinstance(asset, AssetSpec):
                specs[asset.key] = asset
            else:
                specs[asset.key] = AssetSpec(
                    asset.key, description=asset.description, metadata=asset.metadata, tags=asset.tags
                )
        return specs

    @cached_property
    def _executable(self) -> set[AssetKey]:
        definitions = (asset for asset in self._assets if isinstance(asset, AssetsDefinition))
        return {key for asset in definitions if asset.is_materializable for key in asset.keys}

    @cached_property
    def _tables(self) -> dict[AssetKey, Table]:
        tables = {
            key: Table(parts, DatasetRef(".".join(parts)))
            for key, spec in self._specs.items()
            if (parts := table_name_in(spec.metadata))
        }
        for key, spec in self._specs.items():
            name, namespace = (getattr(v, "value", v) for v in map(spec.metadata.get, (NAME, NAMESPACE)))
            if isinstance(name, str) and name:
                tables[key] = Table(table_name_in(spec.metadata) or (name,), DatasetRef(name, namespace))
        for asset in self._assets:
            if isinstance(asset, AssetsDefinition):
                for key, table in _own_tables(asset).items():
                    known = tables.get(key)
                    if known is None or known.ref.namespace is None or key in asset.keys:
                        tables[key] = table
        return {key: Table(t.parts, self.named(t.ref), t.columns) for key, t in tables.items()}

    @cached_property
    def _tables_by_name(self) -> dict[str, list[tuple[AssetKey, Table]]]:
        found: dict[str, list[tuple[AssetKey, Table]]] = {}
        for key, table in self._tables.items():
            found.setdefault(table.parts[-1].lower(), []).append((key, table))
        return found

    @cached_property
    def _tableless_by_name(self) -> dict[str, list[AssetKey]]:
        found: dict[str, list[AssetKey]] = {}
        for key, spec in self._specs.items():
            if key not in self._tables and "dagster/auto_created_stub_asset" not in spec.metadata:
                found.setdefault(key.path[-1].lower(), []).append(key)
        return found

    @cached_property
    def _keys_by_name(self) -> dict[str, AssetKey]:
        return {asset_ref(key.path).name: key for key in (*self._specs, *self._tables)}


def ends_alike(one: Sequence[str], other: Sequence[str]) -> bool:
    """Whether the shorter name is the end of the longer, ignoring case."""
    return all(a.lower() == b.lower() for a, b in zip(reversed(one), reversed(other), strict=False))


def _own_tables(assets: AssetsDefinition) -> Mapping[AssetKey, Table]:
    """The tables that a dbt project or a SQL asset names. A fault here must not stop a code location."""
    try:
        if is_dbt(assets):
            return dbt_tables(assets)
        query = query_of(assets)
        return {assets.key: query.table()} if query else {}
    except Exception as error:
        _log.warning("The tables of %s could not be named: %s", assets, redact(str(error)))
        return {}


def _max_age(spec: AssetSpec) -> timedelta | None:
    """A cron policy is a deadline rather than an age, and has none."""
    window = getattr(spec.freshness_policy, "fail_window", None)
    if window is not None:
        return timedelta(window.days, window.seconds)
    legacy = getattr(spec, "legacy_freshness_policy", None)
    return legacy.maximum_lag_delta if legacy and not legacy.cron_schedule else None
