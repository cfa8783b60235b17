"""What a store holds, in a form that two stores can be compared by."""

from sqlalchemy import func, select

from lineage_assets.store import history
from lineage_assets.store.database import open_store
from lineage_assets.store.graph import graph_of
from lineage_assets.store.staged import staged


def held(location):
    with open_store(location) as store, store.read() as connection:
        graph = graph_of(connection)
        return {
            "definitions": sorted(map(repr, graph.definitions())),
            "datasets": sorted(map(repr, graph.datasets(list(graph.names())).values())),
            "jobs": sorted(map(repr, graph.jobs())),
            "changes": [counts for _, counts in history.moments(connection)],
        }


def rows_staged(location):
    with open_store(location) as store, store.read() as connection:
        return connection.scalar(select(func.count()).select_from(staged))
