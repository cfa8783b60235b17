"""The read-only Python interface to a store. Each answer is the JSON of the command of the same name."""

from functools import partial
from os import PathLike, fspath
from typing import Any

from lineage_assets.analysis.impact import Change
from lineage_assets.analysis.questions import Moment, Questions
from lineage_assets.model.errors import LineageError
from lineage_assets.model.rulebook import Rulebook
from lineage_assets.store import graph as stored


def open_graph(store: str | PathLike[str] | None = None, at: Moment = None) -> "LineageGraph":
    """The lineage in a store, as it is or as it was `at` some time. Raises LineageError if there is none.

    Each question opens the store afresh, so there is nothing to close, and threads may share the result.
    """
    questions = ask(None if store is None else fspath(store), at)
    with questions.graph():
        return LineageGraph(questions)


def ask(store: str | None, at: Moment, own: Rulebook | None = None) -> Questions:
    """Internal: the commands and `LineageGraph` share it."""
    return Questions(partial(stored.open_graph, store), at, own)


class LineageGraph:
    """What `open_graph` returns. A name is any unique suffix of a dataset or of `dataset.column`."""

    def __init__(self, questions: Questions) -> None:
        self._questions = questions

    def trace(self, name: str, *, rows: bool = False) -> dict[str, Any]:
        """Where it comes from. `rows` also follows joins, filters, groupings and sorts."""
        return self._questions.trace(name, rows).to_dict()

    def impact(self, name: str, *, change: str | None = None, to: str | None = None) -> dict[str, Any]:
        """What a "drop" (the default), "rename" (`to` a new name), "type" or "logic" change would do."""
        if change is not None and change not in list(Change):
            raise LineageError(f"'{change}' is not a change. Use one of: {', '.join(Change)}.")
        return self._questions.impact(name, Change(change) if change else None, to).to_dict()

    def unused(self, name: str | None = None) -> dict[str, Any]:
        """The columns that nothing uses, in one dataset or in all."""
        return self._questions.unused(name).to_dict()

    def history(self, name: str, *, upstream: bool | None = None, since: Moment = None) -> dict[str, Any]:
        """Its versions, newest first. For a column, those upstream too unless `upstream` is False."""
        return self._questions.history(name, upstream, since).to_dict()

    def diff(self, name: str | None = None, *, since: Moment = None) -> dict[str, Any]:
        """What differs `since` a time; with only a name, its last change."""
        return self._questions.diff(name, since).to_dict()

    def compare(self, a: str, b: str) -> dict[str, Any]:
        """Where the lineages of two columns part."""
        return self._questions.compare(a, b).to_dict()

    def status(self, name: str | None = None) -> dict[str, Any]:
        """What is broken, late or stale: everywhere, or at and upstream of `name`."""
        return self._questions.status(name).to_dict()
