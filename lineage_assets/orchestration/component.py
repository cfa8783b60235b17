"""`with_lineage` as a Dagster component."""

from datetime import timedelta
from typing import Literal

from dagster import Component, ComponentLoadContext, ComponentTypeSpec, Definitions, Model, Resolvable
from pydantic import Field

from lineage_assets.orchestration.definitions import CATCH_UP, add_lineage
from lineage_assets.orchestration.internals import other_components


class LineageComponent(Component, Model, Resolvable):
    """Adds column lineage to every asset in the project, and the sensor `openlineage_sensor`.

    Put it in a folder of its own under `defs/`. It covers all the other components and Python files there.
    """

    store: str | None = Field(
        default=None, description="The store's URL or file. By default a file under DAGSTER_HOME."
    )
    catch_up_hours: float = Field(
        default=CATCH_UP / timedelta(hours=1), description="How much history the sensor's first tick sends."
    )
    namespaces: dict[str, str] | None = Field(
        default=None, description="OpenLineage namespaces, by database name or by the namespace to replace."
    )
    check: Literal["warn", "fail"] | None = Field(
        default=None, description="Adds an asset check for dropped columns that are read downstream."
    )
    config: str | None = Field(
        default=None, description="A lineage.yaml to harvest and keep current, from the project's root."
    )
    policy: str | None = Field(
        default=None,
        description="A lineage-policy.yaml to check the assets against, from the project's root.",
    )

    @classmethod
    def get_spec(cls) -> ComponentTypeSpec:
        return ComponentTypeSpec(description=cls.__doc__, tags=["lineage", "openlineage"])

    def build_defs(self, context: ComponentLoadContext) -> Definitions:
        return add_lineage(
            list(other_components(context)),
            store=self.store,
            catch_up=timedelta(hours=self.catch_up_hours),
            namespaces=self.namespaces,
            check=self.check,
            config=self.config and context.project_root / self.config,
            policy=self.policy and context.project_root / self.policy,
        )
