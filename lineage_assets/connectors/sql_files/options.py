"""`kind: sql` in lineage.yaml."""

from pathlib import Path

from lineage_assets.connectors.sql_files.listing import SUFFIXES, Listing
from lineage_assets.connectors.sql_files.source import SqlFiles
from lineage_assets.model.options import Setting, SourceOptions
from lineage_assets.model.source import Source


class SqlOptions(SourceOptions):
    suffixes = SUFFIXES

    def source(self, setting: Setting) -> Source:
        assert setting.path
        listing = Listing(list(setting.files), unlisted=list(setting.unlisted))
        return SqlFiles(
            setting.path,
            listing,
            self.dialect,
            self.namespace,
            setting.shown_as,
            setting.for_check,
            self.search_path,
        )

    @classmethod
    def claims_file(cls, file: Path) -> bool:
        return True
