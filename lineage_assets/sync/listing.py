"""Finds the files of a source, and the folders that are sources of their own."""

import os
from collections import deque
from collections.abc import Callable, Collection
from dataclasses import dataclass, field
from pathlib import Path

_NOT_THE_PROJECT = frozenset(("node_modules", "__pycache__", "__MACOSX", "site-packages", "dbt_packages"))


@dataclass(slots=True)
class Listing:
    files: list[Path] = field(default_factory=list)
    projects: list[Path] = field(default_factory=list)
    """The folders that are read as a whole, which were not entered."""
    unlisted: list[str] = field(default_factory=list)
    """What could not be listed, and why."""


def has_suffix(path: Path, suffixes: Collection[str]) -> bool:
    return path.name.lower().endswith(tuple(suffixes))


def list_folder(root: Path, suffixes: Collection[str], is_project: Callable[[Path], bool]) -> Listing:
    """Links are followed last, and nothing is listed twice, so a loop of links does no harm."""
    listing = Listing()
    seen: set[str] = set()
    waiting, links = deque([root]), deque[Path]()
    while waiting or links:
        path = (waiting or links).popleft()
        real = os.path.realpath(path)
        if real in seen or (path != root and root.is_relative_to(real)):
            continue
        seen.add(real)
        try:
            if not path.is_dir():
                listing.files.append(path)
            elif path != root and is_project(path):
                listing.projects.append(path)
            elif path == root or not (path / "pyvenv.cfg").exists():
                for entry in _entries(path, tuple(suffixes)):
                    (links if entry.is_symlink() else waiting).append(entry)
        except OSError as error:
            listing.unlisted.append(f"{path} cannot be listed: {error.strerror}")
    listing.files.sort()
    return listing


def _entries(folder: Path, suffixes: tuple[str, ...]) -> list[Path]:
    return [
        path
        for path in sorted(folder.iterdir())
        if not is_clutter(path.name)
        if has_suffix(path, suffixes) or path.is_dir()
    ]


def is_clutter(name: str) -> bool:
    """A hidden file or folder, an editor's lock, or what a package manager fetched."""
    return name.startswith((".", "~$")) or name in _NOT_THE_PROJECT
