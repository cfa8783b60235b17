"""What the wrapper around an asset's op asks of each kind of asset."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from dagster import AssetKey, AssetsDefinition, MetadataValue, OpExecutionContext

from lineage_assets.model.lineage import Lineage

if TYPE_CHECKING:
    from lineage_assets.orchestration.index import AssetIndex

Body = Callable[[Mapping[str, Any]], Iterator[Any]]
"""Runs the user's function on these keyword arguments, and gives its events in any return style."""


@dataclass(frozen=True, slots=True)
class Step:
    """One execution of an op that produces assets."""

    context: OpExecutionContext
    assets: AssetsDefinition
    index: "AssetIndex"
    function: Callable[..., Any]
    arguments: Mapping[str, Any]
    """The function's inputs, resources and config, by parameter name."""


@dataclass(frozen=True, slots=True)
class Materialized:
    """An asset that the step has just produced."""

    key: AssetKey
    metadata: Mapping[str, MetadataValue[Any]]
    """All that the body has attached, on the event or through the context."""
    value: object = None


class Tracer:
    """Follows one step. Whatever `trace` raises becomes a gap; `events` must add no error of its own."""

    def __init__(self, step: Step) -> None:
        self.step = step

    def events(self, body: Body) -> Iterator[Any]:
        """The step's events. `trace` is called for each one that is an asset, as it comes out."""
        return body(self.step.arguments)

    def trace(self, made: Materialized) -> Lineage:
        """Its first dataset is the asset's own."""
        raise NotImplementedError

    def is_generated(self, made: Materialized) -> bool:
        """Whether a library, and not the user, wrote the column lineage and schema in `made.metadata`."""
        return False
