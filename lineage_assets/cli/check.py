"""`lineage check`: judges a pull request, with no store."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from enum import StrEnum
from typing import Annotated

import typer

from lineage_assets.analysis.changes import Kind
from lineage_assets.analysis.check import Check, Finding, Verdict, check
from lineage_assets.analysis.governance.proposal import PolicyCheck, check_policy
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
from lineage_assets.cli.report.policy import EXIT_CODES, STYLES, faults
from lineage_assets.model.document import Json
from lineage_assets.model.errors import LineageError
from lineage_assets.model.graph import Graph
from lineage_assets.model.memory_graph import MemoryGraph
from lineage_assets.model.names import ColumnRef
from lineage_assets.model.rulebook import Rulebook

_MEANINGS = {
    Verdict.BREAKS: ("something will fail", "red"),
    Verdict.UNKNOWN: ("a gap hides the answer", "magenta"),
    Verdict.CHANGES: ("data will differ", "yellow"),
    Verdict.SAFE: ("nothing in the checked code fails or differs", "green"),
}
_SIDE = "a path that `scan` reads, or a git revision."


class FailOn(StrEnum):
    BREAKS = "breaks"
    CHANGES = "changes"


@dataclass(frozen=True)
class _Answer:
    check: Check
    policy: PolicyCheck | None
    outside: tuple[str, ...]
    """The readers of what the change takes away that only the store knows."""

    def to_dict(self) -> Json:
        return {**self.check.to_dict(), "policy": self.policy and self.policy.to_dict()}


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
    """Judge a change before it is merged. Exits with 1 if it breaks code or policy, 3 if a gap hides that."""
    old, new = _read({"--base": base, "--head": head}, dialect, compile)
    checked = check(old[0], new[0])
    outside, warnings = _outside(checked, old[0], new[0])
    found = _Answer(checked, check_policy(*old, *new), tuple(dict.fromkeys(outside)))
    show(found, form, _blocks, _rows)
    _warn_of_unseen(found.check, old[0])
    for warning in warnings:
        warn(f"warning: {warning}")
    verdict = found.policy and found.policy.new.verdict
    codes = _exit_code(found.check, fail_on), EXIT_CODES[verdict] if verdict else ExitCode.FINE
    raise typer.Exit(ExitCode.FOUND if ExitCode.FOUND in codes else max(codes))


def _read(sides: dict[str, str], dialect: str | None, compile: bool) -> Iterator[tuple[Graph, Rulebook]]:
    from lineage_assets.sync.harvest import harvest
    from lineage_assets.sync.reading import Shelf

    shelf = Shelf()
    for option, side in sides.items():
        try:
            found = harvest(side, dialect=dialect, compile=compile, shelf=shelf)
        except LineageError as error:
            raise LineageError(f"{option}: {error}") from None
        for warning in found.warnings:
            warn(f"warning: {option}: {warning}")
        yield MemoryGraph.of(found.lineage), found.rulebook


def _warn_of_unseen(found: Check, base: Graph) -> None:
    """What Claude inferred is in the store alone, but the file of decisions tells what was accepted."""
    from lineage_assets.analysis.review import inferred, item
    from lineage_assets.sync.decisions import load_decisions
    from lineage_assets.sync.project import find_project

    accepted = load_decisions(find_project().decisions_file).accepted(item.Kind.INFERRED_EDGE)
    reached = {ref for finding in found.findings for ref in (finding.edit.dataset, *finding.reach.datasets)}
    for edge in inferred.not_in(base, [one.summary for one in accepted], reached):
        warn(f"warning: the accepted edge {edge} was not checked. Declare it in a `mappings` source")


def _outside(found: Check, base: Graph, head: Graph) -> tuple[list[str], list[str]]:
    """The readers' names, and warnings. The verdict ignores them, so it is the same with no store."""
    names: list[str] = []
    warnings: list[str] = []
    if not any(finding.edit.difference.kind.takes_away for finding in found.findings):
        return names, warnings
    from lineage_assets.analysis.outside import outside_readers
    from lineage_assets.store.database import MissingStoreError
    from lineage_assets.store.graph import open_graph

    try:
        with open_graph() as stored:
            for gone, reader in outside_readers(found, base, head, stored):
                where = f" ({place(reader.file, reader.line)})" if reader.file else ""
                names.append(reader.ref.dataset.name)
                warnings.append(f"{gone} is read by {names[-1]}{where}, outside the checked code")
    except MissingStoreError:
        pass
    except LineageError as error:
        warnings.append(f"readers outside the checked code were not looked up: {error}")
    return names, warnings


def _exit_code(found: Check, fail_on: FailOn) -> ExitCode:
    if found.verdict is Verdict.UNKNOWN:
        return ExitCode.COULD_NOT_TELL
    failing = found.verdict is Verdict.BREAKS or (
        found.verdict is Verdict.CHANGES and fail_on is FailOn.CHANGES
    )
    return ExitCode.FOUND if failing else ExitCode.FINE


def _blocks(found: _Answer) -> Iterator[Block]:
    """A broken rule comes first, so that nobody stops reading at "safe"."""
    policy = list(_policy_blocks(found.policy)) if found.policy else []
    changes = list(_change_blocks(found.check))
    if found.outside:  # Under the verdict, since a pull request's comment holds no warning.
        readers = few(found.outside)
        changes.insert(1, Paragraph(f"Outside the checked code, these read what it takes away: {readers}."))
    yield from policy + changes if found.policy and found.policy.new.results else changes + policy


def _policy_blocks(found: PolicyCheck) -> Iterator[Block]:
    if verdict := found.new.verdict:
        yield Heading(f"Policy: {verdict}", STYLES[verdict])
        yield faults(found.new.results) if found.new.results else Paragraph("The change breaks no rule.")
    if found.earlier:
        yield Paragraph(f"Not met before it either: {count(found.earlier, 'result')}. See `lineage policy`.")
    if found.edited:
        yield Paragraph("The change edits the policy or the tags, so their owners should review it.")
    for dataset, by, changed in found.lapses:
        yield Paragraph(f"The sign-off of {dataset} by {by} will lapse: the change alters {few(changed)}.")


def _change_blocks(found: Check) -> Iterator[Block]:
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


def _rows(found: _Answer) -> Rows:
    yield "verdict", "dataset", "column", "change", "summary", "before", "after", "file", "line", "affected"
    for one in found.policy.new.results if found.policy else ():
        where, summary = (
            (one.dataset and one.dataset.name, one.finding.column),
            f"{one.rule.name}: {one.message}",
        )
        yield one.verdict, *where, "policy", summary, None, None, one.finding.file, one.finding.line, None
    for finding in found.check.findings:
        edit, difference = finding.edit, finding.edit.difference
        affected = "; ".join(f"{item.ref} ({item.effect})" for item in finding.reach.affected)
        what = edit.dataset.name, difference.column, difference.kind, difference.summary
        yield finding.verdict, *what, *logic_cells(difference), edit.file, difference.line, affected
