"""Takes the snapshot: each dataset that a configured source mentions, and the assets next to them."""

from collections import Counter, defaultdict
from dataclasses import replace

from sqlalchemy import Connection

from lineage_assets.model.aliases import AUTHORITY, Role
from lineage_assets.model.names import ASSET_SOURCE, DatasetRef
from lineage_assets.store import listings
from lineage_assets.store.graph import graph_of
from lineage_assets.sync.config import Config
from lineage_assets.sync.current.snapshot import FORMAT, Node, Snapshot


def take_snapshot(connection: Connection, config: Config) -> Snapshot:
    graph, roles = graph_of(connection), listings.roles(connection)
    datasets = graph.datasets(list(graph.names()))
    homes = {name: ref for ref, dataset in datasets.items() for name in (ref, *dataset.aliases)}
    mentions = [
        (min(AUTHORITY[role] for role in said), number, entry.name, homes[name])
        for number, entry in enumerate(config.sources)
        for name, said in roles.get(entry.id, {}).items()
        if name in homes
    ]
    sources = {ref: name for *_, name, ref in sorted(mentions, key=lambda one: one[:2], reverse=True)}
    made = {homes.get(name) for name, said in roles.get(ASSET_SOURCE, {}).items() if Role.WRITES in said}
    parents: defaultdict[DatasetRef, dict[DatasetRef, None]] = defaultdict(dict)
    jobs: defaultdict[DatasetRef, dict[str | None, None]] = defaultdict(dict)
    for found in graph.dependencies(sources):
        parents[found.dataset][found.source] = jobs[found.dataset][found.job] = None
    gaps = Counter(placed.dataset for placed in graph.gaps_in(sources))
    wanted = {*sources, *(parent for listed in parents.values() for parent in listed)}
    nodes = (
        Node(
            replace(dataset, properties=()),
            sources.get(ref),
            ref in made,
            tuple(parents.get(ref, ())),
            tuple(filter(None, jobs.get(ref, ()))),
            gaps[ref],
        )
        for ref, dataset in datasets.items()
        if ref in wanted
    )
    return Snapshot(FORMAT, tuple(nodes))
