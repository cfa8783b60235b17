"""When a name or a number means an item of the select list."""

from sqlglot import exp

from lineage_assets.sql.flow.relation import Output
from lineage_assets.sql.query.scope import Aliases, Scope


def alias_first(name: exp.Expr, scope: Scope) -> Output | None:
    alias = alias_for(name, scope)
    if alias is None or scope.alias_rule is Aliases.FIRST:
        return alias
    if isinstance(name.find_ancestor(exp.AggFunc, exp.Select), exp.AggFunc):
        return None
    group = scope.select.args.get("group") if scope.select else None
    grouped = group and any(
        key.name.lower() == name.name.lower()
        for key in group.expressions
        if key.is_leaf() or type(key) is exp.Column
    )
    return None if grouped else alias


def alias_for(name: exp.Expr, scope: Scope) -> Output | None:
    folded = name.name.lower()
    alias = scope.aliases.get(folded)
    if alias is None and scope.looks_ahead:
        alias = forward_alias(folded, scope)
    if alias is not None and alias.trace.aggregated_in is scope:
        # An aggregate cannot be filtered on, grouped by or aggregated again, so the name is a column's.
        around = name.find_ancestor(exp.AggFunc, exp.Where, exp.Group, exp.Select)
        windowed = isinstance(around, exp.AggFunc) and around.find_ancestor(exp.Window) is not None
        if not isinstance(around, exp.Select | None) and not windowed:
            return None
    return alias


def forward_alias(folded: str, scope: Scope) -> Output | None:
    """An alias that is defined later. Taking it out while it is resolved ends any cycle."""
    node = pending_aliases(scope).pop(folded, None)
    if node is None:
        return None
    scope.aliases[folded] = Output(node.alias, scope.reading.script.value(node.this, node, scope))
    return scope.aliases[folded]


def pending_aliases(scope: Scope) -> dict[str, exp.Expr]:
    if scope.pending_aliases is None:
        nodes = scope.select.expressions if scope.select else []
        if scope.reading.rules.family == "clickhouse":  # There any part of an expression can have an alias.
            nodes = [n for node in nodes for n in node.walk(prune=lambda n: isinstance(n, exp.Query))]
        scope.pending_aliases = {node.alias.lower(): node for node in nodes if isinstance(node, exp.Alias)}
        scope.pending_aliases.update(scope.parent.deferred if scope.parent else {})
    return scope.pending_aliases


def may_be_a_column(name: exp.Expr, scope: Scope) -> bool:
    """Whether the query would be as plausible if this alias's name were a source column's."""
    group = name.find_ancestor(exp.Group, exp.Select)
    if not isinstance(group, exp.Group) or scope.select is None:
        is_grouped = scope.select is not None and scope.select.args.get("group") is not None
        if is_grouped and name.find_ancestor(exp.Where, exp.AggFunc) is None:
            return False  # A column could stand here only as a key, and then GROUP BY would have named it.
        return scope.alias_rule is Aliases.LATERAL or name.find_ancestor(exp.Window) is not None
    # It would be valid only if the other keys already cover the aliased expression.
    items, folded = scope.select.expressions, name.name.lower()
    ordinals = [
        items[int(k.name) - 1] for k in group.expressions if is_position(k) and 0 < int(k.name) <= len(items)
    ]
    covered = {column.name.lower() for key in (group, *ordinals) for column in key.find_all(exp.Column)}
    own = (column for item in items if item.alias.lower() == folded for column in item.find_all(exp.Column))
    return all(column.name.lower() in covered for column in own)


def is_position(node: exp.Expr) -> bool:
    return isinstance(node, exp.Parameter | exp.PositionalColumn | exp.Literal) and node.name.isdigit()
