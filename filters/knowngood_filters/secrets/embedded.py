"""JSON held in a string: judged by its structure, and answered in spans of the string."""

import json
from collections.abc import Iterator, Mapping

from knowngood_filters.identity import without_repeats
from knowngood_filters.lazy import regex
from knowngood_filters.model import Value
from knowngood_filters.secrets.escapes import JSON_ESCAPE, unescape
from knowngood_filters.secrets.spans import Span, shifted

_OPENING = regex(r'\s*(?:\{\s*"|\[\s*["{\[])')
_SCALAR = regex(r'"((?:[^"\\]++|\\.)*+)"(\s*+:)?|-?\d[\d.eE+-]*+')


def parse_embedded(text: str) -> Value:
    """The map or list that the text holds; None if it holds none, or parsing would drop part of it."""
    if not _OPENING.match(text):
        return None
    try:
        return _DECODER.decode(text)
    except (ValueError, RecursionError):
        return None


def spans_in_json(text: str, found: Mapping[tuple[str, bool], list[Span]]) -> Iterator[Span]:
    """`found` gives the spans of decoded scalars, by their text and whether they are map keys."""
    for scalar in _SCALAR.finditer(text):
        if scalar[1] is None:
            yield from shifted(found.get((scalar[0], False), ()), scalar.start())
        else:
            plain = unescape(scalar[1], JSON_ESCAPE)
            yield from shifted(
                plain.as_written(found.get((plain.text, bool(scalar[2])), ())), scalar.start(1)
            )


_DECODER = json.JSONDecoder(object_pairs_hook=without_repeats, strict=False)
