"""Debian's Chromium, signed in to a test's Superset."""

import re
import shutil
from contextlib import contextmanager
from urllib.parse import urlsplit

from playwright.sync_api import expect, sync_playwright

from tests.connectors.superset.server import PASSWORD

_PATIENCE = 90_000


def _only_loopback(route):
    """Superset's pages ask for a tracking pixel, whatever its settings."""
    route.continue_() if urlsplit(route.request.url).hostname == "127.0.0.1" else route.abort()


@contextmanager
def signed_in(superset, user):
    expect.set_options(timeout=_PATIENCE)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        context = browser.new_context(viewport={"width": 1500, "height": 1800}, service_workers="block")
        context.set_default_timeout(_PATIENCE)
        context.route("**/*", _only_loopback)
        form = context.request.get(f"{superset.url}/login/").text()
        token = re.search(r'id="csrf_token"\s+value="([^"]+)"', form)[1]
        login = {"username": user, "password": PASSWORD, "csrf_token": token}
        context.request.post(f"{superset.url}/login/", form=login, max_redirects=0)
        yield context.new_page()
        browser.close()
