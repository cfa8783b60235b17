"""The statements of SQL files that can change or remove data and yet have no lineage, such as DROP TABLE."""

from collections.abc import Collection, Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from lineage_assets.analysis.changes import Difference, Kind
from lineage_assets.analysis.comparison import Edit
from lineage_assets.analysis.sameness import words_of
from lineage_assets.model.graph import Graph
from lineage_assets.model.names import DatasetRef

Words = tuple[str, ...]

_BEFORE_NAME = frozenset({"table", "view", "materialized", "external", "if", "not", "exists", "only"})
_RULES = frozenset(
    {"default", "null", "check", "unique", "primary", "references", "generated", "as", "collate"}
)
_HARMLESS = frozenset({"owner", "comment", "nocount", "statistics", "tag", "query_tag", "statement_timeout"})
_MAX_SHOWN = 16


class _Statement(NamedTuple):
    words: Words
    table: Words = ()
    """Empty for a setting, which bears on the rest of its file."""
    job: str = ""
    """Given for a setting only: the other statements mean the same in any file."""


def script_edits(base: Graph, head: Graph) -> Iterator[Edit]:
    old, new = _statements(base), _statements(head)
    jobs = {job.name for job in base.jobs()} & {job.name for job in head.jobs()}
    for ours, theirs, verb in ((new, old, "added"), (old, new, "removed")):
        for statement, job in ours.items():
            if statement in theirs or (not statement.table and job not in jobs):
                continue
            if verb == "removed" and statement.table and not _outlives(statement, head):
                continue
            shown = " ".join(statement.words[:_MAX_SHOWN]).replace(" . ", ".")
            found = Difference(Kind.CODE, f"`{shown}` was {verb}, and what that does is not traced")
            written = (d.dataset for d in head.definitions() if d.job == job and d.dataset)
            for ref in _tables(base, statement.table) if statement.table else dict.fromkeys(written):
                yield Edit(ref, found, job, job)


def _outlives(statement: _Statement, head: Graph) -> bool:
    """A rule that went with its column or table needs no word of its own."""
    datasets = head.datasets(_tables(head, statement.table)).values()
    names = {field.name.lower() for dataset in datasets for field in dataset.fields}
    return bool(names) and statement.words[0] in (*names, "truncate", "alter")


def _tables(graph: Graph, name: Words) -> list[DatasetRef]:
    found = graph.find(name[-1]).items()
    parts = ((tuple(alias.name.lower().split(".")), ref) for alias, ref in found)
    return list(dict.fromkeys(ref for known, ref in parts if known[-len(name) :] == name[-len(known) :]))


def _statements(graph: Graph) -> dict[_Statement, str]:
    found: dict[_Statement, str] = {}
    for job in graph.jobs():
        given = dict(job.properties)
        statements = list(_split(words_of(given.get("script", ""), given.get("dialect", "")), ";"))
        made = {_name_after(words, "table") for words in statements if words[0] == "create"}
        made |= {_name_after(words, "view") for words in statements if words[0] == "create"}
        for words in statements:
            found.update(dict.fromkeys(_untraced(words, made, job.name), job.name))
    return found


def _untraced(words: Words, made: Collection[Words], job: str) -> Iterator[_Statement]:
    verb = words[0]
    if not _HARMLESS.isdisjoint(words) and verb in ("set", "alter"):
        return
    if verb == "set" or words[:2] == ("alter", "session"):
        yield _Statement(words, job=job)
    elif verb in ("drop", "truncate", "rename"):
        for part in _split(words[1:], ","):
            if (name := _name(part)) and name not in made:
                yield _Statement(words, name)
    elif verb == "alter" and (name := _name(words[1:])) and not _only_lists_columns(words):
        yield _Statement(words, name)
    elif (
        verb == "create" and (name := _name_after(words, "table")) and "select" not in words and "(" in words
    ):
        items = _split(words[words.index("(") + 1 :], ",")
        yield from (_Statement(item, name) for item in items if not _RULES.isdisjoint(item))


def _only_lists_columns(words: Words) -> bool:
    """Adding, dropping or renaming a plain column shows in the schema."""
    if not {"alter", "modify", "change", "set", "swap", "partition", "constraint", *_RULES}.isdisjoint(
        words[1:]
    ):
        return False
    return ("rename", "to") not in pairwise(words)


def _name_after(words: Words, keyword: str) -> Words:
    return _name(words[words.index(keyword) :]) if keyword in words[:6] else ()


def _name(words: Words) -> Words:
    start = next((at for at, word in enumerate(words) if word not in _BEFORE_NAME), len(words))
    end = start + 1
    while words[end : end + 1] == (".",):
        end += 2
    return tuple(word.lower() for word in words[start:end:2])


def _split(words: Sequence[str], separator: str) -> Iterator[Words]:
    """At separators outside brackets, up to a bracket that closes one opened before."""
    start = depth = 0
    for at, word in enumerate([*words, ")"]):
        depth += (word == "(") - (word == ")")
        if depth < 0 or at == len(words) or (word == separator and depth == 0):
            if at > start:
                yield tuple(words[start:at])
            if depth < 0 and separator == ",":
                return
            start, depth = at + 1, 0
