"""Turns the proven flows into inferred definitions, where the parsers left room for them."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field

from lineage_assets.model.definition import Basis, Column, Definition, Edge, EdgeKind, Logic, Step
from lineage_assets.model.findings import Finding
from lineage_assets.model.names import ColumnRef, DatasetRef
from lineage_assets.sync.extraction.evidence import Checked
from lineage_assets.sync.extraction.known import Known
from lineage_assets.sync.extraction.passages import Passage, Why

_Guess = tuple[Edge, Finding]


@dataclass(slots=True)
class Guessed:
    definitions: list[Definition] = field(default_factory=list)
    findings: list[Finding] = field(default_factory=list)
    parsed: int = 0
    """The claims about what a parser has settled, which add no edge."""


def guessed(checked: Checked, passage: Passage, known: Known) -> Guessed:
    """A document's claim is kept even where a parser has the last word, for the review to compare the two."""
    result = Guessed(findings=[one for one in checked.findings if one.source is None])
    by_job: defaultdict[tuple[DatasetRef, str], list[_Guess]] = defaultdict(list)
    for finding in checked.findings:
        source, target = finding.source, finding.target
        if source is None or finding.subtype is None:
            continue
        job = _job(source, finding, passage, known)
        result.parsed += job is None
        if job or finding.in_document:
            result.findings.append(finding)
        if job:
            edge = Edge(source, target.column, finding.subtype, line=finding.line)
            by_job[target.dataset, job].append((edge, finding))
    result.definitions = [_definition(*key, guesses, passage) for key, guesses in by_job.items()]
    return result


def _job(source: ColumnRef, finding: Finding, passage: Passage, known: Known) -> str | None:
    """The job to which the flow is added, or None if a parser has settled it."""
    target = finding.target
    writers = [one for one in known.writers(target.dataset) if one.basis is not Basis.INFERRED]
    if passage.why is not Why.DOCUMENT:  # Code is a job of its own, whatever else writes the table.
        writers = [one for one in writers if (one.file or one.job) == passage.place]
    if not writers:
        before = [one for one in passage.gapped if (one.line or 0) <= (finding.line or 0)]
        nearest = max(before, key=lambda one: one.line or 0, default=next(iter(passage.gapped), None))
        return (nearest and nearest.job) or passage.place
    if any(_has(writer, source, target.column) for writer in writers):
        return None
    gapped = next((writer for writer in writers if _is_open(writer, target.column)), None)
    return (gapped.job or passage.place) if gapped else None


def _has(writer: Definition, source: ColumnRef, column: str | None) -> bool:
    if source.column is None and column is None:
        return any(edge.source.dataset == source.dataset for edge in writer.edges)
    wanted = source.dataset, _folded(source.column), _folded(column)
    return any(
        (e.source.dataset, _folded(e.source.column), _folded(e.column)) == wanted for e in writer.edges
    )


def _is_open(writer: Definition, column: str | None) -> bool:
    """Under a gap over the whole job, a column whose sources were parsed is still settled."""
    gaps = {_folded(gap.column) for gap in writer.gaps if not gap.invalid}
    is_traced = column is not None and any(_folded(edge.column) == _folded(column) for edge in writer.edges)
    return _folded(column) in gaps or (None in gaps and not is_traced)


def _definition(dataset: DatasetRef, job: str, guesses: Sequence[_Guess], passage: Passage) -> Definition:
    detailed = {edge.source.dataset for edge, _ in guesses if edge.column}
    edges: dict[object, Edge] = {}
    steps: defaultdict[str | None, dict[Step, None]] = defaultdict(dict)
    for edge, finding in guesses:
        is_rows = edge.subtype.kind is EdgeKind.ROWS
        if edge.column is None and not is_rows and edge.source.dataset in detailed:
            continue
        edges.setdefault((edge.source, edge.column, edge.subtype), edge)
        if finding.logic and (edge.column or is_rows):
            steps[edge.column][
                Step(finding.logic, finding.line, clause=edge.subtype if is_rows else None)
            ] = None
    names = dict.fromkeys(edge.column for edge in edges.values() if edge.column)
    quotations = "\n".join(dict.fromkeys(finding.quotation for _, finding in guesses))
    return Definition(
        dataset,
        job,
        columns=tuple(Column(name, Logic(tuple(steps[name]))) for name in names),
        edges=tuple(sorted(edges.values(), key=lambda edge: edge.sort_key)),
        rows=Logic(tuple(steps[None])),
        basis=Basis.INFERRED,
        code=quotations if passage.why is Why.DOCUMENT else passage.text,
        file=passage.place,
        line=min((finding.line for _, finding in guesses if finding.line), default=None),
    )


def _folded(name: str | None) -> str | None:
    return name and name.lower()
