"""The lineage of a path or a git revision, with no store."""

import shutil
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

from lineage_assets.connectors.dbt import is_dbt
from lineage_assets.connectors.sql_files.source import SqlFiles
from lineage_assets.model.canonical import step_of
from lineage_assets.model.catalog import MemoryCatalog, Table
from lineage_assets.model.definition import Definition, Gap, GapKind
from lineage_assets.model.errors import LineageError
from lineage_assets.model.graph import Graph
from lineage_assets.model.lineage import Lineage, combine
from lineage_assets.model.memory_graph import MemoryGraph
from lineage_assets.model.names import split_name
from lineage_assets.model.options import Setting
from lineage_assets.model.rulebook import Requirement, Rulebook
from lineage_assets.model.source import Source
from lineage_assets.sync.check_side import as_decided, listed_sources
from lineage_assets.sync.config import config_in, load_config
from lineage_assets.sync.git import checked_out
from lineage_assets.sync.governance.rulebooks import load_rulebook, policy_in
from lineage_assets.sync.listing import list_folder
from lineage_assets.sync.ownership import is_note
from lineage_assets.sync.paths import WHAT_IS_READ, Options, sources_at
from lineage_assets.sync.project import Project, find_project
from lineage_assets.sync.reading import Past, Progress, Shelf, read_units


@dataclass(frozen=True, slots=True)
class Harvest:
    lineage: Lineage
    warnings: tuple[str, ...]
    rulebook: Rulebook = field(default_factory=Rulebook)


def harvest(
    path_or_revision: str,
    *,
    within: Path | None = None,
    dialect: str | None = None,
    namespace: str | None = None,
    compile: bool = False,
    progress: Progress | None = None,
    shelf: Shelf | None = None,
) -> Harvest:
    """One side of a check. Of a revision it reads `within`, which is by default the working directory.

    A unit that cannot be read becomes a gap. A source that cannot be read raises LineageError.
    Sides that are given one `shelf` parse only once what they have in common.
    """
    read = partial(_read, progress=progress, shelf=shelf)
    options = Options(dialect, namespace, compile, for_check=True)
    if path_or_revision and Path(path_or_revision).expanduser().exists():
        path = Path(path_or_revision).expanduser()
        return _harvest(path, config_in(path), options, read)
    within = (within or Path.cwd()).resolve()
    with checked_out(path_or_revision, within) as place:
        if compile:
            _lend_profiles(within, place)
        try:
            # A revision from before lineage.yaml is read as today's file says, so that names agree.
            found = _harvest(place, config_in(place) or config_in(within), options, read)
        except LineageError as error:
            raise LineageError(str(error).replace(str(place), f"{path_or_revision}:{within.name}")) from None
    shown = (warning.replace(str(place), f"{path_or_revision}:{within.name}") for warning in found.warnings)
    return replace(found, warnings=tuple(shown))


def graph_of_texts(files: Mapping[str, str], dialect: str | None, project: Project) -> Graph:
    """One side of a check, from SQL texts by name. The names are labels: no file is read."""
    source = SqlFiles(Setting("sql", Path(), for_check=True), dialect, texts=files)
    return MemoryGraph.of(as_decided(_read([source]).lineage, project))


def _harvest(
    path: Path, config_file: Path | None, options: Options, read: Callable[[Sequence[Source]], Harvest]
) -> Harvest:
    """Both sides are judged under the aliases and decisions of the working directory."""
    config, project = load_config(config_file) if config_file else None, find_project()
    if project.config is None and config:
        project = Project(config.folder, config)
    has_own = path.is_dir() and (config_in(path) or policy_in(path))
    book = load_rulebook(Project(path, config) if has_own else project)
    if config:
        here = replace(config, file=path.absolute() / config.file.name)
        owners = any(Requirement.OWNER in rule.require for rule in book.rules)
        sources, skipped = listed_sources(here, options, is_borrowed=here.file != config.file, owners=owners)
    else:
        located = (one for one in sources_at(path, options) if one.found.kind != "documents")
        sources, skipped = [one.source for one in located if not one.found.is_empty], []
    if not sources:
        raise LineageError(" ".join((f"{path} holds nothing to read.", *(skipped or [WHAT_IS_READ]))))
    found = read(sources)
    return Harvest(as_decided(found.lineage, project), (*skipped, *found.warnings), book)


def _read(sources: Sequence[Source], progress: Progress | None = None, shelf: Shelf | None = None) -> Harvest:
    known = MemoryCatalog()
    parts: list[Lineage] = []
    warnings: list[str] = []
    for source in sources:
        plan = source.plan(known)
        readings = read_units(plan.units, Past(), progress, shelf)
        if shelf is not None:
            good = (one for one in readings if one.unit.digest and not one.remembered.problem)
            shelf |= {(one.unit.key, one.remembered.digest): (one.lineage, one.remembered) for one in good}
        found = combine(reading.lineage for reading in sorted(readings, key=lambda one: one.unit.key))
        parts += [found, Lineage(runs=tuple(plan.runs), checks=tuple(plan.checks))]
        if plan.partial:
            gap = Gap(GapKind.UNPARSED, " ".join(("Part of the source could not be read.", *plan.warnings)))
            parts.append(Lineage((Definition(None, gaps=(gap,)),)))
        warnings += [*plan.warnings, *(one.remembered.problem for one in readings if one.remembered.problem)]
        for dataset in sorted((one for one in found.datasets if not is_note(one)), key=step_of):
            relation = dict(dataset.properties).get("relation", dataset.ref.name)
            known.add(replace(Table.of(dataset), parts=split_name(relation)))
    return Harvest(combine(parts), tuple(warnings))


def _lend_profiles(checkout: Path, worktree: Path) -> None:
    """A dbt profile holds credentials, so it is often kept beside the project but out of git."""
    for project in (worktree, *list_folder(worktree, (), is_dbt).projects):
        own, theirs = checkout / project.relative_to(worktree) / "profiles.yml", project / "profiles.yml"
        if own.is_file() and not theirs.exists() and not theirs.is_symlink():
            shutil.copyfile(own, theirs)
