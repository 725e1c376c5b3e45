"""The `format` rule: the same content, written another way."""

from knowngood_filters.identity import embedded
from knowngood_filters.model import Difference
from knowngood_filters.noise.rules import NoiseRule, accept, refuse
from knowngood_filters.pairing import canonical
from knowngood_filters.suffixes import MARKDOWN_SUFFIXES

SAME_JSON = NoiseRule(
    "format",
    refuse("code", lambda _, c: c.code),
    refuse("not a string on both sides", lambda d, _: d.line is not None or not _are_strings(d)),
    accept("the same JSON in other spacing or key order", lambda d, _: _is_same_json(d.old, d.new)),
)
SAME_PROSE = NoiseRule(
    "format",
    refuse("not lines of text", lambda d, _: d.line is None),
    refuse("not Markdown", lambda _, c: not c.path.lower().endswith(MARKDOWN_SUFFIXES)),
    accept(
        "only blank lines or trailing spaces differ",
        lambda d, _: _visible_lines(d.old) == _visible_lines(d.new),
    ),
)


def _are_strings(difference: Difference) -> bool:
    return isinstance(difference.old, str) and isinstance(difference.new, str)


def _is_same_json(old: str, new: str) -> bool:
    # A permission map in a new order never gets here: the diff reports it as two maps.
    was, now = embedded(old), embedded(new)
    return not isinstance(was, str) and canonical(was) == canonical(now)


def _visible_lines(text: str | None) -> list[str]:
    return [visible for line in (text or "").split("\n") if (visible := line.rstrip(" \t"))]
