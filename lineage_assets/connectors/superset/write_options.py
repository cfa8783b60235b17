"""The keys of a Superset source in lineage.yaml that say what is written to it."""

from pydantic import Field

from lineage_assets.model.options import Cron, Options


class EnrichOptions(Options):
    schedule: Cron = "*/15 * * * *"
    owners: bool = True
    """An owner may edit the dataset, so this can be switched off."""


class DashboardOptions(Options):
    url: str
    """Where the tables are published, as a SQLAlchemy URL."""
    database: str
    """The same database, by its name in Superset."""
    in_schema: str = Field(default="lineage", alias="schema")
