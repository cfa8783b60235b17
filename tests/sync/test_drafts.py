import json

import pytest
from typer.testing import CliRunner

from lineage_assets.claude.client import Claude
from lineage_assets.cli.main import app
from lineage_assets.exports.site.pages import pages
from lineage_assets.model.dataset import Dataset, Field
from lineage_assets.model.names import DatasetRef
from lineage_assets.store.answers import StoredAnswers
from lineage_assets.store.database import open_store
from lineage_assets.sync.drafts import draft, wanted_drafts
from tests.claude.mock_api import fails, says
from tests.exports.site.reading import Shown, graph_of_sql
from tests.sync.estates import Company

RAW = Dataset(DatasetRef("raw"), fields=(Field("id", "INT", "Written."), Field("fee")), description="Raw.")
SQL = "create view v as select id, fee, fee * 2 as doubled from raw"
DRAFT = "Draft by Claude, not reviewed:"


def describe_all(request):
    """Also describes what it was not asked to."""
    name = json.loads(request["messages"][0]["content"])["dataset"]
    columns = [{"name": c, "description": f"<b>{name} {c}</b>"} for c in ("id", "fee", "doubled", "made_up")]
    return says({"description": f"About {name}.", "columns": columns})


@pytest.fixture
def drafted(mock_claude, tmp_path):
    mock_claude.respond = describe_all

    def run(sql=SQL, **options):
        graph = graph_of_sql(sql, datasets=(RAW,))
        with (
            open_store(tmp_path / "s.db", create=True) as store,
            Claude(mock_claude.options(**options), StoredAnswers(store)) as claude,
        ):
            found = draft(claude, wanted_drafts(graph))
        return found, pages(graph, (), found.texts)

    return run


def test_only_what_is_missing_is_drafted_and_each_draft_is_marked(drafted):
    found, site = drafted()
    assert set(map(str, found.texts)) == {"raw.fee", "v", "v.doubled"}
    page = " ".join(Shown(site["datasets/v.md"]).text.split())
    assert f"{DRAFT} About v." in page and f"{DRAFT} About v." in Shown(site["README.md"]).text
    assert (
        f"id Written. From raw.id fee {DRAFT} <b>raw fee</b> From raw.fee doubled {DRAFT} <b>v doubled"
        in page
    )


def test_only_a_change_of_meaning_is_paid_for_again(drafted, mock_claude):
    assert drafted()[1] == drafted(f"\n\n{SQL}")[1] and len(mock_claude.requests) == 2
    drafted(SQL.replace("2", "3"))
    assert len(mock_claude.requests) == 3


def test_after_a_refusal_an_outage_or_a_spent_budget_what_was_drafted_stays(drafted, mock_claude):
    mock_claude.will(says("", stop="refusal"))
    assert drafted()[0].problems == ["raw has no drafts: Claude declined to answer"]
    mock_claude.will(fails(529))
    for options in ({}, {"budget": 0}):
        found, _ = drafted(**options)
        assert set(map(str, found.texts)) == {"v", "v.doubled"} and "1 of the datasets" in found.problems[0]
    assert drafted()[0].problems == [] and len(mock_claude.requests) == 4


@pytest.mark.integration
def test_the_command_drafts_and_leaves_the_graph_alone(mock_claude, monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    mock_claude.respond = describe_all
    config = "sources: [{name: db, kind: sql, path: a.sql}]\n" + mock_claude.yaml()
    company = Company(tmp_path, tmp_path / "s.db").write({"lineage.yaml": config, "a.sql": SQL})
    company.scan()
    assert "5 drafts. Claude: 2 requests" in CliRunner().invoke(app, "docs --store s.db").stdout
    assert "About v." in (tmp_path / "lineage-docs/datasets/v.md").read_text()
    assert company.datasets()["v"].description is None
