"""`kind: kafka` in lineage.yaml."""

import re
from contextlib import AbstractContextManager
from pathlib import Path
from typing import TYPE_CHECKING, Self

from pydantic import Field, SecretStr, model_validator

from lineage_assets.model.options import Options, Setting, SourceOptions, Texts
from lineage_assets.model.saved import start_of
from lineage_assets.model.source import Source, digest_of

if TYPE_CHECKING:
    from lineage_assets.connectors.kafka.registry import Registry

_CONNECTOR = re.compile(
    r'"connector\.class"\s*:|^\s*connector\.class\s*[=:]|^kind: *Kafka(Connector|Topic)\b', re.M
)


class Connection(Options):
    """What a connector's config leaves to be filled in, or gives under another name."""

    namespace: str | None = None
    database: str | None = None
    default_schema: str | None = Field(default=None, alias="schema")
    dialect: str | None = None


class KafkaOptions(SourceOptions):
    suffixes = frozenset((".avsc", ".proto", ".json", ".properties", ".yaml", ".yml"))
    needs_path = False

    brokers: Texts = ()
    """They only name the topics. No broker is contacted."""
    registry: str | None = None
    username: str | None = None
    password: SecretStr | None = None
    token: SecretStr | None = None
    topics: dict[str, str] = Field(default_factory=dict)
    connections: dict[str, Connection] = Field(default_factory=dict)

    @model_validator(mode="after")
    def _has_something_to_read(self) -> Self:
        if not (self.path or self.git or self.registry):
            raise ValueError("give `path`, `registry`, or both")
        if self.database or self.default_schema or self.dialect:
            raise ValueError(
                "give `database`, `schema` and `dialect` for each connector, under `connections`"
            )
        return self

    @property
    def topic_namespace(self) -> str:
        if self.namespace or not self.brokers:
            return self.namespace or "kafka"
        first = self.brokers[0].partition(",")[0].strip().rpartition("://")[2]
        return f"kafka://{first}" if ":" in first else f"kafka://{first}:9092"

    def connected(self) -> "AbstractContextManager[Registry]":
        from lineage_assets.connectors.kafka.registry import connected

        password = self.password.get_secret_value() if self.password else ""
        login = (self.username, password) if self.username else None
        return connected(self.registry or "", login, self.token.get_secret_value() if self.token else None)

    def source(self, setting: Setting) -> Source:
        from lineage_assets.connectors.kafka.source import Kafka

        return Kafka(self, setting)

    def fingerprint(self, setting: Setting) -> str:
        if not self.registry:
            return ""
        with self.connected() as registry:
            return digest_of(registry.state())

    @classmethod
    def claims_file(cls, file: Path) -> bool:
        named = file.suffix.lower() == ".avsc" or re.search(
            r"-(key|value)(\.schema)?\.(json|proto)$", file.name
        )
        return bool(named or _CONNECTOR.search(start_of(file)))
