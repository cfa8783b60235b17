"""Code that writes to a table that is not known. It is in no dataset's lineage, and may belong in any."""

import re
from collections.abc import Collection, Iterable
from typing import NamedTuple

from lineage_assets.analysis.blind import BlindSpots
from lineage_assets.model.aliases import is_table
from lineage_assets.model.definition import GapKind
from lineage_assets.model.graph import Graph, PlacedGap
from lineage_assets.model.names import DatasetRef

_QUERY = re.compile(
    r"(?:[\s(]|--[^\n]*+|/\*.*?\*/|\{\{.*?\}\})*+(?:select|with)\b", re.IGNORECASE | re.DOTALL
)
_WRITES = re.compile(r"\b(?:insert|update|merge|delete|into)\b", re.IGNORECASE)
_FRAME_WRITES = re.compile(r"\.(?:to_sql|to_gbq|write\w*|saveAsTable|insertInto)\b")


class Stray(NamedTuple):
    message: str
    job: str | None
    file: str | None
    line: int | None


class StrayWriters:
    """Those that may write to one of some datasets."""

    def __init__(self, graph: Graph, refs: Iterable[DatasetRef]) -> None:
        self._graph, self._blind = graph, BlindSpots(graph)
        self._tables = [ref for ref in refs if is_table(ref)]
        self._gaps = [placed for _, placed in self._blind.over(self._tables) if _is_stray(placed)]

    def all(self) -> list[Stray]:
        return _once(self._gaps)

    def naming(self) -> list[Stray]:
        """Without dynamic SQL, which is taken to name every table."""
        return _once(placed for placed in self._gaps if placed.gap.kind is not GapKind.DYNAMIC_SQL)

    def reading(self, sources: Collection[DatasetRef]) -> list[Stray]:
        """Those that may also read one of these, and so carry its values over."""
        near = {placed for _, placed in self._blind.over(sources)} if self._gaps else set()
        frames = [
            PlacedGap(gap, None, reader.job, reader.file)
            for reader in (self._graph.readers(sources) if self._tables else ())
            if reader.dataset is None and reader.dialect == "python" and _FRAME_WRITES.search(reader.code)
            for gap in reader.gaps
        ]
        return _once([*(placed for placed in self._gaps if placed in near), *frames])


def _is_stray(placed: PlacedGap) -> bool:
    """A template that stands for the target is kept as its name. A plain query writes nothing."""
    is_unnamed = placed.dataset is None or "{" in placed.dataset.name
    return is_unnamed and (not _QUERY.match(placed.code) or bool(_WRITES.search(placed.code)))


def _once(gaps: Iterable[PlacedGap]) -> list[Stray]:
    found: dict[object, Stray] = {}
    for gap, _, job, file, _ in gaps:
        message = f"{job or file or 'A query'} may write to a table on the way. {gap.message}"
        found.setdefault((job, file), Stray(message, job, file, gap.line))
    return list(found.values())
