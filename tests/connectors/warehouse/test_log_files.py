import gzip
import json

import pytest

from lineage_assets.connectors.warehouse.logs.times import Clock
from lineage_assets.connectors.warehouse.options import QueryLogOptions
from lineage_assets.model.definition import GapKind
from tests.connectors.warehouse.scanning import Estate, write_csv

HEADER = ["QUERY_TEXT", "Start Time", "sessionId", "DATABASE_NAME", "SCHEMA_NAME", "EXECUTION_STATUS"]
ROWS = [
    [
        "create temporary table w as\nselect x, 'a;b' as y from a",
        "2025-03-31 23:59:00",
        7,
        "dw",
        "s",
        "SUCCESS",
    ],
    ["insert into t (x) select x from w", "2025-04-01 00:01:00", 7, "dw", "s", "SUCCESS"],
    ["insert into t (x) select x from b", "2025-04-01 00:02:00", 7, "dw", "s", "FAIL"],
]
RECORDS = [dict(zip(HEADER, row, strict=True)) for row in ROWS]
FLOWS = {"dw.s.a.x > dw.s.t.x"}


def scanned(folder, path="log", **options):
    estate = Estate(folder, {"kind": "query_log", "path": path, **options})
    return estate, estate.scan()


@pytest.mark.parametrize("rows", [ROWS, ROWS[::-1], [ROWS[1], ROWS[0], ROWS[2]]])
@pytest.mark.parametrize(("encoding", "separator"), [("utf-8-sig", ","), ("utf-16", "\t"), ("cp1252", ";")])
def test_csv_in_any_order_as_people_save_it(tmp_path, rows, encoding, separator):
    write_csv(tmp_path / "log", HEADER, rows, delimiter=separator)
    text = "Query history\n\n" + (tmp_path / "log").read_text()
    (tmp_path / "log").write_bytes(gzip.compress(text.replace("\n", "\r\n").encode(encoding)))
    estate, result = scanned(tmp_path)
    assert (estate.flows, result.warnings) == (FLOWS, ())


@pytest.mark.parametrize(
    "text",
    [
        "\n\n".join(map(json.dumps, RECORDS)),
        json.dumps(RECORDS),
        json.dumps(RECORDS, indent=2),
        "\n".join(json.dumps(record, indent=1) for record in RECORDS),
    ],
)
def test_json(tmp_path, text):
    (tmp_path / "log").write_text(text)
    estate, result = scanned(tmp_path)
    assert (estate.flows, result.warnings) == (FLOWS, ())


def test_bigquery_jobs_as_exported(tmp_path):
    job = {"project_id": "p", "job_type": "QUERY", "statement_type": "SELECT", "state": "DONE"}
    target = {"project_id": "p", "dataset_id": "d", "table_id": "t"}
    jobs = [
        {**job, "query": 'select x from d.a where y = "z"', "destination_table": target},
        {
            **job,
            "query": "select x from d.b",
            "destination_table": target,
            "error_result": {"reason": "stopped"},
        },
        {**job, "query": "select x from d.c", "destination_table": {**target, "dataset_id": "_3f"}},
    ]
    (tmp_path / "log").write_text("\n".join(map(json.dumps, jobs)))
    assert scanned(tmp_path)[0].flows == {"p.d.a.x > p.d.t.x"}


@pytest.mark.parametrize(
    "prefix",
    [
        "2025-04-01 10:00:00.000 UTC [{pid}] etl@dw ",
        "2025-04-01 10:00:00.000 UTC\xa0[{pid}] etl@dw\xa0",
        "2025-04-01 10:00:00 UTC:10.0.0.1(5000):etl@dw:[{pid}]:",
        "2025-04-01 10:00:00 CEST [{pid}]: [3-1] user=etl,db=dw,app=psql ",
    ],
)
def test_postgres_prefixes_and_failures(tmp_path, prefix):
    lines = [
        (1, "LOG:  statement: create temp table w as\n\tselect x -- ERROR:  no\nfrom a"),
        (2, "LOG:  statement: insert into t (x) select x from b"),
        (1, "LOG:  duration: 0.1 ms  execute S_1: insert into t (x) select x from w where x = $1"),
        (1, "DETAIL:  parameters: $1 = '5'"),
        (2, "ERROR:  permission denied for table b"),
        (2, "STATEMENT:  insert into t (x) select x from b"),
        (1, 'ERROR:  syntax error at or near "selec"'),
        (1, "STATEMENT:  selec 1"),
    ]
    (tmp_path / "log").write_text("".join(f"{prefix.format(pid=pid)}{text}\n" for pid, text in lines))
    assert scanned(tmp_path)[0].flows == {"dw.public.a.x > dw.public.t.x"}


def test_a_bad_file_stops_no_other_and_retires_nothing(tmp_path):
    logs = tmp_path / "logs"
    logs.mkdir()
    write_csv(logs / "a.csv", HEADER, ROWS)
    write_csv(logs / "b.csv", ["sql"], [["insert into u (x) select x from c"]])
    estate, _ = scanned(tmp_path, "logs")
    (logs / "a.csv").write_bytes(gzip.compress((logs / "a.csv").read_bytes())[:-20])
    assert estate.scan().warnings == ("logs/a.csv: its gzip data is damaged or cut short",)
    assert estate.flows == {*FLOWS, "c.x > u.x"}
    (logs / "a.csv").unlink()
    estate.scan()
    assert estate.flows == {"c.x > u.x"}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "it is empty"),
        ("sql\nselect 1\n-- ping\nred shoes\n", "log:4: this query is empty or not SQL"),
        ("id,name\n1,a\n", "no column or key named query_text"),
        ("id,sql\n1,select a, b from t\n", "line 2: it has 3 cells and the header 2"),
        ('id,sql\n1,"select a\n', "line 2: a quote is opened"),
        ("sql,status\nselect 1,maybe\n", "line 2: the status 'maybe' is not known"),
        ("sql,time\nselect 1,12:03.5\n", "line 2: '12:03.5' is not a date and time"),
        ("sql,time\nselect 1,01/02/2025\nselect 2,02/01/2025\n", "may have the day or the month first"),
        ('{"sql": "select 1"}\n{"sql": oops}\n', "line 2: the JSON is not valid"),
        ('{"sql": "select 1"}\n{"sql": "sel', "line 2: the JSON is not valid"),
        ('{"sql": ' + "[" * 100_000, "nested too deeply"),
    ],
    ids=range(11),
)
def test_refusals_name_the_place_and_the_cause(tmp_path, text, message):
    (tmp_path / "log").write_text(text)
    _, result = scanned(tmp_path)
    assert message in (result.error or result.warnings[0])


def test_a_query_that_the_warehouse_cut_short_is_a_gap(tmp_path):
    sql = "insert into t (x) select x from a where y = '".ljust(4000, "z")
    write_csv(tmp_path / "log", ["querytxt"], [[sql]])
    assert [gap.kind for gap in scanned(tmp_path)[0].gaps] == [GapKind.LIMIT]


@pytest.mark.parametrize(
    "text",
    [
        "2025-03-14T13:30:00Z",
        "2025-03-14 06:30:00.000 -0700",
        "2025-03-14 13:30:00 UTC",
        "14.03.2025 13:30",
        "3/14/25 1:30 PM",
        "14/03/2025 13:30:00",
        "Mar 14, 2025 1:30:00 PM",
        "14-Mar-2025 13:30",
        "2025/3/14 13:30",
        "1741959000",
        "1741959000000",
        "45730.5625",
    ],
)
def test_times(text):
    assert Clock(lambda: [text]).seconds(text) == 1741959000


def test_only_a_sure_log_is_claimed(tmp_path):
    write_csv(tmp_path / "log.csv", HEADER, ROWS)
    write_csv(tmp_path / "searches.csv", ["query", "time"], [["red shoes", "2025-01-01"]])
    (tmp_path / "app.log").write_text("ERROR:  no such file\n")
    (tmp_path / "data.json").write_text('{"a": ')
    assert [path.name for path in tmp_path.iterdir() if QueryLogOptions.claims_file(path)] == ["log.csv"]
