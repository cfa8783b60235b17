from datetime import UTC, datetime

import pytest

from lineage_assets.analysis.times import parse_time
from lineage_assets.model.errors import LineageError

NOW = datetime(2026, 5, 31, 12, tzinfo=UTC)
MARCH_25 = "2026-03-25 23:59:59"


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("now", "2026-05-31 12:00:00"),
        ("3 months ago", "2026-02-28 12:00:00"),
        ("Three  Months ago", "2026-02-28 12:00:00"),
        ("an hour ago", "2026-05-31 11:00:00"),
        ("2d ago", "2026-05-29 12:00:00"),
        ("30s ago", "2026-05-31 11:59:30"),
        ("last week", "2026-05-24 12:00:00"),
        ("yesterday", "2026-05-30 23:59:59"),
        ("yesterday 9:30", "2026-05-30 09:30:00"),
        ("2026-03-25T14:30:00Z", "2026-03-25 14:30:00"),
        ("2026-03-25T14:30:00.123456+01:00", "2026-03-25 13:30:00"),
        ("2026-03-25 14:30:05 UTC", "2026-03-25 14:30:05"),
        ("2026-03-25 14:30:05 -0500", "2026-03-25 19:30:05"),
        ("20260325T143000Z", "2026-03-25 14:30:00"),
        ("March 25, 2026 at 12:05 am", "2026-03-25 00:05:00"),
        *[(text, MARCH_25) for text in ("2026-03-25", "2026/3/25", "20260325", "25.03.2026", "3/25/2026")],
        *[(text, MARCH_25) for text in ("25 Mar 2026", "25-MAR-2026", "March 25th, 2026")],
    ],
)
def test_spellings(text, expected):
    assert f"{parse_time(text, NOW):%Y-%m-%d %H:%M:%S}" == expected


def test_a_date_can_stand_for_its_start():
    assert parse_time("2026-03-25", NOW, start_of_day=True) == datetime(2026, 3, 25, tzinfo=UTC)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("01/02/2026", "could be the month"),
        ("25/03/26", "four digits"),
        ("3m ago", "minutes or months"),
        ("2026-03-25 14:30 CST", "offset"),
        ("March", "a year, a month and a day"),
        ("2026-02-30", "day"),
        ("999999999 years ago", "year"),
        ("999999999 weeks ago", "Cannot read"),
        ("", "Cannot read"),
    ],
)
def test_what_is_unclear_is_refused_with_its_cause(text, cause):
    with pytest.raises(LineageError, match=cause):
        parse_time(text, NOW)
