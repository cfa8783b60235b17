"""What keeps an answer for an auditor from being complete."""

from collections.abc import Iterator

from lineage_assets.cli.report.blocks import Block, Name, Table, section
from lineage_assets.model.document import Json


def note_blocks(answer: Json) -> Iterator[Block]:
    rows = [(Name(gap["dataset"] or ""), gap["message"]) for gap in answer["gaps"]]
    return section("This is incomplete", Table(("Dataset", "Why"), rows))
