"""knowngood receipts"""

from knowngood.cli.app import App, Exit, command
from knowngood.cli.endings import finish_reading
from knowngood.cli.options import addresses_argument, since_option, until_option
from knowngood.cli.views.receipts import receipts_view
from knowngood.queries.log import read_receipts
from knowngood.queries.revisions import resolve
from knowngood.queries.selection import select


@command("knowngood receipts bot/status.json --since 2d", reads=True)
@addresses_argument
@since_option
@until_option
def receipts(app: App, addresses: tuple[str, ...], since: str | None, until: str) -> Exit:
    """List what was skipped as noise or activity, and why.

    Repeats between two snapshots are merged, so a count may include some from just outside the period.
    """
    with app.reader() as reader:
        selection = select(reader, addresses)
        found = selection.receipts(read_receipts(reader, since, until))
        period = f"since {since or 'the record began'}" + ("" if until == "live" else f", until {until}")
        data = {"receipts": [receipt.to_json() for receipt in found]}
        app.show(data, lambda: receipts_view(found, period, by_key=bool(addresses)), page=True)
        return finish_reading(reader, resolve(reader, until))
