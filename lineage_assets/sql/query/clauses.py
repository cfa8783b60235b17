"""The clauses that shape a query's rows: filters, grouping, DISTINCT, ordering and limits."""

from collections.abc import Iterator, Sequence

from sqlglot import exp

from lineage_assets.model.dataset import METRIC_TYPE
from lineage_assets.model.names import CaseRule
from lineage_assets.sql.flow.relation import Output, Relation, fingerprint_of, row_step, shaped
from lineage_assets.sql.flow.trace import COPY, FILTER, GROUP_BY, SORT, Hop, Trace, derive, unknown
from lineage_assets.sql.query.aliases import is_position
from lineage_assets.sql.query.expressions import trace_expression
from lineage_assets.sql.query.scope import Aliases, Scope
from lineage_assets.sql.query.walk import unwrap
from lineage_assets.sql.text.parsing import spelled

_GROUPINGS = (exp.Rollup, exp.Cube, exp.GroupingSets, exp.Tuple)


def conjuncts(condition: exp.Expr) -> Iterator[exp.Expr]:
    stack = [condition]
    while stack:
        node = stack.pop()
        if type(inner := unwrap(node)) is exp.And:
            stack += [inner.expression, inner.this]
        else:
            yield node


def apply_filter(condition: exp.Expr, keyword: str, scope: Scope) -> None:
    """Each operand of AND is a step of its own, so that two queries' filters can be compared one by one."""
    reading = scope.reading
    steps = [
        row_step(
            FILTER,
            keyword,
            [trace_expression(part, scope)],
            reading.describe(part, keyword),
            reading.line(part),
        )
        for part in conjuncts(condition)
    ]
    scope.rows = shaped(scope.rows, steps)


def group_rows(node: exp.Select, result: Relation, scope: Scope) -> None:
    rules = scope.reading.rules
    if group := node.args.get("group"):
        scope.alias_rule = Aliases.FALLBACK if rules.aliases_in_group_by else Aliases.HIDDEN
        if rules.family in ("bigquery", "clickhouse"):
            scope.alias_rule = Aliases.FIRST
        keys = _group_keys(group, result, scope)
        if any(key.aggregated_in is scope for key in keys):
            scope.reading.refuse("An aggregate cannot be grouped by. Correct the SQL.", group, scope.tables)
        label = " ".join(key for key in ("cube", "rollup", "totals") if group.args.get(key))
        plain = not label and not any(isinstance(key, _GROUPINGS) for key in group.expressions)
        keys = sorted(keys, key=fingerprint_of) if plain else keys
        _add(GROUP_BY, f"group {label}", keys, group, scope)
        if plain:
            _check_grouped(node, result, keys, scope)
    elif scope.aggregated:
        _check_grouped(node, result, [], scope)
        scope.rows = derive("one row", [(COPY, scope.rows)])
    if having := node.args.get("having"):
        scope.alias_rule = Aliases.FIRST if rules.family == "clickhouse" else Aliases.UNLESS_AGGREGATED
        apply_filter(having.this, "HAVING", scope)
    if qualify := node.args.get("qualify"):
        scope.alias_rule = Aliases.FIRST if rules.family in ("bigquery", "clickhouse") else Aliases.FALLBACK
        apply_filter(qualify.this, "QUALIFY", scope)


def _group_keys(group: exp.Expr, result: Relation, scope: Scope) -> list[Trace]:
    keys = [_group_key(key, result, scope) for key in group.iter_expressions()]
    if group.args.get("all") and not keys:
        return [value for value in result.values if value.aggregated_in is not scope]
    return keys


def _group_key(node: exp.Expr, result: Relation, scope: Scope) -> Trace:
    if isinstance(node, _GROUPINGS):
        return derive(node.key, [(COPY, _group_key(key, result, scope)) for key in node.expressions])
    return _ordinal(unwrap(node), result, scope) or trace_expression(node, scope)


def _check_grouped(node: exp.Select, result: Relation, keys: Sequence[Trace], scope: Scope) -> None:
    """A plain column must be a key, so one added upstream breaks `SELECT *, COUNT(*) ... GROUP BY 1, 2`."""
    family = scope.reading.rules.family
    group = node.args.get("group")
    # PostgreSQL accepts the other columns of a table whose primary key is among the keys.
    by_key = (
        family == "postgres" and group and (len(keys) == 1 or not all(map(is_position, group.expressions)))
    )
    has_variables = any(held.trace.anchored for held in scope.reading.script.memory.variables.values())
    if family in ("mysql", "sqlite") or by_key or has_variables or result.unlisted:
        return
    grouped = {key.fingerprint for key in keys}
    if any(key.gap or key.member for key in keys):
        return
    for output in result.outputs:
        trace = output.trace
        while trace.describe is None and len(trace.inputs) == 1 and trace.inputs[0][0] == COPY:
            trace = trace.inputs[0][1]
        from_below = trace.source is not None or (trace.serial < scope.first_own_serial and trace.anchored)
        is_key = any(
            item.fingerprint in grouped
            for item in (output.trace, *(i for _, i in trace.inputs if trace.describe is None))
        )
        if from_below and not is_key and not scope.correlated and trace.type != METRIC_TYPE:
            message = f"{output.name} is neither grouped nor aggregated. Correct the SQL or the schema."
            scope.reading.refuse(message, node.args.get("group") or node.expressions[0], scope.tables)


def _ordinal(node: exp.Expr, result: Relation, scope: Scope) -> Trace | None:
    if not isinstance(node, exp.Literal) or node.is_string or not is_position(node):
        return None
    number = int(node.name)
    if result.unlisted:
        listed = result.entries[:number]
        if all(isinstance(entry, Output) for entry in listed) and 0 < number == len(listed):
            return result.values[number - 1]
        return derive(f"#{number}", [(COPY, value) for value in result.values])
    if 0 < number <= len(result.entries):
        entry = result.entries[number - 1]
        return entry.trace if isinstance(entry, Output) else entry.whole
    gap = scope.reading.refuse(
        f"There is no column number {number} to group or order by.", node, scope.tables
    )
    return unknown(gap, f"#{number}")


def after_select(node: exp.Expr, result: Relation, scope: Scope) -> None:
    args = node.args
    scope.alias_rule = (
        Aliases.UNLESS_AGGREGATED if scope.reading.rules.aliases_win_in_order_by else Aliases.FALLBACK
    )
    if distinct := isinstance(node, exp.Select) and args.get("distinct"):
        on = distinct.args.get("on")
        named = () if on is None else on.expressions if isinstance(on, exp.Tuple) else [on]
        keys = [_sort_value(key, result, scope) for key in named] or result.values
        _add(GROUP_BY, "distinct on" if on else "distinct", sorted(keys, key=fingerprint_of), distinct, scope)
    for key in ("distribute", "cluster", "sort", "order"):
        if clause := args.get(key):
            _add(SORT, key, [_sort_key(item, result, scope) for item in clause.expressions], clause, scope)
    for key in ("limit", "offset"):
        if clause := args.get(key):
            _add(FILTER, key, [trace_expression(clause, scope)], clause, scope)
    if form := args.get("for_"):
        scope.rows = derive(spelled(form), [(COPY, scope.rows)])


def _sort_key(item: exp.Expr, result: Relation, scope: Scope) -> Trace:
    value = _sort_value(item.this if isinstance(item, exp.Ordered) else item, result, scope)
    return derive(f"{bool(item.args.get('desc'))} {bool(item.args.get('nulls_first'))}", [(COPY, value)])


def _sort_value(node: exp.Expr, result: Relation, scope: Scope) -> Trace:
    """A bare name means an output before it means a source column."""
    if isinstance(node, exp.Var) and node.name.upper() == "ALL":
        return derive("all", [(COPY, value) for value in result.values])
    if type(node) is exp.Column and not node.table and (found := result.named(node.name.lower())):
        output = next((output for output in found if output.name == node.name), found[0])
        output = (
            scope.aliases.get(node.name.lower(), output)
            if scope.reading.rules.case is CaseRule.IGNORE
            else output
        )
        scope.reading.notes.reads.update(output.trace.reads)
        return output.trace
    return _ordinal(node, result, scope) or trace_expression(node, scope)


def _add(hop: Hop, label: str, values: Sequence[Trace], clause: exp.Expr, scope: Scope) -> None:
    step = row_step(hop, label, values, scope.reading.describe(clause), scope.reading.line(clause))
    scope.rows = shaped(scope.rows, [step])
