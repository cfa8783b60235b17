"""lineage.yaml: the one file that lists a company's systems."""

from lineage_assets.sync.config.file import (
    FILE_NAMES,
    SECTIONS,
    Config,
    Entry,
    config_in,
    file_in,
    find_config,
    load_config,
    read_yaml,
)

__all__ = [
    "FILE_NAMES",
    "SECTIONS",
    "Config",
    "Entry",
    "config_in",
    "file_in",
    "find_config",
    "load_config",
    "read_yaml",
]
