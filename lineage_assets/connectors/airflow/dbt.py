"""Which dbt models a task builds, from its command and the project's manifest."""

import posixpath
import re
import shlex
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

from lineage_assets.connectors.airflow.dags import argument
from lineage_assets.connectors.airflow.dbt_nodes import Nodes, nodes_of
from lineage_assets.connectors.airflow.reading import Reading
from lineage_assets.frames.python.project import MOUNT
from lineage_assets.frames.python.values import as_text, known_text, listed
from lineage_assets.model.definition import GapKind
from lineage_assets.model.names import dbt_ref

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
    built = [key for key in built if not nodes.is_ephemeral(key)]
    if not chosen:
        reading.gap(GapKind.OPAQUE_CODE, "Its selection matches nothing in dbt's manifest. Run `dbt parse`.")
    needed, waiting = set[str](), [parent for key in built for parent in nodes.parents[key]]
    while waiting:
        if (key := waiting.pop()) in nodes.parents and key not in needed:
            needed.add(key)
            waiting += nodes.parents[key] if nodes.is_ephemeral(key) else ()
    reading.work.models += map(dbt_ref, built)
    reading.work.inlets += (
        dbt_ref(key) for key in sorted(needed - set(built)) if not nodes.is_ephemeral(key)
    )


def _manifest(reading: Reading, command: _Command) -> Nodes:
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
    return nodes_of(files.root / found, state.st_mtime_ns, state.st_size)


def _chosen(command: _Command, nodes: Nodes) -> set[str]:
    if command.verb not in _BUILDS or command.selector:
        raise ValueError("only `--select` and `--exclude` on run, build, seed and snapshot are followed")
    selected = nodes.selected(command.select) if command.select else set(nodes.parents)
    return selected - nodes.selected(command.exclude)
