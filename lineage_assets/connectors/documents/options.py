"""`kind: documents` in lineage.yaml."""

from pathlib import Path

from lineage_assets.model.options import Setting, SourceOptions
from lineage_assets.model.prose import SUFFIXES, is_generated
from lineage_assets.model.saved import start_of
from lineage_assets.model.source import Source


class DocumentsOptions(SourceOptions):
    suffixes = SUFFIXES

    def source(self, setting: Setting) -> Source:
        from lineage_assets.connectors.documents.source import Documents

        return Documents(setting)

    @classmethod
    def claims_file(cls, file: Path) -> bool:
        """A `.txt` file is as often SQL or a list of packages, so it is read only in a listed source."""
        return file.suffix.lower() != ".txt" and not is_generated(start_of(file))
