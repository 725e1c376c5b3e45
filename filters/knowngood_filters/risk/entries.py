"""Compares the entries of allow and deny lists, which may be patterns or several in one string."""

from collections.abc import Iterable

from knowngood_filters.lazy import regex
from knowngood_filters.model import Value

_ENTRY = regex(r"(?:[^\s,;(]|\([^)]*\)?)+")


def gains(old: Value, new: Value, *, split: bool, besides: Iterable[str] = ()) -> bool:
    """Whether `new` takes in anything that `old` did not."""
    before, after = entries_in(old, split=split) | set(besides), entries_in(new, split=split)
    patterns = [entry for entry in before if "*" in entry]
    return any(
        entry.partition("(")[0] not in before and not any(_covers(pattern, entry) for pattern in patterns)
        for entry in after - before
    )


def entries_in(value: Value, *, split: bool) -> set[str]:
    if value is None:
        return set()
    return {entry.strip("[]\"'") for entry in _ENTRY.findall(str(value))} - {""} if split else {str(value)}


def _covers(pattern: str, entry: str) -> bool:
    start, _, end = pattern.replace(":*)", "*)").replace("**", "*").partition("*")
    # One star stops at a slash in many tools, where two do not.
    deeper = "**" in entry and "**" not in pattern and pattern != "*" and not start.endswith("(")
    return not deeper and ".." not in entry and entry.startswith(start) and entry[len(start) :].endswith(end)
