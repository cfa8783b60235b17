"""Tells which of the configured sources a request means, and scans them."""

import re
from collections.abc import Iterator, Sequence
from itertools import groupby

from lineage_assets.analysis.shapes import time_json
from lineage_assets.model.wording import counted, joined
from lineage_assets.server.chat.parts import (
    Choice,
    Choices,
    Item,
    Part,
    Problem,
    ProblemKind,
    Progress,
    Show,
    Text,
)
from lineage_assets.server.chat.privacy import masked_text
from lineage_assets.server.chat.rules.request import Request
from lineage_assets.server.chat.rules.subjects import UnsettledError
from lineage_assets.server.chat.rules.words import PRONOUNS, Word, stems_of
from lineage_assets.server.chat.wording import listed
from lineage_assets.sync.config import Entry
from lineage_assets.sync.project import STATED

_KIND_WORDS = {
    "dbt": "manifest project artifact catalog model",
    "warehouse": "database db schema table",
    "sql": "script file folder procedure query",
    "query_log": "history",
    "airflow": "dag task",
    "kafka": "topic registry stream",
    "openapi": "api spec",
    "mappings": "contract spreadsheet",
    "files": "spreadsheet csv",
    "superset": "dashboard chart bi",
    "openlineage": "event",
    "python": "script notebook",
}
_NOUNS = frozenset(stems_of(" ".join(_KIND_WORDS.values())))
_NO_SOURCE = frozenset(stems_of("source system configured lineage graph change new update"))
_EXCEPT = ("except", "but", "not", "without", "excluding", "skip")
_DOUBTFUL = (PRONOUNS - {"both"}).union("nothing no if when whether how why what where".split())
_ADDRESS = re.compile(r"\w://|(?:^|[\s`'\"])(?:~|\.\.?)?[/\\]\w|\b[a-z]:\\", re.IGNORECASE)


def sources_listed(request: Request) -> Iterator[Part]:
    entries = request.turn.sources.listed()
    yield Text(f"lineage.yaml lists {counted(len(entries), 'source')}.")
    yield from listed("Sources", (Item(entry.name, entry.kind) for entry in entries))
    if entries and request.turn.sources.may_write:
        yield _offered(entries)


def scanned(request: Request) -> Iterator[Part]:
    """Nothing is scanned until all of the request is understood."""
    request.turn.sources.check_rights()
    entries, words = request.turn.sources.listed(), request.words
    if _ADDRESS.search(request.turn.text):
        raise _asking(
            "refused", "I scan only the sources in lineage.yaml, never a path or an address.", entries
        )
    if any(word.text in _DOUBTFUL and not word.exact for word in words):
        raise _asking("ambiguous", "I have scanned nothing. Which source should I scan?", entries)
    cut = next((at for at, word in enumerate(words) if word.text in _EXCEPT and not word.exact), len(words))
    wanted, spared = _named(words[:cut], entries), _named(words[cut + 1 :], entries)
    if cut < len(words) and not spared:
        raise _asking("ambiguous", "I cannot tell what to leave out. Which source should I scan?", entries)
    is_all = any(word.text in ("all", "every") for word in words)
    for phrase, found in wanted.items():
        if len(found) > 1 and not (is_all or phrase.endswith("s")):
            raise _asking("ambiguous", f"“{phrase}” fits {len(found)} sources. Which should I scan?", found)
    chosen = [entry.name for found in wanted.values() or [entries] for entry in found]
    left_out = {entry.name for found in spared.values() for entry in found}
    yield from _scan(request, [name for name in dict.fromkeys(chosen) if name not in left_out])


def _named(words: Sequence[Word], entries: Sequence[Entry]) -> dict[str, list[Entry]]:
    named = {phrase: _meant(stems, entries) for phrase, stems in _phrases(words)}
    if unknown := "” or “".join(phrase for phrase, found in named.items() if not found):
        raise _asking(
            "not_found", f"No source in lineage.yaml is “{unknown}”, so I scanned nothing.", entries
        )
    return named


def _asking(kind: ProblemKind, text: str, entries: Sequence[Entry]) -> UnsettledError:
    return UnsettledError(Problem(kind, text), _offered(entries))


def _scan(request: Request, names: Sequence[str]) -> Iterator[Part]:
    yield Progress(f"Scanning {joined(names)}…")
    results, warnings = request.turn.sources.scan(names)
    failed = [one for one in results if one.error]
    done = [one for one in results if not one.error and not one.source.startswith(STATED)]
    yield Text(f"I scanned {counted(len(done), 'source')}.")
    counts = "{:,} parsed, {:,} unchanged, {:,} retired"
    yield from listed(
        "Scanned",
        (Item(s.source, counts.format(len(s.parsed), s.units - len(s.parsed), len(s.retired))) for s in done),
    )
    if failed:
        yield Problem(
            "error", f"{counted(len(failed), 'source')} failed. What was recorded before has stayed."
        )
    yield from listed("Failed", (Item(one.source, masked_text(one.error or "")) for one in failed), "fails")
    notes = [Item(one.source, masked_text(warning)) for one in results for warning in one.warnings]
    yield from listed(
        "Warnings", [*notes, *(Item("After the scan", masked_text(w)) for w in warnings)], "unknown"
    )
    if any(one.parsed or one.retired for one in results):
        yield Show({"view": "history", "since": time_json(request.turn.now)})


def _phrases(words: Sequence[Word]) -> Iterator[tuple[str, set[str]]]:
    for is_break, group in groupby(words, lambda word: word.text in (",", "and", "plus", "then")):
        telling = [word for word in group if not word.is_grammar or _NOUNS.issuperset(word.stems)]
        stems = {stem for word in telling for stem in word.stems}
        if not is_break and stems - _NO_SOURCE:
            yield " ".join(word.text for word in telling), stems


def _meant(stems: set[str], entries: Sequence[Entry]) -> list[Entry]:
    by_name = [entry for entry in entries if set(stems_of(entry.name)) == stems]
    return by_name or [entry for entry in entries if stems - _NO_SOURCE <= _words_for(entry)]


def _words_for(entry: Entry) -> set[str]:
    """Of a URL only the system and the database count, never the login."""
    given = {key: str(entry.section.value.get(key) or "") for key in ("url", "path", "database", "dialect")}
    scheme, _, rest = given.pop("url").partition("://")
    system = f"{scheme} {scheme.replace('postgresql', 'postgres')}"
    database = rest.rpartition("@")[2].partition("?")[0].partition("/")[2]
    return set(
        stems_of(
            " ".join(
                (entry.name, entry.kind, _KIND_WORDS.get(entry.kind, ""), system, database, *given.values())
            )
        )
    )


def _offered(entries: Sequence[Entry]) -> Choices:
    choices = [Choice(f"Scan {entry.name} ({entry.kind})", f"Scan `{entry.name}`") for entry in entries[:20]]
    return Choices(tuple(choices))
