"""What a request is about: from its words, or else from the view and the conversation. In doubt, it asks."""

import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import combinations, pairwise

from lineage_assets.analysis.naming import UnclearNameError, find_column, find_name, first_of
from lineage_assets.analysis.trace import trace
from lineage_assets.model.names import ColumnRef
from lineage_assets.model.wording import counted, joined
from lineage_assets.server.chat.parts import Choice, Choices, Item, Nodes, Part, Problem, Show, View
from lineage_assets.server.chat.rules.intents import Intent
from lineage_assets.server.chat.rules.names import Match, match
from lineage_assets.server.chat.rules.offers import examples
from lineage_assets.server.chat.rules.request import Request
from lineage_assets.server.chat.rules.words import PRONOUNS, Word
from lineage_assets.server.chat.views import subject_of
from lineage_assets.server.chat.wording import cited, full_name, item, listed

_MOST_CHOICES = 8
_BEFORE_A_CLAUSE = re.compile(r"\w*thing|(?:column|field|table|model|view|dataset|asset|job|report|one)s?")
_PARTING = (
    "and vs versus than against with",
    "match matches equal differ differs different",
    "to from as ,",
)


class UnsettledError(Exception):
    """The request cannot be answered as it stands. `parts` say why, and ask."""

    def __init__(self, *parts: Part) -> None:
        self.parts = parts


class Subjects:
    def __init__(self, request: Request) -> None:
        self._request, self._graph = request, request.graph
        self.notes: list[str] = []
        """How a name that several things have was settled. The answer must say so."""
        self.others: list[Choice] = []

    def one(self) -> ColumnRef:
        found = self.optional() or next(self._in_sight(), None)
        if found is None:
            text = "Which dataset or column do you mean? Name one, or select it in the graph."
            raise UnsettledError(Problem("ambiguous", text), Choices(tuple(examples(self._graph))))
        return found

    def optional(self) -> ColumnRef | None:
        """None where the request names nothing, and does not point at anything either."""
        request = self._request
        found = match(request.lexicon, request.words, past=request.reading.intent is Intent.CHANGES)
        if found.phrase and not (self._points() and self._is_chatter(found)):
            return self._settled(found)
        return next(self._in_sight(), None) if self._points() else None

    def pair(self) -> tuple[ColumnRef, ColumnRef]:
        request, sides = self._request, self._sides()
        if sides:
            return self._both(*sides)
        found = match(request.lexicon, request.words)
        seen = list(dict.fromkeys(self._in_sight()))
        if not found.phrase or (self._points() and self._is_chatter(found)):
            seen = self._last_offered() or [ref for ref in seen if bool(ref.column) == bool(seen[0].column)]
            if len(seen) > 1:
                return seen[0], seen[1]
            raise self._which_other(seen[0] if seen else None)
        if not found.is_sure:
            raise self._unknown(found, [Choice(str(ref), request.about(ref)) for ref in found.candidates])
        if self._points(("this", "it", "that")) and seen and found.candidates != (seen[0],):
            shown = Match((seen[0],), str(seen[0]), is_sure=True)
            return self._both(shown, self._with_column(found, request.words, shown))
        if len(found.candidates) == 1:
            raise self._which_other(found.candidates[0])
        return self._both(found, found)

    def _points(self, pronouns: Iterable[str] = PRONOUNS) -> bool:
        """In "tables that failed", the pronoun points at nothing."""
        texts = ["", *(word.text for word in self._request.said)]
        return any(
            text in pronouns and not (text == "that" and _BEFORE_A_CLAUSE.fullmatch(before))
            for before, text in pairwise(texts)
        )

    def _is_chatter(self, found: Match) -> bool:
        """Beside a pronoun, words that match no name are not one, unless they follow it: "this invoice"."""
        words = self._request.words
        follows = any(a.text in PRONOUNS and b.is_firm for a, b in pairwise(words))
        last = next((word.text for word in reversed(words) if word.is_firm or word.text in PRONOUNS), "")
        return not follows and last in PRONOUNS and not any(map(self._request.lexicon.knows, words))

    def _in_sight(self) -> Iterator[ColumnRef]:
        """What the right pane shows, and then what the answers were about, latest first."""
        for view in views_of(self._request):
            for name in filter(None, (subject_of(view), view.get("with"))):
                with suppress(UnclearNameError):
                    dataset, column = (name, "") if isinstance(name, str) else name
                    ref = find_name(self._graph, dataset)
                    yield find_column(self._graph, ref.dataset, column) if column else ref

    def _last_offered(self) -> list[ColumnRef]:
        """The two between which the last answer asked to choose."""
        parts = [part for message in self._request.turn.history[-1:] for part in message.parts]
        asked = any(isinstance(part, Problem) for part in parts)
        nodes = [node for part in parts if isinstance(part, Nodes) for node in part.nodes]
        return [node.ref for node in nodes] if asked and len(nodes) == 2 else []

    def _settled(self, found: Match) -> ColumnRef:
        request, refs = self._request, found.candidates
        choices = {
            ref: Choice(full_name(ref, self._graph), request.about(ref)) for ref in refs[:_MOST_CHOICES]
        }
        if not found.is_sure:
            raise self._unknown(found, list(choices.values()))
        if len(refs) == 1:
            return refs[0]
        if found.is_several:
            text = "That names more than one thing, and I answer about one at a time. Which do you mean?"
            raise UnsettledError(Problem("ambiguous", text), Choices(tuple(choices.values())))
        focus = next(self._in_sight(), None)
        picked, why = [ref for ref in refs if ref == focus], "the one in view"
        if not picked and request.reading.intent in (Intent.IMPACT, Intent.DOWNSTREAM):
            picked, why = first_of(self._graph, refs), "which feeds the rest"
        if not picked and focus:
            picked, why = [ref for ref in refs if ref.dataset == focus.dataset], "in the dataset in view"
        if len(picked) != 1:
            raise self._which(found, list(choices.values()))
        self.notes.append(f"“{found.phrase}” fits {_things(refs)}. This is about `{picked[0]}`, {why}.")
        self.others = [
            Choice(f"Use {one.label}", one.send) for ref, one in choices.items() if ref != picked[0]
        ]
        return picked[0]

    def _sides(self) -> tuple[Match, Match] | None:
        """In "net revenue in finance and in sales", the side that names no column borrows the other's."""
        request = self._request
        words, lexicon = request.words, request.lexicon
        names = [at for at, word in enumerate(words) if lexicon.knows(word) or word.is_firm]
        known = [at for at in names if lexicon.knows(words[at])] or names
        for group in _PARTING:
            cuts = [
                at for at, word in enumerate(request.said) if word.text in group.split() and not word.named
            ]
            inside = [at for at in cuts if known and known[0] < at < known[-1]]
            for cut in inside or [
                at for at in cuts if group == _PARTING[0] and {at - 1, at + 1} <= set(names)
            ]:
                sides = [words[:cut], words[cut + 1 :]]
                a, b = (match(lexicon, side) for side in sides)
                return self._with_column(a, sides[0], b), self._with_column(b, sides[1], a)
        exact = [word for word in words if word.exact]
        return (match(lexicon, exact[:1]), match(lexicon, exact[1:])) if len(exact) == 2 else None

    def _with_column(self, own: Match, words: Sequence[Word], other: Match) -> Match:
        columns = {ref.column for ref in other.candidates if other.is_sure}
        if len(columns) != 1 or (own.is_sure and all(ref.column for ref in own.candidates)):
            return own
        name = columns.pop()
        found = match(self._request.lexicon, [*words, Word(","), Word(name, True, True)]) if name else own
        return found if found.is_sure else own

    def _both(self, a: Match, b: Match) -> tuple[ColumnRef, ColumnRef]:
        about = self._request.about
        for own, other in ((a, b), (b, a)):
            if not own.is_sure:
                fixed = other.candidates[0] if other.is_sure and len(other.candidates) == 1 else other.phrase
                raise self._unknown(own, [Choice(str(ref), about(ref, fixed)) for ref in own.candidates])
        left, right = a.candidates[:_MOST_CHOICES], b.candidates[:_MOST_CHOICES]
        pairs = (
            list(combinations(left, 2)) if left == right else [(x, y) for x in left for y in right if x != y]
        )
        if len(pairs) == 1:
            return pairs[0]
        if not pairs:
            raise self._which_other(left[0])
        choices = tuple(Choice(f"{x} and {y}", about(x, y)) for x, y in pairs[:_MOST_CHOICES])
        unclear = a if len(left) > 1 else b
        text = f"“{unclear.phrase}” fits {_things(unclear.candidates)}. Which two should I compare?"
        raise UnsettledError(Problem("ambiguous", text), Choices(choices))

    def _which_other(self, ref: ColumnRef | None) -> UnsettledError:
        if ref is None:
            return UnsettledError(Problem("ambiguous", "Which two should I compare? Name them both."))
        namesakes = self._request.lexicon.own_names.get(Word(ref.column or "").stems, ())
        others = [other for other in namesakes if other != ref and other.column][:_MOST_CHOICES]
        choices = tuple(Choice(str(other), self._request.about(ref, other)) for other in others)
        problem = Problem("ambiguous", f"What should I compare `{ref}` with?")
        return UnsettledError(problem, *([Choices(choices)] if choices else []))

    def _which(self, found: Match, choices: Sequence[Choice]) -> UnsettledError:
        refs = found.candidates
        more = " Say more of its name, such as its table." if len(refs) > len(choices) else ""
        problem = Problem("ambiguous", f"“{found.phrase}” fits {_things(refs)}. Which do you mean?{more}")
        previews = listed("What tells them apart", map(self._preview, refs[: len(choices)]))
        return UnsettledError(problem, *previews, Nodes(cited(refs)), Choices(tuple(choices)))

    def _preview(self, ref: ColumnRef) -> Item:
        dataset = self._graph.summaries([ref.dataset])[ref.dataset]
        facts = [dataset.kind.value, f"owned by {joined(dataset.owners)}" if dataset.owners else ""]
        code = ""
        if ref.column and self._request.reading.intent is Intent.TRACE:
            walk = trace(self._graph, ref)
            sources = joined(str(hop.source) for hop in walk.hops if hop.target == ref)
            facts.append(sources and f"made from {sources}")
            code = "\n".join(step.code for hop in walk.hops[:1] for step in walk.steps(hop))
        return item(ref, "; ".join(filter(None, facts)), code)

    def _unknown(self, found: Match, choices: Sequence[Choice]) -> UnsettledError:
        text = f"Nothing in the graph is named exactly “{found.phrase[:200]}”."
        if choices:
            return UnsettledError(
                Problem("not_found", f"{text} Is it one of these?"), Choices(tuple(choices[:_MOST_CHOICES]))
            )
        advice = "Try a part of the name, or scan or upload the code that defines it."
        return UnsettledError(Problem("not_found", f"{text} {advice}"))


def views_of(request: Request) -> Iterator[View]:
    if request.turn.view:
        yield request.turn.view
    for message in reversed(request.turn.history):
        yield from (part.view for part in message.parts if isinstance(part, Show))


def _things(refs: Sequence[ColumnRef]) -> str:
    columns = sum(ref.column is not None for ref in refs)
    return joined(
        counted(n, noun) for n, noun in ((columns, "column"), (len(refs) - columns, "dataset")) if n
    )
