"""A policy's results, as `lineage policy` and `lineage check` show them."""

from collections.abc import Iterable

from lineage_assets.analysis.governance.policy import Result, Verdict
from lineage_assets.cli.console import ExitCode
from lineage_assets.cli.report.blocks import Name, Table, few, one_line, place
from lineage_assets.model.rulebook import Severity

STYLES = {Verdict.FAIL: "red", Verdict.UNKNOWN: "magenta", Verdict.PASS: "green"}
EXIT_CODES = {
    Verdict.FAIL: ExitCode.FOUND,
    Verdict.UNKNOWN: ExitCode.COULD_NOT_TELL,
    Verdict.PASS: ExitCode.FINE,
}


def faults(results: Iterable[Result]) -> Table:
    rows = [_row(one) for one in results if one.verdict is not Verdict.PASS]
    return Table(("Verdict", "Rule", "Needs", "Where", "Owners", "Why"), rows)


def _row(one: Result) -> tuple[str, ...]:
    verdict = one.verdict + (" (warns)" if one.rule.severity is Severity.WARN else "")
    where = place(one.finding.file, one.finding.line)
    why = one_line(one.message) + (f" ({where})" if where else "")
    return verdict, one.rule.name, one.requirement, Name(one.subject), few(one.owners, 2), why
