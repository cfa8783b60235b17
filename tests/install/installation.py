"""The package, built and installed as a user would, far from the checkout."""

import json
import os
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

from tests.environments import path_with_pyenv

CHECKOUT = Path(__file__).parents[2]
UV = Path(sys.executable).with_name("uv")


def uv(*arguments, env=None):
    env = env or {**os.environ, "PATH": path_with_pyenv()}
    done = subprocess.run([UV, *map(str, arguments)], env=env, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stderr
    return done.stderr


def install(venv, url, extra, *, lowest):
    """Leaves exactly that in the environment. What stays from the last extra need not be compiled again."""
    if lowest:
        # uv takes for direct only what is asked for by name, so the bounds come from pyproject.toml itself.
        pins, chosen = venv / f"lowest-{extra}.txt", ("--extra", extra) if extra else ()
        (venv / "buildable.txt").write_text("dbt-core<1.12")  # See the group `dev` in pyproject.toml.
        options = ("--resolution", "lowest-direct", "-c", venv / "buildable.txt", *chosen)
        uv("pip", "compile", "-p", venv, *options, "-o", pins, CHECKOUT / "pyproject.toml")
    else:
        pins = CHECKOUT / "requirements-dev.txt"
    wanted = f"lineage-assets[{extra}]" if extra else "lineage-assets"
    uv("pip", "install", "--exact", "-p", venv, "-c", pins, f"{wanted} @ {url}")


@dataclass(frozen=True)
class Installation:
    venv: Path
    folder: Path
    """The working directory."""

    @property
    def python(self):
        return self.venv / "bin" / "python"

    @property
    def command(self):
        return self.venv / "bin" / "lineage"

    def environment(self, **more):
        """No environment is on the PATH, so the package has to find its own programs."""
        return {**os.environ, "PATH": os.defpath, "PYTHONPATH": "", **more}

    def write(self, name, text):
        (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
        (self.folder / name).write_text(text)

    def run(self, *command, code=0, **variables):
        options = {"cwd": self.folder, "env": self.environment(**variables), "stdin": subprocess.DEVNULL}
        done = subprocess.run(list(map(str, command)), capture_output=True, text=True, check=False, **options)
        assert done.returncode == code, done.stdout + done.stderr
        return done

    def lineage(self, *arguments, **options):
        return self.run(self.command, *arguments, **options)

    def answer(self, *arguments, **options):
        return json.loads(self.lineage(*arguments, "--format", "json", **options).stdout)

    def origins(self, name, **options):
        return sorted(origin["column"] for origin in self.answer("trace", name, **options)["origins"])

    def files(self):
        return {file for file in self.venv.rglob("*") if "__pycache__" not in file.parts}
