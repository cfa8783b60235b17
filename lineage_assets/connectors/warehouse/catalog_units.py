"""The units of a catalog: one for each table's description, each view's SQL and each routine."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial

from lineage_assets.connectors.warehouse.inventory import Inventory, Part, Relation, Routine
from lineage_assets.connectors.warehouse.statements import names_in
from lineage_assets.connectors.warehouse.systems.base import System
from lineage_assets.connectors.warehouse.tables import Defaults, Lookup
from lineage_assets.connectors.warehouse.views import view_sql
from lineage_assets.model.catalog import Catalog, MemoryCatalog, Table
from lineage_assets.model.dataset import Dataset, DatasetKind, Job
from lineage_assets.model.definition import Definition, Gap, GapKind
from lineage_assets.model.echoes import VIEW_JOB
from lineage_assets.model.lineage import Lineage
from lineage_assets.model.names import DatasetRef
from lineage_assets.model.secrets import redact
from lineage_assets.model.source import Unit, digest_of
from lineage_assets.sql import SqlContext, analyze


@dataclass(frozen=True, slots=True)
class _Task:
    sql: str
    dialect: str
    namespace: str | None
    job: Job
    tables: tuple[Table, ...]
    routines: dict[str, str]
    search_path: tuple[str, ...]
    view: Table | None = None


class CatalogUnits:
    """Code that the user may not see is a gap, and its last good lineage is noted as unlisted."""

    def __init__(self, system: System, found: Inventory, known: Catalog, namespace: str | None) -> None:
        self._system, self._found, self._namespace = system, found, namespace
        self._groups: defaultdict[str, list[Routine]] = defaultdict(list)
        for routine in found.routines:
            self._groups[".".join(filter(None, (routine.schema, routine.on, routine.name)))].append(routine)
        callable_ = {name: _code(group) for name, group in self._groups.items() if not group[0].on}
        self.lookup = Lookup(map(self._table, found.relations), known, namespace, callable_)

    def units(self, schemas: set[str]) -> Iterator[Unit]:
        for relation in self._found.relations:
            if relation.schema in schemas:
                dataset = self._dataset(relation)
                yield _fixed(f"{Part.TABLES}{dataset.ref.name}", Lineage(datasets=(dataset,)))
                if (relation.schema, relation.name) in self._found.views:
                    yield self._view(relation)
        for name, group in self._groups.items():
            if group[0].schema in schemas and not all(routine.only_called for routine in group):
                yield self._routine(name, group)

    def _table(self, relation: Relation) -> Table:
        parts = tuple(filter(None, (self._found.database, relation.schema, relation.name)))
        columns = {field.name: field.type for field in relation.fields}
        return Table(parts, DatasetRef(".".join(parts), self._namespace), columns or None)

    def _dataset(self, relation: Relation) -> Dataset:
        return Dataset(
            self._table(relation).ref,
            DatasetKind.VIEW if relation.is_view else DatasetKind.TABLE,
            tuple(replace(f, description=f.description and redact(f.description)) for f in relation.fields),
            complete=bool(relation.fields),
            system=self._system.dialect or None,
            description=relation.description and redact(relation.description),
        )

    def _view(self, relation: Relation) -> Unit:
        table, text = self._table(relation), self._found.views[relation.schema, relation.name]
        job = Job(VIEW_JOB + table.ref.name, self._system.dialect or None)
        key = f"{Part.VIEWS}{table.ref.name}"
        if not text:
            return self._hidden(key, table.ref.name, Definition(table.ref, job.name, creates=True))
        sql = view_sql(text, table.parts, self._system.dialect)
        return self._unit(key, sql, job, self._schemas(relation.schema), table)

    def _routine(self, name: str, group: Sequence[Routine]) -> Unit:
        first, key = group[0], f"{Part.ROUTINES}{name}"
        if not all(routine.code for routine in group):
            return self._hidden(key, name, Definition(None, name))
        description = first.description and redact(first.description)
        job = Job(name, self._system.dialect or None, description or None, schedule=first.schedule)
        return self._unit(key, _code(group), job, first.schemas or self._schemas(first.schema))

    def _schemas(self, own: str) -> tuple[str, ...]:
        return tuple(dict.fromkeys((own,) * self._system.views_use_own_schema + self._found.schemas))

    def _unit(
        self, key: str, sql: str, job: Job, schemas: tuple[str, ...], view: Table | None = None
    ) -> Unit:
        needs = self.lookup.needs(names_in(sql), Defaults(self._found.database, schemas))
        tables = (*needs.tables, *filter(None, [view]))
        task = _Task(
            sql, self._system.dialect, self._namespace, job, tables, needs.routines, needs.search_path, view
        )
        return Unit(f"{key}:sql", digest_of(task), partial(_read, task), size=len(sql))

    def _hidden(self, key: str, name: str, definition: Definition) -> Unit:
        message = f"The SQL of {name} is hidden. {self._system.to_see_code}"
        self._found.unlisted.append(f"{key}:sql")
        self._found.warnings.append(message)
        return _fixed(
            f"{key}:hidden", Lineage((replace(definition, gaps=(Gap(GapKind.OPAQUE_CODE, message),)),))
        )


def _code(overloads: Sequence[Routine]) -> str:
    return ";\n".join(routine.code.strip().rstrip(";") for routine in overloads if routine.code)


def _fixed(key: str, lineage: Lineage) -> Unit:
    return Unit(key, digest_of(lineage), partial(_given, lineage))


def _given(lineage: Lineage, upstream: Sequence[Dataset]) -> Lineage:
    return lineage


def _read(task: _Task, upstream: Sequence[Dataset]) -> Lineage:
    """The catalog's word on a table's columns is the last, so the engine's datasets are left out."""
    view = task.view
    context = SqlContext(
        task.dialect,
        MemoryCatalog(task.tables),
        task.namespace,
        task.search_path,
        target=view.ref if view else None,
        target_columns=list(view.columns or ()) if view else None,
        job=task.job.name,
        routines=task.routines,
    )
    lineage = analyze(task.sql, context)
    definitions = tuple(one for one in lineage.definitions if one.dataset or one.inputs or one.gaps)
    names = dict.fromkeys(one.job for one in definitions if one.job)
    return Lineage(definitions, jobs=tuple(replace(task.job, name=name) for name in names))
