import sqlite3
from concurrent.futures import ProcessPoolExecutor
from contextlib import closing
from hashlib import blake2b
from multiprocessing import get_context
from pathlib import Path

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from sqlalchemy import select

from lineage_assets.model.errors import LineageError
from lineage_assets.store import bulk, migrate, schema, upkeep
from lineage_assets.store.database import Store, open_store
from lineage_assets.store.keys import column_key, name_key
from lineage_assets.store.location import shown, store_url
from tests.postgres import free_port
from tests.store.samples import edges, job, ref, report, run, table, write


def test_the_migrations_build_exactly_the_declared_tables(location):
    with Store(store_url(location)) as store, store.write() as connection:
        migrate.upgrade(connection)
        options = {"version_table": migrate.VERSION_TABLE}
        context = MigrationContext.configure(connection, opts=options)
        assert compare_metadata(context, migrate.all_tables()) == []
        assert context.get_current_revision() == migrate.HEAD


def test_keys_are_those_of_format_1():
    def hashed(data):
        return int.from_bytes(blake2b(data, digest_size=8).digest(), signed=True)

    assert name_key(ref("t")) == hashed(b"t\0\1")
    assert column_key(ref("t@pg"), "x") == hashed(b"t\0pg") ^ hashed(b"\2x")


def test_reading_never_creates_a_store(location):
    for _ in range(2):
        with pytest.raises(LineageError, match="there is no store"):
            open_store(location)
    assert not Path(location).exists()


def test_a_newer_store_is_refused(store, location):
    with store.write() as connection:
        connection.exec_driver_sql("UPDATE lineage_version SET version_num = '99'")
    with pytest.raises(LineageError, match="format 99, which is newer"):
        open_store(location, create=True)


def foreign(path):
    with closing(sqlite3.connect(path)) as connection:
        connection.execute("CREATE TABLE invoices (id)")


def truncated(path):
    open_store(path, create=True).close()
    path.write_bytes(path.read_bytes()[:9000])


@pytest.mark.parametrize(
    "make",
    [foreign, truncated, lambda path: path.write_text("my notes\n" * 200), lambda path: path.write_text("x")],
)
def test_a_file_that_is_not_a_sound_store_is_left_untouched(tmp_path, make):
    path = tmp_path / "file.db"
    make(path)
    before = path.read_bytes()
    with pytest.raises(LineageError, match=r"not a lineage store.*left untouched"):
        open_store(path, create=True)
    assert path.read_bytes() == before
    assert list(tmp_path.iterdir()) == [path]


def test_a_locked_store_says_so_and_can_still_be_read(store, location):
    write(store, report(1, job("t", {"x": "s:a"})))
    url = location if "://" in location else f"sqlite:///{location}"
    with store.write(), open_store(f"{url}?timeout=0.1") as other:
        assert edges(other) == ["s.a -> t.x"]
        with pytest.raises(LineageError, match="is locked"):
            write(other, report(2, table("t")))


def test_a_reader_keeps_its_snapshot(store):
    with store.read() as connection:
        assert upkeep.count(connection, schema.reports) == 0
        write(store, report(1, table("t")))
        assert upkeep.count(connection, schema.reports) == 0


def write_many(location, name):
    with open_store(location, create=True) as store:
        for when in range(15):
            definition = job("shared", {"x": f"{name}:c{when}"}, name=name)
            write(store, report(when, definition, run(name, when), source=name))


def test_writers_create_and_fill_one_store_side_by_side(location):
    with ProcessPoolExecutor(3, get_context("spawn")) as pool:
        list(pool.map(write_many, [location] * 3, "abc"))
    with open_store(location) as store, store.read() as connection:
        assert edges(store) == [f"{name}.c14 -> shared.x" for name in "abc"]
        assert upkeep.count(connection, schema.runs) == 45
        assert upkeep.verify(connection) == []


@pytest.mark.integration
def test_a_postgresql_database_may_hold_other_tables(postgres):
    url = postgres.new_database()
    with Store(store_url(url)) as other, other.write() as connection:
        connection.exec_driver_sql(
            "CREATE TABLE runs (id int); CREATE TABLE alembic_version (version_num text)"
        )
    with open_store(url, create=True) as store:
        write(store, report(1, job("t\t\\N", {"é": "s:a"})))
        assert edges(store) == ["s.a -> t\t\\N.é"]


@pytest.mark.integration
def test_postgresql_sees_a_list_of_keys_as_a_constant(postgres):
    with open_store(postgres.new_database(), create=True) as store, store.read() as connection:
        query = select(schema.now_names).where(bulk.among(schema.now_names.c.key)).compile(connection)
        plan = connection.exec_driver_sql(f"EXPLAIN {query}", {"keys": "{1,2}"}).scalars().all()
    assert "ANY ('{1,2}'::bigint[])" in " ".join(plan)


def test_the_default_location(tmp_path, monkeypatch):
    (tmp_path / "pyproject.toml").touch()
    (tmp_path / "models").mkdir()
    monkeypatch.chdir(tmp_path / "models")
    assert shown(store_url()) == str(tmp_path / ".lineage" / "lineage.db")
    monkeypatch.setenv("DAGSTER_HOME", str(tmp_path / "home"))
    assert shown(store_url()) == str(tmp_path / "home" / "lineage.db")
    monkeypatch.setenv("LINEAGE_STORE", "odd ?#%41.db")
    with open_store(create=True):
        assert (tmp_path / "models" / "odd ?#%41.db").exists()


@pytest.mark.parametrize(
    ("url", "message"),
    [
        ("mysql://me:hunter2@127.0.0.1/db", "cannot be kept in mysql"),
        ("postgresql://me:hunter2@127.0.0.1:port/db", "cannot be read"),
        ("postgresql://me:hunter2@127.0.0.1:{port}/db?password=hunter2", "cannot be used"),
        ("sqlite://", "in memory"),
    ],
)
def test_a_bad_url_is_explained_without_its_password(url, message):
    with pytest.raises(LineageError, match=message) as caught:
        open_store(url.format(port=free_port()))
    assert "hunter2" not in str(caught.value)
