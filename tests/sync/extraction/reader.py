"""A project to scan in this process, and a mock that answers for its files by name."""

import json
import re

from typer.testing import CliRunner

from lineage_assets.cli.main import app
from lineage_assets.model.rulings import guesses
from lineage_assets.store.database import open_store
from lineage_assets.store.graph import graph_of
from tests.claude.mock_api import says

SOURCES = """sources:
  - {name: etl, kind: sql, path: etl, dialect: tsql}
  - {name: wiki, kind: documents, path: wiki}
"""
TABLES = """CREATE TABLE shop.orders (id int, amount money, region varchar(10));
CREATE TABLE shop.staff (id int, salary money);
CREATE TABLE mart.daily (region varchar(10), total money);
"""
DYNAMIC = """CREATE PROCEDURE mart.load_daily @t sysname AS
-- @t is always shop.orders
DECLARE @s varchar(999) = 'INSERT INTO mart.daily SELECT region, SUM(amount) FROM ' + @t + ' GROUP BY region';
EXEC(@s);
"""
PARSED = "CREATE VIEW mart.big AS SELECT id, amount * 2 AS doubled FROM shop.orders;\n"


def column(source, target, quotation, type="TRANSFORMATION", **more):
    (source, source_column), (target, target_column) = source.rsplit(".", 1), target.rsplit(".", 1)
    ends = {
        "source": source,
        "source_column": source_column,
        "target": target,
        "target_column": target_column,
    }
    return "columns", {**ends, "type": type, "quotation": quotation, **more}


def table(source, target, quotation, **more):
    return "tables", {"source": source, "target": target, "quotation": quotation, **more}


def fact(name, topic, value, quotation, **more):
    return "facts", {"table": name, "topic": topic, "value": value, "quotation": quotation, **more}


TOTAL = column("shop.orders.amount", "mart.daily.total", "SUM(amount)", "AGGREGATION", logic="SUM(amount)")


def files_in(request):
    found = re.findall(r'^<file-(\w+) name="([^"]+)"', request["messages"][0]["content"], re.MULTILINE)
    return {name: id_ for id_, name in found}


def answering(claims, **more):
    def respond(request):
        files = []
        for name, id_ in files_in(request).items():
            files.append({"id": id_, "tables": [], "columns": [], "facts": []})
            for part, claim in claims.get(name, ()):
                files[-1][part].append(claim)
        return says({"files": files}, **more)

    return respond


class Site:
    def __init__(self, folder, mock):
        self.folder, self.mock, self.claims = folder, mock, {"etl/daily.sql": [TOTAL]}
        mock.respond = answering(self.claims)
        (folder / "wiki").mkdir()
        self.write({"etl/tables.sql": TABLES, "etl/daily.sql": DYNAMIC, "etl/big.sql": PARSED})
        self.configure()

    def write(self, files):
        for name, text in files.items():
            (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
            (self.folder / name).write_bytes(text if isinstance(text, bytes) else text.encode())

    def configure(self, sources=SOURCES, **more):
        self.write({"lineage.yaml": sources + self.mock.yaml(**more)})

    def run(self, *args, code=0):
        result = CliRunner().invoke(app, args, catch_exceptions=False)
        assert result.exit_code == code, result.output
        return result.stdout

    def scan(self, *args, code=0):
        return json.loads(self.run("scan", "--format", "json", *args, code=code)).get("claude")

    def review(self, kind):
        return json.loads(self.run("review", "--kind", kind, "--format", "json"))["items"]

    def graph(self, ask):
        with open_store() as store, store.read() as connection:
            return ask(graph_of(connection))

    def edges(self, inferred=True):
        return sorted(
            f"{edge.source} -> {one.dataset.name}.{edge.column or '*'}"
            for one in self.graph(lambda graph: list(graph.definitions()))
            for edge in one.edges
            if (edge in guesses(one)) == inferred
        )

    def gaps(self):
        return self.graph(lambda graph: [gap for one in graph.definitions() for gap in one.gaps])

    def asked(self):
        """The files of each request since the last call."""
        found = [sorted(files_in(request)) for request in self.mock.requests]
        self.mock.requests.clear()
        return found
