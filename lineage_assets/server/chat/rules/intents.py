"""What a request asks for, by the words that signal it."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from enum import Enum, auto

from lineage_assets.analysis.impact import Change
from lineage_assets.server.chat.rules.words import PRONOUNS, TIME, Word


class Intent(Enum):
    HELP = auto()
    THANKS = auto()
    VALUES = auto()
    SOURCES = auto()
    SCAN = auto()
    EXPORT = auto()
    UPLOADS = auto()
    IMPACT = auto()
    COMPARE = auto()
    CHANGES = auto()
    OWNER = auto()
    UNUSED = auto()
    GAPS = auto()
    PII = auto()
    POLICY = auto()
    SIGN_OFF = auto()
    STATUS = auto()
    TRACE = auto()
    DOWNSTREAM = auto()
    FIND = auto()
    DESCRIBE = auto()


@dataclass(frozen=True, slots=True)
class Reading:
    intent: Intent
    cues: frozenset[int] = frozenset()
    """The places of the words that signalled it, which therefore are not names."""
    change: Change | None = None
    to: str | None = None


_POLITE = (
    r"^(?:(?:please|pls|hey|hi|ok|okay|now|then|and|also|just|kindly|,|go ahead and|go|let|lets|time to"
    r"|try to"
    r"|(?:can|could|would|will) (?:you|we|i)|(?:i|we) (?:would )?(?:want|need|like)(?: you)? to) )*"
)
_A_TYPE = r"(?:big|small)?int(?:eger|\d+)?|string|text|(?:var)?char|bool(?:ean)?|float|double|decimal|numeric"
_TYPES = re.compile(rf"{_A_TYPE}|date|timestamp")
_RENAME = (
    r"renam(?:e|es|ed|ing)|(?:chang(?:e|ed|ing) the |new |different )name|name (?:change|changes|changed)"
    r"|call(?:ed)?(?= .* (?:something else|instead))|becomes(?= §)"
)
_TYPE = rf"(?:data ?)?types?|cast\w*|convert\w*|widen\w*|(?:make|turn|becomes?)(?= .*\b(?:{_A_TYPE})\b)"
_DROP = (
    r"drop(?:s|ped|ping)?|remov(?:e|es|ed|ing|al)|delet(?:e|es|ed|ing|ion)|deprecat\w+|retir(?:e|ed|ing)"
    r"|decommission\w*|sunset\w*|(?:get|got|getting) rid of|(?:go|goes|went|going) away|disappear\w*|is gone"
    r"|kill\w*|los(?:e|t|ing)|stop\w* \w+ing|without(?! \w+ing)"
)
_EDIT = (
    r"chang(?:e|es|ed|ing)|modif\w+|alter\w*|edit\w*|updat(?:e|ed|ing)|rewrit\w+|refactor\w*"
    r"|touch\w*|redefin\w+|fix|fixing|tweak\w*|adjust|adjusting|differently"
)
_ACTS = rf"{_RENAME}|{_TYPE}|{_DROP}|{_EDIT}"
_SUPPOSING = (
    r"if(?! (?:anything|something|any))|suppos\w+|assum\w+|imagine|say (?:i|we)|(?:can|could|may"
    r"|should) (?:i|we)(?! see| get a)"
    r"|(?:safe|ok|okay|fine|risky|want|wants|need|plan|planning|going|about|like) to(?! know| see| find"
    r"| check| understand)"
    r"|safely|(?:before|when) (?:i|we)|(?:thinking|planning) (?:of|about|on)|considering|we are|i am"
)
_HARM = (
    r"impact\w*|affect\w*|breaks?|breaking|blast radius|fallout|consequences?|knock on|ripple|at risk|risk of"
)
_DIFFERS = (
    r"(?:mis)?match\w*|differ\w*|(?:dis)?agree\w*|compar\w+|discrepanc\w+|reconcil\w+|diverg\w+"
    r"|(?:in)?consistent"
    r"|vs|versus|the same|equal|identical|(?:tie|ties|line|lines|add|adds) (?:up|out)|diff|out of sync"
    r"|(?:higher|lower|bigger|smaller|larger|more|less|greater) (?=.*than)\w+|off from"
)
_HOW = (
    r"calculat\w+|comput\w+|deriv\w+|defined|built|made|produced|generated|populated|worked out|put together"
)
_PII = r"pii|(?:personal|sensitive) (?:data|information|info|fields|columns)"
# An insurer's tables are about policies too, so the word alone is not enough.
_POLICY = (
    r"(?:meets?|meeting|follows?|following|breaks?|breaking|violat\w+|pass(?:es)?|fails?"
    r"|compl(?:y|ies|iant) with) (?:the |our |any )?(?:governance |lineage )?(?:policy|rules)(?=(?: ,)*$)"
    r"|(?:governance|lineage) (?:policy|rules)|policy (?:violations?|breaches|met)|compliant(?=(?: ,)*$)"
)

# The first rule all of whose patterns occur wins. A name's words are `§`.
_RULES: Sequence[tuple[Intent, Sequence[str]]] = (
    (Intent.HELP, [r"^(?:help(?: me)?|hi|hello|hey|examples?)(?: there| please)?(?: ,)*$"]),
    (
        Intent.HELP,
        [
            r"what (?:\w+ ){0,4}(?:can|do) (?:you|i) (?:do|ask|answer|help)|how (?:do i use|does) (?:you"
            r"|the chat)"
        ],
    ),
    (
        Intent.THANKS,
        [r"^(?:(?:ok|okay|great|cool|nice|perfect|thanks|thank you|thx|cheers|got it|a lot|,) ?)+$"],
    ),
    (
        Intent.SCAN,
        [
            _POLITE + r"(?:(?:run|do|start|trigger|kick off) (?:an? |another |the )?(?:full |fresh |new "
            r"|quick )?)?(?:re ?)?"
            r"(?:scan|(?<=re )read|reread"
            r"|harvest|crawl|sync|refresh|ingest|index|import|reload|pull in|update the (?:graph"
            r"|lineage))"
        ],
    ),
    (
        Intent.SOURCES,
        [
            r"(?:configured|connected) (?:sources|systems)|(?:sources|systems) (?:are|do we have) "
            r"(?:configured|connected|set up)|can (?:you|i|we|be) scan\w*|list (?:the |our "
            r"|all )*sources(?: ,)*$"
        ],
    ),
    (
        Intent.EXPORT,
        [
            _POLITE
            + r"(?:export|download|dump|save)|(?:as|to|in|into) (?:an? )?(?:json|csv)(?: file| format)?"
            r"(?: please| ,)*$|(?:json|csv) (?:export|download|dump|of|version)"
        ],
    ),
    (
        Intent.UPLOADS,
        [_POLITE + r"(?:keep|discard)|(?:did|have) i upload\w*|my uploads?|(?:in|into|to) the shared graph"],
    ),
    (Intent.IMPACT, [_ACTS, _SUPPOSING]),
    (Intent.SIGN_OFF, [r"sign(?:ed|s)? ?offs?|signed(?= .* off)|who (?:has )?(?:signed|approved)"]),
    (Intent.POLICY, [_POLICY]),
    (Intent.PII, [rf"(?:(?:contains?|holds?|carry|carries|exposes?) (?:any )?)?(?:{_PII})"]),
    (Intent.IMPACT, [_ACTS, _HARM, rf"^(?!.*(?:{TIME}|\bchanged\b|\bdid\b))"]),
    (Intent.IMPACT, [_ACTS, "would|will", r"fail|happen|suffer|notice|go wrong|stop working|cause|matter"]),
    (
        Intent.IMPACT,
        [_ACTS, r"risky?|gets? hit|(?:be|is it|is that) (?:safe|ok|okay|a problem)|hurt|who cares"],
    ),
    (Intent.IMPACT, ["if", r"what happens|what (?:would|will)|would|breaks?|affect\w*"]),
    (Intent.IMPACT, [_POLITE + rf"(?:{_RENAME}|drop|remove|delete|deprecate)"]),
    (
        Intent.CHANGES,
        [
            r"(?:differen\w+|diff|compare\w*|new|happened|added|removed|dropped)",
            TIME,
            r"^(?!.*\b(?:and|two|both|vs|versus|between)\b)",
        ],
    ),
    (Intent.COMPARE, [_DIFFERS]),
    (Intent.COMPARE, [r"(?:off|gap|delta|variance) between"]),
    (Intent.CHANGES, [r"deployed|merged|shipped|released|went live|landed", TIME]),
    (Intent.EXPORT, [_POLITE + r"(?:give|get|send|have)(?: me| us)?", "json|csv"]),
    (
        Intent.OWNER,
        [r"who (?:do|should|can|would) (?:i|we) \w+|who (?:built|wrote|made|created|authored|can)"],
    ),
    (Intent.STATUS, [r"(?:everything|all|we) (?:green|good|ok|okay|fine|working|running)"]),
    (Intent.DOWNSTREAM, [r"(?:comes?|sits?|runs?) after"]),
    (
        Intent.TRACE,
        [r"break down|breakdown|drill into|(?:comes?|sits?|runs?) before|path from (?:\w+ ){1,3}to"],
    ),
    (
        Intent.DOWNSTREAM,
        [r"(?:dashboards?|reports?|charts?) (?:shows?|displays?)|(?:shown|displayed|appears?) (?:in|on)"],
    ),
    (
        Intent.STATUS,
        [
            r"last (?:run|ran|built|build|updated|refreshed|loaded|materiali[sz]ed)|(?:run|built|updated"
            r"|refreshed|loaded) last"
        ],
    ),
    (
        Intent.CHANGES,
        [
            r"changed|changes|change ?log|history|modified|modifications?|edited|edits|altered|evolved"
            r"|versions?"
            r"|what is new|anything new|touched|timeline|audit trail|(?:was|were|got|been) (?:added"
            r"|removed|dropped|renamed|updated)"
        ],
    ),
    (
        Intent.CHANGES,
        [
            r"did|has|have|why|when|any",
            r"change|touch|edit|modify|alter|drop|dropped|jump\w*|spike\w*|move|moved|shift\w*|(?:go|gone"
            r"|went) (?:up|down)|happened|updates",
        ],
    ),
    (
        Intent.OWNER,
        [
            r"own|owns|owned|owners?|ownership|responsible|accountable|in charge|maintain\w*|stewards?"
            r"|whose|belongs?"
            r"|looks? after|point of contact|on call"
        ],
    ),
    (
        Intent.OWNER,
        [
            r"who|whom|which team",
            r"ask|contact|talk|speak|ping|call|reach|email about|page|manages?|handles?|knows?|go to|blame",
        ],
    ),
    (
        Intent.UNUSED,
        [
            r"unused|orphan\w*|dead|(?:not|never|no longer) (?:being |ever )?(?:used|read|referenced)"
            r"|clean ?up"
            r"|(?:nobody|no one|nothing) (?:\w+ )?(?:uses?|reads?|using|needs?)"
        ],
    ),
    (
        Intent.GAPS,
        [
            r"gaps?|blind spots?|untraced|unknowns?|incomplete|missing lineage|lineage (?:is )?missing"
            r"|not (?:you |we |be )?(?:know|trace|traced|parse|parsed)"
        ],
    ),
    (Intent.IMPACT, [r"impact(?: analysis| of| for)?|blast radius|(?:would|will|what) breaks?"]),
    (
        Intent.STATUS,
        [
            r"stale|fresh\w*|late|delayed|overdue|broken?|fail\w*|health\w*|up to date|out of date"
            r"|outdated|trust\w*"
            r"|reliable|passing|slas?|(?:any|there|known) (?:\w+ )?(?:problems?|issues?|errors?|incidents?)"
            r"|wrong with|(?:the )?status (?:of|for|check|report)|^status(?: ,)*$|(?:pipeline|overall"
            r"|current) status"
            r"|(?:anything|something) wrong"
        ],
    ),
    (Intent.STATUS, [r"^(?:is|are)", r"(?:ok|okay|fine|good|green|working|current)(?: ,)*$"]),
    (Intent.STATUS, [r"^(?:did|has|have)", r"run|ran|refresh\w*|succeed\w*|pass\w*"]),
    (
        Intent.DOWNSTREAM,
        [
            r"downstream|consumers?|dependents|dependants|children|descendants|usages?|forwards?|ends? up"
            r"|users of|uses of"
        ],
    ),
    (
        Intent.TRACE,
        [
            r"upstream|trace|tracing|lineage|provenance|origins?|originat\w+|ancest\w+|parents?|inputs?"
            r"|dependencies"
            r"|formula|logic|behind|calculation|derivation|definition|goes into|go into|makes? up"
            r"|(?:the|its|what|which) (?:\w+ )?sources?|sources? (?:of|for)|(?:sql|code|query) (?:for|of)"
        ],
    ),
    (Intent.TRACE, [r"how", rf"{_HOW}|(?:we|you|i) (?:get|build|define|arrive at|work out|come up with)"]),
    (
        Intent.TRACE,
        [r"where", r"(?:come|comes|coming|came|sourced|get|getting) from|from(?: ,)*$|sourced|gets?|getting"],
    ),
)
_LAST_RULES: Sequence[tuple[Intent, Sequence[str]]] = (
    (Intent.VALUES, [r"how (?:much|many)(?! columns| fields)|(?:average|sum|total) of|^select|top \d+"]),
    (
        Intent.FIND,
        [
            _POLITE + r"(?:find|search(?: for)?|look (?:for|up)|locate|where (?:is|are|can i find)|(?:is"
            r"|are) there|do we have)"
        ],
    ),
    (
        Intent.FIND,
        [
            r"(?:which|what|list|all) (?:\w+ )?(?:tables?|models?|datasets?|views?)",
            r"have|has|contains?|with|includes?|holds?",
        ],
    ),
    (
        Intent.DESCRIBE,
        [
            r"describe|what (?:is|are)|tell me|explain|columns|fields|schema|details?|info\w*|overview|means?"
            r"|type|show|open|go to|take me|focus|look at|display"
        ],
    ),
    (Intent.STATUS, [r"status"]),
)

# Said of X, these put its inputs in question: "what does X use?". Said of others, its users.
_TAKES = (
    r"use|uses|using|reads?|reading|depends?|depending|dependent|rely|relies|relying|references?"
    r"|referencing|consumes?"
    rf"|quer(?:y|ies)|selects? from|pulls?|(?:comes?|coming|sourced|{_HOW}) (?:from|on|of|off)|based on"
    r"|(?:fed|populated|written|loaded|filled|produced|built|created|generated|driven|powered|affected"
    r"|impacted) by"
)
_GIVES = (
    r"feeds?|feeding|populates?|writes?|produces?|builds?|creates?|generates?|loads?|fills?|powers?"
    r"|drives?|flows?|go|goes"
    r"|affects?|influences?|contributes?|used|consumed|referenced|read by|shows? up|lands?"
)
# In "which raw tables feed X", "raw" describes the answer and not X.
_WANTED = (
    r"(?:which|what) (?:(?!is |are |do |does )\w+ ){1,2}(?:columns|fields|tables|models|views"
    r"|reports|dashboards)"
)


def read(words: Sequence[Word], is_name: Callable[[Word], bool]) -> Reading | None:
    sentence = _Sentence(words)
    subjects = [at for at, word in enumerate(words) if is_name(word) or word.text in PRONOUNS - {"that"}]
    found = sentence.first(_RULES) or _by_direction(sentence, subjects) or sentence.first(_LAST_RULES)
    if found and found.intent in (Intent.TRACE, Intent.DOWNSTREAM, Intent.IMPACT):
        found = replace(found, cues=found.cues.union(sentence.places(_WANTED) or ()))
    return _with_change(found, sentence) if found and found.intent is Intent.IMPACT else found


class _Sentence:
    def __init__(self, words: Sequence[Word]) -> None:
        self.words = words
        self._text = " ".join("§" if w.named and (w.exact or not w.is_grammar) else w.text for w in words)

    def places(self, pattern: str) -> list[int] | None:
        """Of the words in its first occurrence. None if it does not occur."""
        match = re.search(rf"(?<!\S)(?:{pattern})(?:(?!\S)|^)", self._text)
        if match is None:
            return None
        first = self._text.count(" ", 0, match.start())
        return list(range(first, first + len(match[0].split())))

    def first(self, rules: Sequence[tuple[Intent, Sequence[str]]]) -> Reading | None:
        for intent, patterns in rules:
            found = [self.places(pattern) for pattern in patterns]
            if None not in found:
                return Reading(intent, frozenset(at for places in found for at in places or ()))
        return None


def _by_direction(sentence: _Sentence, subjects: Sequence[int]) -> Reading | None:
    verbs = [
        (at, takes) for verb, takes in ((_TAKES, True), (_GIVES, False)) if (at := sentence.places(verb))
    ]
    if not verbs or sentence.places(r"^(?:go to|take me|write|build|create|generate|produce|load|fill)"):
        return None
    places, takes = min(verbs, key=lambda verb: (verb[0][0], -len(verb[0])))
    helper = sentence.places(r"do|does|did|is|are") or places
    leads = any(helper[0] < at < places[0] for at in subjects) or all(at < places[0] for at in subjects)
    return Reading(
        Intent.TRACE if takes == (leads and bool(subjects)) else Intent.DOWNSTREAM, frozenset(places)
    )


def _with_change(found: Reading, sentence: _Sentence) -> Reading:
    """What follows "to" is the new name or type, which nothing has yet."""
    kinds = ((Change.RENAME, _RENAME), (Change.TYPE, _TYPE), (Change.DROP, _DROP), (Change.LOGIC, _EDIT))
    change, verb = next(((kind, at) for kind, cue in kinds if (at := sentence.places(cue))), (None, []))
    cues, words = found.cues.union(verb), sentence.words
    if change in (None, Change.DROP):
        return Reading(Intent.IMPACT, cues, change)
    target = _target(words, verb[-1])
    if change is not Change.RENAME:
        types = {at for at in range(verb[-1], len(words)) if _TYPES.fullmatch(words[at].text)}
        types = {
            at
            for at in types
            if {word.text for word in words[at - 2 : at]} & {"from", "to", "into", "a", "an"}
        }
        is_type = change is Change.TYPE or not types.isdisjoint(target)
        return Reading(
            Intent.IMPACT, cues.union(types, target) if is_type else cues, Change.TYPE if is_type else change
        )
    return Reading(
        Intent.IMPACT, cues.union(target), change, "_".join(words[at].text for at in target) or None
    )


def _target(words: Sequence[Word], start: int) -> list[int]:
    for at in range(start, len(words) - 1):
        if words[at].text in ("to", "into", "as", "becomes") and not words[at].exact:
            first = at + 1 + (words[at + 1].text in ("a", "an"))
            if first < len(words) and words[first].exact:
                return [first]
            end = next((n for n in range(first, len(words)) if not _continues(words[n])), len(words))
            if end > first:
                return list(range(first, end))
    return []


def _continues(word: Word) -> bool:
    return not word.exact and (word.is_firm or word.text in ("number", "name", "date", "value", "type"))
