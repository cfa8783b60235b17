"""Which dbt models a task builds, from its command and the project's manifest."""

import json
import posixpath
import re
import shlex
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from fnmatch import fnmatchcase
from functools import lru_cache
from pathlib import Path
from typing import Any

from lineage_assets.connectors.airflow.dags import argument
from lineage_assets.connectors.airflow.reading import Reading
from lineage_assets.frames.python.project import MOUNT
from lineage_assets.frames.python.values import Value, as_text, has_hole, known_text, listed
from lineage_assets.model.definition import GapKind
from lineage_assets.model.names import dbt_ref
from lineage_assets.model.text import decode_text

_BUILDS = {
    "run": ("model",),
    "seed": ("seed",),
    "snapshot": ("snapshot",),
    "build": ("model", "seed", "snapshot"),
}
_WRITES_NOTHING = {
    "test",
    "deps",
    "debug",
    "compile",
    "parse",
    "docs",
    "source",
    "ls",
    "list",
    "clean",
    "show",
}
_VERBS = {*_BUILDS, *_WRITES_NOTHING, "run-operation", "retry", "clone"}
_QUIET = {"cd", "echo", "export", "set", "source", ".", "sleep", "true", "date", "exit", "ls", "pwd", "mkdir"}
_FLAGS = {"-s": "select", "--select": "select", "-m": "select", "--models": "select", "--model": "select"}
_FLAGS |= {"--exclude": "exclude", "--selector": "selector", "--project-dir": "project"}
_ATOM = re.compile(r"(@)?(?:(\d*)(\+))?(?:([\w.]+):)?(.+?)(?:(\+)(\d*))?")
_MAX_BYTES = 2**30


@dataclass
class _Command:
    verb: str
    project: list[str] = field(default_factory=list)
    select: list[str] = field(default_factory=list)
    exclude: list[str] = field(default_factory=list)
    selector: list[str] = field(default_factory=list)


def read_shell(reading: Reading, script: str, folder: str | None = None) -> bool:
    """Links the dbt commands of a script. False if it also runs something else."""
    understood = True
    for words in _commands(script):
        at = next((n for n, word in enumerate(words) if posixpath.basename(word) in ("dbt", "dbt-ol")), None)
        if words[0] == "cd" and words[1:]:
            folder = posixpath.join(folder or "", words[1])
        elif words[0] not in _QUIET and at is not None and _VERBS & set(words[at:]):
            _link(reading, _parsed(words[at + 1 :], folder))
        elif words[0] not in _QUIET and not all("=" in word for word in words):
            understood = False
    return understood


def read_dbt_operator(reading: Reading) -> bool:
    """Cosmos's operators and groups, dbt Cloud's, and those of the airflow-dbt packages."""
    task = reading.task
    if task.operator == "DbtCloudRunJobOperator":
        job = known_text(task.get("job_id", "job_name"))
        steps = listed(task.get("steps_override")) or reading.options.dbt_cloud_jobs.get(job or "", ())
        if not (steps and all([read_shell(reading, reading.filled(step).text) for step in steps])):  # noqa: C419
            message = f"The steps of the dbt Cloud job {job} are not known. List them under `dbt_cloud_jobs`."
            reading.gap(GapKind.OPAQUE_CODE, message)
        return True
    match = re.match(
        r"Dbt(RunOperation|Run|Build|Seed|Snapshot|TaskGroup|Test|Docs|Source|Deps|LS|Cloud)", task.operator
    )
    if match is None:
        return False
    verb = {"RunOperation": "run-operation", "TaskGroup": "build", "Cloud": "ls"}.get(
        match[1], match[1].lower()
    )
    render = task.get("render_config")

    def words(*names: str) -> list[str]:
        given = argument(render, None, *names) or task.get(*names)
        return [word for value in listed(given) for word in reading.filled(value).text.split()]

    project = argument(task.get("project_config"), 0, "dbt_project_path") or task.get("project_dir", "dir")
    project = project or argument(render, None, "dbt_project_path")
    folders = [] if project is None else [reading.filled(project).text]
    _link(reading, _Command(verb, folders, words("select", "models"), words("exclude"), words("selector")))
    return True


def _commands(script: str) -> Iterator[list[str]]:
    text = re.sub(r"\{\{.*?\}\}|\ue000.*?\ue001", "\ue000template\ue001", script.replace("\\\n", " "))
    text = re.sub(r"(?m)^\s*#.*$|\d?>&\d", "", text)
    lexer = shlex.shlex(text, posix=True, punctuation_chars=";&|\n")
    lexer.whitespace, lexer.whitespace_split, lexer.commenters = " \t\r", True, ""
    words: list[str] = []
    try:
        for word in [*lexer, ";"]:
            if word.strip(";&|\n"):
                words.append(word)
            elif words:
                yield words
                words = []
    except ValueError:
        yield ["unreadable"]


def _parsed(words: Sequence[str], folder: str | None) -> _Command:
    command = _Command(next(word for word in words if word in _VERBS))
    open_list: list[str] = []
    for word in words:
        if word.startswith(("-", ">")):
            flag, _, word = word.partition("=")
            open_list = getattr(command, _FLAGS[flag]) if flag in _FLAGS else []
        open_list += word.split()
    paths = [posixpath.join(folder or "", path) for path in command.project[:1]] or [folder or ""]
    return replace(command, project=list(filter(None, paths)))


def _link(reading: Reading, command: _Command) -> None:
    if command.verb in _WRITES_NOTHING:
        return
    try:
        nodes = _manifest(reading, command)
        chosen = _chosen(command, nodes)
    except ValueError as error:
        reading.gap(
            GapKind.OPAQUE_CODE, f"The models that this `dbt {command.verb}` builds are not known: {error}."
        )
        return
    built = [key for key in sorted(chosen) if key.partition(".")[0] in _BUILDS[command.verb]]
    built = [key for key in built if not _is_ephemeral(nodes[key])]
    if not chosen:
        reading.gap(GapKind.OPAQUE_CODE, "Its selection matches nothing in dbt's manifest. Run `dbt parse`.")
    needed, waiting = set[str](), [parent for key in built for parent in _parents(nodes[key])]
    while waiting:
        if (key := waiting.pop()) in nodes and key not in needed:
            needed.add(key)
            waiting += _parents(nodes[key]) if _is_ephemeral(nodes[key]) else ()
    reading.work.models += map(dbt_ref, built)
    reading.work.inlets += (
        dbt_ref(key) for key in sorted(needed - set(built)) if not _is_ephemeral(nodes[key])
    )


def _manifest(reading: Reading, command: _Command) -> dict[str, Any]:
    files, fallback = reading.files, reading.options.dbt_project
    given = argument(reading.task.get("project_config"), None, "manifest_path")
    paths = [] if given is None else [as_text(given)]
    for folder in (*command.project, *([fallback, f"{MOUNT}/{fallback}"] if fallback else ())):
        paths.append(posixpath.join(folder, "target", "manifest.json"))
    found = next(filter(None, map(files.find, paths)), None)
    if found is None:
        raise ValueError(
            "no target/manifest.json was found. Run `dbt parse`, and name its project in `dbt_project`"
        )
    state = (files.root / found).stat()
    if state.st_size > _MAX_BYTES:
        raise ValueError(f"{found} is larger than 1 GB")
    return _nodes(files.root / found, state.st_mtime_ns, state.st_size)


@lru_cache(maxsize=4)
def _nodes(file: Path, changed: int, size: int) -> dict[str, Any]:
    keys = (
        "name",
        "fqn",
        "tags",
        "original_file_path",
        "package_name",
        "depends_on",
        "config",
        "source_name",
    )
    try:
        manifest = json.loads(decode_text(file.read_bytes()))
        found = {**manifest["nodes"], **(manifest.get("sources") or {})}
        return {key: {name: node.get(name) for name in keys} for key, node in found.items()}
    except (OSError, ValueError, KeyError, TypeError, AttributeError):
        raise ValueError("its manifest.json cannot be read. Run `dbt parse`") from None


def _chosen(command: _Command, nodes: dict[str, Any]) -> set[str]:
    if command.verb not in _BUILDS or command.selector:
        raise ValueError("only `--select` and `--exclude` on run, build, seed and snapshot are followed")

    def union(words: Sequence[str]) -> set[str]:
        parts = (set.intersection(*(_atom(atom, nodes) for atom in word.split(","))) for word in words)
        return set[str]().union(*parts)

    return (union(command.select) if command.select else set(nodes)) - union(command.exclude)


def _atom(text: str, nodes: dict[str, Any]) -> set[str]:
    match = _ATOM.fullmatch(text)
    if match is None or has_hole(text) or "$" in text:
        raise ValueError("its selection is known only when it runs")
    everything, up_depth, up, method, value, down, down_depth = match.groups()
    found = {key for key, node in nodes.items() if _matches(method, value, key, node)}
    parents = {key: _parents(node) for key, node in nodes.items()}
    children: dict[str, list[str]] = {}
    for key, own in parents.items():
        for parent in own:
            children.setdefault(parent, []).append(key)
    below = _reached(found, children, down_depth) if down or everything else found
    return below | (
        _reached(below if everything else found, parents, up_depth) if up or everything else set()
    )


def _reached(start: set[str], links: dict[str, list[str]], depth: str | None) -> set[str]:
    found, level = set(start), start
    for _ in range(min(int(depth or len(links)), len(links))):
        if not (level := {other for key in level for other in links.get(key, ())} - found):
            break
        found |= level
    return found


def _matches(method: str | None, value: str, key: str, node: dict[str, Any]) -> bool:
    kind, path, fqn = key.partition(".")[0], node["original_file_path"] or "", node["fqn"] or []
    method = method or (
        "path" if "/" in value else "file" if value.endswith((".sql", ".py", ".csv")) else "fqn"
    )
    if method == "fqn":
        names = [node["name"] or "", ".".join(fqn), ".".join(fqn[1:])]
        return kind != "source" and (
            fnmatchcase(names[0], value) or any(_under(n, value, ".") for n in names[1:])
        )
    if method == "source":
        name = f"{node['source_name']}.{node['name']}"
        return kind == "source" and (
            _under(name, value, ".") or fnmatchcase(f"{node['package_name']}.{name}", value)
        )
    if method == "path":
        return _under(path.replace("\\", "/"), posixpath.normpath(value), "/")
    known: dict[str, Value] = {"tag": node["tags"], "package": node["package_name"], "resource_type": kind}
    known["file"] = [posixpath.basename(path), posixpath.splitext(posixpath.basename(path))[0]]
    known |= {f"config.{name}": setting for name, setting in (node["config"] or {}).items()}
    known["group"] = known.get("config.group")
    if method not in known and not re.fullmatch(r"config\.\w+", method):
        raise ValueError(f"the selection method `{method}` is not followed")
    return any(fnmatchcase(str(each), value) for each in listed(known.get(method)))


def _under(name: str, pattern: str, separator: str) -> bool:
    return fnmatchcase(name, pattern) or fnmatchcase(name, f"{pattern}{separator}*")


def _parents(node: dict[str, Any]) -> list[str]:
    return list((node["depends_on"] or {}).get("nodes") or ())


def _is_ephemeral(node: dict[str, Any]) -> bool:
    return bool((node["config"] or {}).get("materialized") == "ephemeral")
