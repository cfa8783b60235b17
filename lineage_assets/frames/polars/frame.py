"""`pl.DataFrame` and `pl.LazyFrame`, which have the same lineage."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

from lineage_assets.frames import relations
from lineage_assets.frames.columns import tables
from lineage_assets.frames.columns.expressions import Context, row_count
from lineage_assets.frames.columns.tables import is_name
from lineage_assets.frames.columns.terms import Term, merged, term_of
from lineage_assets.frames.ends.records import Record, Records
from lineage_assets.frames.polars import files, groups, joins
from lineage_assets.frames.polars.dtypes import dtype_name, field_names
from lineage_assets.frames.polars.expr import Expr, surely_listed
from lineage_assets.frames.polars.functions import function, row_number
from lineage_assets.frames.polars.schema import Schema
from lineage_assets.frames.polars.series import Series
from lineage_assets.frames.python.values import SEQUENCES, Made, Value, listed, truth
from lineage_assets.frames.values import Frame, Scalar
from lineage_assets.sql.flow.relation import Entry, Output, Relation
from lineage_assets.sql.flow.trace import CHOSEN, COMPUTED, FILTER, GROUP_BY, SORT, Hop, derive

_UNCHANGED = set(
    "cache clone collect collect_async inspect lazy rechunk set_sorted shrink_to_fit to_arrow".split()
)
_SOME_ROWS = set("clear fetch first gather gather_every head last limit reverse sample slice tail".split())
_OF_EACH_COLUMN = set(
    "count max mean median min null_count product quantile std sum var fill_nan interpolate shift".split()
)
_SHOWS = ("explain", "glimpse", "show", "show_graph", "estimated_size", "n_chunks")
_AS_RECORDS = ("iter_rows", "rows", "to_dicts")


class PolarsFrame(Frame):
    kind = "polars.DataFrame"

    @property
    def context(self) -> Context:
        return Context(self.run, self.relation)

    def attribute(self, name: str) -> Value:
        if name == "columns":
            return tables.column_names(self.relation)
        if name == "schema":
            return Schema(self.run, self.relation)
        if name == "dtypes":
            return self.run.apply(Schema(self.run, self.relation).attribute("dtypes"))
        if name == "height":
            return self._height()
        if name in ("width", "shape"):
            width = self._height() if self.relation.unlisted else len(self.relation.entries)
            return width if name == "width" else (self._height(), width)
        return super().attribute(name)

    def _height(self) -> Scalar:
        return Scalar(self.run, row_count(self.relation), self.relation.rows)

    def builtin(self, made: Made) -> Value:
        return self._height() if made.callee.last == "len" else NotImplemented

    def operate(self, sign: str, other: Value, reflected: bool) -> Value:
        if sign in ("in", "not in") and reflected and is_name(other) and not self.relation.unlisted:
            return (other in relations.names(self.relation)) == (sign == "in")
        if sign in ("+", "-", "*", "/", "//", "%") and isinstance(other, int | float | Scalar):
            each = Expr.of_names(self.run, "*").operate(sign, other, False)
            return self.like(tables.project(self.run.tracer, self.relation, each.terms(self.context)))
        return super().operate(sign, other, reflected)

    def item(self, key: Value) -> Value:
        if is_name(key):
            return Series(self.run, self.relation, merged(Expr.columns(self.context, key)))
        if isinstance(key, slice | int) and not isinstance(getattr(key, "start", None), str):
            return self.like(self._shaped(FILTER, "rows", Expr.operand(self.context, key)))
        if isinstance(key, Expr) or (isinstance(key, SEQUENCES) and key and all(map(is_name, key))):
            method = "filter" if isinstance(key, Series) else "select"
            return self.run.apply(self.attribute(method), key)
        if isinstance(key, tuple) and len(key) == 2 and isinstance(key[0], int):
            return Record(Records(self.run, self.relation)).item(key[1])
        if (
            isinstance(key, tuple)
            and len(key) == 2
            and isinstance(key[0], slice)
            and not isinstance(key[1], int | slice)
        ):
            return self.item(key[1])
        return super().item(key)

    def set_item(self, key: Value, value: Value) -> None:
        gap = self.run.tracer.opaque("this assignment", self.run.traces_in([self, key, value]))
        self.become(tables.replaced_somewhere(self.relation, gap))

    def set_attribute(self, name: str, value: Value) -> None:
        if name == "columns":
            self.become(tables.renamed_in_order(self.run.tracer, self.relation, value))

    def method(self, name: str, made: Made) -> Value:
        run, relation = self.run, self.relation
        if name in _UNCHANGED:
            return self.like(relation)
        if name in _SHOWS:
            return None
        if name in _AS_RECORDS:
            return Records(run, relation)
        if name in _SOME_ROWS:
            return self.like(
                self._shaped(FILTER, name, Expr.operand(self.context, [*made.args, made.kwargs]))
            )
        if name in _OF_EACH_COLUMN or name == "fill_null":
            each = Expr.of_names(run, "*").method(name, made)
            return self.like(tables.project(run.tracer, relation, each.terms(self.context)))
        if name.endswith("_horizontal"):
            each = function(run, name, replace(made, args=["*"]))
            return Series(
                run, relation, merged(Expr.columns(self.context, each)).called(name.partition("_")[0])
            )
        if name in _OF_RELATIONS:
            return self.like(_OF_RELATIONS[name](run, relation, made))
        if name in _METHODS:
            result = _METHODS[name](self, made)
            return self.like(result) if isinstance(result, Relation) else result
        if name.startswith(("write_", "sink_")):
            return files.write(run, relation, name, made)
        return super().method(name, made)

    def _shaped(self, hop: Hop, label: str, terms: list[Term]) -> Relation:
        return relations.shape(self.run.tracer, self.relation, hop, label, [term.value for term in terms])

    def _select(self, made: Made) -> Relation:
        return tables.project(self.run.tracer, self.relation, Expr.listing(self.context, made))

    def _with_columns(self, made: Made) -> Relation:
        return tables.extend(self.run.tracer, self.relation, Expr.listing(self.context, made))

    def _filter(self, made: Made, label: str = "filter") -> Relation:
        return self._shaped(
            FILTER, label, [t for terms in Expr.conditions(self.context, made) for t in terms]
        )

    def _subset(self, made: Made, hop: Hop, label: str) -> Relation:
        subset = Expr.columns(self.context, made.get(0, "subset") or "*")
        return self._shaped(hop, label, [*subset, *Expr.operand(self.context, made.get(None, "keep"))])

    def _sort(self, made: Made, first: int = 0) -> Relation:
        keys = Expr.columns(self.context, [made.args[first:], listed(made.get(None, "by"))])
        options = [made.args[:first], {name: value for name, value in made.kwargs.items() if name != "by"}]
        return self._shaped(SORT, f"sort {first}", [*keys, *Expr.operand(self.context, options)])

    def _drop(self, made: Made) -> Relation:
        given = surely_listed([*made.args, made.get(None, "columns")])
        resolve = Expr.columns if truth(made.kwargs.get("strict", True)) else Expr.loosely
        return tables.without(self.run.tracer, self.relation, resolve(self.context, given))

    def _rename(self, made: Made) -> Relation:
        mapping = made.get(0, "mapping")
        if not isinstance(mapping, dict) and not self.relation.unlisted:
            mapping = {name: self.run.apply(mapping, name) for name in relations.names(self.relation)}
        return tables.renamed(self.run.tracer, self.relation, mapping)

    def _cast(self, made: Made) -> Relation:
        given = made.get(0, "dtypes")
        if isinstance(given, Schema):
            given = dict.fromkeys(tables.column_names(given.relation))
        pairs = given.items() if isinstance(given, dict) else [("*", given)]
        terms: list[Term] = []
        for key, dtype in pairs:
            known = is_name(key) or isinstance(key, Expr) or dtype_name(key)
            chosen = (
                Expr.of_names(self.run, "*")
                if not known
                else function(self.run, "col", replace(made, args=[key]))
            )
            terms += self.run.apply(chosen.attribute("cast"), dtype).terms(self.context)
        return tables.extend(self.run.tracer, self.relation, terms)

    def _explode(self, made: Made) -> Relation:
        lists = Expr.of_names(self.run, made.args or made.get(None, "columns"))
        items = lists.method("explode", replace(made, args=[], kwargs={}))
        return tables.extend(self.run.tracer, self.relation, items.terms(self.context))

    def _unnest(self, made: Made) -> Relation:
        tracer, separator = self.run.tracer, made.get(None, "separator")
        structs = Expr.columns(self.context, made.args or made.get(None, "columns"))
        if any(term.run or term.doubt or not term.root for term in structs) or not is_name(separator or ""):
            return tables.not_followed(tracer, self.relation, "this choice of columns")
        spread = {
            term.name: tables.fields(
                tracer, term, field_names(term.trace), term.name + separator if separator else ""
            )
            for term in structs
        }
        kept = relations.drop(self.relation, spread.keys() - set(relations.names(self.relation)))
        terms = [part for term in map(term_of, kept.entries) for part in spread.pop(term.name, [term])]
        return tables.project(tracer, kept, [*terms, *(part for parts in spread.values() for part in parts)])

    def _with_row_index(self, made: Made, usual: str = "index") -> Relation:
        name, tracer = made.get(0, "name") or usual, self.run.tracer
        if not is_name(name):
            return tables.replaced_somewhere(self.relation, tracer.opaque("this name"))
        numbers = tracer.output(name, row_number(self.relation))
        return self.relation.with_entries([numbers, *relations.drop(self.relation, [name]).entries])

    def _stacked(self, made: Made, how: str, in_place: bool = False) -> Value:
        other = made.get(0, "other", "columns")
        parts = [
            each.relation if isinstance(each, Series) else self.run.relation_of(each)
            for each in listed(other)
        ]
        result = joins.concat(self.run, [self.relation, *parts], how)
        if in_place or made.get(None, "in_place"):
            self.become(result)
            return self
        return result

    def _put_column(self, made: Made, replaces: bool) -> Value:
        place, entries = made.get(0, "index"), list[Entry](self.relation.entries)
        added = tables.entries_of(self.run.tracer, Expr.columns(self.context, made.get(1, "column")))
        if not isinstance(place, int) or (replaces and self.relation.unlisted):
            self.set_item(place, made.args)
            return self
        entries[place : (place + replaces) or (None if replaces else 0)] = added
        self.become(self.relation.with_entries(entries))
        return self

    def _drop_in_place(self, made: Made) -> Value:
        column = self.item(made.get(0, "name"))
        self.become(self._drop(made))
        return column

    def _to_series(self, made: Made) -> Value:
        place, entries = made.get(0, "index") or 0, self.relation.entries
        if self.relation.unlisted or not isinstance(place, int) or not -len(entries) <= place < len(entries):
            return super().method("to_series", made)
        return Series(self.run, self.relation, term_of(entries[place]))

    def _cell(self, made: Made) -> Value:
        column = made.get(1, "column")
        return Record(Records(self.run, self.relation)).item(column or 0)

    def _row(self, made: Made) -> Value:
        test = made.get(None, "by_predicate")
        return Record(Records(self.run, self._shaped(FILTER, "row", Expr.operand(self.context, test))))

    def _of_rows(self, made: Made, name: str) -> Value:
        """One value for each row, or for the frame, from all its columns."""
        values = Expr.values(
            self.context, made.get(None, "subset") or (name == "n_unique" and made.args) or "*"
        )
        trace = self.run.tracer.spot().step(derive(name, [(COMPUTED, value) for value in values]))
        if name == "n_unique":
            return Scalar(self.run, trace, self.relation.rows)
        return Series(self.run, self.relation, Term("", trace))

    def _partition_by(self, made: Made) -> Value:
        if made.get(None, "as_dict") or made.kwargs.get("include_key") is False:
            return super().method("partition_by", made)
        return [
            self.like(
                self._shaped(GROUP_BY, "parts", Expr.columns(self.context, made.args or made.get(None, "by")))
            )
        ]

    def _upsample(self, made: Made) -> Relation:
        given = [made.get(0, "time_column"), listed(made.get(None, "group_by"))]
        return self._shaped(GROUP_BY, "upsample", Expr.columns(self.context, given))

    def _merge_sorted(self, made: Made) -> Relation:
        both = self.like(self._stacked(made, "vertical"))
        return both._shaped(SORT, "merge", Expr.columns(both.context, made.get(1, "key")))

    def _map_batches(self, made: Made) -> Relation:
        return self.run.relation_of(self.run.apply(made.get(0, "function"), self.like(self.relation)))

    def _match_to_schema(self, made: Made) -> Value:
        names = files.schema_names(made.get(0, "schema"))
        if names is None or self.relation.unlisted or isinstance(made.get(None, "missing_columns"), dict):
            return super().method("match_to_schema", made)
        own = {output.name: output.trace for output in self.relation.outputs}
        cast = [Output(name, derive("match", [(CHOSEN, own[name])] if name in own else [])) for name in names]
        return self.relation.with_entries(cast)


_OF_RELATIONS: dict[str, Callable[..., Relation]] = {
    "join": joins.join,
    "join_asof": joins.join_asof,
    "join_where": joins.join_where,
    "update": joins.update,
    "pivot": groups.pivot,
    "unpivot": groups.unpivot,
    "melt": partial(groups.unpivot, old_order=True),
    "to_dummies": groups.to_dummies,
    "sql": files.frame_sql,
}
_METHODS: dict[str, Callable[[PolarsFrame, Made], Value]] = {
    **dict.fromkeys(("select", "select_seq"), PolarsFrame._select),
    **dict.fromkeys(("with_columns", "with_columns_seq"), PolarsFrame._with_columns),
    "filter": PolarsFrame._filter,
    "remove": partial(PolarsFrame._filter, label="remove"),
    "unique": partial(PolarsFrame._subset, hop=GROUP_BY, label="unique"),
    "drop_nulls": partial(PolarsFrame._subset, hop=FILTER, label="not null"),
    "drop_nans": partial(PolarsFrame._subset, hop=FILTER, label="not nan"),
    "sort": PolarsFrame._sort,
    **dict.fromkeys(("top_k", "bottom_k"), partial(PolarsFrame._sort, first=1)),
    "drop": PolarsFrame._drop,
    "rename": PolarsFrame._rename,
    "cast": PolarsFrame._cast,
    "explode": PolarsFrame._explode,
    "unnest": PolarsFrame._unnest,
    "with_row_index": PolarsFrame._with_row_index,
    "with_row_count": partial(PolarsFrame._with_row_index, usual="row_nr"),
    "group_by": groups.group_by,
    "group_by_dynamic": partial(groups.by_time, rolls=False),
    "rolling": partial(groups.by_time, rolls=True),
    "partition_by": PolarsFrame._partition_by,
    "upsample": PolarsFrame._upsample,
    "vstack": partial(PolarsFrame._stacked, how="vertical"),
    "hstack": partial(PolarsFrame._stacked, how="horizontal"),
    "extend": partial(PolarsFrame._stacked, how="vertical", in_place=True),
    "merge_sorted": PolarsFrame._merge_sorted,
    "insert_column": partial(PolarsFrame._put_column, replaces=False),
    "replace_column": partial(PolarsFrame._put_column, replaces=True),
    "drop_in_place": PolarsFrame._drop_in_place,
    "match_to_schema": PolarsFrame._match_to_schema,
    "map_batches": PolarsFrame._map_batches,
    "pipe": lambda frame, made: frame.run.apply(made.get(0), frame, *made.args[1:], **made.kwargs),
    "get_column": lambda frame, made: frame.item(made.get(0, "name")),
    "to_series": PolarsFrame._to_series,
    "item": PolarsFrame._cell,
    "row": PolarsFrame._row,
    "is_empty": lambda frame, _: frame._height(),
    "collect_schema": lambda frame, _: frame.attribute("schema"),
    "to_pandas": lambda frame, _: frame.run.frame("pandas", frame.relation),
    **dict.fromkeys(("iter_slices", "collect_batches"), lambda frame, _: [frame.like(frame.relation)]),
    **{
        name: partial(PolarsFrame._of_rows, name=name)
        for name in ("hash_rows", "is_duplicated", "is_unique", "n_unique")
    },
}
