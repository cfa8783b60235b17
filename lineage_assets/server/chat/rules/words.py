"""A request as words, and which of them can be part of a name."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache

TIME = "\ue000"
"""Stands where the request named a time."""

PRONOUNS = frozenset("this it its that these those them they both here selected selection".split())
COLUMN_NOUNS = frozenset("column columns field fields col attribute".split())
DATASET_NOUNS = frozenset("table tables model models view views dataset datasets asset assets".split())

# Never a name by themselves, unless quoted or followed by a word such as "column".
_GRAMMAR = frozenset(
    """
    a an the our my your their we i you us me he she is are was were be been being am do does did done doing
    has have had can could would should will shall may might must not no nor of in on at to for from by with
    without into onto about as and or but so if when where what which who whom whose why how there then than
    too also just only all any anything anyone anybody everything every each some something someone somebody
    nothing else other others another one ones two please pls plz thanks thank kindly ok okay hey hi hello yes
    now currently right really actually exactly ever still yet again even very quite up down out off over
    under inside within between across through behind before after ahead back around along against vs versus
    get gets got getting go goes going gone come comes coming came make makes made take takes taken show shows
    showing shown tell give list see look looks looking seem seems know let lets want wanted wants need needs
    like wonder wondering curious think thinking try trying help explain find figure figures check happen
    happens happened happening mean means say says said ask asking asked data number numbers value values
    thing things stuff way ways named called full whole entire complete current latest quick quickly more most
    much many such same well sure able possible ultimately originally first end ends anywhere somewhere
    everywhere elsewhere lately recently recent since until while because though either put report reports
    reporting pipeline pipelines node nodes graph , """.split()
).union(PRONOUNS, COLUMN_NOUNS, DATASET_NOUNS, [TIME])

# The words of requests. They may be a name too, but none is ever reported as an unknown one.
_ASKING = re.compile(
    r"(?:sourc|origin|upstream|downstream|lineage|provenance|trac|deriv|calculat|comput|defin|formula|logic"
    r"|input|output|parent|child|ancest|descend|depend|consum|referenc|populat|produc(?!t)|generat|creat|renam"
    r"|remov|delet|deprecat|retir|decommission|chang|modif|alter|edit|updat|rewrit|refactor|convert|impact"
    r"|affect|effect|break|brok|fail|risk|safe|differ|disagree|agree|match|mismatch|compar|discrepan|reconcil"
    r"|diverg|inconsisten|equal|identical|histor|version|responsib|maintain|steward|contact|fresh|refresh"
    r"|stale|health|trust|reliab|unused|orphan|describ|descript|detail|overview|summar|export|download|search"
    r"|dashboard|chart|metric|schema|database|warehouse|transform|notif|consequence|propos|consider)\w*"
    r"|(?:use|feed|flow|read|write|load|build|power|drive|drop|own|run|test|type|team|plan|work|job|file|topic"
    r"|gap|issue|problem|error|reason|name|date|time|path|chain|cast|open|walk|add|tie|line|land|pull|fill|kill"
    r"|hit|touch|warn|talk|reach|rely|move|save|focus|select|contain|pass|step|hop|root|alert)(?:s|d|ed|ing|er|ers)?"
    r"|using|fed|built|written|based|relies|dropped|dropping|planning|ran|running|late|status|state|wrong|odd"
    r"|weird|strange|higher|lower|bigger|smaller|larger|new|old|last|blast|radius|rid|charge|sql|code|api|dbt"
    r"|json|csv|ownership|usage|diff|fine|good|bad|outdated|delayed|accountable"
    r"|follow|missed|parts?|call|cause|hit|string|amounts?|totals?|person|people|info|information"
)
_SHORT_FORMS = {"stg": "staging", "fct": "fact", "dim": "dimension", "int": "intermediate"}
_CONTRACTIONS = (
    (r"\b(?:can'?t|cannot)\b", "can not"),
    (r"\bwon'?t\b", "will not"),
    (r"\b(do|does|did|is|are|was|were|has|have|would|could|should)n'?t\b", r"\1 not"),
    (r"\b(what|who|where|how|it|that|there)'s\b|\b(what|who|where|how)s\b", r"\1\2 is"),
    (r"(?<=\w)'(?:s|d|ll|re|ve|m)\b", ""),
    (r"&", " and "),
)
_TOKEN = re.compile(
    rf"""`([^`]+)`|"([^"]+)"(?![.\w]\S)|(?<!\w)'([^']+)'(?!\w)|([\w$"]+(?:(?:::|[./:-]/?/?)[\w$"]+)*)|[,;?]|{TIME}"""
)
_PIECE = re.compile(r"[A-Z]+(?![a-z])\d*|[A-Z]?[^\W_A-Z]+")


@dataclass(frozen=True, slots=True)
class Word:
    text: str
    """As typed, if it is `exact`; else in lower case."""
    exact: bool = False
    """It was quoted, or is spelled as only a name is."""
    named: bool = False
    """Whatever else it may mean, here it is part of a name."""

    @property
    def stems(self) -> tuple[str, ...]:
        return stems_of(self.text)

    @property
    def is_grammar(self) -> bool:
        return not self.exact and self.text in _GRAMMAR

    @property
    def is_firm(self) -> bool:
        """It can only be meant as a name, or as something that is not understood."""
        return self.exact or not (self.is_grammar or _ASKING.fullmatch(self.text))


def words_of(text: str) -> list[Word]:
    pieces = re.split(r"(`[^`]+`)", text.translate({0x2018: "'", 0x2019: "'", 0x201C: '"', 0x201D: '"'}))
    for pattern, plain in _CONTRACTIONS:
        pieces[::2] = [re.sub(pattern, plain, piece, flags=re.IGNORECASE) for piece in pieces[::2]]
    return [word for match in _TOKEN.finditer("".join(pieces)) for word in _words(match)]


@lru_cache(maxsize=2**16)
def stems_of(name: str) -> tuple[str, ...]:
    """`stg_OrderLines` gives staging, order, line."""
    return tuple(_stem(piece.lower()) for piece in _PIECE.findall(name))


def _words(match: re.Match[str]) -> Iterator[Word]:
    if quoted := match[1] or match[2] or match[3]:
        yield Word(quoted, exact=True, named=True)
    elif not match[4]:
        yield Word(TIME if match[0] == TIME else ",")
    elif re.search(r"[_./:]", match[4]) and match[4].lower() not in ("e.g", "i.e"):
        yield Word(match[4], exact=True, named=True)
    else:
        for part in filter(None, re.split(r'["-]', match[4])):
            is_camel = bool(re.search(r"[a-z][A-Z]", part))
            yield Word(part if is_camel else part.lower(), exact=is_camel, named=is_camel)


def _stem(word: str) -> str:
    if len(word) > 3 and word.endswith("s") and not word.endswith(("ss", "us", "is")):
        word = (
            re.sub(r"ies$", "y", word)
            if word.endswith("ies")
            else re.sub(r"(?<=ss)es$|(?<=x)es$|s$", "", word)
        )
    return _SHORT_FORMS.get(word, word)
