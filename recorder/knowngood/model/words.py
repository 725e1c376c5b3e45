"""Values, sizes and ages as short text that is safe to print anywhere."""

import re

from knowngood.model import jsontext
from knowngood_filters.lazy import regex
from knowngood_filters.model import Value
from knowngood_filters.risk.invisible import draws_nothing
from knowngood_filters.secrets.placeholder import PLACEHOLDER

_NOT_PLAIN = regex(r"[^ -~]")
_ESCAPES = {"\n": "\\n", "\r": "\\r", "\t": "\\t"}


def visible(text: str) -> str:
    """The text on one line, with each control or invisible character spelt out."""
    return _NOT_PLAIN.sub(lambda found: _spell(found[0]), text)


def _spell(character: str) -> str:
    if character in _ESCAPES:
        return _ESCAPES[character]
    if draws_nothing(character):
        return f"<U+{ord(character):04X}>"
    return character


def shorten(text: str, width: int) -> str:
    return text if len(text) <= width else text[: width - 1] + "…"


def excerpt(line: str, width: int = 160) -> str:
    """The start of a line, cut between words: `purge` could not find half of a secret."""
    line = masked(line)
    return line if len(line) <= width else re.sub(r"[!-~]*$", "", line[:width]).rstrip() + "…"


def brief(value: Value, width: int = 40) -> str:
    """A value on one short line, with each placeholder shown as `<secret>`."""
    text = value if isinstance(value, str) and value else jsontext.dumps(value)
    return shorten(visible(masked(text[: width * 8])), width)


def plural(count: int, noun: str, nouns: str | None = None) -> str:
    return f"{count:,} {noun if count == 1 else nouns or noun + 's'}"


def size(count: float) -> str:
    for unit in ("B", "KB", "MB", "GB"):
        if count < 1000 or unit == "GB":
            break
        count /= 1000
    return f"{count:.{1 if count < 10 and unit != 'B' else 0}f} {unit}"


def duration(seconds: float) -> str:
    seconds = max(seconds, 0)
    if seconds < 90:
        return f"{seconds:.0f} s"
    if seconds < 90 * 60:
        return f"{seconds / 60:.0f} min"
    if seconds < 48 * 3600:
        return f"{seconds / 3600:.0f} h"
    return f"{seconds / 86400:.0f} days"


def install_extra(name: str) -> str:
    """The hint for installing an extra. It never uses the package's name, which on PyPI is not ours."""
    return f"Install knowngood again with that extra. In its clone: pipx install --force '.[{name}]'"


def masked(text: str) -> str:
    """The text with each placeholder shown as `<secret>`, since a fingerprint tells a reader nothing."""
    return PLACEHOLDER.sub("<secret>", text)
