"""Which datasets each source mentions today, and the columns that it lists for them."""

from collections import defaultdict
from collections.abc import Collection

from sqlalchemy import Connection, select

from lineage_assets.model.aliases import Role
from lineage_assets.model.canonical import step_of
from lineage_assets.model.dataset import Dataset
from lineage_assets.model.names import DatasetRef
from lineage_assets.store import bulk
from lineage_assets.store.contents import Contents
from lineage_assets.store.schema import now_mentions

_mention = now_mentions.c


def roles(connection: Connection) -> dict[str, dict[DatasetRef, set[Role]]]:
    """By source, then by the name that it reported."""
    known = {role.value: role for role in (Role.WRITES, Role.LISTS_COLUMNS, Role.DESCRIBES, Role.READS)}
    query = select(_mention.source, _mention.name, _mention.namespace, _mention.role).distinct()
    found: defaultdict[str, dict[DatasetRef, set[Role]]] = defaultdict(dict)
    for source, name, namespace, role in bulk.rows(connection, query.where(_mention.role.in_(known))):
        found[source].setdefault(DatasetRef(name, namespace), set()).add(known[role])
    return dict(found)


def listed_columns(
    connection: Connection, sources: Collection[str]
) -> dict[str, dict[DatasetRef, list[str]]]:
    """Where a source lists a dataset several times, its last migration holds, and then its newest report."""
    query = select(_mention.source, _mention.hash).where(
        _mention.role == Role.LISTS_COLUMNS.value, _mention.source.in_(sources)
    )
    rows = bulk.rows(connection, query.order_by(_mention.report_id))
    contents = Contents(connection)
    contents.load(row.hash for row in rows)
    said = [(source, dataset) for source, key in rows if isinstance(dataset := contents[key], Dataset)]
    found: dict[str, dict[DatasetRef, list[str]]] = {source: {} for source in sources}
    for source, dataset in sorted(said, key=lambda one: step_of(one[1])):
        found[source][dataset.ref] = [field.name for field in dataset.fields]
    return found
