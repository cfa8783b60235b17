"""Every code block of the manual is run, in its page's order, unless scenes.py says why it cannot be."""

import json
from pathlib import Path

import pytest
import yaml

from tests.docs import files, programs, scenes, spelling
from tests.docs.pages import PAGES, blocks
from tests.docs.shell import Shell, commands, shows

RUN = [page for page in PAGES if blocks(page) and page not in scenes.NOT_RUN_PAGES]


@pytest.mark.parametrize(
    "page", [pytest.param(page, marks=[pytest.mark.integration] * (page in scenes.SLOW)) for page in RUN]
)
def test_the_examples_run(page, tmp_path, monkeypatch, request):
    (tmp_path / "bikes").mkdir()
    with Shell(tmp_path / "bikes", monkeypatch, request.getfixturevalue) as shell:
        if scene := scenes.QUICK.get(page) or scenes.SLOW.get(page):
            scene(shell)
        for block in blocks(page):
            if not block.among(scenes.NOT_RUN_BLOCKS):
                RUNNERS[block.language](block, shell)


@pytest.mark.parametrize("page", PAGES)
def test_each_block_is_spelled_right_and_can_be_run_or_has_a_reason(page):
    for block in blocks(page):
        is_excused = page in scenes.NOT_RUN_PAGES or block.among(scenes.NOT_RUN_BLOCKS)
        assert block.language in RUNNERS or (block.language and is_excused), (
            f"{block} needs a language to run in"
        )
        assert list(_faults(block)) == [], block


def test_no_reason_outlives_its_example():
    every = [block for page in PAGES for block in blocks(page)]
    for page, words in (*scenes.NOT_RUN_BLOCKS, *programs.TRACED):
        assert sum(block.page == page and words in block.text for block in every) == 1, (page, words)
    typed = [line for block in every if block.language in ("sh", "console") for line, _ in commands(block)]
    assert [start for start in scenes.NOT_RUN if not any(line.startswith(start) for line in typed)] == []
    assert {*scenes.QUICK, *scenes.SLOW, *scenes.NOT_RUN_PAGES} <= set(PAGES)


@pytest.mark.parametrize(
    ("shown", "is_shown"),
    [
        ("a 1\n...\nd", True),
        ("a ...\nb\nc\nd\n...", True),
        ("a 2\n...", False),
        ("a 1\nc\nd", False),
        ("a 1\nb", False),
        ("a ...\nd", False),
    ],
)
def test_shown_output_must_be_the_real_one(shown, is_shown):
    assert shows(shown, "a   1\nb\nc\nd\n") is is_shown


@pytest.mark.parametrize(
    "command",
    [
        "lineage trase x",
        "cd x && /opt/bin/lineage trace x --row",
        "lineage store purge",
        "lineage trace x --format xml",
        "lineage review accept ID [--as NAME]",
        "make tea",
        'pip install ".[server,tea]"',
    ],
)
def test_a_misspelling_is_found(command):
    assert len(list(spelling.faults(command))) == 1


def _faults(block):
    if block.language in ("sh", "console"):
        yield from spelling.faults("\n".join(line for line, _ in commands(block)))
    elif block.language == "crontab":
        yield from spelling.faults(block.text)
    elif block.language == "python":
        yield from programs.import_faults(block)
    elif block.language == "json":
        json.loads(block.text)
    elif block.language == "yaml":
        for job in yaml.safe_load(block.text).get("jobs", {}).values():
            yield from spelling.faults("\n".join(s["run"] for s in job["steps"] if "run" in s))


def _type_in(block, shell):
    for line, shown in commands(block):
        if not line.startswith(tuple(scenes.NOT_RUN)):
            printed = shell.run(line)
            assert shown is None or shows(shown, printed), f"{block}: `{line}` prints\n{printed}"


def _add_to_env_file(block, shell):
    with Path(".env").open("a") as file:
        file.write("".join(map(shell.at_our_servers, block.text.splitlines(keepends=True))))


RUNNERS = {
    "sh": _type_in,
    "console": _type_in,
    "python": programs.execute,
    "yaml": files.load,
    "json": files.load,
    "dotenv": _add_to_env_file,
}
