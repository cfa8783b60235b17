"""Takes the destination out of a statement whose result goes to variables, a file or a second table."""

from dataclasses import dataclass, field

from lineage_assets.sql.memory import Memory
from lineage_assets.sql.script.variables import ASSIGNS, compound_value
from lineage_assets.sql.text.fragment import Edit, Fragment
from lineage_assets.sql.text.lexer import Kind

_AFTER_OUTFILE = ("FROM", "WHERE", "UNION")


@dataclass(frozen=True, slots=True)
class Into:
    statement: Fragment
    variables: list[Fragment] = field(default_factory=list)
    values: list[Fragment] = field(default_factory=list)
    """The expression for each variable, where the statement spells one out."""
    file: str | None = None
    table: Fragment | None = None
    """The target of T-SQL's OUTPUT, with its column list."""


def split_into(statement: Fragment, memory: Memory, in_routine: bool) -> Into:
    if statement.family == "tsql":
        return _output_into(statement) or _select_assignments(statement) or Into(statement)
    verb = statement.find(
        ("SELECT", "SEL", "INSERT", "UPDATE", "DELETE", "MERGE", "CREATE", "REPLACE", "FROM")
    )
    is_query = verb is not None and statement.word(verb) in ("SELECT", "SEL")
    start = verb if is_query else statement.find(("RETURNING", "RETURN"))
    at = None if start is None else statement.find(("INTO",), start)
    if at is None:
        return Into(statement)
    if statement.word(at + 1) in ("OUTFILE", "DUMPFILE"):
        return Into(
            statement.edited([Edit(at, statement.until(_AFTER_OUTFILE, at))]), file=statement.value(at + 2)
        )
    variables, edit = into_clause(statement, at)
    first = variables[0].value(0).lower() if variables else ""
    is_table = (
        statement.word(at + 1) in ("TEMP", "TEMPORARY", "TABLE", "UNLOGGED")
        and statement.is_name(at + 2)
        and statement.word(at + 2) != "FROM"
    )
    if (
        is_query
        and not (first in memory.variables or first[:1] in ("@", ":"))
        and (is_table or not in_routine)
    ):
        return Into(statement)
    return Into(statement.edited([edit]), variables, statement[(start or 0) + 1 : at].split())


def into_clause(statement: Fragment, at: int) -> tuple[list[Fragment], Edit]:
    """The variables after the INTO at `at`, and the edit that removes the clause."""
    start = stop = at + 1 + (statement.word(at + 1) == "STRICT")
    while True:
        stop = statement.after_name(stop)
        if statement.word(stop) == "(" and statement.family == "oracle":
            stop = statement.after_brackets(stop)
        if statement.word(stop) != ",":
            break
        stop += 1
    return statement[start:stop].split(), Edit(at - 2 * (statement.word(at - 1) == "COLLECT"), stop)


def _output_into(statement: Fragment) -> Into | None:
    output = statement.find(("OUTPUT",))
    at = None if output is None else statement.find(("INTO",), output)
    if at is None:
        return None
    stop = statement.after_name(at + 1)
    stop = statement.after_brackets(stop) if statement.word(stop) == "(" else stop
    end = (
        statement.until(("FROM", "WHERE", "SELECT", "VALUES"), stop)
        if statement.word(stop) == "OUTPUT"
        else stop
    )
    return Into(statement.edited([Edit(at, end)]), table=statement[at + 1 : stop])


def _select_assignments(statement: Fragment) -> Into | None:
    """`SELECT @a = x, @b += y FROM t`."""
    verb = statement.find(("SELECT", "INSERT", "UPDATE", "DELETE", "MERGE", "CREATE", "ALTER"))
    if verb is None or statement.word(verb) != "SELECT":
        return None
    stop = statement.until(("FROM", "WHERE"), verb)
    starts = [
        n
        for n in statement[:stop].outer(verb)
        if statement.word(n).startswith("@")
        and statement.kind(n) is Kind.WORD
        and statement.word(n + 1) in ASSIGNS
    ]
    if not starts:
        return None
    items = [statement[n : min(statement.until((",",), n), stop)] for n in starts]
    edits = [
        Edit(
            n,
            n + 2,
            "" if statement.word(n + 1) == "=" else f"{statement.value(n)} {statement.word(n + 1)[0]}",
        )
        for n in starts
    ]
    return Into(
        statement.edited(edits), [item[:1] for item in items], [compound_value(item, 1) for item in items]
    )
