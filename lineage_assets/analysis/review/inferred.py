"""Lineage that was guessed, and waits for a person."""

from collections.abc import Collection, Iterator

from lineage_assets.analysis.review.item import Evidence, Item, Kind
from lineage_assets.analysis.review.survey import Survey, at_most, by, listed, quoted
from lineage_assets.model.aliases import last_part
from lineage_assets.model.definition import Definition, Edge
from lineage_assets.model.findings import Finding
from lineage_assets.model.graph import Graph
from lineage_assets.model.names import ColumnRef, DatasetRef
from lineage_assets.model.rulings import Verdicts, guesses, whole_id

_INFERRED = "Inferred: "


def inferred_items(survey: Survey, verdicts: Verdicts) -> Iterator[Item]:
    proofs = {_flow(one.source, one.target): one for one in reversed(survey.findings) if one.source}
    own = {(_flow(one.source, one.target), one.file): one for one in reversed(survey.findings) if one.source}
    for definition in survey.graph.definitions():
        if definition.dataset and (ids := guesses(definition)):
            for edge, edge_id in ids.items():
                flow = _flow(edge.source, ColumnRef(definition.dataset, edge.column))
                proof = own.get((flow, definition.file or "")) or proofs.get(flow)
                yield _edge(survey, definition, definition.dataset, edge, edge_id, proof)
            if id_ := whole_id(definition, verdicts):
                accepted = [edge for edge in ids if verdicts[ids[edge]]]
                yield _job(definition, definition.dataset, accepted, id_)


def said_of(edge: Edge, dataset: DatasetRef) -> str:
    target = ColumnRef(dataset, edge.column, edge.path)
    return f"{edge.source} -> {target} ({edge.subtype.lower().replace('_', ' ')})"


def not_in(graph: Graph, summaries: Collection[str], after: Collection[DatasetRef]) -> list[str]:
    """Of these summaries of edges, those that start at one of the datasets and that the graph lacks."""
    names = {last_part(ref.name) for ref in after}
    edges = (summary.removeprefix(_INFERRED) for summary in summaries)
    if not (near := [edge for edge in edges if names.intersection(_ends(edge)[0])]):
        return []
    writers = graph.definitions()
    held = [_ends(said_of(edge, one.dataset)) for one in writers if one.dataset for edge in one.edges]
    return [edge for edge in near if _ends(edge) not in held]


def _ends(said: str) -> list[list[str]]:
    """A scan and a check may complete a name differently, so only its last two parts count."""
    return [side.lower().split(".")[-2:] for side in said.rsplit(" (", 1)[0].split(" -> ")]


def steps_of(definition: Definition, edge: Edge) -> list[Evidence]:
    logic = next((c.logic for c in definition.columns if c.name == edge.column), None)
    steps = logic.steps if logic else [step for step in definition.rows.steps if step.clause == edge.subtype]
    return [Evidence(" ".join(step.code.split()), definition.file, step.line) for step in steps]


def _flow(source: ColumnRef, target: ColumnRef) -> tuple[object, ...]:
    return source.dataset, (source.column or "").lower(), target.dataset, (target.column or "").lower()


def _edge(
    survey: Survey, definition: Definition, dataset: DatasetRef, edge: Edge, id_: str, proof: Finding | None
) -> Item:
    source = edge.source
    who = f"{definition.source or 'a source'} inferred it for {by(definition)}"
    gaps = {gap.message: gap for gap in definition.gaps if gap.column in (None, edge.column)}.values()
    evidence = [
        *(quoted(proof) if proof else [Evidence(who, definition.file, edge.line or definition.line)]),
        *steps_of(definition, edge)[-2:],
        *at_most([Evidence(f"not traced: {gap.message}", definition.file, gap.line) for gap in gaps], 2),
    ]
    closes = ", and closes its column's gap" if any(gap.column for gap in gaps) else ""
    suggestion = f"Accept if the code does this: it then counts as declared{closes}. Reject to remove it."
    if source.column and survey.datasets[source.dataset].complete:
        has = source.column.lower() in survey.columns(source.dataset)
        evidence.append(Evidence(f"{source.dataset.name} has {'a' if has else 'no'} column {source.column}"))
        suggestion = suggestion if has else "Reject, since its source does not exist."
    summary = _INFERRED + said_of(edge, dataset)
    return Item(id_, Kind.INFERRED_EDGE, summary, tuple(evidence), suggestion, (dataset, source.dataset))


def _job(definition: Definition, dataset: DatasetRef, accepted: list[Edge], id_: str) -> Item:
    gaps = [gap for gap in definition.gaps if gap.column is None]
    return Item(
        id_,
        Kind.INFERRED_JOB,
        f"The accepted edges may be all that {by(definition)} does to {dataset.name}",
        (
            Evidence(f"accepted: {listed([said_of(edge, dataset) for edge in accepted])}"),
            *(Evidence(f"not traced: {gap.message}", definition.file, gap.line) for gap in gaps),
        ),
        "Accept only if it reads nothing else. That closes its gap, so a check will trust these edges.",
        (dataset,),
    )
