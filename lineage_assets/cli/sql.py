"""`lineage sql`: the lineage of one file, with no store."""

import sys
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Annotated

import typer

from lineage_assets.cli.console import DialectOption
from lineage_assets.cli.report.blocks import (
    Block,
    Branch,
    Line,
    Listing,
    Paragraph,
    joined,
    one_line,
    place,
    tree,
)
from lineage_assets.cli.report.edges import SUBTYPE_WORDS
from lineage_assets.cli.report.gaps import gap_section
from lineage_assets.cli.report.output import Format, FormatOption, Rows, show
from lineage_assets.model.definition import Definition, Edge, EdgeKind, Logic
from lineage_assets.model.graph import PlacedGap
from lineage_assets.model.lineage import Lineage
from lineage_assets.model.names import ColumnRef


def command(
    file: Annotated[str, typer.Argument(help="A SQL file, or - for standard input.", show_default=False)],
    dialect: DialectOption = None,
    schema: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE", help="The tables' columns: DDL, JSON or a dbt catalog.", show_default=False
        ),
    ] = None,
    form: FormatOption = Format.TEXT,
) -> None:
    """Show the column lineage of a query, a script or a stored procedure. Nothing is run."""
    from lineage_assets.cli.sql_input import read_schema, read_sql
    from lineage_assets.model.catalog import MemoryCatalog
    from lineage_assets.sql import SqlContext, analyze

    name = None if file == "-" else file
    text = read_sql(sys.stdin.buffer if name is None else Path(name))
    catalog = read_schema(schema, dialect) if schema else MemoryCatalog()
    show(analyze(text, SqlContext(dialect, catalog, file=name)), form, _blocks, _rows)


def _blocks(lineage: Lineage) -> Iterator[Block]:
    traced = [definition for definition in lineage.definitions if definition.columns or definition.edges]
    yield from map(_tree, traced)
    if not traced and not lineage.gaps:
        yield Paragraph("It moves no data.")
    yield from gap_section(
        [
            PlacedGap(gap, d.dataset, d.job or "(result)", d.file)
            for d in lineage.definitions
            for gap in d.gaps
        ]
    )


def _tree(definition: Definition) -> Listing:
    into: dict[str | None, list[Edge]] = {}
    for edge in definition.edges:
        into.setdefault(edge.column or (None if edge.subtype.kind is EdgeKind.ROWS else "*"), []).append(edge)
    with_gap = {gap.column for gap in definition.gaps}
    parts = []
    for column in definition.columns:
        mark = "[gap]" if column.name in with_gap else "" if column.name in into else "[constant]"
        parts.append(Branch(Line(joined(column.name, mark), "bold"), (column.name,), _code(column.logic)))
    if "*" in into:
        parts.append(Branch(Line("*  [columns not known]", "bold"), ("*",)))
    if None in into:
        parts.append(Branch(Line("rows", "bold"), (None,), _code(definition.rows)))
    name = definition.dataset.name if definition.dataset else "(result)"
    note = joined(definition.job and f"by {definition.job}", place(definition.file, definition.line))
    return tree(
        Branch(Line(name, "bold", note), ()), lambda key: _sources(into.get(key[0], ())) if key else parts
    )


def _code(logic: Logic) -> list[Line]:
    return [Line(one_line(step.code), "cyan", place(None, step.line)) for step in logic.steps]


def _sources(edges: Sequence[Edge]) -> list[Branch]:
    uses: dict[ColumnRef, list[str]] = {}
    for edge in edges:
        into_field = [f"into .{'.'.join(edge.path)}"] if edge.path else []
        marks = ["masked"] * edge.masking + ["inferred"] * edge.inferred
        uses.setdefault(edge.source, []).extend([SUBTYPE_WORDS[edge.subtype], *into_field, *marks])
    return [
        Branch(
            Line(
                str(source) if source.column else f"{source} (whole table)",
                "green",
                f"[{', '.join(dict.fromkeys(words))}]",
            )
        )
        for source, words in uses.items()
    ]


def _rows(lineage: Lineage) -> Rows:
    yield "target_dataset target_column source_dataset source_column kind subtype logic job line".split()
    for definition in lineage.definitions:
        target = definition.dataset and definition.dataset.name
        logic = {column.name: column.logic for column in definition.columns}
        for edge in definition.edges:
            code = "\n".join(step.code for step in logic.get(edge.column or "", definition.rows).steps)
            source = edge.source.dataset.name, edge.source.column
            yield (
                target,
                edge.column,
                *source,
                edge.subtype.kind,
                edge.subtype,
                code,
                definition.job,
                edge.line,
            )
        for gap in definition.gaps:
            yield target, gap.column, None, None, "gap", gap.kind, gap.message, definition.job, gap.line
