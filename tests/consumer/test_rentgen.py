"""The demo's events go through the outbox and Kafka to data-rentgen, and are read back from its REST API.

The broker is librdkafka's mock cluster, which speaks Kafka's protocol over a socket.
"""

import json
import time
from pathlib import Path

import pytest
from confluent_kafka import Producer

from lineage_assets.model.delivery import Message
from lineage_assets.store import outbox
from lineage_assets.store.database import open_store
from lineage_assets.sync.deliver import deliver_openlineage
from tests.consumer.rentgen import TOPIC, running
from tests.delivery.receiver import isolated_environment
from tests.delivery.samples import QUEUE

pytestmark = pytest.mark.integration

# Worked out from the models' SQL: target, kind, sources. data-rentgen keeps no target for an indirect edge.
EXPECTED = {
    "stg_customers": """
        customer_id       IDENTITY        customers.customer_id
        full_name         TRANSFORMATION  customers.full_name
        email             TRANSFORMATION  customers.email
        phone_number      TRANSFORMATION  customers.phone_number
        postcode_area     IDENTITY        customers.postcode_area
        marketing_opt_in  IDENTITY        customers.marketing_opt_in
        signed_up_at      IDENTITY        customers.signed_up_at
        -                 CONDITIONAL     customers.is_trade
    """,
    "finance_daily_revenue": """
        order_date     IDENTITY     fct_orders.order_date
        gross_revenue  AGGREGATION  fct_orders.gross_revenue
        refunds        AGGREGATION  fct_orders.refunds
        net_revenue    AGGREGATION  fct_orders.net_revenue
        gross_margin   AGGREGATION  fct_orders.net_revenue fct_orders.cost_of_goods
        -              FILTER       fct_orders.status
        -              GROUP_BY     fct_orders.order_date
    """,
    "int_order_totals": """
        order_id       IDENTITY     int_order_lines_priced.order_id
        item_count     AGGREGATION  int_order_lines_priced.quantity
        gross_revenue  AGGREGATION  int_order_lines_priced.gross_amount
        discounts      AGGREGATION  int_order_lines_priced.discount
        cost_of_goods  AGGREGATION  int_order_lines_priced.cost
        refunds        AGGREGATION  stg_refunds.amount
        -              GROUP_BY     int_order_lines_priced.order_id stg_refunds.order_id
        -              JOIN         int_order_lines_priced.order_id stg_refunds.order_id
    """,
    "product_performance": """
        product_id    IDENTITY     dim_products.product_id
        product_name  IDENTITY     dim_products.product_name
        category      IDENTITY     dim_products.category
        units_sold    AGGREGATION  int_order_lines_priced.quantity
        revenue       AGGREGATION  int_order_lines_priced.gross_amount int_order_lines_priced.discount
        margin        AGGREGATION  int_order_lines_priced.gross_amount int_order_lines_priced.discount
        margin        AGGREGATION  int_order_lines_priced.cost
        -             WINDOW       int_order_lines_priced.gross_amount int_order_lines_priced.discount
        -             WINDOW       dim_products.category
        -             JOIN         int_order_lines_priced.order_id stg_orders.order_id
        -             JOIN         int_order_lines_priced.product_id dim_products.product_id
        -             FILTER       stg_orders.status
        -             GROUP_BY     int_order_lines_priced.product_id
    """,
}


@pytest.fixture(scope="module")
def events(built_demo):
    return [json.loads(line) for line in (built_demo.home / "openlineage.jsonl").read_text().splitlines()]


@pytest.fixture(scope="module")
def rentgen(events, postgres, tmp_path_factory):
    folder, cluster = tmp_path_factory.mktemp("rentgen"), Producer({"test.mock.num.brokers": 1})
    (broker,) = cluster.list_topics(TOPIC, timeout=300).brokers.values()
    address = f"{broker.host}:{broker.port}"
    send(events, address, folder)
    with running(postgres.new_database(), address, folder) as consumer:
        ended = sum(event.get("eventType") == "COMPLETE" for event in events)
        deadline = time.monotonic() + 900
        while sum(run["status"] == "SUCCEEDED" for run in consumer.runs()) < ended:
            log = consumer.log.read_text()
            assert "Failed to parse" not in log and time.monotonic() < deadline, log[-6000:]
            time.sleep(3)
        yield consumer


def send(events, broker, folder):
    """data-rentgen takes run events only."""
    transport = {"type": "kafka", "topic": TOPIC, "config": {"bootstrap.servers": broker}}
    messages = [Message("demo", "", json.dumps(event)) for event in events if "run" in event]
    with isolated_environment(folder), open_store(folder / "store.db", create=True) as store:
        Path("openlineage.yml").write_text(json.dumps({"transport": transport}))
        with store.write() as connection:
            outbox.enqueue(connection, QUEUE, messages, time.time())
        delivery = deliver_openlineage(store, QUEUE, 600)
    assert (delivery.sent, delivery.held) == (len(messages), None)


def edges_into(rentgen, name):
    """As (target column or `-`, kind, source dataset, source column)."""
    (dataset,) = (each for each in rentgen.datasets() if each["name"] == name)
    found = rentgen.lineage(dataset)
    relations, datasets = found["relations"], found["nodes"]["datasets"]
    indirect = [{**each, "fields": {"-": each["fields"]}} for each in relations["indirect_column_lineage"]]
    return {
        (target, kind, datasets[relation["from"]["id"]]["name"], source["field"])
        for relation in relations["direct_column_lineage"] + indirect
        if relation["to"]["id"] == dataset["id"]
        for target, sources in relation["fields"].items()
        for source in sources
        for kind in source["types"]
    }


def outputs_of(events):
    return [each for event in events if event.get("eventType") == "COMPLETE" for each in event["outputs"]]


@pytest.mark.parametrize("model", EXPECTED)
def test_the_column_lineage_of_a_model_is_read_back(rentgen, events, model):
    (name,) = {each["name"] for each in outputs_of(events) if each["name"].endswith(f".{model}")}
    rows = map(str.split, EXPECTED[model].strip().splitlines())
    expected = {(target, kind, source) for target, kind, *sources in rows for source in sources}
    found = edges_into(rentgen, name)
    assert {
        (target, kind, f"{table.split('.')[-1]}.{column}") for target, kind, table, column in found
    } == expected


def test_no_edge_of_any_asset_is_lost_or_of_an_unknown_kind(rentgen, events):
    sent = {}
    for output in outputs_of(events):
        facet = output["facets"].get("columnLineage", {"fields": {}})
        sources = [(name, each) for name, field in facet["fields"].items() for each in field["inputFields"]]
        sent.setdefault(output["name"], set()).update(
            (target if how["type"] == "DIRECT" else "-", how["subtype"], each["name"], each["field"])
            for target, each in sources + [("-", each) for each in facet.get("dataset", ())]
            for how in each["transformations"]
        )
    assert sum(map(len, sent.values())) > 200
    for name, edges in sent.items():
        found = edges_into(rentgen, name)
        assert {(target, kind.removesuffix("_MASKING"), *source) for target, kind, *source in found} == edges


def test_each_run_is_there_under_its_parent(rentgen, events):
    runs = [event["run"] for event in events if "run" in event]
    parents = {run["runId"]: run["facets"].get("parent", {}).get("run", {}).get("runId") for run in runs}
    assert any(parents.values())
    assert {run["id"]: run["parent_run_id"] for run in rentgen.runs()} == parents
