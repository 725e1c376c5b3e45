"""Intervals as cron lines."""

from knowngood.config.model import Schedule

# The intervals that a cron line keeps evenly, in seconds. `*/7` would end each hour with 4 minutes.
_EVEN_LINES = {
    60: "* * * * *",
    **{60 * minutes: f"*/{minutes} * * * *" for minutes in range(2, 60) if 60 % minutes == 0},
    3600: "0 * * * *",
    **{3600 * hours: f"0 */{hours} * * *" for hours in range(2, 24) if 24 % hours == 0},
    86_400: "0 0 * * *",
    7 * 86_400: "0 0 * * 0",
}


def exact_line(schedule: Schedule) -> str | None:
    """The cron line that means just this, if there is one."""
    return schedule.cron or next((line for gap, line in _EVEN_LINES.items() if gap == schedule.every), None)


def nearest_even(every: float) -> int:
    """The longest interval that cron can keep and that is no longer than `every`, or else its shortest."""
    return max((gap for gap in _EVEN_LINES if gap <= every), default=min(_EVEN_LINES))
