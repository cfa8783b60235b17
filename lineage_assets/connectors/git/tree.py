"""Writes a commit's files to a folder, straight from git's objects, so that no filter or hook can run."""

import json
import os
import shutil
import subprocess
from collections.abc import Mapping
from pathlib import Path

from lineage_assets.connectors.git.command import git, started
from lineage_assets.model.errors import LineageError

_LINK, _SUBMODULE = "120000", "160000"
_CHUNK = 2**20


def write_tree(repository: Path, commit: str, tree: Path) -> dict[str, str]:
    """Writes only what differs from the last time. Returns the paths that were left out, with the reason."""
    files, links, left_out = {}, {}, {}
    for record in filter(None, git(repository, "ls-tree", "-r", "-z", "--full-tree", commit).split("\0")):
        heading, _, name = record.partition("\t")
        mode, _, blob = heading.split()
        if {"", ".", "..", ".git"} & set(name.lower().replace("\\", "/").split("/")):
            left_out[name] = "its name is not safe to write"
        elif mode == _SUBMODULE:
            left_out[name] = "it is a submodule; list its repository as a source of its own"
        elif mode == _LINK:
            links[name] = blob
        else:
            files[name] = blob
    note = tree.with_suffix(".json")
    kept = _clear(tree, note, files)
    _write(repository, tree, {name: blob for name, blob in files.items() if name not in kept})
    left_out |= dict.fromkeys(_link(repository, tree, links), "it is a link out of the repository")
    note.write_text(json.dumps(files), encoding="ascii")
    return left_out


def _clear(tree: Path, note: Path, wanted: Mapping[str, str]) -> set[str]:
    """Removes all but the files that are already right, and names those."""
    try:
        before = json.loads(note.read_text(encoding="ascii"))
    except (OSError, ValueError):
        before = {}
    note.unlink(missing_ok=True)
    kept = set()
    for folder, folders, names in os.walk(tree, topdown=False):
        for path in (Path(folder, name) for name in (*names, *folders)):
            name = path.relative_to(tree).as_posix()
            if path.is_dir() and not path.is_symlink():
                if not any(path.iterdir()):
                    shutil.rmtree(path)
            elif name in wanted and before.get(name) == wanted[name]:
                kept.add(name)
            else:
                path.unlink()
    tree.mkdir(parents=True, exist_ok=True)
    return kept


def _write(repository: Path, tree: Path, files: Mapping[str, str]) -> None:
    with started(repository, ("cat-file", "--batch"), stdin=subprocess.PIPE) as process:
        assert process.stdin and process.stdout
        for name, blob in files.items():
            process.stdin.write(f"{blob}\n".encode())
            process.stdin.flush()
            heading = process.stdout.readline().split()
            if len(heading) != 3:
                raise LineageError(f"{repository} does not hold the contents of {name}")
            (tree / name).parent.mkdir(parents=True, exist_ok=True)
            with (tree / name).open("wb") as file:
                for left in range(int(heading[2]), 0, -_CHUNK):
                    file.write(process.stdout.read(min(left, _CHUNK)))
            process.stdout.readline()


def _link(repository: Path, tree: Path, links: Mapping[str, str]) -> list[str]:
    """Links come last, so that nothing is written through one. Returns those that lead outside."""
    for name in links:
        (tree / name).parent.mkdir(parents=True, exist_ok=True)
    for name, blob in links.items():
        (tree / name).symlink_to(git(repository, "cat-file", "blob", blob))
    root = tree.resolve()
    outside = [name for name in links if not Path(os.path.realpath(tree / name)).is_relative_to(root)]
    for name in outside:
        (tree / name).unlink()
    return outside
