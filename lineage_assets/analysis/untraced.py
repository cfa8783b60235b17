"""What the statements of a script do that lineage does not show: DROP, TRUNCATE, settings, constraints."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from enum import Enum, auto
from itertools import pairwise

from lineage_assets.analysis.statements import Statement, Words


class About(Enum):
    TABLE = auto()
    MANNER = auto()
    """How a table is written, as with OVERWRITE. What is written is traced."""
    RULE = auto()
    """A column's default or a constraint."""
    OBJECT = auto()
    """A schema, type, sequence or the like, which matters to whatever uses its name."""
    ROUTINE = auto()
    JOB = auto()
    """It bears on the rest of its file or routine."""


@dataclass(frozen=True, slots=True)
class Act:
    """Two are equal if they do the same, in whichever file."""

    about: About
    name: Words
    words: Words
    context: Words = ()
    line: int = field(default=0, compare=False)


def _set(words: str) -> frozenset[str]:
    return frozenset(words.split())


_BEFORE_NAME = _set("table view materialized external if not exists only into overwrite from concurrently")
_RULES = _set("default null check unique primary references generated as collate identity auto_increment")
_HARMLESS = _set("owner comment nocount statistics tag query_tag statement_timeout lock_timeout")
_OBJECTS = _set(
    "schema database catalog function procedure proc macro package type domain sequence stage format "
    "policy synonym task pipe stream"
)
_NO_DATA = _set("index role user login group warehouse extension statistics tag secret integration")
_KINDS = _OBJECTS | _NO_DATA | {"table", "view", "trigger", "rule"}
_STEERS = _set(
    "rollback abort raise raiserror throw signal resignal goto exit continue leave iterate break return "
    "reset unset pragma attach detach enable disable unload export"
)
_LOGS = _set("notice info log debug warning")
_WRITES = _set("insert update delete merge replace truncate copy")


def acts_of(statements: Sequence[Statement], job: str) -> Iterator[Act]:
    """In a script, a DROP or a TRUNCATE means one thing before its table is filled and another after."""
    last_made = {name: at for at, one in enumerate(statements) if (name := _remade(one.words))}
    filled: set[tuple[str, Words | None]] = set()
    for at, one in enumerate(statements):
        for about, name, words in _acts(one, (one.routine or job,)):
            empties = words[0] in ("drop", "truncate")
            if empties and "cascade" not in words and last_made.get(name, -1) > at:
                continue
            late = empties and (one.routine, name) in filled
            yield Act(about, name, words, (one.routine, *one.guards, *("late",) * late), one.line)
        if one.words[0] != "truncate":
            filled.add((one.routine, written_by(one.words) or _remade(one.words)))


def written_by(words: Words) -> Words | None:
    """The table whose rows the statement changes."""
    return _name(words[1:]) if words[0] in _WRITES else None


def _remade(words: Words) -> Words:
    """What the statement makes anew with all its contents, so that an earlier DROP loses nothing."""
    if words[0] == "select" and "into" in words:
        return _name(words[words.index("into") :])
    kind, name = _subject(words)
    return name if words[0] == "create" and (kind != "table" or _has_query(words)) else ()


def _acts(statement: Statement, job: Words) -> Iterator[tuple[About, Words, Words]]:
    words, verb = statement.words, statement.words[0]
    if routine := statement.heads:
        if routine.trigger:
            yield About.TABLE, tuple(part.lower() for part in routine.trigger.table.name_parts()), words
        else:
            yield About.ROUTINE, tuple(part.lower() for part in routine.name), words
    elif verb == "set" or words[:2] == ("alter", "session"):
        is_variable = "=" in words[:3] and statement.routine and not words[1].startswith("@@")
        if not is_variable and _HARMLESS.isdisjoint(words[:4]):
            yield About.JOB, job, words
    elif verb in _STEERS and _LOGS.isdisjoint(words[1:2]):
        yield About.JOB, job, words
    elif verb in ("drop", "truncate", "rename", "refresh", "undrop"):
        yield from _removals(words)
    elif verb == "alter":
        yield from _alterations(words)
    elif verb == "create":
        yield from _creations(words)
    elif verb in ("copy", "load", "bulk"):
        yield About.MANNER, _name(words[_place(words, "into", "insert") + 1 :]), words
    elif verb == "insert" and "overwrite" in words[:3]:
        yield About.MANNER, _name(words[1:]), words[:2]


def _removals(words: Words) -> Iterator[tuple[About, Words, Words]]:
    kind, name = ("table", ()) if words[0] == "truncate" else _subject(words)
    if kind in ("trigger", "rule", "policy") and "on" in words:
        yield About.TABLE, _name(words[words.index("on") + 1 :]), words
    elif kind in _OBJECTS:
        yield About.OBJECT, name, words
    elif kind not in _NO_DATA:
        for part in _split(words[1:]):
            name = _name(part)
            alone = (words[0], ".".join(name), *("cascade",) * ("cascade" in words))
            yield About.TABLE, name, words if words[0] == "rename" else alone


def _alterations(words: Words) -> Iterator[tuple[About, Words, Words]]:
    kind, name = _subject(words)
    rest = words[_place(words, *name[-1:]) + 1 :]
    actions = [action for action in _split(rest) if not _is_harmless(action)]
    if kind in _OBJECTS and actions:
        yield About.OBJECT, name, words
    elif kind not in _NO_DATA and not all(map(_only_lists_columns, actions)):
        yield About.TABLE, name, words


def _is_harmless(action: Words) -> bool:
    if action[0] in ("alter", "modify"):
        return len(action) > 3 and action[-2] in ("comment", "statistics") and _RULES.isdisjoint(action)
    return not _HARMLESS.isdisjoint(action[: 2 if action[0] in ("set", "unset") else 1])


def _only_lists_columns(action: Words) -> bool:
    """Adding, dropping or renaming a plain column shows in the schema."""
    more = {"alter", "modify", "change", "set", "swap", "partition", "constraint", "enable", "disable"}
    is_plain = refuses_no_row(action) if action[0] == "add" else _RULES.isdisjoint(action)
    return is_plain and more.isdisjoint(action) and action[:2] != ("rename", "to")


def refuses_no_row(column: Words) -> bool:
    """A new column with this declaration lets every INSERT that leaves it out go on."""
    is_required = ("not", "null") in pairwise(column) and "default" not in column
    return not is_required and {"check", "unique", "primary", "references"}.isdisjoint(column)


def _creations(words: Words) -> Iterator[tuple[About, Words, Words]]:
    kind, name = _subject(words)
    if "on" in words and (kind == "policy" or (kind == "index" and "unique" in words[:3])):
        yield About.TABLE, _name(words[words.index("on") + 1 :]), words
    elif kind in _OBJECTS and kind not in ("schema", "database", "catalog"):
        yield About.OBJECT, name, words[words.index(kind) :]
    elif kind == "table" and _has_query(words):
        if "exists" in words[:8]:
            yield About.MANNER, name, ("create", "table", "if", "not", "exists")
        if words[-2:] == ("no", "data"):
            yield About.MANNER, name, words[-3:]
    elif kind == "table" and "(" in words:
        if "replace" in words[:3]:
            yield About.TABLE, name, ("create", "or", "replace", "table", ".".join(name))
        items = _split(words[words.index("(") + 1 :])
        yield from ((About.RULE, name, item) for item in items if not _RULES.isdisjoint(item))


def _has_query(words: Words) -> bool:
    return "select" in words or "clone" in words


def _subject(words: Words) -> tuple[str, Words]:
    """The kind and the name of what a CREATE, ALTER or DROP is about."""
    at = next((at for at, word in enumerate(words[:7]) if word in _KINDS), 0)
    return words[at], _name(words[at + 1 :])


def _place(words: Words, *wanted: str) -> int:
    return next((at for at, word in enumerate(words) if word in wanted), 0)


def _name(words: Words) -> Words:
    start = next((at for at, word in enumerate(words) if word not in _BEFORE_NAME), len(words))
    end = start + 1
    while words[end : end + 1] in ((".",), ("..",), ("-",)):
        end += 2
    return tuple("".join(words[start:end]).replace("..", ".").split("."))


def _split(words: Words) -> Iterator[Words]:
    """At commas outside brackets, up to a bracket that closes one opened before."""
    start = depth = 0
    for at, word in enumerate([*words, ")"]):
        depth += (word == "(") - (word == ")")
        if depth < 0 or at == len(words) or (word == "," and depth == 0):
            if at > start:
                yield words[start:at]
            if depth < 0:
                return
            start = at + 1
