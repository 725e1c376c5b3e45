"""A recurring job's next run, kept clear of a tick that has been and gone."""

import time
from collections.abc import Iterator
from datetime import datetime, timedelta

from knowngood_filters.identity import descend, embedded, item_segments
from knowngood_filters.lazy import regex
from knowngood_filters.model import Key, Value
from knowngood_filters.noise import terms
from knowngood_filters.noise.next_tick import tick_after
from knowngood_filters.noise.schedules import JobSchedule, schedule_in
from knowngood_filters.times import DAY, MINUTE, number, parse_time

SERVED = "the job has run since, so its recorded next run would fire it again"
MOVED_ON = "it came due before the job was removed, so it is moved on to the next tick"

_ISO = regex(r"\d{4}-\d\d-\d\d([T ])\d\d:\d\d:\d\d")


def is_served(key: Key, recorded: Value, live: Value) -> bool:
    """Whether the key is a next run that the job has since made, and the live one is not put off."""
    if not terms.NEXT.is_in(key[-1]):
        return False
    due, coming = (parse_time(descend(side, key)) for side in (recorded, live))
    ran_then, ran = (_last_run(descend(side, key[:-1])) for side in (recorded, live))
    if not (due and coming and ran) or ran == ran_then:
        return False
    return due - MINUTE <= ran < coming <= ran + max(DAY, 2 * (due - (ran_then or due)))


def missed_ticks(value: Value, since: float, until: float) -> Iterator[tuple[Key, Value]]:
    """Each next run in `value` that came due in that period, with the first tick that is still ahead."""
    for key, written, schedule in _next_runs(value, (), None):
        due = parse_time(written)
        if due and since - MINUTE <= due <= until:
            tick = tick_after(schedule, due, max(until, time.time()))
            if tick and (moved := _shifted(written, due, round(tick - due))):
                yield key, moved


def _last_run(job: Value) -> float | None:
    fields = embedded(job)
    if not isinstance(fields, dict):
        return None
    times = (parse_time(value) for name, value in fields.items() if terms.LAST.is_in(name))
    return max(filter(None, times), default=None)


def _next_runs(
    value: Value, key: Key, schedule: JobSchedule | None
) -> Iterator[tuple[Key, Value, JobSchedule]]:
    """The schedule is that of the nearest record around it."""
    value = embedded(value)
    if isinstance(value, list):
        for segment, item in zip(item_segments(value), value, strict=True):
            yield from _next_runs(item, (*key, segment), None)
    elif isinstance(value, dict):
        schedule = schedule_in(value) or schedule
        for name, child in value.items():
            if schedule and not schedule.once and terms.NEXT.is_in(name):
                yield (*key, name), child, schedule
            yield from _next_runs(child, (*key, name), schedule)


def _shifted(written: Value, instant: float, seconds: int) -> Value:
    """A later time in the same spelling, or None if that is neither an epoch nor ISO 8601."""
    if count := number(written):
        per_second = round(count / instant)
        is_epoch = per_second in (1, 10**3, 10**6, 10**9)
        return type(written)(count + seconds * per_second) if is_epoch else None
    if match := _ISO.match(written):
        later = datetime.fromisoformat(match[0]) + timedelta(seconds=seconds)
        return later.isoformat(match[1]) + written[match.end() :]
    return None
