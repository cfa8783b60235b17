import json

import pytest

from lineage_assets import analyze_sql
from lineage_assets.analysis.paths import Direction
from lineage_assets.exports.excerpt import excerpt
from lineage_assets.exports.formats import FORMATS
from lineage_assets.model.memory_graph import MemoryGraph
from lineage_assets.model.names import ColumnRef, DatasetRef
from tests.exports.sample import BILLS, DAILY, EDGES, GAP, GRAPH, ODD, ODD_COLUMN, ORDERS, RATES, written

TOTAL = {(BILLS, "due", DAILY, "total"), (ORDERS, "fee", BILLS, "due"), (ORDERS, "stage", BILLS, "due")}
DUMP = {(DAILY, "total", ODD, ODD_COLUMN)}


def cut(subject, direction="up", rows=False, graph=GRAPH):
    document = json.loads(written("json", excerpt(graph, ColumnRef(*subject), Direction(direction), rows)))
    ends = [[edge["source"], edge["target"]] for edge in document["edges"]]
    edges = {
        tuple(part for end in pair for part in (DatasetRef(end["dataset"], end["namespace"]), end["column"]))
        for pair in ends
    }
    return edges, document


@pytest.mark.parametrize(
    ("subject", "direction", "rows", "expected"),
    [
        ((DAILY, "total"), "up", False, TOTAL),
        ((DAILY, "total"), "up", True, TOTAL | {(RATES, "day", BILLS, None)}),
        ((DAILY, "total"), "both", False, TOTAL | DUMP),
        ((ORDERS, "id"), "down", False, {(ORDERS, "id", BILLS, "id"), (BILLS, "id", DAILY, "id")}),
        ((ODD, ODD_COLUMN), "up", False, TOTAL | DUMP | {(RATES, None, ODD, None)}),
        ((BILLS, "n"), "up", False, {(ORDERS, None, BILLS, "n")}),
        ((BILLS,), "up", False, {edge for edge in EDGES if edge[2] == BILLS}),
        ((ORDERS, "id"), "up", False, set()),
    ],
)
def test_a_trace_has_the_edges_on_its_way(subject, direction, rows, expected):
    assert cut(subject, direction, rows)[0] == expected


def test_it_has_only_the_columns_and_gaps_on_its_way():
    _, document = cut((DAILY, "total"))
    listed = {one["name"]: [column["name"] for column in one["columns"]] for one in document["datasets"]}
    assert listed == {BILLS.name: ["due"], DAILY.name: ["total"], ORDERS.name: ["fee", "stage"]}
    assert not document["gaps"] and not any(one["complete"] for one in document["datasets"])
    assert [gap["message"] for gap in cut((BILLS, "lost"))[1]["gaps"]] == [GAP]


def test_a_constant_is_written_though_it_has_no_edge():
    (definition,) = cut((BILLS, "unit"))[1]["definitions"]
    assert [column["name"] for column in definition["columns"]] == ["unit"]


def test_a_count_depends_on_what_chose_the_rows():
    sql = "create table b as select x from a where y > 0; create table c as select count(*) n from b"
    a, b, c = map(DatasetRef, "abc")
    assert cut((c, "n"), graph=MemoryGraph.of(analyze_sql(sql)))[0] == {(b, None, c, "n"), (a, "y", b, None)}


@pytest.mark.parametrize("name", FORMATS)
def test_every_format_writes_a_trace(name):
    text = written(name, excerpt(GRAPH, ColumnRef(DAILY, "total"), Direction.UP, False))
    assert "stage" in text and "rates" not in text and "unlisted" not in text
