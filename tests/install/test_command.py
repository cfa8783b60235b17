"""The command in the message of a missing extra, for installations as pip and uv record them."""

import json
import sys

import pytest

from lineage_assets.model.install import extra_command

GIT = {"url": "https://git.example.com/l.git", "vcs_info": {"vcs": "git", "commit_id": "c0ffee"}}
FROM_GIT = "'lineage-assets[kafka] @ git+https://git.example.com/l.git@c0ffee'"


@pytest.mark.parametrize(
    ("installer", "origin", "is_project", "command"),
    [
        ("pip", None, False, "pip install 'lineage-assets[kafka]'"),
        ("pip", GIT, True, f"pip install {FROM_GIT}"),
        ("uv", GIT, False, f"uv pip install {FROM_GIT}"),
        ("uv", GIT, True, f"uv add {FROM_GIT}"),
        (
            "pip",
            {"url": "file:///my%20src", "dir_info": {"editable": True}},
            False,
            "pip install --editable '/my src[kafka]'",
        ),
    ],
)
def test_it_names_the_installer_and_the_origin(tmp_path, monkeypatch, installer, origin, is_project, command):
    record = tmp_path / "site" / "lineage_assets-0.1.0.dist-info"
    record.mkdir(parents=True)
    (record / "METADATA").write_text("Name: lineage-assets\nVersion: 0.1.0\n")
    (record / "INSTALLER").write_text(f"{installer}\n")
    if origin:
        (record / "direct_url.json").write_text(json.dumps(origin))
    if is_project:
        (tmp_path / "uv.lock").touch()
    monkeypatch.syspath_prepend(record.parent)
    monkeypatch.setattr(sys, "prefix", str(tmp_path / ".venv"))
    assert extra_command("kafka") == command
