"""Every private name of Dagster's that we use. A test names the one that a new release has moved."""

from dagster._core.definitions.assets.definition.cacheable_assets_definition import (
    CacheableAssetsDefinition,
    WrappedCacheableAssetsDefinition,
)
from dagster._core.definitions.decorators.op_decorator import DecoratedOpFunction
from dagster._core.execution.context.compute import current_execution_context
from dagster._core.execution.context.system import StepExecutionContext
from dagster._core.execution.plan.compute import gen_from_async_gen
from dagster._core.execution.plan.compute_generator import validate_and_coerce_op_result_to_iterator
from dagster._utils.warnings import disable_dagster_warnings
from dagster_shared.record import replace as replace_record

__all__ = [
    "CacheableAssetsDefinition",
    "DecoratedOpFunction",
    "StepExecutionContext",
    "WrappedCacheableAssetsDefinition",
    "current_execution_context",
    "disable_dagster_warnings",
    "gen_from_async_gen",
    "replace_record",
    "validate_and_coerce_op_result_to_iterator",
]
