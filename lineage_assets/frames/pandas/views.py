"""Tables that share memory before pandas 3, where a write to the cells of one shows in the others."""

from typing import TYPE_CHECKING, cast

from lineage_assets.frames import relations
from lineage_assets.frames.python.values import Made, Value
from lineage_assets.frames.values import Frame
from lineage_assets.model.definition import GapKind
from lineage_assets.sql.flow.relation import Output, Relation
from lineage_assets.sql.flow.trace import COPY, Trace

if TYPE_CHECKING:
    from lineage_assets.frames.pandas.table import Table

_MESSAGE = (
    "Before pandas 3, this also changes the frames and columns that share its memory. "
    "Assign to the frame's column, or take a copy."
)


class Views:
    """A frame and what was taken from it with no copy. A column is shared until one of them replaces it."""

    def __init__(self) -> None:
        self._frames: list[Table] = []
        self._columns: dict[str, dict[str, list[Table]]] = {}
        """By name and fingerprint, so that a write does not go through each Series that was ever taken."""
        self._loose = False
        """A shared column may have been renamed, or put through a cast that changes nothing."""

    def add(self, table: "Table") -> None:
        table.views = self
        entries = table.state.relation.entries
        if len(entries) == 1 and isinstance(only := entries[0], Output) and table.is_column:
            self._columns.setdefault(only.name, {}).setdefault(only.trace.fingerprint, []).append(table)
        else:
            self._frames.append(table)

    def loosen(self, table: "Table") -> None:
        """Takes in a table that `copy=False` ties to these, with all that it shares its own memory with."""
        self._loose = True
        if table.views is not self:
            for each in table.views._tables() if table.views else [table]:
                self.add(each)

    def _tables(self) -> list["Table"]:
        columns = [each for named in self._columns.values() for alike in named.values() for each in alike]
        return [*self._frames, *columns]

    def written(self, table: "Table", before: Relation) -> None:
        tracer, after = table.run.tracer, table.state.relation
        olds = {output.name: output.trace for output in before.outputs}
        names = relations.names(after)
        if [run.whole for run in before.unlisted] != [run.whole for run in after.unlisted]:
            names = list(dict.fromkeys([*names, *self._columns]))
            for frame in self._frames:
                if frame is not table and frame.state.relation.unlisted:
                    frame.touch(tracer.gap(GapKind.OPAQUE_CODE, _MESSAGE, before.values))
        news = {output.name: output.trace for output in after.outputs}
        for name in names:
            old = olds.get(name) or (relations.find(tracer, before, name) if before.unlisted else None)
            new = news.get(name) or relations.find(tracer, after, name)
            if old and new and old.fingerprint != new.fingerprint:
                others = [*self._frames, *self._columns.get(name, {}).get(old.fingerprint, ())]
                others = self._tables() if self._loose else others
                table.run.machine.budget.spend(len(others) // 10)
                for other in others:
                    if other is not table and other is not table.stored_in:
                        for shared in _like(other, name, old) if self._loose else [name]:
                            _show(other, shared, None if self._loose else old, new)


def lend(frame: "Table", row: "Table") -> "Table":
    """A write to the row may reach its frame. A write to the frame is not taken to reach the row."""
    if frame.views is None:
        Views().add(frame)
    row.views = frame.views
    return row


def uncopied(result: Value, made: Made, *subjects: "Table") -> Value:
    """With `copy=False`, a table shares the memory of those that it was made from."""
    if made.kwargs.get("copy") is False and isinstance(result, Frame) and hasattr(result, "views"):
        views = Views()
        for each in (result, *subjects, *result.run.data_in([made.args, made.kwargs])):
            if hasattr(each, "views"):
                views.loosen(cast("Table", each))
    return result


def _like(table: "Table", name: str, old: Trace) -> list[str]:
    outputs = table.state.relation.outputs
    return list(dict.fromkeys([name, *(o.name for o in outputs if o.trace.fingerprint == old.fingerprint)]))


def _show(table: "Table", name: str, old: Trace | None, new: Trace) -> None:
    tracer, sheet = table.run.tracer, table.state
    own = relations.find(tracer, sheet.relation, name)
    if own and (old is None or own.fingerprint == old.fingerprint):
        gap = tracer.gap(GapKind.OPAQUE_CODE, _MESSAGE, [own], [(COPY, own), (COPY, new)])
        table.become(sheet.on(relations.with_columns(sheet.relation, [Output(name, gap)])))
