"""Resolves kept SQL again under other schemas, as far downstream as the schemas then differ."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence

from lineage_assets.analysis.changes import new_faults
from lineage_assets.analysis.selection import SHOWN_ONLY
from lineage_assets.model.catalog import Catalog, MemoryCatalog, Table
from lineage_assets.model.dataset import Dataset
from lineage_assets.model.definition import Definition, GapKind
from lineage_assets.model.graph import Graph
from lineage_assets.model.names import DBT_NAMESPACE, DatasetRef, split_name

Columns = Mapping[str, str | None]

# Only a cycle that widens a table on each turn needs this; a diamond settles in a few.
_MAX_TURNS = 50


class GraphCatalog:
    """A graph's schemas, with some replaced."""

    def __init__(self, graph: Graph, replaced: Mapping[DatasetRef, Columns], nodes: Catalog) -> None:
        self._graph = graph
        self._replaced = replaced
        self._nodes = nodes
        self._tables: dict[str, list[Table]] = {}

    def tables_named(self, name: str) -> Sequence[Table]:
        if name not in self._tables:
            names = self._graph.find(name)
            datasets = self._graph.datasets(set(names.values()))
            self._tables[name] = [
                Table(_parts(alias), ref, Table.of(datasets[ref]).columns if ref in datasets else None)
                for alias, ref in names.items()
                if alias.namespace != DBT_NAMESPACE and (alias == ref or "/" not in alias.name)
                if ref not in datasets or datasets[ref].kind not in SHOWN_ONLY
            ]
        tables = [*self._tables[name], *self._nodes.tables_named(name)]
        return [Table(t.parts, t.ref, self._replaced.get(t.ref, t.columns)) for t in tables]


def _parts(ref: DatasetRef) -> tuple[str, ...]:
    return split_name(ref.name.replace("/", "."))


def columns_of(dataset: Dataset) -> dict[str, str | None]:
    return {field.name: field.type for field in dataset.fields}


def is_sql(definition: Definition) -> bool:
    return bool(definition.code) and definition.dialect not in (None, "python")


def lists_its_columns(definition: Definition) -> bool:
    hides = (
        GapKind.UNKNOWN_SCHEMA,
        GapKind.UNPARSED,
        GapKind.LIMIT,
        GapKind.OPAQUE_CODE,
        GapKind.DYNAMIC_SQL,
    )
    return not any(gap.column is None and not gap.invalid and gap.kind in hides for gap in definition.gaps)


def resolve_again(
    graph: Graph,
    schemas: dict[DatasetRef, Columns],
    wanted: Callable[[Definition], bool] = lambda _: True,
    nodes: Iterable[Table] = (),
) -> dict[Definition, tuple[Definition, Definition]]:
    """Each wanted reader, as it resolves under the graph's schemas and under `schemas`.

    `schemas` gains each dataset whose columns differ as a result. Both sides are resolved here, so that
    they differ only by the change, and not by what was known when the code was first read.
    `nodes` are the tables of the datasets that go by a dbt id.
    """
    given = set(schemas)
    known = MemoryCatalog(nodes)
    old_catalog, new_catalog = GraphCatalog(graph, {}, known), GraphCatalog(graph, schemas, known)
    found: dict[Definition, tuple[Definition, Definition]] = {}
    turns: Counter[DatasetRef] = Counter()
    level = list(schemas)
    while level:
        readers, level = graph.readers(level), []
        for reader in filter(wanted, filter(is_sql, readers)):
            from lineage_assets.sql import reanalyze

            before = found[reader][0] if reader in found else reanalyze(reader, old_catalog)
            after = reanalyze(reader, new_catalog)
            found[reader] = before, after
            ref = reader.dataset
            if ref is None or ref in given or not reader.creates or turns[ref] >= _MAX_TURNS:
                continue
            # Code that fails leaves its table as it was.
            result = before if new_faults(before, after) else after
            names = [column.name for column in result.columns]
            was = list(schemas[ref]) if ref in schemas else [column.name for column in before.columns]
            if lists_its_columns(result) and (
                names != was or not (ref in schemas or lists_its_columns(before))
            ):
                schemas[ref] = dict.fromkeys(names)
                turns[ref] += 1
                level.append(ref)
    return found
