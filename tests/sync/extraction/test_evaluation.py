"""The scoring, on scripted answers. It says nothing of how good a model's answers are."""

import json

import pytest

from lineage_assets.model.errors import LineageError
from lineage_assets.sync.extraction.evaluation import CASES, load_cases
from tests.claude.mock_api import fails
from tests.sync.extraction.reader import column, fact, table


def test_right_wrong_and_missed_claims_are_counted(site):
    case = {"file": "a.md", "text": "b.t has x and y from a.s, or a.r. Owner: the ops team."}
    labels = {"columns": ["a.s.x -> b.t.x", "a.s.y -> b.t.y"], "facts": ["b.t owner ops"]}
    site.write({"cases.yaml": json.dumps({"cases": [case | labels]})})
    site.claims["a.md"] = [
        column("a.s.x", "b.t.x", "has x"),
        column("a.s.y", "b.t.y", "not in the file"),
        table("a.r", "b.t", "or a.r"),
        fact("b.t", "owner", "the ops team", "Owner: the ops team"),
    ]
    scores = json.loads(site.run("evaluate", "cases.yaml", "--format", "json"))
    shares = [(scores[part]["precision"], scores[part]["recall"]) for part in ("tables", "columns", "facts")]
    assert shares == [(0.5, 1), (1, 0.5), (1, 1)]
    assert scores["tables"]["wrong"] == [{"file": "a.md", "claim": "a.r -> b.t"}]
    site.mock.will(fails(401))
    assert site.run("evaluate", "cases.yaml", code=3) == ""
    site.write({"cases.yaml": "cases:\n  - {file: a, text: b, columns: [a to b]}"})
    with pytest.raises(LineageError, match=r"cases.yaml:2: .*SOURCE -> TARGET"):
        site.run("evaluate", "cases.yaml")


def test_every_built_in_label_can_pass_the_checks(site):
    cases = load_cases(CASES).cases
    assert len({case.file for case in cases}) >= 30
    for case in cases:
        words = case.text.split()
        quotation = "berth_use" if case.file.endswith("html") else " ".join(words[:4])
        site.claims[case.file] = [
            *(column(*label.split(" -> "), quotation) for label in case.columns),
            *(table(*label.split(" -> "), quotation) for label in case.tables),
            *(fact(*label.split(maxsplit=2), label.split(maxsplit=2)[2]) for label in case.facts),
        ]
    assert "Price: about" in site.run("evaluate", "--dry-run")
    assert site.mock.calls == []
    assert site.run("evaluate").count("0 wrong, 0 missed") == 3
