"""However the store got there, its index equals the graph that is worked out afresh."""

import random
from dataclasses import replace

import pytest
from sqlalchemy import inspect

from lineage_assets.model.definition import Basis, Gap, GapKind
from lineage_assets.store import index_rows, schema, upkeep
from lineage_assets.store.record import record, retire
from tests.store.samples import day, edges, job, ref, report, table, write

NAMES = ["a", "A", "a@pg", "A@pg", "a@my", "b", "b@pg", "c", "k@dagster", "m@dbt"]
COLUMNS = ["x", "X", "y", "z"]


def random_report(pick, when):
    def column():
        return f"{pick.choice(NAMES)}:{pick.choice(COLUMNS)}"

    said = []
    for name in pick.sample(["j", "k", None], pick.randint(0, 2)):
        gap = Gap(GapKind.UNSUPPORTED, "?", pick.choice([None, "x"]), sources=(ref(pick.choice(NAMES)),))
        definition = job(
            pick.choice([*NAMES, None]),
            {target: column() for target in pick.sample(COLUMNS, 2)},
            name=name,
            where=pick.choice([None, column()]),
            basis=pick.choice([*Basis, Basis.RUNTIME, Basis.SCANNED]),
            variant=pick.choice(["", "", "full", "incremental"]),
        )
        said.append(replace(definition, gaps=(gap,)) if pick.random() < 0.3 else definition)
    for name in pick.sample(NAMES, pick.randint(0, 2)):
        columns, aliases = (
            pick.sample(COLUMNS, pick.randint(0, 3)),
            pick.sample(NAMES[-3:], pick.randint(0, 1)),
        )
        said.append(table(name, *columns, aliases=aliases))
    return report(when, *said, source=pick.choice("pq"), unit=pick.choice("uvw"))


@pytest.mark.parametrize("seed", range(6))
def test_the_index_follows_any_series_of_changes(store, seed):
    pick = random.Random(seed)
    for step in range(50):
        with store.write() as connection:
            if pick.random() < 0.15:
                retire(connection, pick.choice("pq"), pick.sample("uvw", 2), day(step))
            elif pick.random() < 0.1:
                upkeep.decide(
                    connection, ref(pick.choice(NAMES)), pick.choice([None, *map(ref, NAMES)]), day(step)
                )
            else:
                late = [step - pick.choice([0, 0, 0, 1, 3]) for _ in range(pick.randint(1, 3))]
                record(connection, [random_report(pick, when) for when in late])
            assert upkeep.verify(connection) == [], f"at step {step}"
    with store.write() as connection:
        for source in upkeep.sources(connection):
            upkeep.forget(connection, source.name, day(100))
        left = [
            name
            for name, rows in schema.metadata.tables.items()
            if "_now_" in name and upkeep.count(connection, rows)
        ]
        assert left == []


def test_a_damaged_index_is_noticed_and_rebuilt(store):
    write(store, report(1, job("t", {"x": "s:a"})))
    with store.write() as connection:
        connection.execute(schema.now_edges.delete())
        assert "index of edges" in upkeep.verify(connection)[0]
        upkeep.reindex(connection)
        assert upkeep.verify(connection) == []
    assert edges(store) == ["s.a -> t.x"]


def test_altered_content_is_noticed(store):
    write(store, report(1, job("t", {"x": "s:a"})))
    with store.write() as connection:
        connection.execute(schema.contents.update().values(body="{"))
        assert "was altered" in upkeep.verify(connection)[0]


def test_a_large_first_load_leaves_every_index_in_place_even_if_it_fails(store, monkeypatch):
    def indexes():
        with store.read() as connection:
            return inspect(connection).get_multi_indexes()

    def fail(*_):
        raise OSError("the disk is full")

    monkeypatch.setattr(index_rows, "_MANY", 2)
    before, reports = indexes(), [report(1, job(name, {"x": "s:a"}), unit=name) for name in "tu"]
    with monkeypatch.context() as patch, pytest.raises(OSError, match="full"):
        patch.setitem(index_rows._PARTS, schema.now_gaps, fail)
        write(store, *reports)
    assert indexes() == before
    write(store, *reports)
    assert indexes() == before
    assert edges(store) == ["s.a -> t.x", "s.a -> u.x"]
