"""Builds the explorer into the package, when a wheel or an editable install is made."""

import os
import runpy
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface


class ExplorerHook(BuildHookInterface):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        if os.environ.get("LINEAGE_SKIP_EXPLORER"):
            return
        build = runpy.run_path(str(Path(self.root, "explorer", "build.py")))["build"]
        if problem := build():
            self.app.display_warning(f"Installing without the explorer. {problem}")
        else:
            build_data["artifacts"].append("/lineage_assets/server/static")
