"""Times, in the spellings that programs and people use."""

import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, datetime, timedelta, timezone
from functools import cache, lru_cache
from typing import NamedTuple

from knowngood_filters.lazy import regex
from knowngood_filters.model import Value

MINUTE, HOUR, DAY = 60, 3600, 86400
MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
# A number is a time only if it falls between the years 2000 and 2100.
EARLIEST, LATEST = 946_684_800, 4_102_444_800
LONGEST_SPELLING = 90
# Seconds in a unit, and where the count starts.
EPOCHS = (
    (1, 0),
    (1e-3, 0),
    (1e-6, 0),
    (1e-9, 0),
    (DAY, -210_866_760_000),  # SQLite's julianday()
    (1e-6, -11_644_473_600),  # Chromium
    (1e-7, -62_135_596_800),  # .NET ticks
)
# Abbreviations with one meaning. A time with any other is read as if it had no zone.
ZONE_HOURS = {
    "Z": 0, "UT": 0, "UTC": 0, "GMT": 0, "CET": 1, "CEST": 2, "EET": 2, "EEST": 3, "MSK": 3, "SGT": 8,
    "HKT": 8, "JST": 9, "KST": 9, "AEST": 10, "AEDT": 11, "EST": -5, "EDT": -4, "CDT": -5, "MST": -7,
    "MDT": -6, "PST": -8, "PDT": -7,
}  # fmt: skip

_NUMBER = r"-?[0-9]{1,30}(?:\.[0-9]{1,30})?"
_DOTNET_DATE = r"\\?/Date\(([0-9]{12,13})(?:[+-][0-9]{4})?\)\\?/"
_YEAR = r"(?P<year>[12][0-9]{3})"
_MONTH_NAME = rf"(?P<month>(?i:{'|'.join(MONTHS)})[a-z]{{0,6}})\.?"
_WEEKDAY = r"(?:(?:Mon|Tue|Wed|Thu|Fri|Sat|Sun)[a-z]{0,6},? )?"
_DAY = r"(?P<day>[0-9]{1,2})"
_CLOCK = (
    r"(?P<hour>[0-9]{1,2})[:時时](?P<minute>[0-9]{2})分?(?::?(?P<second>[0-9]{2}(?:[.,][0-9]{1,9})?)秒?)?"
    r"(?:\s?(?P<half>[AaPp])[Mm]\b)?"
)
_ZONE = (
    r"(?: ?(?P<zone>[Zz]|UTC?|[A-Z]{1,3}T|MSK)(?![A-Za-z]))?(?: ?(?P<offset>[+-][0-9]{2}(?::?[0-9]{2})?))?"
    r"(?: UTC| \([A-Z][A-Za-z ]{1,40} Time\)|\[[A-Za-z_/]{1,40}\])?"
)
_THEN_CLOCK = rf"(?:(?:[Tt_:]|,? (?:at |um |à )?|(?<=日)){_CLOCK}{_ZONE})?"
_SPELLINGS = (
    rf"{_YEAR}-?(?P<month>[0-9]{{2}})-?(?P<day>[0-9]{{2}})[T_-]?"
    rf"(?P<hour>[0-9]{{2}})-?(?P<minute>[0-9]{{2}})-?(?P<second>[0-9]{{2}}){_ZONE}",
    rf"{_WEEKDAY}{_YEAR}[-/.年](?P<month>[0-9]{{1,2}})[-/.月]{_DAY}日?{_THEN_CLOCK}",
    rf"{_WEEKDAY}{_MONTH_NAME}  ?{_DAY} {_CLOCK}{_ZONE} {_YEAR}",
    rf"{_WEEKDAY}{_DAY}(?:st|nd|rd|th|\.)?[ /-]{_MONTH_NAME}[ /-]{_YEAR}{_THEN_CLOCK}",
    rf"{_WEEKDAY}{_MONTH_NAME} {_DAY}(?:st|nd|rd|th)?,? {_YEAR}{_THEN_CLOCK}",
    rf"{_DAY}(?P<either_order>[-/.])(?P<month>[0-9]{{1,2}})[-/.]{_YEAR}{_THEN_CLOCK}",
)
_SPELLING_PATTERNS = tuple(map(regex, _SPELLINGS))


class ParsedTime(NamedTuple):
    """A written time. One with no zone, or with day and month in doubt, can be read in several ways."""

    # Epoch seconds for each way, the likeliest first.
    readings: dict[str, float]
    # The seconds that its last digit stands for.
    grain: int = 1
    has_zone: bool = True


def parse_time(value: Value) -> float | None:
    """A time's epoch seconds, or None if the value is no time. One with no zone is taken as local."""
    found = moment(value)
    return next(iter(found.readings.values())) if found else None


def moment(value: Value) -> ParsedTime | None:
    """The time that a value spells, with each way to read it, or None if it is no time."""
    if isinstance(value, str):
        return _written_moment(value.strip()) if len(value) <= LONGEST_SPELLING else None
    count = number(value)
    return None if count is None else _written_moment(str(count))


def steps(old: ParsedTime, new: ParsedTime) -> list[tuple[float, float]]:
    """Each way to read the move from one time to the other, with both read alike."""
    alike = [(old.readings[way], now) for way, now in new.readings.items() if way in old.readings]
    return alike or [(was, now) for was in old.readings.values() for now in new.readings.values()]


def number(value: Value) -> float | None:
    """The value as a finite number, also where a text format holds it as a string. None for a boolean."""
    if isinstance(value, str) and re.fullmatch(_NUMBER, value):
        return float(value) if "." in value else int(value)
    return value if type(value) in (int, float) and abs(value) < 1e30 else None


def split_figures(line: str) -> list[str]:
    """A line's words and figures by turns, so that the odd items are its times and numbers."""
    return _figure().split(line)


def describe_span(seconds: float) -> str:
    for unit, size in (("days", DAY), ("h", HOUR), ("min", MINUTE)):
        if seconds >= 2 * size:
            return f"{seconds / size:.0f} {unit}"
    return f"{seconds:.0f} s" if seconds >= 1 else "less than 1 s"


@cache
def _figure() -> re.Pattern[str]:
    times = re.sub(r"\?P<\w+>", "?:", "|".join(_SPELLINGS))
    return re.compile(rf"((?<![0-9A-Za-z])(?:{times})(?![0-9])|[0-9]+(?:\.[0-9]+)?)")


@lru_cache(maxsize=4096)
def _written_moment(text: str) -> ParsedTime | None:
    wrapped = re.fullmatch(_DOTNET_DATE, text)
    count = number(wrapped[1] if wrapped else text)
    for unit, start in EPOCHS if count is not None else ():
        if count is not None and EARLIEST <= (seconds := count * unit + start) < LATEST:
            return ParsedTime({"exact": seconds})
    for spelling in _SPELLING_PATTERNS if any(map(str.isdigit, text)) else ():
        if match := spelling.fullmatch(text):
            parts = {name: part for name, part in match.groupdict().items() if part}
            readings = dict(_readings(parts))
            grain = 1 if "second" in parts else MINUTE if "minute" in parts else DAY
            return ParsedTime(readings, grain, _offset(parts) is not None) if readings else None
    return None


def _readings(parts: dict[str, str]) -> Iterator[tuple[str, float]]:
    name = parts["month"][:3].lower()
    month, day = MONTHS.index(name) + 1 if name in MONTHS else int(name), int(parts["day"])
    orders = {"": (month, day)}
    if parts.get("either_order", ".") != ".":
        orders["month first "] = (day, month)
    hour = int(parts.get("hour", 0))
    if "half" in parts:
        hour = hour % 12 + (12 if parts["half"] in "Pp" else 0)
    seconds = float(parts.get("second", "0").replace(",", "."))
    offset = _offset(parts)
    for order, (month, day) in orders.items():
        with suppress(ValueError, OverflowError, OSError):  # no such date
            wall = datetime(int(parts["year"]), month, day, hour, int(parts.get("minute", 0)))
            zones = {"local": None, "utc": UTC} if offset is None else {"exact": timezone(offset)}
            for way, zone in zones.items():
                yield order + way, wall.replace(tzinfo=zone).timestamp() + seconds


def _offset(parts: dict[str, str]) -> timedelta | None:
    if offset := parts.get("offset", "").replace(":", ""):
        size = timedelta(hours=int(offset[1:3]), minutes=int(offset[3:] or 0))
        return -size if offset[0] == "-" else size
    hours = ZONE_HOURS.get(parts.get("zone", "").upper())
    return None if hours is None else timedelta(hours=hours)
