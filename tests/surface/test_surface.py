"""What is public is kept for good. To pin an addition: `PIN_SURFACE=1 pytest tests/surface`."""

import inspect
import os
from pathlib import Path

import pytest

from lineage_assets.analysis.tools import TOOLS
from lineage_assets.api import LineageGraph
from tests.surface import declared, observed
from tests.surface.promises import compared, promises_in, text_of

PINNED = Path(__file__).with_name("pinned")
PARTS = {
    "python": lambda folder: declared.python(),
    "commands": lambda folder: declared.cli(),
    "files": lambda folder: declared.files(),
    "environment": lambda folder: declared.environment(),
    "explorer": lambda folder: declared.explorer(),
    "mcp": lambda folder: [*declared.mcp(), *observed.mcp_answers(folder)],
    "answers": observed.json_answers,
    "rest": observed.rest,
    "dagster": observed.dagster,
}


def pinned(part):
    return promises_in((PINNED / f"{part}.txt").read_text(encoding="utf-8"))


@pytest.mark.parametrize("part", PARTS)
def test_the_surface_is_as_pinned(part, tmp_path):
    text = text_of(PARTS[part](tmp_path))
    broken, added = compared(pinned(part), promises_in(text))
    if broken:
        advice = f"Put it back. If it was never released, take it out of {part}.txt by hand."
        pytest.fail("\n  ".join(("This BREAKS A PROMISE to users:", *broken, advice)), pytrace=False)
    if os.environ.get("PIN_SURFACE"):
        (PINNED / f"{part}.txt").write_text(text, encoding="utf-8")
    elif added:
        advice = "If it is to be kept for good, run: PIN_SURFACE=1 pytest tests/surface"
        pytest.fail("\n  ".join(("This only ADDS to the surface:", *added, advice)), pytrace=False)


def test_a_break_is_told_from_an_addition():
    old = promises_in("run: --at VALUE, --rows, argument 1 (required)\n")
    new = promises_in("run: --at VALUE, --all, --to (required), argument 1 (required)\nnew: x (required)\n")
    assert compared(old, old) == ([], [])
    assert compared(old, new) == (
        ["gone or changed  run: --rows", "newly required   run: --to (required)"],
        ["new: x (required)", "run: --all"],
    )


@pytest.mark.parametrize("name", TOOLS)
def test_a_question_has_one_name_and_the_same_parameters_everywhere(name):
    """Only a paged answer needs a window, or a filter on what it lists."""
    paged = {"limit", "offset", "effect", "verdict"}
    of_route = {"workspace", "column", "a_column", "b_column"}
    tool = TOOLS[name].schema["properties"].keys() - paged - {"at"}
    subject = f"GET /api/v1/{name.replace('tag_reach', 'tags/reach')} takes"
    route = {item.split()[0] for one, item in pinned("rest") if one == subject and item != "a request"}
    assert route - paged - of_route == tool | {"at"}
    assert inspect.signature(getattr(LineageGraph, name)).parameters.keys() - {"self"} == tool
