"""Semantic models and metrics, written as the SQL that they stand for.

A semantic model is a row-by-row view of its model, and a metric aggregates one of its columns.
The SQL is only ever resolved, never run.
"""

import re

from lineage_assets.connectors.dbt.artifacts import Json
from lineage_assets.connectors.dbt.manifest import Manifest, kind_of
from lineage_assets.connectors.dbt.quoting import quote

_REFERENCE = re.compile(
    r"""\{\{\s*(Dimension|TimeDimension|Entity|Metric)\(\s*(?:\w+\s*=\s*)?['"](\w+)['"].*?\}\}""", re.DOTALL
)
_AGGREGATES = {
    "average": "avg({})",
    "count_distinct": "count(distinct {})",
    "sum_boolean": "sum({})",
    "percentile": "approx_percentile({}, 0.5)",
    "median_value": "median({})",
}


class UnreadableError(Exception):
    """The definition uses something that has no SQL here. The message names it."""


def semantic_sql(manifest: Manifest, unique_id: str, dialect: str) -> tuple[str, list[str]]:
    """The node's query, and the nodes that it reads."""
    writer = _Writer(manifest, unique_id, dialect)
    if kind_of(unique_id) == "semantic_model":
        return writer.semantic_model(), writer.used
    return writer.metric() if "type_params" in writer.node else writer.legacy_metric(), writer.used


def _elements(model: Json, *parts: str) -> dict[str, Json]:
    return {item["name"]: item for part in parts for item in model.get(part) or ()}


def _aggregate(name: str, expression: str, percentile: object = None) -> str:
    template = _AGGREGATES.get(name, name + "({})")
    return template.replace("0.5", str(percentile or 0.5)).format(expression)


def _conditions(*owners: Json) -> list[str]:
    filters = [owner["filter"] for owner in owners if owner.get("filter")]
    parts = [part for found in filters for part in found.get("where_filters", [found])]
    return [part["where_sql_template"].strip() for part in parts]


class _Writer:
    def __init__(self, manifest: Manifest, unique_id: str, dialect: str) -> None:
        self.manifest = manifest
        self.id = unique_id
        self.node = manifest.nodes[unique_id]
        self.dialect = dialect
        self.name = quote(self.node["name"], dialect)
        self.used: list[str] = []

    def semantic_model(self) -> str:
        columns = [
            f"{self._expression(item)} as {quote(name, self.dialect)}"
            for name, item in _elements(self.node, "entities", "dimensions", "measures").items()
        ]
        return f"select {', '.join(columns)} from {self._model_of(self.id)}"

    def metric(self) -> str:
        spec = self.node["type_params"]
        if spec.get("metric_aggregation_params"):
            return self._aggregation(spec["metric_aggregation_params"], spec.get("expr"))
        if spec.get("measure"):
            return self._measure(spec["measure"], self.name)
        nested = {**(spec.get("cumulative_type_params") or {}), **(spec.get("conversion_type_params") or {})}
        roles = ("numerator", "denominator", "conversion_metric", "base_metric", "metric")
        metrics = spec.get("metrics") or [
            found for role in roles if (found := spec.get(role) or nested.get(role))
        ]
        measures = [nested[role] for role in ("conversion_measure", "base_measure") if nested.get(role)]
        inputs = [*metrics, *measures]
        if not inputs:
            raise UnreadableError(f"a metric of type {self.node.get('type')}")
        derived = spec.get("expr") if self.node.get("type") == "derived" else None
        names = [
            quote(item.get("alias") or item["name"], self.dialect) if derived else f"input_{number}"
            for number, item in enumerate(inputs)
        ]
        queries = [
            (self._metric if number < len(metrics) else self._measure)(item, name)
            for number, (item, name) in enumerate(zip(inputs, names, strict=True))
        ]
        tables = " cross join ".join(f"({query}) part_{number}" for number, query in enumerate(queries))
        return f"select {derived or ' / '.join(names)} as {self.name} from {tables}"

    def legacy_metric(self) -> str:
        """A metric of dbt 1.0 to 1.5, which names its model's columns itself."""
        node = self.node
        method, expression = (
            node.get("calculation_method") or node["type"],
            node.get("expression") or node["sql"],
        )
        if method in ("derived", "expression"):
            tables = " cross join ".join(map(self._table, self.manifest.declared_parents(self.id)))
            return f"select {expression} as {self.name} from {tables}"
        sql = f"select {_aggregate(method, expression)} as {self.name} from {self._model_of(self.id)}"
        tests = [f"{item['field']} {item['operator']} {item['value']}" for item in node.get("filters") or ()]
        groups = list(filter(None, [node.get("timestamp"), *(node.get("dimensions") or ())]))
        sql += f" where {' and '.join(tests)}" if tests else ""
        return sql + (f" group by {', '.join(groups)}" if groups else "")

    def _expression(self, element: Json) -> str:
        return str(element.get("expr") or quote(element["name"], self.dialect))

    def _measure(self, wanted: Json, name: str) -> str:
        home = self._semantic_model_with("measures", wanted["name"])
        measure = _elements(self.manifest.nodes[home], "measures")[wanted["name"]]
        return self._select(home, measure, f"home.{quote(wanted['name'], self.dialect)}", wanted, name)

    def _aggregation(self, spec: Json, expression: str | None) -> str:
        """A metric that aggregates an expression over its model's own columns, with no measure between."""
        home = self._named("semantic_model", spec["semantic_model"])
        rows = self._select(home, spec, None, {}, "selected")
        value = _aggregate(spec["agg"], expression or spec.get("expr") or self.name)
        return f"select {value} as {self.name} from {self._model_of(home)} where exists ({rows})"

    def _select(self, home: str, measure: Json, column: str | None, wanted: Json, name: str) -> str:
        defaults = self.manifest.nodes[home].get("defaults") or {}
        time = measure.get("agg_time_dimension") or defaults.get("agg_time_dimension")
        percentile = (measure.get("agg_params") or {}).get("percentile")
        value = _aggregate(measure["agg"], column, percentile) if column else "1"
        if wanted.get("fill_nulls_with") is not None:
            value = f"coalesce({value}, {wanted['fill_nulls_with']})"
        snapshot = measure.get("non_additive_dimension") or {}
        groups = filter(None, [time, snapshot.get("name"), *(snapshot.get("window_groupings") or ())])
        keys = ", ".join(f"home.{quote(key, self.dialect)}" for key in dict.fromkeys(groups))
        sql = f"select {value} as {name} from {self._table(home)} home{self._filter(wanted, home, time)}"
        return sql + (f" group by {keys}" if keys else "")

    def _metric(self, wanted: Json, name: str) -> str:
        table = self._table(self._named("metric", wanted["name"]))
        column = quote(wanted["name"], self.dialect)
        return f"select home.{column} as {name} from {table} home{self._filter(wanted, None, None)}"

    def _filter(self, wanted: Json, home: str | None, time: str | None) -> str:
        """The joins and the WHERE clause for the filters of the metric and of one of its inputs."""
        joins: dict[str, str] = {}

        def column(match: re.Match[str]) -> str:
            *path, name = re.sub(r"__(day|week|month|quarter|year)$", "", match[2]).split("__")
            if name == "metric_time":
                return f"home.{quote(time, self.dialect)}" if time else "current_date"
            entity = path[-1] if path else None
            owner = self._named("metric", name) if match[1] == "Metric" else self._owner(name, entity, home)
            alias = "home" if owner == home else re.sub(r"\W", "_", owner)
            if owner != home:
                joins[alias] = self._join(home, owner, alias, entity)
            return f"{alias}.{quote(name, self.dialect)}"

        tests = [f"({_REFERENCE.sub(column, text)})" for text in _conditions(self.node, wanted)]
        if any("{{" in test for test in tests):
            raise UnreadableError("a filter with Jinja other than Dimension, TimeDimension, Entity or Metric")
        return "".join(joins.values()) + (f" where {' and '.join(tests)}" if tests else "")

    def _join(self, home: str | None, other: str, alias: str, entity: str | None) -> str:
        if (
            home
            and entity
            and all(entity in _elements(self.manifest.nodes[key], "entities") for key in (home, other))
        ):
            key = quote(entity, self.dialect)
            return f" left join {self._table(other)} {alias} on {alias}.{key} = home.{key}"
        return f" cross join {self._table(other)} {alias}"

    def _owner(self, name: str, entity: str | None, home: str | None) -> str:
        """The semantic model whose dimension or entity `entity__name` is."""
        models = {key: node for key, node in self.manifest.nodes.items() if kind_of(key) == "semantic_model"}
        found = [key for key, node in models.items() if name in _elements(node, "dimensions", "entities")]
        keyed = [key for key in found if entity and entity in _own_entities(models[key])]
        found = keyed or found
        if home in found or len(found) == 1:
            return home if home in found else found[0]
        raise UnreadableError(f"the dimension {name}, which {len(found)} semantic models define")

    def _semantic_model_with(self, part: str, name: str) -> str:
        for key in (*self.manifest.declared_parents(self.id), *self.manifest.nodes):
            if kind_of(key) == "semantic_model" and name in _elements(self.manifest.nodes[key], part):
                return key
        raise UnreadableError(f"the measure {name}, which no semantic model defines")

    def _named(self, kind: str, name: str) -> str:
        for key in (*self.manifest.declared_parents(self.id), *self.manifest.nodes):
            if kind_of(key) == kind and self.manifest.nodes[key].get("name") == name:
                return key
        raise UnreadableError(f"the {kind.replace('_', ' ')} {name}, which the manifest lacks")

    def _model_of(self, unique_id: str) -> str:
        models = [key for key in self.manifest.declared_parents(unique_id) if self.manifest.has_table(key)]
        if len(models) != 1:
            raise UnreadableError("a model that has no table")
        return self._table(models[0])

    def _table(self, unique_id: str) -> str:
        self.used.append(unique_id)
        if self.manifest.has_table(unique_id):
            return self.manifest.relation(unique_id)
        return ".".join(quote(part, self.dialect) for part in self.manifest.parts(unique_id))


def _own_entities(model: Json) -> list[str | None]:
    entities = _elements(model, "entities").items()
    return [model.get("primary_entity"), *(name for name, item in entities if item.get("type") != "foreign")]
