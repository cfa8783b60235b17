"""A graph in the public JSON form, written a page at a time so that its size does not matter."""

import json
import shutil
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from dataclasses import replace
from tempfile import TemporaryFile
from typing import IO

from lineage_assets.exports.contents import Exported, pages, unplaced
from lineage_assets.model.definition import Definition
from lineage_assets.model.document import FORMAT_VERSION, Json, to_document

_LISTS = ("datasets", "jobs", "definitions", "edges", "reads", "gaps")


def write_document(graph: Exported, out: IO[str]) -> None:
    """One entry to a line, in a stable order, so that two exports can be compared with `diff`."""
    with ExitStack() as stack:
        spools = {name: stack.enter_context(TemporaryFile("w+", encoding="utf-8")) for name in _LISTS}
        counts = dict.fromkeys(_LISTS, 0)
        for page in _pages(graph):
            _renumber((*page["edges"], *page["reads"], *page["gaps"]), counts["definitions"])
            for name, spool in spools.items():
                for entry in page[name]:
                    spool.write(f"{',' if counts[name] else ''}\n    {json.dumps(entry)}")
                    counts[name] += 1
        out.write(f'{{\n  "format_version": {FORMAT_VERSION}')
        for name, spool in spools.items():
            out.write(f',\n  "{name}": [')
            spool.seek(0)
            shutil.copyfileobj(spool, out)
            out.write("\n  ]" if counts[name] else "]")
        out.write("\n}\n")


def _pages(graph: Exported) -> Iterator[Json]:
    yield to_document(_portable(unplaced(graph)), (), graph.jobs())
    for refs in pages(graph.names()):
        yield to_document(_portable(graph.writers(refs)), graph.datasets(refs).values(), ())


def _portable(definitions: Iterable[Definition]) -> list[Definition]:
    """A source's name means something only in its own store, and may hold a path of this machine."""
    return [replace(definition, source="") for definition in definitions]


def _renumber(entries: Iterable[Json], definitions_before: int) -> None:
    for entry in entries:
        entry["definition"] += definitions_before
