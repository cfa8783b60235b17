import json
import subprocess
import sys
from dataclasses import replace

import pytest
from openlineage.client.serde import Serde

from lineage_assets.connectors.openlineage.objects import to_document, to_event, to_shallow_event
from lineage_assets.exports.openlineage.columns import column_lineage
from lineage_assets.exports.openlineage.datasets import Measures
from lineage_assets.exports.openlineage.events import (
    Failure,
    Work,
    checks_event,
    complete_event,
    dataset_event,
)
from lineage_assets.model.dataset import CheckResult, Dataset, Field, Job, Outcome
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
from lineage_assets.model.names import ColumnRef, DatasetRef, asset_ref
from tests.delivery.rules import assert_valid
from tests.delivery.samples import AT, job_run

SALES = DatasetRef("shop.raw.sales", "postgres://db:5432")
BILLS = DatasetRef("shop.mart.bills", "postgres://db:5432")
AUDIT = DatasetRef("audit")
SOURCE = {"namespace": "postgres://db:5432", "name": "shop.raw.sales"}
DEFINITION = Definition(
    BILLS,
    columns=(Column("due", Logic((Step("SUM(fee)"),))), Column("n"), Column("unit"), Column("lost")),
    edges=(
        Edge(ColumnRef(SALES, "fee", ("net",)), "due", Subtype.AGGREGATION),
        Edge(ColumnRef(SALES, "fee", ("tax",)), "due", Subtype.AGGREGATION),
        Edge(ColumnRef(SALES, "fee"), "due", Subtype.CONDITIONAL, masking=True),
        Edge(ColumnRef(SALES), "n", Subtype.AGGREGATION),
        Edge(ColumnRef(SALES, "paid"), None, Subtype.FILTER),
    ),
    gaps=(Gap(GapKind.UNSUPPORTED, "Declare it.", "lost", line=4),),
    rows=Logic((Step("WHERE paid", clause=Subtype.FILTER),)),
    code="SELECT 1;",
    dialect="postgres",
    file="bills.sql",
)
DATASET = Dataset(
    BILLS,
    fields=(Field("due", "INT", "Owed", ("pii=no",)), Field("n")),
    complete=True,
    aliases=(asset_ref(["bills"]),),
    description="Bills.",
    owners=("team:finance",),
    tags=("gold",),
)
RUN = replace(
    job_run("bills"), job=Job("bills", description="Adds up.", owners=("a@example.com",)), period=(AT, AT)
)
LINEAGE = Lineage((DEFINITION, Definition(AUDIT, code="DELETE FROM audit", dialect="postgres")), (DATASET,))
EVENTS = [
    complete_event(replace(RUN, tags=(("a", "b"),)), AT, Work.of(LINEAGE), Measures(0, 10, "v1")),
    checks_event(
        RUN, AT, BILLS, [CheckResult("unique", BILLS, Outcome.WARNING, AT, "n")], Failure("No", "at 1")
    ),
    dataset_event(AT, DATASET, Measures(rows=3)),
]


def test_column_lineage():
    facet = column_lineage([DEFINITION])
    due = [
        {"type": "DIRECT", "subtype": "AGGREGATION", "description": "SUM(fee)", "masking": False},
        {"type": "INDIRECT", "subtype": "CONDITIONAL", "description": "SUM(fee)", "masking": True},
    ]
    assert facet["fields"] == {
        "due": {"inputFields": [{**SOURCE, "field": "fee", "transformations": due}]},
        "n": {"inputFields": [], "inputDatasets": [SOURCE]},
        "unit": {"inputFields": []},
    }
    paid = {"type": "INDIRECT", "subtype": "FILTER", "description": "WHERE paid", "masking": False}
    assert facet["dataset"] == [{**SOURCE, "field": "paid", "transformations": [paid]}]


def test_columns_behind_a_gap_are_not_taken_for_constants():
    opaque = Definition(BILLS, columns=(Column("due"),), gaps=(Gap(GapKind.OPAQUE_CODE, "Declare it."),))
    assert column_lineage([opaque]) is None


def test_a_declaration_wins_for_its_columns_and_equals_are_united():
    def writes(source, column, basis):
        return Definition(
            BILLS, edges=(Edge(ColumnRef(SALES, source), column, Subtype.IDENTITY),), basis=basis
        )

    parts = [
        writes("a", "x", Basis.RUNTIME),
        writes("b", "y", Basis.RUNTIME),
        writes("c", "y", Basis.RUNTIME),
    ]
    fields = column_lineage([*parts, writes("d", "x", Basis.DECLARED)])["fields"]
    assert {name: [each["field"] for each in field["inputFields"]] for name, field in fields.items()} == {
        "x": ["d"],
        "y": ["b", "c"],
    }


def test_a_complete_event():
    event = EVENTS[0]
    bills, audit = event["outputs"]
    assert (event["inputs"], audit) == ([SOURCE], {"namespace": "unknown", "name": "audit", "facets": {}})
    assert set(bills["facets"]) == {
        "schema",
        "documentation",
        "ownership",
        "symlinks",
        "tags",
        "version",
        "columnLineage",
    }
    assert bills["facets"]["tags"]["tags"][1] == {
        "key": "pii",
        "value": "no",
        "source": "INTEGRATION",
        "field": "due",
    }
    assert event["job"]["facets"]["sql"]["query"] == "SELECT 1\n;\nDELETE FROM audit"
    errors = event["run"]["facets"]["extractionError"]
    assert (errors["totalTasks"], errors["failedTasks"]) == (2, 1)
    assert errors["errors"][0]["task"] == "shop.mart.bills.lost (bills.sql, line 4)"


@pytest.mark.parametrize("event", EVENTS)
@pytest.mark.parametrize(
    "convert",
    [
        to_event,
        lambda event: to_document(to_event(event)),
        lambda event: to_document(to_shallow_event(event)),
    ],
)
def test_events_are_valid_and_pass_through_the_client_unchanged(shared_data, event, convert):
    assert_valid(event)
    sent = json.loads(Serde.to_json(convert(json.loads(json.dumps(event)))))
    assert without_added_defaults(sent, event) == event


def without_added_defaults(sent, given):
    """The client writes an empty list or mapping for one that was left out."""
    if isinstance(sent, dict):
        kept = (name for name in sent if name in given or sent[name] not in ({}, []))
        return {name: without_added_defaults(sent[name], given[name]) for name in kept}
    if isinstance(sent, list):
        return [without_added_defaults(*pair) for pair in zip(sent, given, strict=True)]
    return sent


def test_the_validator_looks_inside_facets(shared_data):
    event = json.loads(json.dumps(EVENTS[0]))
    del event["outputs"][0]["facets"]["columnLineage"]["dataset"][0]["field"]
    with pytest.raises(Exception, match="'field' is a required property"):
        assert_valid(event)


def test_it_does_not_import_dagster():
    code = "import sys, lineage_assets.exports.openlineage.events, lineage_assets.sync.deliver\n"
    subprocess.run([sys.executable, "-c", code + "assert 'dagster' not in sys.modules"], check=True)
