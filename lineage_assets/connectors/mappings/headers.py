"""The words with which analysts head a mapping's columns."""

import re
from collections.abc import Iterable

_SIDES = {
    "source": "source|src|from|input|origin|upstream|legacy",
    "target": "target|tgt|trg|destination|dest|dst|to|output|downstream",
}
_PARTS = {
    "column": "column|col|field|attribute|element|dataelement|columnfield|fieldcolumn",
    "table": "table|tbl|entity|dataset|object|view|file|topic|model|tableview|tablefile|filetable",
    "schema": "schema",
    "database": "database|db|catalog",
}
_ENDING = "s?(?:names?|nm)?"
_ROLES = {
    f"{side}_{part}": re.compile(
        f"(?:{sides})(?:physical)?(?:{parts}){_ENDING}|(?:{parts}){_ENDING}(?:in)?(?:{sides})"
    )
    for side, sides in _SIDES.items()
    for part, parts in _PARTS.items()
} | {
    "source": re.compile(f"(?:{_SIDES['source']})s?"),
    "target": re.compile(f"(?:{_SIDES['target']})s?"),
    "rule": re.compile(
        "(?:business|mapping|transformation|transform|derivation|etl|conversion|sql)?"
        "(?:rules?|logic|expression|formula|transformations?|transform|derivation|calculation){1,2}"
    ),
    "description": re.compile("(?:target)?(?:column|field)?(?:description|definition)"),
}


def role_of(header: str) -> str | None:
    """`Src. Field Name(s)` gives `source_column`."""
    squashed = re.sub(r"[\W_]+", "", re.sub(r"\((?!source|target)[^()]*\)", "", header.lower()))
    return next((role for role, pattern in _ROLES.items() if pattern.fullmatch(squashed)), None)


def is_header(cells: Iterable[str]) -> bool:
    roles = {role_of(cell) for cell in cells if len(cell) < 60}
    has_target = bool(roles & {"target", "target_column", "target_table"})
    return has_target and bool(roles & {"source", "source_column", "source_table"})


def is_full_header(cells: Iterable[str]) -> bool:
    """Unlike a bare `source` and `target`, which may be a title, or two columns that are being mapped."""
    return {"source_column", "target_column"} <= {role_of(cell) for cell in cells if len(cell) < 60}


def settled(roles: Iterable[str | None]) -> list[str | None]:
    """A bare `Source` is the table where the column has a header of its own, and else the column."""
    found = list(roles)
    for side in _SIDES:
        part = "table" if f"{side}_column" in found else "column"
        meant = None if f"{side}_{part}" in found else f"{side}_{part}"
        found = [meant if role == side else role for role in found]
    return found
