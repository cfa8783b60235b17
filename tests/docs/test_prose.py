"""What the manual's sentences and tables point at exists."""

import re
from urllib.parse import unquote

import pytest

from lineage_assets.exports.formats import FORMATS
from lineage_assets.sync.kinds import KINDS
from tests.docs import scenes, spelling
from tests.docs.pages import CHECKOUT, PAGES, anchors, inline

OTHER_PROGRAMS_OPTIONS = {
    *("--log-format", "--log-format-file", "--profile", "--selector", "--target", "--vars"),  # dbt
    *("--build-arg", "--folder", "--no-webserver", "--workers"),  # docker, and `make deployment`
}
_PATH = re.compile(r"(?:tests|benchmarks|deploy|lineage_assets|explorer)/[\w./-]*")


def links(page):
    found = (token.attrs.get("href") or token.attrs["src"] for token in inline(page, "link_open", "image"))
    return [unquote(link) for link in found if not re.match(r"\w+:", link)]


@pytest.mark.parametrize("page", PAGES)
def test_each_link_leads_to_a_file_and_a_heading(page):
    def is_broken(link):
        name, _, anchor = link.partition("#")
        target = PAGES[page].parent / name if name else PAGES[page]
        return not target.exists() or (anchor and anchor not in anchors(target))

    assert list(filter(is_broken, links(page))) == []


@pytest.mark.parametrize("page", PAGES)
def test_the_commands_options_and_files_that_it_names_exist(page):
    faults = []
    for span in (token.content for token in inline(page, "code_inline")):
        if span.startswith(("lineage ", "make ")):
            faults += spelling.faults(span)
        elif option := re.match(r"--[a-z-]+", span):
            faults += {option[0]} - spelling.every_option() - OTHER_PROGRAMS_OPTIONS
        elif _PATH.fullmatch(span) and re.search(r"^tests|[./]\w*/|\.\w+$", span):
            faults += [] if (CHECKOUT / span).exists() else [span]
    assert faults == []


def test_the_tests_that_a_reason_names_exist():
    reasons = " ".join({**scenes.NOT_RUN, **scenes.NOT_RUN_BLOCKS, **scenes.NOT_RUN_PAGES}.values())
    assert [path for path in _PATH.findall(reasons) if not (CHECKOUT / path).exists()] == []


def test_the_readme_leads_to_every_page():
    assert {f"docs/{page}.md" for page in PAGES.keys() - {"README"}} <= set(links("README"))


def test_every_kind_of_source_and_format_is_in_the_table_of_what_is_tested():
    named = {token.content for token in inline("tested", "code_inline")}
    assert {*KINDS, *FORMATS} - named == set()
