"""Finds lineage.yaml, and reads it into its sources and sections."""

import os
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeVar, cast

from lineage_assets.claude.options import ClaudeSection
from lineage_assets.model.errors import LineageError
from lineage_assets.model.options import Options, SourceOptions
from lineage_assets.model.text import decode_text
from lineage_assets.model.yaml_text import Keys, YamlText, parse_yaml
from lineage_assets.sync.config.keys import (
    CurrentOptions,
    EntityOptions,
    ExportOptions,
    NameOptions,
    TagOptions,
)
from lineage_assets.sync.config.section import Problem, Section, described, unknown
from lineage_assets.sync.config.values import uses_variables
from lineage_assets.sync.kinds import KINDS, options_of

M = TypeVar("M", bound=Options)

FILE_NAMES = ("lineage.yaml", "lineage.yml")
MAX_BYTES = 2**20

# Each model's fields are keys at the top of the file.
SECTIONS: tuple[type[Options], ...] = (
    NameOptions,
    TagOptions,
    CurrentOptions,
    EntityOptions,
    ClaudeSection,
    ExportOptions,
)

_NAME = re.compile(r"\w[\w.-]{0,99}")
_NAME_RULE = "may hold only letters, digits, `_`, `-` and `.`, with no spaces"


@dataclass(frozen=True, slots=True)
class Entry:
    """One source that the file lists."""

    name: str
    kind: str
    id: str
    """Its name in the store, which is the same in every checkout."""
    section: Section[SourceOptions]

    @property
    def place(self) -> str:
        return self.section.document.place(self.section.keys)


@dataclass(frozen=True, slots=True)
class Config:
    file: Path
    project: str = ""
    sources: tuple[Entry, ...] = ()
    sections: Mapping[type[Options], Section[Options]] = field(default_factory=dict)

    @property
    def folder(self) -> Path:
        return self.file.parent

    def source(self, name: str) -> Entry:
        found = next((entry for entry in self.sources if name in (entry.name, entry.id)), None)
        if found is None:
            raise LineageError(f"{self.file}: {unknown('source', name, [e.name for e in self.sources])}")
        return found

    def section(self, model: type[M]) -> Section[M]:
        return cast("Section[M]", self.sections[model])


def find_config(given: Path | None = None) -> Path | None:
    """`given`, else LINEAGE_CONFIG, else the nearest at or above the working directory in its repository."""
    if named := given or os.environ.get("LINEAGE_CONFIG"):
        path = Path(named).expanduser()
        return (config_in(path) or path / FILE_NAMES[0]) if path.is_dir() else path
    here = Path.cwd()
    for folder in (here, *here.parents):
        if (found := config_in(folder)) or (folder / ".git").exists():
            return found
    return None


def config_in(folder: Path) -> Path | None:
    return file_in(folder, FILE_NAMES)


def file_in(folder: Path, names: Sequence[str]) -> Path | None:
    """A file that may have either of two names."""
    found = [folder / name for name in names if (folder / name).is_file()]
    if len(found) > 1:
        raise LineageError(f"{folder} holds both {' and '.join(names)}; keep one")
    return found[0] if found else None


def read_yaml(file: Path, limit: int = MAX_BYTES) -> YamlText:
    try:
        with file.open("rb") as stream:
            data = stream.read(limit + 1)
        if len(data) > limit:
            raise ValueError(f"it is larger than {limit // 2**20} MB")
        text = decode_text(data)
    except (OSError, ValueError) as error:
        raise LineageError(f"cannot read {file}: {getattr(error, 'strerror', None) or error}") from None
    shown = file.relative_to(Path.cwd()) if file.is_relative_to(Path.cwd()) else file
    return parse_yaml(text, str(shown))


def load_config(file: Path) -> Config:
    """Needs no store, server or environment variable. Raises LineageError with all that is wrong."""
    document = read_yaml(file)
    top = document.value
    if not isinstance(top, dict):
        raise LineageError(
            f"{document.file}:1: it must hold `sources:` and a list. `lineage init` writes one"
        )
    problems = list(_top_problems(top))
    project = str(top.get("project") or "")
    listed = top["sources"] if isinstance(top.get("sources"), list) else []
    entries: dict[str, Entry] = {}
    for number, value in enumerate(listed):
        keys = ("sources", number)
        if found := list(_heading_problems(value, keys)):
            problems += found
            continue
        entry = _entry(document, keys, value, project)
        problems += [*entry.section.problems(), *_source_problems(entry)]
        if (first := entries.setdefault(entry.name.lower(), entry)) is not entry:
            problems.append((keys, f"the source at {first.place} is also named `{entry.name}`"))
    sections = {
        model: Section(document, (), model, {key: top[key] for key in model.model_fields if key in top})
        for model in SECTIONS
    }
    problems += [problem for section in sections.values() for problem in section.problems()]
    if problems:
        raise LineageError(described(document, problems))
    return Config(file.absolute(), project, tuple(entries.values()), sections)


def _top_problems(top: Mapping[str, Any]) -> Iterator[Problem]:
    known = ["project", "sources", *(key for model in SECTIONS for key in model.model_fields)]
    strange = [key for key in top if key not in known]
    yield from (((key,), unknown("key", key, known)) for key in strange)
    if top.get("project") and not _is_name(top["project"]):
        yield ("project",), f"`project` {_NAME_RULE}"
    if not isinstance(top.get("sources") or [], list) or not ("sources" in top or strange):
        yield ("sources",), "`sources` must be a list, each starting with `- name:`"


def _heading_problems(value: Any, keys: Keys) -> Iterator[Problem]:
    if not isinstance(value, dict):
        yield keys, "a source must be a mapping with a `name` and a `kind`"
        return
    for key in ("name", "kind"):
        if not value.get(key):
            meant = [other for other in value if f"mean `{key}`" in unknown("key", other, ("name", "kind"))]
            advice = f"; did you mean `{key}` for `{meant[0]}`?" if meant and key not in value else ""
            yield (*keys, *meant[:1]), f"this source has no `{key}`{advice}"
    if value.get("name") and not _is_name(value["name"]):
        yield (*keys, "name"), f"`name` {_NAME_RULE}"
    if value.get("kind") and _kind(value) not in KINDS:
        yield (*keys, "kind"), unknown("kind", str(value["kind"]), KINDS)


def _entry(document: YamlText, keys: Keys, value: dict[str, Any], project: str) -> Entry:
    name, kind = value["name"], _kind(value)
    rest = {key: item for key, item in value.items() if key not in ("name", "kind")}
    section = Section(document, keys, options_of(kind), rest, ("name", "kind"))
    return Entry(name, kind, f"{kind}:{project}/{name}" if project else f"{kind}:{name}", section)


def _source_problems(entry: Entry) -> Iterator[Problem]:
    from lineage_assets.sql import known_dialect

    keys, value = entry.section.keys, entry.section.value
    mistyped = any("mean `path`" in message for _, message in entry.section.problems())
    if entry.section.model.needs_path and not (value.get("path") or value.get("git") or mistyped):
        yield keys, f"a source of kind {entry.kind} needs a `path`"
    if value.get("revision") and not value.get("git"):
        yield (*keys, "revision"), "`revision` needs `git`, which is `.` for the repository of this file"
    dialect = value.get("dialect")
    if isinstance(dialect, str) and not uses_variables(dialect) and known_dialect(dialect) is None:
        common = ("postgres", "snowflake", "bigquery", "redshift", "duckdb", "databricks", "spark", "tsql")
        yield (*keys, "dialect"), unknown("dialect", dialect, (*common, "oracle", "mysql", "trino", "hive"))


def _kind(value: Mapping[str, Any]) -> str:
    return str(value["kind"]).strip().lower().replace("-", "_")


def _is_name(value: Any) -> bool:
    return isinstance(value, str) and bool(_NAME.fullmatch(value))
