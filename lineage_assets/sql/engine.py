"""The engine's entry points."""

import gc
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

from lineage_assets.model.catalog import Catalog
from lineage_assets.model.definition import Definition, Gap, GapKind
from lineage_assets.model.dialect_signs import guess_dialect
from lineage_assets.model.errors import LineageError
from lineage_assets.model.lineage import Lineage
from lineage_assets.model.names import ColumnRef, DatasetRef, is_location
from lineage_assets.sql.dialects import Rules, rules_for
from lineage_assets.sql.limits import MAX_CHARACTERS, Budget
from lineage_assets.sql.request import SqlContext
from lineage_assets.sql.results import collect
from lineage_assets.sql.schema import SchemaCatalog
from lineage_assets.sql.script.library import defined_in
from lineage_assets.sql.script.run import run_script
from lineage_assets.sql.statements.changes import change
from lineage_assets.sql.statements.session import Session


def analyze_sql(sql: str, dialect: str | None = None, schema: Mapping[str, Any] | None = None) -> Lineage:
    """The column lineage of a query, a script or a stored procedure. Nothing is run.

    `schema` maps each table's name to its columns, in order, and their types where known:
    `{"db.sales.orders": {"id": "INT", "note": None}}`. Without it, all that the text settles is
    answered. What cannot be traced, bad SQL included, is a gap in the result, not an exception.
    Raises LineageError for an unknown dialect or a schema of another shape.
    """
    if not isinstance(sql, str):
        raise LineageError(f"The SQL must be text, not {type(sql).__name__}.")
    return analyze(sql, SqlContext(dialect, SchemaCatalog(schema or {})))


def analyze(sql: str, context: SqlContext, proven: Iterable[ColumnRef] = ()) -> Lineage:
    """`proven` are columns known to exist in tables whose schema is not known."""
    if "\r" in sql or sql.startswith("\ufeff"):
        sql = sql.lstrip("\ufeff").replace("\r\n", "\n").replace("\r", "\n")
    rules = _rules(sql, context.dialect)
    try:
        with collector_paused():
            return _analyze(sql, context, rules, proven)
    except LineageError:
        raise
    except Exception as error:  # A fault of ours must not cost the caller its run, nor pass for an answer.
        message = f"The SQL engine failed on this code ({type(error).__name__}). Please report it."
        gap = Gap(GapKind.UNSUPPORTED, message, line=context.first_line)
        return Lineage(
            (
                Definition(
                    context.target, context.job, gaps=(gap,), file=context.file, line=context.first_line
                ),
            )
        )


@contextmanager
def collector_paused() -> Iterator[None]:
    """Trees and traces all live until the end, so looking for garbage among them only costs time."""
    was_on = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_on:
            gc.enable()


def _rules(sql: str, dialect: str | None) -> Rules:
    rules = rules_for(dialect)
    return rules if rules.name or len(sql) > MAX_CHARACTERS else rules_for(guess_dialect(sql))


def _analyze(sql: str, context: SqlContext, rules: Rules, proven: Iterable[ColumnRef] = ()) -> Lineage:
    """Runs the text again if later code settled a name that was ambiguous where it was first met."""
    evidence: dict[DatasetRef, set[str]] = {}
    for ref in proven:
        evidence.setdefault(ref.dataset, set()).add((ref.column or "").lower())
    for is_last in (False, True):
        session = Session(context, rules, Budget(len(sql)), evidence, change)
        ran = run_script(sql, context, session)
        if is_last or not any(name in run.seen for name, runs in session.undecided for run in runs):
            break
    return collect(ran, context, session)


def reanalyze(definition: Definition, catalog: Catalog) -> Definition:
    """Resolves a definition's kept code under other schemas."""
    inputs = [*definition.inputs, *([definition.dataset] if definition.dataset else [])]
    context = SqlContext(
        definition.dialect,
        catalog,
        namespace=next((ref.namespace for ref in inputs if ref.namespace and not is_location(ref)), None),
        search_path=definition.search_path,
        target=definition.dataset if definition.creates else None,
        job=definition.job,
        file=definition.file,
    )
    guessed = {edge.source for edge in definition.edges if edge.inferred}
    proven = [read for read in definition.reads if read not in guessed]
    found = [
        item
        for item in analyze(definition.code, context, proven).definitions
        if item.dataset == definition.dataset
    ]
    found = [item for item in found if item.job == definition.job] or found
    found.sort(key=lambda item: not (item.edges or item.columns))
    again = found[0] if found else Definition(definition.dataset)
    return replace(
        definition,
        columns=again.columns,
        edges=again.edges,
        reads=again.reads,
        gaps=again.gaps,
        rows=again.rows,
    )


def routines_in(sql: str, dialect: str | None) -> dict[str, str]:
    """The statement that defines each procedure and function, by dotted name."""
    lowered = sql.lower()
    if len(sql) > MAX_CHARACTERS or not any(word in lowered for word in ("proc", "function", "macro")):
        return {}
    return {".".join(routine.name): text for routine, text in defined_in(sql, _rules(sql, dialect))}
