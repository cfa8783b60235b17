"""A file that a person loads into a table."""

from collections.abc import Collection, Iterator, Sequence

from lineage_assets.connectors.files.options import FilesOptions, ManualLoad
from lineage_assets.model.catalog import Catalog
from lineage_assets.model.dataset import Dataset, Job
from lineage_assets.model.definition import (
    Basis,
    Column,
    Definition,
    Edge,
    Gap,
    GapKind,
    Logic,
    Step,
    Subtype,
)
from lineage_assets.model.errors import LineageError
from lineage_assets.model.lineage import Lineage
from lineage_assets.model.lookup import columns_of, table_ref
from lineage_assets.model.names import ColumnRef, match_name, split_name
from lineage_assets.model.source import digest_of
from lineage_assets.model.tabular import header_key

TAG = "manual"


def manual_load(file: Dataset, load: ManualLoad, options: FilesOptions, known: Catalog) -> Lineage:
    table = table_ref(split_name(load.table), options.search_path, options.namespace)
    job = f"manual load by {load.by}"
    logic = Logic((Step(f"Loaded manually by {load.by}", None, digest_of(TAG)),), digest_of(TAG))
    names, edges, gaps = [], [], []
    for column, header, guessed in _matches([f.name for f in file.fields], columns_of(table, known), load):
        names.append(column)
        if header:
            edges.append(Edge(ColumnRef(file.ref, header), column, Subtype.IDENTITY, inferred=guessed))
        else:
            message = f"No header of {file.ref.name} matches this column. Name one under `manual.columns`."
            gaps.append(Gap(GapKind.AMBIGUOUS_COLUMN, message, column, sources=(file.ref,)))
    definition = Definition(
        table,
        job,
        tuple(Column(name, logic) for name in names),
        tuple(sorted(edges, key=lambda edge: edge.sort_key)),
        tuple(edge.source for edge in edges),
        tuple(gaps),
        basis=Basis.DECLARED,
    )
    loaded = Dataset(table, tags=(TAG,), properties=(("loaded_by", load.by),))
    return Lineage((definition,), (loaded,), (Job(job, TAG, owners=(load.by,), schedule=load.schedule),))


def _matches(
    headers: Sequence[str], columns: Collection[str] | None, load: ManualLoad
) -> Iterator[tuple[str, str | None, bool]]:
    """Each column, its header, and whether that is a guess, as `Unit Price` for `unit_price` is."""
    stated = {}
    for column, given in load.columns.items():
        if (header := match_name(given, headers)) is None:
            raise LineageError(f"it has no column {given}, which `manual.columns` names")
        stated[match_name(column, columns or ()) or column] = header
    free = [header for header in headers if header not in stated.values()]
    alike: dict[str, list[str]] = {}
    for header in free:
        alike.setdefault(header_key(header), []).append(header)
    for column in dict.fromkeys((*(free if columns is None else columns), *stated)):
        near = alike.get(header_key(column), [])
        same = stated.get(column) or match_name(column, near)
        yield column, same or (near[0] if len(near) == 1 else None), not same
