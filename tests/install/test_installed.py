"""Each way to install, with each extra. `make installs` runs them all, and `make integration` a part."""

import os
import tomllib
from functools import cache

import pytest

from tests.install import uses
from tests.install.installation import CHECKOUT, Installation, install, uv

pytestmark = pytest.mark.integration

EXTRAS = tomllib.loads((CHECKOUT / "pyproject.toml").read_text())["project"]["optional-dependencies"]
SPECIAL = {"": (uses.core, uses.without_extras), "all": (uses.every_module,)}
WAYS = ["wheel-3.13", "git-3.13", "wheel-3.11", "git-3.11", "lowest-3.11"]
ALWAYS = {"wheel-3.13": ["", "claude", "kafka", "parquet", "postgres", "server"], "git-3.11": ["demo"]}
CASES = [
    pytest.param(way, extra, use, id=f"{way}-{use.__name__}")
    for way in WAYS
    for extra in ("", *EXTRAS)
    if os.environ.get("EVERY_INSTALL") or extra in ALWAYS.get(way, ())
    for use in SPECIAL.get(extra) or [getattr(uses, extra)]
]


@pytest.fixture(scope="module")
def installed_with(tmp_path_factory):
    folder = tmp_path_factory.mktemp("installs")

    @cache
    def wheel():
        """By way of the sdist, so that what that lacks is missed."""
        uv("build", "--out-dir", folder, CHECKOUT)
        return next(folder.glob("*.whl")).as_uri()

    def venv_for(way, extra):
        source, python = way.split("-")
        venv = folder / python
        if not venv.exists():
            uv("venv", "--no-project", "--python", python, venv)
        url = f"git+{CHECKOUT.as_uri()}" if source == "git" else wheel()
        install(venv, url, extra, lowest=source == "lowest")
        return venv

    return venv_for


@pytest.mark.parametrize(("way", "extra", "use"), CASES)
def test_it_works_installed(way, extra, use, installed_with, tmp_path, request):
    use(Installation(installed_with(way, extra), tmp_path), request.getfixturevalue)
