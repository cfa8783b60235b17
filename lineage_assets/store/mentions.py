"""Which standing statements mention each name, and the alias table that follows from them."""

import json
from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import NamedTuple

from sqlalchemy import Connection, case, select

from lineage_assets.model.aliases import Mention, Role, join_names, last_part, mentions
from lineage_assets.model.canonical import read_columns
from lineage_assets.model.dataset import Job
from lineage_assets.model.definition import Definition
from lineage_assets.model.names import DatasetRef
from lineage_assets.model.references import Document
from lineage_assets.model.report import Statement
from lineage_assets.model.rulebook import Rulebook
from lineage_assets.store import bulk
from lineage_assets.store.keys import folded_key, key_of, name_key
from lineage_assets.store.schema import now_mentions, now_names

JOB = "job"
DOCUMENT = "document"
RULEBOOK = "rulebook"
LOOSE = "loose"
"""The role of a definition with no dataset. It is filed under its job, by `loose_key`."""
JOBS_KEY = key_of(JOB)
DOCUMENTS_KEY = key_of(DOCUMENT)
RULEBOOKS_KEY = key_of(RULEBOOK)
_NAMELESS = (JOB, DOCUMENT, RULEBOOK, LOOSE)
_ROLES = {role.value: role for role in Role}

_mention = now_mentions.c
_SAME_AS = case((_mention.role != Role.READS.value, _mention.detail))
_NAMING = select(_mention.role, _mention.name, _mention.namespace, _mention.source, _SAME_AS)
_OF_NAMES = _NAMING.add_columns(_mention.same_as_key).where(bulk.among(_mention.folded_key)).distinct()
_ALIASES_OF = select(_mention.folded_key).where(bulk.among(_mention.same_as_key))
_HOMES = select(now_names.c.key, now_names.c.dataset_key).where(bulk.among(now_names.c.key))


class MentionRow(NamedTuple):
    report_id: int
    hash: str
    role: str
    name_key: int
    name: str
    namespace: str | None
    source: str
    detail: str | None
    """As JSON: the columns that are read, or the dataset that an alias names."""
    folded_key: int | None = None
    same_as_key: int | None = None
    """The folded key of the dataset that an alias names."""

    @property
    def naming(self) -> tuple[object, ...] | None:
        """As much of it as `join_names` sees."""
        if self.role in _NAMELESS:
            return None
        return self.role, self.name_key, self.source, None if self.role == Role.READS else self.detail

    @property
    def mention(self) -> Mention:
        same_as = None if self.role == Role.READS else self.detail
        return _mention_of(self.role, self.name, self.namespace, self.source, same_as)


def loose_key(job: str | None) -> int:
    return key_of(LOOSE, job, None)


def rows_of(report_id: int, source: str, content: str, statement: Statement) -> Iterator[MentionRow]:
    read = {}
    if isinstance(statement, Job):
        yield MentionRow(report_id, content, JOB, JOBS_KEY, statement.name, None, source, None)
    elif isinstance(statement, Document):
        yield MentionRow(report_id, content, DOCUMENT, DOCUMENTS_KEY, statement.file, None, source, None)
    elif isinstance(statement, Rulebook):
        yield MentionRow(report_id, content, RULEBOOK, RULEBOOKS_KEY, statement.project, None, source, None)
    elif isinstance(statement, Definition):
        read = read_columns(statement)
        if statement.dataset is None:
            yield MentionRow(report_id, content, LOOSE, loose_key(statement.job), "", None, source, None)
    for role, ref, _, same_as in mentions(statement, source):
        detail = sorted(read.get(ref, ())) if role is Role.READS else same_as
        text = json.dumps(detail) if detail else None
        keys = folded_key(ref.name), folded_key(same_as.name) if same_as else None
        yield MentionRow(report_id, content, role.value, name_key(ref), *ref, source, text, *keys)


def rejoin_names(
    connection: Connection, old: Sequence[MentionRow], new: Sequence[MentionRow]
) -> tuple[set[int], set[int]]:
    """Brings the alias table up to date with the rows that went and came.

    Gives the names that moved, and the datasets that they left or joined.
    """
    before, after = ({row.naming: row for row in rows} for rows in (old, new))
    changed = [before.get(naming) or after[naming] for naming in before.keys() ^ after.keys() if naming]
    related = _related(connection, {key for row in changed for key in (row.folded_key, row.same_as_key)})
    wanted = {name_key(ref): (ref, name_key(home)) for ref, home in join_names(related).items()}
    gone = [before[naming].mention for naming in before.keys() - after.keys() if naming]
    named = {ref for mention in (*related, *gone) for ref in (mention.ref, mention.same_as) if ref}
    stored = dict(bulk.fetch(connection, _HOMES, set(map(name_key, named))))
    left = {key: home for key, home in stored.items() if key not in wanted or wanted[key][1] != home}
    joined = {key: found for key, found in wanted.items() if stored.get(key) != found[1]}
    bulk.delete(connection, now_names.c.key, left)
    rows = [(key, *ref, key_of(last_part(ref.name)), home) for key, (ref, home) in joined.items()]
    bulk.insert(connection, now_names, rows)
    return {*left, *joined}, {*left.values(), *(home for _, home in joined.values())}


def _related(connection: Connection, seeds: set[int | None]) -> list[Mention]:
    """The mentions that bear on these folded names: nothing but a spelling or an alias joins two names."""
    found: list[Mention] = []
    seen, level = {None, *seeds}, seeds
    while keys := [key for key in level if key is not None]:
        rows = bulk.fetch(connection, _OF_NAMES, keys)
        found += (_mention_of(*row[:5]) for row in rows)
        level = {row[-1] for row in (*rows, *bulk.fetch(connection, _ALIASES_OF, keys))} - seen
        seen |= level
    return found


def standing(connection: Connection) -> Iterable[Mention]:
    rows = bulk.rows(connection, _NAMING.where(_mention.role.not_in(_NAMELESS)))
    return (_mention_of(*row) for row in rows)


def _mention_of(role: str, name: str, namespace: str | None, source: str, same_as: str | None) -> Mention:
    other = DatasetRef(*json.loads(same_as)) if same_as else None
    return Mention(_ROLES[role], DatasetRef(name, namespace), source, other)


_canonical = now_names.alias("canonical")
_NAMES = select(now_names.c.name, now_names.c.namespace, _canonical.c.name, _canonical.c.namespace).join_from(
    now_names, _canonical, _canonical.c.key == now_names.c.dataset_key
)
_NAMES_BY = {
    column: _NAMES.where(bulk.among(now_names.c[column]))
    for column in ("key", "dataset_key", "last_part_key")
}


def names_by(connection: Connection, column: str, keys: Collection[int]) -> dict[DatasetRef, DatasetRef]:
    """Names to their canonical names, chosen by a column of the alias table."""
    found = {
        DatasetRef(*row[:2]): DatasetRef(*row[2:]) for row in bulk.fetch(connection, _NAMES_BY[column], keys)
    }
    return {ref: found[ref] for ref in sorted(found, key=lambda ref: ref.sort_key)}
