import random
from dataclasses import replace

import pytest

from knowngood.queries.health.heartbeats import Rhythm

MINUTE, HOUR, DAY = 60, 3600, 86_400


def learn(gaps, age=None):
    """The rhythm after each gap."""
    rhythm, steps = Rhythm("bot/status.json", "/at", False, 0, 0), []
    for gap in gaps:
        rhythm = replace(rhythm, seen=rhythm.seen + gap).with_sample(gap, age or gap)
        steps.append(rhythm)
    return steps


def alarms(gaps):
    """The numbers of the gaps during which there would have been an alert."""
    return [n + 1 for n, now in enumerate(learn(gaps)[:-1]) if now.is_regular and gaps[n + 1] > now.limit]


@pytest.mark.parametrize("period", [1, MINUTE, HOUR, DAY])
def test_a_steady_clock_that_stops_is_missed(period):
    assert alarms([period] * 8 + [period * 10]) == [8]


def test_a_second_outage_is_an_alert_too():
    assert alarms([HOUR] * 30 + [9 * HOUR] + [HOUR] * 2 + [9 * HOUR]) == [30, 33]


@pytest.mark.parametrize("hours", [1, 4, 12, 18])
def test_daily_bursts_raise_nothing_once_a_night_was_seen(hours):
    assert alarms(([(24 - hours) * HOUR] + [15 * MINUTE] * hours * 4) * 10) == []


def test_weekends_off_become_a_habit():
    week = [HOUR] * 120 + [48 * HOUR]
    assert alarms(week * 6) == [120, 241]
    assert alarms([DAY, DAY, DAY, DAY, 3 * DAY] * 6) == []


@pytest.mark.parametrize("mean", [5 * MINUTE, 3 * HOUR, 2 * DAY])
def test_use_now_and_then_raises_nothing(mean):
    dice = random.Random(mean)
    assert [alarms([dice.expovariate(1 / mean) for _ in range(200)]) for _ in range(10)] == [[]] * 10


def test_a_clock_that_runs_see_once_or_twice_is_regular_after_a_day():
    assert alarms([10 * MINUTE, 20 * MINUTE] * 60 + [3 * HOUR]) == [120]


def test_a_slower_rhythm_is_learned_afresh():
    last = learn([MINUTE] * 2000 + [HOUR] * 40)[-1]
    assert (last.is_regular, last.period) == (True, HOUR)


def test_it_takes_bounded_space():
    last = learn(([MINUTE] * 50 + [HOUR]) * 50)[-1]
    assert len(last.samples) + len(last.pauses) <= 20
