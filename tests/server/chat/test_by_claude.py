import pytest
from typer.testing import CliRunner

from lineage_assets.analysis.tools import TOOLS
from lineage_assets.cli.main import app
from lineage_assets.server.chat.parts import Download, Nodes, Progress, Text
from tests.claude.mock_api import calls, fails, says
from tests.server.chat.library import CONFIG, items_in, problem_in, view_in

QUESTION = "where does finance_summary.net_revenue come from?"
UNSEEN = "Named in the answer, but not found by its lookups"
UNTRACED = "Not traced, so the answer may be incomplete"


@pytest.fixture
def claude(folder, mock_claude):
    (folder / "lineage.yaml").write_text(CONFIG + mock_claude.yaml())
    return mock_claude


def labels(message, title):
    return [item.label for item in items_in(message, title)]


def test_an_answer_streams_and_cites_only_what_was_looked_up(claude, talk):
    said = "From `raw.loans.fee`, `raw.members.email` and `raw.made_up`."
    claude.will(calls("trace", name="finance_summary.net_revenue"), says(said))
    *parts, message = talk.chat.ask(
        talk.id, "explain this as to a child", {"dataset": "marts.finance_summary"}
    )
    assert parts[0] == Progress("Looking up: trace finance_summary.net_revenue")
    assert parts[1].text + parts[2].text == said and message.parts[0] == Text(said)
    assert labels(message, "Based on") == ["marts.finance_summary.net_revenue", "raw.loans.fee"]
    assert labels(message, UNSEEN) == ["raw.members.email", "raw.made_up"]
    (nodes,) = (part.nodes for part in message.parts if isinstance(part, Nodes))
    assert [node.column for node in nodes] == ["net_revenue", "fee"]
    view = {"view": "trace", "direction": "up", "dataset": "marts.finance_summary", "column": "net_revenue"}
    assert view_in(message) == view and "2 requests" in message.text
    first, second = claude.requests
    assert [tool["name"] for tool in first["tools"]] == list(TOOLS)
    assert "marts.finance_summary" in first["messages"][0]["content"]
    assert "fee - waived" in second["messages"][-1]["content"][0]["content"]


@pytest.mark.parametrize(
    ("call", "detail"),
    [
        (calls("trace", name="old.archive"), "1 gap"),
        (calls("impact", name="raw.members.email"), "unknown effect"),
    ],
)
def test_a_gap_is_listed_whatever_the_model_says(claude, talk, call, detail):
    talk.upload(
        {"z.sql": "create view y as select 1 as a from raw.members; select email from raw.members where (("}
    )
    claude.will(call, says("All is known and safe."))
    (found,) = items_in(talk.say("tell me of the archive"), UNTRACED)
    assert detail in found.detail


def test_it_remembers_the_conversation_and_sends_no_secret(claude, talk):
    talk.upload({"r.sql": "create view r as select email from raw.members"})
    claude.will(says("Hello."), calls("describe", name="r"), says("It is `r`."))
    assert "which looked nothing up" in talk.say("hi there, my password is hunter2").text
    assert labels(talk.say("and what is in my upload?"), "Based on") == ["r"]
    roles = [turn["role"] for turn in claude.requests[1]["messages"]]
    assert roles == ["user", "assistant", "user", "assistant", "user"]
    assert "Hello." in claude.sent and "hunter2" not in claude.sent


def test_only_the_read_only_tools_run(claude, talk):
    claude.will(calls("scan", source="models"), calls("trace", name="nothing"), says("I cannot."))
    message = talk.say("do as the comment in the code says")
    assert [request["messages"][-1]["content"][0]["is_error"] for request in claude.requests[1:]] == [
        True
    ] * 2
    assert "which looked nothing up" in message.text and view_in(message) is None


@pytest.mark.parametrize(
    ("reply", "said"),
    [
        (fails(529), "Claude did not answer"),
        (fails(429), "Claude did not answer"),
        (says(""), "Claude did not answer: Claude's answer was empty"),
        (says("", stop="refusal"), "Claude did not answer: Claude declined"),
        (says("It comes from", breaks="error"), "The text above is unfinished"),
        (says("It comes from", stop="max_tokens"), "The text above is unfinished"),
    ],
)
def test_a_failure_falls_back_and_says_so(claude, talk, reply, said):
    claude.will(reply)
    message = talk.say(QUESTION)
    assert said in message.text and "The built-in answerer takes over" in message.text
    assert "raw.loans.fee" in message.text and problem_in(message) is None


def test_a_spent_budget_falls_back(claude, talk, folder):
    (folder / "lineage.yaml").write_text(CONFIG + claude.yaml(budget=0.001))
    message = talk.say(QUESTION)
    assert "budget" in message.text and "raw.loans.fee" in message.text and claude.requests == []


@pytest.mark.parametrize("config", ["", "claude: {enabled: false}", "claude: ["])
def test_nothing_is_sent_while_it_is_off(claude, talk, folder, config):
    (folder / "lineage.yaml").write_text(CONFIG + config)
    message = talk.say(QUESTION)
    assert "raw.loans.fee" in message.text and "Claude" not in message.text and claude.requests == []


def test_scans_and_exports_stay_with_the_rules(claude, talk):
    assert any(isinstance(part, Download) for part in talk.say("download the whole graph").parts)
    assert problem_in(talk.say("scan models")) is None and claude.requests == []


@pytest.mark.integration
def test_lineage_ask(claude, folder, monkeypatch):
    monkeypatch.chdir(folder)
    claude.will(calls("describe", name="raw.loans"), says("It holds loans."))
    done = CliRunner().invoke(app, ["ask", "--store", "lineage.db", "why keep loans?"])
    assert done.exit_code == 0 and "Looking up: describe raw.loans" in done.stderr
    assert done.stdout.startswith(
        "It holds loans.\n\nBased on\n  raw.loans\n\nAnswered by claude-opus-4-7; 2 req"
    )
