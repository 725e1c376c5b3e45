"""The changes from a later state to an earlier one."""

from dataclasses import replace

from knowngood.capture.compare.pair import Findings
from knowngood.model.records import Change, Receipt, reversed_change


def backward_changes(forwards: Findings, backwards: Findings) -> list[Change]:
    """Noise rules hold only while time runs forwards, so that direction says what is meaningful.

    The other direction says what it would risk: taking back a grant is not as risky as the grant.
    """
    noise, overlooked = _Skipped(forwards.receipts), _Skipped(backwards.receipts)
    return [
        *(change for change in backwards.changes if not noise.holds_reverse_of(change)),
        *(_reversed(change) for change in forwards.changes if overlooked.holds_reverse_of(change)),
    ]


class _Skipped:
    """Known by key and by value, since a line has no key and a list item's index may shift."""

    def __init__(self, receipts: list[Receipt]) -> None:
        self._keys = {(each.path, each.key) for each in receipts if each.key}
        self._values = {(each.path, _leaf(each), repr(each.old), repr(each.new)) for each in receipts}

    def holds_reverse_of(self, change: Change) -> bool:
        reverse = (change.path, _leaf(change), repr(change.new), repr(change.old))
        return change.aspect == "content" and (
            (change.path, change.key) in self._keys or reverse in self._values
        )


def _leaf(record: Change | Receipt) -> str:
    return record.key.rpartition("/")[2]


def _reversed(change: Change) -> Change:
    return replace(reversed_change(change), why=f"the reverse of: {change.why}")
