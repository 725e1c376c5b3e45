"""The timed scan, retries and polling. APScheduler only says that one is due: the loop does the work."""

import time
from collections.abc import Callable
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from enum import StrEnum

from apscheduler.jobstores.base import JobLookupError
from apscheduler.schedulers.background import BackgroundScheduler
from apscheduler.triggers.base import BaseTrigger
from apscheduler.triggers.date import DateTrigger
from apscheduler.triggers.interval import IntervalTrigger

from knowngood.config.model import Schedule
from knowngood_filters.cron import parse_cron

FIRST_RETRY = 5.0
LONGEST_RETRY = 120.0
POLL = 10.0
# How often the scheduler looks at the clock again.
CATCH_UP = 60.0


class Tick(StrEnum):
    SCAN = "scan"
    RETRY = "retry"
    POLL = "poll"


class _Crontab(BaseTrigger):  # type: ignore[misc]
    """Fires on a crontab line. APScheduler's own trigger counts weekdays from Monday."""

    def __init__(self, line: str) -> None:
        self._cron = parse_cron(line)

    def get_next_fire_time(self, previous_fire_time: datetime | None, now: datetime) -> datetime:
        return datetime.fromtimestamp(self._cron.next_after(now.timestamp()), UTC)


class Timers:
    """Calls `notify` from one of the scheduler's threads."""

    def __init__(self, notify: Callable[[Tick], None]) -> None:
        self._notify = notify
        self._retry_after = FIRST_RETRY
        self._woken = time.monotonic()
        self._scheduler = BackgroundScheduler(
            timezone=UTC,
            # Runs that a sleeping laptop missed are made up for, once.
            job_defaults={"misfire_grace_time": None, "coalesce": True},
        )
        self._scheduler.start()

    def catch_up(self) -> None:
        """Fires what is overdue. The scheduler's wait stands still while the machine sleeps."""
        if time.monotonic() - self._woken >= CATCH_UP:
            self._woken = time.monotonic()
            self._scheduler.wakeup()

    def close(self) -> None:
        self._scheduler.shutdown()

    def scan_on(self, schedule: Schedule) -> None:
        if schedule.cron:
            self._set(Tick.SCAN, _Crontab(schedule.cron))
        else:
            self._set(Tick.SCAN, IntervalTrigger(seconds=max(schedule.every or 0, 1), timezone=UTC))

    def poll(self, wanted: bool) -> None:
        if not wanted:
            self._clear(Tick.POLL)
        elif not self._scheduler.get_job(Tick.POLL):
            self._set(Tick.POLL, IntervalTrigger(seconds=POLL, timezone=UTC))

    def retry(self, wanted: bool) -> None:
        """Schedules or cancels a retry. Each wait is twice the last, until a run needs no retry."""
        if not wanted:
            self._retry_after = FIRST_RETRY
            self._clear(Tick.RETRY)
        elif not self._scheduler.get_job(Tick.RETRY):
            when = datetime.now(UTC) + timedelta(seconds=self._retry_after)
            self._set(Tick.RETRY, DateTrigger(when, timezone=UTC))
            self._retry_after = min(self._retry_after * 2, LONGEST_RETRY)

    def _set(self, tick: Tick, trigger: BaseTrigger) -> None:
        self._scheduler.add_job(self._notify, trigger, args=[tick], id=tick, replace_existing=True)

    def _clear(self, tick: Tick) -> None:
        with suppress(JobLookupError):
            self._scheduler.remove_job(tick)
