"""Reads a moment as people type it, and refuses the spellings that could mean two."""

import calendar
import re
from datetime import UTC, date, datetime, time, timedelta

from lineage_assets.model.errors import LineageError
from lineage_assets.model.moments import zoned

_HELP = "Write it like 2026-03-01, 2026-03-01T14:30+01:00 or '3 months ago'."
_WORDS = (
    "a|an|one",
    "two",
    "three",
    "four",
    "five",
    "six",
    "seven",
    "eight",
    "nine",
    "ten",
    "eleven",
    "twelve",
)
_COUNTS = {word: count for count, words in enumerate(_WORDS, 1) for word in words.split("|")}
_SECONDS = {"s": 1, "sec": 1, "second": 1, "min": 60, "minute": 60, "h": 3600, "hr": 3600, "hour": 3600}
_SECONDS |= {"d": 86400, "day": 86400, "w": 604800, "week": 604800}
_MONTHS = {"mo": 1, "month": 1, "quarter": 3, "y": 12, "year": 12}
_NAMES = "january february march april may june july august september october november december"
_RELATIVE = re.compile(r"(?:(\d{1,9}) ?|([a-z]+) )([a-z]+?)s? ago|last ([a-z]+)")
_CLOCK = re.compile(
    r"(.+?)(?:t|,? (?:at )?)(\d\d?)(:\d\d(?::\d\d(?:[.,]\d+)?)?) ?([ap]m)? ?(z|utc|gmt|[+-]\d\d(?::?\d\d)?)?"
)


def parse_time(text: str, now: datetime, *, start_of_day: bool = False) -> datetime:
    """A time with no zone is in UTC. A date alone is that day's end, or with `start_of_day` its start."""
    words = " ".join(text.lower().split())
    try:
        return _moment(words, now, start_of_day).astimezone(UTC)
    except (ValueError, OverflowError) as error:
        raise LineageError(f"Cannot read the time '{text}': {error}. {_HELP}") from None


def _moment(words: str, now: datetime, start_of_day: bool) -> datetime:
    if len(words) > 100:
        raise ValueError("it is too long")
    if words == "now":
        return now
    if match := _RELATIVE.fullmatch(words):
        count = int(match[1]) if match[1] else _COUNTS.get(match[2] or "one")
        if count is None:
            raise ValueError(f"'{match[2]}' is not a number")
        return _earlier(now, count, match[3] or match[4])
    if match := _CLOCK.fullmatch(words):
        zone = "+00:00" if match[5] in (None, "z", "utc", "gmt") else match[5]
        clock = time.fromisoformat(f"{_hour(int(match[2]), match[4]):02}{match[3]}{zone}")
        return datetime.combine(_date(match[1], now), clock)
    if re.search(r":\d\d ?([ap]m )?[a-z]{3,5}$", words):
        raise ValueError("a zone's letters can mean several zones, so give its offset")
    if re.fullmatch(r"\d{8}t\d{4,6}(z|[+-]\d{4})?", words):
        return zoned(datetime.fromisoformat(words.upper()))
    return datetime.combine(_date(words, now), time.min if start_of_day else time.max, UTC)


def _earlier(now: datetime, count: int, unit: str) -> datetime:
    if unit in _SECONDS:
        return now - timedelta(seconds=count * _SECONDS[unit])
    if unit not in _MONTHS:
        raise ValueError("'m' could be minutes or months" if unit == "m" else f"'{unit}' is not a unit")
    year, month = divmod(now.year * 12 + now.month - 1 - count * _MONTHS[unit], 12)
    return now.replace(year, month + 1, min(now.day, calendar.monthrange(year, month + 1)[1]))


def _hour(hour: int, half: str | None) -> int:
    if half and not 1 <= hour <= 12:
        raise ValueError(f"there is no {hour} {half}")
    return hour % 12 + (12 if half == "pm" else 0) if half else hour


def _date(words: str, now: datetime) -> date:
    if words in ("today", "yesterday"):
        return now.astimezone(UTC).date() - timedelta(days=words == "yesterday")
    if re.fullmatch(r"\d{8}", words):
        return date.fromisoformat(words)
    parts = re.findall(r"[^\s,./-]+", re.sub(r"(?<=\d)(st|nd|rd|th)\b", "", words))
    numbers = [part for part in parts if part.isdecimal()]
    months = [
        n for n, name in enumerate(_NAMES.split(), 1) for p in parts if len(p) > 2 and name.startswith(p)
    ]
    if len(parts) != 3 or len(numbers) + len(months) != 3 or len(months) > 1:
        raise ValueError("it is not a date with a year, a month and a day")
    if len(numbers[0]) == 4:
        year, *rest = map(int, numbers)
        return date(year, *months, *rest)
    if len(numbers[-1]) != 4:
        raise ValueError("its year needs four digits")
    *rest, year = map(int, numbers)
    if months:
        return date(year, months[0], rest[0])
    if max(rest) <= 12 and rest[0] != rest[1]:
        raise ValueError("either of its first two numbers could be the month")
    return date(year, min(rest), max(rest))
