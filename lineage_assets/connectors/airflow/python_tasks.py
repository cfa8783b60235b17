"""The lineage of code that is not SQL. Nothing else in the connector decides what such code does."""

from collections.abc import Sequence

from lineage_assets.connectors.airflow.work import Body
from lineage_assets.model.definition import Definition, Edge, Gap, GapKind, Subtype
from lineage_assets.model.names import ColumnRef, DatasetRef


def trace_body(
    body: Body, job: str, inputs: Sequence[DatasetRef], outputs: Sequence[DatasetRef]
) -> list[Definition]:
    """`inputs` and `outputs` are what the task declares, and what it was seen to ask of hooks."""
    advice = "Send OpenLineage events from it." if inputs and outputs else "Declare its inlets and outlets."
    message = f"What {body.name} does with the data is not traced. {advice}"
    gap = Gap(GapKind.OPAQUE_CODE, message, line=body.place.line, sources=tuple(inputs))
    edges = tuple(Edge(ColumnRef(ref), None, Subtype.TRANSFORMATION, line=body.place.line) for ref in inputs)
    targets: Sequence[DatasetRef | None] = outputs or [None]
    return [
        Definition(
            target,
            job,
            edges=edges if target else (),
            gaps=(gap,),
            code=body.python,
            dialect="python" if body.python else None,
            file=body.place.file,
            line=body.place.line,
        )
        for target in targets
    ]
