"""The receipts branch: a daily commit while nothing meaningful happens, to show that the recorder lives."""

import time

from knowngood.model import jsontext, words
from knowngood.model.clock import epoch, timestamp
from knowngood.store import journal_keys, tree
from knowngood.store.public import public_receipts
from knowngood.store.shapes import DailyReport
from knowngood.store.store import Store
from knowngood_mirror.repository import RECEIPTS, NewCommit

REPORT_SECONDS = 24 * 3600


def receipts_due(store: Store) -> float:
    """When the next report is due: a day after the last or, with no receipts, after the last snapshot."""
    last = store.history.last()
    if last is None:
        return float("inf")
    heard = [_last_reported(store)]
    if not store.journal.receipts(last.snapshot):
        heard.append(epoch(last.time))
    # A time far ahead was written before the clock was set back, and must not silence us until then.
    horizon = time.time() + REPORT_SECONDS
    return max((each for each in heard if each < horizon), default=0) + REPORT_SECONDS


def report_if_due(store: Store) -> None:
    now, last = time.time(), store.history.last()
    if last is None or now < receipts_due(store):
        return
    receipts = public_receipts(store.journal.receipts(last.snapshot), store.history.state(last.snapshot))
    files = {
        tree.REPORT: jsontext.dump_document(DailyReport(last.snapshot, timestamp(now)).to_json()),
        tree.RECEIPTS: jsontext.dump_lines(receipt.to_json() for receipt in receipts),
    }
    message = f"nothing meaningful since snapshot {last.snapshot}; {words.plural(len(receipts), 'receipt')}\n"
    head = store.repository.append_to(RECEIPTS, NewCommit(message, int(now), files))
    with store.journal.transaction():
        store.journal.put(journal_keys.REPORTED, {head: now})


def _last_reported(store: Store) -> float:
    """When the receipts branch last got a commit. The journal caches that, to save starting git."""
    head = store.repository.head(RECEIPTS)
    if head is None:
        return 0
    return store.journal.get(journal_keys.REPORTED).get(head) or store.repository.log(head)[-1].time
