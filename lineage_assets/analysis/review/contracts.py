"""Contracts that say something else than the code does."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from lineage_assets.analysis.review.item import Evidence, Item, Kind
from lineage_assets.analysis.review.survey import Survey, by, listed
from lineage_assets.analysis.spread import is_table_level
from lineage_assets.model.canonical import Spelling, renamed, respelled, written_columns
from lineage_assets.model.definition import Basis, Definition, Edge, EdgeKind
from lineage_assets.model.memory_graph import MemoryGraph
from lineage_assets.model.names import ColumnRef, DatasetRef
from lineage_assets.model.report import Alias, Claim, Statement
from lineage_assets.model.rulings import review_id

_SUGGESTION = "The code is what runs: correct the contract, or the code if the contract is what was agreed."


def contract_items(survey: Survey) -> Iterator[Item]:
    """A contract may skip the steps in between, so it agrees if its source is anywhere upstream."""
    contracts = [c.statement for c in survey.claims if _basis(c) is Basis.CONTRACT]
    if not contracts:
        return
    code = code_alone(survey)
    spellings = {ref: Spelling(f.name for f in dataset.fields) for ref, dataset in survey.datasets.items()}
    promised: defaultdict[tuple[ColumnRef, str | None], list[Edge]] = defaultdict(list)
    for said in (said for said in contracts if isinstance(said, Definition)):
        contract = respelled(renamed(said, survey.graph.resolve), spellings)
        for edge in contract.edges:
            if contract.dataset and not edge.inferred:
                promised[ColumnRef(contract.dataset, edge.column), contract.file or contract.job].append(edge)
    for (target, file), edges in promised.items():
        writers = code.writers([target.dataset])
        if writers and (problem := _problem(survey, code, target, edges, writers)):
            yield _item(survey, target, file, edges, writers, problem)


def unused_by_code(survey: Survey, code: MemoryGraph, source: ColumnRef, target: ColumnRef) -> bool:
    """Whether code writes `target`, and surely takes nothing from `source` for it, by any number of steps."""
    writers = code.writers([target.dataset])
    if not writers or source.dataset == target.dataset:
        return False
    tables, is_open = _tables_upstream(survey, writers)
    if target.column is None or source.column is None:
        return source.dataset not in tables and not is_open
    reached, hidden = _upstream(survey, code, target)
    # Prose does not tell a value from a key that joins or filters, so that use agrees too.
    steers = any(_folded(e.source) == _folded(source) for w in writers for e in w.edges if e.column is None)
    return not (hidden or _folded(source) in reached or steers)


def _basis(claim: Claim[Statement]) -> Basis | None:
    return claim.statement.basis if isinstance(claim.statement, Definition) else None


def code_alone(survey: Survey) -> MemoryGraph:
    """With the names held as they are in the whole graph."""
    claims = [claim for claim in survey.claims if _basis(claim) not in (Basis.CONTRACT, Basis.INFERRED)]
    kept = [claim for claim in claims if not isinstance(claim.statement, Alias)]
    pins = [Alias(name, ref) for ref, dataset in survey.datasets.items() for name in (ref, *dataset.aliases)]
    return MemoryGraph([*kept, *(Claim(pin, "", "", survey.claims[0].since) for pin in pins)])


def _problem(
    survey: Survey, code: MemoryGraph, target: ColumnRef, edges: Sequence[Edge], writers: Sequence[Definition]
) -> str | None:
    """Nothing is claimed where a gap could hide the agreement."""
    wanted = {_folded(edge.source) for edge in edges}
    if target.column is None:
        tables, is_open = _tables_upstream(survey, writers)
        missing = sorted({survey.label(ref.dataset) for ref in wanted if ref.dataset not in tables})
        return f"the code does not read {listed(missing)}" if missing and not is_open else None
    column = target.column.lower()
    if any((gap.column or column).lower() == column for writer in writers for gap in writer.gaps):
        return None
    if column not in {name.lower() for writer in writers for name in written_columns(writer)}:
        loose = any(e.column is None and e.subtype.kind is EdgeKind.VALUE for w in writers for e in w.edges)
        return None if loose else "the code does not write it"
    return _difference(survey, code, wanted, _edges_into(writers, column))


def _difference(
    survey: Survey, code: MemoryGraph, wanted: set[ColumnRef], edges: Sequence[Edge]
) -> str | None:
    missing, extra, is_open = set(wanted), set(), False
    for edge in edges:
        reached, hidden = _upstream(survey, code, edge.source)
        met = wanted & (reached | {ColumnRef(ref.dataset) for ref in reached})
        missing -= met
        is_open |= hidden
        if not met and not hidden and edge.subtype.kind is EdgeKind.VALUE and edge.source.column:
            extra.add(edge.source)
    parts = [f"does not use {listed(sorted(map(str, missing)))}"] if missing and not is_open else []
    if extra:
        parts.append(f"{'uses' if missing else 'also uses'} {listed(sorted(map(str, extra)))}")
    return f"the code {', and '.join(parts)}" if parts else None


def _upstream(survey: Survey, code: MemoryGraph, start: ColumnRef) -> tuple[set[ColumnRef], bool]:
    """By the code where there is any, and else by other contracts. Also tells if part of it is hidden."""
    seen, waiting, hidden = {_folded(start)}, [start], False
    while waiting:
        ref = waiting.pop()
        graph = code if code.writers([ref.dataset]) else survey.graph
        hidden |= any(found.gap.column in (None, ref.column) for found in graph.gaps_in([ref.dataset]))
        hidden |= any(map(is_table_level, graph.links_into([ref, ColumnRef(ref.dataset)])))
        for link in graph.links_into([ref]) if ref.column else ():
            if _folded(link.edge.source) not in seen:
                seen.add(_folded(link.edge.source))
                waiting.append(link.edge.source)
    return seen, hidden


def _tables_upstream(survey: Survey, writers: Sequence[Definition]) -> tuple[set[DatasetRef], bool]:
    seen: set[DatasetRef] = set()
    level, hidden = writers, False
    own = {writer.dataset for writer in writers}
    while level:
        hidden |= any(not gap.sources for writer in level for gap in writer.gaps)
        fresh = {ref for writer in level for ref in writer.inputs} - seen
        seen |= fresh
        level = survey.graph.writers([ref for ref in fresh if ref not in own])
    return seen, hidden


def _edges_into(writers: Sequence[Definition], column: str) -> list[Edge]:
    return [edge for writer in writers for edge in writer.edges if (edge.column or "").lower() == column]


def _folded(ref: ColumnRef) -> ColumnRef:
    return ColumnRef(ref.dataset, ref.column and ref.column.lower())


def _item(
    survey: Survey,
    target: ColumnRef,
    file: str | None,
    edges: Sequence[Edge],
    writers: Sequence[Definition],
    problem: str,
) -> Item:
    sources = sorted({str(edge.source) for edge in edges})
    evidence = [Evidence(f"the contract gives {listed(sources)}", file, edges[0].line)]
    for writer in writers:
        own = _edges_into([writer], target.column.lower()) if target.column else writer.edges
        used = sorted({str(e.source if target.column else e.source.dataset.name) for e in own})
        line = min((edge.line for edge in own if edge.line), default=writer.line)
        evidence.append(Evidence(f"{by(writer)} gives {listed(used) or 'no input'}", writer.file, line))
    return Item(
        review_id(Kind.CONTRACT.value, survey.label(target.dataset).lower(), target.column, sources, problem),
        Kind.CONTRACT,
        f"The contract for {target} disagrees with the code: {problem}",
        tuple(evidence),
        _SUGGESTION,
        (target.dataset,),
    )
