"""Finds the datasets and columns that loose words mean, such as "net revenue in the finance table"."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

from lineage_assets.analysis.naming import UnclearNameError, find_name
from lineage_assets.model.dataset import Dataset, DatasetKind
from lineage_assets.model.graph import Graph
from lineage_assets.model.names import DBT_NAMESPACE, ColumnRef, DatasetRef
from lineage_assets.server.chat.rules.words import COLUMN_NOUNS, DATASET_NOUNS, Word, stems_of

Stems = tuple[str, ...]

_LONGEST_NAME = 8
_FIRM = 10
"""The weight of a word that can only be a name. Any other weighs 1."""
_LEADS_TO_A_NAME = frozenset("in of from on for since before after until during".split())
_ARTICLES = frozenset("the our my a an".split())
# Words of requests that columns are often named too.
_USUAL_COLUMNS = frozenset(
    "amount code date description error file job name path plan reason state status team time topic total"
    " type value version".split()
)
_TAKING = frozenset("drop dropping remove removing delete deleting rename renaming".split())
_USUAL_KINDS = (DatasetKind.TABLE, DatasetKind.VIEW, DatasetKind.ASSET)
_NOUNS = COLUMN_NOUNS | DATASET_NOUNS


@dataclass(frozen=True, slots=True)
class Match:
    candidates: tuple[ColumnRef, ...] = ()
    phrase: str = ""
    """The words that were taken for a name. Empty if there are none."""
    is_sure: bool = False
    """The candidates account for all of the phrase. Otherwise they are only near it."""
    is_several: bool = False
    """The phrase holds more than one name, so no candidate may stand for the others."""


class _Fit(NamedTuple):
    ref: ColumnRef
    covered: frozenset[int]
    """The places of the stems that its names account for."""
    run: int = 0
    """The length of its own name, if all of that was said in order."""


class Lexicon:
    """The words in a graph's names. They are read when first needed."""

    def __init__(self, graph: Graph) -> None:
        self.graph = graph

    @cached_property
    def datasets(self) -> dict[DatasetRef, Dataset]:
        return dict(self.graph.datasets(list(self.graph.names())))

    @cached_property
    def own_names(self) -> dict[Stems, list[ColumnRef]]:
        """Each column by its name, and each dataset by its title and the last part of its names."""
        found = defaultdict(list)
        for ref, dataset in self.datasets.items():
            for name in dict.fromkeys(map(stems_of, _own_names(dataset))):
                found[name].append(ColumnRef(ref))
            for field in dataset.fields:
                found[stems_of(field.name)].append(ColumnRef(ref, field.name))
        return dict(found)

    @cached_property
    def around(self) -> dict[DatasetRef, frozenset[str]]:
        """Every word that can point to a dataset: those of its schema too, and of its other names."""
        return {ref: frozenset(stems_of(" ".join(_all_names(found)))) for ref, found in self.datasets.items()}

    @cached_property
    def _stems(self) -> frozenset[str]:
        return frozenset().union(*self.own_names, *self.around.values())

    def knows(self, word: Word) -> bool:
        return word.named or (word.is_firm and self._stems.issuperset(word.stems))

    def marked(self, words: Sequence[Word]) -> list[Word]:
        """Marks the words that are a name though they could be taken for part of the request."""
        found, at = list(words), 0
        while at < len(words):
            runs = (words[at : at + size] for size in range(_LONGEST_NAME, 1, -1))
            run = next((run for run in runs if len(run) > 1 and self._is_name(run)), [])
            found[at : at + len(run)] = [replace(word, named=True) for word in run]
            at += len(run) or 1
        for at, (word, after) in enumerate(pairwise(words)):
            is_noun = after.text in ("column", "field") and not word.is_grammar and not word.is_firm
            if is_noun and at and words[at - 1].text in _ARTICLES and word.stems in self.own_names:
                found[at] = replace(word, named=True)
            if _is_called_a_column(words, at) and not (at and found[at - 1].named and found[at].named):
                found[at] = Word(word.text, exact=True, named=True)
        return found

    def _is_name(self, run: Sequence[Word]) -> bool:
        if not any(word.is_firm for word in run) or any(word.exact or not word.stems for word in run):
            return False
        return tuple(stem for word in run for stem in word.stems) in self.own_names


def _is_called_a_column(words: Sequence[Word], at: int) -> bool:
    """As in "the date column" or "drop status from", whether or not there is such a column."""
    is_taken = words[at + 1].text in ("from", "in") and _word_before(words, at) in _TAKING
    return words[at].text in _USUAL_COLUMNS and (words[at + 1].text in ("column", "field") or is_taken)


def match(lexicon: Lexicon, words: Sequence[Word], past: bool = False) -> Match:
    """With `past`, a name given in full may be that of a column that is gone."""
    pinned: dict[int, Sequence[ColumnRef]] = {}
    for at, word in enumerate(words):
        if word.exact:
            is_path = bool(re.search(r"[./:]", word.text))
            try:
                found = find_name(lexicon.graph, word.text, past=past)
            except UnclearNameError as error:
                if is_path and not error.ambiguous:
                    return Match(error.candidates, word.text)
                pinned |= {at: error.candidates} if is_path else {}
            else:
                pinned |= {at: [found]} if is_path or found.column is None else {}
    rest = [Word(",") if at in pinned else word for at, word in enumerate(words)]
    if not pinned:
        return _Loose(lexicon, rest).match()
    refs = tuple(dict.fromkeys(ref for found in pinned.values() for ref in found))
    whole = Match(
        refs, " ".join(words[at].text for at in pinned), True, len(set(map(tuple, pinned.values()))) > 1
    )
    place = whole.phrase
    if strays := _strays(lexicon, rest, refs):
        whole = Match(refs, " ".join(words[at].text for at in sorted((*pinned, *strays))))
    if any(ref.column for ref in refs) or all(word.is_grammar for word in rest):
        return whole
    inside = _Loose(lexicon, rest, {ref.dataset for ref in refs}).match()
    if not inside.is_sure and not inside.candidates and not _names_a_column(rest):
        return whole
    return replace(inside, candidates=inside.candidates or refs, phrase=f"{inside.phrase} in {place}")


def _strays(lexicon: Lexicon, words: Sequence[Word], refs: Sequence[ColumnRef]) -> list[int]:
    """Beside a name in full, the places of words that name something else, or narrow it: "in Q1"."""
    own = {stem for ref in refs for stem in stems_of(ref.column or "")}
    own.update(*(lexicon.around.get(ref.dataset, ()) for ref in refs))
    return [
        at
        for at, word in enumerate(words)
        if word.is_firm and not own.issuperset(word.stems) and (lexicon.knows(word) or _is_led_to(words, at))
    ]


def _is_led_to(words: Sequence[Word], at: int) -> bool:
    return _word_before(words, at) in _LEADS_TO_A_NAME


def _word_before(words: Sequence[Word], at: int) -> str | None:
    return next((word.text for word in reversed(words[:at]) if word.text not in _ARTICLES), None)


def _names_a_column(words: Sequence[Word]) -> bool:
    nouns = (after.text in ("column", "field", "in") for after in words[1:])
    return any(w.exact for w in words) or any(
        w.is_firm and noun for w, noun in zip(words, nouns, strict=False)
    )


class _Loose:
    """The best candidates are those that account for most words. A word that none accounts for is a doubt."""

    def __init__(
        self, lexicon: Lexicon, words: Sequence[Word], within: set[DatasetRef] | None = None
    ) -> None:
        self._lexicon, self._words, self._within = lexicon, words, within
        spread = [(at, stem) for at, word in enumerate(words) for stem in word.stems or ("",)]
        self._owners, self._stems = [at for at, _ in spread], tuple(stem for _, stem in spread)
        self._weights = [_FIRM if words[at].is_firm else 1 for at in self._owners]
        self._places: defaultdict[str, set[int]] = defaultdict(set)
        for place, (at, stem) in enumerate(spread):
            if not words[at].is_grammar:
                self._places[stem].add(place)

    def match(self) -> Match:
        if not self._places:
            return Match()
        fits = [fit for fit in (*self._whole_names(), *self._parts_of_names()) if self._is_allowed(fit.ref)]
        top = max(map(self._score, fits), default=None)
        best = self._by_noun([fit for fit in fits if self._score(fit) == top])
        covered = frozenset[int]().union(*(fit.covered for fit in best))
        used = {self._owners[place] for place in covered}
        doubts = {
            at for place, at in enumerate(self._owners) if place not in covered and self._is_doubt(at, used)
        }
        phrase = [self._words[at].text for at in sorted(used | doubts)]
        refs = tuple(sorted({fit.ref for fit in best}, key=lambda ref: ref.sort_key))
        is_sure = bool(best) and not doubts and all(fit.run or not fit.ref.column for fit in best)
        if not is_sure and phrase and self._within is None:
            refs = tuple(dict.fromkeys((*self._spelled_like("_".join(phrase)), *refs)))
        return Match(refs, " ".join(phrase), is_sure, self._are_several(best))

    def _are_several(self, fits: Sequence[_Fit]) -> bool:
        """Other words fit other names. Namesakes in two tables are one name."""
        said = {frozenset(place for place in fit.covered if self._weights[place] == _FIRM) for fit in fits}
        return len(said) > 1 and len({fit.ref.column or fit.ref for fit in fits}) > 1

    def _whole_names(self) -> Iterator[_Fit]:
        for start in range(len(self._stems)):
            for end in range(start + 1, min(len(self._stems), start + 2 * _LONGEST_NAME) + 1):
                run = frozenset(range(start, end))
                if not all(self._words[self._owners[place]].is_grammar for place in run):
                    for ref in self._lexicon.own_names.get(self._stems[start:end], ()):
                        yield _Fit(ref, run | self._pointing_to(ref.dataset, run), len(run))

    def _parts_of_names(self) -> Iterator[_Fit]:
        for dataset in self._lexicon.around:
            if self._is_firm(covered := self._pointing_to(dataset, frozenset())):
                yield _Fit(ColumnRef(dataset), covered)
        for name, refs in self._lexicon.own_names.items():
            if self._is_firm(said := self._said(name)):
                for ref in refs:
                    if ref.column and not said <= (around := self._pointing_to(ref.dataset, said)):
                        yield _Fit(ref, said | around)

    def _pointing_to(self, ref: DatasetRef, beside: frozenset[int]) -> frozenset[int]:
        """A word such as "dashboard" counts only right after a name: elsewhere it is what is asked for."""
        found = self._said(self._lexicon.around[ref])
        found = frozenset(
            place for place in found if self._weights[place] == _FIRM or place - 1 in found | beside
        )
        kind = self._lexicon.datasets[ref].kind
        kinds = (
            () if kind in _USUAL_KINDS else ("dashboard", kind) if kind is DatasetKind.EXPOSURE else (kind,)
        )
        return found | {place for place in self._said(kinds) if place - 1 in found | beside}

    def _said(self, stems: Iterable[str]) -> frozenset[int]:
        return frozenset(place for stem in stems if stem in self._places for place in self._places[stem])

    def _is_firm(self, places: frozenset[int]) -> bool:
        return any(self._weights[place] == _FIRM for place in places)

    def _is_allowed(self, ref: ColumnRef) -> bool:
        return self._within is None or (ref.dataset in self._within and ref.column is not None)

    def _score(self, fit: _Fit) -> tuple[int, int]:
        return sum(self._weights[place] for place in fit.covered), fit.run

    def _by_noun(self, fits: list[_Fit]) -> list[_Fit]:
        """Tells "the refunds table" from "the refunds column"."""
        ends = {self._owners[place] + 1 for fit in fits for place in fit.covered}
        nouns = {self._words[at].text for at in ends if at < len(self._words)} & _NOUNS
        if not nouns:
            return fits
        return [fit for fit in fits if bool(fit.ref.column) == bool(nouns & COLUMN_NOUNS)] or fits

    def _is_doubt(self, at: int, used: set[int]) -> bool:
        """An unknown word far from the name is only chatter."""
        word = self._words[at]
        if not word.is_firm:
            return word.text in ("old", "new") and at + 1 in used
        is_near = not used or not used.isdisjoint((at - 1, at + 1)) or _is_led_to(self._words, at)
        return is_near or self._lexicon.knows(word)

    def _spelled_like(self, name: str) -> Sequence[ColumnRef]:
        try:
            return [find_name(self._lexicon.graph, name[:200])]
        except UnclearNameError as error:
            return error.candidates


def _own_names(dataset: Dataset) -> Iterator[str]:
    yield from (value for key, value in dataset.properties if key in ("title", "label"))
    for ref in (dataset.ref, *dataset.aliases):
        yield ref.name.rpartition("/" if "/" in ref.name else ".")[2]


def _all_names(dataset: Dataset) -> Iterator[str]:
    """Of a path only the end, and not dbt's ids: the rest is shared by all."""
    yield from _own_names(dataset)
    yield dataset.system or ""
    for ref in (dataset.ref, *(alias for alias in dataset.aliases if alias.namespace != DBT_NAMESPACE)):
        yield from ref.name.split("/")[-2:]
