"""Holds lineage against a real run: change one input column, and see what changes in the output.

Rows are plain dicts, so that they can come from any engine, in any process.
"""

import math
from collections import Counter

from lineage_assets.model.definition import EdgeKind


def changed(rows, column, rng):
    """The column's own values in another order, with some of them altered, so that keys still meet."""
    values = [row[column] for row in rows]
    rng.shuffle(values)
    present = [value for value in values if value is not None]
    for place in rng.sample(range(len(values)), max(1, len(values) // 3)):
        values[place] = _other(rng.choice(present), rng)
    return [{**row, column: value} for row, value in zip(rows, values, strict=True)]


def _other(value, rng):
    if isinstance(value, bool):
        return not value
    if isinstance(value, int | float):
        return value + rng.choice((-7, -2, 1, 3, 11))
    return rng.choice("aQz") + value + "x" if isinstance(value, str) else value


def may_change(definition, dataset, column):
    """The output columns that the lineage lets this input column change. None: the rows, and so all."""
    edges = [
        edge
        for edge in definition.edges
        if edge.source.dataset.name == dataset
        # A row edge from a whole table says that its number of rows counts, which a change of values keeps.
        and (edge.source.column == column or (edge.source.column is None and _is_table_level(edge)))
    ]
    gaps = [gap for gap in definition.gaps if not gap.sources or dataset in (ref.name for ref in gap.sources)]
    reached = {item.column for item in (*edges, *gaps)}
    return None if None in reached else reached


def _is_table_level(edge):
    return edge.subtype.kind is EdgeKind.VALUE and not edge.masking


def unexplained(definition, dataset, column, before, after, ordered=False):
    """What differs between two outputs, though no edge from `dataset.column` and no gap says that it may."""
    allowed = may_change(definition, dataset, column)
    if allowed is None:
        return []
    if len(before) != len(after):
        return [f"{dataset}.{column} changes the number of rows"]
    if before and set(before[0]) != set(after[0]):
        return [f"{dataset}.{column} changes which columns there are"]
    fixed = [name for name in (before[0] if before else ()) if name not in allowed]
    moved = [name for name in fixed if differs([name], before, after, ordered)]
    if not moved and differs(fixed, before, after, ordered):
        return [f"{dataset}.{column} changes which values share a row"]
    return [f"{dataset}.{column} changes {name}" for name in moved]


def differs(names, before, after, ordered=False):
    old, new = ([tuple(_plain(row.get(name)) for name in names) for row in rows] for rows in (before, after))
    return old != new if ordered else Counter(old) != Counter(new)


def _plain(value):
    if isinstance(value, float):
        return None if math.isnan(value) else float(f"{value:.9g}")
    if isinstance(value, dict):
        return tuple((key, _plain(item)) for key, item in sorted(value.items()))
    if isinstance(value, list | tuple):
        return tuple(map(_plain, value))
    return value if isinstance(value, int | str | None) else repr(value)
