"""What a purge takes out, as a set of questions about each thing that the store holds."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import ClassVar, Literal

from knowngood.model import jsontext
from knowngood.model.jsontext import Json
from knowngood.model.records import Change, Problem, Receipt, Snapshot, riskiest_first
from knowngood.queries.subject import message, subject
from knowngood.store import tree
from knowngood.store.history import History
from knowngood.store.public import public_changes, public_receipts
from knowngood_filters.model import Value
from knowngood_mirror.browse import Original


class Removal:
    """The base of the three kinds of purge. It takes nothing out.

    Each method returns what is left of its argument, or None if nothing is.
    """

    kind: ClassVar[Literal["path", "value", "before"]]
    # Whether an old HANDOFF.md can be fixed as text. If not, it is emptied.
    rewrites_handoff: ClassVar[bool] = False

    def __init__(self) -> None:
        # The snapshots whose record must be written anew, by number.
        self.rewritten: Mapping[int, SnapshotRecord] = {}
        # The first and last number of each run of snapshots that goes.
        self.dropped: list[list[int]] = []
        # The fingerprint of each address that goes.
        self.paths: list[str] = []

    def keeps(self, commit: Original, snapshot: int) -> bool:
        return True

    def entry(self, entry: Json) -> Json | None:
        """A line of the manifest. It lists the parts that stay, by their old places."""
        return entry

    def part_name(self, part: str) -> str:
        return part

    def content(self, entry: Json, part: str, read: Callable[[], bytes]) -> bytes | None:
        """The new bytes of one part of an entry. Here None means that it stays as it is."""
        return None

    def record(self, file: str, record: Json) -> Json | None:
        """A record of that file of the tree."""
        return record

    def text(self, text: str) -> str:
        """A message or a page."""
        return text

    def value(self, value: Value) -> Value:
        """Any JSON that is kept beside the history."""
        return value

    def concerns(self, path: str) -> bool:
        """Whether a value that was read from this path may be one that goes."""
        return False

    def may_be_in(self, message: Json) -> bool:
        """Whether a waiting notification could reveal what is purged, in words that `value` cannot fix."""
        return False

    def covers_file(self, name: str) -> bool:
        """Whether it takes out this file of a task's work tree."""
        return False

    def hide_from_now_on(self) -> None:
        """Keeps it from being recorded again, as far as that is possible."""

    def warnings(self) -> list[Problem]:
        """Where it would be recorded again, or is recorded still."""
        return []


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
