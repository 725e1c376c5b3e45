import math
from datetime import UTC, datetime

import pytest

from knowngood.queries.health.heartbeats import forget_rhythms
from knowngood.store.store import writing
from support import iso

QUARTER, HOUR = 900, 3600
STALLED = [("stalled", "bot/status.json#/heartbeat")]


@pytest.fixture
def beating(world):
    """A clock that beats each minute, seen every quarter of an hour."""
    world.beat(8, QUARTER, age=50)
    return world


def test_a_stall_is_found_survives_snapshots_and_clears(beating):
    beating.idle(1, QUARTER)
    assert beating.alerts() == []
    assert 0 < beating.due_in() <= QUARTER
    [notice] = beating.run(after=QUARTER).notices
    assert "it moved about every 50 s" in notice
    assert beating.run({"a.json": {"x": 1}}).outcome == "recorded"
    assert (beating.alerts(), beating.due_in()) == (STALLED, math.inf)

    beating.home.write({"status.json": {"heartbeat": iso(beating.now)}}, beating.now)
    assert beating.alerts() == []
    assert beating.run().notices == ["bot/status.json#/heartbeat is no longer stalled"]


@pytest.mark.parametrize("off", [2 * QUARTER, 48 * HOUR])
def test_time_with_no_runs_is_no_silence(beating, off):
    beating.run(after=off)
    beating.run(after=5)
    assert beating.alerts() == []
    beating.beat(1, QUARTER)
    beating.idle(5, QUARTER)
    assert beating.alerts() == STALLED


def test_a_slow_clock_is_not_blamed_for_the_night(world):
    for _ in range(8):
        world.idle(3, QUARTER)
        world.beat(1, QUARTER)
    world.run(after=12 * HOUR)
    world.idle(8, QUARTER)
    assert world.alerts() == []
    world.idle(6, QUARTER)
    assert world.alerts() == STALLED


@pytest.mark.parametrize("content", [None, {"other": 1}, {"heartbeat": None}])
def test_a_clock_that_is_gone_has_not_stalled(beating, content):
    beating.idle(4, QUARTER)
    beating.home.write({"status.json": content, "a.json": "1"})
    assert beating.alerts() == []
    beating.run()
    assert beating.alerts() == []


def test_a_source_that_cannot_be_read_has_not_stalled(beating):
    beating.home.bot.rename(beating.home.path / "unmounted")
    assert [beating.run(after=QUARTER).complete for _ in range(3)] == [False] * 3
    assert beating.alerts() == []
    (beating.home.path / "unmounted").rename(beating.home.bot)
    beating.run(after=QUARTER)
    assert beating.alerts() == []


def test_a_stamp_line_is_timed_by_its_file_and_a_local_key_is_not_named(world):
    world.configure('rules = [{ match = "*.json", policy = "local" }]')
    for _ in range(9):
        stamp = iso(world.now + QUARTER)
        world.run(
            {"notes.md": f"Last updated: {stamp}\n", "c.json": {"acme": {"last_seen": stamp}}}, after=QUARTER
        )
    world.idle(3, QUARTER)
    assert world.alerts() == [("stalled", "bot/c.json"), ("stalled", "bot/notes.md")]


def test_a_forgotten_clock_raises_nothing(beating):
    beating.idle(4, QUARTER)
    with writing(beating.config) as store:
        assert forget_rhythms(store, "bot", ()) == ["bot/status.json#/heartbeat"]
    assert beating.alerts() == []


@pytest.mark.parametrize(
    ("schedule", "still_fine", "overdue"),
    [
        ('every = "15m"', 29 * 60, 31 * 60),
        ('every = "1d"', 24.9 * HOUR, 25.1 * HOUR),
        ('cron = "0 9 * * 1-5"', 72.9 * HOUR, 73.1 * HOUR),
    ],
)
def test_a_run_is_overdue_by_its_schedule(world, schedule, still_fine, overdue):
    world.configure(f"[schedule]\n{schedule}")
    friday = world.now = datetime(2027, 1, 8, 9, tzinfo=UTC).timestamp()
    world.run({"a.json": "1"})
    world.now = friday + still_fine
    assert world.alerts() == []
    world.now = friday + overdue
    assert world.alerts() == [("overdue", "schedule")]
