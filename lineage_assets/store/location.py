"""Where the store lies."""

import os
from collections.abc import Mapping
from io import StringIO
from pathlib import Path

from sqlalchemy import URL, make_url
from sqlalchemy.exc import ArgumentError

from lineage_assets.model.errors import LineageError

_FILE = "lineage.db"
_PROJECT_MARKS = ("lineage.yaml", "lineage.yml", "pyproject.toml", "workspace.yaml", ".git")


def store_url(location: str | Path | None = None) -> URL:
    """`location`, else what the environment names, else what the project's .env does, else a file in it."""
    text = str(location or _named_in(os.environ) or _of_project()).strip()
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


def _named_in(variables: Mapping[str, str | None]) -> str | None:
    home = variables.get("DAGSTER_HOME")
    return variables.get("LINEAGE_STORE") or (str(Path(home) / _FILE) if home else None)


def _of_project() -> str | Path:
    """Dagster reads .env, so a command must too, or it would look for the sensor's store elsewhere."""
    project = _project()
    named = (_named_in(_variables_in(project / ".env")) or f".lineage/{_FILE}").strip()
    return named if "://" in named else project / Path(named).expanduser()


def _variables_in(file: Path) -> Mapping[str, str | None]:
    if not file.is_file():
        return {}
    from dotenv import dotenv_values

    from lineage_assets.model.saved import bytes_of, text_of

    return dotenv_values(stream=StringIO(text_of(bytes_of(file, str(file)), str(file))))


def _project() -> Path:
    here = Path.cwd()
    marks = (f".lineage/{_FILE}", *_PROJECT_MARKS)
    return next((f for f in (here, *here.parents) if any((f / mark).exists() for mark in marks)), here)
