"""The times in a log, however they are spelled. They serve only to put its queries in order."""

import re
from collections.abc import Callable, Iterable
from datetime import UTC, datetime

from lineage_assets.model.moments import zoned

_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_CLOCK = re.compile(
    r"(?:T|(?<!\d))(\d{1,2}):(\d\d)(?::(\d\d(?:[.,]\d+)?))?\s*(?:([ap])\.?m\b\.?)?"
    r"\s*(?:[A-Z]{1,5}\b)?\s*(?:([-+])(\d\d):?(\d\d)?)?",
    re.IGNORECASE,
)
_ZONE_NAME = re.compile(r" [A-Z]{3,5}$")
_NUMBER = re.compile(r"\d+(?:[.,]\d+)?(?:[eE]\+?\d+)?")
_EXCEL_1970, _DAY = 25569, 86400


class Clock:
    """Reads the times of one file. `all_times` reads them again, to tell 03/04 from 04/03."""

    def __init__(self, all_times: Callable[[], Iterable[str]]) -> None:
        self._all_times = all_times
        self._day_first: bool | None = None

    def seconds(self, text: str) -> float | None:
        """Raises ValueError if it is not a time."""
        if not text:
            return None
        try:
            moment = datetime.fromisoformat(_ZONE_NAME.sub("", text) if text[-1].isalpha() else text)
        except ValueError:
            return _from_number(text) if _NUMBER.fullmatch(text) else self._from_words(text)
        return zoned(moment).timestamp()

    def _from_words(self, text: str) -> float:
        year, first, second, is_open = _date(text)
        month, day = (second, first) if is_open and self._is_day_first() else (first, second)
        try:
            midnight = datetime(year, month, day, tzinfo=UTC).timestamp()
        except ValueError:
            raise _unreadable(text) from None
        if not (clock := _CLOCK.search(text)):
            return midnight
        hour, minute, seconds, half, sign, zone_hours, zone_minutes = clock.groups("")
        hours = int(hour) % 12 + 12 * (half.lower() == "p") if half else int(hour)
        zone = (int(zone_hours or 0) * 60 + int(zone_minutes or 0)) * (-60 if sign == "-" else 60)
        return midnight + hours * 3600 + int(minute) * 60 + float(seconds.replace(",", ".") or 0) - zone

    def _is_day_first(self) -> bool:
        if self._day_first is None:
            dates = set()
            for text in self._all_times():
                try:
                    dates.add(_date(text))
                except ValueError:
                    continue
            self._day_first = _day_comes_first([date[:3] for date in dates if date[3]], len(dates))
        return self._day_first


def _day_comes_first(dates: list[tuple[int, int, int]], of_all: int) -> bool:
    by_day, by_month = any(date[1] > 12 for date in dates), any(date[2] > 12 for date in dates)
    same_order = sorted(dates) == sorted(dates, key=lambda date: (date[0], date[2], date[1]))
    if by_day != by_month:
        return by_day
    if by_day or not same_order or len(dates) < of_all:
        year, first, second = max(dates, key=lambda date: (date[1] != date[2], date))
        raise ValueError(
            f"the date {first:02}/{second:02}/{year} may have the day or the month first, which changes "
            "the order of the queries; save the times as 2024-12-31 23:59:59"
        )
    return len({date[1] for date in dates}) > len({date[2] for date in dates})


def _date(text: str) -> tuple[int, int, int, bool]:
    """The year, the month and the day, and whether the last two may be the other way round."""
    rest = _CLOCK.sub(" ", text)
    numbers = re.findall(r"\d+", rest)
    months = [
        _MONTHS.index(word[:3]) + 1 for word in re.findall("[a-z]+", rest.lower()) if word[:3] in _MONTHS
    ]
    if len(numbers) + len(months) != 3 or len(months) > 1:
        raise _unreadable(text)
    year_first = len(numbers[0]) == 4
    year = int(numbers.pop(0 if year_first else -1))
    first, second = (*months, *map(int, numbers))
    year += 2000 if year < 100 else 0
    if not (months or year_first) and "." in rest:
        return year, second, first, False
    return year, first, second, not (months or year_first)


def _from_number(text: str) -> float:
    """A spreadsheet's days, or seconds, milliseconds, microseconds or nanoseconds since 1970."""
    number = float(text.replace(",", "."))
    if number > 1e20:
        raise _unreadable(text)
    while number > 1e11:
        number /= 1000
    return (number - _EXCEL_1970) * _DAY if number < 100_000 else number


def _unreadable(text: str) -> ValueError:
    shown = f"'{text}'" if len(text) <= 40 else "its time"
    return ValueError(f"{shown} is not a date and time; save the times as 2024-12-31 23:59:59")
