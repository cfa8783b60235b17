"""The lineage that events give: from their SQL where it explains them, else from their facets."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace

from lineage_assets.connectors.openlineage.events import part, parts, ref_of, text
from lineage_assets.connectors.openlineage.facets import (
    columns_of,
    dataset_of,
    job_of,
    row_edges,
    stated_lineage,
)
from lineage_assets.connectors.openlineage.history import Account
from lineage_assets.model.aliases import is_table
from lineage_assets.model.canonical import renamed
from lineage_assets.model.catalog import Catalog, MemoryCatalog, Table
from lineage_assets.model.dataset import Dataset
from lineage_assets.model.definition import Basis, Column, Definition, Edge, Gap, GapKind, Subtype
from lineage_assets.model.lineage import Lineage, combine
from lineage_assets.model.names import ColumnRef, DatasetRef, split_name
from lineage_assets.model.secrets import redact
from lineage_assets.model.variants import unite
from lineage_assets.sql import SqlContext, analyze, known_dialect


@dataclass(frozen=True, slots=True)
class Defaults:
    """For SQL whose event does not say."""

    dialect: str | None = None
    namespace: str | None = None
    search_path: tuple[str, ...] = ()


def schemas_for(accounts: Sequence[Account], known: Catalog) -> dict[DatasetRef, Table]:
    """What other sources know of the tables that these name."""
    refs = (ref for account in accounts for ref in (*account.inputs, *account.outputs) if is_table(ref))
    return {
        ref: table
        for ref in refs
        for table in known.tables_named((split_name(ref.name) or ("",))[-1].lower())
        if table.ref.name.lower() == ref.name.lower() and table.ref.namespace in (ref.namespace, None)
    }


def trace(
    accounts: Sequence[Account],
    known: dict[DatasetRef, Table],
    defaults: Defaults,
    upstream: Sequence[Dataset] = (),
) -> Lineage:
    found = combine(_Tracer(account, known, defaults).trace() for account in accounts)
    groups = defaultdict(list)
    for definition in found.definitions:
        groups[definition.dataset, definition.job].append(definition)
    definitions = tuple(replace(unite(group), basis=Basis.OBSERVED) for group in groups.values())
    return Lineage(definitions, tuple(dict.fromkeys(found.datasets)), tuple(dict.fromkeys(found.jobs)))


class _Tracer:
    def __init__(self, account: Account, known: dict[DatasetRef, Table], defaults: Defaults) -> None:
        self._account, self._known, self._defaults = account, known, defaults
        self._ours = "ours" in account.facets
        self._named = [*account.inputs, *account.outputs]
        is_model = (
            account.name == text(part(account.facets, "dbt_node"), "unique_id") and len(account.outputs) == 1
        )
        self._datasets = {ref: dataset_of(ref, facets) for ref, facets in account.inputs.items()}
        for ref, facets in account.outputs.items():
            self._datasets[ref] = dataset_of(ref, facets, account.name if is_model else None)

    def trace(self) -> Lineage:
        account, datasets = self._account, tuple(self._datasets.values())
        if account.name is None:
            stated = [self._observed(ref) for ref in account.outputs if stated_lineage(ref, account)]
            return Lineage(tuple(stated), datasets)
        entries = (
            ref_of(each)
            for each in parts(part(account.facets, "lineage"), "entries")
            if each.get("type") != "JOB"
        )
        outputs = [
            ref for ref in dict.fromkeys((*account.outputs, *entries)) if ref and not self._is_dropped(ref)
        ]
        parsed = self._parsed(outputs)
        definitions = [self._best(parsed.pop(ref, None), self._observed(ref)) for ref in outputs]
        definitions += parsed.values()
        if not definitions and account.inputs and account.kind not in ("TEST", "CHECK", "ASSET_CHECK"):
            definitions.append(Definition(None, account.name, reads=tuple(map(ColumnRef, account.inputs))))
        jobs = (
            ()
            if account.is_hook_query or (not definitions and account.kind != "TASK")
            else (job_of(account.name, account),)
        )
        return Lineage(tuple(definitions), datasets, jobs)

    def _is_dropped(self, ref: DatasetRef) -> bool:
        return (
            text(part(self._account.outputs.get(ref), "lifecycleStateChange"), "lifecycleStateChange")
            == "DROP"
        )

    def _columns(self, ref: DatasetRef) -> dict[str, str | None] | None:
        """All of them, where that is known. dbt-ol lists only the documented ones."""
        fields = self._datasets[ref].fields if ref in self._datasets else ()
        if fields and self._account.system != "dbt":
            return {field.name: field.type for field in fields}
        return dict(self._known[ref].columns or {}) or None if ref in self._known else None

    def _completed(self, ref: DatasetRef) -> DatasetRef:
        """A name that the SQL left short is the event's own dataset, or lies in the event's one database."""
        if ref in self._datasets or not is_table(ref):
            return ref
        beside = [other for other in self._named if other.namespace == ref.namespace]
        same = {other for other in beside if f".{other.name}".lower().endswith(f".{ref.name}".lower())}
        if len(same) == 1:
            return same.pop()
        databases = {other.name.partition(".")[0] for other in beside if other.name.count(".") == 2}
        database = text(part(self._account.facets, "dbt_node"), "database") or (
            len(databases) == 1 and databases.pop()
        )
        return ref._replace(name=f"{database}.{ref.name}") if database and ref.name.count(".") == 1 else ref

    def _context(self) -> SqlContext:
        account, defaults = self._account, self._defaults
        tables = [
            Table(split_name(name.name), ref, self._columns(ref))
            for ref, dataset in self._datasets.items()
            for name in (ref, *dataset.aliases)
            if is_table(name)
        ]
        homes = {ref.namespace for ref in self._named if is_table(ref)}
        namespace = homes.pop() if len(homes) == 1 else None if homes else defaults.namespace
        engine = account.system if account.system == "spark" else None
        hints = (
            text(part(account.facets, "sql"), "dialect"),
            engine,
            re.split(r"\W", namespace or "")[0],
            defaults.dialect,
        )
        dialect = next(filter(None, map(known_dialect, hints)), None)
        return SqlContext(dialect, MemoryCatalog(tables), namespace, defaults.search_path, job=account.name)

    def _parsed(self, outputs: Sequence[DatasetRef]) -> dict[DatasetRef | None, Definition]:
        """Our own events already hold the engine's answer, made with fuller schemas."""
        account = self._account
        if account.sql is None or self._ours or account.kind == "TEST":
            return {}
        context = self._context()
        found = analyze(account.sql, context).definitions
        if (
            len(outputs) == 1
            and not any(each.dataset for each in found)
            and any(each.columns for each in found)
        ):
            target = replace(context, target=outputs[0], target_columns=list(self._columns(outputs[0]) or ()))
            found = analyze(
                account.sql, target if account.system != "dbt" else replace(target, target_columns=None)
            ).definitions
        usable: dict[DatasetRef | None, Definition] = {}
        for each in (
            renamed(definition, self._completed) for definition in found if definition.job == account.name
        ):
            # A name that the event does not list is a temporary view, or a table that dbt was not told of.
            explains = account.system == "dbt" or not account.inputs or set(each.inputs) <= set(self._named)
            broken = any(gap.kind is GapKind.UNPARSED or gap.invalid for gap in each.gaps)
            wanted = each.dataset in outputs or not outputs
            if (
                explains
                and wanted
                and not (broken and outputs)
                and (each.dataset or each.inputs or each.gaps)
            ):
                usable[each.dataset] = unite([usable[each.dataset], each]) if each.dataset in usable else each
        return usable

    def _best(self, parsed: Definition | None, observed: Definition) -> Definition:
        """The SQL decides each column that it settles, and the event's facet the others."""
        if parsed is None:
            return observed
        unsettled = {gap.column.lower() for gap in parsed.gaps if gap.column}
        if any(gap.column is None for gap in parsed.gaps):
            unsettled |= {c.name.lower() for c in observed.columns} - {c.name.lower() for c in parsed.columns}
        taken = unsettled & {edge.column.lower() for edge in observed.edges if edge.column}

        def is_taken(column: str | None) -> bool:
            return column is not None and column.lower() in taken

        alone = len(self._account.outputs) == 1
        unread = [
            ColumnRef(ref)
            for ref in observed.inputs
            if alone and ref not in parsed.inputs and ref != parsed.dataset
        ]
        return replace(
            parsed,
            columns=(
                *(c for c in parsed.columns if not is_taken(c.name)),
                *(c for c in observed.columns if is_taken(c.name)),
            ),
            edges=(
                *(edge for edge in parsed.edges if not is_taken(edge.column)),
                *(edge for edge in observed.edges if is_taken(edge.column)),
                *(Edge(ref, None, Subtype.FILTER, inferred=True) for ref in unread),
            ),
            gaps=tuple(gap for gap in parsed.gaps if not is_taken(gap.column)),
        )

    def _observed(self, ref: DatasetRef) -> Definition:
        account, stated = self._account, stated_lineage(ref, self._account)
        facet = stated if stated and (stated.get("fields") or ref not in account.outputs) else None
        facet = facet or part(account.outputs.get(ref), "columnLineage") or stated or {}
        given = (ref_of(each) for each in parts(stated, "inputs") if each.get("type") != "JOB")
        inputs = (
            tuple(dict.fromkeys(filter(None, given)))
            if stated and "inputs" in stated
            else tuple(account.inputs)
        )
        listed = list(self._columns(ref) or ())
        spelled = {name.lower() for name in listed}
        columns: dict[str, Column] = {}
        edges = list(row_edges(facet))
        for column, into in columns_of(facet, listed):
            # Some producers number the columns that the SQL does not name: `_0`.
            is_real = column.name.lower() in spelled or not (listed or re.fullmatch(r"_c?\d+", column.name))
            edges += (edge for edge in into if is_real or edge.column is None)
            if is_real and (self._ours or any(edge.column for edge in into)):
                columns.setdefault(column.name, column)
        edges = [
            replace(e, source=e.source._replace(dataset=self._completed(e.source.dataset))) for e in edges
        ]
        unused = [each for each in inputs if all(edge.source.dataset != each for edge in edges)]
        if not columns:
            edges += (Edge(ColumnRef(each), None, Subtype.TRANSFORMATION) for each in unused)
        elif stated or len(account.outputs) == 1:
            edges += (Edge(ColumnRef(each), None, Subtype.FILTER, inferred=not self._ours) for each in unused)
        return Definition(
            ref,
            account.name,
            tuple(columns.values()),
            tuple(sorted(set(edges), key=lambda edge: (edge.sort_key, edge.masking))),
            tuple(sorted({e.source for e in edges if e.source.column}, key=lambda read: read.sort_key)),
            self._gaps(list(columns), listed, inputs),
        )

    def _gaps(
        self, traced: Sequence[str], listed: Sequence[str], inputs: tuple[DatasetRef, ...]
    ) -> tuple[Gap, ...]:
        def gap(message: str, column: str | None = None) -> Gap:
            return Gap(GapKind.OPAQUE_CODE, message, column, sources=inputs)

        errors = (
            text(each, "errorMessage")
            for each in parts(part(self._account.facets, "extractionError"), "errors")
        )
        gaps = [
            gap(f"Its producer could not trace all of it: {redact(error)[:500]}") for error in errors if error
        ]
        advice = "Turn on column lineage in its producer, or scan its code."
        if not traced and (inputs or not self._ours):
            gaps.append(gap(f"The event does not say which columns feed which. {advice}"))
        elif traced and not listed and not self._ours:
            gaps.append(gap("The event has no schema, so it may leave columns out. Scan the database too."))
        elif traced:
            done = set(map(str.lower, traced))
            gaps += (
                gap(f"The event gives no source for {name}. {advice}", name)
                for name in listed
                if name.lower() not in done
            )
        return tuple(dict.fromkeys(gaps))
