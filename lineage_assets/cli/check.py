"""`lineage check`: judges a pull request, with no store."""

from collections import Counter
from collections.abc import Iterator
from enum import StrEnum
from typing import Annotated

import typer

from lineage_assets.analysis.changes import Kind
from lineage_assets.analysis.check import Check, Finding, Verdict, check
from lineage_assets.cli.console import DialectOption, ExitCode, warn
from lineage_assets.cli.report.blocks import (
    Block,
    Heading,
    Listing,
    Name,
    Paragraph,
    Table,
    count,
    few,
    place,
)
from lineage_assets.cli.report.effects import before_and_after, logic_cells, paths, rebuild
from lineage_assets.cli.report.output import Format, FormatOption, Rows, show
from lineage_assets.model.errors import LineageError
from lineage_assets.model.graph import Graph
from lineage_assets.model.memory_graph import MemoryGraph
from lineage_assets.model.names import ColumnRef

_MEANINGS = {
    Verdict.BREAKS: ("something will fail", "red"),
    Verdict.UNKNOWN: ("a gap hides the answer", "magenta"),
    Verdict.CHANGES: ("data will differ", "yellow"),
    Verdict.SAFE: ("nothing in the graph fails or differs", "green"),
}
_SIDE = "a path that `scan` reads, or a git revision."


class FailOn(StrEnum):
    BREAKS = "breaks"
    CHANGES = "changes"


def command(
    base: Annotated[
        str, typer.Option(metavar="OLD", help=f"Without the change: {_SIDE}", show_default=False)
    ],
    head: Annotated[str, typer.Option(metavar="NEW", help=f"With the change: {_SIDE}")] = ".",
    dialect: DialectOption = None,
    compile: Annotated[
        bool, typer.Option("--compile", help="Run `dbt compile` on each side that is a project.")
    ] = False,
    fail_on: Annotated[FailOn, typer.Option(help="The mildest verdict that exits with 1.")] = FailOn.BREAKS,
    form: FormatOption = Format.TEXT,
) -> None:
    """Judge a change before it is merged. Exits with 1 if it breaks something, 3 if a gap hides that."""
    found = check(_read("--base", base, dialect, compile), _read("--head", head, dialect, compile))
    show(found, form, _blocks, _rows)
    raise typer.Exit(_exit_code(found, fail_on))


def _read(option: str, side: str, dialect: str | None, compile: bool) -> Graph:
    from lineage_assets.sync.harvest import harvest

    try:
        found = harvest(side, dialect=dialect, compile=compile)
    except LineageError as error:
        raise LineageError(f"{option}: {error}") from None
    for warning in found.warnings:
        warn(f"warning: {option}: {warning}")
    return MemoryGraph.of(found.lineage)


def _exit_code(found: Check, fail_on: FailOn) -> ExitCode:
    if found.verdict is Verdict.UNKNOWN:
        return ExitCode.COULD_NOT_TELL
    failing = found.verdict is Verdict.BREAKS or (
        found.verdict is Verdict.CHANGES and fail_on is FailOn.CHANGES
    )
    return ExitCode.FOUND if failing else ExitCode.FINE


def _blocks(found: Check) -> Iterator[Block]:
    meaning, style = _MEANINGS[found.verdict]
    yield Heading(f"Lineage check: {found.verdict} ({meaning})", style)
    if not found.findings:
        yield Paragraph("No column, join, filter or expression changed.")
        return
    tally = Counter(finding.verdict for finding in found.findings)
    yield Paragraph(
        f"{count(len(found.findings), 'change')}: " + ", ".join(f"{n} {v}" for v, n in tally.items()) + "."
    )
    yield Table(
        ("Verdict", "What", "Reaches", "Owners", "Change"), [_row(finding) for finding in found.findings]
    )
    yield from rebuild(found.selection)
    for finding in found.findings:
        if finding.verdict is not Verdict.SAFE:
            yield from _details(finding)


def _subject(finding: Finding) -> ColumnRef:
    return ColumnRef(finding.edit.dataset, finding.edit.difference.column)


def _row(finding: Finding) -> tuple[str, ...]:
    reach = finding.reach
    datasets = dict.fromkeys(item.ref.dataset for item in reach.affected)
    owners = dict.fromkeys(owner for ref in (finding.edit.dataset, *datasets) for owner in reach.owners(ref))
    reaches = count(len(datasets), "dataset") if datasets else ""
    return finding.verdict, Name(_subject(finding)), reaches, few(owners, 2), finding.edit.difference.summary


def _details(finding: Finding) -> Iterator[Block]:
    edit, difference = finding.edit, finding.edit.difference
    where = place(edit.file, difference.line)
    yield Heading(f"{finding.verdict}: {_subject(finding)}", _MEANINGS[finding.verdict][1], level=3)
    yield Paragraph(difference.summary + (f" ({where})" if where else ""))
    if difference.kind in (Kind.LOGIC, Kind.ROWS) and (lines := before_and_after(difference)):
        yield Listing(lines, "diff")
    if finding.reach.affected:
        yield paths(ColumnRef(edit.dataset, difference.old_name), finding.reach)


def _rows(found: Check) -> Rows:
    yield "verdict", "dataset", "column", "change", "summary", "before", "after", "file", "line", "affected"
    for finding in found.findings:
        edit, difference = finding.edit, finding.edit.difference
        affected = "; ".join(f"{item.ref} ({item.effect})" for item in finding.reach.affected)
        what = edit.dataset.name, difference.column, difference.kind, difference.summary
        yield finding.verdict, *what, *logic_cells(difference), edit.file, difference.line, affected
