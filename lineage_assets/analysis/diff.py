"""How the graph, or one dataset or column of it, differs between two moments."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from difflib import unified_diff

from lineage_assets.analysis.changes import Kind
from lineage_assets.analysis.comparison import Comparison, Edit
from lineage_assets.analysis.history import history
from lineage_assets.analysis.reshape import Consumer
from lineage_assets.analysis.shapes import time_json
from lineage_assets.model.document import FORMAT_VERSION, Json, column_json
from lineage_assets.model.errors import LineageError
from lineage_assets.model.graph import Graph, Version
from lineage_assets.model.lineage import Lineage
from lineage_assets.model.memory_graph import MemoryGraph
from lineage_assets.model.names import ColumnRef, DatasetRef


@dataclass(frozen=True)
class Diff:
    subject: ColumnRef | None
    since: datetime
    edits: tuple[Edit, ...]
    patches: Mapping[DatasetRef, str]
    """The code's changed lines, as a unified diff."""

    def to_dict(self) -> Json:
        return {
            "format_version": FORMAT_VERSION,
            "subject": self.subject and column_json(self.subject),
            "since": time_json(self.since),
            "changes": [edit.to_dict() for edit in self.edits],
            "patches": [{**column_json(ColumnRef(ref)), "patch": text} for ref, text in self.patches.items()],
        }


def before_last_change(graph: Graph, subject: ColumnRef | None) -> datetime:
    if subject is None:
        raise LineageError(
            "Give a name to see its last change, or a time to start from, such as --since yesterday."
        )
    events = history(graph, subject, upstream=False).events
    if not events:
        raise LineageError(f"No job that writes {subject} is recorded, so it has no versions to compare.")
    return events[0].at - timedelta(microseconds=1)


def diff(before: Graph, after: Graph, since: datetime, subject: ColumnRef | None = None) -> Diff:
    """`before` is the graph as it was at `since`."""
    versions = after.versions
    if subject is not None:
        before, after = _only(before, subject.dataset), _only(after, subject.dataset)
    comparison = Comparison(before, after)
    retold = {pair.name for pair in comparison.pairs() if _is_only_retold(pair, versions, since)}
    edits = tuple(
        edit
        for edit in comparison.edits()
        if edit.dataset not in retold and (subject is None or _bears_on(edit, subject))
    )
    changed = {edit.dataset for edit in edits}
    patches: dict[DatasetRef, str] = {}
    for pair in comparison.pairs():
        if pair.before and pair.edited and pair.name in changed:
            old, new = pair.before.code.splitlines(), pair.after.code.splitlines()
            lines = unified_diff(old, new, "before", "after", n=2, lineterm="")
            patches[pair.name] = patches.get(pair.name, "") + "".join(f"{line}\n" for line in lines)
    return Diff(subject, since, edits, {ref: text for ref, text in patches.items() if text})


def _is_only_retold(
    pair: Consumer, versions: Callable[[DatasetRef], Sequence[Version]], since: datetime
) -> bool:
    """Another source or variant has come to describe the same version."""
    old, new = pair.before, pair.after
    if old is None or not pair.differences or (old.variant, old.source) == (new.variant, new.source):
        return False
    return all(version.since <= since for version in versions(pair.name))


def _only(graph: Graph, ref: DatasetRef) -> Graph:
    refs = [graph.resolve(ref)]
    return MemoryGraph.of(Lineage(tuple(graph.writers(refs)), tuple(graph.datasets(refs).values())))


def _bears_on(edit: Edit, subject: ColumnRef) -> bool:
    difference = edit.difference
    if edit.dataset != subject.dataset or subject.column is None:
        return edit.dataset == subject.dataset
    if difference.column is None:
        return difference.kind is not Kind.REORDERED
    return subject.column.lower() in (difference.column.lower(), (difference.old_name or "").lower())
