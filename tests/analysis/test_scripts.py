import pytest

from lineage_assets.analysis.check import check
from lineage_assets.model.dataset import Job
from tests.analysis.graphs import graph_of

FILES = {
    "raw.sql": "create table raw.orders (id int, amount int, fee int);",
    "stg.sql": "create view stg as select id, amount, fee from raw.orders;",
    "mart.sql": "create table mart as select sum(amount) as total from stg;",
}


def graph_with(file, text):
    files = {**FILES, file: text.format(FILES.get(file))}
    jobs = (Job(name, properties=(("script", sql), ("dialect", "postgres"))) for name, sql in files.items())
    return graph_of(files, {}, "postgres", jobs=tuple(jobs))


@pytest.mark.parametrize(
    ("file", "before", "after", "verdict"),
    [
        ("z.sql", "", "drop table raw.orders;", "unknown"),
        ("z.sql", "", "truncate table raw.orders;", "unknown"),
        ("z.sql", "", "alter table raw.orders rename to sales;", "unknown"),
        ("z.sql", "", "alter table raw.orders alter column amount type text;", "unknown"),
        ("z.sql", "", "alter table raw.orders add column note text;", "safe"),
        ("z.sql", "", "drop table if exists extra; create table extra as select id from stg;", "safe"),
        ("raw.sql", "{}", "create table raw.orders (id int, amount int default 5, fee int);", "unknown"),
        ("raw.sql", "{}", "create table raw.orders (id int, amount int, fee int, note text);", "safe"),
        ("mart.sql", "set timezone = 'UTC'; {}", "set timezone = 'EST'; {}", "unknown"),
        ("mart.sql", "set timezone = 'UTC'; {}", "SET TIMEZONE='UTC';\n{}", "safe"),
    ],
)
def test_statements_that_have_no_lineage(file, before, after, verdict):
    assert check(graph_with(file, before), graph_with(file, after)).verdict == verdict
