"""One dbt command in a step. Each node is traced as dbt reports it, while its compiled SQL is still there."""

import logging
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise
from pathlib import Path
from typing import TYPE_CHECKING, Any

from lineage_assets.connectors.dbt.artifacts import load_json, read_text
from lineage_assets.connectors.dbt.manifest import BUILT, Manifest, compiled_code, compiled_path, kind_of
from lineage_assets.connectors.dbt.profile import read_profile
from lineage_assets.connectors.dbt.recipe import dialect_of, recipe_of, snapshot_sql
from lineage_assets.connectors.dbt.tracing import trace_node
from lineage_assets.model.catalog import Table
from lineage_assets.model.errors import LineageError
from lineage_assets.model.lineage import Lineage
from lineage_assets.model.names import DatasetRef, split_name
from lineage_assets.model.secrets import redact
from lineage_assets.orchestration.dbt_warehouse import Warehouse, warehouse_of

if TYPE_CHECKING:
    from dagster_dbt import DbtCliEventMessage, DbtCliInvocation, DbtCliResource


@dataclass(frozen=True, slots=True)
class Traced:
    lineage: Lineage
    inputs: Mapping[DatasetRef, str]
    """The ids of those that are dbt nodes."""


class Command:
    def __init__(
        self,
        resource: "DbtCliResource",
        invocation: "DbtCliInvocation",
        defined: Mapping[str, Any],
        log: logging.Logger,
    ) -> None:
        self.id: str | None = None
        self._resource = resource
        self._invocation = invocation
        self._defined = defined
        self._log = log
        self._traced: dict[str, Traced | Exception] = {}
        self._locks_file = (defined.get("metadata") or {}).get("adapter_type") == "duckdb"

    def follow(self) -> None:
        """Every way of reading dbt's events, `stream` and `wait` too, goes through `stream_raw_events`."""
        stream = self._invocation.stream_raw_events
        self._invocation.stream_raw_events = lambda: self._passing(stream())  # type: ignore[method-assign]

    def has_built(self, unique_id: str) -> bool:
        return unique_id in self._traced

    def traced(self, unique_id: str) -> Traced:
        if unique_id not in self._traced:
            self._trace(unique_id)
        found = self._traced[unique_id]
        if isinstance(found, Exception):
            raise found
        return found

    def _passing(self, events: Iterator["DbtCliEventMessage"]) -> Iterator["DbtCliEventMessage"]:
        """The same events in the same order, and the same error after them."""
        held: list[DbtCliEventMessage] = []
        failure: BaseException | None = None
        try:
            for event in events:
                if held or self._must_wait(event):
                    held.append(event)
                else:
                    self._note(event)
                    yield event
        except GeneratorExit:
            raise
        except BaseException as error:  # An interrupted run too must report the models that it built.
            failure = error
        if held:
            self.__dict__.pop("_manifest", None)  # dbt writes it again as it ends, with the compiled SQL.
        for event in held:
            self._note(event)
        yield from held
        if failure:
            raise failure

    def _must_wait(self, event: "DbtCliEventMessage") -> bool:
        """DuckDB's file is locked, and some snapshots' SQL is unwritten, until dbt has ended."""
        try:
            unique_id = self._built_by(event)
            if unique_id is None or self._locks_file:
                return unique_id is not None
            if kind_of(unique_id) != "snapshot":
                return False
            return not (self._sql(unique_id) or snapshot_sql(self._manifest, unique_id))
        except Exception:  # Tracing the node meets the same fault, and reports it.
            return False

    def _note(self, event: "DbtCliEventMessage") -> None:
        if unique_id := self._built_by(event):
            self._trace(unique_id)

    def _built_by(self, event: "DbtCliEventMessage") -> str | None:
        node = event.raw_event["data"].get("node_info") or {}
        unique_id = str(node.get("unique_id"))
        if kind_of(unique_id) not in BUILT or not event.is_result_event:
            return None
        self.id = event.raw_event["info"].get("invocation_id")
        return None if node.get("node_status") in ("error", "skipped") else unique_id

    def _trace(self, unique_id: str) -> None:
        try:
            project = Path(self._invocation.project_dir)
            sql = self._sql(unique_id)
            self._traced[unique_id] = trace_built(self._manifest, unique_id, sql, project, self._warehouse)
        except Exception as error:
            self._traced[unique_id] = error

    def _sql(self, unique_id: str) -> str | None:
        node = self._manifest.nodes[unique_id]
        if kind_of(unique_id) == "seed":
            return None
        if self._manifest.data is not self._defined and (sql := compiled_code(node)):
            return sql
        file = self._invocation.target_path / compiled_path(node)
        batches = () if file.is_file() else file.with_suffix("").glob(f"{file.stem}_*.sql")
        file = max(batches, default=file)
        return read_text(file) if file.is_file() else None

    @cached_property
    def _manifest(self) -> Manifest:
        """The command's own, since the definitions' may have been parsed for another target."""
        try:
            data = load_json(self._invocation.target_path / "manifest.json")
        except LineageError:
            data = {}
        own = data and self.id in (None, (data.get("metadata") or {}).get("invocation_id"))
        return Manifest(data if own else self._defined, self._target[1])

    @cached_property
    def _target(self) -> tuple[str | None, str | None]:
        """The name of the profile's target, and its namespace."""
        resource, name = self._resource, self._option("--target", "-t")
        folder = self._option("--profiles-dir") or resource.profiles_dir
        try:
            project = Path(self._invocation.project_dir).resolve()
            profile = read_profile(project, Path(folder) if folder else None, self._option("--profile"))
        except LineageError as error:
            self._warn(f"Lineage could not read the dbt profile: {error}")
            return name, None
        return name or profile.default, profile.namespace(name)

    @cached_property
    def _warehouse(self) -> Warehouse:
        # dagster-dbt connects its adapter by the resource's settings, whatever the command's arguments say.
        adapter, (target, namespace) = self._invocation.adapter, self._target
        wanted = {"target_name": target, "profile_name": self._option("--profile")}
        if any(
            value and getattr(getattr(adapter, "config", None), key, None) != value
            for key, value in wanted.items()
        ):
            adapter = None
        return warehouse_of(
            self._manifest, adapter, namespace, Path(self._invocation.project_dir), self._warn
        )

    def _option(self, *names: str) -> str | None:
        arguments: Any = self._invocation.process.args
        words = [
            word for argument in arguments for word in str(argument).split("=", str(argument)[:2] == "--")
        ]
        given = [value for name, value in pairwise(words) if name in names]
        return given[-1] if given else None

    def _warn(self, message: str) -> None:
        self._log.warning(redact(message))


def trace_unseen(manifest: Manifest, unique_id: str) -> Traced:
    """For a node that no dbt command of this process built, as with dbt Cloud."""
    return trace_built(manifest, unique_id, compiled_code(manifest.nodes[unique_id]), None, Warehouse())


def trace_built(
    manifest: Manifest, unique_id: str, sql: str | None, project: Path | None, warehouse: Warehouse
) -> Traced:
    recipe = recipe_of(manifest, unique_id, sql, dialect_of(manifest), project)
    parts = manifest.parts(unique_id)
    columns = warehouse.columns(parts, fresh=True)
    catalog = _Tables(manifest, warehouse)
    lineage = trace_node(recipe, catalog, columns)
    inputs = dict.fromkeys(ref for definition in lineage.definitions for ref in definition.inputs)
    if [ref for ref in inputs if catalog.learn(ref)]:
        lineage = trace_node(recipe, catalog, columns)
    if columns is None and lineage.datasets[0].complete:
        warehouse.assume(parts, lineage.datasets[0].fields)
    ids = {**catalog.ids, **{ref: key for key, ref in recipe.parents}}
    return Traced(lineage, {ref: ids[ref] for ref in inputs if ref in ids})


class _Tables:
    """The project's tables with their real columns, which are fetched when the SQL names them."""

    def __init__(self, manifest: Manifest, warehouse: Warehouse) -> None:
        self.ids: dict[DatasetRef, str] = {}
        self._manifest = manifest
        self._warehouse = warehouse
        self._others: list[Table] = []

    def tables_named(self, name: str) -> Sequence[Table]:
        manifest = self._manifest
        owners = dict.fromkeys(map(manifest.owner, manifest.named(name)))
        self.ids.update({manifest.ref(key): key for key in owners})
        others = [table for table in self._others if table.parts[-1].lower() == name]
        return [*(self._with_columns(manifest.table(key)) for key in owners), *others]

    def learn(self, ref: DatasetRef) -> bool:
        """Looks up a table that the SQL names without `ref`. True if the warehouse has it."""
        if ref in self.ids or ref.namespace != self._manifest.namespace:
            return False
        written = split_name(ref.name)
        for parts in dict.fromkeys((tuple(map(self._manifest.fold, written)), written)):
            table = self._with_columns(Table(parts, ref))
            if table.columns is not None:
                self._others.append(table)
                return True
        return False

    def _with_columns(self, table: Table) -> Table:
        fields = self._warehouse.columns(table.parts)
        return replace(table, columns={field.name: field.type for field in fields}) if fields else table
