"""Cron lines, read by cronsim as Debian reads them: Sunday is 0 or 7, and day and weekday join with OR."""

import math
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta, tzinfo
from functools import lru_cache
from typing import NamedTuple

from knowngood_filters.lazy import regex

_NICKNAMES = {
    "@hourly": "0 * * * *",
    "@daily": "0 0 * * *",
    "@midnight": "0 0 * * *",
    "@weekly": "0 0 * * 0",
    "@monthly": "0 0 1 * *",
    "@yearly": "0 0 1 1 *",
    "@annually": "0 0 1 1 *",
}
# What cronsim takes and crontab does not: `L`, `5L`, `1#2`, and a step with no range, as in `5/15`.
_EXTENSION = regex(r"#|(?<![a-z])l|(?:^|[ ,])\w+/")


class Cron(NamedTuple):
    """A line of five fields, and the plain values that each allows. Sunday is weekday 0."""

    line: str
    minutes: frozenset[int]
    hours: frozenset[int]
    days: frozenset[int]
    months: frozenset[int]
    weekdays: frozenset[int]
    # Where neither the day nor the weekday starts with `*`, one of the two is enough.
    either_day: bool

    def ticks(self, after: float, zone: tzinfo | None = None) -> Iterator[float]:
        """The times it fires from `after` on. With no zone, by the local clock."""
        from cronsim import CronSim

        start = datetime.fromtimestamp(math.ceil(after) - 1, zone or _LocalZone())
        # Within an hour that the clocks repeat, cronsim may give a time from its first pass.
        return (tick for time in CronSim(self.line, start) if (tick := time.timestamp()) >= after)

    def next_after(self, moment: float) -> float:
        """The first tick that is later than `moment`, by the local clock."""
        return next(tick for tick in self.ticks(moment) if tick > moment)


def parse_cron(line: str) -> Cron:
    """Parses a line that crontab takes. Raises ValueError, which says what is wrong."""
    cron = _parse(_fields(line))
    if _EXTENSION.search(cron.line):
        raise ValueError("the cron line has L, # or a step with no range, which crontab does not take")
    return cron


@lru_cache(maxsize=256)
def recognise_cron(text: str) -> Cron | None:
    """The cron line of an agent's scheduler, which may also allow seconds in front, `?`, `L` and `5/15`."""
    fields = _fields(text.replace("?", "*"))
    try:
        return _parse(fields[1:] if len(fields) == 6 else fields)
    except ValueError:
        return None


def _fields(line: str) -> list[str]:
    line = line.strip().lower()
    return _NICKNAMES.get(line, line).split()


def _parse(fields: list[str]) -> Cron:
    if len(fields) != 5:
        raise ValueError("a cron line has five fields")
    from cronsim import CronSim, CronSimError

    line = " ".join(fields)
    try:
        parsed = CronSim(line, datetime.fromtimestamp(0, UTC))
    except CronSimError as error:
        field = str(error).removeprefix("Bad ")
        raise ValueError(f"the cron line's {field} must be *, or values that it can have") from None
    weekdays = frozenset(day % 7 for day in parsed.weekdays if isinstance(day, int))
    minutes, hours, days, months = map(frozenset, (parsed.minutes, parsed.hours, parsed.days, parsed.months))
    return Cron(line, minutes, hours, days, months, weekdays, either_day=not parsed.day_and)


class _LocalZone(tzinfo):
    """The local clock with its changes, which a naive time would hide from cronsim."""

    def utcoffset(self, time: datetime | None) -> timedelta:
        assert time
        seconds = time.replace(tzinfo=UTC).timestamp() - time.replace(tzinfo=None).timestamp()
        return timedelta(seconds=round(seconds))

    def fromutc(self, time: datetime) -> datetime:
        return datetime.fromtimestamp(time.replace(tzinfo=UTC).timestamp()).replace(tzinfo=self)

    def dst(self, time: datetime | None) -> None:
        return None

    def tzname(self, time: datetime | None) -> None:
        return None
