from dataclasses import replace

import pytest

from lineage_assets.analysis.inheritance import column_descriptions
from lineage_assets.analysis.naming import find_name
from lineage_assets.analysis.provenance import provenance
from lineage_assets.model.dataset import Dataset, Field
from lineage_assets.model.definition import Basis, Definition, Edge, Subtype
from lineage_assets.model.names import ColumnRef, DatasetRef
from tests.analysis.graphs import graph_of

MODELS = {
    "stg": "SELECT id, amount AS gross, amount - fee AS net, status, 'eu' AS region FROM raw.orders",
    "mart": """SELECT status AS state, region, sum(net) AS revenue, count(*) AS orders,
        sum(CASE WHEN status = 'paid' THEN gross END) AS paid, CASE WHEN status = 'x' THEN 1 END AS flag
        FROM stg GROUP BY status, region""",
    "both": "SELECT id, amount, fee FROM raw.orders UNION ALL SELECT id, amount, fee FROM raw.old_orders",
    "vague": "SELECT a FROM unknown_one, unknown_two",
    "after": "SELECT a + o.fee AS b FROM vague, raw.orders AS o",
    "wide": "SELECT id + customer_id + amount + fee + status AS everything FROM raw.orders",
}


def described(name, **texts):
    return Dataset(DatasetRef(name), fields=tuple(Field(k, description=v) for k, v in texts.items()))


def copy_of(source, name, **more):
    edge = Edge(ColumnRef(DatasetRef(source), "status"), "status", Subtype.IDENTITY)
    return replace(Definition(DatasetRef(name), name, edges=(edge,)), **more)


GRAPH = graph_of(
    MODELS,
    datasets=(
        described("raw.orders", id="The key.", amount="In cents.", fee="Ours.", status="Paid or not."),
        described("raw.old_orders", id="The key.", amount="In euros."),
        described("stg", gross="Before fees."),
    ),
    definitions=(
        copy_of("raw.orders", "guess", basis=Basis.INFERRED),
        copy_of("/srv/drop/orders.csv", "loaded"),
        copy_of("pong", "ping"),
        copy_of("ping", "pong"),
    ),
)


@pytest.mark.parametrize(
    ("name", "sentence"),
    [
        ("mart.state", "Copied from raw.orders.status."),
        ("stg.net", "Computed from raw.orders.amount and raw.orders.fee."),
        ("mart.revenue", "Aggregated from raw.orders.amount and raw.orders.fee."),
        ("mart.orders", "Aggregated from the rows of stg."),
        ("mart.paid", "Aggregated from raw.orders.amount. It depends on raw.orders.status."),
        ("mart.flag", "Decided by raw.orders.status."),
        ("stg.region", "It reads no column."),
        ("both.id", "Copied from raw.old_orders.id and raw.orders.id."),
        ("vague.a", "Its source could not be traced."),
        ("after.b", "Computed from raw.orders.fee and vague.a. Part of its lineage could not be traced."),
        ("guess.status", "Copied from raw.orders.status. Some of this is inferred, and not confirmed."),
        ("loaded.status", "Copied from …/orders.csv.status."),
        ("ping.status", "Its source could not be traced."),
        (
            "wide.everything",
            "Computed from raw.orders.amount, raw.orders.customer_id, raw.orders.fee, raw.orders.id"
            " and 1 more.",
        ),
    ],
)
def test_says_where_a_column_comes_from(name, sentence):
    column = find_name(GRAPH, name)
    assert provenance(GRAPH, [column])[column].sentence(logic=False) == sentence


def test_logic_is_nearest_first_and_quoted():
    column = find_name(GRAPH, "mart.revenue")
    assert provenance(GRAPH, [column])[column].sentence("<{}>".format).lower() == (
        "aggregated from <raw.orders.amount> and <raw.orders.fee>."
        " logic, nearest first: <sum(net) as revenue>; <amount - fee as net>."
    )


def test_a_source_column_has_no_provenance():
    assert provenance(GRAPH, [find_name(GRAPH, "raw.orders.fee")]) == {}


def test_only_unchanged_copies_inherit_a_description():
    names = "stg.gross stg.net mart.state mart.revenue both.id both.amount both.fee guess.status ping.status"
    found = column_descriptions(GRAPH, [find_name(GRAPH, name) for name in names.split()])
    assert {str(column): (one.text, str(one.source)) for column, one in found.items()} == {
        "stg.gross": ("Before fees.", "stg.gross"),
        "mart.state": ("Paid or not.", "raw.orders.status"),
        "both.id": ("The key.", "raw.old_orders.id"),
    }
