"""The asset check that notices a dropped column or changed logic.

It compares materializations in Dagster's event log, so its answer does not wait for the sensor. The store
only adds the readers that Dagster does not know.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta

from dagster import (
    AssetCheckExecutionContext,
    AssetCheckResult,
    AssetChecksDefinition,
    AssetCheckSeverity,
    AssetKey,
    AssetsDefinition,
    DagsterInstance,
    EventLogEntry,
    asset_check,
)

from lineage_assets.analysis.affected import Affected, Effect
from lineage_assets.analysis.impact import impact
from lineage_assets.analysis.materialization import Drift, drift, missing_reads
from lineage_assets.model.graph import Graph
from lineage_assets.model.lineage import Lineage, combine
from lineage_assets.model.memory_graph import MemoryGraph
from lineage_assets.model.names import ColumnRef, DatasetRef, asset_ref, match_name
from lineage_assets.model.secrets import redact
from lineage_assets.orchestration.payload import read_payload

CHECK_NAME = "lineage_change"

_PAGE = 20
_MAX_EVENTS = 10_000
_MAX_NAMED = 10

Children = Mapping[AssetKey, Sequence[AssetKey]]


def lineage_checks(
    assets: Iterable[AssetsDefinition],
    *,
    store: str | None = None,
    severity: AssetCheckSeverity = AssetCheckSeverity.WARN,
    blocking: bool = False,
) -> list[AssetChecksDefinition]:
    """One check for each asset that can be materialized. Only a drop that breaks a reader has `severity`."""
    built = [found for found in assets if found.is_materializable]
    children: dict[AssetKey, list[AssetKey]] = {}
    for spec in (spec for found in built for spec in found.specs):
        for dep in spec.deps:
            children.setdefault(dep.asset_key, []).append(spec.key)
    keys = sorted({key for found in built for key in found.keys})
    return [_check(key, children, store, severity, blocking) for key in keys]


def _check(
    key: AssetKey, children: Children, store: str | None, severity: AssetCheckSeverity, blocking: bool
) -> AssetChecksDefinition:
    @asset_check(
        asset=key,
        name=CHECK_NAME,
        blocking=blocking,
        description="No column that is read downstream was dropped, and no column's logic changed.",
    )
    def lineage_change(context: AssetCheckExecutionContext) -> AssetCheckResult:
        try:
            found = _Inspection(context.instance, key, children, store).run()
        except Exception as error:  # Lineage never fails a user's run by a fault of its own.
            found = _Findings(warnings=[f"The lineage could not be compared: {error}"])
        return AssetCheckResult(
            passed=not (found.breaks or found.warnings),
            severity=severity if found.breaks else AssetCheckSeverity.WARN,
            description=redact("\n".join([*found.breaks, *found.warnings, *found.notes])) or None,
        )

    return lineage_change


@dataclass
class _Findings:
    breaks: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class _Made:
    lineage: Lineage
    at: datetime
    run_id: str
    partition: str | None


class _Inspection:
    def __init__(
        self, instance: DagsterInstance, key: AssetKey, children: Children, store: str | None
    ) -> None:
        self._instance = instance
        self._key = key
        self._asset = asset_ref(key.path)
        self._children = children
        self._store = store
        self._found = _Findings()

    def run(self) -> _Findings:
        now, before = self._last_two()
        if now is None:
            return _Findings(notes=["No materialization carries lineage yet."])
        found = Drift()
        if before is not None:
            partitions = [made.partition for made in (before, now) if made.partition]
            found = drift(before.lineage, now.lineage, self._asset, partitions)
            if found.lost:
                self._judge_drops(found.lost, before, now)
        for change in found.changed:
            was, new = (
                "; ".join(s.code for s in steps) or "a copy" for steps in (change.before, change.after)
            )
            self._found.warnings.append(f"{change.column}: {change.summary}. It was {was}, and is {new}.")
        # This only warns: a reader that has been put right must be able to run, to show that it has.
        readers = self._latest(self._children.get(self._key, ()))
        for column, users in missing_reads(now.lineage, readers, self._asset).items():
            if match_name(column, found.lost) is None:
                self._found.warnings.append(
                    f"{column} is missing, and {_named(users)} read it when last run."
                )
        return self._found

    def _last_two(self) -> tuple[_Made | None, _Made | None]:
        """The newest run's first materialization, and the last one before that run."""
        newest: _Made | None = None
        for entry in self._entries():
            if newest and entry.run_id and entry.run_id == newest.run_id:
                newest = _Made(newest.lineage, _time(entry), newest.run_id, newest.partition)
            elif (lineage := _payload(entry)) is not None:
                event = entry.asset_materialization
                made = _Made(lineage, _time(entry), entry.run_id, event.partition if event else None)
                if newest:
                    return newest, made
                newest = made
        return newest, None

    def _entries(self) -> Iterator[EventLogEntry]:
        cursor = None
        for _ in range(_MAX_EVENTS // _PAGE):
            page = self._instance.fetch_materializations(self._key, limit=_PAGE, cursor=cursor)
            yield from (record.event_log_entry for record in page.records)
            if not page.has_more:
                return
            cursor = page.cursor

    def _latest(self, keys: Iterable[AssetKey]) -> list[Lineage]:
        entries = (self._instance.get_latest_materialization_event(key) for key in keys if key != self._key)
        return [lineage for entry in entries if entry and (lineage := _payload(entry))]

    def _downstream(self) -> list[AssetKey]:
        found, level = {self._key}, {self._key}
        while level:
            level = {child for key in level for child in self._children.get(key, ())} - found
            found |= level
        return sorted(found)

    def _judge_drops(self, columns: Sequence[str], before: _Made, now: _Made) -> None:
        logged = MemoryGraph.of(combine([before.lineage, *self._latest(self._downstream())]))
        hits = _hits(logged, self._asset, columns)
        try:
            from lineage_assets.store.graph import open_graph

            # The moment before this run is the same graph whether or not the sensor has seen the run.
            with open_graph(self._store, now.at - timedelta(microseconds=1)) as stored:
                for column, items in _hits(stored, self._asset, columns).items():
                    hits[column] += items
        except Exception as error:  # An outage of the store must not fail the run.
            self._found.notes.append(f"Readers outside Dagster were not checked: {error}")
        for column, items in hits.items():
            self._report_drop(column, items)

    def _report_drop(self, column: str, items: Sequence[Affected]) -> None:
        users = {
            effect: [ColumnRef(item.ref.dataset) for item in items if item.effect is effect]
            for effect in Effect
        }
        if users[Effect.FAILS]:
            self._found.breaks.append(f"{column} was dropped, which breaks {_named(users[Effect.FAILS])}.")
        elif users[Effect.CHANGES]:
            self._found.warnings.append(
                f"{column} was dropped, which changes {_named(users[Effect.CHANGES])}."
            )
        elif users[Effect.UNKNOWN]:
            self._found.warnings.append(
                f"{column} was dropped, and {_named(users[Effect.UNKNOWN])} may read it."
            )
        else:
            self._found.notes.append(f"{column} was dropped, and nothing is known to read it.")


def _hits(graph: Graph, asset: DatasetRef, columns: Sequence[str]) -> dict[str, list[Affected]]:
    ref = graph.resolve(asset)
    names = [field.name for dataset in graph.datasets([ref]).values() for field in dataset.fields]
    return {
        column: list(impact(graph, ColumnRef(ref, match_name(column, names) or column)).affected)
        for column in columns
    }


def _payload(entry: EventLogEntry) -> Lineage | None:
    event = entry.asset_materialization
    return read_payload(event.metadata) if event else None


def _time(entry: EventLogEntry) -> datetime:
    return datetime.fromtimestamp(entry.timestamp, UTC)


def _named(refs: Iterable[ColumnRef]) -> str:
    names = list(dict.fromkeys(map(str, refs)))
    return ", ".join(names[:_MAX_NAMED]) + (
        f" and {len(names) - _MAX_NAMED} more" if names[_MAX_NAMED:] else ""
    )
