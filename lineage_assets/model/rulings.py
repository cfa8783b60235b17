"""What a person's decisions do to inferred lineage.

A guess is known by an id that covers the job's code, so a decision lapses when that code changes.
"""

from collections import Counter
from collections.abc import Mapping
from dataclasses import replace

from lineage_assets.model.definition import Basis, Definition, Edge, Gap, GapKind
from lineage_assets.model.names import ColumnRef, DatasetRef
from lineage_assets.model.source import digest_of

Verdicts = Mapping[str, bool]
"""Whether each id was accepted."""


def review_id(*parts: object) -> str:
    return digest_of(*parts)[:10]


def guesses(definition: Definition) -> dict[Edge, str]:
    """Its inferred edges, with their ids."""
    edges = [edge for edge in definition.edges if edge.inferred or definition.basis is Basis.INFERRED]
    if not edges or definition.dataset is None:
        return {}
    names = _names(definition, definition.dataset)
    subject = digest_of(names[definition.dataset], definition.code.split())

    def id_of(edge: Edge) -> str:
        columns = [(name or "").lower() for name in (edge.source.column, edge.column)]
        paths = edge.source.path, edge.path
        return review_id(subject, names[edge.source.dataset], columns, paths, edge.subtype.value)

    return {edge: id_of(edge) for edge in edges}


def whole_id(definition: Definition, verdicts: Verdicts) -> str | None:
    """The id of the claim that the accepted guesses are all that the job does, once that can be asked."""
    ids = sorted(set(guesses(definition).values()))
    unsure = definition.basis is Basis.INFERRED or any(_is_whole(gap) for gap in definition.gaps)
    if unsure and all(id_ in verdicts for id_ in ids) and any(verdicts[id_] for id_ in ids):
        return review_id("whole", [id_ for id_ in ids if verdicts[id_]])
    return None


def ruled(definition: Definition, verdicts: Verdicts) -> Definition:
    """An accepted guess is as good as declared, and a rejected one is gone. Takes a reconciled definition."""
    ids = guesses(definition) if verdicts else {}
    if verdicts.keys().isdisjoint(ids.values()):
        return definition
    accepted = [edge for edge, id_ in ids.items() if verdicts.get(id_)]
    rejected = [edge for edge, id_ in ids.items() if verdicts.get(id_) is False]
    edges = [
        replace(edge, inferred=ids[edge] not in verdicts) if edge in ids else edge
        for edge in definition.edges
        if edge not in ids or verdicts.get(ids[edge], True)
    ]
    reads = {*definition.reads, *(edge.source for edge in accepted if edge.source.column)}
    if definition.basis is Basis.INFERRED:
        reads -= {edge.source for edge in rejected} - {edge.source for edge in edges}
    return replace(
        definition,
        edges=tuple(edges),
        reads=tuple(sorted(reads, key=lambda read: read.sort_key)),
        gaps=_gaps(definition, edges, accepted, rejected, verdicts.get(whole_id(definition, verdicts) or "")),
        basis=Basis.DECLARED if accepted and definition.basis is Basis.INFERRED else definition.basis,
    )


def doubted(definition: Definition) -> Definition:
    """With a gap for each guess that is still open, so that no check passes on the strength of one."""
    first: dict[str | None, tuple[Edge, str]] = {}
    for edge, id_ in guesses(definition).items():
        first.setdefault(None if definition.basis is Basis.INFERRED else edge.column, (edge, id_))
    gaps = [
        Gap(
            GapKind.OPAQUE_CODE,
            f"its use of {ColumnRef(edge.source.dataset, edge.source.column)} is inferred, and counts only "
            f"once a person accepts it: `lineage review accept {id_}`",
            column,
            edge.line,
            definition.inputs,
        )
        for column, (edge, id_) in first.items()
    ]
    return replace(definition, gaps=(*definition.gaps, *gaps)) if gaps else definition


def _gaps(
    definition: Definition, edges: list[Edge], accepted: list[Edge], rejected: list[Edge], whole: bool | None
) -> tuple[Gap, ...]:
    settled = {edge.column for edge in accepted} - {edge.column for edge in edges if edge.inferred} - {None}
    gaps = [g for g in definition.gaps if g.invalid or not (whole if _is_whole(g) else g.column in settled)]
    # A column with no edge and no gap would pass for a constant.
    bare = {edge.column for edge in rejected} - {e.column for e in edges} - {g.column for g in gaps}
    message = "what was inferred for it was rejected; declare its lineage"
    gaps += [
        Gap(GapKind.OPAQUE_CODE, message, name, sources=definition.inputs)
        for name in sorted(filter(None, bare))
    ]
    if definition.basis is Basis.INFERRED and accepted and not whole and not any(map(_is_whole, gaps)):
        message = "the accepted edges may not be all that it does; see `lineage review`"
        gaps.append(Gap(GapKind.OPAQUE_CODE, message, sources=definition.inputs))
    return tuple(gaps)


def _is_whole(gap: Gap) -> bool:
    return gap.column is None and not gap.invalid


def _names(definition: Definition, dataset: DatasetRef) -> dict[DatasetRef, str]:
    """A scan and a check may complete one name differently, so where the code pins it, its end will do."""
    refs = {dataset, *definition.inputs}
    ends = {ref: ref.name.lower().rpartition(".")[2] for ref in refs}
    counts = Counter(ends.values())
    return {
        ref: end if definition.code and counts[end] == 1 else ref.name.lower() for ref, end in ends.items()
    }
