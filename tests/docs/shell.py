"""Runs the manual's commands, `lineage` in this process, and compares what they print with what it shows."""

import os
import re
import shlex
import subprocess
import sys
from contextlib import ExitStack
from functools import cached_property
from pathlib import Path

import httpx
from typer.testing import CliRunner

from deploy.processes import free_port
from lineage_assets.cli.main import app
from tests.delivery.receiver import Receiver
from tests.environments import started

_BACKEND, _SERVER = "http://localhost:5000", "http://127.0.0.1:3100"
_TIME = re.compile(r"\d{4}-\d\d-\d\d \d\d:\d\d:\d\d")
_RUN_AS_THEY_ARE = ("dbt", "dotenv")


def commands(block):
    """Each command, with the output that is shown under it or None."""
    if block.language == "console":
        return re.findall(r"^\$ (.*)\n((?:(?!\$ ).*\n)*)", block.text, re.MULTILINE)
    return [(line, None) for line in block.text.splitlines() if line.strip()]


def shows(shown, printed):
    """`...` stands for any text, or by itself for any lines. Times and the width of spaces do not count."""

    def plain(text):
        return (
            "\n".join(" ".join(line.split()) for line in _TIME.sub("TIME", text).strip().splitlines()) + "\n"
        )

    lines = [
        r"(?:.*\n)*?" if line == "..." else ".*".join(map(re.escape, re.split(r" ?\.\.\.", line))) + r"\n"
        for line in plain(shown).splitlines()
    ]
    return re.fullmatch("".join(lines), plain(printed)) is not None


class Shell(ExitStack):
    """One reader's terminal, for one page."""

    def __init__(self, folder, monkeypatch, fixture):
        super().__init__()
        self.folder, self.patch, self.fixture = folder, monkeypatch, fixture
        self.before = {}
        """By the start of a command: what the page's prose has the reader do first."""
        self.placeholders = {}
        self.names = {}
        """What the page's Python takes as given."""
        self.printed = ""
        for name in ("XDG_CACHE_HOME", "XDG_STATE_HOME"):
            monkeypatch.setenv(name, str(folder.parent / name))
        monkeypatch.delenv("LINEAGE_CONFIG", raising=False)
        monkeypatch.chdir(folder)

    @cached_property
    def receiver(self):
        return self.enter_context(Receiver())

    @cached_property
    def server(self):
        port = free_port()
        url, command = f"http://127.0.0.1:{port}", [sys.executable, "-m", "lineage_assets.cli", "serve"]
        log = self.folder.parent / "server.log"
        self.enter_context(started([*command, "--port", port], f"{url}/api/v1/health", log, dict(os.environ)))
        return url

    def at_our_servers(self, text):
        """No example may reach an address that the test does not own."""
        for shown, ours in {_BACKEND: lambda: self.receiver.url, _SERVER: lambda: self.server}.items():
            if shown in text:
                return text.replace(shown, ours())
        assert "://" not in text or "::" in text, f"{text} names a server. A dataset's NAMESPACE::NAME may"
        return text

    def write(self, files):
        for name, text in files.items():
            Path(name).parent.mkdir(parents=True, exist_ok=True)
            Path(name).write_text(text)

    def program(self, *words):
        done = subprocess.run(words, capture_output=True, text=True, stdin=subprocess.DEVNULL, check=False)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    def commit(self):
        self.program("git", "init", "-q", "-b", "main")
        self.program("git", "add", "-A")
        self.program(
            "git", "-c", "user.name=Reader", "-c", "user.email=r@example.com", "commit", "-qm", "All"
        )

    def lineage(self, *arguments):
        done = CliRunner().invoke(app, arguments, catch_exceptions=False)
        assert done.exit_code == 0, f"lineage {shlex.join(arguments)}\n{done.output}"
        # Standard error also has progress, but only on a slow machine.
        return done.stdout + "".join(re.findall(r"^warning: .*\n", done.stderr, re.MULTILINE))

    def run(self, line):
        words = shlex.split(line, comments=True)
        typed = " ".join(words)
        for start in [start for start in self.before if typed.startswith(start)]:
            self.before.pop(start)()
        program, *arguments = (self.at_our_servers(self._filled(word)) for word in words)
        if program == "export":
            self.patch.setenv(*arguments[0].split("=", 1))
        elif words[:2] == ["lineage", "serve"]:
            assert words[2:] == []
            self.printed = httpx.get(f"{self.server}/api/v1/info", trust_env=False).raise_for_status().text
        elif program == "curl":
            self.printed = httpx.get(*arguments, trust_env=False, timeout=120).raise_for_status().text
        elif program == "lineage":
            self.printed = self.lineage(*arguments)
        else:
            assert program in _RUN_AS_THEY_ARE, f"{program} is not run: list the command in NOT_RUN"
            self.printed = self.program(program, *arguments)
        return self.printed

    def _filled(self, word):
        return self.placeholders[word]() if word in self.placeholders else word
