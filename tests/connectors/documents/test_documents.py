from functools import partial

import pytest

from lineage_assets.analysis.documents import linked_documents
from lineage_assets.connectors.documents.names import references_in
from lineage_assets.model.dataset import Dataset, DatasetKind, Field
from lineage_assets.model.lineage import Lineage
from lineage_assets.model.memory_graph import MemoryGraph
from lineage_assets.model.names import DatasetRef
from lineage_assets.model.prose import read_prose
from lineage_assets.model.references import Document
from lineage_assets.store.database import open_store
from lineage_assets.store.former import former_columns
from lineage_assets.store.graph import graph_of
from lineage_assets.sync.harvest import harvest
from tests.model.pdfs import pdf
from tests.sync.estates import Company


def table(name, columns, complete=True, **more):
    return Dataset(DatasetRef(name), fields=tuple(map(Field, columns.split())), complete=complete, **more)


DATASETS = (
    table("db.raw.orders", "id total"),
    table("db.raw.users", "id email token"),
    table("db.mart.users", "id"),
    table("db.mart.daily_sales", "day total", aliases=(DatasetRef("marts/sales_by_day", "dagster"),)),
    table("db.vendor.feed", "id", complete=False),
    Dataset(DatasetRef("/srv/in/prices.csv", "file"), DatasetKind.FILE),
    Dataset(DatasetRef("Sales overview", "superset"), DatasetKind.DASHBOARD),
)
FORMER = {
    DatasetRef("db.mart.old_report"): {"id"},
    DatasetRef("db.mart.returns"): {"id"},
    DatasetRef("db.scratch.users"): {"id"},
    DatasetRef("raw.orders"): {"id", "coupon_code"},
}
ORDERS, SALES = "named db.raw.orders", "named db.mart.daily_sales"


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Many orders and returns came from users. Set the table. Export as csv.", []),
        ("We take orders/returns, e.g. on v1.2; see os.path and orders.py or `orders.head()`.", []),
        ("See https://wiki.example.com/raw.orders or write to daily_sales@example.com.", []),
        ("Check `orders`.", [ORDERS]),
        ("Check the orders table.", [ORDERS]),
        ("Check RAW.ORDERS.", [ORDERS]),
        ('Check "raw"."orders" and [raw].[orders].', [ORDERS]),
        ("```sql\nselect users from orders o where users.age > 1\n```", [ORDERS]),
        ("Rebuild daily_sales.", [SALES]),
        ("Rebuild _daily_sales_ now", [SALES]),
        ("Rebuild daily\\_sales", [SALES]),
        ("Rebuild [daily_sales](https://example.com/x)", [SALES]),
        ("Materialize marts/sales_by_day", [SALES]),
        ("Not daily_sales_v2, nor other.daily_sales", []),
        ("Sum daily_sales.total", [f"{SALES}.total"]),
        ("Load in/prices.csv", ["named /srv/in/prices.csv"]),
        ("A `csv` file", []),
        ("Open the Sales overview dashboard", ["named Sales overview"]),
        ("Open **Sales overview**", ["named Sales overview"]),
        ("Give a sales overview", []),
        ("Check `users`", ["ambiguous db.mart.users", "ambiguous db.raw.users"]),
        ("Check users.email", ["named db.raw.users.email"]),
        ("Check `raw.users.token` is set", ["named db.raw.users.token"]),
        ("Read old_report, or old_report.id", ["gone db.mart.old_report"]),
        ("Read `returns`", ["gone db.mart.returns"]),
        ("Read scratch.users", ["gone db.scratch.users"]),
        ("Read raw.orders.fax", ["gone db.raw.orders.fax"]),
        ("In `orders`, filter on coupon_code or some_word", [ORDERS, "gone db.raw.orders.coupon_code"]),
        ("Filter on coupon_code", []),
        ("```\nwhere orders.coupon_code = 1\n```", ["gone db.raw.orders.coupon_code"]),
        ("```\nselect o.coupon_code, o.id from orders o\n```", ["gone db.raw.orders.coupon_code", ORDERS]),
        ("Read vendor.feed.sku", ["named db.vendor.feed"]),
        ("Read mart.never_seen", ["unknown mart.never_seen"]),
    ],
)
def test_what_a_sentence_names(text, expected):
    document = Document("a.md", references=references_in(read_prose(text.encode(), "a.md")))
    (found,) = linked_documents(
        MemoryGraph.of(Lineage(datasets=DATASETS, documents=(document,))), FORMER.copy
    )
    assert [f"{one.finding} {one.name}" for one in found.mentions] == expected


@pytest.fixture
def company(tmp_path):
    found = Company(tmp_path / "repo", tmp_path / "store.db").write(
        {
            "lineage.yaml": "sources: [{name: wiki, kind: documents, path: wiki},"
            " {name: db, kind: sql, path: db}]",
            "db/a.sql": "create table raw.orders (id int, coupon_code text); create table raw.carts (id int)",
            "wiki/load.md": "# Loading\n\nLoad `orders`.\nIts coupon_code is optional.\n",
        }
    )
    (found.folder / "wiki/carts.pdf").write_bytes(pdf("Carts", "Empty raw.carts weekly"))
    found.scan()
    return found


def linked(company):
    with open_store(company.location) as store, store.read() as connection:
        found = linked_documents(graph_of(connection), partial(former_columns, connection))
    return {
        one.document.file: [f"{m.finding} {m.name}, {m.where}" for m in one.mentions] + [one.document.problem]
        for one in found
    }


def test_an_unchanged_document_goes_out_of_date_when_the_code_changes(company):
    assert linked(company) == {
        "wiki/carts.pdf": ["named raw.carts, page 2", ""],
        "wiki/load.md": ["named raw.orders, line 3", ""],
    }
    assert (set(company.datasets()), company.definitions()) == ({"raw.orders", "raw.carts"}, [])
    assert (
        company.write({"db/a.sql": "create table raw.orders (id int)"}).scan()["documents:wiki"].parsed == ()
    )
    assert linked(company) == {
        "wiki/carts.pdf": ["gone raw.carts, page 2", ""],
        "wiki/load.md": ["named raw.orders, line 3", "gone raw.orders.coupon_code, line 4", ""],
    }
    (company.folder / "wiki/carts.pdf").unlink()
    company.scan()
    assert list(linked(company)) == ["wiki/load.md"]


def test_a_damaged_document_keeps_its_links_warns_each_time_and_is_no_gap(company):
    (company.folder / "wiki/carts.pdf").write_bytes(b"%PDF-1.4 cut short")
    for _ in range(2):
        (warning,) = company.scan()["documents:wiki"].warnings
        assert warning.startswith("wiki/carts.pdf: it is not a PDF that can be read")
    named, problem = linked(company)["wiki/carts.pdf"]
    assert (named, problem in warning, company.definitions()) == ("named raw.carts, page 2", True, [])
    found = harvest(str(company.folder))
    assert (found.lineage.gaps, found.warnings) == ((), ())


def test_no_secret_of_a_document_is_stored(company, tmp_path):
    text = "Log in with `s3cret_word`.\nThe password is dotted.s3cret\n"
    text += "postgres://u:my.s3cret@db/x TOKEN=a.s3cret"
    company.write({"wiki/login.txt": text}).scan()
    assert "wiki/login.txt" in linked(company)
    assert b"s3cret" not in b"".join(file.read_bytes() for file in tmp_path.glob("store.db*"))
