"""Tables that share memory before pandas 3, where a write to the cells of one shows in the others."""

from typing import TYPE_CHECKING

from lineage_assets.frames import relations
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

    def add(self, table: "Table") -> None:
        table.views = self
        entries = table.state.relation.entries
        if len(entries) == 1 and isinstance(only := entries[0], Output) and table.is_column:
            self._columns.setdefault(only.name, {}).setdefault(only.trace.fingerprint, []).append(table)
        else:
            self._frames.append(table)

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
                table.run.machine.budget.spend(len(others) // 10)
                for other in others:
                    if other is not table and other is not table.stored_in:
                        _show(other, name, old, new)


def _show(table: "Table", name: str, old: Trace, new: Trace) -> None:
    tracer, sheet = table.run.tracer, table.state
    own = relations.find(tracer, sheet.relation, name)
    if own and own.fingerprint == old.fingerprint:
        gap = tracer.gap(GapKind.OPAQUE_CODE, _MESSAGE, [own], [(COPY, own), (COPY, new)])
        table.become(sheet.on(relations.with_columns(sheet.relation, [Output(name, gap)])))
