"""knowngood diff"""

from itertools import takewhile

import click

from knowngood.capture.compare.pair import Findings
from knowngood.cli.app import App, Exit, command
from knowngood.cli.endings import finish_reading
from knowngood.cli.options import category_option, complete_either, risk_option
from knowngood.cli.views.log import diff_view
from knowngood.model.records import riskiest_first
from knowngood.queries.health.outcomes import flips_between
from knowngood.queries.period import diff_between
from knowngood.queries.review.choosing import is_id, with_id
from knowngood.queries.review.groups import grouped
from knowngood.queries.revisions import is_revision, resolve, resolve_start
from knowngood.queries.selection import select
from knowngood_filters.model import Risk


@command("knowngood diff 2d live hermes/config.yaml", reads=True)
@click.argument("arguments", metavar="[FROM [TO]] [ADDRESS|ID]...", nargs=-1, shell_complete=complete_either)
@category_option
@risk_option
@click.option("--check", is_flag=True, help="Exit 4 if there is a change.")
@click.option("--all", "everything", is_flag=True, help="Fold no group of changes.")
def diff(
    app: App,
    everything: bool,
    arguments: tuple[str, ...],
    categories: tuple[str, ...],
    risk: Risk,
    check: bool,
) -> Exit:
    """Show the changes between two revisions. A large group of them is folded.

    FROM is good and TO is live unless you name them. A REV is a snapshot number, last, good, live, a tag,
    a date, or an age such as 2d.
    """
    with app.reader() as reader:
        ids = [text for text in arguments if is_id(reader, text)]
        arguments = tuple(text for text in arguments if text not in ids)
        revs = list(takewhile(lambda text: is_revision(reader, text), arguments[:2]))
        start = resolve_start(reader, revs[0] if revs else "good")
        end = resolve(reader, revs[1] if len(revs) > 1 else "live")
        selection = select(reader, arguments[len(revs) :], categories, risk)
        changes, receipts = diff_between(reader, start, end)
        changes = riskiest_first([*changes, *flips_between(reader.history, start.number, end.number)])
        changes = [each for text in ids for each in with_id(changes, text)] if ids else changes
        changes = selection.changes(changes, lambda: (reader.state(start), reader.state(end)))
        found = Findings(changes, [] if ids else selection.receipts(receipts))
        data = {
            "from": "live" if start.live else start.number,
            "to": "live" if end.live else end.number,
            "changes": [change.to_json() for change in found.changes],
            "groups": [group.to_json() for group in grouped(found.changes)],
            "receipts": [receipt.to_json() for receipt in found.receipts],
        }
        app.show(
            data,
            lambda: diff_view(str(start), str(end), found, everything=everything or bool(ids)),
            page=True,
        )
        code = finish_reading(reader, start, end)
    return Exit.FOUND if check and found.changes else code
