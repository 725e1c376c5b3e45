"""One cron line means the same times to `watch`, systemd and launchd."""

import os
import re
import shutil
import subprocess
import time
from datetime import UTC, datetime, timedelta

import pytest

from knowngood.model.errors import UsageError
from knowngood.operations.schedule.launchd import calendar_entries
from knowngood.operations.schedule.systemd import calendars
from knowngood_filters.cron import parse_cron

# A Thursday. The times are worked out by hand from the calendar of 2026.
START = datetime(2026, 1, 1, 12, 0, tzinfo=UTC)
FIRINGS = {
    "0 9 * * 1-5": ["01-02 09:00", "01-05 09:00", "01-06 09:00"],
    "30 6 6 * 0": ["01-04 06:30", "01-06 06:30", "01-11 06:30"],
    "0 0 * * 7": ["01-04 00:00", "01-11 00:00", "01-18 00:00"],
    "*/25 12 * * *": ["01-01 12:25", "01-01 12:50", "01-02 12:00"],
    "0 0 30 feb mon": ["02-02 00:00", "02-09 00:00", "02-16 00:00"],
    "0 0 1-31 * 1": ["01-02 00:00", "01-03 00:00", "01-04 00:00"],
    "@monthly": ["02-01 00:00", "03-01 00:00", "04-01 00:00"],
}
# A day that starts with * makes cron want both.
BOTH = {"0 0 */2 * 1": ["01-05 00:00", "01-19 00:00", "02-09 00:00"]}


@pytest.fixture(autouse=True)
def zone(monkeypatch):
    def enter(name):
        monkeypatch.setenv("TZ", name)
        time.tzset()

    enter("UTC")
    yield enter
    enter("UTC")


def firings(line, start, count=3):
    times = [start.timestamp()]
    for _ in range(count):
        times.append(parse_cron(line).next_after(times[-1]))
    return [f"{datetime.fromtimestamp(each, UTC):%m-%d %H:%M}" for each in times[1:]]


@pytest.mark.parametrize(("line", "expected"), (FIRINGS | BOTH).items())
def test_watch(line, expected):
    assert firings(line, START) == expected


def test_watch_neither_skips_nor_repeats_a_daily_run_when_the_clocks_change(zone):
    zone("CET-1CEST,M3.5.0,M10.5.0/3")
    spring, autumn = datetime(2026, 3, 28, 12, tzinfo=UTC), datetime(2026, 10, 24, 23, 45, tzinfo=UTC)
    assert firings("30 2 * * *", spring, 2) == ["03-29 01:00", "03-30 00:30"]
    assert firings("30 2 * * *", autumn, 2) == ["10-25 00:30", "10-26 01:30"]
    assert firings("30 * * * *", autumn) == ["10-25 00:30", "10-25 01:30", "10-25 02:30"]


@pytest.mark.skipif(not shutil.which("systemd-analyze"), reason="needs systemd-analyze")
@pytest.mark.parametrize(("line", "expected"), (FIRINGS | BOTH).items())
def test_systemd(line, expected):
    command = ["systemd-analyze", "calendar", "--iterations=3", f"--base-time=@{START.timestamp():.0f}"]
    command += calendars(parse_cron(line))
    done = subprocess.run(
        command, capture_output=True, text=True, check=True, env=os.environ | {"LC_ALL": "C"}
    )
    assert sorted(set(re.findall(r"2026-(\d\d-\d\d \d\d:\d\d)", done.stdout)))[:3] == expected


@pytest.mark.parametrize(("line", "expected"), FIRINGS.items())
def test_launchd(line, expected):
    entries, found, now = calendar_entries(parse_cron(line)), [], START
    while len(found) < 3:
        now += timedelta(minutes=5)
        fields = {"Month": now.month, "Day": now.day, "Hour": now.hour, "Minute": now.minute}
        if any(entry.items() <= (fields | {"Weekday": now.isoweekday() % 7}).items() for entry in entries):
            found.append(f"{now:%m-%d %H:%M}")
    assert found == expected


@pytest.mark.parametrize("line", [*BOTH, "1-59 1-23 1-30 * *"])
def test_launchd_refuses_what_it_cannot_say(line):
    with pytest.raises(UsageError, match="launchd"):
        calendar_entries(parse_cron(line))
