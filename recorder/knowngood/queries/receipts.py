"""What was skipped in a period."""

from knowngood.model.records import Receipt
from knowngood.queries.reader import Reader, Revision
from knowngood.queries.revisions import moment, require_in_order, resolve, resolve_after


def read_receipts(reader: Reader, since: str | None, until: str = "live") -> list[Receipt]:
    """Repeats are merged between two snapshots. Where a time cuts through some, all of them count."""
    require_in_order(reader, since, until)
    earliest, latest = since and moment(since), moment(until)
    end = resolve(reader, until)
    if latest:
        following = reader.history.index.snapshots(end.number)
        end = Revision(following[-1].snapshot) if following else reader.live
    skipped = reader.receipts(Revision(resolve_after(reader, since)), end)
    return [
        each for each in skipped if each.last >= (earliest or "") and each.first <= (latest or each.first)
    ]
