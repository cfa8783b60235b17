"""The sources that a path holds, for a scan or a check that has no lineage.yaml."""

from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from pydantic import ValidationError

from lineage_assets.connectors.git.repository import repository_of
from lineage_assets.model.errors import LineageError
from lineage_assets.model.options import Setting
from lineage_assets.model.source import Source
from lineage_assets.sync.detection import Found, detect
from lineage_assets.sync.kinds import options_of
from lineage_assets.sync.listing import Listing, has_suffix

WHAT_IS_READ = (
    "A scan reads SQL files, folders of them, and dbt projects, target folders and manifests, "
    "and finds most other kinds by itself. List any that it does not in lineage.yaml"
)


@dataclass(frozen=True, slots=True)
class Options:
    dialect: str | None = None
    namespace: str | None = None
    compile: bool = False
    for_check: bool = False

    def keys_for(self, kind: str) -> dict[str, object]:
        given = {"dialect": self.dialect, "namespace": self.namespace, "compile": self.compile}
        return {key: value for key, value in given.items() if value and key in options_of(kind).model_fields}


class Located(NamedTuple):
    source: Source
    found: Found


def sources_at(given: Path, options: Options) -> list[Located]:
    """A folder gives the projects in it, and then one source of each kind for its other files."""
    try:
        path = given.expanduser().resolve(strict=True)
    except (OSError, RuntimeError):
        raise LineageError(f"{given} does not exist") from None
    found = detect(path)
    if not found:
        if not has_suffix(given, options_of("sql").suffixes) and path.suffix.lower() not in ("", ".txt"):
            raise LineageError(f"{given} is not SQL, nor a dbt artifact or other known file. {WHAT_IS_READ}")
        found = [Found("sql", path, Listing([path]))]
    return [Located(source_of(one, options), one) for one in found]


def setting_of(found: Found, for_check: bool = False) -> Setting:
    path, listing = found.path, found.listing
    name = f"{found.kind}:{path}".encode(errors="backslashreplace").decode()
    shown = path.relative_to(repository_of(path) or path.parent).as_posix()
    base = path if path.is_dir() else path.parent
    return Setting(name, base, path, tuple(listing.files), tuple(listing.unlisted), shown, for_check)


def source_of(found: Found, options: Options) -> Source:
    try:
        keys = options_of(found.kind).model_validate(
            {"path": found.path.as_posix(), **options.keys_for(found.kind)}
        )
    except ValidationError:
        raise LineageError(
            f"{found.path} is of kind {found.kind}, which needs an entry in lineage.yaml"
        ) from None
    return keys.source(setting_of(found, options.for_check))
