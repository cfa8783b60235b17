"""`with_lineage`: the one call that adds lineage to a code location."""

import copy
from collections.abc import Iterable, Iterator, Mapping, Sequence
from datetime import timedelta
from os import PathLike, fspath
from pathlib import Path
from typing import Any, Literal, TypeGuard

from dagster import (
    AssetCheckKey,
    AssetCheckSeverity,
    AssetKey,
    AssetsDefinition,
    AssetSpec,
    Definitions,
    GraphDefinition,
    JobDefinition,
    OpDefinition,
    ScheduleDefinition,
)

from lineage_assets.model.errors import LineageError
from lineage_assets.orchestration import internals
from lineage_assets.orchestration.harvest.names import SENSOR, is_harvest
from lineage_assets.orchestration.index import AssetIndex
from lineage_assets.orchestration.internals import CacheableAssetsDefinition, WrappedCacheableAssetsDefinition
from lineage_assets.orchestration.sensor import build_sensor
from lineage_assets.orchestration.sql_asset import link_sql_asset
from lineage_assets.orchestration.wrapper import instrument

CATCH_UP = timedelta(days=1)
Check = Literal["warn", "fail"] | None


def with_lineage(
    defs: Definitions,
    *,
    store: str | PathLike[str] | None = None,
    catch_up: timedelta = CATCH_UP,
    namespaces: Mapping[str, str] | None = None,
    check: Check = None,
    config: str | PathLike[str] | None = None,
    policy: str | PathLike[str] | None = None,
) -> Definitions:
    """Adds column lineage to every materialization, and the sensor `openlineage_sensor`.

    Args:
        defs: All of the code location's definitions. Everything in them is kept.
        store: The store's URL or file. By default `LINEAGE_STORE`, else a file under `DAGSTER_HOME`.
        catch_up: How much history the sensor's first tick sends.
        namespaces: OpenLineage namespaces, by the name of a database whose own is not known, or by
            the namespace that they replace.
        check: Adds an asset check that warns or fails when a column that is read downstream is dropped.
        config: A lineage.yaml. Its sources are harvested and kept current, and shown as external assets.
        policy: A lineage-policy.yaml. Each asset gets a check against it, which blocks if `check` is "fail".
    """
    if not isinstance(defs, Definitions):
        raise LineageError(f"with_lineage takes a dagster.Definitions, not a {type(defs).__name__}.")
    # They may be iterators, which can be read only once.
    listed = ("assets", "asset_checks", "schedules", "sensors", "jobs")
    defs = internals.replace_record(defs, **{name: list(getattr(defs, name) or ()) for name in listed})
    defs = internals.replace_record(defs, assets=_copied_assets(defs))
    added = add_lineage(
        [defs],
        store=store,
        catch_up=catch_up,
        namespaces=namespaces,
        check=check,
        config=config,
        policy=policy,
    )
    index = _index([defs], namespaces)
    assets = [
        _Cacheable(asset, index) if isinstance(asset, CacheableAssetsDefinition) else asset
        for asset in defs.assets or ()
    ]
    return internals.replace_record(
        defs,
        assets=[*assets, *(added.assets or ())],
        jobs=[*(defs.jobs or ()), *(added.jobs or ())],
        schedules=[*(defs.schedules or ()), *(added.schedules or ())],
        sensors=[*(defs.sensors or ()), *(added.sensors or ())],
        asset_checks=[*(defs.asset_checks or ()), *(added.asset_checks or ())],
    )


def add_lineage(
    parts: Sequence[Definitions],
    *,
    store: str | PathLike[str] | None,
    catch_up: timedelta,
    namespaces: Mapping[str, str] | None,
    check: Check,
    config: str | PathLike[str] | None,
    policy: str | PathLike[str] | None,
) -> Definitions:
    """Changes the assets of `parts` in place, and gives the definitions that they do not have yet."""
    if not isinstance(catch_up, timedelta) or catch_up < timedelta(0):
        raise LineageError(f"catch_up must be a timedelta of zero or more, not {catch_up!r}.")
    if check not in (None, "warn", "fail"):
        raise LineageError(f'check must be "warn", "fail" or None, not {check!r}.')
    if not isinstance(namespaces or {}, Mapping):
        raise LineageError('namespaces must be a dict, such as {"shop": "postgres://db:5432"}.')
    location = None if store is None else fspath(store)
    assets = list(filter(_is_traced, _assets(parts)))
    unlinked = _index(parts, namespaces)
    for asset in assets:
        if (linked := link_sql_asset(asset, unlinked)) is not asset:
            internals.overwrite_assets(asset, linked)
    index = _index(parts, namespaces)
    for asset in assets:
        _instrument(asset, index)
    sensor = build_sensor(location, catch_up)
    has_sensor = any(known.name == sensor.name for part in parts for known in part.sensors or ())
    checks = _new_checks(parts, assets, location, check) + _policy_checks(
        parts, assets, location, check, policy
    )
    added = Definitions(sensors=[] if has_sensor else [sensor], asset_checks=checks)
    return added if config is None else Definitions.merge(added, _harvest(parts, index, config, location))


def _harvest(
    parts: Sequence[Definitions], index: AssetIndex, config: str | PathLike[str], store: str | None
) -> Definitions:
    from lineage_assets.orchestration.harvest.definitions import harvest_definitions
    from lineage_assets.orchestration.harvest.keys import OwnAssets
    from lineage_assets.orchestration.harvest.spread import has_workers

    if not isinstance(config, str | PathLike):
        raise LineageError(f"config must be the path of a lineage.yaml, not {config!r}.")
    if any(known.name == SENSOR for part in parts for known in part.sensors or ()):
        return Definitions()
    assets = _assets(parts)
    known = [asset for asset in assets if not isinstance(asset, CacheableAssetsDefinition)]
    parents = {key: index.parents(key) for asset in known for key in _keys(asset)}
    own = OwnAssets(index, parents, len(known) == len(assets))
    return harvest_definitions(Path(config), store, own, any(map(has_workers, parts)))


def _keys(asset: AssetsDefinition | AssetSpec) -> Iterable[AssetKey]:
    return asset.keys if isinstance(asset, AssetsDefinition) else [asset.key]


def _index(parts: Sequence[Definitions], namespaces: Mapping[str, str] | None) -> AssetIndex:
    return AssetIndex((a for a in _assets(parts) if not isinstance(a, CacheableAssetsDefinition)), namespaces)


def _assets(parts: Iterable[Definitions]) -> list[Any]:
    """A schedule or sensor brings the assets that it targets, whether or not they are listed."""
    found: list[Any] = []
    for part in parts:
        found += part.assets or ()
        found += (asset for target in _targets(part) for asset in target.assets_defs)
    return list({id(asset): asset for asset in found}.values())


def _targets(defs: Definitions) -> Iterator[Any]:
    yield from (s.target for s in defs.schedules or () if isinstance(s, ScheduleDefinition))
    yield from (target for sensor in defs.sensors or () for target in sensor.targets)


def _instrument(assets: AssetsDefinition, index: AssetIndex) -> None:
    for name in assets.node_keys_by_output_name:
        instrument(assets.node_def.resolve_output_to_origin_op_def(name), index)


def _new_checks(
    parts: Sequence[Definitions], assets: Sequence[AssetsDefinition], store: str | None, check: Check
) -> list[AssetsDefinition]:
    if check is None:
        return []
    from lineage_assets.orchestration.checks import lineage_checks  # Brings the store and the analysis.

    severity = AssetCheckSeverity.ERROR if check == "fail" else AssetCheckSeverity.WARN
    known = _check_keys(parts)
    built = lineage_checks(assets, store=store, severity=severity, blocking=check == "fail")
    return [checks for checks in built if known.isdisjoint(checks.check_keys)]


def _policy_checks(
    parts: Sequence[Definitions],
    assets: Sequence[AssetsDefinition],
    store: str | None,
    check: Check,
    policy: str | PathLike[str] | None,
) -> list[AssetsDefinition]:
    """The file is read when a check runs, so that a mistake in it cannot break the code location."""
    if policy is None:
        return []
    if not isinstance(policy, str | PathLike):
        raise LineageError(f"policy must be the path of a lineage-policy.yaml, not {policy!r}.")
    from lineage_assets.orchestration.policy_checks import policy_checks

    return policy_checks(assets, Path(policy), store, check == "fail", _check_keys(parts))


def _check_keys(parts: Sequence[Definitions]) -> set[AssetCheckKey]:
    return {key for part in parts for checks in part.asset_checks or () for key in checks.check_keys}


def _copied_assets(defs: Definitions) -> list[Any]:
    """Assets with ops of their own, so that the caller's assets stay as they were.

    An op that something else holds too cannot be copied: Dagster refuses two ops of one name.
    """
    held = {id(node) for node in _shared_nodes(defs)}
    ops: dict[int, OpDefinition] = {}
    copies: dict[int, Any] = {}
    for asset in defs.assets or ():
        copies[id(asset)] = asset
        if _is_traced(asset) and isinstance(node := asset.node_def, OpDefinition) and id(node) not in held:
            copies[id(asset)] = internals.copy_assets(
                asset, node_def=ops.setdefault(id(node), copy.copy(node))
            )
    return list(copies.values())


def _shared_nodes(defs: Definitions) -> Iterator[object]:
    targets = list(_targets(defs))
    for job in (*(defs.jobs or ()), *(target.resolvable_to_job for target in targets)):
        yield from job.all_node_defs if isinstance(job, JobDefinition) else ()
    for asset in filter(
        _is_traced, (*(defs.asset_checks or ()), *(a for t in targets for a in t.assets_defs))
    ):
        yield asset.node_def
    for asset in filter(_is_traced, _assets([defs])):
        yield from asset.node_def.iterate_op_defs() if isinstance(asset.node_def, GraphDefinition) else ()


def _is_traced(asset: object) -> TypeGuard[AssetsDefinition]:
    return (
        isinstance(asset, AssetsDefinition)
        and asset.is_materializable
        and not all(map(is_harvest, asset.keys))
    )


class _Cacheable(WrappedCacheableAssetsDefinition):
    def __init__(self, wrapped: CacheableAssetsDefinition, index: AssetIndex) -> None:
        super().__init__(wrapped.unique_id, wrapped)
        self._index = index

    def transformed_assets_def(self, assets_def: AssetsDefinition) -> AssetsDefinition:
        if _is_traced(assets_def):
            _instrument(assets_def, self._index)
        return assets_def
