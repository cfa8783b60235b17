"""A definition as the rows that let a walk use it without decoding all of it."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import fields
from operator import attrgetter
from typing import Any, NamedTuple

from pydantic_core import from_json, to_json
from sqlalchemy import Connection, Table, func, select

from lineage_assets.model.codec import encode
from lineage_assets.model.definition import Definition, Edge, Logic, Step, Subtype
from lineage_assets.model.graph import Disagreement
from lineage_assets.model.names import ColumnRef
from lineage_assets.store import bulk
from lineage_assets.store.contents import content_hash, decoded
from lineage_assets.store.keys import column_key, key_of, name_key
from lineage_assets.store.schema import now_definitions, now_edges, now_gaps, now_inputs, now_logic, now_reads

_Row = tuple[Any, ...]
_MANY = 500
_SUBTYPES = {subtype.value: subtype for subtype in Subtype}
_WORDS = {subtype: subtype.value for subtype in Subtype}
# Most edges have only what the table has columns for. Any other is kept whole.
_DETAILS = [field for field in fields(Edge) if field.name not in ("source", "column", "subtype", "line")]
_details = attrgetter(*(field.name for field in _DETAILS))
_NO_DETAILS = tuple(field.default for field in _DETAILS)
_COUNT = select(func.count()).select_from(now_definitions)
_STORED = select(now_definitions).where(bulk.among(now_definitions.c.dataset_key))


class Indexed(NamedTuple):
    definition: Definition
    source: str
    content: str | None
    """Its hash, if it is exactly as it was reported."""
    disagreements: tuple[Disagreement, ...]


def replace_definitions(connection: Connection, wanted: Mapping[int, Sequence[Indexed]]) -> None:
    """Makes these the definitions of each subject. Those that are there already are left alone."""
    stale = {row.key: tuple(row) for row in bulk.fetch(connection, _STORED, wanted)}
    new = []
    for subject, group in wanted.items():
        for position, indexed in enumerate(group):
            row = _definition_row(subject, position, indexed)
            if stale.get(row[0]) == row:
                del stale[row[0]]
            else:
                new.append((row, indexed.definition))
    bulk.delete(connection, now_definitions.c.key, stale)
    for table in _PARTS:
        bulk.delete(connection, table.c.definition_key, stale)
    is_most = len(new) >= _MANY and len(new) > connection.execute(_COUNT).scalar_one()
    bulk.insert(connection, now_definitions, [row for row, _ in new])
    with bulk.indexed_afterwards(connection, _PARTS if is_most else ()):
        for table, rows_of in _PARTS.items():
            bulk.insert(connection, table, (part for row, d in new for part in rows_of(row[0], d)))


def _definition_row(subject: int, position: int, indexed: Indexed) -> _Row:
    definition, source, content, disagreements = indexed
    body = None
    if content is None:
        body = encode(definition)
        content = content_hash("definition", body)
    return (
        key_of(subject, position),
        subject,
        position,
        *(definition.dataset or (None, None)),
        definition.job,
        definition.basis.origin.value,
        definition.file,
        source,
        content,
        body,
        "\n".join(map(encode, disagreements)) or None,
    )


def _input_rows(key: int, definition: Definition) -> list[_Row]:
    return [(key, name_key(ref)) for ref in definition.inputs]


def _read_rows(key: int, definition: Definition) -> list[_Row]:
    return [(key, read) for read in {column_key(read.dataset, read.column) for read in definition.reads}]


def _gap_rows(key: int, definition: Definition) -> list[_Row]:
    return [(key, position, not gap.sources, encode(gap)) for position, gap in enumerate(definition.gaps)]


def _edge_rows(key: int, definition: Definition) -> Iterator[_Row]:
    target = definition.dataset
    if target is None:
        return
    for position, edge in enumerate(definition.edges):
        dataset, column, path = edge.source
        plain = not path and _details(edge) == _NO_DETAILS and "\0" not in f"{column}{edge.column}"
        yield (
            key,
            column_key(dataset, column),
            column_key(target, edge.column),
            position,
            name_key(dataset),
            column,
            edge.column,
            _WORDS[edge.subtype],
            edge.line,
            None if plain else encode(edge),
        )


def edge_from(
    source: ColumnRef, column: str | None, subtype: str, line: int | None, rest: str | None
) -> Edge:
    return Edge(source, column, _SUBTYPES[subtype], line=line) if rest is None else decoded(Edge, rest)


def _logic_rows(key: int, definition: Definition) -> Iterator[_Row]:
    if definition.dataset is None:
        return
    logics: dict[str | None, Logic] = {column.name: column.logic for column in definition.columns}
    logics[None] = definition.rows
    for name, logic in logics.items():
        steps = [(step.code, step.line, step.fingerprint, step.clause) for step in logic.steps]
        text = to_json(steps).decode() if steps else None
        yield key, column_key(definition.dataset, name), logic.fingerprint, text


def logic_from(fingerprint: str, steps: str | None) -> Logic:
    if steps is None:
        return Logic((), fingerprint)
    found = [
        Step(code, line, mark, clause and _SUBTYPES[clause]) for code, line, mark, clause in from_json(steps)
    ]
    return Logic(tuple(found), fingerprint)


_PARTS: dict[Table, Any] = {
    now_inputs: _input_rows,
    now_edges: _edge_rows,
    now_reads: _read_rows,
    now_logic: _logic_rows,
    now_gaps: _gap_rows,
}
