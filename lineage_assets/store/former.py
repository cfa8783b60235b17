"""The datasets and columns that sources once reported. It reads only reports that were replaced."""

from collections import defaultdict

from sqlalchemy import Connection, select

from lineage_assets.model.dataset import Dataset
from lineage_assets.model.definition import Basis, Definition
from lineage_assets.model.names import DatasetRef
from lineage_assets.store import bulk
from lineage_assets.store.contents import Contents
from lineage_assets.store.schema import reports, statements

_PAGE = 500
_REPLACED = (
    select(statements.c.hash)
    .join_from(statements, reports, reports.c.digest == statements.c.digest)
    .where(reports.c.until.is_not(None))
    .distinct()
)


def former_columns(connection: Connection) -> dict[DatasetRef, set[str]]:
    """By the name under which each was reported. Many are still there. Guesses do not count."""
    hashes = [content for (content,) in bulk.rows(connection, _REPLACED)]
    found: defaultdict[DatasetRef, set[str]] = defaultdict(set)
    for start in range(0, len(hashes), _PAGE):
        page, contents = hashes[start : start + _PAGE], Contents(connection)
        contents.load(page)
        for said in map(contents.__getitem__, page):
            if isinstance(said, Dataset):
                found[said.ref].update(field.name for field in said.fields)
            elif isinstance(said, Definition) and said.dataset and said.basis is not Basis.INFERRED:
                found[said.dataset].update(column.name for column in said.columns)
    return dict(found)
