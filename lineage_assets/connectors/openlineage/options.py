"""`kind: openlineage` in lineage.yaml."""

import re
from collections.abc import Mapping
from itertools import islice
from pathlib import Path
from typing import Self

from pydantic import model_validator

from lineage_assets.connectors.openlineage.topic import Topic
from lineage_assets.model.options import Setting, SourceOptions, Texts
from lineage_assets.model.source import Source, digest_of
from lineage_assets.model.text_stream import chunks_of

_EVENT = re.compile(rb'"eventTime"\s*:\s*"')
_SUBJECT = re.compile(rb'"(?:job|dataset)"\s*:\s*\{|openlineage\.io')


class OpenLineageOptions(SourceOptions):
    suffixes = frozenset(f".{name}{end}" for name in ("json", "jsonl", "ndjson") for end in ("", ".gz"))
    needs_path = False

    brokers: Texts = ()
    topic: str | None = None
    settings: Mapping[str, str] = {}

    @model_validator(mode="after")
    def _has_events(self) -> Self:
        if bool(self.brokers) != bool(self.topic):
            raise ValueError("`brokers` and `topic` go together")
        if not (self.path or self.git or self.topic):
            raise ValueError("give `path`, or `brokers` and `topic`")
        return self

    @property
    def stream(self) -> Topic | None:
        return Topic(self.brokers, self.topic, self.settings) if self.topic else None

    def source(self, setting: Setting) -> Source:
        from lineage_assets.connectors.openlineage.source import EventSource
        from lineage_assets.connectors.openlineage.tracing import Defaults

        return EventSource(setting, self.stream, Defaults(self.dialect, self.namespace, self.search_path))

    def fingerprint(self, setting: Setting) -> str:
        return digest_of(self.stream.ends()) if self.stream else ""

    @classmethod
    def claims_file(cls, file: Path) -> bool:
        try:
            start = b"".join(islice(chunks_of(file), 2)).replace(b"\0", b"")
        except ValueError:
            return False
        return bool(_EVENT.search(start) and _SUBJECT.search(start))
