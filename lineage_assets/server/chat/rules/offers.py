"""The requests that are offered: as examples on this graph, and as next steps after an answer."""

from collections import Counter
from collections.abc import Iterator

from lineage_assets.model.graph import Graph
from lineage_assets.model.names import ColumnRef
from lineage_assets.server.chat.parts import Choice, Choices, Part, Text
from lineage_assets.server.chat.rules.intents import Intent, Reading
from lineage_assets.server.chat.rules.request import worded
from lineage_assets.server.chat.wording import full_name

_ABILITIES = (
    "I can say where a column comes from, what uses it, what a change would break, why two numbers differ, "
    "what changed, who owns something, and what is broken, unused or untraced. "
    "I know where PII goes, whether the policy is met, and who signed a report off. "
    "I can also scan the configured sources, read files that you upload, and export an answer."
)
_NEXT = {
    Intent.TRACE: "Where does it come from?",
    Intent.IMPACT: "What breaks if we drop it?",
    Intent.CHANGES: "What changed in it?",
    Intent.OWNER: "Who owns it?",
    Intent.STATUS: "Is it up to date?",
}
_SAMPLE = 200


def abilities(graph: Graph) -> Iterator[Part]:
    yield Text(_ABILITIES)
    yield Choices(tuple(examples(graph)))


def examples(graph: Graph) -> list[Choice]:
    """About a computed column at the end of the graph, and a much used one at its start."""
    refs = list(graph.names())
    refs = refs[:: 1 + len(refs) // _SAMPLE]
    columns = [
        ColumnRef(ref, field.name) for ref, found in graph.datasets(refs).items() for field in found.fields
    ]
    links = [link for link in graph.links_into(columns) if link.edge.source.column]
    inputs = Counter(link.target for link in links)
    uses = Counter(link.edge.source._replace(path=()) for link in links)
    texts = []
    if links:
        end = max(inputs, key=lambda ref: (ref not in uses, inputs[ref]))
        start = max(uses, key=lambda ref: (ref not in inputs, uses[ref]))
        asked = ((Intent.TRACE, end), (Intent.IMPACT, start), (Intent.OWNER, ColumnRef(end.dataset)))
        texts = [worded(Reading(intent), f"`{full_name(ref, graph)}`") for intent, ref in asked]
    texts += ["What changed last week?", "Is anything broken?"] if refs else ["What can you scan?"]
    return [Choice(text.replace("`", ""), text) for text in texts]


def next_steps(ref: ColumnRef, graph: Graph, *intents: Intent) -> Choices:
    name = f"`{full_name(ref, graph)}`"
    return Choices(tuple(Choice(_NEXT[intent], worded(Reading(intent), name)) for intent in intents))
