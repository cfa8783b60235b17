"""CREATE, ALTER, DROP and TRUNCATE: statements that teach schemas, and some that also move data."""

from collections.abc import Sequence
from dataclasses import replace

from sqlglot import exp

from lineage_assets.model.dataset import DatasetKind
from lineage_assets.sql.flow.relation import Entry, Output, Relation
from lineage_assets.sql.flow.trace import constant
from lineage_assets.sql.query.expressions import trace_step
from lineage_assets.sql.query.named_tables import file_source, named_table, table_parts
from lineage_assets.sql.query.queries import with_ctes
from lineage_assets.sql.query.scope import Scope, Source
from lineage_assets.sql.query.sources import renamed
from lineage_assets.sql.statements.session import Session
from lineage_assets.sql.statements.targets import Target, find_target
from lineage_assets.sql.tables import Permanent
from lineage_assets.sql.text.parsing import spelled

_LOCATION_OPTIONS = ("uris", "path", "location", "external_location")


def create(node: exp.Expr, scope: Scope, session: Session) -> None:
    properties: list[exp.Expr] = node.args["properties"].expressions if node.args.get("properties") else []

    def first(kind: type[exp.Expr]) -> exp.Expr | None:
        return next((item for item in properties if isinstance(item, kind)), None)

    marker = first(exp.TemporaryProperty) or first(exp.VolatileProperty)
    volatile = scope.reading.rules.family == "teradata" and first(exp.StabilityProperty)
    temporary = bool(marker or volatile) or isinstance(node, exp.Cache)
    is_like = scope.reading.rules.family == "clickhouse" and isinstance(node.expression, exp.Table)
    if is_like and table_parts(node.expression):
        properties = [*properties, exp.LikeProperty(this=node.expression.pop())]
    source = _contents(node, scope, session)
    if sink := first(exp.ToTableProperty):  # ClickHouse's materialized view feeds another table.
        target = find_target(sink.this, scope.reading, session)
        return target.add(source.with_entries(target.by_name(source))) if source else None
    target = find_target(node.this, scope.reading, session, creating=True, temporary=temporary)
    if node.args.get("exists") and not node.expression and (target.held or target.columns):
        return None
    kind = {"VIEW": DatasetKind.VIEW, "MODEL": DatasetKind.ML_MODEL}.get(
        node.text("kind").upper(), DatasetKind.TABLE
    )
    listed = list(node.this.expressions) if isinstance(node.this, exp.Schema) else []
    if source is None:
        partitions = first(exp.PartitionedByProperty)
        listed += (
            [c for c in partitions.this.expressions if isinstance(c, exp.ColumnDef)] if partitions else []
        )
        return _create_empty(listed, properties, target, scope)
    names = [item for item in listed if isinstance(item, exp.Identifier | exp.ColumnDef)]
    source = _under_names(source, names, kind, scope) if names else source
    no_data = first(exp.WithDataProperty)
    if no_data and no_data.args.get("no") and not first(exp.MaterializedProperty) and target.key:
        target.create(source, kind)
        return target.empty()
    target.create(source, kind)
    if kind is DatasetKind.VIEW and node.expression:
        target.follow(lambda: renamed(session.relation(node.expression, scope), names, scope))
    return None


def _contents(node: exp.Expr, scope: Scope, session: Session) -> Relation | None:
    if clone := node.args.get("clone"):
        return named_table(clone.this, scope).relation
    return session.relation(node.expression, with_ctes(node, scope)) if node.expression else None


def _under_names(source: Relation, names: Sequence[exp.Expr], kind: DatasetKind, scope: Scope) -> Relation:
    """A MySQL table's listed columns are added to the query's. Elsewhere they rename them."""
    if scope.reading.rules.family != "mysql" or kind is not DatasetKind.TABLE:
        return renamed(source, names, scope)
    extra = [Output(name.name, constant("null")) for name in names if not source.named(name.name.lower())]
    return source.with_entries([*extra, *source.entries])


def _create_empty(
    listed: Sequence[exp.Expr], properties: Sequence[exp.Expr], target: Target, scope: Scope
) -> None:
    """LIKE takes its columns from another table, which is a dependency of the schema, if not of any row."""
    entries: list[Entry] = []
    types: list[str | None] = []
    models = [
        table
        for item in (*properties, *listed)
        if isinstance(item, exp.LikeProperty | exp.InheritsProperty | exp.PartitionedOfProperty)
        for table in item.find_all(exp.Table)
    ]
    copied = [entry for table in models for entry in named_table(table, scope).relation.entries]
    columns = [item for item in listed if isinstance(item, exp.ColumnDef | exp.Identifier)]
    for entry in copied:
        types += [entry.trace.type] if isinstance(entry, Output) else []
        null = constant("null")
        entries.append(
            replace(entry, trace=null)
            if isinstance(entry, Output)
            else entry.mapped(lambda _: constant("null"))
        )
    for column in columns:
        text, stored = scope.reading.name(column.this if isinstance(column, exp.ColumnDef) else column)
        kind = column.args.get("kind")
        types.append(scope.reading.script.render(kind.copy()) if kind else None)
        # A temporary table's types and defaults change the values that pass through it.
        declared = constant(" ".join(map(spelled, list(column.iter_expressions())[1:])))
        entries.append(Output(text, declared, scope.reading.line(column), stored))
    target.create(Relation(entries), DatasetKind.TABLE, types, empty=True)
    target.session.generated[target.label] = {
        c.name.lower(): _formula(c) for c in columns if _is_generated(c)
    }
    if locations := _locations(properties):
        _read_from_files(locations, target, scope)
    elif target.table:
        _computed_columns(columns, target)


def _is_generated(column: exp.Expr) -> bool:
    kinds = (
        exp.GeneratedAsIdentityColumnConstraint,
        exp.ComputedColumnConstraint,
        exp.AutoIncrementColumnConstraint,
    )
    return column.find(*kinds) is not None


def _formula(column: exp.Expr) -> exp.Expr | None:
    constraint = column.find(exp.ComputedColumnConstraint, exp.GeneratedAsIdentityColumnConstraint)
    formula = constraint and (constraint.expression or constraint.this)
    return formula if isinstance(formula, exp.Expr) else None


def _computed_columns(columns: Sequence[exp.Expr], target: Target) -> None:
    formulas = {column.name: formula for column in columns if (formula := _formula(column))}
    if formulas:
        target.add(Relation(target.computed(target.contents, formulas)))


def _locations(properties: Sequence[exp.Expr]) -> list[str]:
    """Where an external table's data lies. A managed table's LOCATION is only its storage."""
    if not any(isinstance(item, exp.ExternalProperty | exp.FileFormatProperty) for item in properties):
        return []
    found: list[str] = []
    for item in (node for prop in properties for node in prop.find_all(exp.Property)):
        if isinstance(item, exp.LocationProperty):
            found.append(item.name)
        elif type(item) is exp.Property and item.name.lower() in _LOCATION_OPTIONS:
            found += [literal.name for literal in item.args["value"].find_all(exp.Literal)]
    return found


def _read_from_files(locations: Sequence[str], target: Target, scope: Scope) -> None:
    assert target.node is not None
    files = file_source(locations, target.node, scope).relation
    known = target.columns
    entries = target.by_name(files, only_shared=True) if known else files.entries
    target.add(files.with_entries(entries))


def alter(node: exp.Expr, scope: Scope, session: Session) -> None:
    target = find_target(node.this, scope.reading, session)
    for action in node.args.get("actions") or ():
        if isinstance(action, exp.AlterRename):
            new = action.this.copy()
            for key in ("db", "catalog") if not new.args.get("db") else ():
                if node.this.args.get(key) and scope.reading.rules.family not in (
                    "snowflake",
                    "mysql",
                    "spark",
                    "hive",
                ):
                    new.set(key, node.this.args[key].copy())
            rename(
                target,
                find_target(new, scope.reading, session, creating=True, temporary=target.key is not None),
            )
        elif isinstance(action, exp.SwapTable):
            swap(target, find_target(action.this, scope.reading, session))
        elif isinstance(action, exp.RenameColumn):
            rename_column(target, action.this.name, action.args["to"].name)
        elif isinstance(action, exp.ColumnDef | exp.Schema):
            _add_columns(
                target, list(action.expressions) if isinstance(action, exp.Schema) else [action], scope
            )
        elif isinstance(action, exp.Drop) and action.text("kind").upper() == "COLUMN":
            _change_columns(
                target, dict.fromkeys((column.name.lower() for column in action.find_all(exp.Column)), None)
            )
        elif isinstance(action, exp.Query):
            target.create(session.relation(action, scope), DatasetKind.VIEW)
        elif isinstance(action, exp.AlterColumn) and (formula := action.args.get("using")):
            inner = scope.child()
            inner.add(Source((), target.contents, table=target.table))
            target.add(Relation([target.column(action.this, trace_step(formula, formula, inner))]))


def rename(old: Target, new: Target) -> None:
    """The data arrives under the new name, so to the graph a rename is a copy."""
    new.create(old.contents, DatasetKind.TABLE)
    old.drop()


def swap(first: Target, second: Target) -> None:
    """The two must have the same columns, so what is known of one names the other's."""
    contents = first.contents, second.contents
    for target, source, known in ((first, contents[1], first.columns), (second, contents[0], second.columns)):
        entries = target.by_name(source, only_shared=True) if source.unlisted and known else source.entries
        target.replace(source.with_entries(entries))


def rename_column(target: Target, old: str, new: str) -> None:
    before = target.contents
    found = before.named(old.lower())
    if not (found or before.unlisted):
        target.column(old, constant("null"))
        return
    trace = found[0].trace if found else before.unlisted[0].supply(old, old)
    _change_columns(target, {old.lower(): new})
    if target.table or not found:
        target.add(Relation([Output(new, trace, target.reading.line(target.node))]))


def _change_columns(target: Target, names: dict[str, str | None]) -> None:
    """Renames columns, or drops those that map to None."""
    if target.table:
        kept = {names.get(name.lower(), name): kind for name, kind in target.table.columns.items()}
        _altered(target.table, {name: kind for name, kind in kept.items() if name}, target.session)
    elif target.held:
        entries: list[Entry] = []
        for entry in target.contents.entries:
            if not isinstance(entry, Output):
                entries.append(entry.without(frozenset(names)))
            elif name := names.get(entry.name.lower(), entry.name):
                entries.append(replace(entry, name=name, stored=None))
        target.replace(target.contents.with_entries(entries))


def _add_columns(target: Target, columns: Sequence[exp.Expr], scope: Scope) -> None:
    if target.table:
        kinds = {
            c.name: scope.reading.script.render(c.args["kind"].copy()) if c.args.get("kind") else None
            for c in columns
        }
        names = [name for name in target.table.columns if name not in kinds]
        for column in columns:
            place = column.args.get("position")
            after = [
                n + 1
                for n, name in enumerate(names)
                if place and place.this and name.lower() == place.this.name.lower()
            ]
            names.insert(after[0] if after else 0 if place and not place.this else len(names), column.name)
        kinds = {**target.table.columns, **kinds}
        _altered(target.table, {name: kinds[name] for name in names}, target.session)
        _computed_columns(columns, target)
    elif target.held:
        added = [Output(column.name, constant("null")) for column in columns]
        target.replace(target.contents.with_entries([*target.contents.entries, *added]))


def _altered(table: Permanent, columns: dict[str, str | None], session: Session) -> None:
    table.learn(columns, table.complete)
    table.units |= {session.frame.unit} if table.units else set()
    table.created_as = table.created_as or DatasetKind.TABLE
    session.tables.created[table.ref] = table
