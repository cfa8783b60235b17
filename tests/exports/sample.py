"""A small graph with every kind of edge, and names that try to get out of each format."""

import io
from dataclasses import replace
from datetime import UTC, datetime, timedelta

from lineage_assets.exports.formats import FORMATS
from lineage_assets.model.dataset import Dataset, DatasetKind, Field, Job
from lineage_assets.model.definition import (
    Basis,
    Column,
    Definition,
    Edge,
    Gap,
    GapKind,
    Logic,
    Step,
    Subtype,
)
from lineage_assets.model.lineage import Lineage
from lineage_assets.model.memory_graph import MemoryGraph
from lineage_assets.model.names import ColumnRef, DatasetRef
from lineage_assets.model.report import Report
from lineage_assets.store.record import record

JANUARY, FEBRUARY = datetime(2025, 1, 1, tzinfo=UTC), datetime(2025, 2, 1, tzinfo=UTC)
DB = "postgres://db.example.com:5432"
ORDERS, RATES = DatasetRef("shop.raw.orders", DB), DatasetRef("shop.raw.rates", DB)
BILLS, DAILY = DatasetRef("shop.mart.bills", DB), DatasetRef("shop.mart.daily", DB)
TWIN = DatasetRef("shop.raw.orders", "postgres://other.example.com:5432")
ODD = DatasetRef('=cmd|"a",(b)\n<img src=x>::%é.csv', "s3://drop")
ODD_COLUMN = '@SUM(1)"] --> x;=2 <b>&amp;.y'
LOGIC = "SUM(fee) * 2 > '<i>'"
GAP = "Declare what <udf> reads."


def _edge(dataset, source, target, subtype, **more):
    return Edge(ColumnRef(dataset, source), target, Subtype[subtype], **more)


BILLING = Definition(
    BILLS,
    "billing",
    (
        Column("due", Logic((Step(LOGIC, 2, "f1"),), "f2"), 2),
        *map(Column, ("id", "n", "unit", "lost", "who")),
    ),
    (
        _edge(ORDERS, "fee", "due", "AGGREGATION", line=2),
        _edge(ORDERS, "stage", "due", "CONDITIONAL"),
        _edge(ORDERS, "id", "id", "IDENTITY"),
        _edge(ORDERS, None, "n", "AGGREGATION", masking=True),
        _edge(ORDERS, "unlisted", "who", "IDENTITY", inferred=True),
        _edge(RATES, "day", None, "JOIN"),
        _edge(ORDERS, "items", None, "JOIN", implied=True),
    ),
    (ColumnRef(ORDERS, "fee"), ColumnRef(TWIN, "id")),
    (Gap(GapKind.OPAQUE_CODE, GAP, "lost", 4, (ORDERS,)),),
    Logic((Step("ON rates.day = orders.day", 5, "f3", Subtype.JOIN),), "f4"),
    creates=True,
    code="select 1",
    dialect="postgres",
    file="bills.sql",
)
SUMMING = Definition(
    DAILY,
    "billing",
    (Column("total"), Column("id")),
    (_edge(BILLS, "due", "total", "IDENTITY"), _edge(BILLS, "id", "id", "IDENTITY")),
)
DUMPING = Definition(
    ODD,
    None,
    (Column(ODD_COLUMN),),
    (_edge(DAILY, "total", ODD_COLUMN, "IDENTITY"), _edge(RATES, None, None, "TRANSFORMATION")),
    basis=Basis.DECLARED,
)
BROKEN = Definition(
    None, "broken.sql", gaps=(Gap(GapKind.UNPARSED, "It does not parse."),), file="broken.sql"
)
ORDER_FIELDS = (Field("id", "INT"), Field("fee", "DECIMAL(9,2)", "Net <tax>", ("pii",)), Field("stage"))
LINEAGE = Lineage(
    (BILLING, SUMMING, DUMPING, BROKEN),
    (
        Dataset(
            ORDERS,
            fields=(*ORDER_FIELDS, Field("items", "TEXT[]")),
            complete=True,
            aliases=(DatasetRef("raw/orders", "dagster"),),
            description="Orders\x01 & more",
            owners=("finance",),
            max_age=timedelta(hours=1),
            properties=(("tier", "1"),),
        ),
        Dataset(ODD, DatasetKind.FILE),
    ),
    (Job("billing", "dbt", owners=("finance",), after=("loading",)),),
)
LATER = replace(LINEAGE, definitions=(replace(BILLING, edges=BILLING.edges[1:]), DUMPING))
"""`due` no longer comes from `fee`, and nothing writes `daily`."""

COLUMN_EDGES = {
    (ORDERS, "fee", BILLS, "due"),
    (ORDERS, "stage", BILLS, "due"),
    (ORDERS, "id", BILLS, "id"),
    (ORDERS, "unlisted", BILLS, "who"),
    (BILLS, "due", DAILY, "total"),
    (BILLS, "id", DAILY, "id"),
    (DAILY, "total", ODD, ODD_COLUMN),
}
EDGES = COLUMN_EDGES | {(ORDERS, None, BILLS, "n"), (RATES, "day", BILLS, None), (RATES, None, ODD, None)}
TABLE_PAIRS = {(source, target) for source, _, target, _ in EDGES} | {(TWIN, BILLS)}
GRAPH = MemoryGraph.of(LINEAGE)


def written(name, graph=GRAPH):
    out = io.StringIO(newline="")
    FORMATS[name].write(graph, out)
    return out.getvalue()


def put(store, lineage=LINEAGE, at=JANUARY):
    with store.write() as connection:
        record(connection, [Report("sample", "all", at, lineage)])
