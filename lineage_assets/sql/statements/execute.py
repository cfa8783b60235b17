"""Parses one plain SQL statement and applies it to the session."""

from sqlglot import exp

from lineage_assets.model.dataset import DatasetKind
from lineage_assets.model.definition import Gap, GapKind
from lineage_assets.sql.flow.relation import Relation
from lineage_assets.sql.limits import LimitError
from lineage_assets.sql.query.clauses import apply_filter
from lineage_assets.sql.query.queries import with_ctes
from lineage_assets.sql.query.reading import opaque
from lineage_assets.sql.query.scope import Scope, Source
from lineage_assets.sql.query.select import select_list
from lineage_assets.sql.statements import definitions
from lineage_assets.sql.statements.inserts import inserted
from lineage_assets.sql.statements.session import Session
from lineage_assets.sql.statements.targets import Target, find_target
from lineage_assets.sql.text import repairs
from lineage_assets.sql.text.fragment import Edit, Fragment
from lineage_assets.sql.text.lexer import Kind
from lineage_assets.sql.text.parsing import BareJoinsError, UnparsedError, check_length
from lineage_assets.sql.text.query_repairs import bare_join_edits

_QUERIES = (exp.Query, exp.Values, exp.Pivot, exp.LockingStatement)
_BEFORE_TARGET = frozenset(
    (
        "INTO TABLE VIEW OVERWRITE FROM OR REPLACE ALTER IF NOT EXISTS ONLY IGNORE TEMP TEMPORARY "
        "MATERIALIZED TRANSIENT SECURE DYNAMIC GLOBAL LOCAL VOLATILE MULTISET SET UNLOGGED EXTERNAL"
    ).split()
)


def execute(statement: Fragment, scope: Scope, session: Session) -> Relation | None:
    """Returns the rows that it gives back. A failure becomes a gap on what it would have written."""
    try:
        return apply(parse(statement, scope, session), scope, session)
    except (UnparsedError, LimitError, RecursionError) as error:
        failed = opaque(failure(error, scope), statement.text[:10_000].lower())
    verb = statement.find(("INSERT", "UPDATE", "DELETE", "MERGE", "CREATE", "REPLACE", "SELECT", "ALTER"))
    if verb is None or statement.word(verb) == "SELECT":
        return failed
    index = verb + 1
    while statement.word(index) in _BEFORE_TARGET:
        index += 1
    words = {statement.word(n) for n in range(verb, index)}
    if statement.is_name(index) and (not words & {"CREATE", "ALTER"} or words & {"TABLE", "VIEW"}):
        temporary = bool(words & {"TEMP", "TEMPORARY", "VOLATILE"})
        named_target(statement[index : statement.after_name(index)], scope, session, temporary=temporary).add(
            failed
        )
    return None


def failure(error: Exception, scope: Scope) -> Gap:
    reading = scope.reading
    if isinstance(error, UnparsedError):
        dialect = f"as {reading.rules.name}" if reading.rules.name else "as generic SQL"
        message = f"This could not be parsed {dialect}: {error}. Correct it, or give the right dialect."
        gap = Gap(GapKind.UNPARSED, message, line=reading.script.line(reading.first_line + error.line - 1))
    else:
        reason = error if isinstance(error, LimitError) else "it is nested too deeply"
        message = f"This was not read: {reason}. Split it into smaller parts."
        gap = Gap(GapKind.LIMIT, message, line=reading.line(None))
    reading.notes.gaps.add(gap)
    return gap


def parse(statement: Fragment, scope: Scope, session: Session) -> exp.Expr:
    reading = scope.reading
    if statement.kind(0) is Kind.STRING:
        raise UnparsedError("it starts with a string")
    check_length(statement.text)
    strays = repairs.stray_templates(statement)
    for index in strays:
        message = f"{session.holes.restore(statement.value(index))} may stand for any SQL. Render it first."
        reading.notes.gaps.add(Gap(GapKind.DYNAMIC_SQL, message, line=session.line(statement[index:].line)))
    statement = repairs.always(statement.edited(Edit(index, index + 1) for index in strays))
    reading.read_from(statement.text, statement.line)
    try:
        return session.syntax.parse(statement.text)
    except UnparsedError as error:
        repaired = repairs.after_failure(statement)
        if isinstance(error, BareJoinsError):
            repaired = repaired.edited(bare_join_edits(repaired))
        if repaired is statement:
            raise
        try:
            tree = session.syntax.parse(repaired.text)
        except UnparsedError as second:
            raise second if "not known" in str(error) else error from None
    reading.read_from(repaired.text, repaired.line)
    return tree


def named_target(
    name: Fragment, scope: Scope, session: Session, creating: bool = False, temporary: bool = False
) -> Target:
    try:
        table = session.syntax.parse(f"SELECT 1 FROM {name.text}").args["from_"].this
    except (UnparsedError, KeyError):
        table = exp.Table(this=exp.to_identifier(name.text))
    return find_target(table, scope.reading, session, creating, temporary)


def apply(tree: exp.Expr, scope: Scope, session: Session) -> Relation | None:
    if isinstance(tree, _QUERIES):
        return _query(tree, scope, session)
    if isinstance(tree, exp.Insert | exp.Update | exp.Delete | exp.Merge):
        relation = session.relation(tree, scope)
        return relation if relation.entries else None
    if isinstance(tree, exp.MultitableInserts):
        _insert_into_several(tree, scope, session)
    elif isinstance(tree, exp.Cache) or (
        isinstance(tree, exp.Create) and tree.text("kind").upper() in ("TABLE", "VIEW", "MODEL")
    ):
        definitions.create(tree, scope, session)
    elif isinstance(tree, exp.Alter):
        definitions.alter(tree, scope, session)
    elif isinstance(tree, exp.Drop | exp.TruncateTable):
        for table in tree.find_all(exp.Table):
            target = find_target(table, scope.reading, session)
            target.drop() if isinstance(tree, exp.Drop) else target.empty()
    else:
        raise UnparsedError("it is not a statement that is known")
    return None


def _query(tree: exp.Expr, scope: Scope, session: Session) -> Relation | None:
    relation = session.relation(tree, scope)
    first = tree
    while isinstance(first, exp.SetOperation | exp.Subquery):
        first = first.this
    into = first.args.get("into") if isinstance(first, exp.Select) else None
    if not into or not into.this:
        return relation
    temporary = bool(into.args.get("temporary"))
    find_target(into.this, scope.reading, session, creating=True, temporary=temporary).create(
        relation, DatasetKind.TABLE
    )
    return None


def _insert_into_several(tree: exp.Expr, outer: Scope, session: Session) -> None:
    outer = with_ctes(tree, outer)
    if not tree.args.get("kind"):  # Hive's `FROM source INSERT ... SELECT ... INSERT ... SELECT ...`.
        for insert in tree.expressions:
            select = insert.expression
            source = tree.args["source"].copy()
            select.set("joins", [*(source.args.pop("joins", None) or ()), *(select.args.get("joins") or ())])
            select.set("from_", exp.From(this=source))
            session.relation(insert, outer)
        return
    rows = session.relation(tree.args["source"], outer)
    conditions: list[exp.Expr] = []
    earlier: list[exp.Expr] = []
    for branch in tree.expressions:
        if branch.expression or branch.args.get("else_"):
            earlier += conditions[-1:]
            conditions = [branch.expression] if branch.expression else []
        scope = outer.child()
        scope.start_over(Source((), rows))
        # With FIRST, and for ELSE, a row arrives only if the earlier conditions did not take it.
        takes_rest = tree.text("kind").upper() == "FIRST" or not conditions
        for condition in [*(earlier if takes_rest else ()), *conditions]:
            apply_filter(condition, "WHEN", scope)
        insert = branch.this
        values = insert.expression.expressions[0].expressions if insert.expression else None
        source = Relation(select_list(values, scope) if values else rows.entries, scope.rows, rows.tables)
        target = find_target(insert.this, scope.reading, session)
        target.add(source.with_entries(inserted(insert, source, target, scope)))
