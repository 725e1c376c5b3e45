"""Times as the record writes them: UTC, to the second, so that they sort as text."""

import time
from datetime import datetime


def timestamp(seconds: float | None = None) -> str:
    """The given moment, or now."""
    return time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(time.time() if seconds is None else seconds))


def epoch(moment: str) -> float:
    return datetime.fromisoformat(moment).timestamp()


def age(moment: str) -> float:
    """Seconds since `moment`."""
    return time.time() - epoch(moment)
