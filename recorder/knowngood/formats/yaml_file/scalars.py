"""YAML scalars as version 1.2 reads them: `off`, `12:30` and dates are strings."""

import math
import re
from typing import Any

from knowngood.formats.layout import Node, scalar
from knowngood.formats.quoting import DOUBLE, Quoting, unescape_backslash
from knowngood.formats.splices import line_end, line_start, trimmed
from knowngood_filters.lazy import regex
from knowngood_filters.model import Value

_CONSTANTS: dict[str, Value] = {
    **dict.fromkeys(("", "~", "null", "Null", "NULL")),
    **dict.fromkeys(("true", "True", "TRUE"), True),
    **dict.fromkeys(("false", "False", "FALSE"), False),
    **dict.fromkeys((".nan", ".NaN", ".NAN"), math.nan),
    **{sign + word: float(f"{sign}inf") for sign in ("", "+", "-") for word in (".inf", ".Inf", ".INF")},
}
# What would lose digits as a number stays text: the mode 0644, a hash such as 12e4567, a long hex key.
_INTEGER = regex(r"[-+]?(?:0|[1-9][0-9]{0,999})|0o[0-7]{1,20}|0x[0-9a-fA-F]{1,15}")
_FLOAT = regex(
    r"[-+]?(?:(?:\.[0-9]+|[0-9]{1,20}\.[0-9]*)(?:[eE][-+]?[0-2]?[0-9]{1,2})?|[0-9]{1,3}[eE][-+]?[0-9]{1,2})"
)
_PROPERTIES = regex(r"(?:[!&]\S*+(?:\s++|#.*+)*+)*+")
_SURROGATES = regex("[\ud800-\udbff][\udc00-\udfff]|[\ud800-\udfff]")
STANDARD_TAG = "tag:yaml.org,2002:"


def resolve(text: str) -> Value:
    """The value of a plain scalar."""
    if text in _CONSTANTS:
        return _CONSTANTS[text]
    if text[0] not in "0123456789+-.":
        return text
    if _INTEGER.fullmatch(text):
        return int(text, 0)
    return float(text) if _FLOAT.fullmatch(text) else text


def _number_or_text(text: str) -> Value:
    value = resolve(text)
    return value if type(value) in (int, float) else text


PLAIN = Quoting(read=_number_or_text)
_SINGLE = Quoting(lambda text: text.replace("'", "''"), regex("''"), lambda _: "'")
_DOUBLE = Quoting(DOUBLE.escape, DOUBLE.sequences, DOUBLE.unescape)


def scalar_node(text: str, event: Any, start: int, end: int) -> Node:
    """The node for a scalar event. Its span leaves out the tag and the anchor."""
    if (event.tag or event.anchor) and (properties := _PROPERTIES.match(text, start, end)):
        start = properties.end()
    if not event.style:
        node = scalar(start, end, event.value, PLAIN)
        if event.tag not in ("!", f"{STANDARD_TAG}str"):
            node.value = resolve(event.value)
        return node
    if event.style == "'":
        return scalar(start, end, event.value, _SINGLE, 1)
    if event.style == '"':
        return scalar(start, end, _SURROGATES.sub(_join_surrogates, event.value), _DOUBLE, 1)
    return _block(text, event.value, start, end)


def _block(text: str, value: str, start: int, end: int) -> Node:
    header_end = min(end, line_end(text, start))
    first, last = trimmed(text, header_end, end)
    if first == last:
        first = last = header_end
    indent = text[line_start(text, first) : first]
    quoting = Quoting(lambda new: re.sub(r"\n(?!\n)", lambda _: "\n" + indent, new))
    return Node(start, last, value, value, quoting, (first, last))


def _join_surrogates(match: re.Match[str]) -> str:
    return unescape_backslash("".join(f"\\u{ord(half):04x}" for half in match[0]))
