"""`kind: airflow` in lineage.yaml."""

import re
from collections.abc import Mapping
from datetime import timedelta
from itertools import islice
from pathlib import Path
from typing import Annotated, Self

from pydantic import BeforeValidator, Field, SecretStr, model_validator

from lineage_assets.model.options import Options, Setting, SourceOptions, Texts
from lineage_assets.model.source import Source

_IMPORTS_AIRFLOW = re.compile(rb"^[ \t]*(?:from|import)[ \t]+(?:airflow|cosmos)\b", re.MULTILINE)
_UNITS = {"m": "minutes", "h": "hours", "d": "days", "w": "weeks"}


def _span(value: object) -> object:
    match = re.fullmatch(r"(\d{1,4})\s*([mhdw])[a-z]*", str(value).lower())
    if match is None and not isinstance(value, timedelta):
        raise ValueError("give a length of time, such as 12h or 7d")
    return timedelta(**{_UNITS[match[2]]: int(match[1])}) if match else value


class Connection(Options):
    namespace: str | None = None
    database: str | None = None
    default_schema: str | None = Field(None, alias="schema")
    dialect: str | None = None


class AirflowOptions(SourceOptions):
    suffixes = frozenset((".py", ".sql", ".hql", ".sh", ".j2", ".jinja", ".json", ".yaml", ".yml"))

    connections: Mapping[str, Connection] = {}
    variables: Mapping[str, str] = {}
    dbt_project: str | None = None
    dbt_cloud_jobs: Mapping[str, Texts] = {}
    url: str | None = None
    username: str | None = None
    password: SecretStr | None = None
    token: SecretStr | None = None
    history: Annotated[timedelta, BeforeValidator(_span)] = timedelta(days=7)

    @model_validator(mode="after")
    def _can_sign_in(self) -> Self:
        if self.url and not self.url.lower().startswith(("http://", "https://")):
            raise ValueError("`url` must start with http:// or https://")
        if (self.username is None) != (self.password is None):
            raise ValueError("`username` and `password` go together")
        return self

    def source(self, setting: Setting) -> Source:
        from lineage_assets.connectors.airflow.source import AirflowSource

        return AirflowSource(self, setting)

    def fingerprint(self, setting: Setting) -> str:
        from lineage_assets.connectors.airflow.api import newest_change

        return newest_change(self) if self.url else ""

    @classmethod
    def claims_folder(cls, folder: Path) -> bool:
        if folder.name.lower() != "dags":
            return False
        try:
            return any(map(cls.claims_file, islice(folder.rglob("*.py"), 200)))
        except OSError:
            return False

    @classmethod
    def claims_file(cls, file: Path) -> bool:
        if file.suffix.lower() != ".py" or not file.is_file():
            return False
        with file.open("rb") as opened:
            start = opened.read(16384).replace(b"\0", b"").lstrip(b"\xef\xbb\xbf\xff\xfe")
        return _IMPORTS_AIRFLOW.search(start) is not None and b"dag" in start.lower()
