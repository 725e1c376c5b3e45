"""knowngood blame"""

from collections.abc import Sequence
from itertools import groupby

import click

from knowngood.cli.app import App, Exit, command
from knowngood.cli.completion import complete_address
from knowngood.cli.endings import finish_reading
from knowngood.cli.options import all_option, limit_option, newest
from knowngood.cli.views.changes import MARGIN, difference_rows, gist, risk_label
from knowngood.cli.views.log import heading, only_the_newest
from knowngood.cli.views.terminal import Lines, fitted, line, screen_width
from knowngood.model.address import Address
from knowngood.model.records import Change
from knowngood.model.values import sides
from knowngood.queries.addresses import find_address
from knowngood.queries.blame import Blamed, history, require_blamable, unrecorded


@command("knowngood blame 'hermes/config.yaml#/approvals/mode'", reads=True)
@click.argument("text", metavar="ADDRESS", shell_complete=complete_address)
@limit_option
@all_option
def blame(app: App, text: str, limit: int | None, everything: bool) -> Exit:
    """Show when a file, key or row changed, and from what to what.

    An ADDRESS is SOURCE/PATH or a live file's path, either with #KEY. In a database a KEY is
    /TABLE/ROW/COLUMN.
    """
    with app.reader() as reader:
        address = find_address(reader, text)
        recorded, has_more = newest(history(reader, address), limit, everything or app.json)
        waiting = unrecorded(reader, address)
        if not recorded and not waiting:
            require_blamable(reader, address)
        data = {
            "address": str(address),
            "history": [each.to_json() for each in recorded],
            "unrecorded": [each.change.to_json() for each in waiting],
        }
        app.show(data, lambda: blame_view(address, [*waiting, *recorded], has_more=has_more), page=True)
        return finish_reading(reader, reader.live)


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
    is_the_key = bool(address.key) and change.key == address.pointer
    has_values = change.old is not None or change.new is not None
    if has_values and (is_the_key or (change.line and change.category != "health")):
        for row in difference_rows(change.kind, *sides(change)):
            yield line(*start, *row)
            start = [indent, MARGIN]
    else:
        yield fitted(line(*start, *gist(change, width - len(indent + MARGIN))), width)
