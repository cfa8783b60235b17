"""One extraction: gather what the parsers left, ask what is new, check every claim, and record the rest."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from functools import partial
from pathlib import Path

from lineage_assets.analysis.review.findings import finding_items
from lineage_assets.analysis.review.item import Item, Kind
from lineage_assets.analysis.review.owners import stated_owner_items
from lineage_assets.claude.client import Claude
from lineage_assets.claude.errors import ClaudeError, Reason
from lineage_assets.model.errors import LineageError
from lineage_assets.model.findings import SOURCE_PREFIX
from lineage_assets.model.lineage import Lineage
from lineage_assets.model.memory_graph import MemoryGraph
from lineage_assets.model.names import ASSET_SOURCE
from lineage_assets.model.report import Alias, Report
from lineage_assets.model.source import Remembered
from lineage_assets.store import scans, upkeep
from lineage_assets.store.answers import StoredAnswers
from lineage_assets.store.database import Store, StoreError
from lineage_assets.store.history import standing_claims
from lineage_assets.store.record import record, retire
from lineage_assets.sync.config.claude import claude_options
from lineage_assets.sync.decisions import load_decisions
from lineage_assets.sync.extraction.areas import (
    PATHS,
    configured_paths,
    is_here,
    named_path,
    open_area,
)
from lineage_assets.sync.extraction.asking import Asking, united
from lineage_assets.sync.extraction.evidence import checked
from lineage_assets.sync.extraction.guesses import guessed
from lineage_assets.sync.extraction.known import Known
from lineage_assets.sync.extraction.outcome import UNREADABLE, Extraction, Unread, planned
from lineage_assets.sync.extraction.packing import packed, pieces_of
from lineage_assets.sync.extraction.passages import Passage, gapped_by_source, passages_of
from lineage_assets.sync.extraction.prompt import Piece, prefix_for
from lineage_assets.sync.project import STATED, Project
from lineage_assets.sync.scan import ScanProgress
from lineage_assets.sync.settling import Settled, settle, survey_of

_NOT_SENT = ClaudeError(Reason.WAITING, "it is in a message batch, which the next run collects")


@dataclass(frozen=True, slots=True)
class Scope:
    """What may be sent."""

    sources: Sequence[str]
    paths: Sequence[Path] = ()
    """If there are any, only the files under them."""
    is_full: bool = False
    """Also `claude.paths`, and the code of Dagster's assets."""


@dataclass(frozen=True, slots=True)
class _Gathered:
    passages: Sequence[Passage]
    is_whole: bool


def extract(
    store: Store,
    project: Project,
    scope: Scope,
    *,
    dry_run: bool = False,
    progress: ScanProgress | None = None,
) -> Extraction:
    """The caller has seen to it that the user wants this. A dry run sends and records nothing."""
    options = claude_options(project.config, without=("api_key",) if dry_run else ())
    options = options.model_copy(update={"enabled": not dry_run})
    names = [name for name in scope.sources if not name.startswith((STATED, SOURCE_PREFIX))]
    names += [*configured_paths(project.config, options), ASSET_SOURCE] if scope.is_full else []
    names += [named_path(path) for path in scope.paths if path.expanduser().exists()]
    with Claude(options) as claude:
        run = _Run(store, project, claude, progress)
        run.result.is_dry = dry_run
        run.gather(names)
        run.ask(scope)
        if not dry_run:
            run.gather([name for name in run.earlier if is_here(name) and name not in names])
            run.record()
            if (settled := run.settle()) and run.result.findings:
                run.result.conflicts = run.conflicts(settled.aliases)
    return run.result


def replay(store: Store, project: Project, scanned: Collection[str]) -> list[str]:
    """Checks the kept answers against today's files and graph, and gives warnings."""
    try:
        options = claude_options(
            project.config, without=("enabled", "api_key", "base_url", "region", "budget")
        )
    except LineageError as error:
        return [f"What Claude inferred was not checked against the files: {error}"]
    run = _Run(store, project, Claude(options), None)
    # A shared store also holds other projects' areas, whose files this one cannot see.
    own = {*scanned, *configured_paths(project.config, options), ASSET_SOURCE}
    run.gather([name for name in run.earlier if name in own or is_here(name)])
    run.record()
    run.settle()
    return run.result.warnings


class _Run:
    def __init__(self, store: Store, project: Project, claude: Claude, progress: ScanProgress | None) -> None:
        self._store, self._project, self._options = store, project, claude.options
        self._asking = Asking(claude, StoredAnswers(store), progress and partial(progress, "Claude"))
        self.result = Extraction(claude.meter)
        with store.read() as connection:
            claims = [one for one in standing_claims(connection) if not one.source.startswith(SOURCE_PREFIX)]
            self._recorded = {one.name for one in upkeep.sources(connection)}
        self._known = Known(MemoryGraph(claims))
        self.earlier = [n.removeprefix(SOURCE_PREFIX) for n in self._recorded if n.startswith(SOURCE_PREFIX)]
        self._seen: set[Path] = set()
        self._areas: dict[str, _Gathered] = {}
        self._pieces: dict[tuple[str, str], list[Piece]] = {}
        self._wanted: list[Passage] = []

    def gather(self, names: Sequence[str]) -> None:
        """A file that lies in two areas counts in one: a source's before a path's."""
        gapped, seen = gapped_by_source(self._known), self._seen
        for name in sorted(set(names), key=lambda name: (name.startswith(PATHS), is_here(name), name)):
            if self._has_left(name):
                continue
            try:
                with open_area(name, self._project.config) as area:
                    found = list(passages_of(area, gapped.get(name, ()), self._known, self._options.exclude))
            except StoreError:
                raise
            except LineageError as error:
                self.result.warnings.append(f"Claude was given nothing of {name}: {error}")
                continue
            self.result.warnings += area.unlisted
            fresh = [one for one in found if one.gapped or one.path not in seen]
            seen.update(one.path for one in found if one.path)
            self._areas[name] = _Gathered(fresh, is_whole=not area.unlisted)
            self._pieces |= {
                (name, one.place): pieces_of(one, self._options) for one in fresh if not one.problem
            }
        self._asking.recall([piece for pieces in self._pieces.values() for piece in pieces])

    def ask(self, scope: Scope) -> None:
        asking, result, options = self._asking, self.result, self._options
        roots = [path.expanduser().resolve() for path in scope.paths]
        self._wanted = [
            one
            for area in self._areas.values()
            for one in area.passages
            if not roots or one.path is None or any(map(one.path.is_relative_to, roots))
        ]
        pieces = [piece for one in self._wanted for piece in self._pieces.get((one.area, one.place), ())]
        result.files = len(self._wanted)
        result.unchanged = result.meter.remembered = sum(map(self._is_answered, self._wanted))
        asking.recall_failures(pieces)
        if not result.is_dry:
            asking.resume()
        due = asking.unanswered(pieces)
        requests, prefix = packed(due, self._known), prefix_for(due, self._known, options.conventions)
        is_large = options.batches == "auto" and scope.is_full and len(requests) > 1
        result.batched = options.provider == "anthropic" and (options.batches == "always" or is_large)
        if result.is_dry:
            result.requests = list(planned(requests, prefix, options))
        else:
            asking.ask(requests, prefix, result.batched)
        sent = {piece.key for piece in due} if result.is_dry else set()
        in_order = sorted(self._wanted, key=lambda one: one.place)
        result.unread = [unread for one in in_order if (unread := self._unread(one, sent))]

    def record(self) -> None:
        reports = {name: list(self._reports(area.passages)) for name, area in self._areas.items()}
        with self._store.write() as connection:
            for name, area in self._areas.items():
                source = SOURCE_PREFIX + name
                at = scans.not_before_last(connection, source, datetime.now(UTC))
                before = scans.remembered(connection, source)
                said = [replace(report, at=at) for report in reports[name] if report.statements]
                digests = {one.place: one.digest for one in area.passages}
                gone = _outdated(before, area, {report.unit for report in reports[name]})
                gone -= {report.unit for report in said}
                record(connection, said)
                retire(connection, source, gone, at)
                now = {report.unit: Remembered(digests[report.unit], "", "") for report in said}
                scans.remember(connection, source, now, gone)
            for name in filter(self._has_left, self.earlier):
                upkeep.forget(connection, SOURCE_PREFIX + name, datetime.now(UTC))

    def settle(self) -> Settled | None:
        """Applies people's decisions to what was recorded. None if they cannot be read."""
        try:
            return settle(self._store, self._project)
        except StoreError:
            raise
        except LineageError:
            return None

    def conflicts(self, aliases: Sequence[Alias]) -> list[Item]:
        """Those that nobody has answered."""
        decided = load_decisions(self._project.decisions_file)
        with self._store.read() as connection:
            survey = survey_of(connection, self._project, aliases)
        found = [item for item in finding_items(survey) if item.kind is Kind.DOCUMENT]
        found += [item for item in stated_owner_items(survey) if len(item.choices) > 1]
        return list({item.id: item for item in found if item.id not in decided.by_id}.values())

    def _reports(self, passages: Sequence[Passage]) -> Iterator[Report]:
        wanted = {(one.area, one.place) for one in self._wanted}
        for passage in filter(self._is_answered, passages):
            pieces = self._pieces[passage.area, passage.place]
            proven = checked(united([self._asking.claims[one.key] for one in pieces]), passage, self._known)
            found = guessed(proven, passage, self._known)
            if (passage.area, passage.place) in wanted:
                self.result.dropped += proven.dropped
                self.result.parsed += found.parsed
                self.result.findings += found.findings
                self.result.edges += sum(len(definition.edges) for definition in found.definitions)
            source, lineage = SOURCE_PREFIX + passage.area, Lineage(tuple(found.definitions))
            yield Report(source, passage.place, datetime.now(UTC), lineage, findings=tuple(found.findings))

    def _is_answered(self, passage: Passage) -> bool:
        pieces = self._pieces.get((passage.area, passage.place))
        return pieces is not None and all(piece.key in self._asking.claims for piece in pieces)

    def _unread(self, passage: Passage, planned: set[str]) -> Unread | None:
        if passage.problem:
            return Unread(passage.place, UNREADABLE, passage.problem)
        for piece in self._pieces[passage.area, passage.place]:
            if piece.key not in self._asking.claims and piece.key not in planned:
                error = self._asking.failures.get(piece.key, _NOT_SENT)
                return Unread(passage.place, error.reason.value, str(error))
        return None

    def _has_left(self, name: str) -> bool:
        config, place = self._project.config, name.partition(":")[2]
        if name.startswith(PATHS) and Path(place).is_absolute():
            return Path(place).is_relative_to(self._project.folder) and not Path(place).exists()
        if name.startswith(PATHS):
            is_ours = config is not None and place.partition("./")[0].rstrip("/") == config.project
            return is_ours and name not in configured_paths(config, self._options)
        return name not in self._recorded and name not in [e.id for e in (config.sources if config else ())]


def _outdated(before: Mapping[str, Remembered], area: _Gathered, answered: set[str]) -> set[str]:
    """A file that could not be read or asked about keeps what was said of it, unless its text has changed."""
    now = {one.place: one for one in area.passages}
    return {
        place
        for place, old in before.items()
        if place in answered
        or (area.is_whole if place not in now else not now[place].problem and now[place].digest != old.digest)
    }
