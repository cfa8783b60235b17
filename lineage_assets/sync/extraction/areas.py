"""The places whose files Claude may be given."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import date
from pathlib import Path

from lineage_assets.claude.options import ClaudeOptions
from lineage_assets.model import prose
from lineage_assets.model.errors import LineageError
from lineage_assets.model.options import Setting
from lineage_assets.sync.config import Config
from lineage_assets.sync.detection import Found, files_of, matches, narrowed
from lineage_assets.sync.kinds import KINDS
from lineage_assets.sync.listing import Listing, has_suffix, list_folder
from lineage_assets.sync.ownership import Ownership
from lineage_assets.sync.paths import setting_of
from lineage_assets.sync.sources import open_source

PATHS = "paths:"
"""Starts the name of an area that is no source: a path of the command line, or one of `claude.paths`."""
SCRIPTS = frozenset(
    ".sh .bash .ksh .zsh .ps1 .bat .cmd .awk .pl .rb .php .r .jl .sas .do .sps .scala .java .kt .groovy .cs "
    ".go .js .ts .pig .bteq .btq .ctl .jcl .cbl .dtsx .ktr .kjb .lkml".split()
)
CODE_KINDS = ("sql", "python", "airflow")


@dataclass(frozen=True, slots=True)
class Area:
    name: str
    kind: str
    setting: Setting | None = None
    """None where the store holds all that there is to read, as for a warehouse's procedures."""
    others: Sequence[Path] = ()
    """Its documents, and its files in languages that no parser here reads."""
    ownership: Ownership = field(default_factory=lambda: Ownership((), None))
    unlisted: Sequence[str] = ()

    def changed(self, place: str) -> date | None:
        history = self.ownership.history(place)
        return history.last.at.date() if history else None


def configured_paths(config: Config | None, options: ClaudeOptions) -> list[str]:
    project = f"{config.project}/" if config and config.project else ""
    return [f"{PATHS}{project}./{path}" for path in options.paths]


def named_path(path: Path) -> str:
    return f"{PATHS}{path.expanduser().resolve()}"


def is_here(name: str) -> bool:
    """Whether it is a path that was named on this machine, and still exists."""
    path = Path(name.removeprefix(PATHS))
    return name.startswith(PATHS) and path.is_absolute() and path.exists()


@contextmanager
def open_area(name: str, config: Config | None) -> Iterator[Area]:
    """Raises LineageError if its files cannot be reached."""
    kind, _, place = name.partition(":")
    entry = next((entry for entry in (config.sources if config else ()) if entry.id == name), None)
    has_files = kind in (*CODE_KINDS, "documents")
    if config and entry and has_files:
        with open_source(config, entry) as source:
            options, setting = entry.section.read(), source.setting
            listing = _listed(setting.path, SCRIPTS, options.include, options.exclude)
            others = [*(setting.files if kind == "documents" else ()), *listing.files]
            yield Area(name, kind, setting, others, source.ownership, (*setting.unlisted, *listing.unlisted))
    elif name.startswith(PATHS):
        yield _paths(name, place, config)
    elif has_files and kind in KINDS and Path(place).is_absolute():
        setting = setting_of(Found(kind, Path(place), files_of(kind, Path(place))))
        documents = [f for f in setting.files if kind == "documents" and f.suffix.lower() != ".txt"]
        yield Area(name, kind, setting, documents, unlisted=setting.unlisted)
    else:
        yield Area(name, kind)


def _paths(name: str, place: str, config: Config | None) -> Area:
    """A scan finds the documents in a folder of the command line by itself."""
    is_named = Path(place).is_absolute()
    given = Path(place if is_named else place.partition("./")[2].replace("\\", "/")).expanduser()
    path = ((config.folder if config else Path.cwd()) / given).resolve()
    if not path.exists():
        raise LineageError(f"{given} does not exist")
    suffixes = SCRIPTS | ({".txt"} if is_named and path.is_file() else set() if is_named else prose.SUFFIXES)
    listing = _listed(path, frozenset(suffixes))
    if path.is_file() and not path.suffix and not path.name.startswith("."):
        listing.files.append(path)
    return Area(
        name, "paths", setting_of(Found("paths", path, listing)), listing.files, unlisted=listing.unlisted
    )


def _listed(
    root: Path | None, suffixes: frozenset[str], include: Sequence[str] = (), exclude: Sequence[str] = ()
) -> Listing:
    if root is None or not root.is_dir():
        return Listing([root] if root and has_suffix(root, suffixes) else [])
    listing = list_folder(
        root, suffixes, lambda folder: matches(folder.relative_to(root).as_posix(), exclude)
    )
    return narrowed(listing, root, include, exclude)


def leaves(file: Path, root: Path | None) -> bool:
    """A link may lead to a file that nobody meant to send."""
    return root is None or not Path(os.path.realpath(file)).is_relative_to(os.path.realpath(root))
