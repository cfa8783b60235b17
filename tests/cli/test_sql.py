import gzip
import json

import pytest

QUERY = "SELECT o.*, fee * 2 AS 'café', 1 AS one\r\nFROM orders o\r\nWHERE id > 1\r\nGO\r\n"
COLUMNS = {"id": "INT", "fee": "INT"}
CATALOG = {
    "metadata": {},
    "nodes": {
        "model.shop.orders": {
            "metadata": {"database": None, "schema": "dbo", "name": "orders"},
            "columns": {"fee": {"name": "fee", "index": 2}, "id": {"name": "id", "index": 1}},
        }
    },
}
TREE = """\
(result)  q.sql:1
├─ id
│  └─ dbo.orders.id  [copied]
├─ fee
│  └─ dbo.orders.fee  [copied]
├─ café
│  │  fee * 2 AS [café]  line 1
│  └─ dbo.orders.fee  [transformed]
├─ one  [constant]
│     1 AS one  line 1
└─ rows
   │  WHERE id > 1  line 3
   └─ dbo.orders.id  [filter]
"""


@pytest.mark.parametrize(
    ("encoding", "name", "schema"),
    [
        ("utf-16", "s.sql", "CREATE TABLE [dbo].[orders] ([id] int, [fee] int)\r\nGO".encode("utf-16")),
        ("utf-8-sig", "s.json", json.dumps({"dbo.orders": COLUMNS}).encode("utf-8-sig")),
        ("cp1252", "catalog.json.gz", gzip.compress(json.dumps(CATALOG).encode(), mtime=0)),
    ],
    ids=["ddl", "json", "dbt"],
)
def test_every_kind_of_file_gives_the_same_tree(lineage, tmp_path, encoding, name, schema):
    (tmp_path / "q.sql").write_bytes(QUERY.encode(encoding))
    (tmp_path / name).write_bytes(schema)
    done = lineage("sql", "q.sql", "--dialect", "sqlserver", "--schema", name)
    assert (done.returncode, done.stderr, done.stdout) == (0, "", TREE)


def test_standard_input_gives_json_with_its_gaps(lineage):
    done = lineage("sql", "-", "--format", "json", stdin="SELECT x FROM a, b")
    assert done.returncode == 0
    assert [gap["kind"] for gap in json.loads(done.stdout)["gaps"]] == ["ambiguous_column"]


@pytest.mark.parametrize(
    ("args", "message"),
    [
        (["absent.sql"], "Cannot read absent.sql: No such file"),
        (["binary.sql"], "it is not text"),
        (["q.sql", "--schema", "broken.json"], "broken.json:2:1 is not valid JSON"),
        (["q.sql", "--schema", "q.sql"], "q.sql defines no table"),
    ],
)
def test_bad_input_is_explained(lineage, tmp_path, args, message):
    (tmp_path / "q.sql").write_text("SELECT 1")
    (tmp_path / "binary.sql").write_bytes(b"\x7fELF\x00\x00\x00\x01ab")
    (tmp_path / "broken.json").write_text('{"a":\n')
    done = lineage("sql", *args)
    assert (done.returncode, done.stdout) == (2, "")
    assert message in done.stderr
    assert "Traceback" not in done.stderr
