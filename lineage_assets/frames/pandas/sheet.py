"""What a DataFrame or a Series holds at one moment: a relation, with an index and an order."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Self

from lineage_assets.frames import relations
from lineage_assets.frames.python.values import Value, has_hole
from lineage_assets.frames.tracer import Tracer, counted
from lineage_assets.model.definition import GapKind
from lineage_assets.sql.flow.relation import Entry, Output, Relation, Unlisted
from lineage_assets.sql.flow.trace import COMPUTED, CONDITIONAL, COPY, WINDOW, Trace, derive, either


class UnfollowedError(Exception):
    """This use of a method is not one that is understood. The call becomes a gap."""


class Label(str):
    """The name of a column whose label is a number or a tuple."""

    key: Value

    @classmethod
    def of(cls, key: Value) -> Self:
        made = cls(key)
        made.key = key
        return made


class Alike(set[str]):
    """As the `seen` of an unlisted run, it says that all the run's columns have the same lineage."""


def is_label(key: Value) -> bool:
    if isinstance(key, tuple):
        return all(map(is_label, key))
    return not has_hole(key) if isinstance(key, str) else isinstance(key, int | float)


def name_of(key: Value) -> str:
    if not is_label(key):
        raise UnfollowedError
    return key if isinstance(key, str) else Label.of(key)


def key_of(name: str) -> Value:
    return name.key if isinstance(name, Label) else name


@dataclass(slots=True)
class Sheet:
    relation: Relation
    index: tuple[Output, ...] = ()
    """Its levels; one with no name is called "". An array has none."""
    order: tuple[Trace, ...] = ()
    """The keys that it was last sorted by."""
    doubtful: frozenset[str] = frozenset()
    """The columns that it may not have."""

    @property
    def trace(self) -> Trace:
        """A Series' values."""
        entry = self.relation.entries[0]
        return entry.trace if isinstance(entry, Output) else entry.whole

    @property
    def labels(self) -> list[Trace]:
        return [level.trace for level in self.index]

    def on(self, relation: Relation) -> "Sheet":
        return Sheet(relation, self.index, self.order, self.doubtful)

    def holding(self, entries: Sequence[Entry]) -> "Sheet":
        return self.on(self.relation.with_entries(entries))

    def indexed(self, index: Sequence[Output]) -> "Sheet":
        return Sheet(self.relation, tuple(index), self.order, self.doubtful)

    def renumbered(self) -> "Sheet":
        position = counted("position", self.relation)
        position.inputs = [(WINDOW, key) for key in self.order]
        return self.indexed([Output("", position)])

    def fitted(self, trace: Trace, own: "Sheet") -> Trace:
        """A column of `own` among these rows. What decides which value meets which row steers it."""
        if own.relation.rows is not self.relation.rows:
            trace = relations.steered(trace, own.relation.rows, self.relation.rows)
        if own.index is self.index:
            return trace
        if own.index and self.index:
            keys = [] if set(own.labels) <= set(self.labels) else [*own.labels, *self.labels]
        else:
            keys = [] if own.order == self.order else [*own.order, *self.order]
        if not keys:
            return trace
        return derive("aligned", [(COPY, trace), *((CONDITIONAL, key) for key in keys)])

    def by_position(self, width: int) -> list[Trace]:
        runs = self.relation.unlisted
        if len(runs) != 1 or not isinstance(runs[0].seen, Alike):
            return self.relation.by_position(width)
        values, at = self.relation.values, self.relation.entries.index(runs[0])
        return [*values[:at], *[runs[0].supply("", "")] * (width - len(values) + 1), *values[at + 1 :]]


def named_by_data(
    tracer: Tracer, trace: Trace, values: Sequence[Trace], admits: Callable[[str], bool] = lambda _: True
) -> Unlisted:
    """Columns that all have this lineage, and whose names or number only the data settles."""
    message = "The data decides which columns this makes. Select them by name, or materialize the asset."
    whole = tracer.gap(GapKind.UNKNOWN_SCHEMA, message, [trace], [(COMPUTED, value) for value in values])
    shown = tracer.spot().step(trace)
    return Unlisted(lambda *_: shown, whole, frozenset(), Alike(), admits)


def setting(given: Value, default: Any) -> Any:
    """An option that decides what a method does, so it must be known."""
    if given is None:
        return default
    if not is_label(given):
        raise UnfollowedError
    return given


def common_index(sheets: Sequence[Sheet]) -> tuple[Output, ...]:
    first = sheets[0].index
    if all(sheet.index is first for sheet in sheets):
        return first
    levels = []
    for place in range(max(len(sheet.index) for sheet in sheets)):
        own = [sheet.index[place] for sheet in sheets if place < len(sheet.index)]
        names = {level.name for level in own}
        traces = list(dict.fromkeys(level.trace for level in own))
        levels.append(Output(own[0].name if len(names) == 1 else "", either(traces)))
    return tuple(levels)
