"""An explorer that cannot be built stops no install."""

import os
import sys
import zipfile

import pytest

from tests.install.installation import CHECKOUT, uv

STATIC = "lineage_assets/server/static/"


@pytest.fixture(scope="module")
def sdist(tmp_path_factory):
    folder = tmp_path_factory.mktemp("sdist")
    uv("build", "--sdist", "--out-dir", folder, CHECKOUT)
    return next(folder.glob("*.tar.gz"))


@pytest.mark.integration
@pytest.mark.parametrize(("npm", "said"), [(None, "npm was not found"), ("#!/bin/sh\nexit 1\n", "failed")])
def test_without_a_working_node_the_rest_is_built(sdist, tmp_path, npm, said):
    if npm:
        (tmp_path / "npm").write_text(npm)
        (tmp_path / "npm").chmod(0o755)
    environment = {**os.environ, "PATH": str(tmp_path)}
    printed = uv(
        "build", "--wheel", "--python", sys.executable, "--out-dir", tmp_path, sdist, env=environment
    )

    assert said in printed
    assert "Node.js 20.19" in printed
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        assert "lineage_assets/server/page.py" in wheel.namelist()
        assert [name for name in wheel.namelist() if name.startswith(STATIC)] == []


def test_the_lock_file_names_no_registry():
    assert '"resolved"' not in (CHECKOUT / "explorer" / "package-lock.json").read_text()
