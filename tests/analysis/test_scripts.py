import pytest

from lineage_assets.analysis.check import check
from lineage_assets.model.dataset import Job
from tests.analysis.graphs import graph_of

FILES = {
    "raw.sql": "create table raw.orders (id int, amount int, fee int); create table raw.log (a int, b int);",
    "stg.sql": "create view stg as select id, amount, twice(fee) as fee from raw.orders;",
    "mart.sql": "create table mart as select sum(amount) as total from stg;",
}
FILL = "insert into raw.log select id, fee from raw.orders;"


def verdict_of(file, before, after, dialect="postgres", moved_to=""):
    def graph_with(text, folder=""):
        files = {**FILES, folder + file: text.format(FILES.get(file))}
        jobs = (Job(name, properties=(("script", sql), ("dialect", dialect))) for name, sql in files.items())
        return graph_of(files, {}, dialect, jobs=tuple(jobs))

    return check(graph_with(before), graph_with(after, moved_to)).verdict


@pytest.mark.parametrize(
    ("statement", "verdict"),
    [
        ("drop table raw.orders;", "unknown"),
        ("drop schema raw cascade;", "unknown"),
        ("drop function twice;", "unknown"),
        ("do $$ begin drop table raw.orders; end $$;", "unknown"),
        ("truncate table raw.orders;", "unknown"),
        ("alter schema raw rename to old;", "unknown"),
        ("alter table raw.orders rename to sales;", "unknown"),
        ("alter table raw.orders alter column amount type text;", "unknown"),
        ("alter table raw.orders alter amount type text, owner to finance;", "unknown"),
        ("alter table raw.orders add column note text not null;", "unknown"),
        ("create unique index one on raw.orders (fee);", "unknown"),
        ("create policy few on raw.orders using (id > 5);", "unknown"),
        ("create trigger t before insert on raw.orders for each row execute function zap();", "unknown"),
        ("alter table raw.orders owner to finance;", "safe"),
        ("alter table raw.orders add column note text;", "safe"),
        ("alter table raw.orders add column note text not null default '';", "safe"),
        ("create index some on raw.orders (fee); grant select on stg to finance;", "safe"),
        ("drop table if exists extra; create table extra as select id from stg;", "safe"),
        ("drop table if exists extra; create table extra (id int primary key);", "safe"),
    ],
)
def test_a_new_statement_that_has_no_lineage(statement, verdict):
    assert verdict_of("z.sql", "", statement) == verdict


@pytest.mark.parametrize(
    ("file", "before", "after", "verdict"),
    [
        ("z.sql", "create table t (a int);", "create table t (a int default 5);", "unknown"),
        ("z.sql", "create table t (a int);", "create table t (a int, b int default 5);", "safe"),
        ("z.sql", "create table t (a int);", "create table t (a int, b int not null);", "unknown"),
        ("z.sql", "create table t (a int, b int not null);", "create table t (a int);", "safe"),
        ("z.sql", "create table t (a int);", "drop table t; create table t (a int);", "unknown"),
        ("mart.sql", "set timezone = 'UTC'; {}", "set timezone = 'EST'; {}", "unknown"),
        ("mart.sql", "set timezone = 'UTC'; {}", "SET TIMEZONE='UTC';\n{}", "safe"),
        ("stg.sql", "{}", "drop view if exists stg; {}", "safe"),
        ("stg.sql", "{}", "drop view if exists stg cascade; {}", "unknown"),
        ("stg.sql", "{}", "{} drop view stg;", "unknown"),
        ("z.sql", f"truncate raw.log; {FILL}", f"{FILL} truncate raw.log;", "unknown"),
        ("z.sql", f"begin; {FILL} commit;", f"begin; {FILL} rollback;", "unknown"),
        (
            "z.sql",
            "copy raw.log from '/a' delimiter ',';",
            "copy raw.log from '/a' delimiter ';';",
            "changes",
        ),
        (
            "z.sql",
            "create table t as select id from stg",
            "create table t as select id from stg with no data",
            "changes",
        ),
        (
            "z.sql",
            f"{FILL} create table t as select a from raw.log;",
            f"create table t as select a from raw.log; {FILL}",
            "changes",
        ),
    ],
)
def test_an_edit_that_leaves_lineage_as_it_was(file, before, after, verdict):
    assert verdict_of(file, before, after) == verdict


PROCEDURES = {
    "postgres": f"create procedure p(n int = 2) language plpgsql as $$ begin {FILL} end $$;",
    "tsql": f"create procedure p @n int = 2 as begin {FILL} end",
}


@pytest.mark.parametrize(
    ("dialect", "old", "new", "verdict"),
    [
        ("postgres", "begin", "begin truncate raw.orders;", "unknown"),
        ("postgres", "begin", "begin return;", "unknown"),
        ("postgres", "begin", "begin raise exception 'no';", "unknown"),
        ("postgres", "= 2", "= 3", "unknown"),
        ("postgres", "begin", "BEGIN -- Why.\n raise notice 'started';", "safe"),
        ("tsql", "begin", "begin truncate table raw.orders\n", "unknown"),
        ("tsql", "begin", "begin if @n > 1 drop table raw.orders\n", "unknown"),
        ("tsql", "= 2", "= 3", "unknown"),
        ("tsql", "create procedure p", "CREATE OR ALTER PROCEDURE [p]", "safe"),
        ("tsql", "begin", "begin set nocount on print 'started'\n", "safe"),
    ],
)
def test_an_edit_inside_a_procedure(dialect, old, new, verdict):
    code = PROCEDURES[dialect]
    assert verdict_of("z.sql", code, code.replace(old, new), dialect) == verdict


@pytest.mark.parametrize(
    ("code", "old", "new", "verdict"),
    [
        (
            "create function twice(x int) returns int language javascript as $$ return x*2 $$;",
            "2",
            "3",
            "unknown",
        ),
        (FILL, "insert into", "insert overwrite into", "changes"),
        ("create table t (a int);", "create", "create or replace", "unknown"),
        (
            "create or replace table t as select id from stg;",
            "or replace table",
            "table if not exists",
            "changes",
        ),
    ],
)
def test_snowflake_statements(code, old, new, verdict):
    assert verdict_of("z.sql", code, code.replace(old, new), "snowflake") == verdict


def test_statements_that_stop_short_are_no_crash():
    stubs = (
        "set; drop; alter; create; truncate; insert; copy; alter table; create index on; drop trigger on; '"
    )
    assert verdict_of("z.sql", "", stubs) == "unknown"


@pytest.mark.parametrize(("zone", "verdict"), [("UTC", "safe"), ("EST", "unknown")])
def test_a_setting_is_compared_when_its_file_moves(zone, verdict):
    script = "set timezone = '%s'; " + FILL
    assert verdict_of("z.sql", script % "UTC", script % zone, moved_to="etl/") == verdict
