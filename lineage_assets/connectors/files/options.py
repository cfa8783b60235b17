"""`kind: files` in lineage.yaml."""

from pydantic import Field

from lineage_assets.model.options import Options, Setting, SourceOptions
from lineage_assets.model.source import Source


class ManualLoad(Options):
    by: str
    table: str
    schedule: str | None = None
    columns: dict[str, str] = Field(default_factory=dict)
    """The header that fills each table column, where their names differ."""


class FilesOptions(SourceOptions):
    suffixes = frozenset((".csv", ".tsv", ".csv.gz", ".tsv.gz", ".xlsx", ".xlsm", ".xls", ".parquet"))

    location: str | None = None
    """Where the code finds `path`, such as `s3://bucket/landing`."""
    sheet: str | None = None
    header_row: int | None = Field(None, ge=1, le=50)
    manual: ManualLoad | None = None

    def source(self, setting: Setting) -> Source:
        from lineage_assets.connectors.files.source import Files

        return Files(self, setting)
