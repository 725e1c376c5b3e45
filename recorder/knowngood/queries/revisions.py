"""A REV as people type it: a number, `last`, `good`, `live`, a tag, a date, or an age such as `2d`."""

import time
from contextlib import suppress
from datetime import datetime

from knowngood.model import words
from knowngood.model.clock import parse_duration, timestamp
from knowngood.model.errors import UsageError
from knowngood.queries.reader import Reader, Revision
from knowngood.queries.review.baseline import review_baseline

_FORMS = "A REV is a snapshot number, last, good, live, a tag, a date (2026-03-01 14:00) or an age (2d)."


def resolve(reader: Reader, text: str) -> Revision:
    """The state that `text` names. A time names the snapshot that was the newest then."""
    revision = _resolve(reader, text)
    if revision:
        return revision
    if text == "good":
        raise UsageError(
            "there is no known-good point yet", "Mark one with `knowngood good`, or name a snapshot."
        )
    raise UsageError(
        f"{words.brief(text)} is before the first snapshot", f"That was taken at {reader.first.time}."
    )


def resolve_start(reader: Reader, text: str) -> Revision:
    """The start of a period. `good` is all that a person has approved, or else the first snapshot."""
    if text == "good":
        return review_baseline(reader)
    return _resolve(reader, text) or Revision(reader.first.snapshot)


def resolve_after(reader: Reader, text: str | None) -> int:
    """The snapshot that a period comes after: 0 with no REV, or with one from before the record."""
    revision = _resolve(reader, text) if text else None
    return revision.number if revision else 0


def require_in_order(reader: Reader, since: str | None, until: str) -> None:
    """Raises if the period runs backwards. It would hold nothing, which reads as good news."""
    start, end = since and time_named(since), time_named(until)
    is_backwards = since and resolve_start(reader, since) > resolve(reader, until)
    if is_backwards or (start and end and start > end):
        raise UsageError("the period ends before it starts", "Swap --since and --until.")


def time_named(text: str) -> str | None:
    """The time that a date or an age stands for. A date with no zone is local."""
    if text.isdigit():
        return None
    with suppress(UsageError, OverflowError, OSError, ValueError):
        return timestamp(max(time.time() - parse_duration(text), 0))
    with suppress(ValueError, OverflowError, OSError):
        return timestamp(datetime.fromisoformat(text).timestamp())
    return None


def _resolve(reader: Reader, text: str) -> Revision | None:
    if text == "live":
        return reader.live
    if text == "last":
        return Revision(reader.last.snapshot)
    if text == "good":
        return Revision(reader.known_good.snapshot) if reader.known_good else None
    if text.isascii() and text.isdigit():
        return _numbered(reader, int(text))
    if when := time_named(text):
        snapshot = reader.history.index.at(when)
        return Revision(snapshot.snapshot) if snapshot else None
    for mark in reader.marks:
        if mark.tag == text and not mark.revoked:
            return Revision(mark.snapshot)
    raise UsageError(f"{words.brief(text)} names no snapshot", _FORMS)


def _numbered(reader: Reader, number: int) -> Revision:
    if reader.history.index.numbered(number) is None:
        hint = f"They run from {reader.first.snapshot} to {reader.last.snapshot}. See them: knowngood log"
        raise UsageError(f"there is no snapshot {number}", hint)
    return Revision(number)


def is_revision(reader: Reader, text: str) -> bool:
    """Whether `text` was meant as a REV, where an ADDRESS could stand too."""
    if text in ("live", "last", "good") or text.isdigit() or any(mark.tag == text for mark in reader.marks):
        return True
    sources = reader.state(Revision(reader.last.snapshot)).sources
    return text not in sources and (time_named(text) is not None or text.startswith("good/"))
