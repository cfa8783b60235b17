"""The keys at the top of lineage.yaml, but for its sources and `claude`."""

import re
from datetime import timedelta
from typing import Annotated

from pydantic import AfterValidator, Field

from lineage_assets.connectors.catalogs.options import Publication
from lineage_assets.connectors.notifications.options import Notify
from lineage_assets.connectors.warehouse.options import Duration
from lineage_assets.model.options import Cron, Options, Texts


class NameOptions(Options):
    aliases: dict[str, Texts] = Field(default_factory=dict)
    """Each dataset, with its other names."""
    namespaces: dict[str, Texts] = Field(default_factory=dict)
    """Each namespace, with the other addresses of the same server."""


class TagOptions(Options):
    tags: dict[str, Texts] = Field(default_factory=dict)
    """Each tag, with the columns and datasets that carry it."""


class CurrentOptions(Options):
    schedule: Cron = "0 3 * * *"
    snapshot: str = ".lineage/assets.json"
    notify: Notify | None = None


class RowSource(Options):
    """Where rows may be read. A warehouse that is only listed as a source is never asked."""

    url: str
    namespace: str | None = None
    schemas: Texts = ()
    timeout: Duration = Field(default=timedelta(seconds=30), gt=timedelta(0))


class EntityOptions(Options):
    entities: tuple[RowSource, ...] = ()


def _named(exports: dict[str, Publication]) -> dict[str, Publication]:
    if not all(re.fullmatch(r"[A-Za-z]\w{0,99}", name, re.ASCII) for name in exports):
        raise ValueError("a name may hold only letters, digits and `_`, since it also names an asset")
    return exports


class ExportOptions(Options):
    exports: Annotated[dict[str, Publication], AfterValidator(_named)] = Field(default_factory=dict)
