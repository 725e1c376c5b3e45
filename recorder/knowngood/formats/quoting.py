"""How a scalar's text is spelled in a file, and where each of its characters stands there."""

import json
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from knowngood.formats.splices import Span
from knowngood_filters.lazy import regex
from knowngood_filters.model import Value

# White space, valid after a scalar in every format. It follows a redacted one that had its less usual
# spelling (a number, which needs quotes to hold a placeholder), so that restore can spell it so again.
MARK = "\t "

_UNPRINTABLE = regex("[\x7f-\x9f\u2028\u2029\ufeff\ufffe\uffff]")
_LETTERS = dict(zip("0abefnrtv", "\0\a\b\x1b\f\n\r\t\v", strict=True))
# Half of a surrogate pair can be neither searched nor printed, so it becomes a private-use character.
_LONE_SURROGATE_BASE = 0x10F000
BACKSLASH_ESCAPE = regex(
    r"\\(?:u[dD][89abAB][0-9a-fA-F]{2}\\u[dD][c-fC-F][0-9a-fA-F]{2}"
    r"|u[0-9a-fA-F]{4}|x[0-9a-fA-F]{2}|U00(?:0[0-9a-fA-F]|10)[0-9a-fA-F]{4}|.)",
    re.DOTALL,
)


def unescape_backslash(sequence: str) -> str:
    """What one match of BACKSLASH_ESCAPE stands for."""
    if len(sequence) == 2:
        return "" if sequence[1] == "\n" else _LETTERS.get(sequence[1], sequence[1])
    if len(sequence) == 12:
        return str(json.loads(f'"{sequence}"'))
    code = int(sequence[2:], 16)
    return chr(code - 0xD800 + _LONE_SURROGATE_BASE if 0xD800 <= code <= 0xDFFF else code)


def escape_backslash(text: str) -> str:
    """Text as it stands between double quotes, in a way that JSON, YAML and TOML all read."""
    return _UNPRINTABLE.sub(
        lambda match: f"\\u{ord(match[0]):04x}", json.dumps(text, ensure_ascii=False)[1:-1]
    )


def double_quoted(text: str) -> str:
    return f'"{escape_backslash(text)}"'


@dataclass(frozen=True)
class Quoting:
    """One way to spell a scalar. White space may be folded or indented freely; the rest is described here."""

    # Text as it would stand inside such a scalar. Callers parse again to see whether that worked.
    escape: Callable[[str], str] = str
    # The sequences that don't stand for themselves, and what one of them stands for.
    sequences: re.Pattern[str] | None = None
    unescape: Callable[[str], str] = str
    # The value of such a scalar with a given text.
    read: Callable[[str], Value] = str
    # The whole scalar anew, for a text that this spelling cannot hold.
    requote: Callable[[str], str] = double_quoted
    # Whether a placeholder needs quotes here.
    bare: bool = False
    # Whether this is a less usual spelling, and which one a MARK after this one calls for.
    needs_mark: bool = False
    when_marked: "Quoting | None" = None

    def decode(self, raw: str) -> str:
        return self.sequences.sub(lambda match: self.unescape(match[0]), raw) if self.sequences else raw

    def raw_spans(self, raw: str, text: str, spans: Sequence[Span]) -> list[Span] | None:
        """Where spans of `text`, which start and end on no white space, stand in its spelling `raw`."""
        if raw == text:
            return list(spans)
        edges = {edge for start, end in spans for edge in (start, end - 1)}
        found: dict[int, Span] = {}
        spelled = self._characters(raw)
        for index, char in enumerate(text):
            if not char.isspace():
                meant, span = next(spelled, ("", (0, 0)))
                if meant != char:
                    return None
                if index in edges:
                    found[index] = span
        return [(found[start][0], found[end - 1][1]) for start, end in spans]

    def _characters(self, raw: str) -> Iterator[tuple[str, Span]]:
        """Each character that `raw` spells, other than white space, with its span."""
        offset = 0
        while offset < len(raw):
            match = self.sequences.match(raw, offset) if self.sequences else None
            char, end = (self.unescape(match[0]), match.end()) if match else (raw[offset], offset + 1)
            if char.strip():
                yield char, (offset, end)
            offset = end


LITERAL = Quoting()
# A number, a time or a key that stands without quotes in JSON or TOML.
BARE = Quoting(bare=True, needs_mark=True)
DOUBLE = Quoting(escape_backslash, BACKSLASH_ESCAPE, unescape_backslash, when_marked=BARE)
