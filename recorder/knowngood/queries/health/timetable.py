"""When runs should have happened, and when they did."""

import time
from functools import cached_property
from itertools import pairwise
from statistics import median

from knowngood.config.model import Config, Schedule
from knowngood.model import words
from knowngood.model.clock import epoch
from knowngood.model.records import Alert
from knowngood.store.store import Store
from knowngood_filters.cron import parse_cron

_LEAST_SLACK, _MOST_SLACK = 2.0, 3600.0
_RECENT_RUNS = 30


def overdue_run(config: Config, store: Store) -> Alert | None:
    """An alert if the next run is late by more than one period of the schedule, or by more than an hour."""
    runs, snapshot = store.journal.runs(1), store.history.last()
    if snapshot is None:
        return None
    last, now = runs[0].time if runs else epoch(snapshot.time), time.time()
    due, period = _next_run(config.schedule, last)
    if now <= due + min(max(period, _LEAST_SLACK), _MOST_SLACK):
        return None
    why = (
        f"the last run was {words.duration(now - last)} ago, and one was due {words.duration(now - due)} ago"
    )
    return Alert("overdue", "schedule", why, "See whether a timer is installed: knowngood schedule show")


def _next_run(schedule: Schedule, after: float) -> tuple[float, float]:
    """When the next run is due, and the seconds from it to the one after."""
    if schedule.every is not None:
        return after + schedule.every, schedule.every
    cron = parse_cron(schedule.cron or "")
    due = cron.next_after(after)
    return due, cron.next_after(due) - due


class RunCoverage:
    """The time during which runs were happening. `running` counts the run that the journal lacks yet."""

    def __init__(self, config: Config, store: Store, *, running: bool = False) -> None:
        self._schedule = config.schedule
        self._journal = store.journal
        self._current = [time.time()] if running else []
        self._stretches: dict[float, list[float]] = {}

    @cached_property
    def last_run(self) -> float:
        """The time of the last run in the journal."""
        return max((run.time for run in self._journal.runs(1)), default=0.0)

    def watched(self, since: float, at_most: float = float("inf")) -> float:
        """The seconds since then during which runs were happening. No gap counts for more than `at_most`."""
        if since not in self._stretches:
            times = [since, *self._journal.run_times(since), *self._current]
            stretches = (later - earlier for earlier, later in pairwise(times))
            self._stretches[since] = [each for each in stretches if 0 < each <= self._longest_stretch]
        return sum(min(each, at_most) for each in self._stretches[since])

    @cached_property
    def _longest_stretch(self) -> float:
        """The longest gap between runs that is no break. The user's timer may be slower than the config."""
        recent = [newer.time - older.time for newer, older in pairwise(self._journal.runs(_RECENT_RUNS))]
        return 2.5 * max(_next_run(self._schedule, time.time())[1], median(recent or [0.0]))
