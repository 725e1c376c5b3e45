"""The pace on a made-up clock."""

from itertools import pairwise

import pytest

from knowngood.operations.watch import pace
from knowngood.operations.watch.pace import Pace


def play(write, seconds, cost, recorded=False):
    """The times of the runs beside an agent that calls `write` ten times a second."""
    pacer, runs = Pace(0), []
    for tenth in range(seconds * 10):
        write(pacer, now := tenth / 10)
        if pacer.due() <= now:
            pacer.ran(now, cost, recorded=recorded)
            runs.append(now)
    return runs


def heartbeat(pacer, now):
    pacer.written(f"draft-{now}", now)
    pacer.removed(f"draft-{now}", now)
    pacer.written("status.json", now)


def test_a_burst_is_one_run_after_it_ends():
    pacer = Pace(0)
    assert pacer.due() is None
    for now in (10.0, 10.1, 10.2):
        pacer.written(f"file-{now}", now)
    assert pacer.due() == pytest.approx(10.2 + pace.QUIET)


def test_writes_that_never_pause_are_looked_at_all_the_same_and_not_constantly():
    runs = play(heartbeat, 600, cost=0.03)
    assert runs[0] <= pace.LONGEST_BURST
    assert all(4.9 < later - earlier < 5.2 for earlier, later in pairwise(runs[2:]))


def test_a_dear_first_run_does_not_set_the_pace():
    pacer = Pace(0)
    heartbeat(pacer, 0)
    pacer.ran(1, 0.5, recorded=False)
    heartbeat(pacer, 2)
    assert pacer.due() == 1 + pace.SHORTEST_REST


def test_news_does_not_wait_behind_churn():
    pacer = Pace(0)
    heartbeat(pacer, 0)
    pacer.ran(1, 0.2, recorded=False)
    pacer.written("settings.json", 2)
    heartbeat(pacer, 2.3)
    assert pacer.due() == pytest.approx(2 + pace.QUIET)


@pytest.mark.parametrize("recorded", [False, True])
def test_an_agent_that_always_has_news_is_held_to_the_budget(recorded):
    runs = play(lambda pacer, now: pacer.written(f"new-{now}", now), 3600, cost=0.3, recorded=recorded)
    assert 0.01 < len(runs) * 0.3 / 3600 < 0.02


def test_a_dear_run_delays_the_next_by_a_minute_at_most():
    runs = play(heartbeat, 600, cost=30)
    assert max(later - earlier for earlier, later in pairwise(runs)) == pytest.approx(60, abs=0.2)
