"""Output columns that share a name."""

from collections.abc import Sequence
from dataclasses import replace

from lineage_assets.model.definition import Gap, GapKind
from lineage_assets.model.names import CaseRule
from lineage_assets.sql.flow.relation import Entry, Output
from lineage_assets.sql.flow.trace import COPY, derive
from lineage_assets.sql.query.reading import Reading


def distinctly_named(entries: Sequence[Entry], reading: Reading, refuse: bool) -> Sequence[Entry]:
    """A second `id` becomes `id_1`. Most databases show it in a result, but refuse it in a table."""
    names = [entry.name.lower() for entry in entries if isinstance(entry, Output)]
    if len(set(names)) == len(names):
        return entries
    taken: dict[str, int] = {}
    result: list[Entry] = []
    for entry in entries:
        if isinstance(entry, Output):
            key = entry.name.lower() if reading.rules.case is CaseRule.IGNORE else entry.stored or entry.name
            taken[key] = count = taken.get(key, -1) + 1
            if count:
                trace = entry.trace
                if refuse and not reading.rules.renames_duplicates:
                    message = f"More than one column is called {entry.name}, which a table cannot hold."
                    trace = derive("twice", [(COPY, trace)])
                    trace.gap = Gap(GapKind.AMBIGUOUS_COLUMN, message, line=entry.line, invalid=True)
                entry = replace(entry, name=f"{entry.name}_{count}", trace=trace, named=False)
        result.append(entry)
    return result
