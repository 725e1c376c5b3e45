"""Cron lines, read as crontab reads them: Sunday is 0 or 7, and day and weekday join with OR."""

import re
from collections.abc import Iterator
from datetime import date, datetime, timedelta, tzinfo
from functools import lru_cache
from typing import NamedTuple

from knowngood_filters.times import MONTHS

_WEEKDAYS = ("sun", "mon", "tue", "wed", "thu", "fri", "sat")
_NICKNAMES = {
    "@hourly": "0 * * * *",
    "@daily": "0 0 * * *",
    "@midnight": "0 0 * * *",
    "@weekly": "0 0 * * 0",
    "@monthly": "0 0 1 * *",
    "@yearly": "0 0 1 1 *",
    "@annually": "0 0 1 1 *",
}
_LONGEST_MONTH = (31, 29, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31)
# Enough to reach the next 29 February that falls on a given weekday.
_HORIZON_DAYS = 40 * 366
# `L`, the last day of the month.
_LAST_DAY = 0
_CRONTAB_ITEM = re.compile(r"(\*|\w{1,3}-\w{1,3})(/[1-9]\d?)?|\w{1,3}", re.ASCII)
_ANY_ITEM = re.compile(r"(\*|\w{1,3}(-\w{1,3})?)(/0?[1-9]\d{0,3})?", re.ASCII)


class Cron(NamedTuple):
    """The values that each field allows. Sunday is weekday 0."""

    minutes: frozenset[int]
    hours: frozenset[int]
    days: frozenset[int]
    months: frozenset[int]
    weekdays: frozenset[int]
    # Where neither the day nor the weekday starts with `*`, one of the two is enough.
    either_day: bool

    def ticks(self, after: float, zone: tzinfo | None = None) -> Iterator[float]:
        """The times it fires from `after` on. With no zone, by the local clock."""
        start = datetime.fromtimestamp(after, zone)
        days = (start.date() + timedelta(days=count) for count in range(_HORIZON_DAYS))
        for day in filter(self._fires_on, days):
            # From an hour earlier, since the clocks may be put back.
            for hour in sorted(hour for hour in self.hours if day > start.date() or hour >= start.hour - 1):
                yield from sorted(tick for tick in self._ticks_in(day, hour, zone) if tick >= after)

    def next_after(self, moment: float) -> float:
        """The first tick that is later than `moment`, by the local clock."""
        return next(tick for tick in self.ticks(moment) if tick > moment)

    def _fires_on(self, day: date) -> bool:
        is_day = day.day in self.days or (_LAST_DAY in self.days and (day + timedelta(days=1)).day == 1)
        matches = (is_day, day.isoweekday() % 7 in self.weekdays)
        return day.month in self.months and (any(matches) if self.either_day else all(matches))

    def _ticks_in(self, day: date, hour: int, zone: tzinfo | None) -> set[float]:
        """A time that the clocks skip comes late. One they repeat comes twice only for an hourly line."""
        top = datetime(day.year, day.month, day.day, hour, tzinfo=zone)
        first, second = top.timestamp(), top.replace(fold=1).timestamp()
        starts = (first, second) if second > first and len(self.hours) == 24 else (first,)
        return {start + 60 * minute for start in starts for minute in self.minutes}


def parse_cron(line: str) -> Cron:
    """A line that crontab takes. Raises ValueError, which says what is wrong."""
    return _parse(_fields(line), is_crontab=True)


@lru_cache(maxsize=256)
def recognise_cron(text: str) -> Cron | None:
    """An agent's scheduler may also allow seconds in front, `?`, `L` and `5/15`."""
    fields = _fields(text.replace("?", "*"))
    try:
        return _parse(fields[1:] if len(fields) == 6 else fields, is_crontab=False)
    except ValueError:
        return None


def _fields(line: str) -> list[str]:
    line = line.strip().lower()
    return _NICKNAMES.get(line, line).split()


def _parse(fields: list[str], *, is_crontab: bool) -> Cron:
    if len(fields) != 5:
        raise ValueError("a cron line has five fields")
    minute, hour, day, month, weekday = fields
    item = _CRONTAB_ITEM if is_crontab else _ANY_ITEM
    cron = Cron(
        minutes=_values(minute, item, "minute", 0, 59),
        hours=_values(hour, item, "hour", 0, 23),
        days=frozenset([_LAST_DAY]) if day == "l" and not is_crontab else _values(day, item, "day", 1, 31),
        months=_values(month, item, "month", 1, 12, MONTHS),
        weekdays=frozenset(number % 7 for number in _values(weekday, item, "weekday", 0, 7, _WEEKDAYS)),
        either_day=not day.startswith("*") and not weekday.startswith("*"),
    )
    if not cron.either_day and min(cron.days) > max(_LONGEST_MONTH[number - 1] for number in cron.months):
        raise ValueError("the cron line names a day that never comes")
    return cron


def _values(
    field: str, item: re.Pattern[str], name: str, low: int, high: int, names: tuple[str, ...] = ()
) -> frozenset[int]:
    def number(word: str) -> int:
        return names.index(word) + low if word in names else int(word) if word.isdecimal() else -1

    values: set[int] = set()
    for part in field.split(","):
        span, _, step = part.partition("/")
        ends = span.replace("*", f"{low}-{high}").split("-")
        if not item.fullmatch(part) or not low <= number(ends[0]) <= number(ends[-1]) <= high:
            raise ValueError(f"the cron line's {name} must be *, or values from {low} to {high}")
        last = high if step and len(ends) == 1 else number(ends[-1])
        values.update(range(number(ends[0]), last + 1, int(step or 1)))
    return frozenset(values)
