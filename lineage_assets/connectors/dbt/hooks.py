"""The hooks of a node that may write data. Grants, indexes and the like have no lineage."""

import re
from dataclasses import dataclass
from functools import lru_cache

from lineage_assets.connectors.dbt.manifest import Manifest, config_of
from lineage_assets.connectors.dbt.templates import render

_WRITES = re.compile(
    r"\b(?:insert\s+(?:into|overwrite|or)|merge\s+into|delete\s+from|update\s[^;]{1,300}?\sset\s"
    r"|(?:copy|unload|call|exec|execute\s+immediate)\s+[\w\"`\[({]|load\s+data|export\s+data|swap\s+with"
    r"|create\s+(?:\w+\s+){0,4}?(?:table|view)\s)",
    re.IGNORECASE,
)
_NOT_SQL = re.compile(r"\{#.*?#\}|\{%-?\s*call\b|--[^\n]*|\bgrant\s[^;]*", re.DOTALL | re.IGNORECASE)


@dataclass(frozen=True, slots=True)
class Hooks:
    sql: tuple[str, ...] = ()
    unread: tuple[str, ...] = ()
    """The templates whose SQL only dbt could produce."""


@lru_cache(maxsize=256)  # Many nodes call one long macro.
def may_write(code: str) -> bool:
    return _WRITES.search(_NOT_SQL.sub(" ", code)) is not None


def hook_templates(manifest: Manifest, unique_id: str) -> list[str]:
    config = config_of(manifest.nodes[unique_id])
    hooks = [hook for name in ("pre-hook", "post-hook") for hook in config.get(name) or ()]
    return [str(hook.get("sql", "") if isinstance(hook, dict) else hook) for hook in hooks]


def hooks_of(manifest: Manifest, unique_id: str) -> Hooks:
    """dbt keeps hooks only as templates, even in a compiled manifest."""
    sql, unread = [], []
    for template in hook_templates(manifest, unique_id):
        rendered = render(template, manifest, unique_id, loose=True)
        if rendered is not None:
            sql += [rendered] if may_write(rendered) else []
        elif may_write(template) or _calls_a_writer(template, manifest, unique_id):
            unread.append(template)
    return Hooks(tuple(sql), tuple(unread))


def _calls_a_writer(template: str, manifest: Manifest, unique_id: str) -> bool:
    names = set(re.findall(r"(\w+)\s*\(", template))
    called = [macro for macro in manifest.macros(unique_id) if macro.get("name") in names]
    reached = [inner for macro in called for inner in (macro, *manifest.macros(macro["unique_id"]))]
    return any(may_write(macro.get("macro_sql") or "") for macro in reached if macro["package_name"] != "dbt")
