import io
import json
import zipfile

import pytest
from openpyxl import Workbook
from openpyxl.styles import Font

from lineage_assets.connectors.mappings.options import MappingsOptions
from tests.connectors.reading import Read, write

HEADER = "Source Table,Source Column,Target Table,Target Column,Rule\n"
CLEAN = HEADER + 'raw.orders,id,dw.sales,order_id,Direct\nraw.orders,"net, tax",dw.sales,gross,net + tax\n'
EDGES = {
    "raw.orders.id > dw.sales.order_id",
    "raw.orders.net > dw.sales.gross transformation",
    "raw.orders.tax > dw.sales.gross transformation",
}
LISTED = """owner: team-sales
mappings:
  - source: raw.orders
    target: dw.sales
    columns:
      order_id: id
      gross: {from: [net, tax], rule: net + tax}
"""
SAME = {
    "clean.csv": CLEAN,
    "utf16.csv": CLEAN.replace("\n", "\r\n").encode("utf-16"),
    "words.csv": "Sales mapping;;\n\n"
    "#;TGT_COL;Tgt Schema;TGT_TBL;Src. Field Name(s);srcEntity;Business Logic\n"
    "1;order_id;dw;sales;id;raw.orders;1:1\n;;;;;;\n2;gross;;;net + tax;;sum them\nTotal: 2 rows\n",
    "dotted.csv": "From,To\n"
    'raw.orders.id,dw.sales.order_id\n"raw.orders.net\nraw.orders.tax",dw.sales.gross\n',
    "bands.csv": "Source,,Target,\nTable,Column,Table,Column\n"
    "raw.orders,id,dw.sales,order_id\n"
    ",net and tax,,gross\n",
    "title.csv": "Target table:,dw.sales\nSource table: raw.orders\nSource Field,Target Field\nid,order_id\n"
    "net;tax,gross\n",
    "systems.csv": "Source,CRM,Target,Warehouse\nOwner,Sales\n" + CLEAN,
    "nested.yaml": LISTED,
    "flat.yml": "- {source: raw.orders.id, target: dw.sales.order_id}\n"
    "- {source_table: raw.orders, source_column: [net, tax], target: dw.sales.gross}\n",
}


@pytest.mark.parametrize("name", SAME)
def test_one_mapping_however_it_is_kept(tmp_path, name):
    read = Read("mappings", tmp_path, {name: SAME[name]})
    assert (read.errors, read.gaps, read.edges) == ({}, [], EDGES)
    [definition] = read.lineage.definitions
    assert (definition.basis, definition.job, definition.file) == ("contract", f"contract:{name}", name)


@pytest.mark.parametrize(
    ("rows", "edges", "gaps"),
    [
        ('"a,b","a.x,b.y",t,c,SUM(x*y)', {"a.x > t.c aggregation", "b.y > t.c aggregation"}, 0),
        ('"a,b","x,y",t,c,', {"a.x > t.c transformation inferred", "b.y > t.c transformation inferred"}, 0),
        ('"a,b","x,y,z",t,c,', set(), 1),
        ("a,x,t,c,\n,y,,,", {"a.x > t.c", "a.y > t.c inferred"}, 0),
        ("a,x,t,c,\n,y,,,Not mapped\n,z,,N/A,", {"a.x > t.c"}, 0),
        ("a,x,t,c,\nN/A,N/A,,d,\n,,,e,'EUR'\n,y,,f,", {"a.x > t.c", "a.y > t.f"}, 0),
        ("a,x,t,c,\n,,,d,look it up\n,TBD,,e,\n,UPPER(x),,f,", {"a.x > t.c"}, 3),
        ("a,origin,t,destination,", {"a.origin > t.destination"}, 0),
        ("a,source_field,t,target_field,", {"a.source_field > t.target_field"}, 0),
        (
            "a,x,t,c,\nTarget Table,Target Column,Source Table,Source Column\nu,d,b,y",
            {"a.x > t.c", "b.y > u.d"},
            0,
        ),
        ("a,**x**,t,c,\n,\uff58,,d,\n,[f(x)],,e,", {"a.f(x) > t.e"}, 2),
        ("a,,t,,", {"a > t transformation"}, 0),
        ("kafka:cdc.a,after.x,t,c,", {"cdc.a.after.x > t.c"}, 0),
        ('in/a.csv,"Price (EUR, net)",[dbo].[t],c,', {"in/a.csv.Price (EUR, net) > dbo.t.c"}, 0),
    ],
)
def test_cells(tmp_path, rows, edges, gaps):
    read = Read("mappings", tmp_path, {"m.csv": HEADER + rows})
    assert (read.errors, read.edges, len(read.gaps)) == ({}, edges, gaps)


@pytest.mark.parametrize(
    ("text", "defaults", "name"),
    [
        ("crm,,a", {}, "crm.a"),
        ("crm,s,a", {}, "crm.s.a"),
        ("crm,,a", {"database": "dw", "schema": "dbo"}, "crm.dbo.a"),
        (",s,a", {"database": "dw", "schema": "dbo"}, "dw.s.a"),
        (",,a", {"schema": "s"}, "s.a"),
    ],
)
def test_names_are_completed(tmp_path, text, defaults, name):
    files = {"m.csv": f"Source DB,Source Schema,Source Table,Source Column,Target\n{text},x,d.s.t.c"}
    assert Read("mappings", tmp_path, files, **defaults).edges == {f"{name}.x > d.s.t.c"}


def saved(book):
    stream = io.BytesIO()
    book.save(stream)
    return stream.getvalue()


def workbook(*rows):
    book = Workbook()
    book.active.title = "Read me"
    book.active.append(["About this file"])
    sheet = book.create_sheet("Sales")
    for row in (["Sales mapping"], HEADER.strip().split(","), *rows):
        sheet.append(row)
    return book, sheet


def test_a_workbook_with_merged_and_struck_cells(tmp_path):
    book, sheet = workbook(
        ["raw.orders", "id", "dw.sales", "order_id"],
        [None, "net", None, "gross", "net + tax"],
        [None, "tax"],
        [None, "old", None, "gone"],
    )
    for cells in ("A1:E1", "A3:A6", "C3:C6", "D4:D5", "E4:E5"):
        sheet.merge_cells(cells)
    sheet["D6"].font = Font(strike=True)
    read = Read("mappings", tmp_path, {"m.xlsx": saved(book)})
    assert read.edges == EDGES
    [definition] = read.lineage.definitions
    assert definition.file == "m.xlsx#Sales"
    assert {edge.source.column: edge.line for edge in definition.edges} == {"id": 3, "net": 4, "tax": 5}
    assert "m.xlsx#Sales:6: it is struck through, and was left out" in read.warnings
    assert MappingsOptions.claims_file(tmp_path / "m.xlsx")


def oversized():
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        archive.writestr("xl/sharedStrings.xml", bytes(101 * 2**20))
    return stream.getvalue()


ALIASES = "mappings:\n- &a0 [x, x]\n" + "".join(f"- &a{n + 1} [*a{n}, *a{n}]\n" for n in range(40))
BAD = [
    ("m.csv", lambda: "a,b\n1,2", "no header row names a source and a target"),
    ("m.csv", lambda: HEADER + "a,x,t,c,coalesce(x,0)", "line 2: more cells than the header"),
    ("m.csv", lambda: "Source Column,Target Column\na.x,c", "line 2: the target column c has no table"),
    ("m.csv", lambda: "Source Column,Src Field,Target Column\n", "both head the source column"),
    (
        "m.csv",
        lambda: "Source Table,Source Colum,Target Table,Target Column\n",
        "no header names the source column",
    ),
    ("m.yaml", lambda: LISTED.replace("from:", "form:"), "line 7: `form` is not known"),
    ("m.yaml", lambda: ALIASES, "more than 200,000 values"),
    ("m.xlsx", lambda: saved(workbook(["=A1", "x", "t", "c"])[0]), "sheet Sales, row 3: a formula gives"),
    ("m.xlsx", lambda: b"not a workbook", "save it again as .xlsx"),
    ("m.xlsx", oversized, "unpacks to more than 100 MB"),
    ("m.yaml", lambda: "kind: DataContract\napiVersion: v2.2.2", "line 2: only version 3"),
]


@pytest.mark.parametrize(("name", "content", "message"), BAD, ids=range(len(BAD)))
def test_a_bad_file_fails_alone(tmp_path, name, content, message):
    read = Read("mappings", tmp_path, {name: content(), "good.csv": CLEAN, "other.yaml": "a: [b"})
    assert [*read.errors] == [name]
    assert message in read.errors[name]
    assert read.edges == EDGES


ODCS = """apiVersion: v3.1.0
kind: DataContract
id: sales
servers:
  - {server: dev, type: postgres, host: dev, database: scratch, schema: x}
  - {server: live, environment: prod, type: postgres, host: dw, port: 5432, database: dw, schema: mart}
team:
  members: [{username: team-sales, role: Owner}, {username: team-bi, role: Analyst}]
slaProperties: [{property: latency, value: 2, unit: d, element: Sales.day}]
schema:
  - name: Sales
    physicalName: sales
    properties:
      - {name: day, physicalType: date, classification: public}
      - name: gross
        transformSourceObjects: [raw.orders]
        transformLogic: net + tax
      - name: Buyer
        physicalName: buyer
        transformSourceObjects: [raw.orders, raw.users]
        transformLogic: select u.name from orders o join users u on u.id = o.user_id
      - name: tier
        transformSourceObjects: [raw.users]
        transformLogic: Gold for the best customers
"""


def test_open_data_contract_standard(tmp_path):
    read = Read("mappings", tmp_path, {"sales.odcs.yaml": ODCS})
    assert read.edges == {
        "dw.raw.orders.net > dw.mart.sales.gross transformation",
        "dw.raw.orders.tax > dw.mart.sales.gross transformation",
        "dw.raw.users.name > dw.mart.sales.buyer",
        "dw.raw.users > dw.mart.sales.tier transformation",
    }
    assert read.gaps == [("unsupported", "tier")]
    sales = read.dataset("dw.mart.sales")
    assert (sales.ref.namespace, sales.owners, sales.max_age.days) == (
        "postgres://dw:5432",
        ("team-sales",),
        2,
    )
    assert [column.name for column in read.lineage.definitions[0].columns] == ["gross", "buyer", "tier"]


def test_a_contract_that_disagrees_with_the_code_is_reported(tmp_path, lineage):
    files = {
        "lineage.yaml": "sources:\n- {name: etl, kind: sql, path: etl.sql}\n"
        "- {name: m, kind: mappings, path: m.csv}",
        "etl.sql": "CREATE TABLE dw.sales AS SELECT id AS order_id, net + tip AS gross FROM raw.orders",
        "m.csv": CLEAN,
    }
    write(tmp_path, files)
    assert lineage("scan").returncode == 0
    items = json.loads(lineage("review", "--format", "json").stdout)["items"]
    [item] = [item for item in items if item["kind"] == "contract"]
    assert "dw.sales.gross" in item["summary"]
    assert "does not use raw.orders.tax, and uses raw.orders.tip" in item["summary"]
    assert item["evidence"][0]["place"] == {"file": "m.csv", "line": 3}
