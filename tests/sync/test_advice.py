import json

import pytest
from typer.testing import CliRunner

from lineage_assets.analysis.review.item import Advice
from lineage_assets.claude.client import Claude
from lineage_assets.cli.main import app
from lineage_assets.store.database import open_store
from lineage_assets.sync.advice import advise
from tests.claude.mock_api import calls, fails, says
from tests.sync.estates import Company

SOURCES = "sources: [{name: db, kind: sql, path: db}, {name: etl, kind: sql, path: etl}]\n"
FILES = {
    "lineage.yaml": SOURCES,
    "db/a.sql": "create table mart.fct_orders (amount int); create table mart.dim_customers (id int)",
    "etl/a.sql": "create view a as select amount from mart.fact_orders",
    "etl/b.sql": "create view b as select id from mart.dim_customer",
}
UNSURE = says({"answer": "unsure", "choice": "x", "reason": "Too little."})
ACCEPT = says({"answer": "accept", "choice": "mart.fct_orders", "reason": "Both\nhave amount."})


@pytest.fixture
def company(tmp_path):
    found = Company(tmp_path / "repo", tmp_path / "store.db").write(FILES)
    found.scan()
    return found


def advised(company, mock, **options):
    with open_store(company.location) as store, Claude(mock.options(**options)) as claude:
        return advise(claude, store, company.items())


def test_it_looks_up_suggests_and_decides_nothing(company, mock_claude):
    edges = company.edges()
    mock_claude.will(UNSURE, calls("accept", id="x"), calls("describe", name="mart.fct_orders"), ACCEPT)
    assert advised(company, mock_claude).problems == []
    refused, looked_up = (request["messages"][-1]["content"][0] for request in mock_claude.requests[2:])
    assert refused["is_error"] and "amount" in looked_up["content"]
    assert [item.advice for item in company.items()] == [
        Advice("unsure", "Too little.", "claude-opus-4-7"),
        Advice("accept", "Both have amount.", "claude-opus-4-7", "mart.fct_orders"),
    ]
    assert company.edges() == edges and not (company.folder / "lineage-decisions.yaml").exists()
    assert len(advised(company, mock_claude).items) == 2 and len(mock_claude.requests) == 4
    company.write({"etl/a.sql": "create view a as select amount, tax from mart.fact_orders"}).scan()
    assert [bool(item.advice) for item in company.items("near_match")] == [True, False]


@pytest.mark.parametrize(
    ("reply", "problem"),
    [
        (says({"answer": "accept", "choice": "made.up", "reason": "x"}), "not among the choices"),
        (says({"answer": "reject", "choice": None, "reason": " "}), "no reason"),
        (says("{"), "not valid JSON"),
        (says("", stop="refusal"), "declined"),
    ],
)
def test_a_bad_answer_is_dropped_and_the_rest_go_on(company, mock_claude, reply, problem):
    mock_claude.will(reply, ACCEPT)
    (found,) = advised(company, mock_claude).problems
    assert problem in found and [bool(item.advice) for item in company.items()] == [False, True]


def test_a_stopped_run_resumes(company, mock_claude):
    assert "Stopped, with 2 still to do" in advised(company, mock_claude, budget=0).problems[0]
    mock_claude.will(UNSURE, fails(529), ACCEPT)
    assert "Stopped, with 1 still to do" in advised(company, mock_claude).problems[0]
    assert len(advised(company, mock_claude).items) == 2 and len(mock_claude.requests) == 3


@pytest.mark.integration
def test_the_commands(company, mock_claude, monkeypatch):
    monkeypatch.chdir(company.folder)

    def review(*args):
        return CliRunner().invoke(app, ["review", *args, "--store", company.location])

    assert "Claude is off" in str(review("suggest").exception)
    company.write({"lineage.yaml": SOURCES + mock_claude.yaml()})
    mock_claude.will(says("{"), ACCEPT)
    done = review("suggest", "--format", "json")
    (item,) = json.loads(done.stdout)["items"]
    assert (done.exit_code, item["claude"]["choice"]) == (3, "mart.fct_orders")
    assert "    Claude suggests accept --choice mart.fct_orders: Both have amount.\n" in review().stdout
