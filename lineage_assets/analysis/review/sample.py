"""A spot check: edges drawn at random for a person to judge, and the accuracy that follows."""

from dataclasses import dataclass
from math import sqrt
from random import Random

from lineage_assets.analysis.review.inferred import said_of, steps_of
from lineage_assets.analysis.review.item import Evidence, Item, Kind
from lineage_assets.analysis.review.survey import at_most, by
from lineage_assets.model.definition import Definition, Edge
from lineage_assets.model.document import Json
from lineage_assets.model.graph import Graph
from lineage_assets.model.names import DatasetRef
from lineage_assets.model.rulings import review_id

SUGGESTION = "Accept if the code does this. Reject if it does not."
_Z = 1.96


@dataclass(frozen=True, slots=True)
class Accuracy:
    right: int
    wrong: int
    open: int

    @property
    def share(self) -> float | None:
        return self.right / (self.right + self.wrong) if self.right + self.wrong else None

    @property
    def interval(self) -> tuple[float, float] | None:
        """Wilson's, at 95%, which stays honest for few edges and for a share of 100%."""
        if self.share is None:
            return None
        weight = _Z**2 / (self.right + self.wrong)
        spread = sqrt(weight * self.share * (1 - self.share) + weight**2 / 4)
        centre = self.share + weight / 2
        return max(0.0, (centre - spread) / (1 + weight)), min(1.0, (centre + spread) / (1 + weight))

    def to_dict(self) -> Json:
        counts = {"right": self.right, "wrong": self.wrong, "open": self.open}
        return {**counts, "accuracy": self.share, "interval": self.interval and list(self.interval)}


def draw(graph: Graph, size: int, random: Random, number: int) -> list[Item]:
    """Each edge is as likely as any other. `number` tells this sample's ids from those of earlier ones."""
    drawn: list[tuple[Definition, DatasetRef, Edge]] = []
    edges = ((d, d.dataset, e) for d in graph.definitions() if d.dataset for e in d.edges if not e.implied)
    for seen, found in enumerate(edges):
        if seen < size:
            drawn.append(found)
        elif (place := random.randrange(seen + 1)) < size:
            drawn[place] = found
    return [_item(*found, f"{number}.{place}") for place, found in enumerate(drawn)]


def _item(definition: Definition, dataset: DatasetRef, edge: Edge, place: str) -> Item:
    origin = "inferred" if edge.inferred else definition.basis.origin
    where = Evidence(f"{origin}, in {by(definition)}", definition.file, edge.line or definition.line)
    summary = said_of(edge, dataset)
    evidence = (where, *at_most(steps_of(definition, edge), 12))
    return Item(review_id(place, summary), Kind.SPOT_CHECK, summary, evidence, SUGGESTION)
