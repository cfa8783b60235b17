"""One line of a mapping as it was typed, and the names in its cells."""

import re
from dataclasses import dataclass

from lineage_assets.model.lookup import table_ref
from lineage_assets.model.names import DatasetRef, location_ref, split_name

_ITEM = re.compile(r'"[^"]*"|`[^`]*`|\[[^\]]*\]|\([^()]*\)|(?P<gap>[,;\n|+]| (?:and|&|/) )', re.IGNORECASE)
_NOTHING = re.compile(r"[-\u2013\u2014]+|n/a|n\.a\.|none|null|\(none\)|\(blank\)", re.IGNORECASE)
_FILE = re.compile(r".+\.(csv|tsv|txt|xlsx|xlsm|parquet|jsonl?)(\.gz)?(#.+)?", re.IGNORECASE)
_TOPIC = re.compile(r"(kafka://[^/]+)/(.+)|(kafka):(.+)")


@dataclass(frozen=True, slots=True)
class Side:
    column: str = ""
    table: str = ""
    schema: str = ""
    database: str = ""
    carried: bool = False
    """The table was not on this line, but taken from above."""


@dataclass(frozen=True, slots=True)
class Entry:
    line: int
    source: Side
    target: Side
    rule: str = ""
    description: str = ""
    guessed: bool = False
    """Its target column was blank, and taken from the line above."""


@dataclass(frozen=True, slots=True)
class Naming:
    namespace: str | None = None
    search_path: tuple[str, ...] = ()

    def dataset(self, text: str, side: Side | None = None) -> DatasetRef:
        if topic := _TOPIC.fullmatch(text):
            return DatasetRef(topic[2] or topic[4], topic[1] or topic[3])
        if "://" in text or _FILE.fullmatch(text):
            return location_ref(text)
        parts = tuple(part.strip() for part in split_name(text))
        if side and len(parts) == 1 and not is_nothing(side.schema):
            parts = (*split_name(side.schema), *parts)
        path = self.search_path
        if side and not is_nothing(side.database):
            path = (side.database, *(path[1:] or ([""] if len(parts) == 2 else [])))
        return table_ref(parts, path, self.namespace)


def is_nothing(cell: str) -> bool:
    return not cell or bool(_NOTHING.fullmatch(cell))


def items_of(cell: str) -> list[str]:
    """The names in a cell. Quotes and brackets keep a name whole."""
    if is_nothing(cell):
        return []
    marked = _ITEM.sub(lambda match: "\0" if match["gap"] else match[0], cell)
    return [item for part in marked.split("\0") if (item := part.strip().removeprefix("- ").strip())]
