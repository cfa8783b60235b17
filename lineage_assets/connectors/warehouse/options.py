"""`kind: warehouse` and `kind: query_log` in lineage.yaml."""

import re
from datetime import timedelta
from pathlib import Path
from typing import Annotated, Self

from pydantic import BeforeValidator, model_validator

from lineage_assets.model.namespaces import url_namespace
from lineage_assets.model.options import Setting, SourceOptions, Texts
from lineage_assets.model.source import Source

_SECONDS = {"s": 1, "m": 60, "h": 3600, "d": 86400, "w": 604800}
_DURATION = re.compile(
    r"(\d{1,6}(?:\.\d+)?)\s*(s(?:ec(?:ond)?s?)?|m(?:in(?:ute)?s?)?|h(?:ours?)?|d(?:ays?)?|w(?:eeks?)?)"
)


def _duration(given: object) -> object:
    if not isinstance(given, str):
        return given
    if (text := given.strip().lower()) in ("0", "off", "no", "false", "none"):
        return timedelta(0)
    if not (match := _DURATION.fullmatch(text)):
        raise ValueError("give a number and its unit, such as 30s, 12h or 35d")
    return timedelta(seconds=float(match[1]) * _SECONDS[match[2][0]])


Duration = Annotated[timedelta, BeforeValidator(_duration)]


class WarehouseOptions(SourceOptions):
    needs_path = False

    url: str
    schemas: Texts = ()
    history: Duration = timedelta(days=35)
    """Long enough to hold a monthly job."""
    timeout: Duration = timedelta(seconds=120)

    @model_validator(mode="after")
    def _is_one_server(self) -> Self:
        for key in ("path", "git", "database", "dialect"):
            if getattr(self, key):
                raise ValueError(f"a warehouse takes no `{key}`: its `url` says which database to read")
        if not self.timeout:
            raise ValueError("`timeout` must be more than 0")
        return self

    def source(self, setting: Setting) -> Source:
        from lineage_assets.connectors.warehouse.source import Warehouse, system_at

        base = setting.base.resolve()
        namespace = self.namespace or url_namespace(self.url, base.as_posix())
        system = system_at(self.url, self.timeout, base)
        return Warehouse(setting.name, system, namespace, self.history, self.schemas, self.default_schema)

    def fingerprint(self, setting: Setting) -> str:
        from lineage_assets.connectors.warehouse.source import system_at

        return system_at(self.url, self.timeout, setting.base.resolve()).fingerprint()


class QueryLogOptions(SourceOptions):
    # A rotated log ends in a number or a date.
    suffixes = frozenset((".log", ".csv", ".tsv", ".txt", ".json", ".jsonl", ".ndjson", ".gz", *"0123456789"))

    def source(self, setting: Setting) -> Source:
        from lineage_assets.connectors.warehouse.logs.source import QueryLog
        from lineage_assets.connectors.warehouse.tables import Defaults

        defaults = Defaults(self.database or "", (self.default_schema,) if self.default_schema else ())
        return QueryLog(setting, self.dialect, self.namespace, defaults)

    @classmethod
    def claims_file(cls, file: Path) -> bool:
        from lineage_assets.connectors.warehouse.logs.files import is_surely_a_log

        return is_surely_a_log(file)
