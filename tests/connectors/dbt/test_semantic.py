"""Exposures, semantic models and metrics."""

from lineage_assets.model.dataset import DatasetKind
from lineage_assets.model.definition import GapKind, Subtype
from tests.connectors.dbt.manifests import dataset, definition, model, node, read, sources, write

ORDERS = model("orders", "select 1 as id, 2 as buyer_id, 3 as amount, 4 as fee, 5 as day")
PEOPLE = model("people", "select 1 as id, 2 as country")
SALES = node(
    "semantic_model",
    "sales",
    parents=[ORDERS],
    defaults={"agg_time_dimension": "day"},
    entities=[
        {"name": "order", "type": "primary", "expr": "id"},
        {"name": "buyer", "type": "foreign", "expr": "buyer_id"},
    ],
    dimensions=[{"name": "day"}],
    measures=[{"name": "paid", "agg": "sum", "expr": "amount + fee"}, {"name": "fee", "agg": "average"}],
)
BUYERS = node(
    "semantic_model",
    "buyers",
    parents=[PEOPLE],
    entities=[{"name": "buyer", "type": "primary", "expr": "id"}],
    dimensions=[{"name": "country"}],
)


def metric(name, parents, kind="simple", where=None, **spec):
    condition = {"where_filters": [{"where_sql_template": where}]} if where else None
    return node("metric", name, parents=parents, type=kind, type_params=spec, filter=condition)


REVENUE = metric("revenue", [SALES], measure={"name": "paid"})
FEES = metric("fees", [SALES], measure={"name": "fee"})


def scan(folder, *nodes):
    return read(write(folder, ORDERS, PEOPLE, SALES, BUYERS, REVENUE, FEES, *nodes))


def test_a_metric_leads_through_its_measure_to_columns(tmp_path):
    lineage = scan(tmp_path)
    assert sources(definition(lineage, "sales"), "paid") == {"orders.amount", "orders.fee"}
    assert sources(definition(lineage, "sales"), "order") == {"orders.id"}
    edges = definition(lineage, "revenue").edges
    assert {(edge.source.column, edge.subtype) for edge in edges} == {
        ("paid", Subtype.AGGREGATION),
        ("day", Subtype.GROUP_BY),
    }
    assert {edge.line for edge in edges} == {None}
    assert dataset(lineage, "revenue").kind is DatasetKind.METRIC
    assert not lineage.gaps


def test_a_filter_reaches_another_semantic_model(tmp_path):
    home = metric("home", [SALES], where="{{ Dimension('buyer__country') }} = 'NZ'", measure={"name": "paid"})
    found = definition(scan(tmp_path, home), "home")
    assert sources(found, None) == {"buyers.country", "buyers.buyer", "sales.buyer", "sales.day"}


def test_metrics_built_on_metrics(tmp_path):
    inputs = [{"name": "revenue"}, {"name": "revenue", "alias": "before"}]
    lineage = scan(
        tmp_path,
        metric("growth", [REVENUE], "derived", expr="revenue - before", metrics=inputs),
        metric(
            "share", [FEES, REVENUE], "ratio", numerator={"name": "fees"}, denominator={"name": "revenue"}
        ),
        metric("running", [REVENUE], "cumulative", cumulative_type_params={"metric": {"name": "revenue"}}),
    )
    assert sources(definition(lineage, "growth"), "growth") == {"revenue.revenue"}
    assert sources(definition(lineage, "share"), "share") == {"fees.fees", "revenue.revenue"}
    assert sources(definition(lineage, "running"), "running") == {"revenue.revenue"}
    assert not lineage.gaps


def test_a_metric_with_no_measure(tmp_path):
    spec = {"semantic_model": "sales", "agg": "max"}
    found = definition(
        scan(tmp_path, metric("top", [SALES], expr="amount", metric_aggregation_params=spec)), "top"
    )
    assert sources(found, "top") == {"orders.amount"}


def test_a_metric_from_before_the_semantic_layer(tmp_path):
    filters = [{"field": "fee", "operator": ">", "value": "0"}]
    old = node("metric", "old", parents=[ORDERS], type="sum", sql="amount", timestamp="day", filters=filters)
    found = definition(scan(tmp_path, old), "old")
    assert (sources(found, "old"), sources(found, None)) == ({"orders.amount"}, {"orders.fee", "orders.day"})


def test_a_filter_that_cannot_be_read_is_a_gap(tmp_path):
    odd = metric("odd", [SALES], where="{{ Dimension('buyer__nothing') }} = 1", measure={"name": "paid"})
    found = definition(scan(tmp_path, odd), "odd")
    assert [gap.kind for gap in found.gaps] == [GapKind.UNSUPPORTED]
    assert sources(found, None) == {"sales.*"}


def test_an_exposure_depends_on_whole_tables(tmp_path):
    lineage = scan(tmp_path, node("exposure", "report", parents=[ORDERS, REVENUE], owner={"name": "Finance"}))
    assert sources(definition(lineage, "report"), None) == {"orders.*", "revenue.*"}
    assert dataset(lineage, "report").owners == ("Finance",)
