"""Finds the permanent table that a name means, in the catalog or among those that the script creates."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from lineage_assets.model.catalog import Table
from lineage_assets.model.dataset import DatasetKind
from lineage_assets.model.definition import Gap, GapKind
from lineage_assets.model.names import USUAL_SCHEMAS, CaseRule, ColumnRef, DatasetRef
from lineage_assets.sql.dialects import Rules
from lineage_assets.sql.flow.relation import Entry, Output, Relation, Unlisted
from lineage_assets.sql.flow.trace import COPY, Trace, constant, source_column, unknown, whole_tables
from lineage_assets.sql.request import SqlContext


class Name(NamedTuple):
    text: str
    stored: str
    """The spelling under which the database looks it up."""


@dataclass(slots=True)
class Permanent:
    ref: DatasetRef
    parts: tuple[str, ...]
    columns: Mapping[str, str | None]
    complete: bool
    seen: set[str]
    """The names, in lower case, that the code proves it has, where `columns` is not complete."""
    created_as: DatasetKind | None = None
    units: frozenset[int] = frozenset()
    """The top-level statements that created it empty, and altered it."""
    _leaves: dict[str, Trace] = field(default_factory=dict)
    _listed: Relation | None = None

    def learn(self, columns: Mapping[str, str | None], complete: bool) -> None:
        self.columns, self.complete, self._listed = columns, complete, None

    def relation(self, line: int | None, case: CaseRule) -> Relation:
        if self._listed is None:
            self._listed = self._list()
        if self.complete:
            return self._listed
        gap = Gap(
            GapKind.UNKNOWN_SCHEMA,
            f"The columns of {self.ref.name} are not known. Give its schema.",
            line=line,
            sources=(self.ref,),
        )
        run = Unlisted(
            lambda name, stored: self.column(name, stored, case),
            unknown(gap, "*", [(COPY, whole_tables([self.ref]))]),
            self._listed.tables,
            self.seen,
        )
        # The second run says that the position of the listed columns is not known either.
        listed = self._listed.entries
        return self._listed.with_entries([run, *listed, run.only(lambda _: False, "")] if listed else [run])

    def column(self, name: str, stored: str, case: CaseRule) -> Trace:
        """A column that is not listed. The first spelling is kept for all that mean the same."""
        key = name.lower() if case is CaseRule.IGNORE else stored
        if key not in self._leaves:
            twin = case is not CaseRule.IGNORE and name.lower() in map(str.lower, self._leaves)
            if twin and any(leaf.reads[0].column == name for leaf in self._leaves.values()):
                name = stored
            fingerprint = f"{self.ref.name.lower()}.{f'{stored}!' if twin else name.lower()}"
            self._leaves[key] = source_column(ColumnRef(self.ref, name), fingerprint)
        return self._leaves[key]

    def _list(self) -> Relation:
        prefix = self.ref.name.lower()
        twins = len(set(map(str.lower, self.columns))) < len(self.columns)
        entries: list[Entry] = [
            Output(
                name,
                source_column(ColumnRef(self.ref, name), f"{prefix}.{name if twins else name.lower()}", kind),
            )
            for name, kind in self.columns.items()
        ]
        return Relation(entries, constant(prefix), frozenset([self.ref]))


class Tables:
    def __init__(self, context: SqlContext, rules: Rules, evidence: dict[DatasetRef, set[str]]) -> None:
        self.database: str | None = context.search_path[-2] if len(context.search_path) > 1 else None
        self.schemas: tuple[str, ...] = context.search_path[-1:]
        self.namespace = context.namespace
        self.created: dict[DatasetRef, Permanent] = {}
        self._context = context
        self._rules = rules
        self._evidence = evidence
        self._known: dict[tuple[str, ...], Permanent] = {}
        self._by_ref: dict[DatasetRef, Permanent] = {}

    @property
    def search_path(self) -> tuple[str, ...]:
        """With a database and no schema, the schema is `""`."""
        schema = self.schemas[0] if self.schemas else ""
        return (self.database, schema) if self.database else (schema,) if schema else ()

    def find(self, name: Sequence[Name], creating: bool = False) -> Permanent:
        spellings = self._completions(name)
        for spelling in spellings[:1] if creating else spellings:
            if table := self._known.get(self._key(spelling)) or self._from_catalog(spelling):
                return table
        # Of several schemas on the search path, any may hold a table that is only read.
        spelling = spellings[0] if creating or len(spellings) == 1 else name
        parts = tuple(part.text for part in spelling)
        ref = DatasetRef(".".join(parts), self._context.namespace)
        return self._known.setdefault(self._key(spelling), self._table(ref, parts, None))

    def file(self, ref: DatasetRef) -> Permanent:
        last = ref.name.rpartition("/")[2].rpartition(".")[2].lower()
        known = next((t for t in self._context.catalog.tables_named(last) if t.ref.name == ref.name), None)
        return self._table(ref, (ref.name,), known.columns if known else None)

    def rivals(self, name: Sequence[Name]) -> list[DatasetRef]:
        """The catalog's tables that a short name could equally mean."""
        found = self._matches(self._completions(name)[0])
        return [table.ref for table in found] if len(found) > 1 else []

    def key(self, name: Sequence[Name]) -> tuple[str, ...]:
        return self._key(self._completions(name)[0])

    def _key(self, name: Sequence[Name]) -> tuple[str, ...]:
        if self._rules.case is CaseRule.IGNORE:
            return tuple(part.text.lower() for part in name)
        return tuple(part.stored for part in name)

    def _completions(self, name: Sequence[Name]) -> list[Sequence[Name]]:
        if not (self.database or self.schemas) or len(name) > 2:
            return [name]
        database = [self._default(self.database)] if self.database else []
        if len(name) == 2:
            return [[*database, *name]]
        schemas = [schema for schema in self.schemas if schema] or self._default_schemas()
        return [[*database, self._default(schema), *name] for schema in schemas] or [[*database, *name]]

    def _default_schemas(self) -> list[str]:
        usual = USUAL_SCHEMAS.get(self._rules.family)
        return [usual] if self.database and usual else []

    def _default(self, text: str) -> Name:
        return Name(text, self._rules.case.stored(text, quoted=False))

    def _from_catalog(self, name: Sequence[Name]) -> Permanent | None:
        found = self._matches(name)
        if len(found) != 1:
            return None
        table, ref = found[0], found[0].ref
        extra = tuple(part.text for part in name[: -len(table.parts)])
        if extra and extra != (self.database,) and ref.name == ".".join(table.parts):
            ref = ref._replace(name=".".join((*extra, ref.name)))
        return self._known.setdefault(
            self._key(name), self._table(ref, (*extra, *table.parts), table.columns)
        )

    def _matches(self, name: Sequence[Name]) -> list[Table]:
        """Those whose name ends like this one, ignoring case; then the closest in length and spelling."""
        found = [
            table
            for table in self._context.catalog.tables_named(name[-1].text.lower())
            if all(a.text.lower() == b.lower() for a, b in zip(name[::-1], table.parts[::-1], strict=False))
        ]
        if len(found) > 1:
            shorter = [table for table in found if len(table.parts) <= len(name)]
            longest = max((len(table.parts) for table in shorter), default=0)
            found = [table for table in shorter if len(table.parts) == longest] or found
            exact = [
                table
                for table in found
                if all(a.stored == b for a, b in zip(name[::-1], table.parts[::-1], strict=False))
            ]
            found = list({table.ref: table for table in exact or found}.values())
        return found

    def _table(
        self, ref: DatasetRef, parts: tuple[str, ...], columns: Mapping[str, str | None] | None
    ) -> Permanent:
        if ref not in self._by_ref:
            seen = self._evidence.setdefault(ref, set())
            self._by_ref[ref] = Permanent(ref, parts, columns or {}, bool(columns), seen)
        return self._by_ref[ref]
