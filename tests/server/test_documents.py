from lineage_assets.sync.project import find_project
from tests.server.serving import client_of, got
from tests.sync.folders import put

FILES = {
    "lineage.yaml": "sources: [{name: db, kind: sql, path: db}, {name: wiki, kind: documents, path: wiki}]",
    "db/orders.sql": "create table mart.orders (id int, amount int)",
    "db/refunds.sql": "create table mart.refunds (id int)",
    "wiki/close.md": "# Month end\n\nSum `mart.orders.amount`.\nSubtract `mart.refunds`.",
}


def scanned(client):
    client.service.rescans.request()
    client.service.rescans.wait()
    [document] = got(client, "documents")["documents"]
    return document["out_of_date"], [(m["finding"], m["name"], m["line"]) for m in document["mentions"]]


def test_a_document_is_linked_and_goes_out_of_date_with_a_dropped_table(tmp_path):
    amount = ("named", "mart.orders.amount", 3)
    with client_of(tmp_path / "lineage.db", find_project(put(tmp_path, FILES))) as client:
        assert scanned(client) == (False, [amount, ("named", "mart.refunds", 4)])
        (tmp_path / "db" / "refunds.sql").unlink()
        assert scanned(client) == (True, [amount, ("gone", "mart.refunds", 4)])
