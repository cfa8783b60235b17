"""What one value edge does to sensitive data."""

import re
from collections.abc import Collection, Mapping
from dataclasses import replace
from enum import Enum, auto

from lineage_assets.analysis.governance.patterns import Patterns
from lineage_assets.analysis.resolving import GraphCatalog, is_sql
from lineage_assets.model.catalog import MemoryCatalog
from lineage_assets.model.dataset import Dataset
from lineage_assets.model.definition import Definition, EdgeKind, Logic, Origin, Subtype
from lineage_assets.model.graph import Graph, Link
from lineage_assets.model.names import DatasetRef
from lineage_assets.model.rulebook import Rulebook

# An edge says only that it masks. Its logic tells a count, which is anonymous, from a hash, which is not.
_HASH = re.compile(
    r"\b(?:\w*(?:hash|hmac|crypt|checksum|fingerprint|digest|md5|crc32)\w*|sha\d*(?:_\w+)?|hll\w*)\s*\(",
    re.IGNORECASE,
)
_REVERSIBLE = re.compile(r"encrypt\w*\s*\(", re.IGNORECASE)
"""A later step may decrypt it, and a tag that has become pseudonymous stays so."""
_COUNT = re.compile(
    r"\b(?:(?:approx_?|regr_|null_)?count(?:_?(?:if|big|distinct))?|approx_distinct|(?:approx_)?n_?unique"
    r"|uniq(?:exact|combined\d*|theta)?(?:if)?|size|len)\b",
    re.IGNORECASE,
)


class Passage(Enum):
    OPEN = auto()
    HASHED = auto()
    COUNTED = auto()
    ACCEPTED_FUNCTION = auto()
    ACCEPTED_COLUMN = auto()


class Masking:
    def __init__(self, graph: Graph, book: Rulebook, datasets: Mapping[DatasetRef, Dataset]) -> None:
        self._graph, self._datasets = graph, datasets
        self._counts = book.counts_mask
        self._columns = Patterns(book.masking_columns)
        self._functions = {name.rpartition(".")[2].upper() for name in book.masking_functions}
        self._without: dict[tuple[DatasetRef, str | None], tuple[Definition, Definition] | None] = {}

    def of(self, link: Link, logic: Logic | None) -> Passage:
        """A guess masks nothing, and a hash stays a hash whatever the policy accepts."""
        edge, code = link.edge, " ".join(step.code for step in logic.steps) if logic else ""
        if edge.inferred or link.origin is Origin.INFERRED:
            return Passage.OPEN
        masks = edge.masking and not _REVERSIBLE.search(code)
        if masks and _HASH.search(code):
            return Passage.HASHED
        if edge.column and self._columns.cover(self._datasets[link.dataset], edge.column):
            return Passage.ACCEPTED_COLUMN
        if masks:
            counted = self._counts and edge.subtype is Subtype.AGGREGATION and _COUNT.search(code)
            return Passage.COUNTED if counted else Passage.HASHED
        called = any(name in code.upper() for name in self._functions)
        return Passage.ACCEPTED_FUNCTION if called and self._only_through_calls(link) else Passage.OPEN

    def _only_through_calls(self, link: Link) -> bool:
        """`coalesce(redact(a), a)` calls the function and masks nothing.

        So the code is resolved again with NULL for each call, and the edge must then be gone.
        """
        key = link.dataset, link.job
        if key not in self._without:
            self._without[key] = self._resolved(link)
        if (pair := self._without[key]) is None:
            return False
        before, after = (_sources(definition, link.edge.column or "") for definition in pair)
        source = link.edge.source.dataset, (link.edge.source.column or "").lower()
        return before is not None and after is not None and source in before - after

    def _resolved(self, link: Link) -> tuple[Definition, Definition] | None:
        from lineage_assets.sql import reanalyze

        writer = next((d for d in self._graph.writers([link.dataset]) if d.job == link.job), None)
        if writer is None or not is_sql(writer):
            return None
        catalog = GraphCatalog(self._graph, {}, MemoryCatalog())
        bare = _without_calls(writer.code, writer.dialect or "", self._functions)
        return reanalyze(writer, catalog), reanalyze(replace(writer, code=bare), catalog)


def _sources(definition: Definition, column: str) -> set[tuple[DatasetRef, str]] | None:
    """Those of a column's value. None if they are not all known."""
    name = column.lower()
    if name not in (one.name.lower() for one in definition.columns):
        return None
    if any((gap.column or name).lower() == name for gap in definition.gaps):
        return None
    return {
        (edge.source.dataset, (edge.source.column or "").lower())
        for edge in definition.edges
        if (edge.column or "").lower() == name and edge.subtype.kind is EdgeKind.VALUE
    }


def _without_calls(code: str, dialect: str, functions: Collection[str]) -> str:
    from lineage_assets.sql.dialects import rules_for
    from lineage_assets.sql.text.lexer import tokenize

    tokens = tokenize(code, rules_for(dialect))
    parts, done, at = [], 0, 0
    while at < len(tokens) - 1:
        name = code[tokens[at].start : tokens[at].end].strip('"`[]').upper()
        if name in functions and tokens[at + 1].word == "(":
            first, at, depth = at, at + 1, 1
            while first >= 2 and tokens[first - 1].word == ".":
                first -= 2
            while depth and at < len(tokens) - 1:
                at += 1
                depth += (tokens[at].word == "(") - (tokens[at].word == ")")
            parts += [code[done : tokens[first].start], "NULL"]
            done = tokens[at].end
        at += 1
    return "".join((*parts, code[done:]))
