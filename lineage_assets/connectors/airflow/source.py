"""DAG files as the units of a scan."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from fnmatch import fnmatchcase
from functools import partial
from graphlib import CycleError, TopologicalSorter

from lineage_assets.connectors.airflow.api import attempts
from lineage_assets.connectors.airflow.connections import Connections
from lineage_assets.connectors.airflow.dags import Task
from lineage_assets.connectors.airflow.declarations import Declarations
from lineage_assets.connectors.airflow.jobs import Jobs
from lineage_assets.connectors.airflow.operators import read_task
from lineage_assets.connectors.airflow.options import AirflowOptions
from lineage_assets.connectors.airflow.reading import Reading
from lineage_assets.connectors.airflow.tracing import is_meant, names_in, trace_file
from lineage_assets.connectors.airflow.work import Statement, TableName, Work
from lineage_assets.connectors.project import Files
from lineage_assets.frames.ends.names import Database
from lineage_assets.frames.python.trees import Trees
from lineage_assets.frames.python.values import Place
from lineage_assets.model.catalog import Catalog, Table
from lineage_assets.model.dataset import Dataset, Job, Outcome, Run
from lineage_assets.model.definition import Gap, GapKind
from lineage_assets.model.errors import LineageError
from lineage_assets.model.lineage import Lineage
from lineage_assets.model.names import DBT_NAMESPACE, DatasetRef
from lineage_assets.model.options import Setting
from lineage_assets.model.source import Plan, Unit, digest_of
from lineage_assets.sql import known_dialect

_CREATES = re.compile(
    r"\bcreate\s+(?:\w+\s+){0,4}?(?:table|view)\s+(?:if\s+not\s+exists\s+)?([^\s(;]+)", re.IGNORECASE
)


@dataclass(frozen=True, slots=True)
class _File:
    key: str
    place: str
    works: list[Work]

    def texts(self) -> Iterator[tuple[str, Database]]:
        for work in self.works:
            ends = (end for transfer in work.transfers for end in (transfer.source, transfer.target))
            for each in (*work.statements, *ends, *work.outlets):
                if isinstance(each, Statement | TableName):
                    yield each.sql if isinstance(each, Statement) else each.name, each.database


class AirflowSource:
    def __init__(self, options: AirflowOptions, setting: Setting) -> None:
        self._options, self._setting = options, setting

    @property
    def name(self) -> str:
        return self._setting.name

    def plan(self, known: Catalog) -> Plan:
        options, setting = self._options, self._setting
        for dialect in (options.dialect, *(each.dialect for each in options.connections.values())):
            if known_dialect(dialect) is None:
                raise LineageError(f"unknown dialect '{dialect}'")
        connections = Connections(options)
        read, units = self._read(Files(setting), connections)
        creators = defaultdict(set)
        for file in read:
            for name in names_in(" ".join(name for sql, _ in file.texts() for name in _CREATES.findall(sql))):
                creators[name[-1]].add(file.key)
        traced = [_unit(file, known, creators) for file in read]
        runs, warnings = _runs(options, traced) if options.url and not setting.for_check else ([], [])
        if connections.unlisted:
            names = ", ".join(sorted(connections.unlisted))
            warnings.append(
                f"list these Airflow connections under `connections`, to place their tables: {names}"
            )
        return Plan(
            [*units, *traced], runs, warnings=[*setting.unlisted, *warnings], partial=bool(setting.unlisted)
        )

    def _read(self, files: Files, connections: Connections) -> tuple[list[_File], list[Unit]]:
        """The files that declare something, and a failing unit for each that cannot be read."""
        trees, worlds, failed = Trees(files), {}, []

        def fail(key: str, name: str, error: Exception) -> None:
            why = (
                str(error)
                if isinstance(error, LineageError)
                else f"it could not be followed ({type(error).__name__})"
            )
            failed.append(Unit(key, "", partial(_refuse, why), file=files.shown(name)))

        for path in self._setting.files:
            key, name = self._setting.key_of(path), files.name_of(path)
            try:
                if (
                    path.suffix.lower() == ".py"
                    and not _is_ignored(files, name)
                    and "dag" in files.text(name).lower()
                ):
                    world = Declarations(trees, self._options.variables, name)
                    world.machine.modules.load(name)
                    worlds[key, name] = world
            except Exception as error:  # One file, however odd, must not stop the others.
                fail(key, name, error)
        jobs, read = Jobs([dag for world in worlds.values() for dag in world.dags]), []
        for (key, name), world in worlds.items():
            try:
                if works := list(self._works(world, name, files, connections, jobs)):
                    read.append(_File(key, files.shown(name), works))
            except Exception as error:
                fail(key, name, error)
        return read, failed

    def _works(
        self, world: Declarations, name: str, files: Files, connections: Connections, jobs: Jobs
    ) -> Iterator[Work]:
        for task in _in_order([task for dag in world.dags for task in dag.tasks]):
            work = Work(jobs.job(task), Place(files.shown(task.place.file), task.place.line))
            reading = Reading(task, work, files, self._options, connections, world)
            read_task(reading)
            if not task.is_named:
                reading.gap(
                    GapKind.OPAQUE_CODE,
                    f"The tasks named {task.job} are known only when Airflow reads the file.",
                )
            if work.models:
                runs = ("runs", ",".join(dict.fromkeys(ref.name for ref in work.models)))
                work.job = replace(work.job, properties=(*work.job.properties, runs))
            yield work
        if world.problems and (world.dags or "airflow" in files.text(name).lower()):
            found = dict.fromkeys(world.problems)
            gaps = [
                (Gap(GapKind.OPAQUE_CODE, text, line=at.line), files.shown(at.file)) for text, at in found
            ]
            yield Work(Job(posixpath.relpath(name, files.folder)), Place(files.shown(name), 1), gaps=gaps)


def _unit(file: _File, known: Catalog, creators: dict[str, set[str]]) -> Unit:
    outside: dict[DatasetRef, Table] = {}
    after: set[str] = set()
    texts = list(file.texts())
    for sql, database in texts:
        for name in sorted(names_in(sql)):
            outside.update({t.ref: t for t in known.tables_named(name[-1]) if is_meant(t, name, database)})
            after |= creators.get(name[-1], set())
    for program in (work.body.program for work in file.works if work.body and work.body.program):
        for last in program.files.tables:
            outside.update({table.ref: table for table in known.tables_named(last)})
            after |= creators.get(last, set())
    tables, size = tuple(outside.values()), sum(len(sql) for sql, _ in texts)
    read = partial(trace_file, file.works, tables)
    return Unit(
        file.key,
        digest_of(file.works, tables),
        read,
        tuple(sorted(after - {file.key})),
        size,
        file=file.place,
    )


def _runs(options: AirflowOptions, units: Sequence[Unit]) -> tuple[list[Run], list[str]]:
    """A run belongs to a dataset, so the tasks are traced to learn what each writes."""
    found = attempts(options)
    outputs: dict[str | None, list[DatasetRef]] = {}
    groups = []
    for lineage in (unit.read(()) for unit in units if found):
        outputs.update({job.name: [] for job in lineage.jobs})
        groups += [
            job.name.removesuffix("dbt")
            for job in lineage.jobs
            if ("operator", "DbtTaskGroup") in job.properties
        ]
        for each in lineage.definitions:
            if (
                each.dataset and each.dataset.namespace != DBT_NAMESPACE
            ):  # dbt's results say which model failed.
                outputs.setdefault(each.job, []).append(each.dataset)
    runs = [
        Run(
            attempt.run_id,
            ref,
            attempt.job,
            attempt.outcome,
            attempt.at,
            "The task failed. Its log is in Airflow." if attempt.outcome is Outcome.FAILURE else None,
            str(attempt.index) if attempt.index >= 0 else None,
        )
        for attempt in found
        for ref in outputs.get(attempt.job, ())
    ]
    unseen = sorted(
        job
        for job in {attempt.job for attempt in found} - outputs.keys()
        if not job.startswith(tuple(groups))
    )
    shown = ", ".join(unseen[:5]) + (f" and {len(unseen) - 5} more" if len(unseen) > 5 else "")
    return runs, [f"Airflow ran tasks that were not found in the DAG files: {shown}"] if unseen else []


def _in_order(tasks: list[Task]) -> list[Task]:
    own = set(tasks)
    try:
        return [
            task
            for task in TopologicalSorter({task: task.upstream for task in tasks}).static_order()
            if task in own
        ]
    except CycleError:
        return tasks


def _is_ignored(files: Files, name: str) -> bool:
    """A pattern is a regular expression for Airflow 2, and a glob for Airflow 3."""
    folder = name
    while folder not in ("", files.folder):
        folder = posixpath.dirname(folder)
        listing, inside = posixpath.join(folder, ".airflowignore"), posixpath.relpath(name, folder or ".")
        lines = files.text(listing).splitlines() if files.exists(listing) else []
        patterns = list(filter(None, (line.partition("#")[0].strip() for line in lines)))
        if any(_globs(inside, pattern[1:]) for pattern in patterns if pattern.startswith("!")):
            return False
        for pattern in patterns:
            with suppress(re.error):
                # A plain word counts as a glob, which hides less: too few tasks is the worse fault.
                if _globs(inside, pattern) or (
                    re.search(r"\.[*+]|[\\^$|]", pattern) and re.search(pattern, inside)
                ):
                    return True
    return False


def _globs(name: str, pattern: str) -> bool:
    pattern = pattern.strip("/").replace("**/", "")
    return any(fnmatchcase(name, f"{start}{pattern}{end}") for start in ("", "*/") for end in ("", "/*"))


def _refuse(message: str, upstream: Sequence[Dataset]) -> Lineage:
    raise LineageError(message)
