"""A snapshot's own record, written anew: its heading, message, changes and receipts."""

from dataclasses import dataclass, replace

from knowngood.model import jsontext
from knowngood.model.records import Change, Receipt, Snapshot, riskiest_first
from knowngood.queries.subject import message, subject
from knowngood.store import tree
from knowngood.store.history import History
from knowngood.store.public import public_changes, public_receipts


@dataclass(frozen=True)
class SnapshotRecord:
    message: str
    public: tree.Edits
    private: tree.Edits


def rewritten_record(
    history: History, snapshot: Snapshot, changes: list[Change], receipts: list[Receipt]
) -> SnapshotRecord:
    has_local = any(change.local for change in changes) or any(receipt.local for receipt in receipts)
    earlier = history.index.snapshots(until=snapshot.snapshot - 1, limit=1)
    states = [history.state(each.snapshot) for each in (*earlier, snapshot) if has_local]
    shown = public_changes(changes, *states)
    snapshot = replace(
        snapshot,
        subject=subject(shown) if shown else "what changed here was purged",
        risk=riskiest_first(changes)[0].risk if changes else "low",
    )
    return SnapshotRecord(
        message(snapshot, shown),
        _files(snapshot, shown, public_receipts(receipts, *states)),
        _files(snapshot, changes, receipts),
    )


def _files(snapshot: Snapshot, changes: list[Change], receipts: list[Receipt]) -> tree.Edits:
    return {
        tree.SNAPSHOT: jsontext.dump_document(snapshot.to_json()),
        tree.CHANGES: jsontext.dump_lines(change.stored() for change in changes),
        tree.RECEIPTS: jsontext.dump_lines(receipt.to_json() for receipt in receipts),
    }
