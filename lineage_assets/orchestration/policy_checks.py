"""The policy as an asset check.

The store has the systems outside Dagster, but lags a run by a tick of the sensor. So each asset's
newest lineage is taken from Dagster's event log, and laid over it.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from pathlib import Path

import dagster as dg

from lineage_assets.analysis.governance.policy import Result, Verdict, judge
from lineage_assets.model.definition import Definition
from lineage_assets.model.memory_graph import MemoryGraph
from lineage_assets.model.names import ASSET_SOURCE, asset_ref
from lineage_assets.model.report import Claim, Statement
from lineage_assets.model.rulebook import Severity, merged
from lineage_assets.model.secrets import redact
from lineage_assets.model.source import digest_of
from lineage_assets.orchestration.payload import read_payload
from lineage_assets.store.database import open_store
from lineage_assets.store.history import standing_claims
from lineage_assets.sync.config import config_in, load_config
from lineage_assets.sync.governance.rulebooks import load_rulebook
from lineage_assets.sync.project import Project

CHECK_NAME = "lineage_policy"

_MOST_LINES = 20


def policy_checks(
    assets: Iterable[dg.AssetsDefinition],
    policy: Path,
    store: str | None,
    blocking: bool,
    known: Collection[dg.AssetCheckKey],
) -> list[dg.AssetsDefinition]:
    """Each step loads the graph, so all assets share one, unless each has to hold back its own readers."""
    keys = sorted({key for found in assets for key in found.keys})
    inspector = _Inspector(policy.absolute(), store, keys)
    wanted = [key for key in keys if dg.AssetCheckKey(key, CHECK_NAME) not in known]
    groups = [[key] for key in wanted] if blocking else [wanted]
    return [_step(group, inspector, blocking) for group in groups if group]


def _step(keys: Sequence[dg.AssetKey], inspector: "_Inspector", blocking: bool) -> dg.AssetsDefinition:
    about = f"It meets the rules of {inspector.policy.name}."

    @dg.multi_asset_check(
        name=f"{CHECK_NAME}_{digest_of([key.path for key in keys])[:10]}" if blocking else CHECK_NAME,
        specs=[
            dg.AssetCheckSpec(CHECK_NAME, asset=key, description=about, blocking=blocking) for key in keys
        ],
        can_subset=True,
    )
    def step(context: dg.AssetCheckExecutionContext) -> Iterator[dg.AssetCheckResult]:
        asked = sorted(key.asset_key for key in context.selected_asset_check_keys)
        try:
            found = inspector.results(context.instance, asked)
            results = [_result(key, found[key]) for key in asked]
        except Exception as error:  # Lineage never fails a user's run by a fault of its own.
            results = [_outcome(key, False, f"The policy could not be checked: {error}") for key in asked]
        yield from results

    return step


@dataclass(frozen=True)
class _Inspector:
    policy: Path
    store: str | None
    keys: Sequence[dg.AssetKey]

    def results(
        self, instance: dg.DagsterInstance, asked: Sequence[dg.AssetKey]
    ) -> Mapping[dg.AssetKey, Sequence[Result] | None]:
        """None for an asset that is not in the graph."""
        config = config_in(self.policy.parent)
        project = Project(self.policy.parent, load_config(config) if config else None)
        own = load_rulebook(project, policy=self.policy)
        graph = MemoryGraph(self._claims(instance))
        refs, names = {key: graph.resolve(asset_ref(key.path)) for key in asked}, set(graph.names())
        found = defaultdict(list)
        for result in judge(graph, merged(graph.rulebooks(), own), set(refs.values())).results:
            found[result.dataset].append(result)
        return {key: found[ref] if ref in names else None for key, ref in refs.items()}

    def _claims(self, instance: dg.DagsterInstance) -> list[Claim[Statement]]:
        fresh: list[Claim[Statement]] = []
        variants: dict[str, set[str]] = {}
        for key, entry in instance.get_latest_materialization_events(self.keys).items():
            event = entry and entry.asset_materialization
            if entry and event and (lineage := read_payload(event.metadata)):
                unit, at = key.to_user_string(), datetime.fromtimestamp(entry.timestamp, UTC)
                variants[unit] = {one.variant for one in lineage.definitions}
                fresh += [
                    Claim(replace(one, source=ASSET_SOURCE), ASSET_SOURCE, unit, at)
                    for one in lineage.definitions
                ]
                fresh += [Claim(one, ASSET_SOURCE, unit, at) for one in lineage.datasets]
        with open_store(self.store, create=True) as store, store.read() as connection:
            stored = standing_claims(connection)
        return [*(claim for claim in stored if not _is_replaced(claim, variants)), *fresh]


def _is_replaced(claim: Claim[Statement], variants: Mapping[str, Collection[str]]) -> bool:
    """An incremental run leaves the lineage of the full one standing."""
    if claim.source != ASSET_SOURCE or claim.unit not in variants:
        return False
    variant = claim.statement.variant if isinstance(claim.statement, Definition) else ""
    return not variant or variant in variants[claim.unit]


def _result(key: dg.AssetKey, results: Sequence[Result] | None) -> dg.AssetCheckResult:
    if results is None:
        return _outcome(key, False, "No lineage is known for it yet, so the policy could not be checked.")
    faults = [one for one in results if one.verdict is not Verdict.PASS]
    if not faults:
        rules = ", ".join(dict.fromkeys(one.rule.name for one in results))
        return _outcome(key, True, f"It meets {rules}." if rules else "No rule covers it.")
    lines = [f"{one.rule.name}, {one.subject}: {one.message}" for one in faults[:_MOST_LINES]]
    lines += [f"And {len(faults) - _MOST_LINES} more: see `lineage policy`."] * (len(faults) > _MOST_LINES)
    broken = any(one.verdict is Verdict.FAIL and one.rule.severity is Severity.ERROR for one in faults)
    return _outcome(key, False, "\n".join(lines), broken)


def _outcome(key: dg.AssetKey, passed: bool, text: str, broken: bool = False) -> dg.AssetCheckResult:
    severity = dg.AssetCheckSeverity.ERROR if broken else dg.AssetCheckSeverity.WARN
    return dg.AssetCheckResult(
        passed=passed, asset_key=key, check_name=CHECK_NAME, severity=severity, description=redact(text)
    )
