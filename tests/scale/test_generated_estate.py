"""The estate that the benchmarks scan is real SQL, and a scan finds what its generator put in."""

import duckdb
import pytest

from benchmarks.estate import write_estate
from benchmarks.estate.queries import KINDS, TYPES
from lineage_assets.model.definition import EdgeKind
from lineage_assets.store import upkeep
from lineage_assets.store.database import open_store
from lineage_assets.store.graph import graph_of
from lineage_assets.sync.config import load_config
from lineage_assets.sync.harvest import harvest
from lineage_assets.sync.reading import Shelf
from lineage_assets.sync.scan_config import scan_configured

MODELS = 30


@pytest.fixture(scope="module")
def estate(tmp_path_factory):
    folder = tmp_path_factory.mktemp("estate")
    return folder, write_estate(folder, MODELS)


def test_its_models_run_and_have_the_columns_that_it_lists(estate):
    _, warehouse = estate
    assert len(warehouse.models) == MODELS
    with duckdb.connect() as engine:
        engine.execute("ATTACH ':memory:' AS dw")
        for node in (*warehouse.sources, *warehouse.models):
            typed = ", ".join(f"NULL::{TYPES[kind]} AS {node.table[at]}" for at, kind in enumerate(KINDS))
            engine.execute(f"CREATE SCHEMA IF NOT EXISTS dw.{node.schema}")
            engine.execute(f"CREATE TABLE {node.quoted} AS {node.sql or f'SELECT {typed}'}")
            made = engine.execute(f"FROM {node.quoted}").description
            assert [column[0] for column in made] == [column.name for column in node.table.columns]


def test_a_scan_finds_each_columns_sources_and_joins_the_four_systems(estate, tmp_path):
    folder, warehouse = estate
    with open_store(tmp_path / "store.db", create=True) as store:
        results = scan_configured(store, load_config(folder / "lineage.yaml"))
        with store.read() as connection:
            definitions = list(graph_of(connection).definitions())
            assert upkeep.verify(connection) == []
    assert [(one.error, one.warnings) for one in results] == [(None, ())] * 4
    assert [gap for one in definitions for gap in one.gaps] == []
    models = [one for one in definitions if one.source.startswith("dbt:")]
    found = {
        (one.dataset.name, edge.column, edge.source.dataset.name, edge.source.column)
        for one in models
        for edge in one.edges
        if edge.subtype.kind is EdgeKind.VALUE
    }
    tables = [model.table for model in warehouse.models]
    assert found == {(t.name, c.name, *source) for t in tables for c in t.columns for source in c.sources}
    of_dbt = {ref for one in models for ref in (one.dataset, *one.inputs)}
    joined = {
        one.source.partition(":")[0]
        for one in definitions
        if one.edges and not of_dbt.isdisjoint((one.dataset, *one.inputs))
    }
    assert joined == {"dbt", "sql", "airflow", "superset"}


def test_the_second_side_of_a_check_parses_only_what_differs(estate, tmp_path):
    folder, warehouse = estate
    write_estate(tmp_path, MODELS, edited=True)
    shelf = Shelf()
    base, head = (harvest(str(side), shelf=shelf).lineage for side in (folder, tmp_path))
    assert head == harvest(str(tmp_path)).lineage
    shared = set(map(id, base.definitions))
    parsed = [one.job for one in head.definitions if id(one) not in shared]
    assert parsed == [f"model.analytics.{warehouse.models[0].name}"]
