"""Rewrites the query syntax that sqlglot lacks into syntax with the same lineage."""

from collections.abc import Iterator

from lineage_assets.sql.text.fragment import Edit, Fragment

ALIASED_VALUE = "__aliased"

_AFTER_JOIN = (
    "ON",
    "USING",
    "JOIN",
    "LEFT",
    "RIGHT",
    "FULL",
    "INNER",
    "CROSS",
    "NATURAL",
    "WHERE",
    "GROUP",
    "ORDER",
    "LIMIT",
    "HAVING",
    "UNION",
    ",",
    ")",
)


def query_edits(statement: Fragment) -> Iterator[Edit]:
    for index in range(len(statement)):
        if repair := _REPAIRS.get(statement.word(index)):
            yield from repair(statement, index)


def _openrowset(statement: Fragment, index: int) -> Iterator[Edit]:
    if statement.has("( BULK", index + 1):
        stop = statement.after_brackets(index + 1)
        stop = statement.after_brackets(stop + 1) if statement.has("WITH (", stop) else stop
        yield Edit(index, stop, f"read_files({statement[index + 3 : index + 4].text.lstrip('Nn')})")


def _pipe_operator(statement: Fragment, index: int) -> Iterator[Edit]:
    """BigQuery's `|> SET`, `|> DROP` and `|> RENAME` are star modifiers."""
    verb = statement.word(index + 2)
    if statement.word(index + 1) == ">" and verb in ("SET", "DROP", "RENAME"):
        stop = statement.until(("|", ")"), index + 2)
        items = statement[index + 3 : stop].split()
        listed = [f"{item[2:].text} AS {item[:1].text}" if verb == "SET" else item.text for item in items]
        modifier = {"SET": "REPLACE", "DROP": "EXCEPT"}.get(verb, verb)
        yield Edit(index + 2, stop, f"SELECT * {modifier} ({', '.join(listed)})")


def _pivot_aliases(statement: Fragment, index: int) -> Iterator[Edit]:
    """DuckDB's `PIVOT t ON a IN (1 AS one)`."""
    on = statement.until(("ON", ")"), index)
    for at in range(on, statement.until(("USING", "GROUP", ")"), on)):
        if statement.word(at) == "AS" and statement.word(at - 2) in ("(", ","):
            value, alias = statement[at - 1 : at].text, statement.value(at + 1).replace("'", "''")
            yield Edit(at - 1, at + 2, f"{ALIASED_VALUE}({value}, '{alias}')")


def _unpivot_values(statement: Fragment, index: int) -> Iterator[Edit]:
    if statement.word(index - 2) == "NAME":
        yield Edit(index, index + 1, "VALUE")


def _unnest_first(statement: Fragment, index: int) -> Iterator[Edit]:
    """The parser does not let a parenthesised join start with UNNEST, though it may with a subquery."""
    if statement.word(index - 1) == "(" and statement.word(index - 2) in ("JOIN", "FROM"):
        yield Edit(index, index, "(SELECT * FROM")
        yield Edit(stop := statement.after_brackets(index + 1), stop, ")")


def _with_expression(statement: Fragment, index: int) -> Iterator[Edit]:
    """BigQuery's `WITH(n AS a + b, n * c)` binds names as a lambda does."""
    if (
        statement.family == "bigquery"
        and statement.word(index + 1) == "("
        and statement.word(index + 3) == "AS"
    ):
        *bindings, body = statement.inside(index + 1).split()
        opening = "".join(f"transform({binding[2:].text}, {binding[:1].text} -> " for binding in bindings)
        yield Edit(index, statement.after_brackets(index + 1), f"{opening}{body.text}{')' * len(bindings)}")


def _time_window(statement: Fragment, index: int) -> Iterator[Edit]:
    """Spark's `GROUP BY window(ts, '1 hour')`, whose result is then called `window`."""
    if statement.family == "spark" and statement.word(index + 1) == "(":
        call = f"time_{statement[index : statement.after_brackets(index + 1)].text}"
        yield Edit(index, index + 1, "time_window")
        for at in range(index):
            if statement.word(at) == "WINDOW" and statement.word(at + 1) != "(":
                yield Edit(at, at + 1, call if statement.word(at + 1) == "." else f"{call} AS `window`")


def _bare_join(statement: Fragment, index: int) -> Iterator[Edit]:
    """The parser takes time exponential in the number of joins that have no condition."""
    if (
        statement.word(index - 1) not in ("CROSS", "NATURAL", "ARRAY")
        and statement.word(index - 2) != "NATURAL"
    ):
        stop = statement.until(_AFTER_JOIN, index + 1)
        if statement.word(stop) not in ("ON", "USING"):
            yield Edit(stop, stop, "ON TRUE")


_REPAIRS = {
    "OPENROWSET": _openrowset,
    "|": _pipe_operator,
    "PIVOT": _pivot_aliases,
    "VALUES": _unpivot_values,
    "UNNEST": _unnest_first,
    "WITH": _with_expression,
    "WINDOW": _time_window,
}


def bare_join_edits(statement: Fragment) -> Iterator[Edit]:
    for index in range(len(statement)):
        if statement.word(index) == "JOIN":
            yield from _bare_join(statement, index)
