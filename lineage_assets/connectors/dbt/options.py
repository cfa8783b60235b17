"""`kind: dbt` in lineage.yaml."""

from pathlib import Path

from pydantic import field_validator

from lineage_assets.connectors.dbt.artifacts import is_dbt, locate
from lineage_assets.connectors.dbt.source import DbtSource
from lineage_assets.model.options import Setting, SourceOptions
from lineage_assets.model.source import Source, digest_of


class DbtOptions(SourceOptions):
    suffixes = frozenset(
        (".sql", ".py", ".yml", ".yaml", ".csv", ".json", ".jsonl", ".ndjson", ".gz", ".log")
    )

    compile: bool = False

    @field_validator("include", "exclude", "database", "default_schema")
    @classmethod
    def _settled_by_dbt(cls, value: object) -> object:
        raise ValueError("a dbt project's manifest settles this; remove the key")

    def source(self, setting: Setting) -> Source:
        assert setting.path
        return DbtSource(
            setting.path,
            dialect=self.dialect,
            namespace=self.namespace,
            compile=self.compile,
            for_check=setting.for_check,
        )

    def fingerprint(self, setting: Setting) -> str:
        """The artifacts may lie outside the path: beside a manifest, or under DBT_TARGET_PATH."""
        if setting.path is None:
            return ""
        found = locate(setting.path)
        states = [file.stat() for file in (found.manifest, found.catalog, *found.results) if file]
        return digest_of([(state.st_size, state.st_mtime_ns) for state in states])

    @classmethod
    def claims_folder(cls, folder: Path) -> bool:
        return is_dbt(folder)

    @classmethod
    def claims_file(cls, file: Path) -> bool:
        return is_dbt(file)
