"""Turns the SQL that a step ran into an asset's lineage."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from dagster import AssetKey

from lineage_assets.model.catalog import Table
from lineage_assets.model.dataset import Dataset, DatasetKind, Field
from lineage_assets.model.definition import Basis, Definition, GapKind
from lineage_assets.model.lineage import Lineage
from lineage_assets.model.names import ASSET_NAMESPACE, DatasetRef, asset_ref, match_name, split_name
from lineage_assets.model.text import decode_text
from lineage_assets.orchestration.completion import untraced, with_alias
from lineage_assets.orchestration.declarations import Describe
from lineage_assets.orchestration.declare import Attachment
from lineage_assets.orchestration.index import AssetIndex, ends_alike
from lineage_assets.orchestration.live_code import short_path
from lineage_assets.orchestration.schemas import documented
from lineage_assets.orchestration.tracer import Step
from lineage_assets.sql import SqlContext, analyze

_SEVERAL_SELECTS = (
    "Several SELECTs are attached, and it is not known how they make the asset. "
    "Attach only the one that is its content, or use `declare_lineage`."
)


def attached_lineage(
    own: Dataset,
    key: AssetKey,
    attachments: Sequence[Attachment],
    step: Step,
    describe: Describe,
    frames: Mapping[str, Dataset],
    has_value: bool,
) -> Lineage | None:
    """None if none of the SQL is this asset's. `frames` are the function's inputs, by parameter name."""
    mine = [a for a in attachments if a.key == key] or [a for a in attachments if a.key is None]
    if not mine:
        return None
    claimed = mine[0].key == key or len(step.assets.keys) == 1
    script = _joined(mine)
    if script.target:
        own = _as_found(own, key, script.target, script.is_view)
    catalog = _AssetCatalog(script, key, step.index, describe, frames)
    file, first_line = _place(script)
    job = step.index.job(key).name
    context = SqlContext(
        script.dialect,
        catalog,
        script.namespace,
        script.search_path,
        job=job,
        file=file,
        first_line=first_line,
    )
    found = analyze(script.sql, context)
    written = _own_table(found.definitions, own, key, claimed, has_value)
    if written is None and not claimed:
        return None
    if written is None:  # Then the asset is the result of the last SELECT.
        found, written = _selected(script, context, own), own.ref
    own = as_written(own, key, written, found.datasets)
    definitions = tuple(
        replace(respelled(d, own) if d.dataset == written else d, basis=Basis.RUNTIME)
        for d in found.definitions
        if (claimed or d.dataset == written) and (d.gaps or (d.dataset and (d.columns or d.edges)))
    )
    inputs = {ref for definition in definitions for ref in definition.inputs}
    stubs = [with_alias(Dataset(ref), asset) for ref, asset in catalog.assets.items() if ref in inputs]
    others = [dataset for dataset in found.datasets if claimed and dataset.ref not in (written, own.ref)]
    return Lineage(definitions, (own, *others, *(s for s in stubs if s.ref.namespace != ASSET_NAMESPACE)))


def _selected(script: Attachment, context: SqlContext, own: Dataset) -> Lineage:
    """The lineage of an asset that is the result of its last SELECT, as far as that can be trusted."""
    columns = [field.name for field in own.fields] if script.target and own.complete else None
    found = analyze(script.sql, replace(context, target=own.ref, target_columns=columns))
    if script.target:
        return found
    selects = [d for d in found.definitions if d.dataset in (None, own.ref) and d.columns and d.inputs]
    # One query that is run for each day, or for each page, is still one query.
    if len({frozenset((e.source, e.column, e.subtype) for e in d.edges) for d in selects}) > 1:
        inputs = (ref for definition in selects for ref in definition.inputs)
        unknown = untraced(own, context.job or "", inputs, GapKind.OPAQUE_CODE, _SEVERAL_SELECTS)
        others = (definition for definition in found.definitions if definition not in selects)
        return replace(found, definitions=(*others, unknown))
    kept = (_within(d, own) if d.dataset == own.ref and own.complete else d for d in found.definitions)
    return replace(found, definitions=tuple(kept))


def _within(definition: Definition, own: Dataset) -> Definition:
    """Without the selected columns that the body went on to drop or rename."""
    real = {field.name.lower() for field in own.fields}
    gone = {column.name for column in definition.columns if column.name.lower() not in real}
    return replace(
        definition,
        columns=tuple(column for column in definition.columns if column.name not in gone),
        edges=tuple(edge for edge in definition.edges if edge.column not in gone),
        gaps=tuple(gap for gap in definition.gaps if gap.column not in gone),
    )


def respelled(definition: Definition, own: Dataset) -> Definition:
    """As a definition of `own`, in the letter case of its columns."""
    alike: dict[str, list[str]] = {}
    for field in own.fields:
        alike.setdefault(field.name.lower(), []).append(field.name)

    def spelled(name: str) -> str:
        return match_name(name, alike.get(name.lower(), ())) or name

    return replace(
        definition,
        dataset=own.ref,
        columns=tuple(replace(column, name=spelled(column.name)) for column in definition.columns),
        edges=tuple(replace(e, column=e.column and spelled(e.column)) for e in definition.edges),
        gaps=tuple(replace(gap, column=gap.column and spelled(gap.column)) for gap in definition.gaps),
    )


def _joined(attachments: Sequence[Attachment]) -> Attachment:
    """One script, so that a temporary table in one call is traced through in the next."""
    first = attachments[0]
    if len(attachments) == 1:
        return first
    return replace(
        first,
        sql="\n;\n".join(dict.fromkeys(attachment.sql for attachment in attachments)),
        dialect=next((a.dialect for a in attachments if a.dialect), None),
        schema={name: columns for a in attachments for name, columns in (a.schema or {}).items()},
    )


def _place(script: Attachment) -> tuple[str | None, int]:
    """The file and line at which the text stands. Text that was put together at run time has none."""
    try:
        before, found, _ = decode_text(Path(script.file or "").read_bytes()).partition(script.sql)
    except (OSError, ValueError):
        return None, 1
    return (short_path(script.file), before.count("\n") + 1) if found and script.file else (None, 1)


def _as_found(own: Dataset, key: AssetKey, table: Table, is_view: bool) -> Dataset:
    own = replace(own, ref=table.ref, kind=DatasetKind.VIEW if is_view else DatasetKind.TABLE)
    if table.columns is not None:
        fields = (Field(name, kind) for name, kind in table.columns.items())
        own = replace(own, fields=documented(fields, own.fields), complete=True)
    return with_alias(own, key)


def _own_table(
    definitions: Sequence[Definition], own: Dataset, key: AssetKey, claimed: bool, has_value: bool
) -> DatasetRef | None:
    """Which of the datasets that the SQL writes is the asset, if any is."""
    written = [definition.dataset for definition in definitions if definition.dataset]
    if own.ref in written:
        return own.ref
    has_table = own.ref.namespace != ASSET_NAMESPACE
    name = split_name(own.ref.name) if has_table else key.path
    if alike := [ref for ref in written if ends_alike(split_name(ref.name), name)]:
        return alike[-1]
    # A body that returns nothing has only looked at what it selected, as when it counts the rows it wrote.
    selects = has_value and any(d.dataset is None and d.columns for d in definitions)
    return written[-1] if written and claimed and not has_table and not selects else None


def as_written(own: Dataset, key: AssetKey, written: DatasetRef, created: Sequence[Dataset]) -> Dataset:
    made = next((dataset for dataset in created if dataset.ref == written), None)
    if own.ref.namespace == ASSET_NAMESPACE and written != own.ref:
        own = with_alias(replace(own, ref=written, kind=made.kind if made else DatasetKind.TABLE), key)
    if made and made.complete and not own.complete:
        own = replace(own, fields=documented(made.fields, own.fields), complete=True)
    return own


class _AssetCatalog:
    """The database's own answer where there is one; else the user's schema, the frames, and the assets."""

    def __init__(
        self,
        script: Attachment,
        key: AssetKey,
        index: AssetIndex,
        describe: Describe,
        frames: Mapping[str, Dataset],
    ) -> None:
        self._script, self._key, self._index = script, key, index
        self._describe, self._frames = describe, frames
        self._answers: dict[str, list[Table]] = {}
        self.assets: dict[DatasetRef, AssetKey] = {}

    def tables_named(self, name: str) -> Sequence[Table]:
        if name not in self._answers:
            self._answers[name] = self._found(name) if self._script.target else self._known(name)
        return self._answers[name]

    def _found(self, name: str) -> list[Table]:
        every = [*self._script.tables, *([self._script.target] if self._script.target else [])]
        tables = list({table.parts: table for table in every if table.parts[-1].lower() == name}.values())
        for table in tables:
            keys = self._index.keys_of_table(table.parts, self._index.named(table.ref).namespace)
            keys = keys or self._index.keys_like(table.parts) or self._guessed(table.parts)
            keys = [key for key in keys if key in self._index.parents(self._key)]
            if len(keys) == 1:
                self.assets[table.ref] = keys[0]
        return tables

    def _guessed(self, parts: Sequence[str]) -> list[AssetKey]:
        """The placeholder that stands in the asset graph for a table that no asset makes."""
        parents = self._index.parents(self._key)
        return [p for p in parents if self._index.ref(p) == asset_ref(p.path) and ends_alike(p.path, parts)]

    def _known(self, name: str) -> list[Table]:
        given = [
            Table(parts, self._index.named(DatasetRef(".".join(parts))), dict(columns))
            for text, columns in (self._script.schema or {}).items()
            if (parts := split_name(text)) and parts[-1].lower() == name
        ]
        frames = [
            replace(Table.of(dataset), parts=(parameter,))
            for parameter, dataset in self._frames.items()
            if parameter.lower() == name
        ]
        assets = []
        for key, table in self._assets_named(name):
            same = next((other for other in given if ends_alike(other.parts, table.parts)), None)
            given = [other for other in given if other is not same]
            assets.append(replace(table, columns=same.columns) if same else table)
            self.assets[table.ref] = key
        return list({table.parts: table for table in (*assets, *given, *frames)}.values())

    def _assets_named(self, name: str) -> Iterator[tuple[AssetKey, Table]]:
        """An asset that is no declared dependency counts only if the SQL mentions its schema too."""
        parents = self._index.parents(self._key)
        for key, dataset in self._describe(sorted({*self._index.keys_named(name), *parents})).items():
            table = Table.of(dataset)
            if dataset.ref.namespace == ASSET_NAMESPACE:
                table = replace(table, parts=tuple(key.path))
            if table.parts[-1].lower() != name:
                continue
            if key == self._key:  # Its columns may have just changed.
                yield key, replace(table, columns=None)
            elif key in parents or (len(table.parts) > 1 and self._mentions(*table.parts[-2:])):
                yield key, table

    def _mentions(self, schema: str, table: str) -> bool:
        pattern = rf"\b{re.escape(schema)}\W*\.\W*{re.escape(table)}\b"
        return re.search(pattern, self._script.sql, re.IGNORECASE) is not None
