"""Whether Claude is on for a project, and a client for one run."""

from collections.abc import Collection
from dataclasses import replace

from lineage_assets.claude.client import Claude
from lineage_assets.claude.options import ClaudeOptions, ClaudeSection
from lineage_assets.store.answers import StoredAnswers
from lineage_assets.store.database import Store
from lineage_assets.sync.config.file import Config


def claude_options(config: Config | None, without: Collection[str] = ()) -> ClaudeOptions:
    """Raises LineageError if a variable is not set, unless only the keys in `without` name it."""
    if config is None:
        return ClaudeOptions()
    section = config.section(ClaudeSection)
    given = {key: value for key, value in (section.value.get("claude") or {}).items() if key not in without}
    return replace(section, value={"claude": given}).read().claude or ClaudeOptions()


def claude_is_on(config: Config | None) -> bool:
    """Reads `enabled` alone, so a key's variable need not be set while Claude is off."""
    return claude_options(config, without=ClaudeOptions.model_fields.keys() - {"enabled"}).enabled


def claude_for(config: Config | None, store: Store | None = None) -> Claude | None:
    """None while Claude is off. Answers are kept in the store, if one is given."""
    if not claude_is_on(config):
        return None
    return Claude(claude_options(config), StoredAnswers(store) if store else None)
