"""Finds where a T-SQL statement ends, as it needs no semicolon."""

from lineage_assets.sql.text.fragment import Fragment
from lineage_assets.sql.text.lexer import Kind

_VERBS = ("SELECT", "INSERT", "UPDATE", "DELETE", "MERGE")
_STARTERS = frozenset(
    (
        "SELECT INSERT UPDATE DELETE MERGE WITH CREATE ALTER DROP TRUNCATE DECLARE SET IF ELSE WHILE "
        "BEGIN END EXEC EXECUTE RETURN PRINT RAISERROR THROW COMMIT ROLLBACK SAVE OPEN CLOSE FETCH "
        "DEALLOCATE USE GOTO BREAK CONTINUE WAITFOR GRANT DENY REVOKE BULK DBCC CHECKPOINT"
    ).split()
)
_BEFORE_QUERY = ("UNION", "ALL", "EXCEPT", "INTERSECT", "AS", "FOR", "RETURN")


def statement_end(script: Fragment, start: int) -> int:
    """Also finds the end of an IF or WHILE condition, where the statement that it guards starts."""
    first = script.word(start)
    verb = first if first in _VERBS else ""
    has_source = has_set = False
    for index in script.outer(start):
        word = script.word(index)
        if word == ";":
            return index
        if index == start:
            continue
        if word == "VALUES" or (word == "(" and script.word(index + 1) == "SELECT"):
            has_source = has_source or bool(verb)
        if script.word(index + 1) == ":" and script.kind(index) is Kind.WORD:
            return index  # A label.
        if word not in _STARTERS or script.word(index - 1) == ".":
            continue
        if first == "WITH" and not verb and word in _VERBS:
            verb = word
        elif word in ("SELECT", "EXEC", "EXECUTE") and verb == "INSERT" and not has_source:
            has_source = True
        elif word == "SET" and verb == "UPDATE" and not has_set and script.word(start + 1) != "STATISTICS":
            has_set = True
        elif not _continues(script, start, index):
            return index
    return len(script)


def _continues(script: Fragment, start: int, index: int) -> bool:
    first, word, before, after = (script.word(n) for n in (start, index, index - 1, index + 1))
    if first in ("GRANT", "DENY", "REVOKE"):
        return script[start:index].find(("TO", "FROM")) is None or word == "WITH" or before == "WITH"
    if word == "WITH":
        return before in _BEFORE_QUERY or not _starts_cte(script, index)
    if word == "SELECT":
        follows_ctes = (
            before == ")"
            and first in ("CREATE", "ALTER", "DECLARE", "RETURN")
            and _open_with(script, start, index)
        )
        return before in _BEFORE_QUERY or follows_ctes
    if word in ("INSERT", "UPDATE", "DELETE"):
        return (
            before in ("THEN", "FOR", "ON", "BULK") and (before != "ON" or first != "SET")
        ) or _is_update_test(script, index)
    if word == "SET":
        return before in ("UPDATE", "DELETE") or (
            first == "ALTER" and not after.startswith("@") and index - start < 8
        )
    if word in ("DROP", "ALTER"):
        return before == "OR" or (first == "ALTER" and after in ("COLUMN", "CONSTRAINT", "PERIOD"))
    if word == "IF":
        return first in ("DROP", "ALTER") and after == "EXISTS" and script.word(index + 2) != "("
    return (word == "FETCH" and before in ("ROW", "ROWS")) or (word == "MERGE" and after in ("JOIN", "UNION"))


def _is_update_test(script: Fragment, index: int) -> bool:
    """A trigger's `IF UPDATE(column)`."""
    return script.word(index) == "UPDATE" and script.word(index + 1) == "("


def _starts_cte(script: Fragment, index: int) -> bool:
    after = script.after_brackets(index + 2) if script.word(index + 2) == "(" else index + 2
    return script.is_name(index + 1) and script.has("AS (", after)


def _open_with(script: Fragment, start: int, index: int) -> bool:
    before = script[start:index]
    return before.find(("SELECT",)) is None and any(
        before.word(n) == "WITH" and _starts_cte(before, n) for n in before.outer()
    )
