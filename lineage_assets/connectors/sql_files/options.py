"""`kind: sql` in lineage.yaml."""

from collections.abc import Mapping
from pathlib import Path

from lineage_assets.connectors.sql_files.dialects import likely_dialect
from lineage_assets.model.options import Setting, SourceOptions
from lineage_assets.model.source import Source
from lineage_assets.model.text import decode_text

_ENOUGH_TO_TELL = 2**14


class SqlOptions(SourceOptions):
    suffixes = frozenset(
        ".sql .ddl .dml .hql .psql .pgsql .tsql .plsql .pls .pks .pkb .prc .fnc .trg .vw .bteq .btq".split()
    )

    def source(self, setting: Setting) -> Source:
        from lineage_assets.connectors.sql_files.source import SqlFiles

        return SqlFiles(setting, self.dialect, self.namespace, self.search_path)

    @classmethod
    def claims_file(cls, file: Path) -> bool:
        return True

    @classmethod
    def initial(cls, setting: Setting) -> Mapping[str, str]:
        dialect = likely_dialect(map(_start_of, setting.files))
        return {"dialect": dialect} if dialect else {}


def _start_of(file: Path) -> str:
    try:
        if not file.is_file():
            return ""
        with file.open("rb") as stream:
            return decode_text(stream.read(_ENOUGH_TO_TELL))
    except (OSError, ValueError):
        return ""
