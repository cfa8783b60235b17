"""Runs `lineage` in this process, and the examples of docs/operating.md as they are written."""

import io
import logging
import re
import subprocess
import sys
from contextlib import redirect_stdout
from pathlib import Path
from unittest import mock

from lineage_assets.cli.main import main

MANUAL = (Path(__file__).parents[2] / "docs" / "operating.md").read_text()


def cli(*arguments):
    """Its exit code and standard output."""
    with (
        mock.patch.object(sys, "argv", ["lineage", *map(str, arguments)]),
        mock.patch.object(logging.getLogger("openlineage"), "setLevel"),
        redirect_stdout(io.StringIO()) as out,
    ):
        try:
            main()
        except SystemExit as end:
            return end.code, out.getvalue()
    return 0, out.getvalue()


def example(words):
    """The one code block that holds these words."""
    (found,) = [block for block in re.findall(r"^```\w+\n(.*?)^```", MANUAL, re.M | re.S) if words in block]
    return found


def run_example(words):
    return subprocess.run(["bash", "-c", example(words)], stdin=subprocess.DEVNULL, check=False).returncode
