"""Moments as people read them."""

import time

from knowngood.model import words
from knowngood.model.clock import age, epoch


def ago(moment: str) -> str:
    return f"{words.duration(age(moment))} ago"


def local_time(moment: str) -> str:
    """A recorded time in the local zone, and in a form that a REV accepts."""
    return time.strftime("%Y-%m-%d %H:%M", time.localtime(epoch(moment)))
