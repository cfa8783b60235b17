"""Where the store lies."""

import os
from pathlib import Path

from sqlalchemy import URL, make_url
from sqlalchemy.exc import ArgumentError

from lineage_assets.model.errors import LineageError

_FILE = "lineage.db"
_PROJECT_MARKS = ("lineage.yaml", "lineage.yml", "pyproject.toml", "workspace.yaml", ".git")


def store_url(location: str | Path | None = None) -> URL:
    """`location`, else LINEAGE_STORE, else a file under DAGSTER_HOME, else one in the project."""
    text = str(location or os.environ.get("LINEAGE_STORE") or _default_file()).strip()
    if "://" not in text:
        return URL.create("sqlite", database=_file(text))
    try:
        url = make_url(text)
    except (ArgumentError, ValueError):
        raise LineageError(
            "the store's URL cannot be read; write it as postgresql://user:password@host:5432/database"
        ) from None
    backend = url.get_backend_name()
    if backend in ("postgres", "postgresql"):
        return url.set(drivername="postgresql+psycopg")
    if backend != "sqlite":
        raise LineageError(f"the store cannot be kept in {backend}; give a file or a postgresql:// URL")
    if url.database in (None, "", ":memory:"):
        raise LineageError("a store in memory would lose its lineage; give a file")
    return url.set(drivername="sqlite", database=_file(str(url.database)))


def shown(url: URL) -> str:
    """The location without its secrets."""
    if url.get_backend_name() == "sqlite":
        return str(url.database)
    return url.set(drivername="postgresql", query={}).render_as_string(hide_password=True)


def _file(text: str) -> str:
    path = Path(text).expanduser().absolute()
    return str(path / _FILE if path.is_dir() else path)


def _default_file() -> Path:
    if home := os.environ.get("DAGSTER_HOME"):
        return Path(home) / _FILE
    here = Path.cwd()
    for folder in (here, *here.parents):
        if (folder / ".lineage" / _FILE).exists() or any((folder / mark).exists() for mark in _PROJECT_MARKS):
            return folder / ".lineage" / _FILE
    return here / ".lineage" / _FILE
