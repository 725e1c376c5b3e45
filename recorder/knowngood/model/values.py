"""Recorded values as people read them: no fingerprints, and two that differ never look the same."""

from collections.abc import Iterator
from itertools import takewhile

from knowngood.model import jsontext, words
from knowngood.model.records import Change
from knowngood.model.words import masked
from knowngood_filters.lazy import regex
from knowngood_filters.model import Value
from knowngood_filters.secrets.placeholder import PLACEHOLDER

SECRET_CHANGED = "secret changed"

_READS_AS_ANOTHER_TYPE = regex(r"true|false|null|-?\d+(\.\d+)?|\[\]|\{\}")
_LEAD_IN = 8


def as_text(value: Value) -> str:
    """A value as text. A string has no quotes, unless they are needed to see its ends or its type."""
    is_plain = isinstance(value, str) and value and value == value.strip()
    return value if is_plain and not _READS_AS_ANOTHER_TYPE.fullmatch(value) else jsontext.dumps(value)


def row_counts(change: Change) -> tuple[int, int] | None:
    """The old and new row counts, if the change is to the size of a summarized table."""
    was, now = (
        side["rows"] if isinstance(side, dict) and side.keys() == {"rows"} else None
        for side in (change.old, change.new)
    )
    is_table = change.key.count("/") == 1
    return (was, now) if is_table and isinstance(was, int) and isinstance(now, int) else None


def sides(change: Change) -> tuple[Value, Value]:
    """The old and the new value, to be shown."""
    if counts := row_counts(change):
        was, now = (words.plural(count, "row") if count else "empty" for count in counts)
        return was, now
    return change.old, change.new


def glimpse(value: Value, width: int) -> str:
    """The start of a value, with no room lost to quotes or blank lines."""
    text = ""
    for piece in _flow(value):
        text += piece
        if len(text) > width:
            break
    return words.shorten(text, width)


def _flow(value: Value) -> Iterator[str]:
    if value and isinstance(value, dict):
        for index, (name, item) in enumerate(value.items()):
            yield f"{', ' if index else '{'}{masked(name)}: "
            yield from _flow(item)
        yield "}"
    elif value and isinstance(value, list):
        for index, item in enumerate(value):
            yield ", " if index else "["
            yield from _flow(item)
        yield "]"
    elif isinstance(value, str) and value.strip():
        yield masked(as_text(" ".join(filter(None, map(str.strip, value.split("\n"))))))
    else:
        yield as_text(value)


def is_rotation(old: Value, new: Value) -> bool:
    """Whether nothing differs but a secret."""
    was, now = as_text(old), as_text(new)
    return was != now and PLACEHOLDER.split(was) == PLACEHOLDER.split(now)


def describe_secret_change(old: Value, new: Value) -> str | None:
    """The words for a change whose two sides read alike once their secrets are masked."""
    if is_rotation(old, new):
        return SECRET_CHANGED
    # The old side was redacted again, by a pattern that came later.
    return "now hidden" if as_text(old) == as_text(new) and PLACEHOLDER.search(as_text(new)) else None


def contrast(old: Value, new: Value, width: int) -> tuple[str, str]:
    """The two values as text, from where they begin to differ, cut to fit `width` with an arrow between."""
    was, now = words.visible(masked(as_text(old))), words.visible(masked(as_text(new)))
    room = max(width - 3, 16)
    if len(was) + len(now) > room:
        was, now = _from_first_difference(was, now, lead_in=min(room // 6, _LEAD_IN))
    was = words.shorten(was, max(room // 2, room - len(now)))
    return was, words.shorten(now, room - len(was))


def _from_first_difference(was: str, now: str, lead_in: int) -> tuple[str, str]:
    shared = sum(1 for _ in takewhile(bool, map(str.__eq__, was, now)))
    if shared <= lead_in:
        return was, now
    word = max(was.rfind(mark, 0, shared) for mark in ' /"') + 1
    start = max(word, shared - lead_in)
    return ("…" + was[start:], "…" + now[start:]) if start else (was, now)


def outline(value: Value) -> list[str]:
    """All of a value as indented lines, with its texts readable as texts."""
    if isinstance(value, str) and "\n" in value:
        return masked(value).replace("\r\n", "\n").removesuffix("\n").split("\n")
    if not value or not isinstance(value, dict | list):
        return [masked(as_text(value))]
    labelled = (
        [(f"{masked(name)}:", item) for name, item in value.items()]
        if isinstance(value, dict)
        else [("-", item) for item in value]
    )
    rows = []
    for label, item in labelled:
        inner = outline(item)
        if label == "-" or (len(inner) == 1 and not (item and isinstance(item, dict | list))):
            label = f"{label} {inner.pop(0)}"
        rows += [label, *(f"  {row}" for row in inner)]
    return rows
