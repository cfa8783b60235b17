"""What a manifest's nodes become."""

from datetime import timedelta

import pytest

from lineage_assets.model.catalog import Table
from lineage_assets.model.dataset import DatasetKind, Field
from lineage_assets.model.definition import GapKind
from lineage_assets.model.errors import LineageError
from lineage_assets.model.names import ColumnRef, DatasetRef, dbt_ref
from tests.connectors.dbt.manifests import (
    dataset,
    definition,
    model,
    node,
    plan,
    read,
    source,
    sources,
    write,
)

ORDERS = source("orders")
COLUMNS = {"orders": "id amount status changed"}
FROM = 'from "db"."raw"."orders"'


def names(found):
    return [field.name for field in found.fields]


def test_without_a_catalog_stars_are_expanded_in_dependency_order(tmp_path):
    first = model("first", f"select id, amount * 2 as twice {FROM}", [ORDERS])
    second = model("second", 'select * from "db"."main"."first"', [first])
    third = model("third", 'select * from "db"."main"."second"', [second])
    lineage = read(write(tmp_path, third, second, first, ORDERS))
    assert names(dataset(lineage, "third")) == ["id", "twice"]
    assert sources(definition(lineage, "third"), "twice") == {"second.twice"}
    assert not lineage.gaps


def test_documented_columns_are_not_taken_for_all_columns(tmp_path):
    orders = source("orders", columns={"id": {"name": "id"}})
    lineage = read(write(tmp_path, orders, model("all", f"select * {FROM}", [orders])))
    assert [gap.kind for gap in lineage.gaps] == [GapKind.UNKNOWN_SCHEMA]
    assert not dataset(lineage, "all").complete


def test_another_sources_schema_expands_a_star(tmp_path):
    known = [Table(("db", "raw", "orders"), DatasetRef("db.raw.orders"), {"id": "INT"})]
    lineage = read(write(tmp_path, ORDERS, model("all", f"select * {FROM}", [ORDERS])), known=known)
    assert sources(definition(lineage, "all"), "id") == {"orders.id"}


def test_a_model_named_without_ref_is_the_same_dataset(tmp_path):
    first = model("first", "select 1 as one")
    lineage = read(write(tmp_path, model("loose", "select * from raw.x x0, main.first"), first))
    assert sources(definition(lineage, "loose"), "one") >= {"first.one"}


def test_the_catalog_names_what_the_sql_cannot(tmp_path):
    total = model("total", f"select status, sum(amount) {FROM} group by 1", [ORDERS])
    lineage = read(write(tmp_path, ORDERS, total, columns=COLUMNS | {"total": "Status sum(amount)"}))
    assert sources(definition(lineage, "total"), "sum(amount)") == {"orders.amount"}
    assert sources(definition(lineage, "total"), "Status") == {"orders.status"}


def test_a_catalog_older_than_the_sql_gives_no_wrong_edge(tmp_path):
    stage = model("stage", f"select id, status as state {FROM}", [ORDERS])
    child = model("child", 'select state from "db"."main"."stage"', [stage])
    lineage = read(write(tmp_path, ORDERS, stage, child, columns=COLUMNS | {"stage": "id amount"}))
    assert sources(definition(lineage, "stage"), "amount") == set()
    assert sources(definition(lineage, "stage"), "state") == {"orders.status"}
    assert sources(definition(lineage, "child"), "state") == {"stage.state"}
    assert not definition(lineage, "child").gaps


def test_an_ephemeral_model_is_traced_through(tmp_path):
    inner = model("inner", f"select id {FROM}", [ORDERS], config={"materialized": "ephemeral"})
    outer = model(
        "outer", f"with __dbt__cte__inner as (select id {FROM}) select * from __dbt__cte__inner", [inner]
    )
    lineage = read(write(tmp_path, ORDERS, inner, outer))
    assert [found.job for found in lineage.definitions] == ["model.shop.outer"]
    assert lineage.definitions[0].inputs == (DatasetRef("db.raw.orders"),)


def test_a_source_over_a_seed_is_one_dataset(tmp_path):
    seed = node("seed", "orders", "raw")
    lineage = read(write(tmp_path, seed, ORDERS, model("all", f"select * {FROM}", [ORDERS]), columns=COLUMNS))
    assert dataset(lineage, "orders").aliases == (dbt_ref(seed["unique_id"]), dbt_ref(ORDERS["unique_id"]))
    assert sources(definition(lineage, "all"), "status") == {"orders.status"}


@pytest.mark.parametrize(
    ("adapter", "relation", "name"),
    [
        ("snowflake", 'db.main."Mixed"', "DB.MAIN.Mixed"),
        ("postgres", 'DB."Main".Mixed', "db.Main.mixed"),
        ("bigquery", "`my-project`.`Main`.`t`", "my-project.Main.t"),
        ("spark", "main.t", "main.t"),
    ],
)
def test_a_table_is_named_as_its_warehouse_stores_it(tmp_path, adapter, relation, name):
    folder = write(tmp_path, model("t", "select 1 as one", relation_name=relation), adapter=adapter)
    assert read(folder, namespace="wh").datasets[0].ref == DatasetRef(name, "wh")


def test_documentation_comes_along(tmp_path):
    limits = {"warn_after": {"count": 1, "period": "hour"}, "error_after": {"count": 2, "period": "day"}}
    orders = source("orders", freshness=limits, source_meta={"owner": "shop team"})
    columns = {"ID": {"name": "ID", "description": "The order.", "tags": ["key"]}, "gone": {"name": "gone"}}
    stage = model(
        "stage", f"select id {FROM}", [orders], group="g", tags=["daily"], description="All.", columns=columns
    )
    groups = {"group.shop.g": {"name": "g", "owner": {"name": "Finance", "email": None}}}
    lineage = read(write(tmp_path, orders, stage, groups=groups))
    found = dataset(lineage, "stage")
    assert (found.description, found.owners, found.tags) == ("All.", ("Finance",), ("daily",))
    assert found.fields == (Field("id", None, "The order.", ("key",)),)
    assert dataset(lineage, "orders").max_age == timedelta(days=2)
    assert dataset(lineage, "orders").owners == ("shop team",)


def test_a_selector_picks_only_its_model(tmp_path):
    nodes = [
        model("plain", "select 1 as a", fqn=["shop", "sales", "plain"]),
        model("sales", "select 1 as a", fqn=["shop", "marts", "sales"]),
        model("people", "select 1 as a", version=2),
    ]
    found = [dict(item.properties)["dbt_selector"] for item in read(write(tmp_path, *nodes)).datasets]
    assert sorted(found) == ["people.v2", "plain", "shop.marts.sales"]


RECENT = "select id from {{ source('raw', 'orders') }}\n{% if is_incremental() %}where id > 7{% endif %}"


@pytest.mark.parametrize(
    ("raw", "clause", "variant"),
    [
        (RECENT, "", "full"),
        (RECENT, "where id > 7", "incremental"),
        (RECENT.replace("if is", "if not is"), "where id > 7", "full"),
        (
            "select id from t {{ only_new() }}",
            'where id not in (select id from "db"."main"."t")',
            "incremental",
        ),
    ],
)
def test_an_incremental_model_has_two_variants(tmp_path, raw, clause, variant):
    found = model("t", f"select id {FROM}\n{clause}", [ORDERS], raw, config={"materialized": "incremental"})
    assert definition(read(write(tmp_path, ORDERS, found)), "t").variant == variant


def test_batches_and_empty_runs_are_no_new_logic(tmp_path):
    def rows(table, **config):
        found = model("t", f"select id from {table}", [ORDERS], config=config)
        return definition(read(write(tmp_path, ORDERS, found)), "t").rows.fingerprint

    table = '"db"."raw"."orders"'
    batch = f"(select * from {table} where changed >= '2025-01-0%d' and changed < '2025-01-0%d') s"
    settings = {"incremental_strategy": "microbatch"}
    assert rows(batch % (1, 2), **settings) == rows(batch % (2, 3), **settings)
    assert rows(f"(select * from {table} where false limit 0)") == rows(table)


@pytest.mark.parametrize(
    ("raw", "sql", "file", "line"),
    [
        ("select\n id\nfrom {{ ref('x') }}", f"select\n id\n{FROM}", "models/t.sql", 2),
        ("{{\n config(a=1)\n}}\nselect\n id\nfrom {{ x }}", f"\nselect\n id\n{FROM}", "models/t.sql", 5),
        (
            "select\n{{ cols() }}\nfrom {{ x }}",
            f"select\n 1 as a,\n id\n{FROM}",
            "target/compiled/shop/models/t.sql",
            3,
        ),
    ],
)
def test_a_line_is_in_the_file_that_is_named(tmp_path, raw, sql, file, line):
    found = definition(read(write(tmp_path, ORDERS, model("t", sql, [ORDERS], raw))), "t")
    assert (found.file, found.columns[-1].line) == (file, line)


@pytest.mark.parametrize(
    ("config", "valid_from"),
    [
        ({"strategy": "timestamp", "updated_at": "changed"}, {"orders.changed"}),
        ({"strategy": "check", "check_cols": ["status"]}, {"orders.status"}),
        ({"strategy": "check", "check_cols": "all"}, {"orders.id", "orders.status", "orders.changed"}),
    ],
)
def test_a_snapshots_own_columns_have_sources(tmp_path, config, valid_from):
    config |= {"unique_key": "id", "snapshot_meta_column_names": {"dbt_valid_from": "since"}}
    raw = "{{ config(x=1) }} select id, status, changed from {{ source('raw', 'orders') }} -- all"
    snapshot = node("snapshot", "history", parents=[ORDERS], raw_code=raw, config=config)
    found = definition(read(write(tmp_path, ORDERS, snapshot)), "history")
    assert sources(found, "since") == valid_from
    assert sources(found, "dbt_scd_id") == valid_from | {"orders.id"}
    assert not found.gaps


def test_the_runs_own_time_and_id_are_no_new_logic(tmp_path):
    def logic(day, fixed="2020-01-01 00:00:00.000000"):
        about = {
            "adapter_type": "duckdb",
            "invocation_id": f"run{day}",
            "generated_at": f"2025-01-0{day}T06:00:09Z",
        }
        sql = f"select '2025-01-0{day} 06:00:01.123456+00:00' as ran, 'run{day}' as run, '{fixed}' as since"
        found = definition(read(write(tmp_path, model("t", sql), metadata=about)), "t")
        return [column.logic.fingerprint for column in found.columns]

    assert logic(1) == logic(2) != logic(2, "2021-01-01 00:00:00.000000")


def test_hooks_that_write_are_traced_or_are_gaps(tmp_path):
    hooks = [
        "grant select, update on {{ this }} to reader",
        "insert into {{ target.schema }}.audit (run, top) select '{{ run }}', max(id) from {{ this }}",
        "{{ index('id') }}",
        "{{ archive('s3://me:hunter2@bucket') }}",
    ]
    macros = {
        f"macro.shop.{name}": {
            "unique_id": f"macro.shop.{name}",
            "name": name,
            "package_name": "shop",
            "macro_sql": sql,
        }
        for name, sql in [("index", "create index on t (c)"), ("archive", "insert into old select 1")]
    }
    found = model("t", "select 1 as id", config={"post-hook": [{"sql": hook} for hook in hooks]})
    found["depends_on"]["macros"] = list(macros)
    lineage = read(write(tmp_path, found, macros=macros))
    [audit] = [item for item in lineage.definitions if item.dataset.name == "db.main.audit"]
    assert (audit.job, sources(audit, "top")) == ("model.shop.t:hooks", {"t.id"})
    [gap] = lineage.gaps
    assert gap.kind is GapKind.DYNAMIC_SQL and "archive" in gap.message
    assert "hunter2" not in repr(lineage)


def test_unreadable_models_keep_their_parents_and_cost_only_themselves(tmp_path):
    nodes = [
        model("py", "def model(dbt, session): ...", [ORDERS], language="python"),
        model("bad", "select from where (", [ORDERS]),
        node("model", "uncompiled", parents=[ORDERS]),
        model("summary", "summarize db.raw.orders", [ORDERS]),
        model("good", f"select id {FROM}", [ORDERS]),
    ]
    lineage = read(write(tmp_path, ORDERS, *nodes))
    kinds = {"py": "opaque_code", "bad": "unparsed", "uncompiled": "unparsed", "summary": "unsupported"}
    for name, kind in kinds.items():
        found = definition(lineage, name)
        assert [(gap.kind, gap.sources) for gap in found.gaps] == [(kind, (DatasetRef("db.raw.orders"),))]
        assert sources(found, None) == {"orders.*"}
    assert not definition(lineage, "good").gaps


def test_a_python_model_is_traced_and_gives_its_columns_to_its_children(tmp_path):
    code = (
        "def model(dbt, session):\n"
        "    dbt.config(materialized='table')\n"
        "    df = dbt.ref('staged').df()\n"
        "    df['double'] = df['id'] * 2\n"
        "    return df\n"
    )
    staged = model("staged", f"select id {FROM}", [ORDERS])
    scored = model("py", code, [staged], language="python")
    child = model("child", f"select * from {scored['relation_name']}", [scored])
    lineage = read(write(tmp_path, ORDERS, staged, scored, child))
    assert sources(definition(lineage, "py"), "double") == {"staged.id"}
    assert sources(definition(lineage, "child"), "double") == {"py.double"}
    assert lineage.gaps == ()


def test_a_malformed_node_fails_alone(tmp_path):
    odd, good = plan(
        write(tmp_path, model("odd", "select 1", columns=[7]), model("ok", "select 1 as a"))
    ).units
    with pytest.raises(LineageError, match="malformed"):
        odd.read([])
    assert good.read([]).definitions[0].columns[0].name == "a"


def test_a_parent_that_is_never_selected_from_is_still_an_input(tmp_path):
    found = definition(read(write(tmp_path, ORDERS, model("t", "select 1 as a", [ORDERS]))), "t")
    assert (found.edges, found.reads) == ((), (ColumnRef(DatasetRef("db.raw.orders")),))


def test_a_deferred_parent_is_read_where_the_sql_reads_it(tmp_path):
    found = model("t", 'select id from "db"."prod"."orders"', [ORDERS])
    assert definition(read(write(tmp_path, ORDERS, found)), "t").inputs == (DatasetRef("db.prod.orders"),)


def test_an_external_source_is_its_file(tmp_path):
    file = source("orders", relation_name="read_csv('data/orders.csv')")
    found = model("t", "select id from read_csv('data/orders.csv')", [file])
    lineage = read(write(tmp_path, file, found))
    assert lineage.datasets[0].kind is DatasetKind.FILE
    assert definition(lineage, "t").inputs == (DatasetRef("data/orders.csv", "file"),)


def test_the_field_names_of_dbt_1_0(tmp_path):
    old = node(
        "model", "t", parents=[ORDERS], compiled_sql=f"select id {FROM}", raw_sql="select id from {{ x }}"
    )
    assert sources(definition(read(write(tmp_path, ORDERS, old)), "t"), "id") == {"orders.id"}


def test_only_a_changed_node_gets_a_new_digest(tmp_path):
    def digests(sql):
        folder = write(tmp_path, ORDERS, model("a", sql, [ORDERS]), model("b", "select 1 as b"))
        return {(unit.key, unit.digest) for unit in plan(folder).units}

    assert {key for key, _ in digests(f"select id {FROM}") ^ digests(f"select 1 as id {FROM}")} == {
        "model.shop.a"
    }
