"""Refuses a request whose answer would pass over a word that changes its meaning."""

import re

from lineage_assets.analysis.impact import Change
from lineage_assets.server.chat.rules.intents import Intent, read
from lineage_assets.server.chat.rules.request import Request
from lineage_assets.server.chat.rules.words import COLUMN_NOUNS, DATASET_NOUNS, PRONOUNS

_NEGATION = re.compile(
    r"\b(?:not|no|never|none|neither|unaffected|unchanged|untouched|unowned|except|excluding|besides"
    r"|other than|(?:apart|aside) from|(?:all|everything|anything) but)\b"
)
_HARMLESS = re.compile(
    r"^no ,|\bor not\b|\bnot sure\b|\bno idea\b|\b(?:i|we) (?:do|can) not (?:understand|know|get|see|tell"
    r"|remember|find|want to break|break)\b|\bno (?:one|longer)\b|\bi (?:am )?not an?\b"
    r"|\bnot (?:look|seem) (?:right|correct)\b"
)
# Where the negative is the very question: "why don't they match?", "what is not up to date?".
_EXPECTED = {
    Intent.COMPARE: r"\b(?:not|never)\b",
    Intent.GAPS: r"\b(?:not|no)\b",
    Intent.UNUSED: r"\b(?:not|never)\b(?! unused)",
    Intent.STATUS: r"\b(?:not|never)\b(?! (?:\w+ )?(?:stale|late|broken?|fail|overdue|delayed|out))",
    Intent.POLICY: r"\bnot(?= (?:meet|follow|pass|compl))",
    Intent.SIGN_OFF: r"\b(?:not|no)\b",
}
_DOWN = r"downstream|consumers?|dependents|children|(?:that|which|what|whatever) (?:uses?|reads?|depends?)"
_UP = r"upstream|inputs?|parents?|sources? (?:of|for)|(?:that|which|what|whatever) feeds?"
_BEYOND_ITS_REACH = {
    Intent.OWNER: f"{_DOWN}|{_UP}",
    Intent.UNUSED: f"downstream|{_UP}",
    **dict.fromkeys((Intent.CHANGES, Intent.STATUS, Intent.GAPS), _DOWN),
    **dict.fromkeys((Intent.POLICY, Intent.SIGN_OFF), "downstream|upstream"),
}
_CHATTER = (Intent.HELP, Intent.THANKS, Intent.VALUES, Intent.SOURCES, Intent.UPLOADS)
_BETWEEN_NAMES = COLUMN_NOUNS | DATASET_NOUNS | {"the", "our", "also"}
_ASKING = ("who", "what", "where", "when", "which", "how", "is", "does")


def misfit(request: Request) -> str | None:
    """Why it cannot be answered, if it cannot."""
    intent = request.reading.intent
    if intent is Intent.SCAN:
        return "A scan reads the sources as they are now, so I scanned nothing." if request.period else None
    if intent in _CHATTER:
        return None
    text = " ".join("§" if word.named else word.text for word in request.said)
    plain = _HARMLESS.sub("", text)
    if found := _NEGATION.search(re.sub(_EXPECTED.get(intent, "$"), "", plain)):
        return f"I cannot answer that with “{found[0]}” in it, and without it the question is another."
    if intent in _BEYOND_ITS_REACH and (found := re.search(rf"\b(?:{_BEYOND_ITS_REACH[intent]})\b", text)):
        return f"I cannot answer that with “{found[0]}” in it. Ask about one dataset at a time."
    if intent is Intent.EXPORT and _exports_a_question(request):
        return "Ask the question first. “Export this” then gives the view that it sets."
    if _asks_twice(request):
        return "That is two questions. Ask one at a time."
    if intent not in (Intent.COMPARE, Intent.FIND) and _lists_names(request):
        return "That names more than one thing. Ask about one at a time."
    return None


def _exports_a_question(request: Request) -> bool:
    if any(word.text in PRONOUNS for word in request.said):
        return False
    rest = [word for word in request.words if word.text not in (",", "json", "csv")]
    inner = read(rest, request.lexicon.knows)
    if inner is None or inner.intent in (Intent.TRACE, Intent.DOWNSTREAM, Intent.DESCRIBE, Intent.EXPORT):
        return False
    is_plain = inner.change in (None, Change.DROP) and any(word.text == "impact" for word in request.words)
    return not (inner.intent is Intent.IMPACT and is_plain)


def _asks_twice(request: Request) -> bool:
    """An impact says whom to tell, so it answers "and who needs to know?" too."""
    said = request.said
    for at in range(1, len(said) - 1):
        if said[at].text == "and" and not said[at].named and said[at + 1].text in _ASKING:
            first, second = (read(part, request.lexicon.knows) for part in (said[:at], said[at + 1 :]))
            if first and second and first.intent is not second.intent:
                return not (first.intent is Intent.IMPACT and request.reading.intent is Intent.IMPACT)
    return False


def _lists_names(request: Request) -> bool:
    """As in "drop tip and promo", whether or not the graph knows both."""
    pairs = [
        (said, word)
        for said, word in zip(request.said, request.words, strict=True)
        if said.named or said.text not in _BETWEEN_NAMES
    ]
    words = [word for _, word in pairs]
    return any(
        pairs[at][0].text in ("and", "or", "plus")
        and not pairs[at][0].named
        and all(word.is_firm or word.named for word in (words[at - 1], words[at + 1]))
        for at in range(1, len(words) - 1)
    )
