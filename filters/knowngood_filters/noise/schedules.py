"""Finds a job's schedule in its record, however the scheduler wrote it down."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

from knowngood_filters.cron import Cron, recognise_cron
from knowngood_filters.identity import embedded
from knowngood_filters.lazy import regex
from knowngood_filters.model import Value
from knowngood_filters.noise import terms
from knowngood_filters.noise.field import elapsed
from knowngood_filters.times import DAY, HOUR, MINUTE, moment, number
from knowngood_filters.vocabulary import words

UNITS = {
    spelling: seconds
    for seconds, spellings in {
        0.001: "ms millis millisecond milliseconds",
        1: "s sec secs second seconds secondly",
        MINUTE: "m min mins minute minutes minutely",
        HOUR: "h hr hrs hour hours hourly",
        DAY: "d day days daily nightly",
        3 * DAY: "weekday weekdays",
        7 * DAY: "w week weeks weekly",
        31 * DAY: "month months monthly",
        366 * DAY: "year years yearly",
    }.items()
    for spelling in spellings.split()
}
_SPAN = regex(r"([0-9]{1,12}(?:\.[0-9]+)?)? ?([a-z]+)")
# What may stand around a span: `@every 15m`, `PT15M`, `rate(5 minutes)`, `daily at 9:00`.
_FRAME = regex(r"^(?:@?every|each|interval:?|rate\(|pt?(?=[0-9]))|(?:\)| at | on ).*")
_WEEKDAYS = ("mo", "tu", "we", "th", "fr", "sa", "su")


@dataclass(frozen=True)
class JobSchedule:
    # The entries that it was read from, to tell whether it stands.
    entries: tuple[tuple[str, Value], ...]
    once: bool
    cron: Cron | None
    zone: str | None
    # Seconds between runs, the likeliest first: a bare `interval: 15` may be minutes.
    periods: tuple[float, ...]


def schedule_in(record: dict[str, Value]) -> JobSchedule | None:
    """The schedule that a record holds, or None if nothing in it names one."""
    entries = tuple(sorted(_entries(record, in_schedule=False, depth=3), key=repr))
    texts = [(name, value) for name, value in entries if isinstance(value, str)]
    once = any(terms.KIND.ends(name) and terms.ONE_SHOT.is_all_of(value) for name, value in texts)
    once = once or any(value is False and terms.RECURRING.ends(name) for name, value in record.items())
    if not once and not any(terms.SCHEDULE.is_in(name) for name, _ in entries):
        return None
    return JobSchedule(
        entries=entries,
        once=once or any(terms.SCHEDULE.is_all_of(name) and moment(value) for name, value in texts),
        cron=next(filter(None, (recognise_cron(value) for _, value in texts)), None),
        zone=next((value for name, value in texts if terms.TIME_ZONE.ends(name)), None),
        periods=next(filter(None, (_periods(name, value) for name, value in entries)), ()),
    )


def _entries(record: dict[str, Value], *, in_schedule: bool, depth: int) -> Iterator[tuple[str, Value]]:
    for name, cell in record.items():
        value, is_about_schedule = embedded(cell), terms.SCHEDULE.is_in(name)
        if terms.LAST.is_in(name) or terms.NEXT.is_in(name) or terms.COUNTED_IN_SCHEDULE.is_in(name):
            continue
        if not isinstance(value, dict):
            if in_schedule or is_about_schedule or terms.TIME_ZONE.ends(name) or terms.KIND.ends(name):
                yield (f"every {name}" if in_schedule and name in UNITS else name), value
        elif depth and (is_about_schedule or value is not cell or terms.DEFINITION.ends(name)):
            yield from _entries(value, in_schedule=is_about_schedule, depth=depth - 1)


def _periods(name: str, value: Value) -> tuple[float, ...]:
    count = number(value)
    if count is None:
        return _written_period(value) if isinstance(value, str) and terms.SCHEDULE.is_in(name) else ()
    if count <= 0 or not (terms.INTERVAL.is_in(name) or terms.SCHEDULE.is_all_of(name)):
        return ()
    if terms.RETRY.is_in(name) or "repeat" in words(name)[-1:]:
        return ()
    if unit := UNITS.get(words(name)[-1]):
        return (count * unit,)
    return (count / 1000, count) if count >= 10_000 else (count, count * MINUTE)


def _written_period(text: str) -> tuple[float, ...]:
    text = text[:200].lower()
    if "freq=" in text:
        return _rrule_period(dict(re.findall(r"(\w+)=([\w,+-]+)", text)))
    if timer := re.fullmatch(r"interval\[(.+)\]", text):
        return tuple(filter(None, [number(elapsed(timer[1]))]))
    text = _FRAME.sub("", text).strip()
    spans = _SPAN.findall(text)
    if not spans or _SPAN.sub("", text).strip() or any(unit not in UNITS for _, unit in spans):
        return ()
    return (sum(float(count or 1) * UNITS[unit] for count, unit in spans),)


def _rrule_period(parts: dict[str, str]) -> tuple[float, ...]:
    """The longest gap between the runs of an iCalendar rule."""
    unit, count = UNITS.get(parts.get("freq", "")), number(parts.get("interval", "1"))
    if not unit or not count or parts.get("count") == "1":
        return ()
    days = [index for index, day in enumerate(_WEEKDAYS) if day in parts.get("byday", "").split(",")]
    if days and count == 1 and unit in (DAY, 7 * DAY):
        return (DAY * max(later - earlier for earlier, later in pairwise([*days, days[0] + 7])),)
    return (count * unit,)
