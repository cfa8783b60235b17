"""The requests that enriching sends, on objects shaped like Superset's answers."""

import json
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from lineage_assets.connectors.superset.enrich.edits import Wanted, chart_edit, dataset_edit
from lineage_assets.connectors.superset.enrich.quoting import code, flat, prose
from lineage_assets.connectors.superset.marks import CLOSING, OPENING, our_part, with_ours, without_ours

PIECES = [
    "a",
    " ",
    "\n",
    "\n\n",
    "\r\n",
    "[",
    "]",
    "`",
    "``",
    "<b>",
    "*",
    "_",
    "# ",
    "](x)",
    "&lt;",
    "\\",
    "1. ",
]
TEXTS = st.lists(st.sampled_from(PIECES), max_size=8).map("".join)
OURS = st.lists(st.sampled_from([*PIECES, OPENING, CLOSING]), max_size=6).map("".join)
WANTED = Wanted("About.", "Stale.", {"a": "Of a."}.get, {"m": "Of m."}.get, {7: "finance@example.com"})


def dataset(**more):
    columns = [{"id": 1, "column_name": "a", "description": None}, {"id": 2, "column_name": "b", "type": "X"}]
    metrics = [{"id": 3, "metric_name": "m", "expression": "SUM(a)", "description": "Theirs."}]
    parts = {"columns": columns, "metrics": metrics, "owners": [{"id": 1}], "always_filter_main_dttm": True}
    return {"description": None, "extra": None, **parts, **more}


def applied(current, wanted):
    body = dataset_edit(current, wanted).body
    after = {**current, **body}
    for key in body.keys() & {"columns", "metrics"}:
        after[key] = [{**old, **new} for old, new in zip(current[key], body[key], strict=True)]
    if "owners" in body:
        after["owners"] = [{"id": user} for user in body["owners"]]
    return after


@given(st.none() | TEXTS, OURS, OURS)
def test_taking_our_part_out_gives_back_the_exact_text(theirs, first, second):
    once = with_ours(theirs, first)
    assert with_ours(once, first) == once
    assert with_ours(once, second) == with_ours(theirs, second)
    assert without_ours(once) == theirs


def test_text_around_our_part_and_copies_of_it():
    part = with_ours(None, "old")
    text = with_ours(f"Before.\n\n{part}\n\nAfter.\n\n{part}", "new")
    assert (our_part(text), text.count(OPENING)) == ("new", 1)
    assert without_ours(text) == "Before.\n\nAfter."
    assert without_ours(f"Before.\n\n{part}After.") == "Before.\n\nAfter."


@pytest.mark.parametrize(
    "text", [f"{OPENING} mine", f"mine {CLOSING}", f"{OPENING} mine {OPENING} x {CLOSING}"]
)
def test_damaged_marks_are_reported_and_nothing_is_written(text):
    for warning in ("Stale.", None):
        edit = chart_edit({"description": text}, warning)
        assert (edit.body, len(edit.problems)) == ({}, 1)


def test_other_line_ends_are_no_reason_to_write():
    assert chart_edit({"description": with_ours("x", "a\n\nb").replace("\n", "\r\n")}, "a\n\nb").body == {}


def test_a_request_names_every_column_and_keeps_the_setting_that_superset_would_reset():
    body = dataset_edit(dataset(), WANTED).body
    assert body["columns"] == [
        {"id": 1, "column_name": "a", "description": "[from lineage]\n\nOf a.\n\n[end of lineage]"},
        {"id": 2, "column_name": "b"},
    ]
    assert (body["always_filter_main_dttm"], body["owners"]) == (True, [1, 7])
    assert dataset_edit(dataset(), Wanted("About.")).body.keys() == {"description", "always_filter_main_dttm"}
    assert dataset_edit(dataset(catalog="archive"), WANTED).body["catalog"] == "archive"


@pytest.mark.parametrize(
    "extra",
    [
        None,
        "",
        "{}",
        '{ "é":1 }',
        '{"warning_markdown": null}',
        '{"warning_markdown": ""}',
        '{"warning_markdown": "Theirs.", "certification": {}}',
    ],
)
def test_a_second_run_writes_nothing_and_undoing_restores_all(extra):
    before = dataset(extra=extra)
    after = applied(before, WANTED)
    assert "Stale." in json.loads(after["extra"])["warning_markdown"]
    assert dataset_edit(after, WANTED).body == {}
    assert applied(after, Wanted()) == before
    assert applied(applied(after, Wanted(owners=WANTED.owners)), Wanted()) == before


def test_what_people_add_to_extra_meanwhile_outlasts_undoing():
    after = applied(dataset(), WANTED)
    after["extra"] = json.dumps({**json.loads(after["extra"]), "theirs": 1})
    assert json.loads(applied(after, Wanted())["extra"]) == {"theirs": 1}


@pytest.mark.parametrize("extra", ["{", "[]", '{"warning_markdown": 1}', '{"lineage_assets": {"owners": 1}}'])
def test_an_extra_that_is_not_understood_is_left_alone(extra):
    edit = dataset_edit(dataset(extra=extra), WANTED)
    assert (edit.body.keys() & {"extra", "owners"}, len(edit.problems)) == (set(), 1)


def test_an_owner_is_ours_to_remove_only_if_we_added_them():
    theirs = dataset(owners=[{"id": 7}])
    assert applied(applied(theirs, WANTED), Wanted()) == theirs
    removed_by_hand = {**applied(dataset(), WANTED), "owners": [{"id": 1}]}
    assert dataset_edit(removed_by_hand, WANTED).body == {}
    assert applied(removed_by_hand, Wanted()) == dataset()


@given(TEXTS.filter(str.strip), st.sampled_from([code, prose]))
def test_users_text_stays_text_in_markdown(text, quote):
    opening, inline, _ = MarkdownIt().parse(quote(text))
    assert opening.type == "paragraph_open"
    assert [(token.type in ("text", "code_inline"), token.content) for token in inline.children] == [
        (True, flat(text))
    ]
    assert not re.search(r"[\r\n]", quote(text))
