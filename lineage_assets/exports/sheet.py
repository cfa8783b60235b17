"""CSV: a row for each edge, each gap, and each input that has no edge."""

import csv
import re
from collections.abc import Iterator, Sequence
from typing import IO

from lineage_assets.exports.contents import Exported, inputs_without_edges
from lineage_assets.exports.flows import flows
from lineage_assets.model.definition import Definition
from lineage_assets.model.names import ColumnRef, DatasetRef

_HEADER = (
    "record source_namespace source_dataset source_column target_namespace target_dataset target_column "
    "type subtype masking origin logic job file line gap_kind gap_message"
).split()
_START = r"[=+\-@\uff1d\uff0b\uff0d\uff20]"
# A spreadsheet set to another separator starts a new cell after a semicolon, a tab or a line's end.
_FORMULA = re.compile(
    rf"^(?=[\t\r\n]|[\s\"\ufeff]*+{_START})|[;\t\r\n](?=(?:[^\S\t\r\n]|[\"\ufeff])*+{_START})"
)


def cell(text: str) -> str:
    """With an apostrophe before whatever a spreadsheet would take for a formula."""
    return _FORMULA.sub(lambda found: f"{found[0]}'", text.replace("\0", "\ufffd"))


def write_csv(graph: Exported, out: IO[str]) -> None:
    writer = csv.writer(out, lineterminator="\r\n")
    writer.writerow(_HEADER)
    for definition in graph.definitions():
        writer.writerows([cell(str(value)) if value else "" for value in row] for row in _rows(definition))


def _rows(definition: Definition) -> Iterator[Sequence[object]]:
    target, job, file = definition.dataset or DatasetRef(""), definition.job, definition.file
    for flow in flows([definition]):
        edge = flow.edge
        ends = *_end(edge.source), *_end(ColumnRef(target, edge.column, edge.path))
        how = edge.subtype.type, edge.subtype.value, str(edge.masking).lower(), flow.origin.value, flow.logic
        yield "edge", *ends, *how, job, file, edge.line, "", ""
    how = "", "", "", definition.basis.origin.value, ""
    for source in inputs_without_edges(definition):
        yield "input", *_end(ColumnRef(source)), *_end(ColumnRef(target)), *how, job, file, "", "", ""
    for gap in definition.gaps:
        covered = _end(ColumnRef(target, gap.column))
        yield "gap", "", "", "", *covered, *how, job, file, gap.line, gap.kind.value, gap.message


def _end(ref: ColumnRef) -> tuple[str | None, str, str | None]:
    return ref.dataset.namespace, ref.dataset.name, ref.column and ".".join((ref.column, *ref.path))
