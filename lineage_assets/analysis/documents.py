"""Which datasets each document names, and which of its names are no longer there."""

import re
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from enum import StrEnum
from typing import NamedTuple

from lineage_assets.model.aliases import is_table
from lineage_assets.model.dataset import Dataset
from lineage_assets.model.document import Json
from lineage_assets.model.graph import Graph
from lineage_assets.model.names import DBT_NAMESPACE, DatasetRef
from lineage_assets.model.references import Document, Reference, kept_parts

Former = Mapping[DatasetRef, Collection[str]]
"""Each dataset that was ever reported, with the columns that it has had."""
_Parts = tuple[str, ...]

_MOST_MEANINGS = 10
_FILE_ENDINGS = frozenset(
    "avro avsc cfg com conf csv db duckdb gz html ini io ipynb java jpg js json jsonl log md net org parquet "
    "pdf png py r rst scala sh sql svg toml ts tsv txt xls xlsx xml yaml yml zip".split()
)


class Finding(StrEnum):
    NAMED = "named"
    AMBIGUOUS = "ambiguous"
    """The name fits this dataset and others."""
    GONE = "gone"
    UNKNOWN = "unknown"
    """A table that was never recorded, in a schema that was. It may only have been left out of the scans."""


class Mention(NamedTuple):
    finding: Finding
    name: str
    reference: Reference
    dataset: DatasetRef | None = None
    """One that is there now."""
    column: str | None = None

    @property
    def where(self) -> str:
        line, page = self.reference.line, self.reference.page
        return f"line {line}" if line else f"page {page}" if page else ""


@dataclass(frozen=True, slots=True)
class Linked:
    document: Document
    mentions: tuple[Mention, ...]

    def found(self, finding: Finding) -> list[Mention]:
        return [mention for mention in self.mentions if mention.finding is finding]

    def to_dict(self) -> Json:
        return {
            "file": self.document.file,
            "title": self.document.title or None,
            "problem": self.document.problem or None,
            "out_of_date": bool(self.found(Finding.GONE)),
            "mentions": [
                {
                    "finding": one.finding.value,
                    "name": one.name,
                    "dataset": one.dataset and one.dataset.name,
                    "namespace": one.dataset and one.dataset.namespace,
                    "column": one.column,
                    "line": one.reference.line,
                    "page": one.reference.page,
                }
                for one in self.mentions
            ],
        }


def linked_documents(graph: Graph, former: Callable[[], Former] = dict) -> list[Linked]:
    documents = graph.documents()
    if not documents:
        return []
    names = _Names(graph.datasets(list(graph.names())), former())
    return [Linked(document, names.mentions_in(document)) for document in documents]


class _Names:
    def __init__(self, datasets: Mapping[DatasetRef, Dataset], former: Former) -> None:
        self._datasets = datasets
        self._columns = {ref: {f.name.lower(): f.name for f in one.fields} for ref, one in datasets.items()}
        self._now: defaultdict[_Parts, dict[DatasetRef, None]] = defaultdict(dict)
        self._whole: defaultdict[_Parts, dict[DatasetRef, None]] = defaultdict(dict)
        self._schemas: set[_Parts] = set()
        homes = {}
        for ref, dataset in datasets.items():
            for name in (ref, *dataset.aliases):
                homes[name], parts = ref, _parts(name)
                self._whole[parts][ref] = None
                for ending in _endings(name):
                    self._now[ending][ref] = None
                if is_table(name):
                    self._schemas.update(parts[start:-1] for start in range(len(parts) - 1))
        self._gone: dict[_Parts, DatasetRef] = {}
        self._had: defaultdict[DatasetRef, dict[_Parts, str]] = defaultdict(dict)
        for old in sorted(former, key=lambda ref: ref.sort_key):
            # A name may have gained its namespace or its database since, and still be the same table.
            heirs = [homes[old]] if old in homes else list(self._now.get(kept_parts(_parts(old)), ()))
            if len(heirs) == 1:
                self._had[heirs[0]].update({kept_parts([name]): name for name in sorted(former[old])})
            elif not heirs:
                self._gone.update({ending: old for ending in _endings(old) if ending not in self._now})

    def mentions_in(self, document: Document) -> tuple[Mention, ...]:
        found = {reference: list(self._mentions(reference)) for reference in document.references}
        named = {m.dataset: m for each in found.values() for m in each if m.dataset}
        present = {kept_parts([column]) for ref in named for column in self._columns[ref]}
        lost = {
            key: (ref, column)
            for ref, mention in named.items()
            if self._datasets[ref].complete and mention.finding is not Finding.AMBIGUOUS
            for key, column in self._had.get(ref, {}).items()
            if key not in present
        }
        for reference, mentions in found.items():
            # In a query, `o.total` is a column behind a table's alias.
            is_aliased = reference.in_code and len(reference.parts) == 2
            key = kept_parts(reference.parts[1:]) if is_aliased else reference.parts
            if not mentions and key in lost:
                ref, column = lost[key]
                mentions.append(Mention(Finding.GONE, f"{ref.name}.{column}", reference, ref, column))
        first: dict[tuple[object, ...], Mention] = {}
        for mention in (mention for mentions in found.values() for mention in mentions):
            first.setdefault((mention.finding, mention.name, mention.dataset), mention)
        return tuple(first.values())

    def _mentions(self, reference: Reference) -> Iterator[Mention]:
        parts = reference.parts
        if parts in self._now:
            yield from _each(self._fitting(parts), reference, {})
            return
        table, column = kept_parts(parts[:-1]), parts[-1]
        refs = self._fitting(table) if len(parts) > 1 else []
        if having := {ref: self._columns[ref][column] for ref in refs if column in self._columns[ref]}:
            yield from _each(list(having), reference, having)
        elif parts in self._gone:
            yield Mention(Finding.GONE, self._gone[parts].name, reference)
        elif len(parts) > 1 and column not in _FILE_ENDINGS:
            yield from self._missing(reference, refs)

    def _missing(self, reference: Reference, refs: Sequence[DatasetRef]) -> Iterator[Mention]:
        """`a.b`, where nothing is so named. `refs` are the datasets that `a` may be."""
        parts, column = reference.parts, reference.parts[-1]
        is_schema = parts[:-1] in self._schemas
        had = [ref for ref in refs if kept_parts([column]) in self._had.get(ref, ())]
        is_column = had or not (is_schema or (reference.in_code and len(parts) == 2))
        if refs and is_column and all(self._datasets[ref].complete for ref in had or refs):
            meant = had or refs
            ref = meant[0] if len(meant) == 1 else None
            yield Mention(
                Finding.GONE, f"{ref.name}.{column}" if ref else ".".join(parts), reference, ref, column
            )
        elif refs and is_column:
            yield from _each(refs, reference, {})
        elif not refs and (old := self._gone.get(kept_parts(parts[:-1]))):
            if len(parts) > 2 or not reference.in_code:
                yield Mention(Finding.GONE, old.name, reference)
        elif is_schema and not reference.in_code:
            yield Mention(Finding.UNKNOWN, ".".join(parts), reference)

    def _fitting(self, parts: _Parts) -> list[DatasetRef]:
        """A name in full outranks the end of another. One that fits too many says nothing."""
        found = self._whole.get(parts) or self._now.get(parts) or {}
        return list(found) if len(found) <= _MOST_MEANINGS else []


def _each(
    refs: Sequence[DatasetRef], reference: Reference, columns: Mapping[DatasetRef, str]
) -> Iterator[Mention]:
    finding = Finding.NAMED if len(refs) == 1 else Finding.AMBIGUOUS
    for ref in refs:
        column = columns.get(ref)
        yield Mention(finding, f"{ref.name}.{column}" if column else ref.name, reference, ref, column)


def _parts(ref: DatasetRef) -> _Parts:
    return tuple(part for part in re.split("[./]", ref.name.lower()) if part)


def _endings(ref: DatasetRef) -> list[_Parts]:
    """The forms by which people name it. A file's ending alone, such as `csv`, is not one."""
    parts = _parts(ref)
    is_file = len(parts) > 1 and parts[-1] in _FILE_ENDINGS and not is_table(ref)
    shortest = 2 if is_file and ref.namespace != DBT_NAMESPACE else 1
    return [kept_parts(parts[start:]) for start in range(len(parts) - shortest + 1)]
