"""Follows each session of a log: its defaults, its transactions and its temporary tables."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from itertools import count
from typing import NamedTuple

from lineage_assets.connectors.warehouse.history import History, Run
from lineage_assets.connectors.warehouse.statements import Name, Statement, Verb, listed, lowered
from lineage_assets.connectors.warehouse.tables import Defaults
from lineage_assets.model.names import split_name

MAX_STEPS = 500
"""Of statements that lead up to one, through temporary tables."""

_Chain = dict[int, Statement]
"""The statements that gave a temporary table its contents, by the order in which they ran."""
_SETTINGS = (Verb.USE_DATABASE, Verb.USE_SCHEMA, Verb.SEARCH_PATH, Verb.RESET)
_TRANSACTIONS = (Verb.BEGIN, Verb.COMMIT, Verb.ROLLBACK, Verb.RECOVER, Verb.FAIL)
_OF_TABLES = (Verb.CREATE, Verb.WRITE, Verb.ALTER, Verb.RENAME, Verb.TRUNCATE)


class Script(NamedTuple):
    """A statement, after those that filled the temporary tables that it reads."""

    steps: tuple[Statement, ...]
    defaults: Defaults

    @property
    def last(self) -> Statement:
        return self.steps[-1]


Placed = tuple[Script, str]


@dataclass(slots=True)
class _Session:
    database: str | None = None
    schemas: tuple[str, ...] | None = None
    local_schemas: tuple[str, ...] | None = None
    temporaries: dict[Name, _Chain] = field(default_factory=dict)
    pending: dict[Script, str] | None = None
    """The scripts of an open transaction."""
    aborted: bool = False


class Sessions:
    def __init__(self, history: History, defaults: Defaults) -> None:
        self.temporary_names: set[Name] = set()
        self.overflowed = False
        self._history, self._given = history, defaults
        self._open: dict[int, _Session] = {}
        self._defaults: dict[tuple[str, tuple[str, ...]], Defaults] = {}
        self._clock = count()

    def scripts(self) -> Iterator[Placed]:
        """In order, without what was rolled back. A transaction that the log leaves open counts."""
        plain: dict[Run, list[Placed]] = {}  # What a run gives in a session that it finds and leaves blank.
        for key, run in self._history.events() if self._history.ordered else self._in_likely_order():
            was_blank = key not in self._open
            if was_blank and key and run in plain:
                yield from plain[run]
                continue
            session = self._open.setdefault(key, _Session())
            found = list(self._run(run, session, is_known=bool(key)))
            if session == _Session():
                del self._open[key]
                if was_blank and key:
                    plain[run] = found
            yield from found
        for session in self._open.values():
            yield from _transaction(Verb.COMMIT, session)

    def _run(self, run: Run, session: _Session, is_known: bool) -> Iterator[Placed]:
        """Where sessions cannot be told apart, one's settings or rollback must not reach another."""
        for statement in run.statements:
            if statement.verb in _TRANSACTIONS:
                yield from _transaction(statement.verb, session) if is_known else ()
            elif statement.verb in _SETTINGS:
                self._set(statement, session)
            elif script := self._script(statement, session, self._defaults_of(run, session)):
                if session.pending is None:
                    yield script, run.place
                else:
                    session.pending[script] = session.pending.pop(script, run.place)
        if not is_known:
            session.database = session.schemas = None

    def _in_likely_order(self) -> Iterator[tuple[int, Run]]:
        """With no times, a temporary table is followed only if all its creations are one and the same."""
        found = {(run.database, one): run for _, run in self._history.events() for one in run.statements}
        creations: defaultdict[Name, list[Statement]] = defaultdict(list)
        for _, one in found:
            if one.verb is Verb.CREATE and one.temporary:
                creations[one.target].append(one)
        self.temporary_names.update(creations)
        renamed_to = {lowered(one.rest)[-1:] for _, one in found if one.verb is Verb.RENAME}
        usable = [
            (one, run)
            for (_, one), run in sorted(found.items(), key=lambda item: item[0][1].text)
            if one.verb not in (Verb.DROP, Verb.UNDEFINE, Verb.TRUNCATE, Verb.ALTER, Verb.SWAP)
            and len(creations.get(one.target, ())) < 2
            and not (one.verb is Verb.RENAME and one.target[-1:] in renamed_to)
        ]
        ranks = _depths([one for one, _ in usable if one.target in creations])
        usable.sort(
            key=lambda item: (
                ranks.get(item[0].target, len(ranks)),
                item[0].verb is Verb.RENAME,
                item[0].verb is not Verb.CREATE,
            )
        )
        return ((0, replace(run, statements=(one,))) for one, run in usable)

    def _defaults_of(self, run: Run, session: _Session) -> Defaults:
        """A log that gives the schema of each query has followed USE itself."""
        database = (not run.schema and session.database) or run.database or self._given.database
        schemas = (run.schema,) if run.schema else session.local_schemas or session.schemas
        key = database, schemas or self._given.schemas
        if key not in self._defaults:
            self._defaults[key] = Defaults(*key).settled(self._history.dialect)
        return self._defaults[key]

    def _set(self, statement: Statement, session: _Session) -> None:
        if statement.verb is Verb.RESET:
            session.schemas, session.temporaries = None, {}
        elif statement.verb is Verb.SEARCH_PATH:
            schemas = search_schemas(statement.rest)
            if not statement.temporary:
                session.schemas = schemas
            elif session.pending is not None:
                session.local_schemas = schemas
        elif len(name := split_name(statement.rest)) > 1:
            session.database, session.schemas = name[0], name[1:2]
        elif statement.verb is Verb.USE_SCHEMA or self._history.dialect in ("mysql", "spark", "hive"):
            session.schemas = name
        else:
            session.database, session.schemas = name[0], None

    def _script(self, statement: Statement, session: _Session, defaults: Defaults) -> Script | None:
        held = session.temporaries
        creates = statement.verb is Verb.CREATE and statement.temporary
        if not (held or creates):
            return Script((statement,), defaults)
        if statement.verb is Verb.DROP:
            dropped = [held.pop(self._key(lowered(name), defaults), None) for name in listed(statement.rest)]
            return Script((statement,), defaults) if None in dropped else None
        chain: _Chain = {}
        if len(statement.names) < len(held) or self._history.dialect == "snowflake":
            used = [self._key(name, defaults) for name in statement.names]
        else:
            used = [name for name in held if name in statement.names]
        for name in used:
            chain.update(held.get(name, ()))
        target = self._key(statement.target, defaults)
        if creates or (statement.verb in _OF_TABLES and statement.verb is not Verb.CREATE and target in held):
            self.temporary_names.add(statement.target)
            self._fill(held, target, statement, chain)
            return None
        return Script((*(chain[at] for at in sorted(chain)), statement), defaults)

    def _fill(self, held: dict[Name, _Chain], target: Name, statement: Statement, chain: _Chain) -> None:
        own = {} if statement.verb is Verb.CREATE else held[target]
        if statement.verb is Verb.TRUNCATE:
            own = _until_created(own, target)
        elif {*chain.values(), statement} <= {*own.values()}:  # Another round of a loop.
            return
        if len(own) + len(chain) >= MAX_STEPS:
            self.overflowed = True
            held.pop(target, None)
            return
        held[target] = {**own, **chain, next(self._clock): statement}
        if statement.verb is Verb.RENAME:
            held[(*target[:-1], *lowered(statement.rest)[-1:])] = held.pop(target)

    def _key(self, name: Name, defaults: Defaults) -> Name:
        """Snowflake's temporary tables live in a schema like any other."""
        return defaults.spellings(name)[0] if name and self._history.dialect == "snowflake" else name


def search_schemas(setting: str) -> tuple[str, ...]:
    """The schemas of a `search_path`, but for those that hold no permanent table of the user's."""
    items = (item.strip().strip("'").strip() for item in setting.split(","))
    names = (item[1:-1] if item.startswith('"') else item.lower() for item in items)
    return tuple(n for n in names if n and not re.fullmatch(r"\$user|default|pg_catalog|pg_temp\w*|\?", n))


def _transaction(verb: Verb, session: _Session) -> Iterable[Placed]:
    if verb in (Verb.FAIL, Verb.RECOVER):
        session.aborted = verb is Verb.FAIL and session.pending is not None
        return ()
    done = {} if verb is Verb.ROLLBACK or session.aborted else session.pending or {}
    session.pending = {} if verb is Verb.BEGIN else None
    session.aborted, session.local_schemas = False, None
    return done.items()


def _until_created(chain: _Chain, target: Name) -> _Chain:
    made = [at for at, one in chain.items() if one.verb is Verb.CREATE and one.target[-1:] == target[-1:]]
    return {at: one for at, one in chain.items() if at <= max(made)} if made else chain


def _depths(statements: list[Statement]) -> dict[Name, int]:
    """For each temporary table, how many others it takes to fill it."""
    depths = {one.target: 0 for one in statements}
    for _ in range(min(len(depths), 20)):
        for one in statements:
            below = [depths[name] + 1 for name in one.names if name in depths and name != one.target]
            depths[one.target] = min(max([depths[one.target], *below]), len(depths) - 1)
    return depths
