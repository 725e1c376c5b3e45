"""Changing parts of a text while every other character stays as it is."""

import re
from bisect import bisect_left
from collections.abc import Iterable
from typing import NamedTuple

from knowngood_filters.lazy import regex
from knowngood_filters.secrets.spans import Span as Span

_LINE_END = regex(r"\r\n?|\n")


class Splice(NamedTuple):
    start: int
    end: int
    text: str


def with_line_feeds(text: str) -> str:
    """The text as readers see it: every line ends in a line feed."""
    return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text


def apply(text: str, splices: Iterable[Splice]) -> str:
    """Applies splices that were worked out on `with_line_feeds(text)`, keeping the text's own line ends."""
    pairs = [match.start() - count for count, match in enumerate(re.finditer("\r\n", text))]
    first_end = _LINE_END.search(text)
    line_end = first_end[0] if first_end else "\n"
    parts, done = [], 0
    for start, end, new in sorted(splices, key=lambda splice: splice[:2]):
        parts += [text[done : start + bisect_left(pairs, start)], new.replace("\n", line_end)]
        done = max(done, end + bisect_left(pairs, end))
    return "".join([*parts, text[done:]])


def trimmed(text: str, start: int, end: int) -> Span:
    """The span without the white space at its ends."""
    part = text[start:end]
    first = end - len(part.lstrip())
    return first, max(first, start + len(part.rstrip()))


def line_start(text: str, offset: int) -> int:
    return text.rfind("\n", 0, offset) + 1


def line_end(text: str, offset: int) -> int:
    """Where the line's feed stands, or the text ends."""
    end = text.find("\n", offset)
    return len(text) if end < 0 else end
