"""Tells what kind of source a path holds."""

from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from lineage_assets.connectors.dbt import DbtSource, is_dbt
from lineage_assets.connectors.sql_files import Listing, SqlFiles, is_sql_file, list_folder
from lineage_assets.model.errors import LineageError
from lineage_assets.model.source import Source
from lineage_assets.sync.git import repository_of

WHAT_IS_READ = "A scan reads SQL files, folders of them, and dbt projects, target folders and manifests"


@dataclass(frozen=True, slots=True)
class Options:
    dialect: str | None = None
    namespace: str | None = None
    compile: bool = False
    for_check: bool = False


class Located(NamedTuple):
    source: Source
    path: Path


def sources_at(given: Path, options: Options) -> list[Located]:
    """A folder gives the dbt projects in it, and then one source for the rest of its SQL files."""
    try:
        path = given.expanduser().resolve(strict=True)
    except (OSError, RuntimeError):
        raise LineageError(f"{given} does not exist") from None
    if is_dbt(path):
        return [_dbt(path, options)]
    if path.is_dir():
        listing = list_folder(path, is_dbt)
    elif is_sql_file(path) or is_sql_file(given) or path.suffix.lower() in ("", ".txt"):
        listing = Listing([path])
    else:
        raise LineageError(f"{given} is not SQL, nor a dbt artifact. {WHAT_IS_READ}")
    shown = path.relative_to(repository_of(path) or path.parent).as_posix()
    files = SqlFiles(path, listing, options.dialect, options.namespace, shown, options.for_check)
    return [*(_dbt(project.resolve(), options) for project in listing.projects), Located(files, path)]


def is_empty(source: Source) -> bool:
    return isinstance(source, SqlFiles) and not (source.listing.files or source.listing.unlisted)


def _dbt(path: Path, options: Options) -> Located:
    source = DbtSource(
        path,
        dialect=options.dialect,
        namespace=options.namespace,
        compile=options.compile,
        for_check=options.for_check,
    )
    return Located(source, path)
