"""When a dataset or column changed, and how: in its own code, and upstream of it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime

from lineage_assets.analysis.changes import Difference, Kind, differences, hidden_edits
from lineage_assets.analysis.sameness import same_code
from lineage_assets.analysis.shapes import place_json, time_json
from lineage_assets.model.definition import Definition
from lineage_assets.model.document import FORMAT_VERSION, Json, column_json
from lineage_assets.model.graph import Graph, Version
from lineage_assets.model.names import ColumnRef, DatasetRef


@dataclass(frozen=True, slots=True)
class Event:
    at: datetime
    dataset: DatasetRef
    definition: Definition
    differences: tuple[Difference, ...]
    run_id: str | None = None
    commit: str | None = None

    def to_dict(self) -> Json:
        return {
            "at": time_json(self.at),
            "dataset": self.dataset.name,
            "namespace": self.dataset.namespace,
            "job": self.definition.job,
            "source": self.definition.source,
            "run_id": self.run_id,
            "commit": self.commit,
            "place": place_json(self.definition.file, self.definition.line),
            "changes": [difference.to_dict() for difference in self.differences],
        }


@dataclass(frozen=True)
class History:
    subject: ColumnRef
    events: tuple[Event, ...]
    """Newest first."""

    def to_dict(self) -> Json:
        return {
            "format_version": FORMAT_VERSION,
            "subject": column_json(self.subject),
            "versions": [event.to_dict() for event in self.events],
        }


def history(
    graph: Graph, subject: ColumnRef, upstream: bool | None = None, since: datetime | None = None
) -> History:
    """With `upstream`, the default for a column, also the changes to all that ever fed the subject."""
    upstream = subject.column is not None if upstream is None else upstream
    versions: dict[DatasetRef, Sequence[Version]] = {}
    timelines: dict[DatasetRef, list[Event]] = {}
    wanted: dict[DatasetRef, set[str | None]] = {}
    pending = [subject]
    while pending:
        dataset, column, _ = pending.pop()
        key = column and column.lower()
        if key in wanted.setdefault(dataset, set()):
            continue
        wanted[dataset].add(key)
        if dataset not in versions:
            versions[dataset] = graph.versions(dataset)
            timelines[dataset] = list(_events(dataset, versions[dataset]))
        pending += (ColumnRef(dataset, name) for name in _former_names(timelines[dataset], key))
        if upstream:
            pending += _sources(versions[dataset], key, subject.column is None)
    events = [
        event
        for dataset, columns in wanted.items()
        for event in _about(
            timelines[dataset], None if subject.column is None else columns, dataset == subject.dataset
        )
        if since is None or event.at >= since
    ]
    return History(subject, tuple(sorted(events, key=lambda event: event.at, reverse=True)))


def _former_names(events: Sequence[Event], column: str | None) -> list[str]:
    changes = (difference for event in events for difference in event.differences)
    return [d.previous for d in changes if d.previous and d.column and d.column.lower() == column]


def _sources(versions: Sequence[Version], column: str | None, whole: bool) -> set[ColumnRef]:
    found: set[ColumnRef] = set()
    for version in versions:
        found.update(map(ColumnRef, version.definition.inputs))
        if not whole:
            edges = version.definition.edges
            found.update(e.source for e in edges if e.column is None or e.column.lower() == column)
    return found


def _about(events: Sequence[Event], columns: set[str | None] | None, is_subject: bool) -> Iterator[Event]:
    """The events with only their differences that bear on these columns. None stands for all."""
    for event in events:
        found: list[Difference] = []
        for difference in event.differences:
            if difference.kind is Kind.NEW:
                found += _first_seen(event.definition, columns, difference) if is_subject else ()
            elif columns is None:
                found.append(difference)
            elif difference.column is None:
                found += [difference] if difference.kind is not Kind.REORDERED else []
            elif columns & {difference.column.lower(), (difference.old_name or "").lower()}:
                found.append(difference)
        if found:
            yield Event(event.at, event.dataset, event.definition, tuple(found), event.run_id, event.commit)


def _first_seen(
    definition: Definition, columns: set[str | None] | None, whole: Difference
) -> list[Difference]:
    if columns is None or not definition.columns:
        return [whole]
    return [
        Difference(Kind.NEW, whole.summary, column.name, after=column.logic.steps, line=column.line)
        for column in definition.columns
        if column.name.lower() in columns
    ]


def _events(dataset: DatasetRef, versions: Sequence[Version]) -> Iterator[Event]:
    jobs: dict[str | None, list[Version]] = {}
    for version in versions:
        jobs.setdefault(version.definition.job, []).append(version)
    for series in jobs.values():
        for last, version, following in zip([None, *series], series, [*series[1:], None], strict=False):
            definition = version.definition
            if found := _since(last, version):
                yield Event(version.since, dataset, definition, tuple(found), version.run_id, version.commit)
            if version.until and (following is None or following.since > version.until):
                gone = Difference(Kind.REMOVED, f"{definition.job or 'its job'} no longer writes it")
                yield Event(version.until, dataset, definition, (gone,))


def _since(last: Version | None, version: Version) -> list[Difference]:
    if last is None:
        return [Difference(Kind.NEW, "first recorded")]
    before, after = last.definition, version.definition
    found = differences(before, after)
    if not same_code(before, after):
        found += hidden_edits(before, after)
    if last.until and last.until < version.since:
        found.insert(0, Difference(Kind.NEW, "written again"))
    return found
