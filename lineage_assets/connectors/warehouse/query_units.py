"""The units of a query history: one for each distinct script that still stands."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial

from lineage_assets.connectors.warehouse.history import MAX_QUERY_CHARACTERS, MAX_SHAPES, History
from lineage_assets.connectors.warehouse.sessions import MAX_STEPS, Script, Sessions
from lineage_assets.connectors.warehouse.standing import Kept, Standing
from lineage_assets.connectors.warehouse.statements import Name, Verb
from lineage_assets.connectors.warehouse.tables import Defaults, Lookup
from lineage_assets.model.aliases import last_part
from lineage_assets.model.catalog import MemoryCatalog, Table
from lineage_assets.model.dataset import Dataset, Job
from lineage_assets.model.definition import Basis, Definition, Gap, GapKind
from lineage_assets.model.echoes import QUERY_JOB
from lineage_assets.model.lineage import Lineage
from lineage_assets.model.names import DatasetRef
from lineage_assets.model.source import Unit, digest_of
from lineage_assets.sql import SqlContext, analyze, routines_in

_SERIAL = re.compile(r"\d{4,}")


@dataclass(frozen=True, slots=True)
class _Task:
    sql: str
    dialect: str
    namespace: str | None
    job: str
    place: str
    tables: tuple[Table, ...]
    routines: dict[str, str]
    search_path: tuple[str, ...]
    lost: tuple[str, ...]
    """Temporary tables whose making is not in the log."""
    cut: bool
    describes: bool
    """No catalog lists the table that it creates."""


class QueryUnits:
    def __init__(self, history: History, lookup: Lookup, defaults: Defaults, namespace: str | None) -> None:
        self._history, self._lookup, self._namespace = history, lookup, namespace
        self._sessions = Sessions(history, defaults)
        self._standing = Standing(lookup, history.ordered)
        self._standing.replay(self._sessions.scripts())

    @property
    def warnings(self) -> list[str]:
        found = []
        if self._history.left_out:
            found.append(
                f"{self._history.left_out:,} queries were not read: a source may have {MAX_SHAPES:,} shapes, "
                f"and a query {MAX_QUERY_CHARACTERS:,} characters. Read a shorter period."
            )
        if self._sessions.overflowed:
            found.append(f"a temporary table was not followed: over {MAX_STEPS} statements fill it")
        return found

    def routines(self) -> list[Kept]:
        """Those that the log creates, which from now on are known to its queries."""
        found = [Kept(script, place, ()) for script, place in self._standing.routines.values()]
        for one in found:
            self._lookup.add_routines(routines_in(one.script.last.text, self._history.dialect))
        return found

    def units(self, is_wanted: Callable[[Kept], bool], routines: Sequence[Kept] = ()) -> list[Unit]:
        found = [*filter(self._adds_something, self._standing.kept(is_wanted)), *routines]
        scripts: dict[str, tuple[Kept, str]] = {}
        for one in found:
            sql = _text(one.script)
            scripts.setdefault(
                digest_of(sql.split(), one.script.defaults, one.script.last.job)[:10], (one, sql)
            )
        creations = Counter(one.table for one, _ in scripts.values() if _creates(one.script))
        keys, creators = {}, defaultdict(list)
        for digest, (one, _) in sorted(scripts.items()):
            is_only = _creates(one.script) and creations[one.table] == 1
            parts = filter(None, (".".join(one.table), "" if is_only else digest))
            keys[digest] = QUERY_JOB + ":".join(parts)
            if is_only:
                creators[one.table[-1]].append((one.table, keys[digest]))
        return [self._unit(key, *scripts[digest], creators) for digest, key in keys.items()]

    def _adds_something(self, kept: Kept) -> bool:
        """A procedure that is known has its own lineage, and dbt's questions are its tests."""
        last = kept.script.last
        if last.verb is Verb.READ:
            is_call = any(self._lookup.has_routine(name) for name in last.names)
            return not last.job and (is_call or bool({("from",), ("table",)} & last.names))
        return not (last.verb is Verb.RUN and last.target and self._lookup.has_routine(last.target))

    def _unit(self, key: str, kept: Kept, sql: str, creators: Mapping[str, list[tuple[Name, str]]]) -> Unit:
        script = kept.script
        names = frozenset(n for step in script.steps for n in (*step.names, step.target) if n)
        needs = self._lookup.needs(names, script.defaults)
        after = {
            other
            for name in needs.names
            for table, other in creators.get(name[-1], ())
            if other != key and table in script.defaults.spellings(name)
        }
        task = _Task(
            sql,
            self._history.dialect,
            self._namespace,
            script.last.job or key,
            kept.place,
            needs.tables,
            needs.routines,
            needs.search_path,
            self._lost(script, names),
            any(step.cut for step in script.steps),
            not (kept.table and self._lookup.find(kept.table, Defaults())),
        )
        return Unit(key, digest_of(task), partial(_read, task), tuple(sorted(after)), len(sql))

    def _lost(self, script: Script, names: frozenset[Name]) -> tuple[str, ...]:
        made = {step.target for step in script.steps if step.temporary or step.verb is Verb.CREATE}
        unmade = (names & self._sessions.temporary_names) - made
        return tuple(
            name[-1]
            for name in sorted(unmade)
            if not self._lookup.find(name, script.defaults)
            and not any(map(_creates, self._standing.writers.get(script.defaults.spellings(name)[0], ())))
        )


def _creates(script: Script) -> bool:
    return script.last.verb in (Verb.CREATE, Verb.ALTER)


def _text(script: Script) -> str:
    """A temporary table often has a new serial number in each run, which makes no new script."""
    text = ";\n".join(step.text for step in script.steps)
    serials = {
        step.target[-1]: None for step in script.steps if step.temporary and _SERIAL.search(step.target[-1])
    }
    for number, name in enumerate(serials, 1):
        plain = _SERIAL.sub(f"_{number}", name)
        text = re.sub(rf"(?<![\w$]){re.escape(name)}(?![\w$])", plain.replace("\\", ""), text, flags=re.I)
    return text


def _read(task: _Task, upstream: Sequence[Dataset]) -> Lineage:
    catalog = MemoryCatalog((*map(Table.of, upstream), *task.tables))
    context = SqlContext(
        task.dialect, catalog, task.namespace, task.search_path, job=task.job, routines=task.routines
    )
    lineage = analyze(task.sql, context)
    definitions = [_finished(one, task) for one in lineage.definitions if _says_something(one, task)]
    jobs = lineage.jobs
    if task.job.startswith(QUERY_JOB) and any(one.job == task.job for one in definitions):
        jobs = (*jobs, Job(task.job, task.dialect or None, f"A query that was first seen in {task.place}."))
    return Lineage(tuple(definitions), lineage.datasets if task.describes else (), jobs)


def _says_something(definition: Definition, task: _Task) -> bool:
    if definition.dataset is None:
        return task.job.startswith(QUERY_JOB) and bool(definition.inputs or definition.gaps)
    return last_part(definition.dataset.name) not in task.lost


def _finished(definition: Definition, task: _Task) -> Definition:
    if lost := {ref for ref in definition.inputs if last_part(ref.name) in task.lost}:
        definition = _without(definition, lost)
    gaps = [
        replace(gap, message=f"{gap.message} The query is in {task.place}.")
        if gap.kind is GapKind.UNPARSED
        else gap
        for gap in definition.gaps
    ]
    if task.cut:
        message = f"{task.place} holds only the start of this query. Scan its SQL file too."
        gaps = [*(gap for gap in gaps if gap.kind is not GapKind.UNPARSED), Gap(GapKind.LIMIT, message)]
    # dbt's own account of its node is the better one: it has the literals.
    basis = definition.basis if task.job.startswith(QUERY_JOB) else Basis.OBSERVED
    return replace(definition, gaps=tuple(gaps), basis=basis)


def _without(definition: Definition, lost: set[DatasetRef]) -> Definition:
    names = ", ".join(sorted(last_part(ref.name) for ref in lost))
    message = (
        f"It reads the temporary table {names}, and the log does not tell what that held. "
        "Read a log that has the whole session."
    )
    gaps = [gap for gap in definition.gaps if not lost.intersection(gap.sources)]
    return replace(
        definition,
        edges=tuple(edge for edge in definition.edges if edge.source.dataset not in lost),
        reads=tuple(read for read in definition.reads if read.dataset not in lost),
        gaps=(*gaps, Gap(GapKind.UNKNOWN_SCHEMA, message)),
    )
