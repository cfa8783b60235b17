"""Follows an asset's function: its arguments are its upstream assets, and what it gives back is the asset."""

import ast
import inspect
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from types import FunctionType

from dagster import AssetKey

from lineage_assets.frames.calls import SETTINGS
from lineage_assets.frames.ends.ledger import Write
from lineage_assets.frames.ends.names import Home, kind_of
from lineage_assets.frames.ends.records import payload
from lineage_assets.frames.engine import Analysis, Input, Request, enter, frame_of
from lineage_assets.frames.pandas.table import DataFrame
from lineage_assets.frames.python.values import (
    Class,
    Instance,
    Made,
    Outside,
    Value,
    known_text,
    listed,
)
from lineage_assets.frames.run import Run
from lineage_assets.frames.values import Opaque
from lineage_assets.model.catalog import Table
from lineage_assets.model.dataset import Dataset
from lineage_assets.model.lineage import Lineage
from lineage_assets.model.names import ASSET_NAMESPACE, DatasetRef, split_name
from lineage_assets.orchestration.declarations import Describe
from lineage_assets.orchestration.index import ends_alike
from lineage_assets.orchestration.live_code import LiveCode, Loaded, is_transparent
from lineage_assets.orchestration.tracer import Step
from lineage_assets.sql.flow.relation import Relation
from lineage_assets.sql.flow.trace import COMPUTED, whole_tables

_EVENTS = ("Output", "MaterializeResult")


class AssetCode:
    """One pass over the function serves all the assets of its step."""

    def __init__(
        self, step: Step, function: FunctionType, inputs: Mapping[str, Input], describe: Describe
    ) -> None:
        self._step, self._describe = step, describe
        self._result: Value = None
        files = Loaded(function.__code__.co_filename)
        self._parents = sorted({parent for key in step.assets.keys for parent in step.index.parents(key)})
        request = Request(
            files,
            files.name_for(function.__code__.co_filename),
            catalog=self,
            home=Home(folder=Path.cwd().as_posix()),
            expected=frozenset(dataset.ref for dataset in describe(self._parents).values()),
        )
        self._analysis = Analysis(request, lambda run: self._follow(run, files, function, inputs))

    @staticmethod
    def function_of(step: Step) -> FunctionType | None:
        """None where there is no source to read, its decorators' included."""
        function = inspect.unwrap(step.function)
        if not (isinstance(function, FunctionType) and Path(function.__code__.co_filename).is_file()):
            return None
        files, wrapper = Loaded(function.__code__.co_filename), step.function
        while wrapper is not function:
            is_own = isinstance(wrapper, FunctionType) and files.holds(wrapper.__code__.co_filename)
            if not (is_own or is_transparent(wrapper)):
                return None
            wrapper = vars(wrapper)["__wrapped__"]
        return function

    def tables_named(self, name: str) -> Sequence[Table]:
        """The assets that a table's name may mean. The step's own may have just changed their columns."""
        step, found = self._step, []
        for key, dataset in self._describe(sorted({*step.index.keys_named(name), *self._parents})).items():
            table = Table.of(dataset)
            if dataset.ref.namespace == ASSET_NAMESPACE:
                table = replace(table, parts=tuple(key.path))
            is_meant = key in self._parents or dataset.ref.namespace != ASSET_NAMESPACE
            if is_meant and table.parts[-1].lower() == name:
                found.append(replace(table, columns=None) if key in step.assets.keys else table)
        return found

    def lineage(self, own: Dataset, key: AssetKey, has_value: bool) -> tuple[Lineage, DatasetRef | None]:
        """Also gives the dataset among its definitions that is the asset, if one is."""
        run, alone = self._analysis.run, len(self._step.assets.keys) == 1
        real = [field.name for field in own.fields] if own.complete else None
        values = self._values(key) if has_value else []
        target = own.ref if values else self._written(own, key, alone)
        line = run.function.lineno if run.function else 1
        returned = [Write(own.ref, _with_index(value) or payload(run, value), line) for value in values]
        if (
            not has_value and target and kind_of(target)
        ):  # A file holds the asset, and is not another name for it.
            returned = [replace(write, dataset=own.ref) for write in run.writes if write.dataset == target]
            target = own.ref
        if alone:
            run.writes += returned
            return self._analysis.lineage(target or own.ref, None, real), target
        writes = returned or [write for write in run.writes if target and write.dataset == target]
        return self._analysis.lineage(target or own.ref, writes, real), target

    def _follow(self, run: Run, files: Loaded, function: FunctionType, inputs: Mapping[str, Input]) -> None:
        live, step = LiveCode(run, files), self._step
        own = live.function(function)
        run.machine.at = (run.tracer.file, own.node)
        arguments = {
            name: _argument(run, inputs[name]) if name in inputs else live.value(value, name, own.node)
            for name, value in step.arguments.items()
            if name in inputs or name not in step.assets.node_def.input_dict
        }
        first = next(iter(own.node.args.args), None)
        if first and first.arg not in step.arguments and first.arg not in own.defaults:
            resources = step.context.resources._asdict()
            wanted = {node.attr for node in _attributes(own.node)} & resources.keys()
            arguments[first.arg] = _context({k: live.value(resources[k], k, own.node) for k in wanted})
        outer = inspect.unwrap(step.function, stop=lambda wrapper: not is_transparent(wrapper))
        self._result = enter(run, own, arguments, None if outer is function else live.function(outer))

    def _values(self, key: AssetKey) -> list[Value]:
        """What the function may have given for this asset."""
        assets, result = self._step.assets, self._result
        events = [item for item in listed(result) if isinstance(item, Made) and item.callee.last in _EVENTS]
        if len(assets.keys) == 1 and not assets.check_specs:
            return [event.get(0, "value") for event in events] or ([] if result is None else [result])
        name = assets.get_output_name_for_asset_key(key)
        names = [output.name for output in assets.node_def.output_defs]
        if isinstance(result, tuple) and len(result) == len(names):
            result = result[names.index(name)]
            return [result.get(0, "value") if result in events else result]
        if len(assets.keys) == 1:
            return [event.get(0, "value") for event in events]
        labels = [_label(event) for event in events]
        chosen = [e for e, label in zip(events, labels, strict=True) if label in (name, key.to_user_string())]
        return [] if None in labels else [event.get(0, "value") for event in chosen]

    def _written(self, own: Dataset, key: AssetKey, alone: bool) -> DatasetRef | None:
        """For an asset with no value: the dataset of its name, or else the only one that it fills."""
        writes = self._analysis.run.writes
        written = list(dict.fromkeys(write.dataset for write in writes))
        if own.ref in written:
            return own.ref
        has_table = own.ref.namespace != ASSET_NAMESPACE
        name = split_name(own.ref.name) if has_table else key.path
        alike = [
            ref for ref in written if ref and not kind_of(ref) and ends_alike(split_name(ref.name), name)
        ]
        if len(alike) == 1:
            return alike[0]
        tables = [ref for ref in written if ref is None or not kind_of(ref)] or written
        filled = {write.dataset for write in writes if write.relation.tables or write.creates}
        found = [ref for ref in tables if ref in filled]
        return found[0] if alone and not has_table and len(found) == 1 else None


def _with_index(value: Value) -> Relation | None:
    """The named levels of a pandas index count among an asset's columns."""
    return value.with_index() if isinstance(value, DataFrame) else None


def _attributes(node: ast.AST) -> list[ast.Attribute]:
    return [part for part in ast.walk(node) if isinstance(part, ast.Attribute)]


def _argument(run: Run, given: Input) -> Value:
    if given.library:
        return frame_of(run, given)
    whole = whole_tables([given.dataset])
    return Opaque(
        run, run.tracer.opaque(f"`{given.dataset.name}`, which is no dataframe,", (), [(COMPUTED, whole)])
    )


def _context(resources: dict[str, Value]) -> Instance:
    """It holds no data, but its resources and the assets that it loads do."""
    held = Instance(Class("resources", [], {}), resources, Outside("resources"))
    names = {"resources": held, "load_asset_value": Outside("load_asset_value")}
    return Instance(Class("context", [], {}), names, Outside(f"{SETTINGS}.context"))


def _label(event: Made) -> str | None:
    """The output's name, or the asset's key."""
    given = event.get(1, "output_name") if event.callee.last == "Output" else event.get(None, "asset_key")
    parts = given.get(0, "path") if isinstance(given, Made) and given.callee.last == "AssetKey" else given
    texts = [known_text(part) if isinstance(part, str) else None for part in listed(parts)]
    return "/".join(filter(None, texts)) if texts and all(texts) else None
