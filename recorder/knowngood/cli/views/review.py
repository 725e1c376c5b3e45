"""What was accepted or rejected, and what is left."""

from knowngood.cli.views.changes import tally
from knowngood.cli.views.groups import group_table
from knowngood.cli.views.terminal import Lines, line, screen_width
from knowngood.model import words
from knowngood.operations.review import Review
from knowngood.queries.review.groups import grouped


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


_SHOWN = 5
