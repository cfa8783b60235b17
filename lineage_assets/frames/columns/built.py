"""Frames that are made of Python values."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from lineage_assets.frames import relations
from lineage_assets.frames.columns.tables import is_name, renamed_in_order
from lineage_assets.frames.ends.databases import held_by
from lineage_assets.frames.ends.records import by_record, rows_in
from lineage_assets.frames.python.values import SEQUENCES, Made, Value
from lineage_assets.frames.values import Frame, Scalar
from lineage_assets.sql.flow.relation import Relation

if TYPE_CHECKING:
    from lineage_assets.frames.run import Run


def relation_from(run: "Run", data: Value, names: Sequence[Value] | None) -> Relation:
    """`data` is a frame, rows, or columns by name. `names` is None if the code gives none."""
    tracer, data = run.tracer, held_by(data)
    if isinstance(data, Frame):
        if names is None:
            return data.relation
        if data.kind == "records" and all(map(is_name, names)):
            return relations.select(tracer, data.relation, names)
        return renamed_in_order(tracer, data.relation, names)
    columns = _columns(data, names)
    if columns is None or not all(map(is_name, columns)):
        found = rows_in(run, data) if names is None else None
        return found or relations.unknown_columns(
            tracer.opaque("the source of these rows", run.traces_in(data))
        )
    if isinstance(data, list) and names is None and (found := rows_in(run, data)):
        return found
    outputs = [tracer.output(str(name), run.trace_of(cells)) for name, cells in columns.items()]
    result = Relation(outputs)
    is_one_row = all(isinstance(cells, Scalar) or _is_one(cells) for cells in columns.values())
    return (
        by_record(run, result)
        if run.data_in(data) and not (isinstance(data, dict) and is_one_row)
        else result
    )


def _is_one(cells: Value) -> bool:
    return isinstance(cells, SEQUENCES) and len(cells) == 1


def _columns(data: Value, names: Sequence[Value] | None) -> dict[Value, Value] | None:
    if isinstance(data, dict):
        return data if names is None or set(names) == set(data) else dict.fromkeys(names, data)
    if data is None or (isinstance(data, SEQUENCES) and not data):
        return dict.fromkeys(names or ())
    if not isinstance(data, SEQUENCES):
        return None
    rows = [(row.kwargs or row.args) if _is_row(row) else row for row in data]
    if all(isinstance(row, dict) for row in rows):
        keys = names or dict.fromkeys(key for row in rows for key in row)
        return {name: [row.get(name) for row in rows] for name in keys}
    if names and all(isinstance(row, SEQUENCES) and len(row) == len(names) for row in rows):
        return {name: [row[n] for row in rows] for n, name in enumerate(names)}
    is_plain = all(isinstance(row, (*SEQUENCES, str, int, float)) for row in rows)
    return dict.fromkeys(names, rows) if names and is_plain else None


def _is_row(value: Value) -> bool:
    return isinstance(value, Made) and value.callee.name.startswith("pyspark") and value.callee.last == "Row"
