"""An asset's lineage as its metadata shows it: one entry for each column, and one for its rows."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

from dagster import AssetKey

from lineage_assets.model.definition import Basis, Definition, Edge, EdgeKind, Gap
from lineage_assets.model.lineage import Lineage
from lineage_assets.model.names import DatasetRef, asset_ref
from lineage_assets.orchestration.completion import asset_name
from lineage_assets.orchestration.index import AssetIndex


class Upstream(NamedTuple):
    name: str
    key: AssetKey | None
    """None for a table or file that is no asset."""


class Source(NamedTuple):
    upstream: Upstream
    column: str | None
    kind: EdgeKind


@dataclass(frozen=True, slots=True)
class Entry:
    name: str
    sources: tuple[Source, ...] = ()
    logic: tuple[str, ...] = ()
    has_gap: bool = False
    """A gap covers it, so it may have sources besides these."""
    declared: bool = False
    written: bool = True


@dataclass(frozen=True, slots=True)
class Summary:
    name: str
    columns: tuple[Entry, ...]
    rows: Entry
    """Its value sources are the inputs that are known only at table level."""
    gaps: tuple[tuple[Gap, str | None], ...]
    """Each with its file."""


def summarize(lineage: Lineage, index: AssetIndex) -> Summary:
    own = lineage.datasets[0]
    mine = [definition for definition in lineage.definitions if definition.dataset == own.ref]
    upstreams = _upstreams(lineage, index)
    # For each column, what the user declared outranks what was parsed.
    declared = {c.name for d in mine if d.basis is Basis.DECLARED for c in d.columns}
    gaps = tuple(
        (gap, d.file)
        for d in lineage.definitions
        for gap in d.gaps
        if d.basis is Basis.DECLARED or gap.column not in declared
    )
    elsewhere = {gap for d in lineage.definitions if d.dataset not in (own.ref, None) for gap in d.gaps}
    covered = {gap.column for gap, _ in gaps if gap not in elsewhere}
    edges: dict[str | None, list[Edge]] = {}
    logic: dict[str, tuple[str, ...]] = {}
    for definition in mine:
        outranked = declared if definition.basis is not Basis.DECLARED else ()
        for edge in definition.edges:
            if edge.column not in outranked:
                edges.setdefault(edge.column, []).append(edge)
        for column in definition.columns:
            if column.name not in outranked:
                logic[column.name] = logic.get(column.name) or tuple(s.code for s in column.logic.steps)
    names = [field.name for field in own.fields if own.complete or field.name in logic]
    columns = tuple(
        Entry(
            name,
            _sources(edges.get(name, ()), upstreams),
            logic.get(name, ()),
            name in covered or (None in covered and name not in edges and name not in declared),
            name in declared,
            name in logic,
        )
        for name in dict.fromkeys((*names, *logic) if own.complete else (*logic, *names))
    )
    rows = Entry("", _sources(edges.get(None, ()), upstreams), _row_logic(mine))
    return Summary((asset_name(own) or own.ref).name, columns, rows, gaps)


def _upstreams(lineage: Lineage, index: AssetIndex) -> dict[DatasetRef, Upstream]:
    assets = {dataset.ref: asset_name(dataset) for dataset in lineage.datasets}
    # Several dbt sources may share one asset. Each is then shown by its table, and links to that asset.
    sharing = {dataset.ref: dict(dataset.properties).get("dagster_asset") for dataset in lineage.datasets}
    found = {}
    for ref in {ref for definition in lineage.definitions for ref in definition.inputs}:
        if asset := assets.get(ref):
            found[ref] = Upstream(asset.name, index.key_of(asset))
        else:
            shared = sharing.get(ref)
            found[ref] = Upstream(_label(ref), index.key_of(asset_ref([shared])) if shared else None)
    return found


def _label(ref: DatasetRef) -> str:
    """A long path is told by its last folder and its file."""
    folders = ref.name.split("/")
    return "/".join(["…", *folders[-2:]]) if len(folders) > 3 else ref.name


def _sources(edges: Iterable[Edge], upstreams: dict[DatasetRef, Upstream]) -> tuple[Source, ...]:
    """Each source column once, under its strongest kind."""
    found: dict[tuple[Upstream, str | None], Source] = {}
    for edge in sorted(edges, key=lambda edge: edge.subtype.kind is not EdgeKind.VALUE):
        upstream, column = upstreams[edge.source.dataset], edge.source.column
        found.setdefault((upstream, column), Source(upstream, column, edge.subtype.kind))
    return tuple(found.values())


def _row_logic(definitions: Iterable[Definition]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(step.code for d in definitions for step in d.rows.steps))
