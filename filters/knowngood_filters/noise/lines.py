"""Reads the figures that moved in a line of text, each with the words that name it."""

import re
from typing import NamedTuple

from knowngood_filters.lazy import regex
from knowngood_filters.model import Context, Difference
from knowngood_filters.noise import terms
from knowngood_filters.noise.field import Field, RecordPair, file_name
from knowngood_filters.times import split_figures

LONGEST_LINE = 400
# A pid file may hold a start time on a second line.
MOST_BARE_LINES = 3
_WHOLE_FILE = (RecordPair((), {}, {}),)
_LETTER = regex(r"[^\W\d_]")


class Figure(NamedTuple):
    """A time or number that moved, and the rest of its line."""

    before: str
    old: str
    new: str
    after: str


def moved_figures(old: str, new: str) -> list[Figure]:
    """The times and numbers that differ between two texts. Empty if anything else differs too."""
    old_lines, new_lines = old.split("\n"), new.split("\n")
    if len(old_lines) != len(new_lines):
        return []
    figures = []
    for was, now in zip(old_lines, new_lines, strict=True):
        if was == now:
            continue
        if len(now) > LONGEST_LINE:
            return []
        olds, news = split_figures(was), split_figures(now)
        if olds[::2] != news[::2]:
            return []
        moved = (index for index in range(1, len(news), 2) if olds[index] != news[index])
        figures += [Figure("".join(news[:i]), olds[i], news[i], "".join(news[i + 1 :])) for i in moved]
    return figures


def status_fields(hunk: Difference, context: Context) -> list[Field]:
    """The figures of a hunk as fields, where the file is no prose: a bare value, or a status report."""
    if hunk.kind != "changed" or terms.INSTRUCTION.is_in(hunk.new[:LONGEST_LINE]):
        return []
    name = file_name(context)
    is_bare = _is_bare(hunk.new_parents[0])
    if not is_bare and not _is_status_file(context):
        return []
    fields = []
    for figure in moved_figures(hunk.old, hunk.new):
        label = re.split(r"[,;|]", split_figures(figure.before)[-1])[-1]
        names = (name, label) if _LETTER.search(label) else (name,)
        if figure.before.endswith("-"):
            return []  # a sign, or part of a name
        fields.append(Field(names[-1], figure.old, figure.new, context, names[:-1], _WHOLE_FILE))
    return fields


def _is_bare(lines: tuple[str, ...]) -> bool:
    if len(lines) > MOST_BARE_LINES:
        return False
    return not any(len(line) > LONGEST_LINE or "".join(split_figures(line)[::2]).strip() for line in lines)


def _is_status_file(context: Context) -> bool:
    """Whether the file is named like `status.txt` or `bot.pid`. `HEARTBEAT.md` and `status.sh` are not."""
    name = context.path.rpartition("/")[2].lower().removesuffix(".txt")
    return any(kind.ends(name) for kind in (terms.REPORT, terms.PID, terms.LEASE))
