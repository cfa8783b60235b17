"""Checks lineage.yaml and the files beside it."""

import re
from collections.abc import Callable, Iterator
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from lineage_assets.claude.options import ClaudeSection
from lineage_assets.model.diagnosis import Diagnosis, ok, problem, warning
from lineage_assets.model.errors import LineageError, MissingExtraError
from lineage_assets.sync.config import Config
from lineage_assets.sync.config.claude import claude_is_on
from lineage_assets.sync.config.section import Section
from lineage_assets.sync.config.values import filled, texts_in
from lineage_assets.sync.decisions import FILE_NAME, load_decisions
from lineage_assets.sync.doctor.advice import explained
from lineage_assets.sync.governance.policy_file import load_policy
from lineage_assets.sync.governance.rulebooks import policy_in
from lineage_assets.sync.governance.signoff_file import load_sign_offs
from lineage_assets.sync.project import POLICY_FILES, SIGN_OFF_FILE

_REQUIRED_VARIABLE = re.compile(r"(?<!\$)\$\{([A-Za-z_]\w*)\}")
_NOT_CONTACTED = ("notify", "exports", "entities", "claude")


def faults_in(name: str, error: LineageError) -> Iterator[Diagnosis]:
    for line in str(error).splitlines():
        yield explained(name, line, "Correct the file there, or restore it from git.")


def check_config(config: Config | None) -> Iterator[Diagnosis]:
    if config is None:
        yield warning(
            "lineage.yaml", "There is none here, so no source is checked.", "`lineage init` writes one."
        )
        return
    name, used = config.file.name, []
    yield ok(name, f"{config.file} is well formed. Sources: {len(config.sources):,}.")
    for model, section in config.sections.items():
        try:
            if model is ClaudeSection and not claude_is_on(config):
                continue
            if unset := list(unset_variables(name, section)):
                yield from unset
                continue
            section.read()
            used += [key for key in _NOT_CONTACTED if section.value.get(key)]
            if model is ClaudeSection and not find_spec("anthropic"):
                raise MissingExtraError("claude", "Asking Claude")
        except LineageError as error:
            yield from faults_in(name, error)
    if used:
        yield ok(name, f"Set up, but not contacted: {', '.join(used)}.")


def unset_variables(subject: str, section: Section[Any]) -> Iterator[Diagnosis]:
    """All of them, where reading the section stops at the first."""
    for keys, text in texts_in(section.value, section.keys):
        for name in dict.fromkeys(_REQUIRED_VARIABLE.findall(text)):
            try:
                filled(section.document, f"${{{name}}}", keys)
            except LineageError as error:
                yield problem(subject, str(error), f"Set {name} here, and wherever Dagster or the scans run.")


def check_beside(folder: Path) -> Iterator[Diagnosis]:
    """The policy, the decisions and the sign-offs, each of which a project may lack."""

    def policy(_: Path) -> int:
        found = policy_in(folder)
        return len(load_policy(found).rules) if found else 0

    readers: list[tuple[tuple[str, ...], str, Callable[[Path], int]]] = [
        (POLICY_FILES, "Rules", policy),
        ((FILE_NAME,), "Decisions", lambda file: len(load_decisions(file).by_id)),
        ((SIGN_OFF_FILE,), "Entries", lambda file: len(load_sign_offs(file))),
    ]
    for names, what, count in readers:
        if name := next((name for name in names if (folder / name).exists()), None):
            try:
                yield ok(name, f"It is well formed. {what}: {count(folder / name):,}.")
            except LineageError as error:
                yield from faults_in(name, error)
