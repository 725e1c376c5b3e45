"""Private keys that run over many lines: PEM, OpenSSH, PGP and PuTTY, whole or cut off."""

import re
from collections.abc import Iterator

from knowngood_filters.lazy import regex
from knowngood_filters.secrets.patterns import Pattern
from knowngood_filters.secrets.randomness import looks_random
from knowngood_filters.secrets.spans import Span

OPENING = Pattern(
    r"-{4,5} ?BEGIN [A-Z0-9 ]*(?:PRIVATE KEY|SECRET KEY)(?: BLOCK)? ?-{4,5}"
    r"|-----BEGIN OpenVPN Static key V1-----|Private-Lines: \d+"
)
# Between lines there may be escaped line ends, indentation, comment marks and the quotes of source code.
_GAP = r"""(?:[\s#>*"',;]|\\{1,4}[nr]|\\|//(?=\s)|\+(?=\s))*+"""
_LINE = regex(
    _GAP
    + r"""(?:
        (?P<closing>-{4,5}\ ?END\ [A-Za-z0-9\ ]{1,60}-{4,5})
      | (?:Proc-Type|DEK-Info|Version|Comment|Private-MAC):[^\r\n\\]{0,200}
      | (?P<body>(?:[A-Za-z0-9+/=]|\\/)++)
    )""",
    re.VERBOSE,
)
_FULL_LINE = 16


def private_keys(text: str) -> Iterator[Span]:
    done = 0
    for start, body in OPENING.spans(text):
        if start >= done and (done := _end_of_key(text, body)) > body:
            yield body if text[start] == "P" else start, done


def _end_of_key(text: str, start: int) -> int:
    """Where the key that opens at `start` ends; `start` itself if there is only the marker."""
    end = position = start
    short_lines = 0
    while short_lines < 3 and (line := _LINE.match(text, position)):
        body = line["body"]
        position = line.end()
        if line["closing"]:
            return position if end > start else start
        if body is None or len(body) >= _FULL_LINE or looks_random(body):
            end, short_lines = position, 0
            continue
        short_lines += 1
        if end > start and short_lines == 1 and body.endswith("="):
            end = position
    return end
