"""What must hold between the engine's answer and DuckDB's behaviour.

Each property takes a case and the engine, so that a test can hand it an engine that is wrong.
It returns how many comparisons it made, and raises RefusedError if DuckDB does not run the case.
"""

import re
from dataclasses import dataclass, replace
from random import Random

from lineage_assets.model.definition import Definition
from lineage_assets.sql import analyze_sql
from tests.sql.proof.database import PARTS, SCHEMA, Part, RefusedError, database
from tests.sql.proof.queries import TABLES, Queries
from tests.sql.proof.rewrites import mutated, original_name, reformatted, renamed, spelled
from tests.sql.proof.scripts import Scripts


@dataclass(frozen=True)
class Case:
    template: str
    seed: int = 0
    rebindable: frozenset = frozenset()
    outer_names: frozenset = frozenset()
    has_unused_cte: bool = False
    by_position: bool = False
    names_are_data: bool = False

    @property
    def sql(self):
        return spelled(self.template)

    @property
    def database(self):
        return database(self.seed % 4)

    @property
    def parts(self):
        return [part for part in PARTS if part.table in self.sql]


def query_case(seed, size, injective=False):
    maker = Queries(Random(seed), size, injective)
    return _case(maker.query().sql, seed, maker)


def script_case(seed, size):
    maker = Scripts(Random(seed), size)
    return _case(maker.script(), seed, maker)


def _case(template, seed, maker):
    facts = maker.has_unused_cte, maker.by_position, maker.names_are_data
    return Case(template, seed, frozenset(maker.rebindable), frozenset(maker.outer_names), *facts)


def engine(sql, schema=SCHEMA):
    """The definition of the query's result or of `dest`, with the gaps of the whole text."""
    lineage = analyze_sql(sql, "duckdb", schema)
    written = [definition for definition in lineage.definitions if definition.dataset]
    return replace([*written, *lineage.definitions, Definition(None)][0], gaps=lineage.gaps)


def _comes_from(edge, part):
    source = edge.source
    if part.column is None:
        return source.dataset.name == part.table
    same_field = not source.path or source.path[0].lower() == part.field
    return (source.dataset.name, source.column) == part[:2] and same_field


def reached(answer, part):
    """The columns that may move with `part`. None among them stands for the rows."""
    return _onward({edge.column for edge in answer.edges if _comes_from(edge, part)}, answer)


def _onward(found, answer):
    """A script may read what it has written, so a change goes on along the table's edges to itself."""
    own = [edge for edge in answer.edges if edge.source.dataset == answer.dataset]
    while more := {edge.column for edge in own if edge.source.column in found - {None}} - found:
        found |= more
    return found


def changes_are_explained(case, engine=engine):
    before, answer = case.database.run(case.sql), engine(case.sql)
    assert not answer.gaps, f"gap: {answer.gaps[0].message}"
    compared = 0
    for part in case.parts:
        moving = reached(answer, part)
        if None not in moving:
            still = [name for name in before.names if name not in moving]
            after = case.database.run(case.sql, changed=part)
            assert before.bag(still) == after.bag(still), f"unexplained: {part} moves some of {still}"
            compared += 1
    for part in (Part(table) for table in TABLES if table in case.sql and not reached(answer, Part(table))):
        after = case.database.run(case.sql, changed=part)
        assert before.bag(before.names) == after.bag(before.names), f"unexplained: the rows of {part}"
    return compared


def edges_are_real(case, engine=engine):
    """For the injective queries, whose rows depend on nothing but `id` and the length of `l`."""
    dense = database(0, dense=True)
    before, answer = dense.run(case.sql), engine(case.sql)
    parts = [part for part in case.parts if part.column != "id"]
    for part in parts:
        after = dense.run(case.sql, changed=part)
        moved = {name for name in before.names if before.bag([name]) != after.bag([name])}
        claimed = reached(answer, part) - ({None} if part.column == "l" else set())
        assert moved <= claimed, f"unexplained: {part} moves {moved - claimed}"
        if part.column == "l":  # Its length steers a sum over its elements' rows.
            claimed = {e.column for e in answer.edges if _comes_from(e, part) and e.subtype.kind == "value"}
        assert claimed <= moved, f"spurious: {part} does not move {claimed - moved}"
    return len(parts)


def names_are_duckdbs(case, engine=engine):
    expected, found = case.database.run(case.sql).names, [c.name for c in engine(case.sql).columns]
    assert found == expected, f"names: {found}, not {expected}"
    return len(expected)


def drops_are_foreseen(case, engine=engine):
    case.database.run(case.sql)
    reads = {(read.dataset.name, read.column) for read in engine(case.sql).reads}
    columns = sorted({part[:2] for part in case.parts})
    for table, column in columns:
        try:
            case.database.run(case.sql, dropped=Part(table, column))
            broke = False
        except RefusedError as error:
            if not error.is_about_names or re.search("No function|[Cc]annot (compare|mix)|type", str(error)):
                continue  # Another column took its place, and has another type. Types are not checked.
            broke = True
        schema = {**SCHEMA, table: {name: kind for name, kind in SCHEMA[table].items() if name != column}}
        invalid = [gap.message for gap in engine(case.sql, schema).gaps if gap.invalid]
        is_read = (table, column) in reads
        if broke:
            assert is_read or invalid, f"unforeseen: dropping {table}.{column} breaks it"
        elif not case.has_unused_cte:  # DuckDB does not look inside one; other databases do.
            assert not invalid, f"false alarm: without {table}.{column}: {invalid[0]}"
            replaceable = column in case.rebindable or case.by_position
            assert replaceable or not is_read, f"not a read: {table}.{column}"
    return len(columns)


def _links(answer):
    return {
        (e.source.dataset.name, (e.source.column or "").lower(), e.column, e.subtype.kind): e
        for e in answer.edges
    }


def no_schema_is_honest(case, engine=engine):
    """The engine's one assumption is that a bare name in a subquery's select list is its lone table's.

    Cases in which that is untrue say nothing. Elsewhere a guess must be marked as inferred.
    """
    case.database.run(case.sql)
    if case.outer_names:
        return 0
    known, blind = _links(engine(case.sql)), engine(case.sql, None)
    found = _links(blind)
    for link, edge in found.items():
        is_table_level = edge.source.column is None or (edge.column is None and edge.subtype.kind != "rows")
        hedged = edge.inferred or is_table_level
        assert hedged or link in known, f"invented: {edge.source} -> {edge.column} ({edge.subtype})"
    for link in known.keys() - found.keys():
        edge = known[link]
        if edge.source.column is None and any(other[0] == link[0] for other in found):
            continue
        gaps = [gap for gap in blind.gaps if not gap.sources or edge.source.dataset in gap.sources]
        covered = any(gap.column in (None, edge.column) for gap in gaps)
        covered |= any(guess.inferred and other[1:] == link[1:] for other, guess in found.items())
        assert covered, f"missed with no gap: {edge.source} -> {edge.column} ({edge.subtype})"
    return len(found)


def meaning(answer):
    def name(column):
        return column and original_name(column)

    edges = {
        (str(e.source).lower(), name(e.column), ".".join(e.path).lower(), e.subtype, e.masking, e.inferred)
        for e in answer.edges
    }
    columns = {name(column.name): column.logic.fingerprint for column in answer.columns}
    return {"edges": edges, "column fingerprints": columns, "row fingerprint": answer.rows.fingerprint}


def form_does_not_matter(case, engine=engine):
    before = case.database.run(case.sql)
    forms = {
        "reformatting": reformatted(case.sql, Random(case.seed)),
        "renaming": renamed(case.template, columns=not case.names_are_data),
    }
    expected = meaning(engine(case.sql))
    for change, sql in forms.items():
        if sorted(map(repr, case.database.run(sql).rows)) != sorted(map(repr, before.rows)):
            raise RefusedError(ValueError(f"{change} changed the meaning"))
        for key, found in meaning(engine(sql)).items():
            assert found == expected[key], f"{change} changes the {key}:\n{sql}"
    return len(forms)


def fingerprints_notice_changes(case, engine=engine, mutants=None):
    before, old = case.database.run(case.sql), engine(case.sql)
    prints = {(column.name, column.logic.fingerprint) for column in old.columns}
    random, compared = Random(case.seed), 0
    for sql in mutants or sorted({mutated(case.sql, random) for _ in range(8)}):
        if "RECURSIVE" in sql and _rounds(sql) != _rounds(case.sql):
            continue  # It might never end.
        new = engine(sql)
        flagged = _onward({c.name for c in new.columns if (c.name, c.logic.fingerprint) not in prints}, new)
        if new.rows.fingerprint != old.rows.fingerprint or None in flagged:
            continue
        try:
            after = case.database.run(sql)
        except RefusedError:
            continue
        same = [column.name for column in new.columns if column.name not in flagged]
        same = [name for name in same if before.names.count(name) == after.names.count(name) == 1]
        assert before.bag(same) == after.bag(same), f"unnoticed: one of {same} differs in\n{sql}"
        compared += 1
    return compared


def _rounds(sql):
    return re.findall(r"0 AS k\d+|k\d+ \+ 1 FROM w\d+|WHERE k\d+ < 2", sql)
