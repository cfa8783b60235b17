"""Chromium, on a copy of the demo. The tests of a file share one store."""

import re
import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.explorer.site import ESTATE, add_team_reports
from tests.server.serving import served


@pytest.fixture(scope="module")
def store(built_demo, tmp_path_factory):
    home = built_demo.copy_to(tmp_path_factory.mktemp("explorer"))
    add_team_reports(home)
    return home / "lineage.db"


@pytest.fixture(scope="module")
def url(store):
    with served(store.parent / ESTATE, "--store", store) as (address, _):
        yield address


@pytest.fixture(scope="module")
def browser():
    expect.set_options(timeout=30_000)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"))


@pytest.fixture
def refusals():
    """The HTTP statuses that a test provokes on purpose."""
    return []


@pytest.fixture
def page(browser, url, refusals):
    """Fails its test on a console error, a dialog, or a request to anywhere else."""
    faults = []
    with browser.new_context(
        base_url=url, viewport={"width": 1920, "height": 1080}, reduced_motion="reduce"
    ) as context:
        page = context.new_page()
        page.on("console", lambda line: line.type in ("error", "warning") and faults.append(line.text))
        page.on("pageerror", lambda error: faults.append(str(error)))
        page.on("dialog", lambda dialog: faults.append(dialog.message))
        page.on("request", lambda r: re.match(r"(blob:)?http://127\.0\.0\.1:", r.url) or faults.append(r.url))
        yield page
    assert [fault for fault in faults if not any(f"status of {code}" in fault for code in refusals)] == []
