"""Turns the column lineage that a user wrote into a definition."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

from dagster import AssetKey

from lineage_assets.model.dataset import Dataset
from lineage_assets.model.definition import Basis, Column, Definition, Edge, Gap, GapKind, Subtype
from lineage_assets.model.lineage import Lineage
from lineage_assets.model.names import ColumnRef, DatasetRef, location_ref, match_name, split_name
from lineage_assets.orchestration.completion import with_alias
from lineage_assets.orchestration.declare import DECLARED_KEY
from lineage_assets.orchestration.index import AssetIndex, ends_alike
from lineage_assets.orchestration.schemas import column_lineage_in

Describe = Callable[[Iterable[AssetKey]], Mapping[AssetKey, Dataset]]
_Source = tuple[AssetKey | DatasetRef | str, str]
"""An asset, an outside dataset or a name that means nothing, and its column."""


def declared_lineage(
    own: Dataset, key: AssetKey, metadata: Mapping[str, Any], index: AssetIndex, describe: Describe
) -> Lineage | None:
    """From `declare_lineage` and `dagster/column_lineage`. Its datasets are the upstream assets."""
    written = _written(key, metadata, index)
    if not written:
        return None
    assets = describe({s for sources in written.values() for s, _ in sources if isinstance(s, AssetKey)})
    spelling = _Spelling(own)
    spellings = {asset: _Spelling(dataset) for asset, dataset in assets.items()}
    columns: dict[str, Column] = {}
    found: list[Edge | Gap] = []
    for name, sources in written.items():
        column = None if name is None else spelling.of(name)
        if name is not None and column is None:
            message = (
                f"Lineage is declared for `{name}`, which the asset does not have. Correct or remove it."
            )
            found.append(Gap(GapKind.UNKNOWN_SCHEMA, message, name))
            continue
        if column is not None:
            columns[column] = Column(column)
        found += (_edge(source, column, spellings) for source in sources)
    edges = sorted({edge for edge in found if isinstance(edge, Edge)}, key=lambda edge: edge.sort_key)
    inputs = tuple(dict.fromkeys((*(e.source.dataset for e in edges), *index.inputs(key))))
    definition = Definition(
        own.ref,
        index.job(key).name,
        tuple(columns.values()),
        tuple(edges),
        reads=tuple(sorted({edge.source for edge in edges}, key=lambda read: read.sort_key)),
        gaps=tuple(replace(g, sources=g.sources or inputs) for g in found if isinstance(g, Gap)),
        creates=True,
        basis=Basis.DECLARED,
    )
    return Lineage((definition,), tuple(with_alias(Dataset(d.ref, d.kind), k) for k, d in assets.items()))


class _Spelling:
    def __init__(self, dataset: Dataset) -> None:
        self.ref, self._complete = dataset.ref, dataset.complete
        self._names: dict[str, list[str]] = {}
        for field in dataset.fields:
            self._names.setdefault(field.name.lower(), []).append(field.name)

    def of(self, name: str) -> str | None:
        """None if the dataset is known not to have it."""
        found = match_name(name, self._names.get(name.lower(), ()))
        return found if found is not None or self._complete else name


def _written(
    key: AssetKey, metadata: Mapping[str, Any], index: AssetIndex
) -> dict[str | None, list[_Source]]:
    """The sources of each column, and under None those of the rows."""
    written: dict[str | None, list[_Source]] = {}
    if short := metadata.get(DECLARED_KEY):
        data = getattr(short, "data", short)
        for column, names in (*data["columns"].items(), (None, data["rows"])):
            pairs = (name.rpartition(".") for name in names)
            written[column] = [(_resolve(dataset, key, index), source) for dataset, _, source in pairs]
    if standard := column_lineage_in(metadata):
        for column, deps in standard.deps_by_column.items():
            written[column] = [(dep.asset_key, dep.column_name) for dep in deps]
    return written


def _resolve(name: str, key: AssetKey, index: AssetIndex) -> AssetKey | DatasetRef | str:
    if "://" in name:
        return location_ref(name)
    parents = index.parents(key)
    exact, parts = AssetKey(name.split("/")), split_name(name)
    searches: tuple[Sequence[AssetKey], ...] = (
        [exact] if exact in parents else [],
        [p for p in parents if len(p.path) >= len(exact.path) and ends_alike(p.path, exact.path)],
        [exact] if exact in index else [],
        index.keys_of_table(parts),
    )
    found = next((keys for keys in searches if keys), ())
    if found:
        return found[0] if len(found) == 1 else name
    return index.named(DatasetRef(".".join(parts))) if len(parts) > 1 else name


def _edge(source: _Source, column: str | None, assets: Mapping[AssetKey, _Spelling]) -> Edge | Gap:
    place, name = source
    if isinstance(place, str):
        message = (
            f"The declared source `{place}.{name}` does not name exactly one asset. "
            "Give its whole asset key, or its table with the schema."
        )
        return Gap(GapKind.UNKNOWN_SCHEMA, message, column)
    dataset = assets[place] if isinstance(place, AssetKey) else _Spelling(Dataset(place))
    spelled = dataset.of(name)
    if spelled is None:
        message = f"The declared source `{name}` is not a column of `{dataset.ref.name}`. Correct it."
        return Gap(GapKind.UNKNOWN_SCHEMA, message, column, sources=(dataset.ref,))
    subtype = Subtype.FILTER if column is None else Subtype.TRANSFORMATION
    return Edge(ColumnRef(dataset.ref, spelled), column, subtype)
