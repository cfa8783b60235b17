"""Each property passes on the engine's answer, and fails once that answer is damaged."""

from dataclasses import replace

import pytest

from lineage_assets.model.definition import Edge, Gap, GapKind, Logic, Subtype
from lineage_assets.model.names import ColumnRef, DatasetRef
from tests.sql.proof import properties as p

FILTERED = "SELECT r1.a + r1.b AS k1, r1.b AS k2 FROM t1 AS r1 WHERE r1.c > 1"
PLAIN = "SELECT r1.a * 2 AS k1, r1.b AS k2 FROM t1 AS r1"
SCRIPT = "INSERT INTO dest (x) SELECT a FROM t1; UPDATE dest SET y = x"
C = ColumnRef(DatasetRef("t1"), "c")


def without(source, column):
    def damage(answer, *_):
        kept = tuple(e for e in answer.edges if (str(e.source), e.column) != (source, column))
        return replace(answer, edges=kept)

    return damage


def adding(edge):
    return lambda answer, *_: replace(answer, edges=(*answer.edges, edge))


def setting(**fields):
    return lambda answer, *_: replace(answer, **fields)


def only(when, damage):
    return lambda answer, sql, schema: damage(answer) if when(sql, schema) else answer


def is_blind(_, schema):
    return schema is None


def printed(fingerprint):
    def damage(answer, sql, _):
        logic = Logic(fingerprint=fingerprint(sql))
        return replace(answer, columns=tuple(replace(column, logic=logic) for column in answer.columns))

    return damage


@pytest.mark.parametrize(
    ("check", "sql", "damage", "complaint"),
    [
        (p.changes_are_explained, FILTERED, without("t1.a", "k1"), "unexplained: t1.a"),
        (p.changes_are_explained, FILTERED, without("t1.b", "k2"), "unexplained: t1.b"),
        (p.changes_are_explained, FILTERED, without("t1.c", None), "unexplained: t1.c"),
        (p.changes_are_explained, "SELECT s.f + s.g AS k1 FROM t2", without("t2.s.g", "k1"), "t2.s.g"),
        (p.changes_are_explained, "SELECT count(*) AS k1 FROM t1", setting(edges=()), "rows of t1"),
        (p.changes_are_explained, SCRIPT, without("dest.x", "y"), "unexplained: t1.a"),
        (p.changes_are_explained, PLAIN, setting(gaps=(Gap(GapKind.UNSUPPORTED, "no"),)), "gap"),
        (p.edges_are_real, PLAIN, adding(Edge(C, "k1", Subtype.IDENTITY)), "spurious: t1.c"),
        (p.edges_are_real, PLAIN, adding(Edge(C, None, Subtype.FILTER)), "spurious: t1.c"),
        (p.edges_are_real, PLAIN, without("t1.a", "k1"), "unexplained: t1.a"),
        (p.names_are_duckdbs, PLAIN, lambda a, *_: replace(a, columns=a.columns[::-1]), "names"),
        (p.drops_are_foreseen, PLAIN, setting(reads=(), gaps=()), "unforeseen"),
        (p.drops_are_foreseen, PLAIN, setting(reads=(C,)), "not a read"),
        (
            p.drops_are_foreseen,
            PLAIN,
            setting(gaps=(Gap(GapKind.UNPARSED, "", invalid=True),)),
            "false alarm",
        ),
        (p.no_schema_is_honest, PLAIN, only(is_blind, adding(Edge(C, "k1", Subtype.IDENTITY))), "invented"),
        (p.no_schema_is_honest, PLAIN, only(is_blind, without("t1.a", "k1")), "missed"),
        (p.form_does_not_matter, PLAIN, printed(str), "reformatting changes the column"),
        (p.form_does_not_matter, PLAIN, printed(lambda sql: str("_" in sql)), "renaming changes the column"),
        (p.form_does_not_matter, PLAIN, only(lambda sql, _: "_" in sql, setting(edges=())), "the edges"),
        (p.fingerprints_notice_changes, PLAIN, printed(lambda _: "same"), "unnoticed"),
        (p.fingerprints_notice_changes, FILTERED, setting(rows=Logic()), "unnoticed"),
    ],
)
def test_a_damaged_answer_is_caught(check, sql, damage, complaint):
    def damaged_engine(sql, schema=p.SCHEMA):
        return damage(p.engine(sql, schema), sql, schema)

    cases = [p.Case(sql, seed) for seed in range(2)]
    for case in cases:
        check(case)
    with pytest.raises(AssertionError, match=complaint):
        for case in cases:
            check(case, damaged_engine)
