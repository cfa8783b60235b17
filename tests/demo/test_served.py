import os
import re
import sys
from pathlib import Path
from urllib.parse import parse_qsl, urlsplit

import httpx
import pytest
from playwright.sync_api import expect, sync_playwright

from tests.demo.running import ask, serving
from tests.postgres import free_port

pytestmark = pytest.mark.integration
CHECKOUT = Path(__file__).parents[2]


def _only_loopback(route):
    route.continue_() if urlsplit(route.request.url).hostname == "127.0.0.1" else route.abort()


def test_a_browser_finds_the_lineage_in_dagsters_ui(tmp_path):
    port = free_port()
    command = [sys.executable, "-m", "lineage_assets.cli", "demo", "--port", str(port)]
    expect.set_options(timeout=120_000)
    with serving(command, port, tmp_path, tmp_path / "log") as demo, sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path="/usr/bin/chromium").new_page()
        page.route("**/*", _only_loopback)
        page.goto(f"http://127.0.0.1:{port}/assets/reports/zone_revenue", timeout=120_000)

        expect(page.get_by_role("link", name="marts/dim_customers").first).to_be_visible()
        page.locator("tr", has_text="Column lineage").get_by_text("[Show Markdown]").click(timeout=120_000)
        diagram = page.get_by_alt_text("Diagram of the column lineage").first
        expect(diagram).to_have_js_property("naturalWidth", 840)
        row = page.get_by_role("dialog").locator("tr", has_text="steered by")
        expect(row).to_contain_text(re.compile("trade_revenue.*net_revenue.*customer_type", re.DOTALL))
        row.get_by_role("link", name="marts/fct_orders").click()
        expect(page).to_have_url(re.compile("/assets/marts/fct_orders"))
        expect(page.get_by_role("link", name="staging/stg_orders").first).to_be_visible()

        link = page.locator("tr", has_text="Lineage explorer").get_by_role("link").last.get_attribute("href")
        explorer, view = link.partition("/?")[0], dict(parse_qsl(urlsplit(link).query))
        named = {"name": f"{view['namespace']}::{view['dataset']}"}
        node = httpx.get(f"{explorer}/api/v1/describe", params=named, trust_env=False)
        assert node.json()["dataset"] == "nursery.marts.fct_orders"

        demo.terminate()
        assert demo.wait(120) == 0
        assert ask(port, "{version}") == ""


@pytest.mark.parametrize("command", ["dagster dev -w workspace.yaml", "dg dev"])
def test_dagsters_own_commands_serve_it_from_the_checkout(tmp_path, command):
    port = free_port()
    settings = "telemetry: {enabled: false}\ncode_servers: {local_startup_timeout: 900}\n"
    (tmp_path / "dagster.yaml").write_text(settings)
    environment = {**os.environ, "DAGSTER_HOME": str(tmp_path)}
    with serving([*command.split(), "-p", str(port)], port, CHECKOUT, tmp_path / "log", environment):
        query = (
            "{repositoriesOrError {... on RepositoryConnection {nodes {sensors {name} schedules {name}}}}}"
        )
        answer = ask(port, query)
    assert "openlineage_sensor" in answer
    assert "every_morning" in answer
