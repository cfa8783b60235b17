"""`kind: python` in lineage.yaml."""

import re
from functools import lru_cache
from itertools import islice
from pathlib import Path

from lineage_assets.model.options import Setting, SourceOptions
from lineage_assets.model.saved import start_of
from lineage_assets.model.source import Source

_PACKAGES = (
    "pandas polars pyspark duckdb awswrangler pandas_gbq sqlalchemy psycopg psycopg2 pymysql MySQLdb mysql "
    "pyodbc pymssql oracledb cx_Oracle sqlite3 snowflake redshift_connector trino databricks awsglue "
    "kafka confluent_kafka aiokafka boto3 csv"
).split()
_DATA_CODE = re.compile(
    rf"^[ \t]*(?:from|import)[ \t]+(?:[\w. ]+,[ ]*)*(?:{'|'.join(_PACKAGES)})\b"
    r"|^[ \t]*from google\.cloud import .*(?:bigquery|storage)|\A# Databricks notebook source",
    re.MULTILINE,
)
# Their lineage comes from their own connector, or from their runs.
ORCHESTRATED = re.compile(r"^[ \t]*(?:from|import)[ \t]+(?:airflow|dagster|alembic)\b", re.MULTILINE)
_IMPORT = re.compile(r"^[ \t]*(?:from[ \t]+\.*([\w.]*)[ \t]+import[ \t(]+(\w+)|import[ \t]+([\w.]+))", re.M)
_TEST = re.compile(r"test_.*\.py|.*_test\.py|conftest\.py|setup\.py|noxfile\.py")
_MOST_NEIGHBOURS = 200


class PythonOptions(SourceOptions):
    suffixes = frozenset((".py", ".ipynb"))

    def source(self, setting: Setting) -> Source:
        from lineage_assets.connectors.python.source import PythonFiles

        return PythonFiles(self, setting)

    @classmethod
    def claims_file(cls, file: Path) -> bool:
        """Data code, and the modules beside it, so that a new script in its folder is found too."""
        if file.suffix.lower() == ".ipynb":
            return True
        if is_test(file):
            return False
        text = start_of(file)
        if ORCHESTRATED.search(text):
            return False
        if _DATA_CODE.search(text) or _holds_data_code(file.parent, file.parent.stat().st_mtime_ns):
            return True
        names = {part for found in _IMPORT.findall(text) for part in (found[0], found[2]) if part}
        folders = (file.parent / name.replace(".", "/") for name in names)
        folders = (folder if folder.is_dir() else folder.parent for folder in folders)
        return any(f.is_dir() and _holds_data_code(f, f.stat().st_mtime_ns) for f in folders)


def is_test(file: Path) -> bool:
    return _TEST.fullmatch(file.name.lower()) is not None


@lru_cache(maxsize=256)
def _holds_data_code(folder: Path, changed: int) -> bool:
    files = islice(folder.glob("*.py"), _MOST_NEIGHBOURS)
    texts = (start_of(file) for file in files if not is_test(file))
    return any(_DATA_CODE.search(text) and not ORCHESTRATED.search(text) for text in texts)
