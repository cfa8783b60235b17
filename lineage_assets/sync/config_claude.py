"""Whether Claude is on for a project, and a client for one run."""

from dataclasses import replace

from lineage_assets.claude.client import Claude
from lineage_assets.claude.options import ClaudeOptions, ClaudeSection
from lineage_assets.store.answers import StoredAnswers
from lineage_assets.store.database import Store
from lineage_assets.sync.config import Config


def claude_options(config: Config | None) -> ClaudeOptions:
    """Raises LineageError if a variable that they name is not set."""
    return (config.section(ClaudeSection).read().claude if config else None) or ClaudeOptions()


def claude_is_on(config: Config | None) -> bool:
    """Reads `enabled` alone, so a key's variable need not be set while Claude is off."""
    if config is None:
        return False
    section = config.section(ClaudeSection)
    enabled = (section.value.get("claude") or {}).get("enabled")
    only = replace(section, value={"claude": {"enabled": enabled}}).read().claude
    return bool(only and only.enabled)


def claude_for(config: Config | None, store: Store | None = None) -> Claude | None:
    """None while Claude is off. Answers are kept in the store, if one is given."""
    if not claude_is_on(config):
        return None
    return Claude(claude_options(config), StoredAnswers(store) if store else None)
