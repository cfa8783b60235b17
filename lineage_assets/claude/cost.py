"""Tokens, their price, and the budget of one run."""

import math
import re
from dataclasses import astuple, dataclass

from lineage_assets.claude.errors import ClaudeError, Reason
from lineage_assets.claude.options import ClaudeOptions, Prices
from lineage_assets.model.document import Json
from lineage_assets.model.errors import LineageError
from lineage_assets.model.wording import counted

DEFAULT_DOLLARS = 10.0
DEFAULT_TOKENS = 2_000_000
"""The budget where the price is unknown."""
_BATCH_RATE = 0.5
_BYTES_PER_TOKEN = 2.5

# Anthropic's list prices: input, output, a five-minute cache write, and a cache read.
_LISTED = {
    **dict.fromkeys(
        ("claude-opus-5", "claude-opus-4-8", "claude-opus-4-7", "claude-opus-4-6", "claude-opus-4-5"),
        (5, 25, 6.25, 0.5),
    ),
    **dict.fromkeys(("claude-sonnet-4-6", "claude-sonnet-4-5"), (3, 15, 3.75, 0.3)),
    "claude-haiku-4-5": (1, 5, 1.25, 0.1),
}


@dataclass(frozen=True, slots=True)
class Tokens:
    input: int = 0
    output: int = 0
    cache_write: int = 0
    cache_read: int = 0

    def __add__(self, other: "Tokens") -> "Tokens":
        return Tokens(*(a + b for a, b in zip(astuple(self), astuple(other), strict=True)))

    @property
    def sent(self) -> int:
        return self.input + self.cache_write + self.cache_read

    @property
    def total(self) -> int:
        return self.sent + self.output

    def to_dict(self) -> Json:
        return {name: getattr(self, name) for name in self.__slots__}


def estimate_tokens(text: str) -> int:
    """From the size alone, since asking the API for a count would send the text."""
    return math.ceil(len(text.encode(errors="replace")) / _BYTES_PER_TOKEN)


def prices_of(options: ClaudeOptions) -> Prices | None:
    """None where it is unknown. Bedrock's prices depend on the region and the contract."""
    listed = _LISTED.get(re.sub(r"-\d{8}$", "", options.model)) if options.provider == "anthropic" else None
    if options.prices or listed is None:
        return options.prices
    return Prices(input=listed[0], output=listed[1], cache_write=listed[2], cache_read=listed[3])


class Meter:
    """What one run has used. A request starts only if the most that it could cost still fits."""

    def __init__(self, options: ClaudeOptions) -> None:
        self.model = options.model
        self.prices = prices_of(options)
        if options.budget is not None and self.prices is None:
            raise LineageError(
                f"the price of {options.model} is unknown here, so a budget in dollars cannot be kept. "
                "Give `prices`, or `token_budget` in its place, under `claude` in lineage.yaml"
            )
        self.dollar_limit, self.token_limit = options.budget, options.token_budget
        if options.budget is None and options.token_budget is None:
            self.dollar_limit = DEFAULT_DOLLARS if self.prices else None
            self.token_limit = None if self.prices else DEFAULT_TOKENS
        self.requests = 0
        self.remembered = 0
        """The answers that came from the cache."""
        self._direct = self._batched = Tokens()

    @property
    def tokens(self) -> Tokens:
        return self._direct + self._batched

    @property
    def dollars(self) -> float | None:
        if self.prices is None:
            return None if self.tokens.total else 0.0
        return (self.price(self._direct) or 0) + (self.price(self._batched, batched=True) or 0)

    def price(self, tokens: Tokens, batched: bool = False) -> float | None:
        if self.prices is None:
            return None
        full = sum(count * getattr(self.prices, kind) for kind, count in tokens.to_dict().items()) / 1e6
        return float(full * (_BATCH_RATE if batched else 1))

    def add(self, tokens: Tokens, batched: bool = False) -> None:
        self.requests += 1
        if batched:
            self._batched += tokens
        else:
            self._direct += tokens

    def admit(self, most: Tokens, batched: bool = False) -> None:
        """Raises ClaudeError if a request of this size might pass the budget."""
        price, spent = self.price(most, batched) or 0, self.dollars or 0
        if self.dollar_limit is not None and spent + price > self.dollar_limit:
            raise ClaudeError(
                Reason.BUDGET,
                f"the budget of ${self.dollar_limit:.2f} is reached: ${spent:.2f} is spent, "
                f"and asking more could cost ${price:.2f}",
            )
        if self.token_limit is not None and self.tokens.total + most.total > self.token_limit:
            raise ClaudeError(
                Reason.BUDGET,
                f"the budget of {self.token_limit:,} tokens is reached: {self.tokens.total:,} are used, "
                f"and asking more could take {most.total:,}",
            )

    def to_dict(self) -> Json:
        return {
            "model": self.model,
            "requests": self.requests,
            "cached_answers": self.remembered,
            "tokens": self.tokens.to_dict(),
            "dollars": None if self.dollars is None else round(self.dollars, 6),
        }

    def __str__(self) -> str:
        tokens = self.tokens
        cost = f"price unknown for {self.model}" if self.dollars is None else shown_dollars(self.dollars)
        return (
            f"{counted(self.requests, 'request')}, {tokens.sent:,} tokens in "
            f"({tokens.cache_read:,} from the prompt cache) and {tokens.output:,} out: {cost}"
        )


def shown_dollars(dollars: float) -> str:
    return f"${dollars:.4f}" if 0 < dollars < 0.1 else f"${dollars:,.2f}"
