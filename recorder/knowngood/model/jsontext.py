"""JSON that any parser accepts and any terminal can print."""

import json
import math
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Any

from knowngood_filters.lazy import regex

Json = dict[str, Any]

# Legal in a JSON string, but they steer terminals, hide text or cannot be written as UTF-8.
_UNPRINTABLE = regex(
    "[\x7f-\x9f\u200b-\u200f\u2028-\u202e\u2060-\u2069\ud800-\udfff\ufeff\U000e0000-\U000e007f]"
)
_ITEMS_AT_ONCE = 32
_ONE_LINE = json.JSONEncoder(ensure_ascii=False, allow_nan=False, check_circular=False)
_INDENTED = json.JSONEncoder(ensure_ascii=False, allow_nan=False, indent=2)


def dumps(value: Any, *, indent: bool = False) -> str:
    encoder = _INDENTED if indent else _ONE_LINE
    try:
        text = encoder.encode(value)
    except ValueError:
        text = encoder.encode(_finite(value))
    if (text.isascii() and "\x7f" not in text) or text.isprintable():
        return text
    return _UNPRINTABLE.sub(lambda found: json.dumps(found[0])[1:-1].replace("\x7f", "\\u007f"), text)


def pieces(result: Json) -> Iterator[str]:
    """The text of `dumps`, a few list items at a time, so that a long result is never whole in memory."""
    yield "{"
    for position, (name, value) in enumerate(result.items()):
        yield f"{', ' if position else ''}{dumps(name)}: "
        if isinstance(value, list | Iterator):
            yield "["
            items, comma = iter(value), ""
            while some := list(islice(items, _ITEMS_AT_ONCE)):
                yield comma + dumps(some)[1:-1]
                comma = ", "
            yield "]"
        else:
            yield dumps(value)
    yield "}"


def dump_document(value: Any) -> bytes:
    return (dumps(value, indent=True) + "\n").encode()


def dump_lines(values: Iterable[Any]) -> bytes:
    return "".join(dumps(value) + "\n" for value in values).encode()


def load_lines(data: bytes) -> list[Any]:
    values: list[Any] = json.loads(b"[" + b",".join(data.splitlines()) + b"]")
    return values


def _finite(value: Any) -> Any:
    """NaN and the infinities as strings, since JSON has no such numbers."""
    if isinstance(value, float) and not math.isfinite(value):
        return json.dumps(value)
    if isinstance(value, dict):
        return {key: _finite(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_finite(item) for item in value]
    return value
