"""Drafts lineage.yaml from what a repository holds."""

import glob
import os
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import yaml

from lineage_assets.sync.detection import Found, detect, files_of
from lineage_assets.sync.kinds import options_of
from lineage_assets.sync.listing import Listing
from lineage_assets.sync.paths import setting_of

Draft = dict[str, object]

_HEADER = """\
# The systems that `lineage scan` reads. Commit this file, and keep secrets out of it: write ${NAME}.
# Give a source its `namespace`, `database` and `schema`, so that short table names join those of others.
"""
_FOOTER = """\

  # - name: warehouse
  #   kind: warehouse
  #   url: postgresql://reader:${WAREHOUSE_PASSWORD}@db.example.com/shop

# Other names of one dataset, and other addresses of one server:
# aliases:
#   shop.sales.orders: [legacy.dbo.tbl_orders]
# namespaces:
#   postgres://db.example.com:5432: [postgres://localhost:5432]
"""


def discover(root: Path) -> list[Draft]:
    """One source for each project, and one for each kind of the other files, unless their options differ."""
    drafts: list[Draft] = []
    for found in detect(root):
        whole = options_of(found.kind).claims_folder(found.path)
        for part in [found] if whole else _parts(found):
            draft: Draft = {"name": _name(part, root, drafts), "kind": part.kind}
            draft["path"] = _literal(Path(os.path.relpath(part.path, root)).as_posix())
            if not whole and (include := _include(part)):
                draft["include"] = include
            drafts.append(draft | _initial(part))
    return drafts


def config_text(root: Path, drafts: Sequence[Draft]) -> str:
    lines = [_dumped({"project": _word(root.name) or "lineage"}), "sources:\n"]
    for draft in drafts:
        lines += [f"  {line}\n" for line in _dumped([draft]).splitlines()]
    return _HEADER + "".join(lines) + _FOOTER


def _parts(found: Found) -> Iterator[Found]:
    by_folder = defaultdict(list)
    for file in found.listing.files:
        by_folder[file.relative_to(found.path).parts[:-1][:1]].append(file)
    alike: defaultdict[str, list[Path]] = defaultdict(list)
    for files in by_folder.values():
        alike[repr(_initial(_holding(found, files)))] += files
    if len(alike) == 2 and repr({}) in alike:  # Files that show no option fit the only one that is shown.
        alike = defaultdict(list, {"": found.listing.files})
    return (_holding(found, sorted(files)) for files in alike.values())


def _holding(found: Found, files: list[Path]) -> Found:
    return replace(
        found, path=Path(os.path.commonpath([file.parent for file in files])), listing=Listing(files)
    )


def _initial(found: Found) -> Draft:
    keys = options_of(found.kind).initial(setting_of(found))
    return {key: list(value) if isinstance(value, tuple) else value for key, value in keys.items()}


def _include(found: Found) -> list[str]:
    """The fewest folders and files that leave out what else under the path has the kind's suffixes."""
    own = set(found.listing.files)
    others = set(files_of(found.kind, found.path).files) - own
    mixed = {folder for file in others for folder in file.parents}
    tops = (
        {next(p for p in (*reversed(file.parents), file) if p not in mixed) for file in own} if others else ()
    )
    return sorted(f"./{_literal(glob.escape(top.relative_to(found.path).as_posix()))}" for top in tops)


def _name(found: Found, root: Path, drafts: Sequence[Draft]) -> str:
    taken = {str(draft["name"]).lower() for draft in drafts}
    base = (found.path != root and _word(found.path.name)) or found.kind
    numbered = (f"{base}_{number}" for number in range(2, len(taken) + 3))
    return next(name for name in (base, f"{base}_{found.kind}", *numbered) if name.lower() not in taken)


def _word(text: str) -> str:
    return re.sub(r"[^\w.-]+", "_", text).strip("_.-")[:80]


def _literal(text: str) -> str:
    return text.replace("${", "$${")


def _dumped(value: object) -> str:
    return yaml.safe_dump(value, sort_keys=False, allow_unicode=True, width=1000)
