"""Rewrites valid SQL that sqlglot refuses or misreads into SQL with the same lineage."""

from collections.abc import Iterator

from lineage_assets.sql.text.fragment import Edit, Fragment
from lineage_assets.sql.text.lexer import Kind
from lineage_assets.sql.text.query_repairs import query_edits
from lineage_assets.sql.text.templates import is_hole

QUERY_STARTS = ("SELECT", "SEL", "WITH", "VALUES", "TABLE", "FROM", "PIVOT", "UNPIVOT", "(")

_HINTS = ("TABLOCK", "HOLDLOCK", "ROWLOCK", "KEEP")
_TERADATA_VERBS = {"SEL": "SELECT", "INS": "INSERT", "UPD": "UPDATE", "DEL": "DELETE"}
_TERADATA_PHRASES = frozenset(
    (
        "FORMAT TITLE NAMED CASESPECIFIC CS UPPERCASE UC NOT INTEGER INT SMALLINT BIGINT BYTEINT DECIMAL "
        "DEC FLOAT CHAR VARCHAR DATE TIMESTAMP"
    ).split()
)
_BEFORE_OPERAND = frozenset(
    (
        "SELECT FROM JOIN WHERE AND OR NOT ON BY AS IN IS LIKE ILIKE BETWEEN CASE WHEN THEN ELSE SET INTO "
        "UPDATE TABLE VIEW USING HAVING QUALIFY LIMIT OFFSET TOP INTERVAL DISTINCT ALL EXISTS VALUES DATE "
        "TIMESTAMP MERGE DELETE INSERT OVERWRITE TRUNCATE USE SCHEMA DATABASE CALL EXEC EXECUTE WITH ZONE "
        "TO FIRST NEXT SEL OVER UNION EXCEPT INTERSECT CREATE"
    ).split()
)
_AFTER_QUERY = (
    "WITH DATA",
    "WITH NO",
    "WITH CHECK",
    "WITH CASCADED",
    "WITH LOCAL",
    "WITH READ",
    "DISTRIBUTED",
    "PRIMARY INDEX",
    "UNIQUE PRIMARY",
    "NO PRIMARY",
    "ON COMMIT",
)
_TEMPORARY = ("TEMP", "TEMPORARY", "VOLATILE")


def always(statement: Fragment) -> Fragment:
    """Repairs that are made before the first attempt, since sqlglot would read some of these wrongly."""
    if statement.family == "teradata":
        statement = statement.edited(_teradata_words(statement))
        statement = statement.edited(_teradata_statements(statement))
    return statement.edited([*_verbs(statement), *_clauses(statement)])


def after_failure(statement: Fragment) -> Fragment:
    statement = statement.without_comments()  # One between GROUP and BY is too much for the tokenizer.
    statement = statement.edited(query_edits(statement))
    statement = statement.edited(_parameters(statement))
    return statement.edited(_plain_create(statement)) if statement.word(0) == "CREATE" else statement


def stray_templates(statement: Fragment) -> list[int]:
    """Templates that stand where no name or value can: each is some clause that cannot be seen."""
    return [
        index
        for index in range(len(statement))
        if is_hole(statement.word(index))
        and statement.word(index + 1) != "."
        and not _expects_operand(statement, index)
    ]


def _expects_operand(statement: Fragment, index: int) -> bool:
    before = statement.word(index - 1)
    return before in _BEFORE_OPERAND or (
        statement.kind(index - 1) is Kind.SYMBOL and before not in (")", "]")
    )


def _verbs(statement: Fragment) -> Iterator[Edit]:
    first, second = statement.word(0), statement.word(1)
    if first in ("REPLACE", "UPSERT") and second not in ("VIEW", "TABLE", "RECURSIVE"):
        yield Edit(0, 1, "INSERT")
    elif first == "REPLACE" or (first == "ALTER" and second == "VIEW" and statement.find(("AS",))):
        yield Edit(0, 1, "CREATE OR REPLACE")
    elif statement.has("DECLARE GLOBAL TEMPORARY"):
        yield Edit(0, 2, "CREATE")
    elif statement.has("ALTER TABLE") and statement.family == "clickhouse":
        verb = statement.find(("UPDATE", "DELETE"))
        if verb:
            name = statement[2 : statement.after_name(2)].text
            yield Edit(
                0,
                verb + 1,
                f"UPDATE {name} SET" if statement.word(verb) == "UPDATE" else f"DELETE FROM {name}",
            )
    elif (
        first in ("INSERT", "UPDATE", "DELETE")
        and second in ("LOW_PRIORITY", "HIGH_PRIORITY", "DELAYED", "QUICK")
    ) or (first in ("UPDATE", "DELETE") and second == "IGNORE"):
        yield Edit(1, 2)


def _clauses(statement: Fragment) -> Iterator[Edit]:
    for index in statement.outer():
        word, before = statement.word(index), statement.word(index - 1)
        if (
            word == "TOP"
            and before in ("UPDATE", "DELETE", "INSERT", "MERGE")
            and statement.word(index + 1) == "("
        ):
            stop = statement.after_brackets(index + 1)
            yield Edit(index, stop + (statement.word(stop) == "PERCENT"))
        elif word == "OVERRIDING" and statement.word(index + 2) == "VALUE":
            yield Edit(index, index + 3)
        elif word == "WHERE" and statement.has("CURRENT OF", index + 1):
            yield Edit(index, index + 4)
        elif word in ("+=", "-=", "*=", "/=") and statement.family == "tsql":
            start = index - 3 if statement.word(index - 2) == "." else index - 1
            yield Edit(index, index + 1, f"= {statement[start:index].text} {word[0]}")
        elif word == "DELETE" and statement.word(index + 1) == "WHERE" and before != "THEN" and index:
            yield Edit(index, index + 2, "WHEN MATCHED AND")  # Oracle's MERGE ... UPDATE ... DELETE WHERE.
            yield Edit(stop := statement.until(("WHEN", "LOG"), index), stop, "THEN DELETE")
        elif (
            word == "WITH" and statement.has("(", index + 1) and statement.word(index + 2).startswith(_HINTS)
        ):
            yield Edit(index, statement.after_brackets(index + 1))
        elif word == "OUTPUT" and statement.word(statement.until(("DELETE", "MERGE"))) == "DELETE":
            stop = statement.until(("FROM", "WHERE"), index)  # The parser wants it last.
            if statement.family == "tsql":
                yield from (
                    Edit(index, stop),
                    Edit(len(statement), len(statement), statement[index:stop].text),
                )
        elif word == "SET" and before == ")" and statement.has("UPDATE ("):
            yield Edit(index, index, "changed_rows")
        elif word == "WITH" and statement.has("SCHEMA EVOLUTION", index + 1):
            yield Edit(index, index + 3)
        elif (word == "RENAME" and statement.word(index + 2) == "TO" and statement.word(0) == "ALTER") or (
            word == "DROP"
            and statement.has("ALTER TABLE")
            and statement.word(index + 2) in ("", ",")
            and statement.word(index + 1) not in ("DEFAULT", "IDENTITY")
        ):
            yield Edit(index + 1, index + 1, "COLUMN")
        elif word == "SNAPSHOT" and before == "CREATE":
            yield from (Edit(index, index + 1), Edit(statement.until(("FOR", "OPTIONS")), len(statement)))
        elif word == "FROM" and before == "DELETE":
            yield from _delete_from(statement, index)
        elif word == "INTO" and before == "INSERT" and statement.family == "oracle":
            yield from _insert_alias(statement, statement.after_name(index + 1))
        elif word == "INTO" and statement.has("( FROM", start := statement.after_name(index + 1)):
            yield Edit(start, start, "SELECT * FROM (")  # The parser would take it for a column list.
            yield Edit(stop := statement.until(("ON", "RETURNING"), start), stop, ")")
        elif word == "DEEP" and statement.word(index + 1) == "CLONE":
            yield Edit(index, index + 1)
        elif word == "LOG" and statement.word(index + 1) == "ERRORS":
            yield Edit(index, len(statement))
        elif word == "INSERT" and before == "THEN" and statement.has("BY NAME", index + 1):
            yield Edit(index + 1, index + 3, "*")


def _delete_from(statement: Fragment, index: int) -> Iterator[Edit]:
    """T-SQL's `DELETE FROM t FROM ...` and MySQL's `DELETE FROM a, b USING ...` are `DELETE t FROM ...`."""
    second = statement.find(("FROM", "USING", "WHERE"), index + 1)
    if second and statement.word(second) == {"tsql": "FROM", "mysql": "USING"}.get(statement.family):
        yield from (Edit(index, index + 1), Edit(second, second + 1, "FROM"))


def _insert_alias(statement: Fragment, alias: int) -> Iterator[Edit]:
    if (
        statement.is_name(alias)
        and statement.word(alias) not in QUERY_STARTS
        and statement.word(alias + 1) == "("
    ):
        for at in range(alias + 2, statement.after_brackets(alias + 1)):
            if statement.word(at) == ".":
                yield Edit(at - 1, at + 1)


def _teradata_words(statement: Fragment) -> Iterator[Edit]:
    """Abbreviations, LOCKING, and phrases such as `x (FORMAT '99', NAMED y)`."""
    for index in range(len(statement)):
        word, before = statement.word(index), statement.word(index - 1)
        if word in _TERADATA_VERBS and (index == 0 or word == "SEL" or before == "THEN"):
            yield Edit(index, index + 1, _TERADATA_VERBS[word])
        elif word in ("LOCKING", "LOCK") and before in ("", "AS", "(", "ACCESS"):
            stop = statement.until(("ACCESS", "READ", "WRITE", "EXCLUSIVE", "SHARE"), index) + 1
            yield Edit(index, stop + (statement.word(stop) == "MODE"))
        elif word == "(" and _is_teradata_phrase(statement, index):
            inside = statement.inside(index)
            named = inside.find(("NAMED",))
            alias = "" if named is None else f"AS {inside[named + 1 : named + 2].text}"
            yield Edit(index, statement.after_brackets(index), alias)


def _is_teradata_phrase(statement: Fragment, index: int) -> bool:
    first, second = statement.word(index + 1), statement.word(index + 2)
    if first not in _TERADATA_PHRASES or _expects_operand(statement, index):
        return False
    if first == "NOT":
        return second in ("CASESPECIFIC", "CS")
    if first in ("FORMAT", "TITLE"):
        return statement.kind(index + 2) is Kind.STRING
    if first in ("DATE", "TIMESTAMP"):  # Also the argument of a function, which has no space before it.
        spaced = statement.tokens[index - 1].end < statement.tokens[index].start
        return (second == ")" and spaced) or statement.has(", FORMAT", index + 2)
    return first == "NAMED" or second in (")", ",", "(")


def _teradata_statements(statement: Fragment) -> Iterator[Edit]:
    verb, assignments, sources = statement.word(0), statement.find(("SET",)), statement.find(("FROM",))
    if verb == "UPDATE" and assignments and sources and sources < assignments:
        last = (statement[sources + 1 : assignments].split() or [statement])[-1]
        if last.after_name(0) == len(last):  # The parser would take SET for its alias.
            yield Edit(assignments, assignments, f"AS {last[-1:].text}")
    elif verb in ("UPDATE", "DELETE") and statement.word(len(statement) - 1) == "ALL":
        yield Edit(len(statement) - 1, len(statement))


def _parameters(statement: Fragment) -> Iterator[Edit]:
    """Every style of bind parameter becomes NULL, which has the same lineage: none."""
    for index in range(len(statement)):
        word, following = statement.word(index), statement.word(index + 1)
        if (
            statement.kind(index) is Kind.NAME
            and statement.family == ""
            and statement[index : index + 1].text[0] == "`"
        ):
            yield Edit(index, index + 1, ".".join(f'"{part}"' for part in statement.value(index).split(".")))
        if not _expects_operand(statement, index):
            continue
        if word == "?":
            yield Edit(index, index + 1 + (statement.kind(index + 1) is Kind.NUMBER), "NULL")
        elif word == "%" and following in ("S", "D", "("):
            yield Edit(index, statement.after_brackets(index + 1) + (following == "("), "NULL")
        elif word in (":", "$", "&") and statement.kind(index + 1) in (Kind.NUMBER, Kind.STRING):
            yield Edit(index, index + 2, "NULL")
        elif (
            word in (":", "&") and statement.kind(index + 1) is Kind.WORD and statement.word(index - 1) != "["
        ):
            yield Edit(index, index + 2, f"@{statement.value(index + 1)}" if word == ":" else "NULL")
    for index in range(len(statement)):  # Drivers expand `IN :list`.
        if statement.word(index) == "IN" and statement.word(index + 1) in ("?", "%", ":"):
            stop = index + 2 if statement.word(index + 1) == "?" else statement.after_brackets(index + 2)
            yield Edit(index, stop + (statement.word(index + 2) == "("), "IN (NULL)")


def _plain_create(statement: Fragment) -> Iterator[Edit]:
    """Keeps the name, the column names and the query, and drops the storage options."""
    kind = statement.find(("TABLE", "VIEW"))
    if kind is None:
        return
    start = kind + (4 if statement.has("IF NOT EXISTS", kind + 1) else 1)
    stop = statement.after_name(start)
    temporary = "TEMPORARY" if any(statement.word(n) in _TEMPORARY for n in range(kind)) else ""
    yield Edit(1, start, f"{temporary} {statement.word(kind)} ")
    opens = [
        i
        for i in statement.outer(stop)
        if statement.word(i) == "AS" and statement.word(i + 1) in QUERY_STARTS
    ]
    query = opens[0] + 1 if opens else len(statement)
    bracket = stop if statement.word(stop) == "(" else statement[:query].find(("(",), stop)
    has_list = bracket is not None and (bracket == stop or statement.word(stop) == ",")
    if has_list and not statement.is_closed(bracket or 0):  # It was cut off, and may lack columns.
        return
    columns = _column_names(statement.inside(bracket or 0)) if has_list else ""
    if not opens:
        if (
            has_list
            and statement.find(("SELECT", "AS", "CLONE", "LIKE", "LOCATION", "INHERITS"), stop) is None
        ):
            yield Edit(stop, query, columns)
        return
    end = min(statement.find_phrase(phrase, query + 1) or len(statement) for phrase in _AFTER_QUERY)
    name = statement[stop - 1 : stop].text
    recursive = statement.word(kind - 1) == "RECURSIVE"
    opening = f"WITH RECURSIVE {name} {columns} AS (" if recursive else "SELECT * FROM ("
    wrapped = recursive or statement.word(query) in ("PIVOT", "UNPIVOT")
    yield Edit(stop, query, f" {columns} AS {opening if wrapped else ''} ")
    yield Edit(end, len(statement), f") SELECT * FROM {name}" if recursive else ")" if wrapped else "")


def _column_names(definitions: Fragment) -> str:
    constraints = (
        "CONSTRAINT",
        "PRIMARY",
        "FOREIGN",
        "UNIQUE",
        "CHECK",
        "INDEX",
        "KEY",
        "PERIOD",
        "EXCLUDE",
        "FULLTEXT",
    )
    items = [item for item in definitions.split() if item.word(0) not in constraints and item.is_name(0)]
    return f"({', '.join(item.text if item.word(0) == 'LIKE' else item[:1].text for item in items)})"
