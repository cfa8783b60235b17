"""What the code location and the event log know about an asset."""

from collections import deque
from collections.abc import Iterator, Mapping, Set
from dataclasses import replace
from datetime import datetime
from typing import Any, NamedTuple

from dagster import (
    AssetKey,
    DagsterInstance,
    MultiPartitionsDefinition,
    RepositoryDefinition,
    TimeWindowPartitionsDefinition,
)

from lineage_assets.exports.openlineage.events import Work
from lineage_assets.model.dataset import Dataset, Job
from lineage_assets.model.definition import Basis, Definition, Gap, GapKind
from lineage_assets.model.errors import LineageError
from lineage_assets.model.lineage import Lineage
from lineage_assets.model.names import DatasetRef, asset_ref
from lineage_assets.model.secrets import redact
from lineage_assets.orchestration.completion import asset_name
from lineage_assets.orchestration.index import AssetIndex
from lineage_assets.orchestration.payload import PAYLOAD_KEY
from lineage_assets.orchestration.python_assets import lineage_of_event
from lineage_assets.orchestration.schemas import TABLE_NAME
from lineage_assets.orchestration.sensor.stored import UNREADABLE_KEY
from lineage_assets.orchestration.upstream import carried_lineage
from lineage_assets.store.outages import is_outage


class Outline(NamedTuple):
    """An asset's names, for an event that has no materialization to take them from."""

    job: Job
    dataset: DatasetRef
    inputs: tuple[DatasetRef, ...]
    confirmed: bool
    """A materialization gave these names. A definition alone may not know its table."""


class Traced(NamedTuple):
    lineage: Lineage
    work: Work
    carried: bool
    """The event carried it, rather than our working it out from the event's other metadata."""
    damaged: bool


class Assets:
    """Lives for one tick. Nothing here raises because of what an event or a definition holds."""

    def __init__(self, repository: RepositoryDefinition, instance: DagsterInstance) -> None:
        self._index = AssetIndex.of_repository(repository)
        self._graph = repository.asset_graph
        self._instance = instance
        self._outlines: dict[AssetKey, Outline] = {}
        self._previous: dict[AssetKey, tuple[object, Traced]] = {}
        self._expected: set[AssetKey] = set()
        self._fetched: dict[AssetKey, Any] = {}
        self.known = frozenset(self._graph.get_all_asset_keys())
        self.made = frozenset(self._graph.materializable_asset_keys)

    def expect(self, keys: Set[AssetKey]) -> None:
        """These come next. If the latest event of one of their parents is needed, all are fetched at once."""
        self._expected = {parent for key in keys & self.known for parent in self._graph.get(key).parent_keys}
        self._expected -= keys
        self._fetched = {}

    def traced(self, key: AssetKey, metadata: Mapping[str, Any]) -> Traced:
        """A materialization's lineage. Its first dataset and its first job are the asset's own."""
        said = [getattr(metadata.get(name), "value", None) for name in (PAYLOAD_KEY, TABLE_NAME)]
        # In a backlog or a backfill, most events repeat the lineage of the asset's previous one.
        before, found = self._previous.get(key, (None, None))
        if found is None or said != before:
            found = self._traced(key, metadata)
        if found.carried:
            self._previous[key] = said, found
        if found.carried or key not in self._outlines:
            lineage = found.lineage
            self._outlines[key] = Outline(lineage.jobs[0], found.work.outputs[0], found.work.inputs, True)
        return found

    def _traced(self, key: AssetKey, metadata: Mapping[str, Any]) -> Traced:
        try:
            if UNREADABLE_KEY in metadata:
                raise LineageError("Dagster cannot read this event, so its lineage is not known.")
            carried = carried_lineage(key, metadata, self._index)
            if carried is not None and not carried.datasets:
                raise LineageError("The lineage on this materialization names no dataset.")
            lineage, damaged = carried or self._reported(key, metadata), False
        except LineageError as error:
            lineage, carried, damaged = _with_gap(self._reported(key, metadata), str(error)), None, True
        lineage = replace(lineage, jobs=lineage.jobs or (self._index.job(key),))
        return Traced(lineage, Work.of(lineage), carried is not None, damaged)

    def observed(self, key: AssetKey, metadata: Mapping[str, Any]) -> Dataset:
        dataset = self._reported(key, metadata).datasets[0]
        outline = self.outline(key)
        if not outline.confirmed or outline.dataset == dataset.ref:
            return dataset
        names = dict.fromkeys((asset_ref(key.path), *dataset.aliases))
        return replace(
            dataset, ref=outline.dataset, aliases=tuple(each for each in names if each != outline.dataset)
        )

    def outline(self, key: AssetKey) -> Outline:
        if key not in self._outlines and (latest := self._latest_metadata(key)) is not None:
            self.traced(key, latest)
        if key not in self._outlines:
            index = self._index
            self._outlines[key] = Outline(index.job(key), index.ref(key), index.inputs(key), confirmed=False)
        return self._outlines[key]

    def other_names(self, lineage: Lineage) -> dict[DatasetRef, DatasetRef]:
        """The inputs that their own assets report under another name, each with that name."""
        found = {}
        for dataset in lineage.datasets[1:]:
            if (asset := asset_name(dataset)) and (key := self._index.key_of(asset)):
                outline = self.outline(key)
                if outline.confirmed and outline.dataset != dataset.ref:
                    found[dataset.ref] = outline.dataset
        return found

    def ancestors(self, key: AssetKey) -> Iterator[AssetKey]:
        """Nearest first."""
        seen, queue = {key}, deque([key] if key in self.known else [])
        while queue:
            for parent in sorted(self._graph.get(queue.popleft()).parent_keys - seen):
                seen.add(parent)
                queue.append(parent)
                yield parent

    def is_only_observed(self, key: AssetKey) -> bool:
        return key in self.known and key not in self.made and self._graph.get(key).is_observable

    def period(self, key: AssetKey, partition: str | None) -> tuple[datetime, datetime] | None:
        partitions = self._graph.get(key).partitions_def if partition and key in self.known else None
        if partition and isinstance(partitions, (TimeWindowPartitionsDefinition, MultiPartitionsDefinition)):
            try:
                window = partitions.time_window_for_partition_key(partition)
            except Exception:  # No dimension is time, or the key is from an earlier definition.
                return None
            return window.start, window.end
        return None

    def checked_column(self, key: AssetKey, metadata: Mapping[str, Any]) -> str | None:
        """The column that a check's metadata names, or that dbt's manifest gives for the test."""
        values = {name: getattr(metadata.get(name), "value", None) for name in ("column", "unique_id")}
        if isinstance(values["column"], str):
            return values["column"]
        if not isinstance(values["unique_id"], str) or key not in self.known:
            return None
        wrapper = self._graph.get(key).metadata.get("dagster_dbt/manifest")
        test = getattr(wrapper, "manifest", {}).get("nodes", {}).get(values["unique_id"], {})
        return str(test.get("column_name") or "").strip('"`') or None

    def _reported(self, key: AssetKey, metadata: Mapping[str, Any]) -> Lineage:
        try:
            return lineage_of_event(self._index, key, metadata)
        except Exception as error:  # Anyone may report an event, with any metadata.
            bare = Lineage(datasets=(self._index.dataset(key),))
            return _with_gap(bare, f"The event's metadata could not be read: {redact(repr(error))}")

    def _latest_metadata(self, key: AssetKey) -> Mapping[str, Any] | None:
        if key in self._expected:
            self._fetched, self._expected = self._latest(self._expected - self._outlines.keys()), set()
        event = (self._fetched if key in self._fetched else self._latest({key})).pop(key, None)
        return event.asset_materialization.metadata if event and event.asset_materialization else None

    def _latest(self, keys: Set[AssetKey]) -> dict[AssetKey, Any]:
        try:
            return {**dict.fromkeys(keys), **self._instance.get_latest_materialization_events(keys)}
        except Exception as error:  # An unreadable event costs only the better name.
            if is_outage(error):
                raise
            return {}


def _with_gap(lineage: Lineage, message: str) -> Lineage:
    gap = Gap(GapKind.UNPARSED, message)
    first, *rest = lineage.definitions or (Definition(lineage.datasets[0].ref, basis=Basis.RUNTIME),)
    return replace(lineage, definitions=(replace(first, gaps=(gap, *first.gaps)), *rest))
