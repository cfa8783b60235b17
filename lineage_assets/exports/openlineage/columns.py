"""The columnLineage facet."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

from lineage_assets.exports.flows import INFERRED
from lineage_assets.exports.openlineage.spec import Json, facet, identity, known
from lineage_assets.model.definition import Basis, Definition, Edge, EdgeKind, Logic, Subtype
from lineage_assets.model.names import ColumnRef
from lineage_assets.model.wording import clipped

_LONGEST_DESCRIPTION = 1000


def column_lineage(definitions: Sequence[Definition]) -> Json | None:
    """The facet for one job's definitions of one dataset, or None if no column is traced.

    The most trusted definition wins for each column. A constant has no input fields, and a
    column that could not be traced is left out, so that the two are never confused.
    """
    fields: Json = {}
    owners: dict[str, Basis] = {}
    edges: dict[str, list[tuple[Edge, str | None]]] = defaultdict(list)
    rows: list[tuple[Edge, str | None]] = []
    for definition in sorted(definitions, key=lambda each: list(Basis).index(each.basis)):
        for name, found in _traced_columns(definition).items():
            if owners.setdefault(name, definition.basis) is definition.basis:
                edges[name].extend(found)
        rows.extend(_row_edges(definition))
    for name, found in edges.items():
        fields[name] = {"inputFields": _input_fields(found), **_whole_inputs(found)}
    dataset = _input_fields(rows)
    if not fields and not dataset:
        return None
    return facet("ColumnLineageDatasetFacet", fields=fields, dataset=dataset or None)


def _traced_columns(definition: Definition) -> dict[str, list[tuple[Edge, str | None]]]:
    covered = {gap.column for gap in definition.gaps}
    logic = {column.name: _describe(column.logic) for column in definition.columns}
    found: dict[str, list[tuple[Edge, str | None]]] = {name: [] for name in logic}
    for edge in definition.edges:
        if edge.column is not None:
            description = None if edge.subtype is Subtype.IDENTITY else logic.get(edge.column)
            found.setdefault(edge.column, []).append((edge, _marked(description, edge, definition)))
    return {name: edges for name, edges in found.items() if edges or not covered & {name, None}}


def _row_edges(definition: Definition) -> list[tuple[Edge, str | None]]:
    steps = definition.rows.steps
    clauses = {
        clause: _describe(Logic(tuple(step for step in steps if step.clause is clause)))
        for clause in {step.clause for step in steps}
    }
    return [
        (edge, _marked(clauses.get(edge.subtype), edge, definition))
        for edge in definition.edges
        if edge.subtype.kind is EdgeKind.ROWS
    ]


def _marked(description: str | None, edge: Edge, definition: Definition) -> str | None:
    if edge.inferred or definition.basis is Basis.INFERRED:
        return f"{INFERRED}. {description or ''}".rstrip()
    return description


def _input_fields(edges: Iterable[tuple[Edge, str | None]]) -> list[Json]:
    sources: dict[ColumnRef, list[Json]] = defaultdict(list)
    for edge, description in edges:
        if edge.source.column is None:
            continue
        transformation = known(
            type=edge.subtype.type, subtype=edge.subtype.value, description=description, masking=edge.masking
        )
        # Consumers join on the schema's columns, so a struct's field counts as its column.
        listed = sources[ColumnRef(edge.source.dataset, edge.source.column)]
        if transformation not in listed:
            listed.append(transformation)
    return [
        {**identity(source.dataset), "field": source.column, "transformations": transformations}
        for source, transformations in sources.items()
    ]


def _whole_inputs(edges: Iterable[tuple[Edge, str | None]]) -> Json:
    """An input field needs a column, and `count(*)` has none. Naming the table tells it from a constant."""
    tables = dict.fromkeys(edge.source.dataset for edge, _ in edges if edge.source.column is None)
    return {"inputDatasets": [identity(table) for table in tables]} if tables else {}


def _describe(logic: Logic) -> str | None:
    text = "; ".join(step.code for step in logic.steps)
    return clipped(text, _LONGEST_DESCRIPTION) or None
