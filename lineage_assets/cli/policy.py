"""`lineage policy`: holds the stored graph against the policy."""

from collections.abc import Iterator
from pathlib import Path
from typing import Annotated

import typer

from lineage_assets.analysis.governance.policy import Judgement, Verdict, worst
from lineage_assets.cli.console import ConfigOption, StoreOption, warn
from lineage_assets.cli.governed import governed
from lineage_assets.cli.report.blocks import Block, Heading, Paragraph, Table, section
from lineage_assets.cli.report.output import AtOption, Format, FormatOption, Rows, show
from lineage_assets.cli.report.policy import EXIT_CODES, STYLES, faults
from lineage_assets.model.errors import LineageError


def command(
    name: Annotated[str | None, typer.Argument(help="Only this dataset.", show_default="everything")] = None,
    policy: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Try this file in place of the project's.", show_default=False),
    ] = None,
    at: AtOption = None,
    form: FormatOption = Format.TEXT,
    config: ConfigOption = None,
    store: StoreOption = None,
) -> None:
    """Hold the graph against lineage-policy.yaml. Exits with 1 if a rule is broken, 3 if a gap hides that."""
    found = governed(store, at, config, policy).policy(name)
    if found.verdict is None:
        raise LineageError(
            "no policy was recorded at that time; name one with --policy"
            if at
            else "there is no policy. Write lineage-policy.yaml, beside lineage.yaml if you have one"
        )
    show(found, form, _blocks, _rows)
    for warning in found.warnings:
        warn(f"warning: {warning}")
    raise typer.Exit(EXIT_CODES[found.verdict])


def _blocks(found: Judgement) -> Iterator[Block]:
    yield Heading(f"Policy: {found.verdict}", STYLES[found.verdict or Verdict.UNKNOWN])
    rules = [
        (rule.name, worst(results), str(len({one.dataset for one in results} - {None})), rule.risk or "")
        for rule in found.book.rules
        if (results := found.of(rule))
    ]
    yield Table(("Rule", "Verdict", "Datasets", "Risk"), rules) if rules else Paragraph("No rule applies.")
    yield from section("Not met", faults(found.results))


def _rows(found: Judgement) -> Rows:
    yield "verdict", "severity", "rule", "requirement", "dataset", "column", "message", "owners"
    for one in found.results:
        where = one.dataset and one.dataset.name, one.finding.column
        what = one.rule.severity, one.rule.name, one.requirement
        yield one.verdict, *what, *where, one.message, "; ".join(one.owners)
