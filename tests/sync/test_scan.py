"""The scan itself, on a connector whose units are lines such as `b: a +x`: b has a's columns, and x."""

import gc
import os
from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta
from functools import partial

import pytest
from sqlalchemy import select

from lineage_assets.model.codec import encode
from lineage_assets.model.collector import rarer_collections
from lineage_assets.model.errors import LineageError
from lineage_assets.model.lineage import Lineage
from lineage_assets.model.source import Plan, Unit, digest_of
from lineage_assets.store import schema
from lineage_assets.sync import reading, workers
from lineage_assets.sync.scan import scan
from tests.store.samples import ask, edges, job, ref, table


def read(key, words, upstream):
    if "fail" in words:
        raise KeyError("password=hunter2")
    if "die" in words:
        os._exit(1)
    columns = {field.name: f"{found.ref.name}:{field.name}" for found in upstream for field in found.fields}
    columns |= {word[1:]: "" for word in words if word.startswith("+")}
    definition = job(key, columns, name=key, code=str(os.getpid()))
    return Lineage((definition,), (table(key, *columns),)) if words else Lineage()


@dataclass
class Lines:
    text: str
    size: int = 0
    partial: bool = False
    name: str = "lines"

    def plan(self, known):
        if self.text == "down":
            raise LineageError("the server is down")
        lines = [line.replace(":", "").split() for line in self.text.split(";")]
        units = [Unit(k, digest_of(w), partial(read, k, w), tuple(w), self.size) for k, *w in lines]
        return Plan(units, partial=self.partial)


CHAIN = "c: b; b: a; a: +x"


def test_units_are_read_in_dependency_order_with_progress(store):
    seen = []
    assert scan(store, Lines(CHAIN), progress=lambda *state: seen.append(state)).parsed == ("a", "b", "c")
    assert edges(store) == ["a.x -> b.x", "b.x -> c.x"]
    assert seen[-1] == ("lines", 3, 3)


@pytest.mark.parametrize(
    ("text", "parsed"),
    [(CHAIN, ()), ("c: b; b: a; a: +x comment", ("a",)), ("c: b; b: a +y; a: +x", ("b", "c"))],
)
def test_a_rescan_reads_only_what_changed_or_has_new_schemas(store, text, parsed):
    scan(store, Lines(CHAIN))
    assert scan(store, Lines(text)).parsed == parsed
    assert "a.x -> b.x" in edges(store)


def test_a_new_engine_reads_everything_again(store, monkeypatch):
    scan(store, Lines(CHAIN))
    monkeypatch.setattr(reading, "_engine_version", lambda: "next")
    assert len(scan(store, Lines(CHAIN)).parsed) == 3


def test_what_is_gone_or_emptied_is_retired_and_can_come_back(store):
    scan(store, Lines(CHAIN))
    assert scan(store, Lines("a: +x", partial=True)).retired == ()
    assert scan(store, Lines("b: ; a: +x")).retired == ("c",)
    assert ask(store, lambda graph: graph.names()) == [ref("a")]
    scan(store, Lines(CHAIN))
    assert len(edges(store)) == 2


def test_a_source_that_fails_keeps_its_graph(store):
    scan(store, Lines(CHAIN))
    assert scan(store, Lines("down")).error == "the server is down"
    assert len(edges(store)) == 2


def test_a_unit_that_fails_keeps_its_lineage_with_a_gap_until_it_is_mended(store):
    scan(store, Lines(CHAIN))
    for _ in range(2):
        result = scan(store, Lines("c: b; b: fail; a: +x"))
        assert result.parsed == ("b",)
        assert "b could not be read" in result.warnings[0] and "hunter2" not in result.warnings[0]
        assert edges(store) == ["a.x -> b.x", "b.x -> c.x"]
        (placed,) = ask(store, lambda graph: graph.gaps_in([ref("b")]))
        assert "last good" in placed.gap.message
    assert scan(store, Lines(CHAIN)).warnings == ()
    assert not ask(store, lambda graph: graph.blind_spots())


def test_units_in_a_cycle_are_read_until_they_settle(store):
    scan(store, Lines("a: b +x; b: c +y; c: a +z"))
    found = ask(store, lambda graph: graph.datasets(list(graph.names())))
    assert [{field.name for field in dataset.fields} for dataset in found.values()] == [set("xyz")] * 3


def test_a_scan_replaces_one_from_a_clock_that_is_ahead(store):
    scan(store, Lines(CHAIN), now=datetime.now(UTC) + timedelta(hours=1))
    scan(store, Lines("b: a; a: +y"))
    assert edges(store) == ["a.y -> b.y"]


def test_a_scan_starts_again_if_another_ends_meanwhile(store):
    scan(store, Lines(CHAIN))
    others = [Lines("c: b; b: a; a: +z")]
    scan(store, Lines("c: b +y; b: a; a: +x"), progress=lambda *_: others and scan(store, others.pop()))
    assert edges(store) == ["a.x -> b.x", "b.x -> c.x"]


@pytest.fixture
def two_cores(monkeypatch):
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: {0, 1}, raising=False)


def test_much_code_is_read_in_other_processes(store, two_cores):
    scan(store, Lines("a: +x; b: a; c: a; d: fail a", size=workers.WORTH_A_PROCESS["spawn"]))
    assert edges(store) == ["a.x -> b.x", "a.x -> c.x"]
    assert ask(store, lambda graph: graph.writers([ref("b")]))[0].code != str(os.getpid())


@pytest.mark.parametrize("start", ["fork", "spawn"])
def test_several_workers_read_what_one_process_does(monkeypatch, start):
    """`b` fails, so its readers must be given its last good columns, and not what its worker made of it."""

    def read_all(size, past):
        lines = ["b: fail", *(f"a{n}: +x{n}" for n in range(20))]
        lines += (f"c{n}: b a{n} a{19 - n}" for n in range(20))
        readings = reading.read_units(Lines("; ".join(lines), size).plan(None).units, past)
        return [(one.unit.key, one.lineage.datasets) for one in readings], readings

    (good,) = reading.read_units(Lines("b: +old").plan(None).units, reading.Past())
    past = reading.Past({"b": good.remembered}, lineage=lambda keys: {"b": good.lineage})
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: range(3), raising=False)
    monkeypatch.setattr(workers.threading, "active_count", lambda: 1 if start == "fork" else 2)
    found, readings = read_all(workers.WORTH_A_PROCESS["spawn"], past)
    assert found == read_all(0, past)[0]
    assert [field.name for field in dict(found)["c3"][0].fields] == ["old", "x3", "x16"]
    assert len({one.lineage.definitions[0].code for one in readings if one.unit.key != "b"}) == 3


def test_a_worker_that_dies_fails_the_scan_and_loses_nothing(store, two_cores):
    scan(store, Lines(CHAIN))
    assert "stopped" in scan(store, Lines("a: die; b: +x", size=workers.WORTH_A_PROCESS["spawn"])).error
    assert len(edges(store)) == 2


def test_what_another_process_read_is_stored_under_its_own_hash(store, two_cores):
    scan(store, Lines("a: +x; b: a; c: a", size=workers.WORTH_A_PROCESS["spawn"]))
    with store.read() as connection:
        stored = set(connection.scalars(select(schema.contents.c.body)))
    (written,) = ask(store, lambda graph: graph.writers([ref("b")]))
    assert written.code != str(os.getpid())
    assert encode(replace(written, source="")) in stored


@pytest.mark.parametrize(
    ("text", "parsed"),
    [(CHAIN, ""), ("c: b; b: a; a: +x comment", "a"), ("c: b; b: a; a: +x +y", "abc"), ("c: b; b: +x", "b")],
)
def test_a_shelf_spares_only_the_units_whose_code_and_upstream_schemas_are_the_same(text, parsed):
    def read_all(lines, shelf=None):
        return reading.read_units(Lines(lines).plan(None).units, reading.Past(), shelf=shelf)

    first = read_all(CHAIN)
    second = read_all(text, {(r.unit.key, r.remembered.digest): (r.lineage, r.remembered) for r in first})
    assert [one.lineage for one in second] == [one.lineage for one in read_all(text)]
    assert "".join(r.unit.key for r in second if all(r.lineage is not old.lineage for old in first)) == parsed


def test_overlapping_blocks_leave_the_collector_as_it_was():
    before, one, other = gc.get_threshold(), rarer_collections(), rarer_collections()
    one.__enter__()
    other.__enter__()
    one.__exit__(None, None, None)
    during = gc.get_threshold()
    other.__exit__(None, None, None)
    assert gc.get_threshold() == before != during
