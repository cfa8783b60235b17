"""`lineage history`: each version of a dataset or column."""

from collections.abc import Iterator
from typing import Annotated

import typer

from lineage_assets.analysis.history import History
from lineage_assets.analysis.shapes import time_json
from lineage_assets.cli.console import StoreOption
from lineage_assets.cli.report.blocks import Block, Heading, Line, Listing, Paragraph, joined, place, when
from lineage_assets.cli.report.effects import before_and_after, logic_cells
from lineage_assets.cli.report.output import NAME_HELP, AtOption, Format, FormatOption, Rows, show


def command(
    name: Annotated[str, typer.Argument(help=NAME_HELP, show_default=False)],
    upstream: Annotated[
        bool | None, typer.Option(help="Also the changes to what feeds it.", show_default="on for a column")
    ] = None,
    since: Annotated[
        str | None, typer.Option(metavar="TIME", help="Leave out older versions.", show_default=False)
    ] = None,
    at: AtOption = None,
    form: FormatOption = Format.TEXT,
    store: StoreOption = None,
) -> None:
    """List each version of a dataset or column: when, which run or commit, and the logic before and after."""
    from lineage_assets.api import ask

    show(ask(store, at).history(name, upstream, since), form, _blocks, _rows)


def _blocks(found: History) -> Iterator[Block]:
    yield Heading(f"History of {found.subject}, newest first")
    if not found.events:
        yield Paragraph("No version is recorded.")
    for event in found.events:
        upstream = "(upstream)" if event.dataset != found.subject.dataset else ""
        commit, run = event.commit and f"commit {event.commit[:12]}", event.run_id and f"run {event.run_id}"
        yield Heading(joined(when(event.at), event.dataset.name, upstream, commit, run), level=3)
        lines = []
        for difference in event.differences:
            text = f"{difference.column}: {difference.summary}" if difference.column else difference.summary
            lines.append(Line(text, note=place(event.definition.file, difference.line), indent="  "))
            lines += before_and_after(difference, indent="    ")
        yield Listing(lines)


def _rows(found: History) -> Rows:
    yield (
        "at",
        "dataset",
        "column",
        "change",
        "summary",
        "before",
        "after",
        "job",
        "run_id",
        "commit",
        "file",
        "line",
    )
    for event in found.events:
        for difference in event.differences:
            what = event.dataset.name, difference.column, difference.kind, difference.summary
            who = event.definition.job, event.run_id, event.commit
            yield (
                time_json(event.at),
                *what,
                *logic_cells(difference),
                *who,
                event.definition.file,
                difference.line,
            )
