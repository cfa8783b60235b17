"""`kind: export` in lineage.yaml."""

import re
from pathlib import Path

from lineage_assets.model.options import Setting, SourceOptions
from lineage_assets.model.saved import start_of
from lineage_assets.model.source import Source

# The second form is that of a file whose keys were sorted.
_START = re.compile(
    r'\s*\{\s*(?:"format_version"\s*:\s*\d+\s*,\s*"datasets"\s*:\s*\[\s*'
    r'(?:\]\s*,\s*"jobs"|\{\s*"name"\s*:[^{\[]*"columns"\s*:\s*\[\s*[{\]])'
    r'|"datasets"\s*:\s*\[\s*\{\s*(?:"aliases"\s*:[^\]]*\]\s*,\s*)?"columns"\s*:\s*\[\s*[{\]])'
)


class ExportedOptions(SourceOptions):
    suffixes = frozenset((".json",))

    def source(self, setting: Setting) -> Source:
        from lineage_assets.connectors.exported.source import Exports

        return Exports(setting)

    @classmethod
    def claims_file(cls, file: Path) -> bool:
        return bool(_START.match(start_of(file)))
