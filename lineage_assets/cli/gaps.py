"""`lineage gaps`: the blind spots that matter most, and coverage over time."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Annotated

import typer

from lineage_assets.analysis.governance.gaps import Coverage, GapMap, Ranked, Timeline
from lineage_assets.analysis.governance.spots import SpotKind
from lineage_assets.cli.console import ConfigOption, StoreOption
from lineage_assets.cli.governed import governed
from lineage_assets.cli.report.blocks import (
    Block,
    Heading,
    Name,
    Paragraph,
    Table,
    count,
    few,
    one_line,
    place,
    section,
    when,
)
from lineage_assets.cli.report.output import AtOption, Format, FormatOption, Rows, show
from lineage_assets.model.document import Json

_IN_FULL = 10


@dataclass(frozen=True)
class _Answer:
    map: GapMap
    timeline: Timeline

    def to_dict(self) -> Json:
        return self.map.to_dict() | self.timeline.to_dict()


def command(
    name: Annotated[
        str | None, typer.Argument(help="Only those that this dataset depends on.", show_default="everything")
    ] = None,
    kind: Annotated[
        list[SpotKind] | None,
        typer.Option(
            "--kind", metavar="KIND", help=f"Only this kind: {', '.join(SpotKind)}. May be repeated."
        ),
    ] = None,
    since: Annotated[
        str | None,
        typer.Option(metavar="TIME", help="Show coverage from then on.", show_default="a year ago"),
    ] = None,
    at: AtOption = None,
    form: FormatOption = Format.TEXT,
    config: ConfigOption = None,
    store: StoreOption = None,
) -> None:
    """Rank every blind spot by what depends on it, with its risk and its fix, and show coverage over time."""
    questions = governed(store, at, config)
    show(_Answer(questions.gaps(name, kind or ()), questions.coverage(since)), form, _blocks, _rows)


def _blocks(found: _Answer) -> Iterator[Block]:
    spots = list(enumerate(found.map.spots, 1))
    yield Heading(f"{count(len(spots), 'blind spot')}. Columns traced: {_traced(found.map.coverage)}")
    rows = [
        (
            str(rank),
            _kind(one),
            Name(one.spot.dataset.name),
            str(one.dependents),
            str(one.report_count),
            "yes" if one.sensitive else "",
            few(rule.name for rule in one.rules),
            few(one.owners, 2),
        )
        for rank, one in spots
    ]
    if rows:
        yield Table(("#", "Kind", "Where", "Dependents", "Reports", "PII", "Rules", "Owners"), rows)
    for rank, one in spots[:_IN_FULL]:
        spot = one.spot
        where, columns = place(spot.file, spot.line), f" ({few(spot.columns)})" if spot.columns else ""
        yield Heading(f"{rank}. {spot.dataset.name}{columns}: {_kind(one)}", level=3)
        why = one_line(spot.message) + (f" ({where})" if where else "")
        yield Table(("Why", why), [("Risk", one.risk), ("Fix", one.fix)])
    if spots[_IN_FULL:]:
        yield Paragraph("A dataset's name, --kind or --format csv gives the risk and the fix of the others.")
    points = [
        (when(at), _traced(one), f"{one.owned:,} of {one.datasets:,}", f"{one.spots:,}")
        for at, one in found.timeline.points
    ]
    header = ("When", "Columns traced", "Datasets owned", "Blind spots")
    yield from section("Coverage of the whole graph", Table(header, points))


def _kind(one: Ranked) -> str:
    return one.spot.kind.replace("_", " ")


def _traced(one: Coverage) -> str:
    """Rounded down, so that 100% means all."""
    return (
        f"{one.traced:,} of {one.columns:,} ({100 * one.traced // one.columns}%)" if one.columns else "none"
    )


def _rows(found: _Answer) -> Rows:
    numbers = "dependents", "reports", "sensitive"
    texts = "message", "risk", "fix"
    yield "rank", "kind", "dataset", "columns", *numbers, "rules", "owners", "file", "line", *texts
    for rank, one in enumerate(found.map.spots, 1):
        spot = one.spot
        what = rank, spot.kind, spot.dataset.name, "; ".join(spot.columns)
        who = "; ".join(rule.name for rule in one.rules), "; ".join(one.owners), spot.file, spot.line
        yield *what, one.dependents, one.report_count, one.sensitive, *who, spot.message, one.risk, one.fix
