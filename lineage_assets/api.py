"""The read-only Python interface to a store. Each answer is that of the REST route of its name, whole."""

from collections.abc import Iterable
from functools import partial
from os import PathLike, fspath
from typing import Any

from lineage_assets.analysis.governance.spots import SpotKind
from lineage_assets.analysis.impact import Change
from lineage_assets.analysis.questions import Moment, Questions
from lineage_assets.model.dataset import DatasetKind
from lineage_assets.model.errors import LineageError
from lineage_assets.model.rulebook import PII, Rulebook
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

    def search(self, query: str = "", *, kind: str | Iterable[str] = ()) -> dict[str, Any]:
        """Datasets and columns by words or parts of words, best first. With no words, every dataset."""
        return self._questions.search(query, _among(kind, ("column", *DatasetKind), "a kind")).to_dict()

    def describe(self, name: str) -> dict[str, Any]:
        """Its columns, owners, tags, code, direct inputs, freshness, runs, checks and gaps."""
        return self._questions.describe(name).to_dict()

    def trace(self, name: str, *, rows: bool = False) -> dict[str, Any]:
        """Where it comes from. `rows` also follows joins, filters, groupings and sorts."""
        return self._questions.trace(name, rows).to_dict()

    def impact(self, name: str, *, change: str | None = None, to: str | None = None) -> dict[str, Any]:
        """What a "drop" (the default), "rename" (`to` a new name), "type" or "logic" change would do."""
        chosen = None if change is None else Change(*_among(change, Change, "a change"))
        return self._questions.impact(name, chosen, to).to_dict()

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

    def tags(self) -> dict[str, Any]:
        """The tags in use, and likely PII that nobody has tagged."""
        return self._questions.tags().to_dict()

    def tag_reach(self, tag: str = PII, name: str | None = None) -> dict[str, Any]:
        """Every place that a tag reaches or may reach: from everywhere, or from `name`."""
        return self._questions.tag_reach(tag, name).to_dict()

    def policy(self, name: str | None = None) -> dict[str, Any]:
        """Each rule's verdict for each dataset, under the policy that was recorded at the time."""
        return self._questions.policy(name).to_dict()

    def signoffs(self, name: str | None = None) -> dict[str, Any]:
        """Who approved a report's lineage, and whether that still holds."""
        return self._questions.sign_offs(name).to_dict()

    def gaps(self, name: str | None = None, *, kind: str | Iterable[str] = ()) -> dict[str, Any]:
        """The blind spots, by what depends on them: all, or those that `name` depends on."""
        kinds = list(map(SpotKind, _among(kind, SpotKind, "a kind of blind spot")))
        return self._questions.gaps(name, kinds).to_dict()

    def coverage(self, *, since: Moment = None) -> dict[str, Any]:
        """The traced columns and the owned datasets, at up to eight times."""
        return self._questions.coverage(since).to_dict()


def _among(given: str | Iterable[str], known: Iterable[str], what: str) -> list[str]:
    values, known = [given] if isinstance(given, str) else list(given), list(known)
    for value in values:
        if value not in known:
            raise LineageError(f"'{value}' is not {what}. Use one of: {', '.join(known)}.")
    return values
