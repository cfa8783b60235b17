"""`lineage tags`: what is tagged, and every place that it reaches."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Annotated

import typer

from lineage_assets.analysis.governance.reach import Form, Place, TagReach
from lineage_assets.analysis.governance.suggestions import TagSummary
from lineage_assets.cli.console import ConfigOption, StoreOption, warn
from lineage_assets.cli.governed import governed
from lineage_assets.cli.report.blocks import (
    Block,
    Branch,
    Heading,
    Line,
    Name,
    Paragraph,
    Table,
    count,
    joined,
    one_line,
    place,
    section,
    tree,
)
from lineage_assets.cli.report.output import AtOption, Format, FormatOption, Rows, show
from lineage_assets.model.rulebook import PII


def command(
    tag: Annotated[
        str | None, typer.Argument(help="The tag to follow, such as pii.", show_default="list the tags")
    ] = None,
    name: Annotated[
        str | None, typer.Argument(help="Only from this column or dataset.", show_default="everything")
    ] = None,
    at: AtOption = None,
    form: FormatOption = Format.TEXT,
    config: ConfigOption = None,
    store: StoreOption = None,
) -> None:
    """List the tags and likely PII that nobody tagged, or every place that one tag reaches."""
    questions = governed(store, at, config)
    if tag is None:
        summary = questions.tags()
        show(summary, form, _summary_blocks, _summary_rows)
        warnings = summary.warnings
    else:
        reach = questions.tag_reach(tag, name)
        show(reach, form, _reach_blocks, _reach_rows)
        warnings = reach.warnings
    for warning in warnings:
        warn(f"warning: {warning}")


def _summary_blocks(found: TagSummary) -> Iterator[Block]:
    yield Heading(f"{count(len(found.counts), 'tag')} in use")
    if found.counts:
        yield Table(("Tag", "Columns", "Datasets"), [tuple(map(str, row)) for row in found.counts])
        yield Paragraph("`lineage tags TAG` lists every place that one reaches.")
    rows = [(one.id, Name(one.column), one.reason) for one in found.suggestions]
    yield from section("Likely PII that nobody has tagged", Table(("Id", "Column", "Why"), rows))
    if rows:
        yield Paragraph(
            "Tag one with `lineage review accept ID`, or dismiss it with `lineage review reject ID`."
        )


def _summary_rows(found: TagSummary) -> Rows:
    yield "tag", "columns", "datasets", "suggested", "id", "reason"
    yield from ((*row, None, None, None) for row in found.counts)
    yield from ((PII, None, None, one.column, one.id, one.reason) for one in found.suggestions)


def _reach_blocks(found: TagReach) -> Iterator[Block]:
    sure = [one for one in found.places if one.certain]
    columns, datasets = {one.column[:2] for one in sure}, {one.column.dataset for one in sure}
    yield Heading(f"{found.tag} is in {count(len(columns), 'column')} of {count(len(datasets), 'dataset')}")
    below: defaultdict[Place | None, list[Branch]] = defaultdict(list)
    for one in sure:
        below[one.before].append(_branch(found, one))
    yield from (tree(root, lambda key: below[key]) for root in below[None])
    unsure = [
        (
            Name(one.column),
            _form(one),
            Name(one.source),
            ", ".join(found.owners(one.column.dataset)),
            _why(one),
        )
        for one in found.places
        if not one.certain
    ]
    yield from section("It may also reach", Table(("Place", "As", "From", "Owners", "Why"), unsure))
    stops = [(Name(stop.column), Name(stop.source), stop.reason) for stop in found.stops]
    yield from section("It stops at", Table(("Column", "From", "Why"), stops))
    if unsure:
        yield Paragraph("The list is incomplete until those gaps are closed: see `lineage gaps`.")
    elif sure and not found.complete:
        yield Paragraph("The list may be incomplete, since a tagged name is not in the graph.")
    elif sure:
        yield Paragraph("No gap lies on its way.")


def _branch(found: TagReach, one: Place) -> Branch:
    note = joined(_form(one), ", ".join(found.owners(one.column.dataset)), place(one.file, one.line))
    return Branch(Line(str(one.column), "" if one.before else "bold", note), one)


def _form(one: Place) -> str:
    return "" if one.form is Form.PLAIN else one.form.value


def _why(one: Place) -> str:
    return one_line(one.doubt or "its columns are not known")


def _reach_rows(found: TagReach) -> Rows:
    yield "tag", "source", "dataset", "column", "state", "form", "route", "reason", "owners"
    for one in found.places:
        ref, state = one.column, "reaches" if one.certain else "may_reach"
        route, owners = " > ".join(map(str, one.route)), "; ".join(found.owners(ref.dataset))
        where = ref.dataset.name, ref.column
        yield found.tag, one.source, *where, state, one.form, route, one.doubt or one.reason, owners
    for column, source, via, reason in found.stops:
        yield found.tag, source, column.dataset.name, column.column, "stops", None, via, reason, None
