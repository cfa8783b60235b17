"""The lineage of the tasks of one DAG file."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from lineage_assets.connectors.airflow.assets import NAMESPACE
from lineage_assets.connectors.airflow.python_tasks import trace_body, trace_program
from lineage_assets.connectors.airflow.work import Statement, TableName, Transfer, Work
from lineage_assets.frames.ends.names import Database
from lineage_assets.frames.python.values import Place
from lineage_assets.model.aliases import is_table, same_table_name
from lineage_assets.model.catalog import MemoryCatalog, Table
from lineage_assets.model.dataset import Dataset, DatasetKind
from lineage_assets.model.definition import Basis, Definition, Edge, Gap, GapKind, Logic, Subtype
from lineage_assets.model.lineage import Lineage, combine
from lineage_assets.model.names import USUAL_SCHEMAS, ColumnRef, DatasetRef, split_name
from lineage_assets.model.variants import unite
from lineage_assets.sql import SqlContext, analyze, routines_in

_PART = r'(?:[\w$#]+(?:-\w+)*|"[^"\n]{1,255}"|`[^`\n]{1,1024}`|\[[^\]\[\n]{1,255}\])'
_NAME = re.compile(rf"{_PART}(?:\.{_PART})*")


def names_in(sql: str) -> set[tuple[str, ...]]:
    """Everything in it that could name a table, in lower case."""
    return {parts for text in set(_NAME.findall(sql.lower())) if (parts := split_name(text))}


def is_meant(table: Table, name: tuple[str, ...], database: Database) -> bool:
    """A bare `orders` is not taken for some `sales.orders`: that would be a guess."""
    path = database.search_path
    whole = (*(part.lower() for part in path[: max(0, len(path) + 1 - len(name))]), *name)
    parts = tuple(part.lower() for part in table.parts)
    if "" in whole:  # A database, whose default schema the dialect decides.
        fits = parts[:1] == whole[:1] and parts[1:] in (("public", name[-1]), ("dbo", name[-1]))
    else:
        fits = parts == whole or (len(whole) > 1 and parts[-len(whole) :] == whole)
    return fits and (database.namespace is None or table.ref.namespace in (None, database.namespace))


def trace_file(works: Sequence[Work], outside: Sequence[Table], upstream: Sequence[Dataset]) -> Lineage:
    """The tasks come in the order in which they run, so each knows the tables that earlier ones create."""
    tracer = _Tracer([*outside, *(Table.of(dataset) for dataset in upstream if is_table(dataset.ref))])
    return combine([tracer.trace(work) for work in works])


class _Tracer:
    def __init__(self, tables: Iterable[Table]) -> None:
        self._tables: defaultdict[str, dict[DatasetRef, Table]] = defaultdict(dict)
        self._routines: defaultdict[Database, dict[str, str]] = defaultdict(dict)
        for table in tables:
            self._learn(table)

    def trace(self, work: Work) -> Lineage:
        scripts = defaultdict(list)
        for statement in work.statements:
            scripts[statement.database].append(statement)
        parts = [self._script(statements, work.job.name) for statements in scripts.values()]
        if work.body and work.body.program:
            parts = self._with_program(parts, trace_program(work.body.program, work.job.name, self))
        found = combine([*parts, *(self._transfer(transfer, work) for transfer in work.transfers)])
        definitions = [*found.definitions, *self._declared(work, found.definitions)]
        definitions += (
            Definition(None, work.job.name, gaps=(gap,), file=file, line=gap.line) for gap, file in work.gaps
        )
        by_target = defaultdict(list)
        for number, definition in enumerate(definitions):
            by_target[(definition.dataset, definition.job) if definition.dataset else number].append(
                definition
            )
        united = [group[0] if len(group) == 1 else unite(group) for group in by_target.values()]
        named = dict.fromkeys(ref for each in united for ref in (each.dataset, *each.inputs) if ref)
        told = {dataset.ref for dataset in found.datasets}
        kinds = [Dataset(ref, kind) for ref in named if ref not in told and (kind := _kind_of(ref))]
        return Lineage(
            tuple(united), (*found.datasets, *kinds), (*[work.job] * bool(work.job.system), *found.jobs)
        )

    def tables_named(self, name: str) -> Sequence[Table]:
        return list(self._tables.get(name, {}).values())

    def _with_program(self, parts: Sequence[Lineage], program: Lineage) -> list[Lineage]:
        """It has read the hooks' SQL too, and knows where the rows of each query went."""
        for dataset in program.datasets:
            self._learn(Table.of(dataset))
        written = {None, *(each.dataset for each in program.definitions)}
        rest = (tuple(d for d in part.definitions if d.dataset not in written) for part in parts)
        return [*(replace(part, definitions=kept) for part, kept in zip(parts, rest, strict=True)), program]

    def _learn(self, table: Table) -> None:
        if table.parts and (table.columns or table.ref not in self._tables[table.parts[-1].lower()]):
            self._tables[table.parts[-1].lower()][table.ref] = table

    def _meant(self, name: tuple[str, ...], database: Database) -> list[Table]:
        return [table for table in self._tables.get(name[-1], {}).values() if is_meant(table, name, database)]

    def _script(self, statements: Sequence[Statement], job: str, target: DatasetRef | None = None) -> Lineage:
        """One session, so that a temporary table is traced from one statement to the next."""
        database = statements[0].database
        sql = ("\nGO\n" if database.dialect == "tsql" else "\n;\n").join(each.sql for each in statements)
        places = [place for each in statements for place in (*each.places, each.places[-1])]
        routines = self._routines[database]
        names = sorted(names_in(" ".join([sql, *routines.values()])))
        catalog = MemoryCatalog(table for name in names for table in self._meant(name, database))
        context = SqlContext(database.dialect, catalog, database.namespace, database.search_path, target)
        found = analyze(sql, replace(context, job=job, routines=dict(routines)))
        routines.update(routines_in(sql, database.dialect))
        for dataset in found.datasets if target is None else ():
            self._learn(Table.of(dataset))
        return replace(found, definitions=tuple(_placed(each, places) for each in found.definitions))

    def _table(self, table: TableName | DatasetRef) -> Table:
        if isinstance(table, DatasetRef):
            return Table((), table)
        database, parts = table.database, split_name(table.name) or (table.name,)
        found = self._meant(tuple(map(str.lower, parts)), database)
        if len(found) == 1:
            return found[0]
        path = database.search_path
        missing = [
            part or USUAL_SCHEMAS.get(database.dialect or "")
            for part in path[: max(0, len(path) + 1 - len(parts))]
        ]
        return Table(parts, DatasetRef(".".join(filter(None, (*missing, *parts))), database.namespace))

    def _transfer(self, transfer: Transfer, work: Work) -> Lineage:
        job, source, (file, line) = work.job.name, transfer.source, work.place
        target = transfer.target and self._table(transfer.target)
        if isinstance(source, Statement):
            # Under a name of its own, since the source may have a table of the target's name.
            result = DatasetRef("transferred rows") if target else None
            found = self._script([source], job, result)
            definitions = [
                _landed(d, transfer, target) if target and d.dataset == result else d
                for d in found.definitions
            ]
            return Lineage(tuple(definitions))
        sources = (source,) if source else ()
        edges = tuple(Edge(ColumnRef(ref), None, Subtype.TRANSFORMATION, line=line) for ref in sources)
        message = "Which field fills which column is not known. Send OpenLineage events, or add a mapping."
        gap = Gap(GapKind.UNKNOWN_SCHEMA, message, line=line, sources=sources)
        if target is None and source is None:
            return Lineage()
        return Lineage(
            (Definition(target.ref if target else None, job, edges=edges, gaps=(gap,), file=file, line=line),)
        )

    def _declared(self, work: Work, traced: Sequence[Definition]) -> Iterator[Definition]:
        """What inlets and outlets add to what the SQL shows."""
        job, (file, line) = work.job.name, work.place
        written = [each.dataset for each in traced if each.dataset]
        read = list(dict.fromkeys(ref for each in traced for ref in each.inputs))
        inlets, outlets = (
            [
                ref
                for ref in dict.fromkeys(self._table(t).ref for t in given)
                if not any(_same(ref, r) for r in seen)
            ]
            for given, seen in ((work.inlets, read), (work.outlets, written))
        )
        yield from (Definition(ref, job, file=file, line=line) for ref in dict.fromkeys(work.models))
        inlets = [ref for ref in inlets if ref not in work.models]
        if work.body:
            if outlets or inlets or not work.body.program:
                missed = outlets or (written if work.body.program else [])
                yield from trace_body(work.body, job, [*inlets, *read], missed)
            return
        sources = [*written, *work.models] or [*inlets, *read]
        edges = tuple(Edge(ColumnRef(ref), None, Subtype.TRANSFORMATION, line=line) for ref in sources)
        yield from (
            Definition(ref, job, edges=edges, basis=Basis.DECLARED, file=file, line=line) for ref in outlets
        )
        if inlets:
            yield Definition(None, job, reads=tuple(map(ColumnRef, inlets)), file=file, line=line)


def _landed(query: Definition, transfer: Transfer, target: Table) -> Definition:
    """A query's result as it lands in a file or a table. Its code alone no longer resolves to it."""
    query = replace(query, dataset=target.ref)
    if isinstance(transfer.target, DatasetRef):
        return query
    query = replace(query, creates=False, dialect=None)
    if not transfer.by_position:
        return query
    real = transfer.columns or tuple(target.columns or ())
    if len(real) < len(query.columns) or any(gap.column is None for gap in query.gaps):
        message = (
            f"Rows go into {target.ref.name} by position, and not all columns are known. Scan both databases."
        )
        gap = Gap(GapKind.UNKNOWN_SCHEMA, message, line=query.line, sources=query.inputs)
        edges = tuple(replace(edge, inferred=edge.column is not None) for edge in query.edges)
        return replace(query, edges=edges, gaps=(*query.gaps, gap))
    names = dict(zip((column.name for column in query.columns), real, strict=False))
    return replace(
        query,
        columns=tuple(replace(column, name=names[column.name]) for column in query.columns),
        edges=tuple(replace(edge, column=edge.column and names[edge.column]) for edge in query.edges),
        gaps=tuple(replace(gap, column=gap.column and names.get(gap.column)) for gap in query.gaps),
    )


def _placed(definition: Definition, places: Sequence[Place]) -> Definition:
    """Under the lines on which the SQL was written, rather than those of the filled template."""
    file, first = places[min(definition.line or 1, len(places)) - 1]

    def line(number: int | None) -> int | None:
        place = places[min(number, len(places)) - 1] if number else None
        return place.line if place and place.file == file else None

    def logic(old: Logic) -> Logic:
        return replace(old, steps=tuple(replace(step, line=line(step.line)) for step in old.steps))

    return replace(
        definition,
        columns=tuple(replace(c, line=line(c.line), logic=logic(c.logic)) for c in definition.columns),
        edges=tuple(replace(edge, line=line(edge.line)) for edge in definition.edges),
        gaps=tuple(replace(gap, line=line(gap.line)) for gap in definition.gaps),
        rows=logic(definition.rows),
        file=file,
        line=first,
    )


def _same(declared: DatasetRef, seen: DatasetRef) -> bool:
    placed_alike = declared.namespace in (seen.namespace, NAMESPACE) or seen.namespace is None
    return placed_alike and same_table_name(declared.name, seen.name)


def _kind_of(ref: DatasetRef) -> DatasetKind | None:
    namespace = ref.namespace or ""
    if namespace in (NAMESPACE, "dbt"):
        return DatasetKind.ASSET if namespace == NAMESPACE else None
    return None if is_table(ref) else DatasetKind.TOPIC if namespace.startswith("kafka") else DatasetKind.FILE
