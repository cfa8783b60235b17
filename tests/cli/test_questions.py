import csv
import io
import json

import pytest
from typer.testing import CliRunner

from lineage_assets.cli.main import app
from tests.analysis.stores import fill_store

QUESTIONS = {
    "trace mart.revenue --rows": ["coalesce(amount, 0)", "stg.sql", "raw.orders", "status = 'paid'"],
    "trace mart": ["stg", "raw.orders"],
    "impact raw.orders.amount": ["fail", "mart", "revenue", "team:sales"],
    "impact raw.orders.status --change logic": ["change", "mart"],
    "impact --unused raw.orders": ["fee"],
    "history mart.revenue": ["2025-03-01", "commit-3", "run-3", "coalesce(amount, 0)"],
    "diff mart": ["filter added", "status = 'paid'"],
    "compare mart.revenue ledger.revenue": ["filter", "status = 'paid'"],
    "status": ["broken", "disk full", "stale", "team:sales"],
}


@pytest.fixture(scope="module")
def store(tmp_path_factory):
    return fill_store(tmp_path_factory.mktemp("store") / "lineage.db")


@pytest.mark.parametrize("form", ["text", "json", "csv", "markdown"])
@pytest.mark.parametrize("question", QUESTIONS)
def test_each_answer_in_each_format(store, question, form):
    args = [*question.split(), "--store", str(store), "--format", form, "--at", "2025-06-01"]
    done = CliRunner().invoke(app, args, catch_exceptions=False)
    assert done.exit_code == 0
    assert [words for words in QUESTIONS[question] if words not in done.stdout.lower()] == []
    if form == "json":
        assert json.loads(done.stdout)["format_version"] == 1
    if form == "csv":
        assert len({len(row) for row in csv.reader(io.StringIO(done.stdout))}) == 1


def test_a_mistyped_name_gets_a_suggestion(store, lineage):
    done = lineage("trace", "mart.revenu", "--store", store)
    assert (done.returncode, done.stdout) == (2, "")
    assert "Did you mean:\n  mart.revenue" in done.stderr


def test_asking_imports_neither_dagster_nor_the_sql_parser(store, lineage):
    done = lineage("trace", "mart.revenue", "--store", store, env={"PYTHONPROFILEIMPORTTIME": "1"})
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "sqlalchemy" in imported
    assert not imported & {"dagster", "sqlglot"}
