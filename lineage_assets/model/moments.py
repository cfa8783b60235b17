"""The one rule for a time that names no zone."""

from datetime import UTC, datetime


def zoned(moment: datetime) -> datetime:
    """With no zone it is in UTC, never in this machine's, so every machine reads it alike."""
    return moment if moment.tzinfo else moment.replace(tzinfo=UTC)
