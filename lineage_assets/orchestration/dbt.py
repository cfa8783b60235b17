"""Lineage for the assets of `@dbt_assets` and of the dbt component, whose bodies stay as they are."""

from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from dagster import AssetKey, AssetsDefinition

from lineage_assets.connectors.dbt.documentation import documented, documented_columns
from lineage_assets.connectors.dbt.manifest import Manifest, kind_of
from lineage_assets.connectors.dbt.profile import read_profile
from lineage_assets.model.catalog import Table
from lineage_assets.model.dataset import Dataset, Field
from lineage_assets.model.definition import Basis
from lineage_assets.model.errors import LineageError
from lineage_assets.model.lineage import Lineage
from lineage_assets.model.names import DatasetRef, asset_ref, dbt_ref
from lineage_assets.orchestration.dbt_command import Command, Traced, trace_unseen
from lineage_assets.orchestration.tracer import Body, Materialized, Step, Tracer

if TYPE_CHECKING:
    from dagster_dbt import DbtCliInvocation, DbtCliResource

_MANIFEST = "dagster_dbt/manifest"
_TRANSLATOR = "dagster_dbt/dagster_dbt_translator"
_PROJECT = "dagster_dbt/project"
_UNIQUE_ID = "dagster_dbt/unique_id"
_COLUMN_METADATA = ("dagster/column_lineage", "dagster/column_schema")


def is_dbt(assets: AssetsDefinition) -> bool:
    return assets.is_executable and any(_MANIFEST in spec.metadata for spec in assets.specs)


def dbt_tables(assets: AssetsDefinition) -> Mapping[AssetKey, Table]:
    """The tables of these assets and of their parents. The warehouse is not asked."""
    nodes = _Nodes(assets)
    manifest = nodes.manifest
    own = [key for key in nodes.ids.values() if key in manifest.nodes]
    related = dict.fromkeys((*own, *(parent for key in own for parent in manifest.parents(key))))
    return {
        key: manifest.table(unique_id)
        for unique_id in filter(manifest.has_table, related)
        if (key := nodes.key(unique_id)) not in nodes.shared_keys
    }


class DbtTracer(Tracer):
    def __init__(self, step: Step) -> None:
        super().__init__(step)
        self._commands: list[Command] = []
        self._stock: dict[int, object] = {}

    def events(self, body: Body) -> Iterator[Any]:
        from lineage_assets.orchestration.dbt_watch import watching  # dagster_dbt is slow to import.

        with watching(self):
            yield from body(self.step.arguments)

    def started(self, resource: "DbtCliResource", invocation: "DbtCliInvocation") -> None:
        other, own = invocation.context, self.step.context
        if other is None or (other.run.run_id, other.op_def.name) == (own.run.run_id, own.op_def.name):
            command = Command(resource, invocation, self._nodes.manifest.data, own.log)
            command.follow()
            self._commands.append(command)

    def streamed(self, event: Any) -> None:
        for name in _COLUMN_METADATA:
            if value := getattr(event.metadata.get(name), "value", None):
                self._stock[id(value)] = value

    def is_generated(self, made: Materialized) -> bool:
        given = (made.metadata[name].value for name in _COLUMN_METADATA if name in made.metadata)
        return id(next(given, None)) in self._stock

    def trace(self, made: Materialized) -> Lineage:
        unique_id = self._nodes.ids.get(made.key)
        if unique_id is None:
            raise LineageError(f"{made.key.to_user_string()} is no dbt model, seed or snapshot")
        invocation = getattr(made.metadata.get("invocation_id"), "value", None)
        ran = [command for command in self._commands if command.has_built(unique_id)] or self._commands
        exact = [command for command in ran if command.id == invocation]
        traced = (
            (exact or ran)[-1].traced(unique_id) if ran else trace_unseen(self._nodes.manifest, unique_id)
        )
        own, *written = traced.lineage.datasets
        return replace(
            traced.lineage,
            definitions=tuple(replace(found, basis=Basis.RUNTIME) for found in traced.lineage.definitions),
            datasets=(own, *self._inputs(traced, own), *written),
        )

    @cached_property
    def _nodes(self) -> "_Nodes":
        return _Nodes(self.step.assets)

    def _inputs(self, traced: Traced, own: Dataset) -> Iterator[Dataset]:
        """Says which asset each input is. An alias merges datasets, so a key that sources share is none."""
        for ref, unique_id in traced.inputs.items():
            if ref != own.ref and unique_id in self._nodes.manifest.nodes:
                key = self._nodes.key(unique_id)
                asset, node = asset_ref(key.path), dbt_ref(unique_id)
                tagged = self._tagged(ref, unique_id)
                if key in self._nodes.shared_keys:
                    yield replace(tagged, aliases=(node,), properties=(("dagster_asset", asset.name),))
                else:
                    yield replace(tagged, aliases=(asset, node))

    def _tagged(self, ref: DatasetRef, unique_id: str) -> Dataset:
        """A source is never built, so only its readers can tell of the tags that dbt gives it."""
        if kind_of(unique_id) != "source":
            return Dataset(ref)
        manifest = self._nodes.manifest
        columns = documented_columns(manifest, unique_id)
        fields = tuple(Field(name, tags=tags) for name, _, _, tags in columns if tags)
        return Dataset(ref, fields=fields, tags=documented(manifest, unique_id).tags)


class _Nodes:
    """The manifest that the assets were defined from, and each node's key under the user's translator."""

    def __init__(self, assets: AssetsDefinition) -> None:
        metadata = next(spec.metadata for spec in assets.specs if _MANIFEST in spec.metadata)
        self._translator = metadata[_TRANSLATOR]
        self._project = metadata.get(_PROJECT)
        self.manifest = Manifest(metadata[_MANIFEST].manifest, _namespace(self._project))
        self.ids: dict[AssetKey, str] = {
            spec.key: spec.metadata[_UNIQUE_ID] for spec in assets.specs if _UNIQUE_ID in spec.metadata
        }
        self._keys = {unique_id: key for key, unique_id in self.ids.items()}

    def key(self, unique_id: str) -> AssetKey:
        if unique_id not in self._keys:
            spec = self._translator.get_asset_spec(self.manifest.data, unique_id, self._project)
            self._keys[unique_id] = spec.key
        return self._keys[unique_id]

    @cached_property
    def shared_keys(self) -> set[AssetKey]:
        """The keys that stand for several tables, as when one asset loads all of a source."""
        manifest = self.manifest
        read = {parent for key in manifest.nodes for parent in manifest.declared_parents(key)}
        tables = {(self.key(key), manifest.ref(key)) for key in read if kind_of(key) == "source"}
        return {key for key, count in Counter(key for key, _ in tables).items() if count > 1}


def _namespace(project: Any) -> str | None:
    if project is None:
        return None
    try:
        profiles = Path(project.profiles_dir).resolve() if project.profiles_dir else None
        profile = read_profile(Path(project.project_dir).resolve(), profiles, project.profile)
    except LineageError:
        return None
    return profile.namespace(project.target)
