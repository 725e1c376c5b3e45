"""The history of one address."""

from collections.abc import Sequence
from itertools import groupby

from knowngood.reading.addresses import Address
from knowngood.reading.blame import Blamed
from knowngood.records import Change
from knowngood.values import sides
from knowngood.views.changes import MARGIN, difference_rows, gist, risk_label
from knowngood.views.log import heading, only_the_newest
from knowngood.views.terminal import Lines, fitted, line, screen_width
from knowngood_filters.pointer import format_key


def blame_view(address: Address, history: Sequence[Blamed], *, has_more: bool) -> Lines:
    yield line((str(address), "bold"))
    if not history:
        yield line("It has had no meaningful change. For what was skipped: knowngood receipts ADDRESS")
    digits = max((len(str(each.snapshot.snapshot)) for each in history if each.snapshot), default=0)
    for snapshot, step in groupby(history, key=lambda each: each.snapshot):
        yield line()
        yield line(*heading(snapshot, digits)) if snapshot else line(("live", "bold"), "  not recorded yet")
        for each in step:
            yield from _change(each.change, address, " " * (digits + 2))
    if has_more:
        yield from only_the_newest(sum(1 for each in history if each.snapshot))


def _change(change: Change, address: Address, indent: str) -> Lines:
    """The key that was asked about, and a file's lines, are shown whole. The rest is a line each."""
    start, width = [indent, risk_label(change.risk)], screen_width()
    is_the_key = bool(address.key) and change.key == format_key(address.key)
    has_values = change.old is not None or change.new is not None
    if has_values and (is_the_key or (change.line and change.category != "health")):
        for row in difference_rows(change.kind, *sides(change)):
            yield line(*start, *row)
            start = [indent, MARGIN]
    else:
        yield fitted(line(*start, *gist(change, width - len(indent + MARGIN))), width)
