"""Which reported names are one dataset.

The answer depends only on the statements that stand, never on their order. So it has a value at every
past moment, and a join is undone when the statement behind it is retired or a person overrules it.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from enum import StrEnum
from itertools import combinations
from typing import NamedTuple

from lineage_assets.model.dataset import Dataset
from lineage_assets.model.definition import Definition
from lineage_assets.model.names import ASSET_NAMESPACE, DBT_NAMESPACE, DatasetRef
from lineage_assets.model.report import Alias, Ruling, Statement

_LABELS = (ASSET_NAMESPACE, DBT_NAMESPACE)
_NOT_TABLES = re.compile(r"(file|s3|gs|abfss?|wasbs?|hdfs|dbfs|s?ftp|https?|kafka|pubsub|ai)(:|$)")


class Role(StrEnum):
    """What a statement says of a name, from most to least authority."""

    WRITES = "writes"
    LISTS_COLUMNS = "lists_columns"
    DESCRIBES = "describes"
    READS = "reads"
    ALIAS = "alias"
    DECIDED = "decided"
    RULED = "ruled"


class Mention(NamedTuple):
    role: Role
    ref: DatasetRef
    source: str
    same_as: DatasetRef | None = None


def mentions(statement: Statement, source: str) -> Iterator[Mention]:
    if isinstance(statement, Definition):
        if statement.dataset:
            yield Mention(Role.WRITES, statement.dataset, source)
        for ref in statement.inputs:
            yield Mention(Role.READS, ref, source)
    elif isinstance(statement, Dataset):
        yield Mention(Role.LISTS_COLUMNS if statement.complete else Role.DESCRIBES, statement.ref, source)
        for alias in statement.aliases:
            yield Mention(Role.ALIAS, alias, source, statement.ref)
    elif isinstance(statement, Alias):
        yield Mention(Role.DECIDED, statement.name, source, statement.dataset)
    elif isinstance(statement, Ruling):
        yield Mention(Role.RULED, statement.dataset, source)


def last_part(name: str) -> str:
    return name.replace("/", ".").rpartition(".")[2].lower()


def join_names(found: Iterable[Mention]) -> dict[DatasetRef, DatasetRef]:
    """Each name to the canonical name of its dataset. An alias that could mean two datasets is left out."""
    joiner = _Joiner({mention for mention in found if mention.role is not Role.RULED})
    joiner.join_stated()
    joiner.join_spellings()
    joiner.attach_labels()
    return joiner.canonical()


def is_table(ref: DatasetRef) -> bool:
    """Only a table's name may differ in case, or lack its namespace, and still be the same."""
    return ref.namespace not in _LABELS and not _NOT_TABLES.match(ref.namespace or "")


AUTHORITY = {role: rank for rank, role in enumerate(Role)}


class _Joiner:
    """A label is an asset key or a dbt id. It follows its table, and never joins two different tables."""

    def __init__(self, found: set[Mention]) -> None:
        self._parent: dict[DatasetRef, DatasetRef] = {}
        self._authority: dict[DatasetRef, int] = {}
        self._listed_by: defaultdict[DatasetRef, set[str]] = defaultdict(set)
        self._labelled: defaultdict[DatasetRef, set[DatasetRef]] = defaultdict(set)
        self._stated: set[tuple[DatasetRef, DatasetRef]] = set()
        self._decided: dict[DatasetRef, DatasetRef] = {}
        for role, ref, source, same_as in sorted(found, key=_decisions_in_order):
            if role is Role.DECIDED and same_as:
                self._decided[ref] = same_as
                continue
            self._authority[ref] = min(AUTHORITY[role], self._authority.get(ref, len(Role)))
            if role is Role.LISTS_COLUMNS:
                self._listed_by[ref].add(source)
            elif same_as:
                self._stated.add((ref, same_as))

    def join_stated(self) -> None:
        for name, dataset in self._decided.items():
            if name != dataset and (name in self._authority or dataset in self._authority):
                self._authority.setdefault(name, AUTHORITY[Role.DECIDED])
                self._authority.setdefault(dataset, AUTHORITY[Role.DECIDED])
                self._join(name, dataset)
        labelled = []
        for one, other in self._stated:
            if (one.namespace in _LABELS) != (other.namespace in _LABELS):
                labelled.append((one, other) if one.namespace in _LABELS else (other, one))
            elif one not in self._decided and (other not in self._decided or other.namespace in _LABELS):
                self._join(one, other)
        for label, table in labelled:
            if label not in self._decided:
                self._labelled[self._root(label)].add(table)
        for tables in self._labelled.values():
            for one, other in combinations(tables.difference(self._decided), 2):
                if same_table_name(one.name, other.name):
                    self._join(one, other)

    def join_spellings(self) -> None:
        alike = defaultdict(list)
        for ref in self._authority:
            if is_table(ref) and ref not in self._decided:
                alike[ref.name.lower()].append(ref)
        for refs in alike.values():
            if len(refs) > 1:
                self._join_alike(refs)

    def _join_alike(self, refs: list[DatasetRef]) -> None:
        placed = [ref for ref in refs if ref.namespace is not None]
        namespaces = {ref.namespace for ref in placed}
        for namespace in namespaces:
            self._join_unless_distinct([ref for ref in placed if ref.namespace == namespace])
        unplaced = [ref for ref in refs if ref.namespace is None]
        homes = {self._root(ref) for ref in placed}
        distinct = self._are_distinct(unplaced)
        left = []
        for ref in unplaced:
            exact = [other for other in placed if other.name == ref.name]
            if len(homes) == 1 and not distinct:
                self._join(ref, placed[0])
            elif len(namespaces) == 1 and exact:
                self._join(ref, exact[0])
            elif self._root(ref) not in homes:
                left.append(ref)
        self._join_unless_distinct(left)

    def _join_unless_distinct(self, spellings: list[DatasetRef]) -> None:
        if not self._are_distinct(spellings):
            for ref in spellings[1:]:
                self._join(spellings[0], ref)

    def _are_distinct(self, spellings: list[DatasetRef]) -> bool:
        """A source that lists the columns of both `Orders` and `orders` knows them to be two tables."""
        sources = [source for ref in spellings for source in self._listed_by.get(ref, ())]
        return len(sources) > len(set(sources))

    def attach_labels(self) -> None:
        for label, tables in self._labelled.items():
            best = min(self._authority[table] for table in tables)
            homes = {self._root(table) for table in tables if self._authority[table] == best}
            if len(homes) == 1:
                self._join(label, homes.pop())

    def canonical(self) -> dict[DatasetRef, DatasetRef]:
        groups = defaultdict(list)
        for ref in self._authority:
            groups[self._root(ref)].append(ref)
        names: dict[DatasetRef, DatasetRef] = {}
        for group in groups.values():
            if min(self._authority[ref] for ref in group) <= AUTHORITY[Role.READS]:
                names.update(dict.fromkeys(group, min(group, key=self._preference)))
        return names

    def _preference(self, ref: DatasetRef) -> tuple[object, ...]:
        return (
            self._decided.get(ref, ref) != ref,
            ref.namespace in _LABELS,
            ref.namespace is None,
            self._authority[ref] > AUTHORITY[Role.READS],
            ref not in self._listed_by,
            self._authority[ref],
            -len(ref.name) if is_table(ref) else 0,
            ref.namespace or "",
            ref.name,
        )

    def _join(self, one: DatasetRef, other: DatasetRef) -> None:
        one, other = self._root(one), self._root(other)
        if one != other:
            self._parent[one] = other

    def _root(self, ref: DatasetRef) -> DatasetRef:
        while (parent := self._parent.get(ref)) is not None:
            self._parent[ref] = self._parent.get(parent, parent)
            ref = parent
        return ref


def _decisions_in_order(mention: Mention) -> str:
    return mention.source if mention.role is Role.DECIDED else ""


def same_table_name(one: str, other: str) -> bool:
    short, long = sorted((one.lower(), other.lower()), key=len)
    return long == short or long.endswith(f".{short}")
