"""The warehouse: domains of about 100 models in six layers, which share the first domain's hubs."""

from dataclasses import dataclass, field
from random import Random

from benchmarks.estate.queries import AMOUNTS, THINGS, Query, Relation, fresh_columns

NAMESPACE = "postgres://warehouse.example.com:5432"
DOMAIN_SIZE, HUBS = 100, 5
_LAYERS = (
    ("staging", "stg", 25),
    ("intermediate", "int", 15),
    ("intermediate", "int", 13),
    ("intermediate", "int", 12),
    ("marts", "fct", 25),
    ("reports", "rpt", 10),
)
"""Each one's schema, prefix and percentage of the models."""


@dataclass(frozen=True, slots=True)
class Node:
    """A dbt model, or with no `sql` a source table."""

    table: Relation
    domain: int
    sql: str = ""
    parents: tuple["Node", ...] = ()

    @property
    def schema(self) -> str:
        return self.table.name.split(".")[1]

    @property
    def name(self) -> str:
        return self.table.name.split(".")[2]

    @property
    def quoted(self) -> str:
        return f'"dw"."{self.schema}"."{self.name}"'


@dataclass(slots=True)
class Warehouse:
    sources: list[Node] = field(default_factory=list)
    models: list[Node] = field(default_factory=list)

    def in_schemas(self, *schemas: str) -> list[Node]:
        return [model for model in self.models if model.schema in schemas]

    @property
    def hub_column(self) -> str:
        """The column that an edit changes. It feeds more models as the warehouse grows."""
        return f"{self.models[0].table.name}.{self.models[0].table[AMOUNTS[0]]}"


def build(models: int, chance: Random, edited: bool) -> Warehouse:
    warehouse = Warehouse()
    domains = max(1, models // DOMAIN_SIZE)
    for domain in range(domains):
        size = (models + domain) // domains
        made: list[list[Node]] = []
        share = 0
        for schema, prefix, percentage in _LAYERS:
            share += percentage
            layer = []
            for _ in range(-(-size * share // 100) - sum(map(len, made))):
                name = f"dw.{schema}.{prefix}_{chance.choice(THINGS)}_{len(warehouse.models)}"
                if made:
                    layer.append(_model(name, domain, _parents(made, warehouse, chance), chance))
                else:
                    layer.append(_staging(name, domain, warehouse, chance, edited))
                warehouse.models.append(layer[-1])
            made += [layer] if layer else []
    return warehouse


def _staging(name: str, domain: int, warehouse: Warehouse, chance: Random, edited: bool) -> Node:
    source = Node(Relation(name.replace("staging.stg_", "raw."), fresh_columns(chance)), domain)
    warehouse.sources.append(source)
    query = Query(chance)
    last = query.cleaned(query.read(source.table, source.quoted))
    if chance.random() < 0.3:
        last = query.latest(last)
    if not warehouse.models:
        last = query.scaled(last, 1000 if edited else 100)
    return Node(Relation(name, last.columns), domain, query.sql(last), (source,))


def _parents(made: list[list[Node]], warehouse: Warehouse, chance: Random) -> list[Node]:
    """The first is from the layer before. A quarter of the others are hubs, and a few of another domain."""
    parents = [chance.choice(made[-1])]
    for _ in range(chance.choices((0, 1, 2, 3, 6), (20, 40, 25, 12, 3))[0]):
        hubs = [model for model in warehouse.models[:HUBS] if model.schema == "staging"]
        far = chance.choice(warehouse.models)
        near = chance.choice(chance.choice(made))
        other = chance.choices(
            (chance.choice(hubs), far if far.schema == "staging" else near, near), (5, 4, 11)
        )
        parents += [] if any(other[0] is parent for parent in parents) else other
    return parents


def _model(name: str, domain: int, parents: list[Node], chance: Random) -> Node:
    query = Query(chance)
    last, *others = (query.read(parent.table, parent.quoted) for parent in parents)
    if others and chance.random() < 0.12:
        last = query.united(last, others.pop())
    if others:
        last = query.joined(last, [query.aggregated(o) if chance.random() < 0.15 else o for o in others])
    for step, likelihood in ((query.derived, 0.75), (query.latest, 0.1), (query.aggregated, 0.2)):
        if chance.random() < likelihood:
            last = step(last)
    return Node(Relation(name, last.columns), domain, query.sql(last), tuple(parents))
