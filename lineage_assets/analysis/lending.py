"""Makes two sides comparable when only one has a dbt catalog, as after a plain `dbt compile`."""

from dataclasses import replace

from lineage_assets.analysis.descriptions import content_of, relation_of
from lineage_assets.analysis.resolving import columns_of, is_sql, lists_its_columns, resolve_again
from lineage_assets.model.catalog import Table
from lineage_assets.model.dataset import Field
from lineage_assets.model.definition import Definition
from lineage_assets.model.graph import Graph
from lineage_assets.model.lineage import Lineage
from lineage_assets.model.memory_graph import MemoryGraph
from lineage_assets.model.names import DBT_NAMESPACE


def with_schemas_of(graph: Graph, other: Graph) -> Graph:
    """`graph`, with the columns that no SQL decides and that only `other` knows."""
    datasets = dict(graph.datasets(list(graph.names())))
    unknown = {
        ref for ref, found in datasets.items() if not found.complete and ref.namespace == DBT_NAMESPACE
    }
    unknown -= {definition.dataset for definition in graph.writers(unknown) if is_sql(definition)}
    lent = {
        ref: dataset
        for ref, dataset in other.datasets(unknown).items()
        # An edited seed may have had other columns.
        if dataset.complete and content_of(dataset) == content_of(datasets[ref])
    }
    if not lent:
        return graph
    nodes = [replace(Table.of(found), parts=relation_of(found)) for found in datasets.values()]
    resolved = resolve_again(graph, {ref: columns_of(found) for ref, found in lent.items()}, nodes=nodes)
    for ref, dataset in lent.items():
        datasets[ref] = replace(datasets[ref], fields=dataset.fields, complete=True)
    for _, now in resolved.values():
        if now.dataset and now.creates and lists_its_columns(now):
            fields = tuple(Field(column.name) for column in now.columns)
            datasets[now.dataset] = replace(datasets[now.dataset], fields=fields, complete=True)
    definitions = tuple(_renewed(d, *resolved[d]) if d in resolved else d for d in graph.definitions())
    return MemoryGraph.of(Lineage(definitions, tuple(datasets.values()), tuple(graph.jobs())))


def _renewed(reported: Definition, before: Definition, after: Definition) -> Definition:
    """Keeps what the connector added to the SQL's own lineage, such as a gap for a stale manifest."""
    own = {(gap.kind, gap.column) for gap in before.gaps}
    gaps = [gap for gap in reported.gaps if (gap.kind, gap.column) not in own]
    reads = [read for read in reported.reads if read not in before.reads]
    return replace(after, gaps=(*after.gaps, *gaps), reads=(*after.reads, *reads))
