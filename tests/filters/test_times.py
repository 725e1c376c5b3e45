from datetime import UTC, datetime
from itertools import islice
from zoneinfo import ZoneInfo

import pytest

from knowngood_filters.cron import recognise_cron
from knowngood_filters.times import moment, parse_time, split_figures

THEN = datetime(2026, 11, 16, 14, 30, tzinfo=UTC).timestamp()
WRITTEN = [
    "2026-11-16T14:30:00Z",
    "2026-11-16T23:30:00.000+09:00",
    "2026-11-16 14:30",
    "2026-11-16 15:30:00 CET",
    "2026-11-16 09:30:00 -0500",
    "20261116T143000Z",
    "Mon, 16 Nov 2026 14:30:00 GMT",
    "Mon Nov 16 14:30:00 UTC 2026",
    "Mon Nov 16 2026 14:30:00 GMT+0000 (Coordinated Universal Time)",
    "November 16, 2026 at 2:30 PM",
    "11/16/2026, 2:30:00 PM",
    "16.11.2026 14:30",
    "2026年11月16日 14:30",
]


@pytest.mark.parametrize("value", [*WRITTEN, THEN, str(THEN), *(int(THEN) * 10**n for n in (3, 6, 9))])
def test_spellings(value):
    assert pytest.approx(THEN, abs=0.01) in list(moment(value).readings.values())


@pytest.mark.parametrize("text", WRITTEN)
def test_a_time_in_a_line_is_one_figure(text):
    assert split_figures(f"seen {text} here") == ["seen ", text, " here"]


@pytest.mark.parametrize(
    "value", [True, None, 42, "1.2.3", "2026-13-45", "2026-01-01T00:00+99", float("nan"), 10**400, [THEN]]
)
def test_what_is_no_time(value):
    assert parse_time(value) is None


@pytest.mark.parametrize(
    ("expression", "zone", "expected"),
    [
        ("0 9 * * 1-5", UTC, ["11-17 09:00", "11-18 09:00"]),
        ("0 0 * * 7", UTC, ["11-22 00:00", "11-29 00:00"]),
        ("0 0 20 * sun", UTC, ["11-20 00:00", "11-22 00:00"]),
        ("@monthly", UTC, ["12-01 00:00", "01-01 00:00"]),
        ("0 0 9/10 18 * ?", UTC, ["11-18 09:00", "11-18 19:00"]),
        ("0 0 L * *", UTC, ["11-30 00:00", "12-31 00:00"]),
        ("0 9 * * *", ZoneInfo("Asia/Tokyo"), ["11-17 00:00", "11-18 00:00"]),
    ],
)
def test_cron_ticks(expression, zone, expected):
    ticks = islice(recognise_cron(expression).ticks(THEN, zone), 2)
    assert [f"{datetime.fromtimestamp(tick, UTC):%m-%d %H:%M}" for tick in ticks] == expected


@pytest.mark.parametrize("text", ["", "61 * * * *", "*/0 * * * *", "send the daily digest now"])
def test_what_is_no_cron_expression(text):
    assert recognise_cron(text) is None
