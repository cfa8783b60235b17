"""Every private name of Dagster's that we use. A test names the one that a new release has moved."""

from collections.abc import Callable, Iterator
from typing import Any

from dagster import AssetKey, AssetsDefinition, ComponentLoadContext, Definitions, OpDefinition
from dagster._core.definitions.assets.definition.cacheable_assets_definition import (
    CacheableAssetsDefinition,
    WrappedCacheableAssetsDefinition,
)
from dagster._core.definitions.decorators.op_decorator import DecoratedOpFunction
from dagster._core.definitions.unresolved_asset_job_definition import UnresolvedAssetJobDefinition as AssetJob
from dagster._core.definitions.utils import NoValueSentinel
from dagster._core.execution.context.compute import current_execution_context
from dagster._core.execution.context.system import StepExecutionContext
from dagster._core.execution.plan.compute import gen_from_async_gen
from dagster._core.execution.plan.compute_generator import validate_and_coerce_op_result_to_iterator
from dagster._utils.warnings import disable_dagster_warnings
from dagster_shared.record import replace as replace_record

__all__ = [
    "AssetJob",
    "CacheableAssetsDefinition",
    "NoValueSentinel",
    "StepExecutionContext",
    "WrappedCacheableAssetsDefinition",
    "disable_dagster_warnings",
    "gen_from_async_gen",
    "replace_record",
    "validate_and_coerce_op_result_to_iterator",
]


def running_step() -> StepExecutionContext | None:
    """The step whose op is executing; None outside a run, as in a direct call."""
    context = current_execution_context.get()
    return None if context is None else context.op_execution_context.get_step_execution_context()


def function_of(op: OpDefinition) -> Callable[..., Any]:
    compute = op.compute_fn
    return compute.decorated_fn if isinstance(compute, DecoratedOpFunction) else compute


def set_function(op: OpDefinition, function: Callable[..., Any]) -> None:
    compute = op.compute_fn
    op._compute_fn = type(compute)(function) if isinstance(compute, DecoratedOpFunction) else function


def copy_assets(assets: AssetsDefinition, **changes: Any) -> AssetsDefinition:
    with disable_dagster_warnings():
        return type(assets)(**{**assets.get_attributes_dict(), **changes})


def overwrite_assets(assets: AssetsDefinition, replacement: AssetsDefinition) -> None:
    """Makes everything that holds `assets` see `replacement`."""
    assets.__dict__ = dict(replacement.__dict__)


def key_of_output(step: StepExecutionContext, output_name: str) -> AssetKey | None:
    return step.job_def.asset_layer.get_asset_key_for_node_output(step.node_handle, output_name)


def other_components(context: ComponentLoadContext) -> Iterator[Definitions]:
    """The definitions of everything else in the project. They are cached, so Dagster gets these objects."""
    pending: list[Any] = [context.component_tree.find_root_decl()]
    while pending:
        declaration = pending.pop()
        inside = dict(declaration.iterate_loc_component_decl_pairs())
        if context.component_loc in inside:
            pending.extend(declaration.iterate_child_component_decls())
        else:
            yield context.build_defs(declaration.loc)
