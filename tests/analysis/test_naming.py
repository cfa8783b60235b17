import pytest

from lineage_assets.analysis.naming import find_name
from lineage_assets.model.dataset import Dataset, Field
from lineage_assets.model.errors import LineageError
from lineage_assets.model.lineage import Lineage
from lineage_assets.model.memory_graph import MemoryGraph
from lineage_assets.model.names import DatasetRef, asset_ref
from tests.analysis.graphs import graph_of


def table(name, columns, namespace=None, aliases=()):
    return Dataset(
        DatasetRef(name, namespace), fields=tuple(map(Field, columns)), complete=True, aliases=aliases
    )


GRAPH = MemoryGraph.of(
    Lineage(
        datasets=(
            table("db.raw.orders", ["id", "Amount", "a.b"]),
            table("db.mart.orders", ["id", "revenue"], aliases=(asset_ref(["finance", "sales"]),)),
            table("db.raw.customers", ["id", "phone_number"]),
            table("app.public.users", ["id"], "postgres://eu:5432"),
            table("app.public.users", ["id"], "postgres://us:5432"),
            table("exports/day.csv", ["total"], "s3://bucket"),
        )
    )
)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("customers", "db.raw.customers"),
        (" RAW.Orders ", "db.raw.orders"),
        ('"db"."raw"."orders".amount', "db.raw.orders.Amount"),
        ("orders.revenue", "db.mart.orders.revenue"),
        ("phone_number", "db.raw.customers.phone_number"),
        ("finance/sales.revenue", "db.mart.orders.revenue"),
        ("orders.a.b", "db.raw.orders.a.b"),
        ("orders.amount.cents", "db.raw.orders.Amount.cents"),
        ("day.csv", "exports/day.csv"),
        ("exports/day.csv.total", "exports/day.csv.total"),
        ("postgres://eu:5432::users.id", "app.public.users.id"),
    ],
)
def test_any_unique_suffix_names_it(text, expected):
    assert str(find_name(GRAPH, text)) == expected


@pytest.mark.parametrize(
    ("text", "told"),
    [
        ("orders", ["could mean", "db.raw.orders", "db.mart.orders"]),
        ("orders.id", ["db.raw.orders.id", "db.mart.orders.id"]),
        ("users", ["postgres://eu:5432::app.public.users", "postgres://us:5432::app.public.users"]),
        ("custmers", ["Did you mean", "db.raw.customers"]),
        ("customers.phone_numbr", ["db.raw.customers.phone_number"]),
        ("custmers.phone", ["db.raw.customers.phone_number"]),
        ("revenu", ["db.mart.orders.revenue"]),
        ("ers", ["Nothing is named"]),
        ("", ["Give a dataset"]),
        ("/", ["Nothing is named"]),
        ("x" * 5000, ["at most 1000"]),
    ],
)
def test_other_names_get_help(text, told):
    with pytest.raises(LineageError) as error:
        find_name(GRAPH, text)
    assert [words for words in told if words not in str(error.value)] == []


def test_a_bare_column_can_mean_the_one_that_feeds_its_namesakes():
    models = {"stg": "select trim(phone) as phone from raw.customers", "dim": "select * from stg"}
    assert str(find_name(graph_of(models), "phone", first=True)) == "raw.customers.phone"
    with pytest.raises(LineageError, match="could mean"):
        find_name(graph_of({**models, "other": "select 1 as phone"}), "phone", first=True)


def test_a_question_about_the_past_says_how_to_reach_a_removed_dataset():
    with pytest.raises(LineageError, match="--at"):
        find_name(graph_of({}), "gone", past=True)
