"""`lineage superset validate`: datasets with no table, and charts whose columns are gone."""

from collections.abc import Iterator

import typer

from lineage_assets.analysis.validation import Fault, Finding, Validation
from lineage_assets.cli.console import ExitCode, StoreOption
from lineage_assets.cli.report.blocks import Block, Heading, Name, Paragraph, Table, count, few, section
from lineage_assets.cli.report.output import AtOption, Format, FormatOption, Rows, show

_TITLES = {
    Fault.NO_TABLE: "No table behind it",
    Fault.NO_DATASET: "Its dataset is deleted, hidden or not in the export",
    Fault.COLUMN_GONE: "Uses a column that is gone or renamed",
}


def validate(at: AtOption = None, form: FormatOption = Format.TEXT, store: StoreOption = None) -> None:
    """Report datasets with no table, and charts that use a column that is gone, as of the last scan."""
    from lineage_assets.api import ask

    found = ask(store, at).validate()
    show(found, form, _blocks, _rows)
    if found.findings or found.unchecked:
        raise typer.Exit(ExitCode.FOUND if found.findings else ExitCode.COULD_NOT_TELL)


def _blocks(found: Validation) -> Iterator[Block]:
    yield Heading(f"Superset: {count(len(found.findings), 'finding')} in {count(found.checked, 'object')}")
    if not found.findings and not found.unchecked:
        yield Paragraph("Every dataset has its table, and every chart its columns.")
    for fault, title in _TITLES.items():
        rows = [_row(one) for one in found.findings if one.fault is fault]
        yield from section(title, Table(("In", "Missing", "Owners", "Dashboards", "Likely now"), rows))
    unchecked = [(Name(ref.name), why) for ref, why in found.unchecked]
    yield from section("Could not be checked in full", Table(("In", "Why"), unchecked))


def _row(one: Finding) -> tuple[str, ...]:
    dashboards = few([dashboard.ref.name.rpartition(".")[2] for dashboard in one.dashboards])
    likely = f"{one.likely.name} ({one.likely.why})" if one.likely else ""
    return Name(one.subject.ref.name), Name(one.missing or ""), few(one.subject.owners), dashboards, likely


def _rows(found: Validation) -> Rows:
    yield "kind", "dataset", "missing", "likely", "why", "owners", "dashboards"
    for one in found.findings:
        people, shown_on = "; ".join(one.subject.owners), "; ".join(d.ref.name for d in one.dashboards)
        yield one.fault, one.subject.ref.name, one.missing, *(one.likely or (None, None)), people, shown_on
    for ref, why in found.unchecked:
        yield "unchecked", ref.name, None, None, why, None, None
