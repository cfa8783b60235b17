"""The hash of a report's lineage, and whether the approval that was bound to it still holds."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from enum import StrEnum
from hashlib import sha256
from itertools import pairwise

from lineage_assets.analysis.governance.disputes import disputes
from lineage_assets.analysis.governance.spots import IN_LINEAGE, Spots, upstream_of
from lineage_assets.analysis.governance.strays import StrayWriters
from lineage_assets.analysis.resolving import is_sql
from lineage_assets.analysis.shapes import time_json
from lineage_assets.model.aliases import last_part
from lineage_assets.model.dataset import Dataset
from lineage_assets.model.definition import Basis, Definition
from lineage_assets.model.document import FORMAT_VERSION, Json
from lineage_assets.model.graph import Graph
from lineage_assets.model.names import DatasetRef
from lineage_assets.model.rulebook import Rulebook, SignOff

_MANNER = re.compile(r"\b(?:overwrite|exists|default|ignore|replace|nothing|no\s+data)\b", re.IGNORECASE)


class State(StrEnum):
    VALID = "valid"
    LAPSED = "lapsed"
    NONE = "none"


@dataclass(frozen=True)
class Standing:
    dataset: DatasetRef
    hash: str
    parts: Mapping[str, str]
    history: Sequence[SignOff]
    """Newest first."""

    @property
    def last(self) -> SignOff | None:
        return self.history[0] if self.history and not self.history[0].withdrawn else None

    @property
    def state(self) -> State:
        if self.last is None:
            return State.NONE
        return State.VALID if self.last.hash == self.hash else State.LAPSED

    @property
    def changed(self) -> list[str]:
        """The datasets that were changed, added or taken away since."""
        return differing(dict(self.last.parts), self.parts) if self.last else []

    def to_dict(self) -> Json:
        return {
            "dataset": self.dataset.name,
            "namespace": self.dataset.namespace,
            "state": self.state.value,
            "hash": self.hash,
            "changed": self.changed,
            "history": [
                {"by": s.by, "at": time_json(s.at), "hash": s.hash, "note": s.note, "withdrawn": s.withdrawn}
                for s in self.history
            ],
        }


@dataclass(frozen=True)
class SignOffs:
    standings: Sequence[Standing]
    required: Collection[DatasetRef]
    blind_spots: Mapping[DatasetRef, int]
    """How many lie upstream of each. What changes behind one does not change the hash."""

    def to_dict(self) -> Json:
        listed = [
            one.to_dict()
            | {"required": one.dataset in self.required, "blind_spots": self.blind_spots[one.dataset]}
            for one in self.standings
        ]
        return {"format_version": FORMAT_VERSION, "signoffs": listed}


def sign_offs(
    graph: Graph, book: Rulebook, required: Collection[DatasetRef], only: DatasetRef | None = None
) -> SignOffs:
    refs = [only] if only else sorted({*required, *signed(graph, book)}, key=lambda ref: ref.sort_key)
    spots = Spots(graph, book, upstream_of(graph, refs))
    strays = {ref: StrayWriters(graph, upstream_of(graph, [ref])).all() for ref in refs}
    counts = {ref: len(spots.behind(ref, IN_LINEAGE)) + len(strays[ref]) for ref in refs}
    return SignOffs([standing(graph, book, ref) for ref in refs], required, counts)


def signed(graph: Graph, book: Rulebook) -> dict[DatasetRef, list[SignOff]]:
    """Each dataset's entries, newest first."""
    found = defaultdict(list)
    for entry in sorted(book.sign_offs, key=lambda entry: entry.at)[::-1]:
        found[_home(graph, entry.dataset)].append(entry)
    return dict(found)


def standing(graph: Graph, book: Rulebook, ref: DatasetRef) -> Standing:
    return Standing(ref, *lineage_hash(graph, ref), signed(graph, book).get(ref, ()))


def lineage_hash(graph: Graph, ref: DatasetRef) -> tuple[str, dict[str, str]]:
    """Of the schema and logic of a dataset and of all upstream, with a short hash of each by name.

    Formatting, comments, descriptions, owners, namespaces and runs are no part of it.
    """
    refs = upstream_of(graph, [ref])
    writers: defaultdict[DatasetRef | None, list[Definition]] = defaultdict(list)
    for definition in graph.writers(refs):
        writers[definition.dataset].append(definition)
    said: defaultdict[str, list[str]] = defaultdict(list)
    for one, dataset in graph.datasets(refs).items():
        said[one.name] += [_schema(dataset), *map(_meaning, writers[one])]
    for odds in disputes(graph, refs):
        other = (odds.column or "").lower(), sorted(str(source).lower() for source in odds.other_inputs)
        said[(odds.dataset or ref).name].append(repr(other))
    hashes = {name: _sha(repr(sorted(texts))) for name, texts in sorted(said.items())}
    return _sha(repr(list(hashes.items()))), {name: found[:12] for name, found in hashes.items()}


def differing(before: Mapping[str, str], after: Mapping[str, str]) -> list[str]:
    return sorted(name for name in {*before, *after} if before.get(name) != after.get(name))


def _home(graph: Graph, ref: DatasetRef) -> DatasetRef:
    """A local database's namespace differs between checkouts, so a name that is unique will do."""
    names = graph.find(last_part(ref.name))
    homes = {home for name, home in names.items() if name.name.lower() == ref.name.lower()}
    return names.get(ref) or (homes.pop() if len(homes) == 1 else ref)


def _schema(dataset: Dataset) -> str:
    """An incomplete schema grows with what other readers use, which changes nothing upstream."""
    fields = dataset.fields if dataset.complete else ()
    return repr(sorted((field.name.lower(), (field.type or "").lower()) for field in fields))


def _meaning(definition: Definition) -> str:
    guessed = definition.basis is Basis.INFERRED
    edges = (
        (str(e.source).lower(), (e.column or "").lower(), e.path, e.subtype.value, e.inferred or guessed)
        for e in definition.edges
    )
    logic = sorted((column.name.lower(), column.logic.fingerprint) for column in definition.columns)
    known = not definition.gaps and logic and all(fingerprint for _, fingerprint in logic)
    gaps = sorted({(gap.kind.value, (gap.column or "").lower()) for gap in definition.gaps})
    code = () if known else definition.code.split()
    return repr((sorted(set(edges)), logic, definition.rows.fingerprint, gaps, code, *_manner(definition)))


def _manner(definition: Definition) -> Iterator[tuple[str, ...]]:
    """What decides a table's contents and is in no edge: whether old rows stay, and defaults."""
    if not (is_sql(definition) and _MANNER.search(definition.code)):
        return
    # Here, since they load the SQL parser, which most questions do without.
    from lineage_assets.analysis.statements import statements_of
    from lineage_assets.analysis.untraced import About, acts_of

    statements = statements_of(definition.code, definition.dialect or "")
    for act in acts_of(statements, ""):
        is_default = act.about is About.RULE and "default" in act.words
        if is_default or (act.about is About.MANNER and act.words[0] in ("insert", "create")):
            yield act.words
    for words in (one.words for one in statements if one.words[0] in ("insert", "replace")):
        yield from ((word,) for word in words[:3] if word in ("ignore", "replace"))
        yield from (pair for pair in pairwise(words) if pair == ("do", "nothing"))


def _sha(text: str) -> str:
    return sha256(text.encode(errors="backslashreplace")).hexdigest()
