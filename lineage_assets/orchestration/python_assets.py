"""The lineage of an asset that is not dbt's: what was declared, the SQL it ran, and a gap for the rest."""

import inspect
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

from dagster import AssetKey, OpDefinition

from lineage_assets.model.dataset import Dataset, Field
from lineage_assets.model.definition import Basis, Column, Definition, Edge, Gap, GapKind, Subtype
from lineage_assets.model.lineage import Lineage, combine
from lineage_assets.model.names import ColumnRef, DatasetRef
from lineage_assets.orchestration.attached import attached_lineage, short_path
from lineage_assets.orchestration.completion import complete, untraced, with_alias
from lineage_assets.orchestration.declarations import declared_lineage
from lineage_assets.orchestration.declare import Attachment
from lineage_assets.orchestration.index import AssetIndex
from lineage_assets.orchestration.schemas import documented, fields_in, frame_fields
from lineage_assets.orchestration.tracer import Body, Materialized, Step, Tracer
from lineage_assets.orchestration.upstream import dataset_of, latest_datasets

_UNREAD = (
    "The asset's Python code is not traced. Declare its columns with `declare_lineage`, "
    "or pass the SQL that it runs to `attach_sql`."
)
_UNDECLARED = "Nothing says where this column comes from. Add it to `declare_lineage`."


class PythonTracer(Tracer):
    def __init__(self, step: Step, attachments: Sequence[Attachment]) -> None:
        super().__init__(step)
        self._attachments = attachments
        self._upstream: dict[AssetKey, Dataset] = {}
        self._loaded: dict[str, tuple[Field, ...]] = {}

    def events(self, body: Body) -> Iterator[Any]:
        # Before the body runs, since it may change a frame in place.
        self._loaded = {name: _columns_of(value) for name, value in self.step.arguments.items()}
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
        own = ran.datasets[0] if ran else own
        metadata = {**index.spec(key).metadata, **made.metadata}
        declared = declared_lineage(own, key, metadata, index, self._describe)
        parents = self._describe(index.parents(key))
        told = combine(part for part in (declared, ran) if part)
        if any(definition.dataset == own.ref for definition in told.definitions):
            fully_parsed = ran is not None and all(gap.sources for gap in ran.gaps)
            unexplained = frames.values() if fully_parsed else parents.values()
            definitions = _with_rest(told.definitions, own, [dataset.ref for dataset in unexplained])
        else:
            definitions = (self._read_code(own, key, parents), *told.definitions)
        definitions = tuple(map(self._placed, definitions))
        inputs = {ref for definition in definitions for ref in definition.inputs}
        stubs = [with_alias(Dataset(d.ref, d.kind), k) for k, d in parents.items() if d.ref in inputs]
        self._upstream[key] = own
        return Lineage(definitions, (own, *told.datasets, *stubs))

    def _read_code(self, own: Dataset, key: AssetKey, parents: Mapping[AssetKey, Dataset]) -> Definition:
        """The one place that gives up on code. `step.function` makes `own` from `self._inputs(key)`."""
        inputs = (dataset.ref for dataset in parents.values())
        return untraced(own, self.step.index.job(key).name, inputs, GapKind.OPAQUE_CODE, _UNREAD)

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
