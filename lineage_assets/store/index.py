"""Keeps today's graph in step with the reports that stand, redoing only what a change can reach."""

import json
import secrets
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace
from typing import Any

from sqlalchemy import Connection, select

from lineage_assets.model.aliases import Role
from lineage_assets.model.canonical import Spelling, merge_dataset, renamed, respelled
from lineage_assets.model.codec import encode
from lineage_assets.model.dataset import Dataset
from lineage_assets.model.definition import Definition
from lineage_assets.model.names import DatasetRef
from lineage_assets.model.reconcile import Reconciled, reconcile
from lineage_assets.model.report import Claim, Ruling
from lineage_assets.store import bulk, mentions, schema
from lineage_assets.store.contents import Contents, decoded
from lineage_assets.store.index_rows import Indexed, replace_definitions
from lineage_assets.store.keys import from_micros, key_of, name_key, to_micros
from lineage_assets.store.ledger import Entry
from lineage_assets.store.mentions import LOOSE, MentionRow
from lineage_assets.store.positions import load_position, save_position
from lineage_assets.store.schema import now_datasets, now_mentions, reports

_WRITING = (Role.WRITES.value, LOOSE)
_DESCRIBING = (Role.LISTS_COLUMNS.value, Role.DESCRIBES.value)
_RULING = (Role.RULED.value,)
_MANY_REPORTS = 200
_REVISION = "graph_revision"

_BY_REPORT = select(now_mentions).where(bulk.among(now_mentions.c.report_id))
_BY_NAME = select(now_mentions).where(bulk.among(now_mentions.c.name_key))
_READING = _BY_NAME.where(now_mentions.c.role == Role.READS.value)
_LISTED = select(now_mentions.c.name_key).where(
    bulk.among(now_mentions.c.name_key), now_mentions.c.role == Role.LISTS_COLUMNS.value
)
_CLAIMS = (
    select(now_mentions.c.name_key, now_mentions.c.hash, reports.c.source, reports.c.unit, reports.c.since)
    .join_from(now_mentions, reports, reports.c.id == now_mentions.c.report_id)
    .where(bulk.among(now_mentions.c.name_key))
)
_DATASETS = select(now_datasets.c.key, now_datasets.c.body).where(bulk.among(now_datasets.c.key))


def revision(connection: Connection) -> str:
    """Changes whenever today's graph may have. It is random, so a restored backup cannot repeat one."""
    return load_position(connection, _REVISION) or ""


def update(
    connection: Connection,
    contents: Contents,
    begun: Sequence[tuple[Entry, Sequence[str]]],
    ended: Collection[int],
) -> None:
    """`begun` holds each new standing entry with its statements' hashes, and `ended` the entries' ids."""
    old = [MentionRow(*row) for row in bulk.fetch(connection, _BY_REPORT, ended)]
    new = [
        row
        for entry, hashes in begun
        for content in hashes
        for row in mentions.rows_of(entry.id, entry.source, content, contents[content])
    ]
    bulk.delete(connection, now_mentions.c.report_id, ended)
    bulk.insert(connection, now_mentions, new)
    moved, touched = mentions.rejoin_names(connection, old, new)
    reads = [{(row.name_key, row.detail) for row in rows if row.role == Role.READS} for rows in (old, new)]
    named = {key for key, _ in reads[0] ^ reads[1]}
    # What is read of a dataset tells something only where nobody lists its columns.
    named -= {key for (key,) in bulk.fetch(connection, _LISTED, named)}
    named.update(row.name_key for row in (*old, *new) if row.role in (*_WRITING, *_DESCRIBING, *_RULING))
    builder = _Builder(connection, contents)
    builder.rebuild(touched | builder.homes(named), moved)
    save_position(connection, _REVISION, secrets.token_hex(12))
    if connection.dialect.name == "postgresql" and _is_much(begun):
        # Until autovacuum comes round, the planner would take these tables for small, and scan them.
        tables = [name for name in schema.metadata.tables if name.startswith("lineage_now_")]
        connection.exec_driver_sql(f"ANALYZE {', '.join(tables)}, {reports.name}, {schema.contents.name}")


def _is_much(begun: Sequence[tuple[Entry, Sequence[str]]]) -> bool:
    """A fifth of all the reports that the store has had, which are numbered from 1."""
    return len(begun) >= _MANY_REPORTS and len(begun) * 5 >= max(entry.id for entry, _ in begun)


class _Builder:
    """Works on subjects: the key of a dataset, or of a job's definitions that have no dataset."""

    def __init__(self, connection: Connection, contents: Contents) -> None:
        self._connection = connection
        self._contents = contents
        self._canonical: dict[DatasetRef, DatasetRef] = {}
        self._names: defaultdict[int, list[DatasetRef]] = defaultdict(list)
        self._hashes: dict[int, str] = {}
        """Stored definitions' hashes by their `id`, so that an unaltered one is not stored twice."""
        self._spellings: dict[DatasetRef, Spelling] = {}

    def homes(self, name_keys: Collection[int]) -> set[int]:
        found = mentions.names_by(self._connection, "key", name_keys)
        self._canonical.update(found)
        return set(map(name_key, found.values())) | (set(name_keys) - set(map(name_key, found)))

    def rebuild(self, subjects: set[int], moved: set[int]) -> None:
        results = self._reconciled(subjects)
        changed = self._merge_datasets(subjects, results)
        reached = moved | {name_key(name) for key in changed for name in self._names[key]}
        results.update(self._reconciled(self._readers(reached) - subjects))
        definitions = [result.claim.statement for group in results.values() for result in group]
        self._load_spellings({ref for d in definitions for ref in (*d.inputs, d.dataset) if ref})
        replace_definitions(
            self._connection, {key: list(map(self._indexed, group)) for key, group in results.items()}
        )
        self._mark_overtaken(result for group in results.values() for result in group)

    def _claims(self, subjects: Collection[int], roles: Sequence[str]) -> dict[int, list[Claim[Any]]]:
        home = {key: key for key in subjects}
        home.update({name_key(name): key for key in subjects for name in self._names[key]})
        query = _CLAIMS.where(now_mentions.c.role.in_(roles)).order_by(now_mentions.c.hash)
        rows = bulk.fetch(self._connection, query, home)
        self._contents.load(row.hash for row in rows)
        found: dict[int, list[Claim[Any]]] = {key: [] for key in subjects}
        for key, content, source, unit, since in rows:
            statement = self._contents[content]
            self._hashes[id(statement)] = content
            found[home[key]].append(Claim(statement, source, unit, from_micros(since)))
        return found

    def _reconciled(self, subjects: Collection[int]) -> dict[int, list[Reconciled]]:
        for name, home in mentions.names_by(self._connection, "dataset_key", subjects).items():
            self._canonical[name] = home
            self._names[name_key(home)].append(name)
        said = self._claims(subjects, (*_WRITING, *_RULING))
        claims = {
            key: [c for c in group if isinstance(c.statement, Definition)] for key, group in said.items()
        }
        rulings = {key: [c.statement for c in said[key] if isinstance(c.statement, Ruling)] for key in said}
        inputs = {ref for group in claims.values() for claim in group for ref in claim.statement.inputs}
        self.homes([name_key(ref) for ref in inputs - self._canonical.keys()])
        return {key: reconcile(map(self._renamed, group), rulings[key]) for key, group in claims.items()}

    def _renamed(self, claim: Claim[Definition]) -> Claim[Definition]:
        return replace(claim, statement=renamed(claim.statement, self._canonical.__getitem__))

    def _merge_datasets(self, subjects: set[int], results: dict[int, list[Reconciled]]) -> set[int]:
        """Gives those whose columns' names changed, since their readers may need another spelling."""
        live = [key for key in subjects if self._names[key]]
        described = self._claims(live, _DESCRIBING)
        read = self._columns_read(
            [key for key in live if not any(c.statement.complete for c in described[key])]
        )
        stored = dict(bulk.fetch(self._connection, _DATASETS, subjects))
        rows, changed = [], set()
        for key in live:
            ref, writers = self._canonical[self._names[key][0]], [result.claim for result in results[key]]
            dataset = merge_dataset(ref, self._names[key], described[key], writers, read.get(key, ()))
            self._spellings[ref] = _spelling(dataset)
            body = encode(dataset)
            if body == stored.get(key):
                del stored[key]
                continue
            rows.append((key, *ref, encode(replace(dataset, fields=())), body))
            if key in stored and _spelling(decoded(Dataset, stored[key])).exact != self._spellings[ref].exact:
                changed.add(key)
        bulk.delete(self._connection, now_datasets.c.key, stored)
        bulk.insert(self._connection, now_datasets, rows)
        return changed

    def _columns_read(self, subjects: Iterable[int]) -> dict[int, set[str]]:
        home = {name_key(name): key for key in subjects for name in self._names[key]}
        found = defaultdict(set)
        for row in bulk.fetch(self._connection, _READING, home):
            found[home[row.name_key]].update(json.loads(row.detail or "[]"))
        return found

    def _readers(self, name_keys: Collection[int]) -> set[int]:
        reading = {(row.report_id, row.hash) for row in bulk.fetch(self._connection, _READING, name_keys)}
        query = _BY_REPORT.where(now_mentions.c.role.in_(_WRITING))
        rows = bulk.fetch(self._connection, query, {report_id for report_id, _ in reading})
        return self.homes({row.name_key for row in rows if (row.report_id, row.hash) in reading})

    def _load_spellings(self, refs: set[DatasetRef]) -> None:
        missing = [name_key(ref) for ref in refs - self._spellings.keys()]
        for _, body in bulk.fetch(self._connection, _DATASETS, missing):
            dataset = decoded(Dataset, body)
            self._spellings[dataset.ref] = _spelling(dataset)

    def _indexed(self, result: Reconciled) -> Indexed:
        definition = respelled(result.claim.statement, self._spellings)
        return Indexed(
            definition, result.claim.source, self._hashes.get(id(definition)), result.disagreements
        )

    def _mark_overtaken(self, results: Iterable[Reconciled]) -> None:
        for result in results:
            for claim, moment in result.overtaken:
                standing = (reports.c.unit_key == key_of(claim.source, claim.unit)) & reports.c.until.is_(
                    None
                )
                self._connection.execute(reports.update().where(standing).values(overtaken=to_micros(moment)))


def _spelling(dataset: Dataset) -> Spelling:
    return Spelling(field.name for field in dataset.fields)
