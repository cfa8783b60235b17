"""Reads a folder as one kind of source, with no store."""

import json

from lineage_assets.model.catalog import MemoryCatalog, Table
from lineage_assets.model.errors import LineageError
from lineage_assets.model.lineage import combine
from lineage_assets.model.names import DatasetRef
from lineage_assets.model.options import Setting
from lineage_assets.sync.kinds import options_of
from lineage_assets.sync.listing import has_suffix


def write(folder, files):
    for name, content in files.items():
        path = folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        text = content if isinstance(content, str | bytes) else json.dumps(content, indent=1)
        path.write_bytes(text if isinstance(text, bytes) else text.encode())


class Read:
    def __init__(self, kind, folder, files, tables=None, **keys):
        write(folder, files)
        options = options_of(kind).model_validate({"path": ".", **keys})
        found = tuple(sorted(path for path in folder.rglob("*") if has_suffix(path, options.suffixes)))
        known = MemoryCatalog(
            Table(tuple(name.split(".")), DatasetRef(name), dict.fromkeys(columns.split()))
            for name, columns in (tables or {}).items()
        )
        plan = options.source(Setting(kind, folder, folder, found)).plan(known)
        self.warnings, self.errors, parts = list(plan.warnings), {}, []
        for unit in plan.units:
            try:
                parts.append(unit.read(()))
            except LineageError as error:
                self.errors[unit.key] = str(error)
        self.lineage = combine(parts)

    @property
    def edges(self):
        """`source > target`, with the subtype unless it is a plain copy."""
        return {
            f"{edge.source} > "
            + ".".join(filter(None, (d.dataset and d.dataset.name, edge.column, *edge.path)))
            + ("" if edge.subtype == "IDENTITY" else f" {edge.subtype.lower()}")
            + " masked" * edge.masking
            + " inferred" * edge.inferred
            for d in self.lineage.definitions
            for edge in d.edges
        }

    @property
    def gaps(self):
        return [(gap.kind.value, gap.column) for gap in self.lineage.gaps]

    def dataset(self, name):
        return max((d for d in self.lineage.datasets if d.ref.name == name), key=lambda d: len(d.fields))

    def fields(self, name):
        return {field.name: field.type for field in self.dataset(name).fields}
