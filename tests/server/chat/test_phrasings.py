"""Each phrasing must reach the right answer about the right thing, or the right refusal."""

import shutil
from pathlib import Path

import pytest

from lineage_assets.server.chat.parts import Download
from tests.server.chat.library import NOW, Talk, chat_in, items_in, problem_in, view_in

LINES = [
    line
    for line in (Path(__file__).parent / "phrasings.txt").read_text().splitlines()
    if not line.startswith("#")
]
_SAID = {
    "owner": ("` is owned by", "No owner is recorded for"),
    "unused": ("with no known use",),
    "gaps": ("I know of",),
    "pii": ("Nothing is tagged as PII",),
    "signoff": ("Sign-offs",),
    "find": ("I found",),
    "describe": ("description",),
}
_SHOWN = {
    "trace": {"view": "trace", "direction": "up"},
    "down": {"view": "trace", "direction": "down"},
    "changes": {"view": "history"},
    "status": {"view": "status"},
    **{change: {"view": "impact", "change": change} for change in ("drop", "rename", "type", "logic")},
}


@pytest.fixture(scope="module")
def chat(filled, tmp_path_factory):
    with chat_in(shutil.copytree(filled, tmp_path_factory.mktemp("asked") / "it"), clock=lambda: NOW) as chat:
        yield chat


@pytest.mark.parametrize("line", LINES)
def test_phrasing(chat, line):
    meant, _, said = line.partition(" | ")
    kind, *names = meant.split()
    talk = Talk(chat)
    *_, message = map(talk.say, said.split(" > "))
    view = view_in(message) or {}
    subject = "." + ".".join(filter(None, (view.get("dataset"), view.get("column"))))
    if kind in ("ambiguous", "not_found", "refused", "not_understood"):
        assert (problem_in(message), view) == (kind, {}), message.text
        return
    assert problem_in(message) is None, message.text
    if kind == "scan":
        assert sorted(item.label.partition(":")[2] for item in items_in(message, "Scanned")) == names
    elif kind == "export":
        (download,) = (part for part in message.parts if isinstance(part, Download))
        assert bool(download.view) == (" > " in said)
    elif kind == "compare":
        both = {"marts.finance_summary.net_revenue", "marts.branch_scorecard.net_revenue"}
        assert {subject[1:], view.get("with")} == both, message.text
    else:
        assert view.items() >= _SHOWN.get(kind, {}).items(), message.text
        assert any(words in message.text for words in _SAID.get(kind, ("",))), message.text
        if names or kind in _SHOWN:
            assert subject.endswith(f".{''.join(names)}"), message.text
