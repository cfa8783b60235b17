"""What an edge is called in a report."""

from lineage_assets.model.definition import Subtype

SUBTYPE_WORDS = {
    Subtype.IDENTITY: "copied",
    Subtype.TRANSFORMATION: "transformed",
    Subtype.AGGREGATION: "aggregated",
    Subtype.CONDITIONAL: "condition",
    Subtype.WINDOW: "window",
    Subtype.JOIN: "join",
    Subtype.FILTER: "filter",
    Subtype.GROUP_BY: "grouping",
    Subtype.SORT: "sort",
}
