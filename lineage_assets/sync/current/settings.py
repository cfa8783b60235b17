"""Reads one key at a time, so that a variable which is not set fails only what needs it."""

from dataclasses import replace
from pathlib import Path

from lineage_assets.sync.config import Config
from lineage_assets.sync.config.keys import CurrentOptions


def schedule_of(config: Config) -> str:
    return _only(config, "schedule").schedule


def snapshot_file(config: Config) -> Path:
    return config.folder / Path(_only(config, "snapshot").snapshot).expanduser()


def _only(config: Config, key: str) -> CurrentOptions:
    section = config.section(CurrentOptions)
    return replace(section, value={key: section.value.get(key)}).read()
