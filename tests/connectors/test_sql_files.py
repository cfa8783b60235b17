import os

import pytest

from lineage_assets.connectors.sql_files import source
from lineage_assets.connectors.sql_files.outline import outline
from lineage_assets.model.memory_graph import MemoryGraph
from lineage_assets.sync.detection import files_of
from lineage_assets.sync.harvest import harvest
from tests.store.samples import arrows, ref
from tests.sync.folders import put


def read(folder, dialect="postgres"):
    found = harvest(str(folder), dialect=dialect)
    return MemoryGraph.of(found.lineage), found


def test_stars_expand_whatever_the_order_of_the_files(tmp_path):
    files = {
        "a.sql": "create view mart.orders as select * from stage.orders",
        "b/b.SQL": "create table stage.orders as select * from raw.orders",
        "z.ddl": "create table raw.orders (id int)",
    }
    graph, found = read(put(tmp_path, files))
    assert arrows(graph.definitions()) == [
        "raw.orders.id -> stage.orders.id",
        "stage.orders.id -> mart.orders.id",
    ]
    assert found.lineage.gaps == ()


def test_files_that_need_each_other(tmp_path):
    files = {
        "a.sql": "create table one (x int); create view three as select * from two",
        "b.sql": "create view two as select * from one; create view four as select * from three",
    }
    graph, found = read(put(tmp_path, files))
    assert arrows(graph.definitions()) == ["one.x -> two.x", "three.x -> four.x", "two.x -> three.x"]
    assert found.lineage.gaps == ()


def test_migrations_apply_in_the_order_of_their_numbers(tmp_path):
    files = {
        "V1.sql": "create table t (a int, b int)",
        "V2.sql": "alter table t add column c int",
        "V10.sql": "alter table t rename column c to d; alter table t drop column b",
        "0_view.sql": "create view v as select * from t",
    }
    graph, _ = read(put(tmp_path, files))
    assert [field.name for field in graph.datasets([ref("t")])[ref("t")].fields] == ["a", "d"]
    assert arrows(graph.writers([ref("v")])) == ["t.a -> v.a", "t.d -> v.d"]


def test_a_function_in_another_file_is_followed(tmp_path):
    files = {
        "a.sql": "create view v as select f.total from dbo.totals() f",
        "b.sql": "create function dbo.totals() returns table as return (select * from dbo.sums)",
        "c.sql": "create table dbo.sums (total int)",
    }
    graph, _ = read(put(tmp_path, files), "tsql")
    assert arrows(graph.writers([ref("v")])) == ["dbo.sums.total -> v.total"]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-be", "cp1252"])
def test_files_as_people_save_them(tmp_path, encoding):
    (tmp_path / "a.sql").write_bytes('-- note\r\ncreate view v as\r\nselect "größe" from t'.encode(encoding))
    assert arrows(read(tmp_path)[0].definitions()) == ["t.größe -> v.größe"]


def test_bad_files_are_gaps_and_do_not_stop_the_rest(tmp_path, monkeypatch):
    monkeypatch.setattr(source, "MAX_BYTES", 100)
    put(
        tmp_path,
        {"good.sql": "create view v as select a from t", "large.sql": "select 1;" * 20, "empty.sql": ""},
    )
    put(tmp_path, {"broken.sql": "create view w as select a from (", "binary.sql": "\1\0\2\3\4\5\6\7" * 9})
    (tmp_path / "dangling.sql").symlink_to("nowhere")
    os.mkfifo(tmp_path / "pipe.sql")
    graph, found = read(tmp_path)
    assert arrows(graph.definitions()) == ["t.a -> v.a"]
    bad = [f"{tmp_path.name}/{name}.sql" for name in ("binary", "broken", "dangling", "large", "pipe")]
    assert sorted({placed.file for placed in graph.blind_spots()}) == bad
    assert all(any(name in warning for warning in found.warnings) for name in bad)


def test_links_are_followed_once_and_clutter_is_left_out(tmp_path):
    names = ["root/a.sql", "root/sub/b.sql", "shared/c.sql", "above.sql", "root/.git/x.sql", "root/env/x.sql"]
    root = put(tmp_path, dict.fromkeys([*names, "root/env/pyvenv.cfg", "root/notes.md"], "")) / "root"
    for link, target in {
        "sub/loop": "..",
        "0": "sub",
        "0.sql": "a.sql",
        "lib": "../shared",
        "up": "..",
        "me": "me",
    }.items():
        (root / link).symlink_to(target)
    assert [str(path.relative_to(root)) for path in files_of("sql", root).files] == [
        "a.sql",
        "lib/c.sql",
        "sub/b.sql",
    ]


@pytest.mark.parametrize(
    ("sql", "creates", "others"),
    [
        (
            "create or replace secure view s.v as select a, b from t1 x, s.t2 join t3 on a = b, t4",
            "s.v",
            "s.t2 t1 t3 t4",
        ),
        ('CREATE TABLE IF NOT EXISTS "My Db".[t] (like u) -- from gone', "my db.t", "u"),
        ("select a into t from (select * from (u cross join w)) q where c in (1, d)", "t", "u w"),
        ("create temp table x as select extract(day from d) from `p-1.d.t`", "", "d p-1.d.t x"),
        ("merge into t using u on t.a = u.a when matched then update set a = 1, b = 2", "", "t u"),
    ],
)
def test_an_outline_finds_tables_without_parsing(sql, creates, others):
    found = outline(sql)
    assert " ".join(".".join(name) for name in found.creates) == creates
    assert " ".join(sorted(".".join(name) for name in found.tables - found.creates)) == others
