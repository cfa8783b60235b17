"""Ways to edit a model's SQL. Each takes a tree and edits it, or raises Unsuited."""

from dataclasses import dataclass
from random import Random

import sqlglot
from sqlglot import exp


class Unsuited(Exception):
    pass


@dataclass
class Site:
    tree: exp.Expression
    random: Random
    names: list[str]
    """Column names from all over the project."""
    has_star_reader: bool

    def one(self, items):
        items = list(items)
        if not items:
            raise Unsuited
        return self.random.choice(items)

    def node(self, *kinds, where=lambda node: True):
        return self.one(filter(where, self.tree.find_all(*kinds)))

    def select(self, least=1):
        return self.node(exp.Select, where=lambda select: len(select.expressions) >= least)

    def output(self):
        return self.one(item for item in self.select().expressions if not item.is_star)

    def column(self, select):
        own = (c for c in select.find_all(exp.Column) if not c.is_star and c.parent_select is select)
        return self.one(own).copy()

    def plain_top(self):
        """The outermost SELECT, if neither it nor any reader depends on its width or order."""
        top = self.tree
        if self.has_star_reader or not isinstance(top, exp.Select) or top.args.get("group"):
            raise Unsuited
        return top


def sql(text):
    return sqlglot.parse_one(text, "duckdb")


def wrap(site, template):
    item = site.output()
    item.replace(exp.alias_(sql(template.format(item.unalias().sql("duckdb"))), item.alias_or_name or "made"))


def reformat(site):
    return site.tree.sql("duckdb", pretty=site.random.random() < 0.5, leading_comma=True, comments=False)


def comment(site):
    site.output().add_comments([" where 1 = 0; drop table x "])
    return "-- Reviewed.\n" + site.tree.sql("duckdb", pretty=True) + "\n/* The end. */"


def quote_names(site):
    return site.tree.sql("duckdb", identify=True)


def rename_cte(site):
    cte = site.node(exp.CTE)
    old = cte.alias
    cte.args["alias"].set("this", exp.to_identifier("step_one"))
    tables = [table for table in site.tree.find_all(exp.Table) if table.name == old and not table.db]
    for table in tables:
        table.set("this", exp.to_identifier("step_one"))
        if not table.alias:
            _requalify(table.parent_select, old, "step_one")


def rename_alias(site):
    table = site.node(exp.Table, where=lambda table: table.alias)
    _requalify(table.parent_select, table.alias, "other_alias")
    table.args["alias"].set("this", exp.to_identifier("other_alias"))


def _requalify(select, old, new):
    for column in select.find_all(exp.Column):
        if column.table == old:
            column.set("table", exp.to_identifier(new))


def bracket(site):
    wrap(site, "({})")


def wrap_in_cte(site):
    return f"with final_result as ({site.tree.sql('duckdb')}) select * from final_result"


def add_unused_cte(site):
    site.tree.with_("spare", as_="select 1 as one", copy=False)


def add_fresh_column(site):
    site.plain_top().select("42 as brand_new", copy=False)


def reorder_unread_order(site):
    site.random.shuffle(site.plain_top().expressions)


HARMLESS = [
    reformat, comment, quote_names, rename_cte, rename_alias, bracket, wrap_in_cte, add_unused_cte,
    add_fresh_column, reorder_unread_order,
]  # fmt: skip


def drop_column(site):
    site.one(site.select(least=2).expressions).pop()


def rename_column(site):
    item = site.output()
    item.replace(exp.alias_(item.unalias().copy(), site.one(["new_name", *site.names[:3]])))


def add_column(site):
    select = site.select()
    value = site.one([sql("42"), sql("row_number() over ()"), site.column(select)])
    items = select.expressions
    items.insert(site.random.randint(0, len(items)), exp.alias_(value, "extra"))
    select.set("expressions", items)


def add_clashing_column(site):
    select = site.select()
    select.select(exp.alias_(site.one([sql("1"), site.column(select)]), site.one(site.names)), copy=False)


def add_source_column(site):
    site.select().select(site.one(site.names), copy=False)


def add_aggregate(site):
    site.select().select("count(*) as tally", copy=False)


def reorder_columns(site):
    site.random.shuffle(site.select(least=2).expressions)


def swap_names(site):
    select = site.select(least=2)
    one, two = site.random.sample(select.expressions, 2)
    if one.is_star or two.is_star or not (one.alias_or_name and two.alias_or_name):
        raise Unsuited
    one.replace(exp.alias_(one.unalias().copy(), two.alias_or_name))
    two.replace(exp.alias_(two.unalias().copy(), one.alias_or_name))


def use_star(site):
    site.select().set("expressions", [exp.Star()])


def change_expression(site):
    wrap(
        site,
        site.one(["({}) + 1", "coalesce({}, 0)", "cast({} as varchar)", "nullif({0}, {0})", "upper({})"]),
    )


def change_source_column(site):
    column = site.node(exp.Column, where=lambda column: not column.is_star and column.parent_select)
    column.replace(site.column(column.parent_select))


def change_literal(site):
    literal = site.node(exp.Literal)
    literal.set("this", literal.name + "x" if literal.is_string else str(int(float(literal.name)) + 1))


def change_literal_case(site):
    literal = site.node(exp.Literal, where=lambda literal: literal.is_string)
    literal.set("this", literal.name.swapcase())


_OTHER = {
    exp.Sum: exp.Max, exp.Min: exp.Max, exp.Max: exp.Min, exp.Avg: exp.Sum, exp.Lower: exp.Upper,
    exp.Add: exp.Sub, exp.Sub: exp.Add, exp.Mul: exp.Add, exp.EQ: exp.NEQ, exp.NEQ: exp.EQ, exp.LT: exp.GTE,
    exp.LTE: exp.LT, exp.GT: exp.LT, exp.And: exp.Or, exp.Union: exp.Except,
}  # fmt: skip


def change_operator(site):
    node = site.node(*_OTHER, where=lambda node: node.parent)
    node.replace(_OTHER[type(node)](**{k: v for k, v in node.args.items() if k in ("this", "expression")}))


def swap_operands(site):
    node = site.node(exp.Sub, exp.Div, exp.LT, exp.LTE, exp.GT)
    left, right = node.this.copy(), node.expression.copy()
    node.set("this", exp.paren(right))
    node.set("expression", exp.paren(left))


def aggregate_distinct(site):
    node = site.node(exp.Sum, exp.Avg)
    node.set("this", exp.Distinct(expressions=[node.this]))


def add_filter(site):
    select = site.select()
    select.where(site.one(["false", f"hash({site.column(select).sql('duckdb')}) % 2 = 0"]), copy=False)


def remove_clause(site):
    site.node(exp.Where, exp.Having, exp.Qualify, exp.Limit, exp.Group, exp.Join).pop()


def change_join(site):
    join = site.node(exp.Join)
    side, kind = site.one([("left", None), ("right", None), ("full", None), (None, "inner"), (None, "anti")])
    join.set("side", side)
    join.set("kind", kind)


def add_join(site):
    site.select().join("(values (1), (2)) as twice(copy_number)", join_type="cross", copy=False)


def add_distinct(site):
    site.select().distinct(copy=False)


def add_limit(site):
    select = site.select()
    site.one([select.limit, select.offset])(2, copy=False)


def add_sample(site):
    site.select().set("sample", sql("select 1 from t using sample 2 rows").args["sample"])


def add_group_key(site):
    select = site.node(exp.Select, where=lambda select: select.args.get("group"))
    select.group_by(site.column(select), copy=False)


def flip_sort(site):
    ordered = site.node(exp.Ordered)
    ordered.set("desc", not ordered.args.get("desc"))


def change_window(site):
    site.node(exp.Window).set("partition_by", None)


def toggle_union(site):
    union = site.node(exp.Union)
    union.set("distinct", not union.args.get("distinct"))


def repeat_rows(site):
    text = site.tree.sql("duckdb")
    return f"({text}) union all ({text})"


def change_table(site):
    table = site.node(exp.Table, where=lambda table: table.name in ("stg_refunds", "late_refunds"))
    table.set("this", exp.to_identifier("refunds"))
    table.set("db", exp.to_identifier("raw"))


OTHERS = [
    drop_column, rename_column, add_column, add_clashing_column, add_source_column, add_aggregate,
    reorder_columns, swap_names, use_star, change_expression, change_source_column, change_literal,
    change_literal_case, change_operator, swap_operands, aggregate_distinct, add_filter, remove_clause,
    change_join, add_join, add_distinct, add_limit, add_sample, add_group_key, flip_sort, change_window,
    toggle_union, repeat_rows, change_table,
    # Changes of schema are where a false "safe" is likeliest, so they come up more often.
    drop_column, rename_column, add_column, add_clashing_column, reorder_columns,
]  # fmt: skip
