"""Functions that give rows: UNNEST and its kin, JSON and XML tables, file readers, SQL functions."""

import re
from collections.abc import Sequence

from sqlglot import exp

from lineage_assets.model.definition import GapKind
from lineage_assets.model.names import DatasetRef
from lineage_assets.sql.flow.relation import Entry, Output, Relation, row_step
from lineage_assets.sql.flow.shape import schema_fields, shape_of
from lineage_assets.sql.flow.trace import CHOSEN, COMPUTED, COPY, EXPANDS, Trace, derive, either
from lineage_assets.sql.memory import LAST_RESULT
from lineage_assets.sql.query.calls import is_receiver
from lineage_assets.sql.query.columns import resolve_parts
from lineage_assets.sql.query.expressions import trace_expression
from lineage_assets.sql.query.functions import function_name
from lineage_assets.sql.query.named_tables import file_source, table_parts, table_source
from lineage_assets.sql.query.reading import opaque
from lineage_assets.sql.query.scope import Scope, Source
from lineage_assets.sql.query.stars import struct_entries
from lineage_assets.sql.query.walk import dotted_parts
from lineage_assets.sql.tables import Name
from lineage_assets.sql.text.parsing import spelled

_READERS = re.compile(
    r"read_(?:csv|json|ndjson|parquet|xlsx|avro|text|blob|files)\w*|(?:parquet|delta|iceberg)_scan|st_read"
    r"|cloud_files|s3|gcs|url|file|hdfs|deltalake|iceberg"
)
_BY_STRING = ("identifier", "query_table", "table")
_FIXED_COLUMNS = {
    re.compile(pattern): columns.split()
    for pattern, columns in {
        r"flatten": "SEQ KEY PATH INDEX VALUE THIS",
        r"(?:strtok_)?split_to_table": "SEQ INDEX VALUE",
        r"string_split": "value",
        r"open_?json": "key value type",
        r"jsonb?_each(?:_text)?": "key value",
        r"jsonb?_array_elements(?:_text)?": "value",
        r"numbers(?:_mt)?": "number",
        r"generator": "",
    }.items()
}
_ONE_COLUMN = re.compile(
    r"(?:exploding_)?generate_(?:series|subscripts)|range|jsonb?_(?:object_keys|path_query)|regexp_split_to_table"
    r"|regexp_matches|string_to_table|sequence"
)
_FROM_ARGUMENTS = re.compile(
    r"json_?table|xml_?table|jsonb?_(?:to|populate)_record(?:set)?|json_tuple|parse_url_tuple|nodes|json_tree"
    r"|json_each|xmlsequence|open_?json"
)


def function_source(node: exp.Expr, scope: Scope) -> Source:
    """`node` is the FROM item; it may be the call itself, or wrap it in LATERAL, TABLE(...) or a schema."""
    alias = node.args.get("alias")
    names = [name.name for name in alias.columns] if isinstance(alias, exp.TableAlias) else []
    call, qualifiers = _call(node)
    if isinstance(call, exp.AtIndex | exp.Alias | exp.Pivot):
        return _redshift_nested(call, scope)
    if calls := node.args.get("rows_from"):
        return _side_by_side([function_source(item, scope).relation for item in calls], names, node, scope)
    if source := _table_or_file(call, node, scope):
        return source
    if isinstance(call, exp.Unnest) or (
        function_name(node.this or node) == "table" and not isinstance(call, exp.Func)
    ):
        return _unnest(call, node, names, scope)
    name = function_name(call)
    label = (Name(name, name),)
    returned = scope.reading.script.call_function([*(q.name for q in qualifiers), name], call, scope)
    if returned is not None:
        return Source(label, _renamed(returned, names))
    before = scope.expansions
    scope.expansions = (
        [resolve_parts(qualifiers, scope).trace]
        if qualifiers and is_receiver(qualifiers, call, scope)
        else []
    )
    entries = generator_columns(call, names or _scalar_name(node, name, scope), scope, in_select=False)
    arguments, scope.expansions = scope.expansions, before
    if entries is None:
        return Source(label, _renamed(_unknown_function(call, qualifiers, scope), names))
    if node.args.get("ordinality"):
        numbered = len(names) > 1 and len(names) == len(entries)
        entries = [*entries, *([] if numbered else [_ordinality("ordinality", arguments)])]
    is_value = (
        len(entries) == 1 and isinstance(entries[0], Output) and scope.reading.rules.family == "postgres"
    )
    constants = [spelled(item) for item in call.iter_expressions() if not item.find(exp.Column)]
    rows = expansion_rows(arguments, f"{name} {call.args.get('is_end_exclusive')} {constants}")
    return Source(label, Relation(entries, rows), element=Relation(entries).values[0] if is_value else None)


def _call(node: exp.Expr) -> tuple[exp.Expr, list[exp.Expr]]:
    qualifiers = [
        part for key in ("catalog", "db") if isinstance(node, exp.Table) and (part := node.args.get(key))
    ]
    while isinstance(node, exp.Lateral | exp.Table | exp.TableFromRows) and node.this:
        node = node.this
    if isinstance(node, exp.Anonymous) and node.name.lower() == "table" and len(node.expressions) == 1:
        node = node.expressions[0]
    if isinstance(node, exp.Dot) and isinstance(node.expression, exp.Func):
        return node.expression, [*qualifiers, *dotted_parts(node.this)]
    return node, qualifiers


def _scalar_name(node: exp.Expr, function: str, scope: Scope) -> list[str]:
    """The one column of a series takes the name of its alias in PostgreSQL, and a fixed name elsewhere."""
    if not _ONE_COLUMN.fullmatch(function):
        return []
    family, call = scope.reading.rules.family, _call(node)[0]
    own = "range" if call.args.get("is_end_exclusive") else function.removeprefix("exploding_")
    return [
        {"spark": "id", "tsql": "value", "sqlite": "value", "duckdb": own}.get(family) or node.alias or own
    ]


def _table_or_file(call: exp.Expr, node: exp.Expr, scope: Scope) -> Source | None:
    reading, name = scope.reading, function_name(call)
    first = next(iter(call.iter_expressions()), call) if isinstance(call, exp.Func) else call
    by_string = isinstance(call, exp.DynamicIdentifier) or name in _BY_STRING
    if by_string or isinstance(call, exp.Literal | exp.Parameter | exp.Placeholder):
        text = reading.constant(first)
        return (
            table_source(reading.identifiers(text), node, scope)
            if text
            else Source((), reading.dynamic_name(node))
        )
    if _READERS.fullmatch(name):
        items = first.expressions if isinstance(first, exp.Array) else [first]
        locations = [reading.constant(item) for item in items]
        if locations and all(locations):
            source = file_source(
                [str(location) for location in locations], node, scope, _declared_columns(call, scope)
            )
            source.name = (Name(name, name),)
            return source
        return Source((), reading.dynamic_name(node))
    is_last = name == "result_scan" and function_name(first) == "last_query_id" and not first.expressions
    if is_last and (held := reading.script.memory.temporaries.get(LAST_RESULT)):
        reading.notes.absorb(held.notes)
        return Source((), held.relation)
    if name in ("remote", "remotesecure", "cluster", "clusterallreplicas") and len(call.expressions) > 1:
        named = [
            part
            for item in call.expressions[1:3]
            for part in dotted_parts(item) or reading.identifiers(item.name)
        ]
        return table_source(named[:2], node, scope)
    if name in ("appends", "changes", "table_changes", "stream") and (
        parts := table_parts(first) if isinstance(first, exp.Table) else reading.identifiers(first.name)
    ):
        return table_source(parts, node, scope)
    return None


def _declared_columns(reader: exp.Expr, scope: Scope) -> list[str]:
    """From `columns = {...}`, or from a schema string such as `'id INT, name TEXT'`."""
    for option in list(reader.iter_expressions())[1:]:
        is_named = isinstance(option, exp.EQ | exp.Kwarg | exp.PropertyEQ)
        name, value = (option.this.name.lower(), option.expression) if is_named else ("", option)
        if name == "columns" and isinstance(value, exp.Struct):
            return [field.name for field in value.expressions]
        is_schema = name == "schema" or (not name and scope.reading.rules.family == "clickhouse")
        if is_schema and value.is_string and (fields := schema_fields(value.name)):
            return fields
    return []


def generator_columns(
    call: exp.Expr, names: Sequence[str], scope: Scope, in_select: bool
) -> list[Entry] | None:
    """The columns of a function whose every output is made of its arguments; None if it is not one."""
    name = function_name(call)
    if isinstance(call, exp.Explode) and scope.reading.rules.family == "snowflake":
        name = "flatten"
    defined = [column for column in call.walk(prune=_is_argument) if _is_column_definition(column)]
    fixed = next((columns for pattern, columns in _FIXED_COLUMNS.items() if pattern.fullmatch(name)), None)
    explodes = re.fullmatch(r"_?(?:pos)?explode(?:_outer)?|inline(?:_outer)?", name)
    if in_select and not (explodes or name in ("stack", "json_tuple", "parse_url_tuple")):
        return None
    is_view = bool(call.parent and call.parent.args.get("view"))  # A generator sees only its arguments.
    if fixed is None and not (
        is_view
        or explodes
        or name == "stack"
        or _FROM_ARGUMENTS.fullmatch(name)
        or _ONE_COLUMN.fullmatch(name)
    ):
        return None
    arguments = [trace_expression(item, scope) for item in call.iter_expressions() if _is_argument(item)]
    scope.expansions += arguments
    if name == "stack":
        columns = _stacked(call, arguments)
    elif explodes and arguments:
        columns = _exploded(name, arguments[0], names, call, scope)
    else:
        listed = [column.name for column in defined] or _fixed(name, fixed, call, scope) or list(names)
        label = " ".join(spelled(column) for column in defined)
        inputs = [
            (COMPUTED, argument) for argument in scope.expansions[0 if name == "nodes" else -len(arguments) :]
        ]
        columns = [Output(column, derive(f"{name} {label} {n}", inputs)) for n, column in enumerate(listed)]
        if fixed is None and not listed:
            columns = struct_entries(derive(name, inputs), call, scope)
        columns += [Output(extra, derive(f"{name} ordinality", inputs)) for extra in names[len(columns) :]]
    return _described(_renamed(Relation(columns), names).entries, call, scope)


def _fixed(name: str, fixed: list[str] | None, call: exp.Expr, scope: Scope) -> list[str]:
    if name in ("json_each", "json_tree") and scope.reading.rules.family in ("sqlite", "duckdb"):
        return ["key", "value", "type", "atom", "id", "parent", "fullkey", "path"]
    if name == "json_tuple":
        return [f"c{n}" for n in range(len(call.expressions) - 1)]
    return (
        [*fixed, "ordinal"] if fixed and name == "string_split" and len(call.expressions) > 2 else fixed or []
    )


def _is_column_definition(node: exp.Expr) -> bool:
    return isinstance(node, exp.JSONColumnDef | exp.OpenJSONColumnDef | exp.ColumnDef) and bool(node.this)


def _is_argument(node: exp.Expr) -> bool:
    """False for the call itself, and for the parts of it that define columns."""
    defines = isinstance(node, exp.JSONSchema | exp.JSONColumnDef | exp.OpenJSONColumnDef | exp.ColumnDef)
    return not defines and not isinstance(node, exp.JSONTable | exp.XMLTable | exp.OpenJSON)


def _exploded(name: str, array: Trace, names: Sequence[str], call: exp.Expr, scope: Scope) -> list[Entry]:
    element = derive(name, [(CHOSEN, array)])
    if name.startswith("inline"):
        return struct_entries(element, call, scope)
    position = [_ordinality("pos", [array])] if name.startswith("pos") else []
    shape = shape_of(array, scope.reading.rules.name)
    if len(names) == len(position) + 2 or (shape and shape.is_map and not shape.in_array):
        return [*position, *(Output(part, derive(part, [(COMPUTED, array)])) for part in ("key", "value"))]
    return [*position, Output("col", element)]


def _stacked(call: exp.Expr, arguments: Sequence[Trace]) -> list[Entry]:
    """`STACK(2, a, b, c, d)` gives the rows (a, b) and (c, d)."""
    rows = int(call.name) if call.name.isdigit() else 1
    width = -(-(len(arguments) - 1) // max(rows, 1))
    return [Output(f"col{n}", either(arguments[1 + n :: width], "stack", CHOSEN)) for n in range(width)]


def _ordinality(name: str, arrays: Sequence[Trace]) -> Output:
    return Output(name, derive("ordinality", [(COMPUTED, array) for array in arrays]))


def _unnest(call: exp.Expr, node: exp.Expr, names: Sequence[str], scope: Scope) -> Source:
    family = scope.reading.rules.family
    items = call.expressions if isinstance(call, exp.Unnest) else [call]
    arrays = [trace_expression(item, scope) for item in items]
    own_alias = call.args.get("alias") if isinstance(call, exp.Unnest) else None
    names = names or ([column.name for column in own_alias.columns] if own_alias else [])
    if len(arrays) == 1 and (family in ("bigquery", "redshift", "oracle") or (family == "" and not names)):
        source = array_source(arrays[0], names[0] if names else node.alias, call, scope)
    else:
        columns = _unnested(arrays, names, node.alias or "unnest", call, scope)
        source = Source(
            (Name("unnest", "unnest"),), Relation(_described(columns, call, scope), expansion_rows(arrays))
        )
        if len(columns) == 1 and isinstance(columns[0], Output) and not names:
            source.element = columns[0].trace
    if offset := call.args.get("offset") or node.args.get("ordinality"):
        name = (
            offset.name
            if isinstance(offset, exp.Expr)
            else "offset"
            if family == "bigquery"
            else "ordinality"
        )
        source.relation = source.relation.with_entries([*source.relation.entries, _ordinality(name, arrays)])
    return source


def _unnested(
    arrays: Sequence[Trace], names: Sequence[str], alias: str, call: exp.Expr, scope: Scope
) -> list[Entry]:
    """Trino and PostgreSQL give a column for each field of an element, and Trino two for a map."""
    family = scope.reading.rules.family
    columns: list[Entry] = []
    for array in arrays:
        element = derive("element", [(CHOSEN, array)])
        shape = shape_of(array, scope.reading.rules.name)
        if shape and shape.fields and family != "duckdb" and len(names) != len(arrays):
            columns += struct_entries(element, call, scope)
        elif shape and shape.is_map and not shape.in_array:
            columns += [Output(part, derive(part, [(COMPUTED, array)])) for part in ("key", "value")]
        else:
            columns.append(Output("unnest" if family == "duckdb" else alias, element))
    if len(names) <= len(columns):
        return list(_renamed(Relation(columns), names).entries)
    if len(arrays) == 1:
        return [Output(name, derive(f"field {n}", [(COMPUTED, arrays[0])])) for n, name in enumerate(names)]
    message = "It is not known which array gives which column. Give the arrays' types in the schema."
    whole = opaque(scope.reading.gap(GapKind.UNKNOWN_SCHEMA, message, call, scope.tables), "unnest").values[0]
    return [Output(name, derive(f"field {n}", [(COMPUTED, whole)])) for n, name in enumerate(names)]


def array_source(array: Trace, alias: str, node: exp.Expr, scope: Scope) -> Source:
    """Each row is an element, known by the alias. If it is a struct, its fields are columns too."""
    element = derive("element", [(CHOSEN, array)])
    element.describe, element.line = scope.reading.describe(node), scope.reading.line(node)
    shape = shape_of(element, scope.reading.rules.name)
    entries: list[Entry] = [Output(alias or "f0_", element)]
    if shape.fields if shape else not alias:
        entries = struct_entries(element, node, scope)
    elif scope.reading.rules.family == "oracle":
        entries = [Output("column_value", element)]
    name = (Name(alias, alias),) if alias else ()
    return Source(name, Relation(entries, expansion_rows([array])), aliased=True, element=element)


def _redshift_nested(node: exp.Expr, scope: Scope) -> Source:
    """`c.orders AS o AT i`, and `UNPIVOT c.object AS value AT key`."""
    item = node.this if isinstance(node, exp.Pivot) else node
    aliased = item.this if isinstance(item, exp.AtIndex) else item
    value = aliased.this if isinstance(aliased, exp.Alias) else aliased
    array = (
        resolve_parts(table_parts(value), scope).trace
        if isinstance(value, exp.Table)
        else trace_expression(value, scope)
    )
    source = array_source(array, aliased.alias or value.name, value, scope)
    if isinstance(item, exp.AtIndex):
        index = _ordinality(item.expression.name, [array])
        source.relation = source.relation.with_entries([*source.relation.entries, index])
    return source


def expansion_rows(arrays: Sequence[Trace], label: str = "") -> Trace:
    return derive("rows", [(COPY, row_step(EXPANDS, f"expands {label}", arrays))])


def _side_by_side(
    relations: Sequence[Relation], names: Sequence[str], node: exp.Expr, scope: Scope
) -> Source:
    entries = [entry for relation in relations for entry in relation.entries]
    if node.args.get("ordinality"):
        entries.append(_ordinality("ordinality", Relation(entries).values))
    return Source((), _renamed(Relation(entries, either([relation.rows for relation in relations])), names))


def _unknown_function(call: exp.Expr, qualifiers: Sequence[exp.Expr], scope: Scope) -> Relation:
    reading = scope.reading
    name = ".".join([*(part.name for part in qualifiers), function_name(call)])
    message = f"The table function {name} is not known. Give its definition, or declare the lineage."
    gap = reading.gap(GapKind.UNSUPPORTED, message, call)
    inputs, tables = [], frozenset[DatasetRef]()
    for argument in call.iter_expressions():
        argument = argument.expression if isinstance(argument, exp.Kwarg | exp.PropertyEQ) else argument
        if (
            function_name(argument) == "table"
            and isinstance(argument, exp.Anonymous)
            and argument.expressions
        ):
            argument = argument.expressions[0]
            parts = dotted_parts(argument)
            tables |= (
                table_source(parts, call, scope).relation
                if parts
                else reading.script.relation(argument, scope)
            ).tables
        elif isinstance(argument, exp.Table | exp.Query):
            tables |= reading.script.relation(argument, scope.child()).tables
        elif scope.sources and not name.startswith("open"):  # OPENQUERY's first argument names a server.
            inputs.append((COMPUTED, trace_expression(argument, scope)))
    return opaque(gap, reading.script.render(call).lower() if not inputs else name, inputs, tables)


def _renamed(relation: Relation, names: Sequence[str]) -> Relation:
    if not names:
        return relation
    values = relation.by_position(len(names))
    outputs: list[Entry] = [Output(name, value) for name, value in zip(names, values, strict=False)]
    return relation.with_entries(
        outputs if relation.unlisted else [*outputs, *relation.entries[len(names) :]]
    )


def _described(entries: Sequence[Entry], call: exp.Expr, scope: Scope) -> list[Entry]:
    describe, line = scope.reading.describe(call), scope.reading.line(call)
    for entry in entries:
        if isinstance(entry, Output) and entry.trace.describe is None and entry.trace.source is None:
            entry.trace.describe, entry.trace.line, entry.line = describe, line, line
    return list(entries)
