"""Recorded text inside Markdown, where it must stay text."""

import re

from knowngood.model import words
from knowngood.model.records import Change
from knowngood.model.values import contrast, secret_news, sides
from knowngood_filters.model import Value

_ONE_WORD = re.compile(r"[A-Za-z]{1,16}|\d[\dT:Z-]{0,20}", re.ASCII)


def quote(value: Value, width: int = 100) -> str:
    """A code span on one line. It holds no backtick, so no reader can mistake where it ends."""
    return "`" + words.brief(value, width).replace("`", "<U+0060>") + "`"


def word(value: object) -> str:
    """A number, a time or a fixed term, bare. Anyone may have written a mirror, so all else is quoted."""
    text = str(value)
    return text if _ONE_WORD.fullmatch(text) else quote(text, 30)


def values(change: Change, width: int = 70) -> str:
    """What it was and what it is. Long texts are shown from where they part."""
    old, new = sides(change)
    if change.local or (old is None and new is None):
        return word(change.kind)
    if change.kind != "changed":
        return f"{word(change.kind)} {quote(old if change.kind == 'removed' else new, width)}"
    if news := secret_news(old, new):
        return news
    return " → ".join(quote(text, 2 * width) for text in contrast(old, new, 2 * width))
