"""The gaps that make an answer incomplete."""

from collections.abc import Iterator, Sequence

from lineage_assets.analysis.blind import consumer_name
from lineage_assets.cli.report.blocks import Block, Name, Table, place, section
from lineage_assets.model.graph import PlacedGap
from lineage_assets.model.names import ColumnRef


def gap_section(gaps: Sequence[PlacedGap]) -> Iterator[Block]:
    rows = [
        (
            Name(ColumnRef(consumer_name(dataset, job, file), gap.column)),
            Name(place(file, gap.line)),
            f"{gap.kind}: {gap.message}",
        )
        for gap, dataset, job, file, _ in gaps
    ]
    return section("Gaps: the answer may be incomplete", Table(("In", "Place", "Gap"), rows))
