"""`kind: sql` in lineage.yaml."""

from collections.abc import Mapping
from pathlib import Path

from lineage_assets.model.dialect_signs import likely_dialect
from lineage_assets.model.options import Setting, SourceOptions
from lineage_assets.model.saved import start_of
from lineage_assets.model.source import Source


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
        dialect = likely_dialect(map(start_of, setting.files))
        return {"dialect": dialect} if dialect else {}
