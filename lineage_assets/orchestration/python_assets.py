"""The lineage of an asset that is not dbt's: its declaration, its SQL or code, and a gap for the rest."""

import inspect
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

from dagster import AssetKey, OpDefinition

from lineage_assets.frames.engine import Input
from lineage_assets.model.dataset import Dataset, Field
from lineage_assets.model.definition import Basis, Column, Definition, Edge, Gap, GapKind, Subtype
from lineage_assets.model.lineage import Lineage, combine
from lineage_assets.model.names import ColumnRef, DatasetRef
from lineage_assets.orchestration.asset_code import AssetCode
from lineage_assets.orchestration.attached import as_written, attached_lineage, respelled
from lineage_assets.orchestration.completion import complete, untraced, with_alias
from lineage_assets.orchestration.declarations import declared_lineage
from lineage_assets.orchestration.declare import Attachment
from lineage_assets.orchestration.index import AssetIndex
from lineage_assets.orchestration.live_code import short_path
from lineage_assets.orchestration.schemas import (
    documented,
    fields_in,
    frame_fields,
    frame_index,
    frame_library,
)
from lineage_assets.orchestration.tracer import Body, Materialized, Step, Tracer
from lineage_assets.orchestration.upstream import dataset_of, latest_datasets

_UNREAD = (
    "What the asset is made from was not found in its code. Declare its columns with `declare_lineage`, "
    "or pass the SQL that it runs to `attach_sql`."
)
_UNDECLARED = "Nothing says where this column comes from. Add it to `declare_lineage`."


class PythonTracer(Tracer):
    def __init__(self, step: Step, attachments: Sequence[Attachment]) -> None:
        super().__init__(step)
        self._attachments = attachments
        self._upstream: dict[AssetKey, Dataset] = {}
        self._loaded: dict[str, tuple[Field, ...]] = {}
        self._frames: dict[str, tuple[str, tuple[str, ...]]] = {}
        self._code: AssetCode | None = None

    def events(self, body: Body) -> Iterator[Any]:
        # Before the body runs, since it may change a frame in place.
        self._loaded = {name: _columns_of(value) for name, value in self.step.arguments.items()}
        self._frames = {name: (frame_library(v), frame_index(v)) for name, v in self.step.arguments.items()}
        return super().events(body)

    def trace(self, made: Materialized) -> Lineage:
        key, index = made.key, self.step.index
        own = dataset_of(key, made.metadata, index)
        if not fields_in(made.metadata) and (fields := _columns_of(made.value)):
            own = replace(own, fields=documented(fields, own.fields), complete=True)
        frames = self._inputs(key)
        ran = attached_lineage(
            own, key, self._attachments, self.step, self._describe, frames, made.value is not None
        )
        parents = self._describe(index.parents(key))
        read = None if ran else self._read_code(own, made, parents)
        own = found.datasets[0] if (found := ran or read) else own
        metadata = {**index.spec(key).metadata, **made.metadata}
        declared = declared_lineage(own, key, metadata, index, self._describe)
        read = read and _filled(read, declared)
        told = combine(part for part in (declared, ran, read) if part)
        if read and any(definition.dataset == own.ref for definition in read.definitions):
            definitions = told.definitions
        elif any(definition.dataset == own.ref for definition in told.definitions):
            fully_parsed = ran is not None and all(gap.sources for gap in ran.gaps)
            unexplained = frames.values() if fully_parsed else parents.values()
            definitions = _with_rest(told.definitions, own, [dataset.ref for dataset in unexplained])
        else:
            refs = [dataset.ref for dataset in parents.values()]
            unread = untraced(own, index.job(key).name, refs, GapKind.OPAQUE_CODE, _UNREAD)
            definitions = (unread, *told.definitions)
        definitions = tuple(map(self._placed, definitions))
        inputs = {ref for definition in definitions for ref in definition.inputs}
        stubs = [with_alias(Dataset(d.ref, d.kind), k) for k, d in parents.items() if d.ref in inputs]
        self._upstream[key] = own
        return Lineage(definitions, (own, *(d for d in told.datasets if d is not own), *stubs))

    def _read_code(
        self, own: Dataset, made: Materialized, parents: Mapping[AssetKey, Dataset]
    ) -> Lineage | None:
        """Its first dataset is the asset's own. None if the function has no source."""
        function = AssetCode.function_of(self.step)
        if function is None:
            return None
        self._code = self._code or AssetCode(self.step, function, self._arguments(), self._describe)
        found, written = self._code.lineage(own, made.key, made.value is not None)
        if written:
            own = as_written(own, made.key, written, found.datasets)
        job, refs = self.step.index.job(made.key).name, [dataset.ref for dataset in parents.values()]
        definitions = tuple(
            replace(
                _with_parents(respelled(d, own), refs)
                if d.dataset and d.dataset in (written, own.ref)
                else d,
                job=job,
                basis=Basis.RUNTIME,
            )
            for d in found.definitions
            if d.dataset or d.gaps
        )
        named = {ref for d in definitions for ref in (d.dataset, *d.inputs)} - {written, own.ref}
        return Lineage(definitions, (own, *(dataset for dataset in found.datasets if dataset.ref in named)))

    def _arguments(self) -> dict[str, Input]:
        given = {name: d for key in self.step.assets.keys for name, d in self._inputs(key).items()}
        return {
            name: Input(
                dataset.ref, {f.name: f.type for f in self._loaded[name]} or None, *self._frames[name]
            )
            for name, dataset in given.items()
        }

    def _inputs(self, key: AssetKey) -> dict[str, Dataset]:
        """The upstream assets that the function was handed, by parameter, with the columns it saw."""
        if not isinstance(self.step.assets.node_def, OpDefinition):
            return {}
        parents = self.step.index.parents(key)
        keys = self.step.assets.node_keys_by_input_name
        found = {}
        for name, fields in self._loaded.items():
            if keys.get(name) in parents:
                dataset = self._describe([keys[name]])[keys[name]]
                found[name] = replace(dataset, fields=fields, complete=True) if fields else dataset
        return found

    def _describe(self, keys: Iterable[AssetKey]) -> dict[AssetKey, Dataset]:
        wanted = list(keys)
        unseen = [key for key in wanted if key not in self._upstream]
        self._upstream.update(latest_datasets(unseen, self.step.index, self.step.context.instance))
        return {key: self._upstream[key] for key in wanted}

    def _placed(self, definition: Definition) -> Definition:
        code = getattr(inspect.unwrap(self.step.function), "__code__", None)
        if definition.code or code is None:
            return definition
        line = code.co_firstlineno
        gaps = tuple(replace(gap, line=line) for gap in definition.gaps)
        return replace(definition, file=short_path(code.co_filename), line=line, gaps=gaps)


def lineage_of_event(index: AssetIndex, key: AssetKey, metadata: Mapping[str, Any]) -> Lineage:
    """The lineage of a materialization that carries none of ours, such as one reported outside a run."""
    own = dataset_of(key, metadata, index)
    written = {**index.spec(key).metadata, **metadata}
    declared = declared_lineage(own, key, written, index, lambda keys: {k: index.dataset(k) for k in keys})
    if declared:
        lineage = Lineage(_with_rest(declared.definitions, own, index.inputs(key)), (own, *declared.datasets))
    else:
        message = "It was reported without column lineage. Add `declare_lineage` to its metadata."
        definition = untraced(own, index.job(key).name, index.inputs(key), GapKind.OPAQUE_CODE, message)
        lineage = Lineage((definition,), (own,))
    return complete(lineage, key, index)


def _columns_of(value: object) -> tuple[Field, ...]:
    try:
        return frame_fields(value)
    except Exception:  # A lazy frame whose plan is invalid. That is for the asset's own code to report.
        return ()


def _with_parents(definition: Definition, parents: Sequence[DatasetRef]) -> Definition:
    """What comes from nowhere that was seen may come from any upstream asset."""
    everything = tuple(dict.fromkeys((*definition.inputs, *parents)))
    gaps = tuple(replace(gap, sources=gap.sources or everything) for gap in definition.gaps)
    doubted = {ref for gap in gaps if gap.column is None for ref in gap.sources}
    doubted -= {edge.source.dataset for edge in definition.edges}
    edges = [Edge(ColumnRef(ref), None, Subtype.TRANSFORMATION) for ref in everything if ref in doubted]
    return replace(definition, edges=(*definition.edges, *edges), gaps=gaps)


def _filled(read: Lineage, declared: Lineage | None) -> Lineage:
    """A declaration closes the gaps of the columns that it gives, and with `rows` those of the dataset."""
    own = read.datasets[0]
    told = declared.definitions[0] if declared else Definition(None)
    named = {column.name for column in told.columns}
    is_settled = own.complete and any(edge.column is None for edge in told.edges)
    definitions = []
    for each in read.definitions:
        if each.dataset != own.ref:
            definitions.append(each)
            continue
        doubted = {gap.column for gap in each.gaps}
        if declared and doubted and all(column.name in doubted for column in each.columns):
            continue  # The code adds nothing.
        closed: set[str | None] = {*(named & doubted), *([None] if is_settled and None in doubted else [])}
        whole = {gap for gap in each.gaps if gap.column is None and None not in closed}
        definitions.append(
            replace(
                each,
                columns=tuple(column for column in each.columns if column.name not in closed),
                edges=tuple(edge for edge in each.edges if edge.column is None or edge.column not in closed),
                gaps=tuple(
                    gap
                    for gap in each.gaps
                    if gap.column not in closed and not (gap.column and replace(gap, column=None) in whole)
                ),
            )
        )
    return replace(read, definitions=tuple(definitions))


def _with_rest(
    definitions: Sequence[Definition], own: Dataset, inputs: Sequence[DatasetRef]
) -> tuple[Definition, ...]:
    """Adds a gap for each real column, and an edge for each of `inputs`, that no definition explains."""
    mine = [definition for definition in definitions if definition.dataset == own.ref]
    last = mine[-1]
    known = {ref for definition in mine for ref in definition.inputs}
    unused = tuple(ref for ref in dict.fromkeys(inputs) if ref not in known)
    sources = tuple(sorted({*known, *unused}, key=lambda ref: ref.sort_key))
    named = {column.name.lower() for definition in mine for column in definition.columns}
    open_ended = not last.creates or any(gap.column is None for gap in last.gaps if last.code)
    missing = [] if open_ended else [field.name for field in own.fields if field.name.lower() not in named]
    gaps = [Gap(GapKind.OPAQUE_CODE, _UNDECLARED, name, sources=sources) for name in missing]
    # A further input bears on the rows, and on undeclared columns only through their gaps.
    subtype = Subtype.FILTER if last.basis is Basis.DECLARED else Subtype.TRANSFORMATION
    edges = [Edge(ColumnRef(ref), None, subtype) for ref in unused]
    if unused and last.basis is not Basis.DECLARED:
        names = ", ".join(f"`{ref.name}`" for ref in unused)
        message = f"It also depends on {names}, which its SQL is not seen to read. Use `declare_lineage`."
        gaps.append(Gap(GapKind.OPAQUE_CODE, message, sources=unused))
    filled = replace(
        last,
        columns=(*last.columns, *map(Column, missing)),
        edges=(*last.edges, *edges),
        gaps=(*last.gaps, *gaps),
    )
    return tuple(filled if definition is last else definition for definition in definitions)
