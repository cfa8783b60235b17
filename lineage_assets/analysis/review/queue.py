"""All the questions that a graph raises."""

from lineage_assets.analysis.governance.suggestions import suggestions
from lineage_assets.analysis.governance.tags import Tags
from lineage_assets.analysis.review.columns import PastSchemas, column_items
from lineage_assets.analysis.review.contracts import contract_items
from lineage_assets.analysis.review.findings import finding_items
from lineage_assets.analysis.review.inferred import inferred_items
from lineage_assets.analysis.review.item import Item, Kind
from lineage_assets.analysis.review.names import name_items
from lineage_assets.analysis.review.order import order_items
from lineage_assets.analysis.review.owners import owner_items
from lineage_assets.analysis.review.survey import Survey
from lineage_assets.model.rulebook import Rulebook
from lineage_assets.model.rulings import Verdicts

_RANK = {kind: rank for rank, kind in enumerate(Kind)}


def questions(
    survey: Survey, verdicts: Verdicts, past: PastSchemas = lambda dataset: (), book: Rulebook | None = None
) -> list[Item]:
    """Those that have been answered too. Faults come first."""
    found = (
        *column_items(survey, past),
        *order_items(survey),
        *contract_items(survey),
        *finding_items(survey),
        *name_items(survey),
        *owner_items(survey),
        *inferred_items(survey, verdicts),
        *(one.item() for one in suggestions(Tags(survey.graph, book or Rulebook()))),
    )
    return sorted({item.id: item for item in found}.values(), key=lambda i: (_RANK[i.kind], i.summary, i.id))
