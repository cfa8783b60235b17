"""`lineage status`: what is broken or late, and what relies on it."""

from collections.abc import Iterator
from typing import Annotated

import typer

from lineage_assets.analysis.shapes import time_json
from lineage_assets.analysis.status import Status
from lineage_assets.cli.console import StoreOption
from lineage_assets.cli.report.blocks import (
    Block,
    Heading,
    Name,
    Paragraph,
    Table,
    count,
    few,
    one_line,
    section,
    when,
)
from lineage_assets.cli.report.output import AtOption, Format, FormatOption, Rows, show


def command(
    name: Annotated[
        str | None, typer.Argument(help="Only this dataset and what feeds it.", show_default="everything")
    ] = None,
    at: AtOption = None,
    form: FormatOption = Format.TEXT,
    store: StoreOption = None,
) -> None:
    """Show failed runs, missed freshness SLAs and failed checks, and everything that relies on their data."""
    from lineage_assets.api import ask

    show(ask(store, at).status(name), form, _blocks, _rows)


def _blocks(found: Status) -> Iterator[Block]:
    yield Heading(f"Status of {count(len(found.datasets), 'dataset')} at {when(found.at)}")
    if not found.problems:
        yield Paragraph("No failed run, failed check or missed SLA is recorded.")
    if unseen := len(found.datasets) - len(found.last_built):
        yield Paragraph(f"No successful run is recorded for {unseen} of them.")
    owners = {ref: ", ".join(dataset.owners) for ref, dataset in found.datasets.items()}
    problems = [
        (
            p.state.replace("_", " "),
            Name(p.dataset.name),
            when(p.since),
            owners[p.dataset],
            one_line(p.reason),
        )
        for p in found.problems
    ]
    yield from section("Problems", Table(("State", "Dataset", "Since", "Owners", "Why"), problems))
    stale = [
        (
            Name(s.dataset.name),
            when(found.last_built.get(s.dataset)),
            owners[s.dataset],
            few(c.name for c in s.causes),
        )
        for s in found.stale
    ]
    yield from section(
        "Relying on stale data", Table(("Dataset", "Last built", "Owners", "Because of"), stale)
    )


def _rows(found: Status) -> Rows:
    yield "state", "dataset", "reason", "since", "run_id", "owners"
    for ref, state, reason, since, run_id in found.problems:
        yield (
            state,
            ref.name,
            reason,
            time_json(since),
            run_id,
            "; ".join(found.datasets[ref].owners),
        )
    for ref, _, causes in found.stale:
        reason = f"relies on {', '.join(cause.name for cause in causes)}"
        yield "stale", ref.name, reason, None, None, "; ".join(found.datasets[ref].owners)
