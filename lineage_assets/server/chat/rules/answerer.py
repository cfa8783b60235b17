"""Reads a request, settles what it is about, and hands it to its answer."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from datetime import datetime

from lineage_assets.analysis.times import parse_time
from lineage_assets.model.names import ColumnRef
from lineage_assets.model.wording import minute_text
from lineage_assets.server.chat.answerer import Turn
from lineage_assets.server.chat.parts import Choices, Part, Problem, Text, Uploaded
from lineage_assets.server.chat.rules import changes, exporting, facts, flow, governing, scanning
from lineage_assets.server.chat.rules.dates import Period, find_period
from lineage_assets.server.chat.rules.intents import Intent, Reading, read
from lineage_assets.server.chat.rules.misfits import misfit
from lineage_assets.server.chat.rules.names import Lexicon, match
from lineage_assets.server.chat.rules.offers import abilities
from lineage_assets.server.chat.rules.request import Request
from lineage_assets.server.chat.rules.subjects import Subjects, UnsettledError
from lineage_assets.server.chat.rules.words import Word, stems_of, words_of

_ABOUT_ONE: Mapping[Intent, Callable[[Request, ColumnRef], Iterator[Part]]] = {
    Intent.TRACE: flow.traced,
    Intent.DOWNSTREAM: flow.used,
    Intent.IMPACT: flow.impacted,
    Intent.OWNER: facts.owned,
    Intent.DESCRIBE: facts.described,
}
_ABOUT_ONE_OR_ALL: Mapping[Intent, Callable[[Request, ColumnRef | None], Iterator[Part]]] = {
    Intent.CHANGES: changes.changed,
    Intent.STATUS: facts.standing,
    Intent.UNUSED: facts.idle,
    Intent.GAPS: facts.untraced,
    Intent.PII: governing.personal,
    Intent.POLICY: governing.judged,
    Intent.SIGN_OFF: governing.signed,
}
_DEEDS = (Intent.SCAN, Intent.EXPORT, Intent.UPLOADS, Intent.THANKS)
_ASKING = frozenset("what which who whose where when why how explain".split())
_ORDINALS = "first second third fourth fifth sixth seventh eighth".split()
_AGREEING = frozenset("yes yeah yep sure correct".split())
_CONTINUING = (
    "what about",
    "how about",
    "and",
    "same for",
    "same with",
    "now",
    "also",
    "now for",
    "do the same",
)


def answer_by_rules(turn: Turn) -> Iterator[Part]:
    """Satisfies `Answerer`."""
    try:
        with turn.graphs(None) as graph:
            request = _read(turn, Lexicon(graph))
            if request is None:
                yield Problem("not_understood", "I did not understand that.")
                yield from abilities(graph)
                return
            if reason := misfit(request):
                yield Problem("not_understood", reason)
                return
            if request.at is None and request.reading.intent is not Intent.SCAN:
                yield from _answer(request)
                return
        if request.reading.intent is Intent.SCAN:  # With no snapshot held open while it writes.
            yield from scanning.scanned(request)
            return
        with turn.graphs(request.at) as past:
            yield from _answer_as_of(replace(request, lexicon=Lexicon(past)))
    except UnsettledError as error:
        yield from error.parts


def is_for_the_rules(turn: Turn) -> bool:
    """Whether it asks for something that no read-only tool does, or picks a choice that the rules offered."""
    with turn.graphs(None) as graph:
        lexicon = Lexicon(graph)
        reading = read(lexicon.marked(words_of(turn.text)), lexicon.knows)
    intent = reading.intent if reading else None
    is_question = any(word.text in _ASKING for word in words_of(turn.text))
    return bool(_chosen(turn)) or intent is Intent.SOURCES or (intent in _DEEDS and not is_question)


def _read(turn: Turn, lexicon: Lexicon) -> Request | None:
    if chosen := _chosen(turn):
        turn = replace(turn, text=chosen)
    text, period = find_period(turn.text, turn.now)
    said = lexicon.marked(words_of(text))
    reading = read(said, lexicon.knows)
    if reading is None and " ".join(word.text for word in said).startswith(_CONTINUING):
        reading = _last_reading(turn, lexicon)
    words = [
        Word(",") if reading and at in reading.cues and not (word.named and word.is_grammar) else word
        for at, word in enumerate(said)
    ]
    if reading is None or reading.intent is Intent.DESCRIBE:
        # These words say too little to go on unless the rest is a name, or points at one.
        found = match(lexicon, words)
        is_name = any(word.exact for word in words) or all(lexicon.knows(w) for w in words if w.is_firm)
        is_bare = found.is_sure and all(w.is_firm or w.named or w.text in ("the", ",") for w in words)
        if not is_name or not (reading or is_bare):
            return None
    reading = reading or Reading(Intent.DESCRIBE)
    return Request(turn, reading, words, said, period, _moment(turn, reading, period, words), lexicon)


def _moment(turn: Turn, reading: Reading, period: Period | None, words: Sequence[Word]) -> datetime | None:
    """A question about "this" is about the time that the view shows."""
    if period:
        return period.end if reading.intent is Intent.CHANGES else period.moment
    if turn.view.get("at") and not any(word.is_firm or word.text == "now" for word in words):
        return parse_time(turn.view["at"], turn.now)
    return None


def _chosen(turn: Turn) -> str | None:
    """The choice that a reply such as "the finance one", "2" or "yes" picks from those just offered."""
    parts = [part for message in turn.history[-1:] for part in message.parts]
    choices = [choice for part in parts if isinstance(part, Choices) for choice in part.choices]
    asked = any(isinstance(part, Problem) and part.kind in ("ambiguous", "not_found") for part in parts)
    words = [w for w in words_of(turn.text) if not w.is_grammar or w.text in ("first", "yes")]
    if not (asked and choices and words) or read(words_of(turn.text), lambda word: False):
        return None
    places = {key: at for at, name in enumerate(_ORDINALS) for key in (name, str(at + 1))}
    places |= {"last": len(choices) - 1} | dict.fromkeys(_AGREEING if len(choices) == 1 else (), 0)
    if len(words) == 1 and places.get(words[0].text, len(choices)) < len(choices):
        return choices[places[words[0].text]].send
    stems = {stem for word in words for stem in word.stems}
    fitting = [choice for choice in choices if stems <= set(stems_of(choice.label))]
    return fitting[0].send if len(fitting) == 1 else None


def _last_reading(turn: Turn, lexicon: Lexicon) -> Reading | None:
    """What "and gross revenue?" goes on asking."""
    for message in reversed(turn.history):
        if message.role == "user" and (found := read(lexicon.marked(words_of(message.text)), lexicon.knows)):
            is_question = found.intent in (*_ABOUT_ONE, *_ABOUT_ONE_OR_ALL)
            return Reading(found.intent, change=found.change) if is_question else None
    return None


def _answer_as_of(request: Request) -> Iterator[Part]:
    if not any(True for _ in request.graph.names()):
        yield Problem("not_found", f"Nothing was recorded yet at {minute_text(request.now)}.")
        return
    if request.reading.intent is not Intent.CHANGES:
        moment = " (that moment alone, not a span of time)" * (request.reading.intent is Intent.STATUS)
        yield Text(f"As of {minute_text(request.now)}{moment}:\n")
    yield from _answer(request)


def _answer(request: Request) -> Iterator[Part]:
    intent, subjects = request.reading.intent, Subjects(request)
    if intent is Intent.COMPARE:
        parts = flow.compared(request, *subjects.pair())
    elif intent in _ABOUT_ONE:
        parts = _ABOUT_ONE[intent](request, subjects.one())
    elif intent in _ABOUT_ONE_OR_ALL:
        parts = _ABOUT_ONE_OR_ALL[intent](request, subjects.optional())
    else:
        parts = _OTHERS[intent](request)
    yield from (Text(f"{note}\n") for note in subjects.notes)
    yield from parts
    if subjects.others:
        yield Choices(tuple(subjects.others))


def _uploads(request: Request) -> Iterator[Part]:
    if not request.turn.uploads:
        yield Problem("not_found", "Nothing was uploaded in this conversation.")
        return
    yield Text("An upload goes into the shared graph only when you choose Keep on it, or give `--keep`.")
    yield from map(Uploaded, request.turn.uploads)


def _no_values(request: Request) -> Iterator[Part]:
    yield Problem(
        "not_understood", "That seems to be about the data itself. I know only its code and schemas."
    )
    yield from abilities(request.graph)


_OTHERS: Mapping[Intent, Callable[[Request], Iterator[Part]]] = {
    Intent.HELP: lambda request: abilities(request.graph),
    Intent.THANKS: lambda request: iter([Text("You are welcome.")]),
    Intent.VALUES: _no_values,
    Intent.SOURCES: scanning.sources_listed,
    Intent.EXPORT: exporting.exported,
    Intent.UPLOADS: _uploads,
    Intent.FIND: facts.searched,
}
