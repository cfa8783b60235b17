"""Tells which inputs only a guess has added to code that is otherwise parsed."""

from collections.abc import Sequence
from dataclasses import replace

from lineage_assets.model.graph import Dependency, Graph


def with_guesses_marked(graph: Graph, dependencies: Sequence[Dependency]) -> Sequence[Dependency]:
    """A guess is added only where there is a gap, so no other definition is loaded."""
    datasets = {one.dataset for one in dependencies}
    gapped = {placed.dataset for placed in graph.gaps_in(datasets) if placed.dataset} if datasets else set()
    guessed, sure = set(), set()
    for writer in graph.writers(gapped) if gapped else ():
        known = replace(writer, edges=tuple(edge for edge in writer.edges if not edge.inferred))
        sure |= {(source, writer.dataset, writer.job) for source in known.inputs}
        guessed |= {
            (edge.source.dataset, writer.dataset, writer.job) for edge in writer.edges if edge.inferred
        }
    guessed -= sure
    return [one._replace(inferred=True) if one[:3] in guessed else one for one in dependencies]
