import pytest

from lineage_assets.analysis.sameness import same_code
from lineage_assets.model.definition import Definition


def same(old, new, dialect="snowflake", **options):
    return same_code(*(Definition(None, code=code, dialect=dialect) for code in (old, new)), **options)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("select a from t group by a", "SELECT A -- why\nFROM t GROUP\n BY a;"),
        ("with a as (select 1 x) select a.x from a", "with b as (select 1 x) select b.x from b"),
        ("with t as (select * from db.t) select x from t", "with s as (select * from db.t) select x from s"),
    ],
)
def test_the_same(old, new):
    assert same(old, new)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("select 'a'", "select 'A'"),
        ("select 'a b'", "select 'a  b'"),
        ("select 'a'", "select a"),
        ('select "a"', 'select "A"'),
        ("select v:Customer.Name", "select v:Customer.name"),
        ("select 1 -- x\n+ 1", "select 1 -- x + 1"),
        ("with a as (select * from t) select a from a", "with b as (select * from t) select b from b"),
        ("with a as (select * from a) select 1 from a", "with b as (select * from b) select 1 from b"),
        (
            "with a as (select 1), b as (select 2) select * from t, a",
            "with b as (select 1), a as (select 2) select * from t, a",
        ),
        ("select 'open", "select 'opened"),
    ],
)
def test_not_the_same(old, new):
    assert not same(old, new)


def test_a_table_in_another_environment_is_the_same_table():
    relations = {("db", "prod", "t"): "model.p.t"}, {("db", "ci", "t"): "model.p.t"}
    assert same('select x from "db"."prod"."t"', "select x from db.ci.t", relations=relations)
    assert same("select x from `db.prod.t`", "select x from `db`.`ci`.`t`", "bigquery", relations=relations)
    assert not same("select x from db.prod.t", "select x from db.other.t", relations=relations)


def test_python_is_compared_by_its_syntax_tree():
    assert same("x = f('a')", 'x = f(\n    "a",  # why\n)', "python")
    assert not same("x = f('a')", "x = f('b')", "python")
