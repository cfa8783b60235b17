"""The parts of the surface that can be read off the code, with nothing run."""

import inspect
import re
from enum import Enum
from pathlib import Path
from typing import get_args, get_type_hints

import typer

import lineage_assets
from lineage_assets.analysis.tools import TOOLS
from lineage_assets.api import LineageGraph
from lineage_assets.cli.console import ExitCode
from lineage_assets.cli.main import app
from lineage_assets.connectors.mappings import headers, listed
from lineage_assets.exports.formats import FORMATS
from lineage_assets.model.options import SourceOptions
from lineage_assets.model.rulebook import Requirement
from lineage_assets.sync import config, decisions, project
from lineage_assets.sync.governance import policy_file, signoff_file
from lineage_assets.sync.kinds import KINDS, options_of
from tests.surface.promises import REQUIRED, Schemas, literal, of_model

PACKAGE = Path(lineage_assets.__file__).parent


def python():
    for name in lineage_assets.__all__:
        yield "lineage_assets", name
        if inspect.isfunction(value := getattr(lineage_assets, name)):
            yield from _signature(name, value)
    yield "LineageError is an", lineage_assets.LineageError.__base__.__name__
    yield from _signature("AiLineage", lineage_assets.AiLineage)
    for subject, kind in (("AiLineage(...)", lineage_assets.AiLineage), ("open_graph(...)", LineageGraph)):
        for name, member in vars(kind).items():
            if not name.startswith("_"):
                yield subject, name
                yield from _signature(f"{subject}.{name}", member)
    # Its other members are internal.
    yield from _signature("analyze_sql(...).to_dict", lineage_assets.analyze_sql("SELECT 1").to_dict)
    yield from of_model("LineageComponent", lineage_assets.LineageComponent)


def _signature(name, function):
    yield f"{name}()", "is callable"
    parameters = [one for one in inspect.signature(function).parameters.values() if one.name != "self"]
    for place, one in enumerate(parameters, 1):
        item = f"{place}. {one.name}" if one.kind is one.POSITIONAL_OR_KEYWORD else one.name
        if one.kind is one.VAR_KEYWORD:
            yield f"{name}()", "**any"
        else:
            yield f"{name}()", item + (REQUIRED if one.default is one.empty else f" = {literal(one.default)}")


def commands(command=None, path="lineage"):
    """Each with its whole name."""
    command = command or typer.main.get_command(app)
    yield path, command
    for name in command.list_commands(None) if hasattr(command, "list_commands") else ():
        yield from commands(command.get_command(typer.Context(command), name), f"{path} {name}")


def cli():
    yield from (("exit codes", f"{code.value} {code.name.lower()}") for code in ExitCode)
    for path, command in commands():
        yield path, "--help"
        hints = _hints(command)
        arguments = [one for one in command.params if one.param_type_name == "argument"]
        for one in command.params:
            names = [f"argument {arguments.index(one) + 1}"] if one in arguments else one.opts
            for name in (*names, *one.secondary_opts):
                yield path, name + _usage(one, one in arguments)
            yield from ((f"{path} {names[0]} is one of", choice) for choice in _choices(hints[one.name]))
    yield from (("lineage export --format is one of", name) for name in FORMATS)


def has_csv(command):
    return command.name == "export" or any("csv" in _choices(hint) for hint in _hints(command).values())


def _hints(command):
    return get_type_hints(inspect.unwrap(command.callback)) if command.callback else {}


def _usage(one, is_argument):
    value = "" if is_argument or one.is_flag else " VALUE"
    many = "..." if one.multiple or one.nargs == -1 else ""
    default = "" if one.default in (None, False) or one.required else f" = {one.default}"
    return value + many + default + (f" (or ${one.envvar})" if one.envvar else "") + REQUIRED * one.required


def _choices(hint):
    if inspect.isclass(hint) and issubclass(hint, Enum):
        return [one.value for one in hint]
    return [choice for inner in get_args(hint) for choice in _choices(inner)]


def files():
    yield from (("file names", name) for name in (*config.FILE_NAMES, *project.POLICY_FILES))
    yield from (("file names", name) for name in (project.SIGN_OFF_FILE, decisions.FILE_NAME))
    yield from (("lineage.yaml", key) for key in ("project string", "sources [object]" + REQUIRED))
    for section in config.SECTIONS:
        yield from of_model("lineage.yaml", section)
    source = "lineage.yaml.sources[]"
    yield from ((source, f"{key} string{REQUIRED}") for key in ("name", "kind"))
    yield from of_model(source, SourceOptions)
    for kind in KINDS:
        yield f"{source}.kind is one of", kind
        own = f"{source}({kind})"
        yield from set(of_model(own, options_of(kind))) - set(of_model(own, SourceOptions))
    yield from of_model("policy", policy_file._File)
    yield from (("policy.rules[].require[] is one of", one.value) for one in Requirement)
    yield from of_model("decisions", decisions._File)
    yield from of_model("signoffs", signoff_file._File)
    for role, words in (headers._SIDES | headers._PARTS).items():
        yield from ((f"mappings, a header's word for {role}", word) for word in words.split("|"))
    yield from (
        ("mappings, other YAML keys", key) for key in listed._LISTS + listed._COLUMNS + listed._REMARKS
    )


def environment():
    """Other tools' variables, such as OPENLINEAGE_URL, are theirs to keep."""
    for file in (*PACKAGE.rglob("*.py"), *PACKAGE.parent.glob("explorer/build*.py")):
        for name in re.findall(r'"(LINEAGE_[A-Z_]+)"', file.read_text(encoding="utf-8")):
            yield "environment", name


def mcp():
    for name, tool in TOOLS.items():
        yield "tools", name
        yield from Schemas({}, is_input=True).of(name, tool.schema)


def explorer():
    """Links to its pages are kept in Dagster's event log, in Superset and in conversations."""
    source = PACKAGE.parent / "explorer" / "src"
    for keys in re.findall(r"const (?:KEYS|LISTS) = \[(.*?)\]", (source / "model/view.ts").read_text(), re.S):
        yield from (("the URL's keys", key) for key in re.findall(r'"(\w+)"', keys))
    for view in re.findall(r'id: "(\w+)"', (source / "views/index.ts").read_text()):
        yield "view is one of", view
