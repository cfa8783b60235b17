"""Runs around an op's function, and adds lineage to each asset that it materializes.

The op's events pass through untouched: metadata is added beside them, through the step.
"""

import inspect
from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from functools import wraps
from typing import Any

from dagster import (
    AssetKey,
    AssetMaterialization,
    MaterializeResult,
    MetadataValue,
    OpDefinition,
    OpExecutionContext,
    Output,
)

from lineage_assets.model.lineage import Lineage, combine
from lineage_assets.orchestration import internals
from lineage_assets.orchestration.completion import after_fault, complete, fault_message
from lineage_assets.orchestration.dbt import DbtTracer, is_dbt
from lineage_assets.orchestration.declarations import declared_lineage
from lineage_assets.orchestration.declare import collect_attachments
from lineage_assets.orchestration.index import INDEX_ATTRIBUTE, AssetIndex
from lineage_assets.orchestration.internals import StepExecutionContext
from lineage_assets.orchestration.markdown import escape
from lineage_assets.orchestration.metadata import SUMMARY_KEY, lineage_metadata
from lineage_assets.orchestration.python_assets import PythonTracer
from lineage_assets.orchestration.schemas import COLUMN_LINEAGE, COLUMN_SCHEMA
from lineage_assets.orchestration.tracer import Materialized, Step, Tracer
from lineage_assets.orchestration.upstream import latest_datasets

_ORIGINAL = "_lineage_original"


def instrument(op: OpDefinition, index: AssetIndex) -> None:
    """Doing it again only replaces the index."""
    current = internals.function_of(op)
    function = getattr(current, _ORIGINAL, current)

    @wraps(function)
    def wrapped(*args: Any, **kwargs: Any) -> Any:
        step = internals.running_step()
        # A direct call, also from inside another op, and a use of the op in a job without assets.
        if step is None or internals.function_of(step.op_def) is not wrapped or step.assets_def is None:
            return function(*args, **kwargs)
        return _follow(step, function, args, kwargs, index)

    if inspect.isgeneratorfunction(function):  # Dagster reads the return type only of other functions.
        wrapped.__annotations__ = {k: v for k, v in function.__annotations__.items() if k != "return"}
    setattr(wrapped, _ORIGINAL, function)
    setattr(wrapped, INDEX_ATTRIBUTE, index)
    internals.set_function(op, wrapped)


def _follow(
    step: StepExecutionContext,
    function: Callable[..., Any],
    args: tuple[Any, ...],
    kwargs: Mapping[str, Any],
    index: AssetIndex,
) -> Iterator[Any]:
    def body(arguments: Mapping[str, Any]) -> Iterator[Any]:
        result = function(*args, **arguments)
        if inspect.iscoroutinefunction(function):
            result = step.event_loop.run_until_complete(result)
        if inspect.isasyncgen(result):
            yield from internals.gen_from_async_gen(step, result)
        elif step.op_def.is_from_decorator():
            context, outputs = OpExecutionContext(step), step.op_def.output_defs
            yield from internals.validate_and_coerce_op_result_to_iterator(result, context, outputs)
        elif result is not None:
            yield from result

    recorder = _Recorder(step, index)
    for event in recorder.start(function, kwargs).events(body):
        yield recorder.see(event)
    recorder.finish()


class _Recorder:
    """The boundary that protects the user's run: nothing raised in here gets out."""

    def __init__(self, step: StepExecutionContext, index: AssetIndex) -> None:
        assert step.assets_def is not None
        self._step, self._assets, self._index = step, step.assets_def, index
        self._tracer: Tracer

    def start(self, function: Callable[..., Any], arguments: Mapping[str, Any]) -> Tracer:
        step = Step(OpExecutionContext(self._step), self._assets, self._index, function, arguments)
        try:
            around = self._step.job_def.asset_layer.asset_graph.assets_defs
            self._index = self._index.seen_from(self._assets, around)
            step = replace(step, index=self._index)
            attachments = collect_attachments(self._step)
            self._tracer = DbtTracer(step) if is_dbt(self._assets) else PythonTracer(step, attachments)
        except Exception as error:
            self._tracer = _Broken(step, error)
        return self._tracer

    def see(self, event: Any) -> Any:
        try:
            if isinstance(event, Output):
                self._record(event.output_name, event.metadata, event.value)
            elif isinstance(event, MaterializeResult):
                name = self._assets.get_output_name_for_asset_key(event.asset_key or self._assets.key)
                value = None if event.value is internals.NoValueSentinel else event.value
                self._record(name, event.metadata or {}, value)
            elif isinstance(event, AssetMaterialization) and event.asset_key in self._assets.keys:
                standard, own = self._metadata(Materialized(event.asset_key, event.metadata))
                return event.with_metadata({**event.metadata, **standard, **own})
        except Exception as error:  # An event that Dagster is about to refuse, in its own words.
            self._step.log.debug(fault_message(error))
        return event

    def finish(self) -> None:
        """Dagster itself emits the outputs without a value that a generator left out."""
        for output in self._step.op_def.output_defs:
            implied = output.is_required and output.dagster_type.is_nothing
            if implied and not self._step.has_seen_output(output.name):
                self.see(Output(None, output.name))

    def _record(self, output_name: str, metadata: Mapping[str, Any], value: object) -> None:
        step = self._step
        key = internals.key_of_output(step, output_name)
        if key is None or key not in self._assets.keys:
            return
        given = {**metadata, **(step.get_output_metadata(output_name) or {})}
        given.update(step.get_asset_metadata(key) or {})
        standard, own = self._metadata(Materialized(key, Output(None, metadata=given).metadata, value))
        if step.op_def.output_def_named(output_name).dagster_type.is_nothing:
            own = {**standard, **own}
        else:  # An output's metadata gives way to that of its I/O manager, which knows the table better.
            step.add_output_metadata(standard, output_name)
        step.add_asset_metadata(own, key)

    def _metadata(self, made: Materialized) -> tuple[dict[str, Any], dict[str, Any]]:
        """Dagster's standard entries that the user did not write, and our own."""
        try:
            generated = (COLUMN_LINEAGE, COLUMN_SCHEMA) if self._tracer.is_generated(made) else ()
            written = {name: value for name, value in made.metadata.items() if name not in generated}
            return self._render(made.key, self._trace(made, written), written)
        except Exception as error:
            self._step.log.warning(f"{made.key.to_user_string()}: {fault_message(error)}")
            try:
                return self._render(made.key, after_fault(error, made.key, self._index), made.metadata)
            except Exception:
                return {}, {SUMMARY_KEY: MetadataValue.md(escape(fault_message(error)))}

    def _trace(self, made: Materialized, written: Mapping[str, Any]) -> Lineage:
        lineage, index = self._tracer.trace(made), self._index
        if not isinstance(self._tracer, PythonTracer):
            declared = declared_lineage(
                lineage.datasets[0],
                made.key,
                {**index.spec(made.key).metadata, **written},
                index,
                lambda keys: latest_datasets(keys, index, self._step.instance),
            )
            lineage = combine([lineage, declared or Lineage()])
        return complete(lineage, made.key, index)

    def _render(
        self, key: AssetKey, lineage: Lineage, written: Mapping[str, Any]
    ) -> tuple[dict[str, Any], dict[str, Any]]:
        standard, own = lineage_metadata(lineage, self._index)
        if COLUMN_LINEAGE in (defined := self._index.spec(key).metadata):
            standard[COLUMN_LINEAGE] = defined[COLUMN_LINEAGE]
        return {k: v for k, v in standard.items() if k not in written}, own


class _Broken(Tracer):
    """Stands in for a tracer that could not be made, so that each asset gets the cause as its gap."""

    def __init__(self, step: Step, error: Exception) -> None:
        super().__init__(step)
        self._error = error

    def trace(self, made: Materialized) -> Lineage:
        raise self._error
