"""knowngood blame"""

from collections.abc import Sequence
from itertools import groupby

import click

from knowngood.cli.app import App, Exit, command
from knowngood.cli.endings import finish_reading
from knowngood.cli.options import NEWEST, all_option, complete_address, limit_option, newest
from knowngood.cli.views.changes import MARGIN, difference_rows, gist, risk_label
from knowngood.cli.views.log import heading, only_the_newest, written_by
from knowngood.cli.views.terminal import Lines, fitted, line, screen_width
from knowngood.model.records import Change
from knowngood.model.values import sides
from knowngood.queries.addresses import find_address
from knowngood.queries.blame.changes import Blamed, blame_line, history, require_blamable, unrecorded
from knowngood.queries.blame.writers import Writer, Writers
from knowngood.queries.reader import Reader
from knowngood.queries.review.choosing import file_and_lines


@command("knowngood blame 'hermes/config.yaml#/approvals/mode'", reads=True)
@click.argument("text", metavar="ADDRESS|FILE:LINE", shell_complete=complete_address)
@limit_option
@all_option
def blame(app: App, text: str, limit: int | None, everything: bool) -> Exit:
    """Show when a file, line, key or row changed, and who changed it.

    An ADDRESS is SOURCE/PATH or a live file's path, either with #KEY. In a database a KEY is
    /TABLE/ROW/COLUMN.
    """
    with app.reader() as reader:
        name, found, has_more = _find(reader, text, limit, everything or app.json)
        writers = Writers(reader)
        # Each search reads the transcripts, so a long history names only its newest writers.
        by = [
            writers.of(each.snapshot, each.change) if index < NEWEST else None
            for index, each in enumerate(found)
        ]
        listed = [
            each.to_json() | {"by": writer and writer.to_json()}
            for each, writer in zip(found, by, strict=True)
        ]
        data = {
            "address": name,
            "history": [each for each in listed if each["snapshot"]],
            "unrecorded": [each.change.to_json() for each in found if not each.snapshot],
        }
        app.show(data, lambda: blame_view(name, found, by, has_more=has_more), page=True)
        return finish_reading(reader, reader.live)


def _find(reader: Reader, text: str, limit: int | None, everything: bool) -> tuple[str, list[Blamed], bool]:
    """The target's name, its changes from the newest, and whether there are more."""
    if place := file_and_lines(reader, text):
        return text, [blame_line(reader, place[0], number) for number in place[1]], False
    address = find_address(reader, text)
    recorded, has_more = newest(history(reader, address), limit, everything)
    waiting = unrecorded(reader, address)
    if not recorded and not waiting:
        require_blamable(reader, address)
    return str(address), [*waiting, *recorded], has_more


def blame_view(name: str, history: Sequence[Blamed], by: Sequence[Writer | None], *, has_more: bool) -> Lines:
    yield line((name, "bold"))
    if not history:
        yield line("It has had no meaningful change. For what was skipped: knowngood receipts ADDRESS")
    digits = max((len(str(each.snapshot.snapshot)) for each in history if each.snapshot), default=0)
    for snapshot, step in groupby(zip(history, by, strict=True), key=lambda each: each[0].snapshot):
        blamed, writers = zip(*step, strict=True)
        yield line()
        yield line(*heading(snapshot, digits)) if snapshot else line(("live", "bold"), "  not recorded yet")
        for each in blamed:
            yield from _change(each.change, name, " " * (digits + 2))
        if blamed[0].change.aspect != "first":
            yield from (line(" " * (digits + 2), written_by(each)) for each in dict.fromkeys(writers))
    if has_more:
        yield from only_the_newest(sum(1 for each in history if each.snapshot))


def _change(change: Change, asked: str, indent: str) -> Lines:
    """The lines for one change: in full for the key that was asked about and for a hunk, else one line."""
    start, width = [indent, risk_label(change.risk)], screen_width()
    is_the_key = bool(change.key) and change.address == asked
    has_values = change.old is not None or change.new is not None
    if has_values and (is_the_key or (change.line and change.category != "health")):
        for row in difference_rows(change.kind, *sides(change)):
            yield line(*start, *row)
            start = [indent, MARGIN]
    else:
        yield fitted(line(*start, *gist(change, width - len(indent + MARGIN))), width)
