"""`lineage compare`: why two numbers do not match."""

from collections.abc import Iterator
from typing import Annotated

import typer

from lineage_assets.analysis.compare import Compared
from lineage_assets.cli.console import StoreOption
from lineage_assets.cli.report.blocks import (
    Block,
    Heading,
    Line,
    Listing,
    Name,
    Paragraph,
    Table,
    one_line,
    place,
    section,
)
from lineage_assets.cli.report.gaps import gap_section
from lineage_assets.cli.report.output import NAME_HELP, AtOption, Format, FormatOption, Rows, show

_NO_DIFFERENCE = {
    "same": "No difference in sources or logic was found. If the numbers differ, see when each was built.",
    "unknown": "No difference was found, but some of the logic is not known.",
}


def command(
    a: Annotated[str, typer.Argument(help=NAME_HELP, show_default=False)],
    b: Annotated[str, typer.Argument(help="The one to compare it with.", show_default=False)],
    at: AtOption = None,
    form: FormatOption = Format.TEXT,
    store: StoreOption = None,
) -> None:
    """Show why two numbers differ: their shared origins, and where their paths part."""
    from lineage_assets.api import ask

    show(ask(store, at).compare(a, b), form, _blocks, _rows)


def _blocks(found: Compared) -> Iterator[Block]:
    yield Heading(f"A is {found.a}, and B is {found.b}")
    if not found.differences:
        yield Paragraph(_NO_DIFFERENCE[found.verdict])
    rows = [
        (d.kind, f"only {d.side.upper()}", Name(d.ref), Name(place(d.file, d.line)), Name(one_line(d.detail)))
        for d in found.differences
    ]
    yield from section("Differences", Table(("Kind", "Side", "In", "Place", "Detail"), rows))
    yield from section("The paths part after", Listing([Line(str(ref)) for ref in found.forks]))
    yield from section("Shared origins", Listing([Line(str(ref)) for ref in found.shared_origins]))
    if found.differences and not found.shared_origins:
        yield Paragraph("They share no origin.")
    yield from gap_section(found.gaps)


def _rows(found: Compared) -> Rows:
    yield "kind", "side", "dataset", "column", "detail", "file", "line"
    for d in found.differences:
        yield d.kind, d.side, d.ref.dataset.name, d.ref.column, d.detail, d.file, d.line
    for kind, refs in (("fork", found.forks), ("shared_origin", found.shared_origins)):
        yield from ((kind, "both", ref.dataset.name, ref.column, None, None, None) for ref in refs)
    for gap, dataset, _, file, _ in found.gaps:
        yield "gap", None, dataset and dataset.name, gap.column, gap.message, file, gap.line
