"""Why Claude gave no answer."""

from enum import StrEnum

from lineage_assets.model.errors import LineageError


class Reason(StrEnum):
    REFUSED = "refused"
    CUT_OFF = "cut_off"
    INVALID = "invalid"
    REJECTED = "rejected"
    """The API would not take this request."""
    WAITING = "waiting"
    """It is in a message batch that has not ended."""
    BUDGET = "budget"
    RATE_LIMITED = "rate_limited"
    OUTAGE = "outage"
    ACCESS = "access"
    """The credentials are missing or wrong, or give no access to the model."""

    @property
    def ends_run(self) -> bool:
        """The next request would fail in the same way."""
        return self in (Reason.BUDGET, Reason.RATE_LIMITED, Reason.OUTAGE, Reason.ACCESS)


class ClaudeError(LineageError):
    def __init__(self, reason: Reason, message: str) -> None:
        super().__init__(message)
        self.reason = reason
