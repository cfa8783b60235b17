"""Adds what Dagster knows to a tracer's lineage: descriptions, owners, the job, and each input's asset."""

from collections.abc import Callable, Iterable
from dataclasses import replace

from dagster import AssetKey

from lineage_assets.model.dataset import Dataset, DatasetKind
from lineage_assets.model.definition import Basis, Column, Definition, Edge, Gap, GapKind, Subtype
from lineage_assets.model.lineage import Lineage
from lineage_assets.model.names import ASSET_NAMESPACE, ColumnRef, DatasetRef, asset_ref
from lineage_assets.model.secrets import redact
from lineage_assets.orchestration.index import AssetIndex
from lineage_assets.orchestration.schemas import documented


def complete(lineage: Lineage, key: AssetKey, index: AssetIndex) -> Lineage:
    lineage = renamed(lineage, index.named)
    own = _described(lineage.datasets[0], key, index)
    datasets = {own.ref: own}
    for dataset in lineage.datasets[1:]:
        datasets.setdefault(dataset.ref, dataset)
    for ref in (ref for definition in lineage.definitions for ref in definition.inputs):
        dataset = datasets.get(ref, Dataset(ref))
        if ref.namespace == ASSET_NAMESPACE:
            datasets.setdefault(ref, Dataset(ref, DatasetKind.ASSET))
        elif asset_name(dataset) is None and (upstream := _asset_of(ref, key, index)):
            datasets[ref] = with_alias(dataset, upstream)
    return replace(lineage, datasets=tuple(datasets.values()), jobs=lineage.jobs or (index.job(key),))


def _asset_of(ref: DatasetRef, reader: AssetKey, index: AssetIndex) -> AssetKey | None:
    """An alias merges datasets, so a name with no schema is trusted only for a declared dependency."""
    found = index.key_of(ref)
    if found is None or found in index.parents(reader):
        return found
    return found if "." in ref.name and "." in index.ref(found).name else None


def asset_name(dataset: Dataset) -> DatasetRef | None:
    """The asset that this dataset is, if it is one."""
    return next((ref for ref in (dataset.ref, *dataset.aliases) if ref.namespace == ASSET_NAMESPACE), None)


def with_alias(dataset: Dataset, key: AssetKey) -> Dataset:
    alias = asset_ref(key.path)
    if alias in (dataset.ref, *dataset.aliases):
        return dataset
    return replace(dataset, aliases=(*dataset.aliases, alias))


def untraced(own: Dataset, job: str, inputs: Iterable[DatasetRef], kind: GapKind, message: str) -> Definition:
    """All that is known without reading the code: any column may come from any of `inputs`."""
    sources = tuple(dict.fromkeys(inputs))
    return Definition(
        own.ref,
        job,
        columns=tuple(Column(field.name) for field in own.fields if own.complete),
        edges=tuple(Edge(ColumnRef(source), None, Subtype.TRANSFORMATION) for source in sources),
        gaps=(Gap(kind, message, sources=sources),),
        creates=True,
        basis=Basis.RUNTIME,
    )


def after_fault(error: Exception, key: AssetKey, index: AssetIndex) -> Lineage:
    own = index.dataset(key)
    message = fault_message(error)
    definition = untraced(own, index.job(key).name, index.inputs(key), GapKind.UNSUPPORTED, message)
    return complete(Lineage((definition,), (own,)), key, index)


def fault_message(error: Exception) -> str:
    cause = redact(f"{type(error).__name__}: {error}")[:500]
    return f"Lineage could not be worked out ({cause}). The asset itself was not affected."


def _described(own: Dataset, key: AssetKey, index: AssetIndex) -> Dataset:
    known = index.dataset(key)
    return replace(
        with_alias(own, key),
        fields=documented(own.fields, known.fields),
        description=own.description or known.description,
        owners=own.owners or known.owners,
        tags=tuple(dict.fromkeys((*own.tags, *known.tags))),
        max_age=own.max_age or known.max_age,
    )


def renamed(lineage: Lineage, named: Callable[[DatasetRef], DatasetRef]) -> Lineage:
    refs = {dataset.ref for dataset in lineage.datasets}
    for definition in lineage.definitions:
        refs.update(definition.inputs, [definition.dataset] if definition.dataset else [])
    names = {ref: named(ref) for ref in refs}
    if all(old == new for old, new in names.items()):
        return lineage

    def column(ref: ColumnRef) -> ColumnRef:
        return ref._replace(dataset=names[ref.dataset])

    definitions = tuple(
        replace(
            d,
            dataset=d.dataset and names[d.dataset],
            edges=tuple(replace(edge, source=column(edge.source)) for edge in d.edges),
            reads=tuple(map(column, d.reads)),
            gaps=tuple(replace(gap, sources=tuple(names[ref] for ref in gap.sources)) for gap in d.gaps),
        )
        for d in lineage.definitions
    )
    datasets = tuple(replace(dataset, ref=names[dataset.ref]) for dataset in lineage.datasets)
    return replace(lineage, definitions=definitions, datasets=datasets)
