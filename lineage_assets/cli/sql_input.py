"""The files that `lineage sql` is given: the SQL, and a schema as DDL, JSON or a dbt catalog."""

import gzip
import json
import zlib
from pathlib import Path
from typing import IO

from lineage_assets.cli.console import warn
from lineage_assets.model.catalog import Catalog, MemoryCatalog, Table
from lineage_assets.model.errors import LineageError
from lineage_assets.model.text import decode_text
from lineage_assets.sql import SqlContext, analyze
from lineage_assets.sql.schema import catalog_in

MAX_BYTES = 200_000_000


def read_sql(source: Path | IO[bytes]) -> str:
    name = source if isinstance(source, Path) else "standard input"
    try:
        if isinstance(source, Path):
            with gzip.open(source) if source.suffix.lower() == ".gz" else source.open("rb") as file:
                data = file.read(MAX_BYTES + 1)
        else:
            data = source.read(MAX_BYTES + 1)
        if len(data) > MAX_BYTES:
            raise ValueError(f"it is larger than {MAX_BYTES // 1_000_000} MB")
        return decode_text(data)
    except IsADirectoryError:
        raise LineageError(f"{name} is a folder. Give one file, or use `lineage scan`.") from None
    except (OSError, ValueError, EOFError, zlib.error) as error:
        raise LineageError(f"Cannot read {name}: {getattr(error, 'strerror', None) or error}.") from None


def read_schema(path: Path, dialect: str | None) -> Catalog:
    text = read_sql(path)
    if not text.lstrip().startswith(("{", "[")) and ".json" not in path.name.lower():
        return _from_ddl(text, path, dialect)
    try:
        return catalog_in(json.loads(text))
    except json.JSONDecodeError as error:
        raise LineageError(f"{path}:{error.lineno}:{error.colno} is not valid JSON: {error.msg}.") from None
    except RecursionError:
        raise LineageError(f"{path} is nested too deeply to be a schema.") from None
    except LineageError as error:
        raise LineageError(f"{path}: {error}") from None


def _from_ddl(text: str, path: Path, dialect: str | None) -> Catalog:
    lineage = analyze(text, SqlContext(dialect))
    for gap in dict.fromkeys((gap.line, gap.message) for gap in lineage.gaps):
        warn(f"warning: {path}:{gap[0]}: {gap[1]}")
    if not any(dataset.complete for dataset in lineage.datasets):
        raise LineageError(f"{path} defines no table. Give CREATE TABLE statements, JSON or a dbt catalog.")
    return MemoryCatalog(map(Table.of, lineage.datasets))
