"""A text with its escapes undone, and the way back from there to the text as written."""

import re
from bisect import bisect_right
from collections.abc import Iterable
from typing import NamedTuple

from knowngood_filters.lazy import regex
from knowngood_filters.secrets.spans import Span

_BACKSLASH = r"""\\u[dD][89abAB][0-9a-fA-F]{2}\\u[dD][c-fC-F][0-9a-fA-F]{2}|\\u[0-9a-fA-F]{4}|\\[nrtbf"/\\]"""
JSON_ESCAPE = regex(_BACKSLASH)
ANY_ESCAPE = regex(_BACKSLASH + r"|\\'|\\x[0-9a-fA-F]{2}|%[2-7][0-9a-fA-F]|&(?:amp|quot);")
_SHORT = {r"\n": "\n", r"\r": "\r", r"\t": "\t", r"\b": "\b", r"\f": "\f", "&amp;": "&", "&quot;": '"'}


class Unescaped(NamedTuple):
    text: str
    # For each escape, where it ends here and in the text as written.
    ends: list[int]
    written_ends: list[int]

    def as_written(self, spans: Iterable[Span]) -> list[Span]:
        return [(self._written(start), self._written(end)) for start, end in spans]

    def _written(self, position: int) -> int:
        index = bisect_right(self.ends, position) - 1
        return self.written_ends[index] + position - self.ends[index]


def unescape(text: str, escape: re.Pattern[str] = ANY_ESCAPE) -> Unescaped:
    pieces, ends, written_ends = [], [0], [0]
    for match in escape.finditer(text):
        pieces += [text[written_ends[-1] : match.start()], _character(match[0])]
        ends.append(ends[-1] + match.start() - written_ends[-1] + 1)
        written_ends.append(match.end())
    return Unescaped("".join(pieces) + text[written_ends[-1] :], ends, written_ends)


def has_escapes(text: str) -> bool:
    return ("\\" in text or "%" in text or "&" in text) and ANY_ESCAPE.search(text) is not None


def _character(escape: str) -> str:
    if escape in _SHORT or len(escape) == 2:
        return _SHORT.get(escape, escape[1])
    if len(escape) == 12:
        return bytes.fromhex(escape.replace("\\u", "")).decode("utf-16-be")
    return chr(int(escape.lstrip("\\ux%"), 16))
