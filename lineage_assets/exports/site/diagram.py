"""A dataset between its inputs and its consumers, in Mermaid."""

from collections.abc import Iterator

from lineage_assets.exports.site.estate import Estate, Neighbours
from lineage_assets.exports.site.markup import label
from lineage_assets.model.dataset import DatasetKind
from lineage_assets.model.names import DatasetRef

_MOST_A_SIDE = 10
_SHAPES = {DatasetKind.DASHBOARD: "[[{}]]", DatasetKind.CHART: "([{}])", DatasetKind.FILE: "[/{}/]"}


def diagram(estate: Estate, ref: DatasetRef, inputs: Neighbours, consumers: Neighbours) -> str:
    if not inputs and not consumers:
        return ""
    lines = [
        f"this{_shape(estate, ref)}",
        *(f"{node} {arrow} this" for node, arrow in _side(estate, "in", inputs)),
        *(f"this {arrow} {node}" for node, arrow in _side(estate, "out", consumers)),
        "style this stroke-width:3px",
    ]
    return "\n".join(("```mermaid", "flowchart LR", *(f"  {line}" for line in lines), "```"))


def _side(estate: Estate, side: str, neighbours: Neighbours) -> Iterator[tuple[str, str]]:
    refs = list(neighbours)
    shown = refs if len(refs) <= _MOST_A_SIDE else refs[: _MOST_A_SIDE - 1]
    for number, ref in enumerate(shown, 1):
        yield f"{side}{number}{_shape(estate, ref)}", "-. inferred .->" if neighbours[ref] else "-->"
    if len(shown) < len(refs):
        yield f'{side}_more["{len(refs) - len(shown)} more"]', "-->"


def _shape(estate: Estate, ref: DatasetRef) -> str:
    return _SHAPES.get(estate.datasets[ref].kind, "[{}]").format(label(ref.name))
