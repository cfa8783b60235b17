import gzip
import io

import pyarrow
import pyarrow.parquet
import pytest
from openpyxl import Workbook

from tests.connectors.reading import Read, write

TARGETS = "Targets for the year\n\nRegion;Unit Price;qty\nnorth;1,5;3\nsouth;2,5;4\n"


def test_headers_of_each_format_and_no_values(tmp_path):
    book, excel, parquet = Workbook(), io.BytesIO(), io.BytesIO()
    for sheet in (book.active, book.create_sheet("More")):
        for row in (["A title"], ["region", sheet.title], ["north", 1]):
            sheet.append(row)
    book.save(excel)
    pyarrow.parquet.write_table(pyarrow.table({"region": ["north"], "n": [1]}), parquet)
    files = {
        "a.csv": TARGETS.encode("utf-16"),
        "b.xlsx": excel.getvalue(),
        "in/c.parquet": parquet.getvalue(),
    }
    read = Read("files", tmp_path, {**files, "d.csv": b"", "e.parquet": "no"})
    assert {d.ref.name: [f.name for f in d.fields] for d in read.lineage.datasets} == {
        "a.csv": ["Region", "Unit Price", "qty"],
        "b.xlsx": ["region", "Sheet"],
        "b.xlsx#More": ["region", "More"],
        "in/c.parquet": ["region", "n"],
    }
    assert read.fields("in/c.parquet")["n"] == "int64"
    assert [*read.errors] == ["d.csv", "e.parquet"]
    assert "north" not in repr(read.lineage)


@pytest.mark.parametrize("rows", ["ann,a@b.test\nbo,c@d.test", "ann,31\nbo,45", "ann,north\nbo,north"])
def test_a_file_with_no_header_is_refused_without_its_values(tmp_path, rows):
    read = Read("files", tmp_path, {"people.csv": rows})
    assert "header_row" in read.errors["people.csv"]
    assert "ann" not in read.errors["people.csv"]


def test_a_stated_header_row_and_location(tmp_path):
    files = {"plan.csv.gz": gzip.compress(b"Plan\nregion,2030,2031\nnorth,1,2")}
    read = Read("files", tmp_path, files, header_row="2", location="s3a://lake/in/")
    assert read.dataset("in/plan.csv.gz").ref.namespace == "s3://lake"
    assert [*read.fields("in/plan.csv.gz")] == ["region", "2030", "2031"]


def test_a_manual_load_matches_headers_to_the_tables_columns(tmp_path):
    manual = {"by": "team-finance", "table": "raw.targets", "columns": {"amount": "QTY"}}
    tables = {"raw.targets": "region unit_price amount loaded_at"}
    read = Read("files", tmp_path, {"t.csv": TARGETS}, tables, manual=manual)
    assert read.edges == {
        "t.csv.Region > raw.targets.region",
        "t.csv.Unit Price > raw.targets.unit_price inferred",
        "t.csv.qty > raw.targets.amount",
    }
    assert read.gaps == [("ambiguous_column", "loaded_at")]


def test_sql_meets_the_file_and_a_trace_shows_the_manual_load(tmp_path, lineage):
    config = """sources:
  - {name: targets, kind: files, path: uploads/t.csv, manual: {by: team-finance, table: raw.targets}}
  - {name: etl, kind: sql, path: etl.sql, dialect: duckdb}
"""
    sql = (
        "CREATE TABLE mart.plan AS SELECT t.qty + f.qty AS total "
        "FROM raw.targets t, read_csv('./uploads/t.csv') f"
    )
    write(tmp_path, {"lineage.yaml": config, "uploads/t.csv": TARGETS, "etl.sql": sql})
    assert lineage("scan").returncode == 0
    shown = lineage("trace", "plan.total").stdout
    assert "manual load by team-finance" in shown
    assert shown.partition("Origins")[2].split() == ["uploads/t.csv.qty"]
