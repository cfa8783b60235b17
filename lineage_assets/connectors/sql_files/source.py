"""SQL files as the units of a scan, each read after the files that define what it uses."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, partial
from pathlib import Path

from lineage_assets.connectors.sql_files.outline import Name, may_be_same, outline
from lineage_assets.model.aliases import last_part
from lineage_assets.model.canonical import at_step, step_of
from lineage_assets.model.catalog import Catalog, MemoryCatalog, Table
from lineage_assets.model.dataset import Dataset, Job
from lineage_assets.model.errors import LineageError
from lineage_assets.model.lineage import Lineage
from lineage_assets.model.names import split_name
from lineage_assets.model.options import Setting
from lineage_assets.model.secrets import redact_code
from lineage_assets.model.source import Plan, Unit, digest_of
from lineage_assets.model.text import decode_text
from lineage_assets.sql import SqlContext, analyze, known_dialect, routines_in

MAX_BYTES = 10 * 2**20
_ROUTINE_WORDS = frozenset(("procedure", "proc", "function", "macro", "package"))


@dataclass(frozen=True, slots=True)
class SqlFiles:
    setting: Setting
    dialect: str | None = None
    namespace: str | None = None
    search_path: tuple[str, ...] = ()
    texts: Mapping[str, str] = field(default_factory=dict)
    """Files that are given as text, by name, beside those of the setting."""

    @property
    def name(self) -> str:
        return self.setting.name

    def plan(self, known: Catalog) -> Plan:
        if self.dialect and known_dialect(self.dialect) is None:
            raise LineageError(f"unknown dialect '{self.dialect}'")
        texts, units = dict(self.texts), []
        for path in self.setting.files:
            key = self.setting.key_of(path)
            try:
                texts[key] = _text_of(path)
            except ValueError as error:
                units.append(Unit(key, "", partial(_refuse, str(error)), file=self._file(key)))
        library = _Library(texts, self.dialect)
        units += [self._unit(key, sql, library, known) for key, sql in texts.items()]
        return Plan(units, warnings=self.setting.unlisted, partial=bool(self.setting.unlisted))

    def _whole(self, name: Name) -> Name:
        missing = self.search_path[: max(0, len(self.search_path) + 1 - len(name))]
        return (*(part.lower() for part in missing), *name)

    def _file(self, key: str) -> str:
        return _printable(Path(self.setting.shown_as, key).as_posix())

    def _unit(self, key: str, sql: str, library: "_Library", known: Catalog) -> Unit:
        routines, names = library.needs(key)
        outside = {
            table.ref: table
            for name in sorted(names)
            for table in known.tables_named(name[-1])
            if _is_meant(table, name, self.namespace) or _is_meant(table, self._whole(name), self.namespace)
        }
        file = self._file(key)
        # In a check, jobs are named from the root, so that two copies of a folder have the same jobs.
        job = key if self.setting.for_check else file
        task = _Task(
            self.dialect,
            self.namespace,
            job,
            file,
            tuple(outside.values()),
            routines,
            library.steps(key),
            self.search_path,
            self.setting.for_check,
        )
        after = library.definers(key, names)
        return Unit(key, digest_of(sql, task), partial(_read, sql, task), after, len(sql), file=file)


class _Library:
    """Which file defines each table and routine."""

    def __init__(self, texts: Mapping[str, str], dialect: str | None) -> None:
        self._outline = cache(outline)
        self._outlines = {key: self._outline(sql) for key, sql in texts.items()}
        self._order = {key: place for place, key in enumerate(sorted(texts, key=_natural))}
        self._definers: defaultdict[str, list[tuple[str, Name]]] = defaultdict(list)
        self._routines: defaultdict[str, list[tuple[str, str, str]]] = defaultdict(list)
        for key in self._order:
            for name in sorted(self._outlines[key].creates):
                self._definers[name[-1]].append((key, name))
            if self._outlines[key].words & _ROUTINE_WORDS:
                for dotted, code in routines_in(texts[key], dialect).items():
                    last = (split_name(dotted) or ("",))[-1].lower()
                    self._routines[last].append((key, dotted, code))
        for key in self._order:
            for name in sorted(self._outlines[key].alters):
                self._definers[name[-1]].append((key, name))

    def needs(self, key: str) -> tuple[dict[str, str], set[Name]]:
        """The routines of other files that it may reach, and the tables that it or they may use."""
        routines: dict[str, str] = {}
        names: set[Name] = set()
        waiting, seen = [self._outlines[key]], set[str]()
        while waiting:
            found = waiting.pop()
            names |= found.tables
            for word in sorted((self._routines.keys() & found.words) - seen):
                seen.add(word)
                for file, dotted, code in self._routines[word]:
                    if file != key:
                        routines[dotted] = code
                        waiting.append(self._outline(code))
        return routines, names

    def definers(self, key: str, names: set[Name]) -> tuple[str, ...]:
        """A file that defines a table itself builds only on the files that define it earlier."""
        found: dict[str, None] = {}
        for name in sorted(names):
            for file, defined in self._definers.get(name[-1], ()):
                if (file, defined) == (key, name):
                    break
                if file != key and may_be_same(name, defined):
                    found[file] = None
        return tuple(found)

    def steps(self, key: str) -> dict[str, int]:
        """For each table that earlier files define too, how many of them do."""
        own = self._outlines[key]
        steps = {}
        for name in sorted(own.creates | own.alters):
            earlier = self._definers[name[-1]][: self._definers[name[-1]].index((key, name))]
            if count := sum(may_be_same(name, defined) for _, defined in earlier):
                steps[name[-1]] = count
        return steps


@dataclass(frozen=True, slots=True)
class _Task:
    dialect: str | None
    namespace: str | None
    job: str
    file: str
    outside: tuple[Table, ...]
    routines: dict[str, str]
    steps: dict[str, int]
    search_path: tuple[str, ...]
    for_check: bool


def _read(sql: str, task: _Task, upstream: Sequence[Dataset]) -> Lineage:
    catalog = MemoryCatalog((*task.outside, *map(Table.of, sorted(upstream, key=step_of))))
    context = SqlContext(
        task.dialect,
        catalog,
        task.namespace,
        task.search_path,
        job=task.job,
        file=task.file,
        routines=task.routines,
    )
    lineage = analyze(sql, context)
    datasets = (at_step(found, task.steps.get(last_part(found.ref.name), 0)) for found in lineage.datasets)
    jobs = lineage.jobs
    if task.for_check:  # A DROP or a TRUNCATE leaves no trace in lineage, so a check compares the text too.
        script = ("script", redact_code(sql)), ("dialect", known_dialect(task.dialect or "") or "")
        jobs = (*jobs, Job(task.job, properties=script))
    return replace(lineage, datasets=tuple(datasets), jobs=jobs)


def _refuse(message: str, upstream: Sequence[Dataset]) -> Lineage:
    raise LineageError(message)


def _text_of(path: Path) -> str:
    try:
        if path.exists() and not path.is_file():
            raise ValueError("it is not a regular file")
        with path.open("rb") as file:
            if path.stat().st_size > MAX_BYTES:
                raise ValueError(
                    f"it is larger than {MAX_BYTES // 2**20} MB; split it, or leave out its data"
                )
            return decode_text(file.read())
    except OSError as error:
        raise ValueError(error.strerror) from None


def _is_meant(table: Table, name: Name, namespace: str | None) -> bool:
    """Another source's `sales.orders` is not what a bare `orders` means here: that would be a guess."""
    parts = tuple(part.lower() for part in table.parts)
    same_place = namespace is None or table.ref.namespace in (None, namespace)
    return same_place and (parts == name or (1 < len(name) < len(parts) and may_be_same(parts, name)))


def _natural(key: str) -> list[str | int]:
    """`V2` comes before `V10`."""
    return [int(part) if place % 2 else part for place, part in enumerate(re.split(r"(\d+)", key.lower()))]


def _printable(path: str) -> str:
    return path.encode(errors="backslashreplace").decode()
