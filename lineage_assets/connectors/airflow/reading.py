"""What a reader of a task's arguments needs: its templates, its connections, and where to note results."""

import json
import posixpath
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property

from lineage_assets.connectors.airflow.connections import Connections
from lineage_assets.connectors.airflow.dags import Task
from lineage_assets.connectors.airflow.declarations import Declarations
from lineage_assets.connectors.airflow.options import AirflowOptions
from lineage_assets.connectors.airflow.templates import Filled, Templates
from lineage_assets.connectors.airflow.work import Statement, Work
from lineage_assets.connectors.project import Files
from lineage_assets.frames.ends.names import Database
from lineage_assets.frames.python.project import MOUNT
from lineage_assets.frames.python.values import (
    HOLE,
    Place,
    Value,
    as_text,
    has_hole,
    listed,
    options_of,
    readable,
)
from lineage_assets.model.definition import Gap, GapKind
from lineage_assets.model.secrets import redact

_SQL_FILES = (".sql", ".hql", ".sql.j2", ".sql.jinja")


@dataclass
class Reading:
    task: Task
    work: Work
    files: Files
    options: AirflowOptions
    connections: Connections
    world: Declarations

    def gap(self, kind: GapKind, message: str, place: Place | None = None) -> None:
        file, line = place or self.task.place
        gap = Gap(kind, redact(readable(message)), line=line), self.files.shown(file)
        if gap not in self.work.gaps:
            self.work.gaps.append(gap)

    def shown(self, place: Place) -> Place:
        return place._replace(file=self.files.shown(place.file))

    def filled(self, value: Value, endings: tuple[str, ...] = (), place: Place | None = None) -> Filled:
        filled = self._templates.fill(value, place or self.task.place, endings)
        for kind, message, at in filled.problems:
            self.gap(kind, message, at)
        return filled

    def name(self, value: Value) -> str | None:
        """A name or a path, unless part of it is known only when the task runs."""
        text = "" if value is None else self.filled(value).text.strip()
        return text if text and not has_hole(text) else None

    def statements(self, sql: Value, database: Database, place: Place | None = None) -> Iterator[Statement]:
        """From a text, a file's name, a list of these, or any of several."""
        for text in (t for option in options_of(sql) for item in listed(option) for t in options_of(item)):
            filled = self.filled(text, _SQL_FILES, place)
            if HOLE.sub("", filled.text).strip():
                yield Statement(database, readable(filled.text), tuple(map(self.shown, filled.places)))
            elif has_hole(filled.text):
                message = (
                    f"Its SQL, {filled.text.strip()}, is known only when it runs. Send OpenLineage events."
                )
                self.gap(GapKind.DYNAMIC_SQL, message, place)

    def instances(self) -> Iterator["Reading"]:
        """One for each set of arguments that `expand` gives the task."""
        for more in self.task.mapped:
            yield replace(self, task=replace(self.task, kwargs=self.task.kwargs | more))

    @cached_property
    def _templates(self) -> Templates:
        dag = self.task.dag
        assert dag
        folders = [posixpath.join(MOUNT, posixpath.dirname(file)) for file in (dag.home, dag.place.file)]
        folders += map(as_text, listed(dag.kwargs.get("template_searchpath")))
        variables = dict(self.options.variables)
        parsed = {}
        for key, text in variables.items():
            with suppress(ValueError):
                parsed[key] = json.loads(text)
        macros = dag.kwargs.get("user_defined_macros")
        names = {
            **(macros if isinstance(macros, dict) else {}),
            "params": self.task.get("params"),
            "var": {"value": variables, "json": parsed},
            "dag": {"dag_id": dag.id},
            "task": {"task_id": self.task.id},
        }
        return Templates(self.files, self.world.budget, folders, names)
