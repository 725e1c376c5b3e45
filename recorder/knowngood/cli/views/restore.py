"""What a restore, an accept or a reject did, and the screens of a review."""

from collections.abc import Collection, Sequence
from itertools import islice

from knowngood.cli.views.changes import changes_in_full, group_table, tally
from knowngood.cli.views.terminal import Lines, line, screen_width
from knowngood.model import words
from knowngood.model.records import Problem
from knowngood.model.words import masked
from knowngood.operations.restore.model import Kept
from knowngood.operations.review import Review
from knowngood.queries.review.groups import Group, grouped, split

# Of one file's keys that stay for one reason. Every credential is named all the same.
_MOST_KEYS = 5
KEYS = "[k]eep  [r]eject  [s]plit  [n]ext (skip)  [a]ll of it  [q]uit "
_ROWS = 18
_SHOWN = 5
_SCREEN_OF_CHANGES = 4


def kept_view(kept: Sequence[Kept]) -> Lines:
    reasons: dict[str, dict[str, list[Kept]]] = {}
    for each in kept:
        reasons.setdefault(each.why, {}).setdefault(each.path, []).append(each)
    for why, by_path in reasons.items():
        yield line(("Not restored", "yellow"), f": {masked(why)}")
        for path, own in by_path.items():
            addresses = [each.address for each in own]
            is_cut = len(own) > _MOST_KEYS and not any(each.is_secret for each in own)
            shown = [f"{path} ({words.plural(len(addresses), 'key')})"] if is_cut else addresses
            yield from (line("  ", masked(address)) for address in shown)


def problems_view(problems: Sequence[Problem], unread: Collection[str] = ()) -> Lines:
    for problem in problems:
        label = "Unread" if problem.path in unread else "Refused"
        yield line((label, "bold red"), f" {problem.path}: {masked(problem.error)}")
        yield line("  ", (problem.hint, "dim"))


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
