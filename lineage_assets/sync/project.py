"""The folder in which people keep what they say about their lineage: lineage.yaml, decisions and policy."""

from dataclasses import dataclass
from pathlib import Path

from lineage_assets.model.stated_names import Same, StatedNames
from lineage_assets.sync.config import Config, find_config, load_config
from lineage_assets.sync.config.keys import NameOptions
from lineage_assets.sync.decisions import FILE_NAME

POLICY_FILES = ("lineage-policy.yaml", "lineage-policy.yml")
SIGN_OFF_FILE = "lineage-signoffs.yaml"
STATED = "config:"
"""Starts the name of the source under which aliases and decisions are recorded."""


@dataclass(frozen=True, slots=True)
class Project:
    folder: Path
    config: Config | None = None

    @property
    def source(self) -> str:
        return f"{STATED}{(self.config.project or 'lineage.yaml') if self.config else self.folder}"

    @property
    def decisions_file(self) -> Path:
        return self.folder / FILE_NAME

    def stated_names(self) -> StatedNames:
        if self.config is None:
            return StatedNames()
        section = self.config.section(NameOptions)
        options = section.read()

        def joins(key: str, stated: dict[str, tuple[str, ...]]) -> list[Same]:
            places = {name: section.document.place((key, name)) for name in stated}
            return [Same(other, name, places[name]) for name in stated for other in stated[name]]

        return StatedNames(joins("namespaces", options.namespaces), joins("aliases", options.aliases))


def find_project(config_file: Path | None = None) -> Project:
    file = find_config(config_file)
    if file is None:
        return Project(_root())
    config = load_config(file)
    return Project(config.folder, config)


def _root() -> Path:
    here, marks = Path.cwd(), (FILE_NAME, *POLICY_FILES, ".lineage", ".git")
    return next((f for f in (here, *here.parents) if any((f / mark).exists() for mark in marks)), here)
