"""An expression that is written in SQL, as in `selectExpr` and `pl.sql_expr`."""

import re

from lineage_assets.frames.columns.expressions import Context
from lineage_assets.frames.columns.patterns import every
from lineage_assets.frames.columns.terms import Term, term_of, unnamed
from lineage_assets.frames.ends.names import Database
from lineage_assets.frames.ends.statements import run_sql
from lineage_assets.frames.python.values import Value
from lineage_assets.sql.flow.relation import Output, Relation
from lineage_assets.sql.flow.trace import EXPANDS, constant

_FRAME = "the_frame"


def sql_terms(context: Context, text: Value, database: Database) -> list[Term]:
    run, relation = context.run, context.relation
    if not isinstance(text, str):
        return [unnamed(run.tracer.opaque("SQL that is only known when the code runs", relation.values))]
    if text.strip() == "*":
        return every(context)
    # To the SQL, an alias of a frame is a struct of its columns.
    words = set(re.findall(r"(\w+)`?\.", text.lower()))
    aliases = [Output(name, side.as_row()) for name, side in context.aliases.items() if name in words]
    view = Relation([*relation.entries, *aliases], constant(relation.rows.fingerprint), relation.tables)
    result = run_sql(run, f"SELECT {text}\nFROM {_FRAME}", database, {**run.views, _FRAME: view})
    rows = () if result.rows is view.rows else ((EXPANDS, result.rows),)
    terms = []
    for entry in result.entries:
        term = term_of(entry) if isinstance(entry, Output) else unnamed(entry.whole)
        if isinstance(entry, Output) and not entry.named:
            cast = re.fullmatch(r"(?i)\s*cast\s*\(\s*(\w+)\s+as\s[^()]*(?:\([^()]*\))?\)\s*", text)
            term.name = cast[1] if cast else text.strip()
        term.rows = rows
        terms.append(term)
    return terms or [unnamed(run.tracer.opaque("this SQL", relation.values))]
