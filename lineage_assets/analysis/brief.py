"""An answer's JSON, cut down to what a language model can take in. Whatever is left out is counted."""

import json
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from lineage_assets.analysis.paging import Paged
from lineage_assets.model.document import Json

MOST_CHARACTERS = 20_000
_LONGEST_TEXT = 1500
_MOST_INSIDE = 20
_REF = ("dataset", "namespace", "column", "path")
_DOUBTS = ("certain", "complete")
"""These are said even when false: their absence would pass for safety."""


def brief(page: Paged, offset: int, limit: int) -> Json:
    """The window shrinks until the answer fits. `page.totals` gives the whole length of each list."""
    while True:
        cut, totals = page(slice(offset, offset + limit))
        found = _Shortener(cut).fields(cut, most=limit) | {"page": {"totals": totals}}
        if offset + limit < max(totals.values(), default=0):
            found["page"]["next_offset"] = offset + limit
        if limit == 1 or len(json.dumps(found, separators=(",", ":"))) <= MOST_CHARACTERS:
            return found
        limit = limit * 2 // 3


class _Shortener:
    """Names and places become single strings, and what is empty or false goes unsaid."""

    def __init__(self, answer: Json) -> None:
        self._namespaces: defaultdict[str, set[str | None]] = defaultdict(set)
        for entry in _objects(answer):
            if "dataset" in entry and "namespace" in entry:
                self._namespaces[entry["dataset"]].add(entry["namespace"])

    def fields(self, entry: Json, most: int = _MOST_INSIDE) -> Json:
        found: Json = {}
        if entry.get("dataset") and "namespace" in entry:
            found["name"] = self._name(entry)
            entry = {key: value for key, value in entry.items() if key not in (*_REF, "id")}
        for key, value in entry.items():
            short = None if key == "format_version" else self._value(value, most)
            if (short is not False or key in _DOUBTS) and short not in (None, "", [], {}):
                found[key] = short
        return found

    def _value(self, value: Any, most: int) -> Any:
        if isinstance(value, str) and len(value) > _LONGEST_TEXT:
            return f"{value[:_LONGEST_TEXT]}... (and {len(value) - _LONGEST_TEXT:,} more characters)"
        if isinstance(value, list):
            more = [f"... and {len(value) - most:,} more"] if len(value) > most else []
            return [self._value(item, _MOST_INSIDE) for item in value[:most]] + more
        if not isinstance(value, dict):
            return value
        if value.keys() == {"file", "line"}:
            return f"{value['file'] or 'line'}:{value['line']}" if value["line"] else value["file"]
        found = self.fields(value)
        return found["name"] if found.keys() == {"name"} else found

    def _name(self, ref: Json) -> str:
        name = ".".join(filter(None, (ref["dataset"], ref.get("column"), *ref.get("path", ()))))
        return f"{ref['namespace'] or ''}::{name}" if len(self._namespaces[ref["dataset"]]) > 1 else name


def _objects(value: Any) -> Iterator[Json]:
    if isinstance(value, dict):
        yield value
    for inner in value.values() if isinstance(value, dict) else value if isinstance(value, list) else ():
        yield from _objects(inner)
