import pytest

from lineage_assets.claude.outgoing import sendable

HIDDEN = [
    "postgresql://app:XSECRETX@db/shop",
    "export PGPASSWORD=XSECRETX",
    'DB_PASS="two XSECRETX"',
    "password: XSECRETX",
    "**Password:** `XSECRETX`",
    "The password is XSECRETX",
    "pwd <- 'XSECRETX'",
    "mysql -u app -pXSECRETX shop",
    "sqlcmd -S db -U app -P XSECRETX",
    "sqlplus -s app/XSECRETX@prod @run.sql",
    ".LOGON tdp/app,XSECRETX;",
    "curl -u app:XSECRETX https://example.com",
    "sqoop import --password XSECRETX",
    "<password>XSECRETX</password>",
    '.option("password", "XSECRETX")',
    'DriverManager.getConnection(url, "app", "XSECRETX");',
    'DBI->connect("dbi:Pg:db=shop", "app", "XSECRETX");',
    "| Password | XSECRETX |",
    "key = " + "sk-ant-" + "XSECRETX" * 3,
    "-----BEGIN RSA PRIVATE KEY-----\nXSECRETX\nXSECRETX\n-----END RSA PRIVATE KEY-----",
    "INSERT INTO t (a, b) VALUES (1, 'it''s XSECRETX'),\n(2, upper('XSECRETX'));",
    "INSERT INTO t VALUES ('C:\\', 'XSECRETX');",
    "EXEC('INSERT INTO t VALUES (''XSECRETX'', 1)')",
    'INSERT INTO t VALUES ("XSECRETX", 2)',
    "COPY t (a) FROM stdin;\nXSECRETX\n\\.\nSELECT 1",
    "data t; input a $;\ndatalines;\nXSECRETX\n;\nrun;",
    "LOAD DATA INFILE *\nBEGINDATA\nXSECRETX",
    "| name | paid |\n| --- | --- |\n| XSECRETX | 12.50 |",
    " name | paid\n------+-----\n XSECRETX | 12",
    "name,mail\nXSECRETX,sales@example.com\nother,help@example.com",
    'rows = [\n  {"name": "XSECRETX", "paid": 12},\n  {"name": "other", "paid": 3},\n]',
    'rows = [("XSECRETX", 12), ("other", 3)]',
]
KEPT = [
    "SELECT a, b,\n  c, 1\nFROM t",
    "SELECT a || 'x',\n  b || 1\nFROM t",
    "INSERT (id, name) VALUES (s.id, s.name2)",
    "INSERT INTO t VALUES (:1, $2, %s, '$name')",
    "| Source column | Target column | Since |\n| --- | --- | --- |\n| a | b | 2024-01-01 |",
    "| Table | Owner |\n| --- | --- |\n| t | data@example.com |",
    'renames = [("a", "b"), ("c", "d")]',
    "sort | uniq -c |\n  head -n 10 | tee out",
    "`customer_token` is the hash of the email",
]


@pytest.mark.parametrize("text", HIDDEN)
def test_secrets_and_rows_go_and_lines_stay(text):
    sent = sendable(text)
    assert "XSECRETX" not in sent
    assert sent.count("\n") == text.count("\n")
    assert sendable(sent) == sent


@pytest.mark.parametrize("text", KEPT)
def test_lineage_is_left_as_it_is(text):
    assert sendable(text) == text
