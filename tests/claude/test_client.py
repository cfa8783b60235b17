"""The real SDK against a mock of the Messages API."""

import json
import socket

import pytest
from pydantic import BaseModel

from lineage_assets.claude.client import Called, Claude, Said
from lineage_assets.claude.cost import Meter, Tokens
from lineage_assets.claude.errors import ClaudeError, Reason
from lineage_assets.claude.options import ClaudeOptions
from lineage_assets.claude.request import Lookups, Prompt
from lineage_assets.model.errors import LineageError
from lineage_assets.store.answers import StoredAnswers
from lineage_assets.store.database import open_store
from tests.claude.mock_api import KEY, Reply, calls, fails, says

PROMPT = Prompt("Name a colour.", "Which?", max_tokens=1000)


class Colour(BaseModel):
    name: str


class Echo:
    name, description, schema = "echo", "Repeats.", {"type": "object"}

    def call(self, graphs, arguments):
        if not arguments:
            raise LineageError("say something")
        return {"heard": arguments["text"], "code": "connect(password='hunter2')"}


LOOKUPS = Lookups(None, {"echo": Echo()}, turns=2)


def test_an_answer_is_shaped_and_priced(mock_claude):
    usage = {"input_tokens": 1000, "output_tokens": 200}
    usage |= {"cache_creation_input_tokens": 4000, "cache_read_input_tokens": 10_000}
    mock_claude.will(says({"name": "teal"}, usage=usage))
    claude = Claude(mock_claude.options())
    assert claude.ask(PROMPT, Colour) == Colour(name="teal")
    [request] = mock_claude.requests
    assert request["model"] == "claude-opus-4-7"
    assert request["system"][0]["cache_control"] == {"type": "ephemeral"}
    assert request["output_config"]["format"]["schema"] == {
        "type": "object",
        "properties": {"name": {"type": "string"}},
        "required": ["name"],
        "additionalProperties": False,
    }
    assert claude.meter.dollars == pytest.approx(0.005 + 0.005 + 0.025 + 0.005)


def test_answers_are_cached_by_content_model_and_prompt(mock_claude, tmp_path):
    mock_claude.respond = lambda request: says({"name": "teal"})
    with open_store(tmp_path / "s.db", create=True) as store:
        for prompt, model, requests in [
            (PROMPT, "a", 1),
            (PROMPT, "a", 1),
            (PROMPT, "b", 2),
            (Prompt("Name a hue.", "Which?", 1000), "a", 3),
            (Prompt("Name a colour.", "Which now?", 1000), "a", 4),
        ]:
            with Claude(mock_claude.options(model=model), StoredAnswers(store)) as claude:
                assert claude.ask(prompt, Colour).name == "teal"
            assert len(mock_claude.requests) == requests


@pytest.mark.parametrize(
    ("reply", "reason", "billed"),
    [
        (says("No.", stop="refusal"), Reason.REFUSED, 1200),
        (says('{"name": "te', stop="max_tokens"), Reason.CUT_OFF, 1200),
        (says("teal"), Reason.INVALID, 1200),
        (says({"colour": 1}), Reason.INVALID, 1200),
        (says({"name": "teal"}, stop="schema_enforcement_failed"), Reason.INVALID, 1200),
        (calls("bash", command="ls"), Reason.INVALID, 1200),
        (says({"name": "teal"}, breaks="error"), Reason.OUTAGE, 1001),
        (says({"name": "teal"}, breaks="silence"), Reason.OUTAGE, 1001),
        (fails(429), Reason.RATE_LIMITED, 0),
        (fails(529), Reason.OUTAGE, 0),
        (fails(400), Reason.REJECTED, 0),
        (fails(401, f"bad key {KEY}"), Reason.ACCESS, 0),
    ],
)
def test_each_failure_has_its_reason_and_its_cost(mock_claude, reply, reason, billed):
    mock_claude.will(reply)
    claude = Claude(mock_claude.options())
    with pytest.raises(ClaudeError) as raised:
        claude.ask(PROMPT, Colour)
    assert (raised.value.reason, claude.meter.tokens.total) == (reason, billed)
    assert KEY not in str(raised.value)


def test_a_rate_limit_is_retried(mock_claude):
    mock_claude.will(fails(429), says({"name": "teal"}))
    assert Claude(mock_claude.options(retries=1)).ask(PROMPT, Colour).name == "teal"


def test_a_server_that_is_down_is_an_outage(mock_claude):
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        options = mock_claude.options(base_url=f"http://127.0.0.1:{held.getsockname()[1]}")
        with pytest.raises(ClaudeError, match="could not be reached"):
            Claude(options).ask(PROMPT, Colour)


def test_nothing_is_sent_while_it_is_off_or_past_the_budget(mock_claude):
    with pytest.raises(LineageError, match="Claude is off"):
        Claude(mock_claude.options(enabled=False)).ask(PROMPT, Colour)
    for limit in ({"budget": 0.025}, {"token_budget": 1000}):
        with pytest.raises(ClaudeError, match="the budget of"):
            Claude(mock_claude.options(**limit)).ask(PROMPT, Colour)
    assert mock_claude.calls == []


def test_an_unknown_price_is_never_guessed():
    for options in (ClaudeOptions(model="claude-opus-4-70"), ClaudeOptions(provider="bedrock")):
        meter = Meter(options)
        meter.add(Tokens(10, 10))
        assert meter.dollars is None
        assert "price unknown" in str(meter)
    with pytest.raises(LineageError, match="price of other is unknown"):
        Meter(ClaudeOptions(model="other", budget=1))
    prices = {"input": 2, "output": 10, "cache_write": 0, "cache_read": 0}
    assert Meter(ClaudeOptions(model="other", prices=prices)).price(Tokens(10**6, 10**6), batched=True) == 6


def test_a_stream_runs_only_the_tools_offered_and_redacts_their_answers(mock_claude):
    asked = (("echo", {"text": "hi"}), ("bash", {"command": "ls"}), ("echo", {}))
    mock_claude.will(Reply(calls=asked), calls("echo", text="again"), says("Teal"))
    steps = list(Claude(mock_claude.options()).stream(PROMPT, LOOKUPS))
    errors = [step.error for step in steps if isinstance(step, Called)]
    assert errors == ["", "the only tools are echo", "say something", ""]
    assert steps[-2:] == [Said("Te"), Said("al")]
    _, second, last = mock_claude.requests
    results = second["messages"][-1]["content"]
    assert [result["is_error"] for result in results] == [False, True, True]
    assert json.loads(results[0]["content"]) == {"heard": "hi", "code": "connect(password='***')"}
    assert last["tool_choice"] == {"type": "none"}


def test_bedrock_requests_are_signed_and_carry_the_schema_in_the_prompt(mock_claude, monkeypatch, tmp_path):
    for name in ("AWS_BEARER_TOKEN_BEDROCK", "AWS_PROFILE", "AWS_SESSION_TOKEN"):
        monkeypatch.delenv(name, raising=False)
    for name in ("AWS_CONFIG_FILE", "AWS_SHARED_CREDENTIALS_FILE"):
        monkeypatch.setenv(name, str(tmp_path / "none"))
    monkeypatch.setenv("AWS_EC2_METADATA_DISABLED", "true")
    monkeypatch.setenv("AWS_ACCESS_KEY_ID", "dummy")
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", "dummy")
    mock_claude.will(says('```json\n{"name": "teal"}\n```'))
    where = {"provider": "bedrock", "region": "eu-west-1", "base_url": f"{mock_claude.url}/anthropic"}
    assert Claude(mock_claude.options(api_key=None, **where)).ask(PROMPT, Colour).name == "teal"
    [(_, path, headers)], [request] = mock_claude.calls, mock_claude.requests
    assert (path, request["model"]) == ("/anthropic/v1/messages", "anthropic.claude-opus-4-7")
    assert headers["authorization"].startswith("AWS4-HMAC-SHA256 Credential=dummy/")
    assert "x-api-key" not in headers
    assert '"required": ["name"]' in request["system"][0]["text"]
