"""Delta Lake's `DeltaTable`, and `df.mergeInto`."""

from collections.abc import Callable
from typing import TYPE_CHECKING

from lineage_assets.frames import relations
from lineage_assets.frames.columns.expressions import Context
from lineage_assets.frames.columns.sql import sql_terms
from lineage_assets.frames.columns.tables import is_name
from lineage_assets.frames.columns.terms import merged
from lineage_assets.frames.ends import access
from lineage_assets.frames.python.values import Made, Value
from lineage_assets.frames.spark.column import Column
from lineage_assets.frames.spark.names import spelled
from lineage_assets.frames.spark.sources import catalog_of
from lineage_assets.frames.values import Data
from lineage_assets.sql.flow.relation import Output, Relation
from lineage_assets.sql.flow.trace import FILTER, JOIN, Trace

if TYPE_CHECKING:
    from lineage_assets.frames.run import Run


class Target(Data):
    """A table that is changed in place. As in SQL, its conditions are row edges."""

    kind = "delta.DeltaTable"

    def __init__(self, run: "Run", name: Value, is_path: bool = False) -> None:
        self.run, self._name, self._is_path = run, name, is_path
        self.alias = name.rpartition(".")[2].lower() if is_name(name) else ""

    def read(self) -> Relation:
        if self._is_path:
            return access.read_files(self.run, self._name)
        return access.read_table(self.run, self._name, catalog_of(self.run))

    def write(self, relation: Relation) -> None:
        if self._is_path:
            access.write_file(self.run, self._name, relation, creates=False)
        else:
            access.write_table(self.run, self._name, catalog_of(self.run), relation, creates=False)

    def method(self, name: str, made: Made) -> Value:
        if name == "alias":
            named = Target(self.run, self._name, self._is_path)
            named.alias = str(made.get(0, "aliasName")).lower()
            return named
        if name == "toDF":
            return self.run.apply(self.run.frame("spark", self.read()).attribute("alias"), self.alias)
        if name == "merge":
            return Merge(self, made.get(0, "source"), made.get(1, "condition"))
        if name in ("update", "delete"):
            return Merge(self, None, None).method(f"whenMatched{name.title()}", made).method("execute", made)
        return super().method(name, made)


class Merge(Data):
    kind = "delta.DeltaMergeBuilder"

    def __init__(self, target: Target, source: Value, on: Value) -> None:
        self.run, self._target, own = target.run, target, target.read()
        sides = [own] if source is None else [own, self.run.relation_of(source)]
        self._own, self._source = own, sides[-1]
        both = relations.beside([entry for side in sides for entry in side.entries], sides)
        self._aliases = {target.alias: own, **getattr(source, "aliases", {})}
        self._both, self._changes = both, list[Relation]()
        self._rows = (
            both if on is None else relations.shape(self.run.tracer, both, JOIN, "on", [self._value(on)])
        )

    def _value(self, given: Value, relation: Relation | None = None) -> Trace:
        """A string is SQL here."""
        context = Context(self.run, relation or self._both, self._aliases)
        if isinstance(given, str):
            return merged(sql_terms(context, given, catalog_of(self.run))).value
        return merged(Column.columns(context, given)).value

    def method(self, name: str, made: Made) -> Value:
        if name in ("execute", "merge"):
            changed = relations.union(self.run.tracer, self._changes) if self._changes else Relation([])
            return self._target.write(self._rows.with_entries(changed.entries))
        if name.startswith("when") and (test := made.get(0, "condition")) is not None:
            self._rows = relations.shape(self.run.tracer, self._rows, FILTER, name, [self._value(test)])
        if name.lower().endswith(("updateall", "insertall")):
            self._changes.append(self._source)
        elif name.lower().endswith(("update", "insert")):
            given = made.get(1 if name.startswith("when") else 0, "set", "values", "assignments")
            seen = self._source if name.lower().endswith("insert") else self._both
            self._changes.append(self._assigned(given, lambda value: self._value(value, seen)))
        elif not name.startswith("when") and name not in ("delete", "withSchemaEvolution"):
            return super().method(name, made)
        return self

    def _assigned(self, given: Value, trace_of: Callable[[Value], Trace]) -> Relation:
        tracer = self.run.tracer
        if not isinstance(given, dict) or not all(map(is_name, given)):
            return relations.unknown_columns(tracer.opaque("these assignments", self._both.values))
        outputs: list[Output] = []
        for name, value in given.items():
            column = name.replace("`", "").removeprefix(f"{self._target.alias}.").partition(".")[0]
            outputs.append(tracer.output(spelled(self._own, column), trace_of(value)))
        return relations.union(tracer, [Relation([output]) for output in outputs] or [Relation([])])
