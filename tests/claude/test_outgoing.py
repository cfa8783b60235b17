import pytest

from lineage_assets.claude.outgoing import sendable
from lineage_assets.claude.rows import without_printed_rows
from lineage_assets.model.prose import read_prose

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
    "<c><name>XSECRETX</name><paid>12.50</paid></c>\n<c>\n <name>b</name><paid>3.00</paid>\n</c>",
    "<row name='XSECRETX' born='1990-01-02'/>\n<row name='other' born='1985-03-04' />",
    "staff:\n  - name: XSECRETX\n    mail: a@example.com\n  - name: other\n    mail: b@example.com\nnext: 1",
    "- {name: XSECRETX, phone: 555-010-2000}\n- {name: other, phone: 555-010-3000}",
    '$pw = ConvertTo-SecureString "XSECRETX" -AsPlainText -Force',
    "Invoke-Sqlcmd -Username app -Password XSECRETX",
    'mysql -u app -p"two XSECRETX"',
    "mysql -u app \\\n  -pXSECRETX shop",
    "sqlcmd -S db ^\n-P XSECRETX",
    "curl https://example.com \\\n -u app:XSECRETX",
    "mongoexport -u app -p XSECRETX",
    "redis-cli -a XSECRETX",
    "lftp -u app,XSECRETX example.com",
    "db2 connect to shop user app using XSECRETX",
    "az storage blob list --account-key XSECRETX",
    "aws configure set aws_secret_access_key XSECRETX",
    "conn app/XSECRETX@prod",
    "libname erp oracle user=app pw=XSECRETX;",
    "AZURE_STORAGE_KEY=XSECRETX",
    "DB_PASSWORD_PROD=XSECRETX",
    "Server=db;Password=a,XSECRETX;",
    'val password: String = "XSECRETX"',
    'config["password2"] = r"XSECRETX"',
    'Map("sfPassword" -> "XSECRETX")',
    'password = """XSECRETX"""',
    'password = "a\\"XSECRETX"',
    "password: |\n  XSECRETX",
    "Password:\nXSECRETX1",
    "The password for the ERP is XSECRETX.",
    "Log in with password `XSECRETX`",
    "machine example.com login app password XSECRETX",
    'echo "db.example.com:5432:shop:app:XSECRETX" > ~/.pgpass',
    "postgres://app:a/XSECRETX@db/shop",
    "git clone https://XSECRETXXSECRETX@example.com/etl",
    "Authorization: Token XSECRETX",
    'requests.get(url, auth=("app", "XSECRETX"))',
    'new NetworkCredential("app", "XSECRETX")',
    '<DTS:Password DTS:Name="Password" Sensitive="1">XSECRETX</DTS:Password>',
    "| System | User | Password |\n| --- | --- | --- |\n| ERP | app | XSECRETX |",
    "+------+----------+\n| User | Password |\n+------+----------+\n| app | XSECRETX |",
    "| name | salary | team |\n| --- | --- | --- |\n| XSECRETX | 91000 | ops |",
    "INSERT INTO t SELECT 1, 'XSECRETX' UNION ALL SELECT 2, 'XSECRETX';",
    "INSERT INTO t VALUES -- it's the seed\n(1, 'XSECRETX'), -- first\n(2, 'XSECRETX')",
    "INSERT INTO t VALUES ROW(1, $$XSECRETX$$)",
    "INSERT INTO t VALUE (1, 'XSECRETX')",
    "COPY t FROM stdin;\r\nXSECRETX\r\n\\.\r\n",
    "ID NAME\n-- --------\n 1 XSECRETX\n",
    "   name  paid\n0  XSECRETX  12\n1  other  3",
    "│ id │ name │\n├────┼──────┤\n│ 1 │ XSECRETX │\n└────┴──────┘",
    "-[ RECORD 1 ]--\nid | 1\nname | XSECRETX",
    "id,name,note\n1,XSECRETX,\n2,other,\n",
    "A sample, from today:\nid,name,paid\n1,XSECRETX,3\n2,other,4",
    'pd.DataFrame({"name": ["XSECRETX", "other"], "paid": [12, 3]})',
    'data.frame(name = c("XSECRETX", "other"), paid = c(12, 3))',
    'rows = [(1, "XSECRETX", date(2020, 1, 1)), (2, "other", date(2020, 1, 2))]',
]
KEPT = [
    "SELECT 1, 'web', amount FROM t UNION ALL SELECT 2, 'shop', amount FROM u",
    "UPDATE t SET password_hash = s.digest, account_key = s.account_key",
    "SELECT id,\n  password\nFROM t",
    "mysql -u app \\\n  -e 'SELECT a FROM t'",
    "https://example.com:8080/users/team@example.com",
    "| Column | Type |\n| --- | --- |\n| token | text | none |\n| id | int | key |",
    "| Source | Loaded | Contact |\n| --- | --- | --- |\n| shop.orders | 06:00 | data@example.com |",
    "Table        Loaded\n-----------  ------\nshop.orders  06:00",
    'df.groupby("a").agg({"b": ["sum", "max"]})',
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


@pytest.mark.parametrize("cell", ["{}", "<p>{}</p>", "\n <div><p>{}<br/></p></div>\n"])
@pytest.mark.parametrize(
    "rows",
    [
        [("name", "paid"), ("XSECRETX", "12")],
        [("System", "User", "Password"), ("", "app", "XSECRETX")],
        [("Host", "db"), ("Password", "XSECRETX")],
    ],
)
def test_a_table_of_a_wiki_page_is_a_table_however_its_cells_are_wrapped(cell, rows):
    body = "".join(
        "<tr>" + "".join(f"<td>{cell.format(text)}</td>" for text in row) + "</tr>" for row in rows
    )
    sent = sendable(read_prose(f"<table>{body}</table><p>One</p><p>Two</p>".encode(), "page.html").text)
    assert "XSECRETX" not in sent
    assert sent.startswith(f"{rows[0][0]} | {rows[0][1]}")
    assert sent.endswith("\nOne\nTwo\n")


@pytest.mark.parametrize(
    "text",
    [
        "<value><name>id</name><length>10</length></value><value><name>tax</name><length>12</length></value>",
        "<m sourceColumn='a' since='2020-01-02'/><m sourceColumn='b' since='2020-01-03'/>",
        "- table: orders\n  owner: a@example.com\n- table: bills\n  owner: b@example.com",
        "- name: raw.orders\n  since: 2020-01-02\n- name: raw.bills\n  since: 2020-01-03",
    ],
)
def test_settings_in_xml_and_yaml_are_not_taken_for_rows(text):
    assert sendable(text) == text


@pytest.mark.parametrize(
    ("text", "sent"),
    [
        ("Name Balance\nAda Quill 1,204.50\nBank of Tarn 17.00", "Name Balance\n[rows withheld]\n"),
        ("Name\nEmail\nAda\na@x.example\nCy\nc@x.example", "Name\n[rows withheld]\n\n\n\n"),
        ("Table 1. Sites\nId Site\n7 quill.com\n8 tarn.org", "Table 1. Sites\nId Site\n[rows withheld]\n"),
        ("Ada 2024-01-02\nCy 2023-11-30\nfin.payments", "[rows withheld]\n\nfin.payments"),
    ],
)
def test_a_printed_table_of_data_is_withheld(text, sent):
    assert without_printed_rows(text) == sent


@pytest.mark.parametrize(
    "text",
    [
        "Table Owner Due\ninvoices a@corp.example 06:00\npayments b@corp.example 07:00",
        "No From To\n1 shop.orders fin.invoices\n2 fin.invoices fin.payments",
        "Owner: a@corp.example\nDeputy: b@corp.example",
        "It is loaded at 06:00 from the orders,\nand is checked at 07:00 by finance.",
        "Billing runbook\nVersion 3\nbilling@corp.example",
    ],
)
def test_printed_lineage_and_prose_stay(text):
    assert without_printed_rows(text) == text
