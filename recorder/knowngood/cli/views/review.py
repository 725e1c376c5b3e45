"""What was accepted or rejected, and what is left."""

from itertools import islice

from knowngood.cli.views.changes import changes_in_full, tally
from knowngood.cli.views.groups import group_table
from knowngood.cli.views.terminal import Lines, line, screen_width
from knowngood.model import words
from knowngood.operations.review import Review
from knowngood.queries.review.groups import Group, grouped, split

KEYS = "[k]eep  [r]eject  [s]plit  [n]ext (skip)  [a]ll of it  [q]uit "

_ROWS = 18
_SHOWN = 5

_SCREEN_OF_CHANGES = 4


def review_view(review: Review) -> Lines:
    yield from map(line, review.notes)
    if review.decisions:
        verdict = review.decisions[0].verdict.capitalize()
        yield line((f"{verdict} {words.plural(len(review.decisions), 'change')}.", "bold green"))
    yield from left_view(review)


def left_view(review: Review) -> Lines:
    if review.mark:
        yield line("Nothing is left open: ", (f"snapshot {review.mark.snapshot} is known good", "green"), ".")
    elif review.left:
        groups = grouped(review.left)
        yield line(f"Still open: {tally(review.left)}")
        yield from group_table(groups[:_SHOWN], screen_width(), indent="  ")
        if groups[_SHOWN:]:
            yield line((f"  and {len(groups) - _SHOWN:,} more: knowngood status", "dim"))
    else:
        yield line("Nothing is open.")


def group_screen(group: Group, number: int, count: int) -> Lines:
    yield line()
    yield line((f"{number} of {count}", "bold"), f"  {group.title}, {tally(group.changes)}")
    if len(group.changes) > _SCREEN_OF_CHANGES:
        rows = group_table(split(group), screen_width(), indent="  ", ids=False)
    else:
        rows = changes_in_full(group.changes)
    yield from islice(rows, _ROWS)
    if hidden := sum(1 for _ in rows):
        yield line((f"  and {hidden:,} more lines: press a", "dim"))
    yield line()
