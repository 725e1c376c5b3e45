"""Keys that people paste into a file of assignments as they are, with no quotes and no indentation."""

import re

from knowngood.formats.splices import line_end, trimmed
from knowngood_filters.secrets.patterns import regex

_PEM_LINES = regex(
    r"(?:\n[ \t]*+(?:[A-Za-z0-9+/]*+={0,2}|(?:Proc-Type|DEK-Info|Version|Comment): .*+)[ \t]*+$)*+"
    r"(?:\n[ \t]*+-----END [A-Z0-9 ]++-----)?",
    re.MULTILINE,
)
_PADDED = regex(r"\s*+(?=.*[0-9])(?=.*[a-z])(?=.*[A-Z])[A-Za-z0-9+/_-]{20,}+={1,2}\s*+")


def end_of_line_or_key(text: str, start: int) -> int:
    """Where the line ends, or the PEM block that begins on it. Split into lines, a key would not be found."""
    end = line_end(text, start)
    line = text[start:end]
    if "-----BEGIN " in line and "-----END " not in line and (rest := _PEM_LINES.match(text, end)):
        return trimmed(text, start, rest.end())[1]
    return end


def is_pasted_key(line: str) -> bool:
    """Whether a line is the start of a PEM block, or base64 whose padding looks like an assignment."""
    return line.lstrip().startswith("-----BEGIN ") or bool(_PADDED.fullmatch(line))
