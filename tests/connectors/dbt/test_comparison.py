"""The form in which a pre-merge check reads a project."""

import pytest

from lineage_assets.model.names import dbt_ref
from tests.connectors.dbt.manifests import dataset, definition, model, node, read, sources, write


def project(folder, schema="main", sql="select 1 as id, 2 as amount", more=(), **settings):
    stage = model("stage", sql, schema=schema, **settings)
    mart = model("mart", f'select * from "db"."{schema}"."stage" where id > 0', [stage], schema=schema)
    columns = {"stage": "id old", "mart": "id old"}
    return read(write(folder, stage, mart, *more, columns=columns), for_check=True)


def content(lineage, name="stage"):
    return dict(dataset(lineage, name).properties)["content"]


def test_a_ci_schema_changes_nothing(tmp_path):
    base, head = project(tmp_path), project(tmp_path, "ci_7")
    one, other = definition(base, "mart"), definition(head, "mart")
    assert one.dataset == dbt_ref("model.shop.mart")
    assert (one.edges, one.columns, one.rows.fingerprint) == (
        other.edges,
        other.columns,
        other.rows.fingerprint,
    )
    assert content(base) == content(head)


def test_columns_come_from_the_sql_and_not_the_catalog(tmp_path):
    lineage = project(tmp_path)
    assert [field.name for field in dataset(lineage, "mart").fields] == ["id", "amount"]
    assert sources(definition(lineage, "mart"), "amount") == {"stage.amount"}


def test_a_model_that_reads_itself_knows_its_own_columns(tmp_path):
    sql = """select t.id from (select 1 as id) t where t.id > (select max(id) from "db"."main"."stage")"""
    found = definition(project(tmp_path, sql=sql), "stage")
    assert (sources(found, None), found.gaps) == ({"stage.id"}, ())


def test_content_covers_what_compiled_sql_hides(tmp_path):
    def of(branch="where id > 1", **config):
        raw = f"select 1 as id {{% if is_incremental() %}}{branch}{{% endif %}}"
        return content(project(tmp_path, raw=raw, config={"materialized": "incremental", **config}))

    assert of() == of("\n where  id>1 -- new rows\n")
    changed = [of(), of("where id > 2"), of(unique_key="id"), of(**{"post-hook": [{"sql": "delete from t"}]})]
    assert len(set(changed)) == 4


def test_a_seed_is_read_from_its_file(tmp_path):
    def of(text):
        (tmp_path / "zones.csv").write_text(text)
        lineage = read(tmp_path, for_check=True)
        return [field.name for field in dataset(lineage, "zones").fields], content(lineage, "zones")

    (tmp_path / "dbt_project.yml").write_text("name: shop")
    write(
        tmp_path / "target", node("seed", "zones", original_file_path="zones.csv"), columns={"zones": "old"}
    )
    assert of('\ufeffid,"a,b"\r\n1,2\r\n')[0] == ["id", "a,b"]
    assert of("id\n1\n") != of("id\n2\n")


@pytest.mark.parametrize(
    ("settings", "fault"),
    [
        (
            {"config": {"materialized": "incremental", "unique_key": ["id", "day"]}},
            "day, which its unique_key",
        ),
        ({"config": {"contract": {"enforced": True}}, "columns": {"id": {"name": "id"}}}, "no column amount"),
    ],
)
def test_a_build_that_dbt_would_refuse_is_invalid(tmp_path, settings, fault):
    [gap] = definition(project(tmp_path, **settings), "stage").gaps
    assert gap.invalid and fault in gap.message


@pytest.mark.parametrize("sql", [None, 'select amount from "db"."main"."stage" where amount is null'])
def test_a_data_test_reads_its_column(tmp_path, sql):
    test = model("not_null", sql, [{"unique_id": "model.shop.stage"}], kind="test", column_name="amount")
    found = definition(project(tmp_path, more=[test]), "not_null")
    assert (found.dataset, list(map(str, found.reads))) == (None, ["model.shop.stage.amount"])
