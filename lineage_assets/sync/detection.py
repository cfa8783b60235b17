"""Tells what kinds of source a path holds, and which files are each one's."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from fnmatch import fnmatchcase
from pathlib import Path

from lineage_assets.model.options import SourceOptions
from lineage_assets.sync.kinds import KINDS, options_of
from lineage_assets.sync.listing import Listing, has_suffix, list_folder


@dataclass(frozen=True, slots=True)
class Found:
    kind: str
    path: Path
    listing: Listing
    is_empty: bool = False


def detect(path: Path) -> list[Found]:
    """Each folder that is a source as a whole, and then one source of each kind for the other files."""
    if not path.is_dir():
        kind = _kind_of_file(path)
        return [Found(kind, path, Listing([path]))] if kind else []
    if kind := _kind_of_folder(path):
        return [Found(kind, path, files_of(kind, path))]
    suffixes = {suffix for kind in KINDS for suffix in options_of(kind).suffixes}
    listing = list_folder(path, suffixes, lambda folder: _kind_of_folder(folder) is not None)
    files = defaultdict(list)
    for file in listing.files:
        files[_kind_of_file(file)].append(file)
    files.pop("dbt", None)  # An artifact with no manifest beside it is read only when it is named.
    if listing.projects or files.keys() - {"export", None}:
        files.pop("export", None)  # An export of this very folder would keep its old lineage alive.
    found = [one for project in listing.projects for one in detect(project.resolve())]
    # A folder is always a source of SQL, so that the deletion of its last file is noticed.
    for kind in (kind for kind in KINDS if files[kind] or kind == "sql"):
        is_empty = not files[kind] and not listing.unlisted
        found.append(Found(kind, path, Listing(files[kind], unlisted=listing.unlisted), is_empty))
    return found


def files_of(kind: str, path: Path, options: SourceOptions | None = None) -> Listing:
    """Leaves out the folders that another kind reads as a whole, such as a dbt project among SQL files."""
    suffixes = options_of(kind).suffixes
    if not path.is_dir():
        return Listing([path])
    if not suffixes:
        return Listing()
    include, exclude = (options.include, options.exclude) if options else ((), ())

    def is_skipped(folder: Path) -> bool:
        name = folder.relative_to(path).as_posix()
        is_named = any(f"{pattern.removeprefix('./')}/".startswith(f"{name}/") for pattern in include)
        return matches(name, exclude) or (not is_named and _kind_of_folder(folder) not in (None, kind))

    return narrowed(list_folder(path, suffixes, is_skipped), path, include, exclude)


def narrowed(listing: Listing, root: Path, include: Sequence[str], exclude: Sequence[str]) -> Listing:
    def is_wanted(name: str) -> bool:
        return (not include or matches(name, include)) and not matches(name, exclude)

    return replace(listing, files=[f for f in listing.files if is_wanted(f.relative_to(root).as_posix())])


def matches(name: str, patterns: Sequence[str]) -> bool:
    """A pattern names a file or a folder above it. With no `/`, it does so at any depth."""
    for pattern in (given.replace("\\", "/").rstrip("/") for given in patterns):
        anchored = pattern.removeprefix("./").removeprefix("/")
        forms = {anchored, anchored.replace("**/", ""), *(() if "/" in pattern else (f"*/{pattern}",))}
        if any(fnmatchcase(name, form) or fnmatchcase(name, f"{form}/*") for form in forms):
            return True
    return False


def _kind_of_folder(folder: Path) -> str | None:
    return next((kind for kind in KINDS if options_of(kind).claims_folder(folder)), None)


def _kind_of_file(file: Path) -> str | None:
    for kind in KINDS:
        options = options_of(kind)
        try:
            if has_suffix(file, options.suffixes) and options.claims_file(file):
                return kind
        except OSError:
            continue
    return None
