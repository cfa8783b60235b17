"""`lineage diff`: what differs between two moments."""

from collections.abc import Iterator
from itertools import groupby
from typing import Annotated

import typer

from lineage_assets.analysis.diff import Diff
from lineage_assets.cli.console import StoreOption
from lineage_assets.cli.report.blocks import Block, Heading, Line, Listing, Paragraph, place, when
from lineage_assets.cli.report.effects import before_and_after, logic_cells
from lineage_assets.cli.report.output import NAME_HELP, AtOption, Format, FormatOption, Rows, show

_STYLES = {"+": "green", "-": "red", "@": "dim"}


def command(
    name: Annotated[str | None, typer.Argument(help=NAME_HELP, show_default="the whole graph")] = None,
    since: Annotated[
        str | None,
        typer.Option(
            metavar="TIME", help="The moment to compare with.", show_default="before NAME's last change"
        ),
    ] = None,
    at: AtOption = None,
    form: FormatOption = Format.TEXT,
    store: StoreOption = None,
) -> None:
    """Show how a dataset, a column or the whole graph differs from an earlier time."""
    from lineage_assets.api import ask

    show(ask(store, at).diff(name, since), form, _blocks, _rows)


def _blocks(found: Diff) -> Iterator[Block]:
    yield Heading(f"Changes to {found.subject or 'the graph'} since {when(found.since)}")
    if not found.edits:
        yield Paragraph("None.")
    for ref, edits in groupby(found.edits, key=lambda edit: edit.dataset):
        yield Heading(ref.name, level=3)
        lines = []
        for edit in edits:
            difference = edit.difference
            text = f"{difference.column}: {difference.summary}" if difference.column else difference.summary
            lines.append(Line(text, note=place(edit.file, difference.line), indent="  "))
            lines += before_and_after(difference, indent="    ")
        yield Listing(lines)
        if found.subject and ref in found.patches:
            yield Listing(
                [Line(line, _STYLES.get(line[:1], "")) for line in found.patches[ref].splitlines()], "diff"
            )


def _rows(found: Diff) -> Rows:
    yield "dataset", "column", "change", "summary", "before", "after", "job", "file", "line"
    for dataset, difference, job, file, _ in found.edits:
        what = dataset.name, difference.column, difference.kind, difference.summary
        yield *what, *logic_cells(difference), job, file, difference.line
