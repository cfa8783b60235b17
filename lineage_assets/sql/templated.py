"""Columns whose names hold a template: `SELECT a AS total_{{ year }}`. They keep that text, and get a gap."""

from dataclasses import replace

from lineage_assets.model.dataset import Dataset
from lineage_assets.model.definition import Definition, Edge, Gap, GapKind
from lineage_assets.model.lineage import Lineage
from lineage_assets.model.names import ColumnRef
from lineage_assets.model.secrets import redact_code
from lineage_assets.sql.text.templates import Holes


def with_templates_named(lineage: Lineage, holes: Holes) -> Lineage:
    if not holes.has_any():
        return lineage
    names = _Names(holes)
    return replace(
        lineage,
        definitions=tuple(map(names.in_definition, lineage.definitions)),
        datasets=tuple(map(names.in_dataset, lineage.datasets)),
    )


class _Names:
    def __init__(self, holes: Holes) -> None:
        self._holes = holes

    def in_dataset(self, dataset: Dataset) -> Dataset:
        return replace(dataset, fields=tuple(replace(f, name=self._text(f.name)) for f in dataset.fields))

    def in_definition(self, definition: Definition) -> Definition:
        gaps = [replace(gap, column=gap.column and self._text(gap.column)) for gap in definition.gaps]
        doubted = {gap.column for gap in gaps if gap.kind is GapKind.DYNAMIC_SQL}
        return replace(
            definition,
            columns=tuple(replace(column, name=self._text(column.name)) for column in definition.columns),
            edges=tuple(map(self._edge, definition.edges)),
            reads=tuple(map(self._source, definition.reads)),
            gaps=(*gaps, *(gap for gap in self._gaps(definition) if gap.column not in doubted)),
        )

    def _gaps(self, definition: Definition) -> list[Gap]:
        """A template in a field's name, as in a JSON key, leaves the columns known."""
        places: list[tuple[str | None, str | None, int | None]] = [
            *((column.name, column.name, column.line) for column in definition.columns),
            *((edge.column, edge.source.column, edge.line) for edge in definition.edges),
        ]
        found: dict[str | None, Gap] = {}
        inputs = definition.inputs
        for column, name, line in places:
            if name and self._holes.named(name):
                message = f"The name {self._text(name)} is only complete when the code runs. Render it first."
                gap = Gap(GapKind.DYNAMIC_SQL, message, column and self._text(column), line, inputs)
                found.setdefault(column, gap)
        return list(found.values())

    def _edge(self, edge: Edge) -> Edge:
        column, path = edge.column and self._text(edge.column), tuple(map(self._text, edge.path))
        return replace(edge, source=self._source(edge.source), column=column, path=path)

    def _source(self, ref: ColumnRef) -> ColumnRef:
        return ColumnRef(ref.dataset, ref.column and self._text(ref.column), tuple(map(self._text, ref.path)))

    def _text(self, name: str) -> str:
        return redact_code(self._holes.restore(name)) if self._holes.named(name) else name
