"""A small company with its customers in two systems, in a real database, and its lineage."""

from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import duckdb
import psycopg

from lineage_assets.analysis.audit.asking import Audit
from lineage_assets.api import ask
from lineage_assets.store.database import open_store
from lineage_assets.sync.project import find_project
from lineage_assets.sync.rows import open_rows
from lineage_assets.sync.scan import scan
from lineage_assets.sync.settling import settle
from lineage_assets.sync.sources import open_source

TABLES = """
CREATE SCHEMA s;
CREATE TABLE s.crm (id INT, name TEXT, email TEXT, phone TEXT, referred_by INT);
CREATE TABLE s.shop (id INT, name TEXT, email TEXT, phone TEXT);
CREATE TABLE s.orders (order_id INT, buyer INT, product_id INT, amount INT, status TEXT);
CREATE TABLE s.parcels (parcel_id INT, order_id INT, address TEXT);
CREATE TABLE s.products (product_id INT, title TEXT);
CREATE TABLE s."Odd ""100%"" :name" ("Key; --" TEXT, born DATE, tags TEXT[], token UUID);
"""
ROWS = """
INSERT INTO s.crm VALUES
    (1, 'Ada Quill', 'Ada@example.com', NULL, NULL), (2, 'Bo', 'bo@example.com', '22', 1);
INSERT INTO s.shop VALUES
    (1, 'Cy', 'cy@example.com', '33'), (2, 'A. Quill', 'ada@example.com ', '11'),
    (3, 'Ad', 'ada@example.com', NULL);
INSERT INTO s.orders VALUES
    (10, 1, 7, 5, 'paid'), (11, 1, 7, 0, 'paid'), (12, 2, 7, 9, 'paid'), (13, 1, 7, 4, 'void');
INSERT INTO s.parcels VALUES (1, 10, '1 Ada Row'), (2, 12, '2 Bo Lane');
INSERT INTO s.products VALUES (7, 'Fern');
INSERT INTO s."Odd ""100%"" :name" VALUES
    ('o''k %s ?', '2001-02-03', ARRAY['a'], '00000000-0000-0000-0000-00000000000a'),
    ('other', NULL, NULL, NULL);
"""
MODELS = """
CREATE TABLE s.everyone AS
    SELECT id, name, lower(trim(email)) AS email, phone FROM s.crm
    UNION ALL SELECT id, name, lower(trim(email)), phone FROM s.shop;
CREATE TABLE s.golden AS
    SELECT md5(email) AS person, email, max(name) AS name, max(phone) AS phone, count(*) AS versions
    FROM s.everyone GROUP BY email;
CREATE TABLE s.spend AS
    WITH paid AS (
        SELECT buyer AS who, sum(amount) AS total FROM s.orders WHERE status = 'paid' GROUP BY buyer)
    SELECT c.id, c.name, paid.total FROM s.crm AS c JOIN paid ON paid.who = c.id;
CREATE VIEW s.labels AS
    SELECT p.address, t.title FROM s.orders AS o JOIN s.parcels AS p USING (order_id)
    JOIN s.products AS t ON t.product_id = o.product_id;
CREATE VIEW s.referrals AS SELECT count(*) AS pairs FROM s.crm AS a JOIN s.crm AS b ON b.referred_by = a.id;
CREATE VIEW s.sales AS SELECT product_id, sum(amount) AS revenue FROM s.orders GROUP BY product_id;
CREATE VIEW s.hashed AS SELECT md5(name) AS code FROM s.shop;
CREATE VIEW s.odd_copy AS SELECT "Key; --" AS k, born, tags, token FROM s."Odd ""100%"" :name";
"""


@dataclass
class Company:
    folder: Path
    url: str

    @property
    def store(self):
        return self.folder / "lineage.db"

    @property
    def project(self):
        return find_project(self.folder)

    def execute(self, sql):
        is_duckdb = self.url.startswith("duckdb")
        with duckdb.connect(self.folder / "w.duckdb") if is_duckdb else psycopg.connect(self.url) as database:
            database.execute(sql)

    @contextmanager
    def asking(self, at=None):
        with open_rows(self.project) as rows:
            yield Audit(ask(str(self.store), at)), rows

    def up(self, name, key, at=None):
        with self.asking(at) as (audit, rows):
            return audit.story(name, key, rows).to_dict()

    def down(self, name, key):
        with self.asking() as (audit, rows):
            return audit.places(name, key, rows).to_dict()


def company_in(folder, url="duckdb:///w.duckdb", more="", config=""):
    company, dialect = Company(folder, url), "duckdb" if url.startswith("duckdb") else "postgres"
    company.execute(TABLES + ROWS + MODELS)
    (folder / "models.sql").write_text(TABLES + MODELS + more)
    source = f"{{name: models, kind: sql, path: models.sql, dialect: {dialect}}}"
    (folder / "lineage.yaml").write_text(f"sources:\n  - {source}\nentities:\n  - url: {url}\n{config}")
    read = company.project.config
    with open_store(company.store, create=True) as store, open_source(read, read.sources[0]) as opened:
        assert not scan(store, opened).error
        settle(store, company.project)
    return company
