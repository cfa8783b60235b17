"""All that one run of the interpreter reads from the world and writes to it."""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass

from lineage_assets.frames.ends.catalogs import Learning, Within
from lineage_assets.frames.ends.names import HOLE, Database, Home, kind_of
from lineage_assets.model.catalog import Catalog, MemoryCatalog, Table
from lineage_assets.model.dataset import Dataset, DatasetKind, Field
from lineage_assets.model.definition import Gap, GapKind
from lineage_assets.model.names import CaseRule, ColumnRef, DatasetRef, split_name
from lineage_assets.sql.dialects import rules_for
from lineage_assets.sql.flow.relation import Relation, row_step
from lineage_assets.sql.flow.trace import COPY, FILTER, derive, unknown
from lineage_assets.sql.limits import Budget
from lineage_assets.sql.memory import Notes, Temporary
from lineage_assets.sql.query.reading import opaque
from lineage_assets.sql.request import SqlContext
from lineage_assets.sql.script.run import run_script
from lineage_assets.sql.statements.changes import change
from lineage_assets.sql.statements.session import Frame, Session
from lineage_assets.sql.tables import Name, Permanent

_CREATES = re.compile(
    r"\b(create\s+(?:or\s+replace\s+)?)((?:table|view)\s+(?:if\s+not\s+exists\s+)?[\w\"]++(?!\.))", re.I
)
_ONLY_WHEN_RUN = "is only known when the code runs. Write it out, or declare the lineage."
_ANY, _HERE = Database(), Home()


@dataclass(frozen=True, slots=True)
class Write:
    dataset: DatasetRef | None
    """None where it is not known what is written to."""
    relation: Relation
    line: int
    creates: bool = True
    gaps: frozenset[Gap] = frozenset()
    """Reported for the dataset, even if no column leads to them."""


class Ledger:
    def __init__(
        self,
        catalog: Catalog | None = None,
        default: Database = _ANY,
        home: Home = _HERE,
        expected: Collection[DatasetRef] = (),
    ) -> None:
        """`expected` are tables that the code is known to use, which their last name alone may mean."""
        self.catalog = Learning(catalog or MemoryCatalog(), expected)
        self.default, self._home = default, home
        self.budget = Budget()
        self.reads: set[ColumnRef] = set()
        self.gaps: set[Gap] = set()
        """Those that need not reach any column."""
        self.writes: list[Write] = []
        self.inputs: dict[DatasetRef, None] = {}
        """What was read, in order."""
        self._copies: dict[DatasetRef, Relation] = {}
        """What downloaded and temporary files hold. They are traced through, and never named."""
        self._tables: dict[DatasetRef, Permanent] = {}
        self._sessions: dict[Database, Session] = {}
        self._views: dict[Database, dict[tuple[str, ...], Temporary]] = {}
        self._created: dict[DatasetRef, Dataset] = {}

    def table(self, name: str | None, database: Database = _ANY) -> DatasetRef | None:
        """None if the table's own name is not known."""
        parts = split_name(name or "")
        if not parts or not HOLE.sub("", parts[-1]):
            return None
        session = self._session(database)
        self.catalog.text = name or ""
        quoted = [f'"{part}"' in (name or "") for part in parts]
        case = session.rules.case
        table = session.tables.find([Name(p, case.stored(p, q)) for p, q in zip(parts, quoted, strict=True)])
        self._tables[table.ref] = table
        return table.ref

    def read(
        self, ref: DatasetRef | None, line: int | None, columns: Sequence[str] | None = None
    ) -> Relation:
        """`columns` are all that it has, where the caller knows them."""
        if ref is None:
            gap = Gap(GapKind.OPAQUE_CODE, f"What is read here {_ONLY_WHEN_RUN}", line=line)
            self.gaps.add(gap)
            return opaque(gap, "unknown input")
        ref = self._local(ref)
        if ref in self._copies:
            return self._copies[ref]
        self.inputs[ref] = None
        table = self._permanent(ref)
        if columns:
            table.learn({name: table.columns.get(name) for name in columns}, complete=True)
        relation = table.relation(line, CaseRule.EXACT)
        if doubt := _partly_named(ref, line):
            return relation.shaped([row_step(FILTER, "which", [unknown(doubt, "name")])])
        return relation

    def write(self, ref: DatasetRef | None, relation: Relation, line: int, creates: bool = True) -> None:
        if ref is None:
            sources = tuple(sorted(relation.tables, key=lambda table: table.sort_key))
            gap = Gap(GapKind.OPAQUE_CODE, f"What is written to here {_ONLY_WHEN_RUN}", None, line, sources)
            self.writes.append(Write(None, relation, line, creates, frozenset([gap])))
            return
        ref = self._local(ref)
        if ref.name.startswith("{tempfile}"):
            self._copies[ref] = relation
            return
        self._copies.pop(ref, None)
        doubt = _partly_named(ref, line)
        self.writes.append(Write(ref, relation, line, creates, frozenset([doubt] if doubt else [])))
        if creates:
            columns = {output.name: output.trace.type for output in relation.outputs}
            self._learn(ref, columns, bool(columns) and not relation.unlisted, DatasetKind.TABLE)

    def sql(
        self,
        text: str | None,
        database: Database,
        line: int | None,
        views: Mapping[str, Relation] | None = None,
        text_line: int | None = None,
    ) -> Relation | None:
        """The rows of its last query. `text_line` is where the text starts, if it is in the file."""
        if text is None or not HOLE.sub("", text).strip():
            gap = Gap(GapKind.DYNAMIC_SQL, f"This SQL {_ONLY_WHEN_RUN}", line=line)
            self.gaps.add(gap)
            return opaque(gap, "unknown sql")
        session = self._session(database)
        self._show(views or {}, database, session)
        text = self.catalog.text = self._home.relative(text)
        if database.in_memory:  # Its tables end with the process, so they are traced through.
            text = _CREATES.sub(r"\1temp \2", text)
        session.frame, session.writes = Frame(None, call_line=None if text_line else line), []
        self.budget.spend(len(text))
        run_script(text, SqlContext(first_line=text_line or line or 1), session)
        return self._take(session)

    def forget(self) -> None:
        for held in (self.writes, self.reads, self.gaps, self.inputs, self._created):
            held.clear()

    def knows(self, ref: DatasetRef) -> bool:
        return self._permanent(self._local(ref)).complete

    def columns_of(self, ref: DatasetRef) -> list[str] | None:
        """In order. Asking is not a read."""
        return list(self._permanent(self._local(ref)).columns) if self.knows(ref) else None

    def has_table(self, name: str, database: Database) -> bool:
        """Whether SQL has made a table of this name, or the catalog holds one in the default schema."""
        session = self._session(database)
        key = (name.lower(),)
        if key in session.memory.temporaries:
            return session.memory.temporaries[key] is not self._views.get(database, {}).get(key)
        path = tuple(part.lower() for part in session.tables.search_path)
        tables = self.catalog.tables_named(key[0])
        return bool(path) and any(tuple(map(str.lower, table.parts)) == (*path, *key) for table in tables)

    def datasets(self) -> tuple[Dataset, ...]:
        """What was created, with its columns, and the kind of all else that is not a table."""
        named = (*self.inputs, *(write.dataset for write in self.writes if write.dataset))
        kinds = {ref: Dataset(ref, kind) for ref in named if (kind := kind_of(ref))}
        return tuple({**kinds, **self._created}.values())

    def downloaded(self, copy: DatasetRef, relation: Relation) -> None:
        self._copies[self._local(copy)] = relation

    def _local(self, ref: DatasetRef) -> DatasetRef:
        return ref._replace(name=self._home.relative(ref.name)) if ref.namespace == "file" else ref

    def _take(self, session: Session) -> Relation | None:
        seen, result = session.frame.seen, None
        for write in session.writes:
            if write.dataset is None:
                result = _with_gaps(write.relation, write.notes.gaps)
            else:
                gaps = frozenset(write.notes.gaps)
                self.writes.append(Write(write.dataset, write.relation, write.line, write.creates, gaps))
            tables = sorted(write.relation.tables, key=lambda ref: ref.sort_key)
            self.inputs.update(dict.fromkeys(tables))
            self.reads |= write.notes.reads
        self.reads |= seen.reads
        self.gaps |= seen.gaps.difference(*(write.notes.gaps for write in session.writes))
        for table in session.tables.created.values():
            self._tables[table.ref] = table
            self._learn(table.ref, table.columns, table.complete, table.created_as or DatasetKind.TABLE)
        session.tables.created.clear()
        return result

    def _show(self, views: Mapping[str, Relation], database: Database, session: Session) -> None:
        """A view that is given again stays as SQL has left it."""
        held, before = session.memory.temporaries, self._views.get(database, {})
        shown: dict[tuple[str, ...], Temporary] = {}
        for name, relation in views.items():
            key: tuple[str, ...] = (name.lower(),)
            if key in before and before[key].relation is relation:
                shown[key] = before[key]
            else:
                shown[key] = held[key] = Temporary(relation, Notes())
                session.changes += 1
        for key in before.keys() - shown.keys():
            if held.get(key) is before[key]:
                del held[key]
        self._views[database] = shown

    def _learn(
        self, ref: DatasetRef, columns: Mapping[str, str | None], complete: bool, kind: DatasetKind
    ) -> None:
        self._permanent(ref).learn(columns, complete)
        fields = tuple(Field(name, column_type) for name, column_type in columns.items())
        self._created[ref] = Dataset(ref, kind_of(ref) or kind, fields, complete)
        self.catalog.learnt.add(Table.of(self._created[ref]))

    def _permanent(self, ref: DatasetRef) -> Permanent:
        if ref not in self._tables:
            last = (split_name(ref.name) or ("",))[-1].lower()
            found = (table.columns for table in self.catalog.tables_named(last) if table.ref == ref)
            columns = next(found, None)
            self._tables[ref] = Permanent(ref, (ref.name,), columns or {}, bool(columns), set())
        return self._tables[ref]

    def _session(self, database: Database) -> Session:
        """One for each database, so that a temporary table is traced from one call to the next."""
        if database not in self._sessions:
            place = self._home.placed(database).over(self.default)
            namespace = None if place.in_memory else place.namespace
            context = SqlContext(place.dialect, Within(self.catalog, place), namespace, place.search_path)
            self._sessions[database] = Session(context, rules_for(place.dialect), self.budget, {}, change)
        return self._sessions[database]


def _with_gaps(relation: Relation, gaps: set[Gap]) -> Relation:
    """A gap that no column and no row of a query leads to goes with its rows."""
    unreached = set(gaps)
    waiting = [relation.rows, *relation.values] if gaps else []
    seen = set(waiting)
    while waiting:
        node = waiting.pop()
        unreached -= {node.gap}
        fresh = [item for _, item in node.inputs if item not in seen]
        seen.update(fresh)
        waiting += fresh
    if not unreached:
        return relation
    doubts = [(COPY, unknown(gap, gap.kind)) for gap in sorted(unreached, key=lambda gap: gap.message)]
    return Relation(relation.entries, derive("rows", [(COPY, relation.rows), *doubts]), relation.tables)


def _partly_named(ref: DatasetRef, line: int | None) -> Gap | None:
    """A file of each day, or an API's item, is one dataset. A table with a hole in its name may be any."""
    if HOLE.search(ref.namespace or "") or (
        ref.name.startswith("{") if kind_of(ref) else HOLE.search(ref.name)
    ):
        return Gap(GapKind.OPAQUE_CODE, f"A part of the name {ref.name} {_ONLY_WHEN_RUN}", None, line)
    return None
