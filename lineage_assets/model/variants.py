"""Comparing definitions of one job, and uniting those that are all true at once."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from lineage_assets.model.definition import Column, Definition, Edge, Gap, Logic, Step
from lineage_assets.model.source import digest_of


def meaning(definition: Definition) -> tuple[object, ...]:
    """Equal for definitions that differ only in formatting, place, spelling or who reported them."""
    known = not definition.gaps and any(column.logic.fingerprint for column in definition.columns)
    return (
        column_logic(definition),
        definition.rows.fingerprint,
        frozenset(map(_edge_meaning, definition.edges)),
        frozenset((gap.kind, (gap.column or "").lower()) for gap in definition.gaps),
        None if known else definition.code.split(),
    )


def column_logic(definition: Definition) -> tuple[tuple[str, str], ...]:
    return tuple((column.name.lower(), column.logic.fingerprint) for column in definition.columns)


def unite(definitions: Sequence[Definition]) -> Definition:
    """All their edges, reads and gaps, as for full and incremental SQL. The code is that of the first."""
    first, *others = dict.fromkeys(replace(one, source=definitions[0].source) for one in definitions)
    if not others:
        return first
    columns: dict[str, list[Column]] = {}
    for definition in definitions:
        spelled = {name.lower(): name for name in columns}
        for column in definition.columns:
            name = column.name if column.name in columns else spelled.get(column.name.lower(), column.name)
            columns.setdefault(name, []).append(column)
    edges: dict[object, Edge] = {}
    gaps: dict[object, Gap] = {}
    for definition in reversed(definitions):
        edges.update({_edge_meaning(edge): edge for edge in definition.edges})
        gaps.update({(gap.kind, gap.column, gap.message): gap for gap in definition.gaps})
    reads = {read for definition in definitions for read in definition.reads}
    return replace(
        first,
        columns=tuple(
            replace(all_[0], logic=_unite_logic(c.logic for c in all_)) for all_ in columns.values()
        ),
        edges=tuple(sorted(edges.values(), key=lambda edge: edge.sort_key)),
        reads=tuple(sorted(reads, key=lambda read: read.sort_key)),
        gaps=tuple(gaps.values()),
        rows=_unite_logic(definition.rows for definition in definitions),
        variant="+".join(sorted({definition.variant for definition in definitions} - {""})),
    )


def _unite_logic(found: Iterable[Logic]) -> Logic:
    logics = list(found)
    fingerprints = sorted({logic.fingerprint for logic in logics})
    if len(fingerprints) == 1:
        return logics[0]
    steps: dict[str, Step] = {}
    for logic in logics:
        for step in logic.steps:
            steps.setdefault(step.fingerprint or step.code, step)
    return Logic(tuple(steps.values()), digest_of(*fingerprints)[:16])


def _edge_meaning(edge: Edge) -> tuple[object, ...]:
    dataset, column, path = edge.source
    return (
        dataset,
        column and column.lower(),
        path,
        edge.column and edge.column.lower(),
        edge.path,
        edge.subtype,
    )
