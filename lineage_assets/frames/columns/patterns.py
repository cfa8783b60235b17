"""Picks a frame's columns by a test of their names."""

import re
from collections.abc import Callable
from dataclasses import replace

from lineage_assets.frames.columns.expressions import Context
from lineage_assets.frames.columns.terms import Term, term_of
from lineage_assets.frames.python.values import Value, has_hole

_MOST_REPEATS = 4


def every(context: Context) -> list[Term]:
    terms = map(term_of, context.relation.entries)
    return [term for term in terms if term.name not in context.keys]


def by_name(context: Context, test: Callable[[str], object] | None) -> list[Term]:
    """With no test, any column may be meant."""
    if test is None:
        gap = context.run.tracer.opaque("this choice of columns", context.relation.values)
        return [replace(term, doubt=gap) for term in every(context)]
    return [
        replace(term, run=term.run.only(lambda name: bool(test(name)), "matching")) if term.run else term
        for term in every(context)
        if term.run or test(term.name)
    ]


def matcher(pattern: Value, flags: int = 0) -> Callable[[str], object] | None:
    """None for a pattern that is not known, or that could backtrack for long."""
    if not isinstance(pattern, str) or has_hole(pattern) or len(pattern) > 1000:
        return None
    if len(re.findall(r"[*+{]|[^(]\?", pattern)) > _MOST_REPEATS or re.search(r"\)[*+{]|\[\[", pattern):
        return None
    try:
        return re.compile(pattern, flags).search
    except re.error:
        return None
