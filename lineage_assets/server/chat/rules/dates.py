"""Finds the time that a request speaks of. All is in UTC."""

import re
from collections.abc import Callable
from datetime import datetime, timedelta
from typing import NamedTuple

from lineage_assets.analysis.times import parse_time
from lineage_assets.model.errors import LineageError
from lineage_assets.server.chat.rules.words import TIME

_DAYS = "monday tuesday wednesday thursday friday saturday sunday".split()
_MONTHS = "jan feb mar apr may jun jul aug sep oct nov dec".split()
_MONTH = (
    r"(?:jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?|sep(?:t|tember)?"
    r"|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)"
)
_UNIT = r"(?:minute|min|hour|hr|h|day|d|week|fortnight|month|quarter|year)"
_COUNT = (
    r"(?:\d{1,4}|an?|one|two|three|four|five|six|seven|eight|nine|ten|eleven|twelve|(?:a )?(?:few"
    r"|couple(?: of)?))"
)
_NTH = r"\d\d?(?:st|nd|rd|th)?"
_CLOCK = r"(?:(?:t| at | )\d\d?:\d\d(?::\d\d(?:\.\d+)?)?(?: ?[ap]m)?(?: ?(?:z|utc|[+-]\d\d:?\d\d))?)?"
_DAY = timedelta(days=1)
_TICK = timedelta(microseconds=1)


class Period(NamedTuple):
    start: datetime
    end: datetime | None
    """None is now."""
    moment: datetime | None
    """When to look, for a question about a state rather than about changes. None is now."""


def find_period(text: str, now: datetime) -> tuple[str, Period | None]:
    """The text with `TIME` in the place of its time, and that time. Quoted names are left alone."""
    hidden = re.sub(r'`[^`]*`|"[^"]*"', lambda quoted: "_" * len(quoted[0]), text)
    if found := _RANGE.search(hidden):
        first, last = _period(found["a"], now), _period(found["b"], now)
        end = last.end or last.moment
        period = Period(first.start, end, end)
    elif found := _SINGLE.search(hidden) or _BY_NAME.search(hidden):
        period, word = _period(found["a"], now), (found["word"] or "").lower()
        if word in ("until", "till", "up to", "through", "more than", "older than"):
            end = period.end or period.moment
            period = Period(datetime.fromtimestamp(0, now.tzinfo), end, end)
        elif word in ("since", "than", "to", "with"):
            period = Period(period.start, None, None)
        elif word == "after":
            period = Period(period.end or period.start, None, None)
        elif word == "before":
            period = Period(datetime.fromtimestamp(0, now.tzinfo), period.start, period.start)
    else:
        return text, None
    before, after = hidden[: found.start()], hidden[found.end() :]
    if _MORE_BEFORE.search(before) or _MORE_AFTER.match(after) or _SINGLE.search(f"{before} , {after}"):
        raise LineageError(
            f"I can read only '{found[0].strip()}' of that time. "
            "Give one time, or a span such as 'between 1 March and 5 March'."
        )
    if period.start > (period.end or now):
        raise LineageError(f"'{found[0].strip()}' starts after it ends, or lies in the future.")
    return f"{text[: found.start()]} {TIME} {text[found.end() :]}", period


def _period(text: str, now: datetime) -> Period:
    words = re.sub(f"^{_FILLER}", "", " ".join(text.lower().split()))
    read, match = next((read, match) for pattern, read in _FORMS if (match := re.fullmatch(pattern, words)))
    start, end, moment = read(match, now)
    return Period(start, end if end and end < now else None, moment if moment and moment < now else None)


def _back(match: re.Match[str], now: datetime) -> Period:
    count = (match[1] or "one").strip()
    count = "3" if "few" in count else "2" if "couple" in count else count
    start = parse_time(f"{count} {match[2].replace('fortnight', 'week')} ago", now)
    start -= (now - start) * (match[2] == "fortnight")
    return Period(start, None, start)


def _recent(match: re.Match[str], now: datetime) -> Period:
    return Period(now - _DAY * (1 if "night" in match[0] else 7), None, None)


def _current(match: re.Match[str], now: datetime) -> Period:
    day = _midnight(now)
    starts = {
        "week": day - _DAY * day.weekday(),
        "month": day.replace(day=1),
        "quarter": day.replace(month=(day.month - 1) // 3 * 3 + 1, day=1),
        "year": day.replace(month=1, day=1),
    }
    return Period(starts.get(match[1], day), None, None)


def _weekday(match: re.Match[str], now: datetime) -> Period:
    is_weekend = match[2] == "weekend"
    back = (now.weekday() - _DAYS.index("saturday" if is_weekend else match[2])) % 7
    return _days(_midnight(now) - _DAY * (back or (7 if match[1] else 0)), 1 + is_weekend)


def _dated(match: re.Match[str], now: datetime) -> Period:
    text = match[0].replace(" of ", " ")
    if re.search(r"[a-z]{3}", text) and not re.search(r"\d{4}|yesterday", text):
        this_year = parse_time(f"{text} {now.year}", now, start_of_day=True)
        text = f"{text} {now.year - (this_year > now)}"
    start, end = parse_time(text, now, start_of_day=True), parse_time(text, now)
    return Period(start, None if start == end else end, end)


def _month(match: re.Match[str], now: datetime) -> Period:
    month = _MONTHS.index(match[1][:3]) + 1
    start = datetime(int(match[2] or now.year - (month > now.month)), month, 1, tzinfo=now.tzinfo)
    return _days(start, ((start + 32 * _DAY).replace(day=1) - start).days)


def _days(start: datetime, count: int) -> Period:
    return Period(start, start + _DAY * count - _TICK, start + _DAY * count - _TICK)


def _midnight(now: datetime) -> datetime:
    return now.replace(hour=0, minute=0, second=0, microsecond=0)


_FORMS: tuple[tuple[str, Callable[[re.Match[str], datetime], Period]], ...] = (
    (rf"(?:this )?(?:last|past|previous) ({_COUNT} ?)?({_UNIT})s?", _back),
    (rf"({_COUNT} ?)({_UNIT})s? (?:ago|back)", _back),
    (r"recently|lately|overnight|last night", _recent),
    (r"this (week|month|quarter|year|morning|afternoon)|today|now", _current),
    (rf"(last |this past )?({'|'.join(_DAYS)}|weekend)", _weekday),
    (rf"(?:yesterday|\d{{4}}[/.-]\d\d?[/.-]\d\d?|\d\d?[/.-]\d\d?[/.-]\d{{2,4}}){_CLOCK}", _dated),
    (rf"(?:{_MONTH} {_NTH}|{_NTH} (?:of )?{_MONTH})(?:,? \d{{4}})?", _dated),
    (rf"({_MONTH})(?: ((?:19|20)\d\d))?", _month),
)
_FILLER = "(?:the )?(?:(?:start|beginning) of (?:the )?)?"
_ANY = _FILLER + "(?:" + "|".join(pattern for pattern, _ in _FORMS) + ")"
_BEFORE, _AFTER = r"(?<![\w./-])", r"(?![\w/-]|\.\w)"
_WORD = (
    "since|after|before|until|till|up to|through|more than|older than|than|to|with|as of|as at|back in"
    "|in|on|at|over|during|within|for|from"
)
_RANGE = re.compile(
    rf"{_BEFORE}(?:between|from|since) (?P<a>{_ANY}) (?:and|to|until|till|through|up to) "
    rf"(?P<b>{_ANY}){_AFTER}",
    re.IGNORECASE,
)
# A month's name alone, or "now", is a time only after a word such as "since".
_SINGLE = re.compile(
    rf"{_BEFORE}(?:(?P<word>{_WORD}) )?(?!(?:the )?(?:now|{_MONTH})\b(?! \d))(?P<a>{_ANY}){_AFTER}",
    re.IGNORECASE,
)
_BY_NAME = re.compile(
    rf"{_BEFORE}(?P<word>since|after|before|until|up to|as of|back in|in|during) "
    rf"(?P<a>{_MONTH}){_AFTER}",
    re.IGNORECASE,
)
# The rest of a time that was read only in part: "between 1 and 5 March", "the day before yesterday".
_MORE_BEFORE = re.compile(
    rf"{_BEFORE}(?:(?:{_NTH}|{_MONTH}|{_UNIT}s?|end of|early|late in|mid)(?: and| or| to| ?-)?) *$",
    re.IGNORECASE,
)
_MORE_AFTER = re.compile(
    rf" (?:(?:and|or|to|until|through|before|after|at) )?(?:{_MONTH}(?<!may)|\d\d?(?::\d\d| ?[ap]m)|noon"
    rf"|morning|afternoon|evening|night){_AFTER}",
    re.IGNORECASE,
)
