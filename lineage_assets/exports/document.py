"""A graph in the public JSON form, written a page at a time so that its size does not matter."""

import json
import shutil
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from itertools import takewhile
from tempfile import TemporaryFile
from typing import IO

from lineage_assets.model.document import FORMAT_VERSION, Json, to_document
from lineage_assets.model.graph import Graph

_LISTS = ("datasets", "jobs", "definitions", "edges", "reads", "gaps")
_PAGE = 100


def write_document(graph: Graph, out: IO[str]) -> None:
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


def _pages(graph: Graph) -> Iterator[Json]:
    yield to_document(list(takewhile(lambda one: one.dataset is None, graph.definitions())), (), graph.jobs())
    names = list(graph.names())
    for start in range(0, len(names), _PAGE):
        refs = names[start : start + _PAGE]
        yield to_document(graph.writers(refs), graph.datasets(refs).values(), ())


def _renumber(entries: Iterable[Json], definitions_before: int) -> None:
    for entry in entries:
        entry["definition"] += definitions_before
