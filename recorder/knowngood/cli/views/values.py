"""What went and what came, in colour."""

import re
from collections.abc import Iterator

from knowngood.cli.views.terminal import Piece
from knowngood.model.values import SECRET_CHANGED, contrast, masked, secret_news
from knowngood_filters.alignment import gaps, matches
from knowngood_filters.model import Value
from knowngood_filters.secrets.placeholder import PLACEHOLDER

OLD, NEW = "red", "green"

_TOKEN = re.compile(rf"{PLACEHOLDER.pattern}|\w+|[ \t]+|.", re.DOTALL)
_MARKS = {OLD: "[-{}-]", NEW: "{{+{}+}}"}


def arrow(old: Value, new: Value, width: int) -> list[Piece]:
    """`old → new` in about `width` columns, from where the two begin to differ."""
    if news := secret_news(old, new):
        return [(news, "yellow")]
    was, now = contrast(old, new, width)
    return [(was, OLD), " → ", (now, NEW)]


def word_diff(old: str, new: str) -> Iterator[list[Piece]]:
    """The lines of one text, with `[-what went-]` and `{+what came+}` marked in place."""
    row: list[Piece] = []
    for text, style in word_runs(old, new):
        marked = _MARKS[style].format(text) if text and style in _MARKS else text
        for index, part in enumerate(marked.split("\n")):
            if index:
                yield row
                row = []
            row.append((part, style))
    yield row


def word_runs(before: str, after: str) -> Iterator[tuple[str, str]]:
    """What stayed, went and came, in order, each with its style."""
    old, new = _TOKEN.findall(before), _TOKEN.findall(after)
    pairs = matches(old, new)
    paired = set(pairs)
    # A space that stands alone between two edits would cut one phrase into many.
    anchors = [(i, j) for i, j in pairs if old[i] != " " or {(i - 1, j - 1), (i + 1, j + 1)} & paired]
    done = 0
    for olds, news in gaps(anchors, range(len(old)), range(len(new))):
        yield masked("".join(new[done : news.start])), ""
        went, came = "".join(old[olds.start : olds.stop]), "".join(new[news.start : news.stop])
        if went != came and PLACEHOLDER.fullmatch(went) and PLACEHOLDER.fullmatch(came):
            yield f"<{SECRET_CHANGED}>", "yellow"
        else:
            yield masked(went), OLD
            yield masked(came), NEW
        done = news.stop
    yield masked("".join(new[done:])), ""
