"""What can be pruned from the store."""

from enum import StrEnum


class Kind(StrEnum):
    RUNS = "runs"
    CHECKS = "checks"
    RECEIVED = "received"
    CONVERSATIONS = "conversations"
    CLAUDE = "claude"
    AI = "ai"
    UNSENT = "unsent"


USUAL_KINDS = (Kind.RUNS, Kind.CHECKS)
"""Those whose loss changes no answer about today, and costs nothing."""
