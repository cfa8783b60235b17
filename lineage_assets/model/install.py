"""The command that adds an extra to this installation."""

import json
import shlex
import sys
from importlib.metadata import Distribution, PackageNotFoundError
from pathlib import Path
from urllib.parse import urlsplit
from urllib.request import url2pathname

_NAME = "lineage-assets"


def extra_command(extra: str) -> str:
    """It names where this copy came from, since the bare name may be another's package on a public index."""
    try:
        installed = Distribution.from_name(_NAME)
    except PackageNotFoundError:
        return f"pip install '.[{extra}]'"
    tool = "pip install"
    if (installed.read_text("INSTALLER") or "").strip() == "uv":
        # `uv sync` would remove again what `uv pip` put into a project's environment.
        tool = "uv add" if Path(sys.prefix).with_name("uv.lock").exists() else "uv pip install"
    origin = json.loads(installed.read_text("direct_url.json") or "{}")
    if "dir_info" in origin:
        editable = " --editable" if origin["dir_info"].get("editable") else ""
        checkout = url2pathname(urlsplit(origin["url"]).path)
        return f"{tool}{editable} {shlex.quote(f'{checkout}[{extra}]')}"
    requirement = f"{_NAME}[{extra}]"
    if url := origin.get("url"):
        if vcs := origin.get("vcs_info"):
            url = f"{vcs['vcs']}+{url}@{vcs.get('requested_revision') or vcs['commit_id']}"
        if folder := origin.get("subdirectory"):
            url += f"#subdirectory={folder}"
        requirement += f" @ {url}"
    return f"{tool} {shlex.quote(requirement)}"
