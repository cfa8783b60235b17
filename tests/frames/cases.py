"""Cases of dataframe code with the lineage expected of it, worked out from what the code does.

A file in `cases/` holds `tables` (each with its columns' values), a `header` of imports, and `cases`:

    name of the case:
      code: |                  # defines `asset`, whose arguments are named after tables
        def asset(orders): ...
      files: {lib.py: ...}     # other modules of the project
      unknown: [orders]        # tables whose schema is withheld
      columns:                 # every output column, in order, with its edges
        id: orders.id          # no subtype is IDENTITY; `orders.*` is the table as a whole
        net: orders.fee T, orders.paid C
        source: ""             # a constant
        score: orders.fee T, ?opaque_code@3     # a gap, with its line in `code`
      rows: orders.paid F      # the row edges, and the gaps on the whole dataset
      types: {orders: {id: bigint, note: string}}     # the analysis is given these columns' types
      real: true               # the analysis is given the real output columns
      runs: false              # it cannot run here, as when it calls a package that does not exist
"""

import ast
import sys
from contextlib import nullcontext
from dataclasses import dataclass, field
from pathlib import Path
from types import ModuleType
from unittest.mock import patch

import yaml

from lineage_assets.frames.engine import Input, Request
from lineage_assets.frames.python.project import MemoryProject
from lineage_assets.model.names import DatasetRef
from tests.frames.functions import analyze_function

TARGET = DatasetRef("result")
LETTERS = {
    "IDENTITY": "",
    "TRANSFORMATION": "T",
    "AGGREGATION": "A",
    "CONDITIONAL": "C",
    "WINDOW": "W",
    "JOIN": "J",
    "FILTER": "F",
    "GROUP_BY": "G",
    "SORT": "S",
}


@dataclass
class Case:
    name: str
    library: str
    tables: dict
    header: str
    code: str
    columns: dict
    rows: str = ""
    files: dict = field(default_factory=dict)
    unknown: list = field(default_factory=list)
    types: dict = field(default_factory=dict)
    real: bool = False
    runs: bool = True

    @property
    def text(self):
        return self.header + self.code

    @property
    def arguments(self):
        [function] = [node for node in ast.parse(self.code).body if getattr(node, "name", "") == "asset"]
        return [arg.arg for arg in function.args.args if arg.arg in self.tables]


def load(pattern, library):
    found = []
    for path in sorted((Path(__file__).parent / "cases").glob(pattern)):
        data = yaml.load(path.read_text(), getattr(yaml, "CSafeLoader", yaml.SafeLoader))
        found += [
            Case(name, library, data["tables"], data["header"], **case)
            for name, case in data["cases"].items()
        ]
    return found


def analyzed(case, handlers=()):
    project = MemoryProject({"assets.py": case.text, **case.files})
    schemas = {name: dict.fromkeys(table) | case.types.get(name, {}) for name, table in case.tables.items()}
    inputs = {
        name: Input(DatasetRef(name), None if name in case.unknown else schemas[name], case.library)
        for name in case.arguments
    }
    real = {TARGET: list(case.columns)} if case.real else {}
    found, *_ = analyze_function(
        Request(project, "assets.py", handlers=handlers, real_columns=real), "asset", inputs, TARGET
    )
    return found


def described(definition, skipped_lines=0):
    """Each column's edges and gaps as a case writes them. Those of the whole dataset are under None."""
    found = {column.name: set() for column in definition.columns} | {None: set()}
    for edge in definition.edges:
        source = str(edge.source) + (".*" if edge.source.column is None else "")
        found[edge.column].add(f"{source} {LETTERS[edge.subtype]}".strip())
    for gap in definition.gaps:
        found[gap.column].add(f"?{gap.kind}@{gap.line - skipped_lines}")
    return found


def expected(case):
    texts = {**case.columns, None: case.rows}
    return {
        name: {part.strip() for part in (text or "").split(",") if part.strip()}
        for name, text in texts.items()
    }


def check(case, handlers=()):
    found = analyzed(case, handlers)
    assert described(found, case.header.count("\n")) == expected(case), [gap.message for gap in found.gaps]
    assert [column.name for column in found.columns] == list(case.columns)


def run(case, make_frame, tables=None):
    """Runs the case for real. `make_frame` turns a table's columns into a frame."""
    tables = tables or case.tables
    with (
        patch.dict(sys.modules, {name.removesuffix(".py"): ModuleType(name) for name in case.files})
        if case.files
        else nullcontext()
    ):
        for name, text in case.files.items():
            exec(text, vars(sys.modules[name.removesuffix(".py")]))
        names = {}
        exec(case.text, names)
        return names["asset"](**{name: make_frame(tables[name]) for name in case.arguments})
