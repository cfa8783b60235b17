"""Brings a folder up to date with the pages. A file that we did not write is never changed or removed."""

import os
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from lineage_assets.exports.site.addresses import FOLDERS
from lineage_assets.exports.site.pages import stamp
from lineage_assets.model.errors import LineageError
from lineage_assets.model.replacing import replacing
from lineage_assets.model.saved import start_of


@dataclass(frozen=True, slots=True)
class Written:
    changed: tuple[str, ...]
    unchanged: int
    removed: tuple[str, ...]


def write_site(root: Path, pages: Mapping[str, str]) -> Written:
    """If any file is in the way, nothing is written."""
    for folder in (root, *(root / name for name in FOLDERS)):
        if (folder != root and folder.is_symlink()) or (os.path.lexists(folder) and not folder.is_dir()):
            raise LineageError(f"{folder} is not a folder. Move it, or give another folder with -o.")
    ours = _our_pages(root)
    if taken := next((path for path in pages if path not in ours and os.path.lexists(root / path)), None):
        raise LineageError(
            f"{root / taken} was not written by `lineage docs`, and is in the way. "
            "Move it, or give another folder with -o."
        )
    changed = [path for path, text in pages.items() if path not in ours or not _holds(root / path, text)]
    for path in changed:
        _replace(root / path, pages[path])
    removed = sorted(ours - pages.keys())
    for path in removed:
        (root / path).unlink(missing_ok=True)
    return Written(tuple(changed), len(pages) - len(changed), tuple(removed))


def _our_pages(root: Path) -> set[str]:
    files = (file for folder in ("", *FOLDERS) for file in (root / folder).glob("*.md"))
    paths = {file.relative_to(root).as_posix(): file for file in files if not file.is_symlink()}
    return {path for path, file in paths.items() if start_of(file).startswith(stamp(path))}


def _holds(file: Path, text: str) -> bool:
    """Git may have checked it out with Windows' line ends."""
    return file.read_bytes().replace(b"\r\n", b"\n") == text.encode()


def _replace(file: Path, text: str) -> None:
    """A page cut short would lose its first line, and with it our right to replace it."""
    file.parent.mkdir(parents=True, exist_ok=True)
    with replacing(file) as draft:
        draft.write_bytes(text.encode())
