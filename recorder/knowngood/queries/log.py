"""The snapshots of a period, with their changes and marks, and the receipts for what was skipped."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

from knowngood.model.jsontext import Json
from knowngood.model.records import Change, Mark, Receipt, Snapshot, riskiest_first
from knowngood.model.state import State
from knowngood.queries.blame.writers import Writer
from knowngood.queries.reader import Reader, Revision
from knowngood.queries.review.groups import grouped
from knowngood.queries.revisions import require_in_order, resolve, resolve_after, time_named
from knowngood.queries.selection import Selection

_PAGE = 64


@dataclass(frozen=True)
class LogEntry:
    snapshot: Snapshot
    changes: list[Change]
    mark: Mark | None
    # Who made its first change, where that was asked and is known.
    by: Writer | None = None

    def to_json(self) -> Json:
        return self.snapshot.to_json() | {
            "mark": self.mark and self.mark.to_json(),
            "by": self.by and self.by.to_json(),
            "changes": [change.to_json() for change in self.changes],
            "groups": [group.to_json() for group in grouped(self.changes)],
        }


def read_log(reader: Reader, after: int, until: int, selection: Selection) -> Iterator[LogEntry]:
    """The period's snapshots, newest first. It reads in pages, so the first few are cheap in any history."""
    index = reader.history.index
    marks = {mark.snapshot: mark for mark in reader.marks if not mark.revoked}
    narrows = selection.narrows
    while page := index.snapshots(after, until, _PAGE):
        changes: dict[int, list[Change]] = {}
        for number, change in index.changes(page[-1].snapshot - 1, page[0].snapshot):
            changes.setdefault(number, []).append(change)
        for snapshot in page:
            own = changes.get(snapshot.snapshot, [])
            chosen = selection.changes(own, partial(_sides, reader, snapshot)) if narrows else own
            if chosen or not narrows:
                yield LogEntry(snapshot, riskiest_first(chosen), marks.get(snapshot.snapshot))
        until = page[-1].snapshot - 1


def _sides(reader: Reader, snapshot: Snapshot) -> tuple[State, State]:
    revision = Revision(snapshot.snapshot)
    return reader.state_before(revision), reader.state(revision)


def read_entry(reader: Reader, number: int) -> LogEntry:
    return next(read_log(reader, number - 1, number, Selection()))


def read_receipts(reader: Reader, since: str | None, until: str = "live") -> list[Receipt]:
    """The receipts of a period. Repeats between two snapshots are merged, and count in full."""
    require_in_order(reader, since, until)
    earliest, latest = since and time_named(since), time_named(until)
    end = resolve(reader, until)
    if latest:
        following = reader.history.index.snapshots(end.number)
        end = Revision(following[-1].snapshot) if following else reader.live
    skipped = reader.receipts(Revision(resolve_after(reader, since)), end)
    return [
        each for each in skipped if each.last >= (earliest or "") and each.first <= (latest or each.first)
    ]
