"""The columns that a dataset has had."""

from collections import defaultdict
from collections.abc import Sequence
from datetime import datetime

from sqlalchemy import Connection, select

from lineage_assets.model.aliases import Role
from lineage_assets.model.canonical import step_of
from lineage_assets.model.dataset import Dataset, Field
from lineage_assets.store import bulk
from lineage_assets.store.contents import Contents
from lineage_assets.store.keys import from_micros, name_key
from lineage_assets.store.schema import contents, now_mentions, reports, statements

_UNITS = (
    select(reports.c.unit_key)
    .join_from(now_mentions, reports, reports.c.id == now_mentions.c.report_id)
    .where(bulk.among(now_mentions.c.name_key), now_mentions.c.role == Role.LISTS_COLUMNS.value)
)
_SAID = (
    select(reports.c.source, reports.c.since, statements.c.hash)
    .join_from(reports, statements, statements.c.digest == reports.c.digest)
    .join(contents, contents.c.hash == statements.c.hash)
    .where(bulk.among(reports.c.unit_key), contents.c.kind == "dataset")
    .order_by(reports.c.source, reports.c.since)
)


def past_schemas(connection: Connection, dataset: Dataset) -> list[list[tuple[datetime, Sequence[Field]]]]:
    """For each source that lists its columns today, all that it has listed: by migration, then by time."""
    names = {dataset.ref, *dataset.aliases}
    units = {key for (key,) in bulk.fetch(connection, _UNITS, list(map(name_key, names)))}
    rows = bulk.fetch(connection, _SAID, units)
    known = Contents(connection)
    known.load(row.hash for row in rows)
    found = defaultdict(list)
    for source, since, content in rows:
        said = known[content]
        if isinstance(said, Dataset) and said.complete and said.ref in names:
            found[source].append((from_micros(since), said))
    return [
        [(at, said.fields) for at, said in sorted(listed, key=lambda one: step_of(one[1]))]
        for listed in found.values()
    ]
