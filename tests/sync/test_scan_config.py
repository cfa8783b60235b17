import shutil

import pytest

from lineage_assets.sync.paths import Options
from lineage_assets.sync.project import Project
from lineage_assets.sync.scan_paths import scan_paths
from lineage_assets.sync.sources import fingerprint
from tests.sync.estates import Company, commit

BOTH = """\
sources:
  - {name: marts, kind: sql, path: marts, database: shop, schema: sales}
  - {name: ddl, kind: sql, path: ddl, namespace: "postgres://db:5432", owners: team-dba}
"""
FILES = {
    "lineage.yaml": BOTH,
    "ddl/orders.sql": "create table shop.sales.orders (id int, amount int)",
    "marts/copy.sql": "create view copy as select * from orders",
}
EDGES = {f"shop.sales.orders.{name} -> shop.sales.copy.{name}" for name in ("id", "amount")}


@pytest.fixture
def company(tmp_path):
    return Company(tmp_path / "repo", tmp_path / "store.db").write(FILES)


def test_sources_join_by_default_database_and_schema_in_any_order(company):
    assert [one.error for one in company.scan().values()] == [None, None]
    assert company.edges() == EDGES
    assert company.datasets()["shop.sales.orders"].owners == ("team-dba",)
    assert company.datasets()["shop.sales.copy"].owners == ()
    assert [one.parsed for one in company.scan().values()] == [(), ()]


def test_a_source_fails_alone_and_keeps_its_last_good_lineage(company):
    company.scan()
    shutil.rmtree(company.folder / "marts")
    company.write({"ddl/more.sql": "create table more (x int)"})
    results = company.scan()
    assert results["sql:marts"].error.endswith("lineage.yaml:2: marts does not exist")
    assert results["sql:ddl"].parsed == ("more.sql",)
    assert company.edges() == EDGES


def test_an_unset_variable_fails_only_its_source(company):
    results = company.write({"lineage.yaml": BOTH.replace("schema: sales", 'schema: "${NO_SCHEMA}"')}).scan()
    assert "NO_SCHEMA is not set" in results["sql:marts"].error
    assert results["sql:ddl"].error is None


def test_a_source_that_leaves_the_file_is_retired_even_from_another_checkout(company, tmp_path):
    company.scan()
    moved = Company(shutil.copytree(company.folder, tmp_path / "elsewhere"), company.location)
    results = moved.write({"lineage.yaml": BOTH.replace("  - {name: marts", "#")}).scan()
    assert results["sql:marts"].retired == ("copy.sql",)
    assert list(company.datasets()) == ["shop.sales.orders"]
    assert list(moved.scan()) == ["sql:ddl"]


def test_a_renamed_source_stays_until_its_successor_has_been_read(company):
    company.scan()
    results = company.write(
        {
            "lineage.yaml": BOTH.replace(
                "name: marts, kind: sql, path: marts", "name: new, kind: sql, path: no"
            )
        }
    ).scan()
    assert "stays until" in results["sql:marts"].warnings[0]
    assert company.edges() == EDGES
    results = company.write({"lineage.yaml": BOTH.replace("name: marts", "name: new")}).scan()
    assert results["sql:marts"].retired == ("copy.sql",)
    assert company.edges() == EDGES


@pytest.mark.parametrize(("heading", "name"), [("project: other\n", "marts"), ("", "hr")])
def test_another_file_on_the_same_store_retires_nothing(company, tmp_path, heading, name):
    company.scan()
    listed = f"{heading}sources: [{{name: {name}, kind: sql, path: .}}]"
    other = Company(tmp_path / "other", company.location)
    results = other.write({"lineage.yaml": listed, "a.sql": "create table a (x int)"}).scan()
    assert company.edges() == EDGES
    assert any("Give each file a `project`" in str(one.warnings) for one in results.values()) == (not heading)


def test_files_are_never_held_twice_under_a_path_and_a_name(company):
    scan_paths([company.folder], Options(), company.location)
    assert company.scan()[f"sql:{company.folder}"].retired == ("ddl/orders.sql", "marts/copy.sql")
    project = Project(company.folder, company.config)
    done = scan_paths([company.folder / "marts" / "copy.sql"], Options(), company.location, project=project)
    assert [one.source for one in done.sources] == ["sql:marts"]
    assert company.edges() == EDGES


def test_a_path_keeps_its_options_until_others_are_given(company):
    def parsed(**options):
        return scan_paths([company.folder / "ddl"], Options(**options), company.location).sources[0].parsed

    assert parsed(dialect="tsql", namespace="mssql://db:1433") == ("orders.sql",)
    assert parsed() == parsed(dialect="tsql") == ()
    assert parsed(namespace="") == ("orders.sql",)
    assert company.datasets()["shop.sales.orders"].ref.namespace is None


@pytest.mark.parametrize(
    ("keys", "read"),
    [
        ("", {"a.sql", "old/b.sql", "x/old/c.sql", "x/d_test.sql"}),
        ("exclude: old", {"a.sql", "x/d_test.sql"}),
        ("exclude: [./old/, '*_test.sql']", {"a.sql", "x/old/c.sql"}),
        ("include: x/**/*.sql, exclude: c.sql", {"x/d_test.sql"}),
        ("include: project/analyses", {"project/analyses/e.sql"}),
    ],
)
def test_include_and_exclude_choose_files(tmp_path, keys, read):
    names = (
        "a.sql",
        "old/b.sql",
        "x/old/c.sql",
        "x/d_test.sql",
        "project/analyses/e.sql",
        "project/dbt_project.yml",
    )
    company = Company(tmp_path / "repo", tmp_path / "store.db").write(dict.fromkeys(names, "select 1"))
    company.write({"lineage.yaml": f"sources: [{{name: s, kind: sql, path: ., {keys}}}]"})
    assert set(company.scan()["sql:s"].parsed) == read


def test_an_alias_joins_lends_the_schema_and_is_undone_when_removed(company):
    company.write({"marts/copy.sql": "create view copy as select * from old.dbo.TBL_ORDERS"}).scan()
    company.write({"lineage.yaml": BOTH + "aliases:\n  shop.sales.orders: old.dbo.tbl_orders\n"}).scan()
    assert company.edges() == EDGES
    assert [one.parsed for one in company.scan().values()] == [(), ()]
    company.write({"lineage.yaml": BOTH}).scan()
    assert company.edges() == set()
    assert "old.dbo.TBL_ORDERS" in company.datasets()


def test_two_addresses_join_only_when_the_file_says_so(company):
    local = BOTH.replace("path: marts", 'path: marts, namespace: "postgres://localhost:5432"')
    company.write(
        {"lineage.yaml": local, "marts/copy.sql": "create view copy as select id from orders"}
    ).scan()
    assert [ref.namespace for ref in company.definitions()[0].inputs] == ["postgres://localhost:5432"]
    company.write(
        {"lineage.yaml": local + "namespaces:\n  postgres://db:5432: postgres://localhost:5432\n"}
    ).scan()
    (definition,) = company.definitions()
    assert {ref.namespace for ref in (definition.dataset, *definition.inputs)} == {"postgres://db:5432"}


def test_an_alias_that_names_nothing_or_two_things_joins_nothing(company):
    extra = """\
  - {name: test, kind: sql, path: ddl, namespace: "postgres://test:5432"}
aliases:
  shop.sales.copy: [shop.sales.orders, sales.orders]
"""
    first, second = company.write({"lineage.yaml": BOTH + extra}).scan()["config:lineage.yaml"].warnings
    assert "lineage.yaml:6: shop.sales.orders is not joined to shop.sales.copy" in first
    assert "postgres://db:5432::shop.sales.orders or postgres://test:5432::shop.sales.orders" in first
    assert "no source reports sales.orders; did you mean shop.sales.orders?" in second
    assert company.datasets()["shop.sales.copy"].aliases == ()


def test_the_fingerprint_moves_with_files_options_and_commits_only(company):
    def now():
        return fingerprint(company.config, company.config.source("marts"))

    seen = [now()]
    company.write({"ddl/orders.sql": "-- another source", "marts/notes.md": "not SQL"})
    assert now() == seen[0]
    for change in (
        lambda: company.write({"marts/copy.sql": "select 2"}),
        lambda: company.write({"marts/new.sql": "select 2"}),
        lambda: company.write({"lineage.yaml": BOTH.replace("sales", "other")}),
        lambda: commit(company.folder, {}),
    ):
        change()
        seen.append(now())
    assert len(set(seen)) == 5
