"""The namespace of a project's warehouse, from profiles.yml. Only the address is ever looked at."""

import os
import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from pathlib import Path

from lineage_assets.connectors.dbt.artifacts import PROJECT_FILE, load_yaml
from lineage_assets.model.errors import LineageError
from lineage_assets.model.namespaces import target_namespace

_ENV_VAR = re.compile(
    r"""\{\{-?\s*env_var\(\s*(['"])(?P<name>\w+)\1\s*"""
    r"""(?:,\s*(?:default\s*=\s*)?(?:(['"])(?P<text>.*?)\3|(?P<number>\d+))\s*)?\)"""
    r"""(?:\s*\|\s*(?:as_text|as_number|as_native|int|string|trim))*\s*-?\}\}"""
)


@dataclass(frozen=True, slots=True)
class Target:
    name: str
    namespace: str | None
    database: str | None
    """In lower case."""


@dataclass(frozen=True, slots=True)
class Profile:
    default: str | None = None
    targets: tuple[Target, ...] = ()

    def namespace(self, target: str | None = None) -> str | None:
        wanted = target or self.default
        return next((found.namespace for found in self.targets if found.name == wanted), None)

    def namespace_holding(self, databases: Collection[str], target: str | None = None) -> str | None:
        """The namespace of the target that wrote a manifest, which records only its databases.

        So production's artifacts are not given a developer's default target.
        """
        fitting = [found for found in self.targets if found.database in (None, *databases)]
        chosen = [found for found in fitting if found.name == (target or self.default)] or fitting
        namespaces = {found.namespace for found in chosen}
        return namespaces.pop() if len(namespaces) == 1 else None


def read_profile(project: Path, profiles_dir: Path | None = None, name: str | None = None) -> Profile:
    """The project's profile, looked for where dbt looks. It has no targets if there is none."""
    chosen = profiles_dir or os.environ.get("DBT_PROFILES_DIR")
    folders = [project / chosen] if chosen else [project, Path("~/.dbt").expanduser()]
    file = next((folder / "profiles.yml" for folder in folders if (folder / "profiles.yml").is_file()), None)
    if file is None:
        return Profile()
    name = name or os.environ.get("DBT_PROFILE") or _render(load_yaml(project / PROJECT_FILE).get("profile"))
    profile = load_yaml(file).get(name or "")
    if profile is None:
        return Profile()
    if not isinstance(profile, dict) or not isinstance(profile.get("outputs"), dict):
        raise LineageError(f"the profile {name} in {file} has no outputs")
    return Profile(
        os.environ.get("DBT_TARGET") or _render(profile.get("target", "default")),
        tuple(
            _target(str(key), output, project)
            for key, output in profile["outputs"].items()
            if isinstance(output, dict)
        ),
    )


def _target(name: str, output: Mapping[str, object], project: Path) -> Target:
    settings = {key: value if isinstance(value, dict) else _render(value) for key, value in output.items()}
    unknown = any(output.get(key) and not settings[key] for key in ("path", "port", "host", "server"))
    namespace = None if unknown else target_namespace(settings, project.as_posix())
    names = (settings.get(key) for key in ("dbname", "database", "project", "catalog"))
    database = next(filter(None, names), None)
    if namespace and namespace.startswith("duckdb://") and not database:
        database = Path(namespace.strip(":").rpartition(":")[2]).stem
    return Target(name, namespace, str(database).lower() if database else None)


def _render(value: object) -> str | None:
    """Fills in `env_var`, and runs no other Jinja. None if the value is unknown, or is marked secret."""
    if not isinstance(value, str | int):
        return None
    text = _ENV_VAR.sub(_variable, str(value))
    return None if "{{" in text or "{%" in text else text


def _variable(match: re.Match[str]) -> str:
    if match["name"].startswith("DBT_ENV_SECRET"):
        return match[0]
    default = match["number"] or match["text"]
    return os.environ.get(match["name"], match[0] if default is None else default)
