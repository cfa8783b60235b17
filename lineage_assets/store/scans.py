"""What a scan remembers of a source, and what it may learn from the others."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from datetime import datetime
from functools import cached_property
from typing import Any

from sqlalchemy import Connection, func, select

from lineage_assets.model.aliases import Role, is_table, last_part
from lineage_assets.model.canonical import step_of
from lineage_assets.model.catalog import Table
from lineage_assets.model.dataset import Dataset, Job
from lineage_assets.model.definition import Definition
from lineage_assets.model.lineage import Lineage
from lineage_assets.model.names import DatasetRef, split_name
from lineage_assets.model.references import Document
from lineage_assets.model.source import Remembered
from lineage_assets.store import bulk
from lineage_assets.store.contents import Contents
from lineage_assets.store.database import Store
from lineage_assets.store.keys import from_micros, key_of, name_key, to_micros
from lineage_assets.store.mentions import names_by
from lineage_assets.store.schema import now_mentions, now_names, reports, scanned_units


def remembered(connection: Connection, source: str) -> dict[str, Remembered]:
    columns = scanned_units.c
    query = select(columns.unit, columns.digest, columns.schema_digest, columns.problem)
    rows = bulk.rows(connection, query.where(columns.source_key == key_of(source)))
    return {unit: Remembered(*rest) for unit, *rest in rows}


def remember(
    connection: Connection, source: str, read: Mapping[str, Remembered], gone: Collection[str]
) -> None:
    bulk.delete(connection, scanned_units.c.key, [key_of(source, unit) for unit in (*read, *gone)])
    rows = [(key_of(source, unit), key_of(source), unit, *found) for unit, found in read.items()]
    bulk.insert(connection, scanned_units, rows)


def not_before_last(connection: Connection, source: str, now: datetime) -> datetime:
    """A scan replaces the one before it, even if that ran on a machine whose clock is ahead."""
    last = select(func.max(reports.c.last_seen), func.max(reports.c.until)).where(reports.c.source == source)
    return from_micros(max(to_micros(now), *(moment or 0 for moment in bulk.rows(connection, last)[0])))


def standing_lineage(connection: Connection, source: str, units: Collection[str]) -> dict[str, Lineage]:
    """What each unit reported last."""
    query = select(reports.c.unit, reports.c.digest).where(
        bulk.among(reports.c.unit_key), reports.c.until.is_(None)
    )
    latest = dict(
        bulk.fetch(connection, query.order_by(reports.c.last_seen), [key_of(source, u) for u in units])
    )
    contents = Contents(connection)
    listed = contents.listed_in(set(latest.values()))
    found = {}
    for unit, digest in latest.items():
        said = [contents[content] for content in listed[digest]]
        found[unit] = Lineage(
            tuple(one for one in said if isinstance(one, Definition)),
            tuple(one for one in said if isinstance(one, Dataset)),
            tuple(one for one in said if isinstance(one, Job)),
            documents=tuple(one for one in said if isinstance(one, Document)),
        )
    return found


def standing_datasets(
    connection: Connection, source: str, units: Collection[str]
) -> dict[str, list[Dataset]]:
    """As `standing_lineage`, without the cost of decoding the definitions."""
    query = (
        select(reports.c.unit, reports.c.id, now_mentions.c.hash)
        .join_from(reports, now_mentions, now_mentions.c.report_id == reports.c.id)
        .where(
            bulk.among(reports.c.unit_key),
            now_mentions.c.role.in_((Role.LISTS_COLUMNS.value, Role.DESCRIBES.value)),
        )
        .order_by(reports.c.last_seen)
    )
    rows = bulk.fetch(connection, query, [key_of(source, unit) for unit in units])
    latest = {row.unit: row.id for row in rows}
    contents = Contents(connection)
    contents.load(row.hash for row in rows)
    found: dict[str, list[Any]] = {unit: [] for unit in units}
    for unit, report_id, content in rows:
        if report_id == latest[unit]:
            found[unit].append(contents[content])
    return found


class OtherSchemas:
    """A catalog of the tables whose columns other sources listed. A name that two share is left out."""

    def __init__(self, store: Store, source: str, only: Collection[DatasetRef] | None = None) -> None:
        """With `only`, it need know no other tables, and so does not read the list of all."""
        self._store, self._source, self._only = store, source, only
        self._tables: dict[str, Sequence[Table]] = {}

    def tables_named(self, name: str) -> Sequence[Table]:
        if name not in self._tables:
            self._tables[name] = self._load(name, self._listed[name]) if name in self._listed else []
        return self._tables[name]

    def is_outdated(self) -> bool:
        """Whether something that it was asked would get another answer now."""
        fresh = OtherSchemas(self._store, self._source, self._only)
        return any(
            fresh._evidence(name) != self._evidence(name) and fresh.tables_named(name) != tables
            for name, tables in self._tables.items()
        )

    def _evidence(self, name: str) -> list[tuple[object, ...]]:
        """All that the answer for a name is made from."""
        return [(*row, self._aliases.get(row.dataset_key)) for row in self._listed.get(name, ())]

    def _load(self, name: str, rows: Sequence[Any]) -> list[Table]:
        with self._store.read() as connection:
            contents = Contents(connection)
            contents.load(row.hash for row in rows)
        said: defaultdict[int, list[Any]] = defaultdict(list)
        for row in rows:
            said[row.dataset_key].append(contents[row.hash])
        tables = []
        for key, datasets in said.items():
            table = Table.of(max(datasets, key=step_of))
            own = {dataset.ref.name.lower() for dataset in datasets}
            others = {
                ref.name.lower(): ref for ref in self._aliases.get(key, ()) if ref.name.lower() not in own
            }
            named = (table, *(Table(split_name(ref.name), ref, table.columns) for ref in others.values()))
            tables += [one for one in named if one.parts and one.parts[-1].lower() == name]
        names = [table.parts for table in tables]
        return sorted(
            (table for table in tables if names.count(table.parts) == 1), key=lambda t: t.ref.sort_key
        )

    @cached_property
    def _listed(self) -> dict[str, list[Any]]:
        columns = now_mentions.c
        query = (
            select(columns.name, columns.namespace, columns.hash, now_names.c.dataset_key)
            .join_from(now_mentions, now_names, now_names.c.key == columns.name_key)
            .where(columns.role == Role.LISTS_COLUMNS.value, columns.source != self._source)
            .order_by(columns.report_id.desc())
        )
        found = defaultdict(list)
        with self._store.read() as connection:
            if self._only is None:
                rows = bulk.rows(connection, query)
            else:
                keys = {key_of(last_part(ref.name)) for ref in self._only}
                homes = set(map(name_key, names_by(connection, "last_part_key", keys).values()))
                rows = bulk.fetch(connection, query.where(bulk.among(now_names.c.dataset_key)), homes)
            for row in rows:
                own, namespace, _, key = row
                if is_table(DatasetRef(own, namespace)):
                    names = (own, *(ref.name for ref in self._aliases.get(key, ())))
                    for last in {part.lower() for name in names for part in split_name(name)[-1:]}:
                        found[last].append(row)
        return dict(found)

    @cached_property
    def _aliases(self) -> dict[int, list[DatasetRef]]:
        """The names that people joined to each dataset. Code keeps its name, so a join can be undone."""
        columns = now_mentions.c
        query = (
            select(columns.name, columns.namespace, now_names.c.dataset_key)
            .join_from(now_mentions, now_names, now_names.c.key == columns.name_key)
            .where(columns.role == Role.DECIDED.value)
        )
        with self._store.read() as connection:
            keys = {row.dataset_key for row in bulk.rows(connection, query)}
            names = names_by(connection, "dataset_key", keys) if keys else {}
        found = defaultdict(list)
        for ref, home in names.items():
            if is_table(ref):
                found[name_key(home)].append(ref)
        return dict(found)
