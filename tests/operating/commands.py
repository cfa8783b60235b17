"""Runs `lineage` in this process, and the examples of docs/operating.md as they are written."""

import io
import logging
import subprocess
import sys
from contextlib import redirect_stdout
from unittest import mock

from lineage_assets.cli.main import main
from tests.docs.pages import example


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


def run_example(words):
    return subprocess.run(
        ["bash", "-c", example("operating", words)], stdin=subprocess.DEVNULL, check=False
    ).returncode
