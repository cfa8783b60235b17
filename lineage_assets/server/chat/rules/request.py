"""A request once it has been read, and the same request in words that cannot be misread."""

from dataclasses import dataclass
from datetime import datetime

from lineage_assets.analysis.impact import Change
from lineage_assets.model.graph import Graph
from lineage_assets.model.names import ColumnRef
from lineage_assets.server.chat.answerer import Turn
from lineage_assets.server.chat.rules.dates import Period
from lineage_assets.server.chat.rules.intents import Intent, Reading
from lineage_assets.server.chat.rules.names import Lexicon
from lineage_assets.server.chat.rules.words import Word
from lineage_assets.server.chat.wording import full_name

_WORDINGS = {
    Intent.TRACE: "Where does {} come from",
    Intent.DOWNSTREAM: "What uses {}",
    Intent.CHANGES: "What changed in {}",
    Intent.OWNER: "Who owns {}",
    Intent.UNUSED: "What is unused in {}",
    Intent.GAPS: "Which gaps does {} have",
    Intent.PII: "Is there PII in {}",
    Intent.POLICY: "Does {} meet the policy",
    Intent.SIGN_OFF: "Who signed off {}",
    Intent.STATUS: "Is {} up to date",
    Intent.COMPARE: "Compare {}",
}
_VERBS = {Change.RENAME: "rename", Change.TYPE: "change the type of", Change.LOGIC: "change the logic of"}


@dataclass(frozen=True, slots=True)
class Request:
    turn: Turn
    reading: Reading
    words: list[Word]
    """With a comma in the place of each word that signalled the intent."""
    said: list[Word]
    """All of the words."""
    period: Period | None
    at: datetime | None
    """The moment that `lexicon` is of. None is now."""
    lexicon: Lexicon

    @property
    def graph(self) -> Graph:
        return self.lexicon.graph

    @property
    def now(self) -> datetime:
        return self.at or self.turn.now

    def about(self, *refs: ColumnRef | str) -> str:
        """The same request, about these."""
        names = (ref if isinstance(ref, str) else f"`{full_name(ref, self.graph)}`" for ref in refs)
        return worded(self.reading, " and ".join(names), self._time())

    def _time(self) -> str:
        if self.reading.intent is Intent.CHANGES and self.period:
            start = f"{self.period.start:%Y-%m-%d %H:%M:%S}"
            return f" between {start} and {self.at:%Y-%m-%d %H:%M:%S}" if self.at else f" since {start}"
        return f" as of {self.at:%Y-%m-%d %H:%M:%S}" if self.at else ""


def worded(reading: Reading, name: str, time: str = "") -> str:
    if reading.intent is Intent.IMPACT:
        verb = _VERBS.get(reading.change or Change.DROP, "drop")
        return f"What breaks if we {verb} {name}" + (f" to `{reading.to}`" if reading.to else "") + f"{time}?"
    if reading.intent is Intent.EXPORT:
        return f"Export {name} as JSON"
    text = _WORDINGS.get(reading.intent, "Describe {}").format(name) + time
    return text if text.startswith(("Describe", "Compare")) else f"{text}?"
