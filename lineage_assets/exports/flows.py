"""Edges and gaps with all that a format says of them, and in words for a format that has only text."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from lineage_assets.model.definition import Definition, Edge, EdgeKind, Gap, Origin
from lineage_assets.model.names import DatasetRef

INFERRED = "Inferred, not confirmed"


class Flow(NamedTuple):
    """One entry of `edges` in our JSON."""

    edge: Edge
    definition: Definition
    logic: str

    @property
    def origin(self) -> Origin:
        return Origin.INFERRED if self.edge.inferred else self.definition.basis.origin

    @property
    def is_inferred(self) -> bool:
        return self.origin is Origin.INFERRED

    @property
    def how(self) -> str:
        """`DIRECT AGGREGATION, masking: SUM(fee)`"""
        edge = self.edge
        words = f"{edge.subtype.type} {edge.subtype.value}{', masking' * edge.masking}"
        words += f" of {'.'.join(edge.source.path)}" if edge.source.path else ""
        words += f" into {'.'.join(edge.path)}" if edge.path else ""
        words += f": {self.logic}" if self.logic else ""
        return f"{INFERRED}. {words}" if self.is_inferred else words

    @property
    def sentence(self) -> str:
        job = f" by {self.definition.job}" if self.definition.job else ""
        return f"From {self.edge.source}{job}. {self.how}"


def flows(definitions: Iterable[Definition]) -> Iterator[Flow]:
    for definition in definitions:
        logic = {column.name: "; ".join(s.code for s in column.logic.steps) for column in definition.columns}
        steps = definition.rows.steps
        clauses = {
            clause: "; ".join(step.code for step in steps if step.clause is clause)
            for clause in {step.clause for step in steps}
        }
        for edge in definition.edges:
            if edge.implied:
                continue
            if edge.subtype.kind is EdgeKind.ROWS:
                yield Flow(edge, definition, clauses.get(edge.subtype, ""))
            else:
                yield Flow(edge, definition, logic.get(edge.column, "") if edge.column else "")


def flows_by_column(definitions: Iterable[Definition]) -> dict[str | None, list[Flow]]:
    """Under None are the row edges and the table-level hops."""
    found = defaultdict(list)
    for flow in flows(definitions):
        found[flow.edge.column].append(flow)
    return dict(found)


def flows_by_input(definitions: Iterable[Definition]) -> dict[DatasetRef, list[Flow]]:
    """Every input is there, though it may have no edge."""
    found: dict[DatasetRef, list[Flow]] = {}
    for definition in definitions:
        found.update({ref: [] for ref in definition.inputs if ref not in found})
        for flow in flows([definition]):
            found[flow.edge.source.dataset].append(flow)
    return found


def gap_sentence(gap: Gap, definition: Definition) -> str:
    place = ":".join(str(part) for part in (definition.file, gap.line) if part) if definition.file else ""
    covered = f" in {gap.column}" if gap.column else ""
    return f"Lineage gap{covered} ({gap.kind}): {gap.message}{f' [{place}]' if place else ''}"


def gaps_by_column(definitions: Iterable[Definition]) -> dict[str | None, list[str]]:
    found = defaultdict(list)
    for definition in definitions:
        for gap in definition.gaps:
            found[gap.column].append(gap_sentence(gap, definition))
    return dict(found)


def gap_sentences(definitions: Iterable[Definition]) -> list[str]:
    return [gap_sentence(gap, definition) for definition in definitions for gap in definition.gaps]
