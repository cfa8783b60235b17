"""`kind: superset` in lineage.yaml."""

from contextlib import AbstractContextManager
from pathlib import Path
from typing import TYPE_CHECKING, Literal, Self

from pydantic import Field, SecretStr, model_validator

from lineage_assets.connectors.superset.bundle import is_export_folder, is_export_zip
from lineage_assets.connectors.superset.write_options import DashboardOptions, EnrichOptions
from lineage_assets.model.errors import LineageError
from lineage_assets.model.options import Options, Setting, SourceOptions
from lineage_assets.model.source import Source

if TYPE_CHECKING:
    from lineage_assets.connectors.superset.client import Client


class Connection(Options):
    """What one of Superset's databases is called elsewhere, where its address does not tell."""

    namespace: str | None = None
    database: str | None = None
    default_schema: str | None = Field(default=None, alias="schema")
    dialect: str | None = None


class SupersetOptions(SourceOptions):
    suffixes = frozenset((".zip", ".yaml", ".yml"))
    needs_path = False

    url: str | None = None
    username: str | None = None
    password: SecretStr | None = None
    token: SecretStr | None = None
    provider: Literal["db", "ldap"] = "db"
    instance: str | None = None
    """Keeps its objects apart from those of another Superset."""
    connections: dict[str, Connection] = Field(default_factory=dict)
    enrich: EnrichOptions | None = None
    dashboard: DashboardOptions | None = None

    @model_validator(mode="after")
    def _has_something_to_read(self) -> Self:
        if not (self.path or self.git or self.url):
            raise ValueError("give `url`, or the `path` of an export")
        if self.url and bool(self.username) != bool(self.password):
            raise ValueError("give both `username` and `password`")
        return self

    def connected(self) -> "AbstractContextManager[Client]":
        from lineage_assets.connectors.superset.client import connected

        if not self.url:
            raise LineageError("this source is an export; give it the `url` of a Superset")
        login = None
        if self.username and self.password:
            password = self.password.get_secret_value()
            login = {"username": self.username, "password": password, "provider": self.provider}
        return connected(self.url, login, self.token.get_secret_value().strip() if self.token else None)

    def source(self, setting: Setting) -> Source:
        from lineage_assets.connectors.superset.source import Superset

        return Superset(self, setting)

    def fingerprint(self, setting: Setting) -> str:
        if not self.url:
            return ""
        from lineage_assets.connectors.superset.rest import newest_change

        with self.connected() as client:
            return newest_change(client)

    @classmethod
    def claims_folder(cls, folder: Path) -> bool:
        return is_export_folder(folder)

    @classmethod
    def claims_file(cls, file: Path) -> bool:
        return file.suffix.lower() == ".zip" and is_export_zip(file)
