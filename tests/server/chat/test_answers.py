import json
from dataclasses import replace
from datetime import UTC, datetime

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from lineage_assets.model.errors import LineageError
from lineage_assets.server.chat.parts import Choices, Nodes, Progress, Text
from lineage_assets.server.chat.rules.dates import find_period
from tests.server.chat.library import NOW, Talk, chat_in, items_in, manifest, problem_in, view_in
from tests.server.serving import READER, TOKENS, WRITER, bearer, client_of

_WORDS = (
    "where does come from net revenue `net_fee` raw.loans and vs this why match if rename to drop export"
    " since"
    " March 31 last week 99/99/9999 0000-01-01 9999 years ago between"
    " ` \" ' :: § , who what about 2 column İ"
)


def test_an_impact_lists_what_fails_and_cites_it(talk):
    message = talk.say("what breaks if we rename phone number to tel?")
    assert [item.label for item in items_in(message, "Will fail")] == [
        "staging.stg_members",
        "marts.reminder_list",
    ]
    assert "which feeds the rest" in message.text
    assert view_in(message)["to"] == "tel"
    cited = {str(node.ref) for part in message.parts if isinstance(part, Nodes) for node in part.nodes}
    assert {"raw.members.phone_number", "marts.reminder_list.mobile"} <= cited


def test_an_answer_says_what_is_not_known(talk):
    message = talk.say("where does old.archive come from")
    assert "not known" in message.text
    assert "vendor.feed" in items_in(message, "Not known")[0].detail
    assert "No owner is recorded" in talk.say("who owns it").text
    assert "freshness is not known" in talk.say("is it up to date").text


def test_each_choice_keeps_the_rest_of_the_request(talk):
    asked = talk.say("where did net revenue come from in February?")
    (choices,) = (part.choices for part in asked.parts if isinstance(part, Choices))
    assert len(choices) == 2
    for choice in choices:
        assert talk.say(choice.send).text.endswith(f"`{choice.label}` comes from `raw.loans.fee`.")


def test_the_view_outranks_the_conversation(talk):
    talk.say("trace mobile")
    assert (
        "`staging.stg_loans` is owned by team:data"
        in talk.say("who owns this", {"dataset": "stg_loans"}).text
    )


def test_changes_are_those_of_the_period(talk):
    changed = items_in(talk.say("what changed last week"), "Changes")
    assert [(item.label, "waived" in item.code) for item in changed] == [("staging.stg_loans.net_fee", True)]
    assert "nothing changed" in talk.say("what changed in February").text


@pytest.mark.parametrize(
    ("said", "start", "last_day"),
    [
        ("last week", (2026, 3, 13, 12), None),
        ("this week", (2026, 3, 16), None),
        ("in the past two fortnights", (2026, 2, 20, 12), None),
        ("yesterday", (2026, 3, 19), 19),
        ("since yesterday", (2026, 3, 19), None),
        ("on Tuesday", (2026, 3, 17), 17),
        ("last Friday", (2026, 3, 13), 13),
        ("in December", (2025, 12, 1), 31),
        ("on the 3rd of April", (2025, 4, 3), 3),
        ("between 2026-03-01 and March 5", (2026, 3, 1), 5),
        ("since 25/02/2026", (2026, 2, 25), None),
    ],
)
def test_dates(said, start, last_day):
    _, period = find_period(f"what changed {said}?", NOW)
    assert (period.start, period.end and period.end.day) == (datetime(*start, tzinfo=UTC), last_day)


def test_a_date_that_could_be_two_is_refused_and_a_name_is_no_date():
    with pytest.raises(LineageError, match="could be the month"):
        find_period("since 01/02/2026", NOW)
    assert find_period("may I drop sales.today or `last week` now", NOW)[1] is None


def test_no_mix_of_words_is_a_fault(talk):
    @settings(max_examples=50)
    @given(st.lists(st.sampled_from(_WORDS.split()), min_size=1, max_size=10))
    def check(words):
        message = talk.say(" ".join(words))
        assert message.text
        assert "went wrong" not in message.text

    check()


def test_another_answerer_streams_and_is_saved(talk):
    parts = [Progress("Thinking"), Text("One "), Text("answer.")]
    other = Talk(replace(talk.chat, answerer=lambda turn: iter(parts)))
    assert list(other.chat.ask(other.id, "anything", {}))[:-1] == parts
    assert [m.parts for m in talk.chat.open(other.id).messages] == [
        (Text("anything"),),
        (Text("One answer."),),
    ]


def test_a_scan_needs_write_rights(talk, folder):
    (folder / "legacy/new.sql").write_text("create table old.shelf (isbn text)")
    assert problem_in(Talk(replace(talk.chat, may_write=False)).say("scan the legacy jobs")) == "refused"
    assert problem_in(talk.say("trace old.shelf")) == "not_found"
    talk.say("scan the legacy jobs")
    assert view_in(talk.say("trace old.shelf"))["dataset"] == "old.shelf"


def test_the_routes(folder):
    sql = ("files", ("o.sql", "create view marts.outreach as select email from raw.members"))
    with client_of(folder / "lineage.db", **TOKENS) as client:
        private = client.post("/conversations", headers=bearer(WRITER)).json()["id"]
        client.headers.update(bearer(READER))
        assert client.get(f"/conversations/{private}").status_code == 404
        own = client.post("/conversations").json()["id"]
        upload = client.post(f"/conversations/{own}/uploads", files=[sql]).json()["upload"]["id"]
        assert client.get("/trace", params={"name": "outreach", "workspace": own}).status_code == 200
        assert client.get("/trace", params={"name": "outreach"}).status_code == 404
        keep = f"/conversations/{own}/uploads/{upload}/keep"
        assert client.post(keep).status_code == 403
        body = {"text": "export this as JSON", "view": {"view": "impact", "dataset": "raw.members.email"}}
        lines = client.post(
            f"/conversations/{own}/messages", json=body, headers={"Accept": "application/x-ndjson"}
        )
        download, _, done = map(json.loads, lines.text.splitlines())
        assert client.get(f"/conversations/{own}").json()["messages"][-1] == done["message"]
        file = client.get(f"/conversations/{own}/download", params=download["view"]).json()
        assert {one["dataset"] for one in file["affected"]} == {"staging.stg_members", "marts.outreach"}
        assert client.post(keep, headers=bearer(WRITER)).json()["state"] == "kept"
        assert client.delete(f"/conversations/{own}/uploads/{upload}").status_code == 403
        assert client.delete(f"/conversations/{own}").status_code == 204
        assert client.get("/conversations").json()["page"]["totals"] == {"conversations": 0}


@pytest.mark.integration
def test_the_command_needs_no_server_extra(lineage, folder):
    for module in ("fastapi", "starlette", "uvicorn", "mcp"):
        (folder / f"{module}.py").write_text("raise ImportError")
    asked = lineage(
        "ask", "where does net revenue come from", cwd=folder, env={"LINEAGE_STORE": "lineage.db"}
    )
    assert (asked.returncode, "2. marts.finance_summary.net_revenue" in asked.stdout) == (2, True)
    more = lineage("ask", "-c", "--store", "lineage.db", stdin="2\nexport this as JSON\n", cwd=folder)
    document = json.loads(more.stdout[more.stdout.index("{") :])
    assert (more.returncode, [one["column"] for one in document["origins"]]) == (0, ["fee", "waived"])


@pytest.mark.integration
def test_sources_are_told_by_their_kind_and_database(tmp_path):
    import duckdb

    for name in ("analytics", "billing"):
        with duckdb.connect(tmp_path / f"{name}.duckdb") as database:
            database.execute("create table visits (page text)")
    (tmp_path / "manifest.json").write_text(manifest())
    (tmp_path / "lineage.yaml").write_text(
        """sources:
        - {name: one, kind: warehouse, url: "duckdb:///analytics.duckdb"}
        - {name: two, kind: warehouse, url: "duckdb:///billing.duckdb"}
        - {name: three, kind: dbt, path: manifest.json}"""
    )
    with chat_in(tmp_path) as chat:
        talk = Talk(chat)
        assert problem_in(talk.say("scan the database")) == "ambiguous"
        scanned = items_in(talk.say("scan our analytics database and the dbt manifest"), "Scanned")
        assert [item.label for item in scanned] == ["warehouse:one", "dbt:three"]


@pytest.mark.parametrize(
    ("said", "start", "end"),
    [
        ("up to 3 March", "1970-01-01 00:00", "2026-03-03 23:59"),
        ("until yesterday", "1970-01-01 00:00", "2026-03-19 23:59"),
        ("more than a week ago", "1970-01-01 00:00", "2026-03-13 12:00"),
        ("from Monday through Wednesday", "2026-03-16 00:00", "2026-03-18 23:59"),
        ("between 2026-03-02 10:00 and 2026-03-02 12:00", "2026-03-02 10:00", "2026-03-02 12:00"),
        ("from 1 March to last week", "2026-03-01 00:00", "2026-03-13 12:00"),
        ("since 3 March until 5 March", "2026-03-03 00:00", "2026-03-05 23:59"),
    ],
)
def test_a_span_keeps_its_end(said, start, end):
    _, period = find_period(f"what changed {said}", NOW)
    assert [f"{time:%Y-%m-%d %H:%M}" for time in period[:2]] == [start, end]


@pytest.mark.parametrize(
    "said",
    ["between 1 and 5 March", "yesterday and today", "the day before yesterday", "in January or February"],
)
def test_a_time_that_is_read_only_in_part_is_refused(said):
    with pytest.raises(LineageError, match="I can read only"):
        find_period(f"what changed {said}", NOW)


def test_changes_upstream_of_a_dataset_are_those_of_what_feeds_it(talk):
    message = talk.say("what changed upstream of finance_summary last week")
    assert "staging.stg_loans.net_fee" in [one.label for one in items_in(message, "Changes, newest first")]
