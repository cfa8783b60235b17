"""`kind: mappings` in lineage.yaml."""

import re
from pathlib import Path

from lineage_assets.connectors.mappings.headers import is_full_header
from lineage_assets.model.errors import LineageError
from lineage_assets.model.options import Setting, SourceOptions
from lineage_assets.model.saved import opened, start_of
from lineage_assets.model.source import Source
from lineage_assets.model.tabular import HEADER_WITHIN, read_sheet
from lineage_assets.model.workbook import pages_of

_STANDARD = re.compile(r"""^\s*"?kind"?\s*:\s*["']?DataContract\b""", re.MULTILINE)
_LISTED = (r"^mappings?\s*:", r"^[ -]*target\w*\s*:", r"^[ -]*(columns|source_column)\s*:")
_LARGEST_TO_OPEN = 2 * 2**20


class MappingsOptions(SourceOptions):
    suffixes = frozenset((".csv", ".tsv", ".xlsx", ".xlsm", ".xls", ".yaml", ".yml", ".json"))

    def source(self, setting: Setting) -> Source:
        from lineage_assets.connectors.mappings.source import Mappings

        return Mappings(self, setting)

    @classmethod
    def claims_file(cls, file: Path) -> bool:
        """A table with just `source` and `target` may be any list of pairs, so it is not claimed."""
        suffix = file.suffix.lower()
        if suffix in (".yaml", ".yml", ".json"):
            text = start_of(file)
            return bool(_STANDARD.search(text)) or all(re.search(p, text, re.I | re.M) for p in _LISTED)
        try:
            if suffix in (".csv", ".tsv"):
                return bool(read_sheet(start_of(file).splitlines(keepends=True), is_full_header).header)
            if file.stat().st_size > _LARGEST_TO_OPEN:
                return False
            with opened(file, "") as stream:
                rows = [row for page in pages_of(stream, "", HEADER_WITHIN) for row in page.rows]
            return any(map(is_full_header, rows))
        except (LineageError, ValueError):
            return False
