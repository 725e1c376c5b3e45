"""Times and lengths of time as text. The record writes times in UTC, so that they sort as text."""

import re
import time
from datetime import datetime

from knowngood.model.errors import UsageError

_SECONDS = {
    **dict.fromkeys(("ms",), 0.001),
    **dict.fromkeys(("s", "sec", "secs", "second", "seconds"), 1),
    **dict.fromkeys(("m", "min", "mins", "minute", "minutes"), 60),
    **dict.fromkeys(("h", "hr", "hrs", "hour", "hours"), 3600),
    **dict.fromkeys(("d", "day", "days"), 86_400),
    **dict.fromkeys(("w", "week", "weeks"), 604_800),
}
_PART = r"([0-9]{1,9}(?:\.[0-9]{1,9})?) *([a-zA-Z]+) *"


def timestamp(seconds: float | None = None) -> str:
    """The given epoch seconds, or the present, as the record writes times."""
    return time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(time.time() if seconds is None else seconds))


def epoch(moment: str) -> float:
    return datetime.fromisoformat(moment).timestamp()


def age(moment: str) -> float:
    """Seconds since `moment`."""
    return time.time() - epoch(moment)


def parse_duration(text: str) -> float:
    """The seconds in `90s`, `1h30m` or `2 days`."""
    if text.strip() == "0":
        return 0.0
    parts = re.findall(_PART, text) if re.fullmatch(f"(?:{_PART})+", text.strip()) else []
    # A capital M could as well mean months.
    if not parts or any(unit == "M" or unit.lower() not in _SECONDS for _, unit in parts):
        raise UsageError("not a duration", "Write a number and a unit: 90s, 15m, 1h30m, 2d or 1w.")
    return float(sum(float(number) * _SECONDS[unit.lower()] for number, unit in parts))
