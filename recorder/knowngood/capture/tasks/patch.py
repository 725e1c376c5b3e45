"""An edit of a text as lines, so that it can be taken out from among later edits."""

from collections.abc import Callable
from typing import NamedTuple

from knowngood.formats.encoding import WINDOWS_1252, decode, decode_recorded, encode
from knowngood.model.errors import KnowngoodError
from knowngood_filters.alignment import gaps, matches
from knowngood_filters.strays import searchable

# From which to which line an edit wrote, and what stood there.
Hunk = tuple[int, int, list[str]]


class Patch(NamedTuple):
    # Each line that the edit left, by which its place is found again.
    lines: list[str]
    hunks: list[Hunk]
    # That of the text before the edit.
    encoding: str


def patch_between(before: bytes, after: bytes) -> Patch | None:
    """The line edits from `before` to `after`. None unless both are text."""
    old, new = decode(before), decode(after)
    if old is None or new is None:
        return None
    olds, news = split(old.text), split(new.text)
    stretches = gaps(matches(olds, news), range(len(olds)), range(len(news)))
    return Patch(news, [(to.start, to.stop, olds[of.start : of.stop]) for of, to in stretches], old.encoding)


def take_out(patch: Patch, data: bytes, as_in_patch: Callable[[str], str] = str) -> bytes | None:
    """The text without that edit, and with every later one. None if they conflict."""
    decoded = decode(data) or decode_recorded(data, patch.encoding)
    if decoded is None:
        return None
    # An older patch holds such a file's lines as letters.
    is_western = patch.encoding == WINDOWS_1252
    lines = split(searchable(decoded.text) if is_western else decoded.text)
    places = dict(matches(patch.lines, list(map(as_in_patch, lines))))
    # The text's two ends match too, for a hunk that removed its first or last lines.
    places |= {-1: -1, len(patch.lines): len(lines)}
    for start, stop, removed in reversed(patch.hunks):
        if (at := _place(places, start, stop)) is None:
            return None
        lines[at : at + stop - start] = removed
    if not all(line.endswith("\n") for line in lines[:-1]):
        return None
    try:
        text = "".join(lines)
        return text.encode(WINDOWS_1252) if is_western else encode(text, patch.encoding)
    except (KnowngoodError, UnicodeEncodeError):
        return None


def split(text: str) -> list[str]:
    """Lines with their ends. Unlike `splitlines`, it breaks only where git does."""
    *whole, last = text.split("\n")
    return [line + "\n" for line in whole] + ([last] if last else [])


def _place(places: dict[int, int], start: int, stop: int) -> int | None:
    """Where a hunk's lines stand now. One that only removed lines is found by its two neighbours."""
    wanted = range(start, stop) if stop > start else range(start - 1, start + 1)
    first = places.get(wanted[0])
    if first is None or any(places.get(line) != first + step for step, line in enumerate(wanted)):
        return None
    return first if stop > start else first + 1
