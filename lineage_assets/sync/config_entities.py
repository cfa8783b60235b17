"""Where lineage.yaml allows rows to be read. A warehouse that is only listed as a source is never asked."""

from datetime import timedelta

from pydantic import Field

from lineage_assets.connectors.warehouse.options import Duration
from lineage_assets.model.options import Options, Texts


class RowSource(Options):
    url: str
    namespace: str | None = None
    schemas: Texts = ()
    timeout: Duration = Field(default=timedelta(seconds=30), gt=timedelta(0))


class EntityOptions(Options):
    entities: tuple[RowSource, ...] = ()
