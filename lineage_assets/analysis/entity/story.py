"""Why there are several versions of a record: where each began, what merged them, and whose fields won."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import StrEnum
from typing import NamedTuple

from lineage_assets.analysis.entity.steps import Fate, Making, Makings, cell, same
from lineage_assets.analysis.entity.upstream import Record, Walk
from lineage_assets.analysis.notes import Note, dataset_json, notes_json
from lineage_assets.analysis.shapes import place_json
from lineage_assets.model.definition import Subtype
from lineage_assets.model.document import FORMAT_VERSION, Json, column_json
from lineage_assets.model.graph import Graph
from lineage_assets.model.names import ColumnRef, DatasetRef
from lineage_assets.model.rows import Rows


class How(StrEnum):
    COPIED = "copied"
    CHOSEN = "chosen"
    AGREED = "agreed"
    """Several records hold the value that won."""
    COMPUTED = "computed"
    EMPTY = "empty"
    UNKNOWN = "unknown"


class Giving(NamedTuple):
    """How a field got its value, at the nearest step that did more than copy it."""

    how: How
    rule: tuple[str, ...] = ()
    givers: tuple[tuple[Record, str], ...] = ()
    """The furthest records that were found, each with its column."""


class Merge(NamedTuple):
    dataset: DatasetRef
    making: Making
    records: int
    rules: tuple[str, ...]


@dataclass(frozen=True)
class Story:
    subject: ColumnRef
    key: str
    first: Sequence[Record]
    records: Sequence[Record]
    merges: Sequence[Merge]
    fields: Sequence[tuple[Record, str, Giving]]
    notes: Sequence[Note]

    def to_dict(self) -> Json:
        return {
            "format_version": FORMAT_VERSION,
            "subject": column_json(self.subject),
            "key": self.key,
            "records": [_record_json(record) for record in self.records],
            "merges": [
                {
                    **dataset_json(merge.dataset),
                    "job": merge.making.definition.job,
                    "place": place_json(merge.making.definition.file, merge.making.definition.line),
                    "records": merge.records,
                    "rules": list(merge.rules),
                }
                for merge in self.merges
            ],
            "fields": [
                {
                    "record": record.id,
                    "column": column,
                    "value": record.values[column],
                    "how": how.value,
                    "rule": list(rule),
                    "givers": [{"record": r.id, "dataset": r.dataset.name, "column": c} for r, c in givers],
                }
                for record, column, (how, rule, givers) in self.fields
            ],
            **notes_json(self.notes),
        }


def _record_json(record: Record) -> Json:
    return {
        "id": record.id,
        **dataset_json(record.dataset),
        "values": dict(record.values),
        "began": record.began,
        "parents": [{"record": p.record.id, "how": p.how, "certain": p.certain} for p in record.parents],
    }


def story(graph: Graph, rows: Rows, subject: ColumnRef, key: str, notes: Sequence[Note] = ()) -> Story:
    walk = Walk(Makings(graph), rows)
    first, givings = walk.run(subject, key), _Givings()
    fields = [(record, column, givings.of(record, column)) for record in first for column in record.values]
    doubts = [
        Note(
            "Some of its records are only candidates: they match, but may not have been used.",
            p.record.dataset,
        )
        for record in walk.records
        for p in record.parents
        if not p.certain
    ]
    merges = list(_merges(walk.records))
    return Story(subject, key, first, walk.records, merges, fields, [*notes, *walk.notes, *doubts])


def _merges(records: Sequence[Record]) -> Iterator[Merge]:
    merged: dict[tuple[DatasetRef, Making], set[Record]] = {}
    keys: dict[DatasetRef, str | None] = {}
    for record in records:
        for making in dict.fromkeys(parent.making for parent in record.parents):
            if len(parents := {p.record for p in record.parents if p.making is making}) > 1:
                merged.setdefault((record.dataset, making), set()).update(parents)
                keys.setdefault(record.dataset, record.key)
    for (dataset, making), parents in merged.items():
        shaping = [step.code for step in making.definition.rows.steps if step.clause is not Subtype.SORT]
        yield Merge(dataset, making, len(parents), (*shaping, *making.rule(keys[dataset] or "")))


class _Givings:
    def __init__(self) -> None:
        self._known: dict[tuple[Record, str], Giving] = {}

    def of(self, record: Record, column: str) -> Giving:
        if (record, column) not in self._known:
            self._known[record, column] = Giving(How.UNKNOWN)  # What a cycle finds.
            self._known[record, column] = self._worked_out(record, column)
        return self._known[record, column]

    def _worked_out(self, record: Record, column: str) -> Giving:
        value = cell(record.values, column)
        if value is None:
            return Giving(How.EMPTY)
        if not record.parents:
            return Giving(How.COPIED if record.began else How.UNKNOWN, (), ((record, column),))
        makings = list(dict.fromkeys(parent.making for parent in record.parents))
        rule = tuple(code for making in makings for code in making.rule(column))
        offers = [
            (parent.record, carry)
            for parent in record.parents
            for carry in parent.making.into(column)
            if carry.dataset == parent.record.dataset
        ]
        held = [(r, c) for r, c in offers if same(cell(r.values, c.source), value, c.loose)]
        computes = any(carry.fate is Fate.COMPUTED for _, carry in offers)
        used = offers if computes or not held else held
        behind = [self.of(parent, carry.source) for parent, carry in used]
        givers = tuple(dict.fromkeys(giver for giving in behind for giver in giving.givers))
        if computes or (rule and not any(making.into(column) for making in makings)):
            return Giving(How.COMPUTED, rule, givers)
        if not held:
            return Giving(How.UNKNOWN, rule)
        if len(offers) == 1:
            return behind[0]
        return Giving(How.CHOSEN if len(held) == 1 else How.AGREED, rule, givers)
