"""Answers in free form, through the tools that MCP offers. Without Claude, the rules answer."""

import json
from collections.abc import Iterator, Sequence
from typing import Literal

from lineage_assets.analysis.tools import INSTRUCTIONS
from lineage_assets.claude.client import Called, Claude, Said
from lineage_assets.claude.errors import ClaudeError
from lineage_assets.claude.request import Lookups, Prompt
from lineage_assets.model.errors import LineageError, MissingExtraError
from lineage_assets.model.wording import minute_text
from lineage_assets.server.chat.answerer import Turn
from lineage_assets.server.chat.citations import citations
from lineage_assets.server.chat.parts import Items, Message, Part, Progress, Text
from lineage_assets.server.chat.rules.answerer import answer_by_rules, is_for_the_rules
from lineage_assets.sync.config.claude import claude_for

_MOST_EARLIER = 12
_LONGEST_EARLIER = 4000
_MOST_TOKENS = 4000

_SYSTEM = f"""\
You answer data engineers' questions about their pipelines. {INSTRUCTIONS}

State only what the tools returned for this question. If they do not settle it, say so. If a name could \
mean several things, ask which. You see code and schemas, never the data. You cannot change anything: for \
a scan or an export, tell the user to ask for just that.

Be brief, and lead with the answer. Write plain text with no Markdown: no headings, bold or tables. Put \
each dataset, column and piece of code between backticks, and spell names in full as the tools do."""


def answer(turn: Turn) -> Iterator[Part]:
    """Satisfies `Answerer`. Each answer has the budget of a run to itself."""
    try:
        claude = claude_for(turn.sources.project().config)
    except LineageError as error:
        yield Progress(f"Claude is not asked, since lineage.yaml cannot be used: {error}")
        claude = None
    if claude is None or is_for_the_rules(turn):
        yield from answer_by_rules(turn)
    else:
        with claude:
            yield from _by_claude(claude, turn)


def _by_claude(claude: Claude, turn: Turn) -> Iterator[Part]:
    said: list[str] = []
    calls: list[Called] = []
    try:
        for step in claude.stream(_prompt(turn), Lookups(turn.graphs)):
            if isinstance(step, Said):
                said.append(step.text)
                yield Text(step.text)
                continue
            if said and not said[-1].endswith("\n"):
                said.append("\n")
                yield Text("\n")
            calls.append(step)
            yield Progress(_doing(step))
        problem = "" if "".join(said).strip() else "Claude's answer was empty"
    except (ClaudeError, MissingExtraError) as error:
        problem = str(error).rstrip(".")
    if problem:
        lead = "\n\nThe text above is unfinished" if said else "Claude did not answer"
        yield Text(f"{lead}: {problem}. The built-in answerer takes over.\n\n")
        yield from answer_by_rules(turn)
        return
    parts = list(citations(turn.graphs, calls, "".join(said)))
    yield from parts
    unchecked = "" if any(call.answer is not None for call in calls) else ", which looked nothing up"
    yield Text(("" if parts else "\n\n") + f"Answered by {claude.options.model}{unchecked}; {claude.meter}.")


def _doing(call: Called) -> str:
    about = (call.arguments.get(key) for key in ("name", "query", "a", "b"))
    return f"Looking up: {call.name} {' '.join(one for one in about if isinstance(one, str))}"[:200].rstrip()


def _prompt(turn: Turn) -> Prompt:
    context = [f"It is {minute_text(turn.now)}."]
    if turn.view:
        context.append(f"The explorer shows this, which is what 'this' means: {json.dumps(dict(turn.view))}")
    if turn.uploads:
        context.append("The graph includes files that were uploaded to this conversation.")
    text = f"<context>{' '.join(context)}</context>\n{turn.text}"
    return Prompt(_SYSTEM, text, _MOST_TOKENS, tuple(_earlier(turn.history[-_MOST_EARLIER:])))


def _earlier(messages: Sequence[Message]) -> Iterator[tuple[Literal["user", "assistant"], str]]:
    if messages and messages[0].role == "assistant":  # The API wants the user to speak first.
        yield "user", "(earlier)"
    for message in messages:
        lists = (part for part in message.parts if isinstance(part, Items))
        lines = (f"{part.title}: {', '.join(item.label for item in part.items)}" for part in lists)
        yield message.role, "\n".join((message.text, *lines))[:_LONGEST_EARLIER]
