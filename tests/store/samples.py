"""Short ways to write lineage, and stores to put it in."""

import re
from datetime import UTC, datetime, timedelta

import pytest

from lineage_assets.model.dataset import CheckResult, Dataset, Field, Job, Outcome, Run
from lineage_assets.model.definition import Column, Definition, Edge, Logic, Step, Subtype
from lineage_assets.model.lineage import Lineage
from lineage_assets.model.names import ColumnRef, DatasetRef
from lineage_assets.model.report import Report
from lineage_assets.store.database import open_store
from lineage_assets.store.graph import graph_of
from lineage_assets.store.record import record

DATABASES = ["sqlite", pytest.param("postgresql", marks=pytest.mark.integration)]


def new_location(request, database):
    if database == "postgresql":
        return request.getfixturevalue("postgres").new_database()
    return str(request.getfixturevalue("tmp_path_factory").mktemp("store") / "lineage.db")


@pytest.fixture(params=DATABASES)
def location(request):
    return new_location(request, request.param)


@pytest.fixture
def store(location):
    with open_store(location, create=True) as opened:
        yield opened


def day(number):
    return datetime(2026, 1, 1, tzinfo=UTC) + timedelta(days=number)


def ref(text):
    """`name` or `name@namespace`."""
    name, _, namespace = text.partition("@")
    return DatasetRef(name, namespace or None)


def col(text):
    """`dataset:column`, or a dataset as a whole."""
    name, _, column = text.partition(":")
    return ColumnRef(ref(name), column or None)


def table(name, *columns, aliases=(), **more):
    more.setdefault("complete", bool(columns))
    return Dataset(ref(name), fields=tuple(map(Field, columns)), aliases=tuple(map(ref, aliases)), **more)


def job(target, columns, *, name="job", where=None, **more):
    """`columns` gives each column's sources, separated by spaces."""
    edges = [
        Edge(col(source), column, Subtype.IDENTITY)
        for column, text in columns.items()
        for source in text.split()
    ]
    if where:
        edges.append(Edge(col(where), None, Subtype.FILTER))
    more.setdefault("code", f"select {columns} where {where}")
    more.setdefault("creates", True)
    return Definition(
        target and ref(target),
        name,
        tuple(
            Column(column, Logic((Step(text, 1, text),), "#" + re.sub(r"@\w+", "", text)))
            for column, text in columns.items()
        ),
        tuple(edges),
        tuple(dict.fromkeys(edge.source for edge in edges if edge.source.column)),
        rows=Logic((Step(where, 2, where, Subtype.FILTER),), f"#{where}") if where else Logic(),
        **more,
    )


def run(name, when, outcome=Outcome.SUCCESS, **more):
    return Run(f"run{when}", ref(name), "job", outcome, day(when), **more)


def report(when, *said, source="source", unit="unit", **more):
    groups = [
        tuple(one for one in said if isinstance(one, kind))
        for kind in (Definition, Dataset, Job, Run, CheckResult)
    ]
    return Report(source, unit, day(when), Lineage(*groups), **more)


def write(store, *reports):
    """Each in a transaction of its own."""
    for one in reports:
        with store.write() as connection:
            record(connection, [one])


def ask(store, question, when=None):
    with store.read() as connection:
        return question(graph_of(connection, None if when is None else day(when)))


def arrows(definitions):
    """Every edge, as `source -> target`."""
    return sorted(
        f"{e.source} -> {ColumnRef(d.dataset, e.column)}" for d in definitions if d.dataset for e in d.edges
    )


def edges(store, when=None):
    return ask(store, lambda graph: arrows(graph.definitions()), when)
