"""`kind: openapi` in lineage.yaml."""

import re
from pathlib import Path

from lineage_assets.model.options import Setting, SourceOptions
from lineage_assets.model.saved import start_of
from lineage_assets.model.source import Source

VERSION_LINE = re.compile(
    r"""^["']?(openapi|swagger)["']?\s*:\s*["']?[23]|"(openapi|swagger)"\s*:\s*"[23]""", re.M
)


class OpenApiOptions(SourceOptions):
    suffixes = frozenset((".json", ".yaml", ".yml"))

    url: str | None = None
    """Replaces the document's first server in names. It is never called."""

    def source(self, setting: Setting) -> Source:
        from lineage_assets.connectors.openapi.source import OpenApi

        return OpenApi(self, setting)

    @classmethod
    def claims_file(cls, file: Path) -> bool:
        return bool(VERSION_LINE.search(start_of(file)))
